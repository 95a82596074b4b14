"""Pictures of more than 8 bits a channel. Cameras store 10, 12 or 14 bits in 16 and do not say so."""

import io
import re
import sys
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile

from facetui.engine.core.arrays import Pixels

_DEPTHS = (8, 10, 12, 14, 16)
_BITS_PER_SAMPLE, _PHOTOMETRIC = 258, 262
_OTHER_BYTE_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


def top_bits(values: NDArray[Any], bits: int | None = None) -> Pixels:
    """The top 8 of the `bits` that whole numbers use: by default, the least usual depth that holds them.

    `values` is (height, width) or (height, width, channels). An alpha channel has a depth of its own.
    """
    if values.ndim == 3 and values.shape[2] == 4:
        return np.dstack([top_bits(values[..., :3], bits), top_bits(values[..., 3], bits)])
    if bits is None:
        high = int(values.max())
        bits = next(depth for depth in _DEPTHS if high < 1 << depth)
        if 8 < bits < 16 and not ((values % 257).any() and (values % 256).any()):
            bits = 16  # a dark picture that was widened from 8 bits
    pixels: Pixels = (values >> (bits - 8)).astype(np.uint8)
    return pixels


def declared_bits(file: ImageFile.ImageFile) -> int | None:
    """The depth of the values that Pillow will give, if the file states their range. Ask before loading."""
    if file.format == "PPM" and _maxval(file) != 65535:
        return 16
    return 12 if getattr(file, "tag_v2", {}).get(_BITS_PER_SAMPLE) == (12,) else None


def eight_bit_grey(image: Image.Image, bits: int | None = None) -> Image.Image:
    """Scale a grey picture of more than 8 bits, which Pillow's own conversion would clip."""
    values = np.nan_to_num(np.asarray(image), posinf=0, neginf=0)
    black, high = min(float(values.min()), 0.0), float(values.max())
    if image.mode.startswith("I;16") or (image.mode == "I" and not black and 1 < high <= 65535):
        pixels = top_bits(values, bits)
    else:  # floats and 32-bit integers declare no range
        whites = (1, *(2**depth - 1 for depth in _DEPTHS))
        white = next((top for top in whites if high <= top * 1.001 and not black), high)
        scaled = (values.astype(np.float32) - black) * (255 / (white - black or 1)) + 0.5
        pixels = scaled.clip(0, 255, out=scaled).astype(np.uint8)
    if getattr(image, "tag_v2", {}).get(_PHOTOMETRIC) == 0:  # white is zero
        pixels = 255 - pixels
    if "transparency" in image.info:
        pixels[values == image.info["transparency"]] = 255
    return Image.fromarray(pixels)


def loaded(file: ImageFile.ImageFile, stream: BinaryIO) -> Image.Image:
    """Decode an open file. Of 16-bit colour Pillow keeps the high bytes, so a dark result is read again."""
    if file.format == "PPM" and file.mode == "RGB" and _maxval(file) == 65535:
        return Image.fromarray(top_bits(_colour_pnm(file, stream)))
    low_tiles = [_for_low_bytes(tile) for tile in file.tile] if file.format in ("PNG", "TIFF") else []
    file.load()
    if not low_tiles or None in low_tiles or (high := np.asarray(file))[..., :3].max() >= 1 << 6:
        return file
    stream.seek(0)
    again = type(file)(stream)
    again.tile = low_tiles
    low = np.asarray(again)
    if low_tiles[0].args == "RGBA":
        low = low[..., [1, 1, 1, 3]]
    return Image.fromarray(top_bits(high.astype(np.uint16) << 8 | low))


def _for_low_bytes(tile: Any) -> Any:
    """One of Pillow's tiles, changed to decode the low bytes; None unless it is 16-bit colour."""
    raw_mode = tile.args if isinstance(tile.args, str) else tile.args[0]
    if raw_mode == "LA;16B":  # read as four channels, these are the high and low bytes of grey and alpha
        return tile._replace(args="RGBA")
    if not re.fullmatch(r"RGB[AX]?;16[BLN]", raw_mode):
        return None
    swapped = raw_mode[:-1] + _OTHER_BYTE_ORDER[raw_mode[-1]]
    return tile._replace(args=swapped if isinstance(tile.args, str) else (swapped, *tile.args[1:]))


def _maxval(file: ImageFile.ImageFile) -> int:
    arguments = file.tile[0].args
    if isinstance(arguments, tuple):
        return int(arguments[1])
    return 65535 if file.mode == "I" else 255


def _colour_pnm(file: ImageFile.ImageFile, stream: BinaryIO) -> NDArray[Any]:
    """Pillow keeps all 16 bits of a grey PNM, so read this as one of three times the width."""
    magic = b"P2" if file.tile[0].codec_name == "ppm_plain" else b"P5"
    source = file.fp or stream
    source.seek(file.tile[0].offset)
    header = b"%s %d %d 65535\n" % (magic, 3 * file.width, file.height)
    grey = type(file)(io.BytesIO(header + source.read()))
    return np.asarray(grey).reshape(file.height, file.width, 3)
