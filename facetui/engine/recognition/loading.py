"""A recipe's pipeline, and a data set's pictures put through it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from facetui.engine.alignment.aligners import Aligner, PhotoAligner
from facetui.engine.alignment.choosing import choose_aligner
from facetui.engine.core.arrays import Ints, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress, silent
from facetui.engine.data.dataset import Dataset, Skipped, sources
from facetui.engine.data.images import ImageError
from facetui.engine.embedders.extraction import Extractor, Place, embedded_again
from facetui.engine.embedders.faces import Faces
from facetui.engine.embedders.interface import Embedder
from facetui.engine.embedders.registry import open_registered
from facetui.engine.embedders.remembering import Memories, Remembering, shared_memories
from facetui.engine.recognition.recipe import Recipe


@dataclass(frozen=True)
class Loaded:
    """A data set's faces: the main one of each picture that could be read."""

    dataset: Dataset
    faces: Faces
    places: list[Place]  # one for each face
    extractor: Extractor  # makes further pictures match
    unread: list[Skipped]
    thumbnails: Pixels  # (faces, side, side): the whole pictures, by which copies are told
    embedding_seconds: float

    @cached_property
    def rows(self) -> Ints:
        """(faces,) index into the data set's samples."""
        return np.array([place.picture for place in self.places])

    @cached_property
    def names(self) -> list[str]:
        return [self.dataset.samples[place.picture].person or "" for place in self.places]

    @cached_property
    def images(self) -> list[str]:
        return [self.dataset.samples[place.picture].path for place in self.places]

    @property
    def cropped(self) -> bool:
        """Whether its faces were cut from photos."""
        return isinstance(self.extractor.aligner, PhotoAligner)

    @property
    def skipped(self) -> list[Skipped]:
        return [*self.dataset.skipped, *self.unread]

    @cached_property
    def doubts(self) -> list[Skipped]:
        """Pictures that were read, but are flat, or have no face or no clear main face."""
        faces, is_clear = self.faces, np.array([place.is_main for place in self.places])
        problems = {
            "it is flat, so it is never enrolled": faces.blank,
            "no face was found, so it is never enrolled": ~faces.usable & ~faces.blank,
            "it has no clear main face; the largest and most central was taken": ~is_clear,
        }
        return [
            Skipped(self.images[n], why) for why, flags in problems.items() for n in np.flatnonzero(flags)
        ]

    def embedded_by(self, embedder: Embedder, progress: Progress) -> "Loaded":
        """With the embeddings of another embedder of grey faces. Nothing is decoded."""
        faces, seconds = embedded_again(self.faces, embedder, progress)
        extractor = replace(self.extractor, embedder=embedder)
        return replace(self, faces=faces, extractor=extractor, embedding_seconds=seconds)


def open_embedder(recipe: Recipe) -> Embedder:
    embedder, memories = _new_embedder(recipe), shared_memories.get(None)
    return embedder if memories is None else remembering(embedder, recipe, memories)


def remembering(embedder: Embedder, recipe: Recipe, memories: Memories) -> Embedder:
    """Grey faces are too quick to embed to be worth it. Weights go by their hash, wherever they lie."""
    if embedder.colour is None:
        return embedder
    name, *settings = recipe.embedder_key
    return Remembering(embedder, memories.setdefault((embedder.weights_sha256 or name, *settings), {}))


def _new_embedder(recipe: Recipe) -> Embedder:
    if recipe.traits.embedder is not None:
        return open_registered(recipe.traits.embedder, recipe)
    if recipe.is_unconfirmed:
        raise FacetuiError(
            f"this was made with {recipe.method}, which is code, and a file is never trusted to run any; "
            f"if you trust it, add --method {recipe.method}"
        )
    from facetui.engine.embedders.own import open_own_model

    return open_own_model(recipe.method, recipe, recipe.function)


def whole_aligner(recipe: Recipe) -> Aligner:
    return Aligner(recipe.size, recipe.detector_in_force, recipe.provider)


def load(
    dataset: Dataset, recipe: Recipe, progress: Progress = silent, embedder: Embedder | None = None
) -> Loaded:
    """Decode a data set that is to be learnt from. Its pictures decide the aligner."""
    embedder = embedder or open_embedder(recipe)
    aligner = choose_aligner(sources(dataset), recipe.crop, whole_aligner(recipe))
    return load_like(dataset, Extractor(aligner, embedder), progress)


def load_like(dataset: Dataset, extractor: Extractor, progress: Progress = silent) -> Loaded:
    """Decode a data set to match faces that are already there."""
    faces, places, unread, thumbnails, seconds = extractor.extract(sources(dataset), 1, progress)
    if faces is None:
        raise nothing_readable(dataset, unread)
    return Loaded(dataset, faces, places, extractor, unread, thumbnails, seconds)


def nothing_readable(dataset: Dataset, skipped: Sequence[Skipped]) -> FacetuiError:
    path, reason = skipped[0]
    if len(dataset.samples) == 1:
        return ImageError(path, reason)
    return FacetuiError(f"no picture in {dataset.source} can be read; the first, {path}: {reason}")
