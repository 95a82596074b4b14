"""Timing rivals in turns, so that a passing load on the machine meets them all."""

import os
import subprocess
import sys
from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import NamedTuple

Row = tuple[str, ...]
FACETUI = ("-m", "facetui")


class Run(NamedTuple):
    output: str
    seconds: float
    peak_bytes: int  # of the largest process


def python(*arguments: object) -> Run:
    """Run a whole Python process to its end."""
    started = perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"this failed: {' '.join(command)}")
    return Run(output, perf_counter() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))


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
