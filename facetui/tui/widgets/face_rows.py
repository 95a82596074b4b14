"""Titled rows of faces, any number of each, with a cursor and marks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Offset, Size
from textual.message import Message

from facetui.engine.core.arrays import Pixels
from facetui.render.picture import Picture
from facetui.render.terminal import Graphics
from facetui.tui.widgets.cells import Words, fitted, safe
from facetui.tui.widgets.faces import FaceSurface
from facetui.tui.widgets.surface import Scene, drawn

_ROW_LINES = 11  # at least, unless that would leave only one row in view
_TEXT_LINES = 2  # a title and a caption
_SQUARE = np.zeros((112, 112), np.uint8)  # stands for every face, to find how wide one is drawn


class Row(Protocol):
    @property
    def title(self) -> Words: ...

    @property
    def faces(self) -> Sequence[int]:
        """Keys, for the function that gives pictures."""

    def caption(self, place: int) -> Words: ...


class FaceRows(FaceSurface):
    """It moves by pages, down and across, so that most steps of the cursor send no picture."""

    DEFAULT_CSS = """
    FaceRows {
        & > .face-rows--marked { color: $text-accent; text-style: bold; }
    }
    """
    COMPONENT_CLASSES: ClassVar[set[str]] = {"face-rows--marked"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "step(0, -1)", "Previous face", show=False),
        Binding("right,l", "step(0, 1)", "Next face", show=False),
        Binding("up,k", "step(-1, 0)", "Row above", show=False),
        Binding("down,j", "step(1, 0)", "Row below", show=False),
        Binding("pageup", "page(-1)", "Previous faces of the row", show=False),
        Binding("pagedown", "page(1)", "Next faces of the row", show=False),
        Binding("home,g", "end(-1)", "First row", show=False),
        Binding("end,G", "end(1)", "Last row", show=False),
        Binding("enter", "select", "Open", show=False),
    ]

    @dataclass
    class Highlighted(Message):
        """The cursor is on another face. Under a held key, only the newest of these is delivered."""

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, FaceRows.Highlighted)

    @dataclass
    class Selected(Message):
        """Enter, or a click on the highlighted face."""

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.rows: Sequence[Row] = ()
        self.row = self.place = 0  # the cursor
        self.marked: set[int] = set()
        self._picture: Callable[[int], Pixels | None] = lambda face: None
        self._across = self._down = 1
        self._tile = Size(1, 1)

    def show(
        self, rows: Sequence[Row], picture: Callable[[int], Pixels | None], row: int, place: int
    ) -> None:
        """No row may be empty. A face is drawn once, for as long as `picture` gives the same array."""
        self.rows, self._picture = rows, picture
        self.move_cursor(row, place)
        self.update_scene()

    def move_cursor(self, row: int, place: int = 0) -> None:
        """To the nearest face there is."""
        before = self._view
        self.row = max(min(row, len(self.rows) - 1), 0)
        self.place = max(min(place, len(self.rows[self.row].faces) - 1), 0) if self.rows else 0
        self.update_scene(only_text=self._view == before)
        self.post_message(self.Highlighted())

    def set_marked(self, faces: set[int]) -> None:
        self.marked = faces
        self.update_scene(only_text=True)

    def action_step(self, rows: int, places: int) -> None:
        self.move_cursor(self.row + rows, 0 if rows else self.place + places)

    def action_page(self, pages: int) -> None:
        self.action_step(0, pages * self._across)

    def action_end(self, direction: int) -> None:
        self.action_step(direction * len(self.rows), 0)

    def action_select(self) -> None:
        if self.rows:
            self.post_message(self.Selected())

    def on_click(self, event: events.Click) -> None:
        if (at := event.get_content_offset(self)) is None:
            return
        row = self._top + min(at.y // self._tile.height, self._down - 1)
        place = self._first_place(row) + min(at.x // self._tile.width, self._across - 1)
        if (row, place) == (self.row, self.place):
            self.action_select()
        self.move_cursor(row, place)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.action_step(1, 0)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.action_step(-1, 0)

    def compose_scene(self, size: Size, graphics: Graphics) -> Scene:
        scene = Scene()
        self._down = max(size.height // _ROW_LINES, 2)
        lines = size.height // self._down - _TEXT_LINES
        if lines < 1 or size.width < 1:
            return scene
        box = Size(Picture(_SQUARE, graphics, size.width, lines).size[0], lines)
        self._tile = Size(box.width + 1, lines + _TEXT_LINES)
        self._across = max((size.width + 1) // self._tile.width, 1)
        top = self._top
        for row in range(top, min(top + self._down, len(self.rows))):
            y = (row - top) * self._tile.height
            self._add_title(scene, row, y, size.width)
            first = self._first_place(row)
            for place in range(first, min(first + self._across, len(self.rows[row].faces))):
                corner = Offset((place - first) * self._tile.width, y + 1)
                if (pixels := self._picture(self.rows[row].faces[place])) is not None:
                    picture = drawn(pixels, graphics, box)
                    scene.pictures[corner + Offset((box.width - picture.size[0]) // 2, 0)] = picture
                scene.texts[corner + Offset(0, lines)] = self._caption(row, place, box.width)
        self.prepare(self._upcoming, lambda: box)
        return scene

    def _upcoming(self) -> list[Pixels]:
        """The page below, and the next faces of the cursor's row."""
        below = self._top + self._down
        beside = self._first_place(self.row) + self._across
        faces = [face for row in self.rows[below : below + self._down] for face in row.faces[: self._across]]
        faces += self.rows[self.row].faces[beside : beside + self._across] if self.rows else []
        return [pixels for face in faces if (pixels := self._picture(face)) is not None]

    @property
    def _top(self) -> int:
        """The first row in view."""
        return self.row - self.row % self._down

    @property
    def _view(self) -> tuple[int, ...]:
        """Where it is the same, so are the pictures."""
        page = self.place // self._across
        return self.row // self._down, page, self.row if page else 0

    def _first_place(self, row: int) -> int:
        return self.place - self.place % self._across if row == self.row else 0

    def _add_title(self, scene: Scene, row: int, y: int, width: int) -> None:
        title, count, first = safe(self.rows[row].title), len(self.rows[row].faces), self._first_place(row)
        if row == self.row:
            title.stylize("bold")
        span = (
            f" {first + 1:,}-{min(first + self._across, count):,} of {count:,}"
            if count > self._across
            else ""
        )
        scene.texts[Offset(0, y)] = [
            *fitted(title, width - len(span), "left", self.app.console),
            Segment(span, self.get_component_rich_style("faces--note")),
        ]

    def _caption(self, row: int, place: int, width: int) -> list[Segment]:
        words = safe(self.rows[row].caption(place))
        if self.rows[row].faces[place] in self.marked:
            words = Text(f"[x] {words.plain}", self.get_component_rich_style("face-rows--marked"))
        segments = fitted(words, width, "center", self.app.console)
        if (row, place) != (self.row, self.place):
            return segments
        return list(Segment.apply_style(segments, post_style=self.get_component_rich_style("faces--cursor")))
