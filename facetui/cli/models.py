"""train, info, enroll and forget."""

from typing import TYPE_CHECKING, Any

import click

import facetui
from facetui.cli.options import PATH, given, model_options, person_option, settings_options, with_output
from facetui.cli.output import Output
from facetui.engine.core.outputs import OutputKind, check_output
from facetui.engine.recognition.recipe import Recipe

if TYPE_CHECKING:
    from collections.abc import Callable

    from facetui.engine.recognition.model import Model
    from facetui.render.document import Document


@click.command()
@click.argument("dataset", type=PATH)
@click.option("-o", "--output", type=PATH, metavar="MODEL", required=True, help="The model file to write.")
@settings_options(Recipe)
@person_option
@with_output
def train(out: Output, dataset: str, output: str, **options: Any) -> None:
    """Train a model on every picture of DATASET.

    The model file holds the faces themselves, so a new one is readable by its owner only.

    \b
    Examples:
      facetui train @sample -o faces.model
      facetui train @sample -o eigen.model --method eigenfaces --variance 0.7 --mask on
    """
    check_output(output, OutputKind.MODEL, [dataset])
    model = facetui.train(dataset, progress=out.progress, notice=out.notice, **given(options))
    facetui.save(model, output)
    if model.cropped and options["method"] is None:
        out.mention_deep()
    _report(out, model, f"saved {output}")


@click.command()
@click.argument("model", type=PATH)
@with_output
def info(out: Output, model: str) -> None:
    """Describe MODEL: its recipe, people and thresholds.

    \b
    Example:
      facetui info faces.model --format json
    """
    _report(out, facetui.load(model))


@click.command()
@click.argument("model", type=PATH)
@click.argument("inputs", metavar="INPUT...", type=PATH, nargs=-1, required=True)
@click.option("--as", "name", metavar="NAME", help="Who is in the pictures; a data set names its own people.")
@person_option
@model_options
@with_output
def enroll(
    out: Output, model: str, inputs: tuple[str, ...], name: str | None, person: str | None, **about_model: Any
) -> None:
    """Add pictures or data sets to MODEL, which is then as if trained afresh.

    \b
    Example:
      facetui enroll faces.model @sample/astronaut.png --as "Eileen Collins"
    """
    _change(
        out,
        model,
        lambda old: facetui.enroll(
            old, inputs, name, person=person, progress=out.progress, notice=out.notice
        ),
        **about_model,
    )


@click.command()
@click.argument("model", type=PATH)
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@with_output
def forget(out: Output, model: str, names: tuple[str, ...]) -> None:
    """Remove people from MODEL. Nothing learnt from them stays in the file.

    \b
    Example:
      facetui forget faces.model s7 s12
    """
    _change(out, model, lambda old: facetui.forget(old, names, progress=out.progress))


def _change(out: Output, path: str, change: "Callable[[Model], Model]", **about_model: Any) -> None:
    from facetui.api.models import update
    from facetui.render.figures import first_few

    before, after = update(path, change, **about_model)
    old, new = before.gallery.counts, after.gallery.counts
    changes = [
        f"{name} {new.get(name, 0) - old.get(name, 0):+}"
        for name in old | new
        if old.get(name) != new.get(name)
    ]
    summary = first_few(changes, 10) or "no change, those were enrolled already"
    for note in after.notes:
        out.notice(note)
    _report(out, after, f"saved {path}; faces: {summary}")


def _report(out: Output, model: "Model", done: str = "") -> None:
    def document() -> "Document":
        from facetui.render.document import Remark
        from facetui.render.models import learning_curve, model_facts, model_report

        return (
            [*learning_curve(model), model_facts(model), Remark(done, "good")]
            if done
            else model_report(model)
        )

    out.emit(
        document,
        lambda: model.to_json() | {"notes": out.notices or model.notes},
        lambda: ({"person": person, "faces": count} for person, count in model.gallery.counts.items()),
    )
