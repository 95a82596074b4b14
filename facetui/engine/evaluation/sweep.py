"""Accuracy against the number of eigenfaces, with one decomposition for all the counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from facetui.engine.core.arrays import Flags, Floats, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress, blocks, prefixed, silent
from facetui.engine.evaluation.experiment import Experiment
from facetui.engine.evaluation.picture_set import PictureSet
from facetui.engine.evaluation.rates import Rates
from facetui.engine.evaluation.result import Origin
from facetui.engine.evaluation.splits import Split
from facetui.engine.recognition.facespace import FaceSpace, fit_face_space
from facetui.engine.recognition.gallery import Gallery
from facetui.engine.recognition.index import Index
from facetui.engine.recognition.projections.base import Training
from facetui.engine.recognition.projections.eigenfaces import compared_vectors
from facetui.engine.recognition.projections.registry import fit_projection
from facetui.engine.recognition.recipe import Recipe

_EXACT = 1_000_000  # probes x enrolled faces, for each count, up to which every impostor is tried
_TOLERANCE = 0.01  # of rank-1: the suggested count is the smallest this near the best


class SweepCurve(NamedTuple):
    recipe: Recipe  # without a count
    counts: list[int]
    rank1: list[float]
    eer: list[float | None]
    eigenvalues: list[float]  # of the first split
    total_variance: float

    @property
    def suggested(self) -> int:
        enough = max(self.rank1) - _TOLERANCE - 1e-9
        return next(count for count, rate in zip(self.counts, self.rank1, strict=True) if rate >= enough)


@dataclass(frozen=True)
class Sweep:
    origin: Origin
    curves: list[SweepCurve]
    notes: tuple[str, ...]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"method": curve.recipe.method, "size": str(curve.recipe.size), "components": count}
            | {"rank1": rank1, "eer": eer, "suggested": count == curve.suggested}
            | {"recipe": " ".join(replace(curve.recipe, components=count).arguments())}
            for curve in self.curves
            for count, rank1, eer in zip(curve.counts, curve.rank1, curve.eer, strict=True)
        ]

    def to_json(self) -> dict[str, Any]:
        curves = [
            curve._asdict() | {"recipe": curve.recipe.to_json(), "suggested": curve.suggested}
            for curve in self.curves
        ]
        return {"results": self.rows(), "curves": curves, "notes": list(self.notes), **self.origin._asdict()}


class _Score(NamedTuple):
    """Of one count on one split."""

    first: Flags  # for each probe of an enrolled person: the right answer came first
    genuine: Floats
    impostor: Floats


def sweep(
    experiment: Experiment, recipes: Sequence[Recipe], counts: Sequence[int], progress: Progress = silent
) -> Sweep:
    """One curve for each recipe, whose own choice of components is ignored."""
    if experiment.protocol.pairs:
        raise FacetuiError(
            "a sweep ranks people, and pairs do not; use `evaluate --pairs` with --components 10,20"
        )
    curves, notes = [], []
    for given in recipes:
        recipe = replace(given, components=max(counts), variance=None)
        if recipe.traits.components is None:
            raise FacetuiError(
                f"{recipe.method} does not use components; compare sizes with `evaluate --size`"
            )
        step = prefixed(progress, str(recipe.size))
        picture_set = experiment.picture_set(recipe, step)
        splits = experiment.splits(picture_set)
        curves.append(_curve(picture_set, splits, recipe, sorted(set(counts)), step))
        if (reached := curves[-1].counts[-1]) < max(counts):
            notes.append(f"at {recipe.size} the sweep ends at {reached}, the rank of the enrolled faces")
        if sum(len(each.tested) for each in splits) * len(splits[0].enrolled) > _EXACT:
            notes.append("rank-1 is exact; the EER is from a sample of the people as impostors")
    notes += picture_set.notes(experiment.protocol)
    notes.append("the suggested count was chosen on these test pictures; confirm it on others")
    return Sweep(experiment.origin(picture_set), curves, tuple(dict.fromkeys(notes)))


def _curve(
    picture_set: PictureSet, splits: list[Split], recipe: Recipe, counts: list[int], progress: Progress
) -> SweepCurve:
    scores: dict[int, list[_Score]] = {}
    spaces = []
    share = _EXACT / (sum(len(each.tested) for each in splits) * len(splits[0].enrolled))
    for number, split in enumerate(splits):
        gallery, _ = picture_set.gallery(recipe, split.enrolled)
        space = fit_face_space(gallery.faces, recipe, progress)
        if space.obstacle:
            raise FacetuiError(space.obstacle)
        if recipe.drop >= len(space.eigenvalues):
            raise FacetuiError(f"--drop {recipe.drop} leaves none of the eigenfaces; drop fewer")
        spaces.append((space.eigenvalues.tolist(), float(space.total_variance)))
        rank = len(space.eigenvalues)
        possible = sorted({min(count, rank) for count in counts if count > recipe.drop} or {rank})
        scorer = _Scorer(gallery, space, picture_set, split.tested, share)
        for done, count in enumerate(possible):
            progress("Sweeping", number * len(possible) + done, len(splits) * len(possible))
            scores.setdefault(count, []).append(scorer.score(count))
    pooled = {
        count: _Score(*map(np.concatenate, zip(*parts, strict=True)))
        for count, parts in sorted(scores.items())
        if len(parts) == len(splits)
    }
    if not pooled or not len(next(iter(pooled.values())).first):
        raise FacetuiError(
            "no count can be tested on enrolled people in every split; ask for fewer components"
        )
    return SweepCurve(
        replace(recipe, components=None),
        list(pooled),
        [float(score.first.mean()) for score in pooled.values()],
        [
            Rates.of(each.genuine, each.impostor).eer if len(each.impostor) else None
            for each in pooled.values()
        ],
        *spaces[0],
    )


class _Scorer:
    """One split, projected once."""

    def __init__(
        self, gallery: Gallery, space: FaceSpace, picture_set: PictureSet, tested: Ints, share: float
    ) -> None:
        truth = gallery.labels_of([picture_set.names[each] for each in tested.tolist()])
        order = np.argsort(truth, kind="stable")
        self.gallery, self.space = gallery, space
        self.truth, self.faces = truth[order], picture_set.faces[tested[order]]
        self.known = self.truth >= 0
        self.probes, self.enrolled = space.project(self.faces.pixels), space.project(gallery.faces)
        self.rivals = np.arange(
            0, len(gallery.people), max(1, min(int(-(-1 // share)), len(gallery.people) // 2))
        )

    def score(self, count: int) -> _Score:
        if self.space.recipe.method != "eigenfaces":
            return self._from_table(self._refitted(count), self.rivals)
        probes, enrolled = (
            compared_vectors(each[:, :count], self.space.eigenvalues, self.space.recipe)
            for each in (self.probes, self.enrolled)
        )
        everyone = np.arange(len(self.gallery.people))
        if len(self.rivals) == len(everyone):
            return self._from_table(self._distances(probes, enrolled, everyone), everyone)

        # Most probes that lose do so to the sampled rivals already; only the others need meet everyone.
        known = np.flatnonzero(self.known)
        genuine = np.empty(len(probes), np.float32)
        for rows in (known[block] for block in blocks(len(known), 128)):
            people, column = np.unique(self.truth[rows], return_inverse=True)
            genuine[rows] = self._distances(probes[rows], enrolled, people)[np.arange(len(rows)), column]
        table, is_rival = self._distances(probes, enrolled, self.rivals), self.truth[:, None] != self.rivals
        first = self.known & (np.where(is_rival, table, np.inf).min(axis=1) > genuine)
        leading, index = np.flatnonzero(first), Index(enrolled, self.gallery.labels)
        for rows in (leading[block] for block in blocks(len(leading), 256)):
            first[rows] = index.nearest_labels(probes[rows]) == self.truth[rows]
        return _Score(first[known], genuine[known], table[is_rival])

    def _distances(self, probes: Floats, enrolled: Floats, people: Ints) -> Floats:
        """(probes, people): to the nearest face of each of `people`, which ascend."""
        theirs = np.flatnonzero(np.isin(self.gallery.labels, people))
        labels = np.searchsorted(people, self.gallery.labels[theirs])
        return Index(enrolled[theirs], labels).distances(probes)

    def _refitted(self, count: int) -> Floats:
        recipe = replace(self.space.recipe, components=count)
        leading = {"eigenfaces": self.space.eigenfaces[:count], "eigenvalues": self.space.eigenvalues[:count]}
        space = replace(self.space, recipe=recipe, **leading)
        training = Training(recipe, self.gallery.enrolled, self.gallery.labels, given_space=space)
        return fit_projection(training).matcher.distances(self.faces)

    def _from_table(self, table: Floats, rivals: Ints) -> _Score:
        genuine = table[np.arange(len(table)), self.truth]
        first = np.count_nonzero(table <= genuine[:, None], axis=1) == 1
        return _Score(first[self.known], genuine[self.known], table[:, rivals][self.truth[:, None] != rivals])
