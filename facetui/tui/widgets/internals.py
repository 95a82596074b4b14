"""Every use of Textual's private API. Check this module when Textual's version bound moves."""

from collections.abc import Sequence
from typing import Any

from rich.console import RenderableType
from textual._compositor import ChopsUpdate
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.driver import Driver
from textual.geometry import Region
from textual.screen import Screen
from textual.widget import Widget

__all__ = ["HookedApp", "XTermParser", "clear_line_cache", "unsent_characters", "visible_widgets"]


class HookedApp(App[None]):
    """An app that hears of each frame, and can run a key's binding at once."""

    def frame_written(self, driver: Driver, screen: Screen[object], painted: Sequence[Region]) -> None:
        """A frame has gone to the terminal, and covered these regions."""

    def frame_dropped(self) -> None:
        """A frame was thrown away, since updates are being batched."""

    async def run_binding(self, key: str) -> bool:
        """Run the key's action, without sending it through the widgets. False if it has none."""
        return await self._check_bindings(key, priority=True) or await self._check_bindings(key)

    def _display(self, screen: Screen[object], renderable: RenderableType | None) -> None:
        super()._display(screen, renderable)
        if renderable is None or self._driver is None or self.is_headless or not self._running:
            return
        if self._batch_count:
            self.frame_dropped()
            return
        painted = [screen.outer_size.region]
        if isinstance(renderable, ChopsUpdate):
            painted = [Region(left, y, right - left, 1) for y, left, right in renderable.spans]
        self.frame_written(self._driver, screen, painted)


def visible_widgets(screen: Screen[Any]) -> dict[Widget, tuple[Region, Region]]:
    """Each one's region and the region that clips it, from front to back."""
    return screen._compositor.visible_widgets


def clear_line_cache(widget: Widget) -> None:
    widget._styles_cache.clear()


def unsent_characters(driver: Driver) -> int:
    """How many wait for the terminal to take them."""
    writer = getattr(driver, "_writer_thread", None)
    waiting = writer._queue.queue.copy() if writer else ()
    return sum(len(text) for text in waiting if text)
