"""Exception classes that programs catch by name."""


class OutOfMemoryError(RuntimeError):
    """A GPU has run out of memory. On the CPU that is a plain `RuntimeError`."""

    __module__ = "rushlight"
