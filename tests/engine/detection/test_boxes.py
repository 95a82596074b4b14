import numpy as np
import pytest

from facetui.engine.detection.boxes import (
    Box,
    Detection,
    Square,
    main_face_first,
    main_face_is_clear,
    suppress_overlaps,
)


def pixels_of(box):
    x, y, width, height = map(int, box)
    return {(column, row) for column in range(x, x + width) for row in range(y, y + height)}


@pytest.mark.parametrize("max_overlap", [0, 0.4, 0.8])
def test_suppression_agrees_with_counting_pixels(max_overlap):
    rng = np.random.default_rng(0)
    boxes = np.hstack([rng.integers(0, 40, (60, 2)), rng.integers(3, 16, (60, 2))]).astype(float)
    scores = rng.random(60)
    expected = []
    for index in sorted(range(60), key=lambda index: -scores[index]):
        mine, kept = pixels_of(boxes[index]), [pixels_of(boxes[other]) for other in expected]
        if all(len(mine & other) <= max_overlap * min(len(mine), len(other)) for other in kept):
            expected.append(index)
    assert suppress_overlaps(boxes, scores, max_overlap=max_overlap).tolist() == expected
    assert suppress_overlaps(boxes, scores, max_overlap=max_overlap, limit=3).tolist() == expected[:3]


def test_centres_keep_their_distance():
    boxes = np.array([[0, 0, 10, 10], [30, 39, 10, 10], [30, 40, 10, 10]], float)
    assert suppress_overlaps(boxes, np.array([3.0, 2, 1]), min_distance=50).tolist() == [0, 2]


def test_no_boxes_leave_none():
    assert suppress_overlaps(np.empty((0, 4)), np.empty(0)).tolist() == []


def test_a_box_is_trimmed_to_the_picture():
    assert Box(-5, 90, 20, 20).within((100, 100)) == Box(0, 90, 15, 10)
    assert Box(200, -50, 20, 20).within((100, 100)) == Box(99, 0, 1, 1)


def test_a_bare_box_has_an_upright_pose_of_the_same_area():
    assert Detection(Box(10, 20, 40, 90), 1.0).pose == Square(30, 65, 60, 0)


def test_the_main_face_is_large_and_central_whatever_its_score():
    central = Detection(Box(80, 80, 40, 40), 1.0)
    larger_in_a_corner = Detection(Box(0, 0, 50, 50), 9.0)
    far_larger_to_one_side = Detection(Box(110, 60, 80, 80), 2.0)
    faces = [larger_in_a_corner, central, far_larger_to_one_side]
    assert main_face_first(faces, (200, 200)) == [far_larger_to_one_side, central, larger_in_a_corner]


def test_the_main_face_is_clear_only_without_a_rival():
    left, right = Detection(Box(40, 80, 40, 40), 1.0), Detection(Box(120, 80, 42, 42), 1.0)
    distant = Detection(Box(170, 0, 20, 20), 1.0)
    assert main_face_is_clear([left], (200, 200))
    assert main_face_is_clear([distant, left], (200, 200))
    assert not main_face_is_clear([left, distant, right], (200, 200))
    assert not main_face_is_clear([], (200, 200))
