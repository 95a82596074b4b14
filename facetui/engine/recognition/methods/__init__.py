"""The recognisers. To add one, write its module and give it a line here."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facetui.engine.recognition.methods.base import Method

# Module name: class name. They are imported on demand, so that listing them does not load numpy.
METHODS = {
    "gradient": "Gradient",
    "eigenfaces": "Eigenfaces",
    "ssd": "Ssd",
    "network": "Network",
    "fisherfaces": "Fisherfaces",
    "lbph": "Lbph",
}


def method_class(name: str) -> "type[Method]":
    found: type[Method] = getattr(import_module(f"{__name__}.{name}"), METHODS[name])
    return found
