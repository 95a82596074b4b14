"""From the answers of YuNet's cells to distinct faces, and from those to detections."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Floats
from facetui.engine.detection.boxes import Box, Detection, Square, main_face_first, suppress_overlaps
from facetui.engine.detection.similarity import template_to_picture
from facetui.engine.detection.yunet_network import Candidates

_SAME_FACE = 0.5  # overlap
_SAME_LANDMARKS = 0.08  # of a face's height
_SQUARE_CENTRE, _SQUARE_SIDE = 56.5 + 70.3j, 99.6  # the brow-to-chin square, in the template


class Sighting(NamedTuple):
    score: float
    centre: Floats  # (2,) x and y
    size: Floats  # (2,) width and height
    landmarks: Floats  # (5, 2)


def consensus(cells: Candidates) -> Sighting:
    """The mean answer of the cells that see one face about as well as the best of them."""
    best = float(cells.scores.max())
    weights = np.where(cells.scores >= 0.85 * best, cells.scores, 0.0)
    weights /= weights.sum()
    landmarks = (weights @ cells.landmarks.reshape(-1, 10)).reshape(5, 2)
    return Sighting(best, weights @ cells.centres, weights @ cells.sizes, landmarks)


def merged(found: Candidates, origin: Floats, scale: Floats) -> list[Sighting]:
    """One answer for each face, in the picture's pixels. `origin` is the view's corner, as scaled."""
    boxes = np.hstack([found.centres - found.sizes / 2, found.sizes])
    faces = []
    for best in suppress_overlaps(boxes, found.scores, max_overlap=_SAME_FACE):
        near = np.hypot(*(found.centres - found.centres[best]).T) <= 0.2 * found.sizes[best].max()
        score, centre, size, landmarks = consensus(found.take(near & (found.scores <= found.scores[best])))
        faces.append(Sighting(score, (centre + origin) / scale, size / scale, (landmarks + origin) / scale))
    return faces


def best_score(faces: list[Sighting]) -> float:
    return max((face.score for face in faces), default=0.0)


def _boxes(faces: list[Sighting]) -> Floats:
    return np.array([[*(face.centre - face.size / 2), *face.size] for face in faces]).reshape(-1, 4)


def distinct(faces: list[Sighting]) -> list[Sighting]:
    """By falling score, without those that repeat a better one."""
    if len(faces) < 2:
        return faces
    scores = np.array([face.score for face in faces])
    return [faces[index] for index in suppress_overlaps(_boxes(faces), scores, max_overlap=_SAME_FACE)]


def unrepeated(faces: list[Sighting]) -> list[Sighting]:
    """Second looks can lead two boxes to one face, whose landmarks then lie together."""
    kept: list[Sighting] = []
    for face in faces:
        if all(
            np.abs(face.landmarks - each.landmarks).mean() > _SAME_LANDMARKS * face.size[1] for each in kept
        ):
            kept.append(face)
    return kept


def apart(faces: list[Sighting], settled: list[Sighting]) -> list[Sighting]:
    """Those of the distinct `faces` that repeat none of the `settled` ones."""
    if not faces:
        return []
    return distinct([face._replace(score=math.inf) for face in settled] + faces)[len(settled) :]


def by_prominence(faces: list[Sighting], image_size: tuple[int, int]) -> list[Sighting]:
    by_box = {Box.around(*face.centre, *face.size): face for face in faces}
    ranked = main_face_first([Detection(box, face.score) for box, face in by_box.items()], image_size)
    return [by_box[each.box] for each in ranked]


def as_detection(face: Sighting, image_size: tuple[int, int]) -> Detection:
    factor, shift = template_to_picture(face.landmarks)
    centre = factor * _SQUARE_CENTRE + shift
    square = Square(centre.real, centre.imag, abs(factor) * _SQUARE_SIDE, cmath.phase(factor))
    box = Box.around(*face.centre.tolist(), *face.size.tolist()).within(image_size)
    return Detection(box, face.score, square, face.landmarks)
