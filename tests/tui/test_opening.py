"""Other data meet the same protocol, or the workbench says why not."""

import json

import numpy as np
import pytest

from facetui.engine.evaluation.protocol import Protocol
from facetui.engine.recognition.recipe import Recipe


def save_embeddings(path, seed, each=4):
    noise = np.random.default_rng(seed).normal(0, 0.5, (4 * each, 4))
    np.savez(path, embeddings=np.repeat(np.eye(4), each, 0) + noise, labels=np.repeat(list("abcd"), each))


async def open_other(user, path, *keys):
    """Gives the warnings."""
    said = []
    user.app.notify = lambda text, **_: said.append(text)
    await user.press("o", *keys)
    await user.answer(path)
    assert user.state.setup.sources == (str(path),), said
    return " ".join(said)


async def test_the_protocol_and_seed_are_kept_between_systems_and_data_sets(workbench, sample_folder):
    save_embeddings("a.npz", 0)
    save_embeddings("b.npz", 1)
    folders = sample_folder(range(1, 5), name="one"), sample_folder(range(5, 9), name="two")
    async with workbench("a.npz", recipe=Recipe(seed=7), per_person=1) as user:
        for path, keys in [("b.npz", ""), (folders[0], ""), (folders[1], "y"), ("a.npz", "y")]:
            assert await open_other(user, path, *keys) == ""
            assert (len(user.state.result.rankings), user.state.result.origin.seed) == (12, 7)


async def test_a_protocol_that_cannot_apply_is_named_and_comes_back(workbench, sample_folder, tmp_path):
    save_embeddings("a.npz", 0)
    save_embeddings("small.npz", 1, each=2)
    (tmp_path / "bob.txt").write_text("a a p1 0.9\nb a p1 0.1\nb b p2 0.8\na b p2 0.2\n")
    async with workbench("a.npz", per_person=3) as user:
        for path in ("small.npz", "bob.txt", sample_folder(range(1, 5), [1, 2])):
            assert "(3 enrolled per person) cannot apply" in await open_other(user, path)
            assert user.state.run and user.state.setup.protocol == Protocol()
        assert await open_other(user, "a.npz", "y") == "" and len(user.state.result.rankings) == 4


async def test_one_systems_test_set_is_not_used_for_another(workbench):
    for seed, name in enumerate(("a.npz", "a-test.npz", "b.npz")):
        save_embeddings(name, seed)
    async with workbench("a.npz", test="a-test.npz") as user:
        assert "may be another system's" in await open_other(user, "b.npz")
        assert user.state.setup.protocol == Protocol()


@pytest.mark.parametrize("path", ["nowhere", "nowhere.npz"])
async def test_a_path_that_cannot_be_read_changes_nothing(workbench, path):
    save_embeddings("a.npz", 0)
    async with workbench("a.npz", per_person=1) as user:
        before = user.state
        await user.press("o")
        assert f"cannot read {path}" in await user.answer(path) and user.state is before


async def test_the_samples_first_model_and_protocol_go_without_a_question(workbench, sample_folder):
    recipe = Recipe(method="eigenfaces", size="8x8", crop="never")
    async with workbench("@sample", recipe=recipe, per_person=2, strangers=5) as user:
        assert "not carried over. Now: half of each" in await open_other(user, sample_folder())


async def test_a_table_of_labelled_pairs_brings_its_own_protocol(workbench, sample_folder, tmp_path):
    folder = sample_folder(range(1, 13), [1, 2, 3])
    rows = []
    for person in range(1, 13, 2):
        rows += [
            f"faces/s{person}/1.png,faces/s{person}/2.png,1",
            f"faces/s{person}/3.png,faces/s{person + 1}/1.png,0",
        ]
    (tmp_path / "pairs.csv").write_text("\n".join(rows))
    async with workbench(folder, per_person=1) as user:
        assert "Now: pairs from pairs.csv" in await open_other(user, "pairs.csv", "y")
        assert "(12 pairs)" in await user.press("6")
        [again] = json.loads(await user.run_command("--format", "json"))["results"]
        assert again["pair_accuracy"] == user.state.run.figures["pair_accuracy"]
        assert await open_other(user, folder) == "" and user.state.setup.protocol == Protocol(per_person=1)
