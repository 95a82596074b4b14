import numpy as np
import pytest
from PIL import Image

import facetui
from facetui.engine.evaluation.degradations import KINDS, Degradation, parse_degradations

NEUTRAL = {"blur": 0, "resolution": 10_000, "noise": 0, "darkness": 0, "rotation": 0, "hide-face": 0}


@pytest.fixture
def photos(tmp_path, sample_path):
    """Five people, each before a wall of their own shade."""
    for person in range(1, 6):
        (tmp_path / "photos" / f"s{person}").mkdir(parents=True)
        for picture in range(1, 5):
            photo = Image.new("L", (320, 260), 40 * person)
            photo.paste(Image.open(sample_path(person, picture)), (30 * picture, 25 * picture))
            photo.save(tmp_path / "photos" / f"s{person}" / f"{picture}.png")
    return tmp_path / "photos"


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_changes_a_picture_alike_every_time(kind, mode, sample_path):
    image = Image.open(sample_path(1, 1)).convert(mode)
    before = image.tobytes()
    first, second = (Degradation(kind, KINDS[kind].usual[-1]).apply(image) for _ in range(2))
    assert first.tobytes() == second.tobytes() != image.tobytes() == before
    assert (first.mode, first.size) == (mode, image.size)


def test_the_eyes_and_the_mouth_are_covered_where_they_are(photos):
    photo = Image.open(
        photos / "s1" / "1.png"
    )  # its eyes are at (57, 76) and (92, 76), its mouth at (75, 113)
    eyes, mouth, face = (
        np.asarray(Degradation(kind, 1).apply(photo)) for kind in ("cover-eyes", "cover-mouth", "hide-face")
    )
    points, original = ([76, 76, 113, 5], [57, 92, 75, 5]), np.asarray(photo)
    assert eyes[points].tolist() == [0, 0, *original[points][2:]]
    assert mouth[points].tolist() == [*original[points][:2], 128, 40]
    assert face[points].tolist() == [128, 128, 128, 40]


@pytest.mark.parametrize("method", ["gradient", "eigenfaces"])
@pytest.mark.parametrize("is_photos", [False, True])
def test_a_level_that_changes_nothing_gives_the_same_distances(method, is_photos, photos, sample_folder):
    requests = [f"{kind}:{level}" for kind, level in NEUTRAL.items()]
    plain, *others = facetui.evaluate(
        photos if is_photos else sample_folder(), method=method, folds=2, degrade=requests
    ).results
    assert [each.summary()["degrade"] for each in (plain, *others)] == [None, *requests]
    for each in others:
        assert each.trials.genuine.distance == pytest.approx(plain.trials.genuine.distance, abs=1e-5)


def test_a_level_equals_a_run_on_test_pictures_that_were_spoilt_beforehand(photos):
    _, degraded = facetui.evaluate(photos, enroll_pictures=[1, 2], degrade="blur:3").results
    for path in photos.glob("*/[34].png"):
        Degradation("blur", 3).apply(Image.open(path)).save(path)
    [spoilt] = facetui.evaluate(photos, enroll_pictures=[1, 2], notice=print).results
    assert degraded.trials.impostor.distance == pytest.approx(spoilt.trials.impostor.distance, abs=1e-5)


def test_the_gallery_is_embedded_once(sample_folder):
    counts = []

    def embed(faces):
        counts.append(len(faces))
        return faces[:, ::8, ::8, 0].reshape(len(faces), -1)

    facetui.evaluate(sample_folder(), method=embed, align=False, per_person=3, degrade="blur:1,2,noise:9")
    assert sum(counts) == 24 + 3 * 6


def test_failures_to_detect_are_counted_apart_and_as_errors(photos):
    plain, dark = (each.figures for each in facetui.evaluate(photos, degrade="darkness:1").results)
    assert (plain["failures_to_detect"], plain["rank1_of_detected"]) == (0, 1)
    assert (dark["failures_to_detect"], dark["rank1_of_detected"], dark["recall"]) == (1, None, 0)


def test_a_hidden_face_shows_that_the_walls_suffice(photos):
    _, hidden = facetui.evaluate(
        photos, method="ssd", crop="never", normalize="none", degrade="hide-face"
    ).results
    assert hidden.figures["rank1"] == 1


def test_pairs_and_finished_models_can_be_degraded(sample_folder, tmp_path, command):
    folder = sample_folder()
    pairs = [f"s{n}/1.png,s{other}/2.png,{int(n == other)}" for n in range(1, 7) for other in (n, n % 6 + 1)]
    (tmp_path / "pairs.csv").write_text("\n".join(pairs))
    facetui.save(
        facetui.train(sample_folder(pictures=[5, 6], name="other"), method="ssd", notice=print),
        tmp_path / "m.model",
    )
    for arguments in (("--pairs", tmp_path / "pairs.csv", "--method=ssd"), ("--model", tmp_path / "m.model")):
        common = ("evaluate", folder, *arguments, "--degrade=rotation:180", "--by=brightness:120")
        plain, turned = command(*common, "--format=json").json["results"]
        assert turned["eer"] > plain["eer"] and turned["degrade"] == "rotation:180"
        assert [each["probes"] for each in turned["groups"]] == [each["probes"] for each in plain["groups"]]
        assert "Robustness: rotation" in command(*common, "--graphics=ascii").out


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ("fog:1", "must be one of"),
        ("blur:-1", "from 0 to 100"),
        ("blur:nan", "from 0"),
        ("noise:1:200", "limit"),
    ],
)
def test_a_wrong_request_says_why(request_, message):
    with pytest.raises(facetui.FacetuiError, match=message):
        parse_degradations(request_)
