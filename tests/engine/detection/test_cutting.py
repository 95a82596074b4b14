import numpy as np
import pytest
from PIL import Image

from facetui.engine.alignment.cutting import PHOTO_FRAME, Frame, crop_box, cut_face, is_photo, learn_frame
from facetui.engine.detection.boxes import Box, Detection, Square
from facetui.engine.detection.landmarks import MEAN_LANDMARKS
from facetui.engine.detection.trained import TrainedDetector

WHOLE = Frame(0, 0, 1, 1)

find_faces = TrainedDetector().find


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


def squashed(faces, size=(64, 64)):
    return np.array([Image.fromarray(face).resize(size) for face in faces])


def test_an_upright_cut_is_a_plain_crop(astronaut):
    face, frame = Detection(Box(180, 70, 100, 100), 1.0), Frame(0.1, -0.2, 0.6, 1.2)
    assert crop_box(face, frame) == Box(210, 40, 60, 120)
    expected = astronaut.convert("L").crop((210, 40, 270, 160)).resize((30, 40))
    cut = cut_face(astronaut, face, frame, (30, 40))
    assert cut.dtype == np.uint8
    assert np.abs(cut - np.asarray(expected, float)).mean() < 1


def test_a_leaning_face_is_cut_upright(astronaut):
    frame = Frame(0.1, -0.2, 0.8, 1.2)
    upright = Detection(Box(0, 0, 1, 1), 1.0, Square(225, 120, 100))
    leaning = upright._replace(fitted=Square(225, 120, 100, np.radians(30)))
    turned = astronaut.rotate(-30, Image.Resampling.BICUBIC, center=(225, 120))
    cuts = cut_face(astronaut, upright, frame, (32, 32)), cut_face(turned, leaning, frame, (32, 32))
    assert correlation(*cuts) > 0.995


def test_edges_are_extended():
    pixels = np.random.default_rng(0).integers(0, 256, (20, 20), dtype=np.uint8)
    cut = cut_face(Image.fromarray(pixels), Detection(Box(-5, -5, 30, 30), 1.0), WHOLE, (30, 30))
    np.testing.assert_array_equal(cut, np.pad(pixels, 5, mode="edge"))


@pytest.mark.parametrize("side", [70, 150, 700])
def test_fine_detail_does_not_alias(side):
    stripes = Image.fromarray(np.tile(np.array([0, 255], np.uint8), (800, 400)))
    cut = cut_face(stripes, Detection(Box(50, 50, side, side), 1.0), WHOLE, (20, 20))
    assert np.abs(cut - 127.5).max() < 12


def test_the_frame_that_made_some_crops_is_learnt_from_them(group):
    frame = Frame(0.05, -0.1, 0.9, 1.2)
    crops = np.array([cut_face(group, face, frame, (64, 64)) for face in find_faces(group)])
    np.testing.assert_allclose(learn_frame(crops, 0.9 / 1.2, TrainedDetector()), frame, atol=0.04)


def test_the_groups_faces_are_cut_to_look_like_their_originals(group, heads, group_heads):
    frame = learn_frame(squashed(heads), 92 / 112, TrainedDetector())
    cuts = [cut_face(group, face, frame, (64, 64)) for face in find_faces(group)]
    for original in squashed(group_heads):
        strangers = sorted(correlation(original, other) for other in squashed(heads))[:-1]
        assert max(correlation(original, cut) for cut in cuts) > max(strangers)


def test_crops_without_faces_get_a_frame_of_their_shape():
    assert learn_frame(np.zeros((3, 8, 8), np.uint8), 0.25, TrainedDetector()) == Frame(0, 0, 0.5, 2)


def test_photos_are_told_from_face_crops(astronaut, group, heads):
    photos = [astronaut, group, astronaut.crop((105, 0, 345, 240))]
    tight = Image.fromarray(cut_face(astronaut, find_faces(astronaut)[0], PHOTO_FRAME, (300, 300)))
    crops = [*map(Image.fromarray, heads), tight, Image.new("L", (84, 96))]
    assert all(is_photo(photo, find_faces(photo)) for photo in photos)
    assert not any(is_photo(crop, find_faces(crop)) for crop in crops)


def test_landmarks_decide_the_cut_only_if_the_frame_says_so(astronaut):
    (face,) = find_faces(astronaut)
    misplaced = face._replace(fitted=Square(240, 130, 80))
    for frame, is_same in ((PHOTO_FRAME, True), (Frame(0, 0, 0.8, 0.8), False)):
        cuts = (cut_face(astronaut, each, frame, (64, 64)) for each in (face, misplaced))
        assert np.array_equal(*cuts) is is_same


def test_a_landmark_is_warped_to_its_usual_place():
    landmarks = 100 + 100 * MEAN_LANDMARKS
    landmarks[2, 0] += 8  # the nose of a turned head
    down, across = np.mgrid[:200, :200] + 0.5
    spot = 255 * np.exp(-((across - landmarks[2, 0]) ** 2 + (down - landmarks[2, 1]) ** 2) / 8)
    face = Detection(Box(50, 50, 100, 100), 1.0, landmarks=landmarks)
    cut = cut_face(Image.fromarray(spot.astype(np.uint8)), face, Frame(0, 0, 1, 1, True), (100, 100))
    assert np.unravel_index(cut.argmax(), cut.shape) == pytest.approx((53.5, 49.5), abs=1.6)
