"""Special mathematical functions."""

from rushlight._ops.namespaces import offer as _offer

_offer(globals(), "special")
