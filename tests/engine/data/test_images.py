import io
import os
import pickle
import struct
import subprocess
import sys
import warnings
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.images import ImageError, from_array, read_image

GREY = np.arange(0, 240, 5, dtype=np.uint8).reshape(6, 8)
COLOUR = np.dstack([GREY, GREY[::-1], 255 - GREY])
DEEP = GREY.astype(np.uint16) * 257


def encoded(pixels, format, mode=None, **options):
    stream = io.BytesIO()
    image = Image.fromarray(pixels)
    (image.convert(mode) if mode else image).save(stream, format, **options)
    return stream.getvalue()


def tga(pixels, descriptor):
    header = struct.pack("<3B5x4H2B", 0, 0, 2, 0, 0, 8, 6, 32, 0x20 | descriptor)
    return header + pixels[..., [2, 1, 0, 3]].tobytes()


def png_claiming(width, height):
    data = encoded(GREY, "PNG")
    chunk = b"IHDR" + struct.pack(">2I", width, height) + data[24:29]
    return data[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + data[33:]


def archive():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as file:
        file.writestr("1.png", "")
    return stream.getvalue()


def exif(orientation):
    tags = Image.Exif()
    tags[274] = orientation
    return tags


@pytest.fixture
def read(tmp_path):
    def read(data, **options):
        (tmp_path / "picture").write_bytes(data)
        return read_image(tmp_path / "picture", **options)

    return read


SAME_AS_GREY = {
    **{format: encoded(GREY, format) for format in ("PNG", "PPM", "TGA", "BMP", "TIFF")},
    "16-bit png": encoded(DEEP, "PNG"),
    "16-bit tiff": encoded(DEEP, "TIFF"),
    "big-endian tiff": encoded(DEEP.astype(">u2"), "TIFF"),
    "float tiff": encoded(GREY.astype(np.float32) / 255, "TIFF"),
    "32-bit tiff": encoded(DEEP.astype(np.int32), "TIFF"),
    "16-bit pgm": b"P5 8 6 65535\n" + DEEP.astype(">u2").tobytes(),
    "10-bit pgm": b"P5 8 6 1020\n" + (GREY.astype(int) * 4).astype(">u2").tobytes(),
    "maxval 51": b"P5\n# a comment\n8 6 51\n" + (GREY // 5).tobytes(),
    "ascii": b"P2\r\n# a comment\r\n8 6\r\n255\r\n" + " ".join(map(str, GREY.ravel())).encode(),
    "crlf header alone": b"P5\r\n8 6\r\n255\r\n" + GREY.tobytes(),
    "crlf header and end": b"P5\r\n8 6\r\n255\r\n" + GREY.tobytes() + b"\r\n",
}


@pytest.mark.parametrize("kind", SAME_AS_GREY)
def test_every_depth_gives_the_same_eight_bits(read, kind):
    image, size = read(SAME_AS_GREY[kind])
    assert (image.mode, size) == ("L", (8, 6))
    assert np.array_equal(image, GREY)


def test_a_first_pixel_of_ten_is_not_a_line_end(read):
    assert np.array_equal(read(b"P5\r8 6\r255\r" + (GREY + 10).tobytes()).image, GREY + 10)


@pytest.mark.parametrize(
    ("format", "mode"), [("GIF", None), ("TIFF", "CMYK"), ("PNG", "RGBA"), ("TGA", None)]
)
def test_palette_cmyk_and_alpha_give_rgb(read, format, mode):
    data = encoded(COLOUR, format, mode)
    assert np.array_equal(read(data).image, COLOUR)
    assert np.abs(read(data, grey=True).image - COLOUR @ [0.299, 0.587, 0.114]).max() <= 0.51


def test_white_shows_through_what_is_transparent(read):
    expected = COLOUR * (GREY[..., None] / 255) + (255 - GREY[..., None])
    for data in (encoded(np.dstack([COLOUR, GREY]), "PNG"), tga(np.dstack([COLOUR, GREY]), 8)):
        assert np.abs(read(data).image - expected).max() <= 1


@pytest.mark.parametrize(("alpha", "bits"), [(GREY, 0), (GREY * 0, 0), (GREY * 0, 8)])
def test_a_tga_whose_fourth_byte_is_padding_is_opaque(read, alpha, bits):
    assert np.array_equal(read(tga(np.dstack([COLOUR, alpha]), bits)).image, COLOUR)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_are_turned_upright(read, format, orientation):
    turned = np.rot90(GREY)
    stored = [
        GREY,
        GREY[:, ::-1],
        GREY[::-1, ::-1],
        GREY[::-1],
        GREY.T,
        turned,
        turned[:, ::-1],
        np.rot90(GREY, -1),
    ]
    quality = {"quality": 100} if format == "JPEG" else {}
    image, size = read(encoded(stored[orientation - 1].copy(), format, exif=exif(orientation), **quality))
    assert image.size == size == (8, 6)
    assert np.abs(np.asarray(image, int) - GREY).max() <= 2


def test_a_large_jpeg_shrinks_but_not_below_the_upright_size_asked_for(read):
    data = encoded(np.zeros((400, 800, 3), np.uint8), "JPEG", exif=exif(6))
    image, size = read(data, at_least=(60, 200), grey=True)
    assert (image.mode, image.size, size) == ("L", (100, 200), (400, 800))
    assert read(data, at_least=(500, 10)).image.size == (400, 800)


def test_the_callers_warnings_stand_and_commands_stay_quiet(read, tmp_path):
    filters = list(warnings.filters)
    read(encoded(GREY, "PNG"))
    assert warnings.filters == filters
    with pytest.warns(UserWarning, match="EXIF"):
        assert read(encoded(GREY, "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0\xff\xff\x12")).full_size == (8, 6)
    shown = subprocess.run(
        [sys.executable, "-m", "facetui", "show", tmp_path / "picture"], capture_output=True
    )
    assert (shown.returncode, shown.stderr) == (0, b"")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "PPM", "TGA", "BMP"])
