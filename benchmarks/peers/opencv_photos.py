"""OpenCV's deep pipeline on every face of some photos, each named by its nearest template.

Usage: opencv_photos.py YUNET.onnx SFACE.onnx TEMPLATES.npy LEAST_FACE PHOTO...

A photo is shrunk until a face of LEAST_FACE pixels has the 28 that YuNet finds reliably. As much of that as
can be is left to the JPEG decoder. Faces are aligned in what was decoded.
"""

import sys
from typing import Any

import cv2
import numpy as np

_CUT, _EASY_HEIGHT = 0.75, 28
_DECODING = {4: cv2.IMREAD_REDUCED_COLOR_4, 2: cv2.IMREAD_REDUCED_COLOR_2, 1: cv2.IMREAD_COLOR}


def embeddings(detector: Any, recogniser: Any, path: str, least_face: float) -> list[np.ndarray]:
    shrink = max(least_face / _EASY_HEIGHT, 1)
    by_decoder = next(each for each in _DECODING if each <= shrink)
    image: Any = cv2.imread(path, _DECODING[by_decoder])
    zoom = by_decoder / shrink
    small = image if zoom == 1 else cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR)
    detector.setInputSize(small.shape[1::-1])
    _, faces = detector.detect(small)
    found = [] if faces is None else faces / zoom
    return [recogniser.feature(recogniser.alignCrop(image, face))[0].copy() for face in found]


def main() -> None:
    yunet, sface, templates_file, least_face, *photos = sys.argv[1:]
    detector = cv2.FaceDetectorYN.create(yunet, "", (320, 320), _CUT)
    recogniser, templates = cv2.FaceRecognizerSF.create(sface, ""), np.load(templates_file)
    for path in photos:
        for embedding in embeddings(detector, recogniser, path, float(least_face)):
            print(path, (templates @ embedding).argmax())


if __name__ == "__main__":
    main()
