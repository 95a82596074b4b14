import errno
import gzip
import io
import os
import sqlite3
import stat
import struct
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import facetui
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.locking import locked
from facetui.engine.core.outputs import OutputKind, check_output
from facetui.engine.core.paths import resolve
from facetui.engine.core.writing import replacing
from facetui.engine.data.saving import save_image

pytestmark = pytest.mark.filterwarnings("ignore::facetui.FacetuiWarning")
MODEL = b"FACETUI\0 and so on"


def picture(format):
    Image.new("RGB", (9, 7), "tan").save(encoded := io.BytesIO(), format)
    return encoded.getvalue()


def embeddings():
    np.savez(encoded := io.BytesIO(), embeddings=np.ones((2, 3)))
    return encoded.getvalue()


def database():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("create table faces (name)")
        return connection.serialize()


FILES = {
    "model": (MODEL, OutputKind.MODEL),
    **{format: (picture(format), OutputKind.PICTURE) for format in ("GIF", "TGA", "PPM", "BMP", "JPEG")},
    "embeddings": (embeddings(), OutputKind.ARRAYS),
    "face file": (struct.pack("<5i", 10, 25, 25, 25, 25) + bytes(5000), OutputKind.COURSE_FACES),
    "user file": (struct.pack("<i4sid", 1, b"ann", 1, 0.5), OutputKind.COURSE_USERS),
    "database": (database(), None),
    "list": (b"s1/1.png;ann\n", None),
    "annotations": (b'{"boxes": []}', None),
    "home page": (b"<!doctype html>\n<title>Me</title>", None),
    "paper": (b"%PDF-1.5\n%\xd0\xd4\xc5\xd8\n", None),
    "compressed": (gzip.compress(b"scores"), None),
    "video": (b"\0\0\0\x18ftypmp42" + bytes(40), None),
}


def write(path, kind=OutputKind.MODEL, content=MODEL):
    with replacing(path, kind) as stream:
        stream.write(content)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(scope="module")
def model(sample_arrays):
    return facetui.train(*sample_arrays([1, 2, 3], [1, 2]), method="ssd")


@pytest.mark.parametrize("what", FILES)
def test_a_file_is_replaced_only_by_its_own_kind(tmp_path, what):
    (content, own), path = FILES[what], tmp_path / "subject01.happy"
    path.write_bytes(content)
    for kind in set(OutputKind) - {own}:
        with pytest.raises(FacetuiError, match="is not replaced"):
            write(path, kind)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], content)
    if own:
        write(path, own, b"new")
        assert path.read_bytes() == b"new"


def test_python_writes_each_result_again_but_not_over_another(tmp_path, model, sample_arrays):
    result = facetui.evaluate(*sample_arrays([1, 2, 3], [1, 2]), method="ssd")
    savers = {
        "a": (facetui.save, model),
        "b": (facetui.save_report, result),
        "c": (facetui.save_scores, result),
    }
    for name, (save, what) in [*savers.items()] * 2:
        save(what, tmp_path / name)
    for name, (save, what) in savers.items():
        for other in savers.keys() - {name}:
            with pytest.raises(FacetuiError, match="is not replaced"):
                save(what, tmp_path / other)
        with pytest.raises(FacetuiError, match=r"not \.pdf"):
            save(what, tmp_path / "fig.pdf")


@pytest.mark.parametrize("extension", ["pdf", "eps", "tif", "webp", "pbm", "pcx"])
def test_a_picture_is_written_again_in_any_format(tmp_path, extension):
    path, written = tmp_path / f"face.{extension}", set()
    for level in (0, 255):
        save_image(np.full((16, 16), level, np.uint8), path)
        written.add(path.read_bytes())
    assert len(written) == 2


def test_a_model_under_another_formats_name_can_still_be_changed(tmp_path, model, command):
    facetui.save(model, tmp_path / "old.model")
    path = (tmp_path / "old.model").rename(tmp_path / "old.pkl")
    command("forget", path, "s1")
    assert facetui.load(path).gallery.people == ["s2", "s3"]


def test_a_picture_of_the_data_set_being_read_is_kept(sample_folder):
    folder = sample_folder([1], [1])
    with pytest.raises(FacetuiError, match="in the data set"):
        check_output(folder / "s1/1.png", OutputKind.PICTURE, [folder])
    check_output(folder / "s1/new.png", OutputKind.PICTURE, [folder])


def test_paths_follow_one_rule(tmp_path, monkeypatch, model, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for path in ("~/x.model", "@samples.model", "./@sample"):
        facetui.save(model, path)
        assert facetui.load(path).gallery.people == ["s1", "s2", "s3"]
    assert command("forget", "~/x.model", "s1").status == 0
    assert command("eigenfaces", "~/x.model", "-o", "~/e.png", "--save-pictures", "~/each").status == 0
    assert command("detect", "@sample/astronaut.png", "--save-crops", "~/crops").status == 0
    assert sorted(os.listdir()) == ["@sample", "@samples.model", "home"]  # noqa: PTH208
    assert {each.name for each in Path("home").iterdir()} == {"x.model", "e.png", "each", "crops"}
    for path in ("@sample", "@sample/x.model"):
        with pytest.raises(FacetuiError, match="read-only"):
            facetui.save(model, path)
    assert resolve("~root/x") == str(Path("~root").expanduser() / "x")


def test_faces_do_not_take_the_mode_of_an_empty_file(tmp_path):
    (path := tmp_path / "m").touch()
    path.chmod(0o644)
    write(path)
    assert mode(path) == 0o600


@pytest.fixture
def shared(tmp_path):
    """A model that belongs to someone else and to another group."""
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    write(path := tmp_path / "m")
    os.chown(path, 4321, 8765)
    return path


def test_rewriting_keeps_the_owner_the_group_and_the_mode(shared):
    shared.chmod(0o660)
    write(shared)
    assert (shared.stat().st_uid, shared.stat().st_gid, mode(shared)) == (4321, 8765, 0o660)


@pytest.mark.parametrize(("before", "after"), [(0o660, 0o600), (0o664, 0o644), (0o604, 0o600)])
def test_nobody_gains_access_when_the_group_cannot_be_kept(shared, monkeypatch, before, after):
    def refuse(*arguments):
        raise PermissionError

    shared.chmod(before)
    monkeypatch.setattr(os, "fchown", refuse)
    write(shared)
    assert mode(shared) == after


def test_the_folder_is_synced_once_the_file_is_in_place(tmp_path, monkeypatch):
    synced, path = [], tmp_path / "m"
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, path.exists())))
    write(path)
    assert synced == [(path.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


def test_a_file_system_without_locks_is_named_as_the_cause(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    write(tmp_path / "m")
    monkeypatch.setattr("portalocker.portalocker.LOCKER", refuse)
    with pytest.raises(FacetuiError, match="gives no locks"), locked(tmp_path / "m"):
        pass


def test_an_access_list_is_kept_and_not_turned_into_group_access(tmp_path):
    anyone = 2**32 - 1
    # (tag, permissions, id): the owner, one named user, the group with nothing, the mask, and others.
    entries = [(1, 6, anyone), (2, 6, 4321), (4, 0, anyone), (16, 6, anyone), (32, 0, anyone)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *each) for each in entries)
    write(path := tmp_path / "m")
    try:
        os.setxattr(path, "system.posix_acl_access", acl)
    except (AttributeError, OSError):
        pytest.skip("no access lists here")
    write(path)
    assert os.getxattr(path, "system.posix_acl_access") == acl
