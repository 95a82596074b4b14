"""From a picture to its faces: whole if it is a face crop, else cut out of the photo."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
from PIL import Image

from facetui.engine.alignment.cutting import PHOTO_FRAME, Frame, crop_box, cut_face, is_photo
from facetui.engine.alignment.overlap import WHOLE, Overlap
from facetui.engine.core.arrays import Flags, Ints, Pixels
from facetui.engine.core.settings import Size
from facetui.engine.data.images import Decoded, open_picture
from facetui.engine.data.samples import Source
from facetui.engine.detection.boxes import Box, Detection, main_face_is_clear
from facetui.engine.detection.interface import Detector
from facetui.engine.detection.registry import open_detector
from facetui.engine.detection.similarity import yaw_degrees

_DETAIL = 64  # pixels across a face, under which a JPEG that was decoded small is decoded again
_MOST_PIXELS = 50e6  # in that second decoding

_SIZEABLE = 0.4  # of the main face's side: another face this large may be the one that a label means
_MOST_CANDIDATES = 5

Holds = Callable[[Pixels], Flags]
"""Whether each of a stack of faces is identical to an enrolled one."""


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
    overlap: Overlap = WHOLE  # less than that if the picture lacks part of what the gallery's crops show
    yaw: float = math.nan  # if its landmarks were found


class Opened(NamedTuple):
    source: Source
    picture: Decoded


@dataclass(frozen=True)
class Aligner:
    """Takes every picture whole, as one face. The other aligners fall back on this."""

    size: Size
    detector_name: str
    provider: str
    is_mostly_face: bool = field(default=True, kw_only=True)
    """False if the pictures that it was chosen for are used whole, though they show little or no face."""

    kind: ClassVar[str] = "whole"

    @property
    def detector(self) -> Detector:
        return open_detector(self.detector_name, self.provider)

    @property
    def frame(self) -> Frame:
        """Where a face is cut, if one is."""
        return PHOTO_FRAME

    @property
    def notes(self) -> list[str]:
        if self.is_mostly_face:
            return []
        return [
            "the pictures are used whole and are mostly not face, so clothes and background may decide who "
            "is named; leave out --crop never if the faces are small"
        ]

    def to_json(self) -> dict[str, Any]:
        """What a model file keeps of it, beside the recipe."""
        return {"kind": self.kind, "frame": self.frame._asdict(), "is_mostly_face": self.is_mostly_face}

    def for_gallery(self, faces: Pixels, shapes: Ints, cut: Flags, holds: Holds) -> "Aligner":
        """The aligner that makes further pictures match these enrolled faces."""
        return self

    def faces(
        self, source: Source, most: int | None = None, colour: ColourFormat | None = None
    ) -> list[Face]:
        """A probe's faces: at least one, the main face first."""
        return self.faces_of_each([Opened(source, open_picture(source))], most, colour)[0]

    def faces_of_each(
        self, batch: Sequence[Opened], most: int | None, colour: ColourFormat | None, enrolling: bool = False
    ) -> list[list[Face]]:
        """As `faces`, but quicker. If `enrolling`, the main face is followed by the other sizeable ones."""
        ready = self._without_search([each.picture for each in batch], colour, enrolling)
        return [
            [face] if face else self._searched(opened, most, colour, enrolling)
            for opened, face in zip(batch, ready, strict=True)
        ]

    def faces_found(
        self, picture: Decoded, found: list[Detection], colour: ColourFormat | None
    ) -> list[Face]:
        """A face for each of the caller's detections. Those of a photo are cut as they would be enrolled."""
        enrolling = is_photo(picture.image, found)
        if len(found) == 1 and (face := self._as_one_face(picture, found, colour, enrolling)):
            return [face]
        return [self.cut(picture, each, colour) for each in found]

    def may_enrol_whole(self, pictures: Pixels, shapes: Ints) -> Flags:
        """Whether each picture that was taken whole, with no face detected, may be enrolled as one."""
        return np.ones(len(pictures), bool)

    def whole(
        self, picture: Decoded, colour: ColourFormat | None = None, found: list[Detection] | None = None
    ) -> Face:
        """`found` is the result of a search, if there was one. It serves a network that wants landmarks."""
        image = picture.image
        grey = image if image.mode == "L" else image.convert("L")
        resized = grey if grey.size == self.size else grey.resize(self.size, Image.Resampling.BILINEAR)
        pixels = np.frombuffer(resized.tobytes(), np.uint8).reshape(self.size[::-1])
        face = Face(pixels, picture.full_size, _mean_colour(image))
        if colour is None:
            return face
        if found is None or not colour.by_landmarks:
            return face._replace(in_colour=_resized_in_colour(image, colour.size))
        from facetui.engine.alignment.landmarks import align

        in_colour = align(image, found[0].landmarks if found else None, colour.size)
        return face._replace(
            in_colour=in_colour, detected=bool(found), yaw=_yaw_of(found[0] if found else None)
        )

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

            in_colour = align(boxed if found.landmarks is None else image, found.landmarks, colour.size)
        elif colour is not None:
            in_colour = _resized_in_colour(boxed, colour.size)
        return Face(
            self._in_grey(image, found, in_colour),
            (round(crop.width * zoom), round(crop.height * zoom)),
            _mean_colour(boxed),
            Box(*(round(side * zoom) for side in found.box)),
            is_main,
            detected=True,
            in_colour=in_colour,
            yaw=_yaw_of(found),
        )

    def _in_grey(self, image: Image.Image, found: Detection, in_colour: Pixels | None) -> Pixels:
        return cut_face(image, found, self.frame, self.size)

    def _without_search(
        self, pictures: Sequence[Decoded], colour: ColourFormat | None, enrolling: bool
    ) -> list[Face | None]:
        """Each picture as one face, or None where it has to be searched."""
        return [self.whole(picture, colour) for picture in pictures]

    def _as_one_face(
        self, picture: Decoded, found: list[Detection], colour: ColourFormat | None, enrolling: bool
    ) -> Face | None:
        """The picture as one face, or None if those that were `found` in it are simply to be cut out."""
        return None if is_photo(picture.image, found) else self.whole(picture, colour, found)

    def _searched(
        self, opened: Opened, most: int | None, colour: ColourFormat | None, enrolling: bool
    ) -> list[Face]:
        picture = opened.picture
        found = self.detector.find_to_recognise(picture.image, main_only=most == 1)
        if found and (face := self._as_one_face(picture, found, colour, enrolling)):
            return [face]
        faces = self._cut_all(picture, found[:most], colour, found)
        is_short_of_detail = not found or any(each.pose.side < _DETAIL for each in found[:most])
        if is_short_of_detail and (larger := _decoded_larger(opened)):
            again = self.detector.find_to_recognise(larger.image, main_only=most == 1)
            finer = self._cut_all(larger, again[:most], colour, again)
            if found and found[0].pose.side >= _DETAIL:  # it stays as it would be enrolled
                faces = [faces[0], *_other_than(faces[0], finer or faces)]
            elif again:
                faces, found = finer, again
        if not faces:
            return [self.whole(picture, colour, [])]
        if enrolling and any(each.pose.side >= _SIZEABLE * found[0].pose.side for each in found[1:]):
            others = _other_than(faces[0], self._searched(opened, _MOST_CANDIDATES + 1, colour, False))
            faces += [each for each in others if each.shape[0] >= _SIZEABLE * faces[0].shape[0]]
        return faces

    def _cut_all(
        self, picture: Decoded, wanted: list[Detection], colour: ColourFormat | None, found: list[Detection]
    ) -> list[Face]:
        is_clear = main_face_is_clear(found, picture.image.size)
        return [self.cut(picture, each, colour, is_clear and n == 0) for n, each in enumerate(wanted)]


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

    def _without_search(
        self, pictures: Sequence[Decoded], colour: ColourFormat | None, enrolling: bool
    ) -> list[Face | None]:
        return [None] * len(pictures)

    def _as_one_face(
        self, picture: Decoded, found: list[Detection], colour: ColourFormat | None, enrolling: bool
    ) -> Face | None:
        return None


