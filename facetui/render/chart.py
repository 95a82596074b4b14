"""What a plot shows, whether it is drawn in a terminal or as vector graphics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from facetui.engine.core.arrays import Floats

HUGE = 1e100
"""Beyond this a value counts as infinite, so that no sum of values overflows."""

COLOURS = ("#3d9be9", "#e8833a", "#3aaf6c", "#c56cd6", "#e5566d", "#1fb0b8", "#b39b1e", "#8a86f0")
"""One for each series in turn: middle tones, which read on light and on dark."""


@dataclass(frozen=True)
class Axis:
    """`percent` shows fractions as percentages. A probit axis, as in a DET plot, takes fractions too."""

    label: str = ""
    scale: Literal["linear", "log", "probit"] = "linear"
    percent: bool = False
    limits: tuple[float, float] | None = None
    names: tuple[str, ...] = ()  # of the places 0, 1, 2..., on an axis of categories

    @classmethod
    def of_categories(cls, label: str, names: Sequence[str]) -> "Axis":
        return cls(label, limits=(-0.4, len(names) - 0.6), names=tuple(names))


@dataclass(frozen=True, eq=False)
class Series:
    """Points (x, y). A NaN breaks a line; bars are centred on their x and reach to their neighbours."""

    label: str
    x: ArrayLike
    y: ArrayLike
    style: Literal["line", "bars", "points"] = "line"
    intervals: ArrayLike | None = None  # (points, 2): each y's low and high, for a paper's error bars

    def values(self) -> tuple[Floats, Floats]:
        """x and y as arrays, (points,) each."""
        return np.asarray(self.x, float).ravel(), np.asarray(self.y, float).ravel()

    def bars(self) -> tuple[Floats, Floats]:
        """The bars from left to right: their edges, (bars + 1,), and heights, (bars,)."""
        x, y = self.values()
        finite = np.abs(x) < HUGE
        centres, first = np.unique(x[finite], return_index=True)
        heights = y[finite][first]
        if len(centres) < 2:
            return np.append(centres - 0.5, centres + 0.5), heights
        halves = np.diff(centres) / 2
        return np.r_[centres[0] - halves[0], centres[:-1] + halves, centres[-1] + halves[-1]], heights


@dataclass(frozen=True)
class Mark:
    """A labelled point, such as the EER; or with no `y`, a vertical line, such as the threshold."""

    label: str
    x: float
    y: float | None = None


@dataclass(frozen=True, eq=False)
class Plot:
    """Series and marks on one pair of axes."""

    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    marks: Sequence[Mark] = ()
