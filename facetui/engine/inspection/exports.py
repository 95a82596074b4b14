"""Saving marked copies, crops and skin maps under names that no file has yet."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Literal
from unicodedata import normalize

from facetui.engine.core.arrays import Pixels
from facetui.engine.core.files import explained
from facetui.engine.core.outputs import check_folder
from facetui.engine.core.parallel import parallel_map
from facetui.engine.core.paths import StrPath
from facetui.engine.core.progress import Progress, silent
from facetui.engine.data.saving import save_image
from facetui.engine.inspection.photos import Photo

Kind = Literal["marked", "crops", "skin"]

_LONGEST_STEM = 200  # bytes; with its ending, a name stays within the usual limit of 255


def save_pictures(
    photos: Sequence[Photo], kind: Kind, folder: StrPath, progress: Progress = silent
) -> list[Path]:
    """Write one kind of picture of each photo, and give the paths."""
    place = check_folder(folder)
    with explained("write", folder):
        place.mkdir(parents=True, exist_ok=True)
        taken = {_folded(each.name) for each in place.iterdir()}
    jobs = []
    for photo, stem in zip(photos, _stems(photos), strict=True):
        names = _free_names(stem, _endings(photo, kind), taken)
        taken.update(map(_folded, names))
        jobs.append((photo, [place / name for name in names]))
    written = parallel_map(partial(_write, kind), jobs, "Saving pictures", progress)
    return [path for paths in written for path in paths]


def _stems(photos: Sequence[Photo]) -> Iterator[str]:
    """Each photo's file name, after its folder's if another photo has the same."""
    paths = [Path(photo.image) for photo in photos]
    uses = Counter(path.stem for path in paths)
    for path in paths:
        folder = path.parent.name.strip(".") if uses[path.stem] > 1 else ""
        stem = f"{folder}-{path.stem}" if folder else path.stem
        yield os.fsencode(stem)[:_LONGEST_STEM].decode(sys.getfilesystemencoding(), "ignore")


def _endings(photo: Photo, kind: Kind) -> list[str]:
    if kind == "crops":
        return [f"face{number}.png" for number in range(1, len(photo.faces) + 1)]
    if kind == "skin":
        return ["skin.png", "vote.png"]
    # A camera's photo would be slow to write as a PNG, and many times as large.
    return ["marked.jpg" if photo.image.lower().endswith((".jpg", ".jpeg")) else "marked.png"]


def _free_names(stem: str, endings: list[str], taken: set[str]) -> list[str]:
    stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    choices = ([f"{each}-{ending}" for ending in endings] for each in stems)
    return next(names for names in choices if taken.isdisjoint(map(_folded, names)))


def _folded(name: str) -> str:
    """Some file systems take names that differ only in case or in how accents are stored for one."""
    return normalize("NFC", name).casefold()


def _write(kind: Kind, job: tuple[Photo, list[Path]]) -> list[Path]:
    photo, paths = job
    makers: dict[Kind, Callable[[], Sequence[Pixels]]] = {
        "marked": lambda: [photo.marked()],
        "crops": photo.crops,
        "skin": photo.skin_maps,
    }
    for pixels, path in zip(makers[kind](), paths, strict=True):
        save_image(pixels, path)
    return paths
