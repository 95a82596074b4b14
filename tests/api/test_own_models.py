"""Users' own embedders get everything that the built-in methods get."""

import sys
import threading

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import pairwise_distances

import facetui

pytestmark = pytest.mark.filterwarnings("ignore::facetui.FacetuiWarning")

MODULE = """
import pathlib
pathlib.Path("imported").touch()

def embed(faces, step="8"):
    return faces[:, :: int(step), :: int(step), 0].reshape(len(faces), -1) - 100.0

class Small:
    input_size = (24, 32)
    def __init__(self, gain="1"):
        self.gain = float(gain)
    def __call__(self, faces):
        assert faces.shape[1:] == (32, 24, 3)
        return self.gain * faces.reshape(len(faces), -1)
"""


def pooled(faces):
    return faces[:, ::8, ::8, 0].reshape(len(faces), -1) - 100.0


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """A module in the working directory, which leaves a file behind when it is imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [each for each in sys.path if each])
    (tmp_path / "mine.py").write_text(MODULE)
    yield tmp_path / "imported"
    sys.modules.pop("mine", None)


def forget_the_import(marker):
    marker.unlink()
    del sys.modules["mine"]


def test_a_function_is_compared_by_cosine_to_the_nearest_enrolled_face(sample_arrays):
    (faces, names), (probes, _) = sample_arrays([1, 2, 3], [1, 2]), sample_arrays([2], [3])
    resized = [
        np.array([Image.fromarray(each).resize((112, 112), Image.Resampling.BILINEAR) for each in stack])
        for stack in (probes, faces)
    ]
    table = pairwise_distances(*(pooled(each[..., None]) for each in resized), metric="cosine")
    model = facetui.train(faces, names, method=pooled, align=False)
    found = {match.person: match.distance for match in facetui.recognize(model, probes)[0].matches}
    assert [found[name] for name in ("s1", "s2", "s3")] == pytest.approx(table.reshape(3, 2).min(1), abs=1e-5)


def test_each_picture_is_embedded_once_on_the_callers_thread(sample_folder):
    seen, threads = [], set()

    def counting(faces):
        seen.append(len(faces))
        threads.add(threading.current_thread())
        return pooled(faces)

    folder = sample_folder()
    facetui.evaluate(folder, method=[counting, "ssd"], align=False, folds=3, repeats=2, size="32x32,48x48")
    assert (sum(seen), threads) == (24, {threading.current_thread()})
    model = facetui.train(folder, method=counting, align=False)
    seen.clear()
    facetui.forget(facetui.enroll(model, "@sample/s9/1.png", "new"), "s1")
    assert seen == [1]


def test_two_lambdas_are_two_results_with_a_paired_test(sample_folder):
    methods = [lambda faces: pooled(faces), lambda faces: pooled(faces)[:, :3]]
    comparison = facetui.evaluate(sample_folder(), method=methods, align=False)
    good, poor = comparison.results
    assert good.figures["rank1"] > poor.figures["rank1"]
    assert [(each.best, each.other) for each in comparison.contests] == [(good.label, poor.label)]
    assert good.label != poor.label


def test_keywords_reach_the_function_as_text(sample_arrays):
    def strided(faces, step, note):
        assert note == "it's so"
        return faces[:, :: int(step), :: int(step), 0].reshape(len(faces), -1)

    keywords = {"step": 16, "note": "it's so"}
    embedded = facetui.embed(*sample_arrays([1], [1]), method=strided, align=False, keywords=keywords)
    assert embedded.embeddings.shape == (1, 49)


def test_size_channels_and_scaling_are_as_asked():
    given = []
    red = np.broadcast_to(np.uint8([255, 0, 51]), (40, 40, 3))
    options = {"align": False, "input_size": "8x6", "channels": "bgr", "scaling": "signed", "crop": "never"}
    facetui.embed([red], ["a"], method=lambda faces: given.append(faces) or np.ones((1, 2)), **options)
    assert (given[0].shape, given[0].dtype) == ((1, 6, 8, 3), np.float32)
    np.testing.assert_allclose(given[0][0, 0, 0], [-0.6, -1, 1], atol=1e-6)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda faces: faces, r"returned the shape \(\d+, 112, 112, 3\)"),
        (lambda faces: np.ones((len(faces) + 1, 4)), "returned the shape"),
        (lambda faces: np.ones(len(faces)), "returned the shape"),
        (lambda faces: None, "returned NoneType"),
        (lambda faces: np.full((len(faces), 4), np.nan), "NaN"),
        (lambda faces: np.full((len(faces), 4), 1e30), "huge"),
        (lambda faces: np.ones((len(faces), 1 + len(faces))), "one length"),
        (lambda faces: 1 / 0, "raised ZeroDivisionError: division by zero"),
        (lambda faces: sys.exit(3), "raised SystemExit"),
    ],
)
def test_what_goes_wrong_in_a_function_becomes_a_message(sample_arrays, function, message):
    with pytest.raises(facetui.FacetuiError, match=message):
        facetui.train(*sample_arrays([1, 2], [1, 2]), method=function, align=False)


def test_a_face_that_a_function_makes_nothing_of_gets_no_name(sample_arrays):
    def dark_fails(faces):
        return pooled(faces) * (faces.mean(axis=(1, 2, 3)) > 40)[:, None]

    faces, names = sample_arrays([1, 2, 3], [1, 2])
    model = facetui.train(faces, names, method=dark_fails, align=False, threshold=2)
    assert [each.verdict.key for each in facetui.recognize(model, [faces[0], faces[0] // 8])] == [
        "known",
        "not_a_face",
    ]


def test_a_model_file_never_imports_what_it_names(mine, sample_folder, command):
    method = ["--method", "python:mine:embed"]
    trained = command(
        "train", sample_folder(), "-o", "m.model", *method, "--align", "off", "--keywords", "step=4"
    )
    assert trained.status == 0, trained.err
    forget_the_import(mine)
    assert command("info", "m.model").status == command("forget", "m.model", "s6").status == 0
    for arguments in (
        ["recognize", "m.model", "@sample/s1/9.png"],
        ["verify", "m.model", "@sample/s1/1.png", "--as", "s1"],
        ["explain", "m.model", "@sample/s1/9.png"],
        ["enroll", "m.model", "@sample/s9/9.png", "--as", "s9"],
        ["detect", "@sample/group.png", "--model", "m.model"],
        ["evaluate", "@sample/s2", "--model", "m.model"],
    ):
        refused = command(*arguments)
        assert (refused.status, mine.exists()) == (2, False)
        assert "add --method python:mine:embed" in refused.err
        assert command(*arguments, *method).status == 0
        forget_the_import(mine)
    assert "cannot be python:os:getcwd" in command(*arguments, "--method", "python:os:getcwd").err
    assert facetui.load("m.model").gallery.enrolled.embeddings.shape[1] == 28 * 28


def test_a_saved_model_takes_its_function_again(sample_arrays, tmp_path):
    faces, names = sample_arrays([1, 2, 3], [1, 2])
    facetui.save(facetui.train(faces, names, method=pooled, align=False), path := tmp_path / "m.model")
    assert facetui.recognize(facetui.load(path, pooled), faces[:1])[0].person == "s1"
    with pytest.raises(facetui.FacetuiError, match="one length"):
        facetui.recognize(facetui.load(path, lambda faces: pooled(faces)[:, :9]), faces[:1])


def test_an_installed_plug_in_is_a_method_by_its_name(mine, tmp_path, sample_folder, command, monkeypatch):
    (info := tmp_path / "mine-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[facetui.embedders]\nsmall = mine:Small\n")
    monkeypatch.syspath_prepend(tmp_path)
    options = ["--align", "off", "--keywords", "gain=2", "--format", "json"]
    results = command("evaluate", folder := sample_folder(), "--method", "gradient,small", *options).json[
        "results"
    ]
    assert [(each["method"], each["rank1"] > 0.7) for each in results] == [
        ("gradient", True),
        ("small", True),
    ]
    command("train", folder, "-o", "m.model", "--method", "small", *options)
    forget_the_import(mine)
    assert "add --method small" in command("recognize", "m.model", "@sample/s1/1.png").err
    assert not mine.exists()
    assert "lbph, small;" in command("train", folder, "-o", "x.model", "--method", "smol").err


@pytest.fixture
def network(onnx_file):
    pool = ("AveragePool", "x", "pooled", {"kernel_shape": [4, 4], "strides": [4, 4]})
    return lambda side=32: onnx_file([pool, ("Flatten", "pooled", "y")], ["n", 3, side, side])


def test_a_networks_file_is_held_to_its_hash_and_may_move(network, sample_folder, command, tmp_path):
    file, model = network(), tmp_path / "m.model"
    trained = command("train", sample_folder(), "-o", model, "--method", f"onnx:{file}", "--align", "off")
    assert trained.status == 0, trained.err
    recognize = ["recognize", model, "@sample/s1/1.png", "--format", "json"]
    assert command(*recognize).json[0]["person"] == "s1"
    moved = file.rename(tmp_path / "moved.onnx")
    assert "cannot read" in command(*recognize).err
    assert command(*recognize, "--method", f"onnx:{moved}").json[0]["person"] == "s1"
    network(side=16)
    assert "not those that this model was made with" in command(*recognize).err


def test_embed_writes_what_scores_reads_with_the_same_figures(network, sample_folder, command, tmp_path):
    pictures = sorted(sample_folder().glob("*/*.png"))
    rows = "".join(f"{each},{each.parent.name},take {each.stem}\n" for each in pictures)
    (listed := tmp_path / "list.csv").write_text(f"path,person,session\n{rows}")
    options = ["--method", f"onnx:{network()}", "--align", "off", "--format", "json"]
    file = tmp_path / "e.npz"
    assert command("embed", listed, "-o", file, *options).json["length"] == 192
    with np.load(file) as arrays:
        assert arrays["paths"].tolist() == list(map(str, pictures))
        assert arrays["session"].tolist() == [f"take {each.stem}" for each in pictures]
    assert file.stat().st_mode & 0o077 == 0
    (direct,) = command("evaluate", listed, "--folds", 2, *options).json["results"]
    (stored,) = command("scores", file, "--folds", 2, "--format", "json").json["results"]
    assert (stored["rank1"], stored["eer"]) == (direct["rank1"], direct["eer"])
