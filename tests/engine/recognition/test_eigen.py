import numpy as np
import pytest

from facetui.engine.recognition.eigen import lanczos, leading_eigenpairs, pseudo_random

SIZE = 300
SPECTRA = {
    "falling": 1 / np.arange(1, SIZE + 1),
    "nearly flat": np.linspace(2, 1, SIZE),
    "all equal": np.ones(SIZE),
    "rank five": np.r_[5:0:-1, np.zeros(SIZE - 5)],
}


def matrix_with(values):
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(SIZE, SIZE))).Q
    return (rotation * values @ rotation.T).astype(np.float32)


@pytest.mark.parametrize("count", [1, 20, 200])
@pytest.mark.parametrize("spectrum", SPECTRA.values(), ids=SPECTRA)
def test_the_leading_pairs_are_found_up_to_the_rank(spectrum, count):
    matrix = matrix_with(spectrum)
    values, vectors = leading_eigenpairs(matrix, count)
    np.testing.assert_allclose(values, spectrum[spectrum > 0][:count], rtol=1e-3)
    np.testing.assert_allclose(vectors @ vectors.T, np.eye(len(values)), atol=1e-4)
    assert (np.linalg.norm(vectors @ matrix - values[:, None] * vectors, axis=1) < 2e-3 * values).all()


def test_a_zero_matrix_has_no_pairs():
    assert leading_eigenpairs(np.zeros((SIZE, SIZE), np.float32), 5).vectors.shape == (0, SIZE)


def test_iteration_ends_when_the_whole_space_has_been_searched():
    matrix = np.diag(np.arange(20, 0, -1, dtype=np.float32))
    values, _ = lanczos(lambda rows: rows @ matrix, pseudo_random(8, 20), 20, tolerance=0)
    np.testing.assert_allclose(values, matrix.diagonal(), rtol=1e-4)
