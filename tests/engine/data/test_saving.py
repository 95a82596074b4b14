import struct

import numpy as np
import pytest
from PIL import Image, ImageSequence

from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.saving import save_animation, save_image

GREY = np.arange(0, 240, 5, dtype=np.uint8).reshape(6, 8)
COLOUR = np.dstack([GREY, GREY[::-1], 255 - GREY])


@pytest.mark.parametrize(
    ("name", "format", "mode"),
    [("a.PNG", "PNG", "RGB"), ("a.jpg", "JPEG", "RGB"), ("a.pgm", "PPM", "L"), ("a.tif", "TIFF", "RGB")],
)
def test_the_name_chooses_the_format(tmp_path, name, format, mode):
    save_image(COLOUR, tmp_path / name)
    with Image.open(tmp_path / name) as image:
        assert (image.format, image.mode, image.size) == (format, mode, (8, 6))


def test_a_tga_is_uncompressed_24_bit_from_the_bottom(tmp_path):
    save_image(GREY, tmp_path / "a.png", "TGA")
    expected = struct.pack("<3B5x4H2B", 0, 0, 2, 0, 0, 8, 6, 24, 0) + GREY[::-1].repeat(3).tobytes()
    assert (tmp_path / "a.png").read_bytes().startswith(expected)


@pytest.mark.parametrize("name", ["a", "a.xyz", "a.psd", "a.xbm"])
def test_a_format_that_cannot_be_written_leaves_no_file(tmp_path, name):
    with pytest.raises(FacetuiError, match=r"\.png"):
        save_image(COLOUR, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_an_animation_keeps_its_frames(tmp_path):
    frames = np.stack([GREY, GREY[::-1], 255 - GREY])
    save_animation(frames, tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as image:
        assert np.array_equal([frame.convert("L") for frame in ImageSequence.Iterator(image)], frames)
