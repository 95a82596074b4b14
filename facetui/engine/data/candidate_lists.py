"""PyEER's CMC files: lines of `query template score`, and a file of the true `query template` pairs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.labels import connected
from facetui.engine.data.names import person_name
from facetui.engine.data.pair_files import split_cells
from facetui.engine.data.score_columns import Columns, read_columns
from facetui.engine.data.score_set import ScoreSet
from facetui.engine.data.table import read_rows, top_rows

_FIELDS = {"query": 0, "template": 1}


def read_candidate_lists(paths: Sequence[str]) -> list[ScoreSet] | None:
    """A score set for each file of scores; None if `paths` are not such files and one of their true pairs."""
    widths = [_width(path) for path in paths] if len(paths) > 1 else []
    if widths.count(2) != 1 or 3 not in widths:
        return None
    truth = paths[widths.index(2)]
    true_pairs = [(row.cell(0), row.cell(1)) for row in split_cells(read_rows(truth))]
    files = [read_columns(path, _FIELDS) for path in paths if path != truth]
    if not all(file.text.keys() == _FIELDS.keys() for file in files):
        return None
    templates = set(files[0].text["template"].names)
    if 2 * sum(template in templates for _, template in true_pairs) < len(true_pairs):
        return None
    return [_score_set(file, true_pairs, truth) for file in files]


def _width(path: str) -> int:
    top = top_rows(path)
    return len(split_cells(top)[-1].cells) if top else 0


def _score_set(file: Columns, true_pairs: list[tuple[str, str]], truth: str) -> ScoreSet:
    """Templates that share a query are one person, who is named after the first of them."""
    queries, templates = file.text["query"], file.text["template"]
    own: dict[str, list[int]] = {query: [] for query in queries.names}
    place = {template: index for index, template in enumerate(templates.names)}
    for query, template in true_pairs:
        if query in own:
            own[query].append(place.setdefault(person_name(template), len(place)))
    person = connected(len(place), ((each[0], other) for each in own.values() for other in each))
    firsts, person = np.unique(person, return_inverse=True)
    names = list(place)
    people = [names[first] for first in firsts]
    real = np.array([person[each[0]] if each else -1 for each in own.values()])
    kept = ~np.isnan(file.score)
    probe, claimed = queries.codes[kept], person[templates.codes[kept]]
    genuine = real[probe] == claimed
    if genuine.all() or not genuine.any():
        share = "all" if genuine.any() else "none"
        raise FacetuiError(f"{share} of the pairs of {file.path} are in {truth}; error rates need both kinds")
    return ScoreSet(
        Path(file.path).stem,
        file.score[kept],
        genuine,
        probe,
        queries.names,
        [people[who] if who >= 0 else f"stranger {query}" for who, query in zip(real, own, strict=True)],
        claimed,
        people,
        notes=(f"took {truth} for the true pairs of {file.path}", *file.notes),
        shortlisted=True,
    )
