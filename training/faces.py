"""Labelled faces, cut into tiles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Flags, Floats, Ints, Pixels
from facetui.engine.data.images import read_image
from facetui.engine.detection.landmarks import to_picture
from facetui.engine.detection.pyramid import grid, read_at, rescale
from training.examples import CENTRED, FACE_SIDE, TILE, to_square
from training.labels import Label, tilt_of


class Faces(NamedTuple):
    tiles: Pixels  # (n, side, side)
    poses: Floats  # (n, 4): where each face is in its tile
    landmarks: Floats  # (n, 5, 2), in the tile
    outside: Flags  # (n, side, side): beyond the picture, whose edge was extended there
    kinds: np.ndarray  # (n,): as in `Label`

    def at(self, indices: Ints) -> "Faces":
        return Faces._make(each[indices] for each in self)


def square_of(label: Label) -> Floats:
    """A face's square (4,) from its label. The factors match the squares of the centred crops on average.

    In profile the landmarks lie at the edge of the head, so the square moves halfway to the box.
    """
    eyes, mouth = label.landmarks[:2].mean(axis=0), label.landmarks[3:].mean(axis=0)
    side = 0.46 * label.height + 1.27 * np.hypot(*(mouth - eyes))
    square = np.array([[*(eyes + mouth) / 2, side, tilt_of(label.landmarks)]])
    across = to_square(square, label.centre[None, None])[0, 0, 0] / 2
    square[0, :2] = to_picture(square, np.array([[across, -0.02]]))[0, 0]
    return np.asarray(square[0])


def cut_faces(labels: Sequence[Label], side: int) -> Faces:
    """Tiles of `side` pixels. A crop is a tile as it is; other faces are cut upright, with as much around."""
    tiles, landmarks, outside = [], [], []
    for label in labels:
        image = read_image(label.image).image.convert("L")
        if label.kind == "crop":
            window = np.array([[image.width / 2, image.height / 2, image.width, 0]])
        else:
            window = square_of(label)[None] * [1, 1, TILE / FACE_SIDE, 1]
        columns, rows = grid(window, side)
        outside.append((columns < -1) | (columns > image.width) | (rows < -1) | (rows > image.height))
        landmarks.append((to_square(window, label.landmarks[None]) + 0.5) * side)
        if label.kind != "crop":
            scale = min(2 * side / window[0, 2], 1)
            places = grid(window * [scale, scale, scale, 1], 2 * side)
            doubled = read_at(np.asarray(rescale(image, scale))[None], *places)[0]
            image = Image.fromarray(doubled.round().astype(np.uint8))
        tiles.append(np.asarray(image.resize((side, side), Image.Resampling.LANCZOS)))
    return Faces(
        np.array(tiles),
        np.tile(CENTRED * side / TILE, (len(labels), 1)),
        np.concatenate(landmarks),
        np.concatenate(outside),
        np.array([label.kind for label in labels]),
    )
