"""The mathematics of the layers, as functions without state. Each is defined in a file of `_ops`."""

from rushlight._dispatch.namespaces import offer as _offer
from rushlight.overrides import (  # noqa: F401  Libraries that copy a function from PyTorch import these from here.
    handle_torch_function,
    has_torch_function,
    has_torch_function_unary,
    has_torch_function_variadic,
)

_offer(globals(), "nn.functional")
