"""How long work reports on itself, and how it is stopped."""

from collections.abc import Callable, Iterator

Progress = Callable[[str, int, int], None]
"""Called with (stage, done, total). An exception raised in it cancels the work and reaches the caller."""


def silent(stage: str, done: int, total: int) -> None:
    """The progress callback of a caller who is not watching."""


def blocks(count: int, size: int, stage: str = "", progress: Progress = silent) -> Iterator[slice]:
    """Slices of at most `size` that cover `count` items, with progress reported before each."""
    size = max(size, 1)
    for start in range(0, count, size):
        progress(stage, start, count)
        yield slice(start, min(start + size, count))


def prefixed(progress: Progress, prefix: str) -> Progress:
    return lambda stage, done, total: progress(f"{prefix}: {stage}", done, total)


def round_progress(progress: Progress, what: str, number: int, total: int) -> Progress:
    """For round `number`, from 0. Among several, the bar follows the rounds and not the steps inside them."""
    if total == 1:
        return progress
    return lambda stage, done, of: progress(f"{what} {number + 1} of {total}", number, total)
