"""The status line, the tabs and the line of keys: each says as much as its width allows."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.widgets import Static

from facetui.engine.core.text import plain
from facetui.render.figures import counted, people
from facetui.tui.labels import short_method
from facetui.tui.session.runner import Job
from facetui.tui.session.state import State
from facetui.tui.tabs import TABS

_BAR = 8
_HEADLINES = {"rank1": "rank-1", "pair_accuracy": "pairs", "eer": "EER"}
_RULE = Content.styled(" │ ", "dim")


class Key(NamedTuple):
    shown: str
    does: str
    enabled: bool = True


class Bar(Static):
    """One line, repainted only when its text changes."""

    ALLOW_SELECT = False
    _line = Content()

    def show(self, line: Content) -> None:
        if not line.is_same(self._line):
            self._line = line
            self.update(line, layout=False)


class Tabs(Bar):
    _ends: Sequence[int] = ()  # the column after each tab

    def show_tabs(self, current: str, width: int) -> None:
        """To fit, the tabs lose their padding and all but a last word, then spaces, and then names."""
        full, short = list(TABS.values()), [title.split()[-1].capitalize() for title in TABS.values()]
        least = [TABS[name] if name == current else "" for name in TABS]
        for titles, pad, space in ((full, " ", " "), (short, "", " "), (short, "", ""), (least, "", "")):
            tabs = [
                Content.styled(f"{pad}{n}{space}{title}{pad}", "bold reverse $primary")
                if name == current
                else Content.assemble((f"{pad}{n}", "bold $text-primary"), f"{space}{title}{pad}")
                for n, (name, title) in enumerate(zip(TABS, titles, strict=True), 1)
            ]
            gap = Content("" if pad else " ")
            if (line := gap.join(tabs)).cell_length <= width:
                break
        self._ends = list(accumulate(tab.cell_length + gap.cell_length for tab in tabs))
        self.show(line)

    async def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (number := bisect_right(self._ends, offset.x)) < len(self._ends):
            await self.run_action(f"app.pane('{list(TABS)[number]}')")


def status_line(state: State, jobs: Sequence[Job], width: int) -> Content:
    right = _activity(state, jobs)
    for detail in (3, 2, 1, 0):
        parts = [_subject(state, detail), *_method(state, detail), *_figures(state)]
        if (left := _RULE.join(parts)).cell_length + 3 + right.cell_length <= width:
            break
    if jobs and (room := width - left.cell_length - right.cell_length - 4) > 8:
        right += Content.styled(f" {plain(jobs[0].stage)}", "dim").truncate(room, ellipsis=True)
    room = max(width - right.cell_length - 3, 1)
    if left.cell_length > room:  # a long name gives way, and the figures stay
        parts[0] = parts[0].truncate(max(parts[0].cell_length + room - left.cell_length, 8), ellipsis=True)
        while len(parts) > 1 and _RULE.join(parts).cell_length > room:  # then the name goes, and the method
            del parts[0]
        left = _RULE.join(parts).truncate(room, ellipsis=True)
    return left + _RULE + right


def key_line(keys: Iterable[Key], last: Sequence[Key], width: int) -> Content:
    """As many of `keys` as fit, and at the right edge all of `last`."""

    def spelt(key: Key) -> Content:
        if not key.enabled:
            return Content.styled(f"{key.shown} {key.does}", "dim")
        return Content.assemble((key.shown, "bold $text-accent"), f" {key.does}")

    line, end = Content(), Content("  ").join(map(spelt, last))
    for key in keys:
        if (longer := line + spelt(key) + "  ").cell_length + end.cell_length <= width:
            line = longer
    return line.pad_right(max(width - line.cell_length - end.cell_length, 0)) + end


def _subject(state: State, detail: int) -> Content:
    title = Content.styled("facetui  " if detail == 3 else "", "bold $text-primary")
    if state.data is None:
        name = "" if state.problem else " ".join(state.setup.sources)
        return title + Content.styled(plain(state.run.label if state.run else name) or "no data", "bold")
    title += Content.styled(plain(state.data.name), "bold")
    counts = [people(len(state.data.catalogue.people)), counted(len(state.data.faces), "image")][:detail]
    return title + f": {', '.join(counts)}" if counts else title


def _method(state: State, detail: int) -> list[Content]:
    if state.external:
        return []
    recipe = state.setup.recipe
    method = plain(short_method(recipe))
    has_own_size = recipe.is_own_model or recipe.method == "deep"
    return [Content(f"{method} {recipe.size}" if detail > 1 and not has_own_size else method)]


def _figures(state: State) -> list[Content]:
    if (run := state.run) is None or state.is_stale:
        return []
    parts = [
        Content.assemble(f"{name} ", (run.counts.rate(key, rate), "bold"))
        for key, name in _HEADLINES.items()
        if (rate := run.figures.get(key)) is not None
    ]
    if run.tuned:
        parts.append(Content.styled("tuned on test", "$text-warning"))
    return [Content("  ").join(parts)] if parts else []


def _activity(state: State, jobs: Sequence[Job]) -> Content:
    if jobs:
        filled = round(jobs[0].share * _BAR)
        return Content.styled(f"{plain(jobs[0].title)} {'█' * filled}{'░' * (_BAR - filled)}", "$text-accent")
    if state.is_stale:
        return Content.styled("out of date", "bold $text-warning")
    return Content.styled("ready", "$text-success") if state.run or state.active else Content("no model")
