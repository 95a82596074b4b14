"""OpenCV's deep pipeline, FaceDetectorYN and FaceRecognizerSF, from pictures to an .npz of embeddings.

Usage: opencv_deep.py YUNET.onnx SFACE.onnx FOLDER_OR_LIST OUT.npz

A list has one `path` or `path;person` a line, with paths from its own folder.
OpenCV 5.1 refuses the published SFace file, which lists its weights as inputs, so first make a copy with:
opencv_deep.py --repair SFACE.onnx COPY.onnx
"""

import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np

CUT = 0.6
SUFFIXES = {".jpg", ".jpeg", ".png", ".pgm", ".ppm", ".bmp"}


def repair(source: Path, target: Path) -> None:
    from facetui.engine.core.onnx_rewrites import fold_weights
    from facetui.engine.core.onnx_runtime import read_graph

    graph = read_graph(source)
    fold_weights(graph)
    target.write_bytes(graph.serialize())


def pictures(source: Path) -> list[tuple[Path, str]]:
    """Each picture and its person, who is its folder unless a list names them."""
    if source.is_dir():
        paths = sorted(path for path in source.rglob("*") if path.suffix.lower() in SUFFIXES)
        return [(path, path.parent.name) for path in paths]
    rows = [line.partition(";") for line in source.read_text().splitlines() if line]
    return [(source.parent / path, person or Path(path).parent.name) for path, _, person in rows]


def embed(detector: Any, recogniser: Any, image: Any) -> Any:
    """The largest and most central face, or else the whole picture."""
    height, width = image.shape[:2]
    detector.setInputSize((width, height))
    _, faces = detector.detect(image)
    if faces is None:
        return recogniser.feature(cv2.resize(image, (112, 112)))[0].copy()
    offsets = (faces[:, :2] + faces[:, 2:4] / 2) / (width, height) - 0.5
    prominence = faces[:, 2] * faces[:, 3] * np.exp(-8 * (offsets**2).sum(axis=1))
    return recogniser.feature(recogniser.alignCrop(image, faces[prominence.argmax()]))[0].copy()


def main() -> None:
    if sys.argv[1] == "--repair":
        repair(Path(sys.argv[2]), Path(sys.argv[3]))
        return
    yunet, sface, source, output = sys.argv[1:]
    detector = cv2.FaceDetectorYN.create(yunet, "", (320, 320), CUT)
    recogniser = cv2.FaceRecognizerSF.create(sface, "")
    listed = pictures(Path(source))
    np.savez(
        output,
        embeddings=np.array([embed(detector, recogniser, cv2.imread(str(path))) for path, _ in listed]),
        labels=[person for _, person in listed],
        paths=[str(path) for path, _ in listed],
    )


if __name__ == "__main__":
    main()
