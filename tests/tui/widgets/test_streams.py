import numpy as np
import pyte
from rich.segment import Segment
from textual.color import Color

from facetui.tui.widgets.ascii import AsciiFilter
from facetui.tui.widgets.compact import compact
from facetui.tui.widgets.replies import ReplyFilter

REPLIES = "\x1b[6;20;10t\x1b]11;rgb:0000/1c1c/ffff\x1b\\\x1b]11;rgb:00/00/00\x07"
REPLIES += "\x1bP>|kitty(0.26.5)\x1b\\\x1b[?1;0;16S\x1b[?62;4;22c"


def test_replies_vanish_and_keys_stay_wherever_the_input_is_cut():
    before, after = "c\x1b[6~\x1b[A", "\x1b[6;5~\x1b[?2026;2$y?4"
    text = before + REPLIES + after
    for size in range(1, len(text)):
        replies = ReplyFilter()
        assert "".join(replies.feed(text[n : n + size]) for n in range(0, len(text), size)) == before + after


def test_only_what_could_be_a_key_is_in_doubt():
    replies = ReplyFilter()
    assert (replies.feed("\x1b"), replies.in_doubt, replies.release()) == ("", True, "\x1b")
    assert (replies.feed("\x1b[?6"), replies.in_doubt) == ("", False)


def looks(output):
    """The colours of each cell's upper and lower half, and its letter."""
    screen = pyte.Screen(900, 1)
    pyte.Stream(screen).feed(output)
    cells = [screen.buffer[0][x] for x in range(900)]
    return [{"▀": (c.fg, c.bg), "▄": (c.bg, c.fg), " ": (c.bg, c.bg)}.get(c.data, c) for c in cells]


def test_compacted_output_is_shorter_and_looks_the_same():
    random = np.random.default_rng(0)
    output = ""
    for _ in range(400):
        ink, paper = random.choice(["5;240", "5;241", "5;16", "2;9;80;200"], 2)
        bold = "1;" * (random.random() < 0.05)
        output += f"\x1b[{bold}38;{ink};48;{paper}m{random.choice(['▀', '▀▀', ' ', 'a▀'])}\x1b[0m"
    assert looks(compact(output) + "end") == looks(output + "end")
    assert len(compact(output)) < 0.6 * len(output)


def test_symbols_become_ascii_of_the_same_width():
    (segment,) = AsciiFilter().apply([Segment("╭─┤▊ ↑ 😀…")], Color(0, 0, 0))
    assert segment.text == "+-+| ^ ??."
