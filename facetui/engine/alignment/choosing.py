"""Choosing the aligner: for a data set by looking at its pictures, and for a model from what it stored.

A data set stays whole if its pictures are faces and little else. docs/data.md states the rule.
"""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from facetui.engine.alignment.aligners import Aligner, Face, Holds, PhotoAligner
from facetui.engine.alignment.crop_aligner import TURNED, CropAligner
from facetui.engine.alignment.cutting import Frame, is_photo
from facetui.engine.alignment.likeness import layouts, mean_correlation
from facetui.engine.core.arrays import Flags, Ints, Pixels
from facetui.engine.data.images import Decoded, ImageError, open_picture
from facetui.engine.data.samples import Source
from facetui.engine.detection.registry import open_detector

_SAMPLE = 32
_UNANIMOUS = 6  # if so many pictures are of one kind, others that resemble them are not searched
_RESEMBLING = 0.3  # the mean correlation with those
_LEAST_FOUND = 1 / 4  # of the pictures: fewer faces than this may be false alarms
_OVERFLOWING = 1.4  # the area of a face's square over its picture's
# Whole pictures correlate by 0.48 in AT&T's studio portraits, and by 0.13 to 0.27 in close-ups from the web.
_ALIKE = 0.35
_ALIKE_ERROR = 0.4  # over the root of the count: how far a sample's mean correlation may stray
_PLAIN = 0.17  # `_backdrop_contrast` is about 0.08 in those portraits, and 0.2 to 0.5 in the close-ups
_SMALL_SIDE = 48


class _Kind(Enum):
    FACELESS = "no face was found"
    PHOTO = "the face is small, or not upright"
    PORTRAIT = "the face is large"
    TIGHT = "the face overflows the picture"


class _Surveyed(NamedTuple):
    """One picture of the sample."""

    kind: _Kind
    whole: Face
    small: Image.Image  # grey


def choose_aligner(pictures: Sequence[Source], crop: str, whole: Aligner) -> Aligner:
    """For pictures that are to be learnt from. `whole` has the settings, and `crop` is the option."""
    photos = PhotoAligner(whole.size, whole.detector_name, whole.provider)
    if crop == "always":
        return photos
    sample = _survey(pictures, whole)
    if not sample:
        return whole
    with_face = [each for each in sample if each.kind is not _Kind.FACELESS]
    has_faces = len(with_face) >= _LEAST_FOUND * len(sample)
    large = [each for each in with_face if each.kind is not _Kind.PHOTO]
    is_mostly_face = has_faces and 2 * len(large) >= len(with_face)
    if crop == "never":
        return replace(whole, is_mostly_face=is_mostly_face)
    if has_faces and not (is_mostly_face and _are_crops(large)):
        return photos
    faces = [each.whole for each in sample if each.kind is not _Kind.PHOTO]
    pixels, shapes = np.array([face.pixels for face in faces]), np.array([face.shape for face in faces])
    return CropAligner.like(
        replace(whole, is_mostly_face=has_faces), pixels, shapes, np.zeros(len(faces), bool)
    )


def restore_aligner(
    stored: Mapping[str, Any], whole: Aligner, faces: Pixels, shapes: Ints, cut: Flags, holds: Holds
) -> Aligner:
    """The aligner whose `to_json` gave `stored`, for its gallery. Anything else is a ValueError."""
    frame = Frame(**stored["frame"]) if "frame" in stored else None
    if frame and not (np.isfinite(frame).all() and min(frame.width, frame.height) > 0):
        raise ValueError("its aligner's frame is no rectangle")
    whole = replace(whole, is_mostly_face=bool(stored.get("is_mostly_face", True)))
    match stored["kind"]:
        case Aligner.kind:
            return whole
        case PhotoAligner.kind if frame:
            return PhotoAligner(whole.size, whole.detector_name, whole.provider, frame)
        case CropAligner.kind:
            aligner = CropAligner.like(whole, faces, shapes, cut, holds)
            return replace(aligner, stored_frame=frame, realigns=bool(stored.get("realigns", False)))
    raise ValueError(f"it names no aligner, but {stored['kind']!r}")


def _sample(pictures: Sequence[Source]) -> Iterator[Decoded]:
    """Drawn at random, since even steps could meet the same pose of every person."""
    for index in random.Random(0).sample(range(len(pictures)), min(len(pictures), _SAMPLE)):
        with suppress(ImageError):
            yield open_picture(pictures[index])


def _survey(pictures: Sequence[Source], whole: Aligner) -> list[_Surveyed]:
    sample: list[_Surveyed] = []
    agreed: _Kind | None = None
    for picture in _sample(pictures):
        image = picture.image.convert("L")
        small = image.resize((_SMALL_SIDE, _SMALL_SIDE), Image.Resampling.BILINEAR)
        kind = agreed if agreed and _resembles(small, sample[:_UNANIMOUS]) else _kind_of(image)
        sample.append(_Surveyed(kind, whole.whole(picture), small))
        kinds = {each.kind for each in sample}
        if len(sample) == _UNANIMOUS and len(kinds) == 1 and _Kind.FACELESS not in kinds:
            agreed = kinds.pop()
        if agreed is _Kind.PHOTO:  # nothing more is needed of photos
            break
    return sample


def _resembles(small: Image.Image, others: list[_Surveyed]) -> bool:
    return bool((layouts(each.small for each in others) @ layouts([small])[0]).mean() >= _RESEMBLING)


def _kind_of(image: Image.Image) -> _Kind:
    """The built-in detector looks whatever the recipe, so that every method meets the same decision."""
    found = open_detector("trained").find_to_recognise(image, main_only=True)
    if not found:
        return _Kind.FACELESS
    pose = found[0].pose
    if is_photo(image, found) or abs(pose.tilt) > TURNED:
        return _Kind.PHOTO
    return _Kind.TIGHT if pose.side**2 >= _OVERFLOWING * image.width * image.height else _Kind.PORTRAIT


def _are_crops(sample: list[_Surveyed]) -> bool:
    """Of pictures whose faces are large and upright."""
    if 2 * sum(each.kind is _Kind.TIGHT for each in sample) >= len(sample):
        return True
    if len(sample) > 1:
        lead = mean_correlation(layouts(each.small for each in sample)) - _ALIKE
        if abs(lead) > _ALIKE_ERROR / math.sqrt(len(sample)):
            return lead > 0
    return median_low(_backdrop_contrast(each.small) for each in sample) < _PLAIN


def _backdrop_contrast(small: Image.Image) -> float:
    """The median deviation of the pixels around the head, over the standard deviation of all the pixels."""
    pixels = np.asarray(small, np.float32)
    down, across = (np.mgrid[:_SMALL_SIDE, :_SMALL_SIDE] + 0.5) / _SMALL_SIDE - 0.5
    is_beside_head, is_above_shoulders = np.hypot(across / 0.54, down / 0.58) > 1, down < 0.3
    backdrop = pixels[is_beside_head & is_above_shoulders]
    return float(np.median(np.abs(backdrop - np.median(backdrop))) / (pixels.std() + 1))
