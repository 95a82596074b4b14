"""The methods: each is a named combination of an embedder and a projection, and says what it can do."""

from typing import NamedTuple

from facetui.engine.embedders.registry import EMBEDDERS
from facetui.engine.recognition.projections.settings import DEFAULT_COMPONENTS


class Method(NamedTuple):
    embedder: str | None  # a key of EMBEDDERS; None for a user's own model
    projection: str = "cosine"  # a key of PROJECTIONS
    learns: bool = False  # how it compares two faces depends on the gallery
    components: int | None = None  # of the face space that it works in, if any, unless the user says
    is_classifier: bool = False
    """It has an output for each person. So it cannot compare two pictures, and needs no calibration."""
    stranger_rate: float = 0.05  # unless the user gives one


_COMBINATIONS = {
    "gradient": Method("gradients", "gradient", learns=True),
    "deep": Method("sface", "deep", learns=True, stranger_rate=0.01),
    "eigenfaces": Method("pixels", "eigenfaces", learns=True, components=DEFAULT_COMPONENTS),
    "ssd": Method("pixels", "centred"),
    "network": Method("pixels", "network", learns=True, components=DEFAULT_COMPONENTS, is_classifier=True),
    # The usual face space ends before the fine detail that tells people apart.
    "fisherfaces": Method("pixels", "fisherfaces", learns=True, components=200),
    "lbph": Method("lbp", "hellinger"),
}
_COMBINED = {method.embedder for method in _COMBINATIONS.values()}

METHODS = _COMBINATIONS | {name: Method(name) for name in EMBEDDERS if name not in _COMBINED}
"""Any other registered embedder is a method by its own name: the nearest enrolled face, by cosine."""

OWN_MODEL = Method(None)
