"""A data set that stays open, so that many recipes and models meet the same decoded pictures and splits."""

from collections.abc import Callable, Sequence
from contextvars import Context
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from facetui.api.arguments import Notice, warn
from facetui.api.experiments import plan
from facetui.api.models import train_on
from facetui.engine.alignment.located import LocatedFace
from facetui.engine.collection.audit import Audit, audit
from facetui.engine.core.arrays import Flags
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress, silent
from facetui.engine.core.threads import own_threads
from facetui.engine.data.folders import Skipped
from facetui.engine.embedders.faces import Faces
from facetui.engine.embedders.remembering import shared_memories
from facetui.engine.evaluation.catalogue import Catalogue
from facetui.engine.evaluation.comparison import Comparison
from facetui.engine.evaluation.degradations import parse_degradations
from facetui.engine.evaluation.experiment import Experiment
from facetui.engine.evaluation.picture_set import PictureSet
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.evaluation.result import Evaluation, Origin
from facetui.engine.evaluation.splits import Split
from facetui.engine.evaluation.sweep import Sweep, SweepCurve, sweep
from facetui.engine.evaluation.tally import TOP
from facetui.engine.recognition.loading import load
from facetui.engine.recognition.model import Model, train
from facetui.engine.recognition.projections.base import Epoch
from facetui.engine.recognition.recipe import Recipe

__all__ = ["TOP", "Comparison", "OpenDataset", "Origin", "Sweep", "SweepCurve", "remembering_context"]

_LEAST_HEAP = 10


def remembering_context() -> Context:
    """Calls that are run in it, or in its copies, give each face to a network only once between them."""
    context = Context()
    context.run(shared_memories.set, {})
    return context


