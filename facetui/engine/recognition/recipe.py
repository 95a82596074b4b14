"""The recipe: every choice that decides what a model learns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import MAX_COMPONENTS, MAX_RECIPES
from facetui.engine.core.settings import (
    POSITIVE,
    SHARE,
    SIZE,
    SWITCH,
    Settings,
    Size,
    alternatives,
    number,
    one_of,
    option,
    whole,
)
from facetui.engine.recognition.methods import METHODS

DEFAULT_COMPONENTS = 50
NORMALIZATIONS = ("unit", "none", "stretch", "standard", "equalize", "tan-triggs")

_ON_COEFFICIENTS = ("eigenfaces", "network", "fisherfaces")
_RATE = number("a fraction between 0 and 1, such as 0.05", lambda value: 0 < value < 1)
_DISTANCE = number("a distance")


@dataclass(frozen=True)
class Recipe(Settings):
    method: str = option("gradient", one_of(METHODS), "The recogniser.")
    size: Size = option(Size(64, 64), SIZE, "Every face is resized to this.")
    crop: str = option("auto", one_of(("auto", "always", "never")), "Cut each picture to its main face.")
    normalize: str = option(
        "unit", one_of(NORMALIZATIONS), "How brightness is evened out.", ("ssd", *_ON_COEFFICIENTS)
    )
    mask: bool = option(False, SWITCH, "Fade the edges of each face with a Gaussian.")
    mask_width: float = option(0.25, POSITIVE, "The mask's sigma, as a share of each side.")
    components: int | None = option(
        None,
        whole(1, MAX_COMPONENTS),
        f"Eigenfaces to keep; {DEFAULT_COMPONENTS} if unset.",
        _ON_COEFFICIENTS,
    )
    variance: float | None = option(
        None, SHARE, "Or keep enough eigenfaces for this share of the variance.", _ON_COEFFICIENTS
    )
    drop: int = option(0, whole(0, MAX_COMPONENTS), "Ignore this many leading eigenfaces.", ("eigenfaces",))
    whiten: bool = option(False, SWITCH, "Give every coefficient unit variance.", ("eigenfaces",))
    distance: str = option(
        "mse", one_of(("mse", "cosine")), "How coefficients are compared.", ("eigenfaces",)
    )
    hidden: int | None = option(
        None, whole(1, 4096), "Hidden units; if unset 12, or more for many people.", ("network",)
    )
    epochs: int = option(1500, whole(1, 1_000_000), "Passes over the training faces.", ("network",))
    learning_rate: float = option(0.1, POSITIVE, "The step of back-propagation.", ("network",))
    stranger_rate: float = option(0.05, _RATE, "The share of strangers' pictures that may be let in.")
    threshold: float | None = option(None, _DISTANCE, "Name a face up to this distance; calibrated if unset.")
    verify_threshold: float | None = option(
        None, _DISTANCE, "Accept a claimed name up to this distance; calibrated if unset."
    )
    seed: int = option(0, whole(0, 2**32 - 1), "Fixes every random choice.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.components is not None and self.variance is not None:
            raise FacetuiError("give --components or --variance, not both")

    @property
    def label(self) -> str:
        """A short name: the method, and whatever is not the default."""
        changed = (f"{each.name}={text}" for each, text in self.changes() if each.name != "method")
        return " ".join([self.method, *changed])

    def essential(self) -> "Recipe":
        """This recipe without the options that cannot change its method's answers."""
        idle = (each for each in self.options() if each.methods and self.method not in each.methods)
        return replace(self, **{each.name: each.default for each in idle})


def combinations(options: Mapping[str, Any]) -> list[Recipe]:
    """A recipe for each combination of the values, leaving out those that repeat an earlier one's answers."""
    size = options.get("size")
    is_one_size = isinstance(size, tuple) and not any(isinstance(each, tuple | str) for each in size)
    choices = [
        [value] if name == "size" and is_one_size else alternatives(value) for name, value in options.items()
    ]
    if (count := math.prod(map(len, choices))) > MAX_RECIPES:
        raise FacetuiError(
            f"these lists make {count:,} recipes; keep to {MAX_RECIPES:,}, or use `facetui sweep`"
        )
    recipes: dict[Recipe, Recipe] = {}
    for values in product(*choices):
        recipe = Recipe.of(dict(zip(options, values, strict=True)))
        recipes.setdefault(recipe.essential(), recipe)
    return list(recipes) if len(recipes) > 1 else list(recipes.values())
