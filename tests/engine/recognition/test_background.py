"""The background model, on the sample's faces cut out as if they were photos. It never saw these people."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import facetui
from facetui.engine.alignment.cutting import PHOTO_FRAME, cut_face
from facetui.engine.detection.trained import TrainedDetector
from facetui.engine.embedders.gradients import describe, mask_weights
from facetui.engine.recognition import background
from facetui.engine.recognition.calibration import calibrate
from facetui.engine.recognition.projections import gradient
from facetui.engine.recognition.projections.base import Training
from facetui.engine.recognition.recipe import Recipe
from tests.pipeline import embedded
from training.background import Framed, _statistics

pytestmark = pytest.mark.filterwarnings("ignore::facetui.FacetuiWarning")


@pytest.fixture(scope="module")
def photos(sample_path):
    """Faces: three of each of 30 people."""
    images = [Image.open(sample_path(person, each)) for person in range(1, 31) for each in (1, 2, 3)]
    find = TrainedDetector().find_to_recognise
    pixels = [cut_face(image, find(image, main_only=True)[0], PHOTO_FRAME, (64, 64)) for image in images]
    return replace(embedded(Recipe(), np.array(pixels)), cut=np.ones(len(pixels), bool))


def trained(faces, labels, **more):
    training = Training(Recipe(), faces, np.array(labels), **more)
    fit = gradient.Gradient.fit(training)
    return fit.matcher, calibrate(fit, training)


@pytest.mark.parametrize(("people", "most_strangers"), [(1, 0.08), (2, 0.2)])
def test_one_photo_each_names_people_and_refuses_most_strangers(photos, people, most_strangers):
    """These faces share one camera and lamp, which two photos hardly show, so the rate is overshot there."""
    named, let_in = [], []
    for first in (0, 10, 20):
        enrolled = 3 * np.arange(first, first + people)
        matcher, found = trained(photos[enrolled], range(people))
        accepted = matcher.distances(photos).min(axis=1) <= found.identify
        theirs = np.isin(np.arange(len(photos)) // 3, enrolled // 3)
        named += [*accepted[enrolled + 1], *accepted[enrolled + 2]]
        let_in += [*accepted[~theirs]]
    assert np.mean(named) >= 0.6
    assert np.mean(let_in) <= most_strangers


def test_a_distance_is_one_less_the_cosine_over_the_distances_to_lookalikes(photos):
    matcher = gradient.Gradient.fit(Training(Recipe(), photos[:9:3], np.arange(3))).matcher
    projection, statistics = matcher.projection, background.shipped_background(background.PHOTO_FRAMING)
    axes, factor = (
        projection.axes.astype(float),
        np.vstack([statistics.within, statistics.between]).astype(float),
    )
    units = (photos.embeddings[:9].astype(float) - projection.photo_centre) @ axes.T
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    cohort = factor @ axes.T
    to_lookalikes = 1 - 2 * np.linalg.norm(units @ cohort.T, axis=1) / np.linalg.norm(cohort)
    expected = (1 - units @ units[::3].T) / np.sqrt(np.outer(to_lookalikes, to_lookalikes[::3]))
    distances, vectors = matcher.distances(photos[:9]), matcher.project(photos[:9])
    assert np.allclose(distances, expected, atol=1e-3)
    assert np.allclose(projection.compare(vectors[1::3], vectors[::3]), expected[1::3].diagonal(), atol=1e-3)
    assert distances.min() == 0 and not distances[::3].diagonal().any()


def test_one_persons_photos_among_crops_do_not_attract_strangers_photos(photos, sample_arrays):
    crops = [Image.fromarray(each).resize((64, 64)) for each in sample_arrays(range(31, 41), (1, 2, 3))[0]]
    faces = type(photos).joined([embedded(Recipe(), np.array(crops)), photos[:2]])
    labels = np.arange(len(faces)) // 3
    matcher, found = trained(faces, labels, frame=None)
    own, *strangers = matcher.distances(photos[2:]).min(axis=1) <= found.identify
    assert own
    assert np.mean(strangers) <= 0.08


def test_a_saved_model_needs_no_shipped_statistics(sample_arrays, tmp_path, monkeypatch):
    model = facetui.train(*sample_arrays((1, 2), (1,)), crop="always")
    probes = sample_arrays((1, 2, 3), (2,))[0]
    before = [answer.matches for answer in facetui.recognize(model, probes)]
    facetui.save(model, tmp_path / "photos.model")
    monkeypatch.delattr(gradient, "shipped_background")
    assert [answer.matches for answer in facetui.recognize(tmp_path / "photos.model", probes)] == before


def test_the_mask_weights_the_background_as_it_does_a_descriptor(photos):
    plain, masked = (describe(photos.pixels[:2], width) for width in (None, 0.3))
    assert np.allclose(plain * mask_weights(0.3), masked, atol=1e-6)


def test_the_statistics_are_small_and_of_lower_rank_than_their_people():
    assert background.STATISTICS.stat().st_size < 2_500_000
    for name in (background.PHOTO_FRAMING, background.ANY_FRAMING):
        assert len(background.shipped_background(name).between) < 150


def test_learnt_statistics_are_the_covariances_and_survive_storage(photos):
    photos = replace(photos, embeddings=photos.embeddings[:, ::16])
    learnt = _statistics([Framed(photos, np.arange(len(photos)) // 3)])
    stored = background.from_arrays("name", background.to_arrays("name", learnt))
    people = photos.embeddings.astype(float).reshape(30, 3, -1)
    residuals = (people - people.mean(axis=1, keepdims=True)).reshape(90, -1)
    for factor, covariance in (
        (stored.within, residuals.T @ residuals / 60),
        (stored.between, np.cov(people.mean(axis=1).T, bias=True)),
    ):
        assert np.linalg.norm(factor.T @ factor - covariance) < 0.03 * np.linalg.norm(covariance)
