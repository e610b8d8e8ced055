"""Writing a file so that it holds either all of the old content or all of the new."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO


@contextlib.contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """Yield a new file, which takes the place of `path` once the block has succeeded and its bytes are on disk."""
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

    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    draft = os.path.join(folder, f".{name[:50]}.{os.urandom(6).hex()}.tmp")
    try:
        file = open(draft, "xb")  # noqa: SIM115
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR):
            raise RuntimeError(f"save: Parent directory {folder} does not exist. Create it first.") from None
        raise RuntimeError(f"save: cannot create a file in {folder}: {error.strerror}") from error
    try:
        with file:
            if previous is not None:
                with contextlib.suppress(OSError):  # Some file systems have no permissions.
                    os.fchmod(file.fileno(), stat.S_IMODE(previous.st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise
