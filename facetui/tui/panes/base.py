"""What all panes share: following the state, saying what to press when empty, and the filter."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Static

from facetui.api.previews import LocatedFace
from facetui.engine.core.text import plain
from facetui.render.document import Document, Heading, Tone
from facetui.render.printed import TONES
from facetui.tui.host import Closeup, Host, action_name
from facetui.tui.session.runner import Activity, Lane, Session
from facetui.tui.session.state import UNCONFIRMED, State, with_fields
from facetui.tui.tabs import TABS
from facetui.tui.widgets.cells import Words
from facetui.tui.widgets.faces import FaceGrid, Item
from facetui.tui.widgets.prompts import text_field
from facetui.tui.widgets.table import RowTable

if TYPE_CHECKING:
    from facetui.engine.evaluation.catalogue import Catalogue

Boxed = TypeVar("Boxed", bound=Widget)

ZOOM_KEY = Binding("z", "app.enlarge", "zoom", tooltip="Fill the screen with the face's whole photo")
REFUSALS_KEY = Binding(
    "T", "toggle_refusals", "threshold", tooltip="Apply the threshold, or name the closest person"
)
NO_DATA = "No data set is open. Press o to open one."
NO_RANKINGS = "These trials rank nobody. Their errors are in Verify (5)."
OUT_OF_DATE = "The results are out of date: press t to train"


def no_data_message(state: State) -> str:
    return "Press t to train on the people who are named in People (9)." if state.collection else NO_DATA


def boxed(widget: Boxed, title: str = "") -> Boxed:
    widget.add_class("box")
    return titled(widget, title)


def titled(widget: Boxed, title: str) -> Boxed:
    if widget.border_title != (content := Content(plain(title))).markup:  # setting it repaints the pictures
        widget.border_title = content
    return widget


def toned(words: str, tone: Tone = "") -> Text:
    return Text(plain(words), TONES[tone])


def lines(*parts: Words) -> Text:
    """A line for each part, whatever characters are in it."""
    return Text("\n").join(toned(part) if isinstance(part, str) else part for part in parts)


def faces_of(catalogue: "Catalogue", pictures: Sequence[int], *caption: Words) -> Item:
    """Pictures side by side. Another system's scores may come without any."""
    found = (catalogue.face(int(picture)) for picture in pictures if picture >= 0)
    return [face for face in found if face], lines(*caption)


class Note(Static, can_focus=True):
    """Stands in for an empty pane's contents, and holds the focus so that the pane's keys work."""


