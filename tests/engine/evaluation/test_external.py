import numpy as np
import pytest

import facetui


def score_file(tmp_path, text):
    (tmp_path / "scores.txt").write_text(text)
    return tmp_path / "scores.txt"


def test_exported_scores_give_the_same_figures(tmp_path):
    (ours,) = facetui.evaluate("@sample", method="ssd", size="12x12", per_person=1, strangers=5).results
    facetui.save_scores(ours, tmp_path / "scores.csv")
    (theirs,) = facetui.scores(tmp_path / "scores.csv", threshold=-ours.model.thresholds.identify).results
    for key in ("rank1", "rank5", "eer", "auc", "hits_at_strangers_0.1", "precision", "strangers_let_in"):
        assert theirs.figures[key] == ours.figures[key]
    assert theirs.intervals["eer"] == pytest.approx(ours.intervals["eer"])
    assert theirs.catalogue.face(0).shape == (112, 92)


def test_thresholds_are_reported_as_scores(tmp_path):
    summary = facetui.scores(score_file(tmp_path, "1 2\n1 4\n1 5\n-1 1\n-1 3\n")).results[0].summary()
    assert (summary["eer"], summary["eer_threshold"]) == (pytest.approx(5 / 12), 3)
    assert summary["rank1"] is None
    assert summary["intervals"] == {}


def test_reversed_scores_are_refused_with_the_mend(tmp_path):
    path = score_file(tmp_path, "1 0.1\n1 0.2\n-1 0.8\n-1 0.9\n")
    with pytest.raises(facetui.FacetuiError, match=r"reversed.*add --lower-is-alike"):
        facetui.scores(path)
    assert facetui.scores(path, lower_is_alike=True).results[0].figures["eer"] == 0


def test_a_probe_that_lost_its_genuine_score_is_no_stranger(tmp_path):
    text = "a a a1 0.9\nb a a1 0.1\na b b1 0.2\nb b b1 nan\na b b2 0.7\nb b b2 0.6\na c c1 0.3\nb c c1 0.3\n"
    (result,) = facetui.scores(score_file(tmp_path, text)).results
    assert result.rankings.rank.tolist() == [1, 2, 0]


def test_embeddings_are_ranked_by_cosine_to_the_nearest(tmp_path):
    random = np.random.default_rng(0)
    labels = np.arange(15).repeat(4)
    vectors = (random.normal(size=(15, 8))[labels] + random.normal(size=(60, 8))) * random.uniform(
        1, 9, (60, 1)
    )
    np.savez(tmp_path / "deep.npz", embeddings=vectors, labels=labels)
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = (units @ units.T - 9 * np.eye(60)).argmax(axis=1)
    (result,) = facetui.scores(tmp_path / "deep.npz", leave_one_out=True).results
    assert 0.2 < result.figures["rank1"] == np.mean(labels[nearest] == labels) < 1
