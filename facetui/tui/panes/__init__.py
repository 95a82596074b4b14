"""One module for each pane. A pane is imported and mounted when it is first shown."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facetui.tui.panes.base import Pane


def pane_class(name: str) -> "type[Pane]":
    found: type[Pane] = getattr(import_module(f"{__name__}.{name}"), f"{name.title()}Pane")
    return found
