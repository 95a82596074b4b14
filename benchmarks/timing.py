"""Timing rivals in turns, so that a passing load on the machine meets them all."""

import subprocess
import sys
from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import NamedTuple

Row = tuple[str, ...]
FACETUI = ("-m", "facetui")


# A process starts with its parent's peak memory on its record, so a small one is put in between.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Run(NamedTuple):
    output: str
    seconds: float
    peak_bytes: int  # of the largest process


def python(*arguments: object) -> str:
    """Run a whole Python process, and give what it printed."""
    return subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, check=True
    ).stdout


def costed(*arguments: object) -> Run:
    """As `python`, with its time and memory."""
    output, _, cost = python("-c", _LAUNCHER, sys.executable, *arguments).rstrip().rpartition("\n")
    seconds, peak = cost.split()
    return Run(output, float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024))


def median_run(*arguments: object) -> Run:
    """Of three runs, the median time and the most memory."""
    runs = [costed(*arguments) for _ in range(3)]
    return Run(runs[0].output, median(run.seconds for run in runs), max(run.peak_bytes for run in runs))


def medians(*jobs: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each job's median seconds, after one round that warms the caches."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, taken in zip(jobs, times, strict=True):
            started = perf_counter()
            job()
            taken.append(perf_counter() - started)
    return [median(taken[1:]) for taken in times]


def shown(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.0f} ms"


def faster(ours: float, theirs: float) -> str:
    return f"{shown(ours)} against {shown(theirs)}: {theirs / ours:.1f}x as fast"


def dearer(ours: float, base: float) -> str:
    return f"{shown(ours)} against {shown(base)}: {ours / base:.2f}x the time"
