import numpy as np
import pytest

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.settings import alternatives
from facetui.engine.recognition.recipe import Recipe, combinations


def test_text_and_values_make_the_same_recipe():
    recipe = Recipe(method="SSD", size="30X40", mask="on", components="7")
    assert (
        recipe == Recipe(method="ssd", size=(30, 40), mask=True, components=7) == Recipe.of(recipe.to_json())
    )
    assert recipe.arguments() == ["--method", "ssd", "--size", "30x40", "--mask", "on", "--components", "7"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": "9999x10"}, "--size must be a size like 64x64"),
        ({"variance": 70}, "--variance must be a fraction"),
        ({"threshold": "nan"}, "--threshold must be a distance"),
        ({"components": 2.5}, "--components must be a whole number"),
        ({"components": 5, "variance": 0.5}, "not both"),
        ({"metod": "ssd"}, "no option 'metod'"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(FacetuiError, match=message):
        Recipe.of(options)


def test_lists_and_ranges():
    assert alternatives("1:3,10:30:10") == [1, 2, 3, 10, 20, 30]
    assert [each.size for each in combinations({"size": (8, 6), "mask": np.True_})] == [(8, 6)]
    assert len(combinations({"method": ("eigenfaces", "network"), "components": np.arange(1, 4)})) == 6
    with pytest.raises(FacetuiError, match="2,000,000 recipes"):
        combinations({"components": "1:2000", "drop": "1:1000"})
    labels = [recipe.label for recipe in combinations({"method": "ssd,network", "mask": "off,on"})]
    assert labels == ["ssd", "ssd mask=on", "network", "network mask=on"]
