"""`facetui tui` as a process on a pseudo-terminal."""

import os
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest

from benchmarks.terminal import Terminal
from facetui.cli.workbench import _Terminal

LEAVES_THE_SCREEN, SHOWS_THE_CURSOR = b"\x1b[?1049l", b"\x1b[?25h"
THIS_TREE = {"PYTHONPATH": str(Path(__file__).parents[2])}
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")
PATIENCE = 120  # seconds; only a failure waits this long


class PatientTerminal(Terminal):
    def until(self, condition, patience=PATIENCE):
        return super().until(condition, patience)

    def exit_status(self):
        """Goes on reading, since a program cannot end while its output has nowhere to go."""
        deadline = time.monotonic() + PATIENCE
        while self.child.poll() is None and time.monotonic() < deadline:
            self.read(0.05)
        return self.child.poll()


@pytest.fixture
def terminal(sample_folder, state_home):
    def start(reply=b"\x1b[?62;22c", **environment):
        command = [
            sys.executable,
            "-m",
            "facetui",
            "tui",
            str(sample_folder()),
            "--method",
            "ssd",
            "--crop",
            "never",
        ]
        usual = THIS_TREE | ONE_THREAD | {"XDG_STATE_HOME": str(state_home)}
        return PatientTerminal(command, usual | environment, reply=reply)

    return start


def shows(text):
    return lambda output: text in output


def test_without_a_terminal_it_says_so(command):
    outcome = command("tui")
    assert outcome.status == 2 and "needs a terminal" in outcome.err


def test_a_model_takes_no_recipe(command):
    assert "leave out --size" in command("tui", "--model", "faces.model", "--size", "8x8").err


def test_the_first_frame_needs_no_numpy():
    script = (
        "import sys, facetui.cli.workbench, facetui.tui.app, facetui.tui.widgets.driver; print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True, env=os.environ | THIS_TREE
    )
    assert not {"numpy", "PIL"} & set(done.stdout.split())


def test_keys_typed_ahead_act_in_order_and_ctrl_c_asks_once(terminal):
    with terminal(b"\x1b[?62;4;22c") as tty:
        tty.until(shows(b"none found"))
        tty.press(b"3m5=0.25\r")
        tty.until(shows(b"Threshold 0.25"))
        tty.press(b"3")
        tty.until(lambda output: b"Only " in output and b"\x1bP" in output)
        tty.press(b"\x03")
        tty.until(shows(b"not saved"))
        tty.press(b"\x03")
        tty.until(lambda output: LEAVES_THE_SCREEN in output and SHOWS_THE_CURSOR in output)
        assert tty.exit_status() == 0 and termios.tcgetattr(tty.fd)[3] & termios.ECHO


def test_keys_that_arrive_together_pass_through_dialogs_in_order(terminal, tmp_path):
    with terminal() as tty:
        tty.until(shows(b"none found"))
        tty.press(b"c\x1bs\r\x15quick.model\r3/s1\r?\x1b5=0.25\r")
        tty.until(lambda output: b"Threshold 0.25" in output and b"Saved quick.model" in output)
    assert (tmp_path / "quick.model").exists()


def test_a_silent_ascii_terminal_gets_ascii_and_is_restored_after_a_kill(terminal):
    with terminal(None, PYTHONIOENCODING="ascii", TERM="xterm", COLORTERM="") as tty:
        tty.until(shows(b"none found"))
        for key, title in zip(
            b"234568", [b"Recipe", b"Closest", b"Hardest", b"accepts", b"Runs", b"Sliders"], strict=True
        ):
            tty.press(bytes([key]))
            tty.until(shows(title))
            assert tty.received.isascii() and b"\\u" not in tty.received
        tty.child.send_signal(signal.SIGTERM)
        tty.until(shows(LEAVES_THE_SCREEN))
        assert tty.exit_status() == 128 + signal.SIGTERM and termios.tcgetattr(tty.fd)[3] & termios.ECHO


def test_a_hang_up_ends_it_and_keeps_the_run(terminal, state_home):
    with terminal() as tty, Path(os.devnull).open() as nothing:
        tty.until(shows(b"rank-1"))
        os.dup2(nothing.fileno(), tty.fd)
        tty.child.send_signal(signal.SIGHUP)
        tty.child.wait(PATIENCE)
    assert len(list(state_home.rglob("run-*.json"))) == 1


def test_writing_to_a_terminal_that_has_hung_up_is_no_error():
    far_end, device = os.openpty()
    os.close(far_end)
    with pytest.raises(OSError, match="Input/output"):
        os.write(device, b"frame")
    with _Terminal(device, "w") as terminal:
        assert terminal.write(b"frame") == 5
