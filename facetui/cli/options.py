"""Options that several commands share."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import click

from facetui.cli.output import Output
from facetui.engine.alignment.settings import AlignmentSettings
from facetui.engine.core.settings import FLAG, Option, Settings, as_text
from facetui.engine.embedders.settings import EmbedderSettings

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

PATH = click.Path(readable=False)
"""Completed by the shell, and checked by whatever opens it: `@sample` is a path too."""

graphics_option = click.option(
    "--graphics",
    type=click.Choice(["auto", "kitty", "sixel", "sextants", "blocks", "ascii"]),
    default="auto",
    help="How pictures are drawn; auto asks the terminal.",
)
strictness_option = click.option(
    "--strictness",
    type=float,
    default=1.0,
    metavar="S",
    help="From 0.5 to 2. Above 1, people are split more often; below, merged more often.  [default: 1]",
)
person_option = click.option(
    "--person", metavar="REGEX", help="Take each person's name from the file name, by the first group."
)


def model_options(command: Command) -> Command:
    """What a user may have to say about MODEL. They are `facetui.load`'s `method` and `provider`."""
    method = click.option(
        "--method",
        metavar="NAME",
        help="MODEL's own method: lets its code run, or says where its file is.",
    )
    return method(settings_options(EmbedderSettings, only=["provider"])(command))


def embedding_options(default: str) -> Decorator:
    """The part of a recipe that takes a picture to an embedding."""
    method = click.option(
        "--method",
        metavar="NAME",
        help="A built-in one, onnx:FILE, hf:OWNER/REPO/FILE, python:MODULE:FUNCTION or a plug-in.  "
        f"[default: {default}]",
    )
    return lambda command: method(
        settings_options(AlignmentSettings)(settings_options(EmbedderSettings)(command))
    )


def with_output(command: Command) -> Command:
    """Adds --format and --graphics, and passes them as the first argument, an `Output`."""

    @click.option(
        "--format", type=click.Choice(["text", "json", "csv"]), default="text", help="For people or scripts."
    )
    @graphics_option
    @wraps(command)
    def wrapper(format: str, graphics: Any, **arguments: Any) -> Any:
        out = Output(format, graphics)
        click.get_current_context().call_on_close(out.close)
        return command(out, **arguments)

    return wrapper


def with_executor(command: Command) -> Command:
    """Adds --scheduler, and passes its cluster on as `executor`. It goes under `with_output`."""

    @click.option(
        "--scheduler", metavar="ADDRESS", help="Read and embed on the Dask cluster of this scheduler."
    )
    @wraps(command)
    def wrapper(out: Output, scheduler: str | None, **arguments: Any) -> Any:
        if scheduler is None:
            return command(out, **arguments)
        from facetui.api.scheduler import executor_at

        with executor_at(scheduler, out.notice) as executor:
            return command(out, executor=executor, **arguments)

    return wrapper


def settings_options(
    settings: type[Settings], only: Iterable[str] = (), without: Iterable[str] = ()
) -> Decorator:
    """An option for each field. Their values arrive as text, or None if not given; see `given`."""
    wanted = [
        each for each in settings.options() if each.name in (only or [each.name]) and each.name not in without
    ]

    def decorate(command: Command) -> Command:
        for each in reversed(wanted):
            command = _as_click(each)(command)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value != ()}


def _as_click(option: Option) -> Decorator:
    if option.kind is FLAG:
        return click.option(option.flag, is_flag=True, default=None, help=option.help)
    scope = f" ({', '.join(option.methods)})" if option.methods else ""
    default = "" if option.default is None else f"  [default: {as_text(option.default)}]"
    choices = option.kind.choices
    is_long = len(option.kind.metavar) > 20
    listed = f" Choices: {', '.join(choices)}." if is_long and choices else ""
    return click.option(
        option.flag,
        multiple=option.kind.repeats,
        type=PATH if option.kind.metavar in ("DATASET", "FILE") else str,
        metavar="NAME" if is_long else option.kind.metavar,
        help=f"{option.help.removesuffix('.')}{scope}.{listed}{default}",
        shell_complete=(lambda ctx, param, typed: [each for each in choices if each.startswith(typed)])
        if choices
        else None,
    )
