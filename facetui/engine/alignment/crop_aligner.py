"""The aligner for a gallery of ready-made crops."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from facetui.engine.alignment.aligners import Aligner, ColourFormat, Face, Holds
from facetui.engine.alignment.crops import CropExamples, Look, Tolerance
from facetui.engine.alignment.cutting import Frame, cut_face, is_photo, learn_frame
from facetui.engine.alignment.likeness import stack_layouts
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
_MOST_STRETCH = 2  # a picture whose aspect is further from the crops' is no part of one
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
    has_photos: bool = False
    """Some enrolled faces were cut from photos. Further photos are then cut as those were."""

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
            has_photos=bool(cut.any()),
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
        if shows.any() and self.is_mostly_face:
            resemble = self.crops.resembles(pictures[shows])
            if not (resemble.all() or self._are_tight):  # they may be a camera's frames
                shows[shows] = resemble
        if not shows.all():
            shows[~shows] = self.crops.shows_a_face(pictures[~shows])
        return shows

    def _without_search(
        self, pictures: Sequence[Decoded], colour: ColourFormat | None, enrolling: bool
    ) -> list[Face | None]:
        """The checks go from cheap to dear, and each sees only the pictures that are still in doubt."""
        wholes = [self.whole(picture) for picture in pictures]
        pixels = np.array([face.pixels for face in wholes])
        realigns = self.realigns and not enrolling
        settled = {row: wholes[row] for row in np.flatnonzero(self._is_enrolled(pixels, enrolling)).tolist()}
        checks = [self._plain_crops, self._in_place]
        if realigns:
            checks = [self._plain_tight_crops, self._tighter_crops, self._seen_at_a_look]
        for check in checks:
            if rows := [row for row in range(len(pictures)) if row not in settled]:
                faces = check([pictures[row] for row in rows], [wholes[row] for row in rows], pixels[rows])
                settled |= {row: face for row, face in zip(rows, faces, strict=True) if face}
        return [
            self._with_colour(picture, settled[row], colour) if row in settled else None
            for row, picture in enumerate(pictures)
        ]

    # Each check is given pictures, and the same as whole faces and as a stack. It answers None if in doubt.

    def _plain_crops(self, pictures: list[Decoded], wholes: list[Face], pixels: Pixels) -> list[Face | None]:
        """Those with the crops' usual shape that resemble the mean crop."""
        is_plain = self._is_usual(wholes) & self.crops.resembles(pixels)
        return [face if plain else None for face, plain in zip(wholes, is_plain, strict=True)]

    def _plain_tight_crops(
        self, pictures: list[Decoded], wholes: list[Face], pixels: Pixels
    ) -> list[Face | None]:
        """A face that overflows its crop has no room to move, so there resembling the mean is enough."""
        return self._plain_crops(pictures, wholes, pixels) if self._are_tight else [None] * len(wholes)

    def _in_place(self, pictures: list[Decoded], wholes: list[Face], pixels: Pixels) -> list[Face | None]:
        """Those whose face is near enough to where the crops have theirs to be enrolled as it is."""
        return self._settled_by(self.crops.look(pixels, _FOR_ENROLMENT), wholes, pixels)

    def _tighter_crops(
        self, pictures: list[Decoded], wholes: list[Face], pixels: Pixels
    ) -> list[Face | None]:
        """Those that show only a part of what the crops do."""
        is_promising = self._may_be_tighter(pixels, is_suspect=False)
        return [
            self._tighter(picture, whole, is_suspect=False)
            if promising and self._has_the_crops_aspect(picture)
            else None
            for picture, whole, promising in zip(pictures, wholes, is_promising, strict=True)
        ]

    def _seen_at_a_look(
        self, pictures: list[Decoded], wholes: list[Face], pixels: Pixels
    ) -> list[Face | None]:
        """Those whose face is in place, and those whose face is near enough to be seen and moved there."""
        look = self.crops.look(pixels, _FOR_PROBES)
        faces = self._settled_by(look, wholes, pixels)
        for row in np.flatnonzero(look.is_face & ~look.is_in_place).tolist():
            picture, whole = pictures[row], wholes[row]._replace(detected=True)
            if self._has_the_crops_aspect(picture):
                seen = self._in_picture(look.poses[row], picture)
                tighter = None
                if look.is_larger[row] and self._may_be_tighter(whole.pixels[None], is_suspect=True)[0]:
                    tighter = self._tighter(picture, whole, is_suspect=True)
                faces[row] = tighter or self._reframed(picture, seen, whole.pixels, None) or whole
        return faces

    def _settled_by(self, look: Look, wholes: list[Face], pixels: Pixels) -> list[Face | None]:
        """Those whose face is in place, and those that pass for crops in which no face can be seen."""
        is_unseen = ~look.is_face & self._is_usual(wholes)
        stays = look.is_in_place | (is_unseen & look.is_as_faint)
        if (in_doubt := is_unseen & ~stays).any():
            stays[in_doubt] = self.crops.resembles(pixels[in_doubt])
        return [
            face._replace(detected=is_face) if is_settled else None
            for face, is_face, is_settled in zip(wholes, look.is_face.tolist(), stays, strict=True)
        ]

    def _as_one_face(
        self, picture: Decoded, found: list[Detection], colour: ColourFormat | None, enrolling: bool
    ) -> Face | None:
        whole = self.whole(picture, colour, found)
        if self._is_enrolled(whole.pixels[None], enrolling)[0]:
            return whole
        cut = cut_face(picture.image, found[0], self.frame, self.size)
        if self._is_enrolled(cut[None], enrolling)[0]:
            return None
        is_wide = is_photo(picture.image, found)
        if self.realigns and not enrolling and not (is_wide and self.has_photos):
            if len(found) == 1:
                tighter = None
                if not is_wide and not self._has_the_crops_aspect(picture):  # else that was tried
                    tighter = self._tighter(picture, whole._replace(detected=True), is_suspect=True)
                if face := tighter or self._reframed(picture, found[0], whole.pixels, colour):
                    return face
            elif not is_wide and self._reframed(picture, found[0], whole.pixels, None):
                return None  # it is no crop, so each of its faces is cut out
        return whole if self._stays_whole(picture, found, whole.pixels, cut, enrolling) else None

    def _stays_whole(
        self, picture: Decoded, found: list[Detection], whole: Pixels, cut: Pixels, enrolling: bool
    ) -> bool:
        """Whether a picture is better used `whole` than as the `cut` of its main face."""
        image = picture.image
        if is_photo(image, found):
            if picture.full_size != self.crops.usual_shape:
                return False
        else:
            is_in_place = _FOR_ENROLMENT.allows(np.array([found[0].pose]), self._square_in(image.size))[0]
            if is_in_place or not (self.realigns or enrolling):
                return True
        # A detector errs on dark and tight crops, so the cut must be more like the crops than the picture is.
        as_it_is, as_cut = self.crops.resemblance(np.array([whole, cut]))
        return bool(as_cut <= as_it_is + _CLEARLY)

    def _is_enrolled(self, faces: Pixels, enrolling: bool) -> Flags:
        """For probes, which must then stay as they are."""
        return self.holds(faces) if self.holds and not enrolling else np.zeros(len(faces), bool)

    @property
    def _are_tight(self) -> bool:
        """Whether the face overflows the crops, as it does in no camera's picture."""
        return self.frame.width * self.frame.height < 1

    def _is_usual(self, wholes: list[Face]) -> Flags:
        return np.array([face.shape == self.crops.usual_shape for face in wholes])

    def _may_be_tighter(self, pixels: Pixels, is_suspect: bool) -> Flags:
        return self.registration.windows.is_promising(stack_layouts(pixels), is_suspect)

    def _tighter(self, picture: Decoded, whole: Face, is_suspect: bool) -> Face | None:
        if self._stretch(picture) > math.log(_MOST_STRETCH):
            return None
        view = self.registration.tighter(picture.image, self.crops.aspect, is_suspect)
        if view is None:
            return None
        pixels, overlap = view
        return whole._replace(pixels=pixels, overlap=overlap)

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
        return grey._replace(in_colour=face.in_colour, detected=face.detected or grey.detected, yaw=face.yaw)

    def _has_the_crops_aspect(self, picture: Decoded) -> bool:
        """Otherwise a look saw it distorted, and may have missed a second face."""
        return self._stretch(picture) < _SAME_ASPECT

    def _stretch(self, picture: Decoded) -> float:
        """How far its aspect is from the crops', as the logarithm of a ratio."""
        width, height = picture.full_size
        return abs(math.log(width / height / self.crops.aspect))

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
