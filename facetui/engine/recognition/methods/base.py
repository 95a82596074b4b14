"""What every recogniser is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from facetui.engine.core.arrays import Flags, Floats, Ints, Pixels
from facetui.engine.core.progress import Progress, silent
from facetui.engine.recognition.facespace import FaceSpace
from facetui.engine.recognition.recipe import Recipe


class Epoch(NamedTuple):
    """One point of a learning curve: mean squared output errors."""

    number: int
    training_error: float
    test_error: float | None


@dataclass(frozen=True)
class Watch:
    """An onlooker of iterative training. Nothing in it may influence what is learnt."""

    on_epoch: Callable[[Epoch], None] = lambda epoch: None
    faces: Pixels | None = None
    labels: Ints | None = None


@dataclass(frozen=True)
class Training:
    """The material to learn from."""

    recipe: Recipe
    faces: Pixels  # (faces, height, width), each person's together
    labels: Ints  # (faces,) ascending from 0, with no gaps
    space: FaceSpace
    progress: Progress = silent
    watch: Watch = Watch()
    contested: Sequence[int] = ()  # faces that are enrolled under another name too

    @property
    def people(self) -> int:
        return int(self.labels[-1]) + 1


@dataclass(frozen=True)
class Method(ABC):
    """A fitted recogniser. It answers with distances; lower is more alike.

    A subclass is a frozen dataclass whose further fields are all arrays: they are what the model file keeps.
    """

    recipe: Recipe
    space: FaceSpace

    fixed_threshold: ClassVar[float | None] = None
    """Set by a method whose own rule takes the place of calibration."""

    @classmethod
    @abstractmethod
    def fit(cls, training: Training) -> "Fit": ...

    @abstractmethod
    def embed(self, faces: Pixels) -> Floats:
        """(faces, height, width) -> (faces, length): the form in which faces are compared."""

    @abstractmethod
    def distances(self, vectors: Floats) -> Floats:
        """(probes, length) -> (probes, people), float32. Callers pass probes in blocks."""

    @abstractmethod
    def compare(self, first: Floats, second: Floats) -> Floats:
        """Two (pairs, length) -> (pairs,), for faces that need not be enrolled."""

    def accepts(self, best: Floats, runner_up: Floats, threshold: float) -> Flags:
        """Whether each probe gets its best match's name."""
        return best <= threshold


Refit = Callable[[Flags, Ints], tuple[Method, Floats]]
"""(absent people, indices of their faces) -> the method as if they had never been seen, and those faces
embedded by it. Its distances keep a column for everyone; those of the absent mean nothing."""


class Fit(NamedTuple):
    method: Method
    without: Refit | None = None
    """For calibration. A method that learns nothing from names leaves it out."""
