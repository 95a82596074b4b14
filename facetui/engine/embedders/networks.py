"""The embedders that run on ONNX Runtime."""

from hashlib import file_digest
from pathlib import Path

from facetui.engine.alignment.aligners import ColourFormat
from facetui.engine.core import weights
from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.files import explained
from facetui.engine.core.settings import Size
from facetui.engine.embedders.interface import Embedder
from facetui.engine.embedders.onnx_network import OnnxNetwork
from facetui.engine.embedders.settings import EmbedderSettings
from facetui.engine.embedders.sface import SFace


class SFaceEmbedder(Embedder):
    colour = ColourFormat(Size(*SFace.size))
    weights_sha256 = weights.SFACE.sha256

    def __init__(self, settings: EmbedderSettings) -> None:
        super().__init__(settings)
        self._network = SFace(settings.provider)

    def embed(self, faces: Pixels) -> Floats:
        return self._network(faces)


class OnnxEmbedder(Embedder):
    def __init__(self, settings: EmbedderSettings, path: Path) -> None:
        super().__init__(settings)
        with explained("read", path), path.open("rb") as stream:
            self.weights_sha256 = file_digest(stream, "sha256").hexdigest()
        self._network = OnnxNetwork(
            path,
            size=settings.input_size,
            channels=settings.channels,
            scaling=settings.scaling,
            provider=settings.provider,
        )
        self.colour = ColourFormat(Size(*self._network.size), settings.align)

    def embed(self, faces: Pixels) -> Floats:
        return self._network(faces)
