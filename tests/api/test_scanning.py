import os
import shutil
import sqlite3
import stat
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import facetui
from facetui.engine.collection.finding_faces import FaceFinder

PHOTOS = Path("photos")


def counts(done):
    return {
        key: n for key in ("added", "changed", "moved", "missing", "unchanged") if (n := getattr(done, key))
    }


def names(collection):
    """By file name."""
    return {
        Path(face["image"]).name: face["person"]
        for face in facetui.cluster(collection).faces
        if face["person"]
    }


@pytest.fixture
def no_search(monkeypatch):
    monkeypatch.setattr(FaceFinder, "of", lambda *_: pytest.fail("a photo was searched again"))


def test_a_new_collection_is_private_and_changes_no_photo(sample_folder, tmp_path):
    folder = sample_folder([1], [1, 2])
    before = [(path.read_bytes(), path.stat().st_mtime_ns) for path in sorted(folder.glob("*/*"))]
    (folder / "in.faces").touch(0o644)
    done = facetui.scan(folder, folder / "in.faces", method="gradient")
    assert (counts(done), done.faces, done.people) == ({"added": 2}, 2, 0)
    assert stat.S_IMODE((folder / "in.faces").stat().st_mode) == 0o600
    assert [(path.read_bytes(), path.stat().st_mtime_ns) for path in sorted(folder.glob("*/*"))] == before
    assert facetui.scan(folder, folder / "in.faces").skipped == []


