"""Ops along dimensions of a jagged tensor. Along the ragged one, each item is taken by itself."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import rushlight as rl
from rushlight._core.arguments import normalize_dims
from rushlight._core.tensor import Tensor
from rushlight._layouts.lifting import Op, each_tensor
from rushlight._layouts.nested.building import joined
from rushlight._layouts.nested.elementwise import elementwise
from rushlight._layouts.nested.structure import JAGGED, Jagged, inner_dim, items_of, like, structure_of, values_of

SCANS = "softmax softmin log_softmax cumsum cumprod logcumsumexp normalize"
_REDUCTIONS = (
    "all amax amin any argmax argmin count_nonzero logsumexp max mean min nanmean nansum norm prod std sum var "
    "vector_norm"
)


@cache
def _dim_parameter(definition: Any) -> tuple[int, Any]:
    """Its place among the arguments after the input, and its default."""
    parameters = inspect.signature(definition).parameters
    if "dim" not in parameters:
        return 0, None
    default = parameters["dim"].default
    return list(parameters).index("dim") - 1, default if type(default) is int else None


def split_dim(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Callable[[Tensor, Any], Any]]:
    """The `dim` of a call, and a function that makes the same call on another input and along another."""
    place, default = _dim_parameter(op.form.definition)
    if place < len(args):
        return args[place], lambda input, dim: op(input, *args[:place], dim, *args[place + 1 :], **kwargs)
    others = {name: value for name, value in kwargs.items() if name not in ("dim", "axis")}
    return kwargs.get("dim", kwargs.get("axis", default)), lambda input, dim: op(input, *args, dim=dim, **others)


@JAGGED.rule(SCANS)
def _scan(op: Op, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    dim, call = split_dim(op, args, kwargs)
    if not isinstance(dim, int):
        raise RuntimeError(f"{op.__name__}: a nested tensor needs one `dim`, but got {dim}.")
    axis, structure = inner_dim(op.__name__, input, dim), structure_of(input)
    if axis == structure.axis:
        return joined([call(item, axis) for item in items_of(input)], structure)
    return like(input, call(values_of(input), axis))


@JAGGED.rule(_REDUCTIONS)
def _reduce(op: Op, input: Tensor, *args: Any, **kwargs: Any) -> Any:
    name, (dim, call) = op.__name__, split_dim(op, args, kwargs)
    if isinstance(dim, Tensor) or "other" in kwargs:
        return elementwise(op, input, *args, **kwargs)
    structure, values = structure_of(input), values_of(input)
    if dim is None or type(dim) is bool or dim in ((), []):
        result = op(values, *args, **kwargs)
        return result[None] if result.ndim else result
    dims = normalize_dims(name, dim, input.ndim)
    axes = [each - 1 for each in dims if each]
    if structure.axis not in axes and 0 in dims:
        raise RuntimeError(f"{name}: the batch of a nested tensor can be reduced only with its ragged dimension.")
    wanted = axes[0] if isinstance(dim, int) else axes
    if structure.axis not in axes:
        earlier = sum(axis < structure.axis for axis in axes)
        return each_tensor(
            lambda each: like(
                input, each, Jagged(structure.rows, structure.axis - earlier * (each.ndim < values.ndim))
            ),
            call(values, wanted),
        )
    if 0 in dims:
        result = call(values, wanted)
        return result[None] if result.ndim == values.ndim else result
    if (
        name in ("sum", "mean")
        and len(dims) == len(args) + len(kwargs) == 1
        and input.dtype in (rl.float32, rl.float64)
    ):
        return _pooled(values, structure, name == "mean")
    results = [call(item, wanted) for item in structure.items(values)]
    return rl.stack(results) if isinstance(results[0], Tensor) else type(results[0])(list(map(rl.stack, zip(*results))))


def _pooled(values: Tensor, structure: Jagged, averaged: bool) -> Tensor:
    """The usual way to end a model, so it does without a loop over the items."""
    rows, ragged = values.movedim(structure.axis, 0), structure.rows
    sums = rows.new_zeros(len(ragged.lengths), *rows.shape[1:]).index_add(0, ragged.owners.to(rows.device), rows)
    return sums / ragged.offsets.diff().to(sums).view(-1, *[1] * (rows.ndim - 1)) if averaged else sums
