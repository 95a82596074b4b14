"""What is in a data set, and what may be wrong with it."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from facetui.engine.collection.label_errors import (
    UNKNOWN,
    LabelErrors,
    Trial,
    TwoNames,
    TwoPeople,
    WrongLabel,
    find_label_errors,
    try_planted_errors,
)
from facetui.engine.collection.space import Space
from facetui.engine.core.arrays import Ints, unit_length
from facetui.engine.core.progress import Progress, blocks, silent
from facetui.engine.data.dataset import Dataset
from facetui.engine.data.duplicates import NearDuplicate
from facetui.engine.data.labels import members
from facetui.engine.embedders.faces import Faces
from facetui.engine.evaluation.picture_set import PictureSet
from facetui.engine.recognition.projections.base import Projection, Training
from facetui.engine.recognition.projections.registry import projection_class
from facetui.engine.recognition.recipe import Recipe

_PARTS = 3


class Finding(NamedTuple):
    """Pictures whose name is in doubt. All are indices into the faces."""

    pictures: list[int]
    own_picture: int  # another with their name; or one of them, if they are all that it has
    lookalike: int | None  # a picture of the person whom they seem to show; None if nobody here

    @property
    def shown(self) -> list[int]:
        """One of them, beside their person and beside whom they look like."""
        return list(dict.fromkeys(each for each in (self.pictures[0], *self[1:]) if each is not None))


@dataclass(frozen=True)
class Audit:
    """Pictures are indices into `faces`."""

    dataset: Dataset
    picture_set: PictureSet
    method: str
    duplicates: list[list[int]]
    near_duplicates: list[NearDuplicate] = field(default_factory=list)
    suspects: list[Finding] = field(default_factory=list)  # single pictures with a wrong label
    two_names: list[Finding] = field(default_factory=list)  # all the pictures of one of the names
    two_people: list[Finding] = field(default_factory=list)  # the pictures of one of the people
    trial: Trial = field(default=Trial(0, 0))

    @property
    def faces(self) -> Faces:
        return self.picture_set.faces

    @property
    def counts(self) -> dict[str, int]:
        return dict(Counter(self.picture_set.names))

    @property
    def sizes(self) -> dict[str, int]:
        """Of the pictures, or of their faces if they are photos; the commonest first."""
        return dict(
            Counter(f"{width}x{height}" for width, height in self.faces.shapes.tolist()).most_common()
        )

    @property
    def notes(self) -> list[str]:
        return [*self.dataset.notes, *self.picture_set.extractor.aligner.notes]

    def names_in(self, finding: Finding) -> tuple[str, str | None]:
        """The name that its pictures have, and the one that they should have."""
        names = self.picture_set.names
        return names[finding.own_picture], None if finding.lookalike is None else names[finding.lookalike]

    def to_json(self) -> dict[str, Any]:
        images = self.picture_set.images

        def named(finding: Finding) -> dict[str, str | None]:
            return dict(zip(("person", "looks_like"), self.names_in(finding), strict=True))

        return {
            "people": self.counts,
            "images": len(images),
            "sizes": self.sizes,
            "photos": self.picture_set.cropped,
            "skipped": [each._asdict() for each in self.picture_set.skipped],
            "doubts": [each._asdict() for each in self.picture_set.doubts],
            "duplicates": [[images[picture] for picture in group] for group in self.duplicates],
            "near_duplicates": [
                {"images": [images[first], images[second]], "correlation": correlation}
                for first, second, correlation in self.near_duplicates
            ],
            "likely_wrong_labels": [
                {"image": images[each.pictures[0]], **named(each)} for each in self.suspects
            ],
            "one_person_two_names": [named(each) for each in self.two_names],
            "two_people_one_name": [
                {"images": [images[picture] for picture in each.pictures], **named(each)}
                for each in self.two_people
            ],
            "audit": {"method": self.method, **self.trial._asdict()},
            "notes": self.notes,
        }


def audit(
    picture_set: PictureSet, recipe: Recipe, *, quick: bool = False, progress: Progress = silent
) -> Audit:
    """`recipe` made the faces. `quick` leaves out the search for near-duplicates and wrong labels."""
    groups = defaultdict(list)
    for picture, original in enumerate(picture_set.identical.tolist()):
        groups[original].append(picture)
    duplicates = [group for group in groups.values() if group[1:]]
    result = Audit(picture_set.parts[0].dataset, picture_set, recipe.method, duplicates)
    if quick:
        return result
    result = replace(result, near_duplicates=picture_set.near_duplicates)
    # A copy would vouch for its original's label.
    pictures = np.unique(picture_set.originals)
    pictures = pictures[picture_set.faces.usable[pictures]]
    if not len(pictures):
        return result
    labels = np.unique(picture_set.catalogue.labels[pictures], return_inverse=True)[1]
    find = _error_finder(picture_set.faces[pictures], recipe, progress)
    errors, rows_of = find(labels), members(labels)
    doubted = {each.row for each in errors.wrong_labels} | {
        row for each in errors.two_people for row in each.rows
    }

    def typical(label: int) -> int:
        return int(pictures[next((row for row in rows_of[label] if row not in doubted), rows_of[label][0])])

    def photos_of(label: int) -> set[str]:
        """Two names that share one are two people."""
        return {picture_set.images[picture] for picture in pictures[rows_of[label]].tolist()}

    def finding(rows: Ints, other: int) -> Finding:
        return Finding(
            pictures[rows].tolist(), typical(labels[rows[0]]), None if other == UNKNOWN else typical(other)
        )

    return replace(
        result,
        suspects=[finding(np.array([row]), label) for row, label, _ in errors.wrong_labels],
        two_names=[
            finding(rows_of[label], into)
            for label, into in errors.two_names
            if photos_of(label).isdisjoint(photos_of(into))
        ],
        two_people=[finding(rows, other) for _, rows, other in errors.two_people],
        trial=try_planted_errors(labels, find, errors),
    )


def _error_finder(faces: Faces, recipe: Recipe, progress: Progress) -> Callable[[Ints], LabelErrors]:
    """A network learns nothing from these faces, so it can check them all at once."""
    if recipe.is_own_model or recipe.aligns_by_landmarks:
        space = Space.fit(faces.embeddings, recipe)
        vectors = space.vectors(faces.embeddings)
        return lambda labels: find_label_errors(vectors, labels, space.impostors)
    if recipe.traits.is_classifier:  # it knows nothing of other people, but its face space does
        recipe = replace(recipe, method="eigenfaces")
    return lambda labels: _cross_checked(faces, labels, recipe, progress)


def _cross_checked(faces: Faces, labels: Ints, recipe: Recipe, progress: Progress) -> LabelErrors:
    """Each third of the people in turn teaches the method, which then checks the rest.

    So any two people are compared at least once by a method that has seen neither.
    """
    errors, checks = LabelErrors([], [], []), Counter[int]()
    for third in range(_PARTS):
        progress("Checking labels", third, _PARTS)
        rows = np.flatnonzero(labels % _PARTS != third)
        people, renumbered = np.unique(labels[rows], return_inverse=True)
        if len(people) < 2 or (projection := _learnt(faces, labels, third, recipe)) is None:
            continue
        vectors = np.concatenate(
            [projection.project(faces[rows[block]]) for block in blocks(len(rows), 1024)]
        )
        found = find_label_errors(unit_length(vectors - vectors.mean(axis=0)), renumbered)
        checks.update(people.tolist())
        who = {**dict(enumerate(people.tolist())), UNKNOWN: UNKNOWN}
        errors.wrong_labels.extend(
            WrongLabel(int(rows[row]), who[label], odds) for row, label, odds in found.wrong_labels
        )
        errors.two_names.extend(TwoNames(who[label], who[into]) for label, into in found.two_names)
        errors.two_people.extend(
            TwoPeople(who[label], rows[part], who[other]) for label, part, other in found.two_people
        )
    # One person's two sittings can pass for two people, but seldom in every check.
    splits = Counter(each.label for each in errors.two_people)
    agreed = [each for each in errors.two_people if splits[each.label] == checks[each.label]]
    return errors._replace(two_people=agreed).without_repeats(labels)


def _learnt(faces: Faces, labels: Ints, third: int, recipe: Recipe) -> Projection | None:
    """None if the faces are too few for the method."""
    rows = np.flatnonzero(labels % _PARTS == third)
    if len(rows):
        rows = rows[np.argsort(labels[rows], kind="stable")]
        training = Training(recipe, faces[rows], labels[rows] // _PARTS)
    else:  # with two people, nobody is left to teach, so each face plays a person
        training = Training(recipe, faces, np.arange(len(faces)))
    method = projection_class(recipe)
    return None if method.obstacle(training) else method.fit_for_pairs(training)
