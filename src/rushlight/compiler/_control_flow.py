"""Conditions, loops and assertions that are written as functions for the compiler's sake. A tracer records them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import rushlight as rl
from rushlight._base.state import current
from rushlight._base.symbols import SymBool
from rushlight.utils._pytree import tree_flatten, tree_map


def cond(pred: Any, true_fn: Callable[..., Any], false_fn: Callable[..., Any], operands: Sequence[Any] = ()) -> Any:
    """Return `true_fn(*operands)` if `pred` holds, and otherwise `false_fn(*operands)`."""
    if (recorder := current.state.recorder) is not None:
        return recorder.cond(pred, true_fn, false_fn, operands)
    return (true_fn if pred else false_fn)(*operands)


def while_loop(cond_fn: Callable[..., Any], body_fn: Callable[..., Any], carried_inputs: Sequence[Any]) -> Any:
    """Replace the carried values by `body_fn(*carried)` for as long as `cond_fn(*carried)` holds."""
    if (recorder := current.state.recorder) is not None:
        return recorder.while_loop(cond_fn, body_fn, carried_inputs)
    while cond_fn(*carried_inputs):
        carried_inputs = body_fn(*carried_inputs)
    return tuple(carried_inputs)


def _check_with(error_type: type[Exception], cond: Any, message: Callable[[], str] | None = None) -> None:
    if (recorder := current.state.recorder) is not None and isinstance(cond, rl.Tensor | SymBool):
        recorder.require(cond, "Expected cond to be True, but got False." if message is None else message())
    elif not cond:
        raise error_type("Expected cond to be True, but got False." if message is None else message())


def _check(cond: Any, message: Callable[[], str] | None = None) -> None:
    _check_with(RuntimeError, cond, message)


def _check_tensor_all_with(error_type: type[Exception], cond: Any, message: Callable[[], str] | None = None) -> None:
    _check_with(error_type, cond.all(), message)


def _check_tensor_all(cond: Any, message: Callable[[], str] | None = None) -> None:
    _check_with(RuntimeError, cond.all(), message)


def _assert(condition: Any, message: str) -> Any:
    if not isinstance(condition, rl.Tensor) and hasattr(condition, "__torch_function__"):  # A proxy of `fx`.
        return condition.__torch_function__(_assert, (), (condition, message))
    return _check_with(AssertionError, condition, lambda: message)


def _assert_async(input: Any, assert_msg: str = "Expected a tensor with a single nonzero value.") -> None:
    _check_with(RuntimeError, input, lambda: assert_msg)


def associative_scan(
    combine_fn: Callable[[Any, Any], Any], xs: Any, dim: int, reverse: bool = False, combine_mode: str = "pointwise"
) -> Any:
    """Return the running results of `combine_fn(so_far, next)` along `dim` of a tensor or a nest of them.

    `combine_mode` only steers the compiler: the slices are combined one by one.
    """
    tensors, structure = tree_flatten(xs)
    steps = [structure.unflatten(step) for step in zip(*(tensor.unbind(dim) for tensor in tensors), strict=True)]
    order = slice(None, None, -1 if reverse else 1)
    results = list(accumulate(steps[order], combine_fn))[order]
    return tree_map(lambda *slices: rl.stack(slices, dim), *results) if results else tree_map(rl.clone, xs)
