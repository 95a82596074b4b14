"""Files that are a data set and its pairs at once: insightface's .bin packs, and labelled tables of paths."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.filekinds import Kind
from facetui.engine.core.files import explained
from facetui.engine.core.limits import MAX_FACES, require_memory
from facetui.engine.core.paths import StrPath, resolve
from facetui.engine.data.dataset import Dataset
from facetui.engine.data.list_columns import TITLES
from facetui.engine.data.lists import PathFinder
from facetui.engine.data.names import natural_key
from facetui.engine.data.pair_files import (
    STANDARD_FOLDS,
    consecutive_folds,
    is_picture,
    read_pair_file,
    split_cells,
)
from facetui.engine.data.pairs import PairedPictures, Pairs, require_both_kinds
from facetui.engine.data.samples import Sample
from facetui.engine.data.sources import kind_at, open_file
from facetui.engine.data.table import find_header, top_rows
from facetui.engine.data.trial_labels import is_genuine

_PERSON_TITLES = [title for title in TITLES["person"] if title not in ("label", "class", "id")]
_PACK = "a pack is a pickle of (encoded pictures, a same-person flag for each two)"


def open_pair_set(source: StrPath) -> Dataset | None:
    """The pictures of such a file, each named after itself; None for any other kind of data set."""
    given, path = os.fspath(source), resolve(source)
    if _kind(path) is Kind.PICKLE:
        return _pack(given, path)
    return _table(given, path) if _lists_labelled_pairs(path) else None


def require_not_pairs(source: StrPath) -> None:
    """Read as a list, a table of pairs would have its second pictures or its labels for people."""
    if _lists_labelled_pairs(resolve(source)):
        raise FacetuiError(
            f"{os.fspath(source)} lists pairs, which only `facetui evaluate` takes; "
            "if it lists people, title their column `person`"
        )


def _kind(path: str) -> Kind | None:
    try:
        return kind_at(path)
    except FacetuiError:  # `open_dataset` says why it cannot be read
        return None


def _lists_labelled_pairs(path: str) -> bool:
    if _kind(path) not in (Kind.TEXT, Kind.COMPRESSED):
        return False
    rows = split_cells(top_rows(path))
    if find_header(rows, {"person": _PERSON_TITLES}):  # a list may give each picture a mask and a flag
        return False
    listed = [row.cells for row in rows if any(map(is_picture, row.cells))]
    return bool(listed) and all(
        sum(map(is_picture, cells)) == 2 and any(is_genuine(cell) is not None for cell in cells)
        for cells in listed
    )


def _table(given: str, path: str) -> Dataset:
    written = sorted({str(picture) for pair in read_pair_file(path).pairs for picture in pair[:2]})
    found = PathFinder(path).find_all(written)
    if None in found:
        raise FacetuiError(
            f"{given} lists pairs, but {written[found.index(None)]} is not beside it; "
            "give the pictures' folder as DATASET, and this file as --pairs"
        )
    files = sorted(set(filter(None, found)), key=natural_key)
    return Dataset(given, Path(path).name, tuple(Sample(file, file) for file in files))


def _pack(given: str, path: str) -> Dataset:
    with explained("read", given), open_file(path) as stream:
        try:
            encoded, same = _contents(stream)
        except FacetuiError as error:
            raise FacetuiError(f"cannot read {given}: {error}; {_PACK}") from None
        except Exception as error:  # a damaged pickle can raise nearly anything
            raise FacetuiError(f"cannot read {given}: it is damaged, or another pickle; {_PACK}") from error
    require_both_kinds(given, same)
    place: dict[bytes, int] = {}  # a pack repeats a picture for each pair that it is in
    first, second = np.array([place.setdefault(data, len(place)) for data in encoded]).reshape(-1, 2).T
    arrays = {
        f"picture {number + 1}": _decoded(data, len(place), f"picture {number + 1} of {given}")
        for data, number in place.items()
    }
    folds = np.array(consecutive_folds(len(same), STANDARD_FOLDS))
    samples, pairs = tuple(map(Sample, arrays, arrays)), Pairs(first, second, np.array(same), folds)
    return PairedPictures(given, Path(path).name, samples, arrays=arrays, pairs=pairs)


def _contents(stream: Any) -> tuple[list[bytes], list[bool]]:
    from facetui.engine.data.plain_pickle import load_plain, unwrapped

    pictures, flags = map(unwrapped, load_plain(stream))
    if not isinstance(pictures, list | tuple):
        raise FacetuiError("its pictures are not a list")
    if len(pictures) != 2 * len(flags) or len(pictures) > MAX_FACES:
        raise FacetuiError(f"it has {len(pictures):,} pictures for {len(flags):,} pairs")
    if not all(flag in (0, 1) for flag in flags):
        raise FacetuiError("its flags are not all true or false")
    # A pickle can refer to one large item any number of times, so each is copied once.
    items = {id(picture): unwrapped(picture) for picture in pictures}
    encoded = {key: memoryview(item).tobytes() for key, item in items.items()}
    return [encoded[id(picture)] for picture in pictures], [bool(flag) for flag in flags]


def _decoded(data: bytes, count: int, name: str) -> Pixels:
    """One of `count` pictures, which are all held in memory."""
    try:
        image = Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "BMP"))
        require_memory(3 * count * image.width * image.height, f"holding {name}", "pack fewer pictures")
        return np.asarray(image if image.mode == "L" else image.convert("RGB"))
    except FacetuiError:
        raise
    except Exception as error:  # Pillow's decoders raise a dozen kinds on damaged files
        raise FacetuiError(f"cannot read {name}: it is damaged, or not a JPEG, PNG or BMP") from error
