"""A terminal workbench for face recognition experiments. docs/python.md describes these functions."""

from importlib import import_module

__version__ = "0.2.0"

TYPE_CHECKING = False  # importing typing would delay the command's handler for Ctrl-C
if TYPE_CHECKING:
    from typing import Any

    from facetui.api.detection import detect
    from facetui.api.experiments import dataset, evaluate, save_report, save_scores, scores, sweep
    from facetui.api.figures import save_figures
    from facetui.api.heaps import cluster, find
    from facetui.api.inspection import eigenfaces, explain, morph, reconstruct
    from facetui.api.labelling import label
    from facetui.api.models import enroll, forget, load, recognize, save, train, verify
    from facetui.api.networks import embed, weights
    from facetui.api.scanning import export, scan
    from facetui.engine.core.errors import FacetuiError, FacetuiWarning
    from facetui.engine.recognition.model import Model
    from facetui.engine.recognition.recipe import Recipe
    from facetui.engine.recognition.verdicts import Verdict

# Each name is imported when it is first used, so that `facetui --help` does not wait for numpy.
_HOMES = {
    "api.detection": "detect",
    "api.experiments": "dataset evaluate save_report save_scores scores sweep",
    "api.figures": "save_figures",
    "api.heaps": "cluster find",
    "api.inspection": "eigenfaces explain morph reconstruct",
    "api.labelling": "label",
    "api.models": "enroll forget load recognize save train verify",
    "api.networks": "embed weights",
    "api.scanning": "export scan",
    "engine.core.errors": "FacetuiError FacetuiWarning",
    "engine.recognition.model": "Model",
    "engine.recognition.recipe": "Recipe",
    "engine.recognition.verdicts": "Verdict",
}

__all__ = [
    "FacetuiError",
    "FacetuiWarning",
    "Model",
    "Recipe",
    "Verdict",
    "cluster",
    "dataset",
    "detect",
    "eigenfaces",
    "embed",
    "enroll",
    "evaluate",
    "explain",
    "export",
    "find",
    "forget",
    "label",
    "load",
    "morph",
    "recognize",
    "reconstruct",
    "save",
    "save_figures",
    "save_report",
    "save_scores",
    "scan",
    "scores",
    "sweep",
    "train",
    "verify",
    "weights",
]


def __getattr__(name: str) -> "Any":
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"facetui.{module}"), name)
    raise AttributeError(f"module 'facetui' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
