"""Removing a person from a collection for good."""

import json
import os
from collections.abc import Iterable
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from facetui.engine.collection.codes import update_codes
from facetui.engine.collection.reading import read_table
from facetui.engine.collection.space import SURELY_SAME, WORTH_ASKING, Space
from facetui.engine.collection.table import NOBODY
from facetui.engine.core.paths import StrPath
from facetui.engine.data.collection_file import Database, compact, transaction
from facetui.engine.data.names import guess_person, person_name


class Forgotten(NamedTuple):
    faces: int
    photos: int  # whose records went too
    other_faces: int  # unnamed ones that went with those, since the photos' paths gave the name
    telltale_photos: list[str]  # whose paths give the name, but which stay for other people's labels
    doubtful_faces: list[int]  # that stay, though they resemble the person


def forget_person(collection: StrPath, name: str) -> Forgotten:
    """Delete their faces, the unlabelled ones that are surely theirs, their name and their part of the log.

    Of each photo only a hash is kept in `forgotten_photos`, so that a later scan does not bring them back.
    """
    sure, doubtful = _lookalikes(collection, name)
    with transaction(collection, writing=True) as database:
        (person,) = database.execute("SELECT id FROM people WHERE name = ?", [name]).fetchone() or (None,)
        database.executemany(
            "UPDATE faces SET person = ? WHERE id = ? AND person IS NULL", [(person, face) for face in sure]
        )
        faces, aliases = _with_twins(database, person), _aliases(database, person)
        photos = {
            photo
            for face in faces
            for (photo,) in database.execute("DELETE FROM faces WHERE id = ? RETURNING photo", [face])
        }
        dropped, others, telltale = _clear_photos(database, photos, name, filter(None, aliases.values()))
        _clear_log(database, aliases)
        # A face that is out of sight cannot be checked. If its photo comes back, it is found again.
        database.executemany(
            """DELETE FROM photos WHERE id = (SELECT photo FROM faces WHERE id = ?) AND NOT is_present
               AND NOT EXISTS (SELECT 1 FROM faces WHERE photo = photos.id AND person NOT NULL)""",
            [[face] for face in doubtful],
        )
        visible = "SELECT 1 FROM faces JOIN photos ON photos.id = photo WHERE faces.id = ? AND is_present"
        doubtful = [face for face in doubtful if database.execute(visible, [face]).fetchone()]
    update_codes(collection)
    compact(collection)
    return Forgotten(len(faces), dropped, others, telltale, doubtful)


def _lookalikes(collection: StrPath, name: str) -> tuple[list[int], list[int]]:
    """Among all the faces without a name, also the excluded and the gone: the sure ones, and the doubtful."""
    table = read_table(collection, everything=True)
    labels, theirs = table.labels, table.labels.rows_of(name)
    if not len(theirs):
        return [], []
    space = Space.fit(table.embeddings, table.recipe)
    vectors = space.vectors(table.embeddings, table.heights)
    similarities = vectors @ vectors[theirs].mean(axis=0)
    is_close = (similarities >= space.similarity(WORTH_ASKING)) & ~np.isin(labels.people, list(labels.names))
    is_sure = (similarities >= space.similarity(SURELY_SAME)) & (labels.people == NOBODY)
    is_sure &= ~np.isin(table.photos, table.photos[theirs])
    is_sure[labels.rows_rejected_for(labels.people[theirs[0]])] = False
    return table.numbers[is_sure].tolist(), table.numbers[is_close & ~is_sure].tolist()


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


def _clear_photos(
    database: Database, theirs: set[int], name: str, aliases: Iterable[str]
) -> tuple[int, int, list[str]]:
    """A photo goes too if it now shows nobody, or if its path gives the name and no other label is lost.

    An alias may have been a mistake, and someone else's name. So it counts only in their own photos.
    """
    own_names, dropped, others, telltale = set(map(_plain, aliases)), 0, 0, []
    photos = database.execute("SELECT id, path, sha256, bytes, attributes FROM photos").fetchall()
    for photo, path, content, size, text in photos:
        file, names = PurePath(os.fsdecode(path)), own_names if photo in theirs else {_plain(name)}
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
            dropped, others = dropped + 1, others + faces
        elif is_telltale:
            telltale.append(str(file))
    return dropped, others, telltale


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
