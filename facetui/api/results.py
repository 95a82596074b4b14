"""What `evaluate` and `scores` return: a comparison that can also draw itself."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Self

from facetui.engine.core.errors import FacetuiError
from facetui.engine.evaluation.attributes import parse_grouping, require_attribute
from facetui.engine.evaluation.breakdown import break_down
from facetui.engine.evaluation.comparison import Comparison, measured_alike
from facetui.engine.evaluation.degradations import KINDS as DEGRADATIONS
from facetui.engine.evaluation.degradations import parse_degradations
from facetui.engine.evaluation.quality import error_against_reject, quality_attribute

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = [
    "DEGRADATIONS",
    "Results",
    "break_down",
    "checked_requests",
    "measured_alike",
    "parse_degradations",
]


class Results(Comparison):
    @classmethod
    def of(cls, comparison: Comparison, by: Sequence[str] = (), quality: str | None = None) -> Self:
        """The break-downs are made now, so that one that cannot be is refused before anything is written."""
        results = [replace(each, by=tuple(by), quality=quality) for each in comparison.results]
        for result in results:
            for request in by:
                break_down(result, request)
            if quality:
                error_against_reject(result, quality)
        return cls(results, comparison.skipped, comparison.doubts, comparison.on_photos)

    def figure(self, name: str = "det") -> "Figure":
        """A plot as a matplotlib figure, by the name that `save_figures` gives its files."""
        from facetui.render.chart import Plot
        from facetui.render.exhibits import exhibits
        from facetui.render.paper import paper_figure

        plots = {each: block for each, block in exhibits(self).items() if isinstance(block, Plot)}
        if name not in plots:
            raise FacetuiError(f"there is no plot {name!r}; there are {', '.join(plots) or 'none'}")
        return paper_figure(plots[name])

    def _repr_html_(self) -> str:
        """Without faces, since a notebook stores what it shows."""
        from facetui.render.document import Portraits
        from facetui.render.report import overview
        from facetui.render.webpage import fragment

        return fragment([block for block in overview(self) if not isinstance(block, Portraits)])

    def __repr__(self) -> str:
        return f"<Results of {', '.join(each.title for each in self.results)}>"


def checked_requests(by: str | Sequence[str], quality: str | None, known: Sequence[str]) -> list[str]:
    """Each break-down that `by` asks for. Commas part attributes, but after a colon they part edges."""
    requests = []
    for text in [by] if isinstance(by, str) else by:
        requests += [text] if text in known or ":" in text else text.split(",")
    for request in requests:
        parse_grouping(request, known)
    if quality:
        require_attribute(quality_attribute(quality)[0], known)
    return list(dict.fromkeys(requests))
