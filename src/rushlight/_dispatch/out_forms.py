"""The `out=` and in-place forms of an op: its result, stored in a tensor that the caller gives."""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set
from typing import Any, Literal

from rushlight import _native
from rushlight._base.callers import warn
from rushlight._base.dtypes import DType
from rushlight._base.state import current
from rushlight._core.promotion import can_cast, promote_types
from rushlight._core.tensor import Tensor

# Passed as `out`, it asks a pointwise primitive to write into its first promoted operand.
IN_PLACE: Any = _native.IN_PLACE

# What an op makes of the dtype of `out=`. `public` explains each.
OutRule = bool | Literal["cast", "widen", "dtype"] | Set[DType]


def call_with_out(
    op: str, rule: OutRule, call: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], out: Any
) -> Any:
    """Give `call`, which knows nothing of `out=`, that argument."""
    inputs = (*args, *kwargs.values())
    if kwargs.get("dtype") is not None:
        rule = True
    elif rule == "dtype" and isinstance(out, Tensor):
        kwargs["dtype"] = out.dtype
    elif rule == "widen" and isinstance(out, Tensor) and out.is_floating_point():
        args = tuple([_widened(arg, out.dtype) for arg in args])
        kwargs = {name: _widened(value, out.dtype) for name, value in kwargs.items()}
    result = call(*args, **kwargs)
    if out is None:
        return result
    if isinstance(rule, (set, frozenset)) and isinstance(out, Tensor) and out.dtype in rule:
        result = result.to(out.dtype)
    return write_out(op, out, result, inputs, casts=rule in ("cast", "widen"))


def _widened(value: Any, dtype: DType) -> Any:
    if isinstance(value, Tensor) and value._kind.differentiable:
        return value.to(promote_types(value.dtype, dtype))
    return value


def _tensors_in(values: Sequence[Any]) -> list[Tensor]:
    groups = [value if isinstance(value, (tuple, list)) else (value,) for value in values]
    return [item for group in groups for item in group if isinstance(item, Tensor)]


def _any_requires_grad(values: Sequence[Any]) -> bool:
    for value in values:
        if isinstance(value, Tensor):
            if value.requires_grad:
                return True
        elif isinstance(value, (tuple, list)) and _any_requires_grad(value):
            return True
    return False


def write_out(op: str, out: Any, result: Any, inputs: Sequence[Any] = (), casts: bool = False) -> Any:
    """Store `result`, a tensor or a tuple of them, in the `out=` argument. The dtypes must match unless it `casts`."""
    if not isinstance(result, Tensor):
        if not isinstance(out, tuple | list) or len(out) != len(result):
            raise TypeError(f"{op}: out must be a tuple of {len(result)} tensors.")
        return type(result)([write_out(op, each, part, inputs, casts) for each, part in zip(out, result)])
    if not isinstance(out, Tensor):
        raise TypeError(f"{op}: out must be a Tensor, not {type(out).__name__}.")
    if current.state.grad_enabled and _any_requires_grad((out, result, *inputs)):
        if result._kind.differentiable or out.requires_grad:
            raise RuntimeError(
                f"{op}: out= cannot be differentiated, but an argument requires grad. "
                "Use the returned tensor instead, or call it under `torch.no_grad()`."
            )
    if (level := current.state.level) is not None and (level.has_tangent(result) or level.has_tangent(out)):
        raise NotImplementedError(
            f"{op}: an out= function has no forward derivative, but an argument has a tangent. Use the returned tensor."
        )
    if out._kind is not result._kind:
        _check_result_fits(op, result, out)
        if out.dtype is not result.dtype and not casts:
            raise RuntimeError(f"{op}: out must have the dtype {result.dtype} of the result, but has {out.dtype}.")
    if out._shape != result._shape:
        if out._numel and any(each is out for each in _tensors_in(inputs)):
            raise RuntimeError(
                f"{op}: out is also an input, so its shape {tuple(out.shape)} cannot change to {tuple(result.shape)}."
            )
        if out._numel:
            warn(
                f"{op}: out had shape {tuple(out.shape)} and was resized to {tuple(result.shape)}. "
                "Pass a tensor of the right shape, or an empty one."
            )
        out._resize_like(result)
    return out.copy_(result)


def _check_result_fits(op: str, result: Tensor, target: Tensor) -> None:
    if not can_cast(result.dtype, target.dtype):
        raise RuntimeError(
            f"{op}: result type {result.dtype} can't be cast to the output type {target.dtype}. "
            f"Write into a tensor of {result.dtype}."
        )
    if result.device is not target.device and result._ndim:
        raise RuntimeError(f"{op}: the result is on {result.device}, but the output is on {target.device}.")


def write_in_place(op: str, target: Tensor, result: Tensor) -> Tensor:
    """Make `result` the new contents of `target`, whose shape and dtype stay."""
    if result._shape != target._shape:
        raise RuntimeError(
            f"{op}: the result has shape {tuple(result.shape)}, which doesn't match the shape {tuple(target.shape)} "
            "of the tensor written in place. Use the form without the underscore."
        )
    if target._kind is not result._kind:
        _check_result_fits(op, result, target)
    return target.copy_(result)


def in_place_form(name: str, function: Any) -> Callable[..., Tensor]:
    """`function` as an op that stores its result in its first argument."""

    def run(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        source, state = input, current.state
        # Backward may need the old values.
        if state.level is not None or (state.grad_enabled and _any_requires_grad((input, *args, *kwargs.values()))):
            source = input.clone()
            args = tuple(source if arg is input else arg for arg in args)
        return write_in_place(name, input, function(source, *args, **kwargs))

    return run
