import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

import facetui
from facetui.cli.main import run
from facetui.engine.core import weights
from facetui.engine.core.errors import FacetuiError

SAMPLE = Path(__file__).parents[1] / "sample_data"
HEAP_PEOPLE = (2, 5, 6, 7)


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Optimised graphs go to a folder of the run's own. Downloaded weights are still found."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface")))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def command(capsys):
    """Runs `facetui ARGUMENTS...` in this process."""

    def call(*arguments):
        capsys.readouterr()
        status = run([str(each) for each in arguments])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def sample_path():
    """(person, picture), both from 1 -> the path of a sample face."""
    return lambda person, picture: SAMPLE / "faces" / f"s{person}" / f"{picture}.png"


@pytest.fixture(scope="session")
def sample_arrays(sample_path):
    """(people, pictures) -> a stack of sample faces and their names."""

    def stack(people, pictures):
        chosen = [(person, picture) for person in people for picture in pictures]
        faces = np.array([Image.open(sample_path(*each)) for each in chosen])
        return faces, [f"s{person}" for person, _ in chosen]

    return stack


@pytest.fixture
def sample_folder(tmp_path, sample_path):
    """(people, pictures) -> a new data set of those sample faces."""

    def copy(people=range(1, 7), pictures=range(1, 5), name="faces"):
        for person in people:
            (tmp_path / name / f"s{person}").mkdir(parents=True)
            for picture in pictures:
                shutil.copy(sample_path(person, picture), tmp_path / name / f"s{person}")
        return tmp_path / name

    return copy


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


@pytest.fixture(scope="session")
def _scanned_heap(tmp_path_factory, sample_path):
    folder = tmp_path_factory.mktemp("heap") / "photos"
    folder.mkdir()
    for person in HEAP_PEOPLE:
        for picture in range(1, 6):
            shutil.copy(sample_path(person, picture), folder / f"IMG_{person:02}{picture:02}.png")
    facetui.scan(folder, folder.parent / "heap.faces", method="gradient")
    return folder.parent


@pytest.fixture
def heap(_scanned_heap, tmp_path, monkeypatch):
    """The working folder gets `photos`, five of each of four people, and their collection `heap.faces`.

    IMG_0502.png is picture 2 of s5. Faces 1 to 5 are the first person's, 6 to 10 the second's, and so on.
    """
    shutil.copytree(_scanned_heap, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect("heap.faces")) as database, database:
        places = [str(_scanned_heap), str(tmp_path)]
        database.execute("UPDATE photos SET path = CAST(replace(path, ?, ?) AS BLOB)", places)
    return tmp_path / "heap.faces"
