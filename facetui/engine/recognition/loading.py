"""A recipe's pipeline, and a data set's pictures put through it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress

import numpy as np

from facetui.engine.alignment.aligners import Aligner, PhotoAligner
from facetui.engine.alignment.choosing import choose_aligner
from facetui.engine.alignment.crop_aligner import CropAligner
from facetui.engine.alignment.located import LocatedFace
from facetui.engine.core.arrays import Flags, Ints, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress, silent
from facetui.engine.data.dataset import Dataset, sources
from facetui.engine.data.folders import Skipped
from facetui.engine.data.images import ImageError
from facetui.engine.data.samples import Source
from facetui.engine.detection.boxes import Box
from facetui.engine.embedders.extraction import Extraction, Extractor, Place, embedded_again
from facetui.engine.embedders.faces import ChainedFaces, Faces
from facetui.engine.embedders.interface import Embedder
from facetui.engine.embedders.registry import open_registered, with_absolute_path
from facetui.engine.embedders.remembering import Memories, Remembering, shared_memories
from facetui.engine.embedders.remote import PortableEmbedder, given_executor, on_executor
from facetui.engine.recognition.bystanders import Candidates
from facetui.engine.recognition.gallery import Gallery
from facetui.engine.recognition.recipe import Recipe


@dataclass(frozen=True)
class Loaded:
    """A data set's faces: the main one of each picture that could be read."""

    dataset: Dataset
    faces: Faces
    places: list[Place]  # one for each face
    extractor: Extractor  # makes further pictures match
    unread: list[Skipped]
    thumbnails: Pixels  # (faces, side, side): the whole pictures, if the extractor makes them
    embedding_seconds: float
    candidates: Candidates | None = None  # of pictures that may be enrolled
    are_probes: bool = False  # and so were made to match a gallery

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

    @cached_property
    def pictures(self) -> list[Source]:
        """What was decoded for each of the data set's samples."""
        return sources(self.dataset)

    def face(self, row: int) -> LocatedFace:
        place = self.places[row]
        return self.extractor.located(self.faces, row, self.pictures[place.picture], place.box)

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

    def doubts_beside(self, replaced: Collection[str]) -> list[Skipped]:
        """Without the pictures whose main face was `replaced` by another."""
        return [each for each in self.doubts if each.path not in replaced]

    def embedded_by(self, embedder: Embedder, progress: Progress) -> "Loaded":
        """With the embeddings of another embedder of grey faces. Nothing is decoded."""
        faces, seconds = embedded_again(self.faces, embedder, progress)
        extractor = replace(self.extractor, embedder=embedder)
        candidates = self.candidates
        if candidates is not None:
            candidates = candidates._replace(faces=embedded_again(candidates.faces, embedder)[0])
        return replace(
            self, faces=faces, extractor=extractor, embedding_seconds=seconds, candidates=candidates
        )

    def extractor_for_probes(self) -> Extractor:
        """That of a model which has enrolled all of these faces."""
        if not isinstance(self.extractor.aligner, CropAligner) or not self.faces.usable.any():
            return self.extractor
        return replace(
            self.extractor, aligner=Gallery.of(self.faces, self.names).fitted(self.extractor.aligner)
        )


def open_embedder(recipe: Recipe) -> Embedder:
    embedder, memories = _new_embedder(recipe), shared_memories.get(None)
    if given_executor.get():
        anywhere = recipe if recipe.function else replace(recipe, method=with_absolute_path(recipe.method))
        return PortableEmbedder(embedder, partial(_new_embedder, anywhere))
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
    dataset: Dataset,
    recipe: Recipe,
    progress: Progress = silent,
    embedder: Embedder | None = None,
    *,
    thumbnails: bool = True,
) -> Loaded:
    """Decode a data set that is to be learnt from. Its pictures decide the aligner."""
    embedder = embedder or open_embedder(recipe)
    aligner = choose_aligner(sources(dataset), recipe.crop, whole_aligner(recipe))
    return load_to_enrol(dataset, Extractor(aligner, embedder, thumbnails), progress)


