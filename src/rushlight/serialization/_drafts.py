"""The file that a save writes first, and the clearing of those that killed saves have left.

On most of Linux's file systems a draft has no name until it is complete, so a kill leaves nothing. Elsewhere it is a
hidden file. Its writer holds a lock on it, which ends with the process and so tells the dead from the living.
"""

from __future__ import annotations

import contextlib
import errno
import os
import re
import stat
import time
import zlib
from typing import IO

from rushlight._base import system

# Some network file systems keep locks within each host. So the draft of another host must be old as well as unlocked.
_HOST = f"{zlib.crc32(os.fsencode(system.host_name())):08x}"
_ABANDONED_AFTER_SECONDS = 3600
_DRAFT_NAME = re.compile(r"\.(?P<stem>.+)\.(rushlight-(?P<host>[0-9a-f]{8})-)?[0-9a-f]{12}\.tmp")
_LONGEST_STEM = 50
# Listing such a folder on every save would take quadratic time to fill it, so a process lists it once.
_CROWD = 1000
_crowded: set[str] = set()


class Draft:
    """An empty `file` beside `target`. If that `exists` and its folder takes no new file, a temporary one."""

    file: IO[bytes]

    def __init__(self, target: str, exists: bool) -> None:
        self._target, self._is_beside = target, True
        folder, name = os.path.split(target)
        stem = name[:_LONGEST_STEM]
        self._hidden = os.path.join(folder, f".{stem}.rushlight-{_HOST}-{os.urandom(6).hex()}.tmp")
        _clear_abandoned(folder, stem)
        try:
            self.file = open(self._create(folder, 0o600 if exists else 0o666), "w+b")  # noqa: SIM115
        except OSError as error:
            if not exists and error.errno in (errno.ENOENT, errno.ENOTDIR):
                raise RuntimeError(f"save: Parent directory {folder} does not exist. Create it first.") from None
            if not exists:
                raise RuntimeError(f"save: cannot create a file in {folder}: {error.strerror}") from error
            import tempfile

            self.file, self._is_beside = tempfile.TemporaryFile(), False  # noqa: SIM115
        with contextlib.suppress(OSError):  # Some file systems have no locks.
            system.lock(self.file.fileno())

    def _create(self, folder: str, mode: int) -> int:
        self._has_name = False
        if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
            with contextlib.suppress(OSError):
                return os.open(folder, os.O_TMPFILE | os.O_RDWR, mode)
        descriptor = system.create_file(self._hidden, mode)
        self._has_name = True
        return descriptor

    def imitate(self, previous: os.stat_result) -> bool:
        """Take the target's owner, group, mode and extended attributes, and return whether that was allowed."""
        if system.IS_WINDOWS:  # There a file has the permissions of its folder.
            return True
        descriptor = self.file.fileno()
        own = os.fstat(descriptor)
        try:
            if own.st_mode != previous.st_mode:
                os.fchmod(descriptor, stat.S_IMODE(previous.st_mode))
            wanted, present = _attributes(self._target), _attributes(descriptor)
            for name in present.keys() - wanted.keys():
                os.removexattr(descriptor, name)
            for name, value in wanted.items() - present.items():
                os.setxattr(descriptor, name, value)
            if (own.st_uid, own.st_gid) != (previous.st_uid, previous.st_gid):
                os.fchown(descriptor, previous.st_uid, previous.st_gid)
        except OSError:
            return False
        return True

    def rename(self) -> bool:
        """Take the target's place, if this is in its folder."""
        if self._is_beside:
            descriptor = self.file.fileno()
            os.fsync(descriptor)
            if not self._has_name:
                self._has_name = True
                # Python follows the link only when it is given some descriptor, which an absolute path leaves unused.
                os.link(f"/proc/self/fd/{descriptor}", self._hidden, src_dir_fd=descriptor)
            os.replace(self._hidden, self._target)
            self._has_name = False
        return self._is_beside

    def close(self) -> None:
        if self._has_name:
            with contextlib.suppress(OSError):
                os.unlink(self._hidden)
        self.file.close()


def _attributes(file: str | int) -> dict[str, bytes]:
    try:
        names = os.listxattr(file)
    except (AttributeError, OSError):  # This system, or this file system, has none.
        return {}
    return {name: os.getxattr(file, name) for name in names}


def _clear_abandoned(folder: str, stem: str) -> None:
    try:
        names = [] if folder in _crowded else os.listdir(folder)
    except OSError:
        return
    if len(names) > _CROWD:
        _crowded.add(folder)
    for match in filter(None, map(_DRAFT_NAME.fullmatch, names)):
        # Release 0.1 named its drafts without a host, as other programs might name their files.
        if match["host"] is None and match["stem"] != stem:
            continue
        with contextlib.suppress(OSError):
            _remove_if_abandoned(os.path.join(folder, match[0]), is_local=match["host"] in (None, _HOST))


def _remove_if_abandoned(path: str, is_local: bool) -> None:
    descriptor = system.open_plainly(path)
    try:
        status = os.fstat(descriptor)
        # An empty one may be so new that its writer has yet to lock it.
        if (is_local and status.st_size) or time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS:
            system.lock(descriptor, shared=True, wait=False)
            os.unlink(path)
    finally:
        os.close(descriptor)
