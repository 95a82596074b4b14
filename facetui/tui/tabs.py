"""The panes that have a tab."""

from enum import StrEnum


class Tab(StrEnum):
    """Each value names a module of `panes`."""

    DATASET = "dataset"
    MODEL = "model"
    RECOGNIZE = "recognize"
    CONFUSION = "confusion"
    VERIFY = "verify"
    COMPARE = "compare"
    DETECT = "detect"
    SPACE = "space"
    PEOPLE = "people"


TABS: dict[str, str] = {tab: tab.capitalize() for tab in Tab} | {Tab.SPACE: "Face space"}
"""The title of each, in order."""
