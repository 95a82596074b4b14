import csv
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

JSON = ("--format", "json")


def people_in(faces):
    """The sample's people in each cluster."""
    clusters = {}
    for face in faces:
        clusters.setdefault(face["cluster"], []).append(Path(face["image"]).name[4:6])
    return sorted(map("".join, clusters.values()))


@pytest.mark.parametrize(
    "inputs", [["heap.faces"], ["photos", "photos/IMG_0201.png", "--method", "gradient"]]
)
def test_cluster_lists_every_face_once(inputs, heap, command):
    faces = command("cluster", *inputs, *JSON).json["faces"]
    assert people_in(faces) == ["02" * 5, "05" * 5, "06" * 5, "07" * 5]
    assert all(len(face["box"]) == 4 for face in faces)


def test_deep_is_the_default_and_its_embeddings_can_be_searched(pretrained, heap, command):
    assert len(people_in(command("cluster", "photos", *JSON).json["faces"])) == 4
    assert command("embed", "photos", "-o", "a.npz").status == 0
    assert len(people_in(command("cluster", "a.npz", *JSON).json["faces"])) == 4
    found = command("find", "a.npz", "--like", "@sample/s5/9.png", *JSON).json
    assert sorted(Path(each["image"]).name for each in found) == [f"IMG_050{n}.png" for n in range(1, 6)]


def test_bare_embeddings_are_clustered_but_not_compared_with_pictures(tmp_path, command):
    random = np.random.default_rng(0)
    np.savez(
        tmp_path / "a.npz",
        embeddings=random.normal(size=(20, 64)).repeat(3, 0) + random.normal(size=(60, 64)) / 3,
    )
    faces = command("cluster", tmp_path / "a.npz", *JSON).json["faces"]
    assert [face["cluster"] for face in faces] == [1 + row - row % 3 for row in range(60)]
    assert "say with --method" in command("find", tmp_path / "a.npz", "--like", "@sample/s1/1.png").err


def test_find_takes_several_examples_and_writes_a_sheet_and_a_report(heap, command):
    like = ("--like", "@sample/s5/6.png", "@sample/s5/7.png")
    found = command("find", heap, *like, "--top", 8, "-o", "sheet.png", "--report", "found.html", *JSON).json
    assert [each["match"] for each in found] == [True] * 5 + [False] * 3
    assert sorted(each["face"] for each in found[:5]) == [6, 7, 8, 9, 10]
    assert Image.open("sheet.png").width > 8 * 100
    assert Path("found.html").read_text().count("<img") == 2 + 8
    rows = list(csv.DictReader(io.StringIO(command("find", *like[:2], heap, "--format", "csv").out)))
    assert len(rows) == 5 and {"image", "x", "distance", "match"} <= rows[0].keys()


def test_find_takes_several_examples_when_an_option_comes_first(heap, command):
    like = ("--like", "@sample/s5/6.png", "@sample/s5/7.png")
    expected = command("find", heap, *like, "--top", 8, *JSON).json
    assert command("find", "--top", 8, heap, *like, *JSON).json == expected
    assert len(command("find", "--top", 8, *like[:2], heap, *JSON).json) == 8


def test_labels_go_from_the_shell_to_a_model(heap, command):
    for face, name in ((1, "[bold]Ana"), (6, "=Bob")):
        assert f"named 5 faces ({name})" in command("label", heap, "name", f"group:{face}", "--as", name).out
    assert command("label", heap, "name", 11, 12, "--as", "Cy").status == 0
    [suggestion] = command("label", heap, "suggest", *JSON).json["suggestions"]
    assert "add 3 faces to Cy?" in command("label", heap, "suggest", "--graphics", "ascii").out
    assert command("label", heap, "accept", suggestion["suggestion"], *JSON).json[0]["faces"] == 3
    assert "'=Bob" in command("label", heap, "log", "--format", "csv").out
    assert "[bold]Ana" in command("cluster", heap, "--graphics", "ascii", "--report", "groups.html").out
    assert len(command("find", heap, "--as", "Cy", *JSON).json) == 5
    assert command("train", heap, "-o", "a.model", *JSON).json["people"] == {
        "=Bob": 5,
        "Cy": 5,
        "[bold]Ana": 5,
    }
    assert len(command("recognize", "a.model", heap, *JSON).json) == 20
    assert "forgot Cy: 5 faces" in command("label", heap, "forget", "Cy").out
    assert command("export", heap, "--crops", "crops", *JSON).json["faces"] == 10
    assert "is not empty" in command("export", heap, "--crops", "crops").err


def test_an_actions_help_needs_no_collection(command):
    assert "--as NAME" in command("label", "absent.faces", "name", "--help").out
