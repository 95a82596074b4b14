import gzip
import io
import os
import pickle
import shutil

import numpy as np
import pytest
from PIL import Image

import facetui
from facetui.engine.data.pair_sets import open_pair_set
from facetui.engine.data.pairs import Pairs, identities
from facetui.engine.evaluation.pairs import learning_rounds, most_accurate_threshold

SMALL = {"method": "eigenfaces", "size": "16x16"}


def lfw_rule(distances, same, fold):
    accuracies = []
    for number in np.unique(fold):
        rest, own = fold != number, fold == number
        tried = np.sort(distances[rest])
        best = tried[((distances[rest] <= tried[:, None]) == same[rest]).sum(axis=1).argmax()]
        accuracies.append(np.mean((distances[own] <= best) == same[own]))
    return np.mean(accuracies), np.std(accuracies, ddof=1) / len(accuracies) ** 0.5


@pytest.fixture
def embedded_pairs(tmp_path):
    """1,500 people's two pictures, some failed; and ten folds of pairs, with their distances."""
    random = np.random.default_rng(0)
    vectors = random.normal(size=(1500, 1, 64)) + 0.7 * random.normal(size=(1500, 2, 64))
    vectors = vectors.reshape(3000, 64)
    outliers, stand_ins, zeros = random.permutation(3000)[:60].reshape(3, 20)
    vectors[outliers], vectors[stand_ins], vectors[zeros] = 50 * random.normal(size=(20, 64)), 1, 0
    np.savez(tmp_path / "deep.npz", embeddings=vectors, labels=[f"p{n // 2}" for n in range(3000)])
    people = np.arange(1500).reshape(10, 150)
    first, second = np.hstack([people, people]).ravel(), np.hstack([people, np.roll(people, 1, 1)]).ravel()
    units = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    lines = [f"p{a} 1 2" if a == b else f"p{a} 1 p{b} 2" for a, b in zip(first, second, strict=True)]

    def figures(lines):
        (tmp_path / "pairs.txt").write_text("\n".join(lines))
        return facetui.scores(tmp_path / "deep.npz", pairs=tmp_path / "pairs.txt").results[0].figures

    return figures, lines, 1 - np.vecdot(units[2 * first], units[2 * second + 1]), first == second


