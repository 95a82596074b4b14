"""Real processes: killed, interrupted, short of disk or memory, and in each other's way."""

import os
import resource
import signal
import subprocess
import sys

import pytest

import facetui
from benchmarks.terminal import Terminal

FACETUI = [sys.executable, "-m", "facetui"]
pytestmark = pytest.mark.filterwarnings("ignore::facetui.FacetuiWarning")

# Runs a command, and sends itself a signal when the new model is written but not yet in place.
SIGNALLED = """
import os, sys
from facetui.__main__ import main
number = int(sys.argv.pop(1))
os.fsync = lambda descriptor: os.kill(os.getpid(), number)
main()
"""


@pytest.fixture
def model(tmp_path, sample_arrays):
    facetui.save(facetui.train(*sample_arrays([1, 2, 3], [1, 2]), method="ssd"), tmp_path / "m.model")
    return tmp_path / "m.model"


def run(*arguments, limit=None, **options):
    def restrict():
        for number in (signal.SIGINT, signal.SIGHUP):  # a background job or nohup hands these on ignored
            signal.signal(number, signal.SIG_DFL)
        if limit:
            resource.setrlimit(limit[0], (limit[1], limit[1]))

    return subprocess.run(
        arguments, capture_output=True, text=True, timeout=120, preexec_fn=restrict, **options
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_a_save_ends_quietly_with_the_old_file_and_no_litter(model, number):
    before = model.read_bytes()
    done = run(sys.executable, "-c", SIGNALLED, str(int(number)), "forget", model, "s1")
    assert (done.returncode, done.stderr.strip()) == (128 + number, "")
    assert model.read_bytes() == before
    assert list(model.parent.iterdir()) == [model]


def test_a_kill_leaves_the_old_file_and_the_next_save_clears_up(model):
    before = model.read_bytes()
    assert run(sys.executable, "-c", SIGNALLED, "9", "forget", model, "s1").returncode == -9
    assert model.read_bytes() == before
    assert len(list(model.parent.iterdir())) == 3  # with its draft and its lock
    assert run(*FACETUI, "forget", model, "s2").returncode == 0
    assert list(model.parent.iterdir()) == [model]


def test_no_room_on_disk_leaves_the_old_file(model):
    before = model.read_bytes()
    done = run(*FACETUI, "forget", model, "s1", limit=(resource.RLIMIT_FSIZE, 10_000))
    assert done.returncode == 2
    assert "cannot write" in done.stderr
    assert model.read_bytes() == before
    assert list(model.parent.iterdir()) == [model]


def test_eight_enrolments_at_once_all_arrive(model, sample_path):
    running = [
        subprocess.Popen([*FACETUI, "enroll", model, sample_path(n, 1), "--as", f"s{n}", "--format", "json"])
        for n in range(4, 12)
    ]
    assert [each.wait(120) for each in running] == [0] * 8
    assert facetui.load(model).gallery.people == [f"s{n}" for n in range(1, 12)]


def test_work_that_cannot_fit_is_refused_with_the_option_that_would_help(tmp_path, sample_path):
    (tmp_path / "list.csv").write_text("".join(f"{sample_path(1, 1)};p{n}\n" for n in range(4000)))
    arguments = ("train", tmp_path / "list.csv", "-o", tmp_path / "m", "--size", "512x512")
    done = run(*FACETUI, *arguments, limit=(resource.RLIMIT_AS, 2 * 10**9))
    assert done.returncode == 2
    assert "GB of memory" in done.stderr
    assert "--size" in done.stderr


@pytest.mark.parametrize("form", ["text", "json", "csv"])
def test_a_closed_pipe_ends_quietly(model, form):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*FACETUI, "info", model, "--format", form], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_report_is_ascii_where_the_encoding_is():
    done = run(
        *FACETUI, "evaluate", "@sample", "--method", "ssd", env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert done.returncode == 0
    assert done.stdout.isascii()
    assert "\\u" not in done.stdout


# Interrupts itself as a module is imported, which then fails in the given way.
INTERRUPTED_IMPORT = """
import os, runpy, signal, sys
module, failure = sys.argv.pop(1), sys.argv.pop(1)
class Finaliser:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)
def hook(event, arguments):
    if event == "import" and arguments[0] == module:
        try:
            Finaliser() if failure == "dropped" else signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise ImportError if failure == "disguised" else KeyboardInterrupt
sys.addaudithook(hook)
runpy.run_module("facetui", run_name="__main__")
"""


@pytest.mark.parametrize(
    ("module", "failure"), [("click", "plain"), ("numpy", "disguised"), ("click", "dropped")]
)
def test_an_interrupt_while_starting_ends_quietly(module, failure):
    done = run(sys.executable, "-c", INTERRUPTED_IMPORT, module, failure, "dataset", "@sample")
    assert (done.returncode, done.stdout, done.stderr.strip()) == (130, "", "")


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_command_works_with_a_standard_stream_closed(model, closed):
    done = run("sh", "-c", f'"$@" {closed}', "sh", *FACETUI, "forget", model, "s1")
    assert (done.returncode, "Traceback" in done.stderr) == (0, False)
    assert facetui.load(model).gallery.people == ["s2", "s3"]


def test_the_workbench_without_input_ends_with_one_line():
    done = run("sh", "-c", '"$@" <&-', "sh", *FACETUI, "tui")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "needs a terminal" in done.stderr


def test_the_workbench_draws_on_the_terminal_when_errors_go_to_a_log(model, tmp_path):
    command = ["sh", "-c", f'exec "$@" 2>{tmp_path}/log', "sh", *FACETUI, "tui", "--model", str(model)]
    with Terminal(command, os.environ | {"XDG_STATE_HOME": str(tmp_path), "TERM": "xterm"}) as terminal:
        terminal.until(lambda shown: b"Recognize" in shown or b"Recognise" in shown, 60)
    assert (tmp_path / "log").read_text() == ""
