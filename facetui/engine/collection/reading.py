"""From a collection's file to a table of its faces."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from facetui.engine.collection.finding_faces import decode_thumbnail
from facetui.engine.collection.settings import CollectionSettings
from facetui.engine.collection.table import NOBODY, FaceTable, Labels
from facetui.engine.core.arrays import Flags, Floats, Ints, Pixels
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.limits import require_memory
from facetui.engine.core.paths import StrPath
from facetui.engine.core.progress import blocks
from facetui.engine.data.collection_file import Database, embedding_length, transaction
from facetui.engine.recognition.recipe import Recipe

_BLOCK = 4096
_THUMBNAILS_KEPT = 1024


def read_table(path: StrPath, known: FaceTable | None = None, *, everything: bool = False) -> FaceTable:
    """If the `known` table has the same faces, its embeddings are not read again.

    With `everything`, the faces of photos that are gone are there too, and none is excluded.
    """
    recipe = CollectionSettings.read(path).recipe
    with transaction(path) as database:
        return read_faces(database, path, recipe, known=known, everything=everything)


def read_faces(
    database: Database,
    path: StrPath,
    recipe: Recipe,
    only: Ints | None = None,
    known: FaceTable | None = None,
    everything: bool = False,
) -> FaceTable:
    """As `read_table`, within a transaction. With `only`, just the faces with those numbers."""
    photos_wanted = "true" if everything else "is_present"
    faces_wanted = "true" if only is None else f"faces.id IN ({_listed(only)})"
    if only is not None:
        photos_wanted += f" AND photos.id IN (SELECT photo FROM faces WHERE {faces_wanted})"
    photos = database.execute(f"SELECT id, path FROM photos WHERE {photos_wanted} ORDER BY id").fetchall()
    photo_numbers = np.array([number for number, _ in photos], np.int64)
    faces = _integers(
        database,
        f"""SELECT id, photo, x, y, width, height, coalesce(person, {NOBODY}), is_excluded
            FROM faces WHERE {faces_wanted} ORDER BY id""",
    )
    faces = faces[np.isin(faces[:, 1], photo_numbers)]
    numbers = faces[:, 0]
    if known is None or not np.array_equal(known.numbers, numbers):
        embeddings, thumbnail = read_embeddings(database, numbers), _thumbnails(path, numbers)
    else:
        embeddings, thumbnail = known.embeddings, known.thumbnail
    return FaceTable(
        recipe,
        [os.fsdecode(photo) for _, photo in photos],
        np.searchsorted(photo_numbers, faces[:, 1]),
        numbers,
        faces[:, 2:6],
        embeddings,
        _labels(database, numbers, faces[:, 6], faces[:, 7].astype(bool) & (not everything)),
        thumbnail,
    )


def read_embeddings(database: Database, numbers: Ints) -> Floats:
    """Of the faces with these ascending numbers."""
    count, length = len(numbers), embedding_length(database)
    require_memory(
        8 * count * length, f"holding {count:,} embeddings", "scan fewer photos into one collection"
    )
    embeddings = np.empty((count, length), np.float32)
    for block in blocks(count, _BLOCK):
        first, last = numbers[block][[0, -1]].tolist()
        is_run = last - first + 1 == len(numbers[block])
        wanted = f"BETWEEN {first} AND {last}" if is_run else f"IN ({_listed(numbers[block])})"
        rows = database.execute(f"SELECT vector FROM embeddings WHERE face {wanted} ORDER BY face")
        if len(vectors := b"".join(each for (each,) in rows)) != embeddings[block].nbytes:
            raise FacetuiError("the collection is damaged: some embeddings are missing or cut short")
        embeddings[block] = np.frombuffer(vectors, "<f4").reshape(-1, length)
    return embeddings


def faces_named(database: Database, name: str) -> Ints:
    """Their numbers; `person:NAME` will do too. If there are none, a face of everyone who has a name."""
    query = "SELECT faces.id FROM people JOIN faces ON person = people.id WHERE name IN (?, ?)"
    numbers = database.execute(query, [name, name.removeprefix("person:")]).fetchall()
    everyone = "SELECT min(id) FROM faces WHERE person NOT NULL GROUP BY person"
    return np.array(numbers or database.execute(everyone).fetchall(), np.int64).ravel()


def _thumbnails(path: StrPath, numbers: Ints) -> Callable[[int], Pixels | None]:
    @lru_cache(_THUMBNAILS_KEPT)
    def thumbnail(row: int) -> Pixels | None:
        """None if another program has had the face forgotten, or has moved the file."""
        with suppress(FacetuiError, OSError), transaction(path) as database:
            found = database.execute("SELECT jpeg FROM thumbnails WHERE face = ?", [int(numbers[row])])
            return next((decode_thumbnail(jpeg) for (jpeg,) in found), None)
        return None

    return thumbnail


def _listed(numbers: Ints) -> str:
    """A query that gives them."""
    return f"SELECT value FROM json_each('{numbers.tolist()}')"


def _integers(database: Database, query: str) -> Ints:
    """(rows, columns)"""
    rows = database.execute(query)
    return np.fromiter(rows, np.dtype((np.int64, (len(rows.description),))))


def _labels(database: Database, numbers: Ints, people: Ints, excluded: Flags) -> Labels:
    names = database.execute(
        """SELECT id, name FROM people
           WHERE name NOT NULL AND EXISTS (SELECT 1 FROM faces WHERE person = people.id)"""
    )
    labels = Labels(np.where(excluded, NOBODY, people), dict(names), excluded, np.zeros(len(numbers), bool))
    judged = _integers(database, "SELECT face, person, is_same FROM judgements")
    face, person, is_same = judged[np.isin(judged[:, 0], numbers)].T
    rows = np.searchsorted(numbers, face)
    is_own = person == labels.people[rows]
    labels.confirmed[rows[is_own & (is_same == 1)]] = True
    return replace(labels, rejected=np.column_stack([rows, person])[~is_own & (is_same == 0)])
