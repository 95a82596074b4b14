import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from facetui.engine.data.images import from_array, from_pillow, read_image

COLOUR = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
GREY = COLOUR[..., 0]


def png(values):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    colour_type = {1: 0, 2: 4, 3: 2, 4: 6}[values[0, 0].size]
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in values)
    header = b"IHDR" + struct.pack(">2I5B", 8, 6, 16, colour_type, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND")


def opaque_png(values):
    return png(np.dstack([values, np.full((6, 8), 65535)]))


def tiff(values, order="<", deflate=False):
    data = values.astype(order + "u2").tobytes()
    data = zlib.compress(data) if deflate else data
    tags = {256: 8, 257: 6, 258: 16, 259: 8 if deflate else 1, 262: values.ndim - 1, 273: 110}
    tags |= {277: values[0, 0].size, 279: len(data)}
    entries = b"".join(struct.pack(order + "HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    return (
        (b"II" if order == "<" else b"MM") + struct.pack(order + "HIH", 42, 8, 8) + entries + bytes(4) + data
    )


WRITERS = {
    "png": png,
    "png with alpha": opaque_png,
    "tiff": tiff,
    "big-endian tiff": lambda values: tiff(values, ">"),
    "deflated tiff": lambda values: tiff(values, deflate=True),
    "pnm": lambda values: b"P%d 8 6 65535\n" % (values.ndim + 3) + values.astype(">u2").tobytes(),
    "ascii pnm": lambda values: f"P{values.ndim} 8 6 65535 {' '.join(map(str, values.flat))}".encode(),
}


def widened(pixels):
    for bits in (8, 10, 12, 14, 16):
        yield pixels.astype(np.uint16) << (bits - 8)
        yield np.rint(pixels * ((2**bits - 1) / 255)).astype(np.uint16)


@pytest.fixture
def read(tmp_path):
    def read(data, **options):
        (tmp_path / "picture").write_bytes(data)
        return read_image(tmp_path / "picture", **options).image

    return read


@pytest.mark.parametrize("format", WRITERS)
def test_any_depth_in_a_16_bit_file_gives_the_same_picture(read, format):
    for pixels in (GREY, COLOUR):
        for values in widened(pixels):
            assert np.array_equal(read(WRITERS[format](values), grey=pixels.ndim == 2), pixels)


def test_any_depth_in_memory_gives_the_same_picture():
    for values in widened(COLOUR):
        assert np.array_equal(from_array(values), COLOUR)
        assert np.array_equal(from_pillow(Image.fromarray(values[..., 0])), GREY)
        assert np.array_equal(from_pillow(Image.fromarray(values[..., 0].astype(np.int32))), GREY)


def test_a_dark_picture_whose_depth_is_known_stays_dark(read):
    dark = GREY // 8
    assert np.array_equal(read(png(dark.astype(np.uint16) * 257)), dark)
    assert np.array_equal(read(b"P5 8 6 4095\n" + (dark.astype(int) * 16).astype(">u2").tobytes()), dark)


def test_a_lab_image_gives_its_colours():
    stream = io.BytesIO()
    Image.fromarray(COLOUR // 2 + 64).convert("LAB").save(stream, "TIFF")
    assert np.abs(np.asarray(from_pillow(Image.open(stream)), int) - (COLOUR // 2 + 64)).mean() < 2
