"""Load a folder of person folders, fit scikit-learn's PCA and save it."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA

from benchmarks.peers.pictures import load_rows


def train(folder: Path, output: Path, components: int = 150, size: tuple[int, int] = (64, 64)) -> None:
    """Saves what recognition would need: the space, and each face's coefficients and person."""
    paths = sorted(folder.glob("*/*"))
    pca = PCA(components, random_state=0)
    coefficients = pca.fit_transform(load_rows(paths, size))
    np.savez(
        output,
        mean=pca.mean_,
        eigenfaces=pca.components_,
        eigenvalues=pca.explained_variance_,
        coefficients=coefficients,
        people=[path.parent.name for path in paths],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--components", type=int, default=150)
    parser.add_argument("--size", default="64x64", metavar="WxH")
    given = parser.parse_args()
    width, height = map(int, given.size.split("x"))
    train(given.folder, given.output, given.components, (width, height))


if __name__ == "__main__":
    main()
