"""The dialog for the rule that finds a person in a file's name, with a preview that follows the typing."""

import asyncio
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Static

from facetui.api.sources import NamingPreview
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.text import plain
from facetui.render.figures import counted, people
from facetui.tui.panes.base import toned
from facetui.tui.widgets.cells import path_text
from facetui.tui.widgets.prompts import TextPrompt
from facetui.tui.widgets.table import Column, RowTable


class PersonPrompt(TextPrompt):
    """The pattern of --person, which is empty for names by the layout; None if cancelled."""

    DEFAULT_CSS = """
    PersonPrompt RowTable { height: 11; background: $surface; }
    PersonPrompt .outcome { color: $foreground 70%; min-height: 2; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "page(1)", "Later files"),
        Binding("up", "page(-1)", "Earlier files"),
    ]

    def __init__(self, source: str, pattern: str) -> None:
        title = "person: a regular expression; its first group is the name"
        hint = r"empty: by the layout; or such as ^(.+)_\d+"
        super().__init__(title, pattern, placeholder=hint, check=self._require_match)
        self._source = source
        self._preview: NamingPreview | None = None
        self._outcome, self._table = Static(classes="outcome"), RowTable([Column("file"), Column("person")])
        self._table.can_focus = False

    def below(self) -> list[Widget]:
        return [self._outcome, self._table]

    def on_mount(self) -> None:
        self.run_worker(self._list_files())

    def on_input_changed(self, event: Input.Changed) -> None:
        self._show()

    def action_page(self, pages: int) -> None:
        self._table.action_page(pages)

    async def _list_files(self) -> None:
        self._outcome.update("Listing the files…")
        try:
            self._preview = await asyncio.to_thread(NamingPreview.of, self._source)
        except FacetuiError as error:
            self._outcome.update(Content(plain(str(error))))
        self._show()

    def _require_match(self, pattern: str) -> None:
        if self._preview and not any(self._preview.names(pattern)):
            raise FacetuiError("it matches no file's name")

    def _show(self) -> None:
        if (preview := self._preview) is None:
            return
        try:
            names = preview.names(self.field.value.strip())
        except FacetuiError as error:  # half typed, as likely as not, so the last preview stays
            self._outcome.update(Content(plain(str(error))))
            return
        files = counted(len(names), "file")
        if preview.total > len(names):
            files += f", a sample of {preview.total:,}"
        unmatched = f"; {count:,} would be left out" if (count := names.count("")) else ""
        self._outcome.update(Content(f"{people(len(set(names) - {''}))} in {files}{unmatched}"))
        self._table.show(
            len(names),
            lambda n: (
                path_text(preview.paths[n]),
                toned(names[n] or "no match", "good" if names[n] else "bad"),
            ),
            cursor=self._table.cursor or 0,
        )
