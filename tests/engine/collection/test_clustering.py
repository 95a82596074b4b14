from dataclasses import replace

import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering

from facetui.engine.collection.clustering import cluster
from facetui.engine.collection.linkage import Cut, Linkage
from facetui.engine.collection.search import search

SIZES = [1] * 30 + [2, 3, 5, 8, 13, 40]


def partition(labels):
    return {frozenset(np.flatnonzero(labels == each).tolist()) for each in set(labels.tolist())}


@pytest.mark.parametrize("seed", range(4))
def test_one_cut_gives_scikit_learns_average_linkage(seed, crowd):
    vectors, _ = crowd(SIZES, seed)
    linkage = Linkage(vectors, np.arange(len(vectors)), np.zeros(len(vectors), bool), np.empty((0, 2), int))
    linkage.merge(Cut(0.45, 0.45, 0.45))
    peer = AgglomerativeClustering(None, metric="cosine", linkage="average", distance_threshold=0.55)
    assert partition(linkage.groups) == partition(peer.fit_predict(vectors))


def test_the_cut_runs_between_its_three_values():
    def between(first, second):
        intercept, slope = Cut(0.5, 0.2, 0.3).line(first**-0.5)
        return intercept + slope * second**-0.5

    sizes = [(1, 1), (1, 1e12), (1e12, 1), (1e12, 1e12), (4, 1)]
    assert [between(*each) for each in sizes] == pytest.approx([0.5, 0.2, 0.2, 0.3, 0.35], abs=1e-5)


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (0.2, 1), (0, 1e4)])
def test_people_are_found_whatever_the_embedder_and_the_order(offset, scale, crowd, table_of):
    embeddings, people = crowd(SIZES)
    order = np.random.default_rng(0).permutation(len(people))
    found = cluster(table_of((embeddings[order] + offset) * scale))
    assert partition(found.assigned) == partition(people[order])


def test_hundreds_of_identical_faces_are_one_group(crowd, table_of):
    embeddings, _ = crowd([1] * 400)
    found = cluster(table_of(embeddings[[*range(400), *[0] * 200]]))
    assert [len(group.rows) for group in found.groups[:2]] == [201, 1]


def test_strictness_trades_splitting_against_merging(crowd, table_of):
    table = table_of(crowd([6] * 30, noise=1.2)[0])
    counts = [len(cluster(table, strictness).groups) for strictness in (0.5, 1, 1.5)]
    assert counts == sorted(set(counts))


def test_labels_overrule_likeness(crowd, table_of):
    embeddings, _ = crowd([6, 6, *SIZES])
    found = cluster(table_of(embeddings, {0: "ana", 1: "twin", 2: "ana", 6: "ana"}))
    assert found.assigned[0] == found.assigned[2] == found.assigned[6] != found.assigned[1]
    assert {group.name for group in found.groups} == {"ana", "twin", None}


def test_a_rejected_face_stays_out_and_an_excluded_one_is_not_listed(crowd, table_of):
    table = table_of(crowd([6, *SIZES])[0], {0: "ana"})
    excluded = np.arange(len(table)) == 2
    labels = replace(table.labels, rejected=np.array([[1, table.labels.people[0]]]), excluded=excluded)
    found = cluster(replace(table, labels=labels))
    assert found.assigned[1] != found.assigned[0] != found.assigned[2]
    assert [face["face"] for face in found.faces[:3]] == [1, 2, 4]


def test_two_faces_of_a_photo_are_one_person_only_if_one_is_a_copy(crowd, table_of):
    embeddings, _ = crowd([6, *SIZES])
    photos = [0, *range(len(embeddings) - 1)]
    assert len(set(cluster(table_of(embeddings, photos=photos)).assigned[:2])) == 2
    embeddings[1] = embeddings[0]
    assert len(set(cluster(table_of(embeddings, photos=photos)).assigned[:6])) == 1


def test_a_group_shows_its_least_typical_face_first(crowd, table_of):
    embeddings, _ = crowd([50, *SIZES], noise=0.5)
    embeddings[7] += 0.9 * crowd([1], seed=1)[0][0]
    assert cluster(table_of(embeddings)).groups[0].rows[0] == 7


@pytest.mark.parametrize("count", [0, 1, 2])
def test_a_few_faces_are_no_trouble(count, crowd, table_of):
    assert len(cluster(table_of(crowd([1, 1])[0][:count])).groups) == count


def test_a_search_lists_the_persons_faces_and_is_stricter_among_more(crowd, table_of):
    thresholds = []
    for strangers in (100, 3000):
        embeddings, _ = crowd([12] + [1] * strangers)
        found = search(table_of(embeddings[1:]), table_of(embeddings), np.array([0]))
        assert sorted(found.rows) == list(range(11)) and found.is_match.all()
        assert (
            found.distances.tolist() == sorted(found.distances) and found.distances.max() <= found.threshold
        )
        thresholds.append(found.threshold)
    assert thresholds[1] < thresholds[0]
    top = search(table_of(embeddings), table_of(embeddings), np.array([0]), top=15)
    assert top.is_match.tolist() == [True] * 12 + [False] * 3
    assert (top.rows[0], top.distances[0]) == (0, pytest.approx(0, abs=1e-5))


def test_a_search_marks_one_face_of_a_photo_and_trusts_small_faces_less(crowd, table_of):
    embeddings, _ = crowd([4] + [1] * 100)
    table = table_of(embeddings, photos=[0, 1, 1, *range(2, 103)])
    found = search(table, table, np.array([0]))
    assert len(found.rows) == 3 and len(set(table.photos[found.rows])) == 3
    small = replace(table, boxes=np.tile([0, 0, 10, 10], (len(table), 1)))
    assert search(small, small, np.array([0]), top=2).distances[1] > found.distances[1] + 0.3


def test_a_search_of_no_faces_finds_none(crowd, table_of):
    nothing = table_of(np.empty((0, 0), np.float32))
    assert search(nothing, table_of(crowd([1])[0]), np.array([0])).to_json() == []


def test_an_approximate_search_finds_nearly_the_same_people(crowd, monkeypatch):
    vectors, people = crowd(SIZES * 20)
    monkeypatch.setattr("facetui.engine.collection.neighbours._ALWAYS_EXACT", 0)
    linkage = Linkage(vectors, np.arange(len(vectors)), np.zeros(len(vectors), bool), np.empty((0, 2), int))
    linkage.merge(Cut(0.45, 0.45, 0.45), candidates=len(vectors) // 5)
    assert len(partition(linkage.groups) & partition(people)) > 0.97 * len(SIZES) * 20


@pytest.mark.parametrize("seed", range(3))
def test_groups_that_join_in_one_step_still_keep_apart(crowd, seed):
    vectors, _ = crowd([300], seed, noise=0.5)
    apart, is_person = (
        np.random.default_rng(seed).permutation(300)[:120].reshape(-1, 2),
        np.arange(300) % 60 == 0,
    )
    linkage = Linkage(vectors, np.arange(300), is_person, apart)
    linkage.merge(Cut(0.45, 0.45, 0.45))
    groups = linkage.groups
    assert (groups[apart[:, 0]] != groups[apart[:, 1]]).all() and len(set(groups[is_person])) == 5
    assert len(set(groups)) < 12
