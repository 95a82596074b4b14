"""What can be asked for in any pane: the questions first, then the job."""

import os
import shlex
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar, TypeVar

from textual.binding import Binding, BindingType

from facetui.api.sources import require_input
from facetui.engine.core.onnx_runtime import require_runtime
from facetui.engine.core.outputs import OutputKind, check_output
from facetui.engine.core.settings import Option, Settings, as_text
from facetui.engine.recognition.recipe import Recipe
from facetui.render.document import Document
from facetui.render.figures import counted
from facetui.tui.consent import confirmed_recipe
from facetui.tui.host import Host
from facetui.tui.session import jobs, opening
from facetui.tui.session.runner import Activity, Lane
from facetui.tui.session.state import IMAGE_PLACEHOLDER, MODEL_PLACEHOLDER, MadeFrom, State
from facetui.tui.widgets.choice import Choice, Commands
from facetui.tui.widgets.prompts import PathPrompt, Question, TextPrompt

Answer = TypeVar("Answer")

_METHODS = next(option for option in Recipe.options() if option.name == "method").kind.choices
_OWN_MODELS = "onnx:FILE, hf:OWNER/REPO/FILE, python:MODULE:NAME, plug-in"
_PATH_OPTIONS = ("test", "pairs")
_PLACEHOLDER_HINTS = {
    MODEL_PLACEHOLDER: f"Save this model first, with s, and put its file for {MODEL_PLACEHOLDER}.",
    IMAGE_PLACEHOLDER: f"Put a picture's file for {IMAGE_PLACEHOLDER}.",
}


class QuitQuestion(Question):
    """A second Ctrl-C means yes."""


class DropQuestion(Question):
    """Yes, no, or yes from now on."""

    KEYS = "y yes  a always  n no"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("a", "always", "Always")]

    always = False

    def action_always(self) -> None:
        self.always = True
        self.dismiss(True)


async def open_data(host: Host) -> None:
    prompt = PathPrompt("Open", placeholder="a folder, a list file, a score file, an .npz or @sample")
    if path := await ask_if_model_may_go(host, partial(host.ask, prompt), keeps_given=True):
        host.session.start(Lane.MODEL, Activity.OPENING, partial(opening.open_path, host.session.state, path))


async def train(host: Host, recipe: Recipe | None = None, is_adopted: bool = False) -> None:
    """A recipe that `is_adopted` was chosen by its results on the test pictures."""
    state = host.session.state
    recipe = recipe or state.setup.recipe
    gives_the_same = state.model and state.model.recipe == recipe and not state.given and not state.is_stale
    if not (gives_the_same or await _may_drop_model(host)):
        return
    if (allowed := await confirmed_recipe(host, recipe)) is None:
        return
    tuned = host.session.state.tuned or is_adopted
    host.session.change(lambda now: replace(now, setup=replace(now.setup, recipe=allowed), tuned=tuned))
    work = jobs.train_and_test if host.session.state.data else opening.learn_collection
    host.session.start(Lane.MODEL, Activity.TRAINING, partial(work, host.session.state))


async def load_model(host: Host) -> None:
    if path := await ask_if_model_may_go(host, partial(host.ask, PathPrompt("Load a model"))):
        host.session.start(Lane.MODEL, Activity.LOADING, partial(jobs.load_model, host.session.state, path))


async def save_model(host: Host) -> None:
    state = host.session.state
    if (on_everything := await _ask_on_everything(host, "Save", state)) is None:
        return
    recipe, usual = state.setup.recipe, "faces.model"
    if state.active and not on_everything:
        recipe, usual = state.active.model.recipe, state.active.last_file or usual
    if path := await ask_output(
        host, f"Save {recipe.label}; the file will hold the faces", usual, OutputKind.MODEL
    ):
        work = partial(jobs.save_model, state, path, on_everything)
        host.session.start(Lane.WRITE, Activity.SAVING, work, path)


async def edit_model(host: Host, activity: Activity, edit: jobs.Edit) -> None:
    state = host.session.state
    assert state.model
    state = replace(state, setup=replace(state.setup, recipe=state.model.recipe))  # faces are cut to suit it
    if (on_everything := await _ask_on_everything(host, "Change", state)) is not None:
        host.session.start(Lane.MODEL, activity, partial(jobs.edit_model, state, edit, on_everything))


async def use_deep(host: Host) -> None:
    require_runtime()
    await train(host, host.session.state.setup.with_option("method", "deep").recipe)


async def export_report(host: Host, in_view: Document) -> None:
    state = host.session.state
    runs = (
        "" if state.is_stale or not state.comparable else f", and on {counted(len(state.comparable), 'run')}"
    )
    if path := await ask_output(
        host, f"Export a report on this view{runs}", "report.html", OutputKind.REPORT
    ):
        work = partial(jobs.export_report, state, in_view, path)
        host.session.start(Lane.WRITE, Activity.EXPORTING, work, path)


async def show_commands(host: Host, commands: Sequence[list[str]], copy: Callable[[str], None]) -> None:
    words = {word for command in commands for word in command}
    hint = " ".join(text for word, text in _PLACEHOLDER_HINTS.items() if word in words)
    lines = [shlex.join(["facetui", *command]) for command in commands]
    if not lines:
        host.say("There is nothing here to reproduce yet")
    elif await host.ask(Commands(lines, hint)):
        copy("\n".join(lines))
        host.say("Sent to the terminal's clipboard")


