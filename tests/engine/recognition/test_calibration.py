import json
from dataclasses import asdict, dataclass

import numpy as np
import pytest
from PIL import Image

from facetui.engine.embedders.faces import Faces
from facetui.engine.recognition.calibration import calibrate
from facetui.engine.recognition.index import Index, paired_distances
from facetui.engine.recognition.projections.base import Fit, Matcher, Projection, Training
from facetui.engine.recognition.projections.registry import fit_projection
from facetui.engine.recognition.recipe import Recipe
from tests.pipeline import distances, training_on

CALIBRATED = ["gradient", "eigenfaces", "ssd", "fisherfaces", "lbph"]


@pytest.fixture(scope="module")
def people(sample_path):
    """(40, 10, 64, 64)"""
    paths = (sample_path(person, each) for person in range(1, 41) for each in range(1, 11))
    faces = [Image.open(path).convert("L").resize((64, 64), Image.Resampling.BILINEAR) for path in paths]
    return np.array(faces).reshape(40, 10, 64, 64)


def trained(people, **options):
    training = training_on(people, **options)
    fit = fit_projection(training)
    return fit.matcher, calibrate(fit, training)


@dataclass(frozen=True)
class Points(Projection):
    """Embeddings are random points, so that there is no end of real strangers."""

    @classmethod
    def fit(cls, training):
        return Fit(Matcher(cls(training.recipe), Index.of_rows(training.faces.embeddings)))

    def project(self, faces):
        return faces.embeddings


def points(count, seed, **options):
    places = np.random.default_rng(seed).normal(size=(count, 8)).astype(np.float32)
    return Training(
        Recipe(**options), Faces.of_pixels(np.zeros((count, 2, 2), np.uint8), places), np.arange(count)
    )


@pytest.mark.parametrize("rate", [0.05, 0.3])
def test_each_threshold_lets_in_its_share_of_real_strangers(rate):
    shares = []
    for seed in range(30):
        training, strangers = points(1000, seed, stranger_rate=rate), points(1000, 100 + seed).faces
        fit = Points.fit(training)
        found, table = calibrate(fit, training), fit.matcher.distances(strangers)
        pairs = paired_distances(strangers.embeddings[1:], strangers.embeddings[:-1])
        accepted = table.min(axis=1) <= found.identify, table <= found.claim, pairs <= found.pair
        shares.append([each.mean() for each in accepted])
    assert np.mean(shares, axis=0) == pytest.approx([rate] * 3, rel=0.15)


@pytest.mark.parametrize(
    ("count", "rate", "supported"), [(39, 0.05, False), (40, 0.05, True), (40, 0.01, False)]
)
def test_a_rate_finer_than_the_data_is_not_supported(count, rate, supported):
    training = points(count, 0, stranger_rate=rate)
    assert calibrate(Points.fit(training), training).supported is supported


@pytest.mark.parametrize(("count", "refits"), [(100, 5), (3000, 1)])
def test_a_large_gallery_is_refitted_once(count, refits):
    training, absences = points(count, 0), []
    method = Points.fit(training).matcher

    def without(absent):
        absences.append(absent.mean())
        return method

    calibrate(Fit(method, without), training)
    assert absences == [0.2] * refits


def test_the_default_names_the_enrolled_and_turns_strangers_away(people):
    named, let_in = [], []
    for start in range(0, 40, 10):
        enrolled, strangers = np.split(np.roll(people, start, axis=0), [30])
        method, found = trained(enrolled[:, :5])
        named.append(distances(method, enrolled[:, 5:]).min(axis=1) <= found.identify)
        let_in.append(distances(method, strangers).min(axis=1) <= found.identify)
    assert np.mean(named) >= 0.93
    assert np.mean(let_in) <= 0.08


def test_a_face_space_of_few_faces_does_not_let_strangers_in(people):
    method, found = trained(people[:25, :1], method="eigenfaces")
    assert (distances(method, people[25:]).min(axis=1) <= found.identify).mean() <= 0.15


def test_two_people_are_known_from_strangers(people):
    method, found = trained(people[:2, :5])
    assert (distances(method, people[:2, 5:]).min(axis=1) <= found.identify).mean() >= 0.8
    assert (distances(method, people[2:, 0]).min(axis=1) <= found.identify).mean() <= 0.1


@pytest.mark.parametrize(
    ("name", "count", "pictures"),
    [(name, *shape) for name in CALIBRATED for shape in [(1, 4), (2, 2), (3, 1)]]
    + [("gradient", 1, 1), ("gradient", 2, 1), ("ssd", 1, 1), ("eigenfaces", 2, 1)],
)
def test_little_data_gives_plain_thresholds_that_the_enrolled_pictures_meet(people, name, count, pictures):
    enrolled = people[:count, :pictures]
    method, found = trained(enrolled, method=name)
    assert json.loads(json.dumps(asdict(found), allow_nan=False))["supported"] is False
    assert min(found.identify, found.claim, found.pair) >= 0
    assert (distances(method, enrolled).min(axis=1) <= found.identify).all()


@pytest.mark.parametrize("name", ["gradient", "ssd", "lbph", "eigenfaces"])
def test_one_person_lets_few_strangers_in(people, name):
    method, found = trained(people[:1, :6], method=name)
    assert (distances(method, people[1:, 0]) <= found.identify).mean() <= 0.1


@pytest.mark.parametrize("name", ["gradient", "ssd", "lbph"])
def test_identical_pictures_match_only_themselves(people, name):
    method, found = trained(np.tile(people[0, 0], (2, 2, 1, 1)), method=name)
    assert (distances(method, people[:5, 0]).min(axis=1) <= found.identify).tolist() == [True] + [False] * 4


def test_the_network_keeps_its_own_rule(people):
    _, found = trained(people[:3, :2], method="network", epochs=1)
    assert asdict(found) == {"identify": 0.5, "claim": 0.5, "pair": None, "supported": True}
