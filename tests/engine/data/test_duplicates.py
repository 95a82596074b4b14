import io

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

import facetui
from facetui.engine.data import duplicates
from facetui.engine.data.duplicates import near_duplicates, thumbnails_of
from facetui.engine.data.labels import connected


def jpeg(image, quality=60):
    image.save(stream := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(stream)


EDITS = {
    "recompressed": lambda image: jpeg(image, 30),
    "halved": lambda image: jpeg(image.resize((image.width // 2, image.height // 2))),
    "brightened": lambda image: ImageEnhance.Brightness(image).enhance(1.4),
    "gamma": lambda image: image.point(lambda level: 255 * (level / 255) ** 0.6),
    "mirrored": lambda image: jpeg(ImageOps.mirror(image)),
}


@pytest.fixture(scope="module")
def faces(sample_arrays):
    return sample_arrays(range(1, 41), range(1, 11))[0]


def with_copies(folder):
    for path, edit in zip(sorted(folder.glob("*/*.png")), list(EDITS.values()) * 99, strict=False):
        edit(Image.open(path)).save(path.with_name(f"9{path.name}"))
    return folder


def photo(face):
    scene = Image.fromarray(np.random.default_rng(0).integers(60, 200, (12, 12, 3), np.uint8))
    scene = scene.resize((480, 480), Image.Resampling.BICUBIC)
    scene.paste(Image.fromarray(face), (190, 180))
    return scene


@pytest.mark.parametrize("exhaustive", [10_000, 0], ids=["every pair", "hashed"])
def test_edited_copies_are_found_and_similar_poses_are_not(faces, exhaustive, monkeypatch):
    monkeypatch.setattr(duplicates, "_EXHAUSTIVE", exhaustive)
    edits = list(EDITS.values()) * 8
    copies = [duplicates.thumbnail(edit(Image.fromarray(faces[10 * n]))) for n, edit in enumerate(edits)]
    found = near_duplicates(np.concatenate([thumbnails_of(faces), copies]))
    assert {pair[:2] for pair in found} == {(10 * n, 400 + n) for n in range(40)}


def test_another_light_and_dark_frames_are_not_copies(faces):
    relit = faces[0] * np.linspace(0.6, 1, 92)
    dark = np.random.default_rng(0).integers(0, 4, (5, 112, 92))
    assert near_duplicates(thumbnails_of(np.array([faces[0], relit, *dark], np.uint8))) == []


def test_a_chain_of_copies_is_one_group():
    assert connected(6, [(4, 5), (1, 3), (3, 5)]).tolist() == [0, 1, 2, 1, 1, 1]


@pytest.mark.parametrize(
    "protocol", [{}, {"leave_one_out": True}, {"folds": 2, "size": "6x6"}, {"per_person": 1}], ids=str
)
def test_copies_change_no_figure(sample_folder, protocol):
    folders = sample_folder(name="once"), with_copies(sample_folder(name="twice"))
    once, twice = (facetui.evaluate(each, method="ssd", **protocol).results[0] for each in folders)
    assert twice.counts == once.counts
    assert twice.figures["eer"] == once.figures["eer"]
    assert "each split: 24" in twice.notes[0]


def test_copies_in_a_test_set_or_of_a_models_pictures_are_counted(sample_folder):
    train = sample_folder(pictures=[1, 2], name="train")
    test = with_copies(sample_folder(pictures=[2, 3], name="test"))
    assert "flatter these figures: 12" in facetui.evaluate(train, test=test, method="ssd").notes[0]
    notes = facetui.evaluate(test, model=facetui.train(train, method="ssd", notice=print)).notes
    assert "flatter these figures: 6" in notes[0]
    assert "left out: 6" in notes[1]


@pytest.mark.parametrize("edit", [Image.Image.copy, ImageOps.mirror])
def test_photos_are_copies_by_their_faces_and_not_their_background(faces, edit):
    photos = [photo(faces[each]) for each in (0, 1, 10, 11)]
    photos.append(jpeg(edit(photos[2]).convert("L").resize((360, 360)), 80))
    found = facetui.dataset([np.asarray(each) for each in photos], list("aabbc"), crop="always")
    assert [pair[:2] for pair in found.near_duplicates] == [(2, 4)]


def test_a_model_of_small_faces_does_not_take_similar_poses_for_copies(faces):
    def small(images):
        return np.array([image.resize((12, 12), Image.Resampling.BILINEAR) for image in images])

    known, others = ([Image.fromarray(face) for face in faces[start::2]] for start in (0, 1))
    tested = small([*others, *map(jpeg, known[:20])])
    found = duplicates.copies_among(tested, small(known), np.zeros(220, bool))
    assert np.flatnonzero(found).tolist() == list(range(200, 220))
