"""Conditions on attributes, as --enroll-where and --test-where take them."""

import re
from typing import NamedTuple

from facetui.engine.core.settings import Kind

_CONDITION = re.compile(r"([^<>=!]+?)\s*(!=|<=|>=|=|<|>)\s*(.*)", re.DOTALL)


class Condition(NamedTuple):
    attribute: str
    sign: str
    values: list[str]  # any one of which will do


def parse_conditions(text: str) -> list[Condition]:
    """`pose=left,right,age<30` is two, which must both hold. Any other text is a ValueError."""
    conditions: list[Condition] = []
    for part in map(str.strip, text.split(",")):
        if match := _CONDITION.fullmatch(part):
            conditions.append(Condition(match[1], match[2], [match[3]]))
        elif conditions and conditions[-1].sign in ("=", "!="):
            conditions[-1].values.append(part)
        else:
            raise ValueError(text)
    for each in conditions:
        if each.sign not in ("=", "!="):
            float(each.values[0])
    return conditions


def _checked(text: str) -> str:
    parse_conditions(text)
    return text


WHERE = Kind(
    "A=V", "conditions like pose=frontal, pose=left,right or 'age>=20,age<30'", _checked, repeats=True
)
