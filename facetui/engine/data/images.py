"""Pictures from files and arrays, as a viewer shows them: upright, opaque, 8 bits, grey or RGB."""

import io
import re
import warnings
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageFile, UnidentifiedImageError

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.files import StrPath
from facetui.engine.core.limits import MAX_IMAGE_PIXELS
from facetui.engine.core.paths import resolve
from facetui.engine.data.samples import Source
from facetui.engine.data.sources import HEAD_BYTES, mistaken_kind, open_file

_ENOUGH = (800, 800)  # a large JPEG is decoded no larger than it must be to reach this
_ORIENTATION, _BITS_PER_SAMPLE, _PHOTOMETRIC = 274, 258, 262
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# Pillow runs Ghostscript for EPS, also inside IPTC, and only recognises the others.
_NOT_PICTURES = {"EPS", "IPTC", "BUFR", "GRIB", "HDF5", "MPEG", "WMF"}
_TOO_LARGE = f"it has more than the limit of {MAX_IMAGE_PIXELS // 10**6} million pixels; shrink it first"
_QUIET = ("ignore", None, Warning, re.compile(r"PIL\."), 0)


class ImageError(FacetuiError):
    """A file that gives no picture."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        return f"cannot read {self.path}: {self.reason}"


class Decoded(NamedTuple):
    """An upright picture in mode L or RGB, and its upright (width, height) before any shrinking."""

    image: Image.Image
    full_size: tuple[int, int]


def open_picture(source: Source, at_least: tuple[int, int] | None = _ENOUGH) -> Decoded:
    """The picture in a file or an array."""
    if isinstance(source, np.ndarray):
        image = from_array(source)
        return Decoded(image, image.size)
    return read_image(source, at_least=at_least)


def read_image(path: StrPath, *, at_least: tuple[int, int] | None = None, grey: bool = False) -> Decoded:
    """Decode a picture of any format. A large JPEG may come smaller, but still `at_least` (width, height)."""
    path = resolve(path)
    _silence_pillow()
    try:
        with open_file(path) as stream:
            return _decode(stream, at_least, grey)
    except FacetuiError as error:
        raise ImageError(path, str(error)) from None
    except Image.DecompressionBombError:
        raise ImageError(path, _TOO_LARGE) from None
    except MemoryError:
        raise ImageError(path, "there is not enough memory to decode it; shrink it first") from None
    except Exception as error:  # Pillow's decoders raise a dozen kinds on damaged files
        detail = " ".join(str(error).split()) or type(error).__name__
        reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({detail})"
        raise ImageError(path, reason) from error


def from_array(array: ArrayLike) -> Image.Image:
    """The picture in an array of shape (height, width), or (height, width, 1, 3 or 4) in RGB(A) order.

    Values are bool, uint16 from 0 to 65535, floats from 0 to 1, or any numbers from 0 to 255.
    """
    try:
        values = np.asarray(array)
    except ValueError:
        raise FacetuiError("a picture's rows must all have the same length") from None
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[:, :, 0]
    if values.ndim < 2 or values.shape[2:] not in ((), (3,), (4,)) or not values.size:
        raise FacetuiError(
            f"a picture's shape is (height, width) or (height, width, 3 or 4), not {values.shape}"
        )
    if values.shape[0] * values.shape[1] > MAX_IMAGE_PIXELS:
        raise FacetuiError(f"cannot use the array: {_TOO_LARGE}")
    if values.dtype.kind not in "buif":
        raise FacetuiError(f"a picture holds numbers, not {values.dtype}")
    if values.dtype != np.uint8:
        values = np.rint(values.astype(np.float32) * (255 / _white(values))).clip(0, 255).astype(np.uint8)
    return _displayed(Image.fromarray(values), grey=False)


def _white(values: np.ndarray) -> int:
    """The value that stands for white in an array that does not say."""
    if values.dtype.kind == "u" and values.itemsize == 2:
        return 65535
    low, high = float(values.min()), float(values.max())
    white = 1 if values.dtype.kind in "bf" and high < 2 else 255
    slack = white / 1000  # resampling leaves floats a rounding error past their range
    if -slack <= low and high <= white + slack:
        return white
    raise FacetuiError(f"a picture's values run from {low:g} to {high:g}; scale them to 0-1 or 0-255")


def _silence_pillow() -> None:
    """Keep a filter for Pillow's warnings in front. `warnings.catch_warnings` is not safe among threads."""
    if not warnings.filters or warnings.filters[0] != _QUIET:
        warnings.filterwarnings("ignore", module=r"PIL\.")


def _decode(stream: BinaryIO, at_least: tuple[int, int] | None, grey: bool) -> Decoded:
    head = stream.read(HEAD_BYTES)
    stream.seek(0)
    file = _identify(stream, head)
    width, height = file.size
    if width * height > MAX_IMAGE_PIXELS:
        raise FacetuiError(_TOO_LARGE)
    if file.format == "PPM":
        file = _after_crlf_header(file, stream)
    if file.format == "JPEG" and at_least:
        need = at_least[::-1] if _orientation(file) > 4 else at_least
        if width >= 2 * need[0] > 0 and height >= 2 * need[1] > 0:
            file.draft("L" if grey else None, need)
    file.load()
    if file.format != "JPEG":  # Pillow turns a TIFF upright as it loads, and drops the tag
        width, height = file.size
    image: Image.Image = file
    if (
        file.format == "TGA" and file.mode in ("LA", "RGBA") and not head[17] & 0x0F
    ):  # it declares no alpha bits
        image = file.convert(file.mode[:-1])
    image = _displayed(image, grey)
    if (orientation := _orientation(file)) in _TURNS:
        image = image.transpose(_TURNS[orientation])
    return Decoded(image, (height, width) if orientation > 4 else (width, height))


