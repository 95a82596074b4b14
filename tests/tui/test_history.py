"""Histories of earlier versions open. Version 0.1.0 wrote fixtures/history-1; never regenerate it."""

import shutil
from pathlib import Path

from facetui.engine.recognition.recipe import Recipe

FIXTURE = Path(__file__).parents[1] / "fixtures" / "history-1"


async def test_the_runs_and_the_sweep_of_version_0_1_are_listed(workbench, state_home):
    shutil.copytree(FIXTURE, state_home / "facetui")
    recipe = Recipe(method="ssd", size="8x8", crop="never")
    async with workbench("@sample", recipe=recipe, per_person=1, size=(130, 30)) as user:
        earlier = {run.setup.recipe: run for run in user.state.runs if run.result is None}
        plain = {"method": "eigenfaces", "size": "16x16", "crop": "never"}
        assert {recipe: run.tuned for recipe, run in earlier.items()} == {
            Recipe(**plain): False,
            Recipe(**plain, verify_threshold=0.001286): True,
        }
        assert user.state.sweep_run.sweep.curves[0].rank1 == [29 / 360, 90 / 360, 125 / 360]
        text = await user.press("6")
        assert text.count("72.2%") == 2 and "34.7%" in text and "tuned on test" in text
        assert "other split" not in text