def test_a_lowered_pillow_limit_is_obeyed(read, monkeypatch, format):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 40)
    with pytest.warns(Image.DecompressionBombWarning):
        read(encoded(GREY, format))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 20)
    with pytest.raises(ImageError, match="MAX_IMAGE_PIXELS"):
        read(encoded(GREY, format))


def test_heic_is_read_upright_or_asks_for_its_extra(read, monkeypatch):
    pillow_heif = pytest.importorskip("pillow_heif")
    upright, stream = np.kron(GREY, np.ones((8, 8), np.uint8)), io.BytesIO()
    stored = pillow_heif.from_pillow(Image.fromarray(np.rot90(upright)).convert("RGB"))
    stored.save(stream, quality=95, exif=exif(6).tobytes())
    image, size = read(stream.getvalue(), grey=True)
    assert size == (64, 48)
    assert np.abs(np.asarray(image, int) - upright).mean() < 2
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(ImageError, match=r"facetui\[heic\]"):
        read(stream.getvalue())


REFUSED = {
    "empty": b"",
    "cut short": encoded(COLOUR, "JPEG")[:-20],
    "not a picture": b"some notes\n",
    "CRLF": encoded(GREY, "PPM").replace(b"\n", b"\r\n"),
    "limit of 120 million pixels": png_claiming(20_000, 20_000),
    "million pixels": b"GIF89a\xff\xff\xff\xff" + encoded(GREY, "GIF")[10:],
    "PostScript": encoded(GREY, "EPS"),
    "archive": archive(),
    "facetui model": b"FACETUI\0\1",
    "camera raw file; develop it": encoded(COLOUR, "TIFF", tiffinfo={254: 1, 50706: b"\1\4\0\0"}),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(read, tmp_path, reason):
    with pytest.raises(ImageError) as caught:
        read(REFUSED[reason])
    assert reason in caught.value.reason
    assert caught.value.path == str(tmp_path / "picture")
    assert caught.value.path in str(pickle.loads(pickle.dumps(caught.value)))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_a_folder_and_a_missing_file_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    for name, reason in (("pipe.png", "a pipe"), ("", "a folder"), ("absent.png", "No such file")):
        with pytest.raises(ImageError, match=reason):
            read_image(tmp_path / name)


def test_threads_read_the_same_pictures():
    paths = [f"@sample/s{person}/1.png" for person in range(1, 41)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda path: read_image(path).image.tobytes(), paths))
    assert together == [read_image(path).image.tobytes() for path in paths]


def test_a_common_format_imports_one_plugin():
    script = (
        "import sys; from facetui.engine.data.images import read_image; read_image('@sample/s1/1.png');"
        "print(*[name for name in sys.modules if name.endswith('ImagePlugin')])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "PIL.PngImagePlugin"
    ]


@pytest.mark.parametrize(
    "array",
    [
        GREY,
        DEEP,
        GREY / 255,
        GREY.astype(np.float16),
        GREY.tolist(),
        GREY[..., None],
        np.asfortranarray(GREY),
    ],
)
def test_arrays_of_any_type_give_the_same_picture(array):
    assert np.array_equal(from_array(array), GREY)


def test_bool_and_colour_arrays():
    assert np.array_equal(from_array(GREY > 99), (GREY > 99) * 255)
    assert np.array_equal(from_array(np.dstack([COLOUR / 255, np.ones((6, 8))])), COLOUR)


@pytest.mark.parametrize(
    "array",
    [
        GREY[0],
        GREY[:0],
        np.zeros((3, 6, 8)),
        GREY / 127 - 1,
        GREY / 200,
        GREY * 2.0,
        GREY * np.nan,
        [["a"]],
        [[1], []],
    ],
)
def test_an_array_that_is_no_picture_is_refused(array):
    with pytest.raises(FacetuiError, match="a picture"):
        from_array(array)
