"""The mathematics of the layers, as functions without state. Each is defined in a file of `_ops`."""

from rushlight._base.absent import absent as _absent
from rushlight._base.lazy import load as _load
from rushlight._dispatch.namespaces import offer as _offer
from rushlight.overrides import (  # noqa: F401  Libraries that copy a function from PyTorch import these from here.
    handle_torch_function,
    has_torch_function,
    has_torch_function_unary,
    has_torch_function_variadic,
)


def _find_module(name: str) -> object:
    if name in ("_canonical_mask", "_none_or_dtype"):
        return getattr(_load("rushlight.compat.internals"), name)
    if name in ("ScalingType", "SwizzleType", "scaled_mm", "scaled_grouped_mm"):
        return _absent("nn.functional", name, "there are no kernels for scaled 8-bit floats")
    if name != "grad":
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return _load("rushlight.nn.grad")


_offer(globals(), "nn.functional", _find_module)
