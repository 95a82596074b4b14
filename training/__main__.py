"""Train the default detector from labelled faces and a folder of scenes. See docs/detection.md."""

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
from facetui.engine.detection.trained import WEIGHTS, Networks
from training.labels import read_labels
from training.schedule import train_detection, train_landmarks

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def read_folder(folder: Path) -> list[Image.Image]:
    suffixes = Image.registered_extensions()
    paths = sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in suffixes)
    if not paths:
        raise FacetuiError(f"there are no pictures in {folder}; check the path")
    return [read_image(path).image.convert("L") for path in paths]


@click.command(context_settings={"show_default": True})
@click.argument("labels", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("scenes", type=_FOLDER)
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False), required=True, help=f"facetui reads {WEIGHTS}."
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Fixes every random choice.")
@click.option(
    "--effort", type=click.FloatRange(0, min_open=True), default=1.0, help="Scales the steps taken."
)
def main(labels: Path, scenes: Path, output: str, seed: int, effort: float) -> None:
    """Train on LABELS, a file from `python -m training.teacher`, and SCENES, pictures with no face."""
    try:
        faces, backgrounds = read_labels(labels), read_folder(scenes)
        networks = Networks(
            *train_detection(faces, backgrounds, seed, effort, click.echo),
            train_landmarks(faces, seed, effort, click.echo),
        )
        arrays: dict[str, Any] = {}
        for name, network in networks._asdict().items():
            arrays |= to_arrays(name, network)
        with replacing(output, OutputKind.ARRAYS) as stream:
            np.savez(stream, **arrays)
    except FacetuiError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
