"""Model: the recipe, and what it made."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static

import facetui
from facetui.api.arguments import name_of
from facetui.api.sources import is_file
from facetui.engine.core.settings import Option
from facetui.render import curves, figures
from facetui.render.figures import counted
from facetui.render.models import model_facts
from facetui.tui.actions import ask_option, edit_model
from facetui.tui.consent import confirm_model
from facetui.tui.panes.base import Pane, boxed, lines, toned
from facetui.tui.session import jobs
from facetui.tui.session.commands import data_arguments, path_argument
from facetui.tui.session.runner import Activity, Lane
from facetui.tui.session.state import ActiveModel, MadeFrom, State, with_fields
from facetui.tui.widgets.cells import Words
from facetui.tui.widgets.choice import Choice
from facetui.tui.widgets.faces import FaceGrid
from facetui.tui.widgets.facts import FactsView
from facetui.tui.widgets.form import Form
from facetui.tui.widgets.plot import PlotView
from facetui.tui.widgets.prompts import PathPrompt, TextPrompt

_MADE_FROM = {
    MadeFrom.SPLIT: "the split's enrolled pictures",
    MadeFrom.DATASET: "every picture of the data set",
    MadeFrom.FILE: "a file",
    MadeFrom.EDITS: "edits in this workbench",
}


class ModelPane(Pane):
    SHOWS_RESULT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "edit", "edit", tooltip="Set the highlighted option"),
        Binding("t", "app.train", "train", tooltip="Train and test with the recipe"),
        Binding("s", "app.save_model", "save", tooltip="Save the model"),
        Binding("L", "app.load_model", "load", tooltip="Load a model file"),
        Binding("n", "enrol", "enrol", tooltip="Enrol a picture or a folder"),
        Binding("f", "forget", "forget", tooltip="Forget a person"),
        Binding("w", "who", "who", tooltip="Show who is enrolled"),
        Binding("a", "allow", "Allow the code that a loaded model names to run", show=False),
    ]

    _drawn: object = None

    def contents(self) -> ComposeResult:
        self.form = boxed(Form(self._set), "Recipe")
        self.help, self.facts, self.plot = Static(id="help"), boxed(FactsView(), "Model"), PlotView()
        self.gallery = boxed(FaceGrid(min_rows=5, max_rows=9, id="gallery", classes="roomy"), "Enrolled")
        self.gallery.can_focus = False
        made = Vertical(self.facts, self.plot, self.gallery)
        yield Horizontal(Vertical(self.form, self.help, classes="side"), made)

    def dependencies(self, state: State) -> Sequence[object]:
        return [state.active, state.setup]

    def empty_message(self, state: State) -> str:
        return ""

    def disabled_reason(self, action: str) -> str:
        match action:
            case "enrol":
                return self.cannot_answer_reason()
            case "forget" | "who":
                return self.no_model_reason()
            case "allow":
                return self.no_model_reason() if self.state.is_unconfirmed else "No code is waiting for that"
        return super().disabled_reason(action)

    def commands(self) -> list[list[str]]:
        state = self.state
        if state.given:
            return [["info", path_argument(state.given.file)]]
        train = ["train", *data_arguments(state.setup), "-o", "faces.model", *state.setup.recipe.arguments()]
        return [train] if state.data else []

    def follow(self, state: State) -> None:
        super().follow(state)
        self.facts.show(self._facts(state))
        job, model = self.session.job(Lane.MODEL), state.model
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
            face = partial(state.enrolled_face, gallery)
            self.gallery.show(
                len(gallery.people), lambda n: (face(gallery.rows_of(n).start), lines(gallery.people[n]))
            )

    def show(self, state: State) -> None:
        self.form.fill(state.setup.recipe, _automatic(state))

    def on_row_table_highlighted(self) -> None:
        self.help.update(Content(self.form.option.help if self.form.option else ""), layout=False)

    async def on_row_table_selected(self) -> None:
        await self.action_edit()

    async def action_edit(self) -> None:
        async def edit(option: Option) -> None:
            setup = self.state.setup
            change = partial(setup.with_option, option.name)
            text = await ask_option(self.host, option, setup.recipe, change, self.form.in_force(option))
            if text is not None:
                self._set(option, text or None)

        if self.form.option:
            await self.host.run_dialogs(partial(edit, self.form.option))

    async def action_who(self) -> None:
        assert self.state.model
        gallery = self.state.model.gallery
        count, face = len(gallery.labels), partial(self.state.enrolled_face, gallery)
        title = f"The model's {counted(count, 'face')}"
        await self.open_closeup(title, count, lambda n: (face(n), lines(gallery.names[n])))

    async def action_allow(self) -> None:
        await self.host.run_dialogs(partial(confirm_model, self.host))

    async def action_enrol(self) -> None:
        await self.host.run_dialogs(self._enrol)

    async def action_forget(self) -> None:
        await self.host.run_dialogs(self._forget)

    async def _enrol(self) -> None:
        if not (path := await self.host.ask(PathPrompt("Enrol a picture, a folder or a list"))):
            return
        hint = "a name" if is_file(path) else "empty: as its folders or its list say"
        prompt = TextPrompt("Who is it?", placeholder=hint, check=lambda name: name and name_of(name))
        if (name := await self.host.ask(prompt)) is not None:
            await edit_model(
                self.host,
                Activity.ENROLLING,
                lambda model, job: facetui.enroll(
                    model, path, name or None, progress=job.progress, notice=job.warn
                ),
            )

    async def _forget(self) -> None:
        assert self.state.model
        rows = [(person, counted(count, "face")) for person, count in self.state.model.gallery.counts.items()]
        if (row := await self.host.ask(Choice("Forget whom?", rows, search=True))) is not None:
            await edit_model(
                self.host,
                Activity.FORGETTING,
                lambda model, job: facetui.forget(model, rows[row][0], progress=job.progress),
            )

    def _set(self, option: Option, text: str | None) -> None:
        state, setup = self.state, self.state.setup.with_option(option.name, text)
        is_finished = state.given and not (state.is_stale or state.external)
        if option.name == "method" and is_finished and state.is_unconfirmed and setup == state.setup:
            if reason := self.no_model_reason():
                self.host.say(reason, "warning")
            else:
                self.session.start(Lane.MODEL, Activity.TESTING, partial(jobs.confirm_model, state))
        elif not (is_finished and option.name in ("threshold", "verify_threshold") and setup != state.setup):
            self.session.change(with_fields(setup=setup))
        elif reason := self.no_model_reason():
            self.host.say(reason, "warning")
        else:
            self.session.start(
                Lane.MODEL, Activity.TESTING, partial(jobs.set_thresholds, state, setup.recipe)
            )

    def _facts(self, state: State) -> list[tuple[str, Words]]:
        rows: list[tuple[str, Words]] = [("state", self._status(state))]
        if state.external:
            rows.append(("note", "the open results are another system's, and owe nothing to this recipe"))
        if not state.active:
            return rows
        rows += [*model_facts(state.active.model).rows, ("made from", _MADE_FROM[state.active.made_from])]
        if (result := state.result) and not state.external:
            rows.append(("time", figures.timing(result.train_seconds, result.query_seconds)))
        return rows + [("note", toned(note, "doubt")) for note in state.active.model.notes]

    def _status(self, state: State) -> Text:
        if job := self.session.job(Lane.MODEL):
            return toned(f"{job.title}; x cancels", "doubt")
        if state.active is None:
            if state.run and state.setup.protocol.pairs:
                return toned("none is kept from pairs; s trains and saves one")
            return toned("none; t trains, L loads" if state.data else "none; o opens a data set, L loads")
        if state.is_stale:
            return toned(
                "out of date; " + ("t trains" if state.data else "o opens data to train on"), "doubt"
            )
        if state.is_unconfirmed:
            return toned("its method is code; a allows it to run", "doubt")
        return toned(f"ready, {_saved_where(state.active)}", "good")


def _automatic(state: State) -> dict[str, object]:
    """What the recipe's unset options come to. Most are known only once it has made a model."""
    recipe, model = state.setup.recipe, state.model
    values: dict[str, object] = {"components": None if recipe.variance else recipe.traits.components}
    if recipe.is_own_model:
        values["keywords"] = "none"
        if not recipe.method.startswith(("onnx:", "hf:")):  # a network's file decides for itself
            values["scaling"] = "raw"
    if model is None or model.recipe != recipe:
        return values
    if recipe.traits.components:
        values["components"] = len(model.space.eigenvalues)
    if model.embedder and model.embedder.colour:
        values["input_size"] = model.embedder.colour.size
    return values | {
        "threshold": figures.threshold(model.thresholds.identify),
        "verify_threshold": figures.threshold(model.thresholds.claim),
    }


def _saved_where(active: ActiveModel) -> str:
    return f"in {active.path}" if active.path else "not saved" if active.unsaved else "in memory"
