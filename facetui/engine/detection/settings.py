"""Every choice that decides which faces are found."""

import math
from dataclasses import dataclass

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.settings import FLAG, POSITIVE, Option, Settings, number, one_of, option, whole
from facetui.engine.detection.registry import DETECTORS

_SEARCH = ("eigenfaces",)
_PIXELS = number("a number of pixels, 0 or more", lambda value: 0 <= value < math.inf)
_SCALE = number("a scale from 0.001 to 100, such as 0.5", lambda value: 0.001 <= value <= 100)
_FRACTION = number("a fraction from 0 to 1", lambda value: 0 <= value <= 1)
_CUE_OF = {"colour_limit": "mean_colour", "skin_tolerance": "skin_vote", "skin_brightness": "skin_vote"}


class GreyPictureError(FacetuiError):
    """A picture has no colour for a cue or a skin map to read."""


@dataclass(frozen=True)
class DetectorOptions(Settings):
    detector: str | None = option(
        None,
        one_of((*DETECTORS, "eigenfaces")),
        "A network, or a model's face space; if unset the model's own detector, or trained.",
    )
    min_score: float | None = option(
        None, number("a number"), "Keep faces that score at least this; the detector's own cut if unset."
    )
    min_size: int | None = option(None, whole(1, 100_000), "Seek faces at least this many pixels high.")
    top: int | None = option(
        None,
        whole(1, 100_000),
        "Keep each picture's best N faces; eigenface search then has no cut of its own.",
    )
    min_distance: float = option(0.0, _PIXELS, "The least distance between two faces' centres, in pixels.")
    min_scale: float | None = option(
        None, _SCALE, "The first scale of the photo, which finds the largest faces.", _SEARCH
    )
    max_scale: float | None = option(None, _SCALE, "The last scale, which finds the smallest.", _SEARCH)
    scale_step: float | None = option(
        None, POSITIVE, "Added to each scale to give the next; they grow by a tenth if unset.", _SEARCH
    )
    score: str = option(
        "weighted",
        one_of(("weighted", "plain")),
        "Reconstruction error, weighted by distance from the mean face over variance, or alone.",
        _SEARCH,
    )
    mean_colour: bool = option(False, FLAG, "Veto a box whose mean colour is not reddish.")
    colour_limit: float | None = option(
        None, POSITIVE, "Also veto one whose mean squared difference from the model's colour is above this."
    )
    skin_vote: bool = option(False, FLAG, "Veto a box with too few skin-coloured pixels.")
    skin_tolerance: float = option(0.4, _FRACTION, "The share of a box that may be other than skin.")
    skin_brightness: int = option(0, whole(0, 255), "The least brightness of skin.")
    learnt_colour: bool = option(False, FLAG, "Veto a box whose hue is unlike that of the model's faces.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_scale and self.max_scale and self.min_scale > self.max_scale:
            raise FacetuiError(f"the least scale, {self.min_scale:g}, is above the greatest; swap them")

    def responds_to(self, option: Option) -> bool:
        return not option.methods or self.detector in option.methods

    @property
    def uses_colour(self) -> bool:
        return self.mean_colour or self.skin_vote or self.learnt_colour

    @property
    def notes(self) -> list[str]:
        """The options that were set and can have no effect."""
        notes = []
        for each, _ in self.changes():
            if not self.responds_to(each):
                notes.append(f"{each.flag} has no effect without --detector {each.methods[0]}")
            elif (cue := _CUE_OF.get(each.name)) and not getattr(self, cue):
                notes.append(f"{each.flag} has no effect without --{cue.replace('_', '-')}")
        return notes
