"""Changing a collection's labels. Each edit is one transaction, is logged, and can be undone."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import StrPath
from facetui.engine.data.collection_file import Database, transaction

_DROP_UNUSED_PEOPLE = """
    DELETE FROM people WHERE id NOT IN (
        SELECT person FROM faces WHERE person NOT NULL UNION SELECT person FROM judgements
        UNION SELECT old_person FROM changes WHERE old_person NOT NULL
        UNION SELECT new_person FROM changes WHERE new_person NOT NULL
    )
"""


class Edit(NamedTuple):
    """One line of the log."""

    number: int
    time: str  # ISO 8601, in UTC
    action: str
    faces: int
    people: list[str]  # the names that it gave, or that it judged faces against

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


class Editor:
    """The steps of one edit. Faces and people go by their numbers."""

    def __init__(self, database: Database, action: str) -> None:
        self._database = database
        now = datetime.now(UTC).isoformat(timespec="seconds")
        self._edit = database.execute("INSERT INTO edits VALUES (NULL, ?, ?)", [now, action]).lastrowid

    def person(self, name: str | None) -> int:
        """Whoever has that name, who is added if need be; or for None, someone new."""
        known = self._database.execute("SELECT id FROM people WHERE name = ?", [name]).fetchone()
        return int(
            known[0] if known else self._one("INSERT INTO people (name) VALUES (?) RETURNING id", name)
        )

    def label_of(self, face: int) -> tuple[int | None, bool]:
        """Its person, and whether it is excluded."""
        row = self._database.execute("SELECT person, is_excluded FROM faces WHERE id = ?", [face]).fetchone()
        if row is None:
            raise FacetuiError(f"there is no face {face} in the collection now; nothing was changed")
        return row[0], bool(row[1])

    def assign(self, faces: Iterable[int], person: int | None) -> None:
        """Give them to the person, or to nobody. Whom they leave is not suggested for them again."""
        left: dict[int, list[int]] = {}
        for face in faces:
            old, _ = self.label_of(face)
            self._change(face, person, False)
            if old is not None and old != person:
                left.setdefault(old, []).append(face)
        for old, theirs in left.items():
            remaining = self._one(
                """SELECT count(*) FROM faces JOIN photos ON photos.id = photo
                   WHERE person = ? AND is_present AND NOT is_excluded""",
                old,
            )
            if remaining or person is None:
                self.judge(theirs, old, is_same=False)
            else:
                self._hand_over(old, person)

    def set_excluded(self, faces: Iterable[int], is_excluded: bool) -> None:
        """An excluded face keeps its person, in case it is restored."""
        for face in faces:
            self._change(face, self.label_of(face)[0], is_excluded)

    def judge(self, faces: Iterable[int], person: int, *, is_same: bool) -> None:
        rows = [(self._edit, face, person, is_same) for face in faces]
        self._database.executemany("INSERT INTO judgements VALUES (?, ?, ?, ?)", rows)

    def finish(self) -> Edit | None:
        """None if it has changed nothing, and then it leaves no line in the log."""
        assert self._edit is not None
        if (edit := _described(self._database, self._edit)).faces:
            return edit
        self._database.execute("DELETE FROM edits WHERE id = ?", [self._edit])
        self._database.execute(_DROP_UNUSED_PEOPLE)
        return None

    def _change(self, face: int, person: int | None, is_excluded: bool) -> None:
        if (before := self.label_of(face)) == (person, is_excluded):
            return
        self._database.execute(
            """INSERT INTO changes VALUES (?, ?, ?, ?, ?)
               ON CONFLICT DO UPDATE SET new_person = excluded.new_person""",
            [self._edit, face, *before, person],
        )
        self._database.execute(
            "UPDATE faces SET person = ?, is_excluded = ? WHERE id = ?", [person, is_excluded, face]
        )

    def _hand_over(self, old: int, new: int) -> None:
        """For a person who was renamed or merged: their unseen faces follow, and what was said about them."""
        unseen = self._database.execute(
            "SELECT id, is_excluded FROM faces WHERE person = ?", [old]
        ).fetchall()
        for face, is_excluded in unseen:
            self._change(face, new, bool(is_excluded))
        self._database.execute(
            "INSERT INTO judgements SELECT ?, face, ?, is_same FROM judgements WHERE person = ?",
            [self._edit, new, old],
        )

    def _one(self, query: str, value: object) -> Any:
        return self._database.execute(query, [value]).fetchone()[0]


def name_faces(
    collection: StrPath, faces: Sequence[int], name: str | None, action: str = "name"
) -> Edit | None:
    """With no name, they become one person who has none yet."""
    with _editing(collection, action) as editor:
        editor.assign(faces, editor.person(name))
        return editor.finish()


def move_faces(collection: StrPath, faces: Sequence[int], person: int | None, action: str) -> Edit | None:
    """To the person with that number, or to a new one."""
    with _editing(collection, action) as editor:
        editor.assign(faces, editor.person(None) if person is None else person)
        return editor.finish()


def clear_names(collection: StrPath, faces: Sequence[int]) -> Edit | None:
    with _editing(collection, "unname") as editor:
        editor.assign(faces, None)
        return editor.finish()


def split_faces(
    collection: StrPath, faces: Sequence[int], rest: Sequence[int], name: str | None
) -> Edit | None:
    """The `faces` become another person than the `rest` of their group, which then stays together."""
    with _editing(collection, "split") as editor:
        if unlabelled := [face for face in rest if editor.label_of(face)[0] is None]:
            editor.assign(unlabelled, staying := editor.person(None))
            editor.judge(faces, staying, is_same=False)
        editor.assign(faces, editor.person(name))
        return editor.finish()


def set_excluded(collection: StrPath, faces: Sequence[int], is_excluded: bool) -> Edit | None:
    with _editing(collection, "exclude" if is_excluded else "restore") as editor:
        editor.set_excluded(faces, is_excluded)
        return editor.finish()


def judge_faces(collection: StrPath, faces: Sequence[int], name: str, *, is_same: bool) -> Edit | None:
    """Record that they are, or are not, of this person. No label changes."""
    with _editing(collection, "reject") as editor:
        for face in faces:
            editor.label_of(face)
        editor.judge(faces, editor.person(name), is_same=is_same)
        return editor.finish()


def undo(collection: StrPath) -> Edit:
    """Take back the last edit, whichever program made it, and give it."""
    with transaction(collection, writing=True) as database:
        (last,) = database.execute("SELECT max(id) FROM edits").fetchone()
        if last is None:
            raise FacetuiError("there is no edit to undo")
        edit = _described(database, last)
        database.execute(
            """UPDATE faces SET person = old_person, is_excluded = was_excluded
               FROM changes WHERE edit = ? AND face = faces.id""",
            [last],
        )
        database.execute("DELETE FROM edits WHERE id = ?", [last])
        database.execute(_DROP_UNUSED_PEOPLE)
    return edit


def has_person(collection: StrPath, name: str) -> bool:
    """Also if all their faces are excluded or gone, or if only the log has the name."""
    with transaction(collection) as database:
        return database.execute("SELECT 1 FROM people WHERE name = ?", [name]).fetchone() is not None


def read_log(collection: StrPath) -> list[Edit]:
    """The oldest first."""
    with transaction(collection) as database:
        numbers = database.execute("SELECT id FROM edits ORDER BY id").fetchall()
        return [_described(database, number) for (number,) in numbers]


@contextmanager
def _editing(collection: StrPath, action: str) -> Iterator[Editor]:
    with transaction(collection, writing=True) as database:
        yield Editor(database, action)


def _described(database: Database, edit: int) -> Edit:
    """The log holds no names, only numbers, so that forgetting a person has one place to clear."""
    time, action = database.execute("SELECT time, action FROM edits WHERE id = ?", [edit]).fetchone()
    query = "SELECT face, name FROM {0} LEFT JOIN people ON people.id = {0}.{1} WHERE edit = ?"
    rows = (
        database.execute(query.format("changes", "new_person"), [edit]).fetchall()
        or database.execute(query.format("judgements", "person"), [edit]).fetchall()
    )
    return Edit(edit, time, action, len(rows), sorted({name for _, name in rows if name}))
