"""Overwriting each element with what a Python function makes of it. Slow by nature, and without gradients."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import method


def _overwrite(op: str, function: Callable[..., Any], target: Tensor, *others: Tensor) -> Tensor:
    if any(each.requires_grad for each in (target, *others)):
        raise RuntimeError(f"{op}: cannot be differentiated, but a tensor requires grad. Call `.detach()` first.")
    if any(each.dtype is not target.dtype for each in others):
        raise TypeError(f"{op}: expected tensors of {target.dtype}, but got {[each.dtype for each in others]}.")
    if target.is_meta:
        return target
    operands = [each.expand(target.shape).reshape(-1).tolist() for each in (target, *others)]
    return target.copy_(target.new_tensor(list(map(function, *operands))).view(target.shape))


@method
def apply_(self: Tensor, callable: Callable[[Any], Any]) -> Tensor:
    """Replace each element `x` with `callable(x)`, and return the tensor."""
    return _overwrite("apply_", callable, self)


@method
def map_(self: Tensor, other: Tensor, callable: Callable[[Any, Any], Any]) -> Tensor:
    """Replace each element with `callable` of it and of the matching one of `other`, and return the tensor."""
    return _overwrite("map_", callable, self, other)


@method
def map2_(self: Tensor, x: Tensor, y: Tensor, callable: Callable[[Any, Any, Any], Any]) -> Tensor:
    """Like `map_`, with two other tensors."""
    return _overwrite("map2_", callable, self, x, y)
