"""The protocol: which pictures are enrolled and which are tested."""

from dataclasses import dataclass

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.settings import FLAG, Kind, Settings, as_text, option, whole
from facetui.engine.evaluation.conditions import WHERE

_PICTURE = whole(1, 1_000_000)
_PICTURES = Kind(
    "N,N...",
    "picture numbers from 1, like 1,3,4",
    lambda text: tuple(sorted({_PICTURE.parse(number) for number in text.split(",")})),
)
_CHOOSING = ("--test", "--per-person", "--enroll-where", "--test-where")


@dataclass(frozen=True)
class Protocol(Settings):
    test: str | None = option(None, Kind("DATASET", "a path", str), "Enrol everything, and test on this.")
    folds: int | None = option(None, whole(2, 1000), "Test each picture once, in this many folds.")
    per_person: int | None = option(None, _PICTURE, "Enrol this many pictures of each person; test the rest.")
    repeats: int = option(1, whole(1, 1000), "Draw the split this many times, and pool the results.")
    leave_one_out: bool = option(False, FLAG, "Test each picture against all the others.")
    pairs: str | None = option(None, Kind("FILE", "a path", str), "Verify these pairs, by LFW's rule.")
    enroll_pictures: tuple[int, ...] | None = option(None, _PICTURES, "Enrol these pictures of each person.")
    test_pictures: tuple[int, ...] | None = option(None, _PICTURES, "Test these pictures of each person.")
    enroll_where: str | None = option(None, WHERE, "Enrol only pictures with these attributes.")
    test_where: str | None = option(None, WHERE, "Test only pictures with these attributes.")
    closed_set: bool = option(False, FLAG, "Always name the best match, as if there were no threshold.")
    strangers: int = option(0, whole(0, 1_000_000), "Keep this many people out, to be turned away.")

    def __post_init__(self) -> None:
        super().__post_init__()
        given = [
            each.flag for each, _ in self.changes() if each.name not in ("repeats", "strangers", "closed_set")
        ]
        if self.closed_set and self.strangers:
            raise FacetuiError("a closed set has no strangers; leave out --closed-set or --strangers")
        # These choose pictures for the two sides, and can go together.
        choosing = [flag for flag in given if flag in _CHOOSING]
        given = [flag for flag in given if flag not in choosing[1:]]
        if self.enroll_pictures and self.test_pictures:
            given.remove("--test-pictures")
            if both := set(self.enroll_pictures) & set(self.test_pictures):
                raise FacetuiError(f"picture {min(both)} cannot be both enrolled and tested")
        if len(given) > 1:
            raise FacetuiError(f"{given[0]} and {given[1]} are different protocols; choose one")
        is_random = (
            given in ([], ["--folds"])
            or self.per_person
            or (self.strangers and not self.pairs)
            or (self.enroll_where and self.test_where and not self.test)
        )
        if self.repeats > 1 and not is_random:
            raise FacetuiError(f"{given[0]} gives the same split every time; leave out --repeats")

    @property
    def chooses_by_attribute(self) -> bool:
        return bool(self.enroll_where or self.test_where)

    def __str__(self) -> str:
        parts = [self._name()] if self.test or self.per_person or not self.chooses_by_attribute else []
        if self.test and self.per_person:
            parts.append(f"{self.per_person} enrolled per person")
        if self.enroll_where:
            parts.append(f"enrolled where {self.enroll_where}")
        if self.test_where:
            parts.append(f"tested where {self.test_where}")
        if self.closed_set:
            parts.append("closed set")
        if self.strangers and not self.pairs:
            parts.append(f"{self.strangers} held out as strangers")
        if self.repeats > 1:
            parts.append(f"{self.repeats} repeats")
        return ", ".join(parts)

    def _name(self) -> str:
        if self.test:
            return f"separate test set {self.test}"
        if self.folds:
            return f"{self.folds} folds"
        if self.per_person:
            return f"{self.per_person} enrolled per person"
        if self.leave_one_out:
            return "leave-one-out"
        if self.pairs:
            return f"pairs from {self.pairs}"
        if self.enroll_pictures or self.test_pictures:
            enrolled, tested = (
                f"pictures {as_text(numbers)}" if numbers else "the rest"
                for numbers in (self.enroll_pictures, self.test_pictures)
            )
            return f"{enrolled} enrolled, {tested} tested"
        return "half of each person's pictures enrolled"
