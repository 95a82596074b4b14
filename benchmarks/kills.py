"""Kill `train`, `enroll` and `forget` at random moments, and see what is left of the model."""

import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import facetui
from benchmarks.splits import scratch
from benchmarks.timing import FACETUI, Row, costed

_KILLS = 200


def measure(data: Path) -> Iterator[Row]:
    """A third of the kills are aimed at the save itself, which is too short to hit often by chance."""
    draw, outcomes = random.Random(0), Counter[str]()
    with scratch() as folder:
        path = folder / "faces.model"
        facetui.save(facetui.train("@sample", method="ssd"), path)
        old = path.read_bytes()
        jobs = []
        for arguments in (
            ["train", "@sample", "-o", str(path), "--method", "eigenfaces"],
            ["enroll", str(path), "@sample/astronaut.png", "--as", "Eileen"],
            ["forget", str(path), "s7"],
        ):
            path.write_bytes(old)
            jobs.append((arguments, costed(*FACETUI, *arguments).seconds, path.read_bytes()))
        for number in range(_KILLS):
            arguments, seconds, new = draw.choice(jobs)
            for litter in folder.iterdir():
                litter.unlink()
            path.write_bytes(old)
            with subprocess.Popen(
                [sys.executable, *FACETUI, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            ) as process:
                aimed = number % 3 == 0
                while aimed and process.poll() is None and len(list(folder.iterdir())) == 1:
                    time.sleep(0.0002)
                time.sleep(draw.uniform(0, 0.005 if aimed else seconds))
                process.kill()
            outcomes[{old: "old", new: "new"}.get(path.read_bytes(), "neither")] += 1
            outcomes["saving"] += len(list(folder.iterdir())) > 1
    found = "{old} old, {new} new, {neither} neither; {saving} were killed while saving".format_map(outcomes)
    yield f"The model file after {_KILLS} kills", found, "always old or new"
