"""The workbench from its start: to a first frame, to a model of unnamed photos, and with 100,000 faces."""

import sys
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from statistics import median, mode

import facetui
from benchmarks import synthetic
from benchmarks.scale import write_copies
from benchmarks.sorting import hide_names
from benchmarks.splits import scratch
from benchmarks.terminal import Terminal
from benchmarks.timing import Row, shown
from benchmarks.workbench import (
    DOWN,
    ENTER,
    LEFT,
    PATIENCE,
    QUIET,
    RIGHT,
    percentile,
    repaints,
    variables,
    wait_until_ready,
    workbench,
)

_PANES: tuple[tuple[str, bytes, list[bytes]], ...] = (
    ("Dataset", b"1", [DOWN]),
    ("Model", b"2", [DOWN]),
    ("Recognize", b"3", [DOWN]),
    ("Confusion", b"4", [DOWN, RIGHT]),
    ("Verify", b"5", [LEFT]),
    ("Compare", b"6", []),
    ("Detect", b"7", []),
    ("Face space", b"8", [DOWN, RIGHT]),
)
_PRESSES, _NAMED, _STARTS = 40, 20, 5
_EMPTY_APP = "from textual.app import App; App().run()"


def measure(data: Path) -> Iterator[Row]:
    yield from _start()
    yield from _sorting(data / "lfw_photos")
    for what, measured in (*_large_dataset(data), *_large_collection(data / "lfw_photos")):
        yield f"100,000 faces, {what}", measured


def _start() -> Iterator[Row]:
    empty, first, results = [], [], []
    for _ in range(_STARTS):
        with Terminal([sys.executable, "-c", _EMPTY_APP], {}) as terminal:
            empty.append(terminal.until(lambda output: b" " * 120 in output))
        with workbench("@sample", "auto") as terminal:
            first.append(terminal.until(lambda output: b"Recognize" in output))
            results.append(terminal.until(lambda output: b"rank-1" in output and b"Closest people" in output))
    ours, theirs = median(first), median(empty)
    yield "first frame", f"{1000 * ours:.0f} ms, {ours / theirs:.2f}x an empty Textual app's"
    yield "results for @sample", f"{median(results):.2f} s"


def _sorting(photos: Path) -> Iterator[Row]:
    """From a heap of photos to a saved model at 80x24. Each group is named after most of its faces."""
    with scratch() as folder:
        truth = hide_names(photos, folder / "heap")
        command = [sys.executable, "-m", "facetui", "tui", "heap"]
        with chdir(folder), Terminal(command, variables(folder), size=(80, 24)) as terminal:
            pressed: list[bytes] = []

            def press(*keys: bytes, until: bytes = b"") -> float:
                for key in keys:
                    terminal.settle(QUIET)
                    terminal.press(key)
                    pressed.append(key)
                terminal.until(lambda output: bool(output) and until in output, PATIENCE)
                return terminal.settle(QUIET)

            terminal.until(lambda output: b"Press i" in output, PATIENCE)
            press(b"i", ENTER, ENTER, until=b"Who is this")
            review = facetui.label("heap.faces").review()
            naming = []
            for group in review.groups[: len(set(truth.values()))]:
                press(b"n")
                terminal.press(mode(truth[review.table.image(row)] for row in group.rows).encode())
                naming.append(press(ENTER))
            press(b"t", until=b"rank-1")
            press(b"s", ENTER, ENTER, until=b"Saved")
            keys = len(pressed)
            moving = [press(key) for key in [DOWN, RIGHT] * (_PRESSES // 2)]
        answers = {
            each.image: each.person
            for each in reversed(facetui.recognize(folder / "faces.model", list(truth)))
        }
    right = sum(answers[path] == person for path, person in truth.items())
    outcome = f"{keys} keys besides the names; the model names {right} of the photos rightly"
    yield (f"People: from {len(truth)} unnamed photos to {len(naming)} people and a model", outcome)
    for what, seconds in (("name a group", naming), ("move", moving)):
        yield f"People: {what}", percentile(seconds)


def _large_dataset(data: Path) -> Iterator[Row]:
    with scratch() as folder, workbench(write_copies(data, folder, 8), "blocks") as terminal:
        wait_until_ready(terminal)
        for name, pane, keys in _PANES:
            terminal.press(pane)
            first = shown(terminal.settle(2))
            if keys:
                moving = repaints(terminal, keys * (_PRESSES // len(keys)))
                yield f"{name}: first view; move", f"{first}; {percentile(moving)}"
            else:
                yield f"{name}: first view", first


def _large_collection(photos: Path) -> Iterator[Row]:
    with scratch() as folder:
        facetui.scan(photos, collection := folder / "heap.faces", names="none")
        synthetic.add_faces(synthetic.heap(100_000), collection)
        with workbench(collection, "blocks") as terminal:
            opened = terminal.until(lambda output: b"Who is this" in output, PATIENCE)
            terminal.settle(2)
            yield "People: from the start to the groups", f"{opened:.1f} s"
            yield "People: move", percentile(repaints(terminal, [DOWN, RIGHT] * (_PRESSES // 2)))
            naming = []
            for number in range(_NAMED):
                repaints(terminal, [b"g", b"n", b"person %d" % number])
                terminal.press(ENTER)
                terminal.until(lambda output: b"Named" in output)
                naming.append(terminal.settle(QUIET))
            yield "People: name a group", percentile(naming)
