import json
import re
import stat
import threading

import numpy as np
import pytest
from PIL import Image

import facetui
from facetui.engine.evaluation.experiment import Experiment
from facetui.engine.recognition.recipe import Recipe
from facetui.render.figures import percent
from facetui.tui.session.jobs import TUNED

HARD = {"per_person": 1, "strangers": 2}


@pytest.fixture
def faces(sample_folder):
    return sample_folder(range(1, 13), range(1, 6))


def errors_shown(text):
    return [
        int(re.search(rf"false {kind} +([\d,]+)", text)[1].replace(",", ""))
        for kind in ("accepts", "rejects")
    ]


async def test_the_sample_opens_on_a_mistake_with_eigenfaces_beside_it(workbench):
    async with workbench("@sample", recipe=Recipe(method="ssd"), per_person=2, strangers=5) as user:
        assert "Closest people" in user.text and "who came at rank" in user.text
        assert [run.label for run in user.state.runs] == ["ssd", "eigenfaces"]
        await user.press("q")
        assert user.app.return_code == 0


async def test_a_whole_experiment_needs_only_keys(workbench, faces, tmp_path):
    async with workbench() as user:
        assert "Press o" in await user.press("3")
        await user.press("1", "o", *"fac", "tab", "enter")
        assert "12 people, 60 pictures" in user.text and "36 enrolled, 24 tested" in user.text
        await user.press("p", "y", "down", "down", "down", "enter")
        assert "12 enrolled, 48 tested" in await user.answer(1)

        await user.press("6", "m")
        await user.press(*["down"] * list(facetui.engine.recognition.methods.METHODS).index("ssd"), "enter")
        await user.press("g", "a", "y")
        assert user.state.model.recipe.method == "ssd" and "tuned on test" in user.text
        [again] = json.loads(await user.run_command("--format", "json"))["results"]
        assert f"rank-1 {percent(again['rank1'])}  EER {percent(again['eer'])}" in user.text

        await user.press("s", "enter")
        assert "12 people, 60 faces" in await user.answer("all.model")
        await user.press("s", "down", "enter")
        await user.answer("split.model")
        assert [len(facetui.load(name).gallery.faces) for name in ("all.model", "split.model")] == [60, 12]
        await user.press("e")
        await user.answer("report.html")
        report = (tmp_path / "report.html").read_text("utf-8")
        assert "ssd" in report and "eigenfaces" in report and TUNED in report


async def test_the_threshold_moves_with_true_counts_and_can_be_adopted(workbench, faces):
    async with workbench(faces, **HARD) as user:
        before = errors_shown(await user.press("5", "E"))
        text = await user.press(*["right"] * 6)
        threshold = float(re.search(r"Threshold (\S+)", text)[1])
        trials = user.state.result.trials
        counted = [np.sum(trials.impostor.distance <= threshold), np.sum(trials.genuine.distance > threshold)]
        assert errors_shown(text) == counted and counted[0] > before[0]
        [point] = (await user.run_command()).splitlines()[1:]
        assert f",{counted[0]},{counted[1]}," in point
        assert f"The {counted[0]} false accepts" in await user.press("enter")
        await user.press("escape", "a")
        assert user.state.model.thresholds.claim == threshold and "tuned on test" in user.text
        reported = user.state.result.summary()["at_threshold"]
        assert [reported["false_positives"], reported["false_negatives"]] == counted


async def test_a_cell_opens_its_probes_and_esc_retraces_the_way(workbench, faces):
    async with workbench(faces, **HARD) as user:
        cell = re.search(r"(\S+) answered as (.+): (\d+) probe", await user.press("4", "n"))
        assert cell[1] != cell[2]
        await user.press("enter")
        assert user.app.pane.grid.count == int(cell[3])
        assert f"it is {cell[1]}," in await user.press("enter")
        assert "each probe, then" in await user.press("escape")
        assert cell[0] in await user.press("escape")


async def test_probes_can_be_filtered_stepped_explained_and_opened(workbench, faces, sample_path):
    async with workbench(faces, folds=2) as user:
        wrong = len(user.state.result.rankings.mistakes())
        assert f"Only {wrong} mistakes" in await user.press("3", "T", "m")
        await user.press("m")
        assert user.app.pane.table.count == np.sum(user.state.result.rankings.rank > 1) < wrong
        assert "/s12/: 5 of 60" in await user.press("m", "/", *"s12/", "enter")
        assert "evidence is outside" in await user.press("G", "w")  # a probe of the second fold
        await user.press("escape", "i")
        assert "1 face; esc returns" in await user.answer(sample_path(3, 9))
        assert "60 probes" in await user.press("escape")


async def test_a_changed_recipe_is_out_of_date_until_it_is_trained(workbench, faces):
    async with workbench(faces) as user:
        status = (await user.press("2", "right")).splitlines()[0]
        assert "out of date" in status and "rank-1" not in status
        for pane in "345":
            assert "Out of date: these are the results of eigenfaces" in await user.press(pane)
        assert "press t to train" in await user.press("e")
        assert "Out of date" not in await user.press("t", "y") and "rank-1" in user.text


