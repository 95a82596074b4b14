"""Face space: the eigenfaces, and a face made of them that follows a few sliders."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.timer import Timer

from facetui.api.facespace import Framed, Viewer, mixed, residual_mse, save_eigenfaces, save_face
from facetui.engine.core.arrays import Floats, Ints
from facetui.engine.core.outputs import OutputKind
from facetui.render.figures import distance, percent, short_path
from facetui.tui.actions import ask_output
from facetui.tui.panes.base import Pane, boxed, lines
from facetui.tui.session.commands import path_argument
from facetui.tui.session.runner import Activity, Job, Lane, Notice
from facetui.tui.session.state import IMAGE_PLACEHOLDER, State
from facetui.tui.widgets.cells import Words, path_text
from facetui.tui.widgets.faces import FaceGrid, Item
from facetui.tui.widgets.picture import PictureView
from facetui.tui.widgets.prompts import PathPrompt
from facetui.tui.widgets.surface import SETTLE, graphics_of
from facetui.tui.widgets.table import Column, RowTable

if TYPE_CHECKING:
    from facetui.engine.embedders.faces import Faces

_NAMES = ("components", "morph", "eigenface", "its weight", "face A", "face B")
_COUNT, _MORPH, _AXIS, _WEIGHT, _A, _B = range(6)
_TRACK = 9
_SLIDERS = 35  # columns
_FRAME = 0.08  # seconds
_MOST_FRAMES = 60


@dataclass(frozen=True)
class Slider:
    values: Sequence[float]
    at: int = 0

    @property
    def value(self) -> float:
        return self.values[self.at]

    def moved(self, steps: int) -> Slider:
        return replace(self, at=max(min(self.at + steps, len(self.values) - 1), 0))

    @property
    def track(self) -> str:
        before = round(self.at / max(len(self.values) - 1, 1) * (_TRACK - 1))
        return "━" * before + "●" + "─" * (_TRACK - 1 - before)


class MorphEnd(NamedTuple):
    """Face A or B."""

    pixels: Framed
    image: str


class SpacePane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,l", "slide(1)", "scrub", key_display="←→", tooltip="Move the highlighted slider up"),
        Binding("left,h", "slide(-1)", "Move the highlighted slider down", show=False),
        Binding("space", "play", "play", tooltip="Play the highlighted slider, or stop"),
        Binding("i", "image(0)", "image", tooltip="Take face A from any picture"),
        Binding("I", "image(1)", "Take face B from any picture", show=False),
        Binding("e", "export", "export", tooltip="Save the face, the slider as a .gif, or the eigenfaces"),
        Binding("r", "reset", "reset", tooltip="Put the sliders back"),
    ]

    _playing: Timer | None = None
    _direction = 1

    def contents(self) -> ComposeResult:
        self.table = boxed(
            RowTable([Column(""), Column("", width=_TRACK), Column("")], id="sliders"), "Sliders"
        )
        self.table.styles.width = _SLIDERS
        self.first, self.made, self.second = PictureView(), PictureView(), PictureView()
        self.basis = boxed(
            FaceGrid(min_rows=5, max_rows=9, id="basis"), "The average face, and the eigenfaces"
        )
        yield Horizontal(self.table, self.first, self.made, self.second)
        yield self.basis

    def dependencies(self, state: State) -> Sequence[object]:
        return [state.model]

    def empty_message(self, state: State) -> str:
        if state.model is None:
            return f"A face space comes with a model.\n\n{self.no_model_reason()}."
        if not len(state.model.space.eigenfaces):
            return "The enrolled faces do not differ, so they span no space."
        return ""

    def commands(self) -> list[list[str]]:
        if self.empty_message(self.state) or not self.state.active:
            return []
        file, people = path_argument(self.state.active.file), self.state.active.model.gallery.counts
        first, second = (
            IMAGE_PLACEHOLDER if end.image in people else path_argument(end.image) for end in self._ends
        )
        if self.basis.has_focus or self.table.cursor in (_AXIS, _WEIGHT):
            view = ["eigenfaces", file]
        elif at := self._sliders[_MORPH].value:
            view = ["morph", file, first, second, f"--at={at:g}"]
        else:
            view = ["reconstruct", file, first, "-k", f"{self._sliders[_COUNT].value:g}"]
        return [view]

    def show(self, state: State) -> None:
        assert state.model
        self._viewer = viewer = Viewer.of(state.model)
        faces, labels, images, enrolled = _faces_for(state)
        self._faces, self._images = faces, images
        first = enrolled[0]
        other = next((n for n in enrolled if labels[n] != labels[first]), enrolled[-1])
        self._sliders = [
            Slider(range(viewer.components + 1), viewer.components),
            Slider([step / 20 for step in range(-10, 31)], 10),
            Slider(range(viewer.components)),
            Slider([step / 4 for step in range(-16, 17)], 16),
            Slider(range(len(faces)), first),
            Slider(range(len(faces)), other),
        ]
        self._ends = [MorphEnd(faces.pixels[n], images[n]) for n in (first, other)]
        shares = viewer.space.eigenvalues / viewer.space.total_variance

        def item(n: int) -> Item:
            return (
                (viewer.eigenface(n - 1), f"#{n} {percent(shares[n - 1])}")
                if n
                else (viewer.average(), "average")
            )

        self.basis.show(viewer.components + 1, item)
        self._draw()

    def on_resize(self) -> None:
        for view in self.first, self.made, self.second:  # shares of the width would differ by a column
            view.styles.width = max((self.size.width - _SLIDERS) // 3, 1)

    def on_hide(self) -> None:
        self._stop()

    def on_face_grid_selected(self, event: FaceGrid.Selected) -> None:
        """Hands that eigenface's weight to the arrows."""
        self._sliders[_AXIS] = replace(self._sliders[_AXIS], at=max(event.index - 1, 0))
        self.table.move_cursor(_WEIGHT)
        self.screen.set_focus(self.table)
        self._draw()

    async def on_row_table_selected(self) -> None:
        count, coefficients = self._viewer.components, self._coefficients(self._sliders, whole=True)
        counts = sorted({0, count, *(k for k in (1, 2, 5, 10, 20, 50, 100, 200, 500) if k < count)})
        await self.open_closeup(
            "With more and more eigenfaces",
            len(counts),
            lambda n: (self._viewer.face(coefficients[: counts[n]]), f"k = {counts[n]}"),
        )

    def action_slide(self, steps: int) -> None:
        if (which := self.table.cursor) is None:
            return
        slider = self._sliders[which] = self._sliders[which].moved(steps)
        if which in (_A, _B):
            self._ends[which - _A] = MorphEnd(self._faces.pixels[slider.at], self._images[slider.at])
        elif which == _AXIS:
            self.basis.move_cursor(slider.at + 1)
        self._draw()

    def action_reset(self) -> None:
        self._stop()
        self.show(self.state)

    def action_play(self) -> None:
        if self._playing:
            self._stop()
        else:  # pictures that change faster than they settle would be drawn in characters
            seconds = 1.25 * SETTLE if graphics_of(self.app).has_pixels else _FRAME
            self._playing = self.set_interval(seconds, self._advance)

    async def action_image(self, which: int) -> None:
        async def ask() -> None:
            viewer = self._viewer

            def read(path: str, job: Job) -> MorphEnd:
                return MorphEnd(viewer.framed(path)[0], path)

            def take(end: MorphEnd) -> None:
                if viewer is self._viewer:
                    self._ends[which] = end
                    self._draw()

            if path := await self.host.ask(PathPrompt(f"Face {'AB'[which]}")):
                self.session.fetch(Lane.MORPH_END, Activity.READING, partial(read, path), take, which)

        await self.host.run_dialogs(ask)

    async def action_export(self) -> None:
        await self.host.run_dialogs(self._export)

    async def _export(self) -> None:
        viewer, of_basis = self._viewer, self.basis.has_focus
        which = self.table.cursor or _COUNT
        if which not in (_MORPH, _WEIGHT):
            which = _COUNT
        slider = self._sliders[which]
        steps = range(0, len(slider.values), math.ceil(len(slider.values) / _MOST_FRAMES))
        settings = [
            [replace(each, at=at) if each is slider else each for each in self._sliders] for at in steps
        ]
        frames, still = [self._coefficients(each) for each in settings], self._coefficients(self._sliders)
        title = "Save the eigenfaces" if of_basis else f"Save the face; a .gif plays the {_NAMES[which]}"
        usual = "eigenfaces.png" if of_basis else "face.gif"
        if not (path := await ask_output(self.host, title, usual, OutputKind.PICTURE)):
            return

        def work(job: Job) -> Iterator[Notice]:
            if of_basis:
                save_eigenfaces(viewer, path)
            else:
                save_face(viewer, still, frames, path)
            yield Notice(f"Saved {path}")

        self.session.start(Lane.WRITE, Activity.SAVING, work, path)

    def _advance(self) -> None:
        slider = self._sliders[self.table.cursor or 0]
        if slider.moved(self._direction) == slider:
            self._direction *= -1
        self.action_slide(self._direction)

    def _stop(self) -> None:
        if self._playing:
            self._playing.stop()
        self._playing = None

    def _coefficients(self, sliders: Sequence[Slider], whole: bool = False) -> Floats:
        first, second = (end.pixels for end in self._ends)
        return mixed(
            self._viewer,
            first,
            second,
            at=sliders[_MORPH].value,
            components=self._viewer.components if whole else sliders[_COUNT].at,
            axis=sliders[_AXIS].at,
            weight=sliders[_WEIGHT].value,
        )

    def _draw(self) -> None:
        sliders, viewer = self._sliders, self._viewer
        count, at, axis, weight = (slider.value for slider in sliders[:_A])
        values = [f"{count}", f"{at:.2f}", f"#{axis + 1}", f"{weight:+.2f} sd", "", ""]
        rows: list[Sequence[Words]] = list(zip(_NAMES, (each.track for each in sliders), values, strict=True))
        self.table.show(len(rows), rows.__getitem__, cursor=self.table.cursor or 0)
        coefficients = self._coefficients(sliders)
        mse = residual_mse(viewer, self._ends[0].pixels, coefficients)
        error = " " if at or weight else f"MSE {distance(mse)}"
        self.made.show(viewer.face(coefficients), lines(f"k = {count}", error))
        for view, end, letter in zip((self.first, self.second), self._ends, "AB", strict=True):
            view.show(viewer.shown(end.pixels), lines(letter, path_text(short_path(end.image))))


def _faces_for(state: State) -> tuple[Faces, Ints, Sequence[str], Sequence[int]]:
    """Faces framed as the model's are, with their people and images, and which of them it has enrolled."""
    assert state.active
    gallery, data = state.active.model.gallery, state.data
    if data and data.splits and not state.active.is_given and not state.is_stale:
        return data.faces, data.catalogue.labels, data.catalogue.images, data.splits[0].enrolled.tolist()
    return gallery.enrolled, gallery.labels, gallery.names, range(len(gallery.labels))
