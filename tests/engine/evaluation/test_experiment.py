import shutil

import numpy as np
import pytest

import facetui
from facetui.engine.evaluation import sweep as sweeping

SMALL = {"method": "eigenfaces", "size": "16x16"}


def pairs_file(path, folds, people, pictures=6):
    """Each fold has its own people."""
    lines = []
    for group in np.array_split(np.arange(1, people + 1), folds):
        numbers = [(a, b) for a in range(1, pictures) for b in (a + 1,)]
        lines += [f"s{person} {a} {b}" for person in group for a, b in numbers]
        others = zip(group, np.roll(group, 1), strict=True)
        lines += [f"s{person} {a} s{other} {b}" for person, other in others for a, b in numbers]
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="module")
def shuffled(tmp_path_factory, sample_path):
    """20 people's pictures, dealt at random to 20 names."""
    root = tmp_path_factory.mktemp("shuffled")
    pictures = [sample_path(person, picture) for person in range(1, 21) for picture in range(1, 11)]
    for place, source in enumerate(np.random.default_rng(1).permutation(pictures)):
        for folder in ("all", "train" if place % 10 < 5 else "test"):
            (root / folder / f"s{place // 10 + 1}").mkdir(parents=True, exist_ok=True)
            shutil.copy(source, root / folder / f"s{place // 10 + 1}" / f"{place % 10 + 1}.png")
    return root


@pytest.mark.parametrize(
    "protocol",
    [
        {},
        {"folds": 3},
        {"per_person": 3, "repeats": 2},
        {"enroll_pictures": (1, 3, 4)},
        {"strangers": 3},
        {"test": "test"},
        {"leave_one_out": True, **SMALL},
    ],
    ids=str,
)
def test_shuffled_names_score_at_chance(shuffled, protocol):
    if "test" in protocol:
        (result,) = facetui.evaluate(shuffled / "train", test=shuffled / "test").results
    else:
        (result,) = facetui.evaluate(shuffled / "all", **protocol).results
    assert result.figures["rank1"] < 0.14  # chance is 0.05
    assert result.figures["eer"] == pytest.approx(0.5, abs=0.1)


def test_pairs_score_well_with_true_names_and_at_chance_with_shuffled(shuffled, tmp_path):
    pairs = pairs_file(tmp_path / "pairs.txt", 4, 20, 10)
    real, chance = (facetui.evaluate(data, pairs=pairs).results[0] for data in ("@sample", shuffled / "all"))
    assert real.figures["pair_accuracy"] > 0.85
    assert chance.figures["pair_accuracy"] == pytest.approx(0.5, abs=0.08)
    assert real.counts == {"genuine": 180, "impostor": 180}


def test_evaluation_counts_what_recognize_answers(sample_folder):
    train, test = sample_folder(range(1, 16), [1, 2], "a"), sample_folder(range(1, 21), [3, 4, 5], "b")
    (result,) = facetui.evaluate(train, test=test, **SMALL).results
    model = facetui.train(train, notice=print, **SMALL)
    answers = facetui.recognize(model, test)
    truth = [answer.image.split("/")[-2] for answer in answers]
    first = [
        a.matches[0].person == t for a, t in zip(answers, truth, strict=True) if t in model.gallery.people
    ]
    assert 0.5 < result.figures["rank1"] == np.mean(first) < 1
    assert result.rankings.verdict.tolist() == [answer.verdict for answer in answers]
    assert result.counts["stranger_probes"] == 15
    assert facetui.evaluate(test, model=model).results[0].figures["rank1"] == result.figures["rank1"]


def test_a_finished_model_is_not_tested_on_its_own_pictures(sample_folder):
    model = facetui.train(sample_folder(pictures=[1, 2], name="a"), notice=print, **SMALL)
    assert facetui.evaluate(sample_folder(pictures=[1, 2, 3]), model=model).results[0].counts["probes"] == 6


def test_recipes_meet_the_same_probes_and_idle_options_make_no_rows():
    comparison = facetui.evaluate("@sample", method="ssd,eigenfaces", components=[2, 30], size="16x16")
    labels = [result.label.replace(" size=16x16", "") for result in comparison.results]
    assert labels == ["ssd", "eigenfaces components=2", "eigenfaces components=30"]
    assert len({result.rankings.probe.tobytes() for result in comparison.results}) == 1
    assert [each.other.endswith("=2") for each in comparison.contests if each.is_significant] == [True]


def test_an_unreadable_picture_shifts_no_other_pictures_number(sample_folder):
    folder = sample_folder()
    (folder / "s1" / "1.png").write_bytes(b"")
    with pytest.warns(facetui.FacetuiWarning, match="empty"):
        (result,) = facetui.evaluate(folder, test_pictures=2, **SMALL).results
    assert {result.catalogue.images[each][-6:] for each in result.rankings.probe} == {"/2.png"}


def test_the_fingerprint_follows_the_pictures_and_names_not_the_place(sample_folder):
    def fingerprint(folder):
        return facetui.evaluate(folder, **SMALL).results[0].origin.fingerprint

    first, moved = sample_folder(name="a"), sample_folder(name="b")
    assert fingerprint(first) == fingerprint(moved)
    (moved / "s1" / "1.png").rename(moved / "s2" / "9.png")
    assert fingerprint(first) != fingerprint(moved)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"folds": 2, "strangers": 4},
        {"whiten": True, "distance": "cosine", "drop": 1},
        {"method": "fisherfaces"},
    ],
    ids=str,
)
def test_a_sweep_equals_separate_evaluations(options):
    (curve,) = facetui.sweep("@sample", components="3,8,20", **SMALL | options).curves
    results = facetui.evaluate("@sample", components="3,8,20", **SMALL | options).results
    assert curve.rank1 == pytest.approx([each.figures["rank1"] for each in results], abs=0.006)
    assert curve.eer == pytest.approx([each.figures["eer"] for each in results], abs=0.003)
    assert curve.suggested == 20


def test_a_large_sweep_samples_impostors_but_keeps_rank_1_exact(monkeypatch):
    (exact,) = facetui.sweep("@sample", components="2:30:4", strangers=3, size="16x16").curves
    monkeypatch.setattr(sweeping, "_EXACT", 10_000)
    result = facetui.sweep("@sample", components="2:30:4", strangers=3, size="16x16")
    assert result.curves[0].rank1 == exact.rank1
    assert result.curves[0].eer != exact.eer
    assert result.curves[0].eer == pytest.approx(exact.eer, abs=0.03)
    assert any("sample" in note for note in result.notes)


def test_a_sweep_ends_at_the_rank(sample_folder):
    result = facetui.sweep(sample_folder(), components="1:40")
    assert result.curves[0].counts == list(range(1, 12))
    assert "ends at 11" in result.notes[0]
