from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import facetui
from benchmarks.windows import window_by_window, window_errors
from facetui.engine.core import limits
from facetui.engine.core.errors import FacetuiError
from facetui.engine.detection.settings import DetectorOptions
from facetui.engine.detection.truth import Outline
from facetui.engine.embedders.settings import NORMALIZATIONS
from facetui.engine.inspection.search import Search
from facetui.engine.inspection.windows import Windows
from facetui.engine.recognition.facespace import fit_face_space
from facetui.engine.recognition.recipe import Recipe

PASTED = [Outline(10, 20, 92, 112), Outline(150, 10, 115, 140)]


@pytest.fixture(scope="module")
def space_of(sample_arrays):
    faces, _ = sample_arrays(range(1, 21), range(1, 4))

    def fit(size=(14, 17), **recipe):
        small = np.array([Image.fromarray(face).resize(size) for face in faces])
        return fit_face_space(small, Recipe(size=size, components=9, **recipe))

    return fit


@pytest.fixture(scope="module")
def model(sample_arrays):
    return facetui.train(*sample_arrays(range(1, 21), range(1, 6)), method="eigenfaces", size="32x32")


@pytest.fixture(scope="module")
def scene(sample_path):
    """Two faces that no space has seen, on a flat wall beside smooth shading and noise."""
    pixels = np.full((170, 380), 120, np.uint8)
    pixels[:85, 280:] = np.linspace(20, 230, 100)
    pixels[85:, 280:] = np.random.default_rng(0).integers(0, 256, (85, 100))
    image = Image.fromarray(pixels)
    for person, (x, y, width, height) in zip((4, 13), PASTED, strict=True):
        image.paste(Image.open(sample_path(person, 9)).resize((width, height)), (x, y))
    return image


@pytest.mark.parametrize("mask", [False, True])
@pytest.mark.parametrize("normalize", NORMALIZATIONS)
def test_boxes_and_scores_are_those_of_a_window_by_window_search(space_of, scene, normalize, mask):
    options = DetectorOptions(
        min_scale=0.12, max_scale=0.15, scale_step=0.03, top=4, score="plain" if mask else None
    )
    search = Search(space_of(normalize=normalize, mask=mask), options, aspect=0.9)
    quick, plain = search.find(scene), window_by_window(search, scene)
    assert len(plain) >= 2
    assert [each.box for each in quick] == [each.box for each in plain]
    assert [each.score for each in quick] == pytest.approx([each.score for each in plain], abs=2e-3)


@pytest.mark.parametrize(
    ("normalize", "size", "stride"), [("stretch", (9, 12), 1), ("equalize", (48, 50), 3)]
)
@pytest.mark.parametrize("turned", [False, True])
def test_tiles_join_without_a_seam(space_of, normalize, size, stride, turned):
    search = Search(space_of(size, normalize=normalize), DetectorOptions(), least_likeness=-0.1)
    level = np.random.default_rng(1).uniform(0, 255, (max(size) + 5, 500)).astype(np.float32)
    level = level.T if turned else level
    errors = Windows(search.space, True, search.least_likeness).errors(level)
    assert np.isfinite(errors).any()
    np.testing.assert_allclose(errors, window_errors(search, level, stride), rtol=1e-3)


def test_windows_that_are_taken_at_intervals_keep_their_places(space_of, scene):
    search = Search(
        space_of((32, 39), normalize="equalize"), DetectorOptions(min_scale=0.3, max_scale=0.3, top=2)
    )
    assert [each.box for each in search.find(scene)] == [
        each.box for each in window_by_window(search, scene, 2)
    ]


@pytest.mark.parametrize("score", ["plain", "weighted"])
def test_a_models_search_puts_the_faces_first_and_in_their_own_shape(model, scene, score):
    found = Search.of(model, DetectorOptions(score=score, top=2, min_size=80)).find(scene)
    boxes = sorted(each.box for each in found)
    assert all(face.fit(box) > 0.6 for face, box in zip(PASTED, boxes, strict=True))
    assert [box.width / box.height for box in boxes] == pytest.approx([92 / 112] * 2, abs=0.03)
    assert found[0].score >= found[1].score


@pytest.mark.parametrize("mask", [False, True])
def test_a_bright_grainy_wall_is_flat_even_under_a_mask(space_of, mask):
    wall = Image.fromarray(np.random.default_rng(3).integers(190, 211, (30, 40), np.uint8))
    assert (
        Search(space_of(mask=mask), DetectorOptions(score="plain", max_scale=1, min_scale=1)).find(wall) == []
    )


@pytest.mark.parametrize("normalize", NORMALIZATIONS)
@pytest.mark.parametrize("level", [0, 128, 253])
def test_flat_windows_never_win(space_of, normalize, level):
    wall = level + np.random.default_rng(2).integers(0, 3, (30, 40)).astype(np.uint8)
    assert (
        Search(space_of(normalize=normalize), DetectorOptions(score="plain")).find(Image.fromarray(wall))
        == []
    )


def test_the_plain_score_of_a_bare_space_is_its_residual(space_of, sample_path):
    space, face = space_of(normalize="stretch"), Image.open(sample_path(30, 1)).resize((14, 17))
    ((box, score, *_),) = Search(space, DetectorOptions(score="plain")).find(face)
    assert box == (0, 0, 14, 17)
    assert 2**-score == pytest.approx(space.residual(np.asarray(face)[None])[0], rel=1e-3)


def test_a_ready_grey_picture_replaces_the_usual_one(model, scene):
    search = Search.of(model, DetectorOptions(top=2, min_size=80))
    found = search.find(Image.new("RGB", scene.size), grey=scene.convert("F"))
    expected = [each.box for each in search.find(scene)]
    np.testing.assert_allclose([each.box for each in found], expected, atol=4)


def test_centres_keep_their_distance(model, scene):
    search = Search.of(model, DetectorOptions(top=2, min_size=80, min_score=-1))
    both = search.find(scene)
    assert len(both) == 2
    assert replace(search, options=replace(search.options, min_distance=200)).find(scene) == both[:1]


def test_scales_run_from_first_to_last_and_leave_out_those_too_small(space_of):
    search = Search(space_of(), DetectorOptions(min_scale=0.3, max_scale=0.7, scale_step=0.05))
    assert search.scales((500, 500)) == pytest.approx([0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7])
    assert search.scales((500, 30)) == pytest.approx([0.6, 0.65, 0.7])
    assert search.find(Image.new("L", (1, 1))) == []


def test_too_much_work_is_refused_before_it_starts(space_of, monkeypatch):
    with pytest.raises(FacetuiError, match="limit of 200 scales"):
        Search(space_of(), DetectorOptions(scale_step=1e-300)).scales((100, 100))
    monkeypatch.setattr(limits, "memory_available", lambda: 10**9)
    with pytest.raises(FacetuiError, match="memory"):
        Search(space_of(), DetectorOptions(max_scale=100)).scales((1000, 1000))
    with pytest.raises(FacetuiError, match="swap them"):
        DetectorOptions(min_scale=0.7, max_scale=0.3)
