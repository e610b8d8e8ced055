"""Elementwise ops. Those on sparse tensors alone keep zeros zero, so they need only the stored values."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from rushlight._core.promotion import common_dtype
from rushlight._core.tensor import Tensor, mark_written
from rushlight._layouts import parts_of, replace_parts
from rushlight._layouts.sparse.conversion import converted, in_layout_of
from rushlight._layouts.sparse.pattern import COO, Pattern, find, rises
from rushlight._layouts.sparse.shapes import broadcast
from rushlight._layouts.sparse.tensor import (
    coalesced,
    coo,
    entries,
    function,
    is_sparse,
    is_tracked,
    kernel,
    merged,
    packed,
    pattern_of,
    refined,
    sampled,
)
from rushlight._memory.layout import Shape
from rushlight._ops.base.joining import cat
from rushlight._ops.base.reshaping import broadcast_shapes

_KEEP_ZERO = """abs angle asin asinh atan atanh ceil conj_physical deg2rad erf erfinv expm1 floor frac log1p nan_to_num
    rad2deg relu round sgn sign sin sinh sqrt tan tanh trunc"""
_QUESTIONS = "isinf isnan isneginf isposinf signbit"


def _on_values(tensor: Tensor, change: Callable[[Tensor], Tensor], distinct: bool = True) -> Tensor:
    pattern, values = entries(tensor, distinct)
    return packed(pattern, change(values))


def _into(out: Tensor | None, result: Tensor) -> Tensor:
    if out is None:
        return result
    if out._shape != result._shape and is_sparse(out) and not out.requires_grad:
        out._elements = result.detach().to(out.dtype)._elements
    _check_cast("out", result, out)
    return out.copy_(result)


def _add_unary(name: str, in_place: bool) -> None:
    @function(name)
    def apply(input: Tensor, *args: Any, out: Tensor | None = None, inplace: bool = False, **options: Any) -> Tensor:
        result = _on_values(input.clone() if inplace else input, lambda x: getattr(x, name)(*args, **options))
        return _into(input if inplace else out, result)

    if in_place:
        function(f"{name}_")(lambda input, *args, **options: apply(input, *args, inplace=True, **options))


for _name in (*_KEEP_ZERO.split(), *_QUESTIONS.split()):
    _add_unary(_name, _name not in _QUESTIONS.split())

function("conj")(lambda input: input.conj_physical() if input.is_complex() else input)


@function("pow")
def _pow(input: Tensor, exponent: Any, *, out: Tensor | None = None) -> Tensor:
    if isinstance(exponent, Tensor | complex) or not exponent > 0:
        raise RuntimeError(f"pow: a sparse tensor takes only a positive number as exponent, not {exponent}.")
    return _into(out, _on_values(input, lambda values: values**exponent))


function("pow_")(lambda input, exponent: _pow(input.clone(), exponent, out=input))
function("dropout")(lambda input, *args, **options: input._kind.layout.refuse("dropout"))
function("square")(lambda input, *, out=None: _pow(input, 2, out=out))


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, Tensor) or not (value.ndim or is_sparse(value))


def _check_cast(op: str, result: Tensor, target: Tensor) -> None:
    if result.dtype.category > target.dtype.category:
        raise RuntimeError(f"{op}: result type {result.dtype} can't be cast to the desired output type {target.dtype}.")


def _shape_of(op: str, first: Any, second: Any) -> Shape:
    if not isinstance(first, Tensor) or not isinstance(second, Tensor):
        raise RuntimeError(f"{op}: a number would fill a sparse tensor. Convert that with `.to_dense()` first.")
    return first._shape if first._shape == second._shape else tuple(broadcast_shapes(first._shape, second._shape))


kernel("neg")(lambda input: _on_values(input, Tensor.neg, distinct=False))
kernel("conj_physical")(lambda input: _on_values(input, Tensor.conj_physical, distinct=False))
function("real")(lambda input: _on_values(input, lambda values: values.real))
function("imag")(lambda input: _on_values(input, lambda values: values.imag))


@kernel("add_", "add_scaled_")
def _add_into_dense(input: Tensor, other: Any, alpha: Any = 1) -> Any:
    if is_sparse(input) or _shape_of("add_", input, other) != input._shape:
        return NotImplemented
    pattern, values = entries(broadcast(other, input._shape))
    _check_cast("add_", values, input)
    values = values.to(input.dtype)
    if pattern.dims == 1:
        return input.index_add_(0, pattern.coordinates()[0], values, alpha=alpha)
    values = values if alpha == 1 else values * alpha
    if not pattern.dims:
        return input.add_(values.sum(0, dtype=input.dtype))
    return input.index_put_(tuple(pattern.coordinates()), values, accumulate=True)


@kernel("add", "add_scaled")
def _add(input: Any, other: Any, alpha: Any = 1) -> Any:
    shape, dtype = _shape_of("add", input, other), common_dtype([input, other])
    if not is_sparse(other):
        return _add(other if alpha == 1 else other * alpha, input)
    if not is_sparse(input):
        return _add_into_dense(input.new_empty(shape, dtype=dtype).copy_(input), other, alpha)
    if input._shape != other._shape:
        raise RuntimeError(f"add: sparse tensors do not broadcast, but got shapes {input._shape} and {other._shape}.")
    (ours, mine), (theirs, yours) = entries(input.to(dtype)), entries(other.to(dtype))
    if ours.coalesced and theirs.coalesced and ours.is_same(theirs):
        return packed(ours, mine.add(yours, alpha=alpha))
    if not theirs.length or not (ours.length or alpha != 1):
        return in_layout_of((other if theirs.length else input).to(dtype, copy=True), ours)
    (left, mine), (right, yours) = refined(ours, mine, theirs.dims), refined(theirs, yours, ours.dims)
    both = coo(cat([left.stacked(), right.stacked()], 1), cat([mine, yours if alpha == 1 else yours * alpha]), shape)
    # Merging costs a sort, which a sum of many gradients can put off until their entries must repeat.
    if all([each.coalesced or rises(each.keys()) for each in (ours, theirs)]) or both._nnz() > left.size_of(
        0, left.dims
    ):
        both = coalesced(both)
    return in_layout_of(both, ours)


kernel("sub")(lambda input, other: _add(input, other, -1))
kernel("sub_")(lambda input, other: _add_into_dense(input, other, -1))


@kernel("mul")
def _mul(input: Any, other: Any) -> Tensor:
    if not is_sparse(input) or (is_sparse(other) and not input.ndim):
        input, other = other, input
    if is_sparse(other) and not other.ndim:
        other = other.to_dense()
    if _is_scalar(other):
        pattern, values = entries(input, distinct=input.dtype is not common_dtype([input, other]))
        return packed(pattern, values * other)
    shape = _shape_of("mul", input, other)
    input = broadcast(input, shape)
    if not is_sparse(other):
        pattern, values = entries(input, distinct=input.dtype is not other.dtype)
        return packed(pattern, values * sampled(other.expand(shape), pattern))
    (ours, mine), (theirs, yours) = entries(input), entries(broadcast(other, shape))
    if ours.coalesced and theirs.coalesced and ours.is_same(theirs):
        return packed(ours, mine * yours)
    (left, mine), (right, yours) = merged(*refined(ours, mine, theirs.dims)), merged(*refined(theirs, yours, ours.dims))
    found, places = find(right.keys(), left.keys())
    common = Pattern(COO, shape, (left.indices[0][:, found],))
    return in_layout_of(packed(common, mine[found] * yours[places]), ours)


@function("mul")
def _mul_by_learned(input: Any, other: Any, *, out: Tensor | None = None) -> Any:
    """The primitive's rule would send a sparse gradient to a dense operand, and on to ops that cannot take one."""
    if any([is_tracked(each) and not is_sparse(each) for each in (input, other)]):
        return _into(out, _mul(input, other))
    return NotImplemented


