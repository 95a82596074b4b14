"""Bringing a collection up to date with its photos. Each step is saved, so a scan can be killed and resumed.

A photo that is gone keeps its row, unseen, for as long as it has a label: it may come back, under any name.
"""

import json
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.paths import StrPath
from facetui.engine.core.progress import Progress, blocks
from facetui.engine.data.collection_file import Database, embedding_length, transaction
from facetui.engine.data.folders import Skipped
from facetui.engine.data.images import ImageError, open_picture
from facetui.engine.data.samples import sample_id
from facetui.engine.data.sources import Stamp, stamp_of

if TYPE_CHECKING:
    from facetui.engine.collection.finding_faces import FaceFinder, ScannedPhoto

Attributes = Mapping[str, str]

_HASHED_TOGETHER = 64
_KNOWN_SIZES = "SELECT bytes FROM photos UNION SELECT bytes FROM forgotten_photos"
_MARK_GONE = "UPDATE photos SET is_present = 0 WHERE path = ? AND is_present"
_MARK_CHANGED = f"{_MARK_GONE} AND sha256 != ?"
_GONE_AND_UNLABELLED = """
    NOT is_present
    AND NOT EXISTS (SELECT 1 FROM faces WHERE photo = photos.id AND (person NOT NULL OR is_excluded))
"""
_PASS_LABELS_TO_COPIES = """
    UPDATE faces SET person = heir.person FROM (
        SELECT twin.id, own.person FROM photos AS original
        JOIN faces AS own ON own.photo = original.id AND NOT own.is_excluded
        JOIN photos AS copy ON copy.sha256 = original.sha256
        JOIN faces AS twin ON twin.photo = copy.id AND twin.x = own.x AND twin.y = own.y
        WHERE original.path = ? AND original.is_present AND twin.person IS NULL
    ) AS heir WHERE faces.id = heir.id
"""


class _Recorded(NamedTuple):
    stamp: Stamp | None
    attributes: str  # in JSON


_UNRECORDED = _Recorded(None, "{}")


@dataclass
class ScanCounts:
    """What a scan did, in photos."""

    counts: Counter[str] = field(default_factory=Counter)  # by what became of them
    skipped: list[Skipped] = field(default_factory=list)


def update_photos(
    collection: StrPath,
    photos: Mapping[str, Attributes],
    open_finder: Callable[[], "FaceFinder"],
    progress: Progress,
) -> ScanCounts:
    """`photos` go by their absolute paths. The finder is opened only if there is something new to look at."""
    tally = ScanCounts()
    with transaction(collection) as database:
        rows = database.execute("SELECT path, bytes, changed_at, attributes FROM photos WHERE is_present")
        recorded = {os.fsdecode(path): _Recorded(Stamp(size, time), text) for path, size, time, text in rows}
        sizes = {size for (size,) in database.execute(_KNOWN_SIZES)}
    stamps = {path: stamp_of(path) for path in dict.fromkeys([*photos, *recorded])}
    missing = [path for path in recorded if stamps[path] is None]
    pending = {
        path: stamp
        for path, stamp in stamps.items()
        if stamp and stamp != recorded.get(path, _UNRECORDED).stamp
    }
    tally.counts.update(unchanged=len(recorded) - len(missing) - len(pending.keys() & recorded.keys()))
    if missing:
        with transaction(collection, writing=True) as database:
            for statement in (_PASS_LABELS_TO_COPIES, _MARK_GONE):
                database.executemany(statement, [[os.fsencode(path)] for path in missing])

    # Only a file of a known size can have known content, so the others need not be read twice.
    candidates = [path for path, stamp in pending.items() if stamp.bytes in sizes]
    for block in blocks(len(candidates), _HASHED_TOGETHER, "Comparing photos", progress):
        contents = _hashed(candidates[block])
        with transaction(collection, writing=True) as database:
            # All first, or of two photos that have traded names, one would pass for a copy.
            database.executemany(
                _MARK_CHANGED, [[os.fsencode(path), each] for path, each in contents.items()]
            )
            for path, content in contents.items():
                if outcome := _recognise(database, path, content, pending[path]):
                    tally.counts[outcome] += 1
                    del pending[path]

    tally.skipped += [Skipped(path, "there is no such file") for path in photos if stamps[path] is None]
    _add_photos(collection, pending, open_finder, tally, progress)
    changes = [
        [text, os.fsencode(path)]
        for path, attributes in photos.items()
        if attributes and (text := json.dumps(dict(attributes))) != recorded.get(path, _UNRECORDED).attributes
    ]
    if changes:
        with transaction(collection, writing=True) as database:
            database.executemany(
                """UPDATE photos SET attributes = ? WHERE path = ? AND is_present
                   AND sha256 NOT IN (SELECT sha256 FROM forgotten_photos)""",
                changes,
            )
    tally.counts["missing"] = max(len(missing) - tally.counts["moved"], 0)
    return tally


def has_new_photos(collection: StrPath) -> bool:
    """Those that have not yet been given the labels that come with them."""
    with transaction(collection) as database:
        return database.execute("SELECT 1 FROM photos WHERE is_new AND is_present").fetchone() is not None


