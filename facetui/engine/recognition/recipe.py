"""The recipe: every choice that decides what a model learns. Each step of the pipeline declares its own."""

import math
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Self

from facetui.engine.alignment.settings import AlignmentSettings
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import MAX_RECIPES
from facetui.engine.core.settings import Kind, Option, Settings, alternatives, number, option, whole
from facetui.engine.embedders.registry import EMBEDDERS, FILE_PREFIXES, PYTHON_PREFIX, plug_ins
from facetui.engine.embedders.settings import OWN, EmbedderSettings
from facetui.engine.recognition.methods import METHODS, OWN_MODEL, Method
from facetui.engine.recognition.projections.settings import ProjectionSettings

_PREFIXES = (*FILE_PREFIXES, PYTHON_PREFIX)
_OWN_FORMS = "onnx:FILE, hf:OWNER/REPO/FILE, python:MODULE:FUNCTION or an installed plug-in"
_METHOD = Kind(
    "|".join([*METHODS, "..."]),
    f"one of {', '.join(METHODS)}; or {_OWN_FORMS}",
    lambda text: text.lower() if text.lower() in METHODS else text,
    tuple(METHODS),
)
_RATE = number("a fraction between 0 and 1, such as 0.05", lambda value: 0 < value < 1)
_DISTANCE = number("a distance")


@dataclass(frozen=True)
class _MethodChoice(Settings):
    method: str = option("gradient", _METHOD, f"The recogniser, which may be {_OWN_FORMS}.")


@dataclass(frozen=True)
class Recipe(ProjectionSettings, EmbedderSettings, AlignmentSettings, _MethodChoice):
    stranger_rate: float | None = option(
        None, _RATE, "The share of strangers' pictures that may be let in; if unset 0.05, or 0.01 for deep."
    )
    threshold: float | None = option(None, _DISTANCE, "Name a face up to this distance; calibrated if unset.")
    verify_threshold: float | None = option(
        None, _DISTANCE, "Accept a claimed name up to this distance; calibrated if unset."
    )
    seed: int = option(0, whole(0, 2**32 - 1), "Fixes every random choice.")

    function: Callable[..., Any] | None = field(default=None, repr=False)
    """The embedder, if a program passed one as the method."""
    stored_method: str | None = field(default=None, repr=False, compare=False)
    """A method that only a file has named. Code is never imported on a file's word."""

    def __post_init__(self) -> None:
        if callable(function := self.method):
            object.__setattr__(self, "function", function)
            object.__setattr__(self, "method", _name_of_function(function))
        keywords: object = self.keywords
        if isinstance(keywords, Mapping):
            object.__setattr__(self, "keywords", shlex.join(f"{k}={v}" for k, v in keywords.items()) or None)
        super().__post_init__()
        if not self.method.startswith(PYTHON_PREFIX):
            object.__setattr__(self, "function", None)
        if self.is_own_model and not self.method.startswith(_PREFIXES) and not self.is_unconfirmed:
            _require_plug_in(self.method)
        # A value that only repeats the method's default is no change, and must not lengthen the label.
        if self.stranger_rate == self.traits.stranger_rate:
            object.__setattr__(self, "stranger_rate", None)
        if self.detector == self._default_detector:
            object.__setattr__(self, "detector", None)

    @classmethod
    def from_file(cls, values: Mapping[str, Any]) -> Self:
        """A stored recipe. It may have been written on a machine with another kind of processor."""
        cls.require_known(values)
        stored: dict[str, Any] = {**values, "provider": None, "stored_method": str(values["method"])}
        return cls(**stored)

    def confirmed(self, method: str | Callable[..., Any] | None, provider: str | None) -> "Recipe":
        """A stored recipe, with what its user has said of the method and of where to run it.

        Naming the method allows its code to be imported, or says where its file of weights now lies.
        """
        if method is None:
            return replace(self, provider=provider or self.provider)
        named = Recipe.of({"method": method})
        is_moved_file = named.method.startswith(FILE_PREFIXES) and self.method.startswith(FILE_PREFIXES)
        is_its_function = named.function is not None and self.is_unconfirmed
        if not (named.method == self.method or is_moved_file or is_its_function):
            raise FacetuiError(f"the model was made with {self.method}, so --method cannot be {named.method}")
        confirmed = replace(self, method=named.method, function=named.function, stored_method=None)
        return confirmed.confirmed(None, provider)

    @property
    def traits(self) -> Method:
        return METHODS.get(self.method, OWN_MODEL)

    @property
    def is_own_model(self) -> bool:
        return self.method not in METHODS

    @property
    def is_unconfirmed(self) -> bool:
        """Whether its method is code that a file has named and the user has not."""
        is_code = self.is_own_model and not self.method.startswith(FILE_PREFIXES)
        return is_code and self.method == self.stored_method

    @property
    def stranger_rate_in_force(self) -> float:
        return self.stranger_rate or self.traits.stranger_rate

    @property
    def detector_in_force(self) -> str:
        return self.detector or self._default_detector

    @property
    def _default_detector(self) -> str:
        return "yunet" if self.aligns_by_landmarks else "trained"

    @property
    def aligns_by_landmarks(self) -> bool:
        """Whether its embedder is given colour faces, aligned apart from the grey ones that are shown."""
        return self.align if self.traits.embedder is None else EMBEDDERS[self.traits.embedder].in_colour

    @property
    def alignment_key(self) -> tuple[object, ...]:
        """Recipes with one key get the same grey faces from a picture."""
        return self.size, self.crop, self.detector_in_force

    @property
    def embedder_key(self) -> tuple[object, ...]:
        """Recipes with one key give a face the same embedding."""
        values = (getattr(self, each.name) for each in EmbedderSettings.options() if self.responds_to(each))
        return self.traits.embedder or self.method, self.function, *values

    @property
    def label(self) -> str:
        """A short name: the method, and whatever is not the default."""
        changed = (f"{each.name}={text}" for each, text in self.changes() if each.name != "method")
        return " ".join([self.method, *changed])

    def to_json(self) -> dict[str, Any]:
        in_force = {"stranger_rate": self.stranger_rate_in_force, "detector": self.detector_in_force}
        return super().to_json() | in_force

    def require_pairs(self) -> None:
        """Refuse a method that cannot compare two pictures."""
        if self.traits.is_classifier:
            raise FacetuiError(
                f"the {self.method} knows only the people it was trained on, so it cannot compare two "
                "pictures; verify against a name, or use another --method"
            )

    def responds_to(self, option: Option) -> bool:
        """Whether an option can change this method's answers."""
        return not option.methods or (OWN if self.is_own_model else self.method) in option.methods

    def essential(self) -> "Recipe":
        """This recipe without the options that cannot change its method's answers."""
        idle = (each for each in self.options() if not self.responds_to(each))
        return replace(self, **{each.name: each.default for each in idle})


