"""Work on many pictures, spread over the cores."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from time import perf_counter
from typing import Any, TypeVar

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress
from facetui.engine.core.signals import ENDING_SIGNALS
from facetui.engine.core.threads import become_worker, worker_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORTH_SHARING = 0.15  # seconds of work that repay starting workers
_CHUNK = 0.03  # seconds of work in one chunk
_LONGEST_CHUNK = 0.2  # seconds, early in a long job: caches stay warm while one step runs on many items
_CHUNKS_AHEAD = 4  # for each worker; a bound keeps memory down when the caller is the slower side


class _Process:
    may_fork = sys.platform == "linux"
    inherited_work: Callable[[slice], Any]  # in a forked worker


def forbid_forking() -> None:
    """Call on loading a library whose threads Python cannot see. A forked copy of those would hang."""
    _Process.may_fork = False


def parallel_map(
    work: Callable[[Item], Result], items: Sequence[Item], stage: str, progress: Progress
) -> Iterator[Result]:
    """`work` applied to each item, in order."""
    chunks = parallel_chunks(lambda chunk: [work(item) for item in items[chunk]], len(items), stage, progress)
    with closing(chunks):
        for results in chunks:
            yield from results


def parallel_chunks(
    work: Callable[[slice], Result], count: int, stage: str, progress: Progress
) -> Generator[Result, None, None]:
    """`work` applied to consecutive slices of `count` items, in order. Its results must be picklable.

    It starts alone, to learn how long an item takes, and starts workers once the job proves long.
    """
    done, size, longest = 0, 1, 1
    while done < count:
        progress(stage, done, count)
        chunk, started = slice(done, min(done + size, count)), perf_counter()
        result = work(chunk)
        seconds_each = (perf_counter() - started) / (chunk.stop - chunk.start)
        yield result
        done = chunk.stop
        # The first item also pays for loading libraries, so it is believed only if it took very long.
        is_timed = done > 1 or seconds_each > _WORTH_SHARING
        ideal_size = max(int(_CHUNK / max(seconds_each, 1e-6)), 1)
        is_long = count - done > 1 and seconds_each * (count - done) > _WORTH_SHARING
        if is_timed and is_long and ideal_size <= 4 * size and worker_count() > 1:
            size, longest = ideal_size, max(int(_LONGEST_CHUNK / seconds_each), 1)
            break
        size = min(ideal_size, 4 * size)
    if rest := list(_tapering(done, count, size, longest)):
        with closing(_in_workers(work, rest)) as results:
            for chunk, result in zip(rest, results, strict=True):
                yield result
                progress(stage, chunk.stop, count)


def _tapering(start: int, stop: int, shortest: int, longest: int) -> Iterator[slice]:
    """Long chunks first, and short ones last, so that the workers finish together."""
    shares = _CHUNKS_AHEAD * worker_count()
    while start < stop:
        size = min(max((stop - start) // shares, shortest), longest)
        yield slice(start, min(start + size, stop))
        start += size


def _in_workers(work: Callable[[slice], Result], chunks: list[slice]) -> Generator[Result, None, None]:
    """Small pictures are decoded mostly in Python, so only processes speed them up. But forking is safe
    only on Linux, and only in a program with one thread; elsewhere the workers are threads."""
    import multiprocessing
    from concurrent import futures

    workers = worker_count()
    forks = _Process.may_fork and threading.active_count() == 1
    pool: futures.Executor
    with ExitStack() as leaving:
        if forks and not multiprocessing.current_process().daemon:
            fork = multiprocessing.get_context("fork")
            pool, work = futures.ProcessPoolExecutor(workers, fork, _start_process, (work,)), _inherited_work
        else:
            pool = futures.ThreadPoolExecutor(workers, initializer=become_worker)
        leaving.callback(pool.shutdown, cancel_futures=True)
        waiting: deque[futures.Future[Result]] = deque()
        try:
            for chunk in chunks:
                waiting.append(pool.submit(work, chunk))
                if len(waiting) > _CHUNKS_AHEAD * workers:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        except futures.BrokenExecutor:
            raise FacetuiError(
                "a worker was killed, perhaps for want of memory; shrink the largest pictures"
            ) from None


def _inherited_work(chunk: slice) -> Any:
    return _Process.inherited_work(chunk)


def _start_process(work: Callable[[slice], Any]) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it: it may hold the lock on a model."""
    import multiprocessing

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    _Process.inherited_work = work
    become_worker()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for ending in ENDING_SIGNALS:
        signal.signal(ending, signal.SIG_DFL)
    threading.Thread(target=follow_parent, daemon=True).start()
