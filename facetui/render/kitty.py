"""The kitty graphics protocol: a PNG in base64, which the terminal stretches over some cells.

Text that is written there later does not wipe the picture. It stays until it is deleted by its number.
"""

import base64
import io

from PIL import Image

from facetui.engine.core.arrays import Pixels
from facetui.render.palette import quantised

_CHUNK = 4096  # characters of one command's data, at most
_GREYS, _COLOURS = 64, 192


def encode(pixels: Pixels) -> str:
    """(height, width) or (height, width, 3) as the data that `draw` takes."""
    indices, palette = quantised(pixels, _GREYS if pixels.ndim == 2 else _COLOURS)
    image, png = Image.fromarray(indices), io.BytesIO()
    image.putpalette(palette.tobytes())
    image.save(png, "PNG", compress_level=1)
    return base64.b64encode(png.getvalue()).decode()


def draw(data: str, columns: int, rows: int, number: int = 0) -> str:
    """The escape sequences that draw it from the cursor. They leave the cursor, and ask for no reply."""
    keys, commands = f"a=T,f=100,c={columns},r={rows},C=1," + (f"i={number}," if number else ""), []
    for start in range(0, len(data), _CHUNK):
        more = int(start + _CHUNK < len(data))
        commands.append(f"\x1b_G{'' if start else keys}q=2,m={more};{data[start : start + _CHUNK]}\x1b\\")
    return "".join(commands)


def delete(number: int) -> str:
    """The escape sequence that takes a picture off the screen and out of the terminal's memory."""
    return f"\x1b_Ga=d,d=I,i={number},q=2\x1b\\"
