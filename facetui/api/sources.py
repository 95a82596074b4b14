"""Telling a data set from another system's results."""

from collections.abc import Sequence
from pathlib import Path

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import resolve
from facetui.engine.data.collection_file import is_collection as is_collection
from facetui.engine.data.dataset import open_dataset
from facetui.engine.data.embeddings import holds_embeddings
from facetui.engine.data.pair_sets import open_pair_set
from facetui.engine.data.score_columns import read_columns
from facetui.engine.data.scores import read_scores


def is_dataset(paths: Sequence[str], person: str | None = None) -> bool:
    """False for scores and embeddings, which `facetui.scores` reads.

    A table may list pictures or scores. If it could be meant as either and is neither, the error gives both
    reasons.
    """
    if len(paths) > 1 or has_embeddings(paths):
        return False
    if is_collection(path := resolve(paths[0])):
        return True
    try:
        read_scores([path])
        return False
    except FacetuiError as error:
        as_scores = error
    if _ends_in_numbers(path):
        try:
            if open_pair_set(paths[0]) is None:
                open_dataset(paths[0], person=person)
        except FacetuiError as as_list:
            raise FacetuiError(f"as scores, {as_scores}; as a list, {as_list}") from None
    return True


def has_embeddings(paths: Sequence[str]) -> bool:
    """Whether any file holds embeddings, which a protocol can split. Score files hold their own trials."""
    try:
        return any(map(holds_embeddings, paths))
    except FacetuiError:  # its reader says why a file cannot be read
        return False


def is_file(path: str) -> bool:
    """As the readers see it, with `~` and `@sample` expanded."""
    return Path(resolve(path)).is_file()


def _ends_in_numbers(table: str) -> bool:
    try:
        return bool(read_columns(table))
    except FacetuiError:
        return False
