"""Decoding a data set into a stack of faces."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from facetui.engine.alignment.faces import Faces, is_flat
from facetui.engine.alignment.framing import Face, FromPhotos, Whole
from facetui.engine.core.arrays import Ints, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import require_memory
from facetui.engine.core.parallel import parallel_map
from facetui.engine.core.progress import Progress, silent
from facetui.engine.data.dataset import Dataset, Skipped, sources
from facetui.engine.data.images import ImageError
from facetui.engine.data.samples import Source

STAGE = "Reading pictures"


@dataclass(frozen=True)
class Loaded:
    """A data set's faces, one for each picture that could be read."""

    faces: Faces
    entries: Ints  # (faces,) index into the data set's samples
    framing: Whole  # how further pictures are made to match
    skipped: list[Skipped]  # could not be read
    doubts: list[Skipped]  # were read, but are flat, or have no face or no clear main face
    thumbnails: Pixels  # (faces, side, side): the whole pictures, by which copies are told

    @property
    def cropped(self) -> bool:
        return isinstance(self.framing, FromPhotos)


def load_like(dataset: Dataset, framing: Whole, progress: Progress = silent) -> Loaded:
    """Decode a data set to match faces that are already there."""
    return stacked(dataset, main_faces(sources(dataset), framing, progress), framing)


def read_faces(framing: Whole, most: int | None, source: Source) -> list[Face] | Skipped:
    try:
        return framing.faces(source, most)
    except ImageError as error:
        return Skipped(str(error.path), error.reason)


def nothing_readable(dataset: Dataset, skipped: Sequence[Skipped]) -> FacetuiError:
    path, reason = skipped[0]
    if len(dataset.samples) == 1:
        return ImageError(path, reason)
    return FacetuiError(f"no picture in {dataset.source} can be read; the first, {path}: {reason}")


def main_faces(pictures: list[Source], framing: Whole, progress: Progress) -> list[list[Face] | Skipped]:
    needed = 3 * len(pictures) * framing.size.width * framing.size.height
    require_memory(needed, f"holding {len(pictures):,} faces of {framing.size}", "use a smaller --size")
    return list(parallel_map(partial(read_faces, framing, 1), pictures, STAGE, progress))


def stacked(dataset: Dataset, read: list[list[Face] | Skipped], framing: Whole) -> Loaded:
    unread = [each for each in read if isinstance(each, Skipped)]
    kept = {entry: each[0] for entry, each in enumerate(read) if not isinstance(each, Skipped)}
    if not kept:
        raise nothing_readable(dataset, unread)
    pixels, shapes, colours, boxes, clear, thumbnails = zip(*kept.values(), strict=True)
    stack, sizes = np.array(pixels), np.array(shapes, np.int32)
    cut = np.array([box is not None for box in boxes])
    faces = Faces(
        [dataset.samples[entry].person or "" for entry in kept],
        [dataset.samples[entry].path for entry in kept],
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
    skipped = [*dataset.skipped, *unread]
    return Loaded(faces, np.array(list(kept)), framing, skipped, doubts, np.array(thumbnails))
