import numpy as np
import pytest
from PIL import Image

from facetui.engine.embedders.gradients import LENGTH
from facetui.engine.recognition.projections import gradient, variation
from facetui.engine.recognition.projections.base import Training
from facetui.engine.recognition.projections.gradient import Gradient
from facetui.engine.recognition.recipe import Recipe
from tests.pipeline import compared, distances, embedded, projected, training_on


@pytest.fixture(scope="module")
def people(sample_path):
    """(40, 10, 64, 64)"""
    paths = (sample_path(person, each) for person in range(1, 41) for each in range(1, 11))
    faces = [Image.open(path).convert("L").resize((64, 64), Image.Resampling.BILINEAR) for path in paths]
    return np.array(faces).reshape(40, 10, 64, 64)


def flat(people):
    return people.reshape(-1, *people.shape[2:])


def labels_of(people):
    return np.repeat(np.arange(len(people)), people.shape[1])


def fit(people, **options):
    return Gradient.fit(training_on(people, **options))


def error(method, people):
    return np.mean(distances(method, flat(people)).argmin(axis=1) != labels_of(people))


@pytest.fixture(scope="module")
def fitted(people):
    return fit(people[:, :5])


def test_five_pictures_each_are_enough_to_name_nearly_all_others(people, fitted):
    assert error(fitted.matcher, people[:, 5:]) <= 0.01


def test_one_picture_each_is_enough_to_name_nine_in_ten(people):
    assert error(fit(people[:, :1]).matcher, people[:, 1:]) <= 0.1


def test_small_masked_faces_are_recognised(people):
    small = people[:15, :, 1::2, 8:56:2]
    assert error(fit(small[:, :5], mask=True).matcher, small[:, 5:]) <= 0.15


def test_the_mask_is_used(people):
    plain, masked = (fit(people[:10, :3], mask=mask).matcher for mask in (False, True))
    faces = people[:10, 3]
    framed = np.pad(faces[:, 6:-6, 6:-6], ((0, 0), (6, 6), (6, 6)))
    moved = [compared(each, faces, framed).mean() for each in (plain, masked)]
    assert moved[1] < 0.7 * moved[0]


def test_people_never_enrolled_can_be_compared(people):
    method = fit(people[:20, :5]).matcher
    first, second = people[20:, 0], people[20:, 1]
    genuine, impostor = compared(method, first, second), compared(method, first, np.roll(second, 1, axis=0))
    assert (genuine < impostor).mean() >= 0.9
    assert np.array_equal(genuine, compared(method, second, first))
    assert not compared(method, first, first).any()


def test_a_distance_is_one_less_the_cosine_whatever_shares_the_block(people, fitted):
    method, faces = fitted.matcher, people[:9, 7]
    vectors = projected(method, faces).astype(float)
    lengths = np.outer(np.linalg.norm(vectors, axis=1), np.linalg.norm(method.index.vectors, axis=1))
    alone = np.concatenate([distances(method, face[None]) for face in faces])
    assert alone.dtype == np.float32
    assert np.allclose(alone, 1 - vectors @ method.index.vectors.T / lengths, atol=1e-5)


def test_training_twice_gives_the_same_arrays(people, fitted):
    again = fit(people[:, :5]).matcher
    assert np.array_equal(again.projection.axes, fitted.matcher.projection.axes)
    assert np.array_equal(again.index.vectors, fitted.matcher.index.vectors)


def test_the_size_of_the_blocks_changes_nothing(people, fitted, monkeypatch):
    monkeypatch.setattr(variation, "_BLOCK", 7)
    assert np.allclose(fit(people[:, :5]).matcher.index.vectors, fitted.matcher.index.vectors, atol=1e-4)


def test_a_refit_owes_nothing_to_the_absent(people):
    absent = np.arange(8) % 4 == 0
    swapped = people[:8, :3].copy()
    swapped[absent] = people[30:32, :3]
    refits = [fit(each).without(absent) for each in (people[:8, :3], swapped)]
    first, second = (distances(refit, people[:, 9])[:, ~absent] for refit in refits)
    assert np.allclose(first, second, atol=1e-3)


def test_a_refit_survives_losing_all_the_variation(people):
    faces = np.concatenate([flat(people), np.zeros((1, 64, 64), np.uint8)])
    recipe = Recipe()
    training = Training(recipe, embedded(recipe, faces), np.arange(401) // 400)
    refit = Gradient.fit(training).without(np.array([True, False]))
    assert (distances(refit, faces[:5])[:, 1] > 0.01).all()


@pytest.mark.parametrize("count", [1, 3])
def test_flat_pictures_match_themselves_and_no_face(people, count):
    blank = np.full((count, 2, 64, 64), 90, np.uint8)
    method = fit(blank).matcher
    assert not distances(method, blank[0]).any()
    assert (distances(method, people[0]) > 0.1).all()


def test_a_flat_probe_is_far_from_everyone(fitted):
    assert (distances(fitted.matcher, np.zeros((1, 64, 64), np.uint8)) > 0.6).all()


def test_directions_are_favoured_by_how_much_people_differ_along_them():
    people = (np.random.default_rng(0).normal(size=(500, 60)) * np.linspace(0.1, 3, 60)).astype(np.float32)
    axes = np.random.default_rng(1).normal(size=(60, 60)).astype(np.float32)
    variances, directions = np.linalg.eigh(axes @ people.T @ people @ axes.T)
    scales = 1 - 0.8 / (1 + variances / (4 * variances.mean()))
    expected = directions * scales @ directions.T @ axes
    assert np.allclose(gradient._favour_discriminative(axes, people, 0.8), expected, atol=1e-3)


def test_more_people_than_axes_are_told_apart(people):
    """Each made-up person has the brow of one real person and the chin of another."""
    brow, chin = np.divmod(np.arange(1600), 40)
    assert len(brow) > LENGTH
    made = np.concatenate([people[brow, :1, :32], people[chin, :1, 32:]], axis=2)
    method = fit(made).matcher
    assert error(method, np.roll(made[:100], 1, axis=3)) <= 0.05
