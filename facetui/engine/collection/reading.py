"""From a collection's file to a table of its faces."""

import os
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
from facetui.engine.data.collection_file import Database, transaction

_BLOCK = 4096
_THUMBNAILS_KEPT = 1024


def read_table(path: StrPath, known: FaceTable | None = None, *, everything: bool = False) -> FaceTable:
    """If the `known` table has the same faces, its embeddings are not read again.

    With `everything`, the faces of photos that are gone are there too, and none is excluded.
    """
    wanted = "true" if everything else "is_present"
    listed = f"faces JOIN photos ON photos.id = faces.photo AND {wanted}"
    recipe = CollectionSettings.read(path).recipe
    with transaction(path) as database:
        photos = database.execute(f"SELECT id, path FROM photos WHERE {wanted} ORDER BY id").fetchall()
        faces = _integers(
            database,
            f"""SELECT faces.id, photo, x, y, faces.width, faces.height,
                    coalesce(person, {NOBODY}), is_excluded
                FROM {listed} ORDER BY faces.id""",
        )
        numbers = faces[:, 0]
        is_known = known is not None and np.array_equal(known.numbers, numbers)
        embeddings = known.embeddings if known and is_known else _embeddings(database, listed, len(faces))
        labels = _labels(database, numbers, faces[:, 6], faces[:, 7].astype(bool) & (not everything))

    @lru_cache(_THUMBNAILS_KEPT)
    def thumbnail(row: int) -> Pixels | None:
        """None if another program has had the face forgotten, or has moved the file."""
        with suppress(FacetuiError, OSError), transaction(path) as database:
            found = database.execute("SELECT jpeg FROM thumbnails WHERE face = ?", [int(numbers[row])])
            return next((decode_thumbnail(jpeg) for (jpeg,) in found), None)
        return None

    return FaceTable(
        recipe,
        [os.fsdecode(photo) for _, photo in photos],
        np.searchsorted([number for number, _ in photos], faces[:, 1]),
        numbers,
        faces[:, 2:6],
        embeddings,
        labels,
        known.thumbnail if known and is_known else thumbnail,
    )


def _integers(database: Database, query: str) -> Ints:
    """(rows, columns)"""
    rows = database.execute(query)
    return np.fromiter(rows, np.dtype((np.int64, (len(rows.description),))))


def _embeddings(database: Database, listed: str, count: int) -> Floats:
    (size,) = database.execute("SELECT length(vector) FROM embeddings").fetchone() or (0,)
    require_memory(2 * count * size, f"holding {count:,} embeddings", "scan fewer photos into one collection")
    embeddings = np.empty((count, size // 4), np.float32)
    rows = database.execute(
        f"SELECT vector FROM {listed} JOIN embeddings ON face = faces.id ORDER BY faces.id"
    )
    for start in range(0, count, _BLOCK):
        block, vectors = (
            embeddings[start : start + _BLOCK],
            b"".join(each for (each,) in rows.fetchmany(_BLOCK)),
        )
        if len(vectors) != block.nbytes:
            raise FacetuiError("the collection is damaged: some embeddings are missing or cut short")
        block[:] = np.frombuffer(vectors, "<f4").reshape(block.shape)
    return embeddings


def _labels(database: Database, numbers: Ints, people: Ints, excluded: Flags) -> Labels:
    names = database.execute(
        "SELECT id, name FROM people WHERE name NOT NULL AND id IN (SELECT person FROM faces)"
    )
    labels = Labels(np.where(excluded, NOBODY, people), dict(names), excluded, np.zeros(len(numbers), bool))
    judged = _integers(database, "SELECT face, person, is_same FROM judgements")
    face, person, is_same = judged[np.isin(judged[:, 0], numbers)].T
    rows = np.searchsorted(numbers, face)
    is_own = person == labels.people[rows]
    labels.confirmed[rows[is_own & (is_same == 1)]] = True
    return replace(labels, rejected=np.column_stack([rows, person])[~is_own & (is_same == 0)])
