import numpy as np
import pytest

from facetui.engine.recognition import index
from facetui.engine.recognition.index import ComputedRows, Index, for_cosine, paired_distances


@pytest.mark.parametrize("block_values", [1, 70, 1 << 20])
def test_each_person_gets_their_nearest_face_however_blocks_split_them(monkeypatch, block_values):
    monkeypatch.setattr(index, "_BLOCK_VALUES", block_values)
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(5), [1, 17, 3, 1, 8])
    gallery, probes = (random.normal(size=(count, 10)).astype(np.float32) for count in (30, 4))
    expected = [
        [min(((face - probe) ** 2).sum() for face in gallery[labels == person]) for person in range(5)]
        for probe in probes
    ]
    for vectors in (gallery, ComputedRows(gallery.__getitem__)):
        np.testing.assert_allclose(Index(vectors, labels).distances(probes), expected, rtol=1e-5)
        np.testing.assert_array_equal(
            Index(vectors, labels).nearest_labels(probes), np.argmin(expected, axis=1)
        )


def test_long_vectors_are_at_exactly_zero_from_themselves():
    gallery = np.random.default_rng(0).normal(0, 100, (50, 4096)).astype(np.float32)
    distances = Index.of_rows(gallery).distances(gallery)
    np.testing.assert_array_equal(distances == 0, np.eye(50, dtype=bool))


def test_rescaled_vectors_are_one_less_their_cosine_apart():
    first, second = np.float32([[3, 0], [3, 0], [3, 0]]), np.float32([[5, 0], [0, 2], [-3, 4]])
    assert paired_distances(for_cosine(first), for_cosine(second)) == pytest.approx([0, 1, 1.6])
