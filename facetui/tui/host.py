"""What panes and actions may ask of the app. They know it only by this interface."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, TypeVar

from textual import actions
from textual.binding import Binding
from textual.screen import Screen

from facetui.tui.session.runner import Session, Severity
from facetui.tui.session.state import State

if TYPE_CHECKING:
    from facetui.tui.widgets.faces import Item

Answer = TypeVar("Answer")


class Closeup(NamedTuple):
    """The faces behind a number."""

    title: str
    size: int
    item: Callable[[int], Item]
    probe: Callable[[int], int] | None  # an item's row of the rankings, if it has one
    is_obsolete: Callable[[State], bool]
    commands: Callable[[], list[list[str]]]  # of the pane that it came from


class StudyRequest(NamedTuple):
    """A closer look at the runs of Compare."""

    option: Literal["--by", "--degrade"]
    value: str


class Host(Protocol):
    session: Session
    asks_about_trained_models: bool  # before one is dropped; loaded and edited ones are always asked about

    async def run_dialogs(self, flow: Callable[[], Awaitable[object]]) -> None:
        """Start something that may `ask`. Its first dialog is up before the next key is looked at."""

    async def ask(self, dialog: Screen[Answer]) -> Answer:
        """Show a dialog and wait for its answer."""

    def say(self, text: str, severity: Severity = "information") -> None:
        """Show a message in place of the last one."""

    def redraw(self) -> None:
        """Bring the bars and the pane in view up to date."""

    async def show_closeup(self, closeup: Closeup) -> None:
        """Esc leads back from it."""

    async def show_study(self, request: StudyRequest) -> None:
        """Esc leads back from it."""

    async def action_enlarge(self) -> None:
        """Fill the screen with the photo of the pane's first face in view."""

    async def show_probe(self, row: int) -> None:
        """Open Recognize on this row of the rankings. Esc leads back."""

    def go_back(self) -> None:
        """Return to the pane that led to this one, if any did."""


def action_name(binding: Binding) -> str:
    """The name that Textual gives `check_action` for this key."""
    _namespace, name, _arguments = actions.parse(binding.action)
    return name
