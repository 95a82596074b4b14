"""A sample is a picture with what is known about it. Its source is where its pixels come from."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facetui.engine.core.files import explained
from facetui.engine.core.paths import StrPath, resolve
from facetui.engine.data.sources import open_file

Source = StrPath | NDArray[Any]
"""A picture: its path, or its pixels."""


Rectangle = tuple[int, int, int, int]
"""The x, y, width and height of a face in its upright photo."""


@dataclass(frozen=True, slots=True)
class Region:
    """One face of a photo. It passes for the photo's path, but is decoded as a portrait of that face."""

    path: str
    box: Rectangle

    def __fspath__(self) -> str:
        return self.path


@dataclass(frozen=True, slots=True)
class Altered:
    """A picture that is changed as it is decoded. It passes for the original's path."""

    original: Source
    change: Callable[[Image.Image], Image.Image]

    def __fspath__(self) -> str:
        return source_name(self.original)


@dataclass(frozen=True, slots=True)
class Sample:
    """A picture's path as it will be opened, its person if that is known, and a list's further columns."""

    path: str
    person: str | None = None
    attributes: Mapping[str, str] = field(default_factory=dict, hash=False)
    box: Rectangle | None = None  # of the person's face, if that need not be the picture's main one


def source_name(source: Source) -> str:
    return "array" if isinstance(source, np.ndarray) else os.fspath(source)


def sample_id(source: Source) -> str:
    """The SHA-256 of a file's or an array's bytes, in hex. Moving, renaming or relabelling keeps it."""
    import hashlib

    if isinstance(source, np.ndarray):
        return hashlib.sha256(source.tobytes()).hexdigest()
    with explained("read", source), open_file(resolve(source)) as stream:
        digest = hashlib.sha256(stream.read())
    if isinstance(source, Region):
        digest.update(repr(source.box).encode())
    return digest.hexdigest()
