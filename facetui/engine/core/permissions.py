"""Handing a file's owner, group and permissions on to the file that replaces it."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

_ACL = "system.posix_acl_access"


def copy_access(old: Path, descriptor: int) -> None:
    """Give the open file as much of `old`'s ownership as is allowed, and nobody more access than they had."""
    status, acl = old.stat(), _read_acl(old)
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
        # Only root gives a file away, only a member chooses its group, and Windows has neither.
        with suppress(OSError, AttributeError):
            os.fchown(descriptor, owner, group)
    mode = stat.S_IMODE(status.st_mode) & 0o777
    if os.fstat(descriptor).st_gid != status.st_gid:
        # People move between "group" and "others", so both get only what both had.
        common = 0 if acl else (mode >> 3) & mode & 0o7
        mode, acl = (mode & 0o700) | (common << 3) | common, None
    _write_acl(descriptor, acl)
    with suppress(PermissionError, AttributeError):  # FAT, some network shares and Windows have no modes
        os.fchmod(descriptor, mode)


def _read_acl(file: Path) -> bytes | None:
    """With an access list, the mode's group bits are only the list's upper limit."""
    if sys.platform == "linux":
        with suppress(OSError):
            return os.getxattr(file, _ACL)
    return None


def _write_acl(descriptor: int, acl: bytes | None) -> None:
    if sys.platform != "linux":
        return
    if acl:
        os.setxattr(descriptor, _ACL, acl)
    else:
        with suppress(OSError):
            os.removexattr(descriptor, _ACL)  # one that came from the folder
