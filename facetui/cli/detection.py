"""detect."""

import shutil
from typing import TYPE_CHECKING, Any

import click

import facetui
from facetui.cli.options import PATH, given, model_options, settings_options, with_output
from facetui.cli.output import Output
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.outputs import OutputKind, check_output
from facetui.engine.detection.settings import DetectorOptions

if TYPE_CHECKING:
    from facetui.engine.inspection.photos import Detections

_MOST_ROWS = 26


@click.command()
@click.argument("inputs", metavar="INPUT...", type=PATH, nargs=-1, required=True)
@click.option("--model", type=PATH, metavar="MODEL", help="Name the faces; eigenface search needs one.")
@click.option("--save-marked", type=PATH, metavar="DIR", help="Write each photo with its boxes drawn.")
@click.option("--save-crops", type=PATH, metavar="DIR", help="Write each face as a picture of its own.")
@click.option("--skin-maps", is_flag=True, help="Show the skin map, and the map after the vote.")
@click.option("--save-skin", type=PATH, metavar="DIR", help="Write those two maps.")
@click.option("--truth", type=PATH, metavar="FILE", help="Score the boxes against this CSV of real faces.")
@click.option("--save-score", type=PATH, metavar="FILE", help="Write that score as JSON.")
@settings_options(DetectorOptions)
@model_options
@with_output
def detect(
    out: Output, inputs: tuple[str, ...], model: str | None, save_score: str | None, **options: Any
) -> None:
    """Find the faces in photos, or in folders and lists of them.

    A higher score is surer. A picture with no face is a valid answer.

    \b
    Examples:
      facetui detect @sample/group.png --save-crops faces
      facetui detect @sample/group.png --model faces.model --detector eigenfaces
      facetui detect @sample/astronaut.png --skin-maps
    """
    if save_score is not None and options["truth"] is None:
        raise FacetuiError("--save-score needs something to score against; give --truth FILE")
    if save_score is not None:
        check_output(save_score, OutputKind.DETECTION_SCORE, [*inputs, model, options["truth"]])
    method, provider = options.pop("method"), options.pop("provider")
    if model is None and (method or provider):
        raise FacetuiError("--method and --provider say how to open a model; give --model MODEL")
    loaded = None if model is None else facetui.load(model, method, provider=provider)
    found = facetui.detect(inputs, loaded, progress=out.progress, notice=out.notice, **given(options))
    if save_score is not None:
        from facetui.api.saving import save_detection_score

        save_detection_score(found, save_score)
    if out.format == "text":
        _show(out, found, options["skin_maps"])
    else:
        _emit(out, found, named=loaded is not None)
    for key, what in [("save_marked", "marked copies"), ("save_crops", "crops"), ("save_skin", "skin maps")]:
        if options[key] is not None and (key != "save_crops" or any(photo.faces for photo in found)):
            out.say(f"saved {what} in {options[key]}")


def _show(out: Output, found: "Detections", skin_maps: bool) -> None:
    from facetui.render.detection import View, detection_pages

    out.always_pictures = skin_maps
    rows = min(max(shutil.get_terminal_size().lines - 13, 12), _MOST_ROWS)
    view = View(out.graphics, rows, skin_maps) if out.shows_pictures else None
    for number, page in enumerate(detection_pages(found, view)):
        if number:
            click.echo()
        out.print(page)


def _emit(out: Output, found: "Detections", named: bool) -> None:
    """A score goes to stderr, so that the result has one shape with or without it."""
    from facetui.render.detection import detection_rows, score_facts

    out.emit(list, found.to_json, lambda: detection_rows(found, named))
    for label, value in score_facts(found).rows:
        out.say(f"{label}: {value}")
