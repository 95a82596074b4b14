import io
import zipfile

import numpy as np
import pytest

from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.embeddings import read_embeddings

VECTORS = np.arange(6.0).reshape(2, 3)


@pytest.mark.parametrize(
    "arrays",
    [
        {"embeddings": VECTORS, "labels": ["7", "8"]},
        {"X": VECTORS[:, None], "y": [[7], [8]]},
        {"features": np.asfortranarray(VECTORS), "names": [b"7", b"8"]},
        {"arr_0": VECTORS.astype(">f2"), "arr_1": [7.0, 8.0]},
    ],
)
def test_usual_names_and_types_give_the_same_embeddings(tmp_path, arrays):
    np.savez_compressed(tmp_path / "deep.npz", **arrays)
    found = read_embeddings(tmp_path / "deep.npz")
    assert (found.name, found.people, found.paths, found.vectors.dtype) == (
        "deep",
        ["7", "8"],
        None,
        np.float32,
    )
    assert np.array_equal(found.vectors, VECTORS)


def test_paths_are_found_beside_the_file(tmp_path):
    (tmp_path / "a.png").touch()
    np.savez(tmp_path / "deep.npz", embeddings=VECTORS, labels=[1, 2], paths=["a.png", "gone.png"])
    assert read_embeddings(tmp_path / "deep.npz").paths == [str(tmp_path / "a.png"), "gone.png"]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"embeddings": VECTORS}, "has 'embeddings' but no labels"),
        ({"embeddings": VECTORS, "labels": np.array(["a", "b"], object)}, "pickled"),
        ({"embeddings": VECTORS, "labels": ["a"]}, "2 embeddings need 2 labels"),
        ({"embeddings": VECTORS[0], "labels": ["a"]}, "shape"),
        ({"embeddings": [[1, 2], [1e300, 0]], "labels": ["a", "b"]}, "NaN or infinity, first row 1"),
    ],
)
def test_mistakes_are_named(tmp_path, arrays, message):
    np.savez(tmp_path / "deep.npz", **arrays)
    with pytest.raises(FacetuiError, match=message):
        read_embeddings(tmp_path / "deep.npz")


@pytest.mark.parametrize(("shape", "message"), [((10**9, 8), "limit"), ((10**6, 512), "than the file holds")])
def test_a_header_that_claims_too_much_is_refused(tmp_path, shape, message):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": shape})
    with zipfile.ZipFile(tmp_path / "deep.npz", "w") as archive:
        archive.writestr("embeddings.npy", header.getvalue())
        archive.writestr("labels.npy", header.getvalue())
    with pytest.raises(FacetuiError, match=message):
        read_embeddings(tmp_path / "deep.npz")
