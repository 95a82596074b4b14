"""The choices that decide which part of a picture becomes the face."""

from dataclasses import dataclass

from facetui.engine.core.settings import SIZE, Settings, Size, one_of, option
from facetui.engine.detection.registry import DETECTORS


@dataclass(frozen=True)
class AlignmentSettings(Settings):
    size: Size = option(Size(64, 64), SIZE, "Every face is resized to this.")
    crop: str = option("auto", one_of(("auto", "always", "never")), "Cut each picture to its main face.")
    detector: str | None = option(
        None, one_of(DETECTORS), "Finds the faces; if unset yunet for networks, and otherwise trained."
    )
