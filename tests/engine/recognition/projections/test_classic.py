"""Eigenfaces, SSD, the network, Fisherfaces and LBPH."""

from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import pairwise_distances

from facetui.engine.core.errors import FacetuiError
from facetui.engine.embedders.lbp import LbpEmbedder
from facetui.engine.recognition.projections import fisherfaces
from facetui.engine.recognition.projections.base import Monitor, Training
from facetui.engine.recognition.projections.eigenfaces import compared_vectors
from facetui.engine.recognition.projections.registry import fit_projection as fit
from facetui.engine.recognition.recipe import Recipe
from tests import pipeline
from tests.pipeline import compared, distances, embedded, projected

SAMPLE = Path(__file__).parents[4] / "sample_data" / "faces"
NEAREST = ["eigenfaces", "ssd", "fisherfaces", "lbph"]
ALL = [*NEAREST, "network"]


@pytest.fixture(scope="module")
def people():
    """(27 people, 4 pictures, 48, 40)."""

    def load(person, picture):
        with Image.open(SAMPLE / f"s{person}" / f"{picture}.png") as image:
            return np.asarray(image.resize((40, 48), Image.Resampling.BILINEAR))

    return np.array([[load(person, picture) for picture in (1, 3, 4, 2)] for person in range(1, 28)])


def training_on(pictures, method, **options):
    return pipeline.training_on(pictures, method, **{"epochs": 300, **options})


def trained(pictures, method, **options):
    return fit(training_on(pictures, method, **options)).matcher


def per_person(table, each=3):
    return table.reshape(len(table), -1, each).min(axis=2)


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize(("enrolled", "least"), [(3, 21), (1, 14)])
def test_most_new_pictures_are_recognised(people, name, enrolled, least):
    method = trained(people[:, :enrolled], name, components=None if name == "fisherfaces" else 15)
    table = distances(method, people[:, 3])
    assert table.dtype == np.float32
    assert (table.argmin(axis=1) == np.arange(27)).sum() >= least


@pytest.mark.parametrize("name", NEAREST)
@pytest.mark.parametrize("normalize", ["unit", "stretch"])
def test_an_enrolled_face_is_at_zero_from_its_owner_alone(people, name, normalize):
    table = distances(trained(people[:, :3], name, normalize=normalize), people[:, 1])
    np.testing.assert_array_equal(np.sign(table), 1 - np.eye(27))


@pytest.mark.parametrize("name", NEAREST)
def test_comparing_two_pictures_gives_the_distance_that_enrolling_one_would(people, name):
    method = trained(people[:, :1], name, mask=True)
    pairs = compared(method, people[:, 3], people[:, 0])
    np.testing.assert_allclose(pairs, distances(method, people[:, 3]).diagonal(), rtol=1e-3)


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("window", [np.s_[:1, :3], np.s_[:2, :2], np.s_[:5, :2, 20:22, 10:12]])
def test_one_person_two_people_and_tiny_faces_work_even_on_flat_probes(people, name, window):
    pictures = people[window]
    if name == "network" and len(pictures) == 1:
        with pytest.raises(FacetuiError, match="one person"):
            trained(pictures, name)
        return
    method = trained(pictures, name, epochs=5)
    flat = np.stack([np.full_like(pictures[0, 0], level) for level in (0, 255)])
    assert np.isfinite(distances(method, flat)).all()


@pytest.mark.parametrize("name", ["eigenfaces", "fisherfaces", "network"])
def test_identical_pictures_are_refused_with_a_method_that_works(people, name):
    identical = np.repeat(people[:1, :1], 3, axis=1)
    with pytest.raises(FacetuiError, match=f"{name} learns from how faces differ.*--method ssd"):
        trained(identical, name)
    assert np.sign(distances(trained(identical, "ssd"), people[:2, 0])).tolist() == [[0], [1]]


def test_ssd_is_the_sum_of_squared_differences(people):
    rows = people.reshape(27, 4, -1).astype(float)
    expected = pairwise_distances(rows[:, 3], rows[:, :3].reshape(81, -1), metric="sqeuclidean")
    method = trained(people[:, :3], "ssd", normalize="none")
    np.testing.assert_allclose(distances(method, people[:, 3]), per_person(expected), rtol=1e-4)


