import shutil
from pathlib import Path

import facetui
from facetui.engine.recognition.recipe import Recipe


def named(collection):
    """As another program reads them."""
    people = {}
    for face, name in facetui.label(collection).review().table.named_faces.items():
        people.setdefault(name, []).append(face)
    return people


def under_cursor(user):
    return user.app.pane._number(user.app.pane._face)


async def test_a_heap_becomes_named_people_and_a_model_by_keys(workbench, heap):
    heap.unlink()
    async with workbench("photos", recipe=Recipe(crop="always")) as user:
        await user.until("Press i to find every face in photos")
        assert "4 groups to name" in await user.press("i", "enter", "down", "enter")
        await user.press(*(key for name in "ABCD" for key in ("n", name, "enter")))  # typed ahead
        assert "4 people named, 0 groups to name" in user.text
        assert named("photos.faces") == {
            name: [*range(1 + 5 * n, 6 + 5 * n)] for n, name in enumerate("ABCD")
        }
        assert "rank-1 100" in await user.press("t")
        await user.press("s", "enter", "enter")
        assert facetui.load("faces.model").gallery.counts == dict.fromkeys("ABCD", 5)

        await user.press("F", "y")
        assert user.state.model is None and "3 people named" in user.text
        await user.press("t")
        assert len(user.state.model.gallery.people) == 3


async def test_faces_are_marked_moved_split_merged_excluded_and_restored(workbench, heap):
    labeller = facetui.label(heap)
    labeller.name("group:1", "[red]Ana"), labeller.name("group:6", "Bob")
    start = named(heap)
    async with workbench(heap) as user:
        await user.until("Who is this? Group 11, 5 faces")
        assert "2 marked" in await user.press("space", "space")
        await user.press("m", *"bob", "enter")
        assert len(named(heap)["Bob"]) == 7
        assert "Undone: moved 2 faces (Bob)" in await user.press("u")

        await user.press("/", *"ana", "enter")
        face = under_cursor(user)
        await user.press("d")
        assert face not in named(heap)["[red]Ana"] and "[red]Ana, 4 faces" in user.text
        assert "Excluded: 1 face" in await user.press("G")
        await user.press("d", "/", *"ana", "enter", "space", "space", "p")
        assert len(named(heap)["[red]Ana"]) == 3 and "3 groups to name" in user.text
        await user.press("/", *"2 faces", "enter", "M", *"ana", "enter")
        assert named(heap) == start


async def test_a_suggestion_is_answered_with_one_key(workbench, heap):
    labeller = facetui.label(heap)
    labeller.name([1, 2, 3], "Ana"), labeller.name([6, 7, 8, 9], "Bob")
    async with workbench(heap) as user:
        await user.until("Add 2 faces to Ana?")
        assert "0 suggestions" in await user.press("y", "r")
        assert named(heap) == {"Ana": [1, 2, 3, 4, 5], "Bob": [6, 7, 8, 9]}
        assert "This row is no suggestion" in await user.press("y")


async def test_more_like_a_face_and_its_photo_are_a_key_away(workbench, heap):
    labeller = facetui.label(heap)
    labeller.split([1, 2])
    async with workbench(heap) as user:
        await user.until("groups to name")
        await user.press("G")
        assert "Other faces like that, the closest first: 3 matches" in await user.press("f")
        face = under_cursor(user)
        assert f"IMG_020{face}.png" in await user.press("enter")
        assert "Other faces" in await user.press("escape")
        await user.press("escape")
        assert "Other faces" not in user.text and under_cursor(user) in (1, 2)
        shutil.rmtree("photos")
        assert "gone: " in await user.press("enter")


async def test_another_programs_edits_show_and_end_the_model(workbench, heap, monkeypatch):
    monkeypatch.setattr("facetui.tui.panes.people._POLL", 0.05)
    labeller = facetui.label(heap)
    labeller.name("group:1", "Ana"), labeller.name("group:6", "Bob")
    async with workbench(heap) as user:
        await user.until("2 people named")
        await user.press("t", "3")
        assert user.state.model
        labeller.forget("Ana")
        await user.until("who are named in People")
        assert user.state.model is None and "1 person named" in await user.press("9")


async def test_a_labelled_folder_is_mended_without_being_touched(workbench, sample_folder):
    folder = sample_folder([2, 5, 6, 7], range(1, 6))
    (folder / "s2" / "1.png").rename(folder / "s5" / "wrong.png")
    files = sorted(folder.rglob("*"))
    async with workbench(folder) as user:
        await user.press("9", "i", "y", "enter", "down", "enter")
        assert "Move 1 face from s5 to s2?" in user.text
        await user.press("y", "e", "enter", "enter")
        assert f"{folder}/s5/wrong.png,s2," in Path("people.csv").read_text()
        assert sorted(folder.rglob("*")) == files


async def test_after_an_undo_the_same_keys_name_the_same_group(workbench, heap):
    async with workbench(heap) as user:
        await user.until("Who is this?")
        await user.press("n", "B", "enter", "u", "n", "A", "enter")
        assert named(heap) == {"A": [1, 2, 3, 4, 5]}


async def test_a_few_renamed_photos_do_not_make_a_heap_a_data_set(workbench, heap):
    for old, new in ("IMG_0201", "beach-1"), ("IMG_0501", "beach-2"), ("IMG_0601", "party"):
        Path(f"photos/{old}.png").rename(f"photos/{new}.png")
    async with workbench("photos", recipe=Recipe(crop="always")) as user:
        await user.until("Press i to find every face in photos")
        assert user.state.model is None
