"""What can be asked for in any pane: the questions first, then the job."""

import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rich.text import Text
from textual.binding import Binding

from facetui.engine.core.settings import Option, Settings, as_text
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.recognition.recipe import Recipe
from facetui.render.figures import counted
from facetui.tui.panes import TABS
from facetui.tui.session import jobs
from facetui.tui.session.runner import MODEL
from facetui.tui.session.state import SAMPLE, TOUR, UNFILED, UNSAVED, State
from facetui.tui.widgets.cells import Words
from facetui.tui.widgets.choice import Choice, Commands
from facetui.tui.widgets.prompts import PathPrompt, Question, TextPrompt

if TYPE_CHECKING:
    from facetui.tui.app import Workbench

_STAND_INS = {
    UNSAVED: f"Save this model first, with s, and put its file for {UNSAVED}.",
    UNFILED: f"Put a picture's file for {UNFILED}.",
}


class Leaving(Question):
    """A second Ctrl-C means yes."""


async def open_data(app: "Workbench") -> None:
    hint = "a folder, a list file, a score file, an .npz or @sample"
    if path := await app.ask(PathPrompt("Open", placeholder=hint)):
        state, protocol = app.session.state, TOUR if (path,) == SAMPLE else Protocol()
        again = state.setup if state.setup.sources == (path,) else None
        setup = again or replace(
            state.setup, sources=(path,), protocol=protocol, person=None, lower_is_alike=False
        )
        app.session.start(MODEL, "opening", partial(jobs.open_data, state, setup))


async def train(app: "Workbench", adopted: Recipe | None = None) -> None:
    if await _may_drop_edits(app):
        if adopted:
            app.session.change(lambda now: replace(now, setup=replace(now.setup, recipe=adopted), tuned=True))
        app.session.start(MODEL, "training", partial(jobs.train_and_test, app.session.state))


async def load_model(app: "Workbench") -> None:
    if await _may_drop_edits(app) and (path := await app.ask(PathPrompt("Load a model"))):
        app.session.start(MODEL, "loading", partial(jobs.load_model, app.session.state, path))


async def save_model(app: "Workbench") -> None:
    state = app.session.state
    held, on_everything = state.held, await _on_everything(app, "Save", state)
    if on_everything is None:
        return
    usual = held.path if held and held.path and not on_everything else "faces.model"
    recipe = held.model.recipe if held and not on_everything else state.setup.recipe
    if path := await ask_output(app, f"Save {recipe.label}; the file will hold the faces", usual):
        app.session.start(f"write {path}", "saving", partial(jobs.save_model, state, path, on_everything))


async def edit_model(app: "Workbench", title: str, edit: jobs.Edit) -> None:
    state = app.session.state
    assert state.model
    state = replace(state, setup=replace(state.setup, recipe=state.model.recipe))  # faces are cut to suit it
    if (on_everything := await _on_everything(app, "Change", state)) is not None:
        app.session.start(MODEL, title, partial(jobs.edit_model, state, edit, on_everything))


async def export_report(app: "Workbench", of_sweep: bool = False) -> None:
    state = app.session.state
    what = "the sweep" if of_sweep else counted(len(state.comparable), "run")
    if path := await ask_output(
        app, f"Export a report on {what}", "sweep.html" if of_sweep else "report.html"
    ):
        app.session.start(f"write {path}", "exporting", partial(jobs.export_report, state, of_sweep, path))


async def show_commands(app: "Workbench") -> None:
    commands = app.pane.commands()
    hint = " ".join(text for word, text in _STAND_INS.items() if any(word in words for words in commands))
    lines = [shlex.join(["facetui", *words]) for words in commands]
    if not lines:
        app.say("There is nothing here to reproduce yet")
    elif await app.ask(Commands(lines, hint)):
        app.copy_to_clipboard("\n".join(lines))
        app.say("Sent to the terminal's clipboard")


async def show_keys(app: "Workbench") -> None:
    """Choosing a key presses it."""
    focused, pane = app.focused, app.pane
    keys = app.keys_in_force()
    rows: list[tuple[Words, Words]] = []
    for each in keys:
        reason, does = app.why_not(each), each.tooltip or each.description
        shown = " ".join(app.get_key_display(Binding(key, "")) for key in each.key.split(",")[:2])
        rows.append((Text(shown, "bold"), Text(f"{does} ({reason})", "dim") if reason else does))
    rows += [("1-8", "Go to a pane"), ("tab", "Move between the boxes of a pane")]
    if focused and focused in pane.query(".box"):
        rows.append(("↑↓←→ hjkl", "Move; pgup, pgdn, g and G go further; enter opens the faces"))
    row = await app.ask(Choice(f"Keys in {TABS.get(pane.tab, 'a close-up')}", rows))
    if row is not None and row < len(keys):
        await app.press(keys[row])


async def leave(app: "Workbench") -> None:
    held = app.session.state.held
    if any(lane.startswith("write") for lane in app.session.jobs):
        question = "A file is still being written. Quit without it?"
    elif app.session.is_editing or (held and held.unsaved):
        question = "The model is not saved. Quit anyway?"
    else:
        question = ""
    if not question or await app.ask(Leaving(question, title="Quit")):
        app.exit()


async def ask_output(app: "Workbench", title: str, usual: str) -> str | None:
    """A path to write to. One that is taken must be confirmed."""
    while path := await app.ask(PathPrompt(title, usual)):
        if path.endswith("/") or Path(path).is_dir():
            usual = str(Path(path, Path(usual).name))
        elif not Path(path).exists() or await app.ask(Question(f"Replace {path}?", title="It exists")):
            return path
        else:
            usual = path
    return None


async def ask_option(app: "Workbench", option: Option, settings: Settings) -> str | None:
    """A new value as text, which is empty for the default; None if cancelled."""
    value, title = getattr(settings, option.name), f"{option.flag[2:]}: {option.help}"
    now, choices = "" if value is None else as_text(value), option.kind.choices
    if choices:
        row = await app.ask(Choice(title, [[each] for each in choices], cursor=choices.index(now)))
        return None if row is None else choices[row]
    prompt = PathPrompt if option.kind.metavar in ("DATASET", "FILE") else TextPrompt
    return await app.ask(prompt(title, now, placeholder=option.kind.expected))


async def _on_everything(app: "Workbench", verb: str, state: State) -> bool | None:
    """Whether to train afresh, since a split's model lacks pictures and even people; None if cancelled."""
    if not (state.data and state.held and state.held.origin == "split"):
        return state.held is None
    everything = counted(len(state.data.material.parts[0][1].faces), "picture")
    enrolled = counted(len(state.held.model.gallery.faces), "picture")
    options = [
        ("For use", f"{state.setup.recipe.method}, trained afresh on all {everything}"),
        ("As tested", f"{state.held.model.recipe.method}, with only the split's {enrolled}"),
    ]
    choice = await app.ask(Choice(f"{verb} which model?", options))
    return None if choice is None else choice == 0


async def _may_drop_edits(app: "Workbench") -> bool:
    held = app.session.state.held
    if held and held.is_given and held.unsaved:
        return await app.ask(Question("Your changes to the model are not saved. Drop them?", title="Unsaved"))
    return True
