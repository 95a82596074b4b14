import numpy as np
import pytest

from facetui.api.arguments import each_of, labelled, one_of
from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.dataset import sources
from facetui.engine.data.images import read_image

FACES = np.array(
    [read_image(f"@sample/s{n // 10 + 1}/{n % 10 + 1}.png").image.resize((64, 64)) for n in range(200)]
)
PHOTO = np.asarray(read_image("@sample/astronaut.png").image.convert("RGB"))


class Tensor:
    def __init__(self, array):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        return self.array

    def __iter__(self):
        return map(Tensor, self.array)


@pytest.mark.parametrize("count", [1, 3, 200])
def test_flat_rows_are_square_pictures(count):
    rows = FACES[:count].reshape(count, -1)
    assert np.array_equal(each_of(rows), FACES[:count])
    assert np.array_equal(each_of(list(rows)), FACES[:count])
    assert np.array_equal(sources(labelled(rows, ["ana"] * count, None)), FACES[:count])


def test_flat_rows_of_another_shape_ask_to_be_reshaped():
    with pytest.raises(FacetuiError, match=r"reshape\(-1, height, width\)"):
        each_of(FACES[:, :50, :37].reshape(200, -1))


@pytest.mark.parametrize("size", [(256, 256), (1024, 768), (1600, 400)])
def test_a_picture_whose_width_is_a_square_number_stays_one_picture(size):
    grey = np.asarray(read_image("@sample/group.png", grey=True).image.resize(size))
    assert np.array_equal(each_of(grey), [grey])


def test_channels_may_come_first():
    first = PHOTO.transpose(2, 0, 1)
    assert np.array_equal(one_of(Tensor(first)), PHOTO)
    assert np.array_equal(each_of([Tensor(first)]), [PHOTO])
    assert np.array_equal(each_of(Tensor(np.stack([first, first]))), [PHOTO, PHOTO])
    with pytest.raises(FacetuiError, match="one colour picture or 3 grey ones"):
        each_of(Tensor(first))


def test_three_shots_of_one_pose_are_a_stack():
    shots = (FACES[0] + np.random.default_rng(0).normal(0, 4, (3, 64, 64))).clip(0, 255).astype(np.uint8)
    assert np.array_equal(each_of(shots), shots)


def test_three_grey_pictures_are_not_one_in_colour():
    assert np.array_equal(each_of(FACES[:3]), FACES[:3])
    with pytest.raises(FacetuiError, match="not 3"):
        one_of(FACES[:3])
