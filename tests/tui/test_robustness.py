import os
import random
import shutil
from pathlib import Path

import pytest
from rich.cells import cell_len

from facetui.engine.core import weights
from facetui.engine.core.errors import FacetuiError
from facetui.engine.recognition.recipe import Recipe
from facetui.tui.panes import pane_class
from facetui.tui.tabs import TABS

SNAPSHOTS = Path(__file__).parent / "snapshots"
NAMES = ["[bold]a[x", "<b>b", "c\x1b[31m", "d\nd", "[@click=app.quit]e", "顔\u202ef\\"]


@pytest.mark.parametrize("seed", range(2))
async def test_random_keys_and_resizes_never_crash_it(workbench, sample_folder, seed, monkeypatch):
    def refuse(files, progress):
        raise FacetuiError("random keys may say yes to a download")

    monkeypatch.setattr(weights, "download", refuse)
    own = [each.key.split(",")[0] for name in TABS for each in pane_class(name).own_keys()]
    keys = [
        *own,
        *"12345678" * 3,
        *"/?ctxsoevDgG0",
        *["enter", "escape", "down", "up", "tab"] * 6,
        "pagedown",
    ]
    chance, said = random.Random(seed), []
    async with workbench(sample_folder(), mode="blocks", strangers=1) as user:
        user.app.exit = lambda: None
        user.app.notify = lambda text, **_: said.append(text)
        await user.press("7", "i")
        await user.answer("@sample/group.png")
        for _ in range(150):
            if chance.random() < 0.06:
                await user.pilot.resize_terminal(
                    chance.choice([1, 20, 80, 130]), chance.choice([1, 8, 24, 40])
                )
            if (key := chance.choice(keys)) != "/" or not user.app.screen.is_modal:  # paths stay in tmp_path
                await user.press(key, wait=False)
        await user.wait()
        assert user.app.is_running and not [text for text in said if "unexpected" in text]


async def test_names_stay_text_in_every_pane(workbench, sample_path, tmp_path):
    for person, name in enumerate(NAMES, 1):
        (tmp_path / "[red]set" / name).mkdir(parents=True)
        for picture in (1, 2, 3):
            shutil.copy(sample_path(person, picture), tmp_path / "[red]set" / name / f"[i]{picture}.png")
    shutil.copy(sample_path(1, 1).parents[2] / "group.png", "[u]photo.png")
    async with workbench("[red]set", size=(170, 48)) as user:
        await user.press("7", "i")
        await user.answer("[u]photo.png")
        for keys, expected in [
            (["7"], ["[u]photo.png"]),
            (["1"], ["[bold]a[x", "<b>b", r"c\x1b[31m", "[@click=app.quit]e", "[i]1.png"]),
            (["/", *"[bold]", "enter", "enter"], ["[bold]a[x: 3 pictures"]),
            (["2"], ["[bold]a[x", "<b>b"]),
            (["f"], ["[bold]a[x", r"c\x1b[31m"]),
            (["escape", "3", "/", *"[bold]", "enter"], ["it is [bold]a[x", "/[bold]: 1 of 6"]),
            (["4"], ["[bold]a[x", "<b>b", r"c\x1b[31m"]),
            (["5", *["right"] * 30], [" as "]),
            (["6", "c"], ["evaluate '[red]set'"]),
            (["escape", "8"], ["/[i]1.png"]),
            (["o", "y", *"[b]x", "enter"], ["cannot read [b]x"]),
        ]:
            text = await user.press(*keys)
            assert [each for each in [*expected, "[red]set:"] if each not in text] == [], text
            assert not set(text) & set("\x1b\u202e")
            strips = user.app.screen._compositor.render_strips()
            assert {cell_len(strip.text) for strip in strips} == {170}


async def test_the_panes_look_as_they_did(workbench):
    """To accept a change, run with UPDATE_SNAPSHOTS=1 and read the difference."""
    recipe = Recipe(method="eigenfaces", size="24x24", crop="never", threshold=0.0007, verify_threshold=0.001)
    async with workbench("@sample", recipe=recipe, enroll_pictures="1,2", test_pictures="3,4,5") as user:
        for number, name in (("3", "recognize"), ("4", "confusion"), ("5", "verify")):
            text, snapshot = await user.press(number, *"E" * (name == "verify")), SNAPSHOTS / f"{name}.txt"
            if os.environ.get("UPDATE_SNAPSHOTS"):
                snapshot.write_text(text + "\n", "utf-8")
            assert text + "\n" == snapshot.read_text("utf-8")
            assert "9People" in text and "? keys  q quit" in text
