"""Files of embeddings as methods."""

import numpy as np
import pytest
from PIL import Image

import facetui


@pytest.fixture
def data(sample_folder, tmp_path, monkeypatch):
    """The folder `faces`, and a function that saves its pixels as embeddings, in another order."""
    monkeypatch.chdir(tmp_path)
    files = sorted(sample_folder(range(1, 9)).glob("*/*.png"), reverse=True)
    vectors = np.array([np.asarray(Image.open(file), float)[::8, ::8].ravel() - 110 for file in files])

    def save(path_of=str, rows=slice(None), **more):
        paths = np.array([path_of(file.relative_to(tmp_path)) for file in files])
        np.savez("mine.npz", embeddings=vectors[rows], paths=paths[rows], **more)
        return [file.parent.name for file in files]

    save(labels=save())
    return save


@pytest.mark.parametrize(
    "path_of", [str, lambda path: f"/elsewhere/{path}", lambda path: "C:\\" + "\\".join(path.parts)]
)
def test_they_meet_the_methods_splits_wherever_they_were_made(path_of, data):
    [alone] = facetui.scores("mine.npz", per_person=1, repeats=2).results
    data(path_of)
    results = facetui.evaluate("faces", method="gradient,mine.npz", per_person=1, repeats=2)
    ours, theirs = results.results
    assert np.array_equal(ours.rankings.probe, theirs.rankings.probe) and len(results.contests) == 1
    assert theirs.label == "mine" and theirs.trials.genuine.distance == pytest.approx(
        alone.trials.genuine.distance
    )


def test_a_file_with_labels_is_its_own_data_set(data, command):
    text = command("evaluate", "mine.npz", "--method", "lbph", "--brief").out
    assert "TAR at FAR" in text and "lbph" in text and "mine" in text.partition("rank-1")[2]
    assert "facetui scores" in command("evaluate", "mine.npz").err


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"rows": slice(1, None)}, {}, "no embedding of faces/s8/4.png"),
        ({"path_of": lambda path: path.name}, {}, "do not tell which row"),
        ({}, {"degrade": "blur"}, "cannot be degraded"),
    ],
)
def test_a_file_that_does_not_fit_says_why(change, options, message, data):
    data(**change)
    with pytest.raises(facetui.FacetuiError, match=message):
        facetui.evaluate("faces", method="mine.npz", **options)


def test_each_threshold_means_what_it_does_for_a_method(data):
    [result] = facetui.evaluate("faces", method="mine.npz", threshold=0.2, verify_threshold=0.3).results
    assert set(result.rankings.threshold) == {0.2} and result.summary()["at_threshold"]["threshold"] == 0.3
