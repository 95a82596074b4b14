"""An open data set gives what the one-shot functions give."""

import numpy as np
import pytest
from PIL import Image

import facetui
from facetui.api.datasets import OpenDataset
from facetui.api.sources import has_embeddings
from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.recognition.recipe import Recipe

OPTIONS = {"method": "eigenfaces", "size": "12x12", "crop": "never", "seed": 3}


@pytest.fixture
def folder(sample_folder):
    return str(sample_folder())


def opened(folder, **protocol):
    return OpenDataset.of(folder, Protocol(**protocol), Recipe(**OPTIONS))


def test_another_protocol_gives_evaluates_figures_without_decoding_again(folder):
    first = opened(folder)
    second = first.with_settings(Protocol(folds=2, strangers=1), first.recipe)
    [expected] = facetui.evaluate(folder, folds=2, strangers=1, **OPTIONS).results
    assert second.faces is first.faces and second.known_probes == 20
    assert np.array_equal(second.evaluate().trials.genuine.distance, expected.trials.genuine.distance)


def test_training_leaves_out_a_separate_test_set(folder, sample_folder):
    data = opened(folder).with_settings(
        Protocol(test=str(sample_folder(pictures=[9], name="probes"))), Recipe(**OPTIONS)
    )
    notes = []
    model, expected = data.train(notice=notes.append), facetui.train(folder, notice=notes.append, **OPTIONS)
    assert (len(data.faces), data.own_pictures) == (30, 24) and model.to_json() == expected.to_json()


def test_a_protocol_that_leaves_nothing_to_test_is_a_problem_and_not_an_error(folder):
    data = opened(folder, per_person=4)
    assert "nothing is left to test" in data.problem and not data.splits and len(data.faces) == 24


def test_embeddings_are_told_by_their_content(tmp_path, folder):
    with (tmp_path / "system.bin").open("wb") as stream:
        np.savez(stream, embeddings=np.eye(2), labels=["a", "b"])
    (tmp_path / "scores.npz").write_text("1\n2\n")
    assert has_embeddings([str(tmp_path / "system.bin")])
    assert not has_embeddings([str(tmp_path / "scores.npz"), folder, str(tmp_path / "nothing")])


def test_a_split_is_trained_by_the_recipe_given_also_where_photos_have_bystanders(sample_arrays, tmp_path):
    faces, names = sample_arrays(range(1, 5), range(1, 7))
    for number, (face, name) in enumerate(zip(faces, names, strict=True)):
        photo = Image.new("L", (360, 240), 60)
        photo.paste(Image.fromarray(face), (130, 60))
        if number % 3 == 0:
            photo.paste(Image.fromarray(faces[number - 6]), (10, 60))
        (tmp_path / name).mkdir(exist_ok=True)
        photo.save(tmp_path / name / f"{number}.png")
    data, other = OpenDataset.of(str(tmp_path), Protocol(folds=2), Recipe()), Recipe(method="ssd")
    [expected] = facetui.evaluate(tmp_path, folds=2, method="ssd", notice=print).results
    assert np.array_equal(data.train_split(0, other).gallery.faces, expected.model.gallery.faces)
