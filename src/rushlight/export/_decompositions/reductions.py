"""Reductions and products."""

from __future__ import annotations

import math
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.export._decompositions.common import (
    Function,
    count_of,
    dims_of,
    real,
)
from rushlight.export._operators import aten
from rushlight.export._shapes import broadcast_symbols


def _variance(input: Tensor, dims: Any, correction: Any, keepdim: bool) -> Tensor:
    centred = input - input.mean(dims_of(input, dims), True)
    freedom = rl.sym_max(count_of(input, dims) - (1 if correction is None else correction), 0)
    return (centred * centred).sum(dims_of(input, dims), keepdim) / freedom


def _with_correction(function: Function) -> Function:
    """The overloads of `var` and its like take `unbiased` or `correction`, with or without dimensions."""

    def call(input: Tensor, *options: Any) -> Any:
        dims, correction, keepdim = (None, *options, False) if len(options) == 1 else options
        correction = int(correction) if isinstance(correction, bool) else correction
        return function(aten.var.correction(input, dims, correction=correction, keepdim=keepdim), input, dims, keepdim)

    return call


def norm(input: Tensor, order: Any = 2, dims: Any = None, keepdim: bool = False, dtype: Any = None) -> Tensor:
    order, dims, input = 2 if order is None else order, dims_of(input, dims), input.to(dtype or input.dtype)
    if math.isinf(order):
        return (rl.amax if order > 0 else rl.amin)(input.abs(), dims, keepdim)
    if order == 2 and not input.is_complex():
        return (input * input).sum(dims, keepdim).sqrt()
    if order in (0, 1):
        return (input.abs() if order else (input != 0).to(input.dtype)).sum(dims, keepdim)
    return (input.abs() ** order).sum(dims, keepdim) ** (1 / order)


def _logsumexp(input: Tensor, dims: Any, keepdim: bool) -> Tensor:
    largest = real(input).amax(dims, True)
    largest = largest.masked_fill(largest.isinf(), 0)
    result = (input - largest).exp().sum(dims, True).log() + largest
    return result if keepdim else result.squeeze(dims_of(input, dims))


def _matmul(input: Tensor, other: Tensor) -> Tensor:
    if input.ndim == 1:
        return _matmul(input[None], other).squeeze(-2 if other.ndim > 1 else -1)
    if other.ndim == 1:
        return _matmul(input, other[:, None]).squeeze(-1)
    if other.ndim == 2:
        return aten.mm(input.flatten(0, -2), other).reshape(*input.shape[:-1], other.shape[1])
    batch = broadcast_symbols(input.shape[:-2], other.shape[:-2])
    stacks = [each.expand(*batch, -1, -1).flatten(0, -3) for each in (input, other)]
    return aten.bmm(*stacks).reshape(*batch, input.shape[-2], other.shape[-1])


