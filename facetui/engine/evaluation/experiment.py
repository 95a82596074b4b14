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
from facetui.engine.evaluation.material import Material, gather
from facetui.engine.evaluation.pairs import fold_notes, held_out_distances, learning_rounds, verify_pairs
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
    _materials: dict[tuple[object, ...], Material] = field(default_factory=dict, repr=False)
    _splits: list[Split] = field(default_factory=list, repr=False)

    def split_by(self, protocol: Protocol, seed: int) -> "Experiment":
        """Another experiment on the same pictures, which need not be decoded again."""
        return replace(self, protocol=protocol, seed=seed, _splits=[])

    def material(self, recipe: Recipe, progress: Progress = silent) -> Material:
        """The pictures as this recipe sees them. The latest are kept, since most recipes see them alike."""
        key = recipe.size, recipe.crop
        if (material := self._materials.get(key)) is None:
            material = gather(self.dataset, self.test, recipe, progress)
            self._materials = {key: material}
        return material

    def splits(self, material: Material) -> list[Split]:
        """Drawn once, so that every recipe meets the same ones."""
        self._splits = self._splits or make_splits(material.pool, self.protocol, self.seed)
        return self._splits

    def origin(self, material: Material) -> Origin:
        return Origin(self.dataset.source, str(self.protocol), self.seed, material.fingerprint)

    def compare(self, recipes: Sequence[Recipe], progress: Progress = silent) -> Comparison:
        results = {}
        for recipe in sorted(recipes, key=lambda each: (each.size, each.crop)):  # each is decoded once
            results[recipe] = self.run(recipe, prefixed(progress, recipe.label) if recipes[1:] else progress)
            material = self.material(recipe)
        return Comparison([results[recipe] for recipe in recipes], material.skipped, material.doubts)

    def run(
        self, recipe: Recipe, progress: Progress = silent, on_epoch: Callable[[Epoch], None] | None = None
    ) -> Evaluation:
        material = self.material(recipe, progress)
        if self.protocol.pairs:
            return self._run_pairs(self.protocol.pairs, material, recipe, progress)
        faces, splits = material.faces, self.splits(material)
        tally = Tally(material.catalogue, sum(len(each.tested) for each in splits) * material.people)
        first, training, querying = None, 0.0, 0.0
        for number, split in enumerate(splits):
            step = _counted(progress, "Split", number, len(splits))
            started = perf_counter()
            gallery = Gallery.of(faces, enrolled := split.enrolled)
            watch = _watch(gallery, faces, split.tested, on_epoch) if first is None else None
            model = train(gallery, recipe, material.cropped, step, watch)
            training += perf_counter() - started
            portraits = first_pictures(gallery, faces, enrolled[faces.usable[enrolled]])
            querying += _test(model, faces, split.tested, portraits, tally, step)
            first = first or model
        assert first is not None
        rankings = tally.rankings()
        notes = (*material.notes(self.protocol), *first.notes, *tally.notes())
        return Evaluation(
            recipe.label,
            self.origin(material),
            material.catalogue,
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
        material = gather(self.test or self.dataset, None, model.recipe, progress, model.framing)
        probes = np.flatnonzero(~model.gallery.holds(material.faces))
        if not len(probes):
            source = (self.test or self.dataset).source
            raise FacetuiError(f"the model has enrolled every picture of {source}; test it on other pictures")
        gallery, count = model.gallery, len(material.faces)
        catalogue = Catalogue.of(
            [*material.faces.names, *gallery.people],
            [*material.faces.images, *gallery.people],
            lambda n: material.faces.shown(n) if n < count else gallery.portrait(n - count),
        )
        tally = Tally(catalogue, len(probes) * len(gallery.people))
        seconds = _test(
            model, material.faces, probes, count + np.arange(len(gallery.people)), tally, progress
        )
        copies = copies_among(
            material.faces.pixels[probes], gallery.faces, material.faces.cut[probes], progress
        )
        notes = overlap_notes(int(copies.sum()))
        if len(probes) < count:
            notes.append(f"pictures identical to an enrolled one were left out: {count - len(probes):,}")
        result = Evaluation(
            model.recipe.label,
            self.origin(material)._replace(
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
        return Comparison([result], material.skipped, material.doubts)

    def _run_pairs(self, path: str, material: Material, recipe: Recipe, progress: Progress) -> Evaluation:
        pairs, people = material.pairs(path)
        faces = replace(material.faces, names=people.names)
        catalogue = Catalogue.of(faces.names, faces.images, faces.shown)
        rounds = learning_rounds(pairs, catalogue.labels, material.originals, people.known & faces.usable)
        training: list[float] = []
        querying: list[float] = []

        def learn_and_compare(number: int, learnt: Ints, tested: Pairs) -> Floats:
            step, started = _counted(progress, "Fold", number, len(rounds)), perf_counter()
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
        notes = material.notes(self.protocol) if people.from_names else []
        notes += people.notes + fold_notes(pairs, folds)
        if len(rounds) > pairs.fold.max() + 1:
            notes.append(
                "too few people are outside a fold, so each pair's model learnt from others within it"
            )
        if self.protocol.strangers:
            notes.append("--strangers has no effect: everyone in a fold is unseen")
        return Evaluation(
            recipe.label,
            self.origin(material),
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


def _watch(gallery: Gallery, faces: Faces, tested: Ints, on_epoch: Callable[[Epoch], None] | None) -> Watch:
    labels = gallery.labels_of(faces, tested)
    watch = Watch(on_epoch) if on_epoch else Watch()
    if not (known := labels >= 0).any():
        return watch
    return replace(watch, faces=faces.pixels[tested[known]], labels=labels[known])


def _counted(progress: Progress, what: str, number: int, total: int) -> Progress:
    """Among several rounds, the bar follows the rounds and not the steps inside them."""
    if total == 1:
        return progress
    return lambda stage, done, of: progress(f"{what} {number + 1} of {total}", number, total)
