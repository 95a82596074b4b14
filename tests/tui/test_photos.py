"""Colour photos: shown from their sources, enlarged, detected in, and exported."""

import base64
import io
import re
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from facetui.engine.alignment.located import LocatedFace
from facetui.engine.recognition.recipe import Recipe
from facetui.tui.widgets.surface import PictureSurface

TINT = np.array([1, 0.75, 0.55])
QUICK = Recipe(method="eigenfaces", size="24x24")


@pytest.fixture
def photos(sample_path):
    """Four tinted photos of each of four people, on a blue wall, under long names."""
    for person in range(1, 5):
        (folder := Path("photos", f"Someone_With_A_Long_Name_{person}")).mkdir(parents=True)
        for number in range(1, 5):
            wall = Image.new("RGB", (300, 260), (40, 60, 200))
            face = np.asarray(Image.open(sample_path(person, number)))[..., None] * TINT
            wall.paste(Image.fromarray(face.astype(np.uint8)), (150, 40 + 10 * number))
            wall.save(folder / f"{folder.name}_{number:04}.png")
    return "photos"


def in_view(user, within=None):
    surfaces = [within] if within else user.app.screen.query(PictureSurface)
    return [
        each.pixels for surface in surfaces if surface.size.area for each in surface._scene.pictures.values()
    ]


def is_tinted(pixels):
    height, width = pixels.shape[:2]
    middle = pixels[height // 3 : -height // 3, width // 3 : -width // 3]
    return pixels.ndim == 3 and middle[..., 2].mean() / middle[..., 0].mean() == pytest.approx(0.55, abs=0.05)


async def test_faces_come_from_their_photos_until_asked_for_as_seen(workbench, photos):
    async with workbench(photos, recipe=QUICK, size=(120, 40)) as user:
        for key in "1245":
            await user.press(key)
            assert all(map(is_tinted, in_view(user))), key
        await user.press("1")
        assert len(in_view(user)) == 4
        await user.press("V")
        seen = in_view(user)
        assert all(np.array_equal(seen[n], user.state.data.faces.shown(n)) for n in range(4))
        shutil.rmtree(photos)
        await user.press("V", "down")
        assert [each.ndim for each in in_view(user)] == [2] * 4


async def test_no_key_waits_for_a_slow_photo(workbench, photos, monkeypatch):
    async with workbench(photos, recipe=QUICK) as user:
        may_finish, portrait = threading.Event(), LocatedFace.portrait
        monkeypatch.setattr(LocatedFace, "portrait", lambda face: may_finish.wait(20) and portrait(face))
        await user.press("G", wait=False)
        await user.until("Name_4: 4")
        assert [each.ndim for each in in_view(user)] == [2] * 4
        may_finish.set()
        await user.wait()
        await user.pilot.pause(0.3)
        assert all(map(is_tinted, in_view(user)))


async def test_a_key_fills_the_screen_with_the_photo_and_its_box(workbench, photos):
    async with workbench(photos, recipe=QUICK, mode="sixel") as user:
        assert "Name_1_0002.png" in await user.press("tab", "right", "z")
        await user.pilot.pause(0.3)
        [photo] = in_view(user)
        rows, columns = np.nonzero((photo == (100, 255, 100)).all(axis=2))
        assert photo.shape == (260, 300, 3) and tuple(photo[0, 0]) == (40, 60, 200)
        assert 150 < columns.mean() < 242 and 60 < rows.mean() < 172
        assert "Name_1_0003.png" in await user.press("right")
        assert "People" in await user.press("escape")


async def test_long_paths_keep_their_ends(workbench, photos):
    async with workbench(photos, recipe=QUICK) as user:
        listed = re.findall(r"│ …\S*(\d_000\d)\.png", await user.press("3"))
        assert len(set(listed)) == 8


async def test_deep_is_offered_on_photos_alone(workbench, photos, sample_folder):
    async with workbench(photos, recipe=Recipe()) as user:
        assert "U use deep" in user.text and user.text.count("far more accurate") == 1
    async with workbench(sample_folder(), recipe=Recipe()) as user:
        assert "deep" not in user.text


async def test_detect_starts_on_the_open_photos_and_searches_as_far_as_is_wanted(
    workbench, photos, monkeypatch
):
    monkeypatch.setattr("facetui.tui.panes.detect._BATCH", 3)
    monkeypatch.setattr("facetui.tui.panes.detect._AHEAD", 5)
    async with workbench(photos, recipe=QUICK) as user:
        assert "6 faces in 6 pictures, the first of 16" in await user.press("7")
        assert "Faces, photo 2" in await user.press("right", "enter")
        await user.press("escape", "e", "enter")
        assert "Saved 16 pictures" in await user.answer("marked")
        for _ in range(3):
            await user.press("G")
        assert "16 faces in 16 pictures ─" in user.text


async def test_a_report_has_the_pictures_that_the_user_opened_in_colour(workbench, photos):
    shutil.copytree(f"{photos}/Someone_With_A_Long_Name_2", "new")
    async with workbench(photos, recipe=QUICK) as user:
        await user.press("3", "i")
        await user.answer("new")
        assert "A new name" in await user.press("e")
        await user.answer("report.html")
    part = Path("report.html").read_text("utf-8").partition("The faces in new")[2].partition("<h2>")[0]
    pictures = [
        Image.open(io.BytesIO(base64.b64decode(data))) for data in re.findall(r'base64,([^"]+)', part)
    ]
    assert len(pictures) == 4 * 5 and all(is_tinted(np.asarray(each)) for each in pictures)
