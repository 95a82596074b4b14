"""The embedders by name. To add one, subclass `Embedder` in this package and give it a line here."""

from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

from facetui.engine.core.paths import resolve
from facetui.engine.embedders.settings import EmbedderSettings

if TYPE_CHECKING:
    from facetui.engine.embedders.interface import Embedder

PLUG_IN_GROUP = "facetui.embedders"
"""The group of entry points in which other packages offer theirs."""
ONNX_PREFIX, HUB_PREFIX, PYTHON_PREFIX = "onnx:", "hf:", "python:"
FILE_PREFIXES = (ONNX_PREFIX, HUB_PREFIX)


class Registered(NamedTuple):
    location: str  # it is imported on demand, so that listing the embedders does not load numpy
    in_colour: bool = False  # it sets `Embedder.colour`, and so YuNet is its usual detector


EMBEDDERS = {
    "pixels": Registered("facetui.engine.embedders.pixels:PixelEmbedder"),
    "gradients": Registered("facetui.engine.embedders.gradients:GradientEmbedder"),
    "lbp": Registered("facetui.engine.embedders.lbp:LbpEmbedder"),
    "sface": Registered("facetui.engine.embedders.networks:SFaceEmbedder", in_colour=True),
}


def open_registered(name: str, settings: EmbedderSettings) -> "Embedder":
    embedder: Embedder = resolve_name(EMBEDDERS[name].location)(settings)
    return embedder


def with_absolute_path(method: str) -> str:
    """A method's name, in a form that holds in any working directory."""
    if not method.startswith(ONNX_PREFIX):
        return method
    return ONNX_PREFIX + str(Path(resolve(method.removeprefix(ONNX_PREFIX))).absolute())


def plug_ins() -> dict[str, str]:
    """The installed plug-ins' names, each with its `module:object`. None of them is imported."""
    from importlib.metadata import entry_points

    return {each.name: f"{each.module}:{each.attr}" for each in entry_points(group=PLUG_IN_GROUP)}
