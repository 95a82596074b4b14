"""The first built-in detector, which cut the faces in models of format 1.

A face must be cut as the enrolled ones were, or its distances change. It finds only upright, frontal faces,
and no landmarks.
"""

from pathlib import Path

import numpy as np
from PIL import Image

from facetui.engine.core.progress import Progress, silent
from facetui.engine.detection.boxes import Detection
from facetui.engine.detection.cascade import LEAST_SCORE, LEAST_SIZE, Cascade
from facetui.engine.detection.convnet import from_arrays
from facetui.engine.detection.interface import Detector
from facetui.engine.detection.trained import DEFAULT_CUT, detections


class FirstTrainedDetector(Detector):
    default_cut = DEFAULT_CUT
    least_score = LEAST_SCORE
    least_size = LEAST_SIZE

    def __init__(self, provider: str = "cpu") -> None:
        super().__init__(provider)
        with np.load(Path(__file__).with_name("first_weights.npz")) as arrays:
            self._proposal, self._refinement = (
                from_arrays(name, arrays) for name in ("proposal", "refinement")
            )

    def find(
        self,
        image: Image.Image,
        *,
        min_score: float | None = None,
        min_size: int | None = None,
        progress: Progress = silent,
    ) -> list[Detection]:
        if not Cascade.fits(image.size, min_size or 0):
            return []
        found = Cascade(self._proposal, self._refinement, image, min_size or 0, progress).search_as_at_first()
        return detections(found, DEFAULT_CUT if min_score is None else min_score, image.size)
