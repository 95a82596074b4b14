"""Kill `train`, `enroll`, `forget`, scans and edits at random moments, and see what is left."""

import random
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import facetui
from benchmarks.splits import scratch
from benchmarks.timing import FACETUI, Row, costed

_KILLS = 200
_COLLECTION_KILLS = 50
_DRAFT = ".facetui-*.part"
# It prints a line when an edit has finished.
_EDITOR = """
import facetui, itertools, sys
labeller = facetui.label(sys.argv[1])
for number in itertools.count(int(sys.argv[2])):
    labeller.name([1, 2, 3], f"edit {number}")
    print(number, flush=True)
"""


def measure(data: Path) -> Iterator[Row]:
    yield _model()
    yield _collection(data / "lfw_half")


def _collection(photos: Path) -> Row:
    """A scan and a stream of edits run side by side, and both are killed."""
    draw, outcomes, finished = random.Random(0), Counter[str](), 0
    with scratch() as folder:
        facetui.scan("@sample/s1", path := folder / "heap.faces", method="gradient")
        facetui.label(path).name([1, 2, 3], "edit 0")
        for _ in range(_COLLECTION_KILLS):
            scan = [sys.executable, *FACETUI, "scan", str(photos), "-o", str(path), "--names", "none"]
            edit = [sys.executable, "-c", _EDITOR, str(path), str(finished + 1)]
            with (
                subprocess.Popen(scan, stdout=subprocess.DEVNULL) as scanner,
                subprocess.Popen(edit, stdout=subprocess.PIPE, text=True) as editor,
            ):
                time.sleep(draw.uniform(0.4, 1.2))
                scanner.kill()
                editor.kill()
                reported = [finished, *map(int, editor.communicate()[0].split())][-1]
            outcomes["writing"] += path.with_name("heap.faces-journal").exists()
            labeller = facetui.label(path)
            finished = len(labeller.log()) - 1
            names = labeller.review().table.named_faces
            is_whole = finished >= reported and names == dict.fromkeys([1, 2, 3], f"edit {finished}")
            with closing(sqlite3.connect(path)) as database:
                is_whole &= database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            outcomes["damaged"] += not is_whole
        resumed = facetui.scan(photos, path, names="none").faces
        facetui.scan("@sample/s1", fresh := folder / "fresh.faces", method="gradient")
        unbroken = facetui.scan(photos, fresh, names="none").faces
    found = (
        f"{outcomes['damaged']} lost an edit or were damaged, over {finished:,} edits; {outcomes['writing']} "
        f"were killed while writing. Resumed, it has {resumed:,} faces, and an unbroken scan {unbroken:,}"
    )
    return f"A collection after {_COLLECTION_KILLS} kills of a scan and of edits", found


def _model() -> Row:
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
                while aimed and process.poll() is None and not any(folder.glob(_DRAFT)):
                    time.sleep(0.0002)
                time.sleep(draw.uniform(0, 0.005 if aimed else seconds))
                process.kill()
            outcomes[{old: "old", new: "new"}.get(path.read_bytes(), "neither")] += 1
            outcomes["saving"] += any(folder.glob(_DRAFT))
    found = "{old} old, {new} new, {neither} neither; {saving} were killed while saving".format_map(outcomes)
    return f"The model file after {_KILLS} kills", found