@pytest.mark.parametrize(
    ("drop", "whiten", "distance"), [(0, False, "mse"), (3, True, "mse"), (2, False, "cosine")]
)
def test_eigenfaces_distances_match_scikit_learn(people, drop, whiten, distance):
    rows = people.reshape(27, 4, -1).astype(float)
    enrolled = rows[:, :3].reshape(81, -1)
    pca = PCA(10, whiten=whiten, svd_solver="full").fit(enrolled)
    probes, gallery = (pca.transform(each)[:, drop:] for each in (rows[:, 3], enrolled))
    if distance == "mse":
        expected = ((probes[:, None] - gallery) ** 2).mean(axis=2)
    else:
        expected = pairwise_distances(probes, gallery, metric="cosine")
    options = {"drop": drop, "whiten": whiten, "distance": distance}
    method = trained(people[:, :3], "eigenfaces", normalize="none", components=10, **options)
    np.testing.assert_allclose(distances(method, people[:, 3]), per_person(expected), rtol=1e-3)


def test_the_first_coefficients_compare_as_a_smaller_face_space_does(people):
    large, small = (trained(people[:, :3], "eigenfaces", components=n, whiten=True, drop=1) for n in (20, 6))
    space = large.projection.space
    vectors = compared_vectors(space.project(people[:, 3])[:, :6], space.eigenvalues, space.recipe)
    np.testing.assert_allclose(vectors, projected(small, people[:, 3]), atol=1e-3)


def test_dropping_every_eigenface_is_refused(people):
    with pytest.raises(FacetuiError, match="--drop 5 leaves none of the 5"):
        trained(people, "eigenfaces", components=5, drop=5)


def test_without_a_ridge_fisherfaces_are_scikit_learns_discriminants(monkeypatch, people):
    monkeypatch.setattr(fisherfaces, "_RIDGE", 0)
    training = training_on(people[:20], "fisherfaces", components=25)
    coefficients = training.space.project(training.faces.pixels).astype(float)
    lda = LinearDiscriminantAnalysis().fit(coefficients, training.labels)
    probes = lda.transform(training.space.project(people[20:, 0]))
    expected = per_person(pairwise_distances(probes, lda.transform(coefficients), metric="cosine"), 4)
    np.testing.assert_allclose(distances(fit(training).matcher, people[20:, 0]), expected, atol=1e-3)


@pytest.mark.parametrize(("count", "each"), [(27, 3), (27, 1), (4, 2)])
def test_a_fisherfaces_refit_is_close_to_never_having_seen_the_absent(people, count, each):
    pictures, absent = people[:count, :each], np.arange(count) % 9 == 1
    training = training_on(pictures, "fisherfaces")
    theirs = np.flatnonzero(absent[training.labels])
    refit, probes = fit(training).without(absent), training.faces.pixels[theirs]
    expected = distances(trained(pictures[~absent], "fisherfaces"), probes)
    np.testing.assert_allclose(distances(refit, probes)[:, ~absent], expected, atol=0.03)


def test_a_fisherfaces_refit_may_be_left_with_one_face(people):
    faces, recipe = people[:2].reshape(8, 48, 40)[:5], Recipe(method="fisherfaces", size="40x48")
    training = Training(recipe, embedded(recipe, faces), np.array([0, 0, 0, 0, 1]))
    refit = fit(training).without(np.array([True, False]))
    assert np.isfinite(distances(refit, faces[:4])).all()


def test_fisherfaces_refuses_two_pictures_since_an_angle_needs_a_plane(people):
    with pytest.raises(FacetuiError, match="--method eigenfaces"):
        trained(people[:2, :1], "fisherfaces")


