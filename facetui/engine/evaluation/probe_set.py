"""The test pictures of an experiment, as they are or degraded, and what models have made of them."""

from collections.abc import Sequence
from time import perf_counter

import numpy as np

from facetui.engine.core.arrays import Ints
from facetui.engine.core.progress import Progress, blocks
from facetui.engine.evaluation.catalogue import Catalogue
from facetui.engine.evaluation.degradations import Degradation
from facetui.engine.evaluation.leaving_out import AllButItself
from facetui.engine.evaluation.picture_set import PictureSet
from facetui.engine.evaluation.result import Evaluation, Origin
from facetui.engine.evaluation.tally import Tally
from facetui.engine.recognition.answers import PROBES_AT_ONCE, verdicts_of
from facetui.engine.recognition.model import Model


class ProbeSet:
    """Degraded pictures are added to the catalogue, since another split may enrol their originals."""

    def __init__(
        self,
        picture_set: PictureSet,
        catalogue: Catalogue,
        tested: Sequence[Ints],
        degradation: Degradation | None,
        progress: Progress,
    ) -> None:
        """`tested` are the probes of each split."""
        self._degradation, self._seconds_to_embed = degradation, picture_set.seconds_to_embed
        self._faces, self._catalogue = picture_set.faces, catalogue
        self._pictures, self._first_place = np.arange(len(self._faces)), 0
        if degradation:
            self._pictures, self._first_place = np.unique(np.concatenate(tested)), len(catalogue.labels)
            self._faces, face = picture_set.altered(self._pictures, degradation.apply, progress)
            self._catalogue = catalogue.with_versions(self._pictures, face)
        self._tally = Tally(self._catalogue, sum(map(len, tested)) * len(catalogue.people))
        self._seconds = 0.0

    def test(
        self,
        model: Model,
        probes: Ints,
        portraits: Ints,
        progress: Progress,
        others: AllButItself | None = None,
    ) -> None:
        """`portraits` has a picture of each of the model's people. `others` stand for its gallery."""
        model.require_comparable(self._faces)
        rows = np.searchsorted(self._pictures, probes)
        for block in blocks(len(rows), PROBES_AT_ONCE, "Matching faces", progress):
            started, faces = perf_counter(), self._faces[rows[block]]
            distances = others.distances(probes[block], faces) if others else model.distances(faces)
            verdicts = verdicts_of(model, faces, distances)
            self._seconds += perf_counter() - started
            self._tally.add(
                self._first_place + rows[block], portraits, distances, verdicts, model.thresholds.identify
            )

    def result(
        self, model: Model, origin: Origin, notes: Sequence[str], threshold: float | None
    ) -> Evaluation:
        rankings = self._tally.rankings()
        undetected = np.concatenate([np.zeros(self._first_place, bool), ~self._faces.usable])
        return Evaluation(
            model.recipe.label,
            origin,
            self._catalogue,
            self._tally.trials(),
            rankings,
            recipe=model.recipe,
            model=model,
            threshold=threshold,
            query_seconds=self._seconds / len(rankings) + self._seconds_to_embed,
            notes=tuple(dict.fromkeys([*notes, *self._tally.notes()])),
            degradation=self._degradation,
            undetected=undetected if self._degradation else None,
        )
