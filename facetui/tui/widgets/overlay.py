"""Pictures as pixels, sent after each frame. Textual knows nothing of them, and leaves their cells blank."""

from collections.abc import Iterable, Sequence
from itertools import count, groupby
from typing import NamedTuple

from textual.geometry import Offset

from facetui.render import kitty
from facetui.render.picture import Picture, Run, sixel_of, sixel_runs


class Placed(NamedTuple):
    at: Offset  # on the screen
    picture: Picture
    is_wiped: bool  # the frame has written over its cells


def sixels(placed: Sequence[Placed]) -> str:
    """The output that draws one widget's wiped pictures again."""
    output = []
    wiped = {each.at for each in placed if each.is_wiped}
    for line, run in sixel_groups((each.at, each.picture) for each in placed):
        if any(Offset(column, line) in wiped for column, _ in run):
            output.append(_at(Offset(run[0][0], line)) + sixel_of(run))
    return "".join(output)


def sixel_groups(pictures: Iterable[tuple[Offset, Picture]]) -> list[tuple[int, Run]]:
    """Each sixel that they make: its line, and its pictures with their columns."""
    in_order = sorted(pictures, key=lambda each: (each[0].y, each[0].x))
    return [
        (line, run)
        for line, row in groupby(in_order, lambda each: each[0].y)
        for run in sixel_runs([(at.x, picture) for at, picture in row])
    ]


class KittyPictures:
    """Those on the screen. Text does not wipe them, so each is sent once, and deleted when it is to go."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[Offset, Picture], int] = {}
        self._unused = count(1)

    def replace_with(self, placed: Sequence[Placed]) -> str:
        """The output after which just these are on the screen."""
        before, self._numbers, output = self._numbers, {}, []
        for at, picture, _ in placed:
            if (number := before.pop((at, picture), None)) is None:
                number = next(self._unused)
                output.append(_at(at) + picture.kitty(number))
            self._numbers[at, picture] = number
        return "".join([*output, *map(kitty.delete, before.values())])


def _at(place: Offset) -> str:
    return f"\x1b[{place.y + 1};{place.x + 1}H"
