"""Drawing numbered, named boxes on a photo."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from facetui.engine.core.arrays import Floats, Pixels

GREEN = (100, 255, 100)
_LINES_ACROSS = 250  # a line this thick still shows when the picture is shrunk to a terminal
_BARE_LINES_ACROSS = 110  # bare boxes are for thumbnails, which are shrunk further
_LETTERS_ACROSS = 45
_LEAST_LETTER = 10


def mark(image: Image.Image, boxes: Floats, names: Sequence[str] | None) -> Pixels:
    """(height, width, 3): the picture with boxes (n, 4), each numbered and named.

    Without `names` the boxes are bare. It may draw on `image` itself.
    """
    canvas = image if image.mode == "RGB" else image.convert("RGB")
    draw, side = ImageDraw.Draw(canvas), max(image.size)
    rounded = np.rint(boxes).astype(int).tolist()
    for x, y, width, height in rounded:
        line = max(
            min(round(side / (_BARE_LINES_ACROSS if names is None else _LINES_ACROSS)), width // 10), 1
        )
        draw.rectangle((x, y, x + max(width - 1, 0), y + max(height - 1, 0)), outline=GREEN, width=line)
    for number, ((x, y, width, _), name) in enumerate(zip(rounded, names or (), strict=False), 1):
        # The font that Pillow carries has few letters beyond ASCII; the number still leads to the name.
        label = f"{number} {name}".strip() if name.isascii() and name.isprintable() else str(number)
        font = ImageFont.load_default(max(min(side // _LETTERS_ACROSS, width // 3), _LEAST_LETTER))
        _, top, right, bottom = font.getbbox(label)
        margin = max((bottom - top) // 4, 1)
        wide, high = right + 2 * margin, bottom - top + 2 * margin
        left, upper = max(min(x, image.width - wide), 0), max(y - high, 0)
        draw.rectangle((left, upper, left + wide, upper + high), GREEN)
        draw.text((left + margin, upper + margin - top), label, "black", font)
    return np.asarray(canvas)
