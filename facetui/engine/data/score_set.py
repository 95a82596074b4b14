"""One system's comparisons, whichever files they came from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facetui.engine.core.arrays import Flags, Ints


@dataclass(frozen=True)
class ScoreSet:
    """One system's n comparisons, in the file's order. The people and probes are None if it names none."""

    name: str
    score: NDArray[np.float64]
    """(n,), as in the file."""
    genuine: Flags
    """(n,)"""
    probe: Ints | None = None
    """(n,), indexing `probe_names` and `probe_people`."""
    probe_names: list[str] | None = None
    probe_people: list[str] | None = None
    claimed: Ints | None = None
    """(n,), indexing `claimed_people`."""
    claimed_people: list[str] | None = None
    lower_is_alike: bool = False
    lost_genuine: bool = False
    """Some genuine comparisons had no score."""
    notes: tuple[str, ...] = ()
    shortlisted: bool = False
    """A comparison with no score lost to all that have one."""
