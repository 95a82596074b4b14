import numpy as np
import pytest

from facetui.engine.recognition.whitening import whitener


@pytest.mark.parametrize("size", [1, 48, 49, 301])
def test_the_whitener_is_the_inverse_of_the_cholesky_factor(size):
    rows = np.random.default_rng(size).normal(size=(size // 2 + 1, size))
    scatter = rows.T @ rows / size + 0.1 * np.eye(size)
    expected = np.linalg.inv(np.linalg.cholesky(scatter))
    assert np.allclose(whitener(scatter.astype(np.float32)), expected, atol=1e-4)
