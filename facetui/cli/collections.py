"""scan, cluster, find and export."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import click

import facetui
from facetui.cli.options import (
    PATH,
    embedding_options,
    given,
    person_option,
    strictness_option,
    with_executor,
    with_output,
)
from facetui.cli.output import Output, box_in_columns
from facetui.engine.core.outputs import OutputKind, check_output

if TYPE_CHECKING:
    from facetui.api.heaps import Clustering, Search

_inputs = click.argument("inputs", metavar="INPUT...", type=PATH, nargs=-1, required=True)
_names = click.option(
    "--names",
    type=click.Choice(["auto", "layout", "none"]),
    default="auto",
    help="Whether folders and file names name the people; auto believes them if the faces agree.",
)
_report = click.option("--report", type=PATH, metavar="FILE", help="Also write an HTML page with the faces.")
_recipe = embedding_options("a collection's own, or else deep")


class _WithManyExamples(click.Command):
    """Lets `--like a.jpg b.jpg` take both, as a shell's wildcard gives them.

    Only after an INPUT, since in `find --like a.jpg photos/` the second word is the INPUT.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [each for each in self.params if isinstance(each, click.Option) and not each.is_flag]
        take_values = {flag for each in options for flag in each.opts}
        spelt: list[str] = []
        has_inputs = False
        for before, word in pairwise(["", *args]):
            if not word.startswith("-") and before not in take_values:
                if has_inputs and spelt[-2:-1] == ["--like"]:
                    spelt.append("--like")
                has_inputs = True
            spelt.append(word)
        return super().parse_args(ctx, spelt)


@click.command()
@click.argument("inputs", metavar="[INPUT]...", type=PATH, nargs=-1)
@click.option("-o", "--output", type=PATH, metavar="COLLECTION", required=True, help="To make, or to update.")
@_names
@person_option
@_recipe
@with_output
@with_executor
def scan(out: Output, inputs: tuple[str, ...], output: str, **options: Any) -> None:
    """Find and embed every face in the photos, and keep them in a collection. No photo is changed.

    Run again, it does only what has changed, and keeps every label. It can be stopped at any time.

    \b
    Example:
      facetui scan photos/ -o photos.faces
      facetui tui photos.faces
    """
    from facetui.render.collections import scan_report

    done = facetui.scan(inputs, output, progress=out.progress, notice=out.notice, **given(options)).to_json()
    out.emit(lambda: scan_report(done), lambda: done, lambda: [done | {"skipped": len(done["skipped"])}])


@click.command()
@_inputs
@strictness_option
@_report
@_names
@person_option
@_recipe
@with_output
def cluster(out: Output, inputs: tuple[str, ...], report: str | None, **options: Any) -> None:
    """Group the faces into people. An INPUT is a picture, a DATASET, a collection or an .npz.

    Faces that have a name stay with it. Nothing is changed; `facetui label` names the groups of a collection.

    \b
    Examples:
      facetui cluster photos/ --report people.html
      facetui cluster photos.faces --format csv
    """
    from facetui.render.collections import clusters_report

    if report is not None:
        check_output(report, OutputKind.REPORT, inputs)
    found = facetui.cluster(inputs, progress=out.progress, notice=out.notice, **given(options))
    _save_report(out, found, report)
    out.emit(
        lambda: clusters_report(found, out.shows_pictures),
        found.to_json,
        lambda: map(box_in_columns, found.faces),
    )


@click.command(cls=_WithManyExamples)
@_inputs
@click.option("--like", type=PATH, metavar="IMAGE...", multiple=True, help="Pictures of the person to find.")
@click.option("--as", "name", metavar="NAME", help="A person who has that name in the INPUT.")
@click.option("--top", type=int, metavar="N", help="List the N closest faces, whether they match or not.")
@click.option(
    "--false-matches",
    type=float,
    metavar="N",
    help="Other people's faces that may match, on average.  [default: 0.1]",
)
@click.option("-o", "--output", type=PATH, metavar="FILE.png", help="Also write a contact sheet.")
@_report
@_names
@person_option
@_recipe
@with_output
def find(
    out: Output,
    inputs: tuple[str, ...],
    like: tuple[str, ...],
    output: str | None,
    report: str | None,
    **options: Any,
) -> None:
    """List the faces of one person, the closest first. An INPUT is as for `cluster`.

    \b
    Examples:
      facetui find photos.faces --like ana.jpg -o ana.png
      facetui find photos.faces --as Ana --top 100 --format csv
    """
    from facetui.api.heaps import contact_sheet
    from facetui.api.saving import PictureOutputs
    from facetui.render.collections import search_report

    sheet = PictureOutputs(output, say=out.say)
    sheet.check_places([*inputs, *like])
    sheet.check_names([], report)
    if report is not None:
        check_output(report, OutputKind.REPORT, inputs)
    found = facetui.find(inputs, like or None, progress=out.progress, notice=out.notice, **given(options))
    if output is not None and (faces := contact_sheet(found)):
        sheet.save({}, faces)
    elif output is not None:
        out.notice(f"{output} was not written, since there is no face to show")
    _save_report(out, found, report)
    out.emit(
        lambda: search_report(found, out.shows_pictures),
        found.to_json,
        lambda: map(box_in_columns, found.to_json()),
    )


@click.command()
@click.argument("collection", type=PATH)
@click.option("-o", "--output", type=PATH, metavar="LIST.csv", help="A list of photos, people and boxes.")
@click.option(
    "--crops", type=PATH, metavar="DIR", help="A new folder, with a folder of crops for each person."
)
@with_output
def export(out: Output, collection: str, output: str | None, crops: str | None) -> None:
    """Write the named faces of COLLECTION as a data set that other programs can read.

    facetui itself needs no export: a collection is a DATASET.

    \b
    Example:
      facetui export photos.faces --crops people/
    """
    from facetui.render.document import Remark
    from facetui.render.figures import counted, people

    done = facetui.export(collection, output, crops=crops, progress=out.progress, notice=out.notice)
    places = " and ".join(filter(None, [output, crops]))
    words = f"saved {places}: {counted(done.faces, 'face')} of {people(done.people)}"
    out.emit(
        lambda: [Remark(words, "good")],
        done.to_json,
        lambda: [done.to_json() | {"skipped": len(done.skipped)}],
    )


def _save_report(out: Output, found: "Clustering | Search", report: str | None) -> None:
    if report is not None:
        facetui.save_report(found, report)
        out.say(f"saved {report}")
