"""The workbench: a status line, tabs, one pane at a time, and the keys that work in all of them."""

import asyncio
import signal
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, ClassVar, TypeVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.screen import Screen
from textual.widgets import Input

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.signals import ENDING_SIGNALS
from facetui.engine.core.text import plain
from facetui.render.terminal import Graphics
from facetui.tui.bars import Bar, Key, Tabs, key_line, status_line
from facetui.tui.host import Closeup, StudyRequest, action_name
from facetui.tui.panes import pane_class
from facetui.tui.session.runner import Activity, Lane, Request, Session, Severity
from facetui.tui.session.state import ModelFile, Setup, State
from facetui.tui.tabs import TABS, Tab
from facetui.tui.themes import DARK, LIGHT, named_colours
from facetui.tui.widgets.app import GraphicsApp
from facetui.tui.widgets.settling import settled

if TYPE_CHECKING:
    from facetui.tui.panes.base import Pane
    from facetui.tui.widgets.cells import Words

Answer = TypeVar("Answer")

_SECONDS = {"information": 3, "warning": 6, "error": 12}
_DIALOG_POLL = 0.1  # seconds


def _first_tab(setup: Setup) -> Tab:
    if setup.is_demo:
        return Tab.RECOGNIZE
    return Tab.DATASET if setup.sources else Tab.MODEL


