import random

import numpy as np
import pytest
from PIL import Image

import facetui
from facetui.engine.alignment.aligners import Aligner
from facetui.engine.alignment.choosing import choose_aligner
from facetui.engine.core.settings import Size
from facetui.engine.detection import trained

pytestmark = pytest.mark.filterwarnings("ignore::facetui.FacetuiWarning")


@pytest.fixture(scope="module")
def face(sample_path):
    return lambda person, picture: Image.open(sample_path(person, picture))


@pytest.fixture(scope="module")
def scene(face):
    """A blotchy picture with faces in it, each given as (person, picture, x, y, zoom)."""

    def make(size, *faces, seed=0):
        blotches = np.random.default_rng(seed).integers(30, 220, (4, 4), np.uint8)
        image = Image.fromarray(blotches).resize(size, Image.Resampling.BICUBIC)
        for person, picture, x, y, zoom in faces:
            image.paste(face(person, picture).resize((round(92 * zoom), round(112 * zoom))), (x, y))
        return image

    return make


@pytest.fixture(scope="module")
def portrait(scene):
    return lambda person, picture: scene((180, 180), (person, picture, 40, 30, 1), seed=10 * person + picture)


@pytest.fixture(scope="module")
def crops_model(sample_arrays):
    return facetui.train(*sample_arrays(range(1, 13), range(1, 6)))


@pytest.fixture(scope="module")
def photos_model(portrait):
    chosen = [(person, picture) for person in range(1, 7) for picture in (1, 2, 3)]
    return facetui.train([portrait(*each) for each in chosen], [f"s{person}" for person, _ in chosen])


def kind_of(images):
    pictures = [np.asarray(each) for each in images]
    return choose_aligner(pictures, "auto", Aligner(Size(64, 64), "trained", "cpu")).kind


def is_partial(answer):
    return answer.face.overlaps[0, 0].tolist() != [0, 0, 1, 1]


def first_choices(answers):
    return [answer.matches[0].person for answer in answers]


@pytest.mark.parametrize("count", [6, 12, 20])
def test_subsets_of_any_size_and_scale_get_one_decision(count, face, scene):
    draw = random.Random(count)
    chosen = [(person, draw.randint(1, 10)) for person in draw.sample(range(1, 41), count)]
    zooms = [draw.uniform(0.6, 2.5) for _ in chosen]

    def scaled(images):
        return [
            each.resize((round(each.width * z), round(each.height * z)))
            for each, z in zip(images, zooms, strict=True)
        ]

    close_ups = [
        scene(
            (100, 120), (*each, draw.randint(-14, 22), draw.randint(-22, 22), draw.uniform(0.9, 1.2)), seed=n
        )
        for n, each in enumerate(chosen)
    ]
    assert kind_of(scaled(face(*each) for each in chosen)) == "crops"
    assert kind_of(scaled(face(*each).crop((18, 40, 74, 100)) for each in chosen)) == "crops"
    assert kind_of(scaled(close_ups)) == "photos"


def test_small_faces_before_one_wall_are_photos_however_small_the_pictures(scene):
    assert kind_of(scene((96, 96), (person, 1, 25, 15, 0.5)) for person in range(1, 9)) == "photos"


def test_photos_on_their_side_are_enrolled_as_upright_ones(portrait):
    chosen = [(person, picture) for person in range(1, 7) for picture in (1, 2)]
    turned = [portrait(*each).rotate(90 * n) for n, each in enumerate(chosen)]
    model = facetui.train(turned, [f"s{person}" for person, _ in chosen])
    answers = facetui.recognize(model, [portrait(person, 3) for person in range(1, 7)])
    assert first_choices(answers) == model.gallery.people


@pytest.mark.parametrize("size", [None, (92, 112), (46, 56)])
@pytest.mark.parametrize("margin", [15, -11])
def test_a_probe_that_is_framed_otherwise_is_aligned_to_the_crops(margin, size, crops_model, face):
    def reframed(image):
        if margin < 0:
            return image.crop((-margin, -margin, 92 + margin, 112 + margin))
        return Image.fromarray(np.pad(np.asarray(image), ((margin + 3,) * 2, (margin,) * 2), "edge"))

    probes = [reframed(face(person, 6)) for person in range(1, 13)]
    answers = facetui.recognize(crops_model, [each.resize(size or each.size) for each in probes])
    assert sum(answer.box is not None or is_partial(answer) for answer in answers) >= 9
    assert sum(name == f"s{n}" for n, name in enumerate(first_choices(answers), 1)) >= 11
    if size != (46, 56):
        assert sum(answer.person == f"s{n}" for n, answer in enumerate(answers, 1)) >= 11


def test_a_tighter_probe_is_found_in_the_crop_that_it_was_cut_from(crops_model, face):
    (answer,) = facetui.recognize(crops_model, face(3, 1).crop((9, 11, 83, 101)))
    assert answer.face.overlaps[0, 0] == pytest.approx([0.1, 0.1, 0.9, 0.9])
    assert answer.person == "s3"
    assert answer.matches[0].distance < crops_model.matcher.distances(answer.face).min()


def test_tighter_pictures_of_strangers_are_seldom_named(crops_model, face):
    answers = facetui.recognize(crops_model, [face(n, 1).crop((9, 11, 83, 101)) for n in range(13, 41)])
    assert sum(map(is_partial, answers)) >= 14
    assert sum(answer.person is not None for answer in answers) <= 2


