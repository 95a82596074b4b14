"""Naming the faces of a collection, and mending its labels."""

import os
from collections.abc import Iterable
from functools import partial

from facetui.api.arguments import name_of
from facetui.api.heaps import require_strictness
from facetui.engine.collection import editing
from facetui.engine.collection.clustering import Clustering, cluster
from facetui.engine.collection.editing import Edit
from facetui.engine.collection.forgetting import Forgotten, forget_person
from facetui.engine.collection.reading import read_table
from facetui.engine.collection.review import Mend, Review, Suggestion
from facetui.engine.collection.search import Search, search
from facetui.engine.collection.selection import Selecting, Selection, Selector
from facetui.engine.collection.settings import require_collection
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import MAX_NAME_LENGTH
from facetui.engine.core.paths import StrPath
from facetui.engine.core.progress import Progress, silent
from facetui.engine.core.threads import own_threads
from facetui.engine.data.collection_file import ChangeDetector

__all__ = ["Edit", "Labeller", "Review", "Search", "Suggestion", "checked_name", "label"]


def label(collection: StrPath, *, strictness: float = 1) -> "Labeller":
    """Open a collection to change its labels. `strictness` is that of `cluster`, and decides the groups."""
    return Labeller(collection, strictness)


class Labeller:
    """An edit is saved before its method returns the line of the log, or None if nothing needed changing."""

    def __init__(self, collection: StrPath, strictness: float = 1) -> None:
        require_collection(collection)
        require_strictness(strictness)
        self.path, self._strictness = os.fspath(collection), strictness
        self._changes = ChangeDetector(collection)
        self._table = read_table(collection)
        self._clustering: Clustering | None = None
        self._review: Review | None = None

    @property
    def is_current(self) -> bool:
        """Whether no program has changed the file since it was read. Damage is for an edit to report."""
        try:
            return not self._changes.has_changed()
        except FacetuiError:
            return True

    def review(self, progress: Progress = silent) -> Review:
        """The people, the unnamed groups and the suggestions. Edits do not regroup the other faces."""
        self._refresh()
        return self._review_as_read(progress)

    def name(self, faces: Selection, name: str | int) -> Edit | None:
        """Give the faces a name, which may be a new one or another person's."""
        return editing.name_faces(self.path, self._select().faces(faces), checked_name(name))

    def unname(self, faces: Selection) -> Edit | None:
        return editing.clear_names(self.path, self._select().faces(faces))

    def move(self, faces: Selection, to: Selector) -> Edit | None:
        """To a person, or into the group that holds a face."""
        select = self._select()
        target = select.group_around(to)
        return editing.move_faces(
            self.path, [*select.faces(faces), *target], select.person_among(target), "move"
        )

    def merge(self, groups: Iterable[Selector]) -> Edit | None:
        """People and groups become one, who has the first name among them. A face stands for its group."""
        select = self._select()
        wholes = [select.group_around(each) for each in groups]
        if len(wholes) < 2:
            raise FacetuiError("merging needs two people or groups at least")
        people = [person for faces in wholes if (person := select.person_among(faces))]
        named = [person for person in people if person in select.table.labels.names]
        faces = [face for each in wholes for face in each]
        return editing.move_faces(self.path, faces, next(iter(named + people), None), "merge")

    def split(self, faces: Selection, name: str | int | None = None) -> Edit | None:
        """The faces become another person than the rest of their group, with a name or as yet without."""
        select = self._select()
        chosen = select.faces(faces)
        if not (rest := sorted(set(select.group_around(chosen)) - set(chosen))):
            raise FacetuiError("that would leave nothing of their group; choose only some of its faces")
        return editing.split_faces(self.path, chosen, rest, None if name is None else checked_name(name))

    def exclude(self, faces: Selection) -> Edit | None:
        """Leave the faces out of every group, search and data set."""
        return editing.set_excluded(self.path, self._select().faces(faces), True)

    def restore(self, faces: Selection) -> Edit | None:
        return editing.set_excluded(self.path, self._select().faces(faces), False)

    def suggestion(self, number: int) -> Suggestion:
        for each in self.review().suggestions:
            if each.number == number:
                return each
        raise FacetuiError(
            f"there is no suggestion {number} now; `facetui label COLLECTION suggest` lists them"
        )

    def accept(self, suggestion: Suggestion) -> Edit | None:
        if suggestion.mend is Mend.MOVE and suggestion.new_name is None:
            return editing.clear_names(self.path, suggestion.faces)
        return editing.name_faces(self.path, suggestion.faces, suggestion.new_name, suggestion.mend.value)

    def reject(self, suggestion: Suggestion) -> Edit | None:
        """It is not made again."""
        confirms_label = suggestion.mend in (Mend.MOVE, Mend.SPLIT)
        name = suggestion.name if confirms_label else suggestion.new_name
        assert name is not None
        return editing.judge_faces(self.path, suggestion.faces, name, is_same=confirms_label)

    def undo(self) -> Edit:
        """Take back the collection's last edit, and give it."""
        return editing.undo(self.path)

    def log(self) -> list[Edit]:
        return editing.read_log(self.path)

    @own_threads()
    def forget(self, name: str | int) -> Forgotten:
        """Delete the person, and the unnamed faces that are surely theirs. This cannot be undone."""
        name = name_of(name)
        for spelling in (name, name.removeprefix("person:")):
            if editing.has_person(self.path, spelling):
                return forget_person(self.path, spelling)
        raise self._select().table.labels.unknown_name(name)

    @own_threads()
    def like(self, faces: Selection, top: int) -> Search:
        """The faces that are most like these."""
        select = self._select()
        return search(select.table, select.table, select.rows(faces), top=top)

    def _select(self) -> Selecting:
        self._refresh()
        return Selecting(self._table, partial(self._review_as_read, silent))

    def _refresh(self) -> None:
        if self._changes.has_changed():
            self._changes.reset()
            before, self._table, self._review = self._table, read_table(self.path, self._table), None
            if self._table.embeddings is not before.embeddings:
                self._clustering = None

    @own_threads()
    def _review_as_read(self, progress: Progress) -> Review:
        if self._review is None:
            self._clustering = self._clustering or cluster(self._table, self._strictness, progress)
            self._review = Review(self._clustering, self._table)
            _ = self._review.suggestions  # worked out here, where the threads are facetui's own
        return self._review


def checked_name(name: str | int) -> str:
    if len((text := name_of(name)).splitlines()) > 1 or len(text) > MAX_NAME_LENGTH:
        raise FacetuiError(f"a name must be one line of at most {MAX_NAME_LENGTH} characters")
    return text
