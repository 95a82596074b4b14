"""One picture's search by the trained detector: propose, refine, and try other turns if need be."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.core.limits import require_memory
from facetui.engine.core.progress import Progress, silent
from facetui.engine.detection.boxes import Square, suppress_overlaps
from facetui.engine.detection.convnet import Network
from facetui.engine.detection.pyramid import Pyramid
from facetui.engine.detection.stages import LEVELS_PER_OCTAVE, propose, pyramid_scales, refine, turn_back

LEAST_SCORE = -3.0
"""Candidates whose first refinement scores lower are dropped, so a cut below this finds little more."""

LEAST_SIZE = 27
"""Pixels in the side of the smallest face's square that is sought."""

CONFIDENT = 7.0
"""A face with this score settles which way up the picture is."""

CROP_POSES = np.array([[0.5, 0.55, 1.35, 0], [0.5, 0.58, 0.9, 0]])
"""Where the face is in a unit square that is a tight crop, from brows to lips, and a loose one."""

_PROPOSAL_CUT = 0.5
_TURNED_CUT = 4.0  # few pictures are turned, so a turned face needs this score,
_TURNED_LEAD = 2.0  # and this much more than any upright one
_SAME_CANDIDATE = 0.8  # overlap beyond which two candidates would settle on the same pose
_SAME_FACE = 0.6  # two faces cheek to cheek share up to about half of a square
_FIRST_PROPOSAL_CUT, _FIRST_SAME_FACE = 0.0, 0.4
_BYTES_PER_PIXEL = 8  # at the peak, for each pixel of the finest level


class Found(NamedTuple):
    """Distinct faces by falling score, down to the least plausible."""

    scores: Floats  # (n,)
    poses: Floats  # (n, 4)

    @property
    def best(self) -> float:
        return float(self.scores.max(initial=-math.inf))


class Cascade:
    """Seeks faces whose square has a side of at least `min_size` pixels."""

    def __init__(
        self,
        proposal: Network,
        refinement: Network,
        image: Image.Image,
        min_size: int,
        progress: Progress = silent,
    ) -> None:
        self._proposal, self._refinement = proposal, refinement
        self._size, self._min_size, self._progress = image.size, min_size, progress
        scales = pyramid_scales(image.size, _level_of(min_size))
        require_memory(
            _BYTES_PER_PIXEL * math.prod(image.size) * scales[0] ** 2,
            "searching this picture",
            "shrink it, or seek larger faces only",
        )
        self.pyramid = Pyramid(image if image.mode == "L" else image.convert("L"), scales)

    @staticmethod
    def fits(image_size: tuple[int, int], min_size: int) -> bool:
        """Whether a picture has room for such a face."""
        return bool(pyramid_scales(image_size, _level_of(min_size)))

    def search(self, turn: int = 0, from_size: float = 0) -> Found:
        """The faces that lie `turn` quarter turns clockwise. Work falls with the square of `from_size`."""
        skipped = max(_level_of(from_size) - _level_of(self._min_size), 0)
        proposed = propose(self._proposal, self.pyramid, _PROPOSAL_CUT, self._progress, turn, skipped)
        return self._settle(np.concatenate([proposed, self._close_ups(turn)]), _SAME_FACE, brighten=True)

    def search_as_at_first(self) -> Found:
        """With the settings that the first networks were used with."""
        proposed = propose(self._proposal, self.pyramid, _FIRST_PROPOSAL_CUT, self._progress)
        return self._settle(proposed, _FIRST_SAME_FACE, brighten=False)

    def search_any_way_up(self, turned_size: float = 0) -> Found:
        """The upright faces, unless none is confident and the picture shows a better one when it is turned.

        Only faces from `turned_size` pixels up are sought in choosing the turn.
        """
        found = self.search()
        if found.best >= CONFIDENT:
            return found
        best_turn, to_beat = 0, max(found.best + _TURNED_LEAD, _TURNED_CUT)
        for turn in (1, -1, 2):
            turned = self.search(turn, turned_size)
            if turned.best > to_beat:
                found, best_turn, to_beat = turned, turn, turned.best
                if turned.best >= CONFIDENT + _TURNED_LEAD:
                    break
        return self.search(best_turn) if best_turn and turned_size > self._min_size else found

    def _settle(self, poses: Floats, same_face: float, brighten: bool) -> Found:
        """Each plausible candidate is refined twice more, each time where the last pass placed it."""
        refined = partial(refine, self._refinement, self.pyramid, brighten=brighten)
        first, poses = refined(poses, progress=self._progress)
        second, poses = refined(poses[_distinct(first, poses, first >= LEAST_SCORE, _SAME_CANDIDATE)])
        third, poses = refined(poses, mirror=True)
        scores = (second + 2 * third) / 3
        kept = _distinct(scores, poses, poses[:, 2] >= self._min_size, same_face)
        return Found(scores[kept], poses[kept])

    def _close_ups(self, turn: int) -> Floats:
        """Poses of a face that fills the picture, which leaves the proposal network no outline to go by."""
        width, height = self._size[::-1] if turn % 2 else self._size
        side = min(math.sqrt(width * height), 1.2 * min(width, height))
        return turn_back(CROP_POSES * [width, height, side, 1], self._size, turn)


def crop_squares(width: int, height: int) -> list[Square]:
    """CROP_POSES in the pixels of a crop of this size."""
    return [Square(*pose) for pose in CROP_POSES * [width, height, math.sqrt(width * height), 1]]


def _level_of(face_size: float) -> int:
    """The finest pyramid level that is needed for faces of this size."""
    return math.floor(LEVELS_PER_OCTAVE * math.log2(max(face_size / LEAST_SIZE, 1)))


def _distinct(scores: Floats, poses: Floats, eligible: Flags, max_overlap: float) -> Ints:
    """Indices of the eligible poses that overlap no better one (non-maximum suppression)."""
    good = np.flatnonzero(eligible)
    centres, sides = poses[good, :2], poses[good, 2:3]
    boxes = np.hstack([centres - sides / 2, sides, sides])
    return good[suppress_overlaps(boxes, scores[good], max_overlap=max_overlap)]
