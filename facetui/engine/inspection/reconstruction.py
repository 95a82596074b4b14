"""A face rebuilt from its coefficients, and what they leave out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.embedders.faces import Faces
from facetui.engine.inspection.viewer import Framed, Viewer

_RESIDUAL_GAIN = 2  # fixed, so that a good reconstruction leaves a faint residual


class Rebuilt(NamedTuple):
    components: int
    picture: Pixels
    mse: float  # over pixels, in the units of the normalised face


@dataclass(frozen=True)
class Reconstruction:
    original: Pixels
    prepared: Pixels  # normalised, and masked if the recipe says so: what is projected
    masked: bool
    steps: list[Rebuilt]  # by rising number of components
    residual: Pixels  # `prepared` less the last step at twice its contrast; mid-grey is no difference
    coefficients: Floats  # (components,), all of them
    mse: float  # with all of them
    is_face: bool | None  # None with neither a model nor a maximum MSE

    @property
    def pictures(self) -> dict[str, Pixels]:
        digits = len(str(self.steps[-1].components))
        return {
            "original": self.original,
            "masked" if self.masked else "normalised": self.prepared,
            **{f"reconstruction_{step.components:0{digits}}": step.picture for step in self.steps},
            "residual": self.residual,
        }

    def to_json(self) -> dict[str, Any]:
        return {
            "is_face": self.is_face,
            "mse": self.mse,
            "reconstructions": [{"components": step.components, "mse": step.mse} for step in self.steps],
            "coefficients": self.coefficients.tolist(),
        }


def reconstruction(
    viewer: Viewer, face: Framed, counts: Sequence[int] = (), max_mse: float | None = None
) -> Reconstruction:
    """Rebuild a face from each count of leading eigenfaces; by default, and at most, from all of them.

    The verdict always uses all of them. It is the model's own test unless `max_mse` is given.
    """
    space, coefficients = viewer.space, viewer.coefficients(face)
    prepared = space.centre(face[None])[0] + space.mean
    steps = []
    for count in sorted({min(count, viewer.components) for count in counts or [viewer.components]}):
        rebuilt = space.reconstruct(coefficients[:count])
        rest = prepared - rebuilt
        steps.append(Rebuilt(count, viewer.picture(rebuilt), float(np.mean(np.square(rest, dtype=float)))))
    contrast = _RESIDUAL_GAIN * 255 / (float(np.ptp(prepared)) or 1)
    mse = float(space.residual(face[None])[0])
    return Reconstruction(
        viewer.shown(face),
        viewer.picture(prepared),
        space.recipe.mask,
        steps,
        viewer.shown(128 + contrast * rest),
        coefficients,
        mse,
        _model_verdict(viewer, face) if max_mse is None else mse <= max_mse,
    )


def _model_verdict(viewer: Viewer, face: Framed) -> bool | None:
    if viewer.model is None:
        return None
    return bool(viewer.model.face_test.passes(Faces.of_pixels(np.asarray(face, np.uint8)[None]))[0])
