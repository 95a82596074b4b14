"""Opening the file that a user named. A path may lead into an archive, as faces.zip/ana/1.png does."""

import errno
import io
import os
import stat
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from facetui.engine.core.filekinds import Kind, kind_of_stream
from facetui.engine.core.files import explained

if TYPE_CHECKING:
    from facetui.engine.data.archives import Archive

_NO_SUCH_PATH = (NotADirectoryError, FileNotFoundError)  # into an archive, on POSIX and on Windows
_SMALL_FILE = 1 << 16  # read in one call, which is quicker than a decoder's many seeks


def open_file(path: str) -> BinaryIO:
    """An ordinary file or an archive's member, open for reading.

    Anything else is an OSError: a pipe or a device may never end.
    """
    if "\0" in path:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
    try:
        status = os.stat(path)  # noqa: PTH116 (making a Path costs more than opening the file)
    except _NO_SUCH_PATH:
        if not (inside := archive_at(path)):
            raise
        archive, member = inside
        return io.BytesIO(archive.read(member))
    if not stat.S_ISREG(status.st_mode):
        kind = Kind.FOLDER if stat.S_ISDIR(status.st_mode) else Kind.DEVICE
        raise OSError(errno.EINVAL, f"it is {kind.noun}, not a file")
    if status.st_size > _SMALL_FILE:
        return Path(path).open("rb")
    with io.FileIO(path) as file:
        return io.BytesIO(file.read(status.st_size))


def is_file(path: str) -> bool:
    """Whether `open_file` would find a file there."""
    try:
        try:
            return stat.S_ISREG(os.stat(path).st_mode)  # noqa: PTH116
        except _NO_SUCH_PATH:
            inside = archive_at(path)
            return inside is not None and inside[1] in inside[0].members
    except (OSError, ValueError):
        return False


class Stamp(NamedTuple):
    """If it is the same, so is the file."""

    bytes: int
    changed_at: str


def stamp_of(path: str) -> Stamp | None:
    """None if there is no such file. One in an archive has the archive's stamp."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path costs more than the call)
    except _NO_SUCH_PATH:
        inside = archive_at(path)
        if inside is None or inside[1] not in inside[0].members:
            return None
        return stamp_of(path[: -len(inside[1]) - 1])
    except (OSError, ValueError):
        return None
    # A program can set the time of modification back, but not that of the last change.
    return Stamp(status.st_size, f"{status.st_mtime_ns} {status.st_ctime_ns}")


def kind_at(path: str) -> Kind:
    """The kind of what is at a path, in an archive or not. If it cannot be read, that is a FacetuiError."""
    if os.path.isdir(path):  # noqa: PTH112 (Path takes "" for the working directory)
        return Kind.FOLDER
    with explained("read", path):
        try:
            with open_file(path) as stream:
                return kind_of_stream(stream)
        except IsADirectoryError:
            return Kind.FOLDER


def subfolders(path: str) -> list[str]:
    """The names of the folders in a folder, in an archive or not; none if it cannot be listed."""
    try:
        if inside := archive_at(path):
            archive, folder = inside
            return sorted({parts[0] for parts in archive.under(folder) if len(parts) > 1})
        with os.scandir(path) as items:
            return sorted(item.name for item in items if item.is_dir())
    except OSError:
        return []


def archive_at(path: str) -> "tuple[Archive, str] | None":
    """The archive that a path names or leads into, and the rest of the path. None for any other path."""
    file = path
    while not os.path.exists(file):  # noqa: PTH110
        file, inner = os.path.dirname(file), file  # noqa: PTH120
        if file in ("", inner):
            return None
    if not os.path.isfile(file):  # noqa: PTH113
        return None
    from facetui.engine.data.archives import member_name, open_archive

    archive = open_archive(file)
    return (archive, member_name(path[len(file) :])) if archive else None
