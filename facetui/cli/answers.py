"""recognize and verify."""

from typing import TYPE_CHECKING, Any

import click

import facetui
from facetui.cli.options import PATH, model_options, with_output
from facetui.cli.output import Output, box_in_columns

if TYPE_CHECKING:
    from facetui.engine.recognition.answers import Answer

_threshold = click.option(
    "--threshold", type=float, metavar="T", help="Accept up to this distance, not the model's."
)


@click.command()
@click.argument("model", type=PATH)
@click.argument("inputs", metavar="INPUT...", type=PATH, nargs=-1, required=True)
@click.option(
    "--top", type=int, default=5, metavar="N", show_default=True, help="People to rank for each face."
)
@_threshold
@model_options
@with_output
def recognize(
    out: Output, model: str, inputs: tuple[str, ...], top: int, threshold: float | None, **about_model: Any
) -> None:
    """Name each face in pictures or data sets: known, unknown or not a face.

    A lower distance is more alike. It is not a probability.

    \b
    Examples:
      facetui recognize faces.model @sample/s5/1.png
      facetui recognize faces.model @sample/group.png --top 1 --format json
    """
    from facetui.render.models import answers_report

    loaded = facetui.load(model, **about_model)
    answers = facetui.recognize(
        loaded, inputs, top=top, threshold=threshold, progress=out.progress, notice=out.notice
    )
    out.emit(
        lambda: answers_report(loaded, answers, out.shows_pictures),
        lambda: [answer.to_json() for answer in answers],
        lambda: map(_row, answers),
    )


@click.command()
@click.argument("model", type=PATH)
@click.argument("image", type=PATH)
@click.argument("other_image", type=PATH, required=False)
@click.option("--as", "name", metavar="NAME", help="The enrolled person whom IMAGE is said to show.")
@_threshold
@model_options
@with_output
def verify(
    out: Output,
    model: str,
    image: str,
    other_image: str | None,
    name: str | None,
    threshold: float | None,
    **about_model: Any,
) -> int:
    """Check IMAGE against an enrolled name, or against OTHER_IMAGE of anyone.

    The exit status is 0 for yes and 1 for no.

    \b
    Examples:
      facetui verify faces.model @sample/s5/1.png --as s5
      facetui verify faces.model @sample/s5/1.png @sample/s5/2.png
    """
    from facetui.render.models import verification_report

    result = facetui.verify(
        facetui.load(model, **about_model), image, other_image, name=name, threshold=threshold
    )
    out.emit(lambda: verification_report(result), result.to_json, lambda: [result.to_json()])
    return 0 if result.accepted else 1


def _row(answer: "Answer") -> dict[str, Any]:
    """One row a face, with its ranked people across."""
    row = box_in_columns(answer.to_json())
    for rank, match in enumerate(row.pop("matches"), 1):
        row |= {f"match_{rank}": match["person"], f"distance_{rank}": match["distance"]}
    return row
