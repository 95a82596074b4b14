"""Asking a model who is in a picture, or whether it is who it is said to be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from facetui.engine.alignment.located import LocatedFace
from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.progress import Progress, blocks, silent
from facetui.engine.data.folders import Skipped
from facetui.engine.data.samples import Source, source_name
from facetui.engine.detection.boxes import Box
from facetui.engine.embedders.faces import Faces
from facetui.engine.recognition.model import Model
from facetui.engine.recognition.verdicts import Verdict, closest, verdicts_at

PROBES_AT_ONCE = 512


class Match(NamedTuple):
    person: str
    distance: float
    label: int


@dataclass(frozen=True)
class Answer:
    """What a model makes of one face."""

    source: Source = field(repr=False, compare=False)
    image: str
    box: Box | None  # in the upright picture; None where all of it was used
    verdict: Verdict
    matches: list[Match]  # ranked people, whatever the verdict
    threshold: float
    margin: float | None  # from the best distance to the runner-up's
    among: Faces = field(repr=False, compare=False)  # the faces that were answered together,
    row: int = field(repr=False, compare=False)  # and which of them this is

    @property
    def person(self) -> str | None:
        return self.matches[0].person if self.verdict is Verdict.KNOWN else None

    @property
    def face(self) -> Faces:
        """A stack of this face alone."""
        return self.among[self.row : self.row + 1]

    def located(self, model: Model) -> LocatedFace:
        """The face as it should be shown. `model` is the one that answered."""
        return model.extractor.located(self.among, self.row, self.source, self.box)

    def to_json(self) -> dict[str, Any]:
        return {
            "image": self.image,
            "box": self.box and list(self.box),
            "verdict": self.verdict.key,
            "person": self.person,
            "threshold": self.threshold,
            "margin": self.margin,
            "matches": [{"person": match.person, "distance": match.distance} for match in self.matches],
        }


@dataclass(frozen=True)
class Verification:
    image: str
    against: str  # a name or another image
    accepted: bool
    is_face: bool
    distance: float
    threshold: float
    faces: tuple[LocatedFace, LocatedFace]

    @property
    def verdict(self) -> Verdict:
        return Verdict.KNOWN if self.accepted else Verdict.UNKNOWN if self.is_face else Verdict.NOT_A_FACE

    def to_json(self) -> dict[str, Any]:
        shared = {
            key: getattr(self, key) for key in ("image", "against", "accepted", "distance", "threshold")
        }
        return {**shared, "verdict": self.verdict.key}


def identify(model: Model, faces: Faces, progress: Progress = silent) -> Iterator[tuple[slice, Floats, Ints]]:
    """Block by block: the faces' distances to every person, and their verdicts."""
    model.require_comparable(faces)
    for block in blocks(len(faces), PROBES_AT_ONCE, "Matching faces", progress):
        distances = model.distances(faces[block])
        yield block, distances, verdicts_of(model, faces[block], distances)


def verdicts_of(model: Model, probes: Faces, distances: Floats) -> Ints:
    verdicts = verdicts_at(
        model.thresholds.identify, closest(distances, 2)[1], model.recipe.traits.is_classifier
    )
    verdicts[~model.face_test.passes(probes)] = Verdict.NOT_A_FACE
    return verdicts


def answer(
    model: Model,
    faces: Faces,
    places: Sequence[tuple[Source, Box | None]],
    top: int,
    progress: Progress = silent,
) -> list[Answer]:
    """Answers for faces that the model's extractor made, each with its picture and its box."""
    people, threshold = model.gallery.people, model.thresholds.identify
    answers: list[Answer] = []
    for _, distances, verdicts in identify(model, faces, progress):
        labels, values = (each.tolist() for each in closest(distances, min(max(top, 2), len(people))))
        for verdict, who, how_far in zip(verdicts, labels, values, strict=True):
            matches = [Match(people[label], far, label) for label, far in zip(who, how_far, strict=True)]
            margin = how_far[1] - how_far[0] if len(people) > 1 else None
            source, box = places[row := len(answers)]
            answers.append(
                Answer(
                    source,
                    source_name(source),
                    box,
                    Verdict(verdict),
                    matches[:top],
                    threshold,
                    margin,
                    faces,
                    row,
                )
            )
    return answers


def recognize(
    model: Model, pictures: Sequence[Source], top: int = 5, progress: Progress = silent
) -> tuple[list[Answer], list[Skipped]]:
    """An answer for each face, a picture's main face first; and the pictures that could not be read."""
    faces, places, unread, *_ = model.extractor.extract(pictures, None, progress)
    if faces is None:
        return [], unread
    origins = [(pictures[place.picture], place.box) for place in places]
    return answer(model, faces, origins, top, progress), unread


def verify_name(model: Model, picture: Source, name: str) -> Verification:
    person = model.person(name)
    faces, [probe] = _only_faces(model, [picture])
    distance = float(model.distances(faces)[0, person])
    shown = probe, LocatedFace(model.gallery.portrait(person))
    return _decide(
        model, picture, faces, model.gallery.people[person], shown, distance, model.thresholds.claim
    )


def verify_pair(model: Model, picture: Source, other: Source) -> Verification:
    model.recipe.require_pairs()
    faces, [first, second] = _only_faces(model, [picture, other])
    vectors = model.matcher.projection.project_for_pairs(faces)
    distance = float(model.matcher.projection.compare(vectors[:1], vectors[1:])[0])
    threshold = model.thresholds.claim if model.thresholds.pair is None else model.thresholds.pair
    return _decide(model, picture, faces, source_name(other), (first, second), distance, threshold)


def _only_faces(model: Model, pictures: Sequence[Source]) -> tuple[Faces, list[LocatedFace]]:
    """The one face of each picture."""
    aligned = []
    for picture in pictures:
        (face,) = model.extractor.align(picture, 1)
        if not face.is_main:
            raise FacetuiError(
                f"{source_name(picture)} has several faces and no clear main one; crop it, or use `recognize`"
            )
        aligned.append(face)
    faces = model.extractor.embed(aligned)
    model.require_comparable(faces)
    return faces, [model.extractor.located(faces, n, pictures[n], face.box) for n, face in enumerate(aligned)]


def _decide(
    model: Model,
    picture: Source,
    faces: Faces,
    against: str,
    shown: tuple[LocatedFace, LocatedFace],
    distance: float,
    threshold: float,
) -> Verification:
    is_face = bool(model.face_test.passes(faces).all())
    accepted = is_face and distance <= threshold
    return Verification(source_name(picture), against, accepted, is_face, distance, threshold, shown)