class Pane(Vertical):
    """A subclass lays out its `contents`, and fills them in `show` whenever its `dependencies` change."""

    COMMON_KEYS = (
        Binding("slash", "filter", "Filter the list", show=False),
        Binding("escape", "back", "Clear the filter, or go back", show=False),
    )
    BINDINGS: ClassVar[list[BindingType]] = [*COMMON_KEYS]
    SHOWS_RESULT: ClassVar[bool] = True

    def __init__(self, host: Host, tab: str) -> None:
        super().__init__(id=tab, classes="pane")
        self.host, self.tab = host, tab
        self._note, self._banner = Note(classes="note"), Static(classes="banner")
        self._contents = Vertical(classes="contents")
        self._shown_for: Sequence[object] | None = None
        self._filtered: RowTable | None = None
        self._last_focused: Widget | None = None

    @property
    def session(self) -> Session:
        return self.host.session

    @property
    def state(self) -> State:
        return self.host.session.state

    def contents(self) -> ComposeResult:
        raise NotImplementedError

    def show(self, state: State) -> None:
        raise NotImplementedError

    def commands(self) -> list[list[str]]:
        """The arguments of the headless commands that give this view."""
        raise NotImplementedError

    def dependencies(self, state: State) -> Sequence[object]:
        """What it shows. A close-up lasts as long as the first of these."""
        return [state.run]

    def empty_message(self, state: State) -> str:
        """What to press, if there is nothing to show."""
        if state.run:
            return ""
        if state.problem:
            advice = "Press o to open other data"
            if state.data and state.given:
                advice += ", or t to train and test on a split"
            elif state.data:
                advice += ", or p in Dataset for another protocol"
            return f"{state.problem}\n\n{advice}."
        return "There are no results yet. Press t to train." if state.data else no_data_message(state)

    def waiting_message(self) -> str:
        """In place of `empty_message`, while a job may yet bring something to show."""
        job = self.session.job(Lane.MODEL)
        return f"{job.title.capitalize()}…\n\nPress x to cancel." if job else ""

    def report(self, as_seen: bool) -> Document:
        """What it shows, for an exported report."""
        from facetui.tui.exporting import on_screen

        blocks = on_screen(self._contents, as_seen)
        return [Heading(f"In view: {TABS.get(self.tab, 'a closer look')}"), *blocks] if blocks else []

    def faces_in_view(self) -> list[tuple[LocatedFace, Words]]:
        """With their captions. The highlighted one comes first."""
        grids = [grid for grid in self.query(FaceGrid) if grid.count and grid.size.area]
        faces: list[tuple[LocatedFace, Words]] = []
        for grid in sorted(grids, key=lambda each: not each.has_focus):
            for index in sorted(grid.page, key=lambda each: each < (grid.cursor or 0)):
                group, caption = grid.item(index)
                faces += [(each, lines(*caption)) for each in group if isinstance(each, LocatedFace)]
        return faces

    def is_obsolete(self, state: State) -> bool:
        """Whether it should be left, now that what it showed is gone."""
        return False

    def disabled_reason(self, action: str) -> str:
        """Why an action, of this pane or of all, cannot be done now; empty if it can."""
        state = self.state
        match action:
            case "cancel" if not self.session.jobs:
                return "Nothing is running"
            case "train" | "open_data" | "load_model" | "save_model" | "protocol" if self.session.is_editing:
                return self.no_model_reason()
            case "train" if self.session.is_busy(Activity.OPENING):
                return "Wait for the data set to open, or press x to cancel"
            case "train" if self.session.is_busy(Activity.SCANNING):
                return "Wait for the scan, or press x to stop it"
            case "train" if state.collection and not state.collection.review.named:
                return "Nobody has a name yet: press n in People (9)"
            case "train" if not (state.data or state.collection):
                return "Training needs a data set: press o"
            case "save_model" if not (state.active or state.data):
                return (
                    f"There is no model: press {'t to train' if state.collection else 'o to open a data set'}"
                )
            case "use_deep" if state.setup.recipe.method == "deep":
                return "That is the method in use"
            case "use_deep":
                return self.disabled_reason("train")
            case "export_report" if self._note.display or self._banner.display:
                return self.no_results_reason()
            case "toggle_refusals" if not state.result or state.result.without_refusals is state.result:
                return "That is for a run with a threshold and no strangers"
            case "filter" if self._note.display or not self.query(RowTable):
                return "There is no list here to filter"
        if self._note.display and action in map(action_name, self.own_keys()):
            return self.disabled_reason_when_empty(action)
        return ""

    def disabled_reason_when_empty(self, action: str) -> str:
        return "There is nothing here yet"

    def no_results_reason(self) -> str:
        if not self.state.run:
            return "There are no results yet"
        return OUT_OF_DATE if self.state.is_stale else ""

    def no_model_reason(self) -> str:
        if self.session.job(Lane.MODEL):
            return "Wait for the model, or press x to cancel"
        if self.state.active:
            return ""
        if not (self.state.data or self.state.collection):
            return "There is no model: press o to open a data set, or L in Model to load one"
        if self.state.setup.protocol.pairs:
            return "Pairs leave no model: press s to train and save one, then L in Model to load it"
        return "There is no model: press t to train, or L in Model to load one"

    def cannot_answer_reason(self) -> str:
        """Why the model cannot be shown a new picture now; empty if it can."""
        return self.no_model_reason() or (UNCONFIRMED if self.state.is_unconfirmed else "")

    @classmethod
    def own_keys(cls) -> list[Binding]:
        return [each for each in cls.__dict__.get("BINDINGS", ()) if isinstance(each, Binding)]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return None if self.disabled_reason(action) else True

    def compose(self) -> ComposeResult:
        self._banner.display = self._contents.display = False
        yield from (self._banner, self._note)
        with self._contents:
            yield from self.contents()

    def follow(self, state: State) -> None:
        if note := self.empty_message(state):
            note = self.waiting_message() or note
        _update(self._note, note)
        _update(self._banner, self._staleness(state) if self.SHOWS_RESULT and not note else "")
        if not note and not _same(self._shown_for, subject := self.dependencies(state)):
            self._shown_for = subject
            self.show(state)
        if self._contents.display == bool(note):
            self._contents.display = not note
            self.take_focus()

    def take_focus(self) -> None:
        wanted = [self._last_focused, *self._contents.query("*")] if self._contents.display else [self._note]
        shown = (each for each in wanted if each and each.can_focus and each.display)
        self.screen.set_focus(next(shown, None), scroll_visible=False)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if self._contents in event.widget.ancestors:
            self._last_focused = event.widget
            self.focus_moved()

    def focus_moved(self) -> None:
        """For a pane that shows more of whichever list has the focus."""

    async def open_closeup(
        self, title: str, count: int, item: Callable[[int], Item], probe: Callable[[int], int] | None = None
    ) -> None:
        """Open the faces behind a number. `probe` gives an item's row of the rankings, if it has one."""
        if not count:
            self.host.say(f"{title}: there are none")
            return
        source, run = self.dependencies(self.state)[0], self.state.run

        def is_obsolete(state: State) -> bool:
            is_other_run = probe is not None and state.run is not run  # whose rows are other probes
            return is_other_run or self.dependencies(state)[0] is not source

        await self.host.show_closeup(Closeup(title, count, item, probe, is_obsolete, self.commands))

    @property
    def is_filtering(self) -> bool:
        return isinstance(self.screen.focused, Input) or any(
            each.filter_text for each in self.query(RowTable)
        )

    async def action_filter(self) -> None:
        focused = self.screen.focused
        self._filtered = focused if isinstance(focused, RowTable) else self.query(RowTable).first()
        await self.mount(field := text_field(self._filtered.filter_text, "type to filter"))
        self.screen.set_focus(field)

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._filtered and self.screen.focused is event.input:
            self._filtered.filter(event.value)

    def on_input_submitted(self) -> None:
        self.screen.set_focus(self._filtered)

    def on_input_blurred(self, event: Input.Blurred) -> None:
        event.input.remove()

    def action_toggle_refusals(self) -> None:
        self.session.change(with_fields(shows_refusals=not self.state.shows_refusals))

    def action_back(self) -> None:
        if self.is_filtering:
            self.screen.set_focus(self._filtered)
            for table in self.query(RowTable):
                table.filter("")
        else:
            self.host.go_back()

    def _staleness(self, state: State) -> str:
        if not state.is_stale:
            return ""
        label = state.run.label if state.run else "another recipe"
        mend = "New ones are on their way." if self.session.job(Lane.MODEL) else "Press t to train."
        return f"Out of date: these are the results of {label}. {mend}"


def _update(widget: Static, text: str) -> None:
    widget.display = bool(text)
    if text and str(widget.content) != (shown := "\n".join(map(plain, text.split("\n")))):
        widget.update(Content(shown))


def _same(before: Sequence[object] | None, now: Sequence[object]) -> bool:
    return before is not None and all(one is other for one, other in zip(before, now, strict=True))
