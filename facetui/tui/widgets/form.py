"""A table of settings and their values."""

from collections.abc import Callable, Mapping
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from facetui.engine.core.settings import Option, Settings, as_text
from facetui.engine.core.text import plain
from facetui.tui.widgets.cells import Words
from facetui.tui.widgets.table import Column, RowTable


class Form(RowTable):
    """`change` is given an option and its new value as text, or None for its default."""

    HINT = "←→ change  del reset"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,l", "cycle(1)", "Next value", show=False),
        Binding("left,h", "cycle(-1)", "Previous value", show=False),
        Binding("backspace,delete", "reset", "Reset", show=False),
    ]

    def __init__(self, change: Callable[[Option, str | None], None]) -> None:
        super().__init__([Column("option"), Column("value")])
        self._change = change
        self._options: list[Option] = []

    @property
    def option(self) -> Option | None:
        return None if self.cursor is None else self._options[self.cursor]

    def in_force(self, option: Option) -> str:
        """An option's value as text, even while it is unset; empty if that is not known."""
        value = self._settings.to_json()[option.name]
        if value is None:
            value = self._automatic.get(option.name)
        return "" if value is None else as_text(value)

    def fill(self, settings: Settings, automatic: Mapping[str, object] | None = None) -> None:
        """Show the options that matter to the chosen method. `automatic` is what unset ones come to."""
        options = [each for each in settings.options() if settings.responds_to(each)]
        self._settings, self._options, self._automatic = settings, options, automatic or {}

        def cells(row: int) -> tuple[Words, Words]:
            option, value = options[row], getattr(settings, options[row].name)
            style = "dim" if value is None else "" if value == option.default else "bold cyan"
            return option.flag[2:], Text(plain(self.in_force(option)) or "auto", style)

        self.show(len(options), cells, cursor=self.cursor or 0)

    def action_cycle(self, step: int) -> None:
        """An option without a list of values is opened for typing."""
        if (option := self.option) and (choices := option.kind.choices):
            text = self.in_force(option)
            place = choices.index(text) + step if text in choices else min(step, 0)  # or to either end
            self._change(option, choices[place % len(choices)])
        else:
            self.action_select()

    def action_reset(self) -> None:
        if self.option:
            self._change(self.option, None)
