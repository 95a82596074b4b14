"""Train the default detector from a folder of faces and a folder of scenes. See docs/detection.md."""

from pathlib import Path
from typing import Any

import click
import numpy as np
from PIL import Image

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.outputs import OutputKind
from facetui.engine.core.writing import replacing
from facetui.engine.data.images import read_image
from facetui.engine.detection.convnet import to_arrays
from facetui.engine.detection.trained import WEIGHTS
from training.examples import TILE
from training.schedule import train

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def read_folder(folder: Path) -> list[Image.Image]:
    suffixes = Image.registered_extensions()
    paths = sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in suffixes)
    if not paths:
        raise FacetuiError(f"there are no pictures in {folder}; check the path")
    return [read_image(path).image.convert("L") for path in paths]


@click.command(context_settings={"show_default": True})
@click.argument("faces", type=_FOLDER)
@click.argument("scenes", type=_FOLDER)
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False), required=True, help=f"facetui reads {WEIGHTS}."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Fixes every random choice.")
@click.option(
    "--effort", type=click.FloatRange(0, min_open=True), default=1.0, help="Scales the steps taken."
)
def main(faces: Path, scenes: Path, output: str, seed: int, effort: float) -> None:
    """Train on FACES, square crops of whole heads, and SCENES, pictures with no face in them."""
    try:
        tiles = np.array(
            [face.resize((TILE, TILE), Image.Resampling.BILINEAR) for face in read_folder(faces)]
        )
        proposal, refinement = train(tiles, read_folder(scenes), seed, effort, click.echo)
        arrays: dict[str, Any] = to_arrays("proposal", proposal) | to_arrays("refinement", refinement)
        with replacing(output, OutputKind.ARRAYS) as stream:
            np.savez(stream, **arrays)
    except FacetuiError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
