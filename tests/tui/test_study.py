import json

import numpy as np
from PIL import Image

import facetui


async def test_a_break_down_leads_to_a_groups_faces_and_its_command(workbench, sample_folder):
    async with workbench(sample_folder(range(1, 13)), per_person=1) as user:
        screen = await user.press("6", "b", "G", "enter")
        groups = json.loads(await user.run_command("--format=json"))["results"][0]["groups"]
        assert "By brightness" in screen and len(groups) == 4
        for group in groups:
            assert any(
                group["value"] in line and f"{group['rank1']:.1%}" in line for line in screen.split("\n")
            )
        assert f"brightness {groups[1]['value']}" in await user.press("down", "enter")
        assert user.app.pane.grid.count == groups[1]["probes"]
        assert "By brightness" in await user.press("escape")
        assert "Runs" in await user.press("escape")


async def test_robustness_leads_to_the_degraded_faces(workbench, sample_folder):
    async with workbench(sample_folder(), per_person=1) as user:
        await user.press("6", "r", "enter")
        screen = await user.answer("9")
        plain, blurred = json.loads(await user.run_command("--format=json"))["results"]
        assert (
            "Robustness: blur" in screen
            and f"{blurred['eer']:.1%}" in screen
            and blurred["eer"] != plain["eer"]
        )
        assert "blur:9" in await user.press("down", "enter")
        await user.press("escape", "escape", "r", "enter")
        assert "from 0 to 100" in await user.answer("900")


async def test_a_filter_changes_the_count_above_it(workbench, sample_folder):
    async with workbench(sample_folder(), per_person=1) as user:
        found = user.state.result.rankings
        assert f"  {len(found.misses())} misnamed" in await user.press("3")
        missed = np.count_nonzero(found.rank[found.person == 1] > 1)
        assert f"  {missed} misnamed" in await user.press("/", "s", "2", "/", "enter")
        assert "─ 3 probes" in user.text
        assert "─ 18 probes" in await user.press("escape")


async def test_a_method_can_be_tried_beside_open_embeddings(workbench, sample_folder):
    files = sorted(sample_folder().glob("*/*.png"))
    vectors = [np.asarray(Image.open(file), float)[::8, ::8].ravel() for file in files]
    np.savez(
        "mine.npz",
        embeddings=vectors,
        labels=[file.parent.name for file in files],
        paths=list(map(str, files)),
    )
    async with workbench("mine.npz", per_person=1) as user:
        opened = user.state.run
        await user.press("6", "m", "enter")
        mine, tried = user.state.runs
        assert mine is opened and len(user.state.comparable) == 2
        expected = facetui.evaluate("faces", method=tried.setup.recipe.method, per_person=1).results[0]
        assert tried.figures["eer"] == expected.figures["eer"]
        await user.press("g")
        again = json.loads(await user.run_command("--format=json"))["results"]
        assert [each["eer"] for each in again] == [tried.figures["eer"], mine.figures["eer"]]
        assert "Closest people" in await user.press("a", "3")
