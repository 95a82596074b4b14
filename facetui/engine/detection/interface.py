"""What every face detector offers."""

from abc import ABC, abstractmethod
from typing import ClassVar

from PIL import Image

from facetui.engine.core.arrays import Pixels
from facetui.engine.core.progress import Progress, silent
from facetui.engine.detection.boxes import Detection, Square, main_face_first

_FACES_ACROSS = 50  # a face is too small to recognise if more than this many would fit across its photo


class Detector(ABC):
    """It is called from several threads at once. Pictures are upright by their tags, in mode L or RGB."""

    default_cut: ClassVar[float]
    """The least score of a face, unless the user gives another."""
    least_score: ClassVar[float]
    """A cut below this finds little more. Average precision is measured down to it."""
    least_size: ClassVar[int]
    """The height in pixels of the smallest face that it can find."""

    def __init__(self, provider: str = "cpu") -> None:
        """`provider` says where ONNX Runtime is to run it, if it uses that."""
        self.provider = provider

    @abstractmethod
    def find(
        self,
        image: Image.Image,
        *,
        min_score: float | None = None,
        min_size: int | None = None,
        progress: Progress = silent,
    ) -> list[Detection]:
        """Every face at least `min_size` pixels high, by falling score, with boxes inside the picture."""

    def find_to_recognise(self, image: Image.Image, main_only: bool = False) -> list[Detection]:
        """The faces large enough to recognise, the main one first.

        The picture is expected to show someone, so a detector may try harder here than in `find`. With
        `main_only`, the others are needed only as boxes, to tell whether the main face is clear.
        """
        return main_face_first(self.find(image, min_size=max(image.size) // _FACES_ACROSS), image.size)

    def squares_in_crops(self, crops: Pixels) -> list[Square]:
        """Where the face is in each of the grey crops (n, height, width) in which one is found."""
        least = min(crops.shape[1:]) // 2
        found = (self.find(Image.fromarray(crop), min_size=least) for crop in crops)
        return [faces[0].pose for faces in found if faces]