class Workbench(GraphicsApp):
    """The `Host` of the panes. It imports them and `actions` late, since those need numpy."""

    CSS_PATH = "workbench.tcss"
    AUTO_FOCUS = "Dialog Input, Dialog RowTable"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (38, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("t", "train", "train", tooltip="Train and test with the recipe"),
        Binding("o", "open_data", "open", tooltip="Open a data set, scores or embeddings"),
        Binding("s", "save_model", "save", tooltip="Save the model"),
        Binding("e", "export_report", "export", tooltip="Export this view and the runs as an HTML report"),
        Binding("z", "enlarge", "Fill the screen with the face's whole photo", show=False),
        Binding("V", "toggle_seen", "Show what the method saw, or the pictures themselves", show=False),
        Binding("U", "use_deep", "Train with the method deep, which suits photos best", show=False),
        Binding("c", "show_commands", "command", tooltip="Show the command that gives this view"),
        Binding("x", "cancel", "Cancel the work in progress", show=False),
        Binding(
            "v",
            "next_graphics",
            "Draw pictures another way: pixels, blocks, finer blocks or ASCII",
            show=False,
        ),
        Binding("D", "toggle_dark", "Switch between the light and dark themes", show=False),
        Binding("colon,ctrl+p", "command_palette", "Search every action", show=False),
        Binding("question_mark", "show_keys", "List the keys", show=False),
        Binding("q,ctrl+q", "leave", "Quit", show=False),
        Binding("ctrl+c", "interrupt", priority=True, show=False),
        *(Binding(str(n), f"pane('{name}')", show=False) for n, name in enumerate(TABS, 1)),
    ]

    pane: "Pane"

    def __init__(self, graphics: Graphics, setup: Setup, model_file: ModelFile | None = None) -> None:
        super().__init__(graphics)
        for theme in DARK, LIGHT:
            self.register_theme(theme)
        self.theme = (LIGHT if graphics.light else DARK).name
        self.ansi_theme_dark, self.ansi_theme_light = named_colours(DARK), named_colours(LIGHT)
        self.animation_level = "none"
        self.session = Session(
            State(setup), self._post, self.redraw, lambda notice: self.say(*notice), self._on_job_request
        )
        self._model_file, self._opened = model_file, ""
        self._sorting: tuple[str, ...] = ()  # the sources for which People was last offered
        self._status, self._tabs, self._keys = Bar(id="status"), Tabs(id="tabs"), Bar(id="keys")
        self._body = Container(id="body")
        self._panes: dict[str, Pane] = {}
        self._back_stack: list[Pane] = []  # the way back from the pane in view
        self._tab: str = _first_tab(setup)
        self.asks_about_trained_models = True

    def compose(self) -> ComposeResult:
        yield from (self._status, self._tabs, self._body, self._keys)

    def on_mount(self) -> None:
        if not self.is_headless:
            loop = asyncio.get_running_loop()
            for ending in (*ENDING_SIGNALS, signal.SIGINT):
                signal.signal(
                    ending, lambda number, _: loop.call_soon_threadsafe(self.exit, None, 128 + number)
                )
        self.redraw()

    async def on_ready(self) -> None:
        """The first frame is out, so there is time for numpy and the engine."""
        from facetui.api.datasets import remembering_context
        from facetui.tui.session import opening

        self.session.context = remembering_context()
        begin = partial(opening.begin, self.session.state, self._model_file)
        self.session.start(Lane.MODEL, Activity.OPENING, begin)
        await self.action_pane(self._tab)

    def on_unmount(self) -> None:
        self.session.close()

    def on_resize(self) -> None:
        self.call_next(self.redraw)

    async def on_event(self, event: events.Event) -> None:
        """Keys act in the order typed, however fast. Left to bubble, one for the app could be overtaken."""
        if not isinstance(event, events.Key) or event.is_forwarded:
            await super().on_event(event)
            return
        screen, is_typing = self.screen, isinstance(self.focused, Input)
        try:
            if (is_typing and event.is_printable) or not await self.run_binding(event.key):
                await super().on_event(event)
        except FacetuiError as error:
            self.say(str(error), "error")
        if is_typing or event.key == "enter" or screen.is_modal or self.screen.is_modal:
            await settled(self)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, Input):
            event.widget.cursor_blink = False  # the palette's, so that nothing is sent while idle

    def on_key(self, event: events.Key) -> None:
        """A key that is dimmed says why."""
        active = self.screen.active_bindings.get(event.key)
        if active and not active.enabled and self._panes:
            self.say(self.disabled_reason(active.binding), "warning")

    def redraw(self) -> None:
        state, jobs, width = self.session.state, self.session.jobs, self.size.width - 2
        if self._panes:
            if self.pane.is_obsolete(state):
                self.go_back()
            if state.external and state.fingerprint != self._opened and self._tab == Tab.DATASET:
                self.call_next(self.action_pane, Tab.VERIFY)
            self._opened = state.fingerprint
            if state.wants_sorting and state.setup.sources != self._sorting:
                self._sorting = state.setup.sources
                if self._tab == Tab.DATASET:
                    self.call_next(self.action_pane, Tab.PEOPLE)
            self.pane.follow(state)
        self._status.show(status_line(state, jobs, width))
        self._tabs.show_tabs(self._tab, width)
        keys = []
        if jobs:
            keys.append(Key("x", "cancel"))
        if self._back_stack:
            keys.append(Key("esc", "back"))
        if self.as_seen:
            keys.append(Key("V", "originals"))
        elif state.should_offer_deep and self._tab in (Tab.DATASET, Tab.MODEL, Tab.COMPARE):
            keys.append(Key("U", "use deep"))
        keys += [
            Key(self.get_key_display(each), each.description, not self.disabled_reason(each))
            for each in self.keys_in_force()
            if each.show
        ]
        self._keys.show(key_line(keys, [Key("?", "keys"), Key("q", "quit")], width))

    def get_key_display(self, binding: Binding) -> str:
        return super().get_key_display(binding).replace("⏎", "enter")

    def keys_in_force(self) -> list[Binding]:
        """The pane's own, then those of every pane."""
        own = [*self.pane.own_keys(), *self.pane.COMMON_KEYS] if self._panes else []
        taken = {each.key for each in own}
        shared = (each for each in self.BINDINGS if isinstance(each, Binding))
        return [*own, *(each for each in shared if each.description and each.key not in taken)]

    def disabled_reason(self, binding: Binding) -> str:
        """Why a key would do nothing now; empty if it would work."""
        return self.pane.disabled_reason(action_name(binding)) if self._panes else ""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if not self._panes:
            return action in ("interrupt", "pane")
        return None if self.pane.disabled_reason(action) else True

    def get_system_commands(self, screen: Screen[object]) -> Iterator[SystemCommand]:
        for number, (name, title) in enumerate(TABS.items(), 1):
            yield SystemCommand(f"Go to {title}", f"key {number}", partial(self.action_pane, name))
            for each in pane_class(name).own_keys():
                words = f"{title}: {each.tooltip or each.description}"
                yield SystemCommand(
                    words, f"key {self.get_key_display(each)}", partial(self.press, each, name)
                )
        for shared in self.BINDINGS:
            if isinstance(shared, Binding) and shared.description and shared.action != "command_palette":
                words = shared.tooltip or shared.description
                yield SystemCommand(words, f"key {self.get_key_display(shared)}", partial(self.press, shared))

    async def press(self, binding: Binding, pane: str | None = None) -> None:
        """Do what a key does, in the named pane or the one in view."""
        if pane and self.pane is not self._panes.get(pane):
            await self.action_pane(pane)
        if reason := self.disabled_reason(binding):
            self.say(reason, "warning")
        else:
            await self.run_action(binding.action, self if binding in self.BINDINGS else self.pane)

    async def action_pane(self, name: str) -> None:
        self._back_stack.clear()
        self._switch(await self.mounted(name))

    async def visit(self, name: str) -> "Pane":
        """Show a pane, from which Esc leads back here."""
        pane = await self.mounted(name)
        self._back_stack = [*(each for each in self._back_stack if each is not pane), self.pane]
        self._switch(pane)
        return pane

    async def show_closeup(self, closeup: Closeup) -> None:
        from facetui.tui.panes.closeup import CloseupPane

        pane = await self.mounted("closeup")
        assert isinstance(pane, CloseupPane)
        pane.open(closeup)
        await self.visit("closeup")

    async def show_study(self, request: StudyRequest) -> None:
        from facetui.tui.panes.study import StudyPane

        pane = await self.mounted("study")
        assert isinstance(pane, StudyPane)
        pane.open(request)
        await self.visit("study")

    async def show_probe(self, row: int) -> None:
        from facetui.tui.panes.recognize import RecognizePane

        pane = await self.visit(Tab.RECOGNIZE)
        assert isinstance(pane, RecognizePane)
        pane.go_to(row)

    def go_back(self) -> None:
        if self._back_stack:
            self._switch(self._back_stack.pop())

    async def mounted(self, name: str) -> "Pane":
        if (pane := self._panes.get(name)) is None:
            pane = pane_class(name)(self, name)
            pane.display = False
            await self._body.mount(pane)
            if not self._panes:
                self.pane = pane
            self._panes[name] = pane
        return pane

    async def action_open_data(self) -> None:
        from facetui.tui import actions

        await self.run_dialogs(partial(actions.open_data, self))

    async def action_train(self) -> None:
        from facetui.tui import actions

        await self.run_dialogs(partial(actions.train, self))

    async def action_load_model(self) -> None:
        from facetui.tui import actions

        await self.run_dialogs(partial(actions.load_model, self))

    async def action_save_model(self) -> None:
        from facetui.tui import actions

        await self.run_dialogs(partial(actions.save_model, self))

    async def action_export_report(self) -> None:
        from facetui.tui import actions

        await self.run_dialogs(partial(actions.export_report, self, self.pane.report(self.as_seen)))

    async def action_use_deep(self) -> None:
        from facetui.tui import actions

        await self.run_dialogs(partial(actions.use_deep, self))

    async def action_enlarge(self) -> None:
        from facetui.tui.widgets.photo import PhotoScreen

        if faces := self.pane.faces_in_view():
            await self.run_dialogs(partial(self.ask, PhotoScreen(faces)))
        else:
            self.say("No face from a picture is in view", "warning")

    def action_toggle_seen(self) -> None:
        self.as_seen = not self.as_seen
        self.redraw()
        self.say("Faces as the method saw them" if self.as_seen else "Faces from their pictures")

    async def action_show_commands(self) -> None:
        from facetui.tui import actions

        await self.run_dialogs(
            partial(actions.show_commands, self, self.pane.commands(), self.copy_to_clipboard)
        )

    async def action_leave(self) -> None:
        from facetui.tui import actions

        await self.run_dialogs(partial(actions.leave, self, self.exit))

    async def action_show_keys(self) -> None:
        await self.run_dialogs(self._choose_key)

    async def _choose_key(self) -> None:
        """List the keys in force, and press the one that is chosen."""
        from facetui.tui.widgets.choice import Choice

        keys = self.keys_in_force()
        rows: list[tuple[Words, Words]] = []
        for each in keys:
            reason, does = self.disabled_reason(each), each.tooltip or each.description
            shown = " ".join(self.get_key_display(Binding(key, "")) for key in each.key.split(",")[:2])
            rows.append((Text(shown, "bold"), Text(f"{does} ({reason})", "dim") if reason else does))
        rows += [(f"1-{len(TABS)}", "Go to a pane"), ("tab", "Move between the boxes of a pane")]
        if self.focused and self.focused in self.pane.query(".box"):
            rows.append(("↑↓←→ hjkl", "Move; pgup, pgdn, g and G go further; enter opens the faces"))
        row = await self.ask(Choice(f"Keys in {TABS.get(self.pane.tab, 'a close-up')}", rows))
        if row is not None and row < len(keys):
            await self.press(keys[row])

    async def run_dialogs(self, flow: Callable[[], Awaitable[object]]) -> None:
        async def guarded() -> None:
            try:
                await flow()
            except (FacetuiError, OSError) as error:
                self.say(str(error), "error")

        self.run_worker(guarded())
        await asyncio.sleep(0)  # lets the worker put up its first dialog

    async def ask(self, dialog: Screen[Answer]) -> Answer:
        self.clear_notifications()  # or an old error would seem to be about the new answer
        return await self.push_screen_wait(dialog)

    def say(self, text: str, severity: Severity = "information") -> None:
        self.clear_notifications()
        self.notify(plain(text), severity=severity, timeout=_SECONDS[severity], markup=False)

    def action_cancel(self) -> None:
        titles = " and ".join(job.title for job in self.session.jobs)
        self.session.cancel(*self.session.jobs)
        self.redraw()
        self.say(f"Stopped {titles}")

    async def action_interrupt(self) -> None:
        """Ctrl-C quits. Where that needs asking, a second one is the answer."""
        from facetui.tui.actions import QuitQuestion

        if isinstance(self.screen, QuitQuestion) or not self._panes:
            self.exit()
        else:
            await self.action_leave()

    def action_toggle_dark(self) -> None:
        self.theme = (LIGHT if self.current_theme.dark else DARK).name

    def action_next_graphics(self) -> None:
        graphics = self.graphics = self.graphics.in_next_mode()
        mode = graphics.mode
        self.redraw()
        if mode == "sixel" and not graphics.protocol:
            self.say("Pictures in sixel; if they are blank, this terminal has none: press v")
        elif mode == "sextants":
            self.say("Pictures in sextants; if they are garbled, this font has none: press v")
        else:
            self.say(f"Pictures in {mode}")

    def _switch(self, pane: "Pane") -> None:
        self.pane.display, pane.display = False, True
        self.pane = pane
        self._tab = pane.tab if pane.tab in TABS else self._tab
        self.redraw()
        pane.take_focus()

    def _on_job_request(self, request: Request) -> None:
        from facetui.tui import consent

        async def ask_when_free() -> None:
            while self.screen.is_modal:  # or a y that is typed into another dialog would be the answer
                await asyncio.sleep(_DIALOG_POLL)
            await consent.answer_request(self, request)

        self.call_next(self.run_dialogs, ask_when_free)

    def _post(self, call: Callable[[], None]) -> None:
        self.post_message(events.Callback(call))
