"""The base of every widget that shows pictures.

Where the terminal has pixels, a surface leaves a picture's cells blank, and `GraphicsApp` asks for its
pictures once a frame has been written. One that is cut off or covered, or that keeps changing under a held
key, is drawn in block characters instead, which Textual can clip and blend.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import lru_cache
from time import monotonic
from typing import Any, cast

from rich.segment import Segment
from textual.app import App
from textual.geometry import Offset, Region, Size
from textual.strip import Strip
from textual.timer import Timer

from facetui.engine.core.arrays import Pixels
from facetui.render.picture import Picture
from facetui.render.terminal import Graphics
from facetui.tui.widgets.app import GraphicsApp, PixelSource
from facetui.tui.widgets.internals import clear_line_cache, visible_widgets
from facetui.tui.widgets.overlay import Placed, sixel_groups
from facetui.tui.widgets.previews import Shown, deferred

SETTLE = 0.15
"""Seconds that pictures must stay the same before they are worth sending as pixels again."""

_MOST_SIXELS_IN_TMUX = 7  # of one surface; tmux remembers nine in all
_REST = 0.06  # seconds, within which a key's own frame is out
_LOOK_AGAIN = 0.1  # seconds between looks for pictures that are being read


def graphics_of(app: App[Any]) -> Graphics:
    """The app's `graphics`, against the background of its theme rather than the terminal's."""
    return replace(getattr(app, "graphics", Graphics()), light=not app.current_theme.dark)


def drawn(pixels: Pixels, graphics: Graphics, box: Size) -> Picture:
    """The same array gives the same picture, which is then neither encoded nor sent again."""
    return _drawn(_ByIdentity(pixels), graphics, box)


class _ByIdentity:
    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels

    def __hash__(self) -> int:
        return id(self.pixels)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ByIdentity) and other.pixels is self.pixels


@lru_cache(maxsize=256)
def _drawn(key: _ByIdentity, graphics: Graphics, box: Size) -> Picture:
    return Picture(key.pixels, graphics, *box)


@dataclass(frozen=True)
class Scene:
    """Pictures and lines of text, each at an offset in the widget's content. None overlaps another."""

    pictures: dict[Offset, Picture] = field(default_factory=dict)
    texts: dict[Offset, list[Segment]] = field(default_factory=dict)


