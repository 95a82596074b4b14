"""A shell changes a model's file while the workbench has the model open."""

from pathlib import Path

import pytest

import facetui

pytestmark = pytest.mark.filterwarnings("ignore::facetui.FacetuiWarning")

FOR_USE, AS_TESTED = ["enter"], ["down", "enter"]


async def enrol(user, picture, name, which):
    await user.press("2", "n")
    await user.answer(picture)
    await user.answer(name)
    if "which model" in user.text:
        await user.press(*which)


@pytest.mark.parametrize(
    ("before", "which"),
    [("load", AS_TESTED), ("save", AS_TESTED), ("save", FOR_USE), ("adopt", FOR_USE), ("retrain", FOR_USE)],
)
async def test_both_sides_changes_are_kept(workbench, command, sample_folder, sample_path, before, which):
    async with workbench(sample_folder(range(1, 5))) as user:
        await user.press("s", *which, "enter")
        if before == "load":
            await user.press("2", "L")
            await user.answer("faces.model")
        elif before == "adopt":
            await user.press("5", "=")
            await user.answer("0.125")
            await user.press("a")
        elif before == "retrain":
            await user.press("t")
        assert command("forget", "faces.model", "s1").status == 0
        assert command("enroll", "faces.model", sample_path(8, 1), "--as", "Shell").status == 0
        await enrol(user, sample_path(9, 1), "Bench", which)
        text = await user.press("s", "enter", "y")
        assert "Shell" in text and "forgot s1" in " ".join(text.split())
        for model in (facetui.load("faces.model"), user.state.model):
            assert set(model.gallery.people) == {"s2", "s3", "s4", "Shell", "Bench"}
            assert model.recipe.verify_threshold == (0.125 if before == "adopt" else None)
        assert not user.state.active.unsaved and user.state.result.model is user.state.model


async def test_a_conflict_loses_nothing(workbench, command, sample_folder, sample_path):
    async with workbench(sample_folder(range(1, 5))) as user:
        await user.press("s", *FOR_USE, "enter")
        assert command("forget", "faces.model", "s1").status == 0
        theirs = Path("faces.model").read_bytes()
        await enrol(user, sample_path(1, 9), "s1", FOR_USE)
        assert "was changed" in await user.press("s", "enter", "y")
        assert Path("faces.model").read_bytes() == theirs and user.state.active.unsaved
        await user.press("s")
        await user.answer("mine.model")
        assert facetui.load("mine.model").gallery.counts["s1"] == 5
