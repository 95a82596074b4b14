"""The attributes that facetui measures itself. None is a guess about the person."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.parallel import parallel_map
from facetui.engine.core.progress import blocks, silent
from facetui.engine.detection.registry import open_detector
from facetui.engine.detection.similarity import yaw_degrees
from facetui.engine.embedders.extraction import Place
from facetui.engine.embedders.faces import Faces

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def measure(name: str, faces: Faces, places: Sequence[Place]) -> Floats:
    """(faces,), with NaN where it cannot be told. docs/experiments.md defines them."""
    if name == "face_size":
        whole = np.where(faces.usable, faces.shapes[:, 1], np.nan)
        return np.array(
            [place.box.height if place.box else height for place, height in zip(places, whole, strict=True)],
            float,
        )
    if name == "brightness":
        return faces.colours @ _LUMA
    if name == "sharpness":
        return np.concatenate([_sharpness(faces.pixels[some]) for some in blocks(len(faces), 1024)])
    yaws = np.array([place.yaw for place in places])
    unsearched = np.flatnonzero(np.isnan(yaws) & faces.usable).tolist()
    yaws[unsearched] = list(parallel_map(lambda row: _yaw_of_crop(faces.shown(row)), unsearched, "", silent))
    return yaws


def _sharpness(faces: Pixels) -> Floats:
    """The deviation of the Laplacian over that of the pixels, so that contrast plays no part."""
    grey = faces.astype(np.float32)
    if min(grey.shape[1:]) < 3:
        return np.full(len(faces), np.nan)
    laplacian = np.diff(grey, 2, axis=1)[:, :, 1:-1] + np.diff(grey, 2, axis=2)[:, 1:-1]
    return np.asarray(laplacian.std(axis=(1, 2)) / (grey.std(axis=(1, 2)) + 1))


def _yaw_of_crop(crop: Pixels) -> float:
    found = open_detector("trained").find_to_recognise(Image.fromarray(crop), main_only=True)
    return yaw_degrees(found[0].landmarks) if found and found[0].landmarks is not None else np.nan
