"""Exceptions that programs catch by name, or by their words."""


class OutOfMemoryError(RuntimeError):
    """A GPU has run out of memory. On the CPU that is a plain `RuntimeError`."""

    __module__ = "rushlight"


class LinAlgError(RuntimeError):
    """The values of a matrix do not allow the factorization: it is singular, say."""

    __module__ = "rushlight.linalg"


def out_of_memory(op: str, detail: object) -> RuntimeError:
    """Libraries that search for a batch size, such as accelerate and Lightning, look for the words in brackets."""
    return RuntimeError(
        f"{op}: not enough memory: {str(detail).rstrip('.') or 'an allocation failed'}. Use smaller tensors, or free "
        "some. [DefaultCPUAllocator: can't allocate memory]"
    )


class TracerWarning(Warning):
    """A trace keeps something of its example that another input may not share."""

    __module__ = "rushlight.jit"


class OutOfBounds(IndexError, RuntimeError):
    """PyTorch raises one class or the other, depending on the op and even on the dimension."""
