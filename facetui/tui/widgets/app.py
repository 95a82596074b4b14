"""The base of an app that shows pictures."""

import asyncio
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from textual.driver import Driver
from textual.filter import LineFilter
from textual.geometry import Region
from textual.reactive import var
from textual.screen import Screen
from textual.widget import Widget

from facetui.render.terminal import Graphics, cell_size
from facetui.tui.widgets.ascii import AsciiFilter
from facetui.tui.widgets.internals import HookedApp, visible_widgets

if TYPE_CHECKING:
    from facetui.tui.widgets.driver import TerminalDriver

_ASCII = AsciiFilter()
_BACKLOG = 8000  # characters unsent, beyond which further frames wait


class SixelSource(Widget):
    """What the app needs of a widget with pictures. It is here so that an app can start without numpy."""

    def sixels(self, painted: Sequence[Region]) -> str:
        """The output that restores this widget's pictures, after a frame has painted those regions."""
        raise NotImplementedError


class GraphicsApp(HookedApp):
    """Draws sixel, swallows late replies, keeps to ASCII where it must, and never outruns the terminal.

    Assign to `graphics` and everything is repainted.
    """

    graphics: var[Graphics] = var(Graphics(), init=False)

    def __init__(self, graphics: Graphics) -> None:
        super().__init__()
        self.set_reactive(GraphicsApp.graphics, graphics)
        self._catching_up: asyncio.Task[None] | None = None
        self._frame_lost = False

    def watch_graphics(self) -> None:
        for screen in self.screen_stack:
            for widget in screen.walk_children(with_self=True):
                widget.refresh()

    def on_resize(self) -> None:
        if cell := cell_size():  # a new font size comes as a resize
            self.graphics = replace(self.graphics, cell=cell)

    def get_driver_class(self) -> type[Driver]:
        if sys.platform == "win32":
            return super().get_driver_class()
        from facetui.tui.widgets.driver import TerminalDriver

        return TerminalDriver

    def get_line_filters(self) -> Sequence[LineFilter]:
        filters = super().get_line_filters()
        return filters if self.graphics.unicode else [*filters, _ASCII]

    def frame_written(self, driver: Driver, screen: Screen[object], painted: Sequence[Region]) -> None:
        if self.graphics.mode == "sixel":
            surfaces = [shown for shown in visible_widgets(screen) if isinstance(shown, SixelSource)]
            if output := "".join(surface.sixels(painted) for surface in surfaces):
                driver.write(f"\x1b7{output}\x1b8")
        if self._catching_up is None and _is_behind(driver):
            self._catching_up = asyncio.create_task(self._catch_up(driver))

    def frame_dropped(self) -> None:
        self._frame_lost = True

    async def _catch_up(self, driver: Driver) -> None:
        """Hold frames back until the terminal has taken the last, then skip to the newest."""
        await asyncio.sleep(0.005)  # enough for a quick terminal
        if _is_behind(driver):
            self._frame_lost = False
            with self.batch_update():
                while _is_behind(driver):
                    await asyncio.sleep(0.005)
            for screen in self.screen_stack[-1:]:
                if self._frame_lost:
                    screen.refresh()
                screen.check_idle()
        self._catching_up = None


def _is_behind(driver: Driver) -> bool:
    return sys.platform != "win32" and cast("TerminalDriver", driver).unsent() > _BACKLOG
