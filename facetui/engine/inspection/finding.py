"""From a picture to its faces, by either detector, with boxes in the full-size upright frame."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from facetui.engine.alignment.framing import Face, LikeCrops, Whole
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress, silent
from facetui.engine.data.images import Decoded, open_picture
from facetui.engine.data.samples import Source
from facetui.engine.detection import trained
from facetui.engine.detection.boxes import Box, Detection, suppress_overlaps
from facetui.engine.detection.settings import DetectorOptions

if TYPE_CHECKING:
    from facetui.engine.core.arrays import Floats
    from facetui.engine.inspection.search import Search
    from facetui.engine.recognition.model import Model

WORKING_SIDE = 2000
"""Unless smaller faces are asked for, a picture is searched as if its shorter side were at most this."""


class Sighting(NamedTuple):
    """What one picture holds."""

    size: tuple[int, int]
    detections: list[Detection]  # by falling score
    faces: list[Face]  # one for each detection that reaches the cut, if there is a model to frame them for


@dataclass(frozen=True)
class Finder:
    """It holds no more of a model than it needs, since it is sent to other processes."""

    options: DetectorOptions
    cut: float
    floor: float  # detections are kept down to this score, which is below the cut for average precision
    search: "Search | None" = None  # None for the trained detector
    framing: Whole | None = None  # of the model that is to name the faces
    face_colours: "Floats | None" = None
    colour_only: bool = False  # grey pictures are refused even with no cue on

    @classmethod
    def of(cls, options: DetectorOptions, model: "Model | None", *, whole_curve: bool = False) -> Self:
        """With `whole_curve`, sightings hold the detections below the cut too."""
        colours = model.gallery.colours if model else None
        if options.uses_colour:
            from facetui.engine.detection.cues import require_face_colours

            require_face_colours(options, colours)
        if options.detector == "trained":
            cut = trained.DEFAULT_CUT if options.min_score is None else options.min_score
            floor = min(cut, trained.LEAST_SCORE) if whole_curve else cut
            return cls(options, cut, floor, None, _framing(model) if model else None, colours)
        if model is None:
            raise FacetuiError("--detector eigenfaces searches with a model's face space; give --model MODEL")
        from facetui.engine.inspection.search import DEFAULT_CUT, Search

        lowest = options.min_score
        if lowest is None and options.top is None:
            lowest = DEFAULT_CUT
        cut = -math.inf if lowest is None else lowest
        search = Search.of(model, replace(options, min_score=None if whole_curve else lowest))
        return cls(options, cut, -math.inf if whole_curve else cut, search)

    def find(self, source: Source, progress: Progress = silent) -> Sighting:
        picture = open_picture(source, (WORKING_SIDE, WORKING_SIDE))
        if picture.image.size != picture.full_size and self._resolution(picture) < 1:
            picture = open_picture(source, None)
        if self.colour_only:
            from facetui.engine.detection.cues import colour_copy

            colour_copy(picture.image)
        if self.search:
            return self._searched(self.search, picture, progress)
        return self._detected(picture, progress)

    def least_window(self, size: tuple[int, int]) -> tuple[float, float]:
        """The width and height of the smallest face that is sought in a picture of this size."""
        if self.search:
            (width, height), scale = self.search.window, max(self.search.scales(size), default=1)
            return width / scale, height / scale
        least = self.options.min_size or trained.LEAST_SIZE * min(size) / WORKING_SIDE
        return max(least, trained.LEAST_SIZE), max(least, trained.LEAST_SIZE)

    def _resolution(self, picture: Decoded) -> float:
        """The height of the smallest face in the decoded picture, over what the detector needs."""
        wanted = self.search.window[1] if self.search else trained.LEAST_SIZE
        return self.least_window(picture.full_size)[1] / _zoom(picture) / wanted

    def _searched(self, search: "Search", picture: Decoded, progress: Progress) -> Sighting:
        found = search.find(picture.image, full_size=picture.full_size, progress=progress)
        framing, faces = Whole(search.space.recipe.size), []
        for box in (each.box for each in found if each.score >= self.cut):
            x, y, width, height = _scaled(box, 1 / _zoom(picture), picture.image.size)
            # A window is framed as the model's faces are: that is why it was found.
            (face,) = framing.faces(np.asarray(picture.image.crop((x, y, x + width, y + height))))
            faces.append(face._replace(shape=(box.width, box.height), box=box, is_main=False))
        return Sighting(picture.full_size, found, faces)

    def _detected(self, picture: Decoded, progress: Progress) -> Sighting:
        options, size, zoom = self.options, picture.full_size, _zoom(picture)
        cues = None
        if options.uses_colour:
            from facetui.engine.detection.cues import Cues

            cues = Cues(picture.image, size, options, self.face_colours)
        least = None
        if options.min_size or min(size) > WORKING_SIDE:
            least = round((options.min_size or self.least_window(size)[1]) / zoom)
        found = trained.find_faces(picture.image, min_score=self.floor, min_size=least, progress=progress)
        full = [Detection(_scaled(each.box, zoom, size), each.score) for each in found]
        boxes = np.array([each.box for each in full], float).reshape(-1, 4)
        kept = np.flatnonzero(cues.allow(boxes)) if cues else np.arange(len(found))
        if options.min_distance:
            scores = np.array([found[each].score for each in kept])
            apart = suppress_overlaps(boxes[kept], scores, max_overlap=1, min_distance=options.min_distance)
            kept = kept[apart]
        kept = kept[: options.top]
        sure = [found[each] for each in kept if found[each].score >= self.cut]
        faces = _framed(self.framing, picture, sure) if self.framing else []
        return Sighting(size, [full[each] for each in kept], faces)


def _framing(model: "Model") -> Whole:
    """A model that never crops by itself must still be shown a found face framed like its own."""
    return replace(model, recipe=replace(model.recipe, crop="auto")).framing


def _framed(framing: Whole, picture: Decoded, found: list[Detection]) -> list[Face]:
    from facetui.engine.alignment.cutting import is_photo

    if isinstance(framing, LikeCrops) and len(found) == 1 and not is_photo(picture.image, found):
        return [framing.whole(picture)]
    return [framing.cut(picture, each, False) for each in found]


def _zoom(picture: Decoded) -> float:
    return picture.full_size[0] / picture.image.width


def _scaled(box: Box, zoom: float, size: tuple[int, int]) -> Box:
    return Box(*(round(side * zoom) for side in box)).within(size)
