"""Filling a tensor with independent draws from a law whose parameters are numbers."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cache
from typing import Any

import numpy as np

from rushlight._backends.cpu import arrays as cpu
from rushlight._backends.cpu import draws
from rushlight._base import dtypes
from rushlight._base.callers import warn
from rushlight._base.dtypes import DType
from rushlight._base.limits import finfo, iinfo
from rushlight._base.quiet import QUIET
from rushlight._base.state import current
from rushlight._core.arguments import as_int, check_dtype
from rushlight._core.generators import Generator, generator_or_default
from rushlight._core.kinds import Kind
from rushlight._core.promotion import as_number
from rushlight._core.tensor import Tensor, mark_written
from rushlight._dispatch.levels import intercepted
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.public import method
from rushlight._memory.formats import strides_for_copy
from rushlight._memory.layout import Array, Shape, memory_order, span
from rushlight._tape.history import check_memory_writable


def _draw_for_all(
    law: Primitive, size: int, batched: Any, kind: Kind, shape: Shape, strides: Shape | None, *others: Any
) -> Tensor:
    return law(kind, (size, *shape), strides and (span(shape, strides), *strides), *others)


class Law(Primitive):
    """A primitive that draws a new tensor, in the order of its memory.

    Args:
        fill: `(state, out, *parameters)`, from `_backends/cpu/draws.py`.
        accepted: The dtypes that it can draw.
        elementwise: Its elements are independent, so one larger draw serves a whole batch.
    """

    def __init__(
        self, name: str, fill: Callable[..., None], accepted: Collection[DType], elementwise: bool = True
    ) -> None:
        def draw(
            xp: Any, kind: Kind, shape: Shape, strides: Shape | None, generator: Generator, *parameters: Any
        ) -> Array:
            array = cpu.empty(shape, kind.numpy, strides)
            fill(generator._state, array if strides is None else array.transpose(memory_order(array)), *parameters)
            return array

        super().__init__(
            name,
            forward=draw,
            exact=True,
            finished=True,
            random=True,
            shape=lambda kind, shape, strides, *others: (shape, kind.dtype, strides),
            batch=_draw_for_all if elementwise else None,
        )
        self.fill, self.accepted = fill, accepted

    def new(
        self, op: str, kind: Kind, shape: Shape, strides: Shape | None, generator: Generator | None, *parameters: Any
    ) -> Tensor:
        """Draw a tensor whose `strides`, if given, leave no gaps."""
        if kind.dtype not in self.accepted:
            check_dtype(op, kind.dtype, self.accepted)
        return self(kind, shape, strides, generator_or_default(op, generator), *parameters)

    def like(self, op: str, model: Tensor, generator: Generator | None, *parameters: Any) -> Tensor:
        return self.new(op, model._kind, model._shape, strides_for_copy(op, model, None), generator, *parameters)

    def overwrite(self, op: str, target: Tensor, generator: Generator | None, *parameters: Any) -> Tensor:
        kind, state = target._kind, current.state
        check_memory_writable(op, target)
        tracked = state.grad_enabled and (target._node is not None or target._base is not None)
        if tracked or intercepted() or not kind.is_cpu or not target._contiguous or target._is_lazy:
            return target.copy_(self.like(op, target, generator, *parameters))
        if kind.dtype not in self.accepted:
            check_dtype(op, kind.dtype, self.accepted)
        QUIET.copy().run(self.fill, generator_or_default(op, generator)._state, target._array, *parameters)
        mark_written(target)
        return target


SAMPLED_FLOATS = frozenset(dtype for dtype in dtypes.REAL_FLOATS if dtype.itemsize > 1)

UNIFORM = Law("uniform", draws.fill_uniform, SAMPLED_FLOATS | dtypes.COMPLEXES)
NORMAL = Law("normal", draws.fill_normal, SAMPLED_FLOATS | dtypes.COMPLEXES)
MASK = Law("mask", draws.fill_mask, SAMPLED_FLOATS | dtypes.INTEGERS | dtypes.BOOLS)
INTEGERS = Law("integers", draws.fill_integers, MASK.accepted)
PERMUTATION = Law("permutation", draws.fill_permutation, SAMPLED_FLOATS | dtypes.INTEGERS, elementwise=False)
EXPONENTIAL = Law("exponential", draws.fill_exponential, SAMPLED_FLOATS)
_CAUCHY = Law("cauchy", draws.fill_cauchy, SAMPLED_FLOATS)
_LOG_NORMAL = Law("log_normal", draws.fill_log_normal, SAMPLED_FLOATS)
_GEOMETRIC = Law("geometric", draws.fill_geometric, PERMUTATION.accepted)


float_limits = cache(finfo)


def as_real(op: str, name: str, value: Any) -> float:
    if type(value) is float or type(value) is int:
        return float(value)
    number = value.item() if isinstance(value, Tensor) and not value.ndim else value
    if isinstance(number, Tensor) or isinstance(number := as_number(op, number), complex):
        raise TypeError(f"{op}: {name} must be a real number, but got {value!r}.")
    return float(number)


def _positive(op: str, name: str, value: Any) -> float:
    number = as_real(op, name, value)
    if not number > 0:
        raise RuntimeError(f"{op}: expects {name} > 0.0, but got {value}.")
    return number


def _lower_bound(op: str, by_position: Any, keywords: dict[str, Any]) -> Any:
    """The argument named `from`, which no Python signature can spell."""
    given = keywords.pop("from", by_position)
    if keywords:
        raise TypeError(f"{op}: got an unexpected keyword argument '{next(iter(keywords))}'.")
    return given


@method
def uniform_(
    self: Tensor, low: float = 0.0, /, to: float = 1.0, *, generator: Generator | None = None, **keywords: float
) -> Tensor:
    """Fill the tensor with draws spread evenly over `[low, to)`. As a keyword, `low` is spelled `from`."""
    low, high = as_real("uniform_", "from", _lower_bound("uniform_", low, keywords)), as_real("uniform_", "to", to)
    check_dtype("uniform_", self._kind.dtype, UNIFORM.accepted)
    largest = float_limits(self._kind.dtype).max
    if not (-largest <= low <= high <= largest and high - low <= largest):
        raise RuntimeError(
            f"uniform_: cannot draw from [{low}, {high}). The bounds must be in order, and they and their distance "
            f"must be finite in {self.dtype}."
        )
    return UNIFORM.overwrite("uniform_", self, generator, low, high)


def normal_parameters(op: str, mean: Any, std: Any) -> tuple[float, float]:
    deviation = as_real(op, "std", std)
    if not deviation >= 0:
        raise RuntimeError(f"{op}: expects std >= 0.0, but got {std}.")
    return as_real(op, "mean", mean), deviation


@method
def normal_(self: Tensor, mean: float = 0.0, std: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    """Fill the tensor with normal draws."""
    in_blocks = self._contiguous
    return NORMAL.overwrite("normal_", self, generator, *normal_parameters("normal_", mean, std), in_blocks)


@method
def log_normal_(self: Tensor, mean: float = 1.0, std: float = 2.0, *, generator: Generator | None = None) -> Tensor:
    """Fill the tensor with draws whose logarithms are normal, with the given mean and deviation."""
    parameters = as_real("log_normal_", "mean", mean), _positive("log_normal_", "std", std)
    return _LOG_NORMAL.overwrite("log_normal_", self, generator, *parameters)


@method
def exponential_(self: Tensor, lambd: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    """Fill the tensor with exponential draws of rate `lambd`, and so of mean `1 / lambd`."""
    return EXPONENTIAL.overwrite("exponential_", self, generator, _positive("exponential_", "lambd", lambd))


@method
def cauchy_(self: Tensor, median: float = 0.0, sigma: float = 1.0, *, generator: Generator | None = None) -> Tensor:
    """Fill the tensor with Cauchy draws, half of which lie within `sigma` of the median."""
    parameters = as_real("cauchy_", "median", median), _positive("cauchy_", "sigma", sigma)
    return _CAUCHY.overwrite("cauchy_", self, generator, *parameters)


@method
def geometric_(self: Tensor, p: float, *, generator: Generator | None = None) -> Tensor:
    """Fill the tensor with the number of trials up to and including the first success, which has the chance `p`."""
    chance = as_real("geometric_", "p", p)
    if not 0 < chance < 1:
        raise RuntimeError(f"geometric_: expects p to be in (0, 1), but got {p}.")
    return _GEOMETRIC.overwrite("geometric_", self, generator, chance)


@cache
def gapless_limit(dtype: DType) -> int:
    """The largest integer up to which `dtype` holds them all."""
    if dtype.is_floating_point:
        return round(2 / finfo(dtype).eps)
    return 1 if dtype is dtypes.bool_ else min(iinfo(dtype).max, 2**63 - 1)


def _safe_from_rounding(dtype: DType, low: int, high: int) -> tuple[int, int]:
    """The range, narrowed so that no draw leaves it when it is rounded to the floating `dtype`."""
    first, last = np.array([low, high - 1], np.float64).astype(dtype.numpy)
    if int(first) < low:
        low = int(np.nextafter(first, last))
    if int(last) >= high:
        high = int(np.nextafter(last, first))
    return low, high


def integer_parameters(op: str, dtype: DType, low: int, high: int) -> tuple[int, int, bool]:
    """What `INTEGERS` needs for draws from `low` up to but without `high`."""
    if low >= high:
        raise RuntimeError(f"{op}: expects 'from' to be less than 'to', but got from={low} >= to={high}.")
    check_dtype(op, dtype, INTEGERS.accepted)
    most = int(float_limits(dtype).max) if dtype.is_floating_point else gapless_limit(dtype)
    least = 0 if not dtype.is_signed else -most if dtype.is_floating_point else -most - 1
    if low < max(least, -(2**63)) or high - 1 > min(most, 2**63 - 1):
        raise RuntimeError(f"{op}: the range [{low}, {high}) is out of bounds for {dtype}. Use a wider dtype.")
    if dtype.is_floating_point and max(-low, high - 1) > gapless_limit(dtype):
        warn(f"{op}: {dtype} cannot hold every integer in [{low}, {high}). Use a wider dtype.")
        low, high = _safe_from_rounding(dtype, low, high)
        if low >= high:
            raise RuntimeError(f"{op}: {dtype} holds too few integers in this range. Use a wider dtype.")
    return 0 if high - low == 2**64 else low, high - low, high - low >= 2**28


@method
def random_(self: Tensor, *bounds: int | None, generator: Generator | None = None, **keywords: int | None) -> Tensor:
    """Fill the tensor with integers: `random_(from, to)`, `random_(to)` or `random_()`.

    `to` is never drawn. Without it, the range ends where the dtype stops holding every integer.
    """
    if "to" in keywords:
        bounds = (*bounds, keywords.pop("to"))
    if keywords:
        bounds = (_lower_bound("random_", None, keywords), *bounds)
    if len(bounds) > 2:
        raise TypeError(f"random_: takes at most the two bounds from and to, but got {bounds}.")
    dtype = self.dtype
    check_dtype("random_", dtype, INTEGERS.accepted)
    if not bounds:
        return INTEGERS.overwrite("random_", self, generator, 0, gapless_limit(dtype) + 1, dtype.itemsize == 8)
    low = as_int("random_", "from", bounds[0]) if len(bounds) == 2 else 0
    high = gapless_limit(dtype) + 1 if bounds[1:] == (None,) else as_int("random_", "to", bounds[-1])
    return INTEGERS.overwrite("random_", self, generator, *integer_parameters("random_", dtype, low, high))
