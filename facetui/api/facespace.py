"""A model's face space, explored by hand: faces made from coefficients, quickly enough to follow a key."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.data.saving import save_animation, save_image
from facetui.engine.inspection.morphing import blend
from facetui.engine.inspection.sheets import sheet
from facetui.engine.inspection.viewer import Framed, Viewer
from facetui.engine.recognition.model import Model

__all__ = ["Framed", "Viewer", "mixed", "rebuilt", "residual_mse", "save_eigenfaces", "save_face"]

_ON_A_SHEET = 24  # pictures


def rebuilt(model: Model, face: Pixels) -> tuple[Pixels, int]:
    """A face of any size as the model's eigenfaces give it back, and how many of those there are."""
    viewer = Viewer.of(model).at_aspect(face.shape[1] / face.shape[0])
    framed = np.asarray(Image.fromarray(face).resize(viewer.space.recipe.size))
    return viewer.face(viewer.coefficients(framed)), viewer.components


def mixed(
    viewer: Viewer, first: Framed, second: Framed, *, at: float, components: int, axis: int, weight: float
) -> Floats:
    """The coefficients of a blend of two faces, cut to its first `components`.

    Eigenface `axis` is then added, `weight` standard deviations of it, even if it lies beyond the cut.
    """
    coefficients = blend(viewer.coefficients(first), viewer.coefficients(second), at)
    coefficients[components:] = 0
    coefficients[axis] += weight * np.sqrt(viewer.space.eigenvalues[axis])
    return coefficients


def residual_mse(viewer: Viewer, face: Framed, coefficients: Floats) -> float:
    residual = viewer.space.centre(face[None])[0] - coefficients @ viewer.space.eigenfaces
    return float(np.mean(residual**2))


def save_eigenfaces(viewer: Viewer, path: str) -> None:
    """One picture of the average face and the leading eigenfaces."""
    leading = map(viewer.eigenface, range(min(viewer.components, _ON_A_SHEET - 1)))
    save_image(sheet([viewer.average(), *leading]), path)


def save_face(viewer: Viewer, still: Floats, frames: Sequence[Floats], path: str) -> None:
    """The face with the coefficients `still`; or in a .gif, the `frames` played forwards and back."""
    if Path(path).suffix.lower() == ".gif":
        save_animation([viewer.face(each) for each in [*frames, *frames[-2:0:-1]]], path)
    else:
        save_image(viewer.face(still), path)
