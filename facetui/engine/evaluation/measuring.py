"""The attributes that facetui measures itself. None is a guess about the person."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from facetui.engine.alignment.cutting import learn_frame
from facetui.engine.core.arrays import LUMA, Floats, Pixels
from facetui.engine.core.progress import blocks
from facetui.engine.core.threads import thread_map
from facetui.engine.detection.landmarks import LANDMARK_SIDE, landmarks_in_patches
from facetui.engine.detection.pyramid import grid, read_at
from facetui.engine.detection.registry import open_detector
from facetui.engine.detection.similarity import yaw_degrees
from facetui.engine.detection.trained import shipped_networks
from facetui.engine.embedders.extraction import Place
from facetui.engine.embedders.faces import Faces


def measure(name: str, faces: Faces, places: Sequence[Place]) -> Floats:
    """(faces,), with NaN where it cannot be told. docs/experiments.md defines them."""
    if name == "face_size":
        whole = np.where(faces.usable, faces.shapes[:, 1], np.nan)
        return np.array(
            [place.box.height if place.box else height for place, height in zip(places, whole, strict=True)],
            float,
        )
    if name == "brightness":
        return faces.colours @ LUMA
    if name == "sharpness":
        return np.concatenate([_sharpness(faces.pixels[some]) for some in blocks(len(faces), 1024)])
    yaws = np.array([place.yaw for place in places])
    if len(crops := np.flatnonzero(np.isnan(yaws) & faces.usable)):
        yaws[crops] = _yaws_of_crops(faces[crops])
    return yaws


def _sharpness(faces: Pixels) -> Floats:
    """The deviation of the Laplacian over that of the pixels, so that contrast plays no part."""
    grey = faces.astype(np.float32)
    if min(grey.shape[1:]) < 3:
        return np.full(len(faces), np.nan)
    laplacian = np.diff(grey, 2, axis=1)[:, :, 1:-1] + np.diff(grey, 2, axis=2)[:, 1:-1]
    return np.asarray(laplacian.std(axis=(1, 2)) / (grey.std(axis=(1, 2)) + 1))


def _yaws_of_crops(crops: Faces) -> Floats:
    """Ready-made crops are framed alike, so no face need be sought."""
    aspect = float(np.median(crops.shapes[:, 0] / crops.shapes[:, 1]))
    frame = learn_frame(crops.pixels, aspect, open_detector("trained"))
    # The face's square, in crops that are shrunk until it has the network's own resolution.
    size = max(round(LANDMARK_SIDE * frame.width), 1), max(round(LANDMARK_SIDE * frame.height), 1)
    square = np.array(
        [[size[0] / 2 - LANDMARK_SIDE * frame.x, size[1] / 2 - LANDMARK_SIDE * frame.y, LANDMARK_SIDE, 0]]
    )
    yaws = np.empty(len(crops))

    def look(some: slice) -> None:
        small = np.array(
            [Image.fromarray(each).resize(size, Image.Resampling.BILINEAR) for each in crops.pixels[some]]
        )
        patches = read_at(small, *grid(square.repeat(len(small), axis=0), LANDMARK_SIDE))
        yaws[some] = list(map(yaw_degrees, landmarks_in_patches(shipped_networks().landmarks, patches)))

    thread_map(look, list(blocks(len(crops), 64)))
    return yaws
