"""Saving and loading models. docs/model-file.md describes the format."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from facetui import __version__
from facetui.engine.alignment.choosing import restore_aligner
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.filekinds import MODEL_MAGIC, Kind, kind_of_stream
from facetui.engine.core.files import explained
from facetui.engine.core.locking import locked
from facetui.engine.core.outputs import OutputKind
from facetui.engine.core.paths import StrPath, is_sample, resolve
from facetui.engine.core.writing import replacing
from facetui.engine.embedders.faces import Faces, whole_overlaps
from facetui.engine.embedders.registry import with_absolute_path
from facetui.engine.recognition.calibration import Thresholds
from facetui.engine.recognition.container import FORMAT, START, Arrays, read_container, write_container
from facetui.engine.recognition.facespace import FaceSpace
from facetui.engine.recognition.gallery import Gallery
from facetui.engine.recognition.index import Index
from facetui.engine.recognition.loading import whole_aligner
from facetui.engine.recognition.merging import contents_of, merged
from facetui.engine.recognition.methods import METHODS
from facetui.engine.recognition.model import Model
from facetui.engine.recognition.projections.base import Epoch, Matcher
from facetui.engine.recognition.projections.registry import projection_class
from facetui.engine.recognition.recipe import Recipe

_PER_FACE = ("embeddings", "ids", "shapes", "colours", "cut")
_LARGEST = ("gallery.faces", "gallery.embeddings")
_SIGNS_OF_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError)


class DamagedModelError(FacetuiError):
    """A model file that cannot be trusted."""


def save_model(model: Model, path: StrPath) -> Model:
    """Gives the model that was written. It is another if others' changes to the file had to be merged in."""
    place = _place(path)
    with locked(path):
        written, base = model, model.files.get(place)
        if base is not None and place.is_file():
            with suppress(DamagedModelError):  # nothing in it can be saved
                written = merged(model, base, load_model(path), os.fspath(path))
        _write(written, path)
    for each in (model, written):
        each.files[place] = contents_of(each)
    return written


def update_model(path: StrPath, change: Callable[[Model], Model]) -> tuple[Model, Model]:
    """Load, change and save, while any other change to the same file waits. Gives the old and new models."""
    with locked(path):
        before = load_model(path)
        after = change(before)
        _write(after, path)
    return before, after


def load_model(path: StrPath) -> Model:
    name, file = os.fspath(path), Path(resolve(path))
    if file.is_dir() or (is_sample(path) and not file.is_file()):
        raise FacetuiError(
            f"{name} is a data set, not a model; make one with `facetui train {name} -o MODEL`"
        )
    with explained("read the model", path), file.open("rb") as stream:
        start = stream.read(START.size)
        if len(start) < START.size or not start.startswith(MODEL_MAGIC):
            kind = kind_of_stream(stream)
            what = "" if kind is Kind.MODEL else f", but {kind.noun}"
            raise DamagedModelError(f"{name} is not a facetui model{what}; make one with `facetui train`")
        if (version := START.unpack(start)[1]) > FORMAT:
            raise FacetuiError(
                f"{name} has format {version}, newer than this facetui's {FORMAT}; upgrade facetui"
            )
        with _damage_reported(name):
            container = read_container(stream)
    with _damage_reported(name):
        header, arrays = container.header, container.arrays
        recipe = _recipe(header, name)
        # A large gallery is not read until it is learnt from again, unless it is what probes are matched to.
        is_deferred = container.is_mapped and projection_class(recipe).stores_index
        container.check(each for each in arrays if not (is_deferred and each in _LARGEST))
        if version == 1:
            from facetui.engine.recognition.migration import from_format_1

            header, arrays = from_format_1(header, arrays)
            recipe = _recipe(header, name)
        model = _assemble(recipe, header, arrays)

    def check_gallery() -> None:
        with _damage_reported(name):
            container.check(_LARGEST if is_deferred else ())

    return replace(model, check_gallery=check_gallery, files={_place(path): contents_of(model)})


def _place(path: StrPath) -> Path:
    return Path(resolve(path)).resolve()


@contextmanager
def _damage_reported(name: str) -> Iterator[None]:
    try:
        yield
    except _SIGNS_OF_DAMAGE as error:
        raise DamagedModelError(
            f"{name} is damaged or cut short ({error}); restore it or train it again"
        ) from None


def _write(model: Model, path: StrPath) -> None:
    model.check_gallery()  # or damage would be given a valid checksum
    recipe, gallery, index = model.recipe, model.gallery, model.matcher.index
    header = {
        "written_by": __version__,
        "recipe": replace(recipe, provider="cpu").to_json() | {"method": with_absolute_path(recipe.method)},
        "people": gallery.people,
        "aligner": model.aligner.to_json(),
        "embedder": {"is_own_model": recipe.is_own_model, "weights_sha256": model.weights_sha256},
        "thresholds": asdict(model.calibrated),
        "curve": model.curve,
    }
    arrays: Arrays = {"gallery.labels": gallery.labels, "gallery.faces": gallery.faces}
    arrays |= {f"gallery.{name}": getattr(gallery.enrolled, name) for name in _PER_FACE}
    arrays |= _array_fields("projection", model.matcher.projection)
    if model.fitted_space is not None:
        arrays |= _array_fields("space", model.fitted_space)
    if index is not None and isinstance(index.vectors, np.ndarray):
        arrays |= _array_fields("index", index)
    with replacing(path, OutputKind.MODEL) as stream:
        write_container(stream, header, arrays)


