"""The faces behind a number."""

from collections.abc import Callable

from textual.app import ComposeResult

from facetui.engine.core.arrays import Ints
from facetui.engine.evaluation.rankings import Rankings
from facetui.engine.evaluation.result import Evaluation
from facetui.engine.recognition.verdicts import Verdict
from facetui.render.document import Tone
from facetui.render.figures import short_path
from facetui.tui.panes.base import Pane, boxed, faces_of, titled, toned
from facetui.tui.session.state import State
from facetui.tui.widgets.faces import FaceGrid, Item


class CloseupPane(Pane):
    def contents(self) -> ComposeResult:
        self.grid = boxed(FaceGrid(min_rows=7, max_rows=24))
        yield self.grid

    def open(
        self,
        title: str,
        count: int,
        item: Callable[[int], Item],
        probe: Callable[[int], int] | None,
        source: Pane,
    ) -> None:
        self._probe, self._source = probe, source
        self._seen, self._run = source.subject(self.state)[0], self.state.run
        titled(self.grid, title).border_subtitle = "enter study this probe  " * bool(probe) + "esc back"
        self.grid.show(count, item)

    def show(self, state: State) -> None:
        """It is filled by `open`."""

    def missing(self, state: State) -> str:
        return ""

    def is_over(self, state: State) -> bool:
        """Its probes are rows of the run that was in hand."""
        is_other_run = self._probe is not None and state.run is not self._run
        return is_other_run or self._source.subject(state)[0] is not self._seen

    def commands(self) -> list[list[str]]:
        return self._source.commands()

    async def on_face_grid_selected(self, event: FaceGrid.Selected) -> None:
        from facetui.tui.panes.recognize import RecognizePane

        if self._probe and isinstance(pane := await self.bench.visit("recognize"), RecognizePane):
            pane.go_to(self._probe(event.index))


async def look_at_probes(pane: Pane, title: str, result: Evaluation, rows: Ints) -> None:
    """Each probe beside the person who came first. Those of the run in hand lead on to Recognize."""
    assert result.rankings is not None
    found, in_hand = result.rankings, result is pane.state.result
    await pane.look(
        f"{title} (each probe, then who came first)",
        len(rows),
        lambda n: probe_item(result, found, int(rows[n])),
        (lambda n: int(rows[n])) if in_hand else None,
    )


def probe_item(result: Evaluation, found: Rankings, row: int) -> Item:
    catalogue, probe, first = result.catalogue, found.probe[row], found.match_pictures[row, 0]
    verdict, rank = Verdict(found.verdict[row]), found.rank[row]
    answer = (
        catalogue.person(first)
        if verdict is Verdict.KNOWN
        else f"{verdict.words} ({catalogue.person(first)})"
    )
    truth = f"rank {rank}" if rank else "stranger"
    tone: Tone = "good" if (verdict is Verdict.KNOWN) == (rank == 1) and rank <= 1 else "bad"
    return faces_of(
        catalogue, [probe, first], f"{short_path(catalogue.images[probe])}, {truth}", toned(answer, tone)
    )
