"""Where the faces really are, and how well a detector found them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple, TypeVar

import numpy as np

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import StrPath, resolve
from facetui.engine.data.table import Row, find_header, line_error, quoted, read_rows
from facetui.engine.detection.boxes import Box, Detection, shared_areas

MAX_SPANS = 5
MIN_OVERLAP = 0.5

_Name = TypeVar("_Name", bound=StrPath)


class Landmarks(NamedTuple):
    eye1_x: float
    eye1_y: float
    eye2_x: float
    eye2_y: float
    mouth_x: float
    mouth_y: float

    def fit(self, box: Box) -> float:
        """0 unless the box holds the eyes and mouth and is at most MAX_SPANS wide; more if well centred."""
        points = eye1, eye2, mouth = self[:2], self[2:4], self[4:]
        bridge = ((eye1[0] + eye2[0]) / 2, (eye1[1] + eye2[1]) / 2)
        span = max(math.dist(eye1, eye2), math.dist(bridge, mouth) / 1.1)
        if box.width > MAX_SPANS * span or not all(box.holds(*point) for point in points):
            return 0.0
        return 1 / (1 + math.dist(bridge, (box.x + box.width / 2, box.y + box.height / 2)))


class Outline(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    def fit(self, box: Box) -> float:
        """Intersection over union, or 0 if that is under MIN_OVERLAP."""
        shared = float(shared_areas(np.array(self), np.array([box], float))[0])
        overlap = shared / (self.width * self.height + box.width * box.height - shared)
        return overlap if overlap >= MIN_OVERLAP else 0.0


Face = Landmarks | Outline


@dataclass(frozen=True)
class Truth:
    path: Path
    faces: Mapping[str, Sequence[Face]]  # by picture, as the file names it


@dataclass(frozen=True)
class DetectionScore:
    average_precision: float
    recall: float
    false_boxes: int
    faces: int
    found: int


def read_truth(path: StrPath) -> Truth:
    """A table with a row for each face. A row with a picture and nothing else says that it has none."""
    rows = read_rows(path)
    kinds: tuple[type[Face], ...] = (Landmarks, Outline)
    for kind in kinds:
        titles = {"image": ["image", "path", "file", "filename"], **{name: [name] for name in kind._fields}}
        if header := find_header(rows, titles):
            break
    else:
        choices = " or ".join(",".join(["image", *kind._fields]) for kind in kinds)
        raise FacetuiError(f"{path} does not say what its columns are; start it with the line {choices}")
    faces: dict[str, list[Face]] = {}
    for row in header.rows:
        if not (image := row.cell(header.columns["image"])):
            raise line_error(path, row, "it names no image; fill in that column")
        listed = faces.setdefault(PurePosixPath(image.replace("\\", "/")).as_posix(), [])
        cells = [row.cell(header.columns[name]) for name in kind._fields]
        if any(cells):
            listed.append(_face(kind, cells, path, row))
    return Truth(Path(resolve(path)), faces)


def _face(kind: type[Face], cells: Sequence[str], path: StrPath, row: Row) -> Face:
    values = []
    for name, cell in zip(kind._fields, cells, strict=True):
        try:
            value = float(cell.replace(",", "."))  # a spreadsheet may write a decimal comma
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise line_error(path, row, f"{name} is {quoted(cell)}; give a number of pixels")
        if name in ("width", "height") and value <= 0:
            raise line_error(path, row, f"{name} is {quoted(cell)}; give a size above 0")
        values.append(value)
    return kind(*values)


def score_detections(found: Mapping[_Name, Sequence[Detection]], truth: Truth) -> DetectionScore:
    """Score the pictures in `found`. One that the truth leaves out has no faces.

    Average precision is the mean over all faces of the precision at the score where each is found, or of 0.
    """
    faces = _faces_by_picture(found, truth)
    total = sum(map(len, faces.values()))
    if not total:
        raise FacetuiError(f"{truth.path} lists no face in these pictures; check its image column")
    marks = [mark for name, each in found.items() for mark in _marks(each, faces[Path(name).resolve()])]
    marks.sort(key=lambda mark: (-mark[0], mark[1]))  # ties count against the detector
    right = np.array([is_right for _, is_right in marks], bool)
    precision = np.cumsum(right) / np.arange(1, len(right) + 1)
    hits = int(right.sum())
    return DetectionScore(float(precision[right].sum()) / total, hits / total, len(right) - hits, total, hits)


def _marks(detections: Sequence[Detection], faces: list[Face]) -> Iterable[tuple[float, bool]]:
    """Each detection's score and whether it is right. The surest pick first, and remove from `faces`."""
    for detection in sorted(detections, key=lambda each: -each.score):
        fits = [face.fit(detection.box) for face in faces]
        if any(fits):
            del faces[fits.index(max(fits))]
        yield detection.score, any(fits)


def _faces_by_picture(names: Iterable[StrPath], truth: Truth) -> dict[Path, list[Face]]:
    """A row belongs to the picture at its path from the truth file, or failing that to one of its name."""
    faces: dict[Path, list[Face]] = {Path(name).resolve(): [] for name in names}
    places = {written: (truth.path.parent / written).resolve() for written in truth.faces}
    unclaimed, rivals = defaultdict(list), defaultdict(list)
    for picture in faces.keys() - places.values():
        unclaimed[picture.name].append(picture)
    for written in truth.faces:
        rivals[PurePosixPath(written).name].append(written)
    for written, place in places.items():
        parts = PurePosixPath(written).parts
        namesakes = unclaimed[PurePosixPath(written).name]
        matches = [place] if place in faces else [p for p in namesakes if p.parts[-len(parts) :] == parts]
        if not matches and len(rivals[PurePosixPath(written).name]) == 1 and not place.exists():
            matches = namesakes
        if len(matches) > 1:
            raise FacetuiError(
                f"{truth.path}: {quoted(written)} could be several pictures; give its folder too"
            )
        for picture in matches:
            faces[picture] += truth.faces[written]
    return faces
