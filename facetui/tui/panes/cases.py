"""The probes that Recognize steps through: a run's test pictures, or pictures that the user opened."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from facetui.api.models import Verdict
from facetui.api.previews import LocatedFace
from facetui.engine.core.arrays import Flags, Ints
from facetui.render import figures
from facetui.render.document import Tone
from facetui.render.figures import distance, file_name, short_path
from facetui.render.models import VERDICT_TONES, evidence, outcome

if TYPE_CHECKING:
    from facetui.engine.evaluation.rankings import Rankings
    from facetui.engine.evaluation.result import Evaluation
    from facetui.engine.recognition.answers import Answer
    from facetui.engine.recognition.model import Model


class Candidate(NamedTuple):
    rank: int
    person: str
    distance: str
    face: LocatedFace | None
    tone: Tone


class Case(NamedTuple):
    image: str
    face: LocatedFace | None
    verdict: str
    tone: Tone
    evidence: str
    candidates: list[Candidate]
    truth: Candidate | None = None  # the right answer, if it is known and enrolled


@dataclass(frozen=True)
class TestProbes:
    result: Evaluation
    found: Rankings

    def __len__(self) -> int:
        return len(self.found)

    def row(self, row: int) -> tuple[str, str, Tone]:
        """The picture, a word on how it went, and the tone of that."""
        rank, named = int(self.found.rank[row]), self.found.verdict[row] == Verdict.KNOWN
        image = short_path(self.result.catalogue.images[self.found.probe[row]])
        if rank == 0:
            return (image, "let in", "bad") if named and self.found.has_verdicts else (image, "stranger", "")
        if not named:
            return image, "refused", "doubt"
        return (image, "right", "good") if rank == 1 else (image, "misnamed", "bad")

    def counts(self, rows: Ints) -> list[tuple[str, Tone]]:
        """How many of these probes had each kind of outcome that is not right."""
        found = self.found
        kinds: list[tuple[str, Flags, Tone]] = [("misnamed", found.misnamed, "bad")]
        if np.isfinite(found.threshold).any():
            kinds.append(("refused", found.refused, "doubt"))
        if found.has_verdicts and not found.enrolled.all():
            kinds.append(("strangers let in", found.let_in, "bad"))
        counted = [(np.count_nonzero(flags[rows]), name, tone) for name, flags, tone in kinds]
        return [(f"{count:,} {name}", tone if count else "") for count, name, tone in counted]

    def case(self, row: int, top: int) -> Case:
        found, catalogue, sign = self.found, self.result.catalogue, self.result.trials.sign
        person = catalogue.person(found.probe[row])
        rank, verdict = int(found.rank[row]), Verdict(found.verdict[row])

        def candidate(rank: int, picture: int, value: float) -> Candidate:
            name, is_named = catalogue.person(picture), rank == 1 and verdict is Verdict.KNOWN
            tone: Tone = "good" if name == person else "bad" if is_named else ""
            return Candidate(rank, name, distance(sign * value), catalogue.face(picture), tone)

        matches = found.matches(row)
        candidates = [candidate(n, *match) for n, match in enumerate(matches[:top], 1)]
        truth = candidate(rank, int(found.own_picture[row]), float(found.own_distance[row])) if rank else None
        answer = f"named {candidates[0].person}" if verdict is Verdict.KNOWN else verdict.words
        answer = answer if found.has_verdicts else f"closest to {candidates[0].person}"
        really = (
            f"{person}, who came {'first' if rank == 1 else f'at rank {rank}'}"
            if rank
            else f"{person}, a stranger"
        )
        facts = [f"{self.result.trials.unit} {distance(sign * matches[0][1])}"] if matches else []
        if (threshold := float(found.threshold[row])) < float("inf"):
            facts.append(f"threshold {figures.threshold(sign * threshold)}")
        if matches[1:]:
            facts.append(f"margin {distance(matches[1][1] - matches[0][1])}")
        return Case(
            catalogue.images[found.probe[row]],
            catalogue.face(int(found.probe[row])),
            f"{answer}; it is {really}",
            self.row(row)[2] or "good",
            ", ".join(facts),
            candidates,
            truth,
        )


@dataclass(frozen=True)
class OpenedPictures:
    source: str
    model: Model
    answers: Sequence[Answer]
    enrolled_face: Callable[[int], LocatedFace]  # of a row of its gallery

    def __len__(self) -> int:
        return len(self.answers)

    def row(self, row: int) -> tuple[str, str, Tone]:
        answer = self.answers[row]
        name = file_name(answer.image) if answer.box else short_path(answer.image)
        return name, outcome(answer), VERDICT_TONES[answer.verdict]

    def case(self, row: int, top: int) -> Case:
        answer = self.answers[row]

        def portrait(person: int) -> LocatedFace:
            return self.enrolled_face(self.model.gallery.rows_of(person).start)

        candidates = [
            Candidate(n, person, distance(value), portrait(label), "good" if person == answer.person else "")
            for n, (person, value, label) in enumerate(answer.matches[:top], 1)
        ]
        verdict = f"named {answer.person}" if answer.person else answer.verdict.words
        facts = evidence(answer).removesuffix(" to the runner-up")
        return Case(answer.image, answer.located(self.model), verdict, self.row(row)[2], facts, candidates)
