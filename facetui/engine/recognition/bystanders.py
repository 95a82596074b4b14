"""Which face of a labelled photo is its person's, when there are several."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.sampling import evenly
from facetui.engine.detection.boxes import Box
from facetui.engine.embedders.extraction import embedded_again
from facetui.engine.embedders.faces import ChainedFaces, Faces
from facetui.engine.embedders.interface import Embedder
from facetui.engine.embedders.registry import open_registered
from facetui.engine.recognition.gallery import Gallery, arranged
from facetui.engine.recognition.projections.base import Training
from facetui.engine.recognition.projections.registry import fit_projection
from facetui.engine.recognition.recipe import Recipe

_CLEARLY_NEARER = 0.85  # a candidate's distance to the person, over the main face's
_OTHER_FACES = 300  # of people who are not in question, to learn from; more would only cost time


class Candidates(NamedTuple):
    """The sizeable faces that are not the main one of their pictures."""

    faces: Faces
    rows: Ints  # (faces,) the main face of each one's picture
    boxes: list[Box]
    images: list[str]

    def shifted(self, offset: int) -> "Candidates":
        """For main faces that now come after `offset` others."""
        return self._replace(rows=self.rows + offset)


def joined(parts: Sequence[Candidates]) -> Candidates | None:
    if not parts:
        return None
    return Candidates(
        Faces.joined([part.faces for part in parts]),
        np.concatenate([part.rows for part in parts]),
        [box for part in parts for box in part.boxes],
        [image for part in parts for image in part.images],
    )


def gallery_of(
    faces: Faces | ChainedFaces,
    names: Sequence[str],
    candidates: Candidates | None,
    recipe: Recipe,
    embedder: Embedder,
    chosen: Ints | None = None,
) -> tuple[Gallery, dict[str, str]]:
    """As `Gallery.of`, but a candidate replaces its main face if it clearly matches the person better.

    Only the `chosen` pictures and their names are used. Each replacement has a note, under its image.
    """
    chosen = np.arange(len(faces)) if chosen is None else chosen
    winners = [] if candidates is None else _winners(faces, names, candidates, recipe, embedder, chosen)
    if candidates is None or not winners:
        return Gallery.of(faces, names, chosen), {}
    kept = np.setdiff1d(chosen, candidates.rows[winners])
    people = [names[row] for row in candidates.rows[winners].tolist()]
    notes = {}
    for each, person in zip(winners, people, strict=True):
        image, box = candidates.images[each], candidates.boxes[each]
        notes[image] = (
            f"{image}: the face at {box.x},{box.y} was enrolled and not the main one, "
            f"since it matches the other pictures of {person}"
        )
    everything = ChainedFaces(faces, candidates.faces[np.array(winners)])
    return Gallery.of(
        everything, [*names, *people], np.concatenate([kept, np.arange(len(faces), len(everything))])
    ), notes


def _winners(
    faces: Faces | ChainedFaces,
    names: Sequence[str],
    candidates: Candidates,
    recipe: Recipe,
    embedder: Embedder,
    chosen: Ints,
) -> list[int]:
    """The candidates that are to be enrolled, at most one for a picture."""
    alone = np.setdiff1d(chosen[faces.usable[chosen]], candidates.rows)
    known = {names[row] for row in alone.tolist()}
    in_play = np.flatnonzero(np.isin(candidates.rows, chosen) & candidates.faces.usable)
    in_play = in_play[np.array([names[row] in known for row in candidates.rows[in_play].tolist()], bool)]
    if not len(in_play):
        return []
    rows = candidates.rows[in_play]
    people = [names[row] for row in rows.tolist()]
    alone, concerned = arranged(faces, names, alone)[2], set(people)
    is_concerned = np.array([names[row] in concerned for row in alone.tolist()])
    gallery = Gallery.of(
        faces, names, np.concatenate([alone[is_concerned], evenly(alone[~is_concerned], _OTHER_FACES)])
    )
    probes = Faces.joined([faces[rows], candidates.faces[in_play]])
    of_main, of_candidate = np.split(_distances(gallery, probes, recipe, embedder), 2)
    own = np.arange(len(rows)), gallery.labels_of(people)
    wins = (of_candidate.argmin(axis=1) == own[1]) & (of_candidate[own] < _CLEARLY_NEARER * of_main[own])
    best: dict[int, int] = {}
    for each in np.argsort(of_candidate[own], kind="stable").tolist():
        if wins[each]:
            best.setdefault(int(rows[each]), int(in_play[each]))
    return sorted(best.values())


def _distances(gallery: Gallery, probes: Faces, recipe: Recipe, embedder: Embedder) -> Floats:
    """(probes, people): by a network's own matcher, and by `gradient`'s for every method of grey faces."""
    enrolled = gallery.enrolled
    if embedder.colour is None:
        default = replace(Recipe(), size=recipe.size)
        if recipe.embedder_key != default.embedder_key:
            gradients = open_registered("gradients", default)
            enrolled, probes = (embedded_again(each, gradients)[0] for each in (enrolled, probes))
        recipe = default
    return fit_projection(Training(recipe, enrolled, gallery.labels)).matcher.distances(probes)
