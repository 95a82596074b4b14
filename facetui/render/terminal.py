"""How pictures are drawn on this terminal."""

import os
import sys
from dataclasses import dataclass, field, replace
from typing import Literal

from facetui.render.queries import Replies, ask_terminal, cell_size

Mode = Literal["kitty", "sixel", "sextants", "blocks", "ascii"]
Choice = Literal["auto", Mode]

_KITTY_TERMINALS = ("kitty", "ghostty")
_FEWEST_REGISTERS = 16
_DOTS_A_CELL: dict[Mode, tuple[int, int]] = {"sextants": (3, 6), "blocks": (2, 4), "ascii": (1, 2)}


@dataclass(frozen=True)
class Graphics:
    """How pictures and plots are drawn."""

    mode: Mode = "blocks"
    cell: tuple[int, int] = (8, 16)
    """A character's width and height in pixels. The guess is small, so that a picture stays in its box."""
    unicode: bool = True
    protocol: Mode | None = None
    """The way of drawing pixels that the terminal is known to have."""
    light: bool | None = None
    """Whether the background is light; None if the terminal did not say."""
    true_colour: bool = True
    """Otherwise characters have the 256 standard colours."""
    registers: int = 256
    """How many colours a sixel picture may have."""
    in_tmux: bool = False
    unfinished_reply: str = field(default="", compare=False, repr=False)

    @property
    def has_pixels(self) -> bool:
        """Whether pictures are sent as such, and not made of characters."""
        return self.mode in ("kitty", "sixel")

    @property
    def dots(self) -> tuple[int, int]:
        """About how many square dots of a picture a character shows, across and down."""
        return _DOTS_A_CELL.get(self.mode, self.cell)

    def in_next_mode(self) -> "Graphics":
        """Pixels, then each kind of character that the encoding has, and round again."""
        characters: list[Mode] = ["blocks", "sextants", "ascii"] if self.unicode else ["ascii"]
        modes: list[Mode] = [self.protocol or "sixel", *characters]
        place = modes.index(self.mode) if self.mode in modes else 0
        return replace(self, mode=modes[(place + 1) % len(modes)])


def choose_graphics(choice: Choice = "auto") -> Graphics:
    """The best that standard output can show, or what the user chose. Call it once, before Textual starts."""
    from rich.console import Console

    console = Console()
    unicode, term = console.encoding.startswith("utf"), os.environ.get("TERM", "")
    is_terminal = sys.stdout.isatty() and not console.is_dumb_terminal
    replies = ask_terminal() if choice == "auto" and is_terminal else Replies()
    cell = cell_size() or replies.cell
    in_tmux = "TMUX" in os.environ or replies.name == "tmux" or term.startswith(("tmux", "screen"))
    has_kitty = not in_tmux and (replies.name or term).endswith(_KITTY_TERMINALS)
    protocol: Mode | None = None
    if has_kitty:
        protocol = "kitty"
    elif cell and _has_sixel(replies, in_tmux):
        protocol = "sixel"
    # Sixteen colours leave a face three tones. A terminal with a name of its own, such as foot, has more.
    has_tones = has_kitty or console.color_system in ("256", "truecolor")
    has_tones |= protocol is not None and not term.startswith(("xterm", "vt"))
    mode: Mode
    if choice != "auto":
        mode = choice if unicode or choice in ("kitty", "sixel") else "ascii"
    elif is_terminal and unicode and has_tones and not console.no_color:
        mode = protocol or "blocks"
    else:
        mode = "ascii"
    return Graphics(
        mode,
        cell or Graphics.cell,
        unicode and choice != "ascii",
        protocol,
        replies.is_light,
        # COLORTERM seldom gets through SSH, but a terminal new enough to tell its name has true colour.
        true_colour=console.color_system == "truecolor" or has_kitty or (bool(replies.name) and not in_tmux),
        registers=replies.registers or Graphics.registers,
        in_tmux=in_tmux,
        unfinished_reply=replies.unfinished,
    )


def _has_sixel(replies: Replies, in_tmux: bool) -> bool:
    if not replies.claims_sixel or (replies.registers or Graphics.registers) < _FEWEST_REGISTERS:
        return False
    return not in_tmux or _tmux_passes_sixel()


def _tmux_passes_sixel() -> bool:
    """tmux claims sixel even when the terminal around it has none."""
    if "TMUX" not in os.environ:  # it is on the far side of SSH, and cannot be asked
        return False
    import subprocess

    command = ["tmux", "display", "-p", "#{client_termfeatures}"]
    try:
        features = subprocess.run(command, capture_output=True, timeout=1, check=False).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    return b"sixel" in features.strip().split(b",")
