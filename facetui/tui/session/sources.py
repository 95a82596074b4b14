"""Telling a data set from another system's results."""

from pathlib import Path

from facetui.engine.core.errors import FacetuiError
from facetui.engine.data.dataset import Dataset, open_dataset, resolve
from facetui.engine.data.score_columns import read_columns
from facetui.engine.data.scores import read_scores
from facetui.tui.session.state import Setup


def dataset_of(setup: Setup) -> Dataset | None:
    """None for another system's results. A table may be either, and its ending does not tell."""
    first = Path(resolve(setup.sources[0]))
    if setup.sources[1:] or setup.lower_is_alike or first.suffix.lower() == ".npz":
        return None
    try:
        read_scores([first])
        return None
    except FacetuiError as error:
        as_scores = error
    try:
        return open_dataset(setup.sources[0], person=setup.person)
    except FacetuiError as as_list:
        if not _ends_in_numbers(first):
            raise
        raise FacetuiError(f"as scores, {as_scores}; as a list, {as_list}") from None


def _ends_in_numbers(table: Path) -> bool:
    try:
        return bool(read_columns(str(table)))
    except FacetuiError:
        return False
