"""The list of training faces, each with a box and five landmarks."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Floats

_POINTS = ("eye1", "eye2", "nose", "mouth1", "mouth2")
_HEADER = ["image", "kind", "box_x", "box_y", "box_height", *(f"{a}_{b}" for a in _POINTS for b in "xy")]


class Label(NamedTuple):
    image: Path
    kind: str  # "crop" for a small centred head, else "frontal" or "profile"
    centre: Floats  # (2,): of the teacher's box
    height: float  # of that box, along the face's own axis
    landmarks: Floats  # (5, 2)


def write_labels(labels: Iterable[Label], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as stream:
        rows = csv.writer(stream)
        rows.writerow(_HEADER)
        for image, kind, centre, height, landmarks in labels:
            rows.writerow([image, kind, *np.round([*centre, height, *landmarks.ravel()], 2)])


def read_labels(path: Path) -> list[Label]:
    with path.open(newline="", encoding="utf-8") as stream:
        _, *rows = csv.reader(stream)
    labels = []
    for image, kind, *cells in rows:
        numbers = np.array(cells, float)
        labels.append(Label(Path(image), kind, numbers[:2], numbers[2], numbers[3:].reshape(5, 2)))
    return labels


def tilt_of(landmarks: Floats) -> float:
    """The lean of the eye line, the mouth and the line between them; in profile, the last one decides."""
    eye1, eye2, _, mouth1, mouth2 = landmarks @ np.array([1, 1j])
    down = (mouth1 + mouth2 - eye1 - eye2) / 2
    return float(np.angle(eye2 - eye1 + (mouth2 - mouth1) / 2 - 1j * down))
