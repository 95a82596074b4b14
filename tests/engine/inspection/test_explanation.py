import numpy as np
import pytest
from PIL import Image

import facetui
from facetui.engine.inspection.explanation import central_face

METHODS = ["gradient", "eigenfaces", "ssd", "network", "fisherfaces", "lbph"]
SIDE, MARK, PEOPLE, SHARED = 64, 12, 6, 5
PLACES = {"top left": (0, 0), "bottom right": (52, 52), "nose": (26, 26)}


@pytest.fixture(scope="module")
def planted(sample_path):
    """(method, place) -> a model and a new picture of each person, who differ only by a mark at that place.

    Every person has the same five real faces, under fresh noise.
    """
    faces = [np.array(Image.open(sample_path(n + 1, 1)).resize((SIDE, SIDE))) for n in range(SHARED)]

    def plant(method, place):
        random, (top, left) = np.random.default_rng(0), PLACES[place]
        marks = np.kron(255 * random.integers(0, 2, (PEOPLE, 3, 3)), np.ones((4, 4)))

        def picture(person, face):
            pixels = faces[face % SHARED] + random.normal(0, 1, (SIDE, SIDE))
            pixels[top : top + MARK, left : left + MARK] = marks[person]
            return pixels.clip(0, 255).astype(np.uint8)

        enrolled = [(person, face) for person in range(PEOPLE) for face in range(SHARED)]
        model = facetui.train(
            [picture(*each) for each in enrolled],
            [person for person, _ in enrolled],
            method=method,
            epochs=200,
            notice=lambda note: None,
        )
        return model, [picture(person, person) for person in range(PEOPLE)]

    return plant


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("method", METHODS)
def test_the_heat_is_on_the_mark_that_alone_tells_people_apart(planted, method, place):
    model, probes = planted(method, place)
    results = [facetui.explain(model, probe, str(person)) for person, probe in enumerate(probes)]
    near = np.zeros((SIDE, SIDE), bool)
    near[tuple(slice(max(start - 6, 0), start + MARK + 6) for start in PLACES[place])] = True
    for result in results:
        assert near.flat[result.heat.argmax()]
    assert (
        np.mean([result.heat[near].sum() / result.heat.sum() for result in results]) > 0.5 > 3 * near.mean()
    )
    outside = np.mean([result.outside for result in results])
    assert outside < 0.25 if place == "nose" else outside > 0.75


def test_a_regions_value_is_the_lead_that_is_lost_by_covering_it():
    random = np.random.default_rng(1)
    ann, bob = random.permuted(np.tile(np.arange(256, dtype=np.uint8), (2, 1)), axis=1).reshape(2, 16, 16)
    options = {"method": "ssd", "normalize": "none", "size": "16x16", "notice": lambda note: None}
    result = facetui.explain(facetui.train([ann, bob], ["ann", "bob"], **options), ann)

    # Giving a pixel bob's value takes its squared difference from bob's distance, and adds it to ann's.
    squares = np.pad((ann.astype(float) - bob) ** 2, 1)
    expected = [[2 * squares[y : y + 3, x : x + 3].sum() for x in range(16)] for y in range(16)]
    assert (result.person, result.rivals) == ("ann", ["bob"])
    np.testing.assert_allclose(result.regions, expected, rtol=1e-3)
    assert result.outside == pytest.approx(result.regions[~central_face(16, 16)].sum() / result.regions.sum())


def test_there_is_no_share_where_nothing_speaks_for_the_person(sample_arrays):
    faces, names = sample_arrays([1, 2], [1])
    model = facetui.train(faces, names, method="ssd", notice=lambda note: None)
    result = facetui.explain(model, faces[0], "s2")
    assert (result.person, result.outside, result.heat.max()) == ("s2", None, 0)


def test_it_explains_the_answer_that_recognize_gives(sample_arrays, sample_path):
    model = facetui.train(*sample_arrays(range(1, 9), [1, 2]), notice=lambda note: None)
    [answer] = facetui.recognize(model, sample_path(3, 5), top=6)
    result = facetui.explain(model, sample_path(3, 5))
    assert [result.person, *result.rivals] == [match.person for match in answer.matches]
    assert (result.distance, result.verdict) == (answer.matches[0].distance, answer.verdict)


@pytest.mark.parametrize("size", ["2x2", "5x40"])
@pytest.mark.parametrize("level", [0, 255])
def test_tiny_faces_and_flat_probes_are_explained(sample_arrays, size, level):
    model = facetui.train(*sample_arrays([1, 2, 3], [1, 2]), size=size, notice=lambda note: None)
    result = facetui.explain(model, np.full((30, 30), level, np.uint8))
    assert result.verdict is facetui.Verdict.NOT_A_FACE
    assert np.isfinite(result.heat).all()


def test_one_person_has_no_rival(sample_arrays):
    faces, names = sample_arrays([1], [1, 2])
    with pytest.raises(facetui.FacetuiError, match="one person"):
        facetui.explain(facetui.train(faces, names, notice=lambda note: None), faces[0])
