"""Reading the bar of --require."""

import pytest

from facetui.engine.evaluation.requirement import Requirement


@pytest.mark.parametrize(
    ("number", "bar"), [("0.95", 0.95), ("95%", 0.95), ("0.7%", 0.007), ("1e-3", 0.001), ("1e-1%", 0.001)]
)
def test_a_percentage_is_a_hundredth_however_it_is_written(number, bar):
    assert Requirement.parse(f"eer<={number}").bar == bar
