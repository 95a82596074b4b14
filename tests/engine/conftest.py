import numpy as np
import pytest

from facetui.engine.core import weights
from facetui.engine.core.errors import FacetuiError


@pytest.fixture(scope="session")
def pretrained():
    """Skips a test that needs the real networks, where they are absent."""
    try:
        for each in weights.BUILT_IN:
            weights.require(each)
    except FacetuiError as error:
        pytest.skip(f"needs the pretrained weights: {error}")


@pytest.fixture
def onnx_file(tmp_path):
    """Writes a small graph from "x" to "y". A node is (operator, "inputs", output, attributes...)."""
    onnx = pytest.importorskip("onnx", reason="needs the extra facetui[deep]")
    helper = onnx.helper

    def write(nodes, shape, constants=None, dtype=np.float32, more_inputs=(), external=False):
        def described(name, dtype, shape):
            return helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
            )

        graph = helper.make_graph(
            [helper.make_node(op, ins.split(), [out], **dict(*rest)) for op, ins, out, *rest in nodes],
            "test",
            [described("x", dtype, shape), *(described(*each) for each in more_inputs)],
            [helper.make_empty_tensor_value_info("y")],
            [
                onnx.numpy_helper.from_array(np.asarray(value), name)
                for name, value in (constants or {}).items()
            ],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
        onnx.save(model, tmp_path / "net.onnx", save_as_external_data=external, size_threshold=0)
        return tmp_path / "net.onnx"

    return write
