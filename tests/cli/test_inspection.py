import csv
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import facetui

A, B = "@sample/s1/9.png", "@sample/s5/9.png"
COMMANDS = {"eigenfaces": [], "reconstruct": [A], "morph": [A, B], "explain": [A]}


@pytest.fixture(scope="module")
def model(tmp_path_factory, sample_arrays):
    path = tmp_path_factory.mktemp("model") / "faces.model"
    options = {"method": "eigenfaces", "mask": True, "size": "32x32", "notice": lambda note: None}
    facetui.save(facetui.train(*sample_arrays(range(1, 7), [1, 2, 3]), **options), path)
    return path


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("eigenfaces", ["average", "mask", "#10", "Eigenvalues", "Cumulative variance", "17 eigenfaces"]),
        ("reconstruct", ["original", "masked", "k = 17", "residual", f"{A}: a face", "MSE"]),
        ("morph", ["s1/9.png", "0.25", "s5/9.png"]),
        ("explain", ["the evidence for s1", "outside the central face"]),
    ],
)
def test_pictures_are_shown_even_in_a_pipe_and_nothing_is_written(command, model, name, words):
    status, out, err = command(name, model, *COMMANDS[name])
    assert (status, err, list(Path().iterdir())) == (0, "", [])
    assert [word for word in words if word not in out] == []


@pytest.mark.parametrize(
    ("name", "rows"), {"eigenfaces": 17, "reconstruct": 1, "morph": 5, "explain": 1}.items()
)
def test_scripts_get_what_python_gets(command, model, name, rows):
    expected = getattr(facetui, name)(model, *COMMANDS[name]).to_json()
    assert command(name, model, *COMMANDS[name], "--format", "json").json.items() >= expected.items()
    table = command(name, model, *COMMANDS[name], "--format", "csv").out
    assert len(list(csv.DictReader(io.StringIO(table)))) == rows


@pytest.mark.parametrize("name", COMMANDS)
def test_a_file_has_the_format_of_its_name(command, model, name):
    for file, kind in {"a.png": "PNG", "a.pgm": "PPM", "a.TGA": "TGA", "a.jpg": "JPEG"}.items():
        assert command(name, model, *COMMANDS[name], "-o", file, "--format", "json").json
        assert Image.open(file).format == kind
    np.testing.assert_array_equal(Image.open("a.pgm"), Image.open("a.png").convert("L"))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_folder_gets_each_picture_but_never_loses_one(command, model, name):
    arguments = [name, model, *COMMANDS[name], "--save-pictures", "each", "--picture-format", "bmp"]
    assert command(*arguments).status == 0
    pictures = getattr(facetui, name)(model, *COMMANDS[name]).pictures
    for stem, pixels in pictures.items():
        np.testing.assert_array_equal(Image.open(f"each/{stem}.bmp"), pixels)
    *others, mine = sorted(Path("each").iterdir())
    for path in others:
        path.unlink()
    mine.write_text("mine")
    status, _, err = command(*arguments, "-o", "all.png")
    assert (status, "already there" in err) == (2, True)
    assert (list(Path().rglob("*.*")), mine.read_text()) == ([mine], "mine")


def test_a_gif_plays_there_and_back(command, model):
    assert command("morph", model, A, B, "--from", "-0.5", "--frames", 4, "-o", "m.gif").status == 0
    frames, movie = facetui.morph(model, A, B, [-0.5, 0, 0.5, 1]).frames, Image.open("m.gif")
    assert movie.n_frames == 6
    for number, frame in enumerate([0, 1, 2, 3, 2, 1]):
        movie.seek(number)
        np.testing.assert_array_equal(movie.convert("L"), frames[frame])


def test_one_blend_is_saved_by_itself(command, model):
    assert command("morph", model, A, B, "--at", "-0.5", "-o", "m.png").status == 0
    np.testing.assert_array_equal(Image.open("m.png"), facetui.morph(model, A, B, -0.5).frames[0])


def test_saved_plots_fall_and_rise(command, model):
    assert command("eigenfaces", model, "--save-plots", "plots.png").status == 0
    for plot, direction in zip(np.hsplit(np.asarray(Image.open("plots.png"), int), 2), (1, -1), strict=True):
        rows, columns = np.nonzero(plot[..., 2] - plot[..., 0] > 100)  # the curve is blue
        assert direction * np.corrcoef(rows, columns)[0, 1] > 0.8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reconstruct", "me.png", "-o", "./me.png"], "also an input"),
        (["morph", A, "me.png", "-o", "me.png"], "also an input"),
        (["explain", "me.png", "-o", "me.png"], "also an input"),
        (["explain", A, "--as", "s11"], "did you mean 's1'"),
        (["explain", A, "-o", "why.txt"], "picture format"),
        (["explain", A, "-o", "heat.png", "--save-pictures", "."], "also one of"),
        (["explain", A, "--save-pictures", "me.png"], "is a file"),
        (["eigenfaces", "-o", "a.png", "--save-plots", "a.png"], "also one of"),
        (["eigenfaces", "--save-pictures", ".", "--save-plots", "average.png"], "also one of"),
        (["eigenfaces", "-n", "-1"], "--count must be"),
        (["reconstruct", A, "-k", "many"], "--components must be"),
        (["reconstruct", A, "--max-mse", "nan"], "--max-mse must be"),
        (["morph", A, B, "--at", "0.5", "--frames", "3"], "give --at, or"),
        (["morph", A, B, "--frames", "99999"], "--frames must be"),
    ],
)
def test_refusals_lose_nothing(command, model, sample_path, arguments, message):
    Path("me.png").write_bytes(picture := sample_path(1, 1).read_bytes())
    status, _, err = command(arguments[0], model, *arguments[1:])
    assert (status, message in err) == (2, True), err
    assert (list(Path().iterdir()), Path("me.png").read_bytes()) == ([Path("me.png")], picture)
