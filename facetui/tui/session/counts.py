"""How many trials a figure rests on. That is shown beside it when they are few."""

from typing import TYPE_CHECKING, NamedTuple, Self

from facetui.render.figures import percent

if TYPE_CHECKING:
    from facetui.engine.evaluation.result import Evaluation

FEW = 30
"""With fewer trials than this, one of them moves a rate by more than three points."""


class Counts(NamedTuple):
    """Zero stands for a count that is not known."""

    probes: int = 0  # different pictures of enrolled people
    pairs: int = 0
    genuine: int = 0
    impostor: int = 0

    @classmethod
    def of(cls, result: "Evaluation") -> Self:
        found = result.rankings
        probes = len(set(found.probe[found.enrolled].tolist())) if found else 0
        pairs = len(result.pairs.right) if result.pairs else 0
        return cls(probes, pairs, len(result.trials.genuine), len(result.trials.impostor))

    def rate(self, key: str, value: float | None, brief: bool = False) -> str:
        """A figure of `Evaluation.figures` as a percentage, with its count if that is small."""
        counts, noun = {
            "rank1": ([self.probes], "probe"),
            "pair_accuracy": ([self.pairs], "pair"),
            "eer": ([self.genuine, self.impostor], "trial"),
        }[key]
        if value is None or not 0 < min(counts) < FEW:
            return percent(value)
        number = "+".join(f"{count:,}" for count in counts)
        if brief:
            return f"{percent(value)} of {number}"
        return f"{percent(value)} ({number} {noun if counts == [1] else noun + 's'})"
