import math
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageOps

from facetui.engine.detection import stages
from facetui.engine.detection.boxes import Square, main_face_is_clear
from facetui.engine.detection.landmarks import MEAN_LANDMARKS, fitted_square, to_picture
from facetui.engine.detection.trained import (
    DEFAULT_CUT,
    WEIGHTS,
    TrainedDetector,
    face_likeness,
    refine_square,
)

EYES_AND_MOUTH = [(204, 101), (246, 104), (224, 146)]  # the astronaut's

find_faces = TrainedDetector().find


def plain(faces):
    return [face._replace(fitted=None, landmarks=None) for face in faces]


def test_the_astronaut_has_one_face_around_her_eyes_and_mouth(astronaut):
    (face,) = find_faces(astronaut)
    assert all(face.box.holds(*point) for point in EYES_AND_MOUTH)
    assert 90 < face.box.width < 140


def test_colour_plays_no_part_and_dimness_little(astronaut):
    (face,) = find_faces(astronaut)
    assert plain(find_faces(astronaut.convert("L"))) == plain([face])
    (dim,) = find_faces(astronaut.point(lambda value: value // 4))
    np.testing.assert_allclose(dim.pose, face.pose, atol=2)


def test_the_group_has_six_faces_by_falling_score(group):
    scores = [face.score for face in find_faces(group)]
    assert len(scores) == 6
    assert scores == sorted(scores, reverse=True)


def test_a_lower_cut_only_adds_and_a_higher_one_only_removes(group):
    usual, more = plain(find_faces(group)), plain(find_faces(group, min_score=-3))
    assert [face for face in more if face.score >= DEFAULT_CUT] == usual
    assert plain(find_faces(group, min_score=usual[2].score)) == usual[:3]


@pytest.mark.parametrize("degrees", [-20, 20])
def test_the_pose_turns_with_the_picture(astronaut, degrees):
    upright = find_faces(astronaut)[0].pose
    turned = find_faces(astronaut.rotate(-degrees, Image.Resampling.BICUBIC, center=upright[:2]))[0].pose
    assert math.degrees(turned.tilt - upright.tilt) == pytest.approx(degrees, abs=3)
    np.testing.assert_allclose(turned[:3], upright[:3], atol=3)


@pytest.mark.parametrize("scale", [0.27, 0.45, 0.7, 1.9])
def test_the_pose_scales_with_the_picture(astronaut, scale):
    side = round(512 * scale)
    scaled = find_faces(astronaut.resize((side, side)))[0].pose
    np.testing.assert_allclose(np.array(scaled[:3]) * 512 / side, find_faces(astronaut)[0].pose[:3], atol=4)


@pytest.mark.parametrize("corners", [(185, 80, 512, 512), (0, 0, 265, 165), (185, 80, 265, 165)])
def test_a_face_may_touch_or_fill_the_edges(astronaut, corners):
    part = astronaut.crop(corners)
    box = find_faces(part)[0].box
    assert all(box.holds(x - corners[0], y - corners[1]) for x, y in EYES_AND_MOUTH)
    assert box == box.within(part.size)


def test_every_sample_head_is_one_face(heads):
    assert [len(find_faces(Image.fromarray(head))) for head in heads] == [1] * 40


@pytest.mark.parametrize("size", [(1, 1), (13, 13), (17, 17), (3, 900), (900, 20), (200, 200)])
def test_flat_and_noisy_pictures_of_any_shape_have_no_face(size):
    noise = np.random.default_rng(0).integers(0, 256, size[::-1], dtype=np.uint8)
    assert find_faces(Image.new("L", size, 128)) == []
    assert find_faces(Image.fromarray(noise)) == []


def test_the_least_size_leaves_out_smaller_faces_only(astronaut):
    photo = astronaut.copy()
    photo.paste(astronaut.resize((200, 200)), (312, 312))
    small, large = sorted(find_faces(photo), key=lambda face: face.pose.side)
    for min_size in (int(small.pose.side) + 5, 80, int(large.pose.side) - 5):
        (face,) = find_faces(photo, min_size=min_size)
        np.testing.assert_allclose(face.pose, large.pose, atol=2)
    assert find_faces(photo, min_size=10_000) == []


def test_the_smallest_faces_are_found_at_no_extra_cost(group):
    small = group.reduce(3)
    assert len(find_faces(small)) == 6
    assert plain(find_faces(small, min_size=5)) == plain(find_faces(small))


def test_strips_leave_no_seams(group, monkeypatch):
    expected = [face.box for face in find_faces(group)]
    monkeypatch.setattr(stages, "_STRIP_PIXELS", 1)
    assert [face.box for face in find_faces(group)] == expected


def test_working_memory_is_a_few_bytes_a_pixel(astronaut):
    photo = astronaut.convert("L").resize((2400, 2400))
    tracemalloc.start()
    find_faces(photo)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2400**2


def test_threads_do_not_disturb_each_other(astronaut, group):
    photos = [astronaut, group, ImageOps.mirror(group)] * 2
    with ThreadPoolExecutor(3) as pool:
        assert list(map(plain, pool.map(find_faces, photos))) == [plain(find_faces(each)) for each in photos]


def test_progress_can_cancel(astronaut):
    def cancel(stage, done, total):
        if done:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        find_faces(astronaut, progress=cancel)


def test_loose_and_tight_crops_are_more_like_faces_than_anything_else(astronaut, heads):
    grey = np.asarray(astronaut.convert("L"))
    others = grey[192:].reshape(5, 64, 8, 64).swapaxes(1, 2).reshape(-1, 64, 64)
    flat = np.full((2, 64, 64), [[[0]], [[255]]], np.uint8)
    best_other = face_likeness(np.concatenate([others, flat])).max()
    assert face_likeness(heads).min() > best_other
    assert np.quantile(face_likeness(heads[:, 38:102, 14:78]), 0.05) > best_other


def test_likeness_takes_any_number_and_size_of_faces(heads):
    assert face_likeness(heads[:0]).shape == (0,)
    assert np.isfinite(face_likeness(heads[:, :2, :2])).all()
    np.testing.assert_allclose(face_likeness(heads[35:36]), face_likeness(heads)[35:36], atol=1e-3)


def test_landmarks_lie_on_the_eyes_and_mouth(astronaut):
    points = find_faces(astronaut)[0].landmarks
    np.testing.assert_allclose([points[0], points[1], points[3:].mean(axis=0)], EYES_AND_MOUTH, atol=5)


def test_an_expected_square_is_corrected_to_the_one_that_a_search_finds(heads):
    scores, squares = refine_square(heads, Square(46, 64, 80), passes=2)
    searched = np.array([find_faces(Image.fromarray(head))[0].pose for head in heads])
    assert np.median(scores) > 8
    assert np.median(np.abs(squares - searched)[:, :3]) < 1.5
    assert np.median(refine_square(heads[:, ::-1], Square(46, 48, 80))[0]) < DEFAULT_CUT


def test_the_weights_are_small():
    assert WEIGHTS.stat().st_size < 1_000_000


@pytest.mark.parametrize("find", [find_faces, TrainedDetector().find_to_recognise])
@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_photo_gives_the_same_face_in_its_own_frame(astronaut, find, turns):
    photo = astronaut.crop((100, 0, 400, 240))
    (upright,) = find(photo)
    points = np.vstack([upright.pose[:2], upright.landmarks])
    for _ in range(turns):
        points = np.column_stack([photo.height - points[:, 1], points[:, 0]])
        photo = photo.transpose(Image.Transpose.ROTATE_270)
    (turned,) = find(photo)
    np.testing.assert_allclose(np.vstack([turned.pose[:2], turned.landmarks]), points, atol=2)
    assert math.cos(turned.pose.tilt - upright.pose.tilt - turns * math.pi / 2) > 0.995
    assert all(turned.box.holds(*point) for point in points)


def test_one_large_face_on_its_side_brings_the_small_ones(astronaut, group):
    photo = Image.new("L", (300, 400))
    photo.paste(astronaut.crop((100, 0, 400, 200)))
    photo.paste(group.reduce(3), (0, 200))
    assert len(find_faces(photo.transpose(Image.Transpose.ROTATE_90))) == 7


def test_a_photo_with_a_clear_upright_face_is_searched_once(astronaut):
    starts = []
    find_faces(astronaut, progress=lambda stage, done, total: starts.append((stage, done)))
    assert starts.count(("Looking for faces", 0)) == 1


@pytest.mark.parametrize("main_only", [False, True])
def test_small_faces_in_a_large_photo_are_found_to_recognise(heads, main_only):
    photo = Image.new("L", (2400, 400), 90)
    for number, head in enumerate(heads[:4]):
        photo.paste(Image.fromarray(head).reduce(2), (300 + 500 * number, 170))
    assert len(TrainedDetector().find_to_recognise(photo, main_only)) == 4


def test_the_quick_search_for_the_main_face_places_it_as_the_full_one_does(astronaut, group):
    for photo in (astronaut, astronaut.crop((105, 0, 345, 240)), group):
        quick, full = (TrainedDetector().find_to_recognise(photo, main_only) for main_only in (True, False))
        np.testing.assert_allclose(quick[0].landmarks, full[0].landmarks, atol=0.01)
        assert main_face_is_clear(quick, photo.size) == main_face_is_clear(full, photo.size)


def test_faces_are_found_behind_sunglasses_and_half_in_the_dark(heads):
    shaded, hidden = heads * np.interp(np.arange(92), [40, 50], [1, 0.06]), heads.copy()
    hidden[:, 42:60, 16:43] = hidden[:, 42:60, 49:76] = 15
    for faces in (shaded.astype(np.uint8)[::2], hidden[::2]):
        assert sum(len(find_faces(Image.fromarray(face))) == 1 for face in faces) >= 19


def test_landmarks_follow_the_features_within_the_square(astronaut):
    """The lower half of the face is moved aside, which mean landmarks would not show."""
    moved = astronaut.copy()
    moved.paste(astronaut.crop((170, 135, 280, 190)), (178, 135))
    before, after = (find_faces(photo)[0].landmarks for photo in (astronaut, moved))
    shift = (after - before)[:, 0]
    assert shift[3:].mean() - shift[:2].mean() > 4


def test_the_square_fitted_to_landmarks_is_the_one_that_placed_them():
    square = Square(40, 70, 55, 2.5)
    np.testing.assert_allclose(fitted_square(to_picture(np.array([square]), MEAN_LANDMARKS)[0]), square)


def test_two_faces_cheek_to_cheek_are_both_found(heads):
    pairs = [np.hstack([left[:, :72], right[:, 20:]]) for left, right in heads.reshape(20, 2, 112, 92)]
    assert sum(len(find_faces(Image.fromarray(pair))) == 2 for pair in pairs) >= 19
