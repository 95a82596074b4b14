"""Clustering and searching the faces of photos, collections and embeddings."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from facetui.api.arguments import Notice, Pictures, each_of, name_of, require_read, tell, unlabelled, warn
from facetui.api.scanning import named_datasets, require_name_source
from facetui.engine.collection import clustering
from facetui.engine.collection.clustering import Clustering
from facetui.engine.collection.finding_faces import FaceFinder, ScannedPhoto
from facetui.engine.collection.given_names import given_names
from facetui.engine.collection.reading import read_table
from facetui.engine.collection.search import FALSE_MATCHES, Search, search
from facetui.engine.collection.settings import DEFAULT_METHOD, CollectionSettings, recipe_for
from facetui.engine.collection.shortlist import search_by_codes
from facetui.engine.collection.table import FaceTable
from facetui.engine.core.arrays import Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import StrPath, absolute
from facetui.engine.core.progress import Progress, silent
from facetui.engine.core.threads import own_threads
from facetui.engine.data.collection_file import is_collection
from facetui.engine.data.dataset import Dataset, sources
from facetui.engine.data.embeddings import holds_embeddings, read_embeddings
from facetui.engine.data.folders import Skipped
from facetui.engine.data.samples import Sample, Source, source_name
from facetui.engine.embedders.interface import require_one_length

__all__ = ["Clustering", "Search", "cluster", "contact_sheet", "find", "require_strictness"]

_ON_A_SHEET = 1000
_STRICTNESS = (0.5, 2)


@own_threads()
def cluster(
    pictures: Pictures,
    *,
    strictness: float = 1,
    names: str = "auto",
    person: str | None = None,
    progress: Progress = silent,
    notice: Notice = warn,
    **recipe: Any,
) -> Clustering:
    """Who is the same person. A `strictness` above 1 splits more, and one below merges more.

    Further keywords are the recipe's options. The method is a collection's own, or else `deep`.
    """
    require_strictness(strictness)
    require_name_source(names)
    table = _Inputs(pictures, recipe, progress, notice).table(names, person)
    return clustering.cluster(table, strictness, progress)


@own_threads()
def find(
    pictures: Pictures,
    like: Pictures | None = None,
    *,
    name: str | int | None = None,
    top: int | None = None,
    false_matches: float = FALSE_MATCHES,
    names: str = "auto",
    person: str | None = None,
    progress: Progress = silent,
    notice: Notice = warn,
    **recipe: Any,
) -> Search:
    """The faces of the person in the pictures `like`, or of the one with this `name`; or the `top` faces."""
    if (like is None) == (name is None):
        raise FacetuiError("say whom to find, by either --like IMAGE or --as NAME")
    if top is not None and top < 1:
        raise FacetuiError(f"--top must be at least 1, not {top}")
    if not 0 < false_matches < math.inf:
        raise FacetuiError(f"--false-matches must be a number above 0, not {false_matches}")
    require_name_source(names)
    inputs = _Inputs(pictures, recipe, progress, notice)
    examples = None if like is None else inputs.examples(like)
    if (collection := inputs.lone_collection) and (
        found := search_by_codes(
            collection, name_of(name) if examples is None else examples, top, false_matches
        )
    ):
        return found
    table = inputs.table(names, person)
    if examples is None:
        examples, rows = table, table.labels.require_rows_of(name_of(name))
    else:
        rows = np.flatnonzero(examples.is_main)
        require_one_length([each.embeddings for each in (table, examples) if len(each)])
    return search(table, examples, rows, is_person=like is None, top=top, false_matches=false_matches)


def contact_sheet(found: Search) -> list[Pixels]:
    """The faces that were found, up to a limit. Those that do not match are dimmed."""
    faces = []
    for row, is_match in zip(found.rows[:_ON_A_SHEET].tolist(), found.is_match, strict=False):
        if (face := found.table.thumbnail(row)) is not None:
            faces.append(face if is_match else face // 2)
    return faces


def require_strictness(strictness: float) -> None:
    least, most = _STRICTNESS
    if not least <= strictness <= most:
        raise FacetuiError(f"--strictness must be from {least} to {most}, not {strictness}")


class _Inputs:
    """Pictures, data sets, collections and files of embeddings, whose faces must all come of one recipe."""

    def __init__(
        self, pictures: Pictures, options: dict[str, Any], progress: Progress, notice: Notice
    ) -> None:
        self._progress, self._notice = progress, notice
        if not (inputs := each_of(pictures)):
            raise FacetuiError("no picture was given; give at least one")
        self._collections: list[StrPath] = []
        self._arrays = []
        self._pictures: list[Source] = []
        for each in inputs:
            if not isinstance(each, np.ndarray) and is_collection(each):
                self._collections.append(each)
            elif not isinstance(each, np.ndarray) and holds_embeddings(each):
                self._arrays.append(read_embeddings(each, labelled=False))
            else:
                self._pictures.append(each)
        stored = [CollectionSettings.read(each) for each in self._collections]
        if len({(each.recipe.essential(), each.weights_sha256) for each in stored}) > 1:
            raise FacetuiError(
                "these collections were made by different recipes, so their faces do not compare"
            )
        self._settings = stored[0] if stored else None
        self._recipe = recipe_for(self._settings, options)
        methods = {each.method for each in self._arrays}
        if options.get("method") and (other := methods - {None, self._recipe.method}):
            raise FacetuiError(
                f"the embeddings were made with --method {other.pop()}, not {self._recipe.method}"
            )
        self._is_method_known = methods <= {self._recipe.method} or bool(options.get("method"))
        if len(methods) > 1 or stored or self._pictures:
            self._require_known_method()

    @property
    def lone_collection(self) -> StrPath | None:
        is_alone = len(self._collections) == 1 and not (self._arrays or self._pictures)
        return self._collections[0] if is_alone else None

    def table(self, names: str, person: str | None) -> FaceTable:
        parts = [read_table(each) for each in self._collections]
        # `embed` may have taken crops whole, which only `deep` frames as it does photos.
        is_deep = self._is_method_known and self._recipe.method == DEFAULT_METHOD
        for each in self._arrays:
            table = FaceTable.of_embeddings(self._recipe if is_deep else None, each)
            if names != "none" and any(each.people):
                listed = Dataset(each.name, each.name, tuple(map(Sample, table.images, each.people)))
                table = _named(table, [listed], names)
            parts.append(table)
        if self._pictures:
            paths = [each for each in self._pictures if not isinstance(each, np.ndarray)]
            datasets = named_datasets(paths, names, person, self._notice)
            parts.append(_named(self._scanned(self._pictures)[0], datasets, names))
        return FaceTable.joined(parts)

    def examples(self, pictures: Pictures) -> FaceTable:
        """Each must have a clear main face."""
        self._require_known_method()
        table, photos = self._scanned(each_of(pictures))
        for image, photo in zip(table.images, photos, strict=True):
            if not photo.faces:
                raise FacetuiError(f"no face was found in {image}; give a clearer example")
            if not photo.has_main_face:
                raise FacetuiError(
                    f"{image} has several faces and no clear main one; crop it to the one to find"
                )
        return table

    @cached_property
    def _finder(self) -> FaceFinder:
        return FaceFinder.of(self._recipe, self._settings)

    def _scanned(self, pictures: list[Source]) -> tuple[FaceTable, list[ScannedPhoto]]:
        datasets = unlabelled(pictures)
        listed = (each for dataset in datasets for each in sources(dataset))
        # A photo that two inputs name is still one photo.
        files = list(
            {id(each) if isinstance(each, np.ndarray) else absolute(each): each for each in listed}.values()
        )
        results = [each for part in self._finder.scan(files, self._progress) for each in part]
        unread = [each for each in results if isinstance(each, Skipped)]
        require_read(datasets, unread)
        tell(self._notice, [*(each for dataset in datasets for each in dataset.skipped), *unread])
        images = [
            source_name(file)
            for file, each in zip(files, results, strict=True)
            if not isinstance(each, Skipped)
        ]
        photos = [each for each in results if not isinstance(each, Skipped)]
        return FaceTable.of_photos(self._recipe, images, photos), photos

    def _require_known_method(self) -> None:
        if not self._is_method_known:
            raise FacetuiError(
                "to compare these embeddings with other faces, say with --method what made them"
            )


def _named(table: FaceTable, datasets: list[Dataset], names: str) -> FaceTable:
    found = (given_names(table, each, trusted=names == "layout") for each in datasets)
    return replace(
        table, labels=table.labels.with_names({row: name for each in found for row, name in each.items()})
    )
