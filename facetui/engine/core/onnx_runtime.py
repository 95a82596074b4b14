"""ONNX files, opened in ONNX Runtime."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from facetui.engine.core.errors import FacetuiError, MissingExtraError
from facetui.engine.core.files import explained
from facetui.engine.core.graph_cache import cached_graph
from facetui.engine.core.onnx_graph import Graph
from facetui.engine.core.onnx_rewrites import expand_prelus, fold_weights
from facetui.engine.core.parallel import forbid_forking

PROVIDERS = {
    "cpu": "CPUExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "coreml": "CoreMLExecutionProvider",
}
_MENDS = {
    "cuda": "install onnxruntime-gpu in place of onnxruntime, with the CUDA and cuDNN that it needs",
    "coreml": "it needs macOS",
}
_MAX_BYTES = 2**31  # protobuf's limit
_FATAL_ONLY = 4  # errors are raised as well as logged


def read_graph(path: Path) -> Graph:
    try:
        with explained("read", path):
            if path.stat().st_size >= _MAX_BYTES:
                raise ValueError("it is too large to be an ONNX file")
            return Graph(path.read_bytes())
    except ValueError as error:
        raise FacetuiError(f"cannot use {path}: {error}; download or export it again") from error


class Session:
    """A network with one input. A call runs on the caller's thread alone, so call it from one for each core.

    `prepare` may edit the graph before it is opened. With `weights_sha256`, the file is known to have that
    hash and `prepare` to depend on nothing else, so the result is cached.
    """

    def __init__(
        self,
        path: Path,
        provider: str = "cpu",
        prepare: Callable[[Graph], None] | None = None,
        weights_sha256: str | None = None,
    ) -> None:
        self.path = path
        runtime = require_runtime(provider)
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(path.absolute().parent)
        )
        rewrite = partial(_rewritten, path, provider, prepare)
        try:
            if weights_sha256 and prepare and provider == "cpu":
                graph = cached_graph(weights_sha256, prepare.__module__, rewrite)
            else:
                graph = rewrite()
            self._session = runtime.InferenceSession(
                graph, options, providers=[PROVIDERS[provider]], enable_fallback=False
            )
        except FacetuiError:
            raise
        except Exception as error:  # ONNX Runtime's exceptions have no common base
            raise FacetuiError(f"ONNX Runtime cannot open {path}: {_one_line(error)}") from error
        if self._session.get_providers()[0] != PROVIDERS[provider]:  # it is built in, but failed to start
            raise _unavailable(provider)
        [self.input] = self._session.get_inputs()
        self.outputs = self._session.get_outputs()

    def run(self, values: NDArray[Any], outputs: list[str] | None = None) -> list[NDArray[Any]]:
        """The named outputs, or all of them."""
        try:
            return list(self._session.run(outputs, {self.input.name: values}))
        except Exception as error:
            raise FacetuiError(
                f"{self.path} failed on an input of shape {values.shape}: {_one_line(error)}"
            ) from error


def _rewritten(path: Path, provider: str, prepare: Callable[[Graph], None] | None) -> bytes:
    graph = read_graph(path)
    if len(graph.inputs) != 1:
        names = ", ".join(each.name for each in graph.inputs) or "none"
        raise FacetuiError(f"cannot use {path}: it must have one input, the picture, but has {names}")
    if prepare:
        prepare(graph)
    fold_weights(graph)
    if provider == "cpu":
        expand_prelus(graph)
    return graph.serialize()


def require_runtime(provider: str = "cpu") -> Any:
    """The module, once it is known to have the provider."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads
    try:
        import onnxruntime
    except ImportError:
        raise MissingExtraError("deep", "onnxruntime") from None
    onnxruntime.disable_telemetry_events()  # in case the program around facetui loaded it first
    forbid_forking()
    if provider not in PROVIDERS:
        raise FacetuiError(f"there is no provider {provider!r}; choose from {', '.join(PROVIDERS)}")
    if PROVIDERS[provider] not in onnxruntime.get_available_providers():
        raise _unavailable(provider)
    return onnxruntime


def _unavailable(provider: str) -> FacetuiError:
    return FacetuiError(f"ONNX Runtime cannot use {provider} here; {_MENDS[provider]}. Or choose cpu")


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
