import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from facetui.engine.detection.convnet import Layer, from_arrays, run
from facetui.engine.detection.landmarks import LANDMARK_UNIT, MEAN_LANDMARKS, to_picture
from facetui.engine.detection.pyramid import grid
from training.__main__ import main
from training.descent import Batch, descend, detection_loss, gradients, regression_loss, untrained
from training.examples import CENTRED, View, _windows, distort
from training.faces import cut_faces
from training.labels import Label, write_labels
from training.shadows import shade, shading_maps
from training.sunglasses import add_sunglasses
from training.warping import Warp


@pytest.mark.parametrize(("loss_of", "targets"), [(detection_loss, (3, 4)), (regression_loss, (6, 5))])
def test_back_propagation_agrees_with_finite_differences(loss_of, targets):
    rng = np.random.default_rng(0)
    layers = untrained([(4, 2, 3), (3, 2, 4), (2, 1, 5)], rng)
    network = [
        Layer(each.weights.astype(float), rng.normal(0, 0.2, len(each.bias)), each.stride) for each in layers
    ]
    batch = Batch(rng.uniform(0, 255, (6, 12, 12)), rng.normal(size=targets))
    loss, slopes = gradients(network, batch, loss_of)
    for layer, pair in zip(network, slopes, strict=True):
        for values, slope in zip(layer[:2], pair, strict=True):
            nudge = rng.normal(0, 1e-7, values.shape)
            values += nudge
            np.testing.assert_allclose(
                gradients(network, batch, loss_of)[0] - loss, (slope * nudge).sum(), rtol=1e-3
            )
            values -= nudge


def test_descent_learns_faces_from_upside_down_ones(heads):
    small = np.array([Image.fromarray(head).resize((12, 12)) for head in heads], np.float32)
    network = untrained([(6, 3, 8), (3, 1, 5)], np.random.default_rng(0))
    batch = Batch(np.concatenate([small[:30], small[:30, ::-1]]), np.zeros((30, 4), np.float32))
    descend(network, lambda: batch, detection_loss, 100, 0.05)
    assert (run(network, small[30:])[..., 0] > run(network, small[30:, ::-1])[..., 0]).all()


def test_an_examples_label_points_from_its_window_to_the_face():
    errors, aspect = np.array([[0.25, -0.25, 0.2, 0.3]] * 2), np.array([1.1, -0.9])
    windows = _windows(np.tile(CENTRED, (2, 1)), errors, aspect)
    columns, rows = grid(windows, 2, aspect)  # the top right of four pixels is at (0.25, -0.25)
    np.testing.assert_allclose([columns[:, 0, 1] + 0.5, rows[:, 0, 1] + 0.5], 18, atol=1e-4)
    np.testing.assert_allclose(windows[:, 2:], [[28 / np.exp(0.2), -0.3], [28 / np.exp(0.2), 0.3]])


def test_landmark_targets_follow_a_mark_through_cutting_and_distortion(tmp_path):
    landmarks = to_picture(np.array([[90, 110, 100, 0.3]]), MEAN_LANDMARKS)[0]
    rows, columns = np.mgrid[:200, :200] + 0.5
    spot = np.exp(-((columns - landmarks[0, 0]) ** 2 + (rows - landmarks[0, 1]) ** 2) / 30)
    Image.fromarray((255 * spot).astype(np.uint8)).save(tmp_path / "eye.png")
    faces = cut_faces([Label(tmp_path / "eye.png", "frontal", np.array([90, 110]), 108, landmarks)] * 40, 54)
    rng = np.random.default_rng(0)
    warp = Warp.random(faces.landmarks, faces.poses[:, 2], rng)
    examples = distort(faces.tiles, faces.poses, View(40, 1, (0.1, 0.1, 0.15, 0.3), 1), rng, warp)
    outputs = examples.landmark_outputs(warp.moved(faces.landmarks))
    targets = outputs.reshape(-1, 5, 2) * LANDMARK_UNIT + MEAN_LANDMARKS
    brightest = np.column_stack(np.divmod(examples.patches.reshape(40, -1).argmax(axis=1), 40)[::-1]) + 0.5
    for eye, chosen in enumerate([examples.aspect > 0, examples.aspect < 0]):
        assert np.median(np.abs((targets[chosen, eye] + 0.5) * 40 - brightest[chosen])) < 0.5


def test_sunglasses_cover_the_eyes_and_leave_the_mouth():
    tiles, poses = np.full((20, 36, 36), 250, np.uint8), np.tile(CENTRED, (20, 1))
    worn = add_sunglasses(tiles, poses, to_picture(poses, MEAN_LANDMARKS), np.random.default_rng(0))
    assert worn[:, 13, [12, 23]].max() < 200
    assert worn[:, 22:].min() == 250


def test_shadows_turn_with_the_face():
    tiles, maps = np.full((6, 36, 36), 200, np.uint8), shading_maps(3, np.random.default_rng(0))
    upright, turned = (
        shade(tiles, np.tile([18, 18, 28, tilt], (6, 1)), maps, np.random.default_rng(1))
        for tilt in (0, np.pi / 2)
    )
    assert upright.std(axis=(1, 2)).min() > 10
    np.testing.assert_allclose(turned, np.rot90(upright, -1, (1, 2)), atol=1)


def test_the_same_seed_trains_the_same_file(tmp_path, heads, astronaut):
    (tmp_path / "scenes").mkdir()
    astronaut.crop((100, 300, 200, 400)).save(tmp_path / "scenes/suit.png")
    labels = []
    for kind, head in zip(["crop", "frontal", "profile"], heads, strict=False):
        Image.fromarray(head[20:]).save(tmp_path / f"{kind}.png")
        labels.append(Label(tmp_path / f"{kind}.png", kind, np.array([46, 44]), 86, 46 + 80 * MEAN_LANDMARKS))
    write_labels(labels, tmp_path / "labels.csv")

    def train(seed):
        inputs = [str(tmp_path / "labels.csv"), str(tmp_path / "scenes")]
        result = CliRunner().invoke(
            main, [*inputs, "-o", str(tmp_path / "w.npz"), "--effort=1e-4", f"--seed={seed}"]
        )
        assert result.exit_code == 0, result.output
        return (tmp_path / "w.npz").read_bytes()

    assert train(1) == train(1) != train(2)
    with np.load(tmp_path / "w.npz") as arrays:
        assert run(from_arrays("refinement", arrays), np.zeros((1, 32, 32), np.float32)).shape == (1, 1, 1, 5)
