"""tui."""

import gc
import io
import os
import sys
from typing import TYPE_CHECKING, Any

import click

from facetui.cli.options import PATH, given, graphics_option, person_option, settings_options
from facetui.engine.core.errors import FacetuiError
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.recognition.recipe import Recipe

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


@click.command()
@click.argument("sources", metavar="[DATASET | FILE...]", type=PATH, nargs=-1)
@click.option("--model", type=PATH, metavar="MODEL", help="Study this model as it is, and train nothing.")
@graphics_option
@settings_options(Protocol)
@settings_options(Recipe)
@person_option
@click.option("--lower-is-alike", is_flag=True, help="The score files hold distances, not similarities.")
def tui(
    sources: tuple[str, ...],
    model: str | None,
    graphics: Any,
    person: str | None,
    lower_is_alike: bool,
    **options: Any,
) -> int:
    """Open the workbench on DATASET, or on another system's score files or .npz of embeddings.

    With neither, it opens on the sample faces. Press ? there for the keys.

    \b
    Examples:
      facetui tui photos/ --folds 5 --method eigenfaces
      facetui tui new_photos/ --model faces.model
      facetui tui new_photos/ --model own.model --method python:mine:embed
      facetui tui genuine.txt impostor.txt --lower-is-alike
    """
    from facetui.tui.session.state import DEMO_PROTOCOL, SAMPLE, ModelFile, Setup

    options = given(options)
    protocol = Protocol.of({each.name: options.pop(each.name, None) for each in Protocol.options()})
    model_file = None
    if model:
        model_file = ModelFile(model, options.pop("method", None), options.pop("provider", None))
    if model and (options or protocol != Protocol(test=protocol.test)):
        flag = [*Recipe.of(options).arguments(), *protocol.arguments(), "the recipe's options"][0]
        raise FacetuiError(f"--model is studied as it is; leave out {flag}")
    if model and not sources and protocol.test:
        sources, protocol = (protocol.test,), Protocol()
    if not model:
        sources = sources or SAMPLE
        protocol = DEMO_PROTOCOL if sources == SAMPLE and protocol == Protocol() else protocol
    setup = Setup(sources, protocol, Recipe.of(options), person, lower_is_alike)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise FacetuiError("the workbench needs a terminal; use `ssh -t`, or `facetui evaluate` for a report")

    # Textual draws on the original stderr, which may be a log or closed. Errors still go to sys.stderr.
    device = io.BufferedWriter(_Terminal(sys.stdout.fileno(), "w", closefd=False))
    sys.__stderr__ = io.TextIOWrapper(device, sys.stdout.encoding, sys.stdout.errors)  # type: ignore[misc]
    _favour_key_presses()
    from facetui.render.terminal import choose_graphics

    chosen = choose_graphics(graphics)
    if chosen.true_colour and chosen.mode != "ascii":
        os.environ.setdefault("TEXTUAL_COLOR_SYSTEM", "truecolor")
    from facetui.tui.app import Workbench

    app = Workbench(chosen, setup, model_file)
    app.run()
    return app.return_code or 0


class _Terminal(io.FileIO):
    """After a hang-up it drops what is written. An error would end Textual's writer, and block the exit."""

    def write(self, data: "ReadableBuffer") -> int:
        try:
            return super().write(data)
        except OSError:
            return memoryview(data).nbytes


def _favour_key_presses() -> None:
    """Shorten the waits between a key and its repaint. Textual reads its setting as it is imported."""
    os.environ.setdefault("TEXTUAL_FPS", "250")  # a key makes two frames; none is drawn unasked
    sys.setswitchinterval(0.001)  # a working thread hands over this soon
    # A frame makes thousands of objects, and a full collection takes the time of several.
    gc.set_threshold(20_000, 2, 100)
