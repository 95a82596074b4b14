import zipfile

import numpy as np
import pytest

import facetui


def score_file(tmp_path, text):
    (tmp_path / "scores.txt").write_text(text)
    return tmp_path / "scores.txt"


def embeddings_file(path, order=slice(None), noise=1.0, with_paths=True):
    random, labels = np.random.default_rng(0), np.arange(15).repeat(4)
    vectors = random.normal(size=(15, 8))[labels] + noise * random.normal(size=(60, 8))
    arrays = {"embeddings": vectors, "labels": np.array([f"p{each}" for each in labels])}
    arrays |= {"paths": np.array([f"p{n // 4}/{n % 4 + 1}.png" for n in range(60)])} if with_paths else {}
    np.savez(path, **{key: values[order] for key, values in arrays.items()})
    return path


def test_exported_repeats_stay_separate_probes(tmp_path):
    (ours,) = facetui.evaluate(
        "@sample", method="ssd", size="12x12", per_person=1, strangers=9, repeats=3
    ).results
    facetui.save_scores(ours, tmp_path / "scores.csv")
    (theirs,) = facetui.scores(tmp_path / "scores.csv").results
    assert theirs.counts == ours.counts
    assert all(theirs.figures[key] == ours.figures[key] for key in ("rank1", "eer", "hits_at_strangers_0.05"))


def test_scores_are_not_saved_over_the_file_that_they_came_from(tmp_path):
    facetui.save_scores(facetui.scores(embeddings_file(tmp_path / "a.npz")), path := tmp_path / "a.csv")
    path.write_text(content := path.read_text() + "lost.png,p1,p2,nan\n")
    with pytest.raises(facetui.FacetuiError, match="also an input"):
        facetui.save_scores(facetui.scores(path).results[0], path)
    assert path.read_text() == content


def test_results_are_read_inside_an_archive_whatever_their_names(tmp_path):
    plain = facetui.scores(embeddings_file(tmp_path / "a.npz"))
    facetui.save_scores(plain, tmp_path / "a.csv")
    with zipfile.ZipFile(tmp_path / "run.zip", "w") as archive:
        archive.write(tmp_path / "a.csv", "scores-dev")
        archive.write(tmp_path / "a.npz", "vectors")
    packed = facetui.scores([tmp_path / "run.zip/vectors", tmp_path / "run.zip/scores-dev"])
    assert [each.figures["eer"] for each in packed.results] == 2 * [plain.results[0].figures["eer"]]


@pytest.mark.parametrize("words", ["target nontarget", "Same Different", "mated non-mated", "y n"])
def test_scores_take_the_labels_that_pairs_do(tmp_path, words):
    one, two = words.split()
    path = score_file(tmp_path, f"label,score\n{one},0.9\n{two},0.2\n{two},0.1\n")
    assert facetui.scores(path).results[0].counts == {"genuine": 1, "impostor": 2}


def test_the_order_of_embeddings_changes_nothing_and_systems_are_paired(tmp_path):
    order = np.random.default_rng(1).permutation(60)
    files = [embeddings_file(tmp_path / "a.npz"), embeddings_file(tmp_path / "b.npz", order)]
    comparison = facetui.scores([*files, embeddings_file(tmp_path / "sharp.npz", order[::-1], 0.1)])
    first, shuffled, _ = comparison.results
    assert (first.figures, first.origin.fingerprint) == (shuffled.figures, shuffled.origin.fingerprint)
    assert [(each.best, each.other) for each in comparison.contests] == [("sharp", "a"), ("sharp", "b")]


def test_pairs_number_a_persons_embeddings_from_1_with_or_without_paths(tmp_path):
    pairs = score_file(tmp_path, "1 2\np0 1 2\np1 3 4\np0 3 p1 1\np1 2 p0 4\n")
    files = [embeddings_file(tmp_path / f"{each}.npz", with_paths=each) for each in (True, False)]
    named, unnamed = (each.trials for each in facetui.scores(files, pairs=pairs).results)
    assert named.impostor.probe.tolist() == unnamed.impostor.probe.tolist() == [2, 5]
    assert named.genuine.distance.tolist() == unnamed.genuine.distance.tolist()


def test_a_failed_extractors_stand_in_counts_and_a_leak_is_told(tmp_path):
    arrays = dict(np.load(embeddings_file(tmp_path / "a.npz", noise=0.01)))
    arrays["embeddings"][::2] = 1
    np.savez(tmp_path / "failing.npz", **arrays)
    (result,) = facetui.scores(tmp_path / "failing.npz", leave_one_out=True).results
    assert (result.counts["probes"], result.figures["rank1"]) == (60, 0.5)
    assert "flatter these figures: 60" in facetui.scores(tmp_path / "a.npz", test=tmp_path / "a.npz").notes[0]


