import json
import os
import shutil
import stat
import struct
import zlib

import numpy as np
import pytest

import facetui
from facetui.engine.recognition import container
from facetui.engine.recognition.modelfile import update_model

METHODS = ["gradient", "eigenfaces", "ssd", "network", "fisherfaces", "lbph"]
pytestmark = pytest.mark.filterwarnings("ignore::facetui.FacetuiWarning")


def options(method):
    return {"method": method, "size": "24x24", "epochs": 30}


def saved(model, path):
    facetui.save(model, path)
    return path.read_bytes()


@pytest.fixture
def path(tmp_path, sample_arrays):
    facetui.save(
        facetui.train(*sample_arrays([1, 2, 3], [1, 2]), **options("eigenfaces")), tmp_path / "m.model"
    )
    return tmp_path / "m.model"


def with_header(content, change):
    """The file with another header, and a checksum to match."""
    (length,) = struct.unpack_from("<I", content, 12)
    header = json.loads(content[16 : 16 + length])
    change(header)
    text = json.dumps(header).encode()
    front = content[:12] + struct.pack("<I", len(text)) + text
    return front + struct.pack("<I", zlib.crc32(front)) + content[20 + length :]


@pytest.mark.parametrize("method", METHODS)
def test_a_model_comes_back_whole_without_its_pictures(method, sample_folder, sample_arrays, tmp_path):
    folder, (probes, _) = sample_folder(), sample_arrays(range(1, 9), [7])
    model = facetui.train(folder, **options(method))
    content = saved(model, tmp_path / "a.model")
    shutil.rmtree(folder)
    again = facetui.load(tmp_path / "a.model")
    before, after = (
        [answer.to_json() for answer in facetui.recognize(each, probes)] for each in (model, again)
    )
    assert before == after
    assert saved(again, tmp_path / "b.model") == content


@pytest.mark.parametrize("method", METHODS)
def test_enrolling_forgetting_and_any_order_give_the_file_of_training_afresh(method, sample_arrays, tmp_path):
    def trained(people, seed):
        faces, names = sample_arrays(people, [1, 2, 3])
        order = np.random.default_rng(seed).permutation(len(names))
        facetui.save(facetui.train(faces[order], np.array(names)[order], **options(method)), tmp_path / "t")
        return facetui.load(tmp_path / "t")

    afresh = saved(trained([1, 2, 3, 10], 0), tmp_path / "m")
    assert saved(trained([1, 2, 3, 10], 1), tmp_path / "m") == afresh
    assert (
        saved(facetui.enroll(trained([1, 3, 10], 2), sample_arrays([2], [3, 1, 2])[0], "s2"), tmp_path / "m")
        == afresh
    )
    assert saved(facetui.forget(trained([1, 2, 3, 7, 10], 3), "s7"), tmp_path / "m") == afresh


def test_a_new_file_is_private_and_a_rewrite_keeps_its_mode_and_links(path):
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    path.chmod(0o640)
    (link := path.with_name("link")).symlink_to(path)
    update_model(link, lambda model: facetui.forget(model, "s1"))
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert facetui.load(path).gallery.people == ["s2", "s3"]


def test_a_failed_save_leaves_the_old_file_and_no_litter(path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(facetui.FacetuiError, match="No space left"):
        update_model(path, lambda model: facetui.forget(model, "s1"))
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("seed", range(60))
def test_any_damage_is_noticed(path, seed):
    random, content = np.random.default_rng(seed), bytearray(path.read_bytes())
    place = int(len(content) ** random.random()) - 1
    if seed % 2:
        content[place] ^= int(random.integers(1, 256))
    else:
        del content[place:]
    path.write_bytes(content)
    with pytest.raises(facetui.FacetuiError, match=r"damaged|not a facetui model|newer"):
        facetui.load(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda header: header["arrays"][1].__setitem__(2, [10**12, 10**12]),
        lambda header: header["arrays"][1].__setitem__(1, "O"),
        lambda header: header["arrays"][-2].__setitem__(2, [2, 2]),
        lambda header: header["aligner"].update(kind="other"),
        lambda header: header["recipe"].update(size="9x9"),
        lambda header: header["thresholds"].update(identify="high"),
        lambda header: header["people"].pop(),
        lambda header: header.clear(),
    ],
)
def test_a_header_that_lies_is_refused(path, change):
    content = path.read_bytes()
    path.write_bytes(with_header(content, lambda header: None))
    assert facetui.load(path).gallery.people == ["s1", "s2", "s3"]
    path.write_bytes(with_header(content, change))
    with pytest.raises(facetui.FacetuiError, match="damaged"):
        facetui.load(path)


def test_a_newer_format_asks_for_an_upgrade(path):
    path.write_bytes(b"FACETUI\0" + struct.pack("<II", 99, 0))
    with pytest.raises(facetui.FacetuiError, match=r"format 99.*upgrade"):
        facetui.load(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"method": "hologram"}, "the method 'hologram'"), ({"depth": 3}, "a setting.*depth")],
)
def test_what_a_later_facetui_added_is_not_called_damage(path, change, cause):
    path.write_bytes(with_header(path.read_bytes(), lambda header: header["recipe"].update(change)))
    with pytest.raises(facetui.FacetuiError, match=f"with {cause}.*upgrade facetui"):
        facetui.load(path)


def test_a_large_file_is_mapped_and_its_gallery_checked_before_it_is_learnt_from(path, monkeypatch):
    monkeypatch.setattr(container, "_MAPPED_FROM", 0)
    faces, content = facetui.load(path).gallery.faces, bytearray(path.read_bytes())
    assert not faces.flags.owndata and not faces.flags.writeable
    content[content.index(faces[3].tobytes())] ^= 1
    (damaged := path.with_name("damaged.model")).write_bytes(content)
    model = facetui.load(damaged)
    assert facetui.recognize(model, "@sample/s1/1.png")[0].person == "s1"
    for use in (lambda: facetui.forget(model, "s1"), lambda: facetui.save(model, path)):
        with pytest.raises(facetui.FacetuiError, match=r"damaged.*gallery\.faces"):
            use()


def test_a_method_without_a_face_space_makes_none_until_it_is_looked_at(sample_arrays, tmp_path):
    facetui.save(facetui.train(*sample_arrays([1, 2, 3], [1, 2])), tmp_path / "m.model")
    model = facetui.load(tmp_path / "m.model")
    facetui.recognize(model, "@sample/s9/1.png")
    assert model.fitted_space is None and "space" not in vars(model)
    assert len(facetui.eigenfaces(model).eigenfaces) == 5
