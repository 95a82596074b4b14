"""Decoding a data set, and deciding whether it is made of photos or of face crops."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from typing import Self

import numpy as np

from facetui.engine.arrays import Ints
from facetui.engine.errors import FacetuiError
from facetui.engine.faces import Faces, is_flat
from facetui.engine.framing import (
    THUMBNAIL,
    Face,
    FromPhotos,
    LikeCrops,
    Source,
    Whole,
    open_picture,
    photo_faces,
)
from facetui.engine.inputs.dataset import Dataset, Entry, Skipped
from facetui.engine.inputs.images import ImageError
from facetui.engine.inputs.names import person_name
from facetui.engine.limits import require_memory
from facetui.engine.options import Size
from facetui.engine.parallel import parallel_map
from facetui.engine.progress import Progress, silent
from facetui.engine.recipe import Recipe
from facetui.engine.sampling import evenly

STAGE = "Reading pictures"
_LOOKED_AT = 7  # pictures, to tell photos from crops
_PLAINLY_A_CROP = 8  # the detector's log odds for the whole picture, which no photo reaches


@dataclass(frozen=True)
class InMemory(Dataset):
    """Pictures and names that a program passed in. An array's path is a made-up key to `arrays`."""

    arrays: Mapping[str, Source] = field(default_factory=dict)

    @classmethod
    def of(cls, pictures: Sequence[Source], names: Sequence[object]) -> Self:
        if len(pictures) != len(names) or not len(names):
            raise FacetuiError(
                f"there are {len(pictures)} pictures and {len(names)} names; give one name each"
            )
        paths = [
            f"array {n}" if isinstance(each, np.ndarray) else str(each) for n, each in enumerate(pictures)
        ]
        entries = tuple(Entry(path, person_name(str(name))) for path, name in zip(paths, names, strict=True))
        return cls("arrays", "arrays", entries, arrays=dict(zip(paths, pictures, strict=True)))


def sources(dataset: Dataset) -> list[Source]:
    arrays = dataset.arrays if isinstance(dataset, InMemory) else {}
    return [arrays.get(entry.path, entry.path) for entry in dataset.entries]


@dataclass(frozen=True)
class Loaded:
    """A data set's faces, one for each picture that could be read."""

    faces: Faces
    entries: Ints  # (faces,) index into the data set's entries
    framing: Whole  # how further pictures are made to match
    skipped: list[Skipped]  # could not be read
    doubts: list[Skipped]  # were read, but are flat, or have no face or no clear main face

    @property
    def cropped(self) -> bool:
        return isinstance(self.framing, FromPhotos)


def load(dataset: Dataset, recipe: Recipe, progress: Progress = silent) -> Loaded:
    """Decode a data set that is to be learnt from; it decides the framing."""
    pictures = sources(dataset)
    if recipe.crop == "never":
        return load_like(dataset, Whole(recipe.size), progress)
    _require_room(len(pictures), recipe.size)
    votes = [
        _is_photo(pictures[n])
        for n in evenly(np.arange(len(pictures)), _LOOKED_AT if recipe.crop == "auto" else 0)
    ]
    if recipe.crop == "always" or votes.count(True) > votes.count(False):
        return load_like(dataset, FromPhotos(recipe.size), progress)
    return _among_crops(dataset, Whole(recipe.size), progress)


def _among_crops(dataset: Dataset, whole: Whole, progress: Progress) -> Loaded:
    """Pictures of the size that most have are crops. Any other is taken as a model of those would take it."""
    pictures = sources(dataset)
    read = _read(pictures, whole, progress)
    loaded = _stack(dataset, read, whole)
    faces, entries = loaded.faces, loaded.entries
    ((shape, count),) = Counter(map(tuple, faces.shapes.tolist())).most_common(1)
    odd = np.flatnonzero((faces.shapes != shape).any(axis=1) | (2 * count <= len(faces)))
    if large := [face for face in odd if faces.shapes[face].max() > THUMBNAIL]:
        from facetui.engine.detect.trained import face_likeness

        large = list(compress(large, face_likeness(faces.pixels[large]) < _PLAINLY_A_CROP))
    photos = list(
        compress(large, parallel_map(_is_photo, [pictures[entries[n]] for n in large], STAGE, progress))
    )
    crops = np.flatnonzero(faces.usable & ~np.isin(np.arange(len(faces)), photos))
    framing = LikeCrops.of(
        whole.size, faces.pixels, faces.shapes, faces.in_order(crops) if len(crops) else crops
    )
    if not len(odd):
        return replace(loaded, framing=framing)
    wary = replace(framing, usual_shapes=frozenset([shape] if len(odd) < len(faces) else []))
    for face, cut in zip(photos, _read([pictures[entries[n]] for n in photos], wary, progress), strict=True):
        read[entries[face]] = cut
    return replace(_stack(dataset, read, wary), framing=framing)


def load_like(dataset: Dataset, framing: Whole, progress: Progress = silent) -> Loaded:
    """Decode a data set to match faces that are already there."""
    _require_room(len(dataset.entries), framing.size)
    return _stack(dataset, _read(sources(dataset), framing, progress), framing)


def read_faces(framing: Whole, most: int | None, source: Source) -> list[Face] | Skipped:
    try:
        return framing.faces(source, most)
    except ImageError as error:
        return Skipped(str(error.path), error.reason)


def nothing_readable(dataset: Dataset, skipped: Sequence[Skipped]) -> FacetuiError:
    path, reason = skipped[0]
    if len(dataset.entries) == 1:
        return ImageError(path, reason)
    return FacetuiError(f"no picture in {dataset.source} can be read; the first, {path}: {reason}")


def _require_room(count: int, size: Size) -> None:
    needed = 3 * count * size.width * size.height
    require_memory(needed, f"holding {count:,} faces of {size}", "use a smaller --size")


def _read(pictures: list[Source], framing: Whole, progress: Progress) -> list[list[Face] | Skipped]:
    return list(parallel_map(partial(read_faces, framing, 1), pictures, STAGE, progress))


def _is_photo(source: Source) -> bool | None:
    """None if it cannot be read."""
    try:
        return bool(photo_faces(open_picture(source).image))
    except ImageError:
        return None


def _stack(dataset: Dataset, read: list[list[Face] | Skipped], framing: Whole) -> Loaded:
    unread = [each for each in read if isinstance(each, Skipped)]
    kept = {entry: each[0] for entry, each in enumerate(read) if not isinstance(each, Skipped)}
    if not kept:
        raise nothing_readable(dataset, unread)
    pixels, shapes, colours, boxes, clear = zip(*kept.values(), strict=True)
    stack, sizes, cut = (
        np.array(pixels),
        np.array(shapes, np.int32),
        np.array([box is not None for box in boxes]),
    )
    faces = Faces(
        [dataset.entries[entry].person for entry in kept],
        [dataset.entries[entry].path for entry in kept],
        stack,
        sizes,
        np.array(colours, np.float32),
        cut,
        cut | framing.show_faces(stack, sizes),
    )
    flat = is_flat(faces.pixels)
    problems = {
        "it is flat, so it is never enrolled": flat,
        "no face was found, so it is never enrolled": ~faces.found & ~flat,
        "it has no clear main face; the largest and most central was taken": ~np.array(clear),
    }
    doubts = [Skipped(faces.images[n], why) for why, flags in problems.items() for n in np.flatnonzero(flags)]
    return Loaded(faces, np.array(list(kept)), framing, [*dataset.skipped, *unread], doubts)
