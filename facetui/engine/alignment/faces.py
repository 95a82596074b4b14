"""A data set's pictures as a stack of faces."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Flags, Floats, Ints, Pixels
from facetui.engine.data.labels import label

_FLAT = 2  # grey levels between the darkest and lightest pixel of a picture that shows nothing


@dataclass(frozen=True)
class Faces:
    names: list[str]
    images: list[str]
    pixels: Pixels  # (faces, height, width)
    shapes: Ints  # (faces, 2): width and height before resizing
    colours: Floats  # (faces, 3): mean red, green and blue
    cut: Flags  # (faces,): out of a photo, and not taken whole
    found: Flags  # (faces,): False where the picture shows no face

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            [name for part in parts for name in part.names],
            [image for part in parts for image in part.images],
            np.concatenate([part.pixels for part in parts]),
            np.concatenate([part.shapes for part in parts]),
            np.concatenate([part.colours for part in parts]),
            np.concatenate([part.cut for part in parts]),
            np.concatenate([part.found for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def checksums(self) -> Ints:
        return checksums(self.pixels)

    @cached_property
    def usable(self) -> Flags:
        """Those that can be enrolled."""
        return self.found & ~is_flat(self.pixels)

    def in_order(self, chosen: Ints) -> Ints:
        """The `chosen` faces by name and then by pixels, with a person's identical ones once.

        So the order depends on nothing else, such as how the faces arrived.
        """
        keys = np.column_stack([label([self.names[each] for each in chosen])[1], self.checksums[chosen]])
        order = np.lexsort(keys.T[::-1])
        distinct: Ints = order[np.diff(keys[order], axis=0, prepend=-1).any(axis=1)]
        return chosen[distinct]

    def shown(self, face: int) -> Pixels:
        return unsquash(self.pixels[face], self.shapes[face, 0] / self.shapes[face, 1])


def is_flat(faces: Pixels) -> Flags:
    rows = faces.reshape(len(faces), -1)
    flat: Flags = rows.max(axis=1) - rows.min(axis=1) <= _FLAT
    return flat


def checksums(faces: Pixels) -> Ints:
    """(faces,) 64-bit numbers that are equal for identical faces, and for no others but by freak."""
    from hashlib import sha256

    digests = b"".join(sha256(face.data).digest()[:8] for face in np.ascontiguousarray(faces))
    return np.frombuffer(digests, "<i8")


def unsquash(face: Pixels, aspect: float) -> Pixels:
    """A face stretched back to `aspect` (width over height), for showing."""
    height, width = face.shape
    aspect = min(max(aspect, 0.25), 4)
    size = max(width, round(height * aspect)), max(height, round(width / aspect))
    return np.asarray(Image.fromarray(face).resize(size, Image.Resampling.BICUBIC))
