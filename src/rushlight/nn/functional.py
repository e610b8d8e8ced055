"""The mathematics of the layers, as functions without state. Each is defined in a file of `_ops`."""

from rushlight._ops.namespaces import fill as _fill

_fill(globals(), "nn.functional")
