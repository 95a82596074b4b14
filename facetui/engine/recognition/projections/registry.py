"""The projections by name, and fitting the one that a recipe asks for."""

from pkgutil import resolve_name

from facetui.engine.core.errors import FacetuiError
from facetui.engine.recognition.projections.base import Fit, Projection, Training
from facetui.engine.recognition.recipe import Recipe

# They are imported on demand, since a model needs only one.
PROJECTIONS = {
    "centred": "facetui.engine.recognition.projections.fixed:Centred",
    "cosine": "facetui.engine.recognition.projections.fixed:Cosine",
    "deep": "facetui.engine.recognition.projections.deep:Deep",
    "eigenfaces": "facetui.engine.recognition.projections.eigenfaces:Eigenfaces",
    "fisherfaces": "facetui.engine.recognition.projections.fisherfaces:Fisherfaces",
    "gradient": "facetui.engine.recognition.projections.gradient:Gradient",
    "hellinger": "facetui.engine.recognition.projections.fixed:Hellinger",
    "network": "facetui.engine.recognition.projections.network:Network",
}


def projection_class(recipe: Recipe) -> type[Projection]:
    found: type[Projection] = resolve_name(PROJECTIONS[recipe.traits.projection])
    return found


def fit_projection(training: Training) -> Fit:
    return _suited_class(training).fit(training)


def fit_for_pairs(training: Training) -> Projection:
    return _suited_class(training).fit_for_pairs(training)


def _suited_class(training: Training) -> type[Projection]:
    projection = projection_class(training.recipe)
    if obstacle := projection.obstacle(training):
        raise FacetuiError(obstacle)
    return projection