@kernel("mul_")
def _scale(input: Tensor, other: Any) -> Any:
    if not is_sparse(input):
        return input.mul_(other.to_dense())
    if not _is_scalar(other):
        return NotImplemented
    mark_written(input)
    return parts_of(input).values.mul_(other)


def _divisor(op: str, input: Any, other: Any) -> Any:
    if not is_sparse(input) or not _is_scalar(other):
        raise RuntimeError(f"{op}: a sparse tensor can be divided only by a number, and cannot divide anything.")
    return other


@kernel("div")
def _div(input: Any, other: Any) -> Tensor:
    divisor = _divisor("div", input, other)
    pattern, values = entries(input, distinct=not input._kind.differentiable)
    return packed(pattern, values / divisor)


@kernel("div_")
def _shrink(input: Tensor, other: Any) -> Any:
    divisor = _divisor("div_", input, other)
    mark_written(input)
    return parts_of(input).values.div_(divisor)


@function("div")
def _rounded_div(input: Any, other: Any, *, rounding_mode: str | None = None, out: Tensor | None = None) -> Any:
    divisor = _divisor("div", input, other)
    if rounding_mode is None and not is_tracked(divisor):
        return NotImplemented
    return _into(out, _on_values(input, lambda values: values.div(divisor, rounding_mode=rounding_mode)))


@function("div_")
def _rounded_div_in_place(input: Tensor, other: Any, *, rounding_mode: str | None = None) -> Any:
    return _rounded_div(input, other, rounding_mode=rounding_mode, out=input) if rounding_mode else NotImplemented


function("floor_divide", "__floordiv__")(partial(_rounded_div, rounding_mode="floor"))
function("floor_divide_", "__ifloordiv__")(partial(_rounded_div_in_place, rounding_mode="floor"))


@kernel("copy_")
def _copy(target: Tensor, source: Tensor) -> None:
    if not (is_sparse(target) and is_sparse(source) and target._shape == source._shape):
        raise RuntimeError(
            f"copy_: cannot write a {source.layout} tensor of shape {source._shape} into a {target.layout} one of "
            f"shape {target._shape}. Convert it with `.to_dense()` or `.to_sparse()` first."
        )
    own = pattern_of(target)
    source = converted(source, own.layout, own.block or None).to(target.device, target.dtype, copy=True)
    replace_parts(target, parts_of(source))
