"""Transforms of functions, which nest in any order: derivatives in both modes, and batching."""

from rushlight._transforms.derivatives import grad, grad_and_value, jvp, linearize, vjp
from rushlight._transforms.jacobians import hessian, jacfwd, jacrev
from rushlight._transforms.vmap import vmap
from rushlight.func._modules import functional_call, replace_all_batch_norm_modules_, stack_module_state
from rushlight.func._rearrange import rearrange
from rushlight.func._wrappers import debug_unwrap, functionalize

__all__ = [
    "debug_unwrap",
    "functional_call",
    "functionalize",
    "grad",
    "grad_and_value",
    "hessian",
    "jacfwd",
    "jacrev",
    "jvp",
    "linearize",
    "rearrange",
    "replace_all_batch_norm_modules_",
    "stack_module_state",
    "vjp",
    "vmap",
]

# Saved files name a function by its module, and PyTorch must find it there too.
for _transform in (grad, grad_and_value, hessian, jacfwd, jacrev, jvp, linearize, vjp, vmap):
    _transform.__module__ = __name__
