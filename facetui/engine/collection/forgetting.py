"""Removing a person from a collection for good."""

import json
import os
from collections.abc import Iterable
from pathlib import PurePath
from typing import NamedTuple

from facetui.engine.core.paths import StrPath
from facetui.engine.data.collection_file import Database, compact, transaction
from facetui.engine.data.names import guess_person, person_name


class Forgotten(NamedTuple):
    faces: int
    photos: int  # that went with them
    telltale_photos: list[str]  # whose paths give the name, but which stay for other people's labels
    doubtful_faces: list[int]  # that stay, though they resemble the person


def forget_person(collection: StrPath, name: str, lookalikes: Iterable[int]) -> Forgotten:
    """Delete their faces, the unlabelled `lookalikes`, their name and all that the log says of them.

    Of each photo only a hash is kept in `forgotten_photos`, so that a later scan does not bring them back.
    """
    with transaction(collection, writing=True) as database:
        (person,) = database.execute("SELECT id FROM people WHERE name = ?", [name]).fetchone() or (None,)
        database.executemany(
            "UPDATE faces SET person = ? WHERE id = ? AND person IS NULL",
            [(person, face) for face in lookalikes],
        )
        faces, aliases = _with_twins(database, person), _aliases(database, person)
        photos = {
            photo
            for face in faces
            for (photo,) in database.execute("DELETE FROM faces WHERE id = ? RETURNING photo", [face])
        }
        dropped, telltale = _clear_photos(
            database, photos, {_plain(each) for each in aliases.values() if each}
        )
        _clear_log(database, aliases)
    compact(collection)
    return Forgotten(len(faces), dropped, telltale, [])


def _with_twins(database: Database, person: int | None) -> list[int]:
    """Their faces, and the same faces in identical copies of the photos, whatever the labels there."""
    rows = database.execute(
        """SELECT DISTINCT twin.id FROM faces AS own
           JOIN photos AS original ON original.id = own.photo
           JOIN photos AS copy ON copy.sha256 = original.sha256
           JOIN faces AS twin ON twin.photo = copy.id AND twin.x = own.x AND twin.y = own.y
           WHERE own.person = ?""",
        [person],
    )
    return [face for (face,) in rows]


def _aliases(database: Database, person: int | None) -> dict[int, str | None]:
    """The person, and whoever was renamed to them or merged into them."""
    rows = database.execute(
        """SELECT id, name FROM people WHERE id = :person OR (
               id IN (SELECT old_person FROM changes JOIN faces ON faces.id = face WHERE person = :person)
               AND NOT EXISTS (SELECT 1 FROM faces WHERE person = people.id))""",
        {"person": person},
    )
    return dict(rows)


def _clear_photos(database: Database, theirs: set[int], names: set[str]) -> tuple[int, list[str]]:
    """A photo goes too if it now shows nobody, or if its path gives the name and no other label is lost."""
    dropped, telltale = 0, []
    for photo, path, content, size, text in database.execute(
        "SELECT id, path, sha256, bytes, attributes FROM photos"
    ).fetchall():
        file = PurePath(os.fsdecode(path))
        is_telltale = not names.isdisjoint(map(_plain, [file.parent.name, guess_person(file.name) or ""]))
        if photo in theirs or not names.isdisjoint(map(_plain, json.loads(text).values())):
            database.execute("UPDATE photos SET attributes = '{}' WHERE id = ?", [photo])
        if photo not in theirs and not is_telltale:
            continue
        database.execute("INSERT OR IGNORE INTO forgotten_photos VALUES (?, ?)", [content, size])
        faces, labelled = database.execute(
            "SELECT count(*), count(person) FROM faces WHERE photo = ?", [photo]
        ).fetchone()
        if not faces or (is_telltale and not labelled):
            database.execute("DELETE FROM photos WHERE id = ?", [photo])
            dropped += 1
        elif is_telltale:
            telltale.append(str(file))
    return dropped, telltale


def _plain(name: str) -> str:
    return person_name(name).casefold().replace("_", " ")


def _clear_log(database: Database, people: Iterable[int]) -> None:
    for person in people:
        database.execute("DELETE FROM judgements WHERE person = ?", [person])
        database.execute("UPDATE changes SET old_person = NULL WHERE old_person = ?", [person])
        database.execute("UPDATE changes SET new_person = NULL WHERE new_person = ?", [person])
        database.execute("DELETE FROM people WHERE id = ?", [person])
    database.execute(
        "DELETE FROM edits WHERE id NOT IN (SELECT edit FROM changes UNION SELECT edit FROM judgements)"
    )
