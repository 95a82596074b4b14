"""One picture with its caption."""

import numpy as np
from textual.geometry import Offset, Size

from facetui.engine.core.arrays import Pixels
from facetui.render.picture import Picture
from facetui.render.terminal import Graphics
from facetui.tui.widgets.cells import Words, fitted, safe_lines
from facetui.tui.widgets.surface import PictureSurface, Scene


class PictureView(PictureSurface):
    """A picture as large as its region allows, centred, with the caption under it."""

    DEFAULT_CSS = "PictureView { width: 1fr; height: 1fr; }"

    pixels: Pixels | None = None
    caption: Words = ""
    _picture: Picture | None = None

    def show(self, pixels: Pixels | None, caption: Words = "") -> None:
        """Show `pixels`, or with None just the caption. The same picture is not sent twice."""
        same = pixels is not None and self.pixels is not None and np.array_equal(pixels, self.pixels)
        same_place = len(safe_lines(caption)) == len(safe_lines(self.caption))
        if not same:
            self.pixels, self._picture = None if pixels is None else pixels.copy(), None
        self.caption = caption
        self.update_scene(only_text=same and same_place)

    def compose_scene(self, size: Size, graphics: Graphics) -> Scene:
        scene, lines = Scene(), safe_lines(self.caption)
        room = size.height - len(lines)
        top = max(room // 2, 0)
        if self.pixels is not None and room > 0 and size.width > 0:
            picture = self._picture
            if not picture or (picture.graphics, picture.columns, picture.rows) != (
                graphics,
                size.width,
                room,
            ):
                picture = self._picture = Picture(self.pixels, graphics, size.width, room)
            columns, rows = picture.size
            top = (room - rows) // 2 + rows
            scene.pictures[Offset((size.width - columns) // 2, top - rows)] = picture
        for y, line in enumerate(lines, top):
            scene.texts[Offset(0, y)] = fitted(line, size.width, "center", self.app.console)
        return scene