@dataclass(frozen=True, eq=False)
class OpenDataset:
    """A data set, decoded as `recipe` asks and split by a protocol. Threads may share one."""

    _experiment: Experiment
    _picture_set: PictureSet
    recipe: Recipe
    person: str | None = None  # the pattern that finds a name in a path
    splits: Sequence[Split] = ()  # none for pairs, or where nothing is left to test
    paired: Sequence[int] = ()  # the pictures that a pairs file names
    problem: str = ""  # why the protocol cannot split it

    @classmethod
    def of(
        cls,
        source: str,
        protocol: Protocol,
        recipe: Recipe,
        person: str | None = None,
        progress: Progress = silent,
    ) -> Self:
        """Open it as `facetui.evaluate` does. A file that has its own pairs brings them as the protocol."""
        experiment, _ = plan(source, None, None, person, protocol.to_json() | {"seed": recipe.seed})
        return cls._decoded(experiment, recipe, person, progress)

    @classmethod
    @own_threads()
    def _decoded(cls, experiment: Experiment, recipe: Recipe, person: str | None, progress: Progress) -> Self:
        picture_set, pairs = experiment.picture_set(recipe, progress), experiment.protocol.pairs
        try:
            if pairs:
                paired = picture_set.pairs(pairs)[0].pictures.tolist()
                return cls(experiment, picture_set, recipe, person, paired=paired)
            return cls(experiment, picture_set, recipe, person, splits=experiment.splits(picture_set))
        except FacetuiError as error:
            return cls(experiment, picture_set, recipe, person, problem=str(error))

    def with_settings(self, protocol: Protocol, recipe: Recipe, progress: Progress = silent) -> Self:
        """The same data set, split anew. Pictures are decoded again only if they must be."""
        if protocol.test != self.protocol.test:
            return self.of(self._experiment.dataset.source, protocol, recipe, self.person, progress)
        return self._decoded(self._experiment.split_by(protocol, recipe.seed), recipe, self.person, progress)

    @property
    def name(self) -> str:
        return self._experiment.dataset.name

    @property
    def protocol(self) -> Protocol:
        return self._experiment.protocol

    @property
    def has_own_pairs(self) -> bool:
        """Whether it is a file of pairs, which names nobody."""
        return self.protocol.pairs == self._experiment.dataset.source

    @property
    def fingerprint(self) -> str:
        return self._picture_set.fingerprint

    @property
    def faces(self) -> Faces:
        """The data set's, then those of a separate test set."""
        return self._picture_set.faces

    @property
    def catalogue(self) -> Catalogue:
        return self._picture_set.catalogue

    @property
    def cropped(self) -> bool:
        """Whether the faces were cut from photos."""
        return self._picture_set.cropped

    @cached_property
    def is_heap(self) -> bool:
        """Whether they are many photos: a camera's, or by their layout all one person or each a person."""
        dataset, pictures = self._experiment.dataset, len(self.faces)
        if (
            dataset.has_stated_names
            or self.protocol != Protocol()
            or not self.cropped
            or pictures < _LEAST_HEAP
        ):
            return False
        return len(self.catalogue.people) in (1, pictures) or dataset.is_camera_roll

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        return self._picture_set.skipped

    @property
    def doubts(self) -> tuple[Skipped, ...]:
        return self._picture_set.doubts

    @property
    def notes(self) -> list[str]:
        return self._picture_set.notes(self.protocol)

    @property
    def own_pictures(self) -> int:
        """How many `train` learns from: all but those of a separate test set."""
        return len(self._picture_set.parts[0].faces)

    @property
    def known_probes(self) -> int:
        """How many different pictures are tested while their person is enrolled."""
        labels, probes = self.catalogue.labels, set()
        for split in self.splits:
            probes.update(split.tested[np.isin(labels[split.tested], labels[split.enrolled])].tolist())
        return len(probes)

    def face_with(self, face_id: int) -> LocatedFace | None:
        """The picture that gives this face, if there is one."""
        rows = np.flatnonzero(self.faces.ids == face_id)
        return self._picture_set.face(int(rows[0])) if len(rows) else None

    def enrolled_in(self, model: Model) -> Flags:
        """(pictures,): which of them the model holds."""
        return model.gallery.holds(self.faces)

    @own_threads()
    def evaluate(
        self, progress: Progress = silent, on_epoch: Callable[[Epoch], None] | None = None
    ) -> Evaluation:
        """Train and test the recipe on every split."""
        return self._experiment.run(self.recipe, progress, on_epoch)

    @own_threads()
    def test(self, model: Model, progress: Progress = silent) -> Evaluation:
        """Test a finished model on the pictures that it has not enrolled."""
        if self.has_own_pairs:
            raise FacetuiError(f"{self.name} holds pairs and names nobody, so a model cannot be tested on it")
        return self._experiment.check(model, progress).results[0]

    @own_threads()
    def degraded(
        self, request: str, model: Model | None = None, progress: Progress = silent
    ) -> list[Evaluation]:
        """As `evaluate`, or `test` of a `model`; and then again at each level of `--degrade`."""
        degradations = parse_degradations(request)
        if model:
            return self._experiment.check(model, progress, degradations).results
        return self._experiment.run_degraded(self.recipe, degradations, progress)

    @own_threads()
    def sweep(self, recipes: Sequence[Recipe], counts: Sequence[int], progress: Progress = silent) -> Sweep:
        return sweep(self._experiment.split_by(self.protocol, self.recipe.seed), recipes, counts, progress)

    @own_threads()
    def audit(self, recipe: Recipe, progress: Progress = silent) -> Audit:
        """Of its own pictures, without a separate test set."""
        pictures = self._picture_set
        if (recipe.alignment_key, recipe.embedder_key) != (
            self.recipe.alignment_key,
            self.recipe.embedder_key,
        ):
            pictures = PictureSet([load(self._experiment.dataset, recipe, progress)])
        elif self.protocol.test:
            pictures = PictureSet(pictures.parts[:1])
        return audit(pictures, recipe, progress=progress)

    @own_threads()
    def train(self, progress: Progress = silent, notice: Notice = warn) -> Model:
        """The model that `facetui.train` gives, without decoding the pictures again."""
        if self.has_own_pairs:
            raise FacetuiError(f"{self.name} holds pairs and names nobody, so there is nobody to enrol")
        return train_on(self._picture_set.parts[0], self.recipe, progress, notice)

    @own_threads()
    def train_split(self, number: int, recipe: Recipe, progress: Progress = silent) -> Model:
        """The model that met the probes of one split. An evaluation keeps only the first split's."""
        pictures = self._experiment.picture_set(recipe, progress)
        gallery, _ = pictures.gallery(recipe, self.splits[number].enrolled)
        return train(gallery, recipe, pictures.extractor, progress)