def test_pair_accuracy_follows_the_published_rule(embedded_pairs):
    figures, lines, distances, same = embedded_pairs
    mean, error = lfw_rule(distances, same, np.arange(3000) // 300)
    found = figures(["10 150", *lines])
    assert 0.95 < mean < 0.99
    assert found["pair_accuracy"] == pytest.approx(mean, abs=0.001)
    assert found["pair_accuracy_error"] == pytest.approx(error, abs=0.0005)


def test_one_fold_needs_no_other_people_and_no_order(embedded_pairs):
    figures, lines, distances, same = embedded_pairs
    same_first = figures(sorted(lines, key=lambda line: line.count(" ")))["pair_accuracy"]
    assert same_first == figures(np.random.default_rng(0).permutation(lines))["pair_accuracy"]
    assert same_first == pytest.approx(lfw_rule(distances, same, np.arange(3000) // 300)[0], abs=0.003)


@pytest.mark.parametrize(
    ("distances", "same", "threshold"), [([1, 2, 4, 4, 5], [1, 1, 0, 1, 0], 3), ([1, 2], [1, 1], 2)]
)
def test_the_threshold_lies_midway_and_never_parts_a_tie(distances, same, threshold):
    assert most_accurate_threshold(np.array(distances), np.array(same, bool)) == threshold


@pytest.mark.parametrize(("folds", "people", "models"), [(1, 20, 1), (5, 10, 5), (1, 10, 4)])
def test_no_model_sees_its_pairs_people_or_copies_of_their_pictures(folds, people, models):
    labels = np.arange(people).repeat(3)
    first = np.arange(10).repeat(2) * 3
    second = np.where(np.arange(20) % 2, (labels[first] ^ 1) * 3, first + 1)
    pairs = Pairs(first, second, labels[first] == labels[second], labels[first] // 2 % folds)
    originals = np.append(np.arange(len(labels) - 1), 0)  # the last is a copy under another name
    rounds = learning_rounds(pairs, labels, originals, np.ones(len(labels), bool))
    assert len(rounds) == models
    assert sorted(np.concatenate([each.tested for each in rounds])) == list(range(20))
    for learnt, tested in rounds:
        assert not set(labels[originals[learnt]]) & set(labels[pairs[tested].pictures])
        assert not set(labels[learnt]) & set(labels[pairs[tested].pictures])


def test_where_names_say_nothing_people_come_from_the_pairs_and_other_pictures_are_unknown():
    pairs = Pairs(np.array([0, 1, 0]), np.array([1, 2, 3]), np.array([True, True, False]), np.zeros(3, int))
    found = identities(pairs, list("abcde"))
    assert found.names[:4] == ["person 1", "person 1", "person 1", "person 2"]
    assert found.known.tolist() == [True, True, True, True, False]
    assert identities(pairs, list("aaabb")).known.all()
    with pytest.raises(facetui.FacetuiError, match="contradicts"):
        identities(pairs, list("abcaa"))


def sample_pairs(sample_path):
    """Ten folds of two people: each has two same and two different pairs."""
    for one in range(1, 21, 2):
        for a, b in ((one, one), (one + 1, one + 1), (one, one + 1), (one + 1, one)):
            yield sample_path(a, 1), sample_path(b, 2), a == b


def test_a_labelled_table_of_meaningless_names_is_a_data_set_too(sample_path, tmp_path):
    names, lines = {}, []
    for *paths, same in sample_pairs(sample_path):
        files = [names.setdefault(path, f"img{len(names)}.png") for path in paths]
        lines.append(",".join(["Yes" if same else "No", *files]))
    for path, name in names.items():
        shutil.copy(path, tmp_path / name)
    (table := tmp_path / "master.csv").write_text("\n".join(sorted(lines)))
    (given,), (alone,) = (
        facetui.evaluate(*data, **pairs, **SMALL).results
        for data, pairs in (([tmp_path], {"pairs": table}), ([table], {}))
    )
    assert given.counts == alone.counts == {"genuine": 20, "impostor": 20}
    assert given.figures["pair_accuracy"] == alone.figures["pair_accuracy"] > 0.7
    assert len(given.catalogue.people) == 20
    assert given.summary()["pair_setting"].startswith("unrestricted, no outside data")


def pairs_table(sample_path, title="label", labels=("0", "1")):
    rows = [f"{first},{second},{labels[same]}" for first, second, same in sample_pairs(sample_path)]
    return "\n".join([f"a,b,{title}", *rows]).encode()


@pytest.mark.parametrize(
    ("title", "labels", "pack"),
    [
        ("kind", ("Imposter", "Genuine"), bytes),
        ("label", ("negative", "positive"), bytes),
        ("trial", ("non-mated", "mated"), gzip.compress),
        ("is_different", ("1", "0"), bytes),
        ("different", ("different", "same"), bytes),
    ],
)
def test_a_table_gives_the_same_figure_however_it_is_labelled(sample_path, tmp_path, title, labels, pack):
    (tmp_path / "a").write_bytes(pairs_table(sample_path))
    (tmp_path / "b").write_bytes(pack(pairs_table(sample_path, title, labels)))
    usual, other = (facetui.evaluate(tmp_path / name, method="ssd").results[0] for name in "ab")
    assert other.figures["pair_accuracy"] == usual.figures["pair_accuracy"] > 0.7
    assert not any("check that" in note for note in other.notes)


def test_labels_that_seem_reversed_are_pointed_out(sample_path, tmp_path):
    (tmp_path / "a").write_bytes(pairs_table(sample_path, labels=("1", "0")))
    assert "label 1 means one person" in facetui.evaluate(tmp_path / "a", method="ssd").notes[-1]


def test_pairs_are_not_a_list_of_people_and_a_list_with_masks_is_not_pairs(sample_path, tmp_path):
    (tmp_path / "a").write_bytes(pairs_table(sample_path))
    with pytest.raises(facetui.FacetuiError, match="lists pairs"):
        facetui.train(tmp_path / "a", method="ssd")
    rows = [f"{sample_path(who, n)},p{who},mask.png,{n % 2}" for who in (1, 2) for n in (1, 2)]
    (tmp_path / "b").write_text("\n".join(["path,person,mask,glasses", *rows]))
    assert facetui.evaluate(tmp_path / "b", method="ssd").results[0].catalogue.people == ["p1", "p2"]


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize("wrap", [bytes, bytearray, lambda data: np.frombuffer(data, np.uint8)[:, None]])
def test_a_pack_holds_bytes_or_arrays(sample_path, tmp_path, protocol, wrap):
    pairs = list(sample_pairs(sample_path))[:4]
    flags = np.array([same for *_, same in pairs])
    pictures = [wrap(path.read_bytes()) for *paths, _ in pairs for path in paths]
    (tmp_path / "a.bin").write_bytes(
        pickle.dumps((pictures, flags if wrap is bytes else list(flags)), protocol)
    )
    pack = open_pair_set(tmp_path / "a.bin")
    assert (pack.pairs.first.tolist(), pack.pairs.same.tolist()) == ([0, 2, 0, 2], flags.tolist())
    assert np.array_equal(pack.arrays["picture 2"], Image.open(sample_path(1, 2)))


def test_a_pack_is_evaluated_in_ten_consecutive_folds(sample_path, tmp_path, command):
    pairs = list(sample_pairs(sample_path))
    pack = [path.read_bytes() for *paths, _ in pairs for path in paths], [same for *_, same in pairs]
    (tmp_path / "a.bin").write_bytes(pickle.dumps(pack))
    (result,) = command("evaluate", tmp_path / "a.bin", "--method", "ssd", "--format", "json").json["results"]
    assert (len(result["folds"]), result["counts"]) == (10, {"genuine": 20, "impostor": 20})
    assert result["pair_accuracy"] > 0.7


def test_a_pack_runs_no_code_and_a_damaged_one_is_named(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    Image.new("L", (8, 8)).save(picture := io.BytesIO(), "PNG")
    for message, content in {
        "could run code": pickle.dumps(([MakesAFolder()], [])),
        "damaged, or another pickle": pickle.dumps({"weights": 1}),
        "3 pictures for 1 pairs": pickle.dumps(([b""] * 3, [True])),
        "picture 2 of": pickle.dumps(([picture.getvalue(), b"x"] * 2, [True, False])),
    }.items():
        (tmp_path / "a.bin").write_bytes(content)
        with pytest.raises(facetui.FacetuiError, match=message):
            facetui.evaluate(tmp_path / "a.bin")
    assert not (tmp_path / "made").exists()
