"""Everything that the panes show, as one frozen value."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.recognition.recipe import Recipe

if TYPE_CHECKING:  # the first frame does not wait for numpy
    from facetui.engine.collection.audit import Audit
    from facetui.engine.evaluation.experiment import Experiment
    from facetui.engine.evaluation.material import Material
    from facetui.engine.evaluation.result import Evaluation, Origin
    from facetui.engine.evaluation.splits import Split
    from facetui.engine.evaluation.sweep import Sweep
    from facetui.engine.evaluation.trials import Trial
    from facetui.engine.recognition.model import Model

SAMPLE = ("@sample",)
TOUR = Protocol(per_person=2, strangers=5)
"""The sample's protocol: hard enough to leave mistakes to study."""

UNSAVED = "MODEL"
"""Stands in a command for a model that has no file yet."""

UNFILED = "IMAGE"
"""Stands in a command for a face that a model knows only by its person."""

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
    def is_tour(self) -> bool:
        return self.sources == SAMPLE and self.protocol == TOUR

    @property
    def data_arguments(self) -> list[str]:
        return [*self.sources, *(["--person", self.person] if self.person else [])]

    def with_option(self, name: str, value: object) -> "Setup":
        """With one option set, or with None reset. Those that cannot go with it give way."""
        option: dict[str, Any] = {name: value}
        if hasattr(self.recipe, name):
            if name == "method" and value != self.recipe.method:  # each one's distances have their own scale
                option |= {"threshold": None, "verify_threshold": None}
            if value and name in ("components", "variance"):
                option = {"components": None, "variance": None} | option
            return replace(self, recipe=replace(self.recipe, **option).essential())
        try:
            return replace(self, protocol=replace(self.protocol, **option))
        except FacetuiError:
            if name == "repeats":
                raise
            return replace(self, protocol=Protocol.of({"strangers": self.protocol.strangers} | option))


@dataclass(frozen=True, eq=False)
class Data:
    """An open data set."""

    experiment: "Experiment"
    material: "Material"
    splits: "list[Split]"  # none for pairs, or where nothing is left to test
    paired: Sequence[int] = ()  # the pictures that a pairs file names


@dataclass(frozen=True, eq=False)
class Held:
    """The model in hand."""

    model: "Model"
    origin: Literal["split", "all", "file", "edited"]
    path: str | None = None  # of a file that holds exactly this
    unsaved: bool = False

    @property
    def is_given(self) -> bool:
        """Training on the data set would not bring it back."""
        return self.origin in ("file", "edited")

    @property
    def file(self) -> str:
        """Its name in a command."""
        return self.path or UNSAVED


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

    @property
    def key(self) -> tuple[str, str, int | None]:
        """Running the same thing again replaces the row."""
        return self.label, self.origin.protocol, self.origin.seed

    @cached_property
    def worst(self) -> "tuple[list[Trial], list[Trial]]":
        """The likeliest false accepts and false rejects."""
        if self.result is None:
            return [], []
        return self.result.trials.closest_impostors(_WORST), self.result.trials.farthest_genuine(_WORST)


@dataclass(frozen=True, eq=False)
class Swept:
    setup: Setup
    sweep: "Sweep"

    @property
    def command(self) -> list[str]:
        curves = self.sweep.curves
        counts = sorted({count for curve in curves for count in curve.counts})
        is_range = counts == list(range(counts[0], counts[-1] + 1))
        listed = f"{counts[0]}:{counts[-1]}" if is_range else ",".join(map(str, counts))
        sizes = ",".join(str(curve.recipe.size) for curve in curves)
        shared = replace(self.setup.recipe, size=Recipe.size, stranger_rate=Recipe.stranger_rate)
        shared = replace(shared, threshold=None, verify_threshold=None)
        options = *self.setup.protocol.arguments(), *shared.arguments()
        return ["sweep", *self.setup.data_arguments, *options, "--components", listed, "--size", sizes]


@dataclass(frozen=True, eq=False)
class State:
    setup: Setup = field(default_factory=Setup)
    fingerprint: str = ""
    data: Data | None = None
    external: bool = False  # another system's scores or embeddings are open
    audit: "Audit | None" = None
    held: Held | None = None
    run: Run | None = None  # the one being studied
    runs: tuple[Run, ...] = ()
    swept: Swept | None = None
    tuned: bool = False  # something was adopted from results on these test pictures
    problem: str = ""  # why there is no run

    @property
    def result(self) -> "Evaluation | None":
        return self.run.result if self.run else None

    @property
    def model(self) -> "Model | None":
        return self.held.model if self.held else None

    @property
    def is_stale(self) -> bool:
        """The run or the model is not what the setup now asks for."""
        if self.external:
            return False
        if self.run:
            return self.run.setup != self.setup
        return self.model is not None and self.model.recipe != self.setup.recipe

    @property
    def comparable(self) -> "list[Evaluation]":
        """The results that met the same splits as the one being studied."""
        origin = self.run.key[1:] if self.run else None
        return [run.result for run in self.runs if run.result and run.key[1:] == origin]

    def with_run(self, run: Run) -> "State":
        runs = [*(each for each in self.runs if each.key != run.key), run]
        recent = [self.run, *runs[-_WITH_FACES:]]
        return replace(
            self, runs=tuple(each if each in recent else replace(each, result=None) for each in runs)
        )

    def split_that_tested(self, row: int) -> int:
        assert self.data and self.run
        ends = list(accumulate(len(split.tested) for split in self.data.splits))
        return 0 if self.run.model_file else bisect_right(ends, row)

    def model_that_tested(self, row: int, progress: Progress) -> "Model":
        """Only the first split's model is kept, so that of a later one is trained again."""
        from facetui.engine.recognition.gallery import Gallery
        from facetui.engine.recognition.model import train

        assert self.data and self.model
        if (number := self.split_that_tested(row)) == 0:
            return self.model
        gallery = Gallery.of(self.data.material.faces, self.data.splits[number].enrolled)
        return train(gallery, self.model.recipe, self.model.cropped, progress)

    def evaluate_command(self, run: Run, *more: str) -> list[str]:
        """The headless command that gives `run` again."""
        setup = run.setup
        if self.external:
            shared = [
                word
                for option, text in setup.recipe.changes()
                if option.name in ("seed", "threshold")
                for word in (option.flag, text)
            ]
            flag = ["--lower-is-alike"] * setup.lower_is_alike
            return ["scores", *setup.sources, *flag, *setup.protocol.arguments(), *shared, *more]
        if run.model_file:
            tested = replace(setup, sources=(setup.protocol.test,)) if setup.protocol.test else setup
            saved = self.held.path if self.held and run is self.run else None
            return ["evaluate", *tested.data_arguments, "--model", saved or run.model_file, *more]
        options = *setup.protocol.arguments(), *setup.recipe.arguments()
        return ["evaluate", *setup.data_arguments, *options, *more]


Change = Callable[[State], State]
"""What a job hands back. It is applied to the state of that moment, so edits made meanwhile are kept."""


def setting(**fields: Any) -> Change:
    return lambda state: replace(state, **fields)
