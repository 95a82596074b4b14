"""The detectors by name. To add one, subclass `Detector` in this package and give it a line here."""

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facetui.engine.detection.interface import Detector

# They are imported on demand, so that listing them does not load numpy.
DETECTORS = {
    "trained": "facetui.engine.detection.trained:TrainedDetector",
    "trained-1": "facetui.engine.detection.first_trained:FirstTrainedDetector",
    "yunet": "facetui.engine.detection.yunet:YuNet",
}


@cache
def open_detector(name: str, provider: str = "cpu") -> "Detector":
    """`provider` is where a detector that runs on ONNX Runtime does so."""
    detector: Detector = resolve_name(DETECTORS[name])(provider)
    return detector
