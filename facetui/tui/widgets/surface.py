"""The base of every widget that shows pictures.

Textual knows nothing of sixel. So a surface leaves a picture's cells blank, and once a frame has been written
`GraphicsApp` asks for the pictures that the frame has wiped. A picture that is cut off or covered, or that
keeps changing under a held key, is drawn in half blocks instead, which Textual can clip and blend.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any

from rich.segment import Segment
from textual.app import App
from textual.geometry import Offset, Region, Size
from textual.strip import Strip
from textual.timer import Timer

from facetui.render.picture import Picture
from facetui.render.terminal import Graphics
from facetui.tui.widgets.app import SixelSource
from facetui.tui.widgets.internals import clear_line_cache, visible_widgets

SETTLE = 0.15
"""Seconds that pictures must stay the same before they are worth sending in sixel again."""

# tmux remembers only some ten pictures, and forgets the others when it next redraws.
_MOST_SIXELS_IN_TMUX = 6


def graphics_of(app: App[Any]) -> Graphics:
    """The app's `graphics`, against the background of its theme rather than the terminal's."""
    return replace(getattr(app, "graphics", Graphics()), light=not app.current_theme.dark)


@dataclass(frozen=True)
class Scene:
    """Pictures and lines of text, each at an offset in the widget's content. None overlaps another."""

    pictures: dict[Offset, Picture] = field(default_factory=dict)
    texts: dict[Offset, list[Segment]] = field(default_factory=dict)


class PictureSurface(SixelSource):
    """A subclass says where things go in `compose_scene`, and calls `update_scene` when that changes."""

    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.auto_links = False
        self._scene = Scene()
        self._scene_for: tuple[Size, Graphics] | None = None
        self._in_sixel: set[Offset] = set()
        self._needs_whole_frame = False
        self._changed_at = -SETTLE
        self._settling: Timer | None = None

    def compose_scene(self, size: Size, graphics: Graphics) -> Scene:
        raise NotImplementedError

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
        fresh = wanted != self._scene_for
        if fresh:
            before = self._scene.pictures
            self._scene_for, self._scene = wanted, self.compose_scene(*wanted)
            if wanted[1].mode == "sixel" and before != self._scene.pictures:
                self._note_change()
        if self._choose_sixels() or fresh:
            clear_line_cache(self)
            self._needs_whole_frame = True
        self._style = self.rich_style  # too slow to work out for every line
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        pieces = [(at.x, text) for at, text in self._scene.texts.items() if at.y == y]
        pieces += [
            (at.x, picture.lines[y - at.y])
            for at, picture in self._scene.pictures.items()
            if at not in self._in_sixel and 0 <= y - at.y < picture.size[1]
        ]
        style = self._style
        line, column = [], 0
        for x, segments in sorted(pieces, key=lambda piece: piece[0]):
            line.append(Segment(" " * (x - column), style))
            # Half blocks bring both their colours, and are too many to restyle for nothing.
            line += [s if s.style and s.style.bgcolor else Segment(s.text, style + s.style) for s in segments]
            column = x + Segment.get_line_length(segments)
        return Strip(line, column).adjust_cell_length(self.size.width, style)

    def sixels(self, painted: Sequence[Region]) -> str:
        # The frame that brings a toast, say, paints only the toast's part of the picture under it.
        whole = self.screen.find_widget(self).visible_region
        in_part = sum(whole.intersection(region).area for region in painted) < whole.area
        if self._choose_sixels() or (self._needs_whole_frame and in_part):
            self.refresh()
            return ""
        self._needs_whole_frame = False
        output = []
        for at in sorted(self._in_sixel):
            region = self._on_screen(at)
            # Textual may start a line's repaint as far left as the widget's edge.
            exposed = Region.from_corners(region.x, region.y, self.region.right, region.bottom)
            if any(map(exposed.overlaps, painted)):
                output.append(f"\x1b[{region.y + 1};{region.x + 1}H{self._scene.pictures[at].sixel}")
        return "".join(output)

    def _on_screen(self, at: Offset) -> Region:
        return Region(*(self.content_region.offset + at), *self._scene.pictures[at].size)

    def _choose_sixels(self) -> bool:
        """Settle which pictures are in sixel; true if that is a change."""
        before, self._in_sixel = self._in_sixel, self._in_plain_view() if self._may_use_sixel() else set()
        return before != self._in_sixel

    def _may_use_sixel(self) -> bool:
        if "TMUX" in os.environ and len(self._scene.pictures) > _MOST_SIXELS_IN_TMUX:
            return False
        sixel = graphics_of(self.app).mode == "sixel"
        return sixel and self.screen.is_active and not self.app.is_headless and self._settling is None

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
