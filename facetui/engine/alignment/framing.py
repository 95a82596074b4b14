"""From a picture to its faces: whole if it is a face crop, else cut out of the photo."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Flags, Ints, Pixels
from facetui.engine.core.sampling import evenly
from facetui.engine.core.settings import Size
from facetui.engine.data.duplicates import thumbnail
from facetui.engine.data.images import Decoded, open_picture
from facetui.engine.data.samples import Source
from facetui.engine.detection.boxes import Box, Detection, main_face_first, main_face_is_clear

if TYPE_CHECKING:
    from facetui.engine.alignment.cutting import Frame

_FACES_ACROSS = 50  # a face smaller than this share of a photo is too small to recognise
_EXAMPLES = 24  # crops, to learn how they frame a face
_NO_FACE = -3.5  # the detector's log odds: nearly all scenery is under this, and hardly any face
_PLAINLY_A_CROP = 8  # the detector's log odds for a whole picture, which photos do not reach
TRUSTED = 200  # up to this side, a picture with the size of the crops is one; a larger size may be a camera's
THUMBNAIL = 100  # a picture with no side longer than this is never a photo


class Face(NamedTuple):
    pixels: Pixels  # (height, width) at the recipe's size
    shape: tuple[int, int]  # width and height before resizing
    colour: tuple[float, ...]  # mean red, green and blue
    box: Box | None = None  # in the upright picture; None where all of it was used
    is_main: bool = True  # clearly the picture's main face
    thumbnail: Pixels | None = None  # the main face has one of the whole picture, by which copies are told


def faces_in(image: Image.Image) -> list[Detection]:
    """The faces large enough to recognise, the main one first."""
    from facetui.engine.detection.trained import find_faces

    return main_face_first(find_faces(image, min_size=max(image.size) // _FACES_ACROSS), image.size)


def photo_faces(image: Image.Image) -> list[Detection]:
    """As `faces_in`, but none if the picture is a face crop already."""
    if max(image.size) <= THUMBNAIL:
        return []
    from facetui.engine.alignment.cutting import is_photo

    found = faces_in(image)
    return found if is_photo(image, found) else []


def may_be_photos(pictures: Pixels) -> Flags:
    """A glance at each whole picture spares most crops the search for a face."""
    from facetui.engine.detection.trained import face_likeness

    return face_likeness(pictures) < _PLAINLY_A_CROP


@dataclass(frozen=True)
class Whole:
    """Every picture is one face. The other framings fall back on this."""

    size: Size

    def faces(self, source: Source, most: int | None = None) -> list[Face]:
        """At least one, the main face first."""
        picture = open_picture(source)
        found = self._find(picture)
        if not found:
            return [self.whole(picture)._replace(thumbnail=thumbnail(picture.image))]
        main = self.cut(picture, found[0], main_face_is_clear(found, picture.image.size))
        main = main._replace(thumbnail=thumbnail(picture.image))
        return [main, *(self.cut(picture, each, False) for each in found[1:most])]

    def show_faces(self, pictures: Pixels, shapes: Ints) -> Flags:
        """Whether each picture, if this framing took it whole, may be enrolled as a face."""
        return np.ones(len(pictures), bool)

    def _find(self, picture: Decoded) -> list[Detection]:
        return []

    @property
    def frame(self) -> "Frame":
        from facetui.engine.alignment.cutting import PHOTO_FRAME

        return PHOTO_FRAME

    def whole(self, picture: Decoded) -> Face:
        image = picture.image
        grey = image if image.mode == "L" else image.convert("L")
        resized = grey if grey.size == self.size else grey.resize(self.size, Image.Resampling.BILINEAR)
        pixels = np.frombuffer(resized.tobytes(), np.uint8).reshape(self.size[::-1])
        return Face(pixels, picture.full_size, _mean_colour(image))

    def cut(self, picture: Decoded, found: Detection, is_main: bool) -> Face:
        from facetui.engine.alignment.cutting import crop_box, cut_face

        image, zoom = picture.image, picture.full_size[0] / picture.image.width
        crop = crop_box(found, self.frame)
        x, y, width, height = found.box
        return Face(
            cut_face(image, found, self.frame, self.size),
            (round(crop.width * zoom), round(crop.height * zoom)),
            _mean_colour(image.crop((x, y, x + width, y + height))),
            Box(*(round(side * zoom) for side in found.box)),
            is_main,
        )


@dataclass(frozen=True)
class FromPhotos(Whole):
    """Faces are found, and all framed alike."""

    def show_faces(self, pictures: Pixels, shapes: Ints) -> Flags:
        return np.zeros(len(pictures), bool)

    def _find(self, picture: Decoded) -> list[Detection]:
        return faces_in(picture.image)


@dataclass(frozen=True)
class LikeCrops(Whole):
    """Ready-made crops are left alone, and a photo's faces are cut to match them."""

    examples: Pixels  # some of the crops
    aspect: float
    usual_shapes: frozenset[tuple[int, int]]  # a picture of one of these is a crop without looking

    @classmethod
    def of(cls, size: Size, faces: Pixels, shapes: Ints, crops: Ints) -> Self:
        """`crops` are the indices of the faces that came ready-made."""
        examples = evenly(crops if len(crops) else np.arange(len(faces)), _EXAMPLES)
        aspect = float(np.mean(shapes[examples, 0] / shapes[examples, 1]))
        small = shapes[crops][shapes[crops].max(axis=1) <= TRUSTED]
        return cls(size, faces[examples], aspect, frozenset(map(tuple, small.tolist())))

    def show_faces(self, pictures: Pixels, shapes: Ints) -> Flags:
        """The bar gives way to the crops, which may be of a kind that the detector never saw."""
        shows = np.array([tuple(shape) in self.usual_shapes for shape in shapes.tolist()], bool)
        if not shows.all():
            from facetui.engine.detection.trained import face_likeness

            low = np.sort(face_likeness(self.examples))[len(self.examples) // 4]
            shows[~shows] = face_likeness(pictures[~shows]) >= min(_NO_FACE, low + _NO_FACE)
        return shows

    def _find(self, picture: Decoded) -> list[Detection]:
        if picture.full_size in self.usual_shapes or max(picture.full_size) <= THUMBNAIL:
            return []
        return photo_faces(picture.image) if may_be_photos(self.whole(picture).pixels[None])[0] else []

    @cached_property
    def frame(self) -> "Frame":
        from facetui.engine.alignment.cutting import learn_frame

        return learn_frame(self.examples, self.aspect)


def _mean_colour(image: Image.Image) -> tuple[float, ...]:
    mean = image.resize((1, 1), Image.Resampling.BOX).getpixel((0, 0))
    return mean if isinstance(mean, tuple) else (mean or 0,) * 3