def _linear(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if input.ndim == weight.ndim == 2 and bias is not None:
        return aten.addmm(bias, input, weight.t())
    return input @ weight.t() if bias is None else input @ weight.t() + bias


def _added_product(input: Tensor, first: Tensor, second: Tensor, beta: Any, alpha: Any) -> Tensor:
    product = first @ second if alpha == 1 else first @ second * alpha
    return product if beta == 0 else product + (input if beta == 1 else input * beta)


def _einsum(equation: str, inputs: list[Tensor], path: Any) -> Any:
    """From left to right, each step one batched product. A dimension's label is a letter, or a place in the `...`."""
    given, arrow, wanted = equation.replace(" ", "").replace("...", ".").partition("->")

    def labels(term: str, spare: int) -> list[Any]:
        return [label for letter in term for label in (range(-spare, 0) if letter == "." else [letter])]

    terms = [labels(term, each.ndim - len(term) + 1) for term, each in zip(given.split(","), inputs)]
    if any(len(set(term)) < len(term) for term in terms):
        return NotImplemented
    wanted = (
        wanted if arrow else "." + "".join(sorted(each for each in given if each.isalpha() and given.count(each) == 1))
    )
    final = labels(wanted, max(sum(type(label) is int for label in term) for term in terms))

    def arranged(input: Tensor, has: list[Any], order: list[Any]) -> Tensor:
        gone = [dim for dim, label in enumerate(has) if label not in order]
        has = [label for label in has if label in order]
        return (input.sum(gone, dtype=input.dtype) if gone else input).permute([has.index(label) for label in order])

    result, has = inputs[0], terms[0]
    for place, (other, term) in enumerate(zip(inputs[1:], terms[1:]), 2):
        needed = {*final, *[label for later in terms[place:] for label in later]}
        batch, summed = (
            [each for each in has if each in term and (each in needed) == stays] for stays in (True, False)
        )
        rows, columns = (
            [each for each in one if each not in two and each in needed] for one, two in ((has, term), (term, has))
        )
        result = _contract(
            arranged(result, has, batch + rows + summed),
            arranged(other, term, batch + summed + columns),
            len(batch),
            len(summed),
        )
        has = batch + rows + columns
    return arranged(result, has, final)


def _contract(first: Tensor, second: Tensor, batch: int, summed: int) -> Tensor:
    """Both start with `batch` dimensions. The last `summed` of the first meet the next ones of the second."""
    rows, columns = first.shape[batch : first.ndim - summed], second.shape[batch + summed :]
    inner = broadcast_symbols(first.shape[first.ndim - summed :], second.shape[batch : batch + summed])
    left = first.expand(*first.shape[:batch], *rows, *inner) if inner else first
    right = second.expand(*second.shape[:batch], *inner, *columns) if inner else second
    left = left.reshape(*first.shape[:batch], math.prod(rows), math.prod(inner))
    product = left @ right.reshape(*second.shape[:batch], math.prod(inner), math.prod(columns))
    return product.reshape([*product.shape[:batch], *rows, *columns])


def _tensordot(first: Tensor, second: Tensor, dims: list[int], other_dims: list[int]) -> Tensor:
    count = len(dims)
    return _contract(first.movedim(dims, [*range(-count, 0)]), second.movedim(other_dims, [*range(count)]), 0, count)


def _distances(first: Tensor, second: Tensor, order: float, *method: Any) -> Tensor:
    return norm(first.unsqueeze(-2) - second.unsqueeze(-3), order, -1)


TABLE: dict[str, Function] = {
    "sum.default": lambda input, dtype: aten.sum.dim_IntList(input, [], dtype=dtype),
    "max.default": lambda input: input.amax(),
    "min.default": lambda input: input.amin(),
    "max.other": aten.maximum,
    "min.other": aten.minimum,
    "aminmax": lambda input, dim, keepdim: tuple(f(input, dims_of(input, dim), keepdim) for f in (rl.amin, rl.amax)),
    "all": lambda input, *rest: (
        aten.any(input.logical_not(), *rest).logical_not().to(rl.uint8 if input.dtype is rl.uint8 else rl.bool)
    ),
    "count_nonzero": lambda input, dims: (input != 0).sum(dims_of(input, dims)),
    "nansum": lambda input, dims, keepdim, dtype: input.masked_fill(input.isnan(), 0).sum(dims, keepdim, dtype=dtype),
    "var.correction": _variance,
    "var": _with_correction(lambda variance, *rest: variance),
    "std": _with_correction(lambda variance, *rest: variance.sqrt()),
    "var_mean": _with_correction(lambda variance, input, *rest: (variance, input.mean(*rest))),
    "std_mean": _with_correction(lambda variance, input, *rest: (variance.sqrt(), input.mean(*rest))),
    "linalg_vector_norm norm.ScalarOpt_dim norm.ScalarOpt_dim_dtype norm.Scalar": norm,
    "logsumexp": _logsumexp,
    "matmul mv dot": _matmul,
    "einsum": _einsum,
    "tensordot": _tensordot,
    "linear": _linear,
    "addmm baddbmm addmv": _added_product,
    "cdist _cdist_forward": _distances,
}
