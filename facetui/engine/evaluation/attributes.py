"""What is known of each picture besides its person, and the groups that this makes."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.labels import label
from facetui.engine.data.names import composed
from facetui.engine.evaluation.conditions import Condition, parse_conditions

MEASURED = ("face_size", "yaw", "sharpness", "brightness")
MAX_GROUPS = 100

_MOST_NUMBERS = 12  # distinct ones that are each a group; more are cut into quartiles
_MISSING = frozenset({"nan", "NaN", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null"})
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_HOW = "they come from a list's further columns, named groups of --person, or an .npz given as the data"


class Grouping(NamedTuple):
    attribute: str
    values: list[str]  # each group's name, in order
    of_picture: Ints  # (pictures,) index into those; -1 where the attribute is missing


@dataclass(frozen=True)
class Attributes:
    given: Mapping[str, Sequence[str]] = field(default_factory=dict)  # empty text where one is missing
    measure: Callable[[str], Floats] | None = None  # one of MEASURED, for each picture
    rows: Ints | None = None  # if the pictures repeat those of `given` and `measure`; -1 has no attributes

    @classmethod
    def of_rows(
        cls, rows: Sequence[Mapping[str, str]], measure: Callable[[str], Floats] | None = None
    ) -> Self:
        names = dict.fromkeys(name for row in rows for name in row)
        return cls(
            {
                name: ["" if row.get(name) in _MISSING else row.get(name, "") for row in rows]
                for name in names
            },
            measure,
        )

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.given, *(MEASURED if self.measure else ())]))

    def taken(self, rows: Ints) -> Self:
        """For pictures that repeat these. They fall into the same groups."""
        return replace(self, rows=rows if self.rows is None else self.rows[rows])

    def numbers(self, name: str) -> Floats:
        """NaN where it is missing."""
        numbers = self._required_numbers(name)
        return numbers if self.rows is None else np.where(self.rows < 0, np.nan, numbers[self.rows])

    def grouping(self, request: str) -> Grouping:
        """`request` is a name, or `NAME:EDGE,EDGE...` for ranges of a number."""
        found = self._grouping(*parse_grouping(request, self.names))
        if self.rows is None:
            return found
        return found._replace(of_picture=np.where(self.rows < 0, -1, found.of_picture[self.rows]))

    def matching(self, conditions: str) -> Flags:
        """The pictures that meet them all. One that lacks an attribute meets no condition on it."""
        meets: Flags = np.logical_and.reduce([self._meets(each) for each in parse_conditions(conditions)])
        return meets

    def _required_numbers(self, name: str) -> Floats:
        if (numbers := self._as_numbers(name)) is None:
            odd = next(text for text in self.given[name] if text and math.isnan(_number(text)))
            raise FacetuiError(f"the attribute {name} has the value {odd!r}, which is not a number")
        return numbers

    def _grouping(self, name: str, edges: list[float]) -> Grouping:
        numbers = self._required_numbers(name) if edges else self._as_numbers(name)
        if numbers is not None and (edges or name not in self.given or _are_many(numbers)):
            return _ranges(name, numbers, edges or _quartiles(numbers))
        if numbers is not None:
            distinct = np.unique(numbers[~np.isnan(numbers)])
            groups = np.where(np.isnan(numbers), -1, np.searchsorted(distinct, numbers))
            return Grouping(name, [f"{each:.15g}" for each in distinct], groups)
        values, groups = label(self.given[name])
        if len(values) > MAX_GROUPS:
            raise FacetuiError(f"--by {name} makes {len(values):,} groups, past the limit of {MAX_GROUPS}")
        return Grouping(name, values[1:], groups - 1) if values[0] == "" else Grouping(name, values, groups)

    def _meets(self, condition: Condition) -> Flags:
        name, sign, wanted = condition
        require_attribute(name := composed(name), self.names)
        if sign in _ORDER:
            return np.asarray(_ORDER[sign](self.numbers(name), float(wanted[0])))
        if (numbers := self._as_numbers(name)) is not None:
            is_known, hits = ~np.isnan(numbers), [numbers == _number(value) for value in wanted]
        else:
            texts = np.array(self.given[name], object)
            is_known, hits = texts != "", [texts == composed(value) for value in wanted]
        for value, hit in zip(wanted, hits, strict=True):
            if not hit.any():
                some = ", ".join(list(dict.fromkeys(filter(None, self.given.get(name, ()))))[:8])
                raise FacetuiError(f"no picture has {name}={value}" + (f"; there are {some}" if some else ""))
        return np.asarray(is_known & (np.logical_or.reduce(hits) == (sign == "=")))

    def _as_numbers(self, name: str) -> Floats | None:
        require_attribute(name, self.names)
        if name not in self.given and self.measure:
            return self.measure(name)
        texts = self.given[name]
        of_text = {text: _number(text) for text in set(texts)}
        if any(text and math.isnan(number) for text, number in of_text.items()):
            return None
        return np.array([of_text[text] for text in texts])


def require_attribute(name: str, known: Iterable[str]) -> None:
    if composed(name) not in (names := list(known)):
        there = f"there are {', '.join(names)}" if names else "these data have none"
        raise FacetuiError(f"there is no attribute {name!r}; {there}; {_HOW}")


def parse_grouping(request: str, known: Sequence[str]) -> tuple[str, list[float]]:
    """The attribute, and the edges of its ranges if any were given."""
    name, _, text = composed(request).rpartition(":")
    if composed(request) in known or not name:
        require_attribute(composed(request), known)
        return composed(request), []
    require_attribute(name, known)
    edges = list(map(_number, text.split(",")))
    if not (all(map(math.isfinite, edges)) and edges == sorted(set(edges)) and len(edges) < MAX_GROUPS):
        raise FacetuiError(f"--by {request} needs rising numbers after the colon, like {name}:20,40")
    return name, edges


def _number(text: str) -> float:
    with suppress(ValueError):
        return float(text.replace(",", "."))  # a spreadsheet may write a decimal comma
    return math.nan


def _are_many(numbers: Floats) -> bool:
    return len(np.unique(numbers[~np.isnan(numbers)])) > _MOST_NUMBERS


def _quartiles(numbers: Floats) -> list[float]:
    """Rounded, so that a group's name says exactly what it holds."""
    known = numbers[np.isfinite(numbers)]
    quartiles = np.quantile(known, [0.25, 0.5, 0.75]).tolist() if len(known) else [0]
    spread = quartiles[-1] - quartiles[0] or 1
    return sorted({round(each, 1 - math.floor(math.log10(spread))) for each in quartiles})


def _ranges(name: str, numbers: Floats, edges: list[float]) -> Grouping:
    """Each holds its lower edge. Those that are empty are left out."""
    titles = [
        f"under {edges[0]:.15g}",
        *(f"{low:.15g} to {high:.15g}" for low, high in pairwise(edges)),
        f"{edges[-1]:.15g} and over",
    ]
    is_known, groups = ~np.isnan(numbers), np.full(len(numbers), -1)
    used, groups[is_known] = np.unique(np.digitize(numbers[is_known], edges), return_inverse=True)
    return Grouping(name, [titles[each] for each in used], groups)
