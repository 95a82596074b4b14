"""OpenCV's Haar cascade over a folder of scenes. A box's score is its number of neighbours."""

import json
import sys
from pathlib import Path

import cv2
from cv2.data import haarcascades


def main() -> None:
    folder, least_neighbours = Path(sys.argv[1]), int(sys.argv[2])
    cascade = cv2.CascadeClassifier(haarcascades + "haarcascade_frontalface_alt2.xml")
    photos = []
    for path in sorted(folder.glob("*.jpg")) + sorted(folder.glob("*.png")):
        boxes, scores = cascade.detectMultiScale2(
            cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), 1.1, least_neighbours
        )
        faces = [{"box": box.tolist(), "score": int(score)} for box, score in zip(boxes, scores, strict=True)]
        photos.append({"image": str(path), "faces": faces})
    print(json.dumps(photos))


if __name__ == "__main__":
    main()
