"""One picture with its caption."""

import numpy as np
from textual.geometry import Offset, Size

from facetui.render.terminal import Graphics
from facetui.tui.widgets.cells import Words, fitted, safe_lines
from facetui.tui.widgets.previews import Shown
from facetui.tui.widgets.surface import PictureSurface, Scene, drawn


class PictureView(PictureSurface):
    """A picture as large as its region allows, centred, with the caption under it."""

    DEFAULT_CSS = "PictureView { width: 1fr; height: 1fr; }"

    shown: Shown | None = None
    caption: Words = ""

    def show(self, shown: Shown | None, caption: Words = "") -> None:
        """Show a picture, or with None just the caption. The same pixels are not sent twice."""
        before = self.shown
        same = (
            isinstance(shown, np.ndarray) and isinstance(before, np.ndarray) and np.array_equal(shown, before)
        )
        same_place = len(safe_lines(caption)) == len(safe_lines(self.caption))
        self.shown, self.caption = before if same else shown, caption
        self.update_scene(only_text=same and same_place)

    def compose_scene(self, size: Size, graphics: Graphics) -> Scene:
        scene, lines = Scene(), safe_lines(self.caption)
        room = size.height - len(lines)
        top = max(room // 2, 0)
        if self.shown is not None and room > 0 and size.width > 0:
            [pixels] = self.load([self.shown])
            picture = drawn(pixels, graphics, Size(size.width, room))
            columns, rows = picture.size
            top = (room - rows) // 2 + rows
            scene.pictures[Offset((size.width - columns) // 2, top - rows)] = picture
        for y, line in enumerate(lines, top):
            scene.texts[Offset(0, y)] = fitted(line, size.width, "center", self.app.console)
        return scene
