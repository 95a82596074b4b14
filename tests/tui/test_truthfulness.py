"""What is on screen is about what is in hand, and no work is lost unasked."""

import re
import threading

import pytest

import facetui
from facetui.engine.recognition.model import Model


@pytest.fixture
def faces(sample_folder):
    return sample_folder(range(1, 7), range(1, 5))


@pytest.fixture
def old_model(sample_path, tmp_path):
    """Four of the six people, with one picture each."""
    (tmp_path / "few.csv").write_text("".join(f"{sample_path(n, 1)};s{n}\n" for n in range(1, 5)))
    facetui.save(facetui.train("few.csv", method="ssd", size="16x16", crop="never", threshold=1), "old.model")
    return "old.model"


async def test_a_given_model_has_its_own_split(workbench, faces, old_model):
    async with workbench(faces, model=old_model) as user:
        assert "4 enrolled, 20 tested" in " ".join(user.text.split())
        assert re.search(r"s1 +1 +3", user.text) and re.search(r"s6 +stranger +4", user.text)


async def test_given_models_that_met_other_pictures_are_not_compared(workbench, faces, old_model):
    async with workbench(faces, model=old_model) as user:
        await user.press("2", "f", "enter")
        assert "other split" in await user.press("6") and user.state.comparable == [user.state.result]


async def test_pairs_count_as_tested_and_say_how_to_get_a_model(workbench, sample_folder, tmp_path):
    folder = sample_folder(range(1, 7), range(1, 4))
    for picture in list(folder.glob("*/*.png")):
        picture.rename(picture.with_name(f"{picture.parent.name}_000{picture.name}"))
    folds = (f"s{n}\t1\t2\ns{n}\t1\ts{n + 1}\t1\n" for n in (1, 3, 5))
    (tmp_path / "pairs.txt").write_text("3\t1\n" + "".join(folds))
    async with workbench(folder, pairs="pairs.txt") as user:
        assert "9 pictures tested" in user.text
        assert "Pairs leave no model" in await user.press("8")


async def test_a_given_model_takes_a_threshold_without_training(workbench, faces, old_model):
    async with workbench(faces, model=old_model) as user:
        await user.press("2", "G", "up", "up", "enter")
        assert "out of date" not in await user.answer(1e6)
        assert (user.state.model.thresholds.identify, len(user.state.model.gallery.faces)) == (1e6, 4)
        assert set(user.state.result.rankings.threshold) == {1e6} and "not saved" in user.text


async def test_a_model_whose_file_is_replaced_no_longer_claims_it(workbench, faces):
    async with workbench(faces) as user:
        await user.press("2", "s", "down", "enter")
        assert "ready, in one.model" in await user.answer("one.model")
        await user.press("s", "enter")
        await user.answer("./one.model")
        assert "ready, in one.model" not in await user.press("y")
        assert len(facetui.load("one.model").gallery.faces) == 24 and user.state.held.path is None


async def test_an_edit_under_way_is_not_ended_or_left_out_unasked(workbench, faces, old_model, monkeypatch):
    go_on, without = threading.Event(), Model.without
    monkeypatch.setattr(Model, "without", lambda *given: go_on.wait(20) and without(*given))
    async with workbench(faces, model=old_model) as user:
        await user.press("2", "f", "enter", wait=False)
        await user.until("forgetting")
        for key in "tosL":
            await user.press(key, wait=False)
            await user.until("Wait for the model")
            assert not user.app.screen.is_modal
        await user.press("q", wait=False)
        await user.until("not saved")
        go_on.set()
        await user.press("n")
        assert len(user.state.model.gallery.people) == 3


async def test_compare_keeps_its_mark_and_draws_only_this_splits_sweep(workbench, faces):
    async with workbench(faces) as user:
        row = list(facetui.engine.recognition.methods.METHODS).index("eigenfaces")
        assert re.search("[●*] +eigenfaces", await user.press("6", "m", *["down"] * row, "enter"))
        assert user.state.runs == (user.state.run,)
        await user.press("w")
        await user.answer("1:3")
        assert "against components" in await user.answer("8x8")
        await user.press("1", "p", "down", "down", "enter")
        await user.answer(2)
        assert "against components" not in await user.press("6", "g")
        assert "against components" in await user.press("G")


async def test_an_explanation_has_its_command(workbench, faces):
    async with workbench(faces) as user:
        await user.press("s", "down", "enter")
        await user.answer("split.model")
        share = re.search(r"\d+% of the evidence", await user.press("3", "w"))[0]
        assert share in await user.run_command()
