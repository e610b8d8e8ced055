"""Which function computes a primitive on a GPU.

It is one written for the GPU, which takes the same arguments without `xp`; or the primitive's own forward on CuPy's
arrays; or, for the few in `ON_HOST`, that forward on the CPU. A primitive that is in none of these lists is refused.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

import cupy
import numpy as np

from rushlight._backends.cuda.copying import downloaded, uploaded
from rushlight._backends.cuda.descriptors import Descriptor
from rushlight._backends.cuda.memory import OnGpu, through_cupy
from rushlight._base.quiet import quietly

Function = TypeVar("Function", bound=Callable[..., Any])

_FAMILIES = """attention convolution ctc indexing layers linalg norms ordering pieces pooling products recurrent
    reductions sampling shapes signal"""
_PORTABLE = frozenset({"histc", "nonzero", "nonzero_indices", "nonzero_static"})
# docs/cuda.md lists these.
ON_HOST = frozenset(
    """beta_slope combinations gamma_slope geqrf hash_tensor histogram histogram_edges linalg_eig
    linalg_ldl_factor_ex linalg_ldl_solve triangle_indices""".split()  # noqa: SIM905
)


class Rejected(Exception):
    """The values are invalid, as an index out of range is. The forward then runs on the CPU, to say what is wrong."""


class Forward(NamedTuple):
    function: Callable[..., Any]
    # It takes half types as they are. Otherwise they are widened for it, and its results narrowed.
    as_stored: bool = False


_WRITTEN: dict[str, Forward] = {}


def forward(*names: str, as_stored: bool = False) -> Callable[[Function], Function]:
    """Use a function for the primitives of these names."""

    def register(function: Function) -> Function:
        _WRITTEN.update(dict.fromkeys(names, Forward(function, as_stored)))
        return function

    return register


@cache
def is_written(primitive: Any) -> bool:
    for family in _FAMILIES.split():
        importlib.import_module(f"{__package__}.{family}")
    return primitive.name in _WRITTEN


@cache
def forward_of(primitive: Any) -> Forward:
    name = primitive.name
    if is_written(primitive):
        return _WRITTEN[name]
    if name in _PORTABLE:
        return Forward(partial(through_cupy, partial(primitive.forward, cupy)))
    if name in ON_HOST:
        return Forward(partial(on_host, primitive.forward))
    raise NotImplementedError(f"{name}: not implemented for CUDA tensors. Run it on a copy made with `.cpu()`.")


def on_host(cpu_forward: Callable[..., Any], *args: Any) -> Any:
    made = quietly(cpu_forward, np, *[downloaded(each) if type(each) is Descriptor else each for each in args])
    return tuple(map(uploaded, made)) if isinstance(made, tuple | list) else uploaded(made)


def require(holds: OnGpu) -> None:
    """Reject the call unless `holds` is true throughout. This waits for the GPU."""
    if holds.size and not downloaded(through_cupy(cupy.all, holds)):
        raise Rejected
