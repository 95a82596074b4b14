"""A grid of captioned faces that pages through any number."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import NULL_OFFSET, Offset, Size
from textual.message import Message

from facetui.render.picture import Picture
from facetui.render.terminal import Graphics
from facetui.tui.widgets.cells import Words, fitted, safe_lines
from facetui.tui.widgets.previews import Shown, stand_in
from facetui.tui.widgets.surface import PictureSurface, Scene, drawn

Item = tuple[Shown | list[Shown], Words]
"""A picture, or a group such as a pair, and its caption."""

_GAP = 2
_REMEMBERED = 256
_WIDEST_CAPTION = 18  # beyond this, a caption is cut rather than given more room than its pictures
_NARROWEST_CAPTION = 11  # down to this, captions are cut to keep a few faces in one row


@dataclass(frozen=True)
class _Tiling:
    """`across` by `down` tiles. Each holds pictures in boxes of `box`, then caption lines."""

    box: Size
    tile: Size
    across: int
    down: int
    margin: Offset = NULL_OFFSET

    @property
    def page(self) -> int:
        return self.across * self.down


def _group(item: Item) -> list[Shown]:
    return item[0] if isinstance(item[0], list) else [item[0]]


class FaceSurface(PictureSurface, can_focus=True):
    """The look of faces with a cursor among them."""

    DEFAULT_CSS = """
    FaceSurface {
        width: 1fr;
        height: 1fr;
        & > .faces--cursor { background: $block-cursor-blurred-background; }
        &:focus > .faces--cursor {
            color: $block-cursor-foreground;
            background: $block-cursor-background;
            text-style: bold;
        }
        &:focus:nocolor > .faces--cursor { text-style: bold reverse; }
        & > .faces--note { color: $foreground 60%; }
    }
    """
    COMPONENT_CLASSES: ClassVar[set[str]] = {"faces--cursor", "faces--note"}


class FaceGrid(FaceSurface):
    """Faces as large as lets them all fit, from `min_rows` to `max_rows` high; in pages if they do not."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left,h", "step(-1)", "Previous face", show=False),
        Binding("right,l", "step(1)", "Next face", show=False),
        Binding("up,k", "row(-1)", "Row above", show=False),
        Binding("down,j", "row(1)", "Row below", show=False),
        Binding("pageup", "page(-1)", "Previous page", show=False),
        Binding("pagedown", "page(1)", "Next page", show=False),
        Binding("home,g", "end(-1)", "First face", show=False),
        Binding("end,G", "end(1)", "Last face", show=False),
        Binding("enter", "select", "Open", show=False),
    ]

    @dataclass
    class _FaceMessage(Message):
        grid: "FaceGrid"
        index: int

        @property
        def control(self) -> "FaceGrid":
            return self.grid

    class Highlighted(_FaceMessage):
        """The cursor is on another item. Under a held key, only the newest of these is delivered."""

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, FaceGrid.Highlighted) and message.grid is self.grid

    class Selected(_FaceMessage):
        """Enter, or a click on the highlighted item."""

    def __init__(
        self, *, min_rows: int = 6, max_rows: int = 16, id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(id=id, classes=classes)
        self._heights = range(max_rows, min(min_rows, max_rows) - 1, -1)
        self._tiling = _Tiling(Size(1, 1), Size(1, 1), 1, 1)
        self._cursor = self.count = 0
        self._empty = ""

    @property
    def cursor(self) -> int | None:
        """The highlighted item's index; None if there are no items."""
        return self._cursor if self.count else None

    @property
    def page(self) -> range:
        """The items in view."""
        first = self._cursor - self._cursor % self._tiling.page
        return range(first, min(first + self._tiling.page, self.count))

    def show(self, count: int, item: Callable[[int], Item], *, cursor: int = 0, empty: str = "") -> None:
        """Show `count` items, or the note `empty` if none. `item` is asked only for those in view."""

        @lru_cache(_REMEMBERED)
        def fetch(index: int) -> tuple[list[Shown], list[Text]]:
            return _group(fetched := item(index)), safe_lines(fetched[1])

        self.count, self.item, self._empty = count, fetch, empty
        self._cursor = max(min(cursor, count - 1), 0)
        self.update_scene()
        if count:
            self.post_message(self.Highlighted(self, self._cursor))

    def expect(self, count: int, item: Callable[[int], Item]) -> None:
        """Say what `show` is likely to be given next, so that its first page is ready by then."""

        def upcoming() -> list[Shown]:
            return [each for index in range(min(count, self._tiling.page)) for each in _group(item(index))]

        self.prepare(upcoming, lambda: self._tiling.box)

    def move_cursor(self, index: int) -> None:
        """Highlight the item at `index`, or the nearest there is."""
        before, self._cursor = self._cursor, max(min(index, self.count - 1), 0)
        if self._cursor != before:
            self.update_scene(only_text=before in self.page)
            rest, item = self.page.stop, self.item
            self.expect(self.count - rest, lambda index: (item(rest + index)[0], ""))
            self.post_message(self.Highlighted(self, self._cursor))

    def action_step(self, items: int) -> None:
        self.move_cursor(self._cursor + items)

    def action_row(self, rows: int) -> None:
        across = self._tiling.across
        if 0 <= self._cursor // across + rows <= (self.count - 1) // across:
            self.action_step(rows * across)

    def action_page(self, pages: int) -> None:
        self.action_step(pages * self._tiling.page)

    def action_end(self, direction: int) -> None:
        self.action_step(direction * self.count)

    def action_select(self) -> None:
        if self.count:
            self.post_message(self.Selected(self, self._cursor))

    def on_click(self, event: events.Click) -> None:
        if (at := event.get_content_offset(self)) is None:
            return
        tiling = self._tiling
        at -= tiling.margin
        column, row = at.x // (tiling.tile.width + _GAP), at.y // tiling.tile.height
        index = self._cursor - self._cursor % tiling.page + row * tiling.across + column
        if 0 <= column < tiling.across and 0 <= row < tiling.down and index < self.count:
            if index == self._cursor:
                self.action_select()
            self.move_cursor(index)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.action_row(1)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.action_row(-1)

    def compose_scene(self, size: Size, graphics: Graphics) -> Scene:
        scene = Scene()
        if not self.count or not size.area:
            scene.texts[Offset(0, size.height // 2)] = self._note(self._empty, size.width)
            return scene
        tiling = self._tiling = self._choose_tiling(size, graphics)
        page = self.page
        loaded = iter(self.load([each for index in page for each in self.item(index)[0]]))
        for index in page:
            row, column = divmod(index - page.start, tiling.across)
            corner = tiling.margin + Offset(column * (tiling.tile.width + _GAP), row * tiling.tile.height)
            pictures = [drawn(next(loaded), graphics, tiling.box) for _ in self.item(index)[0]]
            self._add_tile(scene, index, corner, pictures)
        if tiling.page < self.count and tiling.down * tiling.tile.height < size.height:
            place = f"{page.start + 1:,}-{page.stop:,} of {self.count:,}"
            scene.texts[Offset(0, size.height - 1)] = self._note(place, size.width)
        return scene

    def _note(self, words: str, width: int) -> list[Segment]:
        style = self.get_component_rich_style("faces--note")
        return fitted(Text(words, style), width, "center", self.app.console)

    def _add_tile(self, scene: Scene, index: int, corner: Offset, pictures: list[Picture]) -> None:
        box, tile = self._tiling.box, self._tiling.tile
        pictures = pictures[: (tile.width + 1) // (box.width + 1)]
        left = (tile.width + 1 - len(pictures) * (box.width + 1)) // 2
        for n, picture in enumerate(pictures):
            columns, rows = picture.size
            x = left + n * (box.width + 1) + (box.width - columns) // 2
            scene.pictures[corner + Offset(x, box.height - rows)] = picture
        lines = self.item(index)[1] or [Text()]
        for y, line in zip(range(box.height, tile.height), lines, strict=False):
            segments = fitted(line, tile.width, "center", self.app.console)
            if index == self._cursor and self.can_focus:
                cursor = self.get_component_rich_style("faces--cursor")
                segments = list(Segment.apply_style(segments, post_style=cursor))
            scene.texts[corner + Offset(0, y)] = segments

    def _choose_tiling(self, size: Size, graphics: Graphics) -> _Tiling:
        """The largest tiles that show every item, or else as many as the smallest would show."""
        # The first few items stand for all, so that tiles keep their size from page to page.
        groups, captions = zip(*map(self.item, range(min(self.count, 8))), strict=True)
        members = max(*map(len, groups), 1)
        lines = max(*map(len, captions), 1)
        words = min(
            max((line.cell_len for caption in captions for line in caption), default=0), _WIDEST_CAPTION
        )
        if (share := (size.width + _GAP) // self.count - _GAP) >= _NARROWEST_CAPTION:
            words = min(words, share)
        widest = max((size.width + 1) // members - 1, 1)

        def tiling(rows: int, height: int) -> _Tiling:
            rows = max(min(rows, height - lines), 1)
            sizes = [
                Picture(stand_in(each), graphics, widest, rows).size for group in groups for each in group
            ]
            box = Size(max((w for w, _ in sizes), default=1), max((h for _, h in sizes), default=1))
            tile = Size(min(max(members * (box.width + 1) - 1, words), size.width), box.height + lines)
            across = (size.width + _GAP) // (tile.width + _GAP)
            down = max(height // tile.height, 1)
            left = (size.width + _GAP - min(across, self.count) * (tile.width + _GAP)) // 2
            top = max(height - min(down, -(-self.count // across)) * tile.height, 0) // 2
            return _Tiling(box, tile, across, down, Offset(left, top))

        for rows in self._heights:
            if (whole := tiling(rows, size.height)).page >= self.count:
                return whole
        # A line is kept for the page's place.
        paged = [tiling(rows, size.height - 1) for rows in self._heights]
        return max(paged, key=lambda candidate: candidate.page)
