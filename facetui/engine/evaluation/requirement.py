"""A bar for results to clear, such as rank1>=0.95."""

import math
import operator
import re
from decimal import Decimal
from typing import NamedTuple, Self

from facetui.engine.core.errors import FacetuiError
from facetui.engine.evaluation.result import Evaluation
from facetui.engine.evaluation.titles import NOT_RATES

_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(r"\s*([a-z][\w.-]*)\s*([<>]=?)\s*(\d*\.?\d+(?:e-?\d+)?)(%?)\s*")


class Requirement(NamedTuple):
    figure: str
    sign: str
    bar: float

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := _FORM.fullmatch(text.lower())):
            raise FacetuiError(
                f"--require {text!r} is not like 'rank1>=0.95'; quote it, since > is the shell's"
            )
        figure, sign, number, percent = match.groups()
        bar = float(number)
        if percent:  # in decimal, or 0.7% would fall just short of 0.007
            bar = float(Decimal(repr(bar)) / 100)
        if not math.isfinite(bar) or (bar > 1 and figure not in NOT_RATES):
            raise FacetuiError(f"--require {text!r} is above 1; rates are fractions, so write 0.95 or 95%")
        return cls(re.sub(r"^rank[-_]", "rank", figure), sign, bar)

    def __str__(self) -> str:
        return f"{self.figure}{self.sign}{self.bar:g}"

    def shortfall(self, result: Evaluation) -> str | None:
        """How `result` misses the bar, or None if it clears it. A figure that cannot be shown misses."""
        if result.rankings is not None and re.fullmatch(r"rank[1-9]\d{0,8}", self.figure):
            value = result.rankings.rank_rate(int(self.figure.removeprefix("rank")))
        elif self.figure in result.figures:
            value = result.figures[self.figure]
        else:
            known = ", ".join(result.figures)
            raise FacetuiError(f"--require names {self.figure!r}, but the figures here are {known}")
        if value is None:
            return f"{result.title} misses {self}: these trials cannot show {self.figure}"
        return (
            None if _OPERATORS[self.sign](value, self.bar) else f"{result.title} misses {self}: {value:.6g}"
        )
