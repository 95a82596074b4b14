"""The `facetui` command: it finds the subcommand, and turns every way of ending into an exit status."""

import gc
import io
import os
import signal
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import FrameType
from typing import NoReturn

import click

from facetui import __version__
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.signals import ENDING_SIGNALS
from facetui.engine.core.text import plain
from facetui.engine.core.threads import start_blas_single

# Section: {command: (module, summary)}. A module is imported only when its command is wanted.
COMMANDS = {
    "Look": {
        "tui": ("workbench", "Open the workbench."),
        "dataset": ("pictures", "List a data set's people, sizes and problems."),
        "show": ("pictures", "Show pictures in the terminal."),
    },
    "Recognise": {
        "train": ("models", "Train a model on a data set."),
        "info": ("models", "Describe a model."),
        "enroll": ("models", "Add people or pictures to a model."),
        "forget": ("models", "Remove people from a model."),
        "recognize": ("answers", "Name the faces in pictures."),
        "verify": ("answers", "Check a picture against a name or another picture."),
        "detect": ("detection", "Find the faces in photos."),
        "weights": ("networks", "Show or download the pretrained networks."),
    },
    "Sort": {
        "scan": ("collections", "Keep every face of some photos in a collection."),
        "cluster": ("collections", "Group faces into people."),
        "find": ("collections", "Find a person, by example or by name."),
        "label": ("labelling", "Name a collection's faces, and mend its labels."),
        "export": ("collections", "Write a collection's named faces as a list or as crops."),
    },
    "Measure": {
        "evaluate": ("experiments", "Measure and compare methods on a data set."),
        "sweep": ("experiments", "Plot accuracy against the number of eigenfaces."),
        "scores": ("experiments", "Measure another system's scores or embeddings."),
        "embed": ("networks", "Write a data set's embeddings to a file."),
    },
    "Study": {
        "eigenfaces": ("inspection", "Show the average face, eigenfaces and eigenvalues."),
        "reconstruct": ("inspection", "Rebuild a face from its coefficients."),
        "morph": ("inspection", "Blend one face into another."),
        "explain": ("inspection", "Show which regions of a face decided its match."),
        "course": ("course", "Run the flags of the eigenfaces course program."),
    },
}
_CLOSED_PIPE = 141  # the status that a shell gives a program which wrote to one
_MODULES = {name: module for section in COMMANDS.values() for name, (module, _) in section.items()}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _MODULES:
            command: click.Command = getattr(import_module(f"facetui.cli.{_MODULES[cmd_name]}"), cmd_name)
            return command
        if ctx.resilient_parsing:
            return None
        from difflib import get_close_matches

        close = get_close_matches(cmd_name, _MODULES, 1)
        hint = f"; did you mean {close[0]}?" if close else ""
        raise click.UsageError(f"there is no command {cmd_name!r}{hint}", ctx)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click would end with the status of a negative answer
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the last flush
            return _CLOSED_PIPE

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(11), summary) for name, (_, summary) in section.items()])


@click.group(
    "facetui",
    cls=_LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="facetui")
@click.pass_context
def cli(ctx: click.Context) -> None:
    """A terminal workbench for face recognition experiments.

    Alone, it opens the workbench on the sample faces. A DATASET is a folder, a list file, a collection
    or @sample.

    \b
    Examples:
      facetui evaluate @sample --method gradient,eigenfaces
      facetui train @sample -o faces.model
      facetui recognize faces.model @sample/group.png
    """
    if ctx.invoked_subcommand is None:
        name = "tui" if sys.stdin.isatty() and sys.stdout.isatty() else "evaluate"
        command = cli.get_command(ctx, name)
        assert command is not None
        with command.make_context(name, ["@sample"], ctx) as inner:
            command.invoke(inner)


def run(arguments: list[str] | None = None) -> int:
    """0 for done, 1 for a negative answer, 2 for bad input or usage."""
    try:
        return cli.main(arguments, "facetui", standalone_mode=False) or 0
    except click.UsageError as error:
        where = error.ctx.command_path if error.ctx else "facetui"
        message = f"{' '.join(error.format_message().split()).rstrip('.')} (see `{where} --help`)"
    except FacetuiError as error:
        message = str(error)
    except MemoryError:
        message = "out of memory; use a smaller --size, or fewer pictures"
    except OSError as error:
        message = ": ".join(map(str, filter(None, [error.filename, error.strerror or error])))
    except (click.Abort, KeyboardInterrupt):
        return 128 + signal.SIGINT
    with suppress(OSError):
        click.echo(f"facetui: error: {plain(message)}", err=True)
    return 2


def _end(number: int, frame: FrameType | None) -> NoReturn:
    """Leave by an exception, so that a half-written file is cleared away."""
    raise SystemExit(128 + number)


def _open_closed_streams() -> None:
    """Put the null device in place of each standard stream that the shell closed.

    Each takes the lowest free descriptor, its own, which a file being written would otherwise get.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode, errors="backslashreplace"))  # noqa: SIM115


def main() -> NoReturn:
    _open_closed_streams()
    warnings.filterwarnings("ignore", module=r"PIL\.")  # facetui reports what matters about a picture itself
    start_blas_single()
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    for ending in ENDING_SIGNALS:
        if signal.getsignal(ending) is signal.SIG_DFL:  # nohup has its way
            signal.signal(ending, _end)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the work is over, and its status stands
    gc.freeze()  # spares a last collection of everything
    sys.exit(status)
