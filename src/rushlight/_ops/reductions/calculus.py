"""Differences, derivatives and integrals of sampled functions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight._base import dtypes
from rushlight._core.arguments import as_int, normalize_dim, normalize_dims
from rushlight._core.promotion import as_number
from rushlight._core.tensor import Tensor
from rushlight._core.types import Dims
from rushlight._dispatch.public import public
from rushlight._ops.base.joining import cat
from rushlight._ops.base.slicing import along
from rushlight._ops.reductions.scans import cumsum


def _part(input: Tensor, dim: int, start: int | None, stop: int | None) -> Tensor:
    return input[along(dim, slice(start, stop))]


def _steps(input: Tensor, dim: int) -> Tensor:
    later, earlier = _part(input, dim, 1, None), _part(input, dim, None, -1)
    return later != earlier if input.dtype is dtypes.bool_ else later - earlier


def _sampled_dim(op: str, input: Tensor, dim: int, error: type[Exception]) -> int:
    if not input.ndim:
        raise error(f"{op}: the input must have at least one dimension, but has none. Use `unsqueeze`.")
    return normalize_dim(op, dim, input.ndim)


def _lying_along(vector: Tensor, dim: int, ndim: int) -> Tensor:
    return vector.reshape(len(vector), *[1] * (ndim - dim - 1))


@public(method=True, out="cast")
def diff(
    input: Tensor, n: int = 1, dim: int = -1, prepend: Tensor | None = None, append: Tensor | None = None
) -> Tensor:
    """Return the differences between neighbours along `dim`, taken `n` times, after joining `prepend` and `append`.

    >>> rl.tensor([1, 4, 9]).diff()
    tensor([3, 5])
    """
    dim = _sampled_dim("diff", input, dim, RuntimeError)
    if as_int("diff", "n", n) < 0:
        raise RuntimeError(f"diff: the order n must not be negative, but is {n}.")
    if n and (prepend is not None or append is not None):
        input = cat([each for each in (prepend, input, append) if each is not None], dim)
    n = min(n, input.shape[dim])
    for _ in range(n):
        input = _steps(input, dim)
    return input if n else input.clone()


def _even_slopes(values: Tensor, dim: int, step: Any, edge_order: int) -> Tensor:
    steps = _steps(values, dim)
    first, last = _part(steps, dim, 0, 1), _part(steps, dim, -1, None)
    if edge_order == 2:
        first, last = 1.5 * first - 0.5 * _part(steps, dim, 1, 2), 1.5 * last - 0.5 * _part(steps, dim, -2, -1)
    return cat(
        [first / step, (_part(values, dim, 2, None) - _part(values, dim, None, -2)) / step / 2, last / step], dim
    )


def _uneven_slopes(values: Tensor, dim: int, coordinates: Tensor, edge_order: int) -> Tensor:
    """The slopes of the parabola through each three neighbouring points, in Newton's form."""
    if coordinates.shape != (values.shape[dim],):
        raise RuntimeError(
            f"gradient: dimension {dim} needs a vector of {values.shape[dim]} coordinates, but got shape "
            f"{tuple(coordinates.shape)}."
        )
    widths = _steps(_lying_along(coordinates, dim, values.ndim)[(None,) * dim], dim)
    secants = _steps(values, dim) / widths
    before = _part(widths, dim, None, -1)
    bends = _steps(secants, dim) / (before + _part(widths, dim, 1, None))
    first, last = _part(secants, dim, 0, 1), _part(secants, dim, -1, None)
    if edge_order == 2:
        first = first - _part(bends, dim, 0, 1) * _part(widths, dim, 0, 1)
        last = last + _part(bends, dim, -1, None) * _part(widths, dim, -1, None)
    return cat([first, _part(secants, dim, None, -1) + bends * before, last], dim)


@public
def gradient(input: Tensor, *, spacing: Any = None, dim: Dims | None = None, edge_order: int = 1) -> tuple[Tensor, ...]:
    """Estimate the derivative along each `dim` by central differences, and by one-sided ones at the edges.

    `spacing` is the distance between samples, or a list with a distance or a vector of coordinates for each `dim`.
    """
    dims = tuple(range(input.ndim)) if dim is None else normalize_dims("gradient", dim, input.ndim)
    spacings: Sequence[Any] = (
        spacing if isinstance(spacing, Sequence) else [1 if spacing is None else spacing] * len(dims)
    )
    if input.dtype is dtypes.uint8:
        raise RuntimeError("gradient: differences of uint8 would wrap around. Use `.float()`.")
    if len(spacings) != len(dims):
        raise RuntimeError(f"gradient: got {len(spacings)} spacings for the dimensions {dims}. Give one for each.")
    if edge_order not in (1, 2):
        raise RuntimeError(f"gradient: edge_order must be 1 or 2, but is {edge_order}.")
    if any(not input.ndim or input.shape[each] <= edge_order for each in dims):
        raise RuntimeError(
            f"gradient: edge_order={edge_order} needs {edge_order + 1} samples along each of the dimensions {dims}, "
            f"but the shape is {tuple(input.shape)}."
        )
    return tuple(
        (_uneven_slopes if isinstance(step, Tensor) and step.ndim else _even_slopes)(input, each, step, edge_order)
        for each, step in zip(dims, spacings)
    )


def _doubled_areas(op: str, y: Tensor, x: Tensor | None, dx: float | None, dim: int) -> tuple[Tensor, int]:
    """Twice the area of each trapezoid, and the dimension along which they lie."""
    if x is not None and dx is not None:
        raise TypeError(f"{op}: give either x or dx, not both.")
    if y.dtype is dtypes.bool_ or (x is not None and x.dtype is dtypes.bool_):
        raise RuntimeError(f"{op}: cannot integrate booleans. Use `.float()`.")
    dim = _sampled_dim(op, y, dim, IndexError)
    heights = _part(y, dim, 1, None) + _part(y, dim, None, -1)
    if x is None:
        return heights if dx is None else heights * as_number(op, dx), dim
    if x.ndim == 1:
        if len(x) != y.shape[dim]:
            raise RuntimeError(f"{op}: x has {len(x)} points, but y has {y.shape[dim]} along dimension {dim}.")
        x = _lying_along(x, dim, y.ndim)
    return heights * _steps(x[(None,) * (y.ndim - x.ndim)], dim), dim


@public(aliases=["trapz"])
def trapezoid(y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1) -> Tensor:
    """Integrate `y` along `dim` by the trapezoidal rule. The samples lie at `x`, or `dx` apart, or 1 apart."""
    areas, dim = _doubled_areas("trapezoid", y, x, dx, dim)
    return areas.sum(dim) / 2 if y.shape[dim] else y.new_zeros(y.shape[:dim] + y.shape[dim + 1 :])


@public
def cumulative_trapezoid(y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1) -> Tensor:
    """Like `trapezoid`, from the first sample to each of the others."""
    return cumsum(*_doubled_areas("cumulative_trapezoid", y, x, dx, dim)) / 2