async def test_training_leaves_keys_working_and_can_be_cancelled(workbench, faces, monkeypatch):
    stopped = threading.Event()

    def endless(self, recipe, progress, on_epoch):
        try:
            while not stopped.wait(0.01):
                progress("Thinking", 1, 2)
        finally:
            stopped.set()

    async with workbench(faces) as user:
        before = user.state.run
        monkeypatch.setattr(Experiment, "run", endless)
        await user.press("t", "4", wait=False)
        await user.until("Hardest people")
        assert "training" in user.text
        assert "Stopped training" in await user.press("x")
        assert stopped.wait(5) and user.state.run is before


async def test_the_network_draws_its_error_curves(workbench, faces):
    async with workbench(
        faces, recipe=Recipe(method="network", size="16x16", epochs=30), size=(120, 30)
    ) as user:
        assert "held out" in await user.press("2")


async def test_mistakes_are_messages_and_lose_nothing(workbench, faces, monkeypatch):
    async with workbench(faces) as user:
        before = user.state
        for keys, text, message in [
            (["o", "y"], "nowhere", "cannot read nowhere"),
            (["2", "L", "y"], "faces/s1/1.png", "not a facetui model"),
            (["down", "enter"], "huge", "--size must be"),
            (["1", "p", "y", "down", "down", "down", "enter"], "9", "nothing is left to test"),
            (["5", "="], "nan", "must be a number"),
            (["6", "w"], "9:1", "not a rising range"),
        ]:
            await user.press(*keys)
            assert message in await user.answer(text)
            is_plain_at_once = message not in ("not a facetui model", "nothing is left to test")
            assert user.app.screen.is_modal == is_plain_at_once
            if is_plain_at_once:
                assert user.app.focused.value == text
                await user.press("escape")
        monkeypatch.setattr(Experiment, "run", lambda *_: 1 / 0)
        assert "unexpected ZeroDivisionError" in await user.press("t")
        assert (user.state.run, user.state.active, user.state.setup) == (
            before.run,
            before.active,
            before.setup,
        )


async def test_edits_to_a_model_are_never_dropped_unasked(workbench, faces, sample_path, tmp_path):
    facetui.save(facetui.train(faces, method="ssd", size="16x16", threshold=1), "old.model")
    old = (tmp_path / "old.model").read_bytes()
    async with workbench(faces, model="old.model") as user:
        assert "has enrolled every picture" in await user.press("3")
        await user.press("2", "f", *"s11", "enter")
        await user.press("n")
        await user.answer(sample_path(20, 1))
        await user.answer("Ann")
        assert {"s11", "Ann"} & set(user.state.model.gallery.people) == {"Ann"}
        assert user.state.result.counts["stranger_probes"] == 5
        for key in "tLq":
            assert "not saved" in await user.press(key)
            await user.press("escape")
        await user.press("s")
        assert "Replace old.model?" in await user.answer("old.model")
        await user.press("n")
        await user.answer("new.model")
        assert (tmp_path / "old.model").read_bytes() == old and "Ann" in facetui.load(
            "new.model"
        ).gallery.people
        await user.press("q")
        assert user.app.return_code == 0


