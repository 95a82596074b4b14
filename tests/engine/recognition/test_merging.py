"""A program holds a model while a shell changes its file."""

import pytest

import facetui

pytestmark = pytest.mark.filterwarnings("ignore::facetui.FacetuiWarning")


@pytest.fixture
def path(tmp_path, sample_arrays):
    model = facetui.train(*sample_arrays([1, 2, 3], [1, 2]), method="lbph", size="24x24")
    facetui.save(model, tmp_path / "m.model")
    return tmp_path / "m.model"


def people(path):
    return facetui.load(path).gallery.counts


def test_neither_sides_work_is_lost(path, command):
    ours = facetui.forget(facetui.enroll(facetui.load(path), "@sample/s5/1.png", "ours"), "s3")
    command("forget", path, "s1")
    command("enroll", path, "@sample/s6/1.png", "--as", "theirs")
    command("enroll", path, "@sample/s2/3.png", "--as", "s2")
    written = facetui.save(ours, path)
    assert people(path) == written.gallery.counts == {"ours": 1, "s2": 3, "theirs": 1}

    facetui.save(ours, path)  # the caller may go on with either model
    assert people(path) == {"ours": 1, "s2": 3, "theirs": 1}
    facetui.save(facetui.forget(written, "theirs"), path)
    assert people(path) == {"ours": 1, "s2": 3}


def test_a_model_that_was_trained_and_saved_knows_its_file_too(tmp_path, sample_arrays, command):
    model = facetui.train(*sample_arrays([1, 2, 3], [1]), method="ssd")
    facetui.save(model, path := tmp_path / "new.model")
    command("forget", path, "s1")
    (link := tmp_path / "link.model").symlink_to(path)
    facetui.save(model, link)
    assert people(path) == {"s2": 1, "s3": 1}


def test_a_program_can_go_back_on_its_own_change(path):
    before = facetui.load(path)
    facetui.save(facetui.forget(before, "s1"), path)
    facetui.save(before, path)
    assert "s1" in people(path)


@pytest.mark.parametrize(
    ("theirs", "cause"),
    [
        (lambda path: ["forget", path, "s1"], "one side forgot s1"),
        (lambda path: ["train", "@sample", "-o", path, "--method", "ssd"], "trained again, as ssd"),
    ],
)
def test_changes_that_contradict_each_other_save_nothing(path, command, theirs, cause):
    ours = facetui.enroll(facetui.load(path), "@sample/s1/5.png", "s1")
    command(*theirs(path))
    content = path.read_bytes()
    with pytest.raises(facetui.FacetuiError, match=cause):
        facetui.save(ours, path)
    assert path.read_bytes() == content


def test_a_model_made_afresh_replaces_the_file(path, sample_arrays):
    facetui.save(facetui.train(*sample_arrays([8, 9], [1]), method="ssd"), path)
    assert people(path) == {"s8": 1, "s9": 1}
