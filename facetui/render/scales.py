"""From values to places along an axis, and round numbers to label it with."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from facetui.engine.core.arrays import Flags, Floats
from facetui.engine.core.text import plain
from facetui.render.chart import HUGE, Axis, Plot, Series

Tick = tuple[float, str]
"""A place along the axis, from 0 to 1, and its label."""

_EMPTY = {"linear": (0.0, 1.0), "log": (0.001, 1.0), "probit": (0.001, 0.5)}
# The most wanted first.
_PROBIT_TICKS = (0.01, 0.1, 0.5, 1e-3, 1e-4, 1e-5, 1e-6, 0.9, 0.99, 0.999, 0.05, 0.2, 0.02, 0.8, 5e-3, 2e-3)


@dataclass(frozen=True)
class Scale:
    """An axis with its limits settled. `whole` says that its values are counts, with nothing in between."""

    axis: Axis
    low: float
    high: float
    whole: bool

    def place(self, values: ArrayLike) -> Floats:
        """From 0 to 1 between the limits. What the scale cannot hold (0 on a log axis) is at its edge."""
        values = np.asarray(values, float)
        beyond = 1 - 1e-12 if self.axis.scale == "probit" else self.high  # or 100% would pass for 50%
        edges = np.where(values > self.low, beyond, self.low)
        held = np.where(_holds(self.axis, values) | np.isnan(values), values, edges)
        low, high = self._stretch(np.array([self.low, self.high]))
        return np.asarray((self._stretch(held) - low) / (high - low))

    def ticks(self, room: Callable[[str], float]) -> list[Tick]:
        """As many round values as fit, in order, if each label needs the share `room(label)` of the axis."""
        if self.axis.names:
            return self._thinned([*map(float, range(len(self.axis.names)))], room)
        if self.axis.scale == "probit":
            ticks = self._thinned(list(_PROBIT_TICKS), room)
        elif self.axis.scale == "log":
            powers = range(math.ceil(math.log10(self.high)), math.floor(math.log10(self.low)) - 1, -1)
            digits = (1, 5, 2) if len(powers) < 4 else (1,)
            ticks = self._thinned([digit * 10.0**power for digit in digits for power in powers], room)
        else:
            ticks = []
        return ticks if len(ticks) > 1 else self._evenly(room)

    def _stretch(self, values: Floats) -> Floats:
        if self.axis.scale == "probit":
            return np.asarray(np.interp(np.log(values / (1 - values)), *_probit_table()))
        return np.log10(values) if self.axis.scale == "log" else values

    def _thinned(self, values: list[float], room: Callable[[str], float]) -> list[Tick]:
        """Each of `values` that crowds none before it."""
        kept: list[Tick] = []
        for place, label in self._labelled(values):
            if all(abs(place - other) >= (room(label) + room(text)) / 2 for other, text in kept):
                kept.append((place, label))
        return sorted(kept)

    def _evenly(self, room: Callable[[str], float]) -> list[Tick]:
        """The finest step of 1, 2 or 5 that fits, or else just the limits."""
        power = 10.0 ** math.floor(math.log10(self.high - self.low) - 1)
        for step in (power * digit for digit in (1, 2, 5, 10, 20, 50)):
            counts = range(math.floor(self.low / step), math.ceil(self.high / step) + 1)
            if len(counts) > 13 or (self.whole and step < 1):
                continue
            ticks = self._labelled([count * step for count in counts])
            widest = max((room(label) for _, label in ticks), default=1)
            if len(ticks) > 1 and np.diff([place for place, _ in ticks]).min() >= widest:
                return ticks
        return self._labelled([self.low, self.high])

    def _labelled(self, values: list[float]) -> list[Tick]:
        values = [value for value in values if _holds(self.axis, np.array(value))]
        places = self.place(values).tolist()
        return [
            (min(max(place, 0.0), 1.0), self._label(value))
            for place, value in zip(places, values, strict=True)
            if -1e-6 <= place <= 1 + 1e-6
        ]

    def _label(self, value: float) -> str:
        if self.axis.names:
            return plain(self.axis.names[round(value)])
        # Enough digits to tell apart values that differ by a tenth of the range.
        digits = 3 + max(math.ceil(math.log10(max(-self.low, self.high) / (self.high - self.low))), 0)
        value = float(f"{value:.{digits}g}")
        if self.axis.percent:
            return f"{value * 100:.12g}%"
        for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
            if size <= abs(value) < 1000 * size and max(-self.low, self.high) >= 1e4:
                return f"{value / size:.12g}{suffix}"
        return f"{value:.12g}".replace("e-0", "e-")


def scales(plot: Plot) -> tuple[Scale, Scale]:
    """The x and y scales that show all of `plot`."""
    xs: list[Floats] = []
    ys: list[Floats] = []
    for series in plot.series:
        x, y = series.bars() if series.style == "bars" else series.values()
        xs.append(x)
        ys.append(np.append(y, 0.0) if series.style == "bars" else y)
    xs.append(np.array([mark.x for mark in plot.marks], float))
    ys.append(np.array([mark.y for mark in plot.marks], float))
    across = _fit(plot.x, np.concatenate(xs), rounded=False)
    up = _fit(plot.y, np.concatenate(ys), rounded=True)
    if plot.x.scale == plot.y.scale == "probit" and all(map(_beats_chance, plot.series)):
        return _up_to_half(across), _up_to_half(up)
    return across, up


def _beats_chance(series: Series) -> bool:
    """Whether a DET curve comes well into the corner where both rates are under a half."""
    return bool((np.maximum(*series.values()) < 0.35).any())


def _up_to_half(scale: Scale) -> Scale:
    return scale if scale.axis.limits else replace(scale, high=0.5)


def _fit(axis: Axis, values: Floats, *, rounded: bool) -> Scale:
    values = values[_holds(axis, values)]
    whole = values.size > 0 and not axis.percent and bool((values == np.rint(values)).all())
    if axis.limits and _holds(axis, np.array(axis.limits)).all() and _apart(*axis.limits):
        return Scale(axis, *axis.limits, whole and axis.limits[1] - axis.limits[0] > 1)
    low, high = (float(values.min()), float(values.max())) if values.size else _EMPTY[axis.scale]
    if axis.scale == "probit":
        low, high = min(10.0 ** math.floor(math.log10(low)), 0.01), 0.99
    elif axis.scale == "log":
        if rounded or not _apart(low, high):
            low, high = 10.0 ** math.floor(math.log10(low)), 10.0 ** math.ceil(math.log10(high))
        low = low if _apart(low, high) else low / 10
    else:
        low, high = _linear_limits(low, high, rounded)
        if axis.percent and values.size and values.min() >= 0 and values.max() <= 1:
            low, high = max(low, 0.0), min(high, 1.0)
    return Scale(axis, low, high, whole and high - low > 1)


def _linear_limits(low: float, high: float, rounded: bool) -> tuple[float, float]:
    if not _apart(low, high):
        if abs(low) < 1 / HUGE:
            return 0.0, 1.0
        low, high = low - abs(low) / 10, high + abs(high) / 10
    if not rounded:
        return low, high
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * digit for digit in (1, 2, 5, 10) if power * digit * 5.001 >= high - low)
    return math.floor(low / step + 1e-6) * step, math.ceil(high / step - 1e-6) * step


def _apart(low: float, high: float) -> bool:
    return high - low > max(1e-9 * max(abs(low), abs(high)), 1 / HUGE)


def _holds(axis: Axis, values: Floats) -> Flags:
    """Which of `values` have a place on this kind of axis."""
    low, high = {"linear": (-HUGE, HUGE), "log": (1 / HUGE, HUGE), "probit": (1e-12, 1.0)}[axis.scale]
    return (values > low) & (values < high)


@cache
def _probit_table() -> tuple[Floats, Floats]:
    """Log-odds and their normal deviates. The one is nearly linear in the other, so few points serve."""
    deviates = np.linspace(-8, 8, 321)
    tails = np.array([math.erfc(-deviate / math.sqrt(2)) for deviate in deviates])
    return np.log(tails / tails[::-1]), deviates
