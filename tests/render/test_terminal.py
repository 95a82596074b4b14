import ast
import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios

import pytest

CELL, WHITE = b"\x1b[6;20;10t", b"\x1b]11;rgb:ffff/ffff/dddd\x1b\\"
WITH_SIXEL, WITHOUT = b"\x1b[?62;4;22c", b"\x1b[?64;22;44c"
PROGRAM = """
import sys
from facetui.render import queries, terminal
queries.PATIENCE = float(sys.argv[2])
print(vars(terminal.choose_graphics(sys.argv[1])), file=sys.stderr)
"""


def choose(
    reply=b"", choice="auto", *, size=(24, 80, 0, 0), typed=b"", registers=b"", patience=20, **environment
):
    """What is chosen on a terminal that answers with `reply`, what it was asked, and the input left."""
    terminal, device = pty.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", *size))
    settings = termios.tcgetattr(device)
    os.write(terminal, typed)
    environment = {"TERM": "xterm-256color", "PYTHONIOENCODING": "utf-8"} | environment
    command = [sys.executable, "-c", PROGRAM, choice, str(patience)]
    with subprocess.Popen(
        command, stdin=device, stdout=device, stderr=subprocess.PIPE, env=environment
    ) as child:
        seen, asked = b"", b""
        while terminal in select.select([terminal, child.stderr], [], [])[0]:
            if (seen := seen + os.read(terminal, 99)).endswith(b"\x1b[c"):
                os.write(terminal, registers + WITH_SIXEL if asked else reply)
                seen, asked = b"", asked + seen
        graphics = ast.literal_eval(child.stderr.read().decode())
    assert termios.tcgetattr(device) == settings
    left = os.read(device, 99) if select.select([device], [], [], 0)[0] else b""
    os.close(terminal)
    os.close(device)
    return graphics | {"asked": asked, "left": left}


def test_a_terminal_that_confirms_sixel_gets_it():
    chosen = choose(CELL + WHITE + WITH_SIXEL)
    assert (chosen["mode"], chosen["cell"], chosen["light"], chosen["left"]) == ("sixel", (10, 20), True, b"")


@pytest.mark.parametrize(
    ("reply", "options", "mode"),
    [
        (CELL + WITHOUT, {}, "blocks"),
        (WITH_SIXEL, {"size": (0, 0, 0, 0)}, "blocks"),
        (WITH_SIXEL, {"size": (24, 80, 800, 480)}, "sixel"),
        (b"", {"patience": 0.05}, "blocks"),
        (CELL + WITH_SIXEL, {"TERM": "xterm"}, "ascii"),
        (CELL + WITH_SIXEL, {"TERM": "tmux-256color"}, "blocks"),
        (CELL + WITH_SIXEL, {"TERM": "foot"}, "sixel"),
        (CELL + WITH_SIXEL, {"registers": b"\x1b[?1;0;4S"}, "blocks"),
        (b"\x1bP>|kitty(0.26.5)\x1b\\" + WITHOUT, {}, "kitty"),
        (b"\x1bP>|ghostty 1.1.3\x1b\\" + WITHOUT, {"TERM": "xterm-ghostty"}, "kitty"),
        (WITHOUT, {"TERM": "xterm-kitty"}, "kitty"),
        (b"\x1bP>|tmux 3.6a\x1b\\" + CELL + WITH_SIXEL, {"TERM": "xterm-kitty"}, "blocks"),
        (CELL + WITH_SIXEL, {"NO_COLOR": "1"}, "ascii"),
        (CELL + WITH_SIXEL, {"PYTHONIOENCODING": "latin-1"}, "ascii"),
    ],
)
def test_the_mode_is_one_the_terminal_can_show(reply, options, mode):
    assert choose(reply, **options)["mode"] == mode


@pytest.mark.parametrize(("features", "mode"), [("256,RGB", "blocks"), ("256,sixel,RGB", "sixel")])
def test_tmux_is_believed_only_if_its_client_has_sixel(tmp_path, features, mode):
    (tmp_path / "tmux").write_text(f"#!/bin/sh\necho {features}\n")
    (tmp_path / "tmux").chmod(0o755)
    assert choose(CELL + WITH_SIXEL, TMUX="yes", PATH=str(tmp_path))["mode"] == mode


@pytest.mark.parametrize("choice", ["kitty", "sixel", "sextants", "blocks", "ascii"])
def test_a_forced_mode_asks_nothing(choice):
    chosen = choose(choice=choice)
    assert (chosen["mode"], chosen["asked"]) == (choice, b"")


def test_a_command_typed_ahead_is_left_for_the_shell():
    assert choose(WITH_SIXEL, typed=b"ls\n")["left"] == b"ls\n"


def test_a_reply_cut_short_is_passed_on():
    assert choose(CELL + b"\x1b[?62;", patience=1)["unfinished_reply"] == "\x1b[?62;"


def test_a_pipe_gets_ascii_and_no_query():
    result = subprocess.run([sys.executable, "-c", PROGRAM, "auto", "20"], capture_output=True, check=True)
    assert (ast.literal_eval(result.stderr.decode())["mode"], result.stdout) == ("ascii", b"")


def test_only_a_terminal_with_sixel_is_asked_for_its_registers():
    assert choose(CELL + WITH_SIXEL, registers=b"\x1b[?1;0;16S")["registers"] == 16
    assert b"S" not in choose(CELL + WITHOUT)["asked"]


def test_a_terminal_that_tells_its_name_gets_true_colour_over_ssh_too():
    assert choose(b"\x1bP>|XTerm(379)\x1b\\" + WITHOUT)["true_colour"]
    assert not choose(WITHOUT)["true_colour"]