def _array_fields(prefix: str, part: Any) -> Arrays:
    values = {each.name: getattr(part, each.name) for each in fields(part)}
    return {f"{prefix}.{name}": value for name, value in values.items() if isinstance(value, np.ndarray)}


def _part(prefix: str, arrays: Arrays) -> dict[str, Any]:
    return {name.partition(".")[2]: each for name, each in arrays.items() if name.startswith(f"{prefix}.")}


def _recipe(header: dict[str, Any], name: str) -> Recipe:
    """Its checksum is right, so what this facetui does not know was written by a later one."""
    values = header["recipe"]
    later = f"{name} was made by facetui {header['written_by']} with"
    if values["method"] not in METHODS and not header.get("embedder", {}).get("is_own_model"):
        raise FacetuiError(f"{later} the method {values['method']!r}, which this one lacks; upgrade facetui")
    try:
        return Recipe.from_file(values)
    except FacetuiError as error:
        raise FacetuiError(f"{later} a setting that this one lacks ({error}); upgrade facetui") from None


def _assemble(recipe: Recipe, header: dict[str, Any], arrays: Arrays) -> Model:
    gallery = _gallery([str(name) for name in header["people"]], _part("gallery", arrays), recipe)
    faces, space = gallery.enrolled, _space(_part("space", arrays), recipe)
    thresholds = Thresholds(**header["thresholds"])
    if not all(map(math.isfinite, (thresholds.identify, thresholds.claim, thresholds.pair or 0))):
        raise ValueError("a threshold is not a number")
    return Model(
        recipe,
        restore_aligner(
            header["aligner"],
            whole_aligner(recipe),
            faces.pixels,
            faces.shapes,
            faces.cut,
            gallery.holds_pixels,
        ),
        gallery,
        _matcher(recipe, gallery, space, arrays),
        thresholds,
        header["embedder"]["weights_sha256"],
        tuple(Epoch(*epoch) for epoch in header["curve"]),
        space,
    )


def _gallery(people: list[str], arrays: Arrays, recipe: Recipe) -> Gallery:
    labels, count = arrays["labels"], len(arrays["labels"])
    no = np.zeros(count, bool)
    per_face = {name: arrays[name] for name in _PER_FACE}
    faces = Faces(
        arrays["faces"], **per_face, detected=no, blank=no, usable=~no, overlaps=whole_overlaps(count)
    )
    steps = np.diff(labels, prepend=-1)
    if (
        (faces.pixels.shape, faces.pixels.dtype.name) != ((count, *recipe.size[::-1]), "uint8")
        or (faces.shapes.shape, faces.colours.shape) != ((count, 2), (count, 3))
        or (faces.cut.shape, faces.cut.dtype.name) != ((count,), "bool")
        or (faces.ids.shape, faces.embeddings.shape[:-1]) != ((count,), (count,))
        or (steps.min() < 0 or steps.max() > 1 or steps.sum() != len(people))
        or faces.shapes.min() < 1
    ):
        raise ValueError("the parts of its gallery do not fit together")
    return Gallery(people, labels, faces)


def _space(arrays: Arrays, recipe: Recipe) -> FaceSpace | None:
    if not arrays:
        return None
    space, pixels = FaceSpace(recipe, **arrays), math.prod(recipe.size)
    if (space.mean.shape, space.eigenfaces.shape) != ((pixels,), (len(space.eigenvalues), pixels)):
        raise ValueError("the parts of its face space do not fit together")
    return space


def _matcher(recipe: Recipe, gallery: Gallery, space: FaceSpace | None, arrays: Arrays) -> Matcher:
    kind, learnt = projection_class(recipe), _part("projection", arrays)
    if any(each.name == "space" for each in fields(kind)):
        learnt["space"] = space
    projection, people = kind(recipe, **learnt), len(gallery.people)
    if not kind.stores_index:
        matcher = projection.enrol(gallery.enrolled, gallery.labels)
    else:
        matcher = Matcher(
            projection, None if recipe.traits.is_classifier else Index(**_part("index", arrays))
        )

    # Trying one face shows whether the shapes of all the arrays agree.
    probe = gallery.enrolled[:1]
    if not probe.embeddings.size and recipe.method == "gradient":
        probe = replace(probe, embeddings=learnt["centre"][None])
    length, index = matcher.project(probe).shape[1], matcher.index
    if index is None:
        fits = length == people
    else:
        fits = index.vectors[-1:].shape == (1, length) and index.labels[-1] + 1 == people
    if not fits:
        raise ValueError("its method does not fit its people")
    return matcher
