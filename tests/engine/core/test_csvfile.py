import pytest

from facetui.engine.core.csvfile import inert


@pytest.mark.parametrize(
    "name",
    [
        "@sample+cmd|x",
        "@sample/s1/1.png+cmd|x",
        "@sample/../=1",
        "@samples",
        "@sample/A1",
        " =1",
        "-1+2",
        "+x",
    ],
)
def test_a_formula_gets_a_quote(name):
    assert inert(name) == f"'{name}"


@pytest.mark.parametrize("cell", ["@sample", "@sample/s1/1.png", "@sample/group.png", "-1.5", "Ann", -3])
def test_sample_paths_numbers_and_names_stay_bare(cell):
    assert inert(cell) == cell
