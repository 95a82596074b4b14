"""Several commands at once, as on a shared server, against the same with one BLAS thread."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.timing import FACETUI, Row, dearer, medians

_COMMAND = (sys.executable, *FACETUI, "evaluate", "@sample", "--per-person", "2", "--brief")
_SCRIPT = (sys.executable, "-c", "import facetui; facetui.evaluate('@sample', per_person=2)")


def measure(data: Path) -> Iterator[Row]:
    for what, command, counts in (("commands", _COMMAND, (2, 4, 8)), ("Python scripts", _SCRIPT, (4,))):
        for count in counts:
            jobs = (partial(_at_once, command, count, each) for each in ({}, {"OPENBLAS_NUM_THREADS": "1"}))
            yield (f"{count} {what} at once; with one BLAS thread", dearer(*medians(*jobs, rounds=3)))


def _at_once(command: tuple[str, ...], count: int, variables: dict[str, str]) -> None:
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    started = [
        subprocess.Popen(command, env=environment | variables, stdout=subprocess.DEVNULL)
        for _ in range(count)
    ]
    statuses = [each.wait() for each in started]
    if any(statuses):
        raise subprocess.CalledProcessError(max(statuses), command)
