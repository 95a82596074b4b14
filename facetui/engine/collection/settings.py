"""How a collection's embeddings were made. All its faces must be made alike, or they would not compare."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.filekinds import Kind
from facetui.engine.core.paths import StrPath, resolve
from facetui.engine.data.collection_file import read_settings, transaction
from facetui.engine.data.sources import kind_at
from facetui.engine.recognition.recipe import Recipe

DEFAULT_METHOD = "deep"


class CollectionSettings(NamedTuple):
    recipe: Recipe
    weights_sha256: str | None

    @classmethod
    def read(cls, collection: StrPath) -> Self:
        with transaction(collection) as database:
            values: dict[str, Any] = read_settings(database)
        if not isinstance(values.get("recipe"), dict) or "method" not in values["recipe"]:
            raise FacetuiError(
                f"{os.fspath(collection)} is damaged: it does not say by which method it was made"
            )
        return cls(Recipe.from_file(values["recipe"]), values.get("weights_sha256"))

    def to_json(self) -> dict[str, Any]:
        return {"recipe": self.recipe.to_json(), "weights_sha256": self.weights_sha256}


def recipe_for(stored: CollectionSettings | None, options: Mapping[str, Any]) -> Recipe:
    """The one that the options ask for. Beside a collection, they may only repeat what it has."""
    given = {name: value for name, value in options.items() if value is not None}
    if stored is None:
        return Recipe.of({"method": DEFAULT_METHOD} | given)
    Recipe.require_known(given)
    mend = "for another, scan it into a new collection, which takes over its names"
    try:
        recipe = stored.recipe.confirmed(given.pop("method", None), given.pop("provider", None))
    except FacetuiError:
        Recipe.of(options)  # if an option is wrong in itself, that is the message
        raise FacetuiError(f"the collection was made with --method {stored.recipe.method}; {mend}") from None
    if replace(recipe, **given).essential() != recipe.essential():
        raise FacetuiError(f"the collection was made with the recipe {recipe.label}; {mend}")
    return recipe


def require_collection(path: StrPath) -> None:
    if (kind := kind_at(resolve(path))) is Kind.COLLECTION:
        return
    mend = "make one with `facetui scan PHOTOS -o NAME.faces`, which changes no photo and keeps their labels"
    raise FacetuiError(f"{os.fspath(path)} is {kind.noun}, not a collection; {mend}")
