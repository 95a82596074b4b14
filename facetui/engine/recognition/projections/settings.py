"""The projections' own settings. A field here is an option of every command, form and call that trains."""

from dataclasses import dataclass

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import MAX_COMPONENTS
from facetui.engine.core.settings import POSITIVE, SHARE, SWITCH, Settings, one_of, option, whole

DEFAULT_COMPONENTS = 50
_ON_COEFFICIENTS = ("eigenfaces", "network", "fisherfaces")
_EIGENFACES = ("eigenfaces",)
_NETWORK = ("network",)


@dataclass(frozen=True)
class ProjectionSettings(Settings):
    components: int | None = option(
        None,
        whole(1, MAX_COMPONENTS),
        f"Eigenfaces to keep; {DEFAULT_COMPONENTS} if unset.",
        _ON_COEFFICIENTS,
    )
    variance: float | None = option(
        None, SHARE, "Or keep enough eigenfaces for this share of the variance.", _ON_COEFFICIENTS
    )
    drop: int = option(0, whole(0, MAX_COMPONENTS), "Ignore this many leading eigenfaces.", _EIGENFACES)
    whiten: bool = option(False, SWITCH, "Give every coefficient unit variance.", _EIGENFACES)
    distance: str = option("mse", one_of(("mse", "cosine")), "How coefficients are compared.", _EIGENFACES)
    hidden: int | None = option(
        None, whole(1, 4096), "Hidden units; if unset 12, or more for many people.", _NETWORK
    )
    epochs: int = option(1500, whole(1, 1_000_000), "Passes over the training faces.", _NETWORK)
    learning_rate: float = option(0.1, POSITIVE, "The step of back-propagation.", _NETWORK)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.components is not None and self.variance is not None:
            raise FacetuiError("give --components or --variance, not both")
