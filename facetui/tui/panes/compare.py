"""Compare: every run so far, and accuracy against the number of eigenfaces."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Static

from facetui.api.datasets import Comparison
from facetui.engine.core.settings import alternatives
from facetui.engine.recognition.recipe import Recipe
from facetui.render import curves
from facetui.render.chart import Plot
from facetui.render.document import Document
from facetui.render.figures import TITLES, duration, with_interval
from facetui.render.report import sweep_page
from facetui.tui import actions
from facetui.tui.consent import confirmed_recipe
from facetui.tui.labels import short_label, without_middle
from facetui.tui.panes.base import Pane, boxed, lines, toned
from facetui.tui.panes.closeup import open_probes
from facetui.tui.panes.study import ask_break_down, ask_robustness
from facetui.tui.session import jobs
from facetui.tui.session.commands import evaluate_command, sweep_command
from facetui.tui.session.runner import Activity, Lane
from facetui.tui.session.state import Run, State, SweepRun, with_fields
from facetui.tui.widgets.cells import Words
from facetui.tui.widgets.plot import PlotView
from facetui.tui.widgets.prompts import TextPrompt
from facetui.tui.widgets.table import Column, RowTable

_OPTIONS = {option.name: option for option in Recipe.options()}
_COLUMNS = [
    Column("", width=1),
    Column("recipe"),
    *(Column(title, "right") for title in ("rank-1", "EER", "train", "query")),
    Column("note"),
]
_LABEL, _TIMES = 1, (4, 5)  # places in _COLUMNS
_PADDING = 2  # characters around a cell
_LEAST_LABEL = 16  # characters
_FRAME = 3  # columns for the table's border and scroll bar


class Row(NamedTuple):
    run: Run
    of_sweep: bool = False  # a curve's suggested count


class ComparePane(Pane):
    SHOWS_RESULT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "misses", "misses", tooltip="Open the highlighted run's misses"),
        Binding("m", "method", "method", tooltip="Try another method on the same splits"),
        Binding("b", "break_down", "by", tooltip="Break the errors down by an attribute"),
        Binding("r", "robustness", "robust", tooltip="Test on degraded pictures"),
        Binding("w", "sweep", "sweep", tooltip="Sweep the number of eigenfaces and the face size"),
        Binding("a", "adopt", "adopt", tooltip="Adopt the highlighted row's recipe"),
        Binding("d", "next_plot", "plot", tooltip="Show the next plot"),
    ]

    _rows: Sequence[Row] = ()
    _sweep_run: SweepRun | None = None
    _plotted: SweepRun | None = None
    _first_plot = 0

    def contents(self) -> ComposeResult:
        self.table, self.detail = boxed(RowTable(_COLUMNS, id="runs"), "Runs"), Static(id="detail")
        self.plots = [PlotView(), PlotView(), PlotView(id="third")]
        yield from (self.table, self.detail, Horizontal(*self.plots))

    def dependencies(self, state: State) -> Sequence[object]:
        return [state.runs, state.run, state.sweep_run, state.is_stale]

    def empty_message(self, state: State) -> str:
        return "" if state.runs or state.sweep_run else super().empty_message(state)

    def disabled_reason(self, action: str) -> str:
        if action == "method" and self.state.has_embeddings:
            return (
                "That needs one file of embeddings, and no test set"
                if self.state.setup.protocol.test or self.state.setup.sources[1:]
                else ""
            )
        if action in ("break_down", "robustness") and (reason := self.no_results_reason()):
            return reason
        if action in ("method", "sweep", "robustness"):
            return "" if self.state.data else "That needs a data set: press o"
        return super().disabled_reason(action)

    def commands(self) -> list[list[str]]:
        state, row = self.state, self._row
        if row and row.of_sweep and state.sweep_run:
            return [sweep_command(state.sweep_run)]
        return [evaluate_command(state, row.run, "--brief")] if row and not self.empty_message(state) else []

    def report(self, as_seen: bool) -> Document:
        sweep_run = self._sweep_in_view
        return [*super().report(as_seen), *(sweep_page(sweep_run.sweep) if sweep_run else ())]

    def show(self, state: State) -> None:
        before = self._row
        self._rows = rows = [*map(Row, state.runs[::-1]), *_suggestions(state.sweep_run)]
        keys = [(row.run.key, row.of_sweep) for row in rows]
        wanted = (before.run.key, before.of_sweep) if before else state.run and (state.run.key, False)
        if state.sweep_run is not self._sweep_run:
            self._sweep_run, self._first_plot = state.sweep_run, 0
        self._contests = Comparison(state.comparable).contests
        self.table.styles.height = len(rows) + 3
        cursor = keys.index(wanted) if wanted in keys else 0
        self._list(cursor)
        self._show_plots()

    def on_resize(self) -> None:
        if self._rows:
            self._list(self.table.cursor or 0)

    def on_row_table_highlighted(self) -> None:
        if row := self._row:
            self.detail.update(lines(_origin(row.run), self._assessment(row)), layout=False)
        if self._sweep_in_view is not self._plotted:
            self._show_plots()

    async def on_row_table_selected(self) -> None:
        await self.action_misses()

    async def action_misses(self) -> None:
        if not (row := self._row):
            return
        if (result := row.run.result) is None:
            if (
                self.state.data
                and row.run.setup.protocol == self.state.setup.protocol
                and not row.run.model_file
            ):
                await self.host.run_dialogs(partial(self._run_again, row.run.setup.recipe))
            else:
                self.host.say("Only its figures were kept; c shows the command that runs it again")
        elif result.rankings is None:
            self.host.say("These trials rank nobody; their errors are in Verify")
        else:
            await open_probes(self, f"Misses of {result.label}", result, result.rankings.misses())

    async def action_adopt(self) -> None:
        if not (row := self._row):
            return
        if self.state.external:
            self.session.change(with_fields(run=row.run))
        elif row.run is self.state.run and not self.state.is_stale:
            self.host.say("That is the recipe in use")
        elif reason := self.disabled_reason("train"):
            self.host.say(reason, "warning")
        else:
            await self.host.run_dialogs(
                partial(actions.train, self.host, row.run.setup.recipe, is_adopted=True)
            )

    def action_next_plot(self) -> None:
        self._first_plot += 1
        self._show_plots()

    async def action_method(self) -> None:
        async def ask() -> None:
            if method := await actions.ask_method(self.host, "Try which method?"):
                self._try(self._recipe_for(method))

        await self.host.run_dialogs(ask)

    async def action_break_down(self) -> None:
        await self.host.run_dialogs(partial(ask_break_down, self.host))

    async def action_robustness(self) -> None:
        await self.host.run_dialogs(partial(ask_robustness, self.host))

    async def action_sweep(self) -> None:
        await self.host.run_dialogs(self._sweep)

    async def _run_again(self, stored: Recipe) -> None:
        if recipe := await confirmed_recipe(self.host, stored):
            self._try(recipe)
            self.host.say("Only its figures were kept, so it is being run again")

    async def _sweep(self) -> None:
        method = self.state.setup.recipe.method
        recipe = self._recipe_for(method if method in _OPTIONS["components"].methods else "eigenfaces")

        def counts_in(text: str) -> list[int]:
            return [Recipe.of({"components": count}).components or 1 for count in alternatives(text)]

        def recipes_in(sizes: str) -> list[Recipe]:
            return [
                replace(recipe, size=size, components=None, variance=None) for size in alternatives(sizes)
            ]

        title = f"Sweep {recipe.method}: components (FIRST:LAST:STEP)"
        if not (text := await self.host.ask(TextPrompt(title, "1:50", check=counts_in))):
            return
        prompt = TextPrompt("Face sizes, a curve for each", f"16x16,{recipe.size}", check=recipes_in)
        if sizes := await self.host.ask(prompt):
            recipes, counts = recipes_in(sizes), counts_in(text)
            work = partial(jobs.run_sweep, self.state, list(dict.fromkeys(recipes)), counts)
            self.session.start(Lane.SWEEP, Activity.SWEEPING, work)

    @property
    def _row(self) -> Row | None:
        return None if self.table.cursor is None else self._rows[self.table.cursor]

    @property
    def _sweep_in_view(self) -> SweepRun | None:
        """One of another split would pass for this one's, so it is drawn only for its own rows."""
        sweep_run, run = self.state.sweep_run, self.state.run
        if sweep_run is None or run is None or (self._row and self._row.of_sweep):
            return sweep_run
        origin = sweep_run.sweep.origin
        return sweep_run if (origin.protocol, origin.seed) == run.splits else None

    def _list(self, cursor: int) -> None:
        """Labels that do not fit push out the times, and then lose their middles."""
        cells = [_cells(self.state, row) for row in self._rows]
        titles = [column.title for column in _COLUMNS]
        widths = [max(map(len, column)) + _PADDING for column in zip(titles, *cells, strict=True)]
        width, shown = self.app.size.width - _FRAME, list(range(len(_COLUMNS)))
        if sum(widths) > width:
            shown = [n for n in shown if n not in _TIMES]
        room = max(width - sum(widths[n] for n in shown if n != _LABEL) - _PADDING, _LEAST_LABEL)
        for words in cells:
            words[_LABEL] = without_middle(str(words[_LABEL]), room)
        columns = [_COLUMNS[n] for n in shown]
        self.table.show(
            len(cells), lambda row: [cells[row][n] for n in shown], columns=columns, cursor=cursor
        )

    def _recipe_for(self, method: str) -> Recipe:
        if self.state.external:  # whose threshold is not this method's
            return Recipe(method=method, seed=self.state.setup.recipe.seed)
        return self.state.setup.with_option("method", method).recipe

    def _try(self, recipe: Recipe) -> None:
        work = jobs.try_beside_embeddings if self.state.external else jobs.try_recipe
        self.session.start(Lane.COMPARE, Activity.TRYING, partial(work, self.state, recipe), recipe)

    def _show_plots(self) -> None:
        results, sweep_run = self.state.comparable, self._sweep_in_view
        self._plotted = sweep_run
        by_count: Sequence[Plot] = curves.swept(sweep_run.sweep)[:2] if sweep_run else ()
        every = [
            *by_count[:1],
            curves.cmc(results),
            curves.det(results),
            *by_count[1:],
            curves.open_set(results),
        ]
        plots = [plot for plot in every if plot.series]
        for n, view in enumerate(self.plots):
            view.show(plots[(self._first_plot + n) % len(plots)] if n < len(plots) else None)

    def _assessment(self, row: Row) -> Words:
        if row.of_sweep:
            return "the fewest eigenfaces within a point of the best, chosen on these test pictures"
        if row.run.result is None:
            return "only its figures were kept"
        summary = row.run.result.summary()
        key = "pair_accuracy" if row.run.result.pairs else "rank1" if summary["rank1"] is not None else "eer"
        words = toned(f"{TITLES[key]} {with_interval(summary, key)}")
        for contest in self._contests if row.run.result in self.state.comparable else ():
            if row.run.label == contest.other:
                verdict = "really worse than" if contest.is_significant else "not shown to be worse than"
                words += toned(f", {verdict} {contest.best} (p = {contest.p_value:.2g})")
        if any(contest.best == row.run.label for contest in self._contests):
            words.append(", the best here")
        return words


