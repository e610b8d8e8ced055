"""The exceptions of `distributed`."""

from rushlight._base import system


class DistError(RuntimeError):
    """Processes failed to work together."""


class DistBackendError(DistError):
    """An operation timed out, lost a peer, or was not the one that the other ranks called."""


class DistNetworkError(DistError):
    """The meeting point could not be opened or reached."""


class DistStoreError(DistError):
    """The ranks did not all arrive at the meeting point, or did not fit together."""


def refuse_windows(name: str, error: type[BaseException] = NotImplementedError) -> None:
    if system.IS_WINDOWS:
        raise error(f"{name}: torch.distributed does not run on Windows. Use WSL, Linux or macOS.")
