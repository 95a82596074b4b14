"""Users' own models: a network's file, a Python function, or an installed plug-in."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetui.engine.alignment.aligners import ColourFormat
from facetui.engine.core.arrays import Floats, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import MAX_EMBEDDING_LENGTH
from facetui.engine.core.paths import resolve
from facetui.engine.embedders.interface import Embedder
from facetui.engine.embedders.registry import HUB_PREFIX, ONNX_PREFIX, PYTHON_PREFIX, plug_ins
from facetui.engine.embedders.scaling import USUAL_SIZE, scaled
from facetui.engine.embedders.settings import EmbedderSettings, parse_keywords


def open_own_model(name: str, settings: EmbedderSettings, function: Callable[..., Any] | None) -> Embedder:
    """The model that `--method` names. `function` is the model itself, if a program passed it."""
    if name.startswith((ONNX_PREFIX, HUB_PREFIX)):
        from facetui.engine.core.weights import HubFile, require
        from facetui.engine.embedders.networks import OnnxEmbedder

        if name.startswith(HUB_PREFIX):
            return OnnxEmbedder(settings, require(HubFile.parse(name)))
        if not (file := Path(resolve(name.removeprefix(ONNX_PREFIX)))).exists():
            raise FacetuiError(
                f"cannot read {file}: it is not there; say where it is with --method onnx:FILE"
            )
        return OnnxEmbedder(settings, file)
    return FunctionEmbedder(settings, name, function or _imported(name))


class FunctionEmbedder(Embedder):
    """A function from uint8 RGB faces to embeddings, or a class whose instances are such functions.

    It may have an `input_size`, (width, height). The user's keywords go to the function, or to the class.
    """

    is_thread_safe = False  # so it is called only from the thread that called facetui

    def __init__(self, settings: EmbedderSettings, name: str, function: Callable[..., Any]) -> None:
        super().__init__(settings)
        self._name, self._function = name, function
        self._keywords = parse_keywords(settings.keywords) if settings.keywords else {}
        if isinstance(function, type):
            self._function, self._keywords = self._called(), {}
        size = settings.input_size or getattr(self._function, "input_size", None) or USUAL_SIZE
        checked = EmbedderSettings(input_size=size).input_size  # as the option would be
        assert checked is not None
        self.colour = ColourFormat(checked, settings.align)

    def embed(self, faces: Pixels) -> Floats:
        values: NDArray[Any] = (
            faces if self.settings.scaling is None else scaled(faces, self.settings.scaling)
        )
        # A copy, so that the function may do as it likes with it.
        values = np.array(values[..., ::-1] if self.settings.channels == "bgr" else values, order="C")
        return self._checked(self._called(values), len(faces))

    def _called(self, *arguments: Any) -> Any:
        try:
            return self._function(*arguments, **self._keywords)
        except (Exception, SystemExit) as error:
            raise FacetuiError(f"{self._name} raised {_described(error)}") from error

    def _checked(self, answer: Any, count: int) -> Floats:
        wanted = f"for {count} faces it must return numbers of shape ({count}, length)"
        try:
            if hasattr(answer, "detach"):  # a PyTorch tensor, perhaps on a GPU or with a gradient
                answer = answer.detach().float().cpu()
            values = np.asarray(answer)
        except Exception as error:
            raise FacetuiError(f"{self._name} returned no array ({_described(error)}); {wanted}") from error
        if values.dtype.kind not in "buif":
            raise FacetuiError(f"{self._name} returned {type(answer).__name__}; {wanted}")
        # A network's pooled maps, (faces, length, 1, 1), will do; so will (length,) for a single face.
        rows = values[None] if values.ndim == 1 and count == 1 else values
        lengths = [side for side in rows.shape[1:] if side != 1]
        if rows.shape[:1] != (count,) or len(lengths) != 1 or not 0 < lengths[0] <= MAX_EMBEDDING_LENGTH:
            raise FacetuiError(
                f"{self._name} returned the shape {values.shape}; {wanted}, with a length from 2 to "
                f"{MAX_EMBEDDING_LENGTH:,}"
            )
        with np.errstate(over="ignore"):
            embeddings = rows.reshape(count, -1).astype(np.float32)
            is_finite = np.isfinite(np.vecdot(embeddings, embeddings)).all()
        if not is_finite:
            raise FacetuiError(f"{self._name} returned NaN, infinite or huge values; check its --scaling")
        return embeddings


def _imported(name: str) -> Callable[..., Any]:
    if name.startswith(PYTHON_PREFIX):
        location = name.removeprefix(PYTHON_PREFIX)
        if location.count(":") != 1 or "/" in location or location.partition(":")[0].endswith(".py"):
            raise FacetuiError(
                f"write {name} as python:MODULE:FUNCTION, such as python:mine:embed for mine.py"
            )
        # The user's module is most often in the working directory, where an installed command does not look.
        if (here := os.fspath(Path.cwd())) not in sys.path:
            sys.path.append(here)
    else:
        location = plug_ins()[name]
    try:
        function: Callable[..., Any] = resolve_name(location)
    except (Exception, SystemExit) as error:
        raise FacetuiError(f"cannot import {name}: {_described(error)}") from error
    if not callable(function):
        raise FacetuiError(f"{name} is a {type(function).__name__}; name a function or a class")
    return function


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}".removesuffix(": ")
