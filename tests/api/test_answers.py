import numpy as np
import pytest
from PIL import Image, ImageEnhance

import facetui
from facetui import Verdict
from facetui.engine.recognition.methods import METHODS

pytestmark = pytest.mark.filterwarnings("ignore::facetui.FacetuiWarning")


@pytest.fixture(scope="module")
def model(sample_arrays):
    return facetui.train(*sample_arrays(range(1, 31), range(1, 6)))


@pytest.fixture(scope="module")
def astronaut(sample_path):
    return Image.open(sample_path(1, 1).parents[2] / "astronaut.png")


def test_enrolled_people_are_named_and_strangers_turned_away(model, sample_arrays):
    faces, names = sample_arrays(range(1, 31), range(6, 11))
    assert (
        np.mean([a.person == name for a, name in zip(facetui.recognize(model, faces), names, strict=True)])
        > 0.93
    )
    verdicts = [
        answer.verdict for answer in facetui.recognize(model, sample_arrays(range(31, 41), range(1, 11))[0])
    ]
    assert verdicts.count(Verdict.UNKNOWN) >= 80  # of 100; one look-alike is worth 10


def test_a_threshold_overrides_and_includes_its_own_value(model, sample_path):
    (usual,) = facetui.recognize(model, sample_path(3, 9))
    best = usual.matches[0].distance
    assert usual.margin == usual.matches[1].distance - best
    assert facetui.recognize(model, sample_path(3, 9), threshold=best)[0].person == "s3"
    (strict,) = facetui.recognize(model, sample_path(3, 9), threshold=np.nextafter(best, 0))
    assert (strict.verdict, strict.matches) == (Verdict.UNKNOWN, usual.matches)


def test_things_are_not_faces(model, astronaut):
    places = [(x, y) for x in range(0, 440, 70) for y in (220, 330, 420)]
    answers = facetui.recognize(model, [astronaut.crop((x, y, x + 80, y + 80)) for x, y in places])
    assert np.mean([answer.verdict is Verdict.NOT_A_FACE for answer in answers]) > 0.9


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_flat_picture_is_never_named(method, level, sample_arrays):
    trained = facetui.train(*sample_arrays([1, 2, 3], [1, 2]), method=method, size="24x24", epochs=20)
    flat = np.full((50, 40), level, np.uint8)
    (answer,) = facetui.recognize(trained, flat, threshold=1e9)
    assert answer.verdict is Verdict.NOT_A_FACE
    assert np.isfinite([match.distance for match in answer.matches]).all()
    assert not facetui.verify(trained, flat, name="s1", threshold=1e9).accepted


@pytest.mark.parametrize(
    ("people", "pictures"), [([1], [1]), ([1], [1, 2, 3]), ([1, 2], [1]), ([1, 2], [1, 2, 3])]
)
def test_little_data_works_and_says_that_it_is_little(people, pictures, sample_arrays):
    faces, names = sample_arrays(people, pictures)
    with pytest.warns(facetui.FacetuiWarning, match="too little data"):
        tiny = facetui.train(faces, names)
    assert [answer.person for answer in facetui.recognize(tiny, faces)] == names
    verdicts = [answer.verdict for answer in facetui.recognize(tiny, sample_arrays(range(3, 41), [1])[0])]
    assert verdicts.count(Verdict.UNKNOWN) >= 30
    assert verdicts.count(Verdict.NOT_A_FACE) <= 1


def test_one_picture_under_two_names_gets_neither(sample_arrays):
    faces, _ = sample_arrays([1, 1, 2, 3], [1])
    (answer,) = facetui.recognize(facetui.train(faces, ["a", "b", "c", "d"], method="ssd"), faces[0])
    assert (answer.verdict, answer.margin) == (Verdict.UNKNOWN, 0)


def test_verify_against_names_and_between_people_never_enrolled(model, sample_path):
    assert facetui.verify(model, sample_path(3, 9), name="s3").accepted
    assert not facetui.verify(model, sample_path(3, 9), name="s6").accepted
    same, other = (
        [facetui.verify(model, sample_path(n, 1), sample_path(n + step, 4)).accepted for n in range(31, 40)]
        for step in (0, 1)
    )
    assert sum(same) >= 8
    assert sum(other) <= 1


