"""A sixel encoder in numpy.

Sixel paints bands six pixels high. Each band is gone over once for each colour, with one character a column
whose six bits say which pixels take that colour; `!n` repeats a character, `$` rewinds and `-` moves down.
"""

from functools import cache

import numpy as np

from facetui.engine.core.arrays import Flags, Pixels
from facetui.render.palette import quantised

_MOST_GREYS, _FEWEST_GREYS = 32, 16


def encode(pixels: Pixels, budget: int, colours: int = 128, painted: Flags | None = None) -> str:
    """The escape sequence that draws `pixels`, (height, width) or (height, width, 3), at the cursor.

    It has at most `colours`, and a grey picture gives up to half its greys to come near `budget` bytes.
    `painted`, (width,), says which columns are drawn; the others are left as they are.
    """
    tones = min(_MOST_GREYS, colours) if pixels.ndim == 2 else colours
    sequence = _encode(pixels, tones, painted)
    if pixels.ndim == 2 and len(sequence) > budget and tones > _FEWEST_GREYS:
        return _encode(pixels, max(tones * budget // len(sequence), _FEWEST_GREYS), painted)
    return sequence


def _encode(pixels: Pixels, tones: int, painted: Flags | None) -> str:
    indices, palette = quantised(pixels, tones)
    passes = _passes(indices, len(palette))
    if painted is not None:
        passes *= painted
    used = passes.any(axis=2)
    if pixels.ndim == 2:
        # A grey may spill over every lighter one, as those are painted later. That leaves each pass one
        # contour to trace instead of two, and far longer runs.
        for grey in range(len(palette) - 2, -1, -1):
            passes[:, grey] |= passes[:, grey + 1]
    percents = (palette.astype(int) * 100 + 127) // 255
    registers = "".join(f"#{n};2;{r};{g};{b}" for n, (r, g, b) in enumerate(percents.tolist()))
    height, width = indices.shape
    bands, colours = np.nonzero(used)
    rewinds = ["-" if down else "$" for down in np.diff(bands).tolist()]
    lines = _run_length_lines(passes[used])
    body = "".join(map("{}#{}{}".format, ["", *rewinds], colours.tolist(), lines))
    return f'\x1bP0;1;0q"1;1;{width};{height}{registers}{body}\x1b\\'


def _passes(indices: Pixels, colours: int) -> Pixels:
    """The six bits of every band, colour and column: (bands, colours, width)."""
    height, width = indices.shape
    bands = -(-height // 6)
    passes = np.zeros(bands * colours * width, np.uint8)
    origins = np.arange(bands)[:, None] * colours * width + np.arange(width)
    for bit in range(6):
        rows = indices[bit::6].astype(np.intp)
        passes[origins[: len(rows)] + rows * width] |= 1 << bit
    return passes.reshape(bands, colours, width)


def _run_length_lines(passes: Pixels) -> list[str]:
    """Each row of `passes`, (passes, width), as sixel characters, less the blank run at its end."""
    width = passes.shape[1]
    changes = np.ones(passes.shape, bool)
    changes[:, 1:] = passes[:, 1:] != passes[:, :-1]
    starts = np.flatnonzero(changes)
    ends = np.append(starts[1:], passes.size)
    lengths, bits, last = ends - starts, passes.ravel()[starts], ends % width == 0
    # Eight bytes a run; the zeros among them are dropped.
    runs = _repeat_counts(1 << width.bit_length())[lengths].view(np.uint8).reshape(-1, 8)
    characters = bits + np.uint8(63)
    runs[:, 6] = characters
    runs[:, 5] |= characters * ((lengths == 2) | (lengths == 3))
    runs[:, 4] |= characters * (lengths == 3)
    runs[last & (bits == 0)] = 0
    runs[last, 7] = ord("\n")
    return bytes(runs.data).translate(None, b"\0").decode().splitlines()


@cache
def _repeat_counts(limit: int) -> np.ndarray[tuple[int, ...], np.dtype[np.bytes_]]:
    return np.array([b"!%d" % length if length > 3 else b"" for length in range(limit)], "S8")
