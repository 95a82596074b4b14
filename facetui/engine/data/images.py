"""Pictures from files and arrays, as a viewer shows them: upright, opaque, 8 bits, grey or RGB."""

import io
import warnings
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageFile, UnidentifiedImageError

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.filekinds import (
    NOT_PICTURES,
    Kind,
    head_of,
    is_heic,
    kind_of_stream,
    usual_picture_format,
)
from facetui.engine.core.limits import MAX_IMAGE_PIXELS
from facetui.engine.core.paths import StrPath, resolve
from facetui.engine.data.depth import declared_bits, eight_bit_grey, loaded, top_bits
from facetui.engine.data.samples import Altered, Region, Source
from facetui.engine.data.sources import open_file

_ENOUGH = (800, 800)  # a large JPEG is decoded no larger than it must be to reach this
_REGION_SIDE = 1.8  # times the face's longer side: all of the head, and little of its neighbours
_REGION_DETAIL = 200  # pixels across a face, beyond which none are needed
_ORIENTATION = 274
_TGA_ALPHA_BITS = 0x0F  # of the header's descriptor byte
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_TOO_LARGE = f"it has more than the limit of {MAX_IMAGE_PIXELS // 10**6} million pixels; shrink it first"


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
    if isinstance(source, Altered):
        image = source.change(open_picture(source.original, None).image)
        return Decoded(image, image.size)
    if isinstance(source, Region):
        return _read_region(source)
    return read_image(source, at_least=at_least)


def open_in_detail(source: Source, at_least: tuple[int, int], zoom: float) -> Decoded:
    """As `open_picture`, but a large JPEG that comes at under `zoom` of its full size is decoded again."""
    picture = open_picture(source, at_least)
    width, height = (int(min(zoom, 1) * side) for side in picture.full_size)
    return open_picture(source, (width, height)) if picture.image.width < width else picture


def _read_region(region: Region) -> Decoded:
    """A square with the face in its middle. What lies outside the photo is black."""
    x, y, width, height = region.box
    needed = _REGION_DETAIL / max(width, height)
    image, (full_width, full_height) = open_in_detail(region.path, _ENOUGH, needed)
    if (
        x + width / 2 > full_width
        or y + height / 2 > full_height
        or max(width, height) > 2 * max(full_width, full_height)
    ):
        raise ImageError(region.path, "its face's box lies outside it; scan it again if it has changed")
    zoom = image.width / full_width
    side = max(round(zoom * _REGION_SIDE * max(width, height)), 1)
    left, top = round(zoom * (x + width / 2) - side / 2), round(zoom * (y + height / 2) - side / 2)
    return Decoded(image.crop((left, top, left + side, top + side)), (side, side))


def read_image(path: StrPath, *, at_least: tuple[int, int] | None = None, grey: bool = False) -> Decoded:
    """Decode a picture of any format. A large JPEG may come smaller, but still `at_least` (width, height)."""
    path = resolve(path)
    try:
        with open_file(path) as stream:
            return _decode(stream, at_least, grey)
    except FacetuiError as error:
        raise ImageError(path, str(error)) from None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        limit = (Image.MAX_IMAGE_PIXELS or 0) * (2 if isinstance(error, Image.DecompressionBombError) else 1)
        lowered = "it has more pixels than PIL.Image.MAX_IMAGE_PIXELS allows; shrink it, or raise that limit"
        raise ImageError(path, lowered if limit < MAX_IMAGE_PIXELS else _TOO_LARGE) from None
    except MemoryError:
        raise ImageError(path, "there is not enough memory to decode it; shrink it first") from None
    except Exception as error:  # Pillow's decoders raise a dozen kinds on damaged files
        detail = " ".join(str(error).split()) or type(error).__name__
        reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({detail})"
        raise ImageError(path, reason) from error


