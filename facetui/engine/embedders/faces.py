"""A stack of aligned faces with their embeddings. Whose they are is kept beside it, not in it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from hashlib import sha256
from typing import Self

import numpy as np

from facetui.engine.alignment.aligners import unsquash
from facetui.engine.alignment.overlap import WHOLE
from facetui.engine.core.arrays import Flags, Floats, Ints, Pixels
from facetui.engine.core.progress import blocks
from facetui.engine.core.threads import thread_map
from facetui.engine.embedders.interface import Embeddings, require_one_length

_COPIED_TOGETHER = 512
_FLAT = 2  # grey levels between the darkest and lightest pixel of a picture that shows nothing


@dataclass(frozen=True)
class Faces:
    """Every field has a row for each face."""

    pixels: Pixels  # (faces, height, width), grey
    embeddings: Embeddings  # (faces, length); of length 0 if they are not kept
    ids: Ints  # from the pixels; see `face_ids`
    shapes: Ints  # (faces, 2): width and height before resizing
    colours: Floats  # (faces, 3): mean red, green and blue
    cut: Flags  # out of a photo, and not taken whole
    detected: Flags  # a detector has found it to be a face
    blank: Flags  # it is flat, or the embedder made nothing of it
    usable: Flags  # it may be enrolled
    overlaps: Floats  # (faces, 2, 4): the part of the gallery's frame that it shows; see `Overlap`

    @classmethod
    def of_pixels(cls, pixels: Pixels, embeddings: Embeddings | None = None) -> Self:
        """Grey faces that come from no picture, such as altered copies of one."""
        count, height, width = pixels.shape
        blank, no = is_flat(pixels), np.zeros(count, bool)
        return cls(
            pixels,
            no_embeddings(count) if embeddings is None else embeddings,
            face_ids(pixels),
            np.tile(np.array([width, height], np.int32), (count, 1)),
            pixels.mean(axis=(1, 2), dtype=np.float32).repeat(3).reshape(count, 3),
            cut=no,
            detected=no,
            blank=blank,
            usable=~blank,
            overlaps=whole_overlaps(count),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, rows: slice | Ints | Flags) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    def without_embeddings(self) -> Self:
        return replace(self, embeddings=no_embeddings(len(self)))

    def overwrite(self, rows: Ints, others: Self) -> None:
        """In place, to spare a copy of a large stack. Only for its maker, before anyone else holds it."""
        for each in fields(self):
            getattr(self, each.name)[rows] = getattr(others, each.name)

    def shown(self, face: int) -> Pixels:
        """One face, with the proportions that it had before it was resized."""
        return unsquash(self.pixels[face], self.shapes[face, 0] / self.shapes[face, 1])


class ChainedFaces:
    """Several stacks, read as one. To join a large gallery and then choose from it would copy it twice."""

    def __init__(self, *parts: "Faces | ChainedFaces") -> None:
        self.parts: list[Faces] = []
        for part in parts:
            self.parts += part.parts if isinstance(part, ChainedFaces) else [part]
        self.ids: Ints = np.concatenate([part.ids for part in self.parts])
        self.usable: Flags = np.concatenate([part.usable for part in self.parts])

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Ints) -> Faces:
        like, starts = Faces.joined([part[:0] for part in self.parts]), np.cumsum([0, *map(len, self.parts)])
        arrays = [getattr(like, each.name) for each in fields(Faces)]
        chosen = Faces(*(np.empty((len(rows), *each.shape[1:]), each.dtype) for each in arrays))

        def copy(block: slice) -> None:
            for part, start in zip(self.parts, starts, strict=False):
                theirs = np.flatnonzero((rows[block] >= start) & (rows[block] < start + len(part)))
                chosen.overwrite(block.start + theirs, part[rows[block][theirs] - start])

        thread_map(copy, list(blocks(len(rows), _COPIED_TOGETHER)))
        return chosen


class GrowingFaces:
    """Joins stacks as they arrive. To hold them all and then join them would take twice the memory."""

    def __init__(self) -> None:
        self._first: Faces | None = None
        self._count, self._buffers = 0, {each.name: bytearray() for each in fields(Faces)}

    def add(self, stack: Faces) -> None:
        self._first = stack if self._first is None else self._first
        require_one_length([self._first.embeddings, stack.embeddings])
        for name, buffer in self._buffers.items():
            buffer += np.asarray(getattr(stack, name), getattr(self._first, name).dtype).tobytes()
        self._count += len(stack)

    def joined(self) -> Faces | None:
        """None if nothing was added."""
        if self._first is None:
            return None
        arrays = []
        for name, buffer in self._buffers.items():
            like = getattr(self._first, name)
            arrays.append(np.ndarray((self._count, *like.shape[1:]), like.dtype, buffer))
        return Faces(*arrays)


def no_embeddings(count: int) -> Embeddings:
    return np.empty((count, 0), np.float32)


def whole_overlaps(count: int) -> Floats:
    return np.broadcast_to(np.array(WHOLE, np.float32), (count, 2, 4))


def is_flat(faces: Pixels) -> Flags:
    flat: Flags = np.ptp(faces, axis=(1, 2)) <= _FLAT
    return flat


def face_ids(faces: Pixels) -> Ints:
    """(faces,) 64-bit hashes of the pixels, so identical faces have one id wherever they came from."""
    digests = b"".join(sha256(face.data).digest()[:8] for face in np.ascontiguousarray(faces))
    return np.frombuffer(digests, "<i8")
