"""A collection's SQLite file: its tables, its transactions, and reading it as a data set.

docs/collections.md describes the format. What changes a collection is in the package `collection`.
"""

import json
import os
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.filekinds import COLLECTION_MAGIC, Kind
from facetui.engine.core.files import explained
from facetui.engine.core.outputs import OutputKind, check_output
from facetui.engine.core.paths import StrPath, resolve, writable
from facetui.engine.data.folders import Skipped
from facetui.engine.data.samples import Sample, sample_id
from facetui.engine.data.sources import kind_at, stamp_of

Database = sqlite3.Connection

VERSION = 1
_PATIENCE = 120  # seconds to wait for another program's transaction
_SMALL_FACE = 1 / 5  # of its photo's longer side

# Numbers are never used twice, so an edit by number cannot reach a face that was not meant.
_TABLES = """
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB NOT NULL,
    sha256 TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    changed_at TEXT NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    attributes TEXT NOT NULL DEFAULT '{}',
    is_present INTEGER NOT NULL DEFAULT 1,
    is_new INTEGER NOT NULL DEFAULT 1
);
CREATE UNIQUE INDEX present_paths ON photos (path) WHERE is_present;
CREATE INDEX gone_paths ON photos (path) WHERE NOT is_present;
CREATE INDEX photo_contents ON photos (sha256);
CREATE TABLE forgotten_photos (sha256 TEXT PRIMARY KEY, bytes INTEGER NOT NULL);
CREATE TABLE people (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE);
CREATE TABLE faces (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    x INTEGER NOT NULL,
    y INTEGER NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    person INTEGER REFERENCES people,
    is_excluded INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX faces_of_photo ON faces (photo);
CREATE INDEX faces_of_person ON faces (person);
CREATE TABLE embeddings (face INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE, vector BLOB NOT NULL);
CREATE TABLE thumbnails (face INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE, jpeg BLOB NOT NULL);
CREATE TABLE edits (id INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, action TEXT NOT NULL);
CREATE TABLE changes (
    edit INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
    face INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE,
    old_person INTEGER REFERENCES people,
    was_excluded INTEGER NOT NULL,
    new_person INTEGER REFERENCES people,
    PRIMARY KEY (edit, face)
);
CREATE INDEX changes_of_face ON changes (face);
CREATE TABLE judgements (
    edit INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
    face INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE,
    person INTEGER NOT NULL REFERENCES people,
    is_same INTEGER NOT NULL
);
CREATE INDEX judgements_of_face ON judgements (face)
"""


def is_collection(path: object) -> bool:
    """False for anything else, and for what cannot be read."""
    try:
        return isinstance(path, str | os.PathLike) and kind_at(resolve(path)) is Kind.COLLECTION
    except FacetuiError:
        return False


def create(path: StrPath, settings: dict[str, object]) -> None:
    """Make an empty collection that only its owner can read, unless another program has just made it."""
    check_output(path, OutputKind.COLLECTION)
    file = writable(path)
    with explained("write", path):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(0o600)
        if not file.is_file():
            raise FacetuiError(f"cannot write {os.fspath(path)}: {Kind.DEVICE.advice}")
        if not file.stat().st_size:
            file.chmod(0o600)
    with _connection(path, "write") as database:
        database.execute("BEGIN IMMEDIATE")
        if not _version(database):
            database.execute(f"PRAGMA application_id = {int.from_bytes(COLLECTION_MAGIC)}")
            database.execute(f"PRAGMA user_version = {VERSION}")
            for statement in _TABLES.split(";"):
                database.execute(statement)
            rows = [(name, json.dumps(value)) for name, value in settings.items()]
            database.executemany("INSERT INTO settings VALUES (?, ?)", rows)
        database.execute("COMMIT")


@contextmanager
def transaction(path: StrPath, *, writing: bool = False) -> Iterator[Database]:
    """One view of the collection. What is written in it is on disk at its end, or else not there at all."""
    with _connection(path, "change" if writing else "read") as database:
        database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        if (version := _version(database)) != VERSION:
            mend = "a newer facetui made it; upgrade" if version > VERSION else "it is empty; scan it again"
            raise FacetuiError(f"cannot open {os.fspath(path)}: {mend}")
        yield database
        database.execute("COMMIT")


