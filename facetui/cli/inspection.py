"""eigenfaces, reconstruct, morph and explain."""

from functools import wraps
from typing import TYPE_CHECKING, Any

import click

import facetui
from facetui.cli.options import PATH, Command, Decorator, given, model_options, with_output
from facetui.cli.output import Output

if TYPE_CHECKING:
    from facetui.api.saving import PictureOutputs

_ANIMATION_FRAMES = 25


def _with_pictures(output_help: str, folder_help: str = "Save each picture by itself.") -> Decorator:
    """`with_output`, and the options for saving, which are passed as the second argument."""

    def decorate(command: Command) -> Command:
        @click.option("-o", "--output", type=PATH, metavar="FILE", help=output_help)
        @click.option("--save-pictures", type=PATH, metavar="DIR", help=f"{folder_help} Replaces no file.")
        @click.option(
            "--picture-format",
            type=click.Choice(["png", "jpg", "pgm", "ppm", "tga", "bmp", "tif", "gif"], case_sensitive=False),
            metavar="EXT",
            default="png",
            help="The format of those: png (the default), jpg, pgm, ppm, tga, bmp, tif or gif.",
        )
        @with_output
        @wraps(command)
        def wrapper(
            out: Output, output: str | None, save_pictures: str | None, picture_format: str, **arguments: Any
        ) -> None:
            from facetui.api.saving import PictureOutputs

            saving = PictureOutputs(output, save_pictures, picture_format, out.say)
            saving.check_places(arguments.get(name) for name in ("model", "image", "a", "b"))
            out.always_pictures = True
            command(out, saving, **arguments)

        return wrapper

    return decorate


_SHEET = "Save the pictures side by side, in the format of the name: .png, .pgm, .tga, ..."


@click.command()
@click.argument("model", type=PATH)
@click.option(
    "-n", "--count", type=int, default=10, metavar="N", show_default=True, help="Eigenfaces to show."
)
@click.option("--save-plots", type=PATH, metavar="FILE", help="Save the two plots as a picture.")
@_with_pictures(_SHEET, "Save each picture and plot by itself.")
def eigenfaces(out: Output, saving: "PictureOutputs", model: str, count: int, save_plots: str | None) -> None:
    """Show MODEL's average face, mask, first eigenfaces and eigenvalues. MODEL may be a .face file.

    \b
    Examples:
      facetui eigenfaces faces.model
      facetui eigenfaces faces.model -n 24 -o eigenfaces.png --save-plots eigenvalues.png
      facetui eigenfaces 50.face --save-pictures mine --picture-format tga
    """
    from facetui.api.saving import PictureOutputs
    from facetui.render.inspection import basis_plots, basis_report
    from facetui.render.raster import plot_pixels

    plot_file = PictureOutputs(save_plots, say=out.say)
    plot_file.check_places([model])
    result = facetui.eigenfaces(model, count, notice=out.notice)
    plots = basis_plots(result) if save_plots or saving.folder else {}
    if save_plots and not plots:
        raise facetui.FacetuiError(f"{model} holds no eigenvalues to plot; leave out --save-plots")
    saving.check_names([*result.pictures, *plots], save_plots)
    drawn = {name: plot_pixels(plot) for name, plot in plots.items()}
    saving.save(result.pictures | drawn, list(result.pictures.values()))
    plot_file.save({}, list(drawn.values()))
    data = result.to_json()
    columns = zip(data["eigenvalues"], data["variance"], data["cumulative_variance"], strict=True)
    out.emit(
        lambda: basis_report(result),
        lambda: data,
        lambda: (
            [
                {"eigenface": number, "eigenvalue": value, "variance": share, "cumulative_variance": total}
                for number, (value, share, total) in enumerate(columns, 1)
            ]
            or [{"eigenface": number} for number in range(result.components)]
        ),
    )