def slow_histograms(face):
    """Of a 48 x 40 face: 8 x 8 cells of 6 x 5 pixels, each a dict of shares."""
    cells = [{} for _ in range(64)]
    ring = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
    for y, x in np.ndindex(face.shape):
        bits = [face[min(max(y + dy, 0), 47), min(max(x + dx, 0), 39)] >= face[y, x] for dy, dx in ring]
        changes = sum(bits[index] != bits[index - 1] for index in range(8))
        cell, key = cells[y // 6 * 8 + x // 5], tuple(bits) if changes <= 2 else "other"
        cell[key] = cell.get(key, 0) + 1 / 30
    return cells


@pytest.mark.parametrize("mask", [False, True])
def test_lbph_is_the_weighted_hellinger_distance_between_cell_histograms(people, mask):
    first, second = slow_histograms(people[0, 0]), slow_histograms(people[1, 0])
    cells = [
        1 - sum((a[key] * b.get(key, 0)) ** 0.5 for key in a) for a, b in zip(first, second, strict=True)
    ]
    bell = np.exp(-((np.arange(8) - 3.5) ** 2) / (2 * 2**2))
    expected = np.average(cells, weights=np.outer(bell, bell).ravel() if mask else None)
    method = trained(people[:1, :1], "lbph", mask=mask)
    assert distances(method, people[1:2, 0])[0, 0] == pytest.approx(expected, rel=1e-4)
    assert embedded(method.projection.recipe, people[0]).embeddings.dtype == np.uint8


def test_lbph_counts_do_not_overflow_in_large_cells():
    counts = LbpEmbedder(Recipe()).embed(np.zeros((1, 160, 160), np.uint8)).reshape(1, 64, -1)
    assert counts.max(axis=2).tolist() == [[400] * 64]


def test_back_propagation_steps_down_the_numerical_gradient(people):
    network = trained(people[:3], "network", components=4, hidden=3, epochs=1).projection
    weights = {each.name: getattr(network, each.name).astype(float) for each in fields(network)[2:]}
    inputs, labels = np.random.default_rng(0).normal(size=(3, 4)), np.arange(3)

    def cross_entropy(name, nudge):
        outputs = replace(network, **{**weights, name: weights[name] + nudge})._forward(inputs)[1]
        return -np.log(np.where(np.eye(3), outputs, 1 - outputs)).sum()

    stepped = replace(network, **{name: each.copy() for name, each in weights.items()})
    stepped.back_propagate(inputs, labels, 0.5)
    for name, before in weights.items():
        nudges = 1e-6 * np.eye(before.size).reshape(-1, *before.shape)
        gradient = [(cross_entropy(name, each) - cross_entropy(name, -each)) / 2e-6 for each in nudges]
        np.testing.assert_allclose((before - getattr(stepped, name)).ravel() / 0.5, gradient, atol=1e-5)


def test_the_network_reports_its_errors_and_learns_nothing_from_the_test_faces(people):
    training, epochs = training_on(people[:5, :3], "network", epochs=60), []
    monitor = Monitor(
        epochs.append, lambda: embedded(training.recipe, people[:6, 3]), np.array([0, 1, 2, 3, 4, -1])
    )
    watched = fit(replace(training, monitor=monitor)).matcher
    assert [epoch.number for epoch in epochs] == list(range(1, 61))
    assert [epoch.number for epoch in epochs if epoch.test_error is not None] == [20, 40, 60]
    assert epochs[-1].training_error < epochs[0].training_error / 10
    outputs = 1 - distances(watched, people[:6, 3])
    assert epochs[-1].test_error == pytest.approx(((outputs - np.eye(6, 5)) ** 2).mean(), rel=1e-4)
    np.testing.assert_array_equal(
        watched.projection.output_weights, fit(training).matcher.projection.output_weights
    )


def test_the_networks_seed_matters(people):
    first, second = (trained(people[:3], "network", epochs=1, seed=seed) for seed in (1, 2))
    assert not np.allclose(first.projection.output_weights, second.projection.output_weights)


def test_the_network_can_be_cancelled_between_epochs(people):
    def cancel(stage, done, total):
        if done == 3:
            raise KeyboardInterrupt

    epochs = []
    with pytest.raises(KeyboardInterrupt):
        fit(replace(training_on(people[:3], "network"), progress=cancel, monitor=Monitor(epochs.append)))
    assert len(epochs) == 3


def test_a_learning_rate_that_overflows_is_named(people):
    with pytest.raises(FacetuiError, match="smaller --learning-rate"):
        trained(people[:3], "network", learning_rate=1e300)
