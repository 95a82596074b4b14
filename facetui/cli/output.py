"""Where a command's words go: results to stdout, progress and warnings to stderr."""

import json
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal

import click

from facetui.engine.core.text import plain

if TYPE_CHECKING:
    from facetui.render.document import Document
    from facetui.render.terminal import Choice, Graphics

_PATIENCE = 0.4  # seconds of work before a progress bar appears
_REDRAW = 0.1
_BAR = 24
_MOST_WARNINGS = 20


@dataclass
class Output:
    format: str = "text"
    graphics_choice: "Choice" = "auto"
    always_pictures: bool = False  # for a command whose result is pictures
    notices: list[str] = field(default_factory=list)
    _next_bar: float = field(default_factory=lambda: monotonic() + _PATIENCE)
    _bar_is_drawn: bool = False

    @cached_property
    def graphics(self) -> "Graphics":
        from facetui.render.terminal import choose_graphics

        return choose_graphics(self.graphics_choice)

    @property
    def shows_pictures(self) -> bool:
        """Faces are left out of a file or a pipe unless they were asked for."""
        return self.always_pictures or sys.stdout.isatty() or self.graphics_choice != "auto"

    def progress(self, stage: str, done: int, total: int) -> None:
        if monotonic() < self._next_bar or not sys.stderr.isatty():
            return
        self._next_bar, self._bar_is_drawn = monotonic() + _REDRAW, True
        share = done / max(total, 1)
        line = f"[{'=' * round(share * _BAR):{_BAR}}] {share:4.0%} {plain(stage)}"
        click.echo(f"\r{line[: shutil.get_terminal_size().columns - 1]}\x1b[K", nl=False, err=True)

    def clear_progress(self) -> None:
        if self._bar_is_drawn:
            self._bar_is_drawn = False
            click.echo("\r\x1b[K", nl=False, err=True)

    def say(self, message: str) -> None:
        """A line for the person, not for the script."""
        self.clear_progress()
        with suppress(OSError):  # a warning that cannot be written is no reason to lose the work
            click.echo(plain(message), err=True)

    def mention_deep(self) -> None:
        """For a user who has left the default method to work on photos."""
        self.say("facetui: these are photos, on which --method deep is far more accurate")

    def notice(self, message: str) -> None:
        self.notices.append(message)
        if len(self.notices) <= _MOST_WARNINGS or not sys.stderr.isatty():
            self.say(f"facetui: warning: {message}")

    def close(self) -> None:
        self.clear_progress()
        if (hidden := len(self.notices) - _MOST_WARNINGS) > 0 and sys.stderr.isatty():
            self.say(f"facetui: and {hidden:,} more warnings; add 2>FILE to keep them all")

    def emit(
        self,
        document: Callable[[], "Document"],
        data: Callable[[], Any],
        rows: Callable[[], Iterable[Mapping[str, Any]]],
    ) -> None:
        """Print a result. Only the form that was asked for is built."""
        self.clear_progress()
        if self.format == "json":
            sys.stdout.write(json.dumps(data(), indent=2 if sys.stdout.isatty() else None) + "\n")
        elif self.format == "csv":
            from facetui.engine.core.csvfile import write_csv

            write_csv(rows(), sys.stdout)
        else:
            self.print(document())
        sys.stdout.flush()

    def print(self, document: "Document") -> None:
        from facetui.render.printed import Printed

        self.render(Printed(document, self.graphics, self.shows_pictures))

    def render(self, renderable: Any) -> None:
        from rich.console import Console

        self.clear_progress()
        if self.graphics.mode == "ascii" or (sys.stdout.isatty() and not self.graphics.true_colour):
            console = Console()
        else:  # pictures that were asked for go into a file too
            colours: Literal["truecolor", "256"] = "truecolor" if self.graphics.true_colour else "256"
            console = Console(force_terminal=True, color_system=colours)
        console.on_broken_pipe = _raise_broken_pipe  # type: ignore[method-assign]
        console.print(renderable, crop=False)


def _raise_broken_pipe() -> None:
    """rich would end with the status of a negative answer."""
    raise BrokenPipeError


def box_in_columns(face: Mapping[str, Any]) -> dict[str, Any]:
    """A face's JSON as a row of CSV."""
    row = dict(face)
    row |= zip(("x", "y", "width", "height"), row.pop("box") or [None] * 4, strict=True)
    return row
