import numpy as np
from click.testing import CliRunner
from PIL import Image

from facetui.engine.detection.convnet import Layer, from_arrays, run
from facetui.engine.detection.pyramid import grid
from training.__main__ import main
from training.descent import Batch, descend, gradients, untrained
from training.examples import CENTRED, _windows


def test_back_propagation_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    layers = untrained([(4, 2, 3), (3, 2, 4), (2, 1, 5)], rng)
    network = [
        Layer(each.weights.astype(float), rng.normal(0, 0.2, len(each.bias)), each.stride) for each in layers
    ]
    batch = Batch(rng.uniform(0, 255, (6, 12, 12)), rng.normal(size=(3, 4)))
    loss, slopes = gradients(network, batch)
    for layer, pair in zip(network, slopes, strict=True):
        for values, slope in zip(layer[:2], pair, strict=True):
            nudge = rng.normal(0, 1e-7, values.shape)
            values += nudge
            np.testing.assert_allclose(gradients(network, batch)[0] - loss, (slope * nudge).sum(), rtol=1e-3)
            values -= nudge


def test_descent_learns_faces_from_upside_down_ones(heads):
    small = np.array([Image.fromarray(head).resize((12, 12)) for head in heads], np.float32)
    network = untrained([(6, 3, 8), (3, 1, 5)], np.random.default_rng(0))
    batch = Batch(np.concatenate([small[:30], small[:30, ::-1]]), np.zeros((30, 4), np.float32))
    descend(network, lambda: batch, 100, 0.05)
    assert (run(network, small[30:])[..., 0] > run(network, small[30:, ::-1])[..., 0]).all()


def test_an_examples_label_points_from_its_window_to_the_face():
    errors, aspect = np.array([[0.25, -0.25, 0.2, 0.3]] * 2), np.array([1.1, -0.9])
    windows = _windows(np.tile(CENTRED, (2, 1)), errors, aspect)
    columns, rows = grid(windows, 2, aspect)  # the top right of four pixels is at (0.25, -0.25)
    np.testing.assert_allclose([columns[:, 0, 1] + 0.5, rows[:, 0, 1] + 0.5], 18, atol=1e-4)
    np.testing.assert_allclose(windows[:, 2:], [[28 / np.exp(0.2), -0.3], [28 / np.exp(0.2), 0.3]])


def test_the_same_seed_trains_the_same_file(tmp_path, heads, astronaut):
    for folder in ("faces", "scenes"):
        (tmp_path / folder).mkdir()
    for number, head in enumerate(heads[:8]):
        Image.fromarray(head).save(tmp_path / f"faces/{number}.png")
    astronaut.crop((100, 300, 200, 400)).save(tmp_path / "scenes/suit.png")

    def train(seed):
        folders = [str(tmp_path / "faces"), str(tmp_path / "scenes")]
        result = CliRunner().invoke(
            main, [*folders, "-o", str(tmp_path / "w.npz"), "--effort=1e-4", f"--seed={seed}"]
        )
        assert result.exit_code == 0, result.output
        return (tmp_path / "w.npz").read_bytes()

    assert train(1) == train(1) != train(2)
    with np.load(tmp_path / "w.npz") as arrays:
        assert run(from_arrays("refinement", arrays), np.zeros((1, 32, 32), np.float32)).shape == (1, 1, 1, 5)