def drop_gone_photos(collection: StrPath) -> None:
    """Those without a label. If a photo's folder is gone too, it may be on a disk that is not plugged in."""
    with transaction(collection) as database:
        unlabelled = database.execute(f"SELECT id, path FROM photos WHERE {_GONE_AND_UNLABELLED}").fetchall()
    if dropped := [[photo] for photo, path in unlabelled if Path(os.fsdecode(path)).parent.exists()]:
        with transaction(collection, writing=True) as database:
            database.executemany(f"DELETE FROM photos WHERE id = ? AND {_GONE_AND_UNLABELLED}", dropped)


def totals(collection: StrPath) -> dict[str, int]:
    with transaction(collection) as database:
        counts = database.execute(
            """SELECT count(DISTINCT photos.id), count(faces.id), count(name), count(DISTINCT name)
               FROM photos LEFT JOIN faces ON photo = photos.id AND NOT is_excluded
               LEFT JOIN people ON people.id = person WHERE is_present"""
        )
        return dict(zip(("photos", "faces", "named_faces", "people"), counts.fetchone(), strict=True))


def _hashed(paths: Sequence[str]) -> dict[str, str]:
    contents = {}
    for path in paths:
        with suppress(FacetuiError):  # decoding it will say why it cannot be read
            contents[path] = sample_id(path)
    return contents


def _recognise(database: Database, path: str, content: str, stamp: Stamp) -> str | None:
    """Record a file whose content needs no search, and say what became of it. None for new content."""
    name = os.fsencode(path)
    database.execute(_MARK_CHANGED, [name, content])
    known = database.execute(
        """SELECT id, path, is_present FROM photos WHERE sha256 = ?
           ORDER BY path = ? DESC, is_present, id""",
        [content, name],
    ).fetchone()
    if known is None:
        is_forgotten = database.execute(
            "SELECT 1 FROM forgotten_photos WHERE sha256 = ?", [content]
        ).fetchone()
        return "forgotten" if is_forgotten else None
    number, old_name, is_present = known
    if is_present and old_name != name:
        number = _copy_photo(database, number, name)
    database.execute(
        "UPDATE photos SET path = ?, bytes = ?, changed_at = ?, is_present = 1 WHERE id = ?",
        [name, *stamp, number],
    )
    if old_name == name:
        return "unchanged" if is_present else "added"
    return "added" if is_present else "moved"


def _copy_photo(database: Database, original: int, path: bytes) -> int:
    """With its faces and their labels."""
    (copy,) = database.execute(
        """INSERT INTO photos (path, sha256, bytes, changed_at, width, height)
           SELECT ?, sha256, bytes, changed_at, width, height FROM photos WHERE id = ? RETURNING id""",
        [path, original],
    ).fetchone()
    for (face,) in database.execute(
        "SELECT id FROM faces WHERE photo = ? ORDER BY id", [original]
    ).fetchall():
        twin = database.execute(
            """INSERT INTO faces
               SELECT NULL, ?, x, y, width, height, person, is_excluded FROM faces WHERE id = ?""",
            [copy, face],
        ).lastrowid
        database.execute(
            "INSERT INTO embeddings SELECT ?, vector FROM embeddings WHERE face = ?", [twin, face]
        )
        database.execute("INSERT INTO thumbnails SELECT ?, jpeg FROM thumbnails WHERE face = ?", [twin, face])
    return int(copy)


def _add_photos(
    collection: StrPath,
    pending: dict[str, Stamp],
    open_finder: Callable[[], "FaceFinder"],
    tally: ScanCounts,
    progress: Progress,
) -> None:
    paths = list(pending)
    # A broken file is tried at every scan, and alone it is not worth loading the networks for.
    while paths and (reason := _why_unreadable(paths[0])):
        tally.skipped.append(Skipped(paths.pop(0), reason))
    if not paths:
        return
    waiting = iter(paths)
    for results in open_finder().scan(paths, progress):
        with transaction(collection, writing=True) as database:
            for path, result in zip(islice(waiting, len(results)), results, strict=True):
                if isinstance(result, Skipped):
                    tally.skipped.append(result)
                else:
                    tally.counts[_add_photo(database, path, pending[path], result)] += 1


def _why_unreadable(path: str) -> str | None:
    try:
        open_picture(path, (1, 1))
    except ImageError as error:
        return error.reason
    return None


def _add_photo(database: Database, path: str, stamp: Stamp, photo: "ScannedPhoto") -> str:
    # It may be a copy of one that came just before, or another scan may have been quicker.
    if outcome := _recognise(database, path, photo.sha256, stamp):
        return outcome
    name = os.fsencode(path)
    earlier = database.execute(
        "SELECT attributes FROM photos WHERE path = ? AND NOT is_present ORDER BY id DESC", [name]
    ).fetchone()
    number = database.execute(
        """INSERT INTO photos (path, sha256, bytes, changed_at, width, height, attributes)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        [name, photo.sha256, *stamp, *photo.size, earlier[0] if earlier else "{}"],
    ).lastrowid
    length = embedding_length(database)
    for box, embedding, thumbnail in photo.faces:
        if length not in (0, len(embedding)):
            raise FacetuiError(
                f"the method gave {len(embedding):,} numbers for a face, and the collection's have {length:,}"
            )
        length = len(embedding)
        face = database.execute(
            "INSERT INTO faces (photo, x, y, width, height) VALUES (?, ?, ?, ?, ?)", [number, *box]
        ).lastrowid
        database.execute("INSERT INTO embeddings VALUES (?, ?)", [face, embedding.astype("<f4").tobytes()])
        database.execute("INSERT INTO thumbnails VALUES (?, ?)", [face, thumbnail])
    return "changed" if earlier else "added"
