"""Cutting a found face out of its photo, framed as the faces it will be compared with are."""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.detection.boxes import Box, Detection, Square
from facetui.engine.detection.interface import Detector
from facetui.engine.detection.landmarks import MEAN_LANDMARKS
from facetui.engine.detection.pyramid import grid, read_at
from facetui.engine.detection.similarity import Similarity

_SAMPLE = 24  # crops from which a frame is learnt
_SAMPLE_SIDE = 64
_CROP_SHARE = 0.4  # a face's square covers more of a face crop than this, and less of a photo
# In sides of the face's square:
_WARP_REACH = 0.2  # the sigma of the region that moves with a landmark
_MAX_WARP = 0.1  # a landmark is moved no further, or a profile would be stretched to a smear
_WARP_STIFFNESS = 0.05  # a ridge on the interpolation, since landmarks are not exact


class Frame(NamedTuple):
    """Where a crop lies, measured in sides of the face's square and along the face's own axes."""

    x: float  # from the square's centre to the crop's
    y: float
    width: float
    height: float
    by_landmarks: bool = False
    """The square is fitted to the five landmarks, and the face warped to put them in their usual places."""


PHOTO_FRAME = Frame(0.0, 0.0, 0.62, 0.72, by_landmarks=True)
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
    crops = [
        Image.fromarray(faces[index]).resize((width, height), Image.Resampling.BICUBIC)
        for index in np.linspace(0, len(faces) - 1, min(len(faces), _SAMPLE), dtype=int)
    ]
    frames = [
        np.array([width / 2 - x, height / 2 - y, width, height]) / side
        for x, y, side, _ in detector.squares_in_crops(np.array(crops))
    ]
    if not frames:
        return Frame(0.0, 0.0, stretch, 1 / stretch)
    return Frame(*map(median, np.transpose(frames).tolist()))


def crop_box(detection: Detection, frame: Frame) -> Box:
    """The crop's place before it is turned with the face. It may leave the picture; see `Box.within`."""
    x, y, side, _ = _centred_on_crop(detection, frame)
    return Box.around(x, y, side * frame.width, side * frame.height)


def cut_face(image: Image.Image, detection: Detection, frame: Frame, size: tuple[int, int]) -> Pixels:
    """The upright grey crop, (height, width) for a `size` of (width, height), with edges extended."""
    x, y, side, tilt = _centred_on_crop(detection, frame)
    width, height = side * frame.width, side * frame.height
    landmarks = detection.landmarks if frame.by_landmarks else None
    reach = math.hypot(width, height) + 4 + (0 if landmarks is None else 4 * _MAX_WARP * side)
    region = Box.around(x, y, reach, reach).within(image.size)
    # Turning is done at no less than twice the final resolution, and the last resize does the antialiasing.
    shrink = max(int(min(width, height) / (2 * max(size))), 1)
    corners = (region.x, region.y, region.x + region.width, region.y + region.height)
    source = image.crop(corners).convert("L").reduce(shrink)
    pose = np.array([[(x - region.x) / shrink, (y - region.y) / shrink, height / shrink, tilt]])
    samples = max(math.ceil(max(width, height) / shrink), *size)
    columns, rows = grid(pose, samples, width / height)
    if landmarks is not None:
        across, down = _warp(landmarks, frame, samples) / shrink
        columns, rows = columns + across, rows + down
    turned = read_at(np.asarray(source)[None], columns, rows)[0]
    return np.asarray(Image.fromarray(turned.round().astype(np.uint8)).resize(size, Image.Resampling.BICUBIC))


def _warp(landmarks: Floats, frame: Frame, samples: int) -> Floats:
    """(2, samples, samples): how far across and down the picture each point of the crop is displaced.

    Gaussian radial basis functions interpolate how far the landmarks are from their usual places. This undoes
    much of a turn of the head.
    """
    to_picture = _square_to_picture(landmarks)
    offsets = landmarks - to_picture.apply(MEAN_LANDMARKS)
    limit = _MAX_WARP * abs(to_picture.factor)
    offsets *= limit / np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True), limit)

    def basis(places: Floats, axis: int) -> Floats:
        return np.asarray(np.exp(-(((places[:, None] - MEAN_LANDMARKS[:, axis]) / _WARP_REACH) ** 2) / 2))

    kernel = basis(MEAN_LANDMARKS[:, 0], 0) * basis(MEAN_LANDMARKS[:, 1], 1)
    weights = np.linalg.solve(kernel + _WARP_STIFFNESS * np.eye(len(kernel)), offsets)
    steps = (np.arange(samples) + 0.5) / samples - 0.5
    across, down = basis(frame.x + frame.width * steps, 0), basis(frame.y + frame.height * steps, 1)
    return np.array([(down * each) @ across.T for each in weights.T], np.float32)


def _square_to_picture(landmarks: Floats) -> Similarity:
    """Fitted from the picture and inverted: the other way round, it would zoom in on a profile."""
    return Similarity.fit(landmarks, MEAN_LANDMARKS).inverse()


def _centred_on_crop(detection: Detection, frame: Frame) -> Square:
    pose = detection.pose
    if frame.by_landmarks and detection.landmarks is not None:
        factor, shift = _square_to_picture(detection.landmarks)
        pose = Square(shift.real, shift.imag, abs(factor), math.atan2(factor.imag, factor.real))
    cos, sin = pose.side * math.cos(pose.tilt), pose.side * math.sin(pose.tilt)
    return pose._replace(x=pose.x + cos * frame.x - sin * frame.y, y=pose.y + sin * frame.x + cos * frame.y)
