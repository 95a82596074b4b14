import numpy as np
import pytest

from facetui.engine.recognition.recipe import Recipe
from facetui.render.chart import Axis, Plot, Series
from facetui.render.terminal import Graphics
from facetui.tui.widgets.app import GraphicsApp
from facetui.tui.widgets.faces import FaceGrid
from facetui.tui.widgets.form import Form
from facetui.tui.widgets.picture import PictureView
from facetui.tui.widgets.plot import PlotView
from facetui.tui.widgets.prompts import PathPrompt, Question, TextPrompt
from facetui.tui.widgets.table import Column, RowTable

NOISE = np.random.default_rng(0).integers(0, 256, (32, 32), np.uint8)


class Stage(GraphicsApp):
    def __init__(self, *widgets):
        super().__init__(Graphics())
        self.widgets, self.highlighted, self.selected = widgets, [], []

    def compose(self):
        yield from self.widgets

    def on_row_table_highlighted(self, message):
        self.highlighted.append(message.index)

    def on_row_table_selected(self, message):
        self.selected.append(message.index)

    on_face_grid_highlighted = on_row_table_highlighted
    on_face_grid_selected = on_row_table_selected

    def text(self):
        return "\n".join(strip.text for strip in self.screen._compositor.render_strips())


async def test_a_table_asks_only_for_rows_near_the_view():
    asked = set()
    app = Stage(table := RowTable([Column("name"), Column("n", "right")]))
    async with app.run_test(size=(40, 10)) as pilot:
        table.show(1_000_000, lambda n: asked.add(n) or (f"[b]p{n}\x1b", str(n)))
        await pilot.press("j", "pagedown")
        assert app.highlighted[-1] == 10
        await pilot.press("G", "k", "enter")
        lines = app.text().splitlines()
        assert lines[0].split()[:2] == ["name", "n"]
        assert lines[-1].split()[:2] == [r"[b]p999999\x1b", "999999"]
        assert app.selected == [999_998]
        assert len(asked) < 100


async def test_a_filtered_table_reports_unfiltered_indices():
    names = ["Ann Lee", "Bob", "Lee Annis", "Cy"]
    app = Stage(table := RowTable([Column("name")]))
    async with app.run_test() as pilot:
        table.show(4, lambda n: [names[n]])
        table.filter("lee ANN")
        await pilot.click(table, offset=(2, 2))
        await pilot.press("enter")
        assert app.selected == [2] and "Bob" not in app.text()
        table.filter("")
        assert table.cursor == 2
        table.filter("zz")
        await pilot.press("down", "enter")
        assert table.cursor is None and app.selected == [2] and "Nothing matches" in app.text()


async def test_a_narrow_table_cuts_names_and_never_numbers():
    app = Stage(table := RowTable([Column("name"), Column("d", "right")]))
    async with app.run_test(size=(26, 6)) as pilot:
        table.show(200, lambda n: ["long" * 20, "123456.789" if n == 150 else "1"], cursor=150)
        await pilot.pause()
        await pilot.pause()
        assert "…  123456.789" in app.text()


async def test_a_grid_pages_through_any_number():
    asked = set()
    app = Stage(grid := FaceGrid())
    async with app.run_test(size=(54, 15)) as pilot:  # four tiles of 12 by 7 across, and two down
        grid.show(10_001, lambda n: (asked.add(n) or NOISE, f"#{n}"))
        await pilot.pause()
        await pilot.press("l", "j", "pagedown")
        assert app.highlighted[-1] == 13 and "9-16 of 10,001" in app.text()
        await pilot.click(grid, offset=(30, 2))
        await pilot.press("enter", "G", "j", "enter")
        assert app.selected == [10, 10_000] and "#10000" in app.text()
        assert asked - set(range(16, 24)) == {*range(16), 10_000}  # the third page may be read ahead


@pytest.mark.parametrize("size", [(1, 1), (5, 2), (12, 4)])
@pytest.mark.parametrize("kind", [FaceGrid, PictureView, PlotView, RowTable])
async def test_a_tiny_region_is_filled_and_no_more(kind, size):
    arguments = {
        FaceGrid: (3, lambda n: ([NOISE, NOISE], "two\nlines")),
        PictureView: (NOISE, "two\nlines"),
        PlotView: (Plot("title", Axis("x"), Axis("y"), [Series("a", [0, 1], [0, 1])]),),
        RowTable: (3, lambda n: ["a"]),
    }
    app = Stage(widget := kind())
    async with app.run_test(size=size) as pilot:
        widget.show(*arguments[kind])
        await pilot.pause()
        assert [len(line) for line in app.text().split("\n")] == [size[0]] * size[1]


async def test_new_graphics_repaint_everything():
    app = Stage(picture := PictureView(), plot := PlotView())
    async with app.run_test() as pilot:
        picture.styles.border = "round", "red"
        picture.show(NOISE, "probe")
        plot.show(Plot("curve", Axis(), Axis(), [Series("", [0, 1], [0, 1])]))
        await pilot.pause()
        assert set("▀╭┤") <= set(app.text())
        app.graphics = Graphics("ascii", unicode=False)
        await pilot.pause()
        assert app.text().isascii() and "probe" in app.text() and "curve" in app.text()


async def answer(dialog, *keys):
    answers = []
    async with Stage().run_test() as pilot:
        await pilot.app.push_screen(dialog, answers.append)
        await pilot.press(*keys)
    return answers


@pytest.mark.parametrize(
    ("start", "keys", "path"),
    [
        ("f", "tab", "faces_"),
        ("f", "tab tab tab", "faces_b/"),
        ("f", "down slash tab", "faces_a/ann.png"),
        ("faces_a", "tab tab", "faces_a/ann.png"),
        ("", "up", "odd\x1b[b].png"),
        ("o", "tab", "odd\x1b[b].png"),
        ("missing/x", "tab", "missing/x"),
    ],
)
async def test_a_path_is_completed(tmp_path, monkeypatch, start, keys, path):
    for folder in "faces_a", "faces_b", ".hidden":
        (tmp_path / folder).mkdir()
    for file in "faces_a/ann.png", "odd\x1b[b].png":
        (tmp_path / file).touch()
    monkeypatch.setenv("HOME", str(tmp_path))
    assert await answer(PathPrompt("Save", f"~/{start}", is_output=True), *keys.split(), "enter") == [
        f"{tmp_path}/{path}"
    ]


async def test_prompts_answer_or_cancel():
    assert await answer(TextPrompt("[/Name"), "a", "n", "enter") == ["an"]
    assert await answer(TextPrompt("Name", "ann"), "escape") == [None]
    assert await answer(PathPrompt("Open"), "escape") == [None]


@pytest.mark.parametrize(
    ("keys", "yes"), [("y", True), ("enter", False), ("left enter", True), ("escape", False)]
)
async def test_a_question_is_no_unless_told_otherwise(keys, yes):
    assert await answer(Question("Quit [/now]?"), *keys.split()) == [yes]


async def test_a_form_steps_from_an_unlisted_value_to_either_end_of_the_list():
    chosen = []
    app = Stage(form := Form(lambda option, text: chosen.append(text)))
    async with app.run_test() as pilot:
        form.fill(Recipe(method="python:mine:embed"))
        assert form.option.name == "method"
        await pilot.press("right", "left")
        assert chosen == [form.option.kind.choices[0], form.option.kind.choices[-1]]
