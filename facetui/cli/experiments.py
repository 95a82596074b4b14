"""evaluate, sweep and scores."""

from functools import wraps
from typing import TYPE_CHECKING, Any

import click

import facetui
from facetui.cli.options import (
    PATH,
    Command,
    given,
    person_option,
    settings_options,
    with_output,
)
from facetui.cli.output import Output
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.outputs import OutputKind, check_output, same_output
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.recognition.recipe import Recipe

if TYPE_CHECKING:
    from facetui.engine.evaluation.comparison import Comparison
    from facetui.render.document import Document

_OF_NETWORKS = ("input_size", "channels", "scaling", "align", "keywords", "provider")
_TABLES_NEED = {"groups": "by", "group_ratios": "by", "conditions": "by", "reject": "quality"}
_report = click.option("--report", type=PATH, metavar="FILE", help="Also write one self-contained HTML file.")


def _reported(measure: Command) -> Command:
    """Makes a command of a function that returns a Comparison, with the options for what becomes of it."""

    @click.option(
        "--by", multiple=True, metavar="ATTRIBUTE", help="Break the errors down; 'yaw:15,45' makes ranges."
    )
    @click.option("--quality", metavar="ATTRIBUTE", help="Plot the errors left as the poorest are rejected.")
    @_report
    @click.option("--figures", type=PATH, metavar="DIR", help="Also write plots and tables for a paper.")
    @click.option(
        "--save-scores", type=PATH, metavar="FILE", help="Also write every trial, in bob's CSV form."
    )
    @click.option("--require", multiple=True, metavar="TEST", help="Exit with 1 unless, say, 'rank1>=0.95'.")
    @click.option("--thresholds", metavar="LOW:HIGH:STEP", help="Take the FP/FN sweep at these, not at all.")
    @click.option("--brief", is_flag=True, help="Print the summary alone.")
    @click.option(
        "--table",
        metavar="NAME",
        help="Print this table as CSV: summary, cmc, people, confusion, confused, misses, probes, open_set, "
        "sweep, closest_impostors, farthest_genuine, groups, group_ratios, conditions, reject, "
        "folds or learning.",
    )
    @with_output
    @wraps(measure)
    def command(
        out: Output,
        report: str | None,
        figures: str | None,
        save_scores: str | None,
        require: tuple[str, ...],
        thresholds: str | None,
        brief: bool,
        table: str | None,
        **arguments: Any,
    ) -> int:
        from facetui.api.tables import Requirement, table_rows, threshold_range

        bars = [Requirement.parse(text) for text in require]
        steps = threshold_range(thresholds) if thresholds else None
        rows = table_rows(table or "summary", steps)
        inputs = [*arguments.get("files", ()), *map(arguments.get, ("dataset", "model", "test", "pairs"))]
        if report and save_scores and same_output(report, save_scores):
            raise FacetuiError(f"--report and --save-scores both name {report}; give each its own file")
        for output, kind in ((report, OutputKind.REPORT), (save_scores, OutputKind.SCORES)):
            if output is not None:
                check_output(output, kind, inputs)
        if figures is not None:
            from facetui.api.figures import check_figures

            check_figures(figures)
        if table in _TABLES_NEED and not arguments[_TABLES_NEED[table]]:
            raise FacetuiError(f"--table {table} needs --{_TABLES_NEED[table]} ATTRIBUTE")

        comparison: Comparison = measure(out, **given(arguments))
        misses = [miss for bar in bars for result in comparison.results if (miss := bar.shortfall(result))]

        def document() -> "Document":
            from facetui.render.report import terminal_report

            return terminal_report(comparison, brief, steps)

        if report:
            facetui.save_report(comparison, report, steps)
        if figures:
            facetui.save_figures(comparison, figures, notice=out.notice)
        if save_scores:
            facetui.save_scores(comparison, save_scores)
        if table and out.format == "text":
            out.format = "csv"
        out.emit(
            document,
            lambda: comparison.to_json(steps),
            lambda: (row for result in comparison.results for row in rows(result)),
        )
        if out.format != "text":
            for note in comparison.notes:
                out.notice(note)
        for line in [f"saved {path}" for path in (report, figures, save_scores) if path] + misses:
            out.say(line)
        return 1 if misses else 0

    return command


