"""weights and embed."""

from typing import Any

import click

import facetui
from facetui.cli.options import PATH, embedding_options, given, person_option, with_executor, with_output
from facetui.cli.output import Output
from facetui.engine.core.outputs import OutputKind, check_output


@click.command()
@click.argument("names", metavar="[hf:OWNER/REPO/FILE]...", nargs=-1)
@click.option("--download", is_flag=True, help="Fetch from huggingface.co those that are not here.")
@with_output
def weights(out: Output, names: tuple[str, ...], download: bool) -> None:
    """Show where the pretrained files of --method deep are, or those of your own models on the hub.

    Nothing else downloads. On a machine that is offline, put the files in a folder and name it in
    FACETUI_WEIGHTS.

    \b
    Examples:
      facetui weights --download
      facetui weights --download hf:OWNER/REPO/model.onnx
    """
    from facetui.render.networks import weights_report

    found = facetui.weights(names, download=download, progress=out.progress)
    rows = [each._asdict() for each in found]
    out.emit(lambda: weights_report(rows, names), lambda: rows, lambda: rows)


@click.command()
@click.argument("dataset", type=PATH)
@click.option("-o", "--output", type=PATH, metavar="FILE.npz", required=True, help="The file to write.")
@embedding_options("deep")
@person_option
@with_output
@with_executor
def embed(out: Output, dataset: str, output: str, **options: Any) -> None:
    """Write the embedding of each picture of DATASET, with its person, path and attributes.

    Embeddings identify people as their faces do, so a new file is readable by its owner only.

    \b
    Example:
      facetui embed photos/ -o photos.npz
      facetui scores photos.npz --folds 5
    """
    from facetui.render.networks import embedding_report

    check_output(output, OutputKind.ARRAYS, [dataset])
    embedded = facetui.embed(dataset, progress=out.progress, notice=out.notice, **given(options))
    embedded.save(output)
    summary = embedded.to_json()
    row = {key: value for key, value in summary.items() if not isinstance(value, list)}
    out.emit(lambda: embedding_report(summary, output), lambda: summary, lambda: [row])
