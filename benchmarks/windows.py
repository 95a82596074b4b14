"""Eigenface search against the same search done a window at a time: `python -m benchmarks.windows`."""

import math
from collections.abc import Callable
from time import perf_counter

import numpy as np
from PIL import Image

import facetui
from facetui.engine.core.arrays import Floats
from facetui.engine.data.images import read_image
from facetui.engine.detection.boxes import Box, Detection, suppress_overlaps
from facetui.engine.detection.settings import DetectorOptions
from facetui.engine.embedders.pixels import face_vectors, gaussian_mask
from facetui.engine.inspection.search import DEFAULT_CUT, Search
from facetui.engine.inspection.windows import LEAST_CONTRAST, LEAST_VARIANCE

TARGET = 50


def window_errors(search: Search, level: Floats, stride: int = 1) -> Floats:
    """Cut out, normalise, project and rebuild each window in turn."""
    space, weighted = search.space, search.options.score == "weighted"
    width, height = size = space.recipe.size
    flat = (
        gaussian_mask(size, space.recipe.mask_width).ravel() if space.recipe.mask else np.ones(width * height)
    )
    flat = (flat / np.linalg.norm(flat)).astype(np.float32)
    spread = _mean_square(space.mean - (space.mean @ flat) * flat)
    rows, columns = range(0, len(level) - height + 1, stride), range(0, level.shape[1] - width + 1, stride)
    errors = np.full((len(rows), len(columns)), np.inf)
    for row, column in np.ndindex(errors.shape):
        window = level[rows[row] : rows[row] + height, columns[column] : columns[column] + width]
        if window.std() < LEAST_CONTRAST:
            continue
        vector = face_vectors(window[None], space.recipe)[0]
        offset = vector - space.mean
        variance, distance = _mean_square(vector - (vector @ flat) * flat), _mean_square(offset)
        if variance < LEAST_VARIANCE * spread:
            continue
        if (variance + spread - distance) / (2 * math.sqrt(variance * spread)) < search.least_likeness:
            continue
        error = _mean_square(offset - (space.eigenfaces @ offset) @ space.eigenfaces)
        errors[row, column] = error * distance / variance if weighted else error
    return errors


def window_by_window(search: Search, grey: Image.Image, stride: int = 1) -> list[Detection]:
    """What `search.find` should answer when no colour cue is on."""
    options, (width, height), found = search.options, search.space.recipe.size, []
    for scale in search.scales(grey.size):
        level = search.level(grey, grey.size, scale)
        errors = window_errors(search, level, stride)
        across, down = grey.width / level.shape[1], grey.height / level.shape[0]
        for row, column in np.argwhere(np.isfinite(errors)).tolist():
            if errors[row, column] > errors[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].min():
                continue
            x, y = column * stride, row * stride
            left, top = round(x * across), round(y * down)
            box = Box(left, top, round((x + width) * across) - left, round((y + height) * down) - top)
            score = math.log2(search.usual_error / errors[row, column])
            if options.min_score is None or score >= options.min_score:
                found.append(Detection(box, score))
    boxes = np.array([each.box for each in found], float).reshape(-1, 4)
    scores = np.array([each.score for each in found])
    kept = suppress_overlaps(boxes, scores, min_distance=options.min_distance, limit=options.top)
    return [found[each] for each in kept]


def measure() -> list[tuple[str, str]]:
    """For the default model of the sample faces on the group picture."""
    search = Search.of(
        facetui.train("@sample"), DetectorOptions(detector="eigenfaces", min_score=DEFAULT_CUT)
    )
    photo = read_image("@sample/group.png", grey=True).image
    quick_time, quick = min(_timed(lambda: search.find(photo)) for _ in range(3))
    plain_time, plain = _timed(lambda: window_by_window(search, photo))
    return [
        (
            "eigenface search, speed over window by window",
            f"{plain_time / quick_time:.0f}x ({quick_time:.2f} s against {plain_time:.1f} s)",
        ),
        (
            "eigenface search, boxes the same as window by window",
            f"{len(set(quick) & set(plain))} of {len(set(quick) | set(plain))}",
        ),
    ]


def _mean_square(vector: Floats) -> float:
    return float(vector @ vector) / vector.size


def _timed(find: Callable[[], list[Detection]]) -> tuple[float, list[Box]]:
    started = perf_counter()
    found = find()
    return perf_counter() - started, [each.box for each in found]
