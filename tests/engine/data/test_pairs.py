from types import SimpleNamespace

import pytest

from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.dataset import Dataset
from facetui.engine.data.pairs import read_pairs
from facetui.engine.data.samples import Sample

PATHS = ["ana/ana_0001.jpg", "ana/ana_0002.png", "bob/bob_0001.pgm", "bob/bob_0010.jpg"]
DATASET = Dataset("lfw", "lfw", tuple(Sample(f"lfw/{path}", path[:3]) for path in PATHS))
BODY = "ana\t1\t2\nana\t1\tbob\t10\nbob\t1\t10\nbob\t1\tana\t2\n"


@pytest.fixture
def read(tmp_path):
    def read(text, dataset=DATASET):
        (tmp_path / "pairs.txt").write_bytes(text.encode())
        pairs = read_pairs(tmp_path / "pairs.txt", dataset)
        return SimpleNamespace(**{name: column.tolist() for name, column in vars(pairs).items()})

    return read


@pytest.mark.parametrize(
    "text",
    [
        "2\t1\n" + BODY,
        BODY,
        "\ufeff2 1\r\n" + BODY.replace("\t", "  ").replace("\n", "\r\n"),
        "My pairs\n2;1;;\n" + BODY.replace("\t", ";"),
        "name,imagenum1,imagenum2,\nana,1,2,\nana,1,bob,10\nbob,1,10,\nbob,1,ana,2",
        ",name,a,b,c\n0,ana,1,2,\n1,ana,1,bob,10.0\n2,bob,1,10,\n3,bob,1,ana,2.0",
        "x,y,same\nana_0001.jpg,ana_0002.jpg,1\nana\\ana_0001.jpg,bob/bob_0010.jpg,0\n"
        "bob_0001.jpg,bob_0010.jpg,yes\nbob_0001.jpg,ana_0002.jpg,no",
        "1 ../lfw/ana/ana_0001.jpg ana_0002.png\n0 ana_0001.jpg bob_0010.jpg\n"
        "1.0 bob_0001.jpg bob_0010.jpg\n-1 bob_0001.jpg ana_0002.jpg",
        "ana_0001.jpg 1\nana_0002.jpg 1\nana_0001.jpg 0\nbob_0010.jpg 0\n"
        "bob_0001.jpg 1\nbob_0010.jpg 1\nbob_0001.jpg 0\nana_0002.jpg 0",
    ],
)
def test_every_form_gives_the_same_pairs(read, text):
    assert vars(read(text)) == {
        "first": [0, 0, 2, 2],
        "second": [1, 3, 3, 1],
        "same": [True, False] * 2,
        "fold": [0, 0, 1, 1],
    }


def test_one_number_is_one_fold(read):
    assert read("2\n" + BODY).fold == [0] * 4


def test_uneven_folds_lose_no_pair(read):
    assert read("ana 2 1\n" + BODY + "ana 1 2\n").fold == [0, 0, 0, 1, 1, 1]


def test_mixed_pairs_are_one_fold(read):
    assert read(BODY * 20).fold == [0] * 80


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BODY + "cy 1 ana 3", r"'cy_0001' \(line 5\), 'ana_0003' \(line 5\)"),
        ("10 300\n" + BODY, "has 4 pairs but its header promises 6000"),
        ("ana 1\n" + BODY, "line 1: 'ana 1' is not a pair"),
        ("ana 1 2\n", "no pairs of two different people"),
        ("a,b,label\nana_0001.jpg,bob_0001.jpg,maybe\n", "line 2: 'maybe' is not a label"),
        ("ana_0001.jpg 1\nana_0002.jpg 0\n", "line 2: its flag differs"),
        ("ana_0001.jpg 1\nana_0002.jpg 1\nbob_0001.jpg 0\n", "line 3: a pair takes two lines"),
        ("", "has no pairs"),
    ],
)
def test_mistakes_are_named(read, text, message):
    with pytest.raises(FacetuiError, match=message):
        read(text)


def test_two_pictures_with_one_number_are_not_guessed_between(read):
    with pytest.raises(FacetuiError, match="could be"):
        read(BODY, Dataset("lfw", "lfw", (*DATASET.samples, Sample("lfw/ana/beach_1.jpg", "ana"))))


@pytest.mark.parametrize(("flags", "folds"), [([1, 1, 2, 2], [0, 0, 1, 1]), ([1] * 10, list(range(10)))])
def test_calfws_different_pairs_are_shared_among_the_folds(read, flags, folds):
    text = "".join(f"ana_0001.jpg {flag}\nana_0002.jpg {flag}\n" for flag in flags)
    pairs = read(text + "ana_0001.jpg 0\nbob_0001.jpg 0\n" * len(flags))
    assert (pairs.fold, pairs.same) == (folds * 2, [True] * len(flags) + [False] * len(flags))


def test_a_table_may_name_its_folds(read):
    text = "fold,a,b,ok\n1,ana_0001.jpg,ana_0002.jpg,1\n0,ana_0001.jpg,bob_0001.jpg,1\n"
    text += "1,bob_0001.jpg,bob_0010.jpg,0"
    assert (read(text).fold, read(text).same) == ([1, 0, 1], [True, True, False])


def test_cfps_numbers_refer_to_the_frontal_and_the_profile_list(tmp_path):
    for pose, paths in {"F": PATHS[::2], "P": PATHS[1::2]}.items():
        (tmp_path / f"Pair_list_{pose}.txt").write_text(f"1 ../lfw/{paths[0]}\n2 ../lfw/{paths[1]}\n")
    for fold, (same, different) in {"01": ("1,1", "1,2"), "02": ("2,2", "2,1")}.items():
        (folder := tmp_path / "Split" / "FP" / fold).mkdir(parents=True)
        (folder / "same.txt").write_text(same)
        (folder / "diff.txt").write_text(different)
    pairs = read_pairs(tmp_path / "Split" / "FP", DATASET)
    columns = [column.tolist() for column in vars(pairs).values()]
    assert columns == [[0, 0, 2, 2], [1, 3, 3, 1], [True, False] * 2, [0, 0, 1, 1]]
