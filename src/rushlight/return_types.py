"""The named tuples that ops such as `max` and `svd` return."""

from rushlight import linalg as _linalg  # noqa: F401 - some of its ops are imported only with it
from rushlight._ops.namespaces import fill as _fill

_fill(globals(), "return_types")
