from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from facetui.engine.core.errors import FacetuiError
from facetui.engine.embedders.onnx_network import OnnxNetwork

FACES = np.random.default_rng(0).integers(0, 256, (3, 6, 4, 3), np.uint8)
PLANES = FACES.transpose(0, 3, 1, 2).astype(float)
FLATTEN = [("Flatten", "x", "y")]
NCHW = ["n", 3, 6, 4]


def rows(values):
    return values.reshape(3, -1)


@pytest.mark.parametrize(
    ("shape", "dtype", "expected"),
    [
        (NCHW, np.float32, PLANES / 127.5 - 1),
        ([2, 3, 6, 4], np.float32, PLANES / 127.5 - 1),
        (NCHW, np.float16, PLANES / 127.5 - 1),
        ([1, 6, 4, 3], np.float32, FACES / 127.5 - 1),
        ([None, 6, 4, 3], np.uint8, FACES),
        ([1, 1, 6, 4], np.float32, FACES @ [0.299, 0.587, 0.114] / 127.5 - 1),
    ],
)
def test_layout_size_batch_and_type_are_read_from_the_graph(onnx_file, shape, dtype, expected):
    network = OnnxNetwork(onnx_file(FLATTEN, shape, dtype=dtype))
    embeddings = network(FACES)
    assert network.size == (4, 6) and embeddings.dtype == np.float32
    assert np.allclose(embeddings, rows(expected), atol=1e-3)


def test_options_set_what_the_graph_cannot_tell(onnx_file):
    path = onnx_file(FLATTEN, ["n", 3, "h", "w"])
    assert OnnxNetwork(path).size == (112, 112)
    network = OnnxNetwork(path, size=(4, 6), channels="bgr", scaling="unit")
    assert np.allclose(network(FACES), rows(PLANES[:, ::-1] / 255))


@pytest.mark.parametrize(
    ("operator", "operand", "scaling"),
    [("Sub", 127.5, "raw"), ("Div", 255, "raw"), ("Mul", 1 / 128, "raw"), ("Mul", 0.5, "signed")],
)
def test_a_graph_that_scales_for_itself_gets_raw_pixels(onnx_file, operator, operand, scaling):
    path = onnx_file([(operator, "x k", "s"), ("Flatten", "s", "y")], NCHW, {"k": np.float32(operand)})
    assert OnnxNetwork(path).scaling == scaling


@pytest.mark.parametrize(
    ("nodes", "shape", "options", "message"),
    [
        (FLATTEN, [1, 72], {}, "input has the shape"),
        (FLATTEN, NCHW, {"size": (112, 112)}, "takes faces of 4x6"),
        (FLATTEN, NCHW, {"scaling": "odd"}, "choose from raw"),
        (FLATTEN, [1, 3, 8, 8], {}, r"\(n, 8, 8, 3\)"),
        ([("Relu", "x", "y")], NCHW, {}, r"shape \(1, 3, 6, 4\)"),
        ([("Log", "x", "l"), ("Flatten", "l", "y")], NCHW, {}, "NaN"),
    ],
)
def test_misfits_become_messages(onnx_file, nodes, shape, options, message):
    with pytest.raises(FacetuiError, match=message):
        OnnxNetwork(onnx_file(nodes, shape), **options)(FACES)


def test_threads_get_their_own_answers(onnx_file):
    network = OnnxNetwork(onnx_file(FLATTEN, NCHW), scaling="raw")
    with ThreadPoolExecutor(3) as pool:
        answers = np.concatenate(list(pool.map(network, list(FACES[:, None]) * 20)))
    assert np.array_equal(answers, np.tile(rows(PLANES), (20, 1)))
