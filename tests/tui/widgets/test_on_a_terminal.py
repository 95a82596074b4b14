"""A small app on a pseudo-terminal that keeps track of which cells hold sixel. This file is also that app."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import numpy as np
import pyte
import pytest
from PIL import Image
from textual.containers import Horizontal
from textual.widgets import Static

from facetui.render import queries, terminal
from facetui.tui.widgets import surface
from facetui.tui.widgets.app import GraphicsApp
from facetui.tui.widgets.faces import FaceGrid
from facetui.tui.widgets.picture import PictureView
from facetui.tui.widgets.prompts import Question

FACES = Path(__file__).parents[3] / "sample_data" / "faces"
SIXEL = re.compile(rb'\x1bP[\d;]*q"1;1;(\d+);(\d+)[^\x1b]*\x1b\\')
KITTY = re.compile(rb"\x1b_G[^\x1b]*\x1b\\")
PIXELS = "§"


def face(n):
    return np.asarray(Image.open(FACES / f"s{n % 40 + 1}" / "1.png"))


class Probes(GraphicsApp):
    CSS = "Horizontal { height: 19; } FaceGrid { border: round red; } Toast { margin-bottom: 6; }"
    AUTO_FOCUS = None
    keys, probe = "", 0

    def compose(self):
        yield Static("keys:.", markup=False)
        yield Horizontal(PictureView(), PictureView())
        yield FaceGrid(max_rows=11)

    def on_mount(self):
        self.step()

    def step(self):
        self.probe += 1
        for n, view in enumerate(self.query(PictureView)):
            view.show(face(self.probe + n), f"probe {self.probe}.")
        self.query_one(FaceGrid).show(5, lambda n: (face(self.probe + 2 + n), "match"))

    def on_key(self, event):
        self.keys += event.key[0]
        self.query(Static).first().update(f"keys:{self.keys[-50:]}.", layout=False)
        actions = {
            "n": self.step,
            "t": lambda: self.notify("toast", timeout=99),
            "u": self.clear_notifications,
            "d": lambda: self.push_screen(Question("sure?")),
            "x": lambda: self.query(Horizontal).set(display=False),
        }
        actions.get(event.key, lambda: None)()


class Terminal:
    def __init__(self, choice, settle=0.05, **environment):
        self.fd, device = pty.openpty()
        self.screen = pyte.Screen(120, 40)
        self.stream, self.pending, self.received = pyte.ByteStream(self.screen), b"", b""
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 1200, 800))
        self.child = subprocess.Popen(
            [sys.executable, __file__, choice, str(settle)],
            stdin=device,
            stdout=device,
            stderr=device,
            env={"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"} | environment,
            start_new_session=True,
        )
        os.close(device)

    def read(self, seconds):
        """Draw what comes next; a sixel picture fills its cells with PIXELS."""
        if not select.select([self.fd], [], [], seconds)[0]:
            return False
        data = os.read(self.fd, 1 << 16)
        self.received += data
        self.pending = KITTY.sub(b"", self.pending + data)
        while found := SIXEL.search(self.pending):
            self.stream.feed(self.pending[: found.start()])
            left, top = self.screen.cursor.x, self.screen.cursor.y
            for y in range(top, top - (-int(found[2]) // 20)):
                for x in range(left, left + int(found[1]) // 10):
                    self.screen.buffer[y][x] = self.screen.default_char._replace(data=PIXELS)
            self.pending = self.pending[found.end() :]
        cut = found.start() if (found := re.search(rb"\x1b([P_]|\Z)", self.pending)) else len(self.pending)
        self.stream.feed(self.pending[:cut])
        self.pending = self.pending[cut:]
        return True

    def until(self, condition):
        """The screen's text, once it meets `condition` and the app has fallen silent."""
        deadline = time.monotonic() + 20
        while self.read(0.2) or not condition(text := "\n".join(self.screen.display)):
            assert time.monotonic() < deadline, "\n".join(self.screen.display)
        return text

    def press(self, keys, condition):
        self.received = b""
        os.write(self.fd, keys)
        return self.until(condition)


ALL_SIXEL = 2 * 30 * 18 + 5 * 18 * 11


def in_sixel(text):
    return text.count(PIXELS) == ALL_SIXEL and not set("▀▄") & set(text)


@pytest.fixture
def start():
    started = []

    def start(*arguments, **options):
        started.append(Terminal(*arguments, **options))
        started[0].until(lambda text: "probe 1." in text)
        return started[0]

    yield start
    started[0].child.kill()
    started[0].child.wait()
    os.close(started[0].fd)