@click.command()
@click.argument("dataset", type=PATH)
@settings_options(Protocol)
@settings_options(Recipe)
@click.option("--model", type=PATH, metavar="MODEL", help="Test this model as it is, and train nothing.")
@click.option(
    "--degrade",
    multiple=True,
    metavar="KIND[:LEVEL,...]",
    help="Also test on worse pictures: blur, resolution, jpeg, noise, darkness, rotation, cover-eyes, "
    "cover-mouth or hide-face.",
)
@person_option
@_reported
def evaluate(out: Output, dataset: str, model: str | None = None, **options: Any) -> "Comparison":
    """Train and test on DATASET, and report identification and verification errors.

    With no protocol, half of each person's pictures are enrolled and the rest tested. A recipe option takes
    a list; each combination is run on the same splits. DATASET may also be a .bin pack or a table of pairs.
    A method may be FILE.npz, which holds ready-made embeddings of these pictures.

    \b
    Examples:
      facetui evaluate @sample --folds 5 --strangers 5 --report report.html
      facetui evaluate @sample --method ssd,network --mask off,on --brief
      facetui evaluate @sample --by brightness --degrade blur:2,4 --brief
      facetui evaluate @sample --per-person 3 --require 'rank1>=0.95' --format json
    """
    loaded = None
    if model:
        loaded = facetui.load(model, options.pop("method", None), provider=options.pop("provider", None))
    comparison = facetui.evaluate(dataset, model=loaded, progress=out.progress, notice=out.notice, **options)
    if not model and "method" not in options and comparison.on_photos:
        out.mention_deep()
    return comparison


@click.command()
@click.argument("files", metavar="FILE...", type=PATH, nargs=-1, required=True)
@click.option("--lower-is-alike", is_flag=True, help="The scores are distances, not similarities.")
@click.option(
    "--histogram/--no-histogram",
    default=None,
    help="Whether line k of an impostor file counts the scores equal to k.  [default: told from the numbers]",
)
@click.option(
    "--threshold",
    type=float,
    metavar="T",
    help="Accept at this score or better; for embeddings, up to this cosine distance.",
)
@settings_options(Protocol)
@settings_options(Recipe, only=["seed"])
@_reported
def scores(out: Output, files: tuple[str, ...], **options: Any) -> "Comparison":
    """Report on another system: bob's or PyEER's score files, or embeddings.

    An .npz holds `embeddings`, `labels` and optionally `paths`. It is split by the protocol, and compared by
    cosine distance.

    \b
    Examples:
      facetui scores scores.csv --report report.html
      facetui scores genuine.txt impostor.txt --lower-is-alike
      facetui scores candidates.txt true_pairs.txt
      facetui scores embeddings.npz --folds 5
    """
    return facetui.scores(files, progress=out.progress, **options)


@click.command()
@click.argument("dataset", type=PATH)
@click.option(
    "--components", metavar="FIRST:LAST[:STEP]", help="The counts to try, or a list.  [default: 1:50]"
)
@click.option("--method", metavar="NAME", help="eigenfaces, network or fisherfaces.  [default: eigenfaces]")
@settings_options(
    Recipe,
    without=[
        "components",
        "method",
        "variance",
        "stranger_rate",
        "threshold",
        "verify_threshold",
        *_OF_NETWORKS,
    ],
)
@settings_options(Protocol, without=["pairs"])
@person_option
@_report
@with_output
def sweep(out: Output, dataset: str, report: str | None, **options: Any) -> None:
    """Plot rank-1 and EER against the number of eigenfaces, with a curve for each face size.

    \b
    Example:
      facetui sweep @sample --components 1:40 --size 15x15,25x25
    """
    from facetui.render.report import sweep_report

    if report is not None:
        check_output(report, OutputKind.REPORT, [dataset, options["test"]])
    result = facetui.sweep(dataset, progress=out.progress, notice=out.notice, **given(options))
    if report:
        facetui.save_report(result, report)
    out.emit(
        lambda: sweep_report(result),
        result.to_json,
        lambda: (row | result.origin._asdict() for row in result.rows()),
    )
    if report:
        out.say(f"saved {report}")
