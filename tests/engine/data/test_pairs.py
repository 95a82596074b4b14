import pytest

from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.dataset import Dataset
from facetui.engine.data.pairs import Pairs, read_pairs
from facetui.engine.data.samples import Sample

PATHS = ["ana/ana_0001.jpg", "ana/ana_0002.png", "bob/bob_0001.pgm", "bob/bob_0010.jpg"]
DATASET = Dataset("lfw", "lfw", tuple(Sample(f"lfw/{path}", path[:3]) for path in PATHS))
BODY = "ana\t1\t2\nana\t1\tbob\t10\nbob\t1\t10\nbob\t1\tana\t2\n"


@pytest.fixture
def read(tmp_path):
    def read(text, dataset=DATASET):
        (tmp_path / "pairs.txt").write_bytes(text.encode())
        return read_pairs(tmp_path / "pairs.txt", dataset)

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
    ],
)
def test_every_form_gives_the_same_pairs(read, text):
    assert read(text) == Pairs([0, 0, 2, 2], [1, 3, 3, 1], [0, 0, 1, 1])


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
        ("ana_0001.jpg,bob_0001.jpg,1\n", "line 1: the label disagrees"),
        ("", "has no pairs"),
    ],
)
def test_mistakes_are_named(read, text, message):
    with pytest.raises(FacetuiError, match=message):
        read(text)


def test_two_pictures_with_one_number_are_not_guessed_between(read):
    with pytest.raises(FacetuiError, match="could be"):
        read(BODY, Dataset("lfw", "lfw", (*DATASET.samples, Sample("lfw/ana/beach_1.jpg", "ana"))))
