"""What callers pass for pictures, and how they hear of what was skipped."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facetui.engine.errors import FacetuiError, FacetuiWarning
from facetui.engine.files import StrPath
from facetui.engine.framing import Source
from facetui.engine.inputs.dataset import Dataset, Skipped, open_dataset
from facetui.engine.loading import InMemory, nothing_readable

Pictures = Source | Iterable[Source]
"""A data set, a picture or several of either. An array is one picture or a stack of them."""

Names = Sequence[object] | NDArray[Any]
Notice = Callable[[str], None]


def warn(message: str) -> None:
    warnings.warn(message, FacetuiWarning, stacklevel=3)


def tell(notice: Notice, skipped: Iterable[Skipped] = (), doubts: Iterable[Skipped] = ()) -> None:
    for path, reason in skipped:
        notice(f"skipped {path}: {reason}")
    for path, reason in doubts:
        notice(f"{path}: {reason}")


def each_of(pictures: Pictures) -> list[Source]:
    """An array of three axes is a stack, unless the last has the length of a colour."""
    if isinstance(pictures, str | os.PathLike):
        return [pictures]
    if isinstance(pictures, np.ndarray) and (
        pictures.ndim < 3 or (pictures.ndim == 3 and pictures.shape[2] <= 4)
    ):
        return [pictures]
    if not isinstance(pictures, Iterable):
        return [_as_array(pictures)]
    return [each if isinstance(each, str | os.PathLike) else _as_array(each) for each in pictures]


def _as_array(picture: object) -> NDArray[Any]:
    if isinstance(picture, Image.Image) and picture.mode in ("P", "PA", "LA", "CMYK", "YCbCr", "HSV"):
        picture = picture.convert("RGBA")  # as they stand, these would give palette indices or inks
    return np.asarray(picture)


def labelled(pictures: Pictures, names: Names | None, person: str | None) -> Dataset:
    """A data set from its path, or from pictures and a name for each."""
    if names is not None:
        return InMemory.of(each_of(pictures), list(names))
    if not isinstance(pictures, str | os.PathLike):
        raise FacetuiError("pictures that are not a folder or a list file need `names`, one for each")
    path: StrPath = pictures
    return open_dataset(path, person=person)


def one_of(picture: Source) -> Source:
    if len(found := each_of(picture)) != 1:
        raise FacetuiError(f"one picture is needed here, not {len(found)}")
    return found[0]


def datasets_of(pictures: Pictures, person: str | None) -> list[Dataset]:
    """A data set for each argument; a single picture makes a data set of one."""
    if not (found := each_of(pictures)):
        raise FacetuiError("no picture was given; give at least one")
    return [
        InMemory.of([each], [""]) if isinstance(each, np.ndarray) else open_dataset(each, person=person)
        for each in found
    ]


def require_read(datasets: Sequence[Dataset], unread: Sequence[Skipped]) -> None:
    """Raise for the first argument of which not one picture could be read."""
    failures = {each.path: each for each in unread}
    for dataset in datasets:
        if all(entry.path in failures for entry in dataset.entries):
            raise nothing_readable(dataset, [failures[dataset.entries[0].path]])