@click.command()
@click.argument("model", type=PATH)
@click.argument("image", type=PATH)
@click.option(
    "-k",
    "--components",
    metavar="K",
    help="Eigenfaces to use, all by default; 1,5,20 or 0:50:10 for a strip.",
)
@click.option(
    "--max-mse",
    type=float,
    metavar="M",
    help="It is a face up to this MSE, in place of the model's own test.",
)
@_with_pictures(_SHEET)
def reconstruct(
    out: Output,
    saving: "PictureOutputs",
    model: str,
    image: str,
    components: str | None,
    max_mse: float | None,
) -> None:
    """Rebuild IMAGE from MODEL's eigenfaces, and say whether it is a face. MODEL may be a .face file.

    \b
    Examples:
      facetui reconstruct faces.model @sample/s5/1.png
      facetui reconstruct faces.model @sample/s5/1.png -k 1,5,20,50 -o strip.png
      facetui reconstruct 50.face smiling_cropped/05.tga --max-mse 800
    """
    from facetui.render.inspection import reconstruction_report

    result = facetui.reconstruct(model, image, components, max_mse=max_mse, notice=out.notice)
    saving.save(result.pictures, list(result.pictures.values()))
    out.emit(
        lambda: reconstruction_report(result, image),
        lambda: {"image": image, **result.to_json()},
        lambda: (
            {"image": image, "components": step.components, "mse": step.mse, "is_face": result.is_face}
            for step in result.steps
        ),
    )


@click.command()
@click.argument("model", type=PATH)
@click.argument("a", type=PATH)
@click.argument("b", type=PATH)
@click.option("--at", metavar="T", help="One blend, such as 0.5 or -0.5, or a list of them.")
@click.option(
    "--frames", type=int, metavar="N", help=f"Or this many even steps: 5, or {_ANIMATION_FRAMES} for a GIF."
)
@click.option("--from", "start", type=float, metavar="T", help="The first step.  [default: 0]")
@click.option("--to", "end", type=float, metavar="T", help="The last step.  [default: 1]")
@_with_pictures("Save a .gif that plays, or a strip in any other format.", "Save numbered frames.")
def morph(
    out: Output, saving: "PictureOutputs", model: str, a: str, b: str, at: str | None, **steps: Any
) -> None:
    """Blend the face in picture A into that in B, in MODEL's face space. MODEL may be a .face file.

    0 is A and 1 is B. Outside that, their difference is exaggerated.

    \b
    Examples:
      facetui morph faces.model @sample/s1/1.png @sample/s5/1.png
      facetui morph faces.model @sample/s1/1.png @sample/s5/1.png --at -0.5 -o more.png
      facetui morph faces.model @sample/s1/1.png @sample/s5/1.png -o morph.gif
    """
    from facetui.render.inspection import morph_report

    steps = given(steps)
    if at is not None and steps:
        raise click.UsageError("give --at, or else --frames, --from and --to", click.get_current_context())
    if saving.wants_gif:
        steps.setdefault("frames", _ANIMATION_FRAMES)
    result = facetui.morph(model, a, b, at, notice=out.notice, **steps)
    saving.save(result.pictures, result.loop if saving.wants_gif else result.frames, saving.wants_gif)
    out.emit(
        lambda: morph_report(result, (a, b)),
        lambda: {"images": [a, b], **result.to_json()},
        lambda: (
            {"frame": number, "at": frame["at"]}
            | {f"coefficient_{n}": value for n, value in enumerate(frame["coefficients"], 1)}
            for number, frame in enumerate(result.to_json()["frames"])
        ),
    )


@click.command()
@click.argument("model", type=PATH)
@click.argument("image", type=PATH)
@click.option("--as", "name", metavar="NAME", help="Show the evidence for this person, not for the closest.")
@model_options
@_with_pictures("Save the heat map over the face, in the format of the name.")
def explain(
    out: Output, saving: "PictureOutputs", model: str, image: str, name: str | None, **about_model: Any
) -> None:
    """Show which regions of IMAGE decided its match: the face, or hair and collars?

    One region at a time is covered with the closest rivals' look. The more that costs, the hotter it is.

    \b
    Examples:
      facetui explain faces.model @sample/s5/1.png
      facetui explain faces.model @sample/s5/1.png --as s40 -o why.png
    """
    from facetui.render.inspection import explanation_report

    result = facetui.explain(
        facetui.load(model, **about_model) if given(about_model) else model,
        image,
        name,
        progress=out.progress,
    )
    saving.save(result.pictures, [result.overlay])
    data = {"image": image, **result.to_json()}
    out.emit(
        lambda: explanation_report(result, image, out.graphics),
        lambda: data,
        lambda: [{key: value for key, value in data.items() if not isinstance(value, list)}],
    )
