"""Finding the user's line. How deep it lies varies: with an op's form, a layer around it, a subclass or autocast."""

from __future__ import annotations

import os
import sys
import warnings
from types import FrameType

PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep


def users_frame() -> tuple[FrameType, int]:
    """The innermost frame outside this package, and its `stacklevel` as the caller sees it."""
    frame, level = sys._getframe(1), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(PACKAGE_FOLDER):
        frame, level = frame.f_back, level + 1
    return frame, level


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    warnings.warn(message, category, stacklevel=users_frame()[1])