def combinations(options: Mapping[str, Any]) -> list[Recipe]:
    """A recipe for each combination of the values, leaving out those that repeat an earlier one's answers."""
    choices = [values_of(name, value) for name, value in options.items()]
    if (count := math.prod(map(len, choices))) > MAX_RECIPES:
        raise FacetuiError(
            f"these lists make {count:,} recipes; keep to {MAX_RECIPES:,}, or use `facetui sweep`"
        )
    recipes: dict[Recipe, Recipe] = {}
    for values in product(*choices):
        recipe = Recipe.of(dict(zip(options, values, strict=True)))
        recipes.setdefault(recipe.essential(), recipe)
    return _told_apart(list(recipes)) if len(recipes) > 1 else list(recipes.values())


def values_of(name: str, value: Any) -> list[Any]:
    """The alternatives that were given for an option."""
    if name in ("method", "keywords") and isinstance(value, str):
        return list(value.split(","))  # a colon in these is no range
    is_one_size = isinstance(value, tuple) and not any(isinstance(each, tuple | str) for each in value)
    return [value] if name.endswith("size") and is_one_size else alternatives(value)


def _told_apart(recipes: list[Recipe]) -> list[Recipe]:
    """Different functions may have one name, as lambdas do. The later ones get a number."""
    namesakes: dict[str, list[object]] = {}
    numbered = []
    for recipe in recipes:
        functions = namesakes.setdefault(recipe.method, [])
        if recipe.function not in functions:
            functions.append(recipe.function)
        place = functions.index(recipe.function)
        numbered.append(replace(recipe, method=f"{recipe.method}#{place + 1}") if place else recipe)
    return numbered


def _name_of_function(function: Callable[..., Any]) -> str:
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{PYTHON_PREFIX}{named.__module__}:{named.__qualname__}"


def _require_plug_in(name: str) -> None:
    if name in (installed := plug_ins()):
        return
    if name.lower().endswith(".onnx"):
        raise FacetuiError(f"--method takes a network's file after a prefix; write onnx:{name}")
    known = ", ".join([*METHODS, *installed])
    raise FacetuiError(f"--method must be one of {known}; or {_OWN_FORMS}, not {name!r}")
