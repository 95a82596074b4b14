import numpy as np
import pytest

from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.labels import places
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.evaluation.splits import Pool, make_splits

COUNTS = [5, 4, 1, 6, 2]
LABELS = np.repeat(np.arange(5), COUNTS)
PROTOCOLS = [
    {},
    {"folds": 3},
    {"per_person": 2, "repeats": 3},
    {"leave_one_out": True},
    {"test_pictures": "2"},
]


def splits(originals=None, seed=0, **protocol):
    originals = np.arange(len(LABELS)) if originals is None else originals
    pool = Pool(LABELS, places(LABELS) + 1, originals, np.zeros(len(LABELS), bool))
    return make_splits(pool, Protocol(**protocol), seed)


def per_person(pictures):
    return np.bincount(LABELS[pictures], minlength=5).tolist()


def test_by_default_half_are_enrolled_rounded_up():
    (split,) = splits()
    assert (per_person(split.enrolled), per_person(split.tested)) == ([3, 2, 1, 3, 1], [2, 2, 0, 3, 1])


@pytest.mark.parametrize(("protocol", "count"), [({"folds": 3}, 3), ({"leave_one_out": True}, 17)])
def test_folds_test_each_picture_once_with_its_person_enrolled(protocol, count):
    made = splits(**protocol)
    assert len(made) == count
    assert sorted(np.concatenate([each.tested for each in made])) == np.flatnonzero(LABELS != 2).tolist()
    assert all(min(per_person(each.enrolled)) > 0 for each in made)


def test_repeats_and_seeds_differ_and_recur():
    drawn = [each.tested.tolist() for each in splits(per_person=2, repeats=3)]
    assert drawn[0] != drawn[1]
    assert drawn == [each.tested.tolist() for each in splits(per_person=2, repeats=3)]
    assert drawn != [each.tested.tolist() for each in splits(per_person=2, repeats=3, seed=1)]


def test_chosen_pictures():
    (split,) = splits(enroll_pictures="1,3,4", test_pictures="2")
    assert split.enrolled.tolist() == [0, 2, 3, 5, 7, 8, 9, 10, 12, 13, 16]
    assert split.tested.tolist() == [1, 6, 11, 17]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_strangers_are_never_enrolled(protocol):
    for split in splits(strangers=2, **protocol):
        assert per_person(split.enrolled).count(0) == 2


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("seed", range(5))
def test_identical_pictures_never_sit_on_both_sides(protocol, seed):
    originals = np.arange(len(LABELS))
    originals[[1, 2, 6, 11]] = [0, 0, 0, 10]  # one of them under two names
    for split in splits(originals, seed, **protocol):
        assert not set(originals[split.enrolled]) & set(originals[split.tested])


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        ({"folds": 3, "per_person": 2}, "different protocols"),
        ({"per_person": 6}, "nothing is left to test"),
        ({"strangers": 5}, "fewer than the 5 people"),
        ({"enroll_pictures": "1,2", "test_pictures": "2"}, "both enrolled and tested"),
        ({"enroll_pictures": "9"}, "nobody has a picture 9"),
        ({"leave_one_out": True, "repeats": 2}, "same split every time"),
        ({"folds": 1}, "--folds must be a whole number from 2"),
    ],
)
def test_an_impossible_protocol_says_why(protocol, message):
    with pytest.raises(FacetuiError, match=message):
        splits(**protocol)
