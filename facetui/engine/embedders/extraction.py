"""From pictures to embedded faces: decode, detect, align and embed, on all the cores."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter
from typing import NamedTuple, TypeVar

import numpy as np

from facetui.engine.alignment.aligners import Aligner, Face, Opened
from facetui.engine.alignment.located import LocatedFace
from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.limits import require_memory
from facetui.engine.core.parallel import parallel_chunks
from facetui.engine.core.progress import Progress, blocks, silent
from facetui.engine.data.duplicates import SIDE, thumbnail
from facetui.engine.data.folders import Skipped
from facetui.engine.data.images import Decoded, ImageError, open_picture
from facetui.engine.data.samples import Source
from facetui.engine.detection.boxes import Box, Detection
from facetui.engine.embedders.faces import Faces, GrowingFaces, face_ids, is_flat, no_embeddings
from facetui.engine.embedders.interface import Embedder, Embeddings, require_one_length
from facetui.engine.embedders.remote import given_executor, remote_chunks

Between = TypeVar("Between")
Result = TypeVar("Result")

_BATCH = 32  # faces in one call of an embedder, at most
_BATCH_PIXELS = 1e6  # decoded pictures wait to be aligned together only up to this


class Place(NamedTuple):
    """Where a face came from."""

    picture: int  # index into the pictures that were given
    box: Box | None
    is_main: bool
    yaw: float  # NaN where no landmarks were found


class Extraction(NamedTuple):
    faces: Faces | None  # None if no picture could be read
    places: list[Place]  # one for each face
    unread: list[Skipped]
    thumbnails: Pixels  # (pictures that were read, side, side), if they were asked for
    embedding_seconds: float  # for all the faces, as on one core


class _Aligned(NamedTuple):
    faces: list[Face]
    places: list[Place]
    unread: list[Skipped]
    thumbnails: list[Pixels]


@dataclass(frozen=True)
class Extractor:
    aligner: Aligner
    embedder: Embedder
    makes_thumbnails: bool = False
    """Of the whole pictures. Copies are told by them, which only a split needs."""

    def align(self, source: Source, most: int | None = None) -> list[Face]:
        """A picture's faces, the main one first, in the form that the embedder asks for."""
        return self.aligner.faces(source, most, self.embedder.colour)

    def align_found(self, picture: Decoded, found: list[Detection]) -> list[Face]:
        """As `align`, for faces that the caller has detected."""
        return self.aligner.faces_found(picture, found, self.embedder.colour)

    def as_crop(self, picture: Decoded) -> Face:
        """As `align`, for a picture that is known to be framed as the gallery is."""
        return self.aligner.whole(picture, self.embedder.colour)

    def located(self, faces: Faces, row: int, source: Source, box: Box | None) -> LocatedFace:
        """One of the faces that it has made, with the place that it came from."""
        return LocatedFace(faces.shown(row), source, box, self._in_colour if self.embedder.colour else None)

    def _in_colour(self, source: Source, box: Box | None) -> Pixels:
        """The network's input is not kept, so the face is found and aligned again."""
        faces = self.align(source, 1)
        if box and faces[0].box != box:
            faces = sorted(self.align(source), key=lambda face: math.dist(face.box or box, box))
        assert faces[0].in_colour is not None
        return faces[0].in_colour

    def extract(
        self,
        pictures: Sequence[Source],
        most: int | None,
        progress: Progress = silent,
        enrolling: bool = False,
    ) -> Extraction:
        """Up to `most` faces of each picture, in order. For `enrolling`, see `Aligner.faces_of_each`."""
        size = self.aligner.size
        needed = 3 * len(pictures) * size.width * size.height
        require_memory(needed, f"holding {len(pictures):,} faces of {size}", "use a smaller --size")

        align, stacks, parts = partial(self._align_each, most, enrolling), GrowingFaces(), []
        for part in self.in_chunks(align, self._embed_aligned, pictures, "Reading pictures", progress):
            if part.faces is not None:
                stacks.add(part.faces)
            parts.append(part._replace(faces=None))
        return Extraction(
            stacks.joined(),
            [place for part in parts for place in part.places],
            [skipped for part in parts for skipped in part.unread],
            np.concatenate([part.thumbnails for part in parts]),
            sum(part.embedding_seconds for part in parts),
        )

    def in_chunks(
        self,
        align: Callable[[int, Sequence[Source]], Between],
        embed: Callable[[Between], Result],
        pictures: Sequence[Source],
        stage: str,
        progress: Progress,
    ) -> Iterator[Result]:
        """Both steps on each chunk of pictures, in order. `align` also gets the index of its first.

        Only a thread-safe embedder goes to the workers. For an executor, both steps must be picklable.
        """

        def aligned(chunk: slice) -> Between:
            return align(chunk.start, pictures[chunk])

        if executor := given_executor.get():
            return remote_chunks(executor, partial(_in_turn, align, embed), pictures, stage, progress)
        if self.embedder.is_thread_safe:
            return parallel_chunks(lambda chunk: embed(aligned(chunk)), len(pictures), stage, progress)
        return (embed(each) for each in parallel_chunks(aligned, len(pictures), stage, progress))

    def embed(self, faces: Sequence[Face]) -> Faces:
        """At least one face, as `align` gives them."""
        pixels = np.array([face.pixels for face in faces])
        shapes = np.array([face.shape for face in faces], np.int32)
        detected, blank = np.array([face.detected for face in faces]), is_flat(pixels)
        if self.embedder.colour is None:
            embeddings = embed_all(self.embedder, pixels)
        else:
            embeddings = embed_all(self.embedder, np.array([face.in_colour for face in faces]))
            blank |= ~embeddings.any(axis=1)
        usable = detected.copy()
        usable[~detected] = self.aligner.may_enrol_whole(pixels[~detected], shapes[~detected])
        return Faces(
            pixels,
            embeddings,
            face_ids(pixels),
            shapes,
            np.array([face.colour for face in faces], np.float32),
            cut=np.array([face.box is not None for face in faces]),
            detected=detected,
            blank=blank,
            usable=usable & ~blank,
            overlaps=np.array([face.overlap for face in faces], np.float32),
        )

    def _embed_aligned(self, aligned: _Aligned) -> Extraction:
        faces, places, unread, thumbnails = aligned
        whole, started = np.array(thumbnails, np.uint8).reshape(-1, SIDE, SIDE), perf_counter()
        return Extraction(
            self.embed(faces) if faces else None, places, unread, whole, perf_counter() - started
        )

    def _align_each(
        self, most: int | None, enrolling: bool, start: int, pictures: Sequence[Source]
    ) -> _Aligned:
        aligned = _Aligned([], [], [], [])
        for batch in _opened_batches(start, pictures, aligned.unread):
            results = self.aligner.faces_of_each(list(batch.values()), most, self.embedder.colour, enrolling)
            if self.makes_thumbnails:
                aligned.thumbnails.extend(thumbnail(each.picture.image) for each in batch.values())
            for index, faces in zip(batch, results, strict=True):
                aligned.faces.extend(faces)
                aligned.places.extend(Place(index, face.box, face.is_main, face.yaw) for face in faces)
        return aligned