def test_score_files_are_paired_and_fingerprinted_whatever_their_order(tmp_path):
    lines = ["a a a1 0.9", "b a a1 0.1", "a b b1 0.2", "b b b1 0.5"]
    for name, text in {"x": lines, "y": lines[::-1], "z": [*lines[:2], "a b b9 0.2", "b b b9 0.6"]}.items():
        (tmp_path / name).write_text("\n".join(text))
    comparison = facetui.scores([tmp_path / name for name in "xyz"], threshold=0.6)
    x, y, z = comparison.results
    assert x.origin.fingerprint == y.origin.fingerprint != z.origin.fingerprint
    assert [each.other for each in comparison.contests] == ["y"]
    assert "same named probes" in comparison.notes[0]
    assert [each.summary()["at_threshold"]["false_negatives"] for each in (x, z)] == [1, 0]


def test_exported_scores_give_the_same_figures(tmp_path):
    # Large enough that every probe passes for a face: a score file has no such verdict.
    (ours,) = facetui.evaluate("@sample", method="ssd", size="24x24", per_person=1, strangers=5).results
    facetui.save_scores(ours, tmp_path / "scores.csv")
    (theirs,) = facetui.scores(tmp_path / "scores.csv", threshold=-ours.model.thresholds.identify).results
    for key in ("rank1", "rank5", "eer", "auc", "hits_at_strangers_0.1", "precision", "strangers_let_in"):
        assert theirs.figures[key] == ours.figures[key]
    assert theirs.intervals["eer"] == pytest.approx(ours.intervals["eer"])
    assert theirs.catalogue.face(0).portrait().shape == (112, 92)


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


def test_a_test_set_with_the_enrolled_paths_or_vectors_is_counted(tmp_path):
    arrays = dict(np.load(enrolled := embeddings_file(tmp_path / "a.npz")))
    others = dict(np.load(embeddings_file(tmp_path / "b.npz", noise=0.5)))
    others["paths"] = np.array([path if n < 7 else f"new/{path}" for n, path in enumerate(others["paths"])])
    others["embeddings"][-5:] = 3 * arrays["embeddings"][-5:]
    np.savez(tmp_path / "b.npz", **others)
    assert "flatter these figures: 12" in facetui.scores(enrolled, test=tmp_path / "b.npz").notes[0]


def test_rows_without_paths_do_not_overlap_by_their_places(tmp_path):
    a, b = (embeddings_file(tmp_path / f"{n}.npz", noise=n, with_paths=False) for n in (1, 2))
    assert facetui.scores(a.rename(tmp_path / "no ending"), test=b).notes == []


def test_rows_of_zeros_match_nothing(tmp_path):
    arrays = dict(np.load(embeddings_file(tmp_path / "a.npz", noise=0.01)))
    arrays["embeddings"][:4] = 0
    np.savez(tmp_path / "a.npz", **arrays)
    (result,) = facetui.scores(tmp_path / "a.npz", leave_one_out=True).results
    assert result.figures["rank1"] == 56 / 60
    assert result.rankings.own_distance.max() == pytest.approx(1)


def test_strangers_without_a_threshold_get_no_verdicts(tmp_path, command):
    arguments = "scores", embeddings_file(tmp_path / "a.npz"), "--strangers", 3
    (result,) = command(*arguments, "--format", "json").json["results"]
    assert [result[key] for key in ("accuracy", "precision", "recall", "strangers_let_in")] == [None] * 4
    assert result["people"] == result["confusion"] == []
    assert {row["verdict"] for row in result["probes"]} == {None}
    assert result["rank1"] > 0
    assert result["open_set"]
    assert "Confusion" not in command(*arguments).out
    assert "Confusion" in command(*arguments, "--threshold", 0.3).out


def test_an_impostor_histogram_gives_the_figures_of_its_scores(tmp_path):
    random = np.random.default_rng(0)
    impostor = random.gamma(2, 8, 20_000).astype(int)
    files = {"gen": random.normal(110, 30, 300).clip(0).round(), "imp": impostor, "short": impostor[:400]}
    files |= {"counts": np.bincount(impostor), "sparse": np.bincount(impostor[:1500])}
    for name, values in files.items():
        np.savetxt(tmp_path / name, values, "%d")

    def result(name, **options):
        return facetui.scores([tmp_path / "gen", tmp_path / name], **options).results[0]

    assert result("counts").figures == result("imp").figures
    assert result("short").counts["impostor"] == 400
    with pytest.raises(facetui.FacetuiError, match="--no-histogram or --histogram"):
        result("sparse")
    assert result("sparse", histogram=True).counts["impostor"] == 1500
    assert result("sparse", histogram=False).counts["impostor"] == len(files["sparse"])


@pytest.mark.parametrize("order", [1, -1])
def test_candidate_lists_and_their_true_pairs_give_ranks(tmp_path, order):
    lists = "1 1 0.9\n1 2 0.5\n1 3 0.1\n2 1 0.6\n2 2 0.55\n2 3 0.2\n3 1 0.3\n4 1 0.2\n4 2 0.1\n"
    (tmp_path / "true.txt").write_text("1 1\n2 2\n3 3\n")
    (result,) = facetui.scores([score_file(tmp_path, lists), tmp_path / "true.txt"][::order]).results
    assert result.rankings.rank.tolist() == [1, 2, 3, 0]  # the third's own is not listed; the fourth has none
