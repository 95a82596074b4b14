"""SFace (Zhong and others, 2021), the embedder of `deep`: a MobileNet that gives 128 numbers."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np

from facetui.engine.core import weights
from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.onnx_runtime import Session, require_runtime
from facetui.engine.detection.exposure import lightened
from facetui.engine.embedders.onnx_network import require_faces
from facetui.engine.embedders.sface_integers import use_integers

_INNER_FACE = np.s_[44:100:2, 30:82:2]  # from the brows to the lips
# A covered, blurred or turned face gives a short embedding, and is worth a second one from its mirror image.
_DOUBTFUL_NORM = 10


class SFace:
    """Maps aligned faces to embeddings, from any number of threads at once."""

    size = (112, 112)

    def __init__(self, provider: str = "cpu") -> None:
        path = weights.require(weights.SFACE)
        require_runtime(provider)
        # ONNX Runtime sets the network up while the first picture is read and searched.
        opener = ThreadPoolExecutor(1)
        self._session = opener.submit(_open, path, provider)
        opener.shutdown(wait=False)

    def __call__(self, faces: Pixels) -> Floats:
        """uint8 RGB (n, 112, 112, 3) -> float32 (n, 128), not normalised."""
        require_faces(faces, self.size)
        # Each face goes alone, so that its embedding cannot depend on the others.
        return np.concatenate([self._embed(face) for face in faces])

    def _embed(self, face: Pixels) -> Floats:
        face = lightened(face, face[_INNER_FACE])
        embedding = self._run(face)
        if np.linalg.norm(embedding) < _DOUBTFUL_NORM:
            return (embedding + self._run(face[:, ::-1])) / 2
        return embedding

    def _run(self, face: Pixels) -> Floats:
        return self._session.result().run(face.transpose(2, 0, 1)[None].astype(np.float32, order="C"))[0]


def _open(path: Path, provider: str) -> Session:
    if provider == "cpu":
        with suppress(FacetuiError):  # older releases of ONNX Runtime have no Max of uint8, and use floats
            return Session(path, provider, use_integers, weights.SFACE.sha256)
    return Session(path, provider)
