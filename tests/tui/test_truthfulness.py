"""What is on screen is about what is in hand, and no work is lost unasked."""

import re
import shutil
import threading

import pytest

import facetui
from facetui.engine.recognition.model import Model
from facetui.engine.recognition.recipe import Recipe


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
        assert len(facetui.load("one.model").gallery.faces) == 24 and user.state.active.path is None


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
        await user.press("1", "p", "y", "down", "down", "enter")
        await user.answer(2)
        assert "against components" not in await user.press("6", "g")
        assert "against components" in await user.press("G")


async def test_an_explanation_has_its_command(workbench, faces):
    async with workbench(faces) as user:
        await user.press("s", "down", "enter")
        await user.answer("split.model")
        share = re.search(r"\d+% of the evidence", await user.press("3", "w"))[0]
        assert share in await user.run_command()


async def test_a_figure_from_a_handful_has_its_count_beside_it(workbench, sample_folder, old_model):
    folder = sample_folder(range(1, 5), [1], name="a-folder-with-a-rather-long-name")
    shutil.copy(sample_folder([1], [2], name="more") / "s1" / "2.png", folder / "s1")
    async with workbench(folder, model=old_model) as user:
        status = user.text.splitlines()[0]
        assert re.search(r"rank-1 [\d.]+% \(1 probe\)  EER [\d.]+% \(1\+3 trials\)", status)
        assert re.search(r"% of 1 .+% of 1\+3 ", (await user.press("6")).splitlines()[4])
        assert re.search(r"s1 +\S+ +[01]/1", await user.press("4"))


async def test_counts_are_of_different_pictures_and_are_kept_in_the_history(workbench, sample_folder):
    folder = sample_folder(range(1, 4), [1, 2])
    async with workbench(folder, repeats=20, size=(130, 30)) as user:
        assert len(user.state.result.rankings) == 60 and "(6 probes)" in user.text
        await user.press("6", "w")
        await user.answer("1:2")
        await user.answer("8x8")
    async with workbench(folder, recipe=Recipe(method="ssd", size="8x8"), repeats=20, size=(130, 30)) as user:
        text = await user.press("6")
        assert re.search(r"% of 6 .+earlier", text) and re.search(r"% of 6 .+sweep", text)


@pytest.mark.parametrize("edit", ["forget", "enrol", "threshold", "adopt"])
async def test_an_edited_model_is_offered_its_own_file(workbench, faces, old_model, sample_path, edit):
    keys, answers = {
        "forget": (["2", "f", "enter"], []),
        "enrol": (["2", "n"], [sample_path(20, 1), "Ann"]),
        "threshold": (["2", "G", "up", "up", "enter"], [2]),
        "adopt": (["5", "E", "a"], []),
    }[edit]
    async with workbench(faces, model=old_model) as user:
        await user.press(*keys)
        for answer in answers:
            await user.answer(answer)
        assert user.state.active.unsaved
        assert "Replace old.model?" in await user.press("s", "enter")
        await user.press("y")
        saved, edited = facetui.load(old_model), user.state.model
        assert (saved.gallery.counts, saved.thresholds) == (edited.gallery.counts, edited.thresholds)


async def test_a_trained_model_is_not_dropped_unasked(workbench, faces):
    async with workbench(faces) as user:
        model = user.state.model
        for keys in (["o"], ["2", "L"], ["1", "p"], ["2", "right", "t"], ["6", "m", "enter"]):
            text = await user.press(*keys)
            if keys[0] == "6":
                text = await user.press("g", "a")
            assert "The trained model is not saved" in text
            await user.press("n")
            assert user.state.model is model and not user.app.screen.is_modal and not user.state.tuned
        await user.press("t", "a")
        assert user.state.model is not model and "Protocol:" in await user.press("1", "p")


async def test_a_saved_model_or_one_that_stays_is_not_asked_about(workbench, faces, old_model):
    async with workbench(faces) as user:
        await user.press("t")  # gives the same model again
        await user.press("s", "enter")
        await user.answer("all.model")
        await user.press("2", "L")
        await user.answer(old_model)
        await user.press("f", "enter")
        await user.press("o")
        await user.answer(faces)
        assert len(user.state.model.gallery.people) == 3 and "Protocol:" in await user.press("1", "p")


async def test_commands_run_when_names_look_like_options(workbench, sample_folder, tmp_path):
    folder = sample_folder(range(1, 4), name="-x")
    (folder / "s1").rename(folder / "--top")
    sample_folder(range(1, 4), [5], name="--help")
    async with workbench("-x", test="--help") as user:
        await user.press("s")
        await user.answer("-m.model")
        for keys in ("1", "2", "3", "w", "4", "5", "6", "8"):
            await user.press(*keys)
            assert "Usage" not in await user.run_command()
        for keys, answers in [
            ("6w", ["1:2", "8x8"]),
            ("3i", ["-x"]),
            ("7i", ["--help"]),
            ("2L", ["-m.model"]),
        ]:
            await user.press(*keys)
            for answer in answers:
                await user.answer(answer)
            await user.press("G")
            assert "Usage" not in await user.run_command()
        await user.press("6")
        assert "rank" in await user.run_command()
    (tmp_path / "-g").write_text("9\n8\n")
    (tmp_path / "-i").write_text("1\n2\n")
    async with workbench("-g", "-i") as user:
        await user.press("5")
        assert await user.run_command()


async def test_a_file_of_another_kind_is_refused_in_the_dialog(workbench, faces, old_model, tmp_path):
    before = {path: (tmp_path / path).read_bytes() for path in (old_model, "faces/s1/1.png")}
    async with workbench(faces, model=old_model) as user:
        for keys, path, words in [
            ("e", old_model, "old.model is a facetui model"),
            ("s", "faces/s1/1.png", "1.png is a picture"),
            ("8e", old_model, "old.model is a facetui model"),
            ("e", "faces/s1/1.png", "in the data set being read"),
            ("s", "x" * 300, "cannot write"),
        ]:
            await user.press(*keys)
            text = await user.answer(path)
            assert words in text and "Replace" not in text and user.app.screen.is_modal
            await user.press("escape")
    assert before == {path: (tmp_path / path).read_bytes() for path in before}


async def test_no_key_press_is_the_first_to_ask_for_a_face_space(workbench, faces, old_model, monkeypatch):
    first_askers, space = {}, Model.space

    def watched(model):
        first_askers.setdefault(id(model), (model, threading.current_thread()))
        return space.__get__(model, Model)

    monkeypatch.setattr(Model, "space", property(watched))
    async with workbench(faces, model=old_model) as user:
        for keys in (["2"], ["f", "enter"], ["5", "E", "a"], ["t", "y"]):
            await user.press(*keys)
            await user.press("8", "2")
    threads = [thread for _, thread in first_askers.values()]
    assert len(threads) >= 4 and threading.main_thread() not in threads