def test_a_tighter_probe_is_verified_at_the_distance_at_which_it_is_recognised(crops_model, face):
    tight = face(3, 1).crop((9, 11, 83, 101))
    (answer,) = facetui.recognize(crops_model, tight)
    assert is_partial(answer)
    assert facetui.verify(crops_model, tight, name="s3").distance == pytest.approx(answer.matches[0].distance)


def test_an_enrolled_picture_stays_identical_as_a_probe(crops_model, face, tmp_path):
    tight = face(3, 1).crop((10, 12, 82, 100)).resize((92, 112))
    assert is_partial(facetui.recognize(crops_model, tight)[0])
    facetui.save(facetui.enroll(crops_model, tight, "new"), tmp_path / "m")
    model = facetui.load(tmp_path / "m")
    (answer,) = facetui.recognize(model, tight)
    assert not is_partial(answer)
    assert model.gallery.holds(answer.face).all()


def test_training_does_not_look_at_each_crop(monkeypatch):
    looks, refine_square = [], trained.refine_square

    def counted(pictures, square):
        looks.append(len(pictures))
        return refine_square(pictures, square)

    monkeypatch.setattr(trained, "refine_square", counted)
    monkeypatch.setattr("facetui.engine.core.parallel.worker_count", lambda: 1)
    model = facetui.train("@sample", method="ssd")
    assert not model.gallery.enrolled.cut.any()
    assert 0 < sum(looks) < 200  # of 400, with those that learn the framing


def test_whole_pictures_that_are_mostly_not_face_are_said_to_be(portrait, face, scene, tmp_path):
    def notes(images, **options):
        facetui.save(facetui.train(images, ["a", "a", "b", "b"], method="ssd", **options), tmp_path / "m")
        return " ".join(facetui.load(tmp_path / "m").notes)

    assert "mostly not face" in notes([portrait(n, 1) for n in range(1, 5)], crop="never")
    assert "no face was found" in notes([scene((120, 120), seed=n) for n in range(4)])
    assert "mostly not" not in notes([face(n, 1) for n in range(1, 5)], crop="never")


def test_small_faces_in_a_large_jpeg_are_all_answered(photos_model, scene, tmp_path):
    pupils = [(person, 2, 400 * person, 1500, 0.9) for person in range(1, 7)]
    scene((3200, 3200), *pupils).save(tmp_path / "class.jpg", quality=92)
    answers = sorted(facetui.recognize(photos_model, tmp_path / "class.jpg"), key=lambda answer: answer.box)
    assert [answer.person for answer in answers] == photos_model.gallery.people


@pytest.fixture(scope="module")
def with_friend(scene):
    """Person 2, beside a larger and more central stranger."""
    return scene((360, 220), (30, 1, 125, 30, 1.4), (2, 4, 10, 60, 1))


@pytest.mark.parametrize("method", ["gradient", "eigenfaces"])
def test_the_face_that_matches_the_person_is_enrolled_and_not_a_friends(method, portrait, with_friend):
    chosen = [(person, picture) for person in range(1, 7) for picture in (1, 2, 3)]
    photos, names, notices = [portrait(*each) for each in chosen], [f"s{person}" for person, _ in chosen], []
    afresh = facetui.train([with_friend, *photos], ["s2", *names], method=method, notice=notices.append)
    enrolled = facetui.enroll(facetui.train(photos, names, method=method), with_friend, "s2")
    friend, own = facetui.recognize(afresh, with_friend)
    assert (afresh.gallery.holds(friend.face)[0], afresh.gallery.holds(own.face)[0]) == (False, True)
    assert "other pictures of s2" in " ".join(notices)
    np.testing.assert_array_equal(afresh.gallery.faces, enrolled.gallery.faces)


def test_a_right_main_face_is_kept(photos_model, scene):
    photo = scene((360, 220), (2, 4, 125, 30, 1.4), (30, 1, 10, 60, 1))
    model = facetui.enroll(photos_model, photo, "s2")
    assert [model.gallery.holds(each.face)[0] for each in facetui.recognize(model, photo)] == [True, False]


def test_a_test_pictures_label_never_chooses_its_face(portrait, with_friend, tmp_path, command):
    for person in (1, 2, 3):
        (tmp_path / "d" / f"s{person}").mkdir(parents=True)
        for picture in (1, 2, 3):
            portrait(person, picture).save(tmp_path / "d" / f"s{person}" / f"{picture}.png")
    (tmp_path / "t" / "s2").mkdir(parents=True)
    with_friend.save(tmp_path / "d" / "s2" / "4.png")
    portrait(2, 5).save(tmp_path / "t" / "s2" / "4.png")
    enrolled = command("evaluate", tmp_path / "d", "--test", tmp_path / "t", "--format", "json")
    tested = command("evaluate", tmp_path / "d", "--enroll-pictures", "1,2,3", "--format", "json")
    assert (enrolled.status, tested.status) == (0, 0), enrolled.err + tested.err
    assert "other pictures of s2" in enrolled.out
    assert "other pictures of s2" not in tested.out


def test_someone_enrolled_from_photos_among_crops_is_named_in_others(crops_model, portrait, face, tmp_path):
    facetui.save(
        facetui.enroll(crops_model, [portrait(30, n) for n in (1, 2, 3)], "new"), tmp_path / "a.model"
    )
    model = facetui.load(tmp_path / "a.model")
    assert model.matcher.projection.photo_scale < 1
    assert [each.person for each in facetui.recognize(model, [portrait(30, 4), face(3, 9)])] == ["new", "s3"]
    strangers = facetui.recognize(model, [portrait(person, 1) for person in range(31, 41)])
    assert "new" not in [each.person for each in strangers]
