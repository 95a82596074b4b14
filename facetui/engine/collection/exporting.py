"""A collection's named faces, for other programs: as a list, or as a folder of crops."""

import io
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from facetui.engine.core.csvfile import write_csv
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.files import explained
from facetui.engine.core.outputs import OutputKind, check_folder
from facetui.engine.core.parallel import parallel_map
from facetui.engine.core.paths import StrPath
from facetui.engine.core.progress import Progress
from facetui.engine.core.text import plain
from facetui.engine.core.writing import replacing
from facetui.engine.data.folders import Skipped
from facetui.engine.data.images import ImageError, open_picture
from facetui.engine.data.lists import BOX_TITLE
from facetui.engine.data.names import is_hidden
from facetui.engine.data.samples import Region, Sample
from facetui.engine.data.saving import save_image

_NOT_IN_FOLDER_NAMES = re.compile(r'[\0-\x1f/\\:*?"<>|]')
_LONGEST_NAME = 60  # characters, of up to four bytes each
_LARGEST_CROP = (512, 512)


def write_list(samples: Sequence[Sample], path: StrPath) -> list[Skipped]:
    """Gives the photos whose paths are not text that a list can hold."""
    reason = "its path has a control character or is not Unicode, so a list cannot hold it; rename it"
    skipped = [Skipped(each.path, reason) for each in samples if plain(each.path) != each.path]
    samples = [each for each in samples if plain(each.path) == each.path]
    titles = dict.fromkeys(title for sample in samples for title in sample.attributes)

    def row(sample: Sample) -> dict[str, str | None]:
        own = {"path": sample.path, "person": sample.person, BOX_TITLE: " ".join(map(str, sample.box or ()))}
        return own | {
            f"attribute_{each}" if each in own else each: sample.attributes.get(each) for each in titles
        }

    text = io.StringIO()
    write_csv(map(row, samples), text)
    with replacing(path, OutputKind.LIST) as stream:
        stream.write(text.getvalue().encode())
    return skipped


def require_empty(folder: StrPath) -> Path:
    """Crops that joined older ones would bring back the labels that have since been mended."""
    place = check_folder(folder)
    with explained("write", folder):
        if place.is_dir() and any(place.iterdir()):
            raise FacetuiError(f"{os.fspath(folder)} is not empty; name a new folder for the crops")
    return place


def write_crops(samples: Sequence[Sample], folder: StrPath, progress: Progress) -> list[Skipped]:
    """A folder for each person. Gives the photos that could not be read."""
    place = require_empty(folder)
    folders = _folder_names(sample.person or "" for sample in samples)
    with explained("write", folder):
        place.mkdir(0o700, parents=True, exist_ok=True)
        for name in folders.values():
            (place / name).mkdir(0o700)

    def write(numbered: tuple[int, Sample]) -> Skipped | None:
        number, sample = numbered
        try:
            image = open_picture(Region(sample.path, sample.box) if sample.box else sample.path).image
        except ImageError as error:
            return Skipped(sample.path, error.reason)
        image.thumbnail(_LARGEST_CROP)
        file = f"{number:0{len(str(len(samples)))}}_{_tidy(Path(sample.path).stem)}.jpg"
        save_image(np.asarray(image), place / folders[sample.person or ""] / file)
        return None

    return list(filter(None, parallel_map(write, list(enumerate(samples, 1)), "Saving crops", progress)))


def _folder_names(people: Iterable[str]) -> dict[str, str]:
    """Distinct on any file system, also one that ignores case."""
    folders: dict[str, str] = {}
    taken = set()
    for person in dict.fromkeys(people):
        name = _tidy(person)
        while name.casefold() in taken:
            name += "_"
        folders[person] = name
        taken.add(name.casefold())
    return folders


def _tidy(name: str) -> str:
    name = _NOT_IN_FOLDER_NAMES.sub("_", name.encode(errors="replace").decode())[:_LONGEST_NAME]
    return f"_{name}" if is_hidden(name) else name
