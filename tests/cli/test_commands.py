import csv
import io
import re
import shutil
import unicodedata

import pytest
from click.shell_completion import BashComplete

from facetui.cli.main import COMMANDS, cli

SMALL = ("--method", "eigenfaces", "--size", "16x16")
NAMES = ["[bold]x", "<b>&", "=1+1", "\x1b[31mred", "김민준", "Zoë Ann"]


def rows(outcome):
    return list(csv.DictReader(io.StringIO(outcome.out)))


@pytest.fixture
def model(command, sample_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command("train", sample_folder(), "-o", "m.model", *SMALL).status == 0
    return "m.model"


def test_without_a_terminal_the_bare_command_prints_the_samples_report(command):
    outcome = command()
    assert outcome.status == 0
    assert all(word in outcome.out for word in ("Confusion", "false positives", "rank-1", "@sample"))


@pytest.mark.parametrize("name", [name for section in COMMANDS.values() for name in section])
def test_every_command_has_help_with_an_example(command, name):
    assert re.search(rf"Examples?:\n +.*facetui {name}", command(name, "--help").out)


def test_recognize_in_each_format(command, model, sample_path):
    arguments = ("recognize", model, sample_path(2, 1), "--top", 3)
    (answer,) = command(*arguments, "--format", "json").json
    assert answer["image"] == str(sample_path(2, 1))
    assert (answer["box"], answer["verdict"], answer["person"], len(answer["matches"])) == (
        None,
        "known",
        "s2",
        3,
    )
    assert rows(command(*arguments, "--format", "csv"))[0]["match_2"] == answer["matches"][1]["person"]
    text = command(*arguments).out
    assert all(word in text for word in (": s2", "distance", "threshold", "margin"))
    assert "%" not in text
    assert "▀" in command(*arguments, "--graphics", "blocks").out


def test_enroll_forget_and_info(command, model, sample_path, sample_folder):
    assert "Ana +2" in command("enroll", model, sample_path(9, 1), sample_path(9, 2), "--as", "Ana").out
    assert command("enroll", model, sample_folder([11], [1], "more")).status == 0
    assert command("forget", model, "s1", "s2", "s3").status == 0
    assert command("info", model, "--format", "json").json["people"] == {
        "Ana": 2,
        "s4": 4,
        "s5": 4,
        "s6": 4,
        "s11": 1,
    }


def test_negative_answers_exit_with_1(command, model, sample_path):
    assert [command("verify", model, sample_path(2, 1), "--as", name).status for name in ("s2", "s6")] == [
        0,
        1,
    ]
    bars = ("rank1>=0.5", "eer<=90%", "rank3>0.5", "rank1>1", "fn_at_fp_0.0001<1")
    assert [command("evaluate", "faces", *SMALL, "--brief", "--require", bar).status for bar in bars] == [
        0,
        0,
        0,
        1,
        1,
    ]


def test_a_reduced_request_is_told(command, model):
    assert "reduced to 23" in command("train", "faces", "-o", model, "--components", 99, *SMALL).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("recognise", "did you mean recognize"),
        ("train faces", "Missing option"),
        ("train nowhere -o x", "nowhere"),
        ("train faces -o faces", "is a folder"),
        ("train faces -o x --size big", "--size must be"),
        ("train m.model -o x", "model"),
        ("info faces", "is a data set, not a model"),
        ("info faces/s1/1.png", "not a facetui model"),
        ("info absent", "No such file"),
        ("recognize m.model absent.png", "absent.png"),
        ("recognize m.model faces --top 0", "--top"),
        ("verify m.model faces/s1/1.png", "--as NAME"),
        ("verify m.model faces/s1/1.png --as S1x", "not enrolled"),
        ("enroll m.model faces/s1/1.png", "--as NAME"),
        ("enroll m.model faces/s1", "only numbered"),
        ("forget m.model s1 s22", "did you mean 's2'"),
        ("forget m.model s1 s2 s3 s4 s5 s6", "nobody"),
        ("evaluate faces --require rank1", "quote it"),
        ("evaluate faces --require rank1>95", "fractions"),
        ("evaluate faces --require rnk>0.5 --method ssd", "the figures here are"),
        ("evaluate faces --thresholds 1:0:1", "must rise"),
        ("evaluate faces --seed 1,2", "use --repeats"),
        ("evaluate faces --report m.model", "is a facetui model"),
        ("train faces -o faces/s1/1.png", "is a picture"),
        ("evaluate faces --report faces/s1/1.png", "is a picture"),
        ("evaluate faces --report x --save-scores x", "its own file"),
        ("evaluate nowhere --report fig.pdf", "end the name in .html"),
        ("sweep nowhere --report fig.PNG", "end the name in .html"),
        ("evaluate nowhere --save-scores x.xlsx", "end the name in .csv"),
        ("detect nowhere --truth t.csv --save-score x.csv", "end the name in .json"),
        ("train nowhere -o x.onnx", "end the name in .model"),
        ("explain m.model nowhere -o x.docx", "end it in .png"),
        ("train nowhere -o @sample/x.model", "read-only"),
        ("detect nowhere --save-crops @sample", "read-only"),
        ("evaluate faces --table x", "--table must be"),
        ("evaluate faces --model m.model --folds 2", "leave out --folds"),
        ("evaluate faces --model m.model", "enrolled every picture"),
        ("evaluate faces --model m.model --report m.model", "also an input"),
        ("sweep faces --method lbph", "does not use components"),
        ("sweep faces --components 9:1", "rising range"),
        ("scores m.model", "model"),
        ("show m.model", "model"),
    ],
)
def test_a_mistake_gets_one_line_and_loses_nothing(command, model, tmp_path, arguments, message):
    before = (tmp_path / model).read_bytes()
    status, out, err = command(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert (tmp_path / model).read_bytes() == before


def test_a_bad_picture_in_a_folder_is_named_and_the_run_goes_on(command, model, tmp_path):
    (tmp_path / "faces/s1/bad.jpg").write_bytes(b"")
    for arguments in (
        ["train", "faces", "-o", "n"],
        ["recognize", model, "faces"],
        ["evaluate", "faces", *SMALL],
    ):
        outcome = command(*arguments)
        assert outcome.status == 0
        assert "bad.jpg: the file is empty" in outcome.err
    assert "1 picture skipped" in outcome.out
    assert command("recognize", model, "faces/s1/bad.jpg").status == 2


def test_tables_record_what_made_them_and_take_given_thresholds(command, model):
    table = rows(
        command("evaluate", "faces", *SMALL, "--seed", 3, "--table", "sweep", "--thresholds", "0:0.3:0.1")
    )
    assert [row["threshold"] for row in table] == ["0.0", "0.1", "0.2", "0.3"]
    assert [(row["fp_rate"], row["fn_rate"]) for row in table[::3]] == [("0.0", "1.0"), ("1.0", "0.0")]
    (result,) = command("evaluate", "faces", *SMALL, "--seed", 3, "--format", "json").json["results"]
    assert all(
        table[0][key] == str(result[key]) for key in ("protocol", "seed", "fingerprint", "version", "method")
    )
    assert "size=16x16" in table[0]["recipe"]


def test_the_networks_learning_curves_are_plotted(command, model):
    assert "held out" in command("evaluate", "faces", "--method", "network", "--epochs", 60).out


def test_names_stay_text_everywhere(command, sample_folder, tmp_path):
    folder, model = sample_folder(), tmp_path / "m"
    for person, name in enumerate(NAMES, 1):
        shutil.move(folder / f"s{person}", folder / unicodedata.normalize("NFD", name))
    command("train", folder, "-o", model, *SMALL)
    assert set(command("info", model, "--format", "json").json["people"]) == set(NAMES)
    files = ("--report", tmp_path / "r.html", "--save-scores", tmp_path / "s.csv")
    for arguments in (
        ["dataset", folder],
        ["info", model],
        ["recognize", model, folder],
        ["evaluate", folder, *files],
    ):
        text = command(*arguments).out
        assert all(name in text for name in ("[bold]x", "<b>&", r"\x1b[31mred"))
        assert "\x1b" not in text
    page = (tmp_path / "r.html").read_text()
    assert "&lt;b&gt;&amp;" in page
    assert not re.search(r"<b>&(?!lt)|\x1b|<script|(src|href)=\"(?!data:|#part-)", page)
    for text in (command("info", model, "--format", "csv").out, (tmp_path / "s.csv").read_text()):
        cells = {cell for row in csv.reader(io.StringIO(text)) for cell in row}
        assert "'=1+1" in cells
        assert not [cell for cell in cells if cell.startswith("=") or "\x1b" in cell]


def test_the_html_report_holds_faces_plots_and_its_origin(command, tmp_path):
    arguments = ("@sample", *SMALL, "--per-person", 1, "--strangers", 4, "--report", tmp_path / "r.html")
    (result,) = command("evaluate", *arguments, "--format", "json").json["results"]
    page = (tmp_path / "r.html").read_text()
    assert page.count('class="plot"') == 6
    assert all(
        part in page for part in ("data:image/png", result["fingerprint"], result["protocol"], "Open set")
    )


@pytest.mark.parametrize(
    ("words", "typed", "expected"),
    [
        ([], "ev", ["evaluate"]),
        (["train"], "--met", ["--method"]),
        (["train", "--method"], "f", ["fisherfaces"]),
    ],
)
def test_shell_completion(words, typed, expected):
    completions = BashComplete(cli, {}, "facetui", "_FACETUI_COMPLETE").get_completions(words, typed)
    assert [each.value for each in completions] == expected
