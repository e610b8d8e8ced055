"""Writing a file so that it holds either all of the old content or all of the new.

The new content always goes to a draft first. Renaming the draft is the best way to finish, since readers keep the old
file and no moment is unsafe. But it makes another file of the same name. Where someone could tell, the draft is copied
into the old file instead.
"""

from __future__ import annotations

import contextlib
import errno
import os
import re
import stat
from collections.abc import Iterator
from typing import IO

from rushlight._base import system
from rushlight._base.callers import warn
from rushlight.serialization import _mapped
from rushlight.serialization._drafts import Draft
from rushlight.serialization._overwrite import overwrite

_DESCRIPTOR_PATH = re.compile(r"/dev/(fd/|std)|/proc/.+/fd/")
# As for a file that is mounted by itself, or on a file system that cannot rename.
_CANNOT_RENAME = (errno.EBUSY, errno.EXDEV, errno.EPERM, errno.EACCES, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL)


@contextlib.contextmanager
def replacing(path: str) -> Iterator[IO[bytes]]:
    """Yield a new file, whose content `path` takes once the block has succeeded and its bytes are on disk."""
    try:
        previous = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        previous = None
    if (previous is not None and stat.S_ISDIR(previous.st_mode)) or not os.path.basename(path):
        raise RuntimeError(f"save: {path!r} names a directory. Add a file name.")
    if previous is not None and not stat.S_ISREG(previous.st_mode):  # A pipe or a device cannot be replaced.
        with open(path, "wb") as stream:
            yield stream
        return
    if previous is not None and not os.access(path, os.W_OK):  # Renaming would get around this protection.
        raise RuntimeError(f"save: {path!r} is read-only. Make it writable, or choose another name.")

    with contextlib.closing(Draft(os.path.realpath(path), exists=previous is not None)) as draft:
        yield draft.file
        draft.file.flush()
        if previous is None:
            if not _renamed(draft):
                overwrite(path, draft.file)
        elif _is_reached_otherwise(path, previous) or not draft.imitate(previous) or not _renamed(draft):
            _keep_the_file(path, previous, draft)


def _renamed(draft: Draft) -> bool:
    try:
        return draft.rename()
    except OSError as error:
        if error.errno not in _CANNOT_RENAME:
            raise
        return False


def _keep_the_file(path: str, previous: os.stat_result, draft: Draft) -> None:
    if not system.IS_WINDOWS:
        _mapped.detach_from(previous)
    elif _mapped.is_mapped_elsewhere(path):  # By this process too.
        raise RuntimeError(
            f"save: tensors from load(mmap=True) still use {path!r}, and Windows cannot replace such a file. "
            "It is unchanged. Choose another name, or load it without mmap."
        )
    if not _mapped.is_mapped_elsewhere(path):
        overwrite(path, draft.file)
        return
    # Overwriting would change that process's tensors, or crash it.
    problem = f"save: another process uses {path!r} through load(mmap=True)"
    draft.imitate(previous)
    if _DESCRIPTOR_PATH.match(path) or not _renamed(draft):
        raise RuntimeError(f"{problem}, and the file cannot be replaced. It is unchanged. Choose another name.")
    warn(f"{problem}, so this is a new file. Hard links and open files keep the old content.")


def _is_reached_otherwise(path: str, file: os.stat_result) -> bool:
    """Whether someone expects the new content in this very file. An empty one was made to be filled, by any process."""
    if file.st_nlink != 1 or file.st_size == 0 or _DESCRIPTOR_PATH.match(path):
        return True
    # A temporary file is open for writing. A mere reader is better off with the old content.
    return system.is_open_for_writing(file, _mapped.descriptors()) or _is_open_in_parent(path)


def _is_open_in_parent(path: str) -> bool:
    folder, target = f"/proc/{system.parent_id()}/fd", os.path.realpath(path)
    for name in _names_in(folder):
        with contextlib.suppress(OSError):
            if os.readlink(link := f"{folder}/{name}") == target and os.lstat(link).st_mode & stat.S_IWUSR:
                return True
    return False


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
