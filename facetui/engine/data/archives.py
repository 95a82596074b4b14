"""Zip, tar and MATLAB files as read-only folders. Nothing is unpacked to disk.

Like a file system, this module reports trouble as OSError, which callers explain with the path in hand.
"""

import errno
import io
import os
import posixpath
import tarfile
import threading
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import IO, Any

from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.filekinds import Kind, decompressed, head_of, kind_of_stream
from facetui.engine.data.unpacking import MAX_MEMBER_BYTES, blocks, require_plausible

Members = Mapping[str, Callable[[], bytes]]

_ZIP_ENCRYPTED, _ZIP_UTF8 = 0x1, 0x800  # bits of a member's flags

_turn = threading.Lock()  # an open archive has one position, so threads take turns


@dataclass(frozen=True)
class Archive:
    """The files in an archive, each with the function that reads it."""

    members: Members

    def read(self, name: str) -> bytes:
        if name not in self.members:
            if any(self.under(name)):
                raise IsADirectoryError(errno.EISDIR, "it is a folder, not a file")
            raise FileNotFoundError(errno.ENOENT, "the archive has no such file")
        with _turn, _damage_reported():
            return self.members[name]()

    def under(self, folder: str) -> Iterator[list[str]]:
        """Each file at any depth in a folder ("" for the top), as the names that lead to it from there."""
        start = folder + "/" if folder else ""
        return (name[len(start) :].split("/") for name in self.members if name.startswith(start))


def open_archive(path: str) -> Archive | None:
    """The archive in a file, or None if it is of another kind. The last few stay open until they change."""
    status = os.stat(path)  # noqa: PTH116 (this runs for every member)
    with _turn:
        return _opened(path, status.st_size, (status.st_ino, status.st_mtime_ns, status.st_ctime_ns))


def member_name(written: str) -> str:
    """A member's path with forward slashes, and without `.`, `..` or a leading slash."""
    return posixpath.normpath("/" + written.replace("\\", "/")).lstrip("/")


@lru_cache(maxsize=4)
def _opened(path: str, size: int, version: tuple[int, ...]) -> Archive | None:
    stream = io.BufferedReader(_UnsharedFile(path, size))
    kind = kind_of_stream(stream)
    with _damage_reported():
        if kind is Kind.MATLAB:
            from facetui.engine.data.matlab import matlab_members

            return Archive(matlab_members(stream, size))
        if kind is Kind.ARCHIVE:
            members = _zip_members if head_of(stream).startswith((b"PK\3\4", b"PK\5\6")) else _tar_members
            return Archive(members(stream, size))
    return None


def _zip_members(stream: IO[bytes], size: int) -> Members:
    archive = zipfile.ZipFile(stream)
    files = [info for info in archive.infolist() if not info.filename.endswith(("/", "\\"))]
    require_plausible(sum(info.file_size for info in files), size)
    if any(info.flag_bits & _ZIP_ENCRYPTED for info in files):
        raise FacetuiError("the archive has a password; unpack it first")
    # zipfile bounds what it unpacks at a time for these two methods only.
    if any(info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in files):
        raise FacetuiError("the archive is compressed in an unusual way; unpack it first")
    return {_zip_name(info): partial(_read, archive.open, info, info.file_size) for info in files}


def _zip_name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _ZIP_UTF8:
        with suppress(UnicodeError):  # macOS and Info-ZIP write UTF-8 without saying so
            name = name.encode("cp437").decode()
    return member_name(name)


def _tar_members(stream: IO[bytes], size: int) -> Members:
    if (content := decompressed(stream)) is not stream:  # it can only be read in order, so keep it in memory
        stream = io.BytesIO()
        stream.writelines(blocks(content, size, kept=True))
        stream.seek(0)
    archive = tarfile.TarFile(fileobj=stream)
    infos = {member_name(info.name): info for info in archive}
    require_plausible(sum(info.size for info in infos.values()), size)
    members = {}
    for name, info in infos.items():
        if info.islnk() or info.issym():  # followed only to a file in the archive
            start = posixpath.dirname(name) if info.issym() else ""
            info = infos.get(member_name(posixpath.join(start, info.linkname)), info)
        if info.isfile():
            members[name] = partial(_read, archive.extractfile, info, info.size)
    return members


def _read(open_member: Callable[[Any], Any], info: object, size: int) -> bytes:
    if size > MAX_MEMBER_BYTES:
        raise FacetuiError(f"it is over the limit of {MAX_MEMBER_BYTES // 10**9} GB in an archive; unpack it")
    with open_member(info) as member:
        data: bytes = member.read(size)
    return data


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except FacetuiError as error:
        raise OSError(errno.EINVAL, str(error)) from None
    except MemoryError:
        raise
    except Exception as error:  # each format and decompressor has its own kinds
        raise OSError(errno.EINVAL, "it is damaged or cut short; copy it again") from error


class _UnsharedFile(io.RawIOBase):
    """A file that keeps its position to itself. The system's own is shared with forked workers."""

    def __init__(self, path: str, size: int) -> None:
        self._file, self._size, self._position = io.FileIO(path), size, 0
        self._opened_by = os.getpid()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        if position < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._opened_by != os.getpid():
            self._file, self._opened_by = io.FileIO(self._file.name), os.getpid()
        self._file.seek(self._position)
        count = self._file.readinto(buffer) or 0
        self._position += count
        return count

    def close(self) -> None:
        with suppress(AttributeError):  # it never opened
            self._file.close()
        super().close()
