"""Work on many pictures, spread over the cores."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from time import perf_counter
from typing import TypeVar

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORTH_SHARING = 0.15  # seconds of work that repay starting workers
_CHUNK = 0.03  # seconds of work in one message
_MOST_WORKERS = 8


def parallel_map(
    work: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress
) -> Iterator[Result]:
    """`work` applied to each item, in order. It starts alone, and calls in help once the job proves long."""
    started = reported = perf_counter()
    workers = min(_cores(), _MOST_WORKERS)
    progress(stage, 0, len(items))
    for done, item in enumerate(items, 1):
        yield work(item)
        if perf_counter() - reported < _CHUNK:
            continue
        progress(stage, done, len(items))
        reported = perf_counter()
        each = (reported - started) / done
        if workers > 1 and len(items) - done > 1 and each * (len(items) - done) > _WORTH_SHARING:
            step = max(1, int(_CHUNK / each))
            chunks = [items[start : start + step] for start in range(done, len(items), step)]
            with closing(_shared(partial(_apply, work), chunks, workers)) as batches:
                for batch in batches:
                    yield from batch
                    done += len(batch)
                    progress(stage, done, len(items))
            return


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _apply(work: Callable[[Item], Result], chunk: Sequence[Item]) -> list[Result]:
    return [work(item) for item in chunk]


def _shared(
    work: Callable[[Item], Result], chunks: list[Item], workers: int
) -> Generator[Result, None, None]:
    """Small pictures are decoded mostly in Python, so only processes help; but forking is safe only on Linux,
    and only in a program with one thread."""
    import multiprocessing
    from concurrent import futures

    may_fork = sys.platform == "linux" and threading.active_count() == 1
    pool: futures.Executor
    with ExitStack() as leaving:
        if may_fork and not multiprocessing.current_process().daemon:
            # The pipe to a killed worker breaks, which must not end this process as a closed stdout does.
            leaving.callback(signal.signal, signal.SIGPIPE, signal.signal(signal.SIGPIPE, signal.SIG_IGN))
            pool = futures.ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _serve_parent)
        else:
            pool = futures.ThreadPoolExecutor(workers)
        leaving.callback(pool.shutdown, cancel_futures=True)
        try:
            yield from pool.map(work, chunks)
        except futures.BrokenExecutor:
            raise FacetuiError(
                "a worker was killed, perhaps for want of memory; shrink the largest pictures"
            ) from None


def _serve_parent() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it: it may hold the lock on a model."""
    import multiprocessing

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.SIG_DFL)
    threading.Thread(target=follow, daemon=True).start()
