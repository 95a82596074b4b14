"""Making a collection, keeping it up to date, and getting a data set out of it."""

import os
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from facetui.api.arguments import Notice, Pictures, each_of, tell, warn
from facetui.engine.collection import scanning
from facetui.engine.collection.codes import update_codes
from facetui.engine.collection.settings import CollectionSettings, recipe_for, require_collection
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.outputs import OutputKind, check_output
from facetui.engine.core.paths import StrPath, absolute
from facetui.engine.core.progress import Progress, silent
from facetui.engine.core.threads import own_threads
from facetui.engine.data import collection_file
from facetui.engine.data.dataset import Dataset, open_dataset
from facetui.engine.data.folders import Skipped
from facetui.engine.embedders.remote import on_executor

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from facetui.engine.collection.finding_faces import FaceFinder

NAME_SOURCES = ("auto", "layout", "none")


class Scan(NamedTuple):
    """What a scan did, in photos; and what the collection now holds."""

    collection: str
    method: str
    added: int
    changed: int
    moved: int
    missing: int
    unchanged: int
    forgotten: int  # passed over, since they showed only someone who was forgotten
    names_taken: int  # faces that got a name from their list or folder
    photos: int
    faces: int
    named_faces: int
    people: int
    skipped: list[Skipped]

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"skipped": [each._asdict() for each in self.skipped]}


@own_threads()
def scan(
    pictures: Pictures,
    collection: StrPath,
    *,
    names: str = "auto",
    person: str | None = None,
    executor: "Executor | None" = None,
    progress: Progress = silent,
    notice: Notice = warn,
    **recipe: Any,
) -> Scan:
    """Add every face in these photos to a collection, and check the photos that it has already.

    Further keywords are the recipe's options, which a collection keeps. The default method is `deep`.
    With an `executor`, its workers read and embed the photos.
    """
    require_name_source(names)
    given = each_of(pictures)
    inputs = [each for each in given if isinstance(each, str | os.PathLike)]
    if len(inputs) < len(given):
        raise FacetuiError(
            "a collection refers to photos by their paths, so it cannot take arrays; save them first"
        )
    check_output(collection, OutputKind.COLLECTION, inputs)
    exists = collection_file.is_collection(collection)
    if not (inputs or exists):
        raise FacetuiError("no picture was given; give at least one")
    datasets = [open_dataset(each, labelled=False) for each in inputs]
    named = cache(lambda: named_datasets(inputs, names, person, notice))
    if person or any(each.samples[0].attributes for each in datasets):
        datasets += named()  # so a wrong pattern fails at once, and a list's names are not kept as attributes
    settings = CollectionSettings.read(collection) if exists else None
    chosen = recipe_for(settings, recipe)

    @cache
    def finder() -> "FaceFinder":
        from facetui.engine.collection.finding_faces import FaceFinder

        with on_executor(executor):
            return FaceFinder.of(chosen, settings)

    if not exists:
        collection_file.create(collection, CollectionSettings(chosen, finder().weights_sha256).to_json())
        if CollectionSettings.read(collection).recipe.to_json() != chosen.to_json() | {"provider": "cpu"}:
            raise FacetuiError(f"another program has just made {os.fspath(collection)}, by another recipe")
    photos = {absolute(each.path): each.attributes for dataset in datasets for each in dataset.samples}
    with on_executor(executor):
        tally = scanning.update_photos(collection, photos, finder, progress)
    names_taken = 0
    everywhere = names == "layout" or person is not None
    if everywhere or scanning.has_new_photos(collection):
        from facetui.engine.collection.new_photos import label_new_photos
        from facetui.engine.collection.succession import take_over_omissions

        for each in filter(collection_file.is_collection, inputs):
            take_over_omissions(each, collection)
        names_taken = label_new_photos(collection, named(), trusted=names == "layout", everywhere=everywhere)
    scanning.drop_gone_photos(collection)
    update_codes(collection)
    skipped = [*(each for dataset in datasets[: len(inputs)] for each in dataset.skipped), *tally.skipped]
    tell(notice, skipped)
    counts = {
        each: tally.counts[each]
        for each in ("added", "changed", "moved", "missing", "unchanged", "forgotten")
    }
    counts |= scanning.totals(collection)
    return Scan(os.fspath(collection), chosen.method, names_taken=names_taken, skipped=skipped, **counts)


def require_name_source(names: str) -> None:
    if names not in NAME_SOURCES:
        raise FacetuiError(f"--names must be one of {', '.join(NAME_SOURCES)}, not {names!r}")


def named_datasets(
    inputs: Sequence[StrPath], names: str, person: str | None, notice: Notice
) -> list[Dataset]:
    """The inputs, read as labelled data sets."""
    if names == "none":
        return []
    datasets = []
    for each in inputs:
        try:
            datasets.append(open_dataset(each, person=person))
        except FacetuiError as error:
            if person or names == "layout":
                raise
            notice(f"no names were taken: {error}")
    return datasets


class Export(NamedTuple):
    faces: int
    people: int
    skipped: list[Skipped]

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"skipped": [each._asdict() for each in self.skipped]}


@own_threads()
def export(
    collection: StrPath,
    path: StrPath | None = None,
    *,
    crops: StrPath | None = None,
    progress: Progress = silent,
    notice: Notice = warn,
) -> Export:
    """Write the named faces as a list file at `path`, as a new folder of `crops`, or both."""
    from facetui.engine.collection.exporting import require_empty, write_crops, write_list

    if path is None and crops is None:
        raise FacetuiError("say what to write: -o LIST.csv, or --crops DIR")
    require_collection(collection)
    dataset = open_dataset(collection)
    if crops is not None:
        require_empty(crops)
    if path is not None:
        check_output(path, OutputKind.LIST, [collection])
    skipped = [] if crops is None else write_crops(dataset.samples, crops, progress)
    if path is not None:
        skipped += write_list(dataset.samples, path)
    tell(notice, [*dataset.skipped, *skipped])
    left_out = {each.path for each in skipped}
    people = [each.person for each in dataset.samples if each.path not in left_out]
    return Export(len(people), len(set(people)), [*dataset.skipped, *skipped])
