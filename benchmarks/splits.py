"""The fixed splits, made afresh from the data folder as list files."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

RUNS = range(3)


class Design(NamedTuple):
    folder: str
    enrolled: int  # pictures a person
    strangers: int = 0
    first: int | None = None  # use only people with this many pictures, and only so many of theirs


SPLITS = {
    "orl-5": Design("orl", 5),
    "orl-1": Design("orl", 1),
    "yaleb-5": Design("yaleb", 5),
    "lfw-crops-10": Design("lfw_crops", 10, first=20),
    "lfw-photos-10": Design("lfw_photos", 10, first=20),
    "orl-open": Design("orl", 5, strangers=10),
    "yaleb-open": Design("yaleb", 5, strangers=10),
}


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="facetui-bench-") as folder:
        yield Path(folder)


def write_split(data: Path, name: str, run: int, folder: Path) -> tuple[Path, Path]:
    """The training list and the test list."""
    design, draw = SPLITS[name], random.Random(run)
    pictures = {person.name: sorted(person.iterdir()) for person in (data / design.folder).glob("*/")}
    people = sorted(person for person, files in pictures.items() if len(files) >= (design.first or 1))
    strangers = draw.sample(people, design.strangers)
    train, test = [], []
    for person in people:
        files = pictures[person][: design.first]
        lines = [f"{file};{person}\n" for file in draw.sample(files, len(files))]
        enrolled = 0 if person in strangers else design.enrolled
        train += lines[:enrolled]
        test += lines[enrolled:]
    paths = folder / f"{name}-{run}-train.csv", folder / f"{name}-{run}-test.csv"
    for path, lines in zip(paths, (train, test), strict=True):
        path.write_text("".join(sorted(lines)), "utf-8")
    return paths
