"""The base of an app that shows pictures."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from textual.driver import Driver
from textual.filter import LineFilter
from textual.geometry import Region
from textual.reactive import var
from textual.screen import Screen
from textual.widget import Widget

from facetui.render.queries import cell_size
from facetui.render.terminal import Graphics
from facetui.tui.widgets.ascii import AsciiFilter
from facetui.tui.widgets.driver import SlowLinkDriver
from facetui.tui.widgets.internals import HookedApp, unsent_characters, visible_widgets

if TYPE_CHECKING:  # these need numpy, which the first frame does not wait for
    from facetui.tui.widgets.overlay import KittyPictures, Placed
    from facetui.tui.widgets.previews import Previews

_ASCII = AsciiFilter()
_BACKLOG = 8000  # characters unsent, beyond which further frames wait


class PixelSource(Widget):
    """What the app needs of a widget with pictures."""

    def placed(self, painted: Sequence[Region]) -> "list[Placed]":
        """Its pictures that are to be drawn as pixels, after a frame has painted those regions."""
        raise NotImplementedError


class GraphicsApp(HookedApp):
    """Draws pixels, swallows late replies, keeps to ASCII where it must, and never outruns the terminal.

    Assign to `graphics` or `as_seen` and everything is repainted.
    """

    graphics: var[Graphics] = var(Graphics(), init=False)
    as_seen: var[bool] = var(False, init=False)
    """Whether faces are shown as the method saw them, and not from their sources."""

    def __init__(self, graphics: Graphics) -> None:
        super().__init__()
        self.set_reactive(GraphicsApp.graphics, graphics)
        self._catching_up: asyncio.Task[None] | None = None
        self._frame_lost = False
        self._kitty: KittyPictures | None = None

    @cached_property
    def previews(self) -> "Previews":
        from facetui.tui.widgets.previews import Previews

        return Previews()

    def watch_graphics(self) -> None:
        for screen in self.screen_stack:
            for widget in screen.walk_children(with_self=True):
                widget.refresh()

    def watch_as_seen(self) -> None:
        self.watch_graphics()

    def on_resize(self) -> None:
        if cell := cell_size():  # a new font size comes as a resize
            self.graphics = replace(self.graphics, cell=cell)

    def on_unmount(self) -> None:
        if "previews" in vars(self):
            self.previews.close()

    def get_driver_class(self) -> type[Driver]:
        return type("TerminalDriver", (SlowLinkDriver, super().get_driver_class()), {})

    def get_line_filters(self) -> Sequence[LineFilter]:
        filters = super().get_line_filters()
        return filters if self.graphics.unicode else [*filters, _ASCII]

    def frame_written(self, driver: Driver, screen: Screen[object], painted: Sequence[Region]) -> None:
        if (self.graphics.has_pixels or self._kitty) and (output := self._pixels(screen, painted)):
            driver.write(f"\x1b7{output}\x1b8")
        if self._catching_up is None and _is_behind(driver):
            self._catching_up = asyncio.create_task(self._catch_up(driver))

    def _pixels(self, screen: Screen[object], painted: Sequence[Region]) -> str:
        placed = [each.placed(painted) for each in visible_widgets(screen) if isinstance(each, PixelSource)]
        if not (self._kitty or any(placed)):
            return ""
        from facetui.tui.widgets.overlay import KittyPictures, sixels

        if self.graphics.mode == "kitty":
            self._kitty = self._kitty or KittyPictures()
            return self._kitty.replace_with([each for of_widget in placed for each in of_widget])
        deletions, self._kitty = self._kitty.replace_with([]) if self._kitty else "", None
        return deletions + "".join(map(sixels, placed))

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
    return unsent_characters(driver) > _BACKLOG
