"""The status line, the tabs and the line of keys: each says as much as its width allows."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.widgets import Static

from facetui.engine.core.text import plain
from facetui.render.figures import counted, people, percent
from facetui.tui.panes import TABS
from facetui.tui.session.runner import Job
from facetui.tui.session.state import State

_BAR = 8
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
    def show_tabs(self, current: str, width: int) -> None:
        """To fit, the tabs lose their padding and all but a last word, and then their names."""
        full, short = list(TABS.values()), [title.split()[-1].capitalize() for title in TABS.values()]
        least = [TABS[name] if name == current else "" for name in TABS]
        for titles, pad in ((full, " "), (short, ""), (least, "")):
            tabs = [
                Content.styled(f"{pad}{n} {title}{pad}", "bold reverse $primary")
                if name == current
                else Content.assemble((f"{pad}{n}", "bold $text-primary"), f" {title}".rstrip() + pad)
                for n, (name, title) in enumerate(zip(TABS, titles, strict=True), 1)
            ]
            if (line := Content(" " * (not pad)).join(tabs)).cell_length <= width:
                break
        self.show(line)

    async def on_click(self, event: events.Click) -> None:
        if numbers := [letter for letter in self._line.plain[: event.x] if letter.isdigit()]:
            await self.run_action(f"app.pane('{list(TABS)[int(numbers[-1]) - 1]}')")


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
    title = Content.styled("facetui  " * (detail == 3), "bold $text-primary")
    if state.data is None:
        name = state.run.label if state.run else " ".join(state.setup.sources) * (not state.problem)
        return title + Content.styled(plain(name) or "no data", "bold")
    material = state.data.material
    counts = [people(material.people), counted(len(material.faces), "image")][:detail]
    name = plain(state.data.experiment.dataset.name)
    return title + Content.assemble((name, "bold"), ": " * bool(counts) + ", ".join(counts))


def _method(state: State, detail: int) -> list[Content]:
    recipe = state.setup.recipe
    return [] if state.external else [Content(recipe.method + f" {recipe.size}" * (detail > 1))]


def _figures(state: State) -> list[Content]:
    if state.run is None or state.is_stale:
        return []
    figures = state.run.figures
    named = {"rank-1": figures["rank1"], "pairs": figures.get("pair_accuracy"), "EER": figures["eer"]}
    parts = [
        Content.assemble(f"{name} ", (percent(rate), "bold"))
        for name, rate in named.items()
        if rate is not None
    ]
    parts += [Content.styled("tuned on test", "$text-warning")] * state.run.tuned
    return [Content("  ").join(parts)] if parts else []


def _activity(state: State, jobs: Sequence[Job]) -> Content:
    if jobs:
        filled = round(jobs[0].share * _BAR)
        return Content.styled(f"{jobs[0].title} {'█' * filled}{'░' * (_BAR - filled)}", "$text-accent")
    if state.is_stale:
        return Content.styled("out of date", "bold $text-warning")
    return Content.styled("ready", "$text-success") if state.run or state.held else Content("no model")