class PictureSurface(PixelSource):
    """A subclass says where things go in `compose_scene`, and calls `update_scene` when that changes."""

    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.auto_links = False
        self._scene = Scene()
        self._scene_for: tuple[Size, Graphics] | None = None
        self._in_pixels: set[Offset] = set()
        self._needs_whole_frame = False
        self._changed_at = -SETTLE
        self._settling: Timer | None = None
        self._was_as_seen = False
        self._awaited: set[Future[Pixels]] = set()
        self._looking: Timer | None = None
        self._ahead: list[Future[Any]] = []
        self._preparing: Timer | None = None

    @property
    def graphics_app(self) -> GraphicsApp:
        return cast(GraphicsApp, self.app)

    def compose_scene(self, size: Size, graphics: Graphics) -> Scene:
        raise NotImplementedError

    def load(self, shown: Sequence[Shown]) -> list[Pixels]:
        """Call once for a scene. Those that are slow to read have stand-ins, until it is composed again."""
        app, before = self.graphics_app, self._awaited
        pixels, self._awaited = app.previews.get([deferred(each, app.as_seen) for each in shown])
        for unwanted in {*before, *self._ahead} - self._awaited:
            unwanted.cancel()
        self._ahead = []
        if self._awaited and self._looking is None:
            self._looking = self.set_interval(_LOOK_AGAIN, self._take_arrivals)
        return pixels

    def prepare(self, upcoming: Callable[[], Sequence[Shown]], box: Callable[[], Size]) -> None:
        """Once the keys rest, read and encode what the next one is likely to show, in boxes of that size."""

        def start() -> None:
            app, graphics, size = self.graphics_app, graphics_of(self.app), box()
            self._ahead = [each for each in self._ahead if not each.done()]
            for each in upcoming():
                self._ahead += app.previews.ahead(
                    deferred(each, app.as_seen), lambda pixels: drawn(pixels, graphics, size).prepare()
                )

        if self._preparing:
            self._preparing.stop()
        self._preparing = self.set_timer(_REST, start)

    def update_scene(self, *, only_text: bool = False) -> None:
        """Compose the scene again. With `only_text`, just the lines whose text has changed are repainted."""
        if only_text and self._scene_for:
            before, self._scene = self._scene.texts, self.compose_scene(*self._scene_for)
            after = self._scene.texts
            rows = {at.y for at in before.keys() | after.keys() if before.get(at) != after.get(at)}
            if rows:
                self.refresh(*(Region(0, y, self.size.width, 1) for y in rows))
        else:
            self._scene_for = None
            self.refresh()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._scene_for = None

    def render_lines(self, crop: Region) -> list[Strip]:
        wanted = self.size, graphics_of(self.app)
        fresh = wanted != self._scene_for or self._was_as_seen != self.graphics_app.as_seen
        if fresh:
            before, self._was_as_seen = self._scene.pictures, self.graphics_app.as_seen
            self._scene_for, self._scene = wanted, self.compose_scene(*wanted)
            if wanted[1].has_pixels and before != self._scene.pictures:
                self._note_change()
        if self._choose_pixels() or fresh:
            clear_line_cache(self)
            self._needs_whole_frame = True
        self._style = self.rich_style  # too slow to work out for every line
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        pieces = [(at.x, text) for at, text in self._scene.texts.items() if at.y == y]
        pieces += [
            (at.x, picture.lines[y - at.y])
            for at, picture in self._scene.pictures.items()
            if at not in self._in_pixels and 0 <= y - at.y < picture.size[1]
        ]
        style = self._style
        line, column = [], 0
        for x, segments in sorted(pieces, key=lambda piece: piece[0]):
            line.append(Segment(" " * (x - column), style))
            # Blocks bring both their colours, and are too many to restyle for nothing.
            line += [s if s.style and s.style.bgcolor else Segment(s.text, style + s.style) for s in segments]
            column = x + Segment.get_line_length(segments)
        return Strip(line, column).adjust_cell_length(self.size.width, style)

    def placed(self, painted: Sequence[Region]) -> list[Placed]:
        # The frame that brings a toast, say, paints only the toast's part of the picture under it.
        whole = self.screen.find_widget(self).visible_region
        in_part = sum(whole.intersection(region).area for region in painted) < whole.area
        if self._choose_pixels() or (self._needs_whole_frame and in_part):
            self.refresh()
            return []
        self._needs_whole_frame = False
        placed = []
        for at in self._in_pixels:
            region = self._on_screen(at)
            # Textual may start a line's repaint as far left as the widget's edge.
            exposed = Region.from_corners(region.x, region.y, self.region.right, region.bottom)
            placed.append(
                Placed(region.offset, self._scene.pictures[at], any(map(exposed.overlaps, painted)))
            )
        return placed

    def _take_arrivals(self) -> None:
        if any(future.done() for future in self._awaited):
            self._awaited = {future for future in self._awaited if not future.done()}
            self.update_scene()
        if self._looking and not self._awaited:
            self._looking.stop()
            self._looking = None

    def _on_screen(self, at: Offset) -> Region:
        return Region(*(self.content_region.offset + at), *self._scene.pictures[at].size)

    def _choose_pixels(self) -> bool:
        """Settle which pictures are drawn as pixels; true if that is a change."""
        before, self._in_pixels = self._in_pixels, self._in_plain_view() if self._may_use_pixels() else set()
        return before != self._in_pixels

    def _may_use_pixels(self) -> bool:
        graphics = graphics_of(self.app)
        if not graphics.has_pixels or not self.screen.is_active or self.app.is_headless or self._settling:
            return False
        return not graphics.in_tmux or len(sixel_groups(self._scene.pictures.items())) <= _MOST_SIXELS_IN_TMUX

    def _in_plain_view(self) -> set[Offset]:
        covers: list[Region] = []
        for widget, (region, clip) in visible_widgets(self.screen).items():
            if widget is self:
                # Sixel on the last line would scroll the screen.
                window = clip.intersection(self.screen.size.region.shrink((0, 0, 1, 0)))
                regions = {at: self._on_screen(at) for at in self._scene.pictures}
                return {
                    at
                    for at, region in regions.items()
                    if window.contains_region(region) and not any(map(region.overlaps, covers))
                }
            if widget.visible:
                covers.append(region.intersection(clip))
        return set()

    def _note_change(self) -> None:
        if self._settling:
            self._settling.stop()
        hurried = monotonic() - self._changed_at < SETTLE
        self._settling = self.set_timer(SETTLE, self._settle) if hurried else None
        self._changed_at = monotonic()

    def _settle(self) -> None:
        self._settling = None
        self.refresh()
