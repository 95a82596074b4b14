"""dataset and show."""

import shutil
from typing import Any

import click

import facetui
from facetui.cli.options import PATH, embedding_options, given, graphics_option, person_option, with_output
from facetui.cli.output import Output

_THUMBNAIL_ROWS = 8
_ROW_PIXELS = 32  # enough for the tallest cells


@click.command()
@click.argument("source", metavar="DATASET", type=PATH)
@click.option("--quick", is_flag=True, help="Do not look for near-duplicates and wrong labels.")
@embedding_options("gradient")
@person_option
@with_output
def dataset(out: Output, source: str, **options: Any) -> None:
    """List DATASET's people and sizes, and find unreadable files, duplicates and likely wrong labels.

    It also finds one person under two names and two people under one. On photos, --method deep finds most.

    \b
    Examples:
      facetui dataset @sample
      facetui dataset photos/ --method deep
    """
    from facetui.render.datasets import dataset_report

    found = facetui.dataset(source, progress=out.progress, **given(options))
    out.emit(
        lambda: dataset_report(found),
        found.to_json,
        lambda: ({"person": person, "images": count} for person, count in found.counts.items()),
    )
    if out.format == "csv":
        from facetui.api.arguments import tell

        tell(out.notice, found.picture_set.skipped, found.picture_set.doubts)


@click.command()
@click.argument("inputs", metavar="IMAGE...", type=PATH, nargs=-1, required=True)
@click.option(
    "--rows", type=click.IntRange(1, 500), metavar="N", help="The height of each picture, in lines."
)
@click.option(
    "--format", type=click.Choice(["text", "json", "csv"]), default="text", help="json and csv list sizes."
)
@graphics_option
def show(inputs: tuple[str, ...], rows: int | None, format: str, graphics: Any) -> None:
    """Show pictures, or all those of a data set, upright and as facetui reads them.

    \b
    Examples:
      facetui show @sample/astronaut.png
      facetui show @sample/s1 --graphics ascii
    """
    from facetui.api.previews import previews
    from facetui.render.document import Portrait, Portraits
    from facetui.render.figures import short_path

    out = Output(format, graphics, always_pictures=True)
    alone = rows or min(max(shutil.get_terminal_size().lines - 4, 4), 40)
    several = rows or _THUMBNAIL_ROWS
    found = previews(inputs, _ROW_PIXELS * alone, _ROW_PIXELS * several, notice=out.notice)
    portraits = [
        [Portrait(each.pixels, [short_path(each.image), f"{each.width}x{each.height}"])] for each in found
    ]
    height = alone if len(found) == 1 and not out.notices else several
    facts = [each.to_json() for each in found]
    out.emit(lambda: [Portraits("", portraits, height)], lambda: facts, lambda: facts)
