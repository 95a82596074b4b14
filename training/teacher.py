"""Label the training faces with YuNet, through OpenCV: `python -m training.teacher`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import cv2
import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats
from facetui.engine.data.images import read_image
from facetui.engine.detection.landmarks import SWAPPED_SIDES, to_picture
from facetui.engine.detection.pyramid import grid, rescale
from training.labels import Label, tilt_of, write_labels

CFP_PEOPLE = range(1, 186)
"""Folds 1 to 4 are people 1 to 200. Their last fifteen are kept for choosing settings."""

_CUT = 0.5
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


class Teacher:
    def __init__(self, weights: Path) -> None:
        self._yunet = cv2.FaceDetectorYN.create(str(weights), "", (160, 160), _CUT)

    def label_crop(self, path: Path) -> Label | None:
        image = read_image(path).image
        window = np.array([image.width / 2, image.height / 2, image.width * 1.25, 0])
        return self._averaged(path, "crop", image, [window], 96)

    def label_portrait(self, path: Path, kind: str) -> Label | None:
        """Find the face, then look again at it upright and at three sizes."""
        image = read_image(path).image
        whole = np.array([image.width / 2, image.height / 2, max(image.size) * 1.4, 0])
        first = self._averaged(path, kind, image, [whole], 128)
        if first is None:
            return None
        tilt = tilt_of(first.landmarks)
        windows = [np.array([*first.centre, first.height * zoom, tilt]) for zoom in (1.3, 1.5, 1.75)]
        return self._averaged(path, kind, image, windows, 160)

    def _averaged(
        self, path: Path, kind: str, image: Image.Image, windows: Sequence[Floats], size: int
    ) -> Label | None:
        """The mean answer over the windows and their mirror images, which is steadier than any one."""
        scale = min(size / windows[0][2], 1)
        pixels = np.ascontiguousarray(np.asarray(rescale(image, scale).convert("RGB"))[..., ::-1])
        self._yunet.setInputSize((size, size))
        points, heights = [], []
        for window in windows:
            for aspect in (1, -1):
                columns, rows = grid(window[None] * [scale, scale, scale, 1], size, aspect)
                view = cv2.remap(pixels, columns[0], rows[0], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
                found = self._yunet.detect(view)[1]
                if found is None:
                    continue
                face = np.asarray(max(found, key=lambda row: row[3] * row[14]))
                landmarks = face[4:14].reshape(5, 2)[SWAPPED_SIDES if aspect < 0 else slice(None)]
                in_view = np.vstack([face[:2] + face[2:4] / 2, landmarks]) / size - 0.5
                points.append(to_picture(window[None], in_view * [aspect, 1])[0])
                heights.append(face[3] / size * window[2])
        if not points:
            return None
        mean = np.mean(points, axis=0)
        return Label(path.resolve(), kind, mean[0], float(np.mean(heights)), mean[1:])


def _labels(teacher: Teacher, crops: Path, cfp: Path) -> Iterator[Label | None]:
    for path in sorted(crops.glob("[!.]*")):
        yield teacher.label_crop(path)
    for person in CFP_PEOPLE:
        for path in sorted(cfp.glob(f"Data/Images/{person:03}/*/*.jpg")):
            yield teacher.label_portrait(path, path.parent.name)


@click.command()
@click.argument("yunet", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("crops", type=_FOLDER)
@click.argument("cfp", type=_FOLDER)
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), required=True)
def main(yunet: Path, crops: Path, cfp: Path, output: Path) -> None:
    """Label CROPS, square pictures of whole heads, and the training people of CFP, with the file YUNET."""
    cv2.setNumThreads(1)
    labels = list(_labels(Teacher(yunet), crops, cfp))
    write_labels(filter(None, labels), output)
    click.echo(f"no face was found in {labels.count(None)} of {len(labels)} pictures")


if __name__ == "__main__":
    main()
