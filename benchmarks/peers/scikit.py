"""scikit-learn's scaler, whitened PCA and SVC, trained on one list and tested on another."""

import argparse
import time
from pathlib import Path

from PIL import Image
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.peers.pictures import load_rows
from benchmarks.peers.protocol import Answers, read_list, working_size


def recognize(kernel: str, components: int, train_list: Path, test_list: Path) -> Answers:
    """The distance is the best decision value, negated. `predict_seconds` covers prediction alone."""
    train, test = read_list(train_list), read_list(test_list)
    with Image.open(train.paths[0]) as first:
        size = working_size(*first.size)
    gallery = load_rows(train.paths, size)
    # Past the rank, whitening would blow up rounding noise.
    pca = PCA(min(components, len(gallery) - 1), whiten=True, random_state=0)
    model = make_pipeline(StandardScaler(), pca, SVC(kernel=kernel, C=1000)).fit(gallery, train.people)

    probes = load_rows(test.paths, size)
    start = time.perf_counter()
    people = model.predict(probes)
    seconds = time.perf_counter() - start
    decisions = model.decision_function(probes)
    best = decisions.max(axis=1) if decisions.ndim == 2 else abs(decisions)
    return Answers(people.tolist(), (-best).tolist(), seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernel", choices=("linear", "rbf"))
    parser.add_argument("components", type=int)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    given = parser.parse_args()
    print(recognize(given.kernel, given.components, given.train, given.test).to_json())


if __name__ == "__main__":
    main()
