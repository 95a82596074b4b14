"""Everything that the panes show, as one frozen value."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

from facetui.engine.core.errors import FacetuiError
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.recognition.recipe import Recipe
from facetui.tui.session.counts import Counts

if TYPE_CHECKING:  # the first frame does not wait for numpy
    from facetui.api.datasets import OpenDataset
    from facetui.api.labelling import Labeller, Review
    from facetui.api.previews import LocatedFace
    from facetui.engine.collection.audit import Audit
    from facetui.engine.evaluation.result import Evaluation, Origin
    from facetui.engine.evaluation.sweep import Sweep
    from facetui.engine.evaluation.trials import Trial
    from facetui.engine.recognition.gallery import Gallery
    from facetui.engine.recognition.model import Model

SAMPLE = ("@sample",)
DEMO_PROTOCOL = Protocol(per_person=2, strangers=5)
"""The sample's protocol: hard enough to leave mistakes to study."""

MODEL_PLACEHOLDER = "MODEL"
"""Stands in a command for a model that has no file yet."""

IMAGE_PLACEHOLDER = "IMAGE"
"""Stands in a command for a face that a model knows only by its person."""

UNCONFIRMED = "The model's method is code that has not been allowed to run: press a in Model"

_WORST = 1000  # pairs of each kind that can be paged through
_WITH_FACES = 8  # runs; older ones keep only their figures


@dataclass(frozen=True)
class Setup:
    """What the user has asked for."""

    sources: tuple[str, ...] = ()  # a data set, or another system's files
    protocol: Protocol = field(default_factory=Protocol)
    recipe: Recipe = field(default_factory=Recipe)
    person: str | None = None
    lower_is_alike: bool = False

    @property
    def is_demo(self) -> bool:
        return self.sources == SAMPLE and self.protocol == DEMO_PROTOCOL

    def with_option(self, name: str, value: object) -> "Setup":
        """With one option set, or with None reset. Those that cannot go with it give way."""
        option: dict[str, Any] = {name: value}
        if hasattr(self.recipe, name):
            if name == "method" and value != self.recipe.method:  # each one's distances have their own scale
                option |= {"threshold": None, "verify_threshold": None}
            if name == "method":  # the user has named it, so it may be imported
                option["stored_method"] = None
            if value and name in ("components", "variance"):
                option = {"components": None, "variance": None} | option
            return replace(self, recipe=replace(self.recipe, **option).essential())
        try:
            return replace(self, protocol=replace(self.protocol, **option))
        except FacetuiError:
            if name == "repeats":
                raise
            return replace(self, protocol=Protocol.of({"strangers": self.protocol.strangers} | option))


class ModelFile(NamedTuple):
    """The arguments of `facetui.load`."""

    path: str
    method: str | None = None
    provider: str | None = None


class MadeFrom(Enum):
    SPLIT = auto()  # the enrolled pictures of the first split
    DATASET = auto()  # every picture
    FILE = auto()
    EDITS = auto()


@dataclass(frozen=True, eq=False)
class ActiveModel:
    """The model that the panes show, and that `s` saves."""

    model: "Model"
    made_from: MadeFrom
    path: str | None = None  # of a file that holds exactly this
    last_file: str | None = None  # that it was loaded from or saved to, before any edits
    unsaved: bool = False

    @property
    def is_given(self) -> bool:
        """It was loaded or edited, so training on the data set would not bring it back."""
        return self.made_from in (MadeFrom.FILE, MadeFrom.EDITS)

    @property
    def file(self) -> str:
        """Its name in a command."""
        return self.path or MODEL_PLACEHOLDER


@dataclass(frozen=True, eq=False)
class Run:
    """One row of Compare. A run of an earlier day has figures, but no `result` and so no faces."""

    label: str
    setup: Setup
    origin: "Origin"
    figures: dict[str, float | None]
    tuned: bool = False
    result: "Evaluation | None" = None
    model_file: str | None = None  # if a finished model was tested
    counts: Counts = field(default_factory=Counts)

    @property
    def key(self) -> tuple[str, str, int | None]:
        """Running the same thing again replaces the row."""
        return self.label, *self.splits

    @property
    def splits(self) -> tuple[str, int | None]:
        """Runs for which this is equal met the same splits."""
        return self.origin.protocol, self.origin.seed

    @cached_property
    def worst(self) -> "tuple[list[Trial], list[Trial]]":
        """The likeliest false accepts and false rejects."""
        if self.result is None:
            return [], []
        return self.result.trials.closest_impostors(_WORST), self.result.trials.farthest_genuine(_WORST)


