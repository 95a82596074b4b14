import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import facetui
from facetui.engine.core.paths import resolve
from facetui.engine.detection.boxes import Box
from facetui.engine.detection.marking import GREEN

GROUP, ASTRONAUT = resolve("@sample/group.png"), resolve("@sample/astronaut.png")
NOSES = {
    "s1": (108, 98),
    "s10": (282, 86),
    "s22": (453, 91),
    "s4": (95, 274),
    "s13": (276, 264),
    "s32": (463, 266),
}
ASTRONAUT_NOSE = (224, 125)
JSON = ("--format", "json")


@pytest.fixture(scope="module")
def model():
    return facetui.train("@sample")


@pytest.fixture(scope="module")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("detect") / "faces.model"
    facetui.save(model, path)
    return path


@pytest.fixture
def blank(tmp_path):
    Image.new("RGB", (120, 90), "navy").save(tmp_path / "blank.png")
    return tmp_path / "blank.png"


@pytest.mark.parametrize("detector", ["trained", "eigenfaces"])
def test_each_face_of_the_group_is_found_and_named(command, model_file, detector):
    (photo,) = command("detect", GROUP, "--model", model_file, "--detector", detector, *JSON).json
    assert sorted(face["person"] for face in photo["faces"]) == sorted(NOSES)
    assert all(Box(*face["box"]).holds(*NOSES[face["person"]]) for face in photo["faces"])


@pytest.mark.parametrize("detector", ["trained", "eigenfaces"])
def test_top_and_min_score_keep_the_surest(model, detector):
    def faces(**options):
        return [face[:2] for face in facetui.detect(GROUP, model, detector=detector, **options)[0].faces]

    every = faces()
    assert faces(top=2) == every[:2]
    assert faces(min_score=(every[2][1] + every[3][1]) / 2) == every[:3]
    assert faces(min_distance=1000) == every[:1]


def test_a_picture_with_no_face_is_an_answer_in_every_format(command, blank):
    assert [(each["image"], each["faces"]) for each in command("detect", blank, *JSON).json] == [
        (str(blank), [])
    ]
    empty, face = csv.DictReader(io.StringIO(command("detect", blank, ASTRONAUT, "--format", "csv").out))
    assert (empty["image"], empty["x"], empty["score"]) == (str(blank), "", "")
    assert Box(*(int(face[key]) for key in Box._fields)).holds(*ASTRONAUT_NOSE)
    status, out, _ = command("detect", blank, "--graphics", "ascii")
    assert status == 0
    assert "no face" in " ".join(out.split())


def test_a_folder_of_photos_needs_no_people(command, tmp_path, blank):
    names = ["photos/2.png", "photos/10.png", *(f"photos/{who}/{n}.png" for who in "abcd" for n in (1, 2))]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(blank, tmp_path / name)
    result = command("detect", tmp_path / "photos", *JSON)
    assert [each["image"] for each in result.json] == [str(tmp_path / name) for name in names]
    assert result.err == ""
    shown = command("detect", tmp_path / "photos", "--graphics", "ascii").out
    assert shown.count("no face") == 10
    assert "0 faces in 10 pictures" in shown


