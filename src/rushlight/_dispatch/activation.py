"""The family of elementwise ops that have a native kernel for their gradient too."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any

from rushlight import _native
from rushlight._base.dtypes import REAL_FLOATS, DType
from rushlight._base.state import current
from rushlight._core.arguments import check_dtype, fitted_number
from rushlight._core.kinds import CPU_FLOAT32
from rushlight._core.tensor import Tensor, mark_written, new_tensor
from rushlight._dispatch.fused import Fused, fusable_backward
from rushlight._dispatch.out_forms import IN_PLACE
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.rules import Recipe, Rule, parameter_names
from rushlight._memory.layout import Array
from rushlight._tape.history import check_memory_writable, node_of
from rushlight._tape.nodes import Edges

# These gradients have kernels in `_backends/cuda/forwards/layers.py`. The others take few launches as they are.
_FUSED_ON_GPU = ("gelu", "gelu_tanh", "silu")


def float32_kernel(name: str) -> Callable[..., Array]:
    """The native elementwise kernel `(*operands, out)` with this name."""
    kernel = _native.pointwise_kernel(name, "float32")
    if kernel is None:
        raise ImportError(f"The compiled module has no kernel '{name}'. Build rushlight again.")
    return kernel


class Activation(Pointwise):
    """A pointwise op on one tensor and some numbers, called as `op(input, *options, out=None)`.

    `d_input` is the twin of the native kernel `<name>_backward`, and takes the same arguments.
    """

    def __init__(
        self, name: str, *, forward: Callable[..., Array], d_input: Rule, dtypes: Collection[DType] = REAL_FLOATS
    ) -> None:
        options = parameter_names(forward)[0][2:]
        super().__init__(name, forward=forward, d_input=d_input, dtypes=dtypes, unpromoted=options)
        self.kernel, gradient = float32_kernel(name), float32_kernel(f"{name}_backward")
        self.gradient = Fused(f"{name}_backward", lambda xp, *operands: gradient(*operands, None))
        self.no_edges = (None,) * len(options)

    def apply(self, input: Tensor, *options: Any, out: Any = None) -> Tensor:
        state, kind = current.state, input._kind
        edge = node_of(input) if state.grad_enabled else None
        simple = kind is CPU_FLOAT32 and state.level is None and (out is None or (out is IN_PLACE and edge is None))
        for option in options:
            simple = simple and (type(option) is float or type(option) is int)
        if not simple:
            check_dtype(self.name, kind.dtype, self.accepted)
            numbers = [fitted_number(self.name, option, kind.wide.dtype) for option in options]
            return Pointwise.apply(self, input, *numbers, out=out)
        if out is not None:
            check_memory_writable(self.name, input)
            self.kernel(input._array, *options, input._array)
            mark_written(input)
            return input
        result = new_tensor(self.kernel(input._array, *options, None), kind, state.counter)
        if edge is not None:
            self.link((input, *options), (edge, *self.no_edges), 1, result)
        return result

    __call__ = apply

    def run_rules(self, recipe: Recipe, grad: Any, edges: Edges, saved: Sequence[Any]) -> Sequence[Any]:
        if fusable_backward(grad):
            return (self.gradient(grad, *saved), *self.no_edges)
        if grad._kind.is_cuda and self.name in _FUSED_ON_GPU and not grad._kind.dtype.is_complex:
            if not current.state.grad_enabled and current.state.level is None:
                return (self.gradient.on_gpu(grad, *saved),)
        return super().run_rules(recipe, grad, edges, saved)
