"""The workbench on a pseudo-terminal: how soon it starts, how fast keys repaint, and how much it sends."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.splits import scratch
from benchmarks.synthetic import write_large_photos
from benchmarks.terminal import Terminal
from benchmarks.timing import Row
from facetui.engine.core.weights import FOLDER_VARIABLE

COLUMNS = (
    "Faces and pictures",
    "Next probe",
    "Most sent for one",
    "After a held key",
    "A page on",
    "Matrix",
    "Threshold",
    "Sent while idle",
)
UP, DOWN, RIGHT, LEFT = (b"\x1b[" + letter for letter in (b"A", b"B", b"C", b"D"))
ENTER, _PAGE_DOWN = b"\r", b"\x1b[6~"
_LARGE_PEOPLE = 7
_PRESSES = 60
QUIET = 0.2  # seconds of silence that end a repaint; sixel waits less than this to be sent again
_REPEAT = 1 / 30  # seconds between the repeats of a held key
PATIENCE = 900


def measure(data: Path) -> Iterator[Row]:
    with scratch() as folder:
        for person in sorted((data / "lfw_photos").iterdir())[:_LARGE_PEOPLE]:
            write_large_photos(sorted(person.iterdir()), folder / person.name, 1)
        settings: list[tuple[str, str | Path, tuple[str, ...]]] = [
            ("@sample", "@sample", ("blocks", "sixel")),
            ("lfw_crops", data / "lfw_crops", ("blocks",)),
            ("lfw_photos", data / "lfw_photos", ("blocks", "sixel", "kitty")),
            ("12 megapixels", folder, ("blocks", "sixel")),
        ]
        for name, dataset, modes in settings:
            for graphics in modes:
                with workbench(dataset, graphics) as terminal:
                    wait_until_ready(terminal)
                    yield f"{name}, {graphics}", *_keys(terminal)


@contextmanager
def workbench(dataset: str | Path, graphics: str) -> Iterator[Terminal]:
    command = [sys.executable, "-m", "facetui", "tui", str(dataset), "--graphics", graphics]
    with TemporaryDirectory() as state, Terminal(command, variables(state)) as terminal:
        yield terminal


def variables(state: str | Path) -> dict[str, str]:
    return {"XDG_STATE_HOME": str(state), FOLDER_VARIABLE: os.environ.get(FOLDER_VARIABLE, "")}


def wait_until_ready(terminal: Terminal) -> None:
    terminal.until(lambda output: b"ready" in output[-20_000:], PATIENCE)
    terminal.settle(1)


def repaints(terminal: Terminal, keys: list[bytes]) -> list[float]:
    """The seconds that each key took."""
    seconds = []
    for key in keys:
        terminal.press(key)
        seconds.append(terminal.settle(QUIET))
    return [each for each in seconds if each > 0]  # at the end of a list a key changes nothing


def percentile(seconds: list[float]) -> str:
    return f"{1000 * quantiles(seconds, n=20, method='inclusive')[-1]:.0f} ms"


def _keys(terminal: Terminal) -> list[str]:
    half = _PRESSES // 2
    repaints(terminal, [b"3"])
    terminal.settle(1)
    steps, sizes = [], []
    for _ in range(_PRESSES):
        steps += repaints(terminal, [DOWN])
        sizes.append(len(terminal.received))
    figures = [percentile(steps), f"{max(sizes) / 1000:.0f} kB", f"{1000 * _held(terminal, UP):.0f} ms"]
    for pane, keys in (
        (b"3", [_PAGE_DOWN] * 10),
        (b"4", [DOWN, RIGHT] * half),
        (b"5", [LEFT] * half + [RIGHT] * half),
    ):
        repaints(terminal, [pane])
        terminal.settle(1)
        figures.append(percentile(repaints(terminal, keys)))
    terminal.press(b"")
    terminal.settle(3)
    return [*figures, f"{len(terminal.received)} bytes"]


def _held(terminal: Terminal, key: bytes) -> float:
    """Seconds from the last of two seconds of repeats until the screen is still."""
    for _ in range(_PRESSES):
        terminal.press(key)
        while (left := terminal.started + _REPEAT - perf_counter()) > 0:
            terminal.read(left)
    return terminal.settle(1)
