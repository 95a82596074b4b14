"""Writing pictures and animations."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from facetui.engine.core.arrays import Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.outputs import OutputKind
from facetui.engine.core.paths import StrPath
from facetui.engine.core.writing import replacing

FRAME_MILLISECONDS = 80

_COMMON = {"png": "PNG", "jpg": "JPEG", "jpeg": "JPEG", "gif": "GIF", "pgm": "PPM", "ppm": "PPM"}
# Pillow picks the kind of PNM or TGA by the picture's mode, whatever the name says.
_MODES = {"pbm": "1", "pgm": "L", "ppm": "RGB", "tga": "RGB"}
_OPTIONS: dict[str, dict[str, Any]] = {"JPEG": {"quality": 95}, "TGA": {"rle": False, "orientation": -1}}


def picture_format(path: StrPath, format: str | None = None) -> tuple[str, str]:
    """The extension that decides how `save_image` writes, and Pillow's name for that format."""
    extension = (format or Path(path).suffix).lower().lstrip(".")
    writer = _COMMON.get(extension) or Image.registered_extensions().get(f".{extension}", "")
    if extension not in _COMMON and writer not in Image.SAVE:
        raise FacetuiError(f"cannot tell a picture format from the name {os.fspath(path)}; end it in .png")
    return extension, writer


def save_image(pixels: Pixels, path: StrPath, format: str | None = None) -> None:
    """Write (height, width) or (height, width, 3) pixels in the format of the path's extension.

    `format` is another extension to go by, such as "tga". A TGA is uncompressed, 24-bit, bottom origin.
    """
    extension, writer = picture_format(path, format)
    image = Image.fromarray(pixels)
    _write(image.convert(_MODES.get(extension, image.mode)), path, writer, **_OPTIONS.get(writer, {}))


def save_animation(frames: Sequence[Pixels] | Pixels, path: StrPath) -> None:
    """Write frames of one size as a GIF that loops."""
    if Path(path).suffix.lower() not in (".gif", ""):
        raise FacetuiError(f"an animation is a GIF, so {os.fspath(path)} should end in .gif")
    first, *rest = (Image.fromarray(frame) for frame in frames)
    _write(first, path, "GIF", save_all=True, append_images=rest, duration=FRAME_MILLISECONDS, loop=0)


def _write(image: Image.Image, path: StrPath, writer: str, **options: Any) -> None:
    encoded = io.BytesIO()  # some encoders seek, which a pipe cannot
    try:
        image.save(encoded, writer, **options)
    except (OSError, ValueError) as error:
        raise FacetuiError(f"cannot write {os.fspath(path)} as {writer} ({error}); use .png") from error
    with replacing(path, OutputKind.PICTURE) as stream:
        stream.write(encoded.getbuffer())
