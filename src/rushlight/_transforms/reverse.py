"""The level behind `func.grad` and `func.vjp`: a graph of its own, recorded on wrappers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from rushlight._base.state import current, switched
from rushlight._core.tensor import Tensor
from rushlight._dispatch.levels import WrappingLevel, map_results
from rushlight._dispatch.mutation import write
from rushlight._dispatch.primitive import Primitive
from rushlight._native import new_leaf_node
from rushlight._tape.backward import gradients
from rushlight._tape.history import node_of, rebase


class Reverse(WrappingLevel):
    """It records even inside `no_grad`, which then holds for the graphs below only. It may be entered again."""

    records = True

    def __enter__(self) -> Self:
        state = current.state
        self.outer_grad_enabled, state.grad_enabled = state.grad_enabled, True
        return super().__enter__()

    def __exit__(self, *exception: object) -> None:
        current.state.grad_enabled = self.outer_grad_enabled
        super().__exit__()

    def lowered(self) -> switched:
        return switched(level=self.below, grad_enabled=current.state.grad_enabled and self.outer_grad_enabled)

    def wrap(self, inner: Any) -> Any:
        return self.new_wrapper(inner, inner._elements, False) if isinstance(inner, Tensor) else inner

    def variable(self, inner: Tensor) -> Tensor:
        wrapper = self.wrap(inner)
        wrapper._node = new_leaf_node(wrapper)
        return wrapper

    def lift(self, value: Any) -> Any:
        """`value` as a wrapper, so that a history in another graph is not taken for one in this."""
        if not isinstance(value, Tensor) or self.owns(value):
            return value
        wrapper = self.wrap(value)
        wrapper._wrap.outside = True
        return wrapper

    def process(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        recording = current.state.grad_enabled
        lifted = [self.lift(arg) for arg in args]
        node = write.prepare_node(*lifted) if recording and primitive is write else None
        if node is not None and (lifted[0] if lifted[0]._base is None else lifted[0]._base)._wrap.outside:
            raise RuntimeError(
                "grad: an in-place op would write a value that has a gradient into a tensor captured from outside the "
                "transform. Pass that tensor in as an argument, or clone it inside."
            )
        with self.lowered():
            results = primitive(*[self.unwrap(arg) for arg in args])
        if node is not None:
            rebase(lifted[0], node)
        if primitive.mutates:
            return None
        results = map_results(self.wrap, results)
        if primitive.differentiable and (recording or primitive.makes_views):
            primitive.record(lifted, results)
        return results

    def pull_back(
        self, outputs: Sequence[Tensor], inputs: Sequence[Tensor], cotangents: Sequence[Any], keep: bool
    ) -> list[Tensor]:
        """The gradient for each of `inputs`, still wrapped; zeros where `outputs` do not depend on it."""
        used = [
            (each, seed) for each, seed in zip(outputs, cotangents) if self.owns(each) and node_of(each) is not None
        ]
        found: Sequence[Tensor | None] = [None] * len(inputs)
        if used and inputs:
            roots, seeds = zip(*used)
            found = gradients(roots, inputs, seeds, keep, self.outer_grad_enabled)
        return [input.new_zeros(input.shape) if grad is None else grad for input, grad in zip(inputs, found)]

    def close(self) -> None:
        """Turn the wrappers that outlive the transform into the tensors that they stand for."""
        for wrapper in self.escaped():
            inner = wrapper._wrap.inner
            wrapper._node, wrapper._base, wrapper._wrap = inner._node, inner._base, inner._wrap
            wrapper._restriction, wrapper._node_version = inner._restriction, inner._node_version
