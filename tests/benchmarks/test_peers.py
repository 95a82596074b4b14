import json
from pathlib import Path

import numpy as np
import pytest

from benchmarks.peers import scikit, scikit_pca

SAMPLE = Path(__file__).parents[2] / "sample_data" / "faces"
PEOPLE = ["s1", "s2", "s10"]


@pytest.fixture
def lists(tmp_path):
    for name, pictures in ("train", range(1, 9)), ("test", [9]):
        lines = (f"{SAMPLE / person}/{picture}.png;{person}\n" for person in PEOPLE for picture in pictures)
        (tmp_path / name).write_text("".join(lines), encoding="utf-8")
    return tmp_path / "train", tmp_path / "test"


@pytest.mark.parametrize("method", ["eigen", "fisher", "lbph"])
def test_opencv_names_each_probe(lists, method):
    pytest.importorskip("cv2")
    from benchmarks.peers import opencv

    assert json.loads(opencv.recognize(method, *lists).to_json())["people"] == PEOPLE


def test_scikit_learn_names_each_probe(lists):
    assert json.loads(scikit.recognize("linear", 50, *lists).to_json())["people"] == PEOPLE


def test_the_pca_script_saves_a_space_and_every_faces_coefficients(tmp_path):
    scikit_pca.train(SAMPLE, tmp_path / "space.npz", 5, (8, 6))
    with np.load(tmp_path / "space.npz") as saved:
        assert (saved["eigenfaces"].shape, saved["coefficients"].shape) == ((5, 48), (400, 5))
