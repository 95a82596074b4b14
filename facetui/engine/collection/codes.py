"""A large collection's embeddings in 8 bits, thousands to a row, which a search reads far sooner.

Codes only rule faces out; the rest are then compared exactly. They can be made again at any time. Triggers
delete a block's row as soon as one of its faces comes or goes, so they never hold a face that was forgotten.
"""

import threading
from typing import NamedTuple, Self

import numpy as np

from facetui.engine.core.arrays import Floats, Ints, inverse_lengths, unit_length
from facetui.engine.core.paths import StrPath
from facetui.engine.core.threads import thread_map
from facetui.engine.data.collection_file import Database, embedding_length, transaction

BLOCK = 4096
"""Face numbers in a row."""

_LONGEST = 1024  # numbers in an embedding that is coded
_SCHEMA = [
    """CREATE TABLE IF NOT EXISTS codes (
        block INTEGER PRIMARY KEY, error REAL NOT NULL,
        faces BLOB NOT NULL, scales BLOB NOT NULL, levels BLOB NOT NULL)""",
    *(
        f"""CREATE TRIGGER IF NOT EXISTS codes_after_{event.lower()} AFTER {event} ON embeddings
            BEGIN DELETE FROM codes WHERE block = {row}.face / {BLOCK}; END"""
        for event, row in (("INSERT", "new"), ("DELETE", "old"))
    ),
    "CREATE INDEX IF NOT EXISTS excluded_faces ON faces (id) WHERE is_excluded",
]


class _Block(NamedTuple):
    """A face's unit embedding is its levels times its scale, to within `error` in length."""

    error: float
    faces: bytes  # uint16 numbers, counted from the block's first
    scales: bytes  # float32
    levels: bytes  # int8

    @classmethod
    def of(cls, database: Database, block: int) -> Self:
        query = "SELECT face, vector FROM embeddings WHERE face >= ? AND face < ? ORDER BY face"
        rows = database.execute(query, [block * BLOCK, (block + 1) * BLOCK]).fetchall()
        if not rows:
            return cls(0, b"", b"", b"")
        numbers, vectors = zip(*rows, strict=True)
        units = unit_length(np.frombuffer(b"".join(vectors), "<f4").reshape(len(rows), -1))
        levels = np.rint(units * (127 / np.abs(units).max(axis=1, keepdims=True).clip(min=1e-9)))
        scales = inverse_lengths(levels)
        error = float(np.linalg.norm(levels * scales - units, axis=1).max())
        faces = (np.array(numbers) % BLOCK).astype("<u2")
        return cls(error, faces.tobytes(), scales.astype("<f4").tobytes(), levels.astype(np.int8).tobytes())


def update_codes(collection: StrPath) -> None:
    """Code the blocks that lack it. The last is left, since the next scan would add to it."""
    with transaction(collection) as database:
        length = embedding_length(database)
        missing = set(range(_last_block(database))) - _coded_blocks(database).keys()
    if not 0 < length <= _LONGEST:
        return
    for block in sorted(missing):
        with transaction(collection, writing=True) as database:
            for statement in _SCHEMA:
                database.execute(statement)
            database.execute(
                "REPLACE INTO codes VALUES (?, ?, ?, ?, ?)", [block, *_Block.of(database, block)]
            )


def has_codes(database: Database) -> bool:
    return database.execute("SELECT 1 FROM sqlite_schema WHERE name = 'codes'").fetchone() is not None


class Codes:
    """Of the faces whose photos are present. It lasts as long as the transaction."""

    def __init__(self, database: Database) -> None:
        self._database, faces = database, _coded_blocks(database)
        # From Python 3.12, threads that run one statement on a connection at once can get each other's rows.
        self._reading = threading.Lock()
        self._blocks = range(_last_block(database) + 1)
        self._uncoded = {block: _Block.of(database, block) for block in self._blocks if block not in faces}
        faces |= {block: each.faces for block, each in self._uncoded.items()}
        numbers = np.concatenate(
            [np.frombuffer(faces[n], "<u2").astype(np.int64) + n * BLOCK for n in self._blocks]
        )
        gone = database.execute(
            "SELECT faces.id FROM photos CROSS JOIN faces ON photo = photos.id WHERE NOT is_present"
        )
        self._is_present = np.ones(len(numbers), bool)
        self._is_present[np.searchsorted(numbers, [number for (number,) in gone])] = False
        self.numbers: Ints = numbers[self._is_present]
        (self.excluded,) = database.execute(
            """SELECT count(*) FROM faces CROSS JOIN photos ON photo = photos.id
               WHERE is_excluded AND is_present"""
        ).fetchone()

    def upper_bounds(self, references: Floats, centre: Floats) -> Floats:
        """(faces,): what each one's similarity to the best of these vectors cannot exceed.

        A face's vector is its unit embedding less the centre, at a length of 1 or less. An error e in the
        embedding turns a difference of length d by at most 2 e / d.
        """
        directions = np.vstack([centre, references]).astype(np.float32)
        offsets = (references @ centre)[:, None]

        def bounds(block: int) -> Floats:
            error, _, scales, levels = self._uncoded.get(block) or self._stored(block)
            codes = np.frombuffer(levels, np.int8).reshape(-1, len(centre)).astype(np.float32)
            products = (codes @ directions.T).T * np.frombuffer(scales, "<f4")
            lengths = np.sqrt((1 - 2 * products[0] + centre @ centre).clip(min=1e-12))
            return np.asarray(((products[1:] - offsets).max(axis=0).clip(min=0) + 2 * error) / lengths)

        return np.asarray(np.concatenate(thread_map(bounds, self._blocks))[self._is_present])

    def _stored(self, block: int) -> _Block:
        query = "SELECT error, faces, scales, levels FROM codes WHERE block = ?"
        with self._reading:
            return _Block(*self._database.execute(query, [block]).fetchone())


def _last_block(database: Database) -> int:
    return int(database.execute("SELECT coalesce(max(face), 0) FROM embeddings").fetchone()[0]) // BLOCK


def _coded_blocks(database: Database) -> dict[int, bytes]:
    """Each one's faces."""
    return dict(database.execute("SELECT block, faces FROM codes")) if has_codes(database) else {}
