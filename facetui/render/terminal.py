"""What the terminal can draw, learned without ever hanging or disturbing it."""

import os
import re
import select
import sys
import time
from dataclasses import dataclass, field
from typing import Literal

Mode = Literal["sixel", "blocks", "ascii"]
Choice = Literal["auto", "sixel", "blocks", "ascii"]

# Every terminal answers the last of these, and answers in order, so that reply ends the wait.
_QUERY = b"\x1b[16t\x1b]11;?\x1b\\\x1b[c"
_CELL = re.compile(rb"\x1b\[6;(\d{1,3});(\d{1,3})t")
_BACKGROUND = re.compile(rb"\x1b\]11;rgba?:([0-9a-fA-F]{1,4})/([0-9a-fA-F]{1,4})/([0-9a-fA-F]{1,4})")
_ATTRIBUTES = re.compile(rb"\x1b\[\?([\d;]*)c")

REPLY = r"\x1b(?:\[\?[\d;]*c|\[6;\d+;\d+t|\]11;[\w:/]*(?:\x07|\x1b\\))"
"""A pattern for any whole reply, for whoever reads the keyboard next."""
UNFINISHED_REPLY = r"\x1b(?:\[(?:\?[\d;]*|6(?:;[\d;]*)?)?|\](?:1|11|11;[\w:/]*\x1b?)?)?\Z"

PATIENCE = 1.25
"""Seconds to wait for a terminal that says nothing; twice that over SSH."""


@dataclass(frozen=True)
class Graphics:
    """How pictures and plots are drawn."""

    mode: Mode = "blocks"
    cell: tuple[int, int] = (8, 16)
    """A character's width and height in pixels. The guess is small, so that a picture stays in its box."""
    unicode: bool = True
    sixel_confirmed: bool = False
    light: bool | None = None
    """Whether the background is light; None if the terminal did not say."""
    unfinished_reply: str = field(default="", compare=False, repr=False)
    """The beginning of a reply that time cut short. Its end is still to come, among the keys."""


def choose_graphics(choice: Choice = "auto") -> Graphics:
    """The best that standard output can show, or what the user chose. Call it once, before Textual starts."""
    unicode = (getattr(sys.stdout, "encoding", None) or "").lower().startswith("utf")
    cell = cell_size()
    if choice != "auto":
        mode = "ascii" if choice == "blocks" and not unicode else choice
        return Graphics(mode, cell or Graphics.cell, unicode and choice != "ascii")
    term = os.environ.get("TERM", "dumb")
    if not sys.stdout.isatty() or term in ("", "dumb"):
        return Graphics("ascii", unicode=unicode)
    replies = _ask()
    cell = cell or _replied_cell(replies)
    sixel = cell is not None and _claims_sixel(replies) and _tmux_passes_sixel(term)
    # A terminal with a name of its own, such as foot, has plenty of colours for sixel.
    tones = _has_greys(term) or (sixel and not term.startswith(("xterm", "vt")))
    if os.environ.get("NO_COLOR") or not unicode or not tones:
        mode = "ascii"
    else:
        mode = "sixel" if sixel else "blocks"
    return Graphics(mode, cell or Graphics.cell, unicode, sixel, _is_light(replies), _unfinished(replies))


def cell_size() -> tuple[int, int] | None:
    """A character's width and height in pixels, if the terminal has told the system."""
    if sys.platform == "win32":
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


def _has_greys(term: str) -> bool:
    """Whether rich will use 256 colours or more. Sixteen leave a face three tones."""
    direct = os.environ.get("COLORTERM", "").lower() in ("truecolor", "24bit")
    return direct or term.endswith(("-256color", "-kitty"))


def _ask() -> bytes:
    """The terminal's replies, as far as they came in time."""
    if sys.platform == "win32" or not (os.isatty(0) and os.isatty(1)) or _in_background():
        return b""
    import termios
    import tty

    before = termios.tcgetattr(0)
    try:
        tty.setcbreak(0, termios.TCSANOW)
        if select.select([0], [], [], 0)[0]:  # reading the replies would eat what the user has typed ahead
            return b""
        os.write(1, _QUERY)
        return _read_replies(PATIENCE * (2 if "SSH_CONNECTION" in os.environ else 1))
    finally:
        termios.tcsetattr(0, termios.TCSANOW, before)


def _in_background() -> bool:
    """Whether the shell would stop this process for touching the terminal."""
    try:
        return os.tcgetpgrp(0) != os.getpgrp()
    except OSError:  # not our controlling terminal, so no job control
        return False


def _read_replies(seconds: float) -> bytes:
    deadline = time.monotonic() + seconds
    replies = b""
    while not _ATTRIBUTES.search(replies) and (left := deadline - time.monotonic()) > 0:
        # A byte at a time, so that keys pressed after the last reply stay unread.
        if not select.select([0], [], [], left)[0] or not (byte := os.read(0, 1)):
            break
        replies += byte
    return replies


def _unfinished(replies: bytes) -> str:
    found = re.search(UNFINISHED_REPLY, replies.decode("ascii", "replace"))
    return found[0] if found else ""


def _replied_cell(replies: bytes) -> tuple[int, int] | None:
    found = _CELL.search(replies)
    return _believable(int(found[2]), int(found[1])) if found else None


def _claims_sixel(replies: bytes) -> bool:
    found = _ATTRIBUTES.search(replies)
    return found is not None and b"4" in found[1].split(b";")[1:]


def _is_light(replies: bytes) -> bool | None:
    if not (found := _BACKGROUND.search(replies)):
        return None
    red, green, blue = (int(digits, 16) / ((1 << 4 * len(digits)) - 1) for digits in found.groups())
    return 0.299 * red + 0.587 * green + 0.114 * blue > 0.5


def _tmux_passes_sixel(term: str) -> bool:
    """True outside tmux. Inside, tmux claims sixel even when the terminal around it has none."""
    if "TMUX" not in os.environ:
        return not term.startswith(("tmux", "screen"))  # one on the far side of SSH cannot be asked
    import subprocess

    command = ["tmux", "display", "-p", "#{client_termfeatures}"]
    try:
        features = subprocess.run(command, capture_output=True, timeout=1, check=False).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    return b"sixel" in features.strip().split(b",")
