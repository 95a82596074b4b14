"""The default detector: two small networks that ship with facetui. See docs/detection.md."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from facetui.engine.arrays import Floats, Ints, Pixels
from facetui.engine.detect.boxes import Box, Detection, Pose, suppress_overlaps
from facetui.engine.detect.convnet import Network, corrected, from_arrays
from facetui.engine.detect.pyramid import Pyramid, grid, interpolate
from facetui.engine.detect.stages import (
    JUDGE_SIDE,
    JUDGE_VIEW,
    LEVELS_PER_OCTAVE,
    examine,
    ladder,
    opinions,
    sweep,
)
from facetui.engine.progress import Progress, blocks, silent

WEIGHTS = Path(__file__).with_name("weights.npz")

DEFAULT_CUT = 3.5
DEFAULT_MIN_SIZE = 27
SCOUT_CUT = -1.0
LEAST_SCORE = -3.0
"""What the judge scores lower at first sight is not looked at again."""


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
    """The faces in a picture, by falling score."""
    size = DEFAULT_MIN_SIZE if min_size is None else max(min_size, DEFAULT_MIN_SIZE)
    scales = ladder(image.size, math.floor(LEVELS_PER_OCTAVE * math.log2(size / DEFAULT_MIN_SIZE)))
    if len(scales) < 2:
        return []
    scout, judge = shipped_networks()
    pyramid = Pyramid(image.convert("L"), scales)
    found = []
    for number in range(1, len(scales)):
        progress("Finding faces", number - 1, len(scales) - 1)
        found.append(sweep(scout, pyramid.levels[number], scales[number], SCOUT_CUT)[1])
    scores, poses = examine(judge, pyramid.patches, np.concatenate(found))
    poses = poses[_distinct(scores, poses, LEAST_SCORE, 0.8)]
    first, poses = examine(judge, pyramid.patches, poses)
    scores, poses = examine(judge, pyramid.patches, poses, mirror=True)
    scores = (first + 2 * scores) / 3
    kept = _distinct(scores, poses, DEFAULT_CUT if min_score is None else min_score, 0.4)
    return [
        Detection(Box.around(x, y, side, side).within(image.size), score, Pose(x, y, side, tilt))
        for score, (x, y, side, tilt) in zip(scores[kept].tolist(), poses[kept].tolist(), strict=True)
    ]


def _distinct(scores: Floats, poses: Floats, cut: float, max_overlap: float) -> Ints:
    """Indices of the poses that reach the cut and yield to no better one."""
    good = np.flatnonzero(scores >= cut)
    centres, sides = poses[good, :2], poses[good, 2:3]
    boxes = np.hstack([centres - sides / 2, sides, sides])
    return good[suppress_overlaps(boxes, scores[good], max_overlap=max_overlap)]


def face_likeness(faces: Pixels) -> Floats:
    """(n, height, width) -> (n,): the log odds that each whole picture is a face crop, tight or loose."""
    likeness = np.empty(len(faces), np.float32)
    for some in blocks(len(faces), 256):
        likeness[some] = locate_in_crops(faces[some])[0]
    return likeness


_CROP_SIDE = 32
_FRAMINGS = ((0.5, 0.55, 1.35, 0.0), (0.5, 0.58, 0.9, 0.0))


def locate_in_crops(faces: Pixels) -> tuple[Floats, Floats]:
    """Scores (n,) and poses (n, 4), in sides of the picture, of the face that fills each of (n, h, w)."""
    judge = shipped_networks().judge
    count = len(faces)
    small = np.array(
        [Image.fromarray(face).resize((_CROP_SIDE,) * 2, Image.Resampling.BILINEAR) for face in faces]
    )
    starts, sizes = np.arange(count) * _CROP_SIDE**2, np.full((count, 2), _CROP_SIDE)

    def look(poses: Floats) -> tuple[Floats, Floats]:
        places = grid(poses * [_CROP_SIDE, _CROP_SIDE, _CROP_SIDE * JUDGE_VIEW, 1], JUDGE_SIDE)
        outputs = opinions(judge, interpolate(small.ravel(), starts, sizes, *places))
        return outputs[:, 0], corrected(poses, outputs[:, 1:])

    scores, poses = zip(*(look(np.tile(framing, (count, 1))) for framing in _FRAMINGS), strict=True)
    return look(np.array(poses)[np.argmax(scores, axis=0), np.arange(count)])