def test_paths_arrays_and_pillow_images_agree(model, sample_path):
    image = Image.open(sample_path(4, 8))
    pixels = np.asarray(image)
    forms = [sample_path(4, 8), pixels, pixels / 255, image, image.convert("RGB"), image.convert("P")]
    distances = [answer.matches[0].distance for answer in facetui.recognize(model, forms)]
    assert distances == pytest.approx([distances[0]] * 6, abs=1e-5)


def test_each_face_of_a_group_photo_is_cut_to_match_the_crops():
    answers = facetui.recognize(facetui.train("@sample"), "@sample/group.png")
    assert len({answer.person for answer in answers} - {None}) == len(answers) >= 5
    assert all(answer.box for answer in answers)


def test_a_set_of_photos_is_cropped_and_probes_are_framed_alike(sample_path):
    def photo(person, picture):
        scene = Image.new("L", (320, 260), 60)
        face = Image.open(sample_path(person, picture)).resize((83 + 3 * picture, 101 + 4 * picture))
        scene.paste(face, (40 + 25 * picture, 20 + 9 * person))
        return scene

    chosen = [(person, picture) for person in range(1, 9) for picture in (1, 2, 3)]
    photos, names = [photo(*each) for each in chosen], [f"s{person}" for person, _ in chosen]
    notices = []
    empty = Image.linear_gradient("L")
    trained = facetui.train([*photos, empty], [*names, "s1"], notice=notices.append)
    assert trained.cropped
    assert "no face was found" in notices[0]
    assert len(trained.gallery.faces) == 24
    answers = facetui.recognize(trained, [photo(person, 6) for person in range(1, 9)])
    assert sum(answer.matches[0].person == f"s{n}" for n, answer in enumerate(answers, 1)) >= 7
    assert not facetui.train(photos, names, crop="never").cropped


def test_a_photo_among_crops_is_cut_like_them_in_training_too(sample_arrays, astronaut):
    faces, names = sample_arrays(range(1, 9), [1, 2])
    mixed = facetui.train([*faces, astronaut], [*names, "Eileen"])
    assert not mixed.cropped
    (answer,) = facetui.recognize(
        mixed, ImageEnhance.Brightness(astronaut.crop((60, 0, 420, 300))).enhance(0.7)
    )
    assert answer.person == "Eileen"


def test_training_cuts_a_photo_among_large_crops_exactly_as_enrolling_does(sample_arrays, astronaut):
    faces, names = sample_arrays(range(1, 9), [1, 2, 3, 4])
    crops = [Image.fromarray(face).resize((336, 384)) for face in faces]
    afresh = facetui.train([astronaut, *crops[::-1]], ["Eileen", *names[::-1]])
    enrolled = facetui.enroll(facetui.train(crops, names), astronaut, "Eileen")
    assert afresh.gallery.enrolled.cut.sum() == 1
    np.testing.assert_array_equal(afresh.gallery.faces, enrolled.gallery.faces)
    assert afresh.thresholds == enrolled.thresholds


def test_crops_of_all_sizes_are_left_alone(sample_arrays):
    faces, names = sample_arrays(range(1, 21), [1, 2])
    trained = facetui.train(
        [Image.fromarray(face).resize((90 + 3 * n, 110 + 4 * n)) for n, face in enumerate(faces)], names
    )
    assert (len(trained.gallery.faces), trained.gallery.enrolled.cut.sum()) == (40, 0)


def test_a_picture_without_a_face_is_not_enrolled_among_crops(model, sample_arrays, astronaut):
    suit, notices = astronaut.crop((0, 300, 300, 512)), []
    with pytest.raises(facetui.FacetuiError, match="no face was found"):
        facetui.enroll(model, suit, "X")
    faces, names = sample_arrays([1, 2, 3], [1, 2])
    assert "X" not in facetui.train([*faces, suit], [*names, "X"], notice=notices.append).gallery.people
    assert "no face was found" in notices[0]


def test_enrolling_a_group_photo_says_that_its_main_face_is_unclear(model):
    with pytest.warns(facetui.FacetuiWarning, match="no clear main face"):
        facetui.enroll(model, "@sample/group.png", "X")


