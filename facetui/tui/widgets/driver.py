"""Additions to whichever driver Textual chooses, for slow links and for terminals that answer late."""

import asyncio
import codecs
import os
import re
import select
import sys
from threading import Event
from typing import Any

from textual import constants, events
from textual.app import App
from textual.driver import Driver

from facetui.render.terminal import Graphics
from facetui.tui.widgets.compact import compact
from facetui.tui.widgets.internals import XTermParser
from facetui.tui.widgets.replies import ReplyFilter

# A slow link delivers Esc and the next key together, which the parser would take for Alt with that key.
# What follows in a real sequence is left to it, and so are a text field's keys for whole words.
_ESCAPE_KEY = re.compile(r"\x1b(?![\[\]O\\bf\x7f])")


class SlowLinkDriver(Driver):
    """It goes before the real driver among the bases of a class."""

    exit_event: Event
    fileno: int

    def __init__(self, app: App[Any], **options: Any) -> None:
        super().__init__(app, **options)
        self._owner, self._owner_loop = app, asyncio.get_running_loop()
        self._graphics: Graphics = getattr(app, "graphics", Graphics())

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[safe-super]
        if self._graphics.in_tmux:
            # Without autowrap, tmux misses text that is written over a picture, and brings the picture back.
            self.write("\x1b[?7h")

    def write(self, data: str) -> None:
        super().write(compact(data))  # type: ignore[safe-super]

    def run_input_thread(self) -> None:
        """Only the driver for POSIX calls this, and only there is the terminal asked anything."""
        parser, replies = XTermParser(), ReplyFilter(self._graphics.unfinished_reply)
        decode = codecs.getincrementaldecoder(sys.getfilesystemencoding())("replace").decode
        while not self.exit_event.is_set():
            keys = ""
            if select.select([self.fileno], [], [], constants.ESCAPE_DELAY)[0]:
                if not (data := self._read()):
                    self._owner_loop.call_soon_threadsafe(self._owner.exit)
                    return
                keys = replies.feed(decode(data))
            elif replies.in_doubt:
                keys = replies.release()
            for n, part in enumerate(_ESCAPE_KEY.split(keys)):
                if n:
                    self.process_message(events.Key("escape", "\x1b"))
                for message in (*(parser.feed(part) if part else ()), *parser.tick()):
                    self.process_message(message)

    def _read(self) -> bytes:
        """The next input; nothing once the terminal has hung up."""
        try:
            return os.read(self.fileno, 4096)
        except OSError:
            return b""
