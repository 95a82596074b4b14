"""What the recognising peers share: the lists that they read and the answers that they print."""

import json
from pathlib import Path
from typing import NamedTuple

MAX_SIDE = 128


class Listing(NamedTuple):
    paths: list[Path]
    people: list[str]


class Answers(NamedTuple):
    """For each probe, in the order of the test list, its best person and their distance."""

    people: list[str]
    distances: list[float]
    predict_seconds: float

    def to_json(self) -> str:
        return json.dumps(self._asdict())


def read_list(file: Path) -> Listing:
    """Lines of `path;person`, with paths relative to the list."""
    rows = [line.rsplit(";", 1) for line in file.read_text(encoding="utf-8").splitlines() if line]
    return Listing([file.parent / path for path, _ in rows], [person for _, person in rows])


def working_size(width: int, height: int) -> tuple[int, int]:
    """The size of the first training picture, shrunk if need be, is the size of all."""
    scale = min(1, MAX_SIDE / max(width, height))
    return round(width * scale), round(height * scale)
