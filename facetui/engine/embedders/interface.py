"""What every embedder offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from facetui.engine.alignment.aligners import ColourFormat
from facetui.engine.core.arrays import Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.embedders.settings import EmbedderSettings

Embeddings = NDArray[Any]
"""(faces, length), in any type of number. They are kept in memory and in model files, so narrow is good."""


class Embedder(ABC):
    """Maps faces to vectors. It learns nothing from a gallery, so a face is embedded once and for all."""

    colour: ColourFormat | None = None
    """The colour faces that it takes. None if it takes the grey ones, at the recipe's size."""
    weights_sha256: str | None = None
    """Of the file that holds its weights. A model records it, and refuses other weights."""
    is_thread_safe = True
    """If so, it may be called from several threads or forked processes at once."""
    is_worth_keeping = True
    """False if embedding a face again costs less than holding its embedding."""

    def __init__(self, settings: EmbedderSettings) -> None:
        self.settings = settings

    @abstractmethod
    def embed(self, faces: Pixels) -> Embeddings:
        """Grey (faces, height, width), or RGB (faces, height, width, 3) -> (faces, length).

        A face's embedding must not depend on the others in the stack.
        """


def require_one_length(batches: Sequence[Embeddings]) -> None:
    if len(lengths := sorted({each.shape[1] for each in batches})) > 1:
        raise FacetuiError(
            f"the method gave embeddings of {lengths[0]:,} numbers and of {lengths[-1]:,}; "
            "it must give one length for all faces, now as when the model was trained"
        )
