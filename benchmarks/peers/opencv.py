"""OpenCV's recognisers at their defaults, trained on one list and tested on another."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from cv2.data import haarcascades
from numpy.typing import NDArray

from benchmarks.peers.protocol import Answers, read_list, working_size

Picture = NDArray[Any]

RECOGNIZERS: dict[str, Callable[[], Any]] = {
    "eigen": cv2.face.EigenFaceRecognizer.create,
    "fisher": cv2.face.FisherFaceRecognizer.create,
    "lbph": cv2.face.LBPHFaceRecognizer.create,
}


def load(path: Path, cascade: Any | None) -> Picture:
    picture = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if picture is None:
        raise OSError(f"OpenCV cannot read {path}")
    return picture if cascade is None else largest_face(picture, cascade)


def largest_face(picture: Picture, cascade: Any) -> Picture:
    """The whole picture, if the cascade finds no face."""
    boxes = cascade.detectMultiScale(picture, scaleFactor=1.1)
    if not len(boxes):
        return picture
    x, y, width, height = max(boxes, key=lambda box: box[2])
    return picture[y : y + height, x : x + width]


def resized(pictures: list[Picture], size: tuple[int, int]) -> list[Picture]:
    return [cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture in pictures]


def recognize(method: str, train_list: Path, test_list: Path, haar: bool = False) -> Answers:
    """`predict_seconds` covers prediction alone: no decoding, detection or training."""
    train, test = read_list(train_list), read_list(test_list)
    cascade = None
    if haar:
        cascade = cv2.CascadeClassifier(haarcascades + "haarcascade_frontalface_alt2.xml")
    gallery = [load(path, cascade) for path in train.paths]
    size = working_size(gallery[0].shape[1], gallery[0].shape[0])
    names, labels = np.unique(train.people, return_inverse=True)
    recognizer = RECOGNIZERS[method]()
    recognizer.train(resized(gallery, size), labels.astype(np.int32))

    probes = resized([load(path, cascade) for path in test.paths], size)
    start = time.perf_counter()
    matches = [recognizer.predict(probe) for probe in probes]
    seconds = time.perf_counter() - start
    return Answers(
        [str(names[label]) for label, _ in matches], [distance for _, distance in matches], seconds
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=RECOGNIZERS)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--haar", action="store_true", help="cut each picture to its largest face")
    given = parser.parse_args()
    print(recognize(given.method, given.train, given.test, given.haar).to_json())


if __name__ == "__main__":
    main()
