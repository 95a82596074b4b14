"""Pictures that are read from their files in the background, so that no key waits for a large photo."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from facetui.api.previews import LocatedFace, version_of
from facetui.engine.core.arrays import Pixels
from facetui.engine.core.threads import become_worker

_REMEMBERED = 400
_THREADS = 2
_QUICK = 0.008  # seconds to read one; a frame waits only for pictures that are likely to take less
_PATIENCE = 0.02


class Deferred(NamedTuple):
    key: tuple[object, ...]  # where it is the same, so is the picture
    load: Callable[[], Pixels]
    meanwhile: Pixels


Shown = Pixels | LocatedFace | Deferred


def deferred(shown: Shown, as_seen: bool) -> Pixels | Deferred:
    """A face's portrait, or with `as_seen` what the method was given."""
    if not isinstance(shown, LocatedFace):
        return shown
    load = shown.as_seen if as_seen else shown.portrait
    if shown.source is None or isinstance(shown.source, np.ndarray):
        return load()
    # What was seen depends on the method; and a file may be edited while the workbench is open.
    method = (shown.align, shown.kept.tobytes()) if as_seen else shown.kept.shape
    key = shown.source, shown.box, method, version_of(shown.source)
    return Deferred(key, load, shown.kept)


def stand_in(shown: Shown) -> Pixels:
    """Pixels of about its proportions, with nothing read."""
    if isinstance(shown, LocatedFace):
        return shown.kept
    return shown.meanwhile if isinstance(shown, Deferred) else shown


class Previews:
    """Only the interface's thread may call it."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(_THREADS, initializer=become_worker)
        self._futures: OrderedDict[tuple[object, ...], Future[Pixels]] = OrderedDict()
        self._is_quick = True

    def get(self, wanted: Sequence[Pixels | Deferred]) -> tuple[list[Pixels], set[Future[Pixels]]]:
        """The pixels of each, or its stand-in; and the futures of those that are still to come."""
        futures = {each.key: self._request(each) for each in wanted if isinstance(each, Deferred)}
        pending = wait(futures.values(), _PATIENCE if self._is_quick else 0).not_done
        pixels = []
        for each in wanted:
            if isinstance(each, Deferred):
                future = futures[each.key]
                each = each.meanwhile if future in pending or future.exception() else future.result()
            pixels.append(each)
        return pixels, pending

    def ahead(self, wanted: Pixels | Deferred, then: Callable[[Pixels], None]) -> list[Future[Any]]:
        """Read a picture that is not needed yet, and call `then` with it in the background."""
        if not isinstance(wanted, Deferred):
            return [self._pool.submit(then, wanted)]
        reading = self._request(wanted)
        return [reading, self._pool.submit(lambda: then(reading.result()))]

    @property
    def is_busy(self) -> bool:
        return not all(future.done() for future in self._futures.values())

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _request(self, wanted: Deferred) -> Future[Pixels]:
        future = self._futures.pop(wanted.key, None)
        if future is None or future.cancelled():
            future = self._pool.submit(self._timed, wanted.load)
        self._futures[wanted.key] = future
        if len(self._futures) > _REMEMBERED:
            self._futures.popitem(last=False)
        return future

    def _timed(self, load: Callable[[], Pixels]) -> Pixels:
        started = perf_counter()
        pixels = load()
        self._is_quick = perf_counter() - started < _QUICK
        return pixels
