"""The mathematics of the layers, as functions without state. Each is defined in a file of `_ops`."""

from rushlight._ops.namespaces import offer as _offer

_offer(globals(), "nn.functional")