def test_known_content_is_never_searched_again_and_keeps_its_label(heap, no_search):
    facetui.label(heap).name([1, 2, 3, 4], "Ana")
    assert counts(facetui.scan(PHOTOS, heap)) == {"unchanged": 20}
    (PHOTOS / "IMG_0201.png").rename(PHOTOS / "moved.png")
    shutil.copy(PHOTOS / "IMG_0202.png", PHOTOS / "copy.png")
    (PHOTOS / "IMG_0203.png").rename("away.png")
    (PHOTOS / "IMG_0701.png").unlink()
    (PHOTOS / "broken.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    with pytest.warns(facetui.FacetuiWarning, match="broken.png"):
        assert counts(facetui.scan(PHOTOS, heap)) == {"added": 1, "moved": 1, "missing": 2, "unchanged": 17}
    assert set(names(heap)) == {"moved.png", "copy.png", "IMG_0202.png", "IMG_0204.png"}
    assert counts(facetui.scan("away.png", heap))["moved"] == 1
    assert names(heap)["away.png"] == "Ana"


def test_two_photos_that_trade_names_keep_their_own_labels(heap, no_search):
    labeller = facetui.label(heap)
    labeller.name(1, "Ana"), labeller.name(6, "Bob")
    first, second = PHOTOS / "IMG_0201.png", PHOTOS / "IMG_0501.png"
    first.rename("spare"), second.rename(first), Path("spare").rename(second)
    assert counts(facetui.scan(PHOTOS, heap)) == {"moved": 2, "unchanged": 18}
    assert names(heap) == {first.name: "Bob", second.name: "Ana"}


def test_a_copy_inherits_the_label_of_a_deleted_original(heap, no_search):
    shutil.copy(PHOTOS / "IMG_0201.png", PHOTOS / "copy.png")
    facetui.scan(PHOTOS, heap)
    facetui.label(heap).name(1, "Ana")
    (PHOTOS / "IMG_0201.png").unlink()
    facetui.scan(PHOTOS, heap)
    assert names(heap) == {"copy.png": "Ana"}


def test_an_edited_photo_keeps_its_label_and_a_replaced_one_does_not(heap, sample_path):
    facetui.label(heap).name([1, 2], "Ana")
    edited, replaced = PHOTOS / "IMG_0201.png", PHOTOS / "IMG_0202.png"
    times = edited.stat()
    Image.open(edited).resize((184, 224)).save(edited)
    os.utime(edited, ns=(times.st_atime_ns, times.st_mtime_ns))
    shutil.copy(sample_path(30, 1), replaced)
    assert counts(facetui.scan(PHOTOS, heap)) == {"changed": 2, "unchanged": 18}
    assert names(heap) == {edited.name: "Ana"}


def test_a_stopped_scan_goes_on_where_it_was(sample_folder, tmp_path):
    folder, path = sample_folder([2, 5, 6, 7], range(1, 4)), tmp_path / "a.faces"

    def stop(stage, done, total):
        if stage == "Finding faces" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        facetui.scan(folder, path, method="gradient", progress=stop)
    done = facetui.scan(folder, path)
    assert done.unchanged > 0 and done.added + done.unchanged == done.named_faces == 12


def test_two_programs_can_scan_and_edit_at_once(heap, sample_folder):
    folder = sample_folder(range(11, 14), range(1, 9), "more")
    command = [sys.executable, "-m", "facetui", "scan", folder, "-o", heap, "--names", "none"]
    scans = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    labeller, edits = facetui.label(heap), 0
    while any(each.poll() is None for each in scans):
        labeller.name(1, f"Ana {(edits := edits + 1)}")
    assert [each.returncode for each in scans] == [0, 0]
    assert (facetui.scan([], heap).faces, len(labeller.log())) == (44, edits)


@pytest.mark.parametrize(
    ("folder_of", "option", "people"),
    [
        (lambda person, picture: f"person {person}", "auto", 4),
        (lambda person, picture: f"person {person}", "none", 0),
        (lambda person, picture: f"year {picture % 2}", "auto", 0),
        (lambda person, picture: f"trip {person} {picture % 2}", "auto", 0),
        (lambda person, picture: f"year {picture % 2}", "layout", 2),
    ],
)
def test_folders_name_people_only_if_the_faces_agree(folder_of, option, people, heap):
    for path in list(PHOTOS.iterdir()):
        folder = PHOTOS / folder_of(int(path.stem[4:6]), int(path.stem[6:]))
        folder.mkdir(exist_ok=True)
        path.rename(folder / path.name)
    found = facetui.cluster(PHOTOS, method="gradient", names=option)
    assert len({face["person"] for face in found.faces} - {None}) == people


def test_a_rescan_leaves_mended_labels_alone(sample_folder, tmp_path):
    folder, path = sample_folder([2, 5, 6], range(1, 4)), tmp_path / "a.faces"
    assert facetui.scan(folder, path, method="gradient").names_taken == 9
    labeller = facetui.label(path)
    labeller.unname(1), labeller.name(2, "Ana")
    shutil.copy(folder / "s2" / "3.png", folder / "s2" / "4.png")
    assert facetui.scan(folder, path).names_taken == 0
    assert [face["person"] for face in facetui.cluster(path).faces[:3]] == [None, "Ana", "s2"]


def test_an_archive_is_scanned_once(sample_path, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(sample_path(1, 1), "x/1.png")
    scans = [facetui.scan(tmp_path / "a.zip", tmp_path / "a.faces", method="gradient") for _ in range(2)]
    assert list(map(counts, scans)) == [{"added": 1}, {"unchanged": 1}]


@pytest.fixture
def with_group(heap):
    """The sample's group photo too, with two of its six faces named."""
    facetui.scan("@sample/group.png", heap)
    faces = sorted(
        (face for face in facetui.cluster(heap).faces if face["face"] > 20), key=lambda f: f["box"][0]
    )
    assert len(faces) == 6
    labeller = facetui.label(heap)
    (
        labeller.name(faces[0]["face"], "left"),
        labeller.name(faces[-1]["face"], "../right"),
        labeller.name(1, "Ana"),
    )
    return faces


@pytest.mark.parametrize("form", ["heap.faces", "list.csv", "crops", "second.faces"])
def test_each_named_face_of_a_group_photo_reaches_the_model(form, heap, with_group):
    assert facetui.export(heap, "list.csv", crops="crops")[:2] == (3, 3)
    assert sorted(path.name for path in Path("crops").iterdir()) == ["Ana", "_.._right", "left"]
    assert not Path("crops").stat().st_mode & 0o077 and not Path("list.csv").stat().st_mode & 0o077
    if form == "second.faces":
        facetui.scan(heap, form, method="gradient", mask=True)
    answers = facetui.recognize(facetui.train(form, crop="always", notice=print), "@sample/group.png")
    named = {each.box.x: each.person for each in answers}
    assert [named[with_group[n]["box"][0]] for n in (0, -1)] == [
        "left",
        "_.._right" if form == "crops" else "../right",
    ]


def test_a_list_gives_its_names_and_attributes_and_gets_them_back(heap):
    Path("in.csv").write_text("path,person,age\nphotos/IMG_0201.png,Ana,30\nphotos/IMG_0202.png,Bob,40\n")
    facetui.scan("in.csv", "new.faces", method="gradient")
    facetui.export("new.faces", "out.csv")
    rows = [line.split(",")[1:] for line in Path("out.csv").read_text().splitlines()]
    assert rows == [["person", "face_box", "age"], ["Ana", "", "30"], ["Bob", "", "40"]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: facetui.scan(PHOTOS, "heap.faces", method="lbph"), "made with --method gradient"),
        (lambda: facetui.scan(PHOTOS, "heap.faces", size="32x32"), "made with the recipe gradient"),
        (lambda: facetui.scan(PHOTOS, "photos/IMG_0201.png", method="gradient"), "is a picture"),
        (lambda: facetui.scan(np.zeros((9, 9)), "heap.faces"), "cannot take arrays"),
        (lambda: facetui.save(facetui.train(PHOTOS, notice=print), "heap.faces"), "is a facetui collection"),
        (lambda: facetui.train("heap.faces"), "nobody in heap.faces has a name"),
        (lambda: facetui.label(PHOTOS), "not a collection; make one with"),
        (lambda: facetui.find("heap.faces"), "say whom to find"),
        (lambda: facetui.find("heap.faces", "@sample/group.png"), "no clear main one"),
        (lambda: facetui.find("heap.faces", np.zeros((99, 99))), "no face was found"),
        (lambda: facetui.cluster("heap.faces", strictness=float("nan")), "--strictness must be"),
    ],
)
def test_a_wrong_request_is_explained_and_changes_nothing(call, message, heap):
    before = heap.read_bytes()
    with pytest.raises(facetui.FacetuiError, match=message):
        call()
    assert heap.read_bytes() == before


