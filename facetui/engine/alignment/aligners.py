"""From a picture to its faces: whole if it is a face crop, else cut out of the photo."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from PIL import Image

from facetui.engine.alignment.cutting import PHOTO_FRAME, Frame, crop_box, cut_face, is_photo, learn_frame
from facetui.engine.core.arrays import Flags, Ints, Pixels
from facetui.engine.core.sampling import evenly
from facetui.engine.core.settings import Size
from facetui.engine.data.duplicates import thumbnail
from facetui.engine.data.images import Decoded, open_picture
from facetui.engine.data.samples import Source
from facetui.engine.detection.boxes import Box, Detection, main_face_is_clear
from facetui.engine.detection.interface import Detector
from facetui.engine.detection.registry import open_detector

_EXAMPLES = 24  # crops, to learn how they frame a face
_NO_FACE = -3.5  # the detector's log odds: nearly all scenery is under this, and hardly any face
_PLAINLY_A_CROP = 8  # the detector's log odds for a whole picture, which photos do not reach
TRUSTED = 200  # up to this side, a picture with the size of the crops is one; a larger size may be a camera's
THUMBNAIL = 100  # a picture with no side longer than this is never a photo

Find = Callable[[], list[Detection]]
"""Gives a picture's faces, the main one first. It searches when it is first called."""


class ColourFormat(NamedTuple):
    """The face that a network asks for."""

    size: Size
    by_landmarks: bool = True  # else the detector's box, or all of a ready-made crop


class Face(NamedTuple):
    pixels: Pixels  # (height, width), grey, at the recipe's size
    shape: tuple[int, int]  # width and height before resizing
    colour: tuple[float, ...]  # mean red, green and blue
    box: Box | None = None  # in the upright picture; None where all of it was used
    is_main: bool = True  # clearly the picture's main face
    detected: bool = False  # a detector has found it to be a face
    in_colour: Pixels | None = None  # (height, width, 3), if a `ColourFormat` was asked for
    thumbnail: Pixels | None = None  # a main face has one of the whole picture, by which copies are told


@dataclass(frozen=True)
class Aligner:
    """Takes every picture whole, as one face. The other aligners fall back on this."""

    size: Size
    detector_name: str
    provider: str

    kind: ClassVar[str] = "whole"

    @property
    def detector(self) -> Detector:
        return open_detector(self.detector_name, self.provider)

    @property
    def frame(self) -> Frame:
        """Where a face is cut, if one is."""
        return PHOTO_FRAME

    def to_json(self) -> dict[str, Any]:
        """What a model file keeps of it, beside the recipe."""
        return {"kind": self.kind, "frame": self.frame._asdict()}

    def for_gallery(self, faces: Pixels, shapes: Ints, cut: Flags) -> "Aligner":
        """The aligner that makes further pictures match these enrolled faces."""
        return self

    def faces(
        self, source: Source, most: int | None = None, colour: ColourFormat | None = None
    ) -> list[Face]:
        """At least one, the main face first."""
        picture = open_picture(source)

        @cache
        def find() -> list[Detection]:
            return self.detector.find_to_recognise(picture.image, main_only=most == 1)

        if not self._is_photo(picture, find) or not (found := find()):
            wants_landmarks = colour is not None and colour.by_landmarks and self.kind != "whole"
            main, others = self.whole(picture, colour, find() if wants_landmarks else None), []
        else:
            main = self.cut(picture, found[0], colour, is_main=main_face_is_clear(found, picture.image.size))
            others = [self.cut(picture, each, colour) for each in found[1:most]]
        return [main._replace(thumbnail=thumbnail(picture.image)), *others]

    def faces_found(
        self, picture: Decoded, found: list[Detection], colour: ColourFormat | None
    ) -> list[Face]:
        """A face for each of the caller's detections."""
        if self.kind != PhotoAligner.kind and len(found) == 1 and not is_photo(picture.image, found):
            return [self.whole(picture, colour, found if colour and colour.by_landmarks else None)]
        return [self.cut(picture, each, colour) for each in found]

    def may_enrol_whole(self, pictures: Pixels, shapes: Ints) -> Flags:
        """Whether each picture that was taken whole, with no face detected, may be enrolled as one."""
        return np.ones(len(pictures), bool)

    def whole(
        self, picture: Decoded, colour: ColourFormat | None = None, found: list[Detection] | None = None
    ) -> Face:
        """`found` is the result of a search for landmarks, if there was one."""
        image = picture.image
        grey = image if image.mode == "L" else image.convert("L")
        resized = grey if grey.size == self.size else grey.resize(self.size, Image.Resampling.BILINEAR)
        pixels = np.frombuffer(resized.tobytes(), np.uint8).reshape(self.size[::-1])
        face = Face(pixels, picture.full_size, _mean_colour(image), detected=bool(found))
        if colour is None:
            return face
        if found is None:
            return face._replace(in_colour=_resized_in_colour(image, colour.size))
        from facetui.engine.alignment.landmarks import align

        return face._replace(in_colour=align(image, found[0].landmarks if found else None, colour.size))

    def cut(
        self, picture: Decoded, found: Detection, colour: ColourFormat | None = None, is_main: bool = False
    ) -> Face:
        image, zoom = picture.image, picture.full_size[0] / picture.image.width
        crop = crop_box(found, self.frame)
        x, y, width, height = found.box
        boxed = image.crop((x, y, x + width, y + height))
        in_colour = None
        if colour is not None and colour.by_landmarks:
            from facetui.engine.alignment.landmarks import align

            in_colour = align(image, found.landmarks, colour.size)
        elif colour is not None:
            in_colour = _resized_in_colour(boxed, colour.size)
        return Face(
            cut_face(image, found, self.frame, self.size),
            (round(crop.width * zoom), round(crop.height * zoom)),
            _mean_colour(boxed),
            Box(*(round(side * zoom) for side in found.box)),
            is_main,
            detected=True,
            in_colour=in_colour,
        )

    def _is_photo(self, picture: Decoded, find: Find) -> bool:
        return False


