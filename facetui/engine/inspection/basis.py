"""What a face space is made of."""

from dataclasses import dataclass
from typing import Any

from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.settings import Size
from facetui.engine.inspection.sheets import numbered
from facetui.engine.inspection.viewer import Viewer


@dataclass(frozen=True)
class Basis:
    size: Size
    components: int
    average: Pixels
    eigenfaces: list[Pixels]  # the first few
    mask: Pixels | None  # None if the recipe has none
    eigenvalues: Floats  # (components,), or empty for a .face file
    shares: Floats  # the same, as shares of the faces' whole variance

    @property
    def first(self) -> int:
        """The first eigenface's number: 1, as --components counts, but the course's 0 in a .face file."""
        return 1 if len(self.eigenvalues) else 0

    @property
    def cumulative(self) -> Floats:
        return self.shares.cumsum().clip(max=1)

    @property
    def pictures(self) -> dict[str, Pixels]:
        mask = {} if self.mask is None else {"mask": self.mask}
        return {"average": self.average, **mask, **numbered("eigenface", self.eigenfaces, self.first)}

    def to_json(self) -> dict[str, Any]:
        return {
            "size": str(self.size),
            "components": self.components,
            "mask": self.mask is not None,
            "eigenvalues": self.eigenvalues.tolist(),
            "variance": self.shares.tolist(),
            "cumulative_variance": self.cumulative.tolist(),
        }


def basis(viewer: Viewer, count: int) -> Basis:
    """With pictures of the first `count` eigenfaces, or of as many as there are."""
    space = viewer.space
    eigenfaces = [viewer.eigenface(index) for index in range(min(count, viewer.components))]
    shares = space.eigenvalues.astype(float) / (float(space.total_variance) or 1)
    return Basis(
        space.recipe.size,
        viewer.components,
        viewer.average(),
        eigenfaces,
        viewer.mask(),
        space.eigenvalues,
        shares,
    )
