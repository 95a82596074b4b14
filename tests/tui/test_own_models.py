"""`deep` and users' own models in the workbench."""

import json
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

import facetui
from facetui.engine.recognition.recipe import Recipe

pytestmark = pytest.mark.filterwarnings("ignore::facetui.FacetuiWarning")

METHOD = "python:mine:embed"
OWN = Recipe(method=METHOD, align=False, crop="never")
MODULE = """
def embed(faces):
    return faces[:, ::8, ::8, 0].reshape(len(faces), -1) - 100.0
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    (tmp_path / "mine.py").write_text(MODULE)
    yield
    sys.modules.pop("mine", None)


@pytest.fixture
def own_model(mine, sample_folder):
    """A file that names a module which is not imported."""
    enrolled = sample_folder(pictures=[5, 6], name="enrolled")
    facetui.save(facetui.train(enrolled, method=METHOD, align=False, crop="never"), "own.model")
    del sys.modules["mine"]
    return "own.model"


async def test_a_typed_method_trains_explains_and_gives_commands_that_run(workbench, mine, sample_folder):
    async with workbench(sample_folder(), recipe=OWN) as user:
        await user.press("6", "m", "G", "enter")
        assert "cannot import python:absent:embed" in await user.answer("python:absent:embed")
        text = await user.press("2")
        assert all(words in text for words in ("channels", "112x112", "raw", "0.05", "trained"))
        await user.press("enter", "g", "enter")
        assert "channels" not in user.text
        await user.press("enter", "G", "enter")
        assert "channels" in await user.answer(METHOD)
        await user.press("s", "down", "enter")
        await user.answer("own.model")
        await user.press("3", "i")
        await user.answer("faces/s2/1.png")
        assert "s2" in await user.run_command()
        assert "why s2" in await user.press("w")
        assert json.loads(await user.run_command("--format", "json"))["person"] == "s2"


async def test_each_picture_is_embedded_once(workbench, sample_folder):
    seen = Counter()

    def counting(faces):
        seen.update(face.tobytes() for face in faces)
        return faces[:, ::8, ::8, 0].reshape(len(faces), -1) - 100.0

    recipe, folder = Recipe(method=counting, align=False, crop="never"), sample_folder()
    others = sample_folder([7], [1, 2], "others")
    async with workbench(folder, recipe=recipe, folds=2) as user:
        assert user.state.audit and len(seen) == 24
        await user.press("t")
        await user.press("2", "n")
        await user.answer(others)
        await user.answer("s7")
        await user.press("down", "enter")
        assert "s7" in user.state.model.gallery.people and user.state.run
        await user.press("3", "i")
        await user.answer(others)
        await user.press("o")
        await user.answer(shutil.copytree(folder, "copy"))
        assert user.state.data.name == "copy" and user.state.run
    assert len(seen) == 26 and set(seen.values()) == {1}


async def test_a_loaded_model_and_another_protocol_embed_nothing_again(workbench, mine, sample_folder):
    counting = "seen = []\n" + MODULE.replace("    return", "    seen.extend(faces)\n    return")
    Path("mine.py").write_text(counting)
    async with workbench(sample_folder(), recipe=OWN) as user:
        await user.press("s", "down", "enter")
        await user.answer("own.model")
        await user.press("1", "p", "down", "down", "down", "enter")
        assert "6 enrolled, 18 tested" in await user.answer(1)
        await user.press("2", "L", "y")
        await user.answer("own.model")
        assert user.state.given and user.state.run
    assert len(sys.modules["mine"].seen) == 24


@pytest.mark.parametrize("way", ["dialog", "typed"])
async def test_a_models_code_waits_for_the_user(workbench, own_model, sample_folder, way):
    async with workbench(sample_folder(), model=own_model) as user:
        await user.until(METHOD)
        assert "6 people, 12 faces" in await user.press("n", "2")
        assert "Sliders" in await user.press("8")
        assert "not been allowed" in await user.press("3", "i")
        assert "Run code" in await user.press("t")
        await user.press("enter", "7", "i")
        assert "Face 1" in await user.answer("@sample/astronaut.png")
        await user.press("2", "enter", "enter", "enter")
        assert "mine" not in sys.modules
        if way == "dialog":
            await user.press("a", "y")
        else:
            await user.press("enter", "enter")
            await user.answer(METHOD)
        assert len(user.state.result.rankings) == 24 and user.state.active.path == own_model


async def test_a_method_given_with_the_model_needs_no_question(workbench, own_model, sample_folder):
    async with workbench(sample_folder(), model=own_model, method=METHOD) as user:
        await user.press("6")
        shell = json.loads(await user.run_command("--format", "json"))
        assert f'"rank1": {user.state.run.figures["rank1"]}' in json.dumps(shell)


async def test_an_earlier_run_is_listed_but_not_run_unasked(workbench, mine, sample_folder, state_home):
    folder = sample_folder()
    async with workbench(folder, recipe=OWN):
        del sys.modules["mine"]
    [file] = state_home.rglob("run-*.json")
    stored = file.read_text().replace('"cpu"', '"cuda"')
    file.write_text(stored)
    file.with_name("run-0.json").write_text(stored.replace(METHOD, "uninstalled"))
    async with workbench(folder) as user:
        text = await user.press("6")
        assert "uninstalled" in text and "mine:embed" in text
        await user.press("/", *"mine", "enter")
        for key in ("enter", "a"):
            await user.press(key)
            if "Unsaved" in user.text:
                await user.press("y")
            assert "Run code" in user.text
            await user.press("n")
        assert "mine" not in sys.modules
        await user.press("enter", "y")
        assert user.state.runs[-1].result.recipe == OWN


async def test_deep_explains_and_enrols_any_face_of_a_photo(workbench, pretrained, sample_folder):
    async with workbench(sample_folder(range(1, 4), [1, 2]), recipe=Recipe(method="deep")) as user:
        assert user.state.run.figures["rank1"] == 1
        assert "yunet" in await user.press("2")
        await user.press("7", "i")
        assert "yunet" in await user.answer("@sample/group.png")
        await user.press("down", "n")
        await user.answer("Ada")
        await user.press("down", "enter")
        await user.press("3", "i")
        assert "Ada" in await user.answer("@sample/group.png")
        await user.press("/", *"Ada", "enter")
        assert "why Ada" in await user.press("w")
        await user.press("e")
        await user.answer("report.html")
        assert "deep" in Path("report.html").read_text("utf-8")


async def test_on_photos_the_default_method_mentions_deep(workbench, sample_path, sample_folder):
    for name in ("a", "b"):
        Path("photos", name).mkdir(parents=True)
        shutil.copy(sample_path(1, 1).parents[2] / "astronaut.png", Path("photos", name))
    async with workbench("photos", recipe=Recipe()) as user:
        assert "the method deep" in user.text
        await user.press("o", "y")
        assert "the method deep" not in await user.answer(sample_folder([1, 2], [1, 2]))


async def test_long_labels_are_told_apart_at_80_columns(workbench, onnx_file, sample_folder):
    network = onnx_file([("Flatten", "x", "y")], ["N", 3, 16, 16]).rename("a_network_with_a_long_name.onnx")
    recipe = Recipe(method=f"onnx:{network.absolute()}", align=False, crop="never", seed=12345)
    async with workbench(sample_folder(), recipe=recipe) as user:
        row = (await user.press("6")).splitlines()[4]
        assert "onnx:a_network" in row and "=12345" in row
