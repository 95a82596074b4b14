"""A data set and a protocol, ready to try any number of recipes on the same splits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from time import perf_counter

import numpy as np

from facetui.engine.core.arrays import Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress, prefixed, round_progress, silent
from facetui.engine.data.dataset import Dataset
from facetui.engine.data.duplicates import copies_among
from facetui.engine.embedders.faces import Faces
from facetui.engine.evaluation.catalogue import Catalogue
from facetui.engine.evaluation.comparison import Comparison
from facetui.engine.evaluation.of_pairs import evaluate_pairs
from facetui.engine.evaluation.picture_set import PictureSet
from facetui.engine.evaluation.pictures_cache import PicturesCache
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.evaluation.result import Evaluation, Origin
from facetui.engine.evaluation.splits import Split, make_splits, overlap_notes
from facetui.engine.evaluation.tally import Tally
from facetui.engine.recognition.answers import identify
from facetui.engine.recognition.gallery import Gallery
from facetui.engine.recognition.model import Model, train
from facetui.engine.recognition.projections.base import Epoch, Monitor
from facetui.engine.recognition.recipe import Recipe


@dataclass
class Experiment:
    dataset: Dataset
    protocol: Protocol = field(default_factory=Protocol)
    test: Dataset | None = None
    seed: int = 0
    _pictures: PicturesCache = field(init=False, repr=False)
    _splits: list[Split] = field(init=False, default_factory=list, repr=False)

    def __post_init__(self) -> None:
        self._pictures = PicturesCache(self.dataset, self.test)

    def split_by(self, protocol: Protocol, seed: int) -> "Experiment":
        """Another experiment on the same pictures, which need not be decoded again."""
        other = replace(self, protocol=protocol, seed=seed)
        other._pictures = self._pictures
        return other

    def picture_set(self, recipe: Recipe, progress: Progress = silent) -> PictureSet:
        """The pictures as this recipe sees them."""
        return self._pictures.for_recipe(recipe, progress)

    def splits(self, picture_set: PictureSet) -> list[Split]:
        """Drawn once, so that every recipe meets the same ones."""
        self._splits = self._splits or make_splits(picture_set.pool, self.protocol, self.seed)
        return self._splits

    def origin(self, picture_set: PictureSet) -> Origin:
        return Origin(self.dataset.source, str(self.protocol), self.seed, picture_set.fingerprint)

    def compare(self, recipes: Sequence[Recipe], progress: Progress = silent) -> Comparison:
        results = {}
        for recipe in sorted(recipes, key=lambda each: str(each.alignment_key)):  # each is decoded once
            results[recipe] = self.run(recipe, prefixed(progress, recipe.label) if recipes[1:] else progress)
            picture_set = self.picture_set(recipe)
        return Comparison(
            [results[recipe] for recipe in recipes],
            picture_set.skipped,
            picture_set.doubts,
            picture_set.cropped,
        )

    def run(
        self, recipe: Recipe, progress: Progress = silent, on_epoch: Callable[[Epoch], None] | None = None
    ) -> Evaluation:
        if self.protocol.pairs:
            recipe.require_pairs()
        picture_set = self.picture_set(recipe, progress)
        if self.protocol.pairs:
            return evaluate_pairs(picture_set, self.protocol, recipe, self.origin(picture_set), progress)
        faces, names, splits = picture_set.faces, picture_set.names, self.splits(picture_set)
        tally = Tally(picture_set.catalogue, sum(len(each.tested) for each in splits) * picture_set.people)
        choices: list[str] = []
        first, training, querying = None, 0.0, 0.0
        for number, split in enumerate(splits):
            step = round_progress(progress, "Split", number, len(splits))
            started = perf_counter()
            gallery, replaced = picture_set.gallery(recipe, enrolled := split.enrolled)
            choices += replaced
            monitor = _monitor(gallery, picture_set, split.tested, on_epoch) if first is None else None
            model = train(gallery, recipe, picture_set.extractor, step, monitor)
            training += perf_counter() - started + len(gallery.faces) * picture_set.seconds_to_embed
            portraits = first_pictures(gallery, names, enrolled[faces.usable[enrolled]])
            querying += _test(model, faces, split.tested, portraits, tally, step)
            first = first or model
        assert first is not None
        rankings = tally.rankings()
        notes = tuple(
            dict.fromkeys([*picture_set.notes(self.protocol), *choices, *first.notes, *tally.notes()])
        )
        return Evaluation(
            recipe.label,
            self.origin(picture_set),
            picture_set.catalogue,
            tally.trials(),
            rankings,
            recipe=recipe,
            model=first,
            threshold=first.thresholds.claim if len(splits) == 1 else recipe.verify_threshold,
            train_seconds=training / len(splits),
            query_seconds=querying / len(rankings) + picture_set.seconds_to_embed,
            notes=notes,
        )

    def check(self, model: Model, progress: Progress = silent) -> Comparison:
        """Test a finished model on those pictures of the test set, or data set, that it has not enrolled."""
        picture_set = self._pictures.for_model(model, progress)
        probes = np.flatnonzero(~model.gallery.holds(picture_set.faces))
        if not len(probes):
            source = (self.test or self.dataset).source
            raise FacetuiError(f"the model has enrolled every picture of {source}; test it on other pictures")
        gallery, count = model.gallery, len(picture_set.faces)
        catalogue = Catalogue.of(
            [*picture_set.names, *gallery.people],
            [*picture_set.images, *gallery.people],
            lambda n: picture_set.faces.shown(n) if n < count else gallery.portrait(n - count),
        )
        tally = Tally(catalogue, len(probes) * len(gallery.people))
        seconds = _test(
            model, picture_set.faces, probes, count + np.arange(len(gallery.people)), tally, progress
        )
        copies = copies_among(
            picture_set.faces.pixels[probes], gallery.faces, picture_set.faces.cut[probes], progress
        )
        notes = overlap_notes(int(copies.sum()))
        if len(probes) < count:
            notes.append(f"pictures identical to an enrolled one were left out: {count - len(probes):,}")
        result = Evaluation(
            model.recipe.label,
            self.origin(picture_set)._replace(
                protocol="a given model, on pictures it has not enrolled", seed=None
            ),
            catalogue,
            tally.trials(),
            tally.rankings(),
            recipe=model.recipe,
            model=model,
            threshold=model.thresholds.claim,
            query_seconds=seconds / len(probes) + picture_set.seconds_to_embed,
            notes=(*notes, *model.notes, *tally.notes()),
        )
        return Comparison([result], picture_set.skipped, picture_set.doubts)


def first_pictures(gallery: Gallery, names: Sequence[str], enrolled: Ints) -> Ints:
    """(people,): for each person of the gallery, the first of their `enrolled` pictures."""
    first = {names[picture]: picture for picture in enrolled[::-1].tolist()}
    return np.array([first[person] for person in gallery.people])


def _test(
    model: Model, faces: Faces, probes: Ints, portraits: Ints, tally: Tally, progress: Progress
) -> float:
    """Add the model's answers to the tally, and return the seconds that answering took."""
    seconds, started = 0.0, perf_counter()
    for block, distances, verdicts in identify(model, faces[probes], progress):
        seconds += perf_counter() - started
        tally.add(probes[block], portraits, distances, verdicts, model.thresholds.identify)
        started = perf_counter()
    return seconds


def _monitor(
    gallery: Gallery, picture_set: PictureSet, tested: Ints, on_epoch: Callable[[Epoch], None] | None
) -> Monitor:
    """Shows a method that learns step by step its error on the enrolled people's test pictures."""
    monitor = Monitor(on_epoch) if on_epoch else Monitor()
    labels = gallery.labels_of([picture_set.names[each] for each in tested.tolist()])
    if not (known := labels >= 0).any():
        return monitor
    return replace(monitor, faces=lambda: picture_set.faces[tested[known]], labels=labels[known])
