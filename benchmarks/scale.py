"""Ten times the faces. The extra ones are shifted and flipped copies, so they serve for timing only."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.splits import scratch
from benchmarks.timing import FACETUI, Row, Run, costed, median_run, shown

_FACES = 13_000
_COPIES = list(product([(0, 0), (0, 2), (2, 0), (0, -2), (-2, 0)], [1, -1]))  # shift, and mirror or not


def measure(data: Path) -> Iterator[Row]:
    with scratch() as folder:
        small, large = (write_copies(data, folder / str(count), count) for count in (1, len(_COPIES)))
        for method in ("gradient", "eigenfaces"):
            arguments = ("-o", folder / "model", "--method", method)
            few, many = (median_run(*FACETUI, "train", each, *arguments) for each in (small, large))
            measured = (
                f"{_cost(many)}: {many.seconds / few.seconds:.1f}x the time of 13,000 ({shown(few.seconds)})"
            )
            yield f"`train`, {method}, 130,000 faces", measured
        run = costed(*FACETUI, "evaluate", large, "--brief")
        yield "`evaluate`, gradient, 130,000 faces", _cost(run)


def write_copies(data: Path, folder: Path, copies: int) -> Path:
    for path in sorted((data / "lfw_crops").glob("*/*"))[:_FACES]:
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        with Image.open(path) as face:
            (width, height), padded = face.size, np.pad(np.asarray(face.convert("L")), 2, "edge")
        for number, ((down, right), facing) in enumerate(_COPIES[:copies]):
            copy = padded[2 + down :, 2 + right :][:height, :width][:, ::facing]
            Image.fromarray(copy).save(folder / path.parent.name / f"{path.stem}-{number}.jpg", quality=90)
    return folder


def _cost(run: Run) -> str:
    return f"{shown(run.seconds)}, {run.peak_bytes / 1e9:.2f} GB"
