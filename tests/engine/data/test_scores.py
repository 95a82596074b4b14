from pathlib import Path

import pytest

from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.scores import read_scores

HEADER = "probe_template_id,probe_subject_id,bio_ref_subject_id,score\n"
CSV = HEADER + "1.png,007,007,0.9\n1.png,007,7,-0.25\n1.png,7,007,0.5\n1.png,7,7,2\n"
FOUR = "007 007 1.png 0.9\n7 007 1.png -0.25\n007 7 1.png 0.5\n7 7 1.png 2\n"
TWO = "1 0.9\n-1 -0.25\n-1 0.5\n1 2\n"
EXPECTED = [(0.9, True), (-0.25, False), (0.5, False), (2, True)]


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(files, **options):
        files = {"system.txt": files} if isinstance(files, str) else files
        for name, text in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_bytes(text.encode())
        return read_scores(list(files), **options)

    return read


def trials(system):
    return list(zip(system.score.tolist(), system.genuine.tolist(), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        FOUR,
        FOUR.replace(" 1.png", " 1.png ").replace("7 007", "7\t007").replace("\n", "\r\n"),
        "# claimed real probe score\n" + FOUR.replace("\n", "\n# a b 3\n", 1),
        "".join(line.replace(" ", " model ", 1) for line in FOUR.splitlines(keepends=True)),
        "\ufeffsep=;\nRun 3\n" + CSV.replace(",", ";").replace("0.", "0,") + ";;;\n",
        CSV.replace("\n", ',"x, y"\n').replace(",007,7", ', "007",7'),
        CSV.replace("-0.25\n", "-0.25\n" + HEADER),
    ],
)
def test_files_with_names_give_probes_and_people(read, text):
    (system,) = read(text)
    assert (system.name, trials(system)) == ("system", EXPECTED)
    assert [system.claimed_people[at] for at in system.claimed] == ["007", "7", "007", "7"]
    assert [system.probe_people[at] for at in system.probe] == ["007", "007", "7", "7"]
    assert system.probe_names == ["1.png", "1.png"]


@pytest.mark.parametrize(
    "text",
    [
        TWO,
        TWO.replace(" ", ","),
        TWO.replace(".", ","),
        TWO.replace("1 ", "1.000e+00 "),
        "Experiment 3\n" + TWO.replace("-1", "0"),
        "Score,Label\n0.9,True\n-0.25,False\n0.5,False\n2,True",
        "0.9 1\n-0.25 0\n0.5 0\n2.0 1",
    ],
)
def test_files_with_labels_give_trials_alone(read, text):
    (system,) = read(text, lower_is_alike=True)
    assert (trials(system), system.probe, system.claimed, system.lower_is_alike) == (
        EXPECTED,
        None,
        None,
        True,
    )


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "0.9\n2\n", "b.txt": "0.5\n"},
        {"exp_false.txt": "x y 0.5\n", "exp_true.txt": "x x 0.9\ny 2\n"},
        {"impostors.csv": "score\n0,5\n", "other.csv": "score\n0,9\n2\n"},
        {"impostor/s.txt": "a,b,0.5\n", "genuine/s.txt": "a,a,0.9\nb,b,2\n"},
        {"Impostor.txt": "1 1 2 0.5\n", "Genuine.txt": "1 1 2 0.9\n1 2 3 2\n"},
    ],
)
def test_a_genuine_and_an_impostor_file_are_one_system(read, files):
    (system,) = read(files)
    assert trials(system) == [(0.9, True), (2, True), (0.5, False)]
    assert "for the genuine scores" in system.notes[0]


def test_several_systems_are_paired_by_name(read):
    systems = read({"a_gen.txt": "1", "b_gen.txt": "2", "b_imp.txt": "3", "a_imp.txt": "4", "true.txt": TWO})
    found = [(system.name, system.score.tolist()) for system in systems]
    assert found == [("a", [1, 4]), ("b", [2, 3]), ("true", [0.9, -0.25, 0.5, 2])]


def test_systems_with_one_file_name_are_told_apart(read):
    assert [system.name for system in read({"a/dev": TWO, "b/dev": FOUR})] == ["a/dev", "b/dev"]


@pytest.mark.parametrize("missing", ["nan", "", "#N/A"])
def test_comparisons_without_a_score_are_left_out_and_counted(read, missing):
    (system,) = read(CSV + f"2.png,cy,zed,{missing}\n")
    assert trials(system) == EXPECTED
    assert (system.probe_people, system.claimed_people) == (["007", "7"], ["007", "7"])
    assert "0 genuine and 1 impostor" in system.notes[0]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ("1 0.9\n1 0.8\n", "no impostor scores"),
        ("1 nan\n-1 0.8\n", "no genuine scores that are numbers"),
        ("0.9\n0.8\n", "one file of genuine scores and one of impostors"),
        ({"a_genuine.txt": "1", "b_genuine.txt": "2"}, "no impostor scores"),
        ({"a.txt": "1 0.5\n1 0.6", "b.txt": TWO}, "a.txt has no impostor scores"),
        (CSV + "2.png,7,7,0,5\n", "line 6: the other lines have 4 fields"),
        (FOUR + "7 7 0.5\n", "line 5: the other lines have 4 fields"),
        (TWO + "1 inf\n", "line 5: 'inf' is not a score"),
        ("1 #DIV/0!\n" + TWO, "line 1: '#DIV/0!' is not a score"),
        (TWO * 20 + "2 0.5\n", "line 81: field 1 is '2'"),
        ("1;1,234\n-1;987\n", "line 1: .*decimals or thousands"),
        (HEADER, "has no scores"),
    ],
)
def test_mistakes_are_said_plainly(read, files, message):
    with pytest.raises(FacetuiError, match=message):
        read(files)
