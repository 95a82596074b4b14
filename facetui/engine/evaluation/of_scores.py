"""The result of another system's scores."""

from dataclasses import replace

import numpy as np

from facetui.engine.core.arrays import Floats
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import require_memory
from facetui.engine.core.progress import Progress, blocks
from facetui.engine.data.score_set import ScoreSet
from facetui.engine.evaluation.catalogue import Catalogue, faces_at
from facetui.engine.evaluation.fingerprint import fingerprint
from facetui.engine.evaluation.rates import REVERSED_AUC, Rates
from facetui.engine.evaluation.result import Evaluation, Origin
from facetui.engine.evaluation.tally import Tally
from facetui.engine.evaluation.trials import Comparisons, Trials

_BLOCK = 512


def evaluate_scores(scores: ScoreSet, threshold: float | None, progress: Progress) -> Evaluation:
    """`threshold` is a score, as the file has them."""
    sign = 1 if scores.lower_is_alike else -1
    distances, kinds = sign * scores.score, (scores.genuine, ~scores.genuine)
    probes, claimed = scores.probe_names or [], scores.claimed_people or []
    if scores.probe is None or scores.claimed is None:
        catalogue = Catalogue.of([], [])
        genuine, impostor = (Comparisons.anonymous(distances[kind]) for kind in kinds)
    else:
        catalogue = Catalogue.of(
            [*(scores.probe_people or []), *claimed], [*probes, *claimed], faces_at(probes)
        )
        references = len(probes) + scores.claimed
        genuine, impostor = (
            Comparisons(distances[kind], scores.probe[kind], references[kind]) for kind in kinds
        )
    trials = Trials(genuine, impostor, higher_is_alike=sign < 0)
    assert trials.rates is not None  # the reader insists on both kinds
    mark = fingerprint([("genuine", trials.rates.genuine), ("impostor", trials.rates.impostor)])
    result = Evaluation(
        scores.name,
        Origin(scores.name, "the trials of the score file", None, mark),
        catalogue,
        trials,
        threshold=None if threshold is None else sign * threshold,
        notes=(*scores.notes, *_reversal_notes(scores, trials.rates)),
    )
    if scores.probe is None or scores.claimed is None:
        return result
    if not scores.shortlisted and 2 * len(distances) < len(probes) * len(claimed):
        return replace(
            result, notes=(*result.notes, "probes were not scored against everyone, so have no ranks")
        )
    require_memory(9 * len(probes) * len(claimed), "ranking everyone for each probe", "score fewer probes")
    table = np.full((len(probes), len(claimed)), np.inf)  # each probe's least distance to each person
    np.minimum.at(table.reshape(-1), scores.probe * len(claimed) + scores.claimed, distances)
    return _ranked(result, table, scores, progress)


def _reversal_notes(scores: ScoreSet, rates: Rates) -> list[str]:
    problem = (
        f"the scores of {scores.name} look reversed: impostors are more alike than genuine pairs "
        f"(AUC {rates.auc:.3f}); {'leave out' if scores.lower_is_alike else 'add'} --lower-is-alike, "
        "or check which are the genuine ones"
    )
    if rates.auc <= REVERSED_AUC:
        raise FacetuiError(problem)
    return [problem] if rates.auc < 0.5 else []


def _ranked(result: Evaluation, table: Floats, scores: ScoreSet, progress: Progress) -> Evaluation:
    (probes, people), labels = table.shape, result.catalogue.labels
    tally, portraits = Tally(result.catalogue, table.size), probes + np.arange(people)
    # A probe with no genuine score is a stranger's; but one that may have lost it to NaN has no rank at all.
    is_stranger = ~np.isin(labels[:probes], labels[portraits] if scores.lost_genuine else [])
    ranked = np.flatnonzero(is_stranger | (np.bincount(result.trials.genuine.probe, minlength=probes) > 0))
    notes = []
    if gaps := int(np.count_nonzero(table == np.inf)):
        treatment = "count last" if scores.shortlisted else "leave out"
        notes.append(f"ranks {treatment} the comparisons that have no score: {gaps:,}")
    if scores.shortlisted:
        worst = table.max(where=np.isfinite(table), initial=0)
        table[table == np.inf] = 2 * worst + 1
    for block in blocks(len(ranked), _BLOCK, "Ranking", progress):
        tally.add_unjudged(ranked[block], portraits, table[ranked[block]], result.threshold)
    return replace(result, rankings=tally.rankings(), notes=(*result.notes, *notes))
