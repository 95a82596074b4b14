"""The usual ways to cluster face embeddings, each at the setting that did best over these sets."""

import sys

import numpy as np
from sklearn.cluster import DBSCAN

_DBSCAN_RADIUS, _WHISPERS_RADIUS = 0.5, 0.55  # cosine distances


def dbscan(embeddings: np.ndarray) -> np.ndarray:
    return np.asarray(DBSCAN(_DBSCAN_RADIUS, min_samples=1, metric="cosine").fit_predict(embeddings))


def chinese_whispers(embeddings: np.ndarray) -> np.ndarray:
    """dlib measures Euclidean distance, whose square between unit vectors is twice the cosine distance."""
    import dlib

    unit = embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)
    vectors = [dlib.vector(each) for each in unit.tolist()]
    return np.array(dlib.chinese_whispers_clustering(vectors, (2 * _WHISPERS_RADIUS) ** 0.5))


if __name__ == "__main__":
    print(dbscan(np.load(sys.argv[1])["embeddings"]).tolist())
