"""Reading an evaluation: its tables by name, thresholds to take them at, and figures that it must reach."""

from facetui.engine.evaluation.requirement import Requirement
from facetui.engine.evaluation.tables import table_rows, threshold_range

__all__ = ["Requirement", "table_rows", "threshold_range"]
