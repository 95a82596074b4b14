"""Asking a model who is in a picture, or whether it is who it is said to be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from facetui.engine.alignment.faces import is_flat, unsquash
from facetui.engine.alignment.framing import Face
from facetui.engine.alignment.loading import STAGE, read_faces
from facetui.engine.core.arrays import Floats, Ints, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.parallel import parallel_map
from facetui.engine.core.progress import Progress, blocks, silent
from facetui.engine.data.dataset import Skipped
from facetui.engine.data.samples import Source, source_name
from facetui.engine.detection.boxes import Box
from facetui.engine.recognition.model import Model
from facetui.engine.recognition.verdicts import Verdict, closest

_BLOCK = 512


class Match(NamedTuple):
    person: str
    distance: float
    label: int


@dataclass(frozen=True)
class Answer:
    """What a model makes of one face."""

    image: str
    face: Face
    verdict: Verdict
    matches: list[Match]  # ranked people, whatever the verdict
    threshold: float
    margin: float | None  # from the best distance to the runner-up's

    @property
    def person(self) -> str | None:
        return self.matches[0].person if self.verdict is Verdict.KNOWN else None

    @property
    def box(self) -> Box | None:
        return self.face.box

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
    faces: tuple[Pixels, Pixels]  # as they should be shown

    @property
    def verdict(self) -> Verdict:
        return Verdict.KNOWN if self.accepted else Verdict.UNKNOWN if self.is_face else Verdict.NOT_A_FACE

    def to_json(self) -> dict[str, Any]:
        shared = {
            key: getattr(self, key) for key in ("image", "against", "accepted", "distance", "threshold")
        }
        return {**shared, "verdict": self.verdict.key}


def shown(face: Face) -> Pixels:
    return unsquash(face.pixels, face.shape[0] / face.shape[1])


def judged(model: Model, faces: Pixels, progress: Progress = silent) -> Iterator[tuple[slice, Floats, Ints]]:
    """Block by block: the faces' distances to every person, and their verdicts."""
    for block in blocks(len(faces), _BLOCK, "Matching faces", progress):
        probes = faces[block]
        distances = model.method.distances(model.method.embed(probes))
        best, runner_up = closest(distances, 2)[1].astype(float).T
        # A tie is no answer, whichever name happens to come first.
        named = model.method.accepts(best, runner_up, model.thresholds.identify) & (best < runner_up)
        verdicts = np.where(named & ~is_flat(probes), Verdict.KNOWN, Verdict.UNKNOWN)
        if len(rest := np.flatnonzero(verdicts != Verdict.KNOWN)):
            verdicts[rest[~model.face_test.passes(probes[rest], model.space)]] = Verdict.NOT_A_FACE
        yield block, distances, verdicts


def answer(
    model: Model, faces: Sequence[tuple[str, Face]], top: int, progress: Progress = silent
) -> list[Answer]:
    """Answers for faces that are framed already, each with the name of its image."""
    people, threshold, answers = model.gallery.people, model.thresholds.identify, []
    for block, distances, verdicts in judged(model, np.array([face.pixels for _, face in faces]), progress):
        labels, values = (each.tolist() for each in closest(distances, min(max(top, 2), len(people))))
        for (image, face), verdict, who, how_far in zip(faces[block], verdicts, labels, values, strict=True):
            matches = [Match(people[label], far, label) for label, far in zip(who, how_far, strict=True)]
            margin = how_far[1] - how_far[0] if len(people) > 1 else None
            answers.append(Answer(image, face, Verdict(verdict), matches[:top], threshold, margin))
    return answers


def recognize(
    model: Model, pictures: Sequence[Source], top: int = 5, progress: Progress = silent
) -> tuple[list[Answer], list[Skipped]]:
    """An answer for each face, a picture's main face first; and the pictures that could not be read."""
    faces, skipped = [], []
    read = parallel_map(partial(read_faces, model.framing, None), pictures, STAGE, progress)
    for source, found in zip(pictures, read, strict=True):
        if isinstance(found, Skipped):
            skipped.append(found)
        else:
            faces += [(source_name(source), face) for face in found]
    return answer(model, faces, top, progress), skipped


def verify_name(model: Model, picture: Source, name: str) -> Verification:
    person = model.person(name)
    face = _only_face(model, picture)
    distance = model.method.distances(model.method.embed(face.pixels[None]))[0, person]
    against = model.gallery.people[person], model.gallery.portrait(person)
    return _decide(model, picture, [face], *against, float(distance), model.thresholds.claim)


def verify_pair(model: Model, picture: Source, other: Source) -> Verification:
    faces = [_only_face(model, each) for each in (picture, other)]
    vectors = model.method.embed(np.array([face.pixels for face in faces]))
    distance = float(model.method.compare(vectors[:1], vectors[1:])[0])
    threshold = model.thresholds.claim if model.thresholds.pair is None else model.thresholds.pair
    return _decide(model, picture, faces, source_name(other), shown(faces[1]), distance, threshold)


def _only_face(model: Model, picture: Source) -> Face:
    (face,) = model.framing.faces(picture, 1)
    if not face.is_main:
        raise FacetuiError(
            f"{source_name(picture)} has several faces and no clear main one; crop it, or use `recognize`"
        )
    return face


def _decide(
    model: Model,
    picture: Source,
    faces: list[Face],
    against: str,
    look: Pixels,
    distance: float,
    threshold: float,
) -> Verification:
    is_face = bool(model.face_test.passes(np.array([face.pixels for face in faces]), model.space).all())
    accepted = is_face and distance <= threshold
    return Verification(
        source_name(picture), against, accepted, is_face, distance, threshold, (shown(faces[0]), look)
    )