def test_a_newer_or_damaged_collection_is_refused(heap):
    whole = heap.read_bytes()
    with closing(sqlite3.connect(heap)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(facetui.FacetuiError, match="a newer facetui"):
        facetui.cluster(heap)
    heap.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(facetui.FacetuiError, match=r"cannot read .*malformed"):
        facetui.cluster(heap)


def test_without_the_weights_gradient_is_offered_and_no_file_is_left(sample_folder, tmp_path, monkeypatch):
    monkeypatch.setattr("facetui.engine.core.weights.locate", lambda wanted: None)
    with pytest.raises(facetui.FacetuiError, match="choose gradient as the method"):
        facetui.scan(sample_folder([1], [1]), tmp_path / "a.faces")
    assert not (tmp_path / "a.faces").exists()


def test_code_that_a_collection_names_runs_only_when_the_user_names_it(sample_folder, tmp_path):
    def coarse(faces):
        return faces[:, ::8, ::8].reshape(len(faces), -1) - 127.5

    folder, path = sample_folder([1, 2], [1, 2]), tmp_path / "a.faces"
    facetui.scan(folder / "s1", path, method=coarse, align=False)
    assert len(facetui.cluster(path).faces) == 2
    with pytest.raises(facetui.FacetuiError, match="never trusted to run"):
        facetui.scan(folder, path)
    assert facetui.scan(folder, path, method=coarse).faces == 4