@dataclass(frozen=True, eq=False)
class SweepRun:
    setup: Setup
    sweep: "Sweep"
    counts: Counts = field(default_factory=Counts)


@dataclass(frozen=True, eq=False)
class OpenCollection:
    labeller: "Labeller"
    review: "Review"  # as it was last read

    @property
    def path(self) -> str:
        return self.labeller.path

    def has_same_names(self, other: "OpenCollection") -> bool:
        return self.review.table.named_faces == other.review.table.named_faces


@dataclass(frozen=True, eq=False)
class State:
    setup: Setup = field(default_factory=Setup)
    fingerprint: str = ""
    data: "OpenDataset | None" = None
    collection: OpenCollection | None = None  # also `data`, from its training until its next edit
    external: bool = False  # another system's scores or embeddings are open
    has_embeddings: bool = False  # and a protocol can split them
    suspended_protocol: Protocol | None = None  # cannot apply to these data, and waits for the next
    audit: "Audit | None" = None
    active: ActiveModel | None = None
    run: Run | None = None  # the one being studied
    runs: tuple[Run, ...] = ()
    sweep_run: SweepRun | None = None
    tuned: bool = False  # something was adopted from results on these test pictures
    problem: str = ""  # why there is no run
    shows_refusals: bool = False  # even where no stranger was tested

    @property
    def result(self) -> "Evaluation | None":
        return self.run.result if self.run else None

    @property
    def answers(self) -> "Evaluation | None":
        """The result being studied, as its answers are shown."""
        return self.result and self.as_shown(self.result)

    @property
    def model(self) -> "Model | None":
        return self.active.model if self.active else None

    @property
    def given(self) -> ActiveModel | None:
        """The active model, if it was loaded or edited."""
        return self.active if self.active and self.active.is_given else None

    @property
    def is_unconfirmed(self) -> bool:
        """The model names code that the user has not allowed to run, so it cannot answer."""
        return self.model is not None and self.model.recipe.is_unconfirmed

    @property
    def is_stale(self) -> bool:
        """The run or the model is not what the setup now asks for."""
        if self.external:
            return False
        if self.run:
            return self.run.setup != self.setup
        return self.model is not None and self.model.recipe != self.setup.recipe

    @property
    def wants_sorting(self) -> bool:
        """Whether a collection is open, or photos whose layout tells no people."""
        return self.data.is_heap and not self.given if self.data else self.collection is not None

    @property
    def should_offer_deep(self) -> bool:
        """Whether photos are open, and the method is still the default."""
        is_default = self.setup.recipe.method == Recipe().method and not self.given
        return bool(self.data and self.data.cropped and is_default and not self.wants_sorting)

    @property
    def audit_recipe(self) -> Recipe:
        """A network that has embedded the data; else the default, the best of the classic methods."""
        if self.data and (self.data.recipe.is_own_model or self.data.recipe.aligns_by_landmarks):
            recipe = self.data.recipe
            return replace(
                recipe, stranger_rate=None, threshold=None, verify_threshold=None, seed=0
            ).essential()
        return Recipe(crop=self.setup.recipe.crop)

    @property
    def comparable_runs(self) -> list[Run]:
        """Those that still have their results, and met the same splits as the one being studied."""
        splits = self.run.splits if self.run else None
        return [run for run in self.runs if run.result and run.splits == splits]

    @property
    def comparable(self) -> "list[Evaluation]":
        """The results of `comparable_runs`."""
        return [run.result for run in self.comparable_runs if run.result]

    def as_shown(self, result: "Evaluation") -> "Evaluation":
        return result if self.shows_refusals else result.without_refusals

    def enrolled_face(self, gallery: "Gallery", row: int) -> "LocatedFace":
        """From its picture, if that is in the open data set."""
        from facetui.api.previews import LocatedFace

        found = self.data.face_with(int(gallery.enrolled.ids[row])) if self.data else None
        return found or LocatedFace(gallery.enrolled.shown(row))

    def with_run(self, run: Run) -> "State":
        runs = [*(each for each in self.runs if each.key != run.key), run]
        recent = [self.run, *runs[-_WITH_FACES:]]
        return replace(
            self, runs=tuple(each if each in recent else replace(each, result=None) for each in runs)
        )

    def split_that_tested(self, row: int) -> int:
        """The number of the split in which a row of the rankings was a probe."""
        assert self.data and self.run
        ends = list(accumulate(len(split.tested) for split in self.data.splits))
        return 0 if self.run.model_file else bisect_right(ends, row)


Change = Callable[[State], State]
"""What a job hands back. It is applied to the state of that moment, so edits made meanwhile are kept."""


def with_fields(**fields: Any) -> Change:
    return lambda state: replace(state, **fields)
