"""The exceptions of `distributed`."""


class DistError(RuntimeError):
    """Processes failed to work together."""


class DistBackendError(DistError):
    """An operation timed out, lost a peer, or was not the one that the other ranks called."""


class DistNetworkError(DistError):
    """The meeting point could not be opened or reached."""


class DistStoreError(DistError):
    """The ranks did not all arrive at the meeting point, or did not fit together."""
