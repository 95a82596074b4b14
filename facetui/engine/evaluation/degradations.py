"""Ways to make a test picture worse. Each acts on the whole picture, before any method looks for its face."""

import io
import math
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.settings import alternatives
from facetui.engine.detection.landmarks import MEAN_LANDMARKS
from facetui.engine.detection.registry import open_detector
from facetui.engine.detection.similarity import Similarity, tight_crop_landmarks

_MOST_LEVELS = 100
# Left, top, right and bottom, in sides of the face's brow-to-chin square and from its middle.
_EYES, _MOUTH, _FACE = (-0.4, -0.3, 0.4, -0.05), (-0.36, -0.02, 0.36, 0.5), (-0.48, -0.5, 0.48, 0.55)
_BLACK, _GREY = 0, 128


def _face_square(image: Image.Image) -> Similarity:
    """From that square to the picture. The built-in detector places it, alike for every method."""
    found = open_detector("trained").find_to_recognise(image, main_only=True)
    landmarks = found[0].landmarks if found else None
    return Similarity.fit(
        tight_crop_landmarks(image.size) if landmarks is None else landmarks, MEAN_LANDMARKS
    ).inverse()


def _blurred(image: Image.Image, sigma: float) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(sigma))


def _coarsened(image: Image.Image, pixels: float) -> Image.Image:
    if (zoom := pixels / abs(_face_square(image).factor)) >= 1:
        return image
    small = image.resize(
        (math.ceil(zoom * image.width), math.ceil(zoom * image.height)), Image.Resampling.BOX
    )
    return small.resize(image.size, Image.Resampling.BICUBIC)


def _compressed(image: Image.Image, quality: float) -> Image.Image:
    image.save(stream := io.BytesIO(), "JPEG", quality=round(quality))
    return Image.open(stream, formats=["JPEG"]).convert(image.mode)


def _noisy(image: Image.Image, sigma: float) -> Image.Image:
    """Seeded by the picture, so that every method and every run meets the same noise."""
    pixels = np.asarray(image)
    noise = np.random.default_rng(zlib.crc32(pixels.tobytes())).standard_normal(pixels.shape, np.float32)
    return Image.fromarray((pixels + sigma * noise).round().clip(0, 255).astype(np.uint8))


def _darkened(image: Image.Image, share: float) -> Image.Image:
    return image.point(lambda level: round(level * (1 - share)))


def _rotated(image: Image.Image, degrees: float) -> Image.Image:
    return image.rotate(-degrees, Image.Resampling.BICUBIC)


def _covering(
    region: tuple[float, float, float, float], shade: int
) -> Callable[[Image.Image, float], Image.Image]:
    def cover(image: Image.Image, size: float) -> Image.Image:
        left, top, right, bottom = region
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        corners = corners.mean(axis=0) + size * (corners - corners.mean(axis=0))
        covered, outline = image.copy(), _face_square(image).apply(corners)
        if size:
            ImageDraw.Draw(covered).polygon(outline.ravel().tolist(), (shade,) * len(image.getbands()))
        return covered

    return cover


class DegradationKind(NamedTuple):
    change: Callable[[Image.Image, float], Image.Image]
    unit: str
    least: float
    most: float
    usual: tuple[float, ...]  # the levels, if none is given
    is_worse_when_lower: bool = False


_COVER = "size of the cover"
KINDS = {
    "blur": DegradationKind(_blurred, "sigma in pixels", 0, 100, (1, 2, 4)),
    "resolution": DegradationKind(_coarsened, "pixels from brow to chin", 2, 10_000, (32, 16, 8), True),
    "jpeg": DegradationKind(_compressed, "quality", 1, 100, (30, 10, 3), True),
    "noise": DegradationKind(_noisy, "sigma in grey levels", 0, 255, (10, 20, 40)),
    "darkness": DegradationKind(_darkened, "share of the light taken away", 0, 1, (0.5, 0.8, 0.95)),
    "rotation": DegradationKind(_rotated, "degrees clockwise", -360, 360, (10, 20, 45)),
    "cover-eyes": DegradationKind(_covering(_EYES, _BLACK), _COVER, 0, 3, (1,)),
    "cover-mouth": DegradationKind(_covering(_MOUTH, _GREY), _COVER, 0, 3, (1,)),
    "hide-face": DegradationKind(_covering(_FACE, _GREY), _COVER, 0, 3, (1,)),
}


class Degradation(NamedTuple):
    kind: str
    level: float

    def __str__(self) -> str:
        return f"{self.kind}:{self.level:g}"

    @property
    def severity(self) -> float:
        """Puts the levels of one kind in order, the mildest first."""
        return -self.level if KINDS[self.kind].is_worse_when_lower else self.level

    def apply(self, image: Image.Image) -> Image.Image:
        return KINDS[self.kind].change(image, self.level)


def parse_degradations(requests: str | Iterable[str]) -> list[Degradation]:
    """Each request is `KIND` or `KIND:LEVEL,LEVEL...`, and a comma may also start another kind."""
    if isinstance(requests, Mapping):
        raise FacetuiError("give degradations as text, like 'blur:1,2', or a list of such")
    levels: dict[str, list[str]] = {}
    name = ""
    for word in filter(None, ",".join([requests] if isinstance(requests, str) else requests).split(",")):
        word = word.strip().lower()
        if not name or word[:1].isalpha():
            name, _, word = word.partition(":")
            if name not in KINDS:
                raise FacetuiError(f"--degrade must be one of {', '.join(KINDS)}, not {name!r}")
        levels.setdefault(name, []).extend(map(str, alternatives(word)) if word else [])
    found = [
        Degradation(name, level)
        for name, texts in levels.items()
        for level in dict.fromkeys([_level(name, text) for text in texts] or KINDS[name].usual)
    ]
    if len(found) > _MOST_LEVELS:
        raise FacetuiError(f"--degrade has {len(found)} levels, past the limit of {_MOST_LEVELS}")
    return found


def _level(name: str, text: str) -> float:
    kind = KINDS[name]
    try:
        if kind.least <= float(text) <= kind.most:
            return float(text)
    except ValueError:
        pass
    raise FacetuiError(
        f"a level of {name} is the {kind.unit}, from {kind.least:g} to {kind.most:g}, not {text!r}"
    )
