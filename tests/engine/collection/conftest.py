import numpy as np
import pytest

from facetui.engine.collection.table import FaceTable, Labels


@pytest.fixture(scope="session")
def crowd():
    """Faces of each person -> made-up embeddings about as telling as a network's, and whose they are."""

    def make(sizes, seed=0, noise=0.75, length=128):
        random = np.random.default_rng(seed)
        people = np.repeat(np.arange(len(sizes)), sizes)
        embeddings = random.normal(size=(len(sizes), length))[people]
        embeddings += noise * random.normal(size=embeddings.shape)
        return (embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)).astype(np.float32), people

    return make


@pytest.fixture(scope="session")
def table_of():
    """Embeddings -> a table with a photo for each face, unless `photos` says otherwise."""

    def make(embeddings, names=None, photos=None):
        rows = np.arange(len(embeddings))
        return FaceTable(
            None,
            [f"{row}.jpg" for row in rows],
            rows if photos is None else np.array(photos),
            rows + 1,
            np.zeros((len(rows), 4), int),
            embeddings,
            Labels.none(len(rows)).with_names(names or {}),
            lambda row: None,
        )

    return make
