import os
import subprocess
import sys

import numpy as np
import pytest

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.onnx_rewrites import expand_prelus
from facetui.engine.core.onnx_runtime import Session, read_graph

IDENTITY = [("Identity", "x", "y")]


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("slope_shape", [(4, 1, 1), (1, 4, 1, 1), (1,), (4,), (4, 4, 4)])
def test_prelu_keeps_its_values_and_is_expanded_only_with_a_slope_for_each_channel(onnx_file, slope_shape):
    kernels, slopes, x = normal(4, 3, 1, 1), 2 * normal(*slope_shape), normal(2, 3, 4, 4)
    path = onnx_file([("Conv", "x w", "c"), ("PRelu", "c a", "y")], x.shape, {"w": kernels, "a": slopes})
    maps = np.einsum("oi,nihw->nohw", kernels[:, :, 0, 0], x)
    assert np.allclose(Session(path).run(x)[0], np.where(maps > 0, maps, slopes * maps), atol=1e-5)
    graph = read_graph(path)
    expand_prelus(graph)
    assert all(node.op_type != "PRelu" for node in graph.nodes) == (slope_shape[-3:] == (4, 1, 1))


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("length", [8, 7, 3])
def test_weights_quantised_in_blocks_are_expanded(onnx_file, axis, length):
    levels = (40 * normal(length, length)).clip(-128, 127).astype(np.int8)
    shape = [length, length]
    shape[axis] = -(-length // 4)
    scales, zeros = normal(*shape), (9 * normal(*shape)).astype(np.int8)
    nodes = [("DequantizeLinear", "q s z", "w", {"axis": axis, "block_size": 4}), ("Add", "x w", "y")]
    path = onnx_file(nodes, [1], {"q": levels, "s": scales, "z": zeros})
    block = np.arange(length) // 4
    expected = (levels.astype(float) - zeros.take(block, axis)) * scales.take(block, axis)
    assert np.allclose(Session(path).run(np.zeros(1, np.float32))[0], expected)


def test_weights_listed_as_inputs_are_no_inputs(onnx_file):
    listed = [("w", np.float32, [2]), ("unused", np.float32, [2])]
    path = onnx_file([("Add", "x w", "y")], [2], {"w": np.float32([1, 2])}, more_inputs=listed)
    assert Session(path).run(np.ones(2, np.float32))[0].tolist() == [2, 3]


def test_weights_in_a_file_beside_the_graph_are_found(onnx_file):
    path = onnx_file([("Add", "x w", "y")], [2], {"w": np.float32([1, 2])}, external=True)
    assert Session(path).run(np.ones(2, np.float32))[0].tolist() == [2, 3]


def test_a_second_input_is_refused(onnx_file):
    with pytest.raises(FacetuiError, match=r"one input.* x, mask"):
        Session(onnx_file([("Add", "x mask", "y")], [2], more_inputs=[("mask", np.float32, [2])]))


@pytest.mark.parametrize("content", [b"", b"version https://git-lfs.github.com/spec/v1\n", b"PK\3\4" * 9])
def test_other_files_are_refused(onnx_file, content):
    path = onnx_file(IDENTITY, [1])
    path.write_bytes(content)
    with pytest.raises(FacetuiError, match="not an ONNX file"):
        Session(path)


def test_failures_are_one_line_and_nothing_is_printed(onnx_file, capfd):
    with pytest.raises(FacetuiError, match=r"^ONNX Runtime cannot open [^\n]*Nonsense[^\n]*$"):
        Session(onnx_file([("Nonsense", "x", "y")], [1]))
    with pytest.raises(FacetuiError, match=r"^[^\n]*shape \(3,\)[^\n]*$"):
        Session(onnx_file(IDENTITY, [1])).run(normal(3))
    assert capfd.readouterr() == ("", "")


def test_an_absent_provider_is_not_replaced_by_the_cpu(onnx_file, monkeypatch):
    path = onnx_file(IDENTITY, [1])
    Session(path)
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(FacetuiError, match="onnxruntime-gpu"):
        Session(path, "cuda")
    with pytest.raises(FacetuiError, match="choose from cpu, cuda, coreml"):
        Session(path, "tpu")


def test_a_missing_library_names_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(FacetuiError, match=r"facetui\[deep\]"):
        Session(tmp_path / "net.onnx")


def test_telemetry_is_off_before_the_runtime_loads_and_the_slow_import_is_avoided(onnx_file):
    script = f"""
import os, pathlib, sys
class Guard:
    def find_spec(self, name, *_):
        if name == "onnxruntime" and os.environ.get("ORT_DISABLE_TELEMETRY") != "1":
            sys.exit("telemetry is on")
sys.meta_path.insert(0, Guard())
from facetui.engine.core.onnx_runtime import Session
Session(pathlib.Path({str(onnx_file(IDENTITY, [1]))!r}))
assert "onnxruntime" in sys.modules and "onnx" not in sys.modules
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