def test_sixel_gives_way_and_comes_back_without_leftovers(start):
    tty = start("sixel")
    tty.until(in_sixel)
    tty.press(b"a", lambda text: "keys:a." in text)
    assert b"\x1bP" not in tty.received
    text = tty.press(b"t", lambda text: "toast" in text and "▀" in text)
    assert text.count(PIXELS) == ALL_SIXEL - 3 * 18 * 11
    tty.press(b"u", in_sixel)
    tty.press(b"d", lambda text: "sure?" in text and PIXELS not in text)
    tty.press(b"\x1b", in_sixel)
    tty.press(b"x", lambda text: "probe" not in text and text.count(PIXELS) == 5 * 18 * 11)
    tty.screen.resize(20, 60)
    fcntl.ioctl(tty.fd, termios.TIOCSWINSZ, struct.pack("4H", 20, 60, 600, 400))
    tty.child.send_signal(signal.SIGWINCH)
    tty.until(lambda text: text.count("match") == 5 and text.count(PIXELS) == 5 * 12 * 7)
    assert not tty.read(0.5)


@pytest.mark.parametrize(("mode", "budget"), [("blocks", 45_000), ("sixel", 150_000)])
def test_a_step_stays_within_its_bytes(start, mode, budget):
    tty = start(mode)
    done = in_sixel if mode == "sixel" else bool
    tty.until(done)
    tty.press(b"n", lambda text: "probe 2." in text and done(text))
    assert 10_000 < len(tty.received) <= budget


def test_a_held_key_sends_only_the_first_and_last_sixels(start):
    tty = start("sixel", settle=1)
    tty.until(in_sixel)
    tty.received = b""
    for _ in range(10):
        os.write(tty.fd, b"n")
        time.sleep(0.03)
    tty.until(lambda text: "probe 11." in text and in_sixel(text))
    assert len(SIXEL.findall(tty.received)) <= 2 * 7


def test_a_stalled_terminal_gets_the_newest_frame_and_not_every_one(start):
    tty = start("blocks")
    tty.received = b""
    for _ in range(25):
        os.write(tty.fd, b"n")
        time.sleep(0.06)
    tty.until(lambda text: "probe 26." in text)
    assert len(set(re.findall(rb"probe \d+", tty.received))) < 8


def on_kitty(output):
    """The numbers of the pictures that it leaves on the screen."""
    numbers = set()
    for action, number in re.findall(rb"\x1b_Ga=([Td]),[^;\x1b]*?\bi=(\d+)", output):
        (numbers.add if action == b"T" else numbers.remove)(number)
    return numbers


def test_kitty_pictures_are_sent_once_and_deleted_when_they_go(start):
    tty = start("kitty")
    for key, shown, count in [
        (b"a", "keys:a.", 7),
        (b"n", "probe 2.", 7),
        (b"d", "sure?", 0),
        (b"\x1b", "keys:", 7),
    ]:
        before = len(tty.received)
        os.write(tty.fd, key)
        tty.until(lambda text: shown in text and len(on_kitty(tty.received)) == count)  # noqa: B023
        assert (b"\x1b_G" in tty.received[before:]) == (key != b"a")


def test_under_tmux_autowrap_stays_on(start):
    assert re.findall(rb"\x1b\[\?7[hl]", start("sixel", TMUX="yes").received)[-1].endswith(b"h")


def test_late_replies_are_not_key_presses(start):
    tty = start("auto")
    os.write(tty.fd, b"a\x1b[6;20;10t\x1b]11;rgb:0000/0000/0000\x1b\\\x1b[?62;")
    time.sleep(0.3)
    tty.press(b"4;22cb", lambda text: "keys:ab." in text)
    tty.press(b"\x1b", lambda text: "keys:abe." in text)


def test_a_terminal_without_unicode_gets_only_ascii(start):
    tty = start("auto", PYTHONIOENCODING="ascii")
    os.write(tty.fd, b"\xe9td")
    tty.until(lambda text: "sure?" in text)
    assert tty.received.isascii() and b"\\u" not in tty.received


def test_a_hang_up_ends_the_app(start):
    tty = start("sixel")
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), tty.fd)
    assert tty.child.wait(20) is not None


if __name__ == "__main__":
    queries.PATIENCE, surface.SETTLE = 0.05, float(sys.argv[2])
    Probes(terminal.choose_graphics(sys.argv[1])).run()
