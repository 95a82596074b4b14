"""Detect: the faces in a photo, named by the model."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import ClassVar

import numpy as np
from PIL import Image, ImageDraw
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static

from facetui.api.detection import detect
from facetui.engine.core.arrays import Pixels
from facetui.engine.core.settings import Option
from facetui.engine.core.text import plain
from facetui.engine.detection.boxes import Box
from facetui.engine.detection.settings import DetectorOptions, GreyPictureError
from facetui.engine.inspection.exports import Kind, save_pictures
from facetui.engine.inspection.photos import Photo
from facetui.render.detection import how_many
from facetui.render.figures import counted, short_path
from facetui.render.models import VERDICT_TONES, evidence
from facetui.tui.errands import ask_option, edit_model
from facetui.tui.panes.base import Pane, boxed, lines, titled, toned
from facetui.tui.session.runner import Job, Notice
from facetui.tui.session.state import SAMPLE, State
from facetui.tui.widgets.cells import Words
from facetui.tui.widgets.choice import Choice
from facetui.tui.widgets.form import Form
from facetui.tui.widgets.picture import PictureView
from facetui.tui.widgets.prompts import PathPrompt, TextPrompt
from facetui.tui.widgets.table import Column, RowTable

_EXPORTS: dict[Kind, str] = {
    "marked": "Each photo with its boxes",
    "crops": "Each face",
    "skin": "The skin maps",
}


class DetectPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("i", "image", "image", tooltip="Open a photo, or a folder of them"),
        Binding("tab", "screen.focus_next", "options", tooltip="Move between the faces and the options"),
        Binding("m", "maps", "skin", tooltip="Show or hide the skin maps"),
        Binding("n", "enrol", "enrol", tooltip="Enrol the highlighted face"),
        Binding("e", "export", "export", tooltip="Save marked photos, crops or skin maps"),
        Binding("right_square_bracket", "turn(1)", "Next photo", show=False),
        Binding("left_square_bracket", "turn(-1)", "Previous photo", show=False),
    ]

    _source = ""
    _options = DetectorOptions()
    _photos: Sequence[Photo] = ()
    _page = 0
    _with_maps = False
    _drawn_for: object = None
    _marked: tuple[Photo, Pixels] | None = None

    def contents(self) -> ComposeResult:
        columns = [Column("#", "right"), Column("name"), Column("score", "right")]
        self.faces, self.form = boxed(RowTable(columns), "Faces"), boxed(Form(self._set), "Detector")
        self.photo, self.skin, self.voted = PictureView(), PictureView(), PictureView()
        self.maps, self.help = Horizontal(self.skin, self.voted), Static(id="hint")
        self.maps.display = False
        yield Horizontal(Vertical(self.faces, self.form, classes="side"), Vertical(self.photo, self.maps))
        yield self.help

    def subject(self, state: State) -> Sequence[object]:
        return [state.model]

    def missing(self, state: State) -> str:
        if not self._source and state.setup.sources == SAMPLE:
            self._source = "@sample/group.png"
        return "" if self._source else "Press i to open a photo, or a folder of them."

    def why_not(self, action: str) -> str:
        if action == "image":
            return ""
        if action in ("export", "enrol", "maps", "turn") and not self._photos:
            return "No photo has been searched yet: press i"
        if action == "enrol":
            return self.why_no_model() or "No face is highlighted" * (self.faces.cursor is None)
        return super().why_not(action)

    def commands(self) -> list[list[str]]:
        model = ["--model", self.state.held.file] if self.state.held else []
        maps = ["--skin-maps"] * self._with_maps
        return [["detect", self._source, *model, *self._options.arguments(), *maps]] if self._source else []

    def show(self, state: State) -> None:
        self._search(self._source)

    def follow(self, state: State) -> None:
        super().follow(state)
        self._draw()

    def on_resize(self) -> None:
        self._draw()

    def on_row_table_highlighted(self) -> None:
        self._show_hint()
        self._show_photo()

    def focus_moved(self) -> None:
        self._show_hint()

    async def on_row_table_selected(self, event: RowTable.Selected) -> None:
        async def edit(option: Option) -> None:
            if (text := await ask_option(self.bench, option, self._options)) is not None:
                self._set(option, text or None)

        async def look(photo: Photo) -> None:
            crops, faces = photo.crops(), photo.faces
            await self.look(photo.image, len(faces), lambda n: (crops[n], lines(f"{n + 1}. {faces[n].name}")))

        if event.table is self.form and self.form.option:
            await self.bench.converse(partial(edit, self.form.option))
        elif self._photos:
            await self.bench.converse(partial(look, self._photos[self._page]))

    def action_turn(self, pages: int) -> None:
        self._page = (self._page + pages) % len(self._photos)
        self._list()
        self._draw()

    def action_maps(self) -> None:
        self._with_maps = not self._with_maps
        self._draw()

    async def action_image(self) -> None:
        async def ask() -> None:
            if path := await self.bench.ask(
                PathPrompt("Find faces in", placeholder="such as @sample/astronaut.png")
            ):
                self._search(path)

        await self.bench.converse(ask)

    async def action_enrol(self) -> None:
        photo, face, model = self._photos[self._page], self.faces.cursor or 0, self.state.model

        async def ask() -> None:
            name = await self.bench.ask(TextPrompt(f"Who is face {face + 1}?"))
            if name and model is self.state.model:
                faces = photo.to_enrol(face, name)
                await edit_model(
                    self.bench, "enrolling", lambda model, job: model.with_faces(faces, job.progress)
                )

        await self.bench.converse(ask)

    async def action_export(self) -> None:
        photos = self._photos

        def work(kind: Kind, folder: str, job: Job) -> Iterator[Notice]:
            paths = save_pictures(photos, kind, folder, job.progress)
            yield Notice(f"Saved {counted(len(paths), 'picture')} in {folder}")

        async def ask() -> None:
            row = await self.bench.ask(Choice("Save what?", list(_EXPORTS.items())))
            if row is not None and (
                folder := await self.bench.ask(PathPrompt("In which folder?", "detected"))
            ):
                kind = list(_EXPORTS)[row]
                self.session.start(f"write {kind} {folder}", "saving", partial(work, kind, folder))

        await self.bench.converse(ask)

    def _set(self, option: Option, text: str | None) -> None:
        self._options = DetectorOptions.of(self._options.to_json() | {option.name: text})
        self._search(self._source)

    def _search(self, source: str) -> None:
        """Boxes found another way go at once, but a bad path leaves the photo as it is."""
        options, model = self._options, self.state.model

        def work(job: Job) -> Sequence[Photo]:
            return detect(source, model, progress=job.progress, notice=job.warn, **options.to_json())

        def take(photos: Sequence[Photo]) -> None:
            self._page = self._page % len(photos) * (source == self._source)
            self._subject = [model]
            self._source, self._photos = source, photos
            self._list()

        if source == self._source:
            self._photos = ()
        self._list()
        self.session.fetch("detect", "detecting", work, take)

    def _list(self) -> None:
        self.form.fill(self._options, self._options.detector)
        faces = self._photos[self._page].faces if self._photos else []

        def cells(n: int) -> tuple[Words, ...]:
            tone = VERDICT_TONES[answer.verdict] if (answer := faces[n].answer) else ""
            return str(n + 1), toned(faces[n].name, tone), f"{faces[n].score:.2f}"

        place = f", photo {self._page + 1:,} of {len(self._photos):,} ([ ])" * (len(self._photos) > 1)
        titled(self.faces, f"Faces{place}").show(
            len(faces), cells, cursor=self.faces.cursor or 0, empty="None"
        )
        self._show_hint()

    def _show_hint(self) -> None:
        hint, row = (
            self.form.option.help if self.form.has_focus and self.form.option else "",
            self.faces.cursor,
        )
        if not hint and self._photos and row is not None:
            (x, y, width, height), _, answer = self._photos[self._page].faces[row]
            hint = f"Face {row + 1}: {width}x{height} at {x},{y}"
            hint += f"; closest {answer.matches[0].person}, {evidence(answer)}" if answer else ""
        self.help.update(Content(plain(hint)), layout=False)

    def _draw(self) -> None:
        """Boxes are drawn at the size that is shown, or half blocks would average them away."""
        photo, graphics, with_maps = (
            self._photos[self._page] if self._photos else None,
            self.bench.graphics,
            self._with_maps,
        )
        if photo is None:
            self._drawn_for, self._marked, self.maps.display = None, None, False
            self.photo.show(
                None, "Searching…" if "detect" in self.session.jobs else "No result: change an option"
            )
            return
        if self._drawn_for == (wanted := (id(photo), self.size, graphics, with_maps)) or not self.size.area:
            return
        self._drawn_for, (width, height) = wanted, photo.size
        across, down = graphics.cell if graphics.mode == "sixel" else (1, 2)
        columns, rows = (
            self.size.width - self.form.outer_size.width - 1,
            self.size.height // (1 + with_maps) - 2,
        )
        longest = max(round(max(photo.size) * min(columns * across / width, rows * down / height)), 1)

        def work(job: Job) -> list[Pixels]:
            try:
                return [photo.marked(longest), *(photo.skin_maps() if with_maps else ())]
            except GreyPictureError as error:
                job.warn(str(error))
                return [photo.marked(longest)]

        def take(pictures: list[Pixels]) -> None:
            self.maps.display = self._with_maps = bool(pictures[1:])
            self._marked = photo, pictures[0]
            self._show_photo()
            if pictures[1:]:
                self.skin.show(pictures[1], "skin")
                self.voted.show(pictures[2], "after the vote")

        self.session.fetch("draw", "drawing", work, take)

    def _show_photo(self) -> None:
        if self._marked:
            (photo, pixels), row = self._marked, self.faces.cursor
            if row is not None and row < len(photo.faces) > 1:
                pixels = _picked_out(pixels, photo.faces[row].box, photo.size[0])
            self.photo.show(pixels, lines(f"{short_path(photo.image)}: {how_many(photo)}"))


def _picked_out(marked: Pixels, box: Box, full_width: int) -> Pixels:
    """With one box in yellow, since a small picture has no room for the boxes' numbers."""
    image = Image.fromarray(marked)
    x, y, width, height = (round(side * image.width / full_width) for side in box)
    ImageDraw.Draw(image).rectangle(
        (x, y, x + max(width - 1, 0), y + max(height - 1, 0)), outline="gold", width=image.width // 150 + 1
    )
    return np.asarray(image)
