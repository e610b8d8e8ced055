"""The named tuples that ops such as `max` and `svd` return."""

from rushlight._ops.namespaces import fill as _fill

_fill(globals(), "return_types")
