"""Eigenface search: slide a window over a photo at many scales, and keep what a face space rebuilds best."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import MAX_SCALES, require_memory
from facetui.engine.core.progress import Progress, silent
from facetui.engine.detection.boxes import Box, Detection, suppress_overlaps
from facetui.engine.detection.cues import Cues
from facetui.engine.detection.settings import DetectorOptions
from facetui.engine.detection.sums import window_extremes
from facetui.engine.inspection.windows import Windows, error_of, likeness_of, measure
from facetui.engine.recognition.facespace import FaceSpace

if TYPE_CHECKING:
    from facetui.engine.recognition.model import Model

DEFAULT_CUT = -1.0
"""For a model's search: twice the error of its usual face."""

_GROWTH = 1.1
_FACES_ACROSS = 16  # unless told otherwise, no face is sought that is a smaller share of the longer side
_SAMPLE = 200
_LIKENESS = 0.5  # asked of a window, unless over a tenth of the model's own faces fall short of it
_BYTES_PER_PIXEL = 24  # at the peak, for each pixel of the finest level


@dataclass(frozen=True)
class Search:
    """A window's score is log2(usual_error / its error): each point is a halving of the error.

    At scale 1 a window is as high as the space's faces, and `aspect` times as wide as that.
    """

    space: FaceSpace
    options: DetectorOptions
    aspect: float | None = None  # of the faces before they were resized, if that changed it
    usual_error: float = 1.0
    least_likeness: float = -math.inf  # to the mean face, which rules out smooth shading that rebuilds well
    face_colours: Floats | None = None  # (faces, 3)

    @classmethod
    def of(cls, model: "Model", options: DetectorOptions) -> Self:
        """The face space was made to fit the enrolled faces, so their mirror images stand in for new ones."""
        gallery = model.gallery
        step = math.ceil(len(gallery.faces) / _SAMPLE)
        mirrored = gallery.faces[::step, :, ::-1].astype(np.float32)
        measures = measure(model.space, mirrored)
        usual = float(np.median(error_of(measures, options.score == "weighted")))
        likeness = min(float(np.quantile(likeness_of(measures, model.space), 0.1)), _LIKENESS)
        return cls(model.space, options, gallery.aspect, usual, likeness, gallery.enrolled.colours)

    def find(
        self,
        image: Image.Image,
        *,
        grey: Image.Image | None = None,
        full_size: tuple[int, int] | None = None,
        progress: Progress = silent,
    ) -> list[Detection]:
        """The best windows that do not overlap, by falling score; with no `min_score`, however poor.

        `grey` (mode L or F) replaces the usual grey of `image`. If `image` is a shrunken copy, scales and
        boxes are those of `full_size`.
        """
        options, size = self.options, full_size or image.size
        cues = Cues(image, size, options, self.face_colours) if options.uses_colour else None
        grey, scales = grey or image.convert("L"), self.scales(size)
        windows = Windows(self.space, options.score == "weighted", self.least_likeness)
        found: list[Floats] = [np.empty((0, 5))]
        work = np.square(scales)
        for number, scale in enumerate(scales):
            progress("Searching", round(100 * work[:number].sum() / work.sum()), 100)
            found.append(self._peaks(windows, self.level(grey, size, scale), size))
        boxes, scores = np.vstack(found)[:, :4], np.vstack(found)[:, 4]
        if cues:
            allowed = cues.allow(boxes)
            boxes, scores = boxes[allowed], scores[allowed]
        kept = suppress_overlaps(boxes, scores, min_distance=options.min_distance, limit=options.top)
        return [Detection(Box(*map(int, boxes[each])), float(scores[each])) for each in kept]

    @property
    def window(self) -> tuple[float, float]:
        """The width and height at scale 1."""
        width, height = self.space.recipe.size
        return (height * self.aspect if self.aspect else width), height

    def scales(self, size: tuple[int, int]) -> list[float]:
        """The scales at which a picture of (width, height) is searched, rising."""
        options, (width, height) = self.options, self.window
        fitting = max(width / size[0], height / size[1])  # the window fills the picture
        first = options.min_scale or fitting
        least_face = options.min_size or max(height, max(size) / _FACES_ACROSS)
        last = options.max_scale or height / least_face
        if options.min_size:
            last = min(last, height / options.min_size)
        elif not options.max_scale:
            last = max(last, first) if options.min_scale or fitting <= 2 else last
        steps = (last - first) / options.scale_step if options.scale_step else math.log(last / first, _GROWTH)
        if steps + 1e-6 >= MAX_SCALES:
            raise FacetuiError(f"that is more than the limit of {MAX_SCALES} scales; take a larger step")
        counts = np.arange(math.floor(max(steps, -1) + 1e-6) + 1)
        scales = first + options.scale_step * counts if options.scale_step else first * _GROWTH**counts
        needed = _BYTES_PER_PIXEL * math.prod(self._level_size(size, last))
        require_memory(needed, f"searching at scale {last:g}", "stop at a smaller scale")
        return [scale for scale in scales.tolist() if scale >= fitting * (1 - 1e-9)]

    def level(self, grey: Image.Image, size: tuple[int, int], scale: float) -> Floats:
        """The picture at a scale, squashed as the space's faces were."""
        resized = grey.resize(self._level_size(size, scale), Image.Resampling.BILINEAR, reducing_gap=3)
        return np.asarray(resized, np.float32)

    def _level_size(self, size: tuple[int, int], scale: float) -> tuple[int, int]:
        return round(size[0] * scale * self.space.recipe.size.width / self.window[0]), round(size[1] * scale)

    def _peaks(self, windows: Windows, level: Floats, size: tuple[int, int]) -> Floats:
        """(n, 5): the box and score of each window that reaches the cut and that no neighbour beats."""
        errors = windows.errors(level)
        least = window_extremes(np.pad(errors, 1, constant_values=np.inf), 3, 3, np.minimum)
        rows, columns = np.nonzero((errors == least) & np.isfinite(errors))
        scores = np.log2(self.usual_error / errors[rows, columns].astype(float))
        zoom = np.divide(size, level.shape[::-1])
        corners = np.column_stack([columns, rows]) * windows.stride
        starts, ends = np.rint(corners * zoom), np.rint((corners + self.space.recipe.size) * zoom)
        peaks = np.column_stack([starts, ends - starts, scores])
        cut = -math.inf if self.options.min_score is None else self.options.min_score
        return np.asarray(peaks[(scores >= cut) & (ends > starts).all(axis=1)])
