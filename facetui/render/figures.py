"""Numbers as people read them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from facetui.engine.evaluation.titles import NOT_RATES
from facetui.engine.evaluation.titles import TITLES as TITLES


def percent(rate: float | None) -> str:
    """With as many decimals as it takes for a rate that is not 0 or 100% not to look it."""
    if rate is None:
        return "-"
    decimals = 1
    while 0 < min(rate, 1 - rate) < 10 ** -(decimals + 2) and decimals < 6:
        decimals += 1
    return f"{100 * rate:.{decimals}f}%"


def distance(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if 10_000 <= abs(value) < 1e12 else f"{value + 0.0:#.4g}".rstrip(".")


def threshold(value: float) -> str:
    """In full, so that typing it gives the same counts."""
    return repr(value + 0.0).removesuffix(".0")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{1000 * seconds:.0f} ms" if seconds >= 0.01 else f"{1000 * seconds:.2g} ms"


def timing(train_seconds: float | None, query_seconds: float | None) -> str:
    training = "" if train_seconds is None else f"{duration(train_seconds)} to train, "
    return f"{training}{duration(query_seconds)} a face"


def first_few(items: Sequence[str], most: int) -> str:
    """A list in words, such as "a, b and 3 more"."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def people(count: int) -> str:
    return counted(count, "person", "people")


def with_interval(summary: Mapping[str, Any], key: str) -> str:
    """A figure of `Evaluation.summary`, with its 95% interval if it has one."""
    if key in NOT_RATES:
        return distance(summary.get(key))
    return rate_and_interval(summary.get(key), summary["intervals"].get(key), " to ")


def rate_and_interval(rate: float | None, interval: Sequence[float] | None, between: str = "-") -> str:
    """By default, short enough for a table's cell."""
    spread = f" ({percent(interval[0]).rstrip('%')}{between}{percent(interval[1])})" if interval else ""
    return percent(rate) + spread


def mean_and_error(summary: Mapping[str, Any]) -> str:
    """The folds' pair accuracy, as papers print it."""
    return f"{100 * summary['pair_accuracy']:.2f} ± {100 * summary['pair_accuracy_error']:.2f}%"


def short_path(path: str) -> str:
    """The folder and the file, which is enough to tell pictures apart."""
    return "/".join(path.replace(os.sep, "/").split("/")[-2:])


def file_name(path: str) -> str:
    return short_path(path).rpartition("/")[2]
