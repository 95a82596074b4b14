"""The embedders' own settings. A field here is an option of every command, form and call that trains."""

import shlex
from dataclasses import dataclass

from facetui.engine.core.settings import POSITIVE, SIZE, SWITCH, Kind, Settings, Size, one_of, option

NORMALIZATIONS = ("unit", "none", "stretch", "standard", "equalize", "tan-triggs")
PROVIDERS = ("cpu", "cuda", "coreml")
CHANNEL_ORDERS = ("rgb", "bgr")
SCALINGS = {
    "raw": (0.0, 1.0),  # 0 to 255
    "unit": (0.0, 255.0),  # 0 to 1
    "signed": (127.5, 127.5),  # -1 to 1, as ArcFace has it
    "imagenet": ((123.675, 116.28, 103.53), (58.395, 57.12, 57.375)),
}
"""What is subtracted from red, green and blue, and what they are then divided by."""

OWN = "own models"
"""Stands, among the methods that an option belongs to, for all those that come from outside."""

_ON_PIXELS = ("ssd", "eigenfaces", "network", "fisherfaces")
_MASKED = ("gradient", "lbph", *_ON_PIXELS)


def parse_keywords(text: str) -> dict[str, str]:
    """`NAME=VALUE NAME=VALUE`, quoted as in a shell. Any other text is a ValueError."""
    pairs = [word.partition("=") for word in shlex.split(text)]
    if not pairs or not all(name.isidentifier() and sign for name, sign, _ in pairs):
        raise ValueError(text)
    return {name: value for name, _, value in pairs}


def _checked_keywords(text: str) -> str:
    parse_keywords(text)
    return text


_KEYWORDS = Kind("'NAME=VALUE ...'", "words like layer=3", _checked_keywords)


@dataclass(frozen=True)
class EmbedderSettings(Settings):
    normalize: str = option("unit", one_of(NORMALIZATIONS), "How brightness is evened out.", _ON_PIXELS)
    mask: bool = option(False, SWITCH, "Fade the edges of each face with a Gaussian.", _MASKED)
    mask_width: float = option(0.25, POSITIVE, "The mask's sigma, as a share of each side.", _MASKED)
    input_size: Size | None = option(None, SIZE, "The size it takes; if unset its own, or 112x112.", (OWN,))
    channels: str = option("rgb", one_of(CHANNEL_ORDERS), "The order of colours that it takes.", (OWN,))
    scaling: str | None = option(
        None, one_of(SCALINGS), "The values that it takes: 0 to 255, 0 to 1, -1 to 1, or ImageNet's.", (OWN,)
    )
    align: bool = option(True, SWITCH, "Align faces by five landmarks for it.", (OWN,))
    keywords: str | None = option(None, _KEYWORDS, "Passed to a function or a plug-in, as text.", (OWN,))
    provider: str = option("cpu", one_of(PROVIDERS), "Where ONNX Runtime runs networks.", ("deep", OWN))
