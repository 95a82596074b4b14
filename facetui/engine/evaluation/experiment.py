"""A data set and a protocol, ready to try any number of recipes on the same splits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from time import perf_counter

import numpy as np

from facetui.engine.alignment.located import LocatedFace
from facetui.engine.core.arrays import Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress, prefixed, round_progress, silent
from facetui.engine.data.dataset import Dataset
from facetui.engine.data.duplicates import copies_among
from facetui.engine.data.embeddings import Embeddings
from facetui.engine.evaluation.attributes import MEASURED
from facetui.engine.evaluation.breakdown import common_threshold
from facetui.engine.evaluation.catalogue import Catalogue
from facetui.engine.evaluation.comparison import Comparison
from facetui.engine.evaluation.degradations import Degradation
from facetui.engine.evaluation.leaving_out import AllButItself, folds_note, learning_folds
from facetui.engine.evaluation.matching_paths import vectors_of
from facetui.engine.evaluation.of_embeddings import evaluate_paired_vectors, evaluate_vectors
from facetui.engine.evaluation.of_pairs import evaluate_pairs
from facetui.engine.evaluation.picture_set import PictureSet
from facetui.engine.evaluation.pictures_cache import PicturesCache
from facetui.engine.evaluation.probe_set import ProbeSet
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.evaluation.result import Evaluation, Origin
from facetui.engine.evaluation.splits import Split, make_splits, overlap_notes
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

    @property
    def attribute_names(self) -> list[str]:
        """Known before any picture is read."""
        samples = (*self.dataset.samples, *(self.test.samples if self.test else ()))
        return list(dict.fromkeys([*(name for each in samples for name in each.attributes), *MEASURED]))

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

    def compare(
        self,
        recipes: Sequence[Recipe],
        progress: Progress = silent,
        degradations: Sequence[Degradation] = (),
        embeddings: Sequence[Embeddings] = (),
        thresholds: Recipe | None = None,
    ) -> Comparison:
        """Each recipe, on plain and on degraded pictures; then the `embeddings`, at these `thresholds`."""
        results, picture_set = {}, None
        for recipe in sorted(recipes, key=lambda each: str(each.alignment_key)):  # each is decoded once
            step = prefixed(progress, recipe.label) if recipes[1:] else progress
            results[recipe] = self.run_degraded(recipe, degradations, step)
            picture_set = self.picture_set(recipe)
        picture_set = picture_set or self.picture_set(Recipe(method="ssd"), progress)  # the quickest to read
        ready_made = [
            self._run_embeddings(each, thresholds or Recipe(), picture_set, progress) for each in embeddings
        ]
        return Comparison(
            [*(result for recipe in recipes for result in results[recipe]), *ready_made],
            picture_set.skipped,
            picture_set.doubts,
            picture_set.cropped,
        )

    def run(
        self, recipe: Recipe, progress: Progress = silent, on_epoch: Callable[[Epoch], None] | None = None
    ) -> Evaluation:
        return self.run_degraded(recipe, (), progress, on_epoch)[0]

    def run_degraded(
        self,
        recipe: Recipe,
        degradations: Sequence[Degradation],
        progress: Progress = silent,
        on_epoch: Callable[[Epoch], None] | None = None,
    ) -> list[Evaluation]:
        """A result for the pictures as they are, and one for each degradation. Each split is learnt once."""
        if self.protocol.pairs:
            recipe.require_pairs()
        picture_set = self.picture_set(recipe, progress)
        if self.protocol.pairs:
            origin = self.origin(picture_set)
            results = [
                evaluate_pairs(picture_set, self.protocol, recipe, origin, _for(each, progress), each)
                for each in (None, *degradations)
            ]
        else:
            results = self._run_splits(picture_set, recipe, degradations, progress, on_epoch)
        return self._finished(results, picture_set)

    def check(
        self, model: Model, progress: Progress = silent, degradations: Sequence[Degradation] = ()
    ) -> Comparison:
        """Test a finished model on those pictures of the test set, or data set, that it has not enrolled."""
        picture_set = self._pictures.for_model(model, progress)
        gallery, count = model.gallery, len(picture_set.faces)
        probes = np.flatnonzero(~gallery.holds(picture_set.faces))
        if not len(probes):
            source = (self.test or self.dataset).source
            raise FacetuiError(f"the model has enrolled every picture of {source}; test it on other pictures")
        copies = copies_among(
            picture_set.faces.pixels[probes], gallery.faces, picture_set.faces.cut[probes], progress
        )
        notes = overlap_notes(int(copies.sum()))
        if len(probes) < count:
            notes.append(f"pictures identical to an enrolled one were left out: {count - len(probes):,}")

        def enrolled_face(person: int) -> LocatedFace:
            """From a picture of the data set, if the model has enrolled one of that person."""
            held = np.isin(picture_set.faces.ids, gallery.enrolled.ids[gallery.rows_of(person)])
            return (
                picture_set.face(int(held.argmax())) if held.any() else LocatedFace(gallery.portrait(person))
            )

        catalogue = Catalogue.of(
            [*picture_set.names, *gallery.people],
            [*picture_set.images, *gallery.people],
            lambda n: picture_set.face(n) if n < count else enrolled_face(n - count),
            picture_set.attributes.taken(np.r_[np.arange(count), np.full(len(gallery.people), -1)]),
        )
        protocol = "a given model, on pictures it has not enrolled" + (
            ", closed set" if self.protocol.closed_set else ""
        )
        origin = self.origin(picture_set)._replace(protocol=protocol, seed=None)
        results = []
        for each in (None, *degradations):
            version = ProbeSet(picture_set, catalogue, [probes], each, _for(each, progress))
            version.test(model, probes, count + np.arange(len(gallery.people)), progress)
            results.append(version.result(model, origin, (*notes, *model.notes), model.thresholds.claim))
        return Comparison(self._finished(results, picture_set), picture_set.skipped, picture_set.doubts)

    def _run_splits(
        self,
        picture_set: PictureSet,
        recipe: Recipe,
        degradations: Sequence[Degradation],
        progress: Progress,
        on_epoch: Callable[[Epoch], None] | None,
    ) -> list[Evaluation]:
        faces, names, splits = picture_set.faces, picture_set.names, self.splits(picture_set)
        versions = [
            ProbeSet(
                picture_set,
                picture_set.catalogue,
                [split.tested for split in splits],
                each,
                _for(each, progress),
            )
            for each in (None, *degradations)
        ]
        folds = learning_folds(splits, self.protocol)
        rounds, choices = folds or splits, [folds_note(recipe)] if folds else []
        first, training = None, 0.0
        for number, split in enumerate(rounds):
            step = round_progress(progress, "Split", number, len(rounds))
            started = perf_counter()
            gallery, replaced = picture_set.gallery(recipe, enrolled := split.enrolled)
            choices += replaced
            monitor = _monitor(gallery, picture_set, split.tested, on_epoch) if first is None else None
            model = train(gallery, recipe, picture_set.extractor, step, monitor)
            training += perf_counter() - started + len(gallery.faces) * picture_set.seconds_to_embed
            portraits = first_pictures(gallery, names, enrolled[faces.usable[enrolled]])
            others = (
                AllButItself(model, faces, names, split)
                if folds and not recipe.traits.is_classifier
                else None
            )
            for version in versions:
                version.test(model, split.tested, portraits, step, others)
            first = first or model
        assert first is not None
        notes = (*picture_set.notes(self.protocol), *choices, *first.notes)
        threshold = first.thresholds.claim if len(splits) == 1 else recipe.verify_threshold
        results = [each.result(first, self.origin(picture_set), notes, threshold) for each in versions]
        return [replace(each, train_seconds=training / len(rounds), splits=splits) for each in results]

    def _run_embeddings(
        self, embeddings: Embeddings, thresholds: Recipe, picture_set: PictureSet, progress: Progress
    ) -> Evaluation:
        name, vectors = embeddings.name, vectors_of(embeddings, picture_set.images)
        catalogue, origin, threshold = picture_set.catalogue, self.origin(picture_set), thresholds.threshold
        if self.protocol.pairs:
            result = evaluate_paired_vectors(
                name, vectors, catalogue, origin, *picture_set.pairs(self.protocol.pairs), threshold
            )
        else:
            result = evaluate_vectors(
                name, vectors, catalogue, origin, self.splits(picture_set), threshold, progress
            )
        return self._finished([replace(result, threshold=thresholds.verify_threshold)], picture_set)[0]

    def _finished(self, results: list[Evaluation], picture_set: PictureSet) -> list[Evaluation]:
        """Beside degraded results, the plain one counts its failures to detect too."""
        if results[1:]:
            plain = replace(results[0], undetected=~picture_set.faces.usable)
            threshold = common_threshold(plain)
            results = [plain, *(replace(each, undegraded_threshold=threshold) for each in results[1:])]
        return [each.as_closed_set() for each in results] if self.protocol.closed_set else results


def _for(degradation: Degradation | None, progress: Progress) -> Progress:
    return prefixed(progress, str(degradation)) if degradation else progress


def first_pictures(gallery: Gallery, names: Sequence[str], enrolled: Ints) -> Ints:
    """(people,): for each person of the gallery, the first of their `enrolled` pictures."""
    first = {names[picture]: picture for picture in enrolled[::-1].tolist()}
    return np.array([first[person] for person in gallery.people])


def _monitor(
    gallery: Gallery, picture_set: PictureSet, tested: Ints, on_epoch: Callable[[Epoch], None] | None
) -> Monitor:
    """Shows a method that learns step by step its error on the enrolled people's test pictures."""
    monitor = Monitor(on_epoch) if on_epoch else Monitor()
    labels = gallery.labels_of([picture_set.names[each] for each in tested.tolist()])
    if not (known := labels >= 0).any():
        return monitor
    return replace(monitor, faces=lambda: picture_set.faces[tested[known]], labels=labels[known])