async def test_finished_runs_come_back_without_names_or_faces(workbench, faces, state_home):
    (faces / "s1").rename(faces / "Secret Name")
    async with workbench(faces, **HARD) as user:
        await user.press("6", "w")
        await user.answer("1:5")
        await user.answer("8x8")
        await user.press("G")
        sweep_run = json.loads(await user.run_command("--format", "json"))["curves"][0]["rank1"]
        await user.press("5", "a")
        kept = {run.label: run.figures for run in user.state.runs}
    files = list(state_home.rglob("*.json"))
    assert len(files) == 3 and {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    assert not any("Secret" in json.dumps(json.loads(file.read_text("utf-8"))) for file in files)
    files[0].with_name("run-damaged.json").write_text('{"recipe": 3}')

    async with workbench(faces, recipe=Recipe(method="ssd", size="8x8"), size=(120, 30), **HARD) as user:
        assert {run.label: run.figures for run in user.state.runs if not run.result} == kept
        assert user.state.sweep_run.sweep.curves[0].rank1 == sweep_run
        assert "earlier" in await user.press("6") and "tuned on test" in user.text


async def test_the_data_set_shows_its_problems(workbench, faces):
    (faces / "s2" / "broken.png").write_bytes(b"no picture")
    (faces / "s3" / "copy.png").write_bytes((faces / "s3" / "1.png").read_bytes())
    async with workbench(faces) as user:
        assert "1 skipped; 1 duplicate" in await user.wait()
        assert "Identical pictures" in await user.press("tab", "G") and "s3/copy.png" in user.text


async def test_one_picture_each_still_gives_a_model(workbench, sample_folder):
    async with workbench(sample_folder(range(1, 5), [1])) as user:
        assert "nothing is left to test" in await user.press("4")
        assert len(user.state.model.gallery.faces) == 4


async def test_another_systems_scores_open_in_verify(workbench, tmp_path):
    (tmp_path / "genuine.txt").write_text("9\n8\n7\n2\n")
    (tmp_path / "impostor.txt").write_text("1\n3\n4\n7.5\n")
    async with workbench("genuine.txt", "impostor.txt") as user:
        assert "EER 25.0%" in await user.wait() and errors_shown(user.text) == [1, 1]
        await user.press("=")
        assert errors_shown(await user.answer(8)) == [0, 2]
        assert errors_shown(await user.press(*["left"] * 11)) == [1, 2]
        await user.press("=")
        assert errors_shown(await user.answer("-1e308")) == [4, 0]
        assert "Threshold 1.05" in await user.press("right")
        assert "No model goes with" in await user.press("a")
        assert "rank nobody" in await user.press("3")


async def test_a_table_is_told_to_be_a_list_or_scores_by_what_it_holds(workbench, faces, tmp_path):
    (tmp_path / "list.csv").write_text("".join(f"faces/s{n}/{m}.png;{n}\n" for n in (1, 2) for m in (1, 2)))
    (tmp_path / "bob.txt").write_text("a a p1 0.9\nb a p1 0.1\nb b p2 0.8\na b p2 0.2\n")
    (tmp_path / "genuine.txt").write_text("9\n8\n")
    async with workbench("genuine.txt") as user:
        assert "has no impostor scores" in user.state.problem
        await user.press("o")
        assert "2 people, 4 pictures" in await user.answer("list.csv")
        await user.press("2", "G", "up", "up", "enter")
        await user.answer(5)
        assert user.state.setup.recipe.threshold == 5
        await user.press("o", "y")
        await user.answer("bob.txt")
        assert "0 misnamed" in await user.press("3")  # that threshold was a distance of another system


async def test_embeddings_open_in_every_pane_of_results(workbench):
    labels = np.repeat(list("abcd"), 4)
    vectors = np.repeat(np.eye(4), 4, axis=0) + np.random.default_rng(0).normal(0, 0.5, (16, 4))
    np.savez("system.npz", embeddings=vectors, labels=labels)
    async with workbench("system.npz", folds=2) as user:
        assert "16 probes" in await user.press("3")
        assert "Hardest people" in await user.press("4")
        await user.press("6")
        [again] = json.loads(await user.run_command("--format", "json"))["results"]
        assert percent(again["rank1"]) in user.text


async def test_a_face_in_a_photo_is_found_saved_and_enrolled(workbench, faces, tmp_path):
    async with workbench(faces) as user:
        await user.press("7", "i")
        await user.answer("@sample/astronaut.png")
        assert "after the vote" in await user.press("m")
        await user.press("e", "down", "enter")
        await user.answer("crops")
        assert len(list((tmp_path / "crops").iterdir())) == user.app.pane.faces.count >= 1
        await user.press("n")
        assert "Change which model?" in await user.answer("Eileen")
        await user.press("enter")
        assert len(user.state.model.gallery.faces) == 61  # not the split's 36 and this one
        assert re.search(r"1 +Eileen", await user.wait())
        await user.press("tab", "down", "enter")
        assert "no face" in await user.answer(1e9)


async def test_the_sliders_give_the_faces_that_the_commands_give(workbench, faces):
    async with workbench(faces) as user:
        await user.press("s", "down", "enter")
        await user.answer("split.model")
        for keys in (["8", *["left"] * 4], ["r", "down", *["right"] * 7]):
            await user.press(*keys)
            shown = user.app.pane.made.shown
            folder = f"out{len(keys)}"
            await user.run_command("--save-pictures", folder)
            [path] = [
                each for each in (faces.parent / folder).iterdir() if each.stem.startswith(("rec", "fra"))
            ]
            assert np.abs(np.asarray(Image.open(path), int) - shown).max() <= 1
        await user.press("e")
        await user.answer("morph.gif")
        assert Image.open("morph.gif").n_frames > 40


async def test_the_palette_and_the_key_list_run_actions(workbench, faces):
    async with workbench(faces) as user:
        titles = [each.title for each in user.app.get_system_commands(user.app.screen)]
        assert len(titles) == len(set(titles)) > 40
        await user.press(":", *"who is enrolled")
        await user.until("Model: Show who is enrolled")
        assert not user.app.focused.cursor_blink
        await user.press("enter")
        await user.until("The model's 36 faces")
        assert "Keys in Verify" in await user.press("5", "?")
        assert "(Nothing is running)" in await user.press("G")
        await user.press("g", *["down"] * 8, "enter")
        assert "Threshold" in user.text and user.app.screen.is_modal


async def test_a_click_on_a_tab_opens_its_pane(workbench):
    async with workbench() as user:
        tabs = user.text.splitlines()[1]
        for name, column in [("verify", tabs.index("5Verify")), ("confusion", tabs.index(" 5Verify") - 1)]:
            await user.pilot.click("#tabs", (column, 0))
            await user.wait()
            assert user.app.pane.tab == name
