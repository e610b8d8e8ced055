"""The functions of the top-level namespace. Each is defined in a file of `_ops`."""

from rushlight._ops.namespaces import fill as _fill

_fill(globals(), "torch")
