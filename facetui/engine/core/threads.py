"""How many threads facetui computes with, and keeping BLAS's own threads out of it.

BLAS's threads wait for each other by spinning. When a server has more work than cores, they spin through
the time that the others need, and a job takes several times as long. So while facetui works, BLAS has one
thread, and large jobs are shared among Python's threads, which sleep when they wait. A user who has set the
number of BLAS threads gets that instead.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_BLAS_VARIABLES = (
    "OPENBLAS_NUM_THREADS",
    "GOTO_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "OMP_NUM_THREADS",
)
_MOST_WORKERS = 8


class _Blas:
    """The one limit of this process, shared by all the calls that are in progress."""

    lock = threading.Lock()
    callers = 0
    undo = ExitStack()
    threads_given_up = 1  # which facetui may use in BLAS's place
    started_single = False


class _ThisThread(threading.local):
    is_worker = False


_this_thread = _ThisThread()


def worker_count() -> int:
    """The cores to work on. As with `nproc`, OMP_NUM_THREADS lowers it."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked) > 0:
        cores = min(cores, int(asked))
    return min(cores, _MOST_WORKERS)


def start_blas_single() -> None:
    """For facetui's own process, before numpy is imported: OpenBLAS then starts no threads at all."""
    if not _user_set_blas_threads() and "numpy" not in sys.modules:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        _Blas.started_single = True


@contextmanager
def own_threads() -> Iterator[None]:
    """Run a job with one BLAS thread and facetui's own, then leave BLAS as it was. Also a decorator."""
    with _Blas.lock:
        if _Blas.callers == 0:
            _Blas.threads_given_up = _limit_blas()
        _Blas.callers += 1
    try:
        yield
    finally:
        with _Blas.lock:
            _Blas.callers -= 1
            if _Blas.callers == 0:
                _Blas.threads_given_up = 1
                _Blas.undo.close()


def math_threads() -> int:
    """Among how many threads the calling one may share out arithmetic."""
    return 1 if _this_thread.is_worker else _Blas.threads_given_up


def become_worker() -> None:
    """The calling thread is one of several that already fill the cores, and must start no more."""
    _this_thread.is_worker = True


def thread_map(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` applied to each item, on several threads. It suits work in numpy's large loops."""
    threads = min(math_threads(), len(items))
    if threads < 2:
        return [work(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    # The pool ends with the call, since a process that has other threads cannot safely fork.
    with ThreadPoolExecutor(threads, initializer=become_worker) as pool:
        return list(pool.map(work, items))


def _user_set_blas_threads() -> bool:
    return not _Blas.started_single and any(os.environ.get(name) for name in _BLAS_VARIABLES)


def _limit_blas() -> int:
    """Give BLAS one thread unless the user chose a number. Returns how many threads facetui may use."""
    if _user_set_blas_threads():
        return 1
    import numpy as np

    built_with = np.show_config("dicts")["Build Dependencies"]["blas"]["name"]
    if _Blas.started_single and "openblas" in built_with:
        return worker_count()
    libraries = _blas_libraries()
    had = max((library["num_threads"] for library in libraries.info()), default=1)
    _Blas.undo.enter_context(libraries.limit(limits=1))
    return worker_count() if _Blas.started_single else min(had, worker_count())


@cache
def _blas_libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
