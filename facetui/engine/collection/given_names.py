"""Names that come with the photos: from a list, from their folders, or from a photo's earlier version."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from facetui.engine.collection.space import SURELY_SAME, Space
from facetui.engine.collection.table import FaceTable
from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.paths import absolute
from facetui.engine.core.sampling import evenly
from facetui.engine.data.dataset import Dataset
from facetui.engine.data.labels import members
from facetui.engine.detection.boxes import shared_areas

_ALIKE = 2  # deviations of impostors' similarities
_LEAST_ALIKE = 0.55  # the share of the pairs in one person's folder that reach that
_TWIN = 0.7  # of a folder's inner similarity: another that comes so close holds the same people
_MOST_NAMES, _MOST_FACES = 200, 12  # that are looked at
_SAME_FACE = 0.3  # of the larger box, that two detectors' boxes for one face share


def given_names(table: FaceTable, dataset: Dataset, *, trusted: bool) -> dict[int, str]:
    """The data set's names, by the table's rows.

    A folder may as well be an event or a year. So unless the names are stated or `trusted`, they count only
    if the faces bear them out.
    """
    photos = members(table.photos)
    rows_of = {absolute(table.image(rows[0])): rows for rows in photos if len(rows)}
    names: dict[int, str] = {}
    candidates: defaultdict[str, list[Ints]] = defaultdict(list)
    for sample in dataset.samples:
        rows = rows_of.get(absolute(sample.path))
        if rows is None or not sample.person:
            continue
        if sample.box is None:
            candidates[sample.person].append(rows)
        elif (same := matching_box(table.boxes[rows], np.array(sample.box))) is not None:
            names[int(rows[same])] = sample.person
    is_trusted = trusted or dataset.has_stated_names
    repeated = [np.array([rows[0] for rows in theirs]) for theirs in candidates.values() if len(theirs) > 1]
    if not is_trusted and len(repeated) < 2:
        return {}
    space = Space.fit(table.embeddings, table.recipe)
    if not is_trusted and not _are_people(table.embeddings, repeated, space):
        return {}
    for name, theirs in candidates.items():
        names |= dict.fromkeys(_own_faces(table.embeddings, theirs, space), name)
    return names


def same_faces(old: Floats, new: Floats, space: Space) -> list[tuple[int, int]]:
    """Between two versions of a photo, by their embeddings: the pairs that are surely one face."""
    table = space.vectors(old) @ space.vectors(new).T
    return [
        (row, column)
        for row, column in enumerate(table.argmax(axis=1).tolist())
        if table[:, column].argmax() == row and table[row, column] >= space.similarity(SURELY_SAME)
    ]


def matching_box(boxes: Ints, box: Ints) -> int | None:
    """Which of (n, 4) is around the same face as `box`, if any is."""
    if not len(boxes):
        return None
    shared = shared_areas(box.astype(float), boxes.astype(float))
    shares = shared / np.maximum(boxes[:, 2] * boxes[:, 3], box[2] * box[3])
    return int(shares.argmax()) if shares.max() >= _SAME_FACE else None


def _are_people(embeddings: Floats, folders: Sequence[Ints], space: Space) -> bool:
    """Whether most of them each hold one person, whom no other holds."""
    chosen = [folders[each] for each in evenly(np.arange(len(folders)), _MOST_NAMES)]
    faces = [space.vectors(embeddings[evenly(rows, _MOST_FACES)]) for rows in chosen]
    inner = [(each @ each.T)[np.triu_indices(len(each), 1)] - space.impostors.mean for each in faces]
    is_one_person = np.array(
        [np.mean(each >= _ALIKE * space.impostors.stdev) > _LEAST_ALIKE for each in inner]
    )
    means = np.array([each.mean(axis=0) for each in faces])
    across = means @ means.T - space.impostors.mean
    np.fill_diagonal(across, -np.inf)
    has_twin = across.max(axis=1) >= _TWIN * np.array([each.mean() for each in inner])
    return bool(np.mean(is_one_person & ~has_twin) > 0.5)


def _own_faces(embeddings: Floats, photos: Sequence[Ints], space: Space) -> list[int]:
    """A row for each of one person's photos: its main face, unless only another matches the rest."""
    own = [int(rows[0]) for rows in photos]
    if len(photos) < 2 or all(len(rows) == 1 for rows in photos):
        return own
    mains = space.vectors(embeddings[own])
    for place, rows in enumerate(photos):
        if len(rows) > 1:
            others = (mains.sum(axis=0) - mains[place]) / (len(mains) - 1)
            scores = space.vectors(embeddings[rows]) @ others
            if scores[0] < space.similarity(_ALIKE) and scores.max() >= space.similarity(2 * _ALIKE):
                own[place] = int(rows[scores.argmax()])
    return own
