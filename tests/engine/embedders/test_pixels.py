import numpy as np
import pytest

from facetui.engine.core.settings import Size
from facetui.engine.embedders.pixels import face_vectors, gaussian_mask
from facetui.engine.embedders.settings import NORMALIZATIONS
from facetui.engine.recognition.recipe import Recipe

FACES = np.random.default_rng(0).integers(30, 200, (5, 24, 20), dtype=np.uint8)
ROWS = FACES.reshape(5, -1).astype(float)


def vectors(normalize, faces=FACES, **options):
    return face_vectors(faces, Recipe(normalize=normalize, **options))


def test_the_mask_is_a_centred_gaussian_whose_sigma_is_a_share_of_each_side():
    mask = gaussian_mask(Size(5, 15), 0.2)
    assert mask.shape == (15, 5)
    assert mask[7, 2] == 1
    assert [mask[7, 1], mask[7, 3], mask[4, 2], mask[10, 2]] == pytest.approx([np.exp(-0.5)] * 4)


def test_extreme_masks_keep_the_middle_or_everything():
    assert gaussian_mask(Size(4, 4), 1e-300).sum() == 4
    assert gaussian_mask(Size(4, 4), 1e300).sum() == 16


def test_the_simple_normalisations_match_their_formulas():
    low, high = ROWS.min(axis=1, keepdims=True), ROWS.max(axis=1, keepdims=True)
    expected = {
        "none": ROWS,
        "unit": ROWS / np.linalg.norm(ROWS, axis=1, keepdims=True),
        "stretch": 255 * (ROWS - low) / (high - low),
        "standard": (ROWS - ROWS.mean(axis=1, keepdims=True)) / ROWS.std(axis=1, keepdims=True),
    }
    for name, rows in expected.items():
        np.testing.assert_allclose(vectors(name), rows, rtol=1e-5, atol=1e-6)


def test_equalising_spreads_each_faces_own_cumulative_counts():
    faces = np.uint8([[[10, 10, 20], [30, 30, 30]], [[5, 4, 3], [2, 1, 0]]])
    expected = [[0, 0, 63.75, 255, 255, 255], [255, 204, 153, 102, 51, 0]]
    np.testing.assert_allclose(vectors("equalize", faces), expected, rtol=1e-6)


def test_tan_triggs_follows_the_paper():
    def blurred(image, sigma):
        rows, columns = np.indices(image.shape)
        result = np.empty(image.shape)
        for y, x in np.ndindex(image.shape):
            weights = np.exp(-((rows - y) ** 2 + (columns - x) ** 2) / (2 * sigma**2))
            result[y, x] = (weights * image).sum() / weights.sum()
        return result

    image = FACES[2] ** 0.2
    image = blurred(image, 1) - blurred(image, 2)
    image /= np.mean(np.abs(image) ** 0.1) ** 10
    image /= np.mean(np.minimum(np.abs(image), 10) ** 0.1) ** 10
    np.testing.assert_allclose(vectors("tan-triggs")[2], 10 * np.tanh(image.ravel() / 10), atol=0.02)


def test_the_mask_precedes_unit_length_and_follows_contrast():
    mask = gaussian_mask(Size(20, 24), 0.25).ravel()
    masked = ROWS * mask
    unit = masked / np.linalg.norm(masked, axis=1, keepdims=True)
    np.testing.assert_allclose(vectors("unit", mask=True), unit, rtol=1e-5)
    np.testing.assert_allclose(vectors("equalize", mask=True), vectors("equalize") * mask, rtol=1e-5)


@pytest.mark.parametrize("name", NORMALIZATIONS)
def test_a_flat_face_stays_flat(name):
    flat = np.ones((4, 24, 20)) * np.array([0, 1, 77.7, 255])[:, None, None]
    assert (np.ptp(vectors(name, flat), axis=1) == 0).all()


@pytest.mark.parametrize("name", NORMALIZATIONS)
def test_float_faces_give_the_same_vectors_and_are_left_alone(name):
    floats = FACES.astype(np.float32)
    result = vectors(name, floats, mask=True)
    assert result.dtype == np.float32
    np.testing.assert_array_equal(result, vectors(name, mask=True))
    np.testing.assert_array_equal(floats, FACES)
    assert vectors(name, FACES[:0]).shape == (0, 480)