def compact(path: StrPath) -> None:
    """Rewrite the file, so that no deleted row lingers in the slack of its pages."""
    with _connection(path, "change") as database:
        database.execute("VACUUM")


class ChangeDetector:
    """Tells whether a transaction has written to a collection. It holds no lock between its calls."""

    def __init__(self, path: StrPath) -> None:
        self._path = path
        with _explained(path, "read"):
            self._database = _connect(path)
        weakref.finalize(self, self._database.close)
        self.reset()

    def reset(self) -> None:
        self._seen = self._data_version()

    def has_changed(self) -> bool:
        return self._data_version() != self._seen

    def _data_version(self) -> object:
        with _explained(self._path, "read"):
            return self._database.execute("PRAGMA data_version").fetchone()


def read_settings(database: Database) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in database.execute("SELECT name, value FROM settings")}


def embedding_length(database: Database) -> int:
    """0 while there is no face."""
    (length,) = database.execute("SELECT length(vector) / 4 FROM embeddings").fetchone() or (0,)
    return int(length)


def photo_samples(path: StrPath) -> list[Sample]:
    """Each photo, with no person."""
    with transaction(path) as database:
        rows = database.execute("SELECT path, attributes FROM photos WHERE is_present").fetchall()
    if not rows:
        raise FacetuiError(f"{os.fspath(path)} holds no photos; add some with `facetui scan`")
    return [Sample(os.fsdecode(photo), None, json.loads(attributes)) for photo, attributes in rows]


def named_samples(path: StrPath, skipped: list[Skipped]) -> list[Sample]:
    """Each face that has a name. It has its box too, unless its photo plainly shows no other.

    A photo that is not as it was scanned may show anyone, and is added to `skipped`.
    """
    query = """
        SELECT path, bytes, changed_at, sha256, name, attributes, x, y, faces.width, faces.height,
            faces.height < ? * max(photos.width, photos.height)
            OR EXISTS (SELECT 1 FROM faces AS other WHERE other.photo = faces.photo AND other.id != faces.id)
            OR sha256 IN (SELECT sha256 FROM forgotten_photos)
        FROM faces JOIN photos ON photos.id = photo JOIN people ON people.id = person
        WHERE is_present AND name IS NOT NULL AND NOT is_excluded
    """
    with transaction(path) as database:
        rows = database.execute(query, [_SMALL_FACE]).fetchall()
    if not rows:
        raise FacetuiError(
            f"nobody in {os.fspath(path)} has a name yet; name people with `facetui tui` or `facetui label`"
        )
    samples = []
    for name_in_bytes, size, time, content, name, attributes, x, y, width, height, needs_box in rows:
        photo = os.fsdecode(name_in_bytes)
        if (stamp := stamp_of(photo)) == (size, time) or (stamp and _has_content(photo, content)):
            samples.append(
                Sample(photo, name, json.loads(attributes), (x, y, width, height) if needs_box else None)
            )
        else:
            skipped.append(
                Skipped(photo, f"it has {'changed' if stamp else 'gone'} since it was scanned; scan again")
            )
    if not samples:
        raise FacetuiError(
            f"the photos of {os.fspath(path)} have moved or changed, {skipped[0].path} among them; "
            f"run `facetui scan PHOTOS -o {os.fspath(path)}`"
        )
    return samples


def _has_content(photo: str, content: str) -> bool:
    try:
        return sample_id(photo) == content
    except FacetuiError:
        return True  # decoding it will say why it cannot be read


@contextmanager
def _connection(path: StrPath, verb: str) -> Iterator[Database]:
    with _explained(path, verb), closing(_connect(path)) as database:
        # With the last two, no face is left in a freed page or written to a temporary file.
        for setting in ("foreign_keys = ON", "secure_delete = ON", "temp_store = MEMORY"):
            database.execute(f"PRAGMA {setting}")
        yield database


def _connect(path: StrPath) -> Database:
    """SQLite's default journal is kept: it works on network disks, and is gone when a transaction ends."""
    address = f"{Path(resolve(path)).absolute().as_uri()}?mode=rw"
    return sqlite3.connect(
        address, timeout=_PATIENCE, isolation_level=None, check_same_thread=False, uri=True
    )


@contextmanager
def _explained(path: StrPath, verb: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise FacetuiError(f"cannot {verb} {os.fspath(path)}: {error}") from error


def _version(database: Database) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
