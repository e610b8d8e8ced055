"""Special mathematical functions."""

from rushlight._ops.namespaces import fill as _fill

_fill(globals(), "special")
