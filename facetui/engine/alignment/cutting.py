"""Cutting a found face out of its photo, framed as the faces it will be compared with are."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Pixels
from facetui.engine.detection.boxes import Box, Detection, Square
from facetui.engine.detection.interface import Detector
from facetui.engine.detection.pyramid import grid, read_at

_SAMPLE = 24  # crops from which a frame is learnt
_SAMPLE_SIDE = 64
_CROP_SHARE = 0.4  # a face's square covers more of a face crop than this, and less of a photo


class Frame(NamedTuple):
    """Where a crop lies, measured in sides of the face's square and along the face's own axes."""

    x: float  # from the square's centre to the crop's
    y: float
    width: float
    height: float


PHOTO_FRAME = Frame(0.0, 0.0, 0.8, 0.8)
"""From the brows to the lips: hair and background change from photo to photo, and mislead a recogniser."""


def is_photo(image: Image.Image, detections: Sequence[Detection]) -> bool:
    """Whether there is much more to the picture than a face. One with no face found has nothing to cut."""
    largest = max((each.pose.side for each in detections), default=math.inf)
    return largest**2 < _CROP_SHARE * image.width * image.height


def learn_frame(faces: Pixels, aspect: float, detector: Detector) -> Frame:
    """The usual framing of ready-made crops (n, h, w) whose width was `aspect` times their height.

    If no face is found in them, they are taken to be as large as a face's square.
    """
    stretch = math.sqrt(aspect)
    width, height = max(round(_SAMPLE_SIDE * stretch), 1), max(round(_SAMPLE_SIDE / stretch), 1)
    frames = []
    for index in np.linspace(0, len(faces) - 1, min(len(faces), _SAMPLE), dtype=int):
        crop = Image.fromarray(faces[index]).resize((width, height), Image.Resampling.BICUBIC)
        for x, y, side, _ in (each.pose for each in detector.find(crop)[:1]):
            frames.append(np.array([width / 2 - x, height / 2 - y, width, height]) / side)
    return Frame(*np.median(frames, axis=0).tolist()) if frames else Frame(0.0, 0.0, stretch, 1 / stretch)


def crop_box(detection: Detection, frame: Frame) -> Box:
    """The crop's place before it is turned with the face. It may leave the picture; see `Box.within`."""
    x, y, side, _ = _centred_on_crop(detection.pose, frame)
    return Box.around(x, y, side * frame.width, side * frame.height)


def cut_face(image: Image.Image, detection: Detection, frame: Frame, size: tuple[int, int]) -> Pixels:
    """The upright grey crop, (height, width) for a `size` of (width, height), with edges extended."""
    x, y, side, tilt = _centred_on_crop(detection.pose, frame)
    width, height = side * frame.width, side * frame.height
    reach = math.hypot(width, height) + 4
    region = Box.around(x, y, reach, reach).within(image.size)
    # Turning is done at no less than twice the final resolution, and the last resize does the antialiasing.
    shrink = max(int(min(width, height) / (2 * max(size))), 1)
    corners = (region.x, region.y, region.x + region.width, region.y + region.height)
    source = image.crop(corners).convert("L").reduce(shrink)
    pose = np.array([[(x - region.x) / shrink, (y - region.y) / shrink, height / shrink, tilt]])
    places = grid(pose, max(math.ceil(max(width, height) / shrink), *size), width / height)
    turned = read_at(np.asarray(source)[None], *places)[0]
    return np.asarray(Image.fromarray(turned.round().astype(np.uint8)).resize(size, Image.Resampling.BICUBIC))


def _centred_on_crop(pose: Square, frame: Frame) -> Square:
    cos, sin = pose.side * math.cos(pose.tilt), pose.side * math.sin(pose.tilt)
    return pose._replace(x=pose.x + cos * frame.x - sin * frame.y, y=pose.y + sin * frame.x + cos * frame.y)
