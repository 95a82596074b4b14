"""What a path holds: a data set or another system's results, and whose its pictures would be."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from facetui.engine.collection.exporting import require_empty as require_empty
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import resolve
from facetui.engine.core.sampling import evenly
from facetui.engine.data.collection_file import is_collection as is_collection
from facetui.engine.data.dataset import open_dataset, path_below
from facetui.engine.data.embeddings import holds_embeddings
from facetui.engine.data.names import person_finder
from facetui.engine.data.pair_sets import open_pair_set
from facetui.engine.data.score_columns import read_columns
from facetui.engine.data.scores import read_scores
from facetui.engine.data.sources import kind_at

_PREVIEWED = 2000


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


def require_input(path: str) -> None:
    """Refuse a path that leads to nothing that can be read."""
    kind_at(resolve(path))


def is_file(path: str) -> bool:
    """As the readers see it, with `~` and `@sample` expanded."""
    return Path(resolve(path)).is_file()


class NamingPreview(NamedTuple):
    """An even sample of a data set's files, on which a pattern for --person is quick to try."""

    paths: list[str]  # as the pattern is shown them
    by_layout: list[str]
    total: int

    @classmethod
    def of(cls, source: str) -> Self:
        files, named = open_dataset(source, labelled=False), open_dataset(source)
        people = {sample.path: sample.person for sample in named.samples}
        paths = [files.samples[n].path for n in evenly(np.arange(len(files.samples)), _PREVIEWED)]
        below = [path_below(files.root, path) for path in paths]
        return cls(below, [people.get(path) or "" for path in paths], len(files.samples))

    def names(self, pattern: str) -> list[str]:
        """Each file's person; empty for one that would be left out. With no pattern, the layout decides."""
        if not pattern:
            return self.by_layout
        find = person_finder(pattern)
        return [find(path)[0] for path in self.paths]


def _ends_in_numbers(table: str) -> bool:
    try:
        return bool(read_columns(table))
    except FacetuiError:
        return False
