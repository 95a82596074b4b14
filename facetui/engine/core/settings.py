"""Settings declared once, as dataclass fields, for the command line, the workbench's forms and files."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, Self, TypeVar

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import MAX_FACE_SIDE, MIN_FACE_SIDE

T = TypeVar("T")


class Size(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


class Kind(NamedTuple):
    """The values that a setting takes. `parse` raises ValueError for any other text."""

    metavar: str
    expected: str
    parse: Callable[[str], Any]
    choices: tuple[str, ...] = ()
    repeats: bool = False  # on the command line, as if its values were joined by commas


def _checked(value: T, valid: bool) -> T:
    if not valid:
        raise ValueError(value)
    return value


def one_of(choices: Collection[str]) -> Kind:
    return Kind(
        "|".join(choices),
        f"one of {', '.join(choices)}",
        lambda text: _checked(text.lower(), text.lower() in choices),
        tuple(choices),
    )


def whole(least: int, most: int) -> Kind:
    expected = f"a whole number from {least} to {most:,}"
    return Kind("N", expected, lambda text: _checked(int(text), least <= int(text) <= most))


def number(expected: str, valid: Callable[[float], bool] = math.isfinite) -> Kind:
    return Kind("F", expected, lambda text: _checked(float(text), valid(float(text))))


def _parse_size(text: str) -> Size:
    width, height = map(int, re.split("[xX,]", text))
    return _checked(Size(width, height), all(MIN_FACE_SIDE <= n <= MAX_FACE_SIDE for n in (width, height)))


_ON_OFF = one_of(("off", "on"))
SWITCH = _ON_OFF._replace(parse=lambda text: _ON_OFF.parse(text) == "on")
FLAG = SWITCH._replace(metavar="")  # on the command line, it is on by being there
SIZE = Kind("WxH", f"a size like 64x64, each side from {MIN_FACE_SIDE} to {MAX_FACE_SIDE}", _parse_size)
SHARE = number("a fraction above 0 and at most 1", lambda value: 0 < value <= 1)
POSITIVE = number("a number above 0", lambda value: 0 < value < math.inf)


def as_text(value: object) -> str:
    """A setting's value as it is typed."""
    value = _plain(value)
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple | list) and not isinstance(value, Size):
        return ",".join(map(str, value))
    return str(value)


def alternatives(value: object) -> list[Any]:
    """The values in a list, a range, or text like `10,20` and `1:40:5` (first, last, step). Else, the one."""
    if isinstance(value, str):
        return [each for part in value.split(",") for each in _expanded(part)]
    value = _plain(value)
    if isinstance(value, list | tuple | range) and not value:
        raise FacetuiError("a list of values is empty; give at least one")
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _plain(value: object) -> object:
    """A numpy array or scalar as Python's own, without importing numpy."""
    return value.tolist() if hasattr(value, "tolist") else value


def _expanded(text: str) -> Sequence[object]:
    if ":" not in text:
        return [text]
    match = re.fullmatch(r"\s*(\d{1,5}):(\d{1,5})(?::([1-9]\d{0,4}))?\s*", text)
    if not match or int(match[1]) > int(match[2]):
        raise FacetuiError(f"{text!r} is not a rising range of whole numbers, like 1:40 or 10:100:10")
    return range(int(match[1]), int(match[2]) + 1, int(match[3] or 1))


class Option(NamedTuple):
    name: str
    default: Any
    kind: Kind
    help: str
    methods: tuple[str, ...]  # those whose answers it changes; empty for all

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def read(self, value: object) -> Any:
        """Check a value, given as text or as itself. None stands for the default."""
        if value is None:
            return self.default
        try:
            return self.kind.parse(as_text(value).strip())
        except ValueError:
            raise FacetuiError(f"{self.flag} must be {self.kind.expected}, not {as_text(value)!r}") from None


def option(default: T, kind: Kind, help: str, methods: tuple[str, ...] = ()) -> T:
    return field(default=default, metadata={"kind": kind, "help": help, "methods": methods})


@dataclass(frozen=True)
class Settings:
    """A frozen value whose options, the fields made by `option`, are checked as it is built."""

    def __post_init__(self) -> None:
        for each in self.options():
            object.__setattr__(self, each.name, each.read(getattr(self, each.name)))

    @classmethod
    def options(cls) -> list[Option]:
        return [Option(each.name, each.default, **each.metadata) for each in fields(cls) if each.metadata]

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        cls.require_known(values)
        return cls(**values)

    @classmethod
    def require_known(cls, values: Mapping[str, Any]) -> None:
        known = [each.name for each in cls.options()]
        if unknown := [name for name in values if name not in known]:
            raise FacetuiError(f"there is no option {unknown[0]!r}; the options are {', '.join(known)}")

    def responds_to(self, option: Option) -> bool:
        """Whether an option can have any effect, given the others."""
        return True

    def changes(self) -> list[tuple[Option, str]]:
        """The options that differ from their defaults, with their values as typed."""
        values = ((each, getattr(self, each.name)) for each in self.options())
        return [(each, as_text(value)) for each, value in values if value != each.default]

    def arguments(self) -> list[str]:
        """The command-line words that give these settings."""
        words = []
        for each, text in self.changes():
            words += [each.flag] if each.kind is FLAG else [each.flag, text]
        return words

    def spelt_out(self) -> str:
        """Every option that has a value, defaults too."""
        return " ".join(
            f"{name}={as_text(value)}" for name, value in self.to_json().items() if value is not None
        )

    def to_json(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in self.options()}
        return {name: as_text(value) if isinstance(value, tuple) else value for name, value in values.items()}
