"""Model: the recipe, and what it made."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static

import facetui
from facetui.engine.core.paths import resolve
from facetui.engine.core.settings import Option
from facetui.render import curves
from facetui.render.figures import counted, duration
from facetui.render.models import model_facts
from facetui.tui.errands import ask_option, edit_model
from facetui.tui.panes.base import Pane, boxed, lines, toned
from facetui.tui.session import jobs
from facetui.tui.session.runner import MODEL
from facetui.tui.session.state import Held, State, setting
from facetui.tui.widgets.cells import Words
from facetui.tui.widgets.choice import Choice
from facetui.tui.widgets.faces import FaceGrid
from facetui.tui.widgets.facts import FactsView
from facetui.tui.widgets.form import Form
from facetui.tui.widgets.plot import PlotView
from facetui.tui.widgets.prompts import PathPrompt, TextPrompt

_ORIGINS = {
    "split": "the split's enrolled pictures",
    "all": "every picture of the data set",
    "file": "a file",
    "edited": "edits in this workbench",
}


class ModelPane(Pane):
    SHOWS_RESULT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "edit", "edit", tooltip="Set the highlighted option"),
        Binding("t", "app.errand('train')", "train", tooltip="Train and test with the recipe"),
        Binding("s", "app.errand('save_model')", "save", tooltip="Save the model"),
        Binding("L", "app.errand('load_model')", "load", tooltip="Load a model file"),
        Binding("n", "enrol", "enrol", tooltip="Enrol a picture or a folder"),
        Binding("f", "forget", "forget", tooltip="Forget a person"),
        Binding("w", "who", "who", tooltip="Show who is enrolled"),
    ]

    _drawn: object = None

    def contents(self) -> ComposeResult:
        self.form = boxed(Form(self._set), "Recipe")
        self.help, self.facts, self.plot = Static(id="help"), boxed(FactsView(), "Model"), PlotView()
        self.gallery = boxed(FaceGrid(min_rows=5, max_rows=9, id="gallery", classes="roomy"), "Enrolled")
        self.gallery.can_focus = False
        made = Vertical(self.facts, self.plot, self.gallery)
        yield Horizontal(Vertical(self.form, self.help, classes="side"), made)

    def subject(self, state: State) -> Sequence[object]:
        return [state.held, state.setup]

    def missing(self, state: State) -> str:
        return ""

    def why_not(self, action: str) -> str:
        return self.why_no_model() if action in ("enrol", "forget", "who") else super().why_not(action)

    def commands(self) -> list[list[str]]:
        state, held = self.state, self.state.held
        if held and held.is_given:
            return [["info", held.file]]
        train = ["train", *state.setup.data_arguments, "-o", "faces.model", *state.setup.recipe.arguments()]
        return [train] if state.data else []

    def follow(self, state: State) -> None:
        super().follow(state)
        self.facts.show(self._facts(state))
        job, model = self.session.jobs.get(MODEL), state.model
        if job and job.epochs:
            self._drawn = None
            self.plot.show(curves.learning(job.epochs[:]))
        elif model is None:
            self.plot.show(None)
            self.gallery.show(0, lambda _: ([], ""), empty="Nobody")
        elif model is not self._drawn:
            self._drawn, gallery = model, model.gallery
            spectrum = curves.eigenvalues([("", model.space.eigenvalues)])
            self.plot.show(curves.learning(model.curve) if model.curve else spectrum)
            self.gallery.show(len(gallery.people), lambda n: (gallery.portrait(n), lines(gallery.people[n])))

    def show(self, state: State) -> None:
        self.form.fill(state.setup.recipe, state.setup.recipe.method)

    def on_row_table_highlighted(self) -> None:
        self.help.update(Content(self.form.option.help if self.form.option else ""), layout=False)

    async def on_row_table_selected(self) -> None:
        await self.action_edit()

    async def action_edit(self) -> None:
        async def edit(option: Option) -> None:
            if (text := await ask_option(self.bench, option, self.state.setup.recipe)) is not None:
                self._set(option, text or None)

        if self.form.option:
            await self.bench.converse(partial(edit, self.form.option))

    async def action_who(self) -> None:
        assert self.state.model
        gallery = self.state.model.gallery
        faces = gallery.as_faces()
        title = f"The model's {counted(len(faces), 'face')}"
        await self.look(title, len(faces), lambda n: (faces.shown(n), lines(faces.names[n])))

    async def action_enrol(self) -> None:
        await self.bench.converse(self._enrol)

    async def action_forget(self) -> None:
        await self.bench.converse(self._forget)

    async def _enrol(self) -> None:
        if not (path := await self.bench.ask(PathPrompt("Enrol a picture, a folder or a list"))):
            return
        hint = "empty: as its folders or its list say" if not Path(resolve(path)).is_file() else "a name"
        if (name := await self.bench.ask(TextPrompt("Who is it?", placeholder=hint))) is not None:
            await edit_model(
                self.bench,
                "enrolling",
                lambda model, job: facetui.enroll(
                    model, path, name or None, progress=job.progress, notice=job.warn
                ),
            )

    async def _forget(self) -> None:
        assert self.state.model
        rows = [(person, counted(count, "face")) for person, count in self.state.model.gallery.counts.items()]
        if (row := await self.bench.ask(Choice("Forget whom?", rows, search=True))) is not None:
            await edit_model(
                self.bench, "forgetting", lambda model, job: model.without([rows[row][0]], job.progress)
            )

    def _set(self, option: Option, text: str | None) -> None:
        state, setup = self.state, self.state.setup.with_option(option.name, text)
        is_finished = state.held and state.held.is_given and not (state.is_stale or state.external)
        if not (is_finished and option.name.endswith("threshold") and setup != state.setup):
            self.session.change(setting(setup=setup))
        elif reason := self.why_no_model():
            self.bench.say(reason, "warning")
        else:
            self.session.start(MODEL, "testing", partial(jobs.set_thresholds, state, setup.recipe))

    def _facts(self, state: State) -> list[tuple[str, Words]]:
        rows: list[tuple[str, Words]] = [("state", self._condition(state))]
        rows += [
            ("note", "the open results are another system's, and owe nothing to this recipe")
        ] * state.external
        if not state.held:
            return rows
        rows += [*model_facts(state.held.model).rows, ("made from", _ORIGINS[state.held.origin])]
        if result := state.result:
            training = f"{duration(result.train_seconds)} to train, " * (result.train_seconds is not None)
            rows += [("time", f"{training}{duration(result.query_seconds)} a face")] * (not state.external)
        return rows + [("note", toned(note, "doubt")) for note in state.held.model.notes]

    def _condition(self, state: State) -> Text:
        if job := self.session.jobs.get(MODEL):
            return toned(f"{job.title}; x cancels", "doubt")
        if state.held is None:
            if state.run and state.setup.protocol.pairs:
                return toned("none is kept from pairs; s trains and saves one")
            return toned("none; t trains, L loads" if state.data else "none; o opens a data set, L loads")
        if state.is_stale:
            return toned(
                "out of date; " + ("t trains" if state.data else "o opens data to train on"), "doubt"
            )
        return toned(f"ready, {_whereabouts(state.held)}", "good")


def _whereabouts(held: Held) -> str:
    return f"in {held.path}" if held.path else "not saved" if held.unsaved else "in memory"
