"""Face space: the eigenfaces, and a face made of them that follows a few sliders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.timer import Timer

from facetui.engine.alignment.faces import Faces
from facetui.engine.core.arrays import Floats
from facetui.engine.core.outputs import OutputKind, check_output
from facetui.engine.data.saving import save_animation, save_image
from facetui.engine.inspection.morphing import blend
from facetui.engine.inspection.sheets import sheet
from facetui.engine.inspection.viewer import Framed, Viewer
from facetui.render.figures import distance, percent, short_path
from facetui.tui.errands import ask_output
from facetui.tui.panes.base import Pane, boxed, lines
from facetui.tui.session.runner import Job, Notice
from facetui.tui.session.state import UNFILED, State
from facetui.tui.widgets.cells import Words
from facetui.tui.widgets.faces import FaceGrid, Item
from facetui.tui.widgets.picture import PictureView
from facetui.tui.widgets.prompts import PathPrompt
from facetui.tui.widgets.surface import SETTLE
from facetui.tui.widgets.table import Column, RowTable

_NAMES = ("components", "morph", "eigenface", "its weight", "face A", "face B")
_COUNT, _MORPH, _AXIS, _WEIGHT, _A, _B = range(6)
_TRACK = 9
_SLIDERS = 35  # columns
_FRAME = 0.08  # seconds
_MOST_FRAMES = 60
_ON_A_SHEET = 24


@dataclass(frozen=True)
class Slider:
    values: Sequence[float]
    at: int = 0

    @property
    def value(self) -> float:
        return self.values[self.at]

    def moved(self, steps: int) -> "Slider":
        return replace(self, at=max(min(self.at + steps, len(self.values) - 1), 0))

    @property
    def track(self) -> str:
        before = round(self.at / max(len(self.values) - 1, 1) * (_TRACK - 1))
        return "━" * before + "●" + "─" * (_TRACK - 1 - before)


class End(NamedTuple):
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

    def subject(self, state: State) -> Sequence[object]:
        return [state.model]

    def missing(self, state: State) -> str:
        if state.model is None:
            return f"A face space comes with a model.\n\n{self.why_no_model()}."
        return "The enrolled faces do not differ, so they span no space." * (
            not len(state.model.space.eigenfaces)
        )

    def commands(self) -> list[list[str]]:
        if self.missing(self.state) or not self.state.held:
            return []
        file, people = self.state.held.file, self.state.held.model.gallery.counts
        first, second = (UNFILED if end.image in people else end.image for end in self._ends)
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
        faces, enrolled = _faces_for(state)
        self._faces = faces
        first = enrolled[0]
        other = next((n for n in enrolled if faces.names[n] != faces.names[first]), enrolled[-1])
        self._sliders = [
            Slider(range(viewer.components + 1), viewer.components),
            Slider([step / 20 for step in range(-10, 31)], 10),
            Slider(range(viewer.components)),
            Slider([step / 4 for step in range(-16, 17)], 16),
            Slider(range(len(faces)), first),
            Slider(range(len(faces)), other),
        ]
        self._ends = [End(faces.pixels[n], faces.images[n]) for n in (first, other)]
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
        await self.look(
            "With more and more eigenfaces",
            len(counts),
            lambda n: (self._viewer.face(coefficients[: counts[n]]), f"k = {counts[n]}"),
        )

    def action_slide(self, steps: int) -> None:
        if (which := self.table.cursor) is None:
            return
        slider = self._sliders[which] = self._sliders[which].moved(steps)
        if which in (_A, _B):
            self._ends[which - _A] = End(self._faces.pixels[slider.at], self._faces.images[slider.at])
        elif which == _AXIS:
            self.basis.move_cursor(slider.at + 1)
        self._draw()

    def action_reset(self) -> None:
        self._stop()
        self.show(self.state)

    def action_play(self) -> None:
        if self._playing:
            self._stop()
        else:  # pictures that change faster than they settle would lose their sixel
            seconds = 1.25 * SETTLE if self.bench.graphics.mode == "sixel" else _FRAME
            self._playing = self.set_interval(seconds, self._advance)

    async def action_image(self, which: int) -> None:
        async def ask() -> None:
            viewer = self._viewer

            def take(end: End) -> None:
                if viewer is self._viewer:
                    self._ends[which] = end
                    self._draw()

            if path := await self.bench.ask(PathPrompt(f"Face {'AB'[which]}")):
                self.session.fetch("face", "reading", lambda _: End(viewer.framed(path)[0], path), take)

        await self.bench.converse(ask)

    async def action_export(self) -> None:
        await self.bench.converse(self._export)

    async def _export(self) -> None:
        viewer, which, of_basis = self._viewer, self.table.cursor or 0, self.basis.has_focus
        slider = self._sliders[which := which if which in (_MORPH, _WEIGHT) else _COUNT]
        steps = range(0, len(slider.values), -(-len(slider.values) // _MOST_FRAMES))
        settings = [
            [replace(each, at=at) if each is slider else each for each in self._sliders] for at in steps
        ]
        frames, still = [self._coefficients(each) for each in settings], self._coefficients(self._sliders)
        title = "Save the eigenfaces" if of_basis else f"Save the face; a .gif plays the {_NAMES[which]}"
        if not (path := await ask_output(self.bench, title, "eigenfaces.png" if of_basis else "face.gif")):
            return

        inputs = self.state.data.material.faces.images if self.state.data else ()

        def work(job: Job) -> Iterator[Notice]:
            check_output(path, OutputKind.PICTURE, inputs)
            if of_basis:
                leading = map(viewer.eigenface, range(min(viewer.components, _ON_A_SHEET - 1)))
                save_image(sheet([viewer.average(), *leading]), path)
            elif path.lower().endswith(".gif"):
                save_animation([viewer.face(each) for each in frames + frames[-2:0:-1]], path)
            else:
                save_image(viewer.face(still), path)
            yield Notice(f"Saved {path}")

        self.session.start(f"write {path}", "saving", work)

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
        """The weighted eigenface counts even when it lies beyond the first k."""
        first, second = (self._viewer.coefficients(end.pixels) for end in self._ends)
        coefficients, axis = blend(first, second, sliders[_MORPH].value), sliders[_AXIS].at
        if not whole:
            coefficients[sliders[_COUNT].at :] = 0
        coefficients[axis] += sliders[_WEIGHT].value * np.sqrt(self._viewer.space.eigenvalues[axis])
        return coefficients

    def _draw(self) -> None:
        sliders, viewer, space = self._sliders, self._viewer, self._viewer.space
        count, at, axis, weight = (slider.value for slider in sliders[:_A])
        values = [f"{count}", f"{at:.2f}", f"#{axis + 1}", f"{weight:+.2f} sd", "", ""]
        rows: list[Sequence[Words]] = list(zip(_NAMES, (each.track for each in sliders), values, strict=True))
        self.table.show(len(rows), rows.__getitem__, cursor=self.table.cursor or 0)
        coefficients = self._coefficients(sliders)
        rest = space.centre(self._ends[0].pixels[None])[0] - coefficients @ space.eigenfaces
        error = " " if at or weight else f"MSE {distance(float(np.mean(rest**2)))}"
        self.made.show(viewer.face(coefficients), lines(f"k = {count}", error))
        for view, end, letter in zip((self.first, self.second), self._ends, "AB", strict=True):
            view.show(viewer.shown(end.pixels), lines(letter, short_path(end.image)))


def _faces_for(state: State) -> tuple[Faces, Sequence[int]]:
    """Faces framed as the model's are, and which of them it has enrolled."""
    assert state.held
    faces, data = state.held.model.gallery.as_faces(), state.data
    if data and data.splits and not state.held.is_given and not state.is_stale:
        return data.material.faces, data.splits[0].enrolled.tolist()
    return faces, range(len(faces))