@dataclass(frozen=True)
class PhotoAligner(Aligner):
    """Finds the faces, and frames them all alike."""

    stored_frame: Frame = PHOTO_FRAME

    kind = "photos"

    @property
    def frame(self) -> Frame:
        return self.stored_frame

    def may_enrol_whole(self, pictures: Pixels, shapes: Ints) -> Flags:
        return np.zeros(len(pictures), bool)

    def _is_photo(self, picture: Decoded, find: Find) -> bool:
        return True


@dataclass(frozen=True)
class CropAligner(Aligner):
    """Leaves ready-made crops alone, and cuts a photo's faces to match them."""

    examples: Pixels  # some of the crops
    aspect: float
    usual_shapes: frozenset[tuple[int, int]]  # a picture of one of these is a crop without looking
    stored_frame: Frame | None = None

    kind = "crops"

    @classmethod
    def like(cls, aligner: Aligner, faces: Pixels, shapes: Ints, cut: Flags) -> Self:
        """With the settings of `aligner`, and learning from those faces that came ready-made."""
        crops = np.flatnonzero(~cut)
        examples = evenly(crops if len(crops) else np.arange(len(faces)), _EXAMPLES)
        aspect = float(np.mean(shapes[examples, 0] / shapes[examples, 1]))
        small = shapes[crops][shapes[crops].max(axis=1) <= TRUSTED]
        usual = frozenset(map(tuple, np.unique(small, axis=0).tolist()))
        return cls(aligner.size, aligner.detector_name, aligner.provider, faces[examples], aspect, usual)

    @cached_property
    def frame(self) -> Frame:
        return self.stored_frame or learn_frame(self.examples, self.aspect, self.detector)

    def for_gallery(self, faces: Pixels, shapes: Ints, cut: Flags) -> Aligner:
        return self.like(self, faces, shapes, cut)

    def may_enrol_whole(self, pictures: Pixels, shapes: Ints) -> Flags:
        """The cut is relaxed so that the crops pass: they may be of a kind that the detector never saw."""
        shows = np.array([tuple(shape) in self.usual_shapes for shape in shapes.tolist()], bool)
        if not shows.all():
            from facetui.engine.detection.trained import face_likeness

            low = np.sort(face_likeness(self.examples))[len(self.examples) // 4]
            shows[~shows] = face_likeness(pictures[~shows]) >= min(_NO_FACE, low + _NO_FACE)
        return shows

    def _is_photo(self, picture: Decoded, find: Find) -> bool:
        if picture.full_size in self.usual_shapes or max(picture.full_size) <= THUMBNAIL:
            return False
        from facetui.engine.detection.trained import face_likeness

        # A glance at the whole picture spares most crops the search for a face.
        if face_likeness(self.whole(picture).pixels[None])[0] >= _PLAINLY_A_CROP:
            return False
        return is_photo(picture.image, find())


def unsquash(face: Pixels, aspect: float) -> Pixels:
    """A face stretched back to `aspect` (width over height), for showing."""
    height, width = face.shape[:2]
    aspect = min(max(aspect, 0.25), 4)
    size = max(width, round(height * aspect)), max(height, round(width / aspect))
    return np.asarray(Image.fromarray(face).resize(size, Image.Resampling.BICUBIC))


def _resized_in_colour(image: Image.Image, size: Size) -> Pixels:
    return np.asarray(image.resize(size, Image.Resampling.BILINEAR).convert("RGB"))


def _mean_colour(image: Image.Image) -> tuple[float, ...]:
    mean = image.resize((1, 1), Image.Resampling.BOX).getpixel((0, 0))
    return mean if isinstance(mean, tuple) else (mean or 0,) * 3
