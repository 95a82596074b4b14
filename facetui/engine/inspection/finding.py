"""From a picture to its faces, by any detector, with boxes in the full-size upright frame."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from facetui.engine.alignment.aligners import Aligner, Face
from facetui.engine.alignment.crop_aligner import CropAligner
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress, silent
from facetui.engine.data.images import Decoded, open_picture
from facetui.engine.data.samples import Source
from facetui.engine.detection.boxes import Box, Detection, suppress_overlaps
from facetui.engine.detection.interface import Detector
from facetui.engine.detection.registry import open_detector
from facetui.engine.detection.settings import DetectorOptions

if TYPE_CHECKING:
    from facetui.engine.embedders.extraction import Extractor
    from facetui.engine.inspection.search import Search
    from facetui.engine.recognition.model import Model

WORKING_SIDE = 2000
"""Unless smaller faces are asked for, a picture is searched as if its shorter side were at most this."""


class PictureFaces(NamedTuple):
    """What one picture holds."""

    size: tuple[int, int]
    detections: list[Detection]  # by falling score
    faces: list[Face]  # one for each detection that reaches the cut, if there is a model to align them for


@dataclass(frozen=True)
class PhotoSearch:
    """A detector with its options, and perhaps the model that is to name the faces."""

    options: DetectorOptions
    detector: "Detector | Search"
    cut: float
    floor: float  # detections are kept down to this score, which is below the cut for average precision
    model: "Model | None" = None
    colour_only: bool = False  # grey pictures are refused even with no cue on

    @classmethod
    def of(cls, options: DetectorOptions, model: "Model | None", *, whole_curve: bool = False) -> Self:
        """With `whole_curve`, its results hold the detections below the cut too."""
        if options.uses_colour:
            from facetui.engine.detection.cues import require_face_colours

            require_face_colours(options, model.gallery.enrolled.colours if model else None)
        if options.detector != "eigenfaces":
            name = options.detector or (model.aligner.detector_name if model else "trained")
            detector = open_detector(name, model.recipe.provider if model else "cpu")
            cut = detector.default_cut if options.min_score is None else options.min_score
            return cls(options, detector, cut, min(cut, detector.least_score) if whole_curve else cut, model)
        if model is None:
            raise FacetuiError("--detector eigenfaces searches with a model's face space; give --model MODEL")
        from facetui.engine.inspection.search import DEFAULT_CUT, Search

        lowest = options.min_score
        if lowest is None and options.top is None:
            lowest = DEFAULT_CUT
        cut = -math.inf if lowest is None else lowest
        search = Search.of(model, replace(options, min_score=None if whole_curve else lowest))
        return cls(options, search, cut, -math.inf if whole_curve else cut, model)

    @cached_property
    def extractor(self) -> "Extractor":
        """The model's. One that takes pictures whole must still be shown a found face framed like its own."""
        assert self.model
        extractor, faces = self.model.extractor, self.model.gallery.enrolled
        if extractor.aligner.kind != Aligner.kind:
            return extractor
        return replace(
            extractor, aligner=CropAligner.like(extractor.aligner, faces.pixels, faces.shapes, faces.cut)
        )

    def find(self, source: Source, progress: Progress = silent) -> PictureFaces:
        picture = open_picture(source, (WORKING_SIDE, WORKING_SIDE))
        if picture.image.size != picture.full_size and self._resolution(picture) < 1:
            picture = open_picture(source, None)
        if self.colour_only:
            from facetui.engine.detection.cues import colour_copy

            colour_copy(picture.image)
        if isinstance(self.detector, Detector):
            return self._detected(self.detector, picture, progress)
        return self._searched(self.detector, picture, progress)

    def can_search(self, size: tuple[int, int]) -> bool:
        """False for a picture that is smaller than eigenface search's window at every scale."""
        return isinstance(self.detector, Detector) or bool(self.detector.scales(size))

    def least_window(self, size: tuple[int, int]) -> tuple[float, float]:
        """The width and height of the smallest face that is sought in a picture of this size."""
        if not isinstance(self.detector, Detector):
            (width, height), scale = self.detector.window, max(self.detector.scales(size), default=1)
            return width / scale, height / scale
        smallest = self.detector.least_size
        least = max(self.options.min_size or smallest * min(size) / WORKING_SIDE, smallest)
        return least, least

    def _resolution(self, picture: Decoded) -> float:
        """The height of the smallest face in the decoded picture, over what the detector needs."""
        wanted = self.detector.least_size if isinstance(self.detector, Detector) else self.detector.window[1]
        return self.least_window(picture.full_size)[1] / _zoom(picture) / wanted

    def _searched(self, search: "Search", picture: Decoded, progress: Progress) -> PictureFaces:
        found, faces = search.find(picture.image, full_size=picture.full_size, progress=progress), []
        for box in (each.box for each in found if each.score >= self.cut):
            x, y, width, height = _scaled(box, 1 / _zoom(picture), picture.image.size)
            window = picture.image.crop((x, y, x + width, y + height))
            # A window is framed as the model's faces are: that is why it was found.
            face = self.extractor.as_crop(Decoded(window, window.size))
            faces.append(face._replace(shape=(box.width, box.height), box=box, is_main=False))
        return PictureFaces(picture.full_size, found, faces)

    def _detected(self, detector: Detector, picture: Decoded, progress: Progress) -> PictureFaces:
        options, size, zoom = self.options, picture.full_size, _zoom(picture)
        cues = None
        if options.uses_colour:
            from facetui.engine.detection.cues import Cues

            cues = Cues(
                picture.image, size, options, self.model.gallery.enrolled.colours if self.model else None
            )
        least = None
        if options.min_size or min(size) > WORKING_SIDE:
            least = round((options.min_size or self.least_window(size)[1]) / zoom)
        found = detector.find(picture.image, min_score=self.floor, min_size=least, progress=progress)
        full = [Detection(_scaled(each.box, zoom, size), each.score) for each in found]
        boxes = np.array([each.box for each in full], float).reshape(-1, 4)
        kept = np.flatnonzero(cues.allow(boxes)) if cues else np.arange(len(found))
        if options.min_distance:
            scores = np.array([found[each].score for each in kept])
            apart = suppress_overlaps(boxes[kept], scores, max_overlap=1, min_distance=options.min_distance)
            kept = kept[apart]
        kept = kept[: options.top]
        sure = [found[each] for each in kept if found[each].score >= self.cut]
        faces = self.extractor.align_found(picture, sure) if self.model else []
        return PictureFaces(size, [full[each] for each in kept], faces)


def _zoom(picture: Decoded) -> float:
    return picture.full_size[0] / picture.image.width


def _scaled(box: Box, zoom: float, size: tuple[int, int]) -> Box:
    return Box(*(round(side * zoom) for side in box)).within(size)
