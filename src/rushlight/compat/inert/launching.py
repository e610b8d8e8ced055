"""What programs import to hear from PyTorch's launcher. Ours shows a rank's own error, and exits with its status."""

from typing import Any, TypeVar

Function = TypeVar("Function")


class ChildFailedError(Exception):
    """Never raised: a job that fails raises SystemExit."""


class SignalException(Exception):
    """Never raised: a job that is interrupted raises SystemExit."""


def record(fn: Function, error_handler: Any = None) -> Function:
    """Return `fn`, whose traceback reaches the console without help."""
    if error_handler is not None:
        raise NotImplementedError("record: there are no error handlers. Catch the exception in the function.")
    return fn