async def leave(host: Host, exit_app: Callable[[], None]) -> None:
    active = host.session.state.active
    if host.session.job(Lane.WRITE):
        question = "A file is still being written. Quit without it?"
    elif host.session.is_editing or (active and active.unsaved):
        question = "The model is not saved. Quit anyway?"
    else:
        question = ""
    if not question or await host.ask(QuitQuestion(question, title="Quit")):
        exit_app()


async def ask_if_model_may_go(
    host: Host, ask: Callable[[], Awaitable[Answer | None]], keeps_given: bool = False
) -> Answer | None:
    """The answer to `ask`, for a job that replaces the model; None if the user would rather keep that.

    With `keeps_given`, the job leaves a loaded or edited model in place.
    """
    model = host.session.state.model
    if not await _may_drop_model(host, keeps_given) or (answer := await ask()) is None:
        return None
    arrived_meanwhile = host.session.state.model is not model
    if arrived_meanwhile and not await _may_drop_model(host, keeps_given):
        return None
    return answer


async def ask_output(host: Host, title: str, usual: str, kind: OutputKind) -> str | None:
    """A path to write to. A file of another kind is refused, and one of the same kind must be confirmed."""
    state = host.session.state
    inputs = [*state.setup.sources, state.setup.protocol.test, state.setup.protocol.pairs]
    if state.data and kind is OutputKind.PICTURE:
        inputs += state.data.catalogue.images  # a list file may name pictures anywhere

    def is_folder(path: str) -> bool:
        return path.endswith(("/", os.sep)) or os.path.isdir(path)  # noqa: PTH112 (Path raises for too long a name)

    def check(path: str) -> None:
        if not is_folder(path):
            check_output(path, kind, inputs)

    while path := await host.ask(PathPrompt(title, usual, check=check, is_output=True)):
        if is_folder(path):
            usual = str(Path(path, Path(usual).name))
        elif not Path(path).exists() or await host.ask(Question(f"Replace {path}?", title="It exists")):
            return path
        else:
            usual = path
    return None


async def ask_option(
    host: Host, option: Option, settings: Settings, change: Callable[[str | None], object], in_force: str = ""
) -> str | None:
    """A new value as text, which is empty for the default; None if cancelled.

    `change` raises for a value that will not do. `in_force` is what applies while the option is unset.
    """
    if isinstance(settings, Recipe) and option.name == "method":
        return await ask_method(host, "method: The recogniser.", settings)
    value, title = getattr(settings, option.name), f"{option.flag[2:]}: {option.help}"
    now, choices = "" if value is None else as_text(value), option.kind.choices
    if choices:
        now = now or in_force
        row = await host.ask(
            Choice(title, [[each] for each in choices], cursor=choices.index(now) if now in choices else 0)
        )
        return None if row is None else choices[row]
    prompt = PathPrompt if option.name in _PATH_OPTIONS else TextPrompt
    hint = f"{option.kind.expected}; now {in_force}" if in_force else option.kind.expected

    def check(text: str) -> None:
        if option.name in _PATH_OPTIONS:
            require_input(text)
        change(text or None)

    return await host.ask(prompt(title, now, placeholder=hint, check=check))


async def ask_method(host: Host, title: str, current: Recipe | None = None) -> str | None:
    """A built-in method from the list, or the user's own model, typed; None if cancelled."""
    cursor, typed = 0, ""
    if current and current.is_own_model:
        cursor = len(_METHODS)
        typed = "" if current.is_unconfirmed else current.method  # typing it is what allows it to run
    elif current:
        cursor = _METHODS.index(current.method)
    rows = [*((each, "") for each in _METHODS), ("your own", _OWN_MODELS)]
    if (row := await host.ask(Choice(title, rows, cursor=cursor))) is None:
        return None
    if row < len(_METHODS):
        return _METHODS[row]

    def check(method: str) -> None:
        host.session.state.setup.with_option("method", method or None)

    return await host.ask(TextPrompt("Your own model", typed, placeholder=_OWN_MODELS, check=check)) or None


async def _ask_on_everything(host: Host, verb: str, state: State) -> bool | None:
    """Whether to train afresh, since a split's model lacks pictures and even people; None if cancelled."""
    if not (state.data and state.active and state.active.made_from is MadeFrom.SPLIT):
        return state.active is None
    everything = counted(state.data.own_pictures, "picture")
    enrolled = counted(sum(state.active.model.gallery.counts.values()), "picture")
    options = [
        ("For use", f"{state.setup.recipe.method}, trained afresh on all {everything}"),
        ("As tested", f"{state.active.model.recipe.method}, with only the split's {enrolled}"),
    ]
    choice = await host.ask(Choice(f"{verb} which model?", options))
    return None if choice is None else choice == 0


async def _may_drop_model(host: Host, keeps_given: bool = False) -> bool:
    active = host.session.state.active
    if not (active and active.unsaved):
        return True
    if active.is_given:
        edits = Question("Your changes to the model are not saved. Drop them?", title="Unsaved")
        return keeps_given or await host.ask(edits)
    if not host.asks_about_trained_models:
        return True
    question = DropQuestion("The trained model is not saved. Drop it?", title="Unsaved")
    agreed = await host.ask(question)
    host.asks_about_trained_models = not question.always
    return agreed
