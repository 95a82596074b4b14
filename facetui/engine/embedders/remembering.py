"""An embedder that is asked about each face only once. What it remembers stays in memory."""

from contextlib import nullcontext
from contextvars import ContextVar
from threading import RLock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetui.engine.core.arrays import Pixels
from facetui.engine.embedders.faces import face_ids
from facetui.engine.embedders.interface import Embedder, Embeddings, require_one_length

Memory = dict[int, NDArray[Any]]
"""Embeddings, by the id of the face as it was given to the embedder."""
Memories = dict[tuple[object, ...], Memory]
"""One for each embedder."""

shared_memories: ContextVar[Memories] = ContextVar("shared_memories")
"""Set by a program that stays open, so that all its data sets and models share their embeddings."""

_ONE_CALL_AT_A_TIME = RLock()
"""Such a program runs jobs side by side, which a user's function need not be ready for."""


class Remembering(Embedder):
    def __init__(self, embedder: Embedder, memory: Memory) -> None:
        super().__init__(embedder.settings)
        self._embedder: Embedder = embedder._embedder if isinstance(embedder, Remembering) else embedder
        self._memory = memory
        self.colour, self.weights_sha256 = embedder.colour, embedder.weights_sha256
        self.is_thread_safe = embedder.is_thread_safe

    def embed(self, faces: Pixels) -> Embeddings:
        ids = face_ids(faces).tolist()
        with nullcontext() if self.is_thread_safe else _ONE_CALL_AT_A_TIME:
            new = {face: row for row, face in enumerate(ids) if face not in self._memory}
            if new:
                self._memory.update(zip(new, self._embedder.embed(faces[list(new.values())]), strict=True))
        rows = [self._memory[face] for face in ids]
        require_one_length([row[None] for row in rows])
        return np.array(rows)
