"""The whole photo that a face came from, as large as the screen."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.screen import ModalScreen

from facetui.api.previews import LocatedFace, version_of
from facetui.tui.widgets.cells import Words, path_text, safe_lines
from facetui.tui.widgets.picture import PictureView
from facetui.tui.widgets.previews import Deferred
from facetui.tui.widgets.surface import graphics_of

Captioned = tuple[LocatedFace, Words]


class PhotoScreen(ModalScreen[None]):
    DEFAULT_CSS = "PhotoScreen { background: $background; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,enter,z,q", "dismiss", "Close"),
        Binding("right,l,down,j", "step(1)", "Next face"),
        Binding("left,h,up,k", "step(-1)", "Previous face"),
    ]

    def __init__(self, faces: Sequence[Captioned]) -> None:
        super().__init__()
        self._faces, self._index, self._view = faces, 0, PictureView()

    def compose(self) -> ComposeResult:
        yield self._view

    def on_resize(self) -> None:
        self._show()

    def action_step(self, faces: int) -> None:
        self._index = (self._index + faces) % len(self._faces)
        self._show()

    def _show(self) -> None:
        face, caption = self._faces[self._index]
        if face.source is None:
            where = Text("the model keeps only this cut, and not its photo")
        else:
            where = Text("" if version_of(face.source) else "gone: ") + path_text(face.image)
        keys = f"{'←→ other faces  ' if self._faces[1:] else ''}esc back"
        about = Text("  ").join([*safe_lines(caption), Text(keys, "dim")])
        # The box is drawn at the size that is shown, or block characters would average it away.
        across, down = graphics_of(self.app).dots
        size = Size(across * max(self.size.width, 1), down * max(self.size.height - 2, 1))
        self._view.show(
            Deferred((face, size), partial(face.photo, size), face.kept), Text("\n").join([where, about])
        )
