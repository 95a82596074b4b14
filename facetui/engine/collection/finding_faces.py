"""Every face of each photo, with its embedding and a thumbnail."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from PIL import Image

from facetui.engine.alignment.aligners import ColourFormat, EmbeddingAligner, Face, Opened, PhotoAligner
from facetui.engine.collection.settings import CollectionSettings
from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.errors import FacetuiError, MissingExtraError
from facetui.engine.core.progress import Progress
from facetui.engine.core.settings import Size
from facetui.engine.core.weights import MissingWeightsError
from facetui.engine.data.folders import Skipped
from facetui.engine.data.images import ImageError, open_picture
from facetui.engine.data.samples import Source, sample_id, source_name
from facetui.engine.detection.boxes import Box
from facetui.engine.embedders.extraction import Extractor, embeddings_of
from facetui.engine.recognition.loading import open_embedder, whole_aligner
from facetui.engine.recognition.recipe import Recipe

_THUMBNAIL = ColourFormat(Size(112, 112), by_landmarks=False)  # for a method that asks for no colour face
_THUMBNAIL_QUALITY = 80
_WITHOUT_DEEP = "; or, less accurately, choose gradient as the method"


class FoundFace(NamedTuple):
    box: Box
    embedding: Floats
    thumbnail: bytes  # a JPEG


class ScannedPhoto(NamedTuple):
    sha256: str
    size: tuple[int, int]  # upright
    faces: list[FoundFace]  # the main one first
    has_main_face: bool  # clearly


class _Aligned(NamedTuple):
    photo: ScannedPhoto  # as yet without its faces
    faces: list[Face]


@dataclass(frozen=True)
class FaceFinder:
    """A photo's faces depend on no other photo, so a collection can grow by one at a time."""

    extractor: Extractor
    takes_whole: bool  # each picture is one face

    @classmethod
    def of(cls, recipe: Recipe, collection: CollectionSettings | None = None) -> Self:
        """Beside a `collection`, it must have the weights that made the faces there."""
        aligner, takes_whole = whole_aligner(recipe), recipe.crop == "never"
        try:
            embedder = open_embedder(recipe)
            if not takes_whole:
                _ = aligner.detector  # so that missing weights show before any work
        except (MissingExtraError, MissingWeightsError) as error:
            raise error if collection or recipe.method != "deep" else _offering_gradient(error) from None
        if collection and collection.weights_sha256 != embedder.weights_sha256:
            raise FacetuiError(
                f"the weights of {recipe.method} are not those that the collection was made with; "
                "give those with --method, or scan it into a new collection"
            )
        if not takes_whole:
            kind = EmbeddingAligner if embedder.colour else PhotoAligner
            aligner = kind(aligner.size, aligner.detector_name, aligner.provider)
        return cls(Extractor(aligner, embedder), takes_whole)

    @property
    def weights_sha256(self) -> str | None:
        return self.extractor.embedder.weights_sha256

    def scan(self, photos: Sequence[Source], progress: Progress) -> Iterator[list[ScannedPhoto | Skipped]]:
        """An answer for each photo, in order, a few at a time."""
        return self.extractor.in_chunks(self._align_each, self._embed, photos, "Finding faces", progress)

    def _align_each(self, start: int, photos: Sequence[Source]) -> list[_Aligned | Skipped]:
        return list(map(self._align, photos))

    def _align(self, source: Source) -> _Aligned | Skipped:
        colour = self.extractor.embedder.colour or _THUMBNAIL
        try:
            picture = open_picture(source)
            [faces] = self.extractor.aligner.faces_of_each([Opened(source, picture)], None, colour)
            content = sample_id(source)
        except ImageError as error:
            return Skipped(source_name(source), error.reason)
        photo = ScannedPhoto(content, picture.full_size, [], faces[0].is_main)
        return _Aligned(photo, [face for face in faces if face.box or self.takes_whole])

    def _embed(self, photos: list[_Aligned | Skipped]) -> list[ScannedPhoto | Skipped]:
        faces = [face for each in photos if isinstance(each, _Aligned) for face in each.faces]
        embeddings = iter(list(self._embeddings(faces)) if faces else [])
        results: list[ScannedPhoto | Skipped] = []
        for each in photos:
            if isinstance(each, Skipped):
                results.append(each)
                continue
            whole = Box(0, 0, *each.photo.size)
            found = [FoundFace(face.box or whole, next(embeddings), _jpeg(face)) for face in each.faces]
            results.append(each.photo._replace(faces=[face for face in found if face.embedding.any()]))
        return results

    def _embeddings(self, faces: list[Face]) -> Floats:
        """Zeros for a face that is blank."""
        stack = self.extractor.embed(faces)
        embeddings = embeddings_of(stack, self.extractor.embedder)
        embeddings[stack.blank] = 0
        return embeddings


def decode_thumbnail(jpeg: bytes) -> Pixels:
    return np.asarray(Image.open(io.BytesIO(jpeg), formats=["JPEG"]))


def _jpeg(face: Face) -> bytes:
    assert face.in_colour is not None
    image, stream = Image.fromarray(face.in_colour), io.BytesIO()
    image.thumbnail(_THUMBNAIL.size)
    image.save(stream, "JPEG", quality=_THUMBNAIL_QUALITY)
    return stream.getvalue()


def _offering_gradient(error: FacetuiError) -> FacetuiError:
    if isinstance(error, MissingWeightsError):
        return MissingWeightsError(f"{error}{_WITHOUT_DEEP}", error.wanted)
    return FacetuiError(f"{error}{_WITHOUT_DEEP}")
