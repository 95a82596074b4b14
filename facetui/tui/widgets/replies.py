"""Keeping the terminal's late replies from being taken for key presses."""

import re

from facetui.render.queries import REPLY, UNFINISHED_REPLY


class ReplyFilter:
    """Takes the replies to `choose_graphics` out of the input, however they are cut up on the way."""

    def __init__(self, held: str = "") -> None:
        self._held = held

    @property
    def in_doubt(self) -> bool:
        """Whether what is held back could as well be a key: Esc, or Alt with a character."""
        return 0 < len(self._held) <= 2

    def feed(self, text: str) -> str:
        """`text` without replies, and without what may be the beginning of one."""
        text = re.sub(REPLY, "", self._held + text)
        cut = found.start() if (found := re.search(UNFINISHED_REPLY, text)) else len(text)
        self._held = text[cut:]
        return text[:cut]

    def release(self) -> str:
        """What was held back, now that nothing has followed it."""
        held, self._held = self._held, ""
        return held