def from_array(array: ArrayLike) -> Image.Image:
    """The picture in an array of shape (height, width), or (height, width, 1, 3 or 4) in RGB(A) order.

    Values are bool, uint16 of any depth, floats from 0 to 1, or any numbers from 0 to 255.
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
    if values.dtype.kind == "u" and values.itemsize == 2:
        values = top_bits(values)
    elif values.dtype != np.uint8:
        values = np.rint(values.astype(np.float32) * (255 / _white(values))).clip(0, 255).astype(np.uint8)
    return _displayed(Image.fromarray(values), grey=False)


def from_pillow(image: Image.Image) -> Image.Image:
    """A caller's Pillow image of any mode, upright and in mode L or RGB."""
    from PIL import ImageOps

    return _displayed(ImageOps.exif_transpose(image), grey=False)


def _white(values: np.ndarray) -> int:
    """The value that stands for white in an array that does not say."""
    low, high = float(values.min()), float(values.max())
    white = 1 if values.dtype.kind in "bf" and high < 2 else 255
    slack = white / 1000  # resampling leaves floats a rounding error past their range
    if -slack <= low and high <= white + slack:
        return white
    raise FacetuiError(f"a picture's values run from {low:g} to {high:g}; scale them to 0-1 or 0-255")


def _decode(stream: BinaryIO, at_least: tuple[int, int] | None, grey: bool) -> Decoded:
    head = head_of(stream)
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
    bits = declared_bits(file)
    image = loaded(file, stream)
    if file.format != "JPEG":  # Pillow turns a TIFF upright as it loads, and drops the tag
        width, height = file.size
    if file.format == "TGA" and file.mode in ("LA", "RGBA") and not head[17] & _TGA_ALPHA_BITS:
        image = file.convert(file.mode[:-1])
    image = _displayed(image, grey, bits)
    if (orientation := _orientation(file)) in _TURNS:
        image = image.transpose(_TURNS[orientation])
    return Decoded(image, (height, width) if orientation > 4 else (width, height))


def _identify(stream: BinaryIO, head: bytes) -> ImageFile.ImageFile:
    """Read the header. A usual format goes straight to its plugin, since importing them all is slow."""
    if not head:
        raise FacetuiError("the file is empty")
    if name := usual_picture_format(head):
        return _within_pillows_limit(_plugin(name)(stream))
    if is_heic(head):
        try:
            from pillow_heif import HeifImageFile
        except ImportError:
            raise FacetuiError("it is a HEIC photo; to read it, run `pip install 'facetui[heic]'`") from None
        return _within_pillows_limit(HeifImageFile(stream))
    import logging

    if not (logger := logging.getLogger("PIL")).handlers:  # or a damaged TIFF is reported on stderr too
        logger.addHandler(logging.NullHandler())
    kind = kind_of_stream(stream)
    if kind is Kind.PICTURE:
        with suppress(UnidentifiedImageError):
            if (file := Image.open(stream)).format not in NOT_PICTURES:
                return file
    if kind in (Kind.PICTURE, Kind.TEXT, Kind.BINARY):
        raise FacetuiError(
            "it is not a picture in a known format, or its header is damaged; export it as PNG"
        )
    raise FacetuiError(kind.advice)


@cache
def _plugin(name: str) -> type[ImageFile.ImageFile]:
    plugin: type[ImageFile.ImageFile] = getattr(import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")
    return plugin


def _within_pillows_limit(file: ImageFile.ImageFile) -> ImageFile.ImageFile:
    """Apply Image.MAX_IMAGE_PIXELS as Image.open does: a warning above it, and an error above twice it."""
    limit, pixels = Image.MAX_IMAGE_PIXELS, file.width * file.height
    if limit is not None and limit < pixels <= MAX_IMAGE_PIXELS:
        if pixels > 2 * limit:
            raise Image.DecompressionBombError
        message = f"a picture of {pixels} pixels is over Pillow's limit of {limit}"
        warnings.warn_explicit(message, Image.DecompressionBombWarning, Image.__file__, 0, "PIL.Image")
    return file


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


def _displayed(image: Image.Image, grey: bool, bits: int | None = None) -> Image.Image:
    """Any mode as L or RGB, with white showing through what is transparent."""
    if image.mode[0] in "IF":
        image = eight_bit_grey(image, bits)
    elif image.mode == "La":  # Pillow converts premultiplied grey to nothing else
        image = image.convert("LA")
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
