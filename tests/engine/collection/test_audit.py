import shutil

import pytest
from PIL import Image, ImageEnhance

import facetui


def test_the_sample_has_no_problems():
    found = facetui.dataset("@sample").to_json()
    assert found["people"] == {f"s{person}": 10 for person in range(1, 41)}
    assert not any(
        found[key] for key in ("skipped", "doubts", "duplicates", "near_duplicates", "likely_wrong_labels")
    )


def test_planted_problems_are_found(sample_folder, sample_path):
    folder = sample_folder(range(1, 13), range(1, 7))
    Image.open(sample_path(1, 1)).save(folder / "s2" / "same.pgm")
    ImageEnhance.Brightness(Image.open(sample_path(3, 2)).resize((70, 85))).enhance(0.8).save(
        folder / "s3" / "small.jpg"
    )
    shutil.copy(sample_path(6, 9), folder / "s9" / "wrong.png")
    Image.new("L", (92, 112)).save(folder / "s4" / "black.png")
    (folder / "s5" / "cut.png").write_bytes(sample_path(5, 9).read_bytes()[:900])
    found = facetui.dataset(folder).to_json()

    def short(*paths):
        return [path.removeprefix(f"{folder}/") for path in paths]

    assert [short(*group) for group in found["duplicates"]] == [["s1/1.png", "s2/same.pgm"]]
    assert [short(*pair["images"]) for pair in found["near_duplicates"]] == [["s3/2.png", "s3/small.jpg"]]
    assert [(*short(each["image"]), each["looks_like"]) for each in found["likely_wrong_labels"]] == [
        ("s9/wrong.png", "s6")
    ]
    assert [short(each["path"]) for each in found["skipped"] + found["doubts"]] == [
        ["s5/cut.png"],
        ["s4/black.png"],
    ]
    assert found["people"]["s5"] == 6


def test_shared_and_doubled_names_get_their_mends(sample_folder, command):
    folder = sample_folder(range(1, 15), range(1, 9))
    (folder / "s3 again").mkdir()
    for picture in (1, 2, 3):
        (folder / "s3" / f"{picture}.png").rename(folder / "s3 again" / f"{picture}.png")
    for picture in range(1, 6):
        (folder / "s14" / f"{picture}.png").rename(folder / "s5" / f"other{picture}.png")
    shutil.rmtree(folder / "s14")
    found = command("dataset", folder, "--format", "json").json
    assert found["one_person_two_names"] == [{"person": "s3 again", "looks_like": "s3"}]
    [shared] = found["two_people_one_name"]
    assert shared["images"] == [str(folder / "s5" / f"other{picture}.png") for picture in range(1, 6)]
    assert found["audit"]["found"] > 0.8 * found["audit"]["planted"]
    words = " ".join(command("dataset", folder).out.split())
    assert "move all to s3" in words and "that were planted as a test" in words


@pytest.mark.parametrize("method", ["eigenfaces", "fisherfaces", "network", "lbph", "ssd"])
def test_any_method_audits_and_says_what_it_misses(method, sample_arrays):
    found = facetui.dataset(*sample_arrays(range(1, 7), range(1, 5)), method=method, size="32x32").to_json()
    assert found["audit"]["method"] == method and found["audit"]["planted"] > 0


def test_deep_finds_each_wrong_label(pretrained, sample_arrays):
    faces, names = sample_arrays(range(1, 7), range(1, 7))
    names[3], names[20] = "s5", "s1"
    found = facetui.dataset(faces, names, method="deep").to_json()["likely_wrong_labels"]
    assert sorted((each["image"], each["looks_like"]) for each in found) == [
        ("array 20", "s4"),
        ("array 3", "s1"),
    ]