def _suggestions(sweep_run: SweepRun | None) -> list[Row]:
    if sweep_run is None:
        return []
    rows = []
    for curve in sweep_run.sweep.curves:
        at, recipe = curve.counts.index(curve.suggested), replace(curve.recipe, components=curve.suggested)
        setup = replace(sweep_run.setup, recipe=recipe)
        figures = {"rank1": curve.rank1[at], "eer": curve.eer[at]}
        run = Run(recipe.label, setup, sweep_run.sweep.origin, figures, counts=sweep_run.counts)
        rows.append(Row(run, of_sweep=True))
    return rows


def _origin(run: Run) -> Text:
    seed = "" if run.origin.seed is None else f", seed {run.origin.seed}"
    words = toned(f"{run.label}; {run.origin.protocol}{seed}")  # the table may have no room for the label
    words.stylize("dim")
    return words


def _cells(state: State, row: Row) -> list[Words]:
    run, figures = row.run, row.run.figures
    rank1, eer, pairs = (
        run.counts.rate(key, figures.get(key), brief=True) for key in ("rank1", "eer", "pair_accuracy")
    )
    notes = {
        "sweep": row.of_sweep,
        "other split": state.run is not None and run.splits != state.run.splits,
        "tuned": run.tuned,
        "earlier": run.result is None and not row.of_sweep,
        f"pairs {pairs}": "pair_accuracy" in figures,
    }
    return [
        "●" if run is state.run and not state.is_stale else "",
        short_label(run.label, run.setup.recipe),
        rank1,
        eer,
        duration(figures.get("train_seconds")),
        duration(figures.get("query_seconds")),
        toned(", ".join(note for note, applies in notes.items() if applies), "doubt"),
    ]
