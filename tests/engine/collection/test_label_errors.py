import numpy as np
import pytest

from facetui.engine.collection.label_errors import UNKNOWN, find_label_errors, try_planted_errors


@pytest.fixture
def people(crowd):
    """Twenty people of ten faces each."""
    return crowd([10] * 20)


def test_right_labels_raise_no_doubt(people):
    assert find_label_errors(*people) == ([], [], [])


def test_swapped_labels_are_found_with_their_mends(people):
    vectors, truth = people
    labels, rows = truth.copy(), np.arange(5, 200, 10)
    labels[rows] = (truth[rows] + 3) % 20
    assert sorted(each[:2] for each in find_label_errors(vectors, labels).wrong_labels) == [
        (row, truth[row]) for row in rows
    ]


def test_a_stranger_belongs_to_nobody(crowd):
    vectors, labels = crowd([10] * 20 + [1])
    labels[-1] = 4
    assert [each[:2] for each in find_label_errors(vectors, labels).wrong_labels] == [(200, UNKNOWN)]


def test_one_person_under_two_names_is_merged_into_the_larger(people):
    vectors, labels = people
    labels[:3] = 20
    assert find_label_errors(vectors, labels) == ([], [(20, 0)], [])


def test_two_people_under_one_name_are_parted(crowd):
    vectors, labels = crowd([10] * 20 + [7])
    labels[labels == 20] = 2
    errors = find_label_errors(vectors, labels)
    [(label, rows, other)] = errors.two_people
    assert (label, rows.tolist(), other) == (2, list(range(200, 207)), UNKNOWN)
    assert not errors.wrong_labels


@pytest.mark.parametrize(("noise", "least", "most"), [(0.75, 0.95, 1), (6, 0, 0.2)])
def test_planted_errors_show_how_much_a_method_misses(noise, least, most, crowd):
    vectors, labels = crowd([10] * 20, noise=noise)

    def find(labels):
        return find_label_errors(vectors, labels)

    planted, found = try_planted_errors(labels, find, find(labels))
    assert planted >= 20 and least <= found / planted <= most
