"""Decoding a data set, and deciding whether it is made of photos or of face crops."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np

from facetui.engine.arrays import Ints, Pixels
from facetui.engine.errors import FacetuiError
from facetui.engine.faces import Faces, is_flat
from facetui.engine.framing import Face, FromPhotos, LikeCrops, Source, Whole, open_picture, photo_faces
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
_EXAMPLES = 24  # crops, to learn how they frame a face
_OUTSIZED = 2.5  # times the median area: a picture among crops that may be a photo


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


def framing_of(recipe: Recipe, cropped: bool, faces: Pixels, shapes: Ints) -> Whole:
    """The framing that makes further pictures match `faces`."""
    if cropped:
        return FromPhotos(recipe.size)
    if recipe.crop == "never":
        return Whole(recipe.size)
    areas = shapes.prod(axis=1)
    usual = np.flatnonzero(areas <= _OUTSIZED * np.sort(areas)[len(areas) // 2])
    examples = evenly(usual, _EXAMPLES)
    aspect = float(np.mean(shapes[examples, 0] / shapes[examples, 1]))
    return LikeCrops(recipe.size, faces[examples], aspect, frozenset(map(tuple, shapes[usual].tolist())))


def load(dataset: Dataset, recipe: Recipe, progress: Progress = silent) -> Loaded:
    """Decode a data set that is to be learnt from; it decides the framing."""
    pictures = sources(dataset)
    _require_room(len(pictures), recipe.size)
    cropped = recipe.crop == "always" or (recipe.crop == "auto" and _are_photos(pictures))
    read = _read(pictures, (FromPhotos if cropped else Whole)(recipe.size), progress)
    loaded = _stack(dataset, read, (FromPhotos if cropped else Whole)(recipe.size))
    framing = framing_of(recipe, cropped, loaded.faces.pixels, loaded.faces.shapes)
    if isinstance(framing, LikeCrops):
        odd = [n for n in loaded.entries.tolist() if _shape(read[n]) not in framing.usual_shapes]
        for entry, face in zip(odd, _read([pictures[n] for n in odd], framing, progress), strict=True):
            read[entry] = face
        if odd:
            return _stack(dataset, read, framing)
    return Loaded(loaded.faces, loaded.entries, framing, loaded.skipped, loaded.doubts)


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


def _shape(read: list[Face] | Skipped) -> tuple[int, int] | None:
    return None if isinstance(read, Skipped) else read[0].shape


def _read(pictures: list[Source], framing: Whole, progress: Progress) -> list[list[Face] | Skipped]:
    return list(parallel_map(partial(read_faces, framing, 1), pictures, STAGE, progress))


def _are_photos(pictures: list[Source]) -> bool:
    votes = []
    for picture in evenly(np.arange(len(pictures)), _LOOKED_AT):
        try:
            votes.append(bool(photo_faces(open_picture(pictures[picture]).image)))
        except ImageError:
            continue
    return sum(votes) > len(votes) / 2


def _stack(dataset: Dataset, read: list[list[Face] | Skipped], framing: Whole) -> Loaded:
    unread = [each for each in read if isinstance(each, Skipped)]
    kept = {entry: each[0] for entry, each in enumerate(read) if not isinstance(each, Skipped)}
    if not kept:
        raise nothing_readable(dataset, unread)
    pixels, shapes, colours, boxes, clear = zip(*kept.values(), strict=True)
    faces = Faces(
        [dataset.entries[entry].person for entry in kept],
        [dataset.entries[entry].path for entry in kept],
        np.array(pixels),
        np.array(shapes, np.int32),
        np.array(colours, np.float32),
        np.array([box is not None or not isinstance(framing, FromPhotos) for box in boxes]),
    )
    flat = is_flat(faces.pixels)
    problems = {
        "it is flat, so it is never enrolled": flat,
        "no face was found, so it is never enrolled": ~faces.found & ~flat,
        "it has no clear main face; the largest and most central was taken": ~np.array(clear),
    }
    doubts = [Skipped(faces.images[n], why) for why, flags in problems.items() for n in np.flatnonzero(flags)]
    return Loaded(faces, np.array(list(kept)), framing, [*dataset.skipped, *unread], doubts)
