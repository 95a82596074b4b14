import shutil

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