@pytest.mark.parametrize("brightness", [1, 0.9])
def test_a_picture_under_two_names_is_told_and_does_not_ruin_the_threshold(brightness, sample_arrays):
    faces, names = sample_arrays(range(1, 7), range(1, 6))
    with pytest.warns(facetui.FacetuiWarning, match="both s1 and s2"):
        muddled = facetui.train([*faces, (faces[0] * brightness).astype(np.uint8)], [*names, "s2"])
    probes, truth = sample_arrays(range(3, 7), range(6, 11))
    assert (
        sum(a.person == name for a, name in zip(facetui.recognize(muddled, probes), truth, strict=True)) >= 14
    )


def test_boxes_are_in_the_full_size_upright_picture(model, astronaut, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    astronaut.resize((2048, 2048)).rotate(90).save(tmp_path / "phone.jpg", exif=exif)
    small, large = (facetui.recognize(model, each)[0].box for each in (astronaut, tmp_path / "phone.jpg"))
    assert large == pytest.approx([4 * side for side in small], abs=40)


def test_training_can_be_cancelled():
    def cancel(stage, done, total):
        if stage != "Reading pictures":
            raise InterruptedError

    with pytest.raises(InterruptedError):
        facetui.train("@sample", progress=cancel)


def test_every_public_name_is_there():
    assert all(callable(getattr(facetui, name)) for name in facetui.__all__)


def test_a_cameras_size_does_not_make_its_wider_shots_crops(sample_arrays):
    def wide(*people):
        scene = Image.new("L", (460, 560), 60)
        for place, face in enumerate(sample_arrays(people, [2])[0]):
            scene.paste(Image.fromarray(face).resize((138, 168)), (60 + 200 * place, 180))
        return scene

    faces, names = sample_arrays(range(1, 9), [1, 2, 3])
    close_ups = [Image.fromarray(face).resize((460, 560)) for face in faces]
    trained = facetui.train([*close_ups, wide(9)], [*names, "s9"])
    assert trained.gallery.enrolled.cut.sum() == 1
    assert facetui.recognize(trained, close_ups[0])[0].box is None
    answers = facetui.recognize(facetui.forget(trained, "s9"), wide(3, 6))
    assert {answer.matches[0].person for answer in answers} == {"s3", "s6"}
    with pytest.raises(facetui.FacetuiError, match="no clear main one"):
        facetui.verify(trained, wide(6, 6), name="s6")


def test_two_people_do_not_let_in_a_crowd(sample_arrays):
    pair = facetui.train(*sample_arrays([7, 8], range(1, 11)))
    strangers = facetui.recognize(pair, sample_arrays(range(9, 41), [1, 2, 3])[0])
    assert np.mean([answer.verdict is Verdict.KNOWN for answer in strangers]) < 0.1


def test_a_network_of_one_person_is_refused(sample_arrays):
    with pytest.raises(facetui.FacetuiError, match="--method gradient"):
        facetui.train(*sample_arrays([1], [1, 2, 3]), method="network")


def test_a_pillow_image_is_turned_upright(astronaut, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    astronaut.rotate(90).save(tmp_path / "phone.jpg", exif=exif)
    by_path, opened = facetui.detect([tmp_path / "phone.jpg", Image.open(tmp_path / "phone.jpg")])
    assert opened.faces[0].box == by_path.faces[0].box


def test_labels_of_any_kind_name_the_same_people(sample_arrays, tmp_path):
    faces, labels = sample_arrays([1, 2, 3], [1])[0], np.array([7, 8, 9])
    for given in (labels, labels * 1.0, labels[:, None], labels.astype(bytes)):
        trained = facetui.train(faces, given, method="ssd")
        assert trained.gallery.people == ["7", "8", "9"]
    facetui.save(trained, tmp_path / "m")
    assert facetui.verify(tmp_path / "m", faces[0], name=labels[0]).accepted
    assert facetui.forget(trained, 7).gallery.people == ["8", "9"]
    for bad in ("ana", ["a", None, "b"], ["a", np.nan, "b"], ["a", " ", "b"]):
        with pytest.raises(facetui.FacetuiError, match="name"):
            facetui.train(faces, bad)


def test_a_loose_picture_beside_folders_is_recognised_too(model, sample_folder, sample_path):
    folder = sample_folder([1, 2], [7, 8])
    (folder / "loose.png").write_bytes(sample_path(3, 7).read_bytes())
    assert sorted(answer.person for answer in facetui.recognize(model, folder)) == [
        "s1",
        "s1",
        "s2",
        "s2",
        "s3",
    ]
