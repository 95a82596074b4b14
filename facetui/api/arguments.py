"""What callers pass for pictures, and how they hear of what was skipped."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facetui.engine.core.errors import FacetuiError, FacetuiWarning
from facetui.engine.core.paths import StrPath
from facetui.engine.data.dataset import Dataset, InMemory, open_dataset
from facetui.engine.data.folders import Skipped
from facetui.engine.data.images import from_pillow
from facetui.engine.data.names import person_name
from facetui.engine.data.samples import Source
from facetui.engine.data.stacks import channels_last, pictures_in
from facetui.engine.recognition.loading import nothing_readable

if TYPE_CHECKING:
    from facetui.engine.recognition.model import Model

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


def each_of(pictures: Pictures, count: int | None = None) -> list[Source]:
    """The paths and arrays in an argument. `count` is how many are expected, which can settle a shape."""
    if isinstance(pictures, str | os.PathLike):
        return [pictures]
    if hasattr(pictures, "__array__") or not isinstance(pictures, Iterable):
        array = _as_array(pictures)
        if isinstance(pictures, Image.Image):
            return [array]
        if array.dtype.kind not in "OU" or array.ndim != 1:
            return list(pictures_in(array, count))
        pictures = array.tolist()
    return [each if isinstance(each, str | os.PathLike) else _one_picture(each) for each in pictures]


def _one_picture(picture: object) -> NDArray[Any]:
    array = _as_array(picture)
    return pictures_in(array)[0] if array.ndim == 1 else channels_last(array)


def _as_array(picture: object) -> NDArray[Any]:
    if isinstance(picture, Image.Image):
        return np.asarray(from_pillow(picture))
    try:
        return np.asarray(picture)
    except ValueError:
        raise FacetuiError("a picture's rows must all have the same length") from None
    except (TypeError, RuntimeError):  # a tensor on a GPU, or one that records gradients
        raise FacetuiError(
            "numpy cannot read this picture; give a tensor as .detach().cpu().float()"
        ) from None


def name_of(label: object) -> str:
    """A label as text: 7, 7.0 and b"7" are all the person "7"."""
    if isinstance(label, np.ndarray | np.generic) and label.size == 1:
        label = label.item()
    if isinstance(label, bytes):
        label = os.fsdecode(label)
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    if not isinstance(label, str | int) or not (name := person_name(str(label))):
        raise FacetuiError(f"{label!r} is not a name; give some text or a whole number")
    return name


def names_of(labels: object) -> list[str]:
    """One label, or any number."""
    if isinstance(labels, Iterable) and not isinstance(labels, str | bytes):
        return [name_of(each) for each in labels]
    return [name_of(labels)]


def model_of(model: "Model | StrPath") -> "Model":
    from facetui.engine.recognition.modelfile import load_model

    return load_model(model) if isinstance(model, str | os.PathLike) else model


def labelled(pictures: Pictures, names: Names | None, person: str | None) -> Dataset:
    """A data set from its path, or from pictures and a name for each."""
    if names is not None:
        people = names_of(names)
        return InMemory.of(each_of(pictures, len(people)), people)
    if not isinstance(pictures, str | os.PathLike):
        raise FacetuiError("pictures that are not a folder or a list file need `names`, one for each")
    path: StrPath = pictures
    if person is None:
        from facetui.engine.data.pair_sets import require_not_pairs

        require_not_pairs(path)
    return open_dataset(path, person=person)


def one_of(picture: Source) -> Source:
    if len(found := each_of(picture, 1)) != 1:
        raise FacetuiError(f"one picture is needed here, not {len(found)}")
    return found[0]


def datasets_of(pictures: Pictures, person: str | None, *, labelled: bool = True) -> list[Dataset]:
    """A data set for each argument; a single picture makes a data set of one."""
    if not (found := each_of(pictures)):
        raise FacetuiError("no picture was given; give at least one")
    return [
        InMemory.of([each])
        if isinstance(each, np.ndarray)
        else open_dataset(each, person=person, labelled=labelled)
        for each in found
    ]


def unlabelled(pictures: Pictures) -> list[Dataset]:
    """As `datasets_of`, where people do not matter: no picture is left out for its place among folders."""
    return datasets_of(pictures, None, labelled=False)


def require_read(datasets: Sequence[Dataset], unread: Sequence[Skipped]) -> None:
    """Raise for the first argument of which not one picture could be read."""
    failures = {each.path: each for each in unread}
    for dataset in datasets:
        if all(sample.path in failures for sample in dataset.samples):
            raise nothing_readable(dataset, [failures[dataset.samples[0].path]])
