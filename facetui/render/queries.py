"""Asking the terminal what it can draw, without ever hanging or disturbing it.

It takes termios. Without that, as on Windows, nothing is asked and the terminal counts as silent.
"""

import os
import re
import select
import time
from dataclasses import dataclass
from importlib.util import find_spec

# Every terminal answers the last question, and answers in order, so that reply ends the wait.
_ASK_ATTRIBUTES = b"\x1b[c"
_ASK_GENERAL = b"\x1b[16t\x1b]11;?\x1b\\\x1b[>0q"
_ASK_REGISTERS = b"\x1b[?1;1;0S"  # some terminals without sixel would scroll

_CELL = re.compile(rb"\x1b\[6;(\d{1,3});(\d{1,3})t")
_BACKGROUND = re.compile(rb"\x1b\]11;rgba?:([0-9a-fA-F]{1,4})/([0-9a-fA-F]{1,4})/([0-9a-fA-F]{1,4})")
_NAME = re.compile(rb"\x1bP>\|([A-Za-z]+)")
_REGISTERS = re.compile(rb"\x1b\[\?1;0;(\d{1,9})S")
_ATTRIBUTES = re.compile(rb"\x1b\[\?([\d;]*)c")

REPLY = r"\x1b(?:\[\?[\d;]*[cS]|\[6;\d+;\d+t|(?:\]11;[\w:/]*|P>\|[ -~]*)(?:\x07|\x1b\\))"
"""A pattern for any whole reply, for whoever reads the keyboard next."""
UNFINISHED_REPLY = (
    r"\x1b(?:\[(?:\?[\d;]*|6(?:;[\d;]*)?)?|\](?:1|11|11;[\w:/]*\x1b?)?|P(?:>|>\|[ -~]*\x1b?)?)?\Z"
)

PATIENCE = 1.25
"""Seconds to wait for a terminal that says nothing; twice that over SSH."""

_CAN_ASK = find_spec("termios") is not None


@dataclass(frozen=True)
class Replies:
    """What the terminal has said, as far as it came in time."""

    text: bytes = b""

    @property
    def name(self) -> str:
        """The program, in lower case, such as `kitty` or `tmux`; empty if it did not say."""
        found = _NAME.search(self.text)
        return found[1].decode().lower() if found else ""

    @property
    def cell(self) -> tuple[int, int] | None:
        found = _CELL.search(self.text)
        return _believable(int(found[2]), int(found[1])) if found else None

    @property
    def claims_sixel(self) -> bool:
        found = _ATTRIBUTES.search(self.text)
        return found is not None and b"4" in found[1].split(b";")[1:]

    @property
    def registers(self) -> int | None:
        """How many colours a sixel picture may have."""
        found = _REGISTERS.search(self.text)
        return int(found[1]) if found else None

    @property
    def is_light(self) -> bool | None:
        if not (found := _BACKGROUND.search(self.text)):
            return None
        red, green, blue = (int(digits, 16) / ((1 << 4 * len(digits)) - 1) for digits in found.groups())
        return 0.299 * red + 0.587 * green + 0.114 * blue > 0.5

    @property
    def unfinished(self) -> str:
        """The beginning of a reply that time cut short. Its end is still to come, among the keys."""
        found = re.search(UNFINISHED_REPLY, self.text.decode("ascii", "replace"))
        return found[0] if found else ""


def ask_terminal() -> Replies:
    if not (_CAN_ASK and os.isatty(0) and os.isatty(1)) or _in_background():
        return Replies()
    import termios
    import tty

    before = termios.tcgetattr(0)
    try:
        tty.setcbreak(0, termios.TCSANOW)
        replies = _answers_to(_ASK_GENERAL)
        if Replies(replies).claims_sixel:
            replies += _answers_to(_ASK_REGISTERS)
        return Replies(replies)
    finally:
        termios.tcsetattr(0, termios.TCSANOW, before)


def cell_size() -> tuple[int, int] | None:
    """A character's width and height in pixels, if the terminal has told the system."""
    if not _CAN_ASK:
        return None
    import fcntl
    import termios

    try:
        size = fcntl.ioctl(1, termios.TIOCGWINSZ, bytes(8))
    except OSError:
        return None
    rows, columns, width, height = memoryview(size).cast("H")
    return _believable(width // columns, height // rows) if rows and columns else None


def _believable(width: int, height: int) -> tuple[int, int] | None:
    # Some SSH clients report 640x480 whatever the window, which makes for cells of no real shape.
    return (width, height) if 4 <= width < height <= 3 * width and height <= 128 else None


def _in_background() -> bool:
    """Whether the shell would stop this process for touching the terminal."""
    try:
        return os.tcgetpgrp(0) != os.getpgrp()
    except OSError:  # not our controlling terminal, so no job control
        return False


def _answers_to(questions: bytes) -> bytes:
    if select.select([0], [], [], 0)[0]:  # reading the replies would eat what the user has typed ahead
        return b""
    os.write(1, questions + _ASK_ATTRIBUTES)
    deadline = time.monotonic() + PATIENCE * (2 if "SSH_CONNECTION" in os.environ else 1)
    replies = b""
    while not _ATTRIBUTES.search(replies) and (left := deadline - time.monotonic()) > 0:
        # A byte at a time, so that keys pressed after the last reply stay unread.
        if not select.select([0], [], [], left)[0] or not (byte := os.read(0, 1)):
            break
        replies += byte
    return replies
