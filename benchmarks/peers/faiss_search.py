"""A search of a flat faiss index, by one of its own vectors.

Usage: faiss_search.py INDEX ROW
"""

import sys
from pathlib import Path

import faiss
import numpy as np

TOP = 100


def write_index(embeddings: np.ndarray, path: Path) -> None:
    index = faiss.IndexFlatIP(embeddings.shape[1])
    index.add(embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True))
    faiss.write_index(index, str(path))


def main() -> None:
    index = faiss.read_index(sys.argv[1])
    similarities, rows = index.search(index.reconstruct(int(sys.argv[2]))[None], TOP)
    print(list(zip(rows[0].tolist(), similarities[0].tolist(), strict=True)))


if __name__ == "__main__":
    main()
