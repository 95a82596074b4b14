"""`deep` on the real networks, and what it says where they are missing."""

import sys

import numpy as np
import pytest
from PIL import Image

import facetui

pytestmark = pytest.mark.filterwarnings("ignore::facetui.FacetuiWarning")


@pytest.fixture(scope="module")
def three_people(pretrained, sample_arrays):
    return facetui.train(*sample_arrays([1, 2, 3], [1]), method="deep")


def test_one_picture_each_names_the_rest_and_no_stranger(three_people, sample_arrays):
    faces, names = sample_arrays([1, 2, 3], [2, 5, 9])
    assert [each.person for each in facetui.recognize(three_people, faces)] == names
    strangers = facetui.recognize(three_people, sample_arrays(range(4, 24), [1])[0])
    assert {each.verdict.key for each in strangers} == {"unknown"}
    assert three_people.notes == []
    assert three_people.to_json()["recipe"]["stranger_rate"] == 0.01


def test_a_photo_is_known_again_when_it_is_smaller_turned_and_grey(three_people, sample_path):
    photo = Image.open(sample_path(1, 1).parents[2] / "astronaut.png")
    model = facetui.enroll(three_people, photo, "Eileen")
    changed = photo.convert("L").rotate(20).resize((photo.width * 2 // 3, photo.height * 2 // 3))
    (answer,) = facetui.recognize(model, changed)
    assert (answer.person, answer.box is not None) == ("Eileen", True)
    assert facetui.verify(model, changed, photo).accepted
    assert not facetui.verify(model, changed, name="s1").accepted
    noise = np.random.default_rng(0).integers(0, 255, (112, 92), np.uint8)
    assert facetui.recognize(model, noise)[0].verdict.key == "not_a_face"


def test_thresholds_tighten_with_more_people_and_a_finer_rate(three_people, sample_arrays):
    one = facetui.forget(three_people, ["s2", "s3"])
    finer = facetui.train(*sample_arrays([1], [1]), method="deep", stranger_rate=0.001)
    assert one.thresholds.identify == one.thresholds.claim == three_people.thresholds.claim
    assert max(three_people.thresholds.identify, finer.thresholds.identify) < one.thresholds.identify


def test_a_fused_model_of_crops_comes_back_whole(pretrained, sample_arrays, tmp_path):
    model = facetui.train(*sample_arrays(range(1, 11), [1]), method="deep")
    assert model.matcher.index.vectors.shape[1] > 128
    facetui.save(model, tmp_path / "m.model")
    probes, names = sample_arrays([4, 7], [3])
    before, after = (facetui.recognize(each, probes) for each in (model, tmp_path / "m.model"))
    assert [each.to_json() for each in before] == [each.to_json() for each in after]
    assert [each.person for each in after] == names


def test_the_evidence_lies_in_the_middle_of_the_face(three_people):
    explained = facetui.explain(three_people, "@sample/s1/3.png")
    assert explained.person == "s1"
    assert explained.outside < 0.75 * explained.outside_area


def test_yunet_serves_other_methods_and_detect(pretrained, command):
    found = command("detect", "@sample/group.png", "--detector", "yunet", "--format", "json").json
    assert len(found[0]["faces"]) == len(facetui.detect("@sample/group.png")[0].faces)
    model = facetui.train(["@sample/astronaut.png"], ["Eileen"], detector="yunet")
    assert model.cropped
    assert facetui.recognize(model, "@sample/astronaut.png")[0].person == "Eileen"


def test_missing_weights_get_one_line_with_the_mend(command, tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub", reason="needs the extra facetui[deep]")
    monkeypatch.setenv("FACETUI_WEIGHTS", str(tmp_path))
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *_: None)
    assert {each["state"] for each in command("weights", "--format", "json").json} == {"missing"}
    (line,) = command("embed", "@sample", "-o", tmp_path / "e.npz").err.splitlines()
    assert "facetui weights --download" in line and "FACETUI_WEIGHTS" in line


def test_a_missing_extra_gets_one_line_with_the_mend(command, tmp_path, monkeypatch):
    monkeypatch.setenv("FACETUI_WEIGHTS", str(tmp_path))
    for library in ("onnx", "onnxruntime", "huggingface_hub"):
        monkeypatch.setitem(sys.modules, library, None)
    (line,) = command("train", "@sample", "-o", tmp_path / "m.model", "--method", "deep").err.splitlines()
    assert "[deep]" in line


def test_only_the_default_method_on_photos_mentions_deep(command, tmp_path, sample_path):
    (photos := tmp_path / "Eileen").mkdir()
    (photos / "1.png").write_bytes((sample_path(1, 1).parents[2] / "astronaut.png").read_bytes())
    said = [
        command("train", *arguments, "-o", tmp_path / "m.model").err.count("--method deep")
        for arguments in ([photos], [photos, "--method", "gradient"], ["@sample/s1"])
    ]
    assert said == [1, 0, 0]
