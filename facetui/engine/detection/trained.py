"""The default detector: three small networks that ship with facetui. See docs/detection.md."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.progress import Progress, blocks, silent
from facetui.engine.core.threads import thread_map
from facetui.engine.detection.boxes import CLEAR_LEAD, Box, Detection, Square, main_face_first, prominence
from facetui.engine.detection.cascade import (
    CONFIDENT,
    CROP_POSES,
    LEAST_SCORE,
    LEAST_SIZE,
    Cascade,
    Found,
    crop_squares,
)
from facetui.engine.detection.convnet import Network, from_arrays
from facetui.engine.detection.interface import Detector
from facetui.engine.detection.landmarks import fitted_square, locate_landmarks
from facetui.engine.detection.pyramid import Pyramid
from facetui.engine.detection.stages import (
    REFINEMENT_BATCH,
    REFINEMENT_SIDE,
    REFINEMENT_VIEW,
    refine_each,
)

__all__ = [
    "DEFAULT_CUT",
    "LEAST_SCORE",
    "LEAST_SIZE",
    "WEIGHTS",
    "Networks",
    "TrainedDetector",
    "face_likeness",
    "refine_square",
    "shipped_networks",
]

WEIGHTS = Path(__file__).with_name("weights.npz")

DEFAULT_CUT = 2.0

_TURNED_SIZE = 70  # pixels; to seek every size in three more turns would take four times as long
_FACES_ACROSS = 100  # a face is too small to recognise if more than this many would fit across its photo
_COARSE_SHARES = (1 / 5, 1 / 16)  # of a photo's longer side: the least faces of the quick searches
_UNRIVALLED = 2 * CLEAR_LEAD  # a clear lead over two central faces that were too small to be sought
_DOUBTFUL_CUT, _DOUBTFUL_SHARE = 0.0, 1 / 3
_CROP_PASSES = 2
_PLAIN_LIKENESS = 5.0  # a crop that scores this in one pass needs no other


class Networks(NamedTuple):
    proposal: Network
    refinement: Network
    landmarks: Network


@cache
def shipped_networks() -> Networks:
    with np.load(WEIGHTS) as arrays:
        return Networks(*(from_arrays(name, arrays) for name in Networks._fields))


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
        if not Cascade.fits(image.size, min_size or 0):
            return []
        cascade = _cascade(image, min_size or 0, progress)
        found = cascade.search_any_way_up(min(_TURNED_SIZE, min(image.size) / 4))
        cut = DEFAULT_CUT if min_score is None else min_score
        return _with_landmarks(detections(found, cut, image.size), cascade.pyramid)

    def find_to_recognise(self, image: Image.Image, main_only: bool = False) -> list[Detection]:
        """Unlike `find`, it tries every turn at every size, and settles for a doubtful face that is large."""
        min_size = max(image.size) // _FACES_ACROSS
        if not Cascade.fits(image.size, min_size):
            return []
        cascade = _cascade(image, min_size)
        faces = _large_main_face(cascade, image.size) if main_only else []
        if not faces:
            found = cascade.search_any_way_up()
            faces = detections(found, DEFAULT_CUT, image.size) or _doubtful_face(found, image.size)
        faces = main_face_first(faces, image.size)
        wanted = 1 if main_only else len(faces)
        return _with_landmarks(faces[:wanted], cascade.pyramid) + faces[wanted:]

    def squares_in_crops(self, crops: Pixels) -> list[Square]:
        """A crop needs no search: its face is near where a tight crop has it, or where a loose one does."""
        height, width = crops.shape[1:]
        tries = [refine_square(crops, start, _CROP_PASSES) for start in crop_squares(width, height)]
        squares = []
        for row, crop in enumerate(crops):
            scores, poses = max(tries, key=lambda each: each[0][row])
            faces = detections(Found(scores[[row]], poses[[row]]), DEFAULT_CUT, (width, height))
            pyramid = Pyramid(Image.fromarray(crop), [1, 0.5])
            squares += [each.pose for each in _with_landmarks(faces, pyramid)]
        return squares


def _cascade(image: Image.Image, min_size: int, progress: Progress = silent) -> Cascade:
    networks = shipped_networks()
    return Cascade(networks.proposal, networks.refinement, image, min_size, progress)


def detections(found: Found, cut: float, image_size: tuple[int, int]) -> list[Detection]:
    return [
        Detection(
            Box.around(x, y, side, side).within(image_size),
            score,
            Square(x, y, side, math.remainder(tilt, math.tau)),
        )
        for score, (x, y, side, tilt) in zip(found.scores.tolist(), found.poses.tolist(), strict=True)
        if score >= cut
    ]


def _with_landmarks(faces: list[Detection], pyramid: Pyramid) -> list[Detection]:
    """The landmarks also correct each square's centre and tilt. Its side is only moved halfway to theirs,
    which depends on the length of the person's features as well as on the size of the head."""
    poses = np.array([face.pose for face in faces]).reshape(-1, 4)
    landmarks = locate_landmarks(shipped_networks().landmarks, pyramid, poses)
    placed = []
    for face, points in zip(faces, landmarks, strict=True):
        square = fitted_square(points)
        square = square._replace(side=(square.side + face.pose.side) / 2)
        placed.append(face._replace(fitted=square, landmarks=points))
    return placed


def _large_main_face(cascade: Cascade, image_size: tuple[int, int]) -> list[Detection]:
    """The large upright faces, if one is so prominent that smaller ones could not rival it; else none."""
    for share in _COARSE_SHARES:
        size = share * max(image_size)
        if size <= LEAST_SIZE:
            break
        faces = detections(cascade.search(from_size=size), DEFAULT_CUT, image_size)
        if any(
            each.score >= CONFIDENT and prominence(each.box, image_size) >= _UNRIVALLED * size**2
            for each in faces
        ):
            return faces
    return []


def _doubtful_face(found: Found, image_size: tuple[int, int]) -> list[Detection]:
    """The best large face under the cut. A picture has few large windows, so few of them are false alarms."""
    faces = detections(found, _DOUBTFUL_CUT, image_size)
    return [face for face in faces if face.pose.side >= _DOUBTFUL_SHARE * min(image_size)][:1]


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
    size = (REFINEMENT_SIDE, REFINEMENT_SIDE)
    likeness = np.empty(len(faces), np.float32)

    def look(some: slice) -> None:
        small = [Image.fromarray(face).resize(size, Image.Resampling.BILINEAR) for face in faces[some]]
        likeness[some] = _best_look(refinement, np.array(small))

    thread_map(look, list(blocks(len(faces), REFINEMENT_BATCH)))
    return likeness


def _best_look(refinement: Network, pictures: Pixels) -> Floats:
    """Look as at a tight crop, then as at a loose one, then where the better look placed the face; but stop
    as soon as there is plainly a face."""
    tight, loose = (np.tile(pose, (len(pictures), 1)) for pose in CROP_POSES * REFINEMENT_SIDE)
    scores, poses = refine_each(refinement, pictures, tight)
    if len(doubtful := np.flatnonzero(scores < _PLAIN_LIKENESS)):
        others, placed = refine_each(refinement, pictures[doubtful], loose[doubtful])
        better = others > scores[doubtful]
        scores[doubtful[better]], poses[doubtful[better]] = others[better], placed[better]
    if len(doubtful := np.flatnonzero(scores < _PLAIN_LIKENESS)):
        scores[doubtful] = refine_each(refinement, pictures[doubtful], poses[doubtful])[0]
    return scores
