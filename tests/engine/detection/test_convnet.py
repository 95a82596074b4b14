import numpy as np

from facetui.engine.detection.convnet import (
    CONTRAST_FLOOR,
    POSE_UNITS,
    corrected,
    from_arrays,
    run,
    to_arrays,
)
from training.descent import untrained


def network():
    rng = np.random.default_rng(0)
    layers = untrained([(4, 2, 6), (3, 1, 7), (2, 2, 5)], rng)
    return [layer._replace(bias=rng.normal(0, 0.3, len(layer.bias)).astype(np.float32)) for layer in layers]


def run_slowly(layers, picture):
    maps = picture[:, :, None].astype(float)
    for depth, (weights, bias, stride) in enumerate(layers):
        side = len(weights)
        rows, columns = (range(0, length - side + 1, stride) for length in maps.shape[:2])
        responses = np.empty((len(rows), len(columns), len(bias)))
        for row, column in np.ndindex(len(rows), len(columns)):
            seen = maps[rows[row] :, columns[column] :][:side, :side]
            seen = (
                np.maximum(seen, 0) if depth else (seen - seen.mean()) / np.hypot(seen.std(), CONTRAST_FLOOR)
            )
            responses[row, column] = np.tensordot(seen, weights, 3) + bias
        maps = responses
    return maps


def test_all_windows_at_once_equal_one_at_a_time():
    pictures = np.random.default_rng(1).uniform(0, 255, (2, 23, 30)).astype(np.float32)
    pictures[1] = 250 + pictures[1] / 60  # bright and flat, where rounding does the most harm
    expected = [run_slowly(network(), picture) for picture in pictures]
    np.testing.assert_allclose(run(network(), pictures), expected, atol=2e-3)


def test_corrections_are_along_the_windows_own_axes():
    lying_down = np.array([[50, 60, 20, np.pi / 2]])
    correction = np.array([[0.5, 0.25, np.log(2), 0.1]]) / POSE_UNITS
    np.testing.assert_allclose(corrected(lying_down, correction), [[45, 70, 40, np.pi / 2 + 0.1]], atol=1e-5)


def test_a_network_survives_being_stored():
    for before, after in zip(network(), from_arrays("net", to_arrays("net", network())), strict=True):
        assert after.stride == before.stride
        np.testing.assert_allclose(after.weights, before.weights, atol=1e-3)
        np.testing.assert_allclose(after.bias, before.bias, atol=1e-3)
