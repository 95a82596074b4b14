"""The default model's decisions at its own thresholds, and LFW's pairs."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

import facetui
from benchmarks.splits import RUNS, scratch, write_split
from benchmarks.timing import FACETUI, Row, costed, shown
from facetui.engine.evaluation.rankings import Rankings
from facetui.engine.evaluation.result import Evaluation


def measure(data: Path) -> Iterator[Row]:
    for name in ("orl-open", "yaleb-open"):
        found = _pooled(_runs(data, name))
        yield f"{name}: strangers' pictures named", f"{found.named[~found.enrolled].mean():.1%}"
        yield f"{name}: enrolled people's named rightly", f"{found.right[found.enrolled].mean():.1%}"

    patches = [_central_square(path) for path in sorted((data / "detector_training/scenes").iterdir())]
    for name in ("orl-5", "lfw-crops-10"):
        results = _runs(data, name)
        scenery = [
            answer.verdict
            for each in results
            if each.model
            for answer in facetui.recognize(each.model, patches)
        ]
        for what, verdicts in (("scenery patches", scenery), ("test faces", _pooled(results).verdict)):
            share = np.equal(verdicts, facetui.Verdict.NOT_A_FACE).mean()
            yield f"{name}: {what} called not a face", f"{share:.1%}"

    run = costed(
        *FACETUI, "evaluate", data / "lfw_crops", "--pairs", data / "lfw_pairs.txt", "--format", "json"
    )
    (result,) = json.loads(run.output)["results"]
    low, high = result["intervals"]["pair_accuracy"]
    yield ("LFW's 10-fold pairs: accuracy", f"{result['pair_accuracy']:.1%} ({low:.1%} to {high:.1%})")
    yield "LFW's 10-fold pairs: cost", f"{shown(run.seconds)}, {run.peak_bytes / 1e9:.2f} GB"


def _runs(data: Path, name: str) -> list[Evaluation]:
    with scratch() as folder:
        lists = [write_split(data, name, run, folder) for run in RUNS]
        return [
            facetui.evaluate(train, test=test, notice=lambda message: None).results[0]
            for train, test in lists
        ]


def _pooled(results: list[Evaluation]) -> Rankings:
    return Rankings.joined([each.rankings for each in results if each.rankings is not None])


def _central_square(path: Path) -> np.ndarray:
    with Image.open(path) as scene:
        side = min(scene.size) // 2
        left, top = (scene.width - side) // 2, (scene.height - side) // 2
        return np.asarray(scene.crop((left, top, left + side, top + side)).convert("RGB"))