@dataclass(frozen=True)
class EmbeddingAligner(PhotoAligner):
    """For photos whose faces are embedded and then dropped. A network needs no grey cut of them."""

    def _in_grey(self, image: Image.Image, found: Detection, in_colour: Pixels | None) -> Pixels:
        if in_colour is None:
            return super()._in_grey(image, found, in_colour)
        return np.asarray(Image.fromarray(in_colour).resize(self.size, Image.Resampling.NEAREST).convert("L"))


def _yaw_of(found: Detection | None) -> float:
    return math.nan if found is None or found.landmarks is None else yaw_degrees(found.landmarks)


def _decoded_larger(opened: Opened) -> Decoded | None:
    """A JPEG that was decoded small, again at its full size, or at half of a very large one."""
    source, (image, (width, height)) = opened
    shrink = 1 if width * height <= _MOST_PIXELS else 2
    if image.width >= width // shrink:
        return None
    return open_picture(source, (width // shrink, height // shrink))


def _other_than(main: Face, faces: list[Face]) -> list[Face]:
    """Those of another search's cut `faces` that are not the `main` face again."""
    assert main.box
    return [
        face._replace(is_main=False)
        for face in faces
        if (box := face.box) and not main.box.holds(box.x + box.width / 2, box.y + box.height / 2)
    ]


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
