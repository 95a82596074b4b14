"""The result of a recipe on a file of pairs."""

from dataclasses import replace
from time import perf_counter

import numpy as np

from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.progress import Progress, blocks, round_progress
from facetui.engine.data.pairs import Pairs
from facetui.engine.embedders.faces import Faces
from facetui.engine.evaluation.catalogue import Catalogue
from facetui.engine.evaluation.degradations import Degradation
from facetui.engine.evaluation.pairs import held_out_distances, learning_rounds, pair_notes, verify_pairs
from facetui.engine.evaluation.picture_set import PictureSet
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.evaluation.result import Evaluation, Origin
from facetui.engine.recognition.gallery import Gallery
from facetui.engine.recognition.projections.base import Projection, Training
from facetui.engine.recognition.projections.registry import fit_for_pairs, projection_class
from facetui.engine.recognition.recipe import Recipe

_BLOCK = 512


def evaluate_pairs(
    picture_set: PictureSet,
    protocol: Protocol,
    recipe: Recipe,
    origin: Origin,
    progress: Progress,
    degradation: Degradation | None = None,
) -> Evaluation:
    """A `degradation` changes the second picture of each pair."""
    assert protocol.pairs
    (pairs, people), faces = picture_set.pairs(protocol.pairs), picture_set.faces
    catalogue = Catalogue.of(people.names, picture_set.images, picture_set.face, picture_set.attributes)
    compared, all_faces = pairs, faces
    if degradation:
        changed = np.unique(pairs.second)
        altered, face = picture_set.altered(changed, degradation.apply, progress)
        catalogue, all_faces = catalogue.with_versions(changed, face), Faces.joined([faces, altered])
        compared = replace(pairs, second=len(faces) + np.searchsorted(changed, pairs.second))
    notes = (picture_set.notes(protocol) if people.from_names else []) + people.notes
    training: list[float] = []
    querying: list[float] = []

    def compare(projection: Projection, tested: Pairs) -> Floats:
        started, distances = perf_counter(), np.empty(len(tested))
        for block in blocks(len(tested), _BLOCK):
            first, second = (
                projection.project_for_pairs(all_faces[each[block]]) for each in (tested.first, tested.second)
            )
            distances[block] = projection.compare(first, second)
        querying.append((perf_counter() - started) / (2 * len(tested)) + picture_set.seconds_to_embed)
        return distances

    def learn_and_compare(number: int, learnt: Ints, tested: Pairs) -> Floats:
        step, started = round_progress(progress, "Fold", number, len(rounds)), perf_counter()
        gallery = Gallery.of(faces, people.names, learnt)
        projection = fit_for_pairs(Training(recipe, gallery.enrolled, gallery.labels, step))
        training.append(perf_counter() - started + len(learnt) * picture_set.seconds_to_embed)
        return compare(projection, tested)

    if recipe.traits.learns:
        rounds = learning_rounds(
            pairs, catalogue.labels[: len(faces)], picture_set.originals, people.known & faces.usable
        )
        distances = held_out_distances(compared, rounds, learn_and_compare)
        if len(rounds) > pairs.fold.max() + 1:
            notes.append(
                "too few people are outside a fold, so each pair's model learnt from others within it"
            )
    else:
        distances = compare(projection_class(recipe).unfitted(recipe), compared)
    trials, folds = verify_pairs(compared, distances, _lfw_setting(recipe, picture_set))
    notes += pair_notes(pairs, trials, folds)
    if protocol.strangers:
        notes.append("--strangers has no effect: everyone in a fold is unseen")
    return Evaluation(
        recipe.label,
        origin,
        catalogue,
        trials,
        pairs=folds,
        threshold=recipe.verify_threshold,
        recipe=recipe,
        train_seconds=float(np.mean(training)) if training else None,
        query_seconds=float(np.mean(querying)),
        notes=tuple(notes),
        degradation=degradation,
        undetected=~all_faces.usable if degradation else None,
    )


def _lfw_setting(recipe: Recipe, picture_set: PictureSet) -> str:
    """LFW's name for what was learnt. To use people's identities, and not just pairs, is "unrestricted"."""
    if recipe.is_own_model:
        return "nothing was learnt here; a pretrained network's is unrestricted, labelled outside data"
    if picture_set.extractor.embedder.weights_sha256:
        return "unrestricted, labelled outside data: a pretrained network, centred on the other people"
    learnt = (
        "learnt from this data set's other people" if recipe.traits.learns else "only the threshold is learnt"
    )
    if picture_set.faces.cut.any():
        if recipe.traits.projection == "gradient":
            return f"unrestricted, labelled outside data: {learnt}, and from a background model"
        return f"unrestricted, label-free outside data: {learnt}, with a trained detector"
    return f"{'unrestricted' if recipe.traits.learns else 'image-restricted'}, no outside data: {learnt}"
