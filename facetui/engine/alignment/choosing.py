"""Choosing the aligner: for a data set by looking at its pictures, and for a model from what it stored."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from facetui.engine.alignment.aligners import THUMBNAIL, Aligner, CropAligner, PhotoAligner
from facetui.engine.alignment.cutting import Frame, is_photo
from facetui.engine.core.arrays import Flags, Ints, Pixels
from facetui.engine.core.sampling import evenly
from facetui.engine.data.images import Decoded, ImageError, open_picture
from facetui.engine.data.samples import Source

_VOTERS = 7  # pictures, to tell photos from crops
_SAMPLE = 24


def choose_aligner(pictures: Sequence[Source], crop: str, whole: Aligner) -> Aligner:
    """For pictures that are to be learnt from. `whole` has the settings, and `crop` is the option."""
    photos = PhotoAligner(whole.size, whole.detector_name, whole.provider)
    if crop != "auto":
        return photos if crop == "always" else whole
    votes = [_is_photo(each, whole) for each in _readable(pictures, _VOTERS)]
    if votes.count(True) > votes.count(False):
        return photos
    if not (decoded := _readable(pictures, _SAMPLE)):
        return whole
    sample = [whole.whole(each) for each in decoded]
    faces, shapes = np.array([face.pixels for face in sample]), np.array([face.shape for face in sample])
    usual, count = Counter(face.shape for face in sample).most_common(1)[0]
    if 2 * count > len(sample):
        return CropAligner.like(whole, faces, shapes, np.array([face.shape != usual for face in sample]))
    are_photos = np.array([_is_photo(each, whole) for each in decoded])
    return replace(CropAligner.like(whole, faces, shapes, are_photos), usual_shapes=frozenset())


def restore_aligner(
    stored: Mapping[str, Any], whole: Aligner, faces: Pixels, shapes: Ints, cut: Flags
) -> Aligner:
    """The aligner whose `to_json` gave `stored`, for its gallery. Anything else is a ValueError."""
    frame = Frame(**stored["frame"]) if "frame" in stored else None
    if frame and not (np.isfinite(frame).all() and min(frame.width, frame.height) > 0):
        raise ValueError("its aligner's frame is no rectangle")
    match stored["kind"]:
        case Aligner.kind:
            return whole
        case PhotoAligner.kind if frame:
            return PhotoAligner(whole.size, whole.detector_name, whole.provider, frame)
        case CropAligner.kind:
            return replace(CropAligner.like(whole, faces, shapes, cut), stored_frame=frame)
    raise ValueError(f"it names no aligner, but {stored['kind']!r}")


def _readable(pictures: Sequence[Source], most: int) -> list[Decoded]:
    decoded = []
    for index in evenly(np.arange(len(pictures)), most):
        with suppress(ImageError):
            decoded.append(open_picture(pictures[index]))
    return decoded


def _is_photo(picture: Decoded, aligner: Aligner) -> bool:
    image = picture.image
    return max(image.size) > THUMBNAIL and is_photo(image, aligner.detector.find_to_recognise(image, True))
