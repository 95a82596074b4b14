"""Detect: the faces in photos, named by the model. A folder opens as an overview."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Static

from facetui.api.arguments import name_of
from facetui.api.detection import PhotoBatches, save_detections, skin_maps_of
from facetui.api.models import enroll_detected
from facetui.api.previews import LocatedFace
from facetui.engine.core.arrays import Pixels
from facetui.engine.core.outputs import check_folder
from facetui.engine.core.settings import Option
from facetui.engine.core.text import plain
from facetui.engine.detection.settings import DetectorOptions
from facetui.engine.recognition.recipe import Recipe
from facetui.render.detection import how_many, tally
from facetui.render.figures import counted, short_path
from facetui.render.models import VERDICT_TONES, evidence
from facetui.tui.actions import ask_option, edit_model
from facetui.tui.panes.base import Pane, boxed, lines, titled, toned
from facetui.tui.panes.detect_pictures import overview_item, picked_out
from facetui.tui.session.commands import model_arguments, path_argument
from facetui.tui.session.runner import Activity, Job, Lane, Notice
from facetui.tui.session.state import SAMPLE, State
from facetui.tui.widgets.cells import Words, path_text, without_start
from facetui.tui.widgets.choice import Choice
from facetui.tui.widgets.faces import FaceGrid
from facetui.tui.widgets.form import Form
from facetui.tui.widgets.picture import PictureView
from facetui.tui.widgets.prompts import PathPrompt, TextPrompt
from facetui.tui.widgets.surface import graphics_of
from facetui.tui.widgets.table import Column, RowTable

if TYPE_CHECKING:
    from facetui.engine.inspection.exports import Kind
    from facetui.engine.inspection.photos import Photo

_EXPORTS: dict[Kind, str] = {
    "marked": "Each photo with its boxes",
    "crops": "Each face",
    "skin": "The skin maps",
}
_THUMBNAIL_ROWS = 12
_BATCH = 24  # photos that are searched together
_AHEAD = 200  # photos beyond the cursor; the rest of a large folder waits until it is wanted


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
    _is_own_choice = False  # the source is not simply the open data set
    _batches: PhotoBatches | None = None
    _searched = 0  # of its pictures, some of which may have given no photo
    _photos: Sequence[Photo] = ()
    _is_overview = False
    _page = 0
    _with_maps = False
    _drawn_for: object = None
    _marked: tuple[Photo, Pixels] | None = None

    def contents(self) -> ComposeResult:
        columns = [Column("#", "right"), Column("name"), Column("score", "right")]
        self.faces, self.form = boxed(RowTable(columns), "Faces"), boxed(Form(self._set), "Detector")
        self.photo, self.skin, self.voted = PictureView(), PictureView(), PictureView()
        self.maps, self.help = Horizontal(self.skin, self.voted), Static(id="hint")
        self.overview = boxed(FaceGrid(min_rows=6, max_rows=14))
        self.one = Horizontal(
            Vertical(self.faces, self.form, classes="side"), Vertical(self.photo, self.maps)
        )
        self.maps.display = self.overview.display = False
        yield from (self.overview, self.one, self.help)

    def dependencies(self, state: State) -> Sequence[object]:
        return [state.model, self._source]

    def empty_message(self, state: State) -> str:
        if not self._is_own_choice and self._source != (source := _open_photos(state)):
            self._source, self._photos, self._batches, self._page = source, (), None, 0
        return "" if self._source else "Press i to open a photo, or a folder of them."

    def disabled_reason(self, action: str) -> str:
        if action == "image":
            return ""
        if action in ("export", "enrol", "maps", "turn") and not self._photos:
            return "No photo has been searched yet: press i"
        if action in ("enrol", "maps") and self._is_overview:
            return "Open one photo first: press enter"
        if action == "enrol":
            return self.cannot_answer_reason() or (
                "No face is highlighted" if self.faces.cursor is None else ""
            )
        return super().disabled_reason(action)

    def commands(self) -> list[list[str]]:
        if not self._source:
            return []
        words = ["detect", path_argument(self._source)]
        if (active := self.state.active) and not self.state.is_unconfirmed:
            words += ["--model", path_argument(active.file), *model_arguments(active.model.recipe)]
        words += self._options.arguments()
        if self._with_maps:
            words.append("--skin-maps")
        return [words]

    def show(self, state: State) -> None:
        self._search(self._source)

    def follow(self, state: State) -> None:
        super().follow(state)
        self._draw()

    def faces_in_view(self) -> list[tuple[LocatedFace, Words]]:
        if not self._photos:
            return []
        photo = self._photos[self._page]
        faces: list[tuple[LocatedFace, Words]] = [
            (LocatedFace(source=photo.source, box=each.box), f"{n}. {each.name}")
            for n, each in enumerate(photo.faces, 1)
        ]
        first = self.faces.cursor or 0
        return faces[first:] + faces[:first] or [(LocatedFace(source=photo.source), how_many(photo))]

    def take_focus(self) -> None:
        if self._is_overview and self._source:
            self.screen.set_focus(self.overview)
        else:
            super().take_focus()

    def on_resize(self) -> None:
        self._draw()

    def on_face_grid_highlighted(self, event: FaceGrid.Highlighted) -> None:
        if self._is_overview and event.index < len(self._photos):
            self._turn_to(event.index)

    def on_face_grid_selected(self) -> None:
        self._set_overview(False)

    def action_back(self) -> None:
        if len(self._photos) > 1 and not self._is_overview and not self.is_filtering:
            self._set_overview(True)
        else:
            super().action_back()

    def on_row_table_highlighted(self) -> None:
        self._show_hint()
        self._show_photo()

    def focus_moved(self) -> None:
        self._show_hint()

    async def on_row_table_selected(self, event: RowTable.Selected) -> None:
        async def edit(option: Option) -> None:
            change, in_force = partial(self._with_option, option), self.form.in_force(option)
            if (text := await ask_option(self.host, option, self._options, change, in_force)) is not None:
                self._set(option, text or None)

        async def look(photo: Photo) -> None:
            crops, faces = photo.crops(), photo.faces
            await self.open_closeup(
                short_path(photo.image), len(faces), lambda n: (crops[n], lines(f"{n + 1}. {faces[n].name}"))
            )

        if event.table is self.form and self.form.option:
            await self.host.run_dialogs(partial(edit, self.form.option))
        elif self._photos:
            await self.host.run_dialogs(partial(look, self._photos[self._page]))

    def action_turn(self, pages: int) -> None:
        self._turn_to((self._page + pages) % len(self._photos))
        self.overview.move_cursor(self._page)

    def action_maps(self) -> None:
        self._with_maps = not self._with_maps
        self._draw()

    async def action_image(self) -> None:
        async def ask() -> None:
            if path := await self.host.ask(
                PathPrompt("Find faces in", placeholder="such as @sample/astronaut.png")
            ):
                self._search(path, is_own_choice=True)

        await self.host.run_dialogs(ask)

    async def action_enrol(self) -> None:
        photo, face, model = self._photos[self._page], self.faces.cursor or 0, self.state.model

        async def ask() -> None:
            name = await self.host.ask(TextPrompt(f"Who is face {face + 1}?", check=name_of))
            if name and model is self.state.model:
                await edit_model(
                    self.host,
                    Activity.ENROLLING,
                    lambda model, job: enroll_detected(model, photo, face, name, job.progress),
                )

        await self.host.run_dialogs(ask)

    async def action_export(self) -> None:
        photos, batches, rest = self._photos, self._batches, slice(self._searched, None)

        def work(kind: Kind, folder: str, job: Job) -> Iterator[Notice]:
            others = (
                batches.detect(rest, job.progress, job.warn) if batches and rest.start < len(batches) else []
            )
            paths = save_detections([*photos, *others], kind, folder, job.progress)
            yield Notice(f"Saved {counted(len(paths), 'picture')} in {folder}")

        async def ask() -> None:
            row = await self.host.ask(Choice("Save what?", list(_EXPORTS.items())))
            if row is not None and (
                folder := await self.host.ask(
                    PathPrompt("In which folder?", "detected", check=check_folder, is_output=True)
                )
            ):
                kind = list(_EXPORTS)[row]
                self.session.start(Lane.WRITE, Activity.SAVING, partial(work, kind, folder), (kind, folder))

        await self.host.run_dialogs(ask)

    def _with_option(self, option: Option, text: str | None) -> DetectorOptions:
        return DetectorOptions.of(self._options.to_json() | {option.name: text})

    def _set(self, option: Option, text: str | None) -> None:
        self._options = self._with_option(option, text)
        self._search(self._source)

    def _search(self, source: str, is_own_choice: bool = False) -> None:
        """Boxes found another way go at once, but a bad path leaves the photo as it is."""
        options, model = self._options, self.state.model
        naming = None if self.state.is_unconfirmed else model
        is_again = self._batches is not None and self._batches.dataset.source == source
        first = max(self._searched - len(self._photos) + self._page + 1, _BATCH) if is_again else _BATCH

        def work(job: Job) -> tuple[PhotoBatches, list[Photo]]:
            batches = PhotoBatches.of(source, naming, options)
            return batches, batches.detect(slice(first), job.progress, job.warn)

        def take(found: tuple[PhotoBatches, list[Photo]]) -> None:
            self._batches, self._photos = found
            self._source, self._searched, self._shown_for = source, first, [model, source]
            self._is_own_choice |= is_own_choice
            self._page = min(self._page, max(len(self._photos) - 1, 0)) if is_again else 0
            self._set_overview(self._is_overview if is_again else len(self._batches) > 1)

        if source == self._source:
            self._photos = ()
            self._list_photos()
        self._list()
        self.session.fetch(Lane.DETECT, Activity.DETECTING, work, take)

    def _search_further(self) -> None:
        batches, batch = self._batches, slice(self._searched, self._searched + _BATCH)
        if not batches or self._searched >= len(batches) or len(self._photos) >= self._page + _AHEAD:
            return

        def take(photos: list[Photo]) -> None:
            if batches is self._batches and batch.start == self._searched:
                self._photos, self._searched = [*self._photos, *photos], batch.stop
                self._list_photos()
                self._search_further()

        if not any(job.lane is Lane.DETECT and job.target == batch for job in self.session.jobs):
            self.session.fetch(
                Lane.DETECT,
                Activity.DETECTING,
                lambda job: batches.detect(batch, job.progress, job.warn),
                take,
                batch,
            )

    def _set_overview(self, is_overview: bool) -> None:
        self._is_overview = self.overview.display = is_overview
        self.one.display = not is_overview
        self._list_photos()
        self._turn_to(self._page)
        if self.display:
            self.screen.set_focus(self.overview if is_overview else self.faces)
        self.host.redraw()

    def _turn_to(self, page: int) -> None:
        self._page = page
        self._list()
        self._draw()
        self._search_further()

    def _list_photos(self) -> None:
        photos, side = self._photos, _THUMBNAIL_ROWS * graphics_of(self.app).dots[1]
        total = len(self._batches) if self._batches else 0
        more = f", the first of {total:,}" if self._searched < total else ""
        titled(self.overview, tally(photos) + more if photos else "").border_subtitle = "enter open the photo"
        self.overview.show(
            len(photos), lambda n: overview_item(photos[n], side), cursor=self._page, empty="Searching…"
        )

    def _list(self) -> None:
        model = None if self.state.is_unconfirmed else self.state.model
        self.form.fill(self._options, {"detector": (model.recipe if model else Recipe()).detector_in_force})
        faces = self._photos[self._page].faces if self._photos else []

        def cells(n: int) -> tuple[Words, ...]:
            tone = VERDICT_TONES[answer.verdict] if (answer := faces[n].answer) else ""
            return str(n + 1), toned(faces[n].name, tone), f"{faces[n].score:.2f}"

        place = f", photo {self._page + 1:,} ([ ] esc)" if len(self._photos) > 1 else ""
        titled(self.faces, f"Faces{place}").show(
            len(faces), cells, cursor=self.faces.cursor or 0, empty="None"
        )
        self._show_hint()

    def _show_hint(self) -> None:
        hint = ""
        if self._is_overview and self._photos:
            hint = without_start(self._photos[self._page].image, self.size.width - 2)
        elif self.form.has_focus and self.form.option:
            hint = self.form.option.help
        elif self._photos and (row := self.faces.cursor) is not None:
            (x, y, width, height), _, answer = self._photos[self._page].faces[row]
            hint = f"Face {row + 1}: {width}x{height} at {x},{y}"
            hint += f"; closest {answer.matches[0].person}, {evidence(answer)}" if answer else ""
        self.help.update(Content(plain(hint)), layout=False)

    def _draw(self) -> None:
        """Boxes are drawn at the size that is shown, or block characters would average them away."""
        if not self._photos:
            self._drawn_for, self._marked, self.maps.display = None, None, False
            self.photo.show(
                None, "Searching…" if self.session.job(Lane.DETECT) else "No result: change an option"
            )
            return
        photo, graphics, with_maps = self._photos[self._page], graphics_of(self.app), self._with_maps
        wanted = id(photo), self.size, graphics, with_maps
        if self._drawn_for == wanted or not self.size.area or self._is_overview:
            return
        self._drawn_for, (width, height) = wanted, photo.size
        across, down = graphics.dots
        columns = self.size.width - self.form.outer_size.width - 1
        rows = self.size.height // (2 if with_maps else 1) - 2
        longest = max(round(max(photo.size) * min(columns * across / width, rows * down / height)), 1)

        def work(job: Job) -> list[Pixels]:
            maps = skin_maps_of(photo, job.warn) if with_maps else ()
            return [photo.marked(longest), *maps]

        def take(pictures: list[Pixels]) -> None:
            self.maps.display = self._with_maps = bool(pictures[1:])
            self._marked = photo, pictures[0]
            self._show_photo()
            if pictures[1:]:
                self.skin.show(pictures[1], "skin")
                self.voted.show(pictures[2], "after the vote")

        self.session.fetch(Lane.DRAW, Activity.DRAWING, work, take)

    def _show_photo(self) -> None:
        if self._marked:
            (photo, pixels), row = self._marked, self.faces.cursor
            if row is not None and len(photo.faces) > max(row, 1):
                pixels = picked_out(pixels, photo.faces[row].box, photo.size[0])
            self.photo.show(pixels, path_text(short_path(photo.image)) + f": {how_many(photo)}")


def _open_photos(state: State) -> str:
    """The source to start on; empty if what is open has no photos."""
    if state.setup.sources == SAMPLE:
        return "@sample/group.png"
    has_photos = state.collection or (state.data and state.data.cropped and not state.data.has_own_pairs)
    return state.setup.sources[0] if has_photos else ""
