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
from facetui.engine.detection.pyramid import Pyramid
from facetui.engine.detection.stages import (
    JUDGE_BATCH,
    JUDGE_SIDE,
    LEVELS_PER_OCTAVE,
    examine,
    examine_each,
    ladder,
    survey,
)

WEIGHTS = Path(__file__).with_name("weights.npz")

DEFAULT_CUT = 2.0
LEAST_SCORE = -3.0
"""What the judge scores lower at first sight is dropped, so a cut below this finds little more."""

LEAST_SIZE = 27
"""Pixels in the side of the smallest face's square that is sought."""

_SCOUT_CUT = 0.0
_PLAINLY = 5.0  # a face that scores this at a glance needs no closer look
_SAME_GUESS = 0.8  # overlap beyond which two candidates would settle on the same pose
_SAME_FACE = 0.4
_BYTES_PER_PIXEL = 8  # at the peak, for each pixel of the finest level

# Where the face is in a tight crop, from brows to lips, and in a loose one of the whole head.
_CROP_POSES = np.array([[0.5, 0.55, 1.35, 0], [0.5, 0.58, 0.9, 0]]) * JUDGE_SIDE


class Networks(NamedTuple):
    scout: Network
    judge: Network


@cache
def shipped_networks() -> Networks:
    with np.load(WEIGHTS) as arrays:
        return Networks(from_arrays("scout", arrays), from_arrays("judge", arrays))


def find_faces(
    image: Image.Image,
    *,
    min_score: float | None = None,
    min_size: int | None = None,
    progress: Progress = silent,
) -> list[Detection]:
    """The faces in a picture, by falling score. A score is the judge's log odds of a face.

    `min_size` is the least side of a face's square, in pixels. Above LEAST_SIZE, work falls with its square.
    """
    scales = _scales(image.size, max(min_size or 0, LEAST_SIZE))
    if not scales:
        return []
    scout, judge = shipped_networks()
    pyramid = Pyramid(image if image.mode == "L" else image.convert("L"), scales)
    scores, poses = _settle(judge, pyramid, survey(scout, pyramid, _SCOUT_CUT, progress), progress)
    large = poses[:, 2] >= (min_size or 0)
    scores, poses = scores[large], poses[large]
    kept = _distinct(scores, poses, DEFAULT_CUT if min_score is None else min_score, _SAME_FACE)
    return [
        Detection(Box.around(x, y, side, side).within(image.size), score, Square(x, y, side, tilt))
        for score, (x, y, side, tilt) in zip(scores[kept].tolist(), poses[kept].tolist(), strict=True)
    ]


def _scales(image_size: tuple[int, int], min_size: int) -> list[float]:
    scales = ladder(image_size, math.floor(LEVELS_PER_OCTAVE * math.log2(min_size / LEAST_SIZE)))
    pixels = math.prod(image_size) * max(scales, default=0) ** 2
    require_memory(
        _BYTES_PER_PIXEL * pixels, "searching this picture", "shrink it, or seek larger faces only"
    )
    return scales


def _settle(judge: Network, pyramid: Pyramid, poses: Floats, progress: Progress) -> tuple[Floats, Floats]:
    """Scores and poses of the plausible candidates, each looked at again where the last look placed it."""
    scores, poses = examine(judge, pyramid, poses, progress=progress)
    second, poses = examine(judge, pyramid, poses[_distinct(scores, poses, LEAST_SCORE, _SAME_GUESS)])
    third, poses = examine(judge, pyramid, poses, mirror=True)
    return (second + 2 * third) / 3, poses


def _distinct(scores: Floats, poses: Floats, cut: float, max_overlap: float) -> Ints:
    """Indices of the poses that reach the cut and yield to no better one."""
    good = np.flatnonzero(scores >= cut)
    centres, sides = poses[good, :2], poses[good, 2:3]
    boxes = np.hstack([centres - sides / 2, sides, sides])
    return good[suppress_overlaps(boxes, scores[good], max_overlap=max_overlap)]


def face_likeness(faces: Pixels) -> Floats:
    """(n, height, width) -> (n,): the log odds that each whole picture is a face crop, tight or loose."""
    judge = shipped_networks().judge
    likeness = np.empty(len(faces), np.float32)
    for some in blocks(len(faces), JUDGE_BATCH):
        size = (JUDGE_SIDE, JUDGE_SIDE)
        small = np.array(
            [Image.fromarray(face).resize(size, Image.Resampling.BILINEAR) for face in faces[some]]
        )
        likeness[some] = _best_look(judge, small)
    return likeness


def _best_look(judge: Network, pictures: Pixels) -> Floats:
    """Look as at a tight crop, then as at a loose one, then where the better look placed the face; but stop
    as soon as there is plainly a face."""
    tight, loose = (np.tile(pose, (len(pictures), 1)) for pose in _CROP_POSES)
    scores, poses = examine_each(judge, pictures, tight)
    if len(open_cases := np.flatnonzero(scores < _PLAINLY)):
        others, placed = examine_each(judge, pictures[open_cases], loose[open_cases])
        better = others > scores[open_cases]
        scores[open_cases[better]], poses[open_cases[better]] = others[better], placed[better]
    if len(open_cases := np.flatnonzero(scores < _PLAINLY)):
        scores[open_cases] = examine_each(judge, pictures[open_cases], poses[open_cases])[0]
    return scores
