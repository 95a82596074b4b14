"""The faces behind a number."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from textual.app import ComposeResult
from textual.binding import BindingType

from facetui.api.models import Verdict
from facetui.engine.core.arrays import Flags, Ints
from facetui.render.document import Tone
from facetui.render.figures import distance, short_path
from facetui.tui.host import Closeup
from facetui.tui.panes.base import ZOOM_KEY, Pane, boxed, faces_of, titled, toned
from facetui.tui.session.state import State
from facetui.tui.widgets.cells import path_text
from facetui.tui.widgets.faces import FaceGrid, Item

if TYPE_CHECKING:
    from facetui.engine.evaluation.rankings import Rankings
    from facetui.engine.evaluation.result import Evaluation


class CloseupPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [ZOOM_KEY]

    def contents(self) -> ComposeResult:
        self.grid = boxed(FaceGrid(min_rows=7, max_rows=24))
        yield self.grid

    def open(self, closeup: Closeup) -> None:
        self._closeup = closeup
        keys = "enter study this probe  esc back" if closeup.probe else "esc back"
        titled(self.grid, closeup.title).border_subtitle = keys
        self.grid.show(closeup.size, closeup.item)

    def show(self, state: State) -> None:
        """It is filled by `open`."""

    def empty_message(self, state: State) -> str:
        return ""

    def is_obsolete(self, state: State) -> bool:
        return self._closeup.is_obsolete(state)

    def commands(self) -> list[list[str]]:
        return self._closeup.commands()

    async def on_face_grid_selected(self, event: FaceGrid.Selected) -> None:
        if self._closeup.probe:
            await self.host.show_probe(self._closeup.probe(event.index))
        elif self.faces_in_view():
            await self.host.action_enlarge()


async def open_probes(pane: Pane, title: str, result: Evaluation, rows: Ints) -> None:
    """Each probe beside the person who came first. Those of the run being studied lead on to Recognize."""
    is_studied = result is pane.state.result or result is pane.state.answers
    result = pane.state.as_shown(result)
    assert result.rankings is not None
    found = result.rankings
    await pane.open_closeup(
        f"{title} (each probe, then who came first)",
        len(rows),
        lambda n: probe_item(result, found, int(rows[n])),
        (lambda n: int(rows[n])) if is_studied else None,
    )


async def open_tested(pane: Pane, title: str, result: Evaluation, among: Flags | None = None) -> None:
    """The probes, or the genuine pairs, that have one of these pictures. The worst come first."""
    catalogue, genuine = result.catalogue, result.trials.genuine
    among = np.ones(len(catalogue.labels), bool) if among is None else among
    if (found := result.rankings) is not None:
        worst_first = np.lexsort((-found.rank, found.right))
        await open_probes(pane, title, result, worst_first[among[found.probe[worst_first]]])
        return
    pairs = np.flatnonzero(among[genuine.probe] | among[genuine.reference])
    pairs = pairs[np.argsort(-genuine.distance[pairs], kind="stable")]

    def item(n: int) -> Item:
        first, second = genuine.probe[pairs[n]], genuine.reference[pairs[n]]
        apart = distance(result.trials.sign * float(genuine.distance[pairs[n]]))
        return faces_of(catalogue, [first, second], catalogue.person(first), apart)

    await pane.open_closeup(f"{title} (genuine pairs, the farthest first)", len(pairs), item)


def probe_item(result: Evaluation, found: Rankings, row: int) -> Item:
    catalogue, probe, first = result.catalogue, found.probe[row], found.match_pictures[row, 0]
    verdict, rank = Verdict(found.verdict[row]), found.rank[row]
    answer = (
        catalogue.person(first)
        if verdict is Verdict.KNOWN
        else f"{verdict.words} ({catalogue.person(first)})"
    )
    truth = f"rank {rank}" if rank else "stranger"
    is_right = rank == 1 if verdict is Verdict.KNOWN else rank == 0
    tone: Tone = "good" if is_right else "bad" if verdict is Verdict.KNOWN else "doubt"
    return faces_of(
        catalogue,
        [probe, first],
        path_text(short_path(catalogue.images[probe])) + f", {truth}",
        toned(answer, tone),
    )
