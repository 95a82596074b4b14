import numpy as np
import pytest
from PIL import Image

from facetui.engine.detection.pyramid import Pyramid, grid, read_at

NOISE = np.random.default_rng(0).integers(0, 256, (1, 12, 12), dtype=np.uint8)


@pytest.mark.parametrize(
    ("tilt", "aspect", "expected"),
    [(0, 1, NOISE[0]), (np.pi / 2, 1, np.rot90(NOISE[0])), (0, -1, NOISE[0, :, ::-1])],
)
def test_a_whole_picture_is_read_back_turned_or_mirrored(tilt, aspect, expected):
    patch = read_at(NOISE, *grid(np.array([[6, 6, 12, tilt]]), 12, aspect))[0]
    np.testing.assert_allclose(patch, expected, atol=0.01)


def test_edges_are_extended_and_never_read_from_the_next_picture():
    pictures = np.concatenate([NOISE, 255 - NOISE])
    patches = read_at(pictures, *grid(np.array([[6.0, 6, 20, 0]] * 2), 20))
    np.testing.assert_allclose(patches, np.pad(pictures, ((0, 0), (4, 4), (4, 4)), mode="edge"), atol=0.01)


def test_every_level_puts_a_point_in_the_same_place():
    rows, columns = np.mgrid[:121, :131] + 0.5
    ramp = Image.fromarray((rows + columns - 1).astype(np.uint8))
    pyramid = Pyramid(ramp, [1, 0.7, 0.5, 0.35, 0.25])
    poses = np.array([[70, 50, 8 / scale, 0.3] for scale in pyramid.scales])
    np.testing.assert_allclose(pyramid.patches(poses, 8).mean(axis=(1, 2)), 119, atol=0.6)


def test_large_patches_are_antialiased():
    stripes = Image.fromarray(np.tile(np.array([0, 255], np.uint8), (128, 64)))
    patch = Pyramid(stripes, [1, 0.5, 0.25]).patches(np.array([[64.5, 64, 64, 0]]), 16)
    np.testing.assert_allclose(patch, 127.5, atol=1)
