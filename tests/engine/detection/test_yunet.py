import math

import numpy as np
import pytest
from PIL import Image

from facetui.engine.core import weights
from facetui.engine.core.onnx_rewrites import free_image_size
from facetui.engine.core.onnx_runtime import Session
from facetui.engine.detection.trained import TrainedDetector
from facetui.engine.detection.yunet import YuNet
from facetui.engine.detection.yunet_network import YuNetNetwork


@pytest.fixture(scope="module")
def yunet(pretrained):
    return YuNet()


@pytest.fixture
def photo(sample_path):
    """(size, heads) -> a photo with a head at each (x, y, height)."""

    def make(size, *heads):
        image = Image.new("RGB", size, (70, 80, 90))
        for person, (x, y, height) in enumerate(heads, 1):
            head = Image.open(sample_path(person, 1)).resize((height * 92 // 112, height))
            image.paste(head, (x - head.width // 2, y - height // 2))
        return image

    return make


def hits(detections, heads):
    return [sum(each.box.holds(x, y) for each in detections) for x, y, _ in heads]


def test_faces_of_all_sizes_are_found_once_even_on_a_tiles_edge(yunet, photo):
    heads = [(60, 60, 40), (768, 90, 100), (1100, 450, 220), (400, 560, 600)]
    image = photo((1300, 900), *heads)
    found = yunet.find(image)
    assert hits(found, heads) == [1, 1, 1, 1] and len(found) == 4
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)
    assert hits(yunet.find(image, min_size=130), heads) == [0, 0, 1, 1]


def test_small_faces_in_a_large_photo_are_all_recognisable(yunet, photo):
    heads = [(400 + 600 * across, 1000 + 900 * down, 90) for across in range(6) for down in range(2)]
    found = yunet.find_to_recognise(photo((4000, 3000), *heads))
    assert hits(found, heads) == [1] * 12 and len(found) == 12


def test_the_main_face_is_first_and_the_same_when_only_it_is_wanted(yunet, photo):
    heads = [(50, 70, 90), (200, 160, 170)]
    image = photo((400, 320), *heads)
    [main, other], [alone, *_] = yunet.find_to_recognise(image), yunet.find_to_recognise(image, True)
    assert hits([main], heads) == [0, 1] and hits([other], heads) == [1, 0]
    assert np.array_equal(main.landmarks, alone.landmarks)


def test_merged_heads_answer_as_the_files_own_do(pretrained, photo):
    pixels = np.asarray(photo((96, 64), (40, 32, 60)))
    found = YuNetNetwork()(pixels, 0)
    original = Session(weights.require(weights.YUNET), prepare=free_image_size)
    bgr = pixels.transpose(2, 0, 1)[None, ::-1].astype(np.float32, order="C")
    classes, objects, boxes, points = (
        np.hstack(original.run(bgr, [f"{head}_{stride}" for stride in (8, 16, 32)]))[0]
        for head in ("cls", "obj", "bbox", "kps")
    )
    strides = np.repeat([8, 16, 32], [96, 24, 6])[:, None]
    assert found.scores**2 == pytest.approx((classes * objects).ravel(), abs=1e-4)
    assert found.sizes == pytest.approx(np.exp(boxes[:, 2:]) * strides, rel=1e-3)
    offsets = (points.reshape(-1, 5, 2) - boxes[:, None, :2]) * strides[:, None]
    assert found.landmarks - found.centres[:, None] == pytest.approx(offsets, abs=0.01)


@pytest.mark.parametrize("side", [250, 300])
def test_a_plain_portrait_takes_one_pass_and_gets_the_landmarks_of_a_closer_look(
    yunet, photo, monkeypatch, side
):
    passes, network = [], yunet._network
    monkeypatch.setattr(yunet, "_network", lambda *arguments: passes.append(1) or network(*arguments))
    head = (side // 2, side // 2, 160)
    [plain] = yunet.find_to_recognise(photo((side, side), head), True)
    assert len(passes) == 1
    [small] = yunet.find_to_recognise(photo((700, 700), head), True)
    assert np.linalg.norm(plain.landmarks - small.landmarks, axis=1).mean() < 6  # the eyes are 48 apart


@pytest.mark.parametrize("degrees", [90, -90, 25])
def test_landmarks_turn_with_the_photo(yunet, photo, degrees):
    image = photo((300, 300), (130, 150, 160))
    [upright], [turned] = yunet.find_to_recognise(image), yunet.find_to_recognise(image.rotate(degrees))
    expected = (upright.landmarks @ (1, 1j) - 150 - 150j) * np.exp(-1j * math.radians(degrees)) + 150 + 150j
    assert np.abs(turned.landmarks @ (1, 1j) - expected).max() < 8
    assert turned.fitted.tilt - upright.fitted.tilt == pytest.approx(-math.radians(degrees), abs=0.1)
    assert all(turned.box.holds(*point) for point in turned.landmarks)


def test_the_fitted_square_is_the_built_in_detectors(yunet, photo):
    image = photo((300, 300), (150, 150, 160))
    [ours], [theirs] = yunet.find_to_recognise(image), TrainedDetector().find(image)
    assert ours.fitted[:3] == pytest.approx(theirs.fitted[:3], abs=0.15 * theirs.fitted.side)


@pytest.mark.parametrize("dimming", [1, 10])
def test_a_tight_crop_shows_a_face_even_in_the_dark(yunet, sample_path, dimming):
    crop = np.asarray(Image.open(sample_path(1, 1)))[32:104, 12:80] // dimming
    [face] = yunet.find_to_recognise(Image.fromarray(crop))
    assert face.landmarks[:2] / (68, 72) == pytest.approx(np.array([[0.25, 0.26], [0.75, 0.26]]), abs=0.1)


@pytest.mark.parametrize("size", [(1, 1), (900, 2), (200, 150)])
def test_noise_shows_no_face(yunet, size):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8))
    assert yunet.find(noise) == yunet.find_to_recognise(noise) == []


@pytest.mark.parametrize("turn", [Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_270])
def test_no_portrait_on_its_side_passes_for_an_upright_one(yunet, sample_path, turn):
    for person in range(1, 9):
        face = yunet.find_to_recognise(Image.open(sample_path(person, 1)).transpose(turn), True)[0]
        assert abs(face.fitted.tilt) == pytest.approx(math.pi / 2, abs=0.4)
