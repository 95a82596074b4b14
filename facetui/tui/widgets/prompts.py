"""Dialogs that ask one thing and dismiss with the answer."""

import os
from collections.abc import Callable, Iterable
from typing import ClassVar, TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.suggester import SuggestFromList
from textual.widget import Widget
from textual.widgets import Button, Input, Static

from facetui.api.sources import require_input
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.text import plain
from facetui.tui.widgets.completion import candidates, completed, expanded
from facetui.tui.widgets.table import Column, RowTable

Answer = TypeVar("Answer")
Check = Callable[[str], object]


def text_field(value: str = "", placeholder: str = "", *, selected: bool = False) -> Input:
    field = Input(value, placeholder, compact=True, select_on_focus=selected)
    field.cursor_blink = False  # nothing is sent while idle
    return field


class Dialog(ModalScreen[Answer]):
    """A titled box over the dimmed screen, with its keys along the lower edge."""

    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        & > .dialog--box {
            width: 72;
            max-width: 95%;
            height: auto;
            max-height: 100%;
            padding: 1 2;
            background: $surface;
            border: round $primary;
            border-title-color: $foreground;
            border-title-style: bold;
            border-subtitle-color: $foreground 60%;
        }
    }
    """

    def box(self, title: str, keys: str) -> Vertical:
        box = Vertical(classes="dialog--box")
        box.border_title, box.border_subtitle = Content(plain(title)), Content(keys)
        return box


class Prompt(Dialog[str | None]):
    """A dialog with a text field; None if cancelled.

    An answer for which `check` raises FacetuiError is refused: the dialog says why, and keeps the text.
    """

    DEFAULT_CSS = "Prompt .refusal { color: $text-error; display: none; }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(None)", "Cancel")]

    def __init__(
        self, title: str, value: str = "", *, placeholder: str = "", check: Check | None = None
    ) -> None:
        super().__init__()
        self._heading, self._value, self._placeholder = title, plain(value), plain(placeholder)
        self._check, self._refusal = check, Static(classes="refusal")

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._refusal.display = False

    def offer(self, answer: str) -> None:
        if not self.is_active:  # a second Enter may already be on its way
            return
        try:
            if self._check:
                self._check(answer)
        except FacetuiError as error:
            self._refusal.update(Content(plain(str(error))))
            self._refusal.display = True
        else:
            self.dismiss(answer)


class TextPrompt(Prompt):
    """One line of text, which may be empty."""

    def __init__(
        self,
        title: str,
        value: str = "",
        *,
        placeholder: str = "",
        check: Check | None = None,
        completions: Iterable[str] = (),
    ) -> None:
        super().__init__(title, value, placeholder=placeholder, check=check)
        self._completions = [each for each in completions if plain(each) == each]

    def compose(self) -> ComposeResult:
        self.field = text_field(self._value, self._placeholder, selected=True)
        self.field.suggester = SuggestFromList(self._completions, case_sensitive=False)
        with self.box(
            self._heading, f"{'right complete  ' if self._completions else ''}enter accept  esc cancel"
        ):
            yield from (self.field, self._refusal, *self.below())

    def below(self) -> list[Widget]:
        return []

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.offer(event.value.strip())


class PathPrompt(Prompt):
    """A path, with ~ expanded. Unless it `is_output`, it must lead to something."""

    DEFAULT_CSS = "PathPrompt RowTable { height: 11; background: $surface; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "complete", "Complete"),
        Binding("down", "cycle(1)", "Next name"),
        Binding("up,shift+tab", "cycle(-1)", "Previous name"),
    ]

    def __init__(
        self,
        title: str,
        value: str = "",
        *,
        placeholder: str = "",
        check: Check | None = None,
        is_output: bool = False,
    ) -> None:
        super().__init__(
            title, value, placeholder=placeholder, check=check or (None if is_output else require_input)
        )
        self._when_unmatched = "A new name" if is_output else "No name starts like that"
        self._list = RowTable([Column("")])
        self._list.can_focus = False
        self._names: list[str] = []
        self._chosen: int | None = None
        self._stem = ""  # what was typed before any name was filled in
        self._listed_for: str | None = None
        # The field shows odd characters spelled out; this is the way back to the real names.
        self._real = {plain(part): part for part in value.split("/")}

    def compose(self) -> ComposeResult:
        self._input = text_field(self._value, self._placeholder)
        with self.box(self._heading, "tab complete  up/down choose  enter accept  esc cancel"):
            yield self._input
            yield self._refusal
            yield self._list

    def on_mount(self) -> None:
        self._input.cursor_position = len(self._input.value)
        self._list_names()

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._chosen is not None and event.value.endswith("//"):  # a slash goes into the chosen folder
            self._input.value, self._listed_for = event.value[:-1], None
        self._list_names()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if self._typed.strip():
            self.offer(expanded(self._typed))

    def on_row_table_highlighted(self, event: RowTable.Highlighted) -> None:
        event.stop()

    def on_row_table_selected(self, event: RowTable.Selected) -> None:
        event.stop()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._list and self._list.cursor is not None:
            self._fill_in(self._names[self._list.cursor])

    def action_complete(self) -> None:
        """Fill in what all the names share; when that adds nothing, step through them."""
        self._list_names()
        shared = os.path.commonprefix(self._names)  # noqa: RUF071 - letters are what is wanted
        if self._chosen is None and len(completed(self._typed, shared)) > len(self._typed):
            self._fill_in(shared)
        else:
            self.action_cycle(1)

    def action_cycle(self, step: int) -> None:
        self._list_names()
        if self._names:
            self._chosen = (min(step, 0) if self._chosen is None else self._chosen + step) % len(self._names)
            self._fill_in(self._names[self._chosen])
            self._listed_for = self._typed if len(self._names) > 1 else None
            self._show_names()

    @property
    def _typed(self) -> str:
        return "/".join(self._real.get(part, part) for part in self._input.value.split("/"))

    def _fill_in(self, name: str) -> None:
        self._real[plain(name).rstrip("/")] = name.rstrip("/")
        self._input.value = plain(completed(self._stem, name))
        self._input.cursor_position = len(self._input.value)

    def _list_names(self) -> None:
        if self._typed != self._listed_for:
            self._stem = self._listed_for = self._typed
            self._names, self._chosen = candidates(self._typed), None
            self._show_names()

    def _show_names(self) -> None:
        names, chosen = self._names, self._chosen

        def cells(index: int) -> list[Text]:
            style = "reverse" if index == chosen else "bold" if names[index].endswith("/") else ""
            return [Text(plain(names[index]), style)]

        self._list.show(len(names), cells, cursor=chosen or 0, empty=self._when_unmatched)


class Question(Dialog[bool]):
    """Yes or no. Enter and Esc both mean no until the user moves to yes."""

    DEFAULT_CSS = """
    Question > .dialog--box { width: 56; }
    Question Horizontal { height: 1; margin-top: 1; align-horizontal: right; }
    Question Button { margin-left: 2; min-width: 9; }
    """
    AUTO_FOCUS = "#no"
    KEYS = "y yes  n no"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "Yes"),
        Binding("n,escape", "dismiss(False)", "No"),
        Binding("left,right,h,l", "app.focus_next", "Other answer", show=False),
    ]

    def __init__(self, question: str, *, title: str = "") -> None:
        super().__init__()
        self._question, self._heading = question, title

    def compose(self) -> ComposeResult:
        with self.box(self._heading, self.KEYS):
            yield Static(Content(plain(self._question)))
            with Horizontal():
                yield Button("Yes", id="yes", compact=True)
                yield Button("No", id="no", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        event.stop()
        if self.is_active:
            self.dismiss(event.button.id == "yes")
