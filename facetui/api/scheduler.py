"""The user's Dask cluster as an executor."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from facetui.engine.core.errors import FacetuiError, MissingExtraError

_PATIENCE = 10  # seconds


@contextmanager
def executor_at(address: str, say: Callable[[str], None]) -> Iterator[Executor]:
    """`address` is the scheduler's, such as tcp://host:8786. Nothing else is connected to."""
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtraError("dask", "distributed") from None
    if not address.strip():  # Dask would start a cluster of its own
        raise FacetuiError("the scheduler's address is empty; give one such as tcp://host:8786")
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False, direct_to_workers=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise FacetuiError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        if not client.nthreads():
            say(f"the scheduler at {address} has no worker yet; waiting for one")
        yield client.get_executor(pure=False)
