"""The aligner for a gallery of ready-made crops."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from facetui.engine.alignment.aligners import Aligner, ColourFormat, Face, Holds
from facetui.engine.alignment.crops import CropExamples, Tolerance
from facetui.engine.alignment.cutting import Frame, cut_face, is_photo, learn_frame
from facetui.engine.alignment.registration import Registration
from facetui.engine.core.arrays import Flags, Floats, Ints, Pixels
from facetui.engine.core.sampling import evenly
from facetui.engine.data.images import Decoded
from facetui.engine.detection.boxes import Box, Detection, Square

_EXAMPLES = 24  # crops, to learn how they frame a face
_REFERENCES = 1_000  # crops, at most, that a probe is registered to

TURNED = math.pi / 4
"""A face with more tilt than this is on its side or upside down."""

_FOR_PROBES = Tolerance(shift=0.12, smaller=0.09, larger=0.09, tilt=TURNED)
# Hand-cut crops vary, and are enrolled as they were cut. Only a plainly wider shot is cut again.
_FOR_ENROLMENT = Tolerance(shift=math.inf, smaller=0.4, larger=math.inf, tilt=TURNED)
_SAME_ASPECT = 0.1  # the logarithm of a ratio
_CLEARLY = 0.1  # a gain in correlation with the mean crop


@dataclass(frozen=True)
class CropAligner(Aligner):
    """Leaves ready-made crops alone, and cuts any picture that is framed otherwise to match them."""

    crops: CropExamples
    registration: Registration
    holds: Holds | None = None
    stored_frame: Frame | None = None
    realigns: bool = True
    """False in a model of format 1, which cuts nothing but photos."""

    kind = "crops"

    @classmethod
    def like(
        cls, aligner: Aligner, faces: Pixels, shapes: Ints, cut: Flags, holds: Holds | None = None
    ) -> Self:
        """With the settings of `aligner`, and learning from those faces that came ready-made."""
        rows = np.arange(len(faces)) if cut.all() else np.flatnonzero(~cut)
        examples = evenly(rows, _EXAMPLES)
        aspect = float(np.mean(shapes[examples, 0] / shapes[examples, 1]))
        # A shape that most of them share is also their median.
        width, height = np.sort(shapes[rows], axis=0)[len(rows) // 2].tolist()
        is_shared = 2 * (shapes[rows] == (width, height)).all(axis=1).sum() > len(rows)
        crops = CropExamples(faces[examples], aspect, (width, height) if is_shared else None)
        settings = aligner.size, aligner.detector_name, aligner.provider
        return cls(
            *settings,
            crops,
            Registration(faces, evenly(rows, _REFERENCES)),
            holds,
            is_mostly_face=aligner.is_mostly_face,
        )

    @cached_property
    def frame(self) -> Frame:
        return self.stored_frame or learn_frame(self.crops.pixels, self.crops.aspect, self.detector)

    @property
    def notes(self) -> list[str]:
        if self.is_mostly_face:
            return []
        return [
            "no face was found in most of the pictures, so they are used whole; if they are mostly not "
            "face, clothes and background may decide who is named"
        ]

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"realigns": self.realigns}

    def for_gallery(self, faces: Pixels, shapes: Ints, cut: Flags, holds: Holds) -> Aligner:
        return self.like(self, faces, shapes, cut, holds)

    def may_enrol_whole(self, pictures: Pixels, shapes: Ints) -> Flags:
        shows = np.array([tuple(shape) == self.crops.usual_shape for shape in shapes.tolist()], bool)
        if shows.any() and self.is_mostly_face and not self.crops.are_tight:  # they may be a camera's frames
            shows[shows] = self.crops.resembles(pictures[shows])
        if not shows.all():
            shows[~shows] = self.crops.shows_a_face(pictures[~shows])
        return shows

    def _without_search(
        self, pictures: Sequence[Decoded], colour: ColourFormat | None, enrolling: bool
    ) -> list[Face | None]:
        """The checks go from cheap to dear, and each sees only the pictures that are still in doubt."""
        faces = [self.whole(picture) for picture in pictures]
        pixels = np.array([face.pixels for face in faces])
        is_usual = np.array([face.shape == self.crops.usual_shape for face in faces])
        realigns = self.realigns and not enrolling
        settled = self._is_enrolled(pixels, enrolling)
        if not realigns and len(rows := np.flatnonzero(~settled & is_usual)):
            settled[rows] = self.crops.resembles(pixels[rows])
        if len(rows := np.flatnonzero(~settled)):
            look = self.crops.look(pixels[rows], _FOR_PROBES if realigns else _FOR_ENROLMENT)
            settled[rows] = look.is_in_place | (look.is_as_faint & is_usual[rows])
            for row, pose in zip(rows[look.is_face].tolist(), look.poses[look.is_face], strict=True):
                faces[row] = faces[row]._replace(detected=True)
                if realigns and not settled[row] and self._has_the_crops_aspect(pictures[row]):
                    seen = self._in_picture(pose, pictures[row])
                    faces[row] = self._reframed(pictures[row], seen, faces[row].pixels, None) or faces[row]
                    settled[row] = True
            if len(rows := rows[~look.is_face & is_usual[rows] & ~settled[rows]]):
                settled[rows] = self.crops.resembles(pixels[rows])
        return [
            self._with_colour(picture, face, colour) if is_settled else None
            for picture, face, is_settled in zip(pictures, faces, settled, strict=True)
        ]

    def _as_one_face(
        self, picture: Decoded, found: list[Detection], colour: ColourFormat | None, enrolling: bool
    ) -> Face | None:
        image, whole = picture.image, self.whole(picture, colour, found)
        if self._is_enrolled(whole.pixels[None], enrolling)[0]:
            return whole
        is_wide, realigns = is_photo(image, found), self.realigns and not enrolling
        cut = cut_face(image, found[0], self.frame, self.size)
        if self._is_enrolled(cut[None], enrolling)[0]:
            return None
        is_alone = len(found) == 1
        if realigns and (is_alone or not is_wide):
            face = self._reframed(picture, found[0], whole.pixels, colour)
            if face is not None:
                return face if is_alone else None
        if is_wide and picture.full_size != self.crops.usual_shape:
            return None
        is_in_place = _FOR_ENROLMENT.allows(np.array([found[0].pose]), self._square_in(image.size))[0]
        if not is_wide and (is_in_place or not (self.realigns or enrolling)):
            return whole
        # A detector errs on dark and tight crops, so the cut must be more like the crops than the picture is.
        as_it_is, as_cut = self.crops.resemblance(np.array([whole.pixels, cut]))
        return None if as_cut > as_it_is + _CLEARLY else whole

    def _is_enrolled(self, faces: Pixels, enrolling: bool) -> Flags:
        """For probes, which must then stay as they are."""
        return self.holds(faces) if self.holds and not enrolling else np.zeros(len(faces), bool)

    def _reframed(
        self, picture: Decoded, found: Detection, whole: Pixels, colour: ColourFormat | None
    ) -> Face | None:
        pixels = self.registration.reframed(picture.image, found.pose, self.frame, whole)
        if pixels is None:
            return None
        return self.cut(picture, found, colour, is_main=True)._replace(pixels=pixels)

    def _with_colour(self, picture: Decoded, grey: Face, colour: ColourFormat | None) -> Face:
        if colour is None:
            return grey
        found = self.detector.find_to_recognise(picture.image, True) if colour.by_landmarks else None
        face = self.whole(picture, colour, found)
        return grey._replace(in_colour=face.in_colour, detected=face.detected or grey.detected)

    def _has_the_crops_aspect(self, picture: Decoded) -> bool:
        """Otherwise a look saw it distorted, and may have missed a second face."""
        width, height = picture.full_size
        return abs(math.log(width / height / self.crops.aspect)) < _SAME_ASPECT

    def _in_picture(self, pose: Floats, picture: Decoded) -> Detection:
        """A pose in the whole picture at the recipe's size, as a detection in the picture itself."""
        across, down = picture.image.width / self.size.width, picture.image.height / self.size.height
        x, y, side, tilt = (pose * [across, down, math.sqrt(across * down), 1]).tolist()
        return Detection(Box.around(x, y, side, side).within(picture.image.size), 0, Square(x, y, side, tilt))

    def _square_in(self, image_size: tuple[int, int]) -> Square:
        """Where the face would be in a picture of (width, height) that is framed as the crops are."""
        (width, height), frame = image_size, self.frame
        side = math.sqrt(width * height / (frame.width * frame.height))
        return Square(width * (0.5 - frame.x / frame.width), height * (0.5 - frame.y / frame.height), side)