def load_to_enrol(
    dataset: Dataset, extractor: Extractor, progress: Progress = silent, gallery: Gallery | None = None
) -> Loaded:
    """Decode pictures that are to join `gallery`, or to start one."""
    pictures = sources(dataset)
    loaded = _loaded(dataset, extractor, extractor.extract(pictures, 1, progress, enrolling=True))
    faces = loaded.faces
    crops = np.flatnonzero(~faces.cut & faces.usable)
    if not (isinstance(extractor.aligner, CropAligner) and faces.cut.any() and len(crops)):
        return loaded
    # Photos among crops are cut again, now that all the crops that decide their frame are known.
    ready, names = ChainedFaces(faces.without_embeddings()), loaded.names
    if gallery is not None:
        crops = np.concatenate([np.arange(len(gallery.names)), len(gallery.names) + crops])
        ready, names = ChainedFaces(gallery.enrolled.without_embeddings(), ready), [*gallery.names, *names]
    aligner = Gallery.of(ready, names, crops).fitted(extractor.aligner)
    return _with_photos_cut_again(loaded, replace(extractor, aligner=aligner), progress)


def _with_photos_cut_again(loaded: Loaded, extractor: Extractor, progress: Progress) -> Loaded:
    """Its faces are overwritten, since a few photos must not cost a copy of all the crops."""
    rows, pictures = np.flatnonzero(loaded.faces.cut), loaded.pictures
    photos = loaded.rows[rows].tolist()
    with on_executor(None):  # this aligner holds every crop, which is too much to send with each task
        again = extractor.extract([pictures[each] for each in photos], 1, progress, enrolling=True)
    if again.unread:
        raise nothing_readable(loaded.dataset, again.unread)
    in_dataset = [place._replace(picture=photos[place.picture]) for place in again.places]
    cut = _loaded(loaded.dataset, extractor, again._replace(places=in_dataset))
    loaded.faces.overwrite(rows, cut.faces)
    new_places = dict(zip(rows.tolist(), cut.places, strict=True))
    return replace(
        loaded,
        places=[new_places.get(row, place) for row, place in enumerate(loaded.places)],
        extractor=extractor,
        candidates=cut.candidates and cut.candidates._replace(rows=rows[cut.candidates.rows]),
    )


def load_like(dataset: Dataset, extractor: Extractor, progress: Progress = silent) -> Loaded:
    """Decode probes to match faces that are already there."""
    return replace(
        _loaded(dataset, extractor, extractor.extract(sources(dataset), 1, progress)), are_probes=True
    )


def load_again(
    loaded: Loaded, pictures: Sequence[Source], progress: Progress
) -> tuple[Faces, list[Box | None]]:
    """The main faces of other versions of its pictures, by the same steps, and their boxes."""
    extractor = replace(loaded.extractor, makes_thumbnails=False)
    faces, places, unread, *_ = extractor.extract(pictures, 1, progress, enrolling=not loaded.are_probes)
    if faces is None or unread:
        raise ImageError(*unread[0])
    is_first = _first_of_each_picture(places)
    return faces[is_first], [place.box for place in compress(places, is_first)]


def _loaded(dataset: Dataset, extractor: Extractor, extraction: Extraction) -> Loaded:
    """Each picture's first face is its main one, and any further ones are candidates."""
    faces, places, unread, thumbnails, seconds = extraction
    if faces is None:
        raise nothing_readable(dataset, unread)
    is_first = _first_of_each_picture(places)
    if is_first.all():
        return Loaded(dataset, faces, places, extractor, unread, thumbnails, seconds)
    others = list(compress(places, ~is_first))
    candidates = Candidates(
        faces[~is_first],
        np.cumsum(is_first)[~is_first] - 1,
        [place.box for place in others if place.box],
        [dataset.samples[place.picture].path for place in others],
    )
    mains = list(compress(places, is_first))
    return Loaded(dataset, faces[is_first], mains, extractor, unread, thumbnails, seconds, candidates)


def _first_of_each_picture(places: Sequence[Place]) -> Flags:
    return np.diff([place.picture for place in places], prepend=-1) > 0


def nothing_readable(dataset: Dataset, skipped: Sequence[Skipped]) -> FacetuiError:
    path, reason = skipped[0]
    if len(dataset.samples) == 1:
        return ImageError(path, reason)
    return FacetuiError(f"no picture in {dataset.source} can be read; the first, {path}: {reason}")
