"""What every projection is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

from facetui.engine.alignment.cutting import PHOTO_FRAME, Frame
from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.core.progress import Progress, silent
from facetui.engine.embedders.faces import Faces
from facetui.engine.recognition.background import Background
from facetui.engine.recognition.facespace import FaceSpace, fit_face_space
from facetui.engine.recognition.index import ComputedRows, Index, paired_distances
from facetui.engine.recognition.recipe import Recipe


class Epoch(NamedTuple):
    """One point of a learning curve: mean squared output errors."""

    number: int
    training_error: float
    test_error: float | None


@dataclass(frozen=True)
class Monitor:
    """Follows iterative training, on test faces too. Nothing in it may influence what is learnt."""

    on_epoch: Callable[[Epoch], None] = lambda epoch: None
    faces: Callable[[], Faces] | None = None  # gathered only by a method that reports on them
    labels: Ints | None = None


@dataclass(frozen=True)
class Training:
    """What a projection learns from."""

    recipe: Recipe
    faces: Faces  # each person's together
    labels: Ints  # (faces,) ascending from 0, with no gaps
    progress: Progress = silent
    monitor: Monitor = Monitor()
    contested: Sequence[int] = ()  # faces that are enrolled under another name too
    given_space: FaceSpace | None = None  # of these faces, if the caller has made it already
    frame: Frame | None = PHOTO_FRAME  # of the faces that were cut from photos; None if it matches crops

    @property
    def people(self) -> int:
        return int(self.labels[-1]) + 1

    @cached_property
    def space(self) -> FaceSpace:
        """The face space that the method works in."""
        recipe = self.recipe
        return self.given_space or fit_face_space(
            self.faces.pixels, recipe, self.progress, recipe.traits.components
        )


@dataclass(frozen=True)
class Projection(ABC):
    """Maps embedded faces to vectors, and compares them: by squared Euclidean distance, unless overridden.

    A subclass is a frozen dataclass. Its further fields are what the model file keeps: arrays, and perhaps
    a face space called `space`.
    """

    recipe: Recipe

    stores_index: ClassVar[bool] = True
    """False where the gallery's vectors are large, and quick to make again."""

    @classmethod
    def obstacle(cls, training: Training) -> str | None:
        """Why it cannot be fitted to these faces, with the mend; None if it can."""
        return None

    @classmethod
    def unfitted(cls, recipe: Recipe) -> Self:
        """For a method that does not learn: the projection with which it compares any two faces."""
        return cls(recipe)

    @classmethod
    @abstractmethod
    def fit(cls, training: Training) -> "Fit": ...

    @abstractmethod
    def project(self, faces: Faces) -> Floats:
        """(faces, length), float32."""

    @classmethod
    def fit_for_pairs(cls, training: Training) -> "Projection":
        """Only as much as `project_for_pairs` needs."""
        return cls.fit(training).matcher.projection

    def project_for_pairs(self, faces: Faces) -> Floats:
        """As `project`, for comparing two faces with each other."""
        return self.project(faces)

    def search(self, probes: Floats, index: Index) -> Floats:
        """Projected (probes, length) -> (probes, people)."""
        return index.distances(probes)

    def compare(self, first: Floats, second: Floats) -> Floats:
        """Two projected (pairs, length) -> (pairs,) distances."""
        return paired_distances(first, second)

    def known_thresholds(self, rate: float, people: int) -> tuple[float, float, float] | None:
        """To identify, for a claim and for a pair, if they are known without calibrating on the gallery."""
        return None

    def enrol(self, faces: Faces, labels: Ints) -> "Matcher":
        """A matcher of these faces, with nothing more learnt. By default a person's nearest face counts."""
        if self.stores_index:
            return Matcher(self, Index(self.project(faces), labels))
        return Matcher(self, Index(ComputedRows(lambda rows: self.project(faces[rows])), labels))


@dataclass(frozen=True)
class Matcher:
    """A fitted recogniser. It answers with distances; lower is more alike."""

    projection: Projection
    index: Index | None  # None for a classifier, whose vector holds a distance for each person

    def project(self, faces: Faces) -> Floats:
        return self.projection.project(faces)

    def search(self, vectors: Floats) -> Floats:
        """Projected (probes, length) -> (probes, people), float32. Callers pass probes in blocks."""
        return vectors if self.index is None else self.projection.search(vectors, self.index)

    def distances(self, faces: Faces) -> Floats:
        return self.search(self.project(faces))


class Fit(NamedTuple):
    matcher: Matcher
    without: Callable[[Flags], Matcher] | None = None
    """For calibration: which people are absent -> the matcher as if it had never seen them. Its distances
    keep a column for everyone; those of the absent mean nothing. None if nothing is learnt from names."""
    background: Background | None = None
    """For calibration: what the method knows of strangers' photos beforehand."""
    with_photo_scale: Callable[[float], Matcher] | None = None
    """Beside a background: the matcher with the distances between photos multiplied by a factor."""
