"""The base of an app that shows pictures."""

import asyncio
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from rich.console import RenderableType
from textual._compositor import ChopsUpdate
from textual.app import App
from textual.driver import Driver
from textual.filter import LineFilter
from textual.geometry import Region
from textual.reactive import var
from textual.screen import Screen
from textual.widget import Widget

from facetui.render.terminal import Graphics, cell_size
from facetui.tui.widgets.ascii import AsciiFilter

if TYPE_CHECKING:
    from facetui.tui.widgets.driver import TerminalDriver

_ASCII = AsciiFilter()
_BACKLOG = 8000  # characters unsent, beyond which further frames wait


class SixelSource(Widget):
    """What the app needs of a widget with pictures. It is here so that an app can start without numpy."""

    def sixels(self, painted: Sequence[Region]) -> str:
        """The output that restores this widget's pictures, after a frame has painted those regions."""
        raise NotImplementedError


class GraphicsApp(App[None]):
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

    def _display(self, screen: Screen[object], renderable: RenderableType | None) -> None:
        super()._display(screen, renderable)
        if renderable is None or self._driver is None or self.is_headless or not self._running:
            return
        if self._batch_count:
            self._frame_lost = True
            return
        self._restore_sixels(self._driver, screen, renderable)
        if self._catching_up is None and self._is_behind():
            self._catching_up = asyncio.create_task(self._catch_up())

    def _restore_sixels(self, driver: Driver, screen: Screen[object], frame: RenderableType) -> None:
        if self.graphics.mode != "sixel":
            return
        painted = [screen.outer_size.region]
        if isinstance(frame, ChopsUpdate):
            painted = [Region(left, y, right - left, 1) for y, left, right in frame.spans]
        surfaces = [shown for shown in screen._compositor.visible_widgets if isinstance(shown, SixelSource)]
        if output := "".join(surface.sixels(painted) for surface in surfaces):
            driver.write(f"\x1b7{output}\x1b8")

    def _is_behind(self) -> bool:
        return sys.platform != "win32" and cast("TerminalDriver", self._driver).unsent() > _BACKLOG

    async def _catch_up(self) -> None:
        """Hold frames back until the terminal has taken the last, then skip to the newest."""
        await asyncio.sleep(0.005)  # enough for a quick terminal
        if self._is_behind():
            self._frame_lost = False
            with self.batch_update():
                while self._is_behind():
                    await asyncio.sleep(0.005)
            for screen in self.screen_stack[-1:]:
                if self._frame_lost:
                    screen.refresh()
                screen.check_idle()
        self._catching_up = None
