"""The default detector beside OpenCV's Haar cascade, and eigenface search beside its plain form."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from benchmarks import windows
from benchmarks.splits import scratch
from benchmarks.timing import FACETUI, Row, costed, faster, medians, python, shown
from facetui.engine.alignment.framing import faces_in
from facetui.engine.detection.boxes import Box, Detection
from facetui.engine.detection.trained import LEAST_SCORE
from facetui.engine.detection.truth import read_truth, score_detections

_HAAR_CUT = 3  # neighbours: OpenCV's default
_CHANGES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "as they are": lambda photo: photo,
    "darkened to a third": lambda photo: ImageEnhance.Brightness(photo).enhance(1 / 3),
    "grey": lambda photo: photo.convert("L"),
}


def measure(data: Path) -> Iterator[Row]:
    yield from _scenes(data / "scenes")
    photos = [Image.open(path).convert("RGB") for path in sorted((data / "lfw_photos").glob("*/*"))]
    for (what, change), target in zip(_CHANGES.items(), (99, 97, 97), strict=True):
        share = np.mean([_main_face_is_central(change(photo)) for photo in photos])
        yield f"Main face found in lfw_photos, {what}", f"{share:.1%}", f"at least {target}%"
    with scratch() as folder:
        group = Image.open(min((data / "group_photos").iterdir()))
        group.resize((4000, 3000)).save(folder / "large.jpg", quality=90)
        run = costed(*FACETUI, "detect", folder / "large.jpg", "--format", "json")
    yield "A 12-megapixel photo", f"{shown(run.seconds)}, {run.peak_bytes / 1e6:.0f} MB", "at most 500 MB"
    yield from windows.measure()


def _scenes(folder: Path) -> Iterator[Row]:
    ours = partial(python, *FACETUI, "detect", folder, "--format", "json")
    haar = partial(python, "-m", "benchmarks.peers.haar", folder)
    truth = read_truth(folder / "faces.csv")
    runs = {"facetui": (ours("--min-score", LEAST_SCORE), ours()), "Haar": (haar(1), haar(_HAAR_CUT))}
    for name, pair in runs.items():
        every, sure = map(_found, pair)
        scenes = sorted(every)
        parts = {"every third scene": scenes[::3], "the other scenes": sorted({*scenes} - {*scenes[::3]})}
        for part, chosen in ({"all scenes": scenes} | (parts if name == "facetui" else {})).items():
            curve, cut = (
                score_detections({path: each[path] for path in chosen}, truth) for each in (every, sure)
            )
            measured = f"{curve.average_precision:.3f}; {cut.recall:.3f}; {cut.false_boxes}"
            target = "0.965; 0.92; at most 10" * (name == "facetui" and chosen is scenes)
            yield f"{name}, {part}: average precision; recall; false boxes", measured, target
    yield "`detect` over the scenes; Haar", faster(*medians(ours, partial(haar, _HAAR_CUT))), "3x"


def _found(output: str) -> dict[str, list[Detection]]:
    return {
        photo["image"]: [Detection(Box(*face["box"]), face["score"]) for face in photo["faces"]]
        for photo in json.loads(output)
    }


def _main_face_is_central(photo: Image.Image) -> bool:
    """In LFW, the named person's face is at the centre."""
    return any(face.box.holds(photo.width / 2, photo.height / 2) for face in faces_in(photo)[:1])
