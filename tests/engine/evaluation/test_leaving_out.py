"""Leave-one-out with a few trainings, against a training for each picture."""

import numpy as np
import pytest

import facetui
from facetui.engine.evaluation import experiment, leaving_out


def by_probe(result):
    order = np.argsort(result.rankings.probe)
    return (
        result.rankings.rank[order],
        result.rankings.own_distance[order],
        result.rankings.match_distances[order],
    )


@pytest.fixture
def faces(sample_arrays):
    return sample_arrays(range(1, 8), range(1, 6))


@pytest.mark.parametrize(
    "options", [{"method": "ssd", "strangers": 1}, {"method": "lbph", "degrade": "blur:2"}]
)
def test_a_method_that_learns_nothing_gets_the_exact_distances(faces, options, monkeypatch):
    quick = facetui.evaluate(*faces, leave_one_out=True, **options).results
    monkeypatch.setattr(leaving_out, "_MOST_EXACT", 100)
    for one, exact in zip(
        quick, facetui.evaluate(*faces, leave_one_out=True, **options).results, strict=True
    ):
        assert "met all the others" in " ".join(one.notes)
        assert "met all the others" not in " ".join(exact.notes)
        for got, expected in zip(by_probe(one), by_probe(exact), strict=True):
            assert got == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("method", ["gradient", "eigenfaces", "fisherfaces", "network"])
def test_no_picture_is_learnt_from_or_matched_when_it_is_the_probe(method, monkeypatch):
    noise = np.random.default_rng(0).integers(0, 256, (60, 32, 32), np.uint8)
    trainings, train = [], experiment.train
    monkeypatch.setattr(
        experiment, "train", lambda gallery, *more: trainings.append(gallery) or train(gallery, *more)
    )
    [result] = facetui.evaluate(
        noise, np.arange(60) % 10, method=method, crop="never", leave_one_out=True
    ).results
    assert [len(each.faces) for each in trainings] == [48] * 5
    assert sorted(result.rankings.probe) == list(range(60)) and result.figures["rank1"] < 0.3
    assert np.array_equal(result.rankings.probe, np.concatenate([each.tested for each in result.splits]))


@pytest.mark.parametrize("method", ["gradient", "eigenfaces", "fisherfaces", "deep"])
def test_enrolling_a_models_own_gallery_gives_its_matcher(sample_arrays, method, request):
    if method == "deep":
        request.getfixturevalue("pretrained")
    model = facetui.train(*sample_arrays(range(1, 12), range(1, 4)), method=method)
    faces = model.gallery.enrolled
    again = model.matcher.projection.enrol(faces, model.gallery.labels)
    assert again.distances(faces) == pytest.approx(model.matcher.distances(faces), rel=1e-3, abs=1e-4)
