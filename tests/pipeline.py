"""Grey faces put through the engine's steps directly, with no pictures or aligner."""

import numpy as np

from facetui.engine.core.settings import Size
from facetui.engine.embedders.extraction import embed_all
from facetui.engine.embedders.faces import Faces
from facetui.engine.recognition.index import paired_distances
from facetui.engine.recognition.loading import open_embedder
from facetui.engine.recognition.projections.base import Training
from facetui.engine.recognition.recipe import Recipe


def embedded(recipe, pixels):
    """(..., height, width) -> Faces"""
    pixels = np.ascontiguousarray(pixels.reshape(-1, *pixels.shape[-2:]))
    return Faces.of_pixels(pixels, embed_all(open_embedder(recipe), pixels))


def training_on(people, method="gradient", **options):
    """`people` is (people, pictures, height, width)."""
    count, each, height, width = people.shape
    recipe = Recipe(method=method, size=Size(width, height), **options)
    return Training(recipe, embedded(recipe, people), np.repeat(np.arange(count), each))


def projected(matcher, pixels):
    return matcher.project(embedded(matcher.projection.recipe, pixels))


def distances(matcher, pixels):
    return matcher.search(projected(matcher, pixels))


def compared(matcher, first, second):
    return paired_distances(projected(matcher, first), projected(matcher, second))
