"""The workbench on a pseudo-terminal: how soon it starts, how fast keys repaint, and how much it sends.

python -m benchmarks.workbench DATA
"""

import os
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from statistics import median, mode, quantiles
from tempfile import TemporaryDirectory
from time import perf_counter

import facetui
from benchmarks.sorting import hide_names
from benchmarks.splits import scratch
from benchmarks.terminal import Terminal
from facetui.engine.core.weights import FOLDER_VARIABLE

Row = tuple[str, str, str]

_EMPTY_APP = "from textual.app import App; App().run()"
_UP, _DOWN, _RIGHT, _LEFT = (b"\x1b[" + letter for letter in (b"A", b"B", b"C", b"D"))
_ENTER = b"\r"
_STARTS = 5
_PRESSES = 60
_QUIET = 0.2  # seconds of silence that end a repaint; sixel waits less than this to be sent again
_REPEAT = 1 / 30  # seconds between the repeats of a held key
_PATIENCE = 900


def measure(data: Path) -> list[Row]:
    """Rows of what, measured and target."""
    rows = list(_start())
    for graphics, budget in (("blocks", 40), ("sixel", 150)):
        with _workbench("@sample", graphics) as terminal:
            _wait_until_ready(terminal)
            rows += _keys(terminal, f"@sample, {graphics}", budget)
    with _workbench(str(data / "lfw_crops"), "blocks") as terminal:
        _wait_until_ready(terminal)
        rows += _keys(terminal, "lfw_crops, blocks", 40)
    return [*rows, *_sorting(data / "lfw_photos")]


def _sorting(photos: Path) -> Iterator[Row]:
    """From a heap of photos to a saved model at 80x24. Each group is named after most of its faces."""
    with scratch() as folder:
        truth = hide_names(photos, folder / "heap")
        variables = {"XDG_STATE_HOME": str(folder), FOLDER_VARIABLE: os.environ.get(FOLDER_VARIABLE, "")}
        command = [sys.executable, "-m", "facetui", "tui", "heap"]
        with chdir(folder), Terminal(command, variables, size=(80, 24)) as terminal:
            pressed: list[bytes] = []

            def press(*keys: bytes, until: bytes = b"") -> float:
                for key in keys:
                    terminal.settle(_QUIET)
                    terminal.press(key)
                    pressed.append(key)
                terminal.until(lambda output: bool(output) and until in output, _PATIENCE)
                return terminal.settle(_QUIET)

            terminal.until(lambda output: b"Press i" in output, _PATIENCE)
            press(b"i", _ENTER, _ENTER, until=b"Who is this")
            review = facetui.label("heap.faces").review()
            naming = []
            for group in review.groups[: len(set(truth.values()))]:
                press(b"n")
                terminal.press(mode(truth[review.table.image(row)] for row in group.rows).encode())
                naming.append(press(_ENTER))
            press(b"t", until=b"rank-1")
            press(b"s", _ENTER, _ENTER, until=b"Saved")
            keys = len(pressed)
            moving = [press(key) for key in [_DOWN, _RIGHT] * (_PRESSES // 2)]
        answers = {
            each.image: each.person
            for each in reversed(facetui.recognize(folder / "faces.model", list(truth)))
        }
    right = sum(answers[path] == person for path, person in truth.items())
    outcome = f"{keys} keys besides the names; the model names {right} of the photos rightly"
    yield (
        f"People: from {len(truth)} unnamed photos to {len(naming)} people and a model",
        outcome,
        "under 100 keys",
    )
    for what, seconds in (("name a group", naming), ("move", moving)):
        yield f"People: {what}, 95th percentile (blocks)", f"{1000 * quantiles(seconds, n=20)[-1]:.0f} ms", ""


@contextmanager
def _workbench(dataset: str, graphics: str) -> Iterator[Terminal]:
    command = [sys.executable, "-m", "facetui", "tui", dataset, "--graphics", graphics]
    with TemporaryDirectory() as state, Terminal(command, {"XDG_STATE_HOME": state}) as terminal:
        yield terminal


def _wait_until_ready(terminal: Terminal) -> None:
    terminal.until(lambda output: b"ready" in output[-20_000:], _PATIENCE)
    terminal.settle(1)


def _start() -> Iterator[Row]:
    empty, first, results = [], [], []
    for _ in range(_STARTS):
        with Terminal([sys.executable, "-c", _EMPTY_APP], {}) as terminal:
            empty.append(terminal.until(lambda output: b" " * 120 in output))
        with _workbench("@sample", "auto") as terminal:
            first.append(terminal.until(lambda output: b"Recognize" in output))
            results.append(terminal.until(lambda output: b"rank-1" in output and b"Closest people" in output))
    ours, theirs = median(first), median(empty)
    yield "first frame", f"{1000 * ours:.0f} ms, {ours / theirs:.2f}x an empty Textual app's", "at most 2x"
    yield "results for @sample", f"{median(results):.2f} s", "at most 3 s"


def _keys(terminal: Terminal, setting: str, budget: int) -> Iterator[Row]:
    half = _PRESSES // 2
    for what, pane, keys in (
        ("next probe", b"3", [_DOWN] * _PRESSES),
        ("move in the matrix", b"4", [_DOWN, _RIGHT] * half),
        ("move the threshold", b"5", [_LEFT] * half + [_RIGHT] * half),
    ):
        terminal.press(pane)
        terminal.settle(1)
        seconds, sizes = [], []
        for key in keys:
            terminal.press(key)
            terminal.until(bool)
            seconds.append(terminal.settle(_QUIET))
            sizes.append(len(terminal.received))
        yield (
            f"{what}, 95th percentile ({setting})",
            f"{1000 * quantiles(seconds, n=20)[-1]:.0f} ms",
            "under 50 ms",
        )
        if pane == b"3":
            yield f"most sent for a probe ({setting})", f"{max(sizes) / 1000:.1f} kB", f"at most {budget} kB"
            yield (
                f"last byte after a held key ({setting})",
                f"{1000 * _held(terminal, _UP):.0f} ms",
                "no queue",
            )
    terminal.press(b"")
    terminal.settle(3)
    yield f"sent in 3 idle seconds ({setting})", f"{len(terminal.received)} bytes", "none"


def _held(terminal: Terminal, key: bytes) -> float:
    """Seconds from the last of two seconds of repeats until the screen is still."""
    for _ in range(_PRESSES):
        terminal.press(key)
        while (left := terminal.started + _REPEAT - perf_counter()) > 0:
            terminal.read(left)
    return terminal.settle(1)


if __name__ == "__main__":
    for row in measure(Path(sys.argv[1])):
        print("{:62} {:40} {}".format(*row), flush=True)
