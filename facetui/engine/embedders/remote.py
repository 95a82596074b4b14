"""Reading and embedding pictures on the caller's executor, whose workers may be other machines.

A task holds paths, not pictures, and the recipe, not the network. Sharing tasks out, and running them again
when a worker dies, is the executor's business.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from facetui import __version__
from facetui.engine.core.arrays import Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import absolute, resolve
from facetui.engine.core.progress import Progress, blocks
from facetui.engine.data.samples import Region, Source
from facetui.engine.data.sources import stamp_of
from facetui.engine.embedders.interface import Embedder, Embeddings

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Result = TypeVar("Result")

given_executor: "ContextVar[Executor | None]" = ContextVar("given_executor", default=None)

_PICTURES_A_TASK = 32  # at most; a small job is cut finer, to reach every worker
_FEWEST_TASKS = 64
_TASKS_AHEAD = 1024  # a bound on the results that wait for an earlier one


class _Worker:
    """What a worker's process keeps between tasks."""

    lock = threading.Lock()
    latest: tuple[bytes, Embedder] | None = None


@contextmanager
def on_executor(executor: "Executor | None") -> Iterator[None]:
    """Within this, pictures go to the `executor`; with None, to this machine's cores."""
    token = given_executor.set(executor)
    try:
        yield
    finally:
        given_executor.reset(token)


class PortableEmbedder(Embedder):
    """One that can be pickled. Another process opens its own, once, by calling `reopen`."""

    def __init__(self, embedder: Embedder, reopen: Callable[[], Embedder]) -> None:
        super().__init__(embedder.settings)
        self.colour, self.weights_sha256 = embedder.colour, embedder.weights_sha256
        self.is_worth_keeping = embedder.is_worth_keeping
        self._own: Embedder | None = embedder
        self._reopen, self._identity, self._version = reopen, os.urandom(16), __version__

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_own": None}

    def embed(self, faces: Pixels) -> Embeddings:
        embedder = self._own or self._of_worker()
        with nullcontext() if embedder.is_thread_safe else _Worker.lock:
            return embedder.embed(faces)

    def _of_worker(self) -> Embedder:
        with _Worker.lock:
            if _Worker.latest is None or _Worker.latest[0] != self._identity:
                if self._version != __version__:
                    raise FacetuiError(f"a worker has facetui {__version__}; give them all {self._version}")
                if (embedder := self._reopen()).weights_sha256 != self.weights_sha256:
                    raise FacetuiError(
                        "a worker has other weights for this method; give them all the same file"
                    )
                _Worker.latest = self._identity, embedder
            return _Worker.latest[1]


def remote_chunks(
    executor: "Executor",
    work: Callable[[int, Sequence[Source]], Result],
    pictures: Sequence[Source],
    stage: str,
    progress: Progress,
) -> Iterator[Result]:
    """`work` applied to each run of pictures and the index of its first, in order. It must be picklable."""
    waiting: deque[tuple[int, Future[Result]]] = deque()

    def next_result() -> Result:
        progress(stage, waiting[0][0], len(pictures))
        try:
            result = waiting[0][1].result()
        except FacetuiError:
            raise
        except Exception as error:  # each executor has its own kinds
            raise FacetuiError(f"the executor failed: {type(error).__name__}: {error}") from error
        waiting.popleft()
        return result

    try:
        for chunk in blocks(len(pictures), min(len(pictures) // _FEWEST_TASKS, _PICTURES_A_TASK)):
            sent = list(map(_for_any_folder, pictures[chunk]))
            waiting.append((chunk.start, executor.submit(_task, work, chunk.start, sent, _sizes(sent))))
            if len(waiting) > _TASKS_AHEAD:
                yield next_result()
        while waiting:
            yield next_result()
    finally:
        for _, future in waiting:
            future.cancel()


def _task(
    work: Callable[[int, Sequence[Source]], Result],
    start: int,
    pictures: list[Source],
    sizes: list[int | None],
) -> Result:
    """A picture that only the worker cannot see must not pass for an unreadable one."""
    for picture, expected, size in zip(pictures, sizes, _sizes(pictures), strict=True):
        if size != expected and not isinstance(picture, np.ndarray):
            raise FacetuiError(
                f"a worker does not see {os.fspath(picture)} as it is here; "
                "give all workers the pictures at that path"
            )
    return work(start, pictures)


def _sizes(pictures: Sequence[Source]) -> list[int | None]:
    stamps = (None if isinstance(each, np.ndarray) else stamp_of(os.fspath(each)) for each in pictures)
    return [stamp.bytes if stamp else None for stamp in stamps]


def _for_any_folder(picture: Source) -> Source:
    if isinstance(picture, np.ndarray):
        return picture
    path = absolute(resolve(picture))
    return replace(picture, path=path) if isinstance(picture, Region) else path
