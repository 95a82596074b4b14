"""A data set and a protocol, ready to try any number of recipes on the same splits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from time import perf_counter

import numpy as np

from facetui.engine.alignment.faces import Faces
from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress, prefixed, silent
from facetui.engine.data.dataset import Dataset
from facetui.engine.data.duplicates import copies_among
from facetui.engine.data.pairs import Pairs
from facetui.engine.evaluation.catalogue import Catalogue
from facetui.engine.evaluation.comparison import Comparison
from facetui.engine.evaluation.pairs import fold_notes, held_out_distances, learning_rounds, verify_pairs
from facetui.engine.evaluation.picture_set import PictureSet, load_picture_set
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.evaluation.result import Evaluation, Origin
from facetui.engine.evaluation.splits import Split, make_splits, overlap_notes
from facetui.engine.evaluation.tally import Tally
from facetui.engine.recognition.answers import judged
from facetui.engine.recognition.gallery import Gallery
from facetui.engine.recognition.methods.base import Epoch, Watch
from facetui.engine.recognition.model import Model, fit, train
from facetui.engine.recognition.recipe import Recipe

# LFW's names for its protocols. To use people's identities at all, and not just the pairs, is "unrestricted".
_ON_CROPS = "unrestricted, no outside data: learnt from this data set's other people"
_CUT_FROM_PHOTOS = (
    "unrestricted, label-free outside data: learnt from this data set's other people, with a trained detector"
)


@dataclass
class Experiment:
    dataset: Dataset
    protocol: Protocol = field(default_factory=Protocol)
    test: Dataset | None = None
    seed: int = 0
    _picture_sets: dict[tuple[object, ...], PictureSet] = field(default_factory=dict, repr=False)
    _splits: list[Split] = field(default_factory=list, repr=False)

    def split_by(self, protocol: Protocol, seed: int) -> "Experiment":
        """Another experiment on the same pictures, which need not be decoded again."""
        return replace(self, protocol=protocol, seed=seed, _splits=[])

    def picture_set(self, recipe: Recipe, progress: Progress = silent) -> PictureSet:
        """The pictures as this recipe sees them. The latest are kept, since most recipes see them alike."""
        key = recipe.size, recipe.crop
        if (picture_set := self._picture_sets.get(key)) is None:
            picture_set = load_picture_set(self.dataset, self.test, recipe, progress)
            self._picture_sets = {key: picture_set}
        return picture_set

    def splits(self, picture_set: PictureSet) -> list[Split]:
        """Drawn once, so that every recipe meets the same ones."""
        self._splits = self._splits or make_splits(picture_set.pool, self.protocol, self.seed)
        return self._splits

    def origin(self, picture_set: PictureSet) -> Origin:
        return Origin(self.dataset.source, str(self.protocol), self.seed, picture_set.fingerprint)

    def compare(self, recipes: Sequence[Recipe], progress: Progress = silent) -> Comparison:
        results = {}
        for recipe in sorted(recipes, key=lambda each: (each.size, each.crop)):  # each is decoded once
            results[recipe] = self.run(recipe, prefixed(progress, recipe.label) if recipes[1:] else progress)
            picture_set = self.picture_set(recipe)
        return Comparison([results[recipe] for recipe in recipes], picture_set.skipped, picture_set.doubts)

    def run(
        self, recipe: Recipe, progress: Progress = silent, on_epoch: Callable[[Epoch], None] | None = None
    ) -> Evaluation:
        picture_set = self.picture_set(recipe, progress)
        if self.protocol.pairs:
            return self._run_pairs(self.protocol.pairs, picture_set, recipe, progress)
        faces, splits = picture_set.faces, self.splits(picture_set)
        tally = Tally(picture_set.catalogue, sum(len(each.tested) for each in splits) * picture_set.people)
        first, training, querying = None, 0.0, 0.0
        for number, split in enumerate(splits):
            step = _round_progress(progress, "Split", number, len(splits))
            started = perf_counter()
            gallery = Gallery.of(faces, enrolled := split.enrolled)
            watch = _training_watch(gallery, faces, split.tested, on_epoch) if first is None else None
            model = train(gallery, recipe, picture_set.cropped, step, watch)
            training += perf_counter() - started
            portraits = first_pictures(gallery, faces, enrolled[faces.usable[enrolled]])
            querying += _test(model, faces, split.tested, portraits, tally, step)
            first = first or model
        assert first is not None
        rankings = tally.rankings()
        notes = (*picture_set.notes(self.protocol), *first.notes, *tally.notes())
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
            query_seconds=querying / len(rankings),
            notes=notes,
        )

    def check(self, model: Model, progress: Progress = silent) -> Comparison:
        """Test a finished model on those pictures of the test set, or data set, that it has not enrolled."""
        picture_set = load_picture_set(self.test or self.dataset, None, model.recipe, progress, model.framing)
        probes = np.flatnonzero(~model.gallery.holds(picture_set.faces))
        if not len(probes):
            source = (self.test or self.dataset).source
            raise FacetuiError(f"the model has enrolled every picture of {source}; test it on other pictures")
        gallery, count = model.gallery, len(picture_set.faces)
        catalogue = Catalogue.of(
            [*picture_set.faces.names, *gallery.people],
            [*picture_set.faces.images, *gallery.people],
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
            query_seconds=seconds / len(probes),
            notes=(*notes, *model.notes, *tally.notes()),
        )
        return Comparison([result], picture_set.skipped, picture_set.doubts)

    def _run_pairs(
        self, path: str, picture_set: PictureSet, recipe: Recipe, progress: Progress
    ) -> Evaluation:
        pairs, people = picture_set.pairs(path)
        faces = replace(picture_set.faces, names=people.names)
        catalogue = Catalogue.of(faces.names, faces.images, faces.shown)
        rounds = learning_rounds(pairs, catalogue.labels, picture_set.originals, people.known & faces.usable)
        training: list[float] = []
        querying: list[float] = []

        def learn_and_compare(number: int, learnt: Ints, tested: Pairs) -> Floats:
            step, started = _round_progress(progress, "Fold", number, len(rounds)), perf_counter()
            method = fit(Gallery.of(faces, learnt), recipe, step, Watch())[0].method
            training.append(perf_counter() - started)
            started = perf_counter()
            first, second = (method.embed(faces.pixels[each]) for each in (tested.first, tested.second))
            distances = method.compare(first, second)
            querying.append((perf_counter() - started) / (2 * len(tested)))
            return distances

        distances = held_out_distances(pairs, rounds, learn_and_compare)
        setting = _CUT_FROM_PHOTOS if faces.cut.any() else _ON_CROPS
        trials, folds = verify_pairs(pairs, distances, setting)
        notes = picture_set.notes(self.protocol) if people.from_names else []
        notes += people.notes + fold_notes(pairs, folds)
        if len(rounds) > pairs.fold.max() + 1:
            notes.append(
                "too few people are outside a fold, so each pair's model learnt from others within it"
            )
        if self.protocol.strangers:
            notes.append("--strangers has no effect: everyone in a fold is unseen")
        return Evaluation(
            recipe.label,
            self.origin(picture_set),
            catalogue,
            trials,
            pairs=folds,
            threshold=recipe.verify_threshold,
            recipe=recipe,
            train_seconds=float(np.mean(training)),
            query_seconds=float(np.mean(querying)),
            notes=tuple(notes),
        )


def first_pictures(gallery: Gallery, faces: Faces, enrolled: Ints) -> Ints:
    """(people,): for each person of the gallery, the first of their `enrolled` pictures."""
    first = {faces.names[picture]: picture for picture in enrolled[::-1].tolist()}
    return np.array([first[person] for person in gallery.people])


def _test(
    model: Model, faces: Faces, probes: Ints, portraits: Ints, tally: Tally, progress: Progress
) -> float:
    """Add the model's answers to the tally, and return the seconds that answering took."""
    seconds, started = 0.0, perf_counter()
    for block, distances, verdicts in judged(model, faces.pixels[probes], progress):
        seconds += perf_counter() - started
        tally.add(probes[block], portraits, distances, verdicts, model.thresholds.identify)
        started = perf_counter()
    return seconds


def _training_watch(
    gallery: Gallery, faces: Faces, tested: Ints, on_epoch: Callable[[Epoch], None] | None
) -> Watch:
    labels = gallery.labels_of(faces, tested)
    watch = Watch(on_epoch) if on_epoch else Watch()
    if not (known := labels >= 0).any():
        return watch
    return replace(watch, faces=faces.pixels[tested[known]], labels=labels[known])


def _round_progress(progress: Progress, what: str, number: int, total: int) -> Progress:
    """Among several rounds, the bar follows the rounds and not the steps inside them."""
    if total == 1:
        return progress
    return lambda stage, done, of: progress(f"{what} {number + 1} of {total}", number, total)
