import numpy as np
import pytest
from PIL import Image, ImageDraw

from facetui.engine.alignment.landmarks import align
from facetui.engine.detection.similarity import TEMPLATE, Similarity, template_to_picture


def test_the_fit_is_the_least_squares_one_from_the_picture_to_the_template():
    points = TEMPLATE * (0.3, 1) + np.random.default_rng(0).normal(size=(5, 2))  # narrow, as in profile
    equations = [row for x, y in points for row in ([x, -y, 1, 0], [y, x, 0, 1])]
    a, b, x, y = np.linalg.lstsq(equations, TEMPLATE.ravel())[0]
    assert template_to_picture(points).inverse() == pytest.approx((complex(a, b), complex(x, y)))


@pytest.mark.parametrize("factor", [0.8, 1 + 0.5j, 7j, -4.2])
@pytest.mark.parametrize(
    ("size", "zoom", "left"), [((112, 112), 1, 0), ((96, 112), 1, 8), ((224, 224), 2, 0)]
)
def test_landmarks_land_on_the_template(factor, size, zoom, left):
    landmarks = Similarity(factor, 450 + 450j).apply(TEMPLATE - 56)
    y, x = np.mgrid[:900, :900] + 0.5
    spot = 255 * np.exp(-(np.hypot(x - landmarks[0, 0], y - landmarks[0, 1]) ** 2) / (20 * abs(factor) ** 2))
    face = align(Image.fromarray(spot.astype(np.uint8)), landmarks, size)
    assert face.shape == (size[1], size[0], 3)
    y, x = np.mgrid[: size[1], : size[0]] + 0.5
    centre = [np.average(axis, weights=face[..., 0]) for axis in (x, y)]
    assert centre == pytest.approx(TEMPLATE[0] * zoom - (left, 0), abs=0.15)


def test_fine_stripes_do_not_alias():
    stripes = Image.fromarray(np.tile(np.uint8([0, 255]), (1000, 500)))
    assert align(stripes, TEMPLATE * 8.3 + 20).std() < 1


def test_colours_are_kept_and_the_outside_is_black():
    image = Image.new("RGB", (60, 112))
    ImageDraw.Draw(image).rectangle((0, 0, 60, 112), (200, 100, 50))
    face = align(image, TEMPLATE)
    assert face[50, 30].tolist() == [200, 100, 50] and not face[:, 60:].any()
    assert not align(image, TEMPLATE * 3 + 500).any()


def test_a_crop_without_landmarks_fills_the_middle():
    face = align(Image.new("L", (64, 64), 255), None)
    assert face[40:105, 25:88].all() and not face[:25].any()
