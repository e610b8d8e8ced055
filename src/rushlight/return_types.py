"""The named tuples that ops such as `max` and `svd` return."""

from rushlight._dispatch.namespaces import offer as _offer

_offer(globals(), "return_types")