def _in_turn(
    align: Callable[[int, Sequence[Source]], Between],
    embed: Callable[[Between], Result],
    start: int,
    pictures: Sequence[Source],
) -> Result:
    return embed(align(start, pictures))


def _opened_batches(
    start: int, pictures: Sequence[Source], unread: list[Skipped]
) -> Iterator[dict[int, Opened]]:
    """By their indices, from `start`. Those that cannot be read are added to `unread`."""
    batch: dict[int, Opened] = {}
    pixels = 0
    for index, source in enumerate(pictures, start):
        try:
            picture = open_picture(source)
        except ImageError as error:
            unread.append(Skipped(str(error.path), error.reason))
            continue
        batch[index] = Opened(source, picture)
        pixels += picture.image.width * picture.image.height
        if pixels >= _BATCH_PIXELS:
            yield batch
            batch, pixels = {}, 0
    if batch:
        yield batch


def embed_all(embedder: Embedder, faces: Pixels) -> Embeddings:
    """The embeddings that are to be kept for a stack of at least one face."""
    if not embedder.is_worth_keeping:
        return no_embeddings(len(faces))
    batches = [embedder.embed(faces[batch]) for batch in blocks(len(faces), _BATCH)]
    require_one_length(batches)
    return np.concatenate(batches)


def embeddings_of(faces: Faces, embedder: Embedder) -> Floats:
    """A new array of their embeddings in float32, also where those were not worth keeping."""
    if embedder.is_worth_keeping:
        return faces.embeddings.astype(np.float32)
    parts = [embedder.embed(faces.pixels[block]) for block in blocks(len(faces), 1024)]
    return np.concatenate(parts, dtype=np.float32)


def embedded_again(faces: Faces, embedder: Embedder, progress: Progress = silent) -> tuple[Faces, float]:
    """The faces with the embeddings of another embedder of grey faces, and the seconds that those took."""

    def embed(chunk: slice) -> tuple[Embeddings, float]:
        started = perf_counter()
        return embed_all(embedder, faces.pixels[chunk]), perf_counter() - started

    parts, seconds = zip(*parallel_chunks(embed, len(faces), "Describing faces", progress), strict=True)
    return replace(faces, embeddings=np.concatenate(parts)), sum(seconds)