def test_a_bad_picture_is_skipped_in_a_folder_and_an_error_alone(command, tmp_path, blank):
    (tmp_path / "cut.png").write_bytes(Path(GROUP).read_bytes()[:500])
    shutil.copy(GROUP, tmp_path)
    result = command("detect", tmp_path, "--skin-vote", *JSON)
    assert [each["image"] for each in result.json] == [str(blank)]
    assert "cut.png: it is damaged" in result.err
    assert "group.png: it is grey" in result.err
    assert command("detect", blank, tmp_path / "cut.png").status == 2


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ([GROUP, "--mean-colour"], "it is grey"),
        ([GROUP, "--skin-maps"], "it is grey"),
        ([ASTRONAUT, "--learnt-colour"], "--model"),
        ([GROUP, "--detector", "eigenfaces"], "give --model"),
        ([GROUP, "--top", "0"], "--top must be"),
        ([GROUP, "--save-crops", ASTRONAUT], "is a file"),
        ([GROUP, "--save-score", "score.json"], "give --truth"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(command, arguments, reason):
    status, out, err = command("detect", *arguments)
    assert (status, out) == (2, "")
    assert reason in err


def test_an_option_with_no_effect_is_pointed_out(command, blank):
    err = command("detect", blank, "--max-scale", "2", "--skin-tolerance", "0.1").err
    assert "--max-scale has no effect without --detector eigenfaces" in err
    assert "--skin-tolerance has no effect without --skin-vote" in err


@pytest.mark.parametrize("detector", ["trained", "eigenfaces"])
def test_a_cue_vetoes_faces_of_the_wrong_colour(model, detector):
    tinted = np.asarray(Image.open(GROUP))[..., None] * np.array([1, 0.7, 0.55])
    tinted[:, 200:] = tinted[:, 200:, ::-1]
    for cue in ({}, {"skin_vote": True}, {"mean_colour": True}):
        (photo,) = facetui.detect(tinted, model, detector=detector, **cue)
        held = {who for who, nose in NOSES.items() if any(face.box.holds(*nose) for face in photo.faces)}
        assert held == ({"s1", "s4"} if cue else set(NOSES))


def test_saved_pictures_get_names_of_their_own_and_replace_nothing(command, tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        shutil.copy(ASTRONAUT, tmp_path / folder / "x.png")
    out = tmp_path / "a"
    (out / "A-X-marked.png").write_text("mine")
    saving = ["--save-marked", out, "--save-crops", out, "--save-skin", out]
    first, _ = command("detect", out / "x.png", tmp_path / "b/x.png", *saving, "--top", 1, *JSON).json
    made = {f"{stem}-x-{ending}.png" for stem in "ab" for ending in ("face1", "skin", "vote")}
    made |= {"a-x-2-marked.png", "b-x-marked.png"}
    assert {each.name for each in out.iterdir()} == {"x.png", "A-X-marked.png", *made}
    assert (out / "A-X-marked.png").read_text() == "mine"
    assert (out / "x.png").read_bytes() == Path(ASTRONAUT).read_bytes()
    (x, y, width, height), photo = first["faces"][0]["box"], np.asarray(Image.open(ASTRONAUT))
    assert np.array_equal(Image.open(out / "a-x-face1.png"), photo[y : y + height, x : x + width])
    marked = np.asarray(Image.open(out / "b-x-marked.png"))
    assert tuple(marked[y + height - 1, x]) == GREEN
    assert np.array_equal(marked[y + height :], photo[y + height :])


def test_a_large_turned_photo_has_its_boxes_and_crops_in_the_upright_full_frame(model, tmp_path):
    canvas, exif = Image.new("L", (4400, 4000), 50), Image.Exif()
    canvas.paste(Image.open(GROUP).resize((560 * 4, 370 * 4)), (2000, 2400))
    exif[274] = 6
    canvas.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "large.jpg", exif=exif)
    for detector in ("trained", "eigenfaces"):
        (photo,) = facetui.detect(tmp_path / "large.jpg", model, detector=detector, min_size=280, top=3)
        assert (photo.size, len(photo.faces)) == ((4400, 4000), 3)
        for face in photo.faces:
            x, y = NOSES[face.answer.matches[0].person]
            assert face.box.holds(2000 + 4 * x, 2400 + 4 * y)
    assert [crop.shape for crop in photo.crops()] == [face.box[:1:-1] for face in photo.faces]
    assert photo.marked(440).shape == (400, 440, 3)


def test_recall_is_at_the_cut_and_average_precision_is_not(command, tmp_path):
    (photo,) = facetui.detect(GROUP)
    rows = [f"group.png,{','.join(map(str, face.box))}" for face in photo.faces[1:]]
    (tmp_path / "truth.csv").write_text("\n".join(["image,x,y,width,height", *rows]))
    cut = (photo.faces[2].score + photo.faces[3].score) / 2
    scoring = ["--truth", tmp_path / "truth.csv", "--save-score", tmp_path / "score.json"]
    result = command("detect", GROUP, *scoring, "--min-score", cut, *JSON)
    assert len(result.json[0]["faces"]) == 3
    assert "recall: 40.0% (2 of 5)" in result.err
    score = json.loads((tmp_path / "score.json").read_text())
    assert (score["recall"], score["false_boxes"]) == (0.4, 1)
    assert score["average_precision"] == pytest.approx((1 / 2 + 2 / 3 + 3 / 4 + 4 / 5 + 5 / 6) / 5)


def test_a_found_face_can_be_enrolled(sample_arrays):
    small = facetui.train(*sample_arrays(range(1, 7), range(1, 4)), notice=print)
    (photo,) = facetui.detect(ASTRONAUT, small, top=1)
    (again,) = facetui.detect(ASTRONAUT, small.with_faces(photo.to_enrol(0), ["Eileen"]), top=1)
    assert photo.faces[0].name != "Eileen"
    assert again.faces[0].name == "Eileen"


def test_a_face_crop_is_named_as_recognize_names_it(model):
    (photo,), (answer,) = (
        facetui.detect("@sample/s7/2.png", model),
        facetui.recognize(model, "@sample/s7/2.png", top=1),
    )
    assert [face.answer.matches for face in photo.faces] == [answer.matches]


def test_scales_that_search_nothing_are_pointed_out(model):
    with pytest.warns(facetui.FacetuiWarning, match="smaller than the window"):
        facetui.detect(GROUP, model, detector="eigenfaces", max_scale=0.01)
