"""The default detector: two small networks that ship with facetui. See docs/detection.md."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats, Ints, Pixels
from facetui.engine.core.limits import require_memory
from facetui.engine.core.progress import Progress, blocks, silent
from facetui.engine.detection.boxes import Box, Detection, Square, suppress_overlaps
from facetui.engine.detection.convnet import Network, from_arrays
from facetui.engine.detection.interface import Detector
from facetui.engine.detection.landmarks import MEAN_LANDMARKS, to_picture
from facetui.engine.detection.pyramid import Pyramid
from facetui.engine.detection.stages import (
    LEVELS_PER_OCTAVE,
    REFINEMENT_BATCH,
    REFINEMENT_SIDE,
    REFINEMENT_VIEW,
    propose,
    pyramid_scales,
    refine,
    refine_each,
)

WEIGHTS = Path(__file__).with_name("weights.npz")

DEFAULT_CUT = 2.0
LEAST_SCORE = -3.0
"""Candidates whose first refinement scores lower are dropped, so a cut below this finds little more."""

LEAST_SIZE = 27
"""Pixels in the side of the smallest face's square that is sought."""

_PROPOSAL_CUT = 0.0
_CONFIDENT = 5.0  # a face that scores this at a glance needs no closer look
_SAME_CANDIDATE = 0.8  # overlap beyond which two candidates would settle on the same pose
_SAME_FACE = 0.4
_BYTES_PER_PIXEL = 8  # at the peak, for each pixel of the finest level

# Where the face is in a tight crop, from brows to lips, and in a loose one of the whole head.
_CROP_POSES = np.array([[0.5, 0.55, 1.35, 0], [0.5, 0.58, 0.9, 0]]) * REFINEMENT_SIDE


class Networks(NamedTuple):
    proposal: Network
    refinement: Network


@cache
def shipped_networks() -> Networks:
    with np.load(WEIGHTS) as arrays:
        return Networks(from_arrays("proposal", arrays), from_arrays("refinement", arrays))


class TrainedDetector(Detector):
    """The built-in networks. A score is the refinement network's log odds of a face."""

    default_cut = DEFAULT_CUT
    least_score = LEAST_SCORE
    least_size = LEAST_SIZE

    def find(
        self,
        image: Image.Image,
        *,
        min_score: float | None = None,
        min_size: int | None = None,
        progress: Progress = silent,
    ) -> list[Detection]:
        """`min_size` is the least side of a face's square. Above LEAST_SIZE, work falls with its square."""
        scales = _scales(image.size, max(min_size or 0, LEAST_SIZE))
        if not scales:
            return []
        proposal, refinement = shipped_networks()
        pyramid = Pyramid(image if image.mode == "L" else image.convert("L"), scales)
        candidates = propose(proposal, pyramid, _PROPOSAL_CUT, progress)
        scores, poses = _refine_candidates(refinement, pyramid, candidates, progress)
        large = poses[:, 2] >= (min_size or 0)
        scores, poses = scores[large], poses[large]
        kept = _distinct(scores, poses, DEFAULT_CUT if min_score is None else min_score, _SAME_FACE)
        landmarks = to_picture(poses[kept], MEAN_LANDMARKS)
        return [
            Detection(
                Box.around(x, y, side, side).within(image.size), score, Square(x, y, side, tilt), points
            )
            for score, (x, y, side, tilt), points in zip(
                scores[kept].tolist(), poses[kept].tolist(), landmarks, strict=True
            )
        ]


find_faces = TrainedDetector().find


def _scales(image_size: tuple[int, int], min_size: int) -> list[float]:
    scales = pyramid_scales(image_size, math.floor(LEVELS_PER_OCTAVE * math.log2(min_size / LEAST_SIZE)))
    pixels = math.prod(image_size) * max(scales, default=0) ** 2
    require_memory(
        _BYTES_PER_PIXEL * pixels, "searching this picture", "shrink it, or seek larger faces only"
    )
    return scales


def _refine_candidates(
    refinement: Network, pyramid: Pyramid, poses: Floats, progress: Progress
) -> tuple[Floats, Floats]:
    """Scores and poses of the plausible candidates, each looked at again where the last look placed it."""
    scores, poses = refine(refinement, pyramid, poses, progress=progress)
    second, poses = refine(refinement, pyramid, poses[_distinct(scores, poses, LEAST_SCORE, _SAME_CANDIDATE)])
    third, poses = refine(refinement, pyramid, poses, mirror=True)
    return (second + 2 * third) / 3, poses


def _distinct(scores: Floats, poses: Floats, cut: float, max_overlap: float) -> Ints:
    """Indices of the poses that reach the cut and yield to no better one."""
    good = np.flatnonzero(scores >= cut)
    centres, sides = poses[good, :2], poses[good, 2:3]
    boxes = np.hstack([centres - sides / 2, sides, sides])
    return good[suppress_overlaps(boxes, scores[good], max_overlap=max_overlap)]


def refine_square(pictures: Pixels, expected: Square, passes: int = 1) -> tuple[Floats, Floats]:
    """Scores (n,) and corrected squares (n, 4) for the face expected in each of pictures (n, height, width).

    There is no search. One pass corrects up to about a seventh of a side, a quarter in size and 25 degrees;
    each further pass starts where the last ended. Squares are in the pictures' own pixels.
    """
    refinement = shipped_networks().refinement
    shrink = max(round(expected.side * REFINEMENT_VIEW / REFINEMENT_SIDE), 1)  # against aliasing
    zoom = np.array([shrink, shrink, shrink, 1])
    scores, poses = np.empty(len(pictures), np.float32), np.tile(expected / zoom, (len(pictures), 1))
    for some in blocks(len(pictures), REFINEMENT_BATCH):
        small = np.array([Image.fromarray(picture).reduce(shrink) for picture in pictures[some]])
        for _ in range(passes):
            scores[some], poses[some] = refine_each(refinement, small, poses[some])
    return scores, poses * zoom


def face_likeness(faces: Pixels) -> Floats:
    """(n, height, width) -> (n,): the log odds that each whole picture is a face crop, tight or loose."""
    refinement = shipped_networks().refinement
    likeness = np.empty(len(faces), np.float32)
    for some in blocks(len(faces), REFINEMENT_BATCH):
        size = (REFINEMENT_SIDE, REFINEMENT_SIDE)
        small = np.array(
            [Image.fromarray(face).resize(size, Image.Resampling.BILINEAR) for face in faces[some]]
        )
        likeness[some] = _best_look(refinement, small)
    return likeness


def _best_look(refinement: Network, pictures: Pixels) -> Floats:
    """Look as at a tight crop, then as at a loose one, then where the better look placed the face; but stop
    as soon as there is plainly a face."""
    tight, loose = (np.tile(pose, (len(pictures), 1)) for pose in _CROP_POSES)
    scores, poses = refine_each(refinement, pictures, tight)
    if len(doubtful := np.flatnonzero(scores < _CONFIDENT)):
        others, placed = refine_each(refinement, pictures[doubtful], loose[doubtful])
        better = others > scores[doubtful]
        scores[doubtful[better]], poses[doubtful[better]] = others[better], placed[better]
    if len(doubtful := np.flatnonzero(scores < _CONFIDENT)):
        scores[doubtful] = refine_each(refinement, pictures[doubtful], poses[doubtful])[0]
    return scores