def _identify(stream: BinaryIO, head: bytes) -> ImageFile.ImageFile:
    """Read the header. A common format goes straight to its plugin, since importing them all is slow."""
    if head.startswith(b"\xff\xd8\xff"):
        import PIL.JpegImagePlugin

        return PIL.JpegImagePlugin.JpegImageFile(stream)
    if head.startswith(b"\x89PNG\r\n\x1a\n"):
        import PIL.PngImagePlugin

        return PIL.PngImagePlugin.PngImageFile(stream)
    if re.match(rb"P[1-6]\s", head):
        import PIL.PpmImagePlugin

        return PIL.PpmImagePlugin.PpmImageFile(stream)
    if re.match(rb".(\0[\2\3\12\13]\0{5}|\x01[\1\11].{4}[\20\30\40]).{8}[\10\20\30\40]", head, re.DOTALL):
        import PIL.TgaImagePlugin  # TGA has no signature, and Pillow can take one for an icon

        return PIL.TgaImagePlugin.TgaImageFile(stream)
    if not head:
        raise FacetuiError("the file is empty")
    if kind := mistaken_kind(head):
        raise FacetuiError(kind)
    import logging

    if not (logger := logging.getLogger("PIL")).handlers:  # or a damaged TIFF is reported on stderr too
        logger.addHandler(logging.NullHandler())
    try:
        file = Image.open(stream)
        if file.format not in _NOT_PICTURES:
            return file
    except UnidentifiedImageError:
        pass
    raise FacetuiError("it is not a picture in a known format, or its header is damaged")


def _after_crlf_header(file: ImageFile.ImageFile, stream: BinaryIO) -> ImageFile.ImageFile:
    """Pillow takes the LF that ends a binary PNM's CRLF header for a pixel, and any added CR for another."""
    decoder, _, offset, arguments = file.tile[0]
    stream.seek(offset - 1)
    if decoder == "ppm_plain" or stream.read(2) != b"\r\n":
        return file
    deep = file.mode == "I" or (isinstance(arguments, tuple) and arguments[1] > 255)
    row = (file.width + 7) // 8 if file.mode == "1" else file.width * len(file.getbands()) * (1 + deep)
    size = row * file.height
    data = stream.read(size + 1)
    if len(data) < size:  # the header ends with a CR alone, and the LF is a pixel
        return file
    if len(data) > size and data.count(b"\n") == data.count(b"\r\n") > 0:
        raise FacetuiError("its line ends were converted to CRLF, which shears it; copy it again as binary")
    stream.seek(0)
    return type(file)(io.BytesIO(stream.read(offset) + data))


def _orientation(file: Image.Image) -> int:
    """The EXIF orientation, 1 to 8; from 5 on, width and height trade places."""
    if file.info.keys().isdisjoint(("exif", "xmp", "XML:com.adobe.xmp", "Raw profile type exif")):
        return 1  # getexif would import the TIFF plugin
    if file.format == "TIFF":
        return 1
    try:
        orientation = file.getexif().get(_ORIENTATION, 1)
        return int(orientation) if orientation in _TURNS else 1
    except Exception:  # viewers show a picture whose metadata is damaged
        return 1


def _displayed(image: Image.Image, grey: bool) -> Image.Image:
    """Any mode as L or RGB, with white showing through what is transparent."""
    if image.mode[0] in "IF":
        image = _eight_bits(image)
    mode = "L" if grey or image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
        if alpha.getbbox():  # an alpha of zero everywhere is padding, not an invisible picture
            page = Image.new("RGB", image.size, "white")
            page.paste(image, mask=alpha)
            image = page
    elif image.mode == "LAB":
        image = image.convert("RGB")
    return image if image.mode == mode else image.convert(mode)


def _eight_bits(image: Image.Image) -> Image.Image:
    """Scale a grey picture of more than 8 bits, which Pillow's own conversion would clip."""
    values = np.asarray(image)
    tags = getattr(image, "tag_v2", {})
    if image.mode.startswith("I;16") or (image.format in ("PPM", "PNG") and image.mode == "I"):
        black, white = 0.0, 4095.0 if tags.get(_BITS_PER_SAMPLE) == (12,) else 65535.0
    else:  # floats and 32-bit integers declare no range
        values = np.nan_to_num(values, posinf=0, neginf=0)
        black, high = min(float(values.min()), 0.0), float(values.max())
        white = next((top for top in (1.0, 255.0, 65535.0) if high <= top * 1.001 and not black), high)
    scaled = values.astype(np.float32)
    scaled *= 255 / (white - black)
    scaled += 0.5 - 255 * black / (white - black)
    pixels = scaled.clip(0, 255, out=scaled).astype(np.uint8)
    if tags.get(_PHOTOMETRIC) == 0:  # white is zero
        pixels = 255 - pixels
    if "transparency" in image.info:
        pixels[values == image.info["transparency"]] = 255
    return Image.fromarray(pixels)
