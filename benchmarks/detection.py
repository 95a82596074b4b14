"""The default detector beside OpenCV's Haar cascade, and eigenface search beside its plain form."""

import json
import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from benchmarks import windows
from benchmarks.splits import scratch
from benchmarks.timing import FACETUI, Row, costed, faster, medians, python, shown
from facetui.engine.detection.boxes import Box, Detection
from facetui.engine.detection.trained import LEAST_SCORE, TrainedDetector
from facetui.engine.detection.truth import read_truth, score_detections

_HAAR_CUT = 3  # neighbours: OpenCV's default
_DETECTOR = TrainedDetector()
_CFP_FOLD_5 = range(201, 251)  # people whom the detector never learnt from
_CHANGES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "as they are": lambda photo: photo,
    "darkened to a third": lambda photo: ImageEnhance.Brightness(photo).enhance(1 / 3),
    "grey": lambda photo: photo.convert("L"),
}


def measure(data: Path) -> Iterator[Row]:
    yield from _scenes(data / "scenes")
    photos = [Image.open(path).convert("RGB") for path in sorted((data / "lfw_photos").glob("*/*"))]
    for what, change in _CHANGES.items():
        share = np.mean([_main_face_is_central(change(photo)) for photo in photos])
        yield f"Main face found in lfw_photos, {what}", f"{share:.1%}"
    turns = random.Random(0)
    share = np.mean(
        [_main_face_is_central(each.rotate(90 * turns.randrange(4), expand=True)) for each in photos]
    )
    yield "Main face found in lfw_photos, turned by random quarter turns", f"{share:.1%}"
    profiles = [path for person in _CFP_FOLD_5 for path in data.glob(f"cfp/Data/Images/{person}/profile/*")]
    yield "Profiles of CFP's fold 5 with a face found", _share_with_a_face(profiles)
    yale = sorted(data.glob("yaleb/*/*.png"))
    yield "Yale B pictures with a face found", _share_with_a_face(yale)
    with scratch() as folder:
        group = Image.open(min((data / "group_photos").iterdir()))
        group.resize((4000, 3000)).save(folder / "large.jpg", quality=90)
        run = costed(*FACETUI, "detect", folder / "large.jpg", "--format", "json")
    yield "A 12-megapixel photo", f"{shown(run.seconds)}, {run.peak_bytes / 1e6:.0f} MB"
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
            yield f"{name}, {part}: average precision; recall; false boxes", measured
    yield "`detect` over the scenes; Haar", faster(*medians(ours, partial(haar, _HAAR_CUT)))


def _found(output: str) -> dict[str, list[Detection]]:
    return {
        photo["image"]: [Detection(Box(*face["box"]), face["score"]) for face in photo["faces"]]
        for photo in json.loads(output)
    }


def _main_face_is_central(photo: Image.Image) -> bool:
    """In LFW, the named person's face is at the centre."""
    faces = _DETECTOR.find_to_recognise(photo, main_only=True)
    return any(face.box.holds(photo.width / 2, photo.height / 2) for face in faces[:1])


def _share_with_a_face(paths: list[Path]) -> str:
    """By `find`, at the default cut."""
    return f"{np.mean([bool(_DETECTOR.find(Image.open(path).convert('L'))) for path in paths]):.1%}"
