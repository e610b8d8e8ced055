"""Draws from laws whose parameters are tensors."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._backends.cpu import arrays as cpu
from rushlight._backends.cpu import draws
from rushlight._base import dtypes, formats
from rushlight._base.callers import warn
from rushlight._base.dtypes import DType
from rushlight._base.quiet import quietly
from rushlight._core.arguments import as_int, as_ints, check_same_dtype, check_sizes
from rushlight._core.generators import Generator, generator_or_default
from rushlight._core.promotion import broadcast_shape, broadcasts_to
from rushlight._core.tensor import Tensor
from rushlight._core.types import DeviceLike
from rushlight._dispatch import Primitive, like_input, over_leading_dims
from rushlight._dispatch.primitive import with_batch
from rushlight._dispatch.public import FUNCTIONAL, method, public
from rushlight._memory.layout import Array, dense_strides_like, memory_order
from rushlight._ops.base.creation import deliver, filled, requested_kind, strides_for_out
from rushlight._ops.random.fills import (
    EXPONENTIAL,
    MASK,
    NORMAL,
    SAMPLED_FLOATS,
    as_real,
    float_limits,
    normal_parameters,
)


def _no_slope(grad: Tensor) -> Tensor:
    return grad.new_zeros(grad._shape)


def _sampler(name: str, **options: Any) -> Primitive:
    options = {"dtypes": SAMPLED_FLOATS, "shape": like_input, "batch": over_leading_dims, "random": True, **options}
    return Primitive(name, **options)


def _require_within(op: str, name: str, values: Array, high: float) -> None:
    if not _native.in_range(values, 0, high, False, False, False):
        culprit = values[~((values >= 0) & (values <= high))].flat[0]
        raise RuntimeError(f"{op}: every element of {name} must be in [0, {high}], but one is {culprit}.")


def _flip_coins(xp: Any, chance: Array, generator: Generator) -> Array:
    _require_within("bernoulli", "p", chance, 1)
    levels = np.empty(chance.shape, chance.dtype)
    _native.random_uniform(generator._state, levels, 0, 1)
    return np.less(levels, chance, out=levels)


_bernoulli = _sampler("bernoulli", forward=_flip_coins, finished=True, d_chance=_no_slope)


def _probability(op: str, p: Any) -> float:
    chance = as_real(op, "p", p)
    if not 0 <= chance <= 1:
        raise RuntimeError(f"{op}: expects p to be in [0, 1], but got {p}.")
    return chance


@public(method=True)
def bernoulli(
    input: Tensor, p: float | None = None, *, generator: Generator | None = None, out: Tensor | None = None
) -> Tensor:
    """Return ones with the chances in `input`, and else zeros. With `p`, that is the chance of every element."""
    if out is not None:
        shape = input._shape
        draws = filled(out._kind, shape, None, strides_for_out(out, shape))
        return deliver("bernoulli", bernoulli_(draws, input if p is None else p, generator=generator), out=out)
    if p is None:
        return _bernoulli(input, generator_or_default("bernoulli", generator))
    return MASK.new("bernoulli", input._kind, input._shape, None, generator, _probability("bernoulli", p), 1.0)


@method
def bernoulli_(self: Tensor, p: float | Tensor = 0.5, *, generator: Generator | None = None) -> Tensor:
    """Fill the tensor with ones with the chance `p`, and else zeros. A tensor `p` is broadcast to fit."""
    if not isinstance(p, Tensor):
        return MASK.overwrite("bernoulli_", self, generator, _probability("bernoulli_", p), 1.0)
    shape = self._shape
    if not broadcasts_to(p._shape, shape):
        raise RuntimeError(f"bernoulli_: p of shape {tuple(p.shape)} does not broadcast to the shape {shape}.")
    order = memory_order(self._elements)
    draws = _bernoulli(p.expand(shape).permute(order), generator_or_default("bernoulli_", generator))
    return self.copy_(draws.permute([order.index(dim) for dim in range(len(order))]))


def _choose(xp: Any, weights: Array, count: int, replacement: bool, generator: Generator) -> Array:
    if weights.flags.c_contiguous if count == 1 else replacement:
        return _native.random_choice(generator._state, weights, count)
    _native.random_choice(generator._state, weights, 0)  # Checks the weights.
    return quietly(_choose_distinct, weights, count, generator)


def _choose_distinct(weights: Array, count: int, generator: Generator) -> Array:
    # Each category runs an exponential distance at the speed of its weight, and they are taken as they finish.
    distances = cpu.empty(weights.shape, weights.dtype, dense_strides_like(weights))
    draws.fill_exponential(generator._state, distances.transpose(memory_order(distances)), 1.0)
    lateness = -(weights / distances)
    # A tiny weight's pace can round to zero, but it must still come before those that are zero.
    lateness[weights == 0] = 1
    if weights.shape[-1] <= 4 * count + 64:  # Too few to be worth picking the first before sorting.
        return lateness.argsort()[..., :count].copy()
    first = np.argpartition(lateness, count - 1)[..., :count]
    return np.ascontiguousarray(np.take_along_axis(first, np.take_along_axis(lateness, first, -1).argsort(), -1))


def _choose_for_all(primitive: Primitive, size: int, batched: Sequence[bool], *args: Any) -> Tensor:
    weights, *others = with_batch(size, batched, args)
    return primitive(weights.flatten(0, -2), *others).unflatten(0, weights.shape[:-1])


_multinomial = _sampler(
    "multinomial",
    forward=_choose,
    batch=_choose_for_all,
    finished=True,
    shape=lambda weights, count, *others: ((*weights.shape[:-1], count), dtypes.int64),
)


@public(method=True)
def multinomial(
    input: Tensor,
    num_samples: int,
    replacement: bool = False,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """Return indices drawn in proportion to the weights in a vector, or in each row of a matrix.

    Without `replacement` no index repeats, and those of weight zero come only after all the others.
    """
    shape, count = input._shape, as_int("multinomial", "num_samples", num_samples)
    if len(shape) not in (1, 2) or not shape[-1]:
        raise RuntimeError(f"multinomial: needs a vector or matrix with at least one category, but got shape {shape}.")
    if count < 1 or (count > shape[-1] and not replacement):
        raise RuntimeError(
            f"multinomial: cannot draw {count} samples from {shape[-1]} categories. "
            "Draw at least one, and pass replacement=True for more than there are categories."
        )
    if count > shape[-1]:
        check_sizes("multinomial", (*shape[:-1], count))
    indices = _multinomial(input, count, bool(replacement), generator_or_default("multinomial", generator))
    return deliver("multinomial", indices, out=out)


def _shift_and_scale(xp: Any, noise: Array, mean: Any, std: Any) -> Array:
    if isinstance(std, np.ndarray) and not (std >= 0).all():
        raise RuntimeError(f"normal: expects all elements of std >= 0.0, but one is {std[~(std >= 0)].flat[0]}.")
    return np.asarray(noise * std).astype(noise.dtype, copy=False) + np.asarray(mean, noise.dtype)


# As in PyTorch, the draws of `normal` pass no gradient to its parameters.
_normal = Primitive(
    "shift_and_scale",
    forward=_shift_and_scale,
    shown_as="normal",
    d_mean=_no_slope,
    d_std=_no_slope,
    shape=like_input,
    operands="noise mean? std?",
)


@public
def normal(
    mean: Tensor | float,
    std: Tensor | float = 1.0,
    size: Sequence[int] | None = None,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """Return normal draws: one for each element of the tensors `mean` and `std`, or of `size` if they are numbers.

    Their gradients are zero. For draws that can be differentiated, use `mean + std * randn(...)`.
    """
    if size is not None:
        shape = check_sizes("normal", as_ints("normal", "size", size))
        kind, strides = requested_kind("normal", dtype, device, layout, out), strides_for_out(out, shape)
        parameters = normal_parameters("normal", mean, std)
        result = NORMAL.new("normal", kind, shape, strides, generator, *parameters, strides is None)
        return deliver("normal", result, requires_grad, out, pin_memory)
    tensors = [each for each in (mean, std) if isinstance(each, Tensor)]
    if not tensors or requires_grad or (dtype, layout, device) != (None, None, None):
        raise TypeError("normal: give a tensor as mean or std, or else two numbers, a size and any factory keywords.")
    if isinstance(std, Tensor):
        if std.is_complex():
            raise RuntimeError(f"normal: std must be real, but is {std.dtype}. Use `std.abs()`.")
        deviation, mean = 1.0, mean if isinstance(mean, Tensor) else as_real("normal", "mean", mean)
    else:
        deviation, std = normal_parameters("normal", 0.0, std)[1], 1.0
    shape = broadcast_shape("normal", *(each._shape for each in tensors))
    kind, strides = (tensors[0] if out is None else out)._kind, strides_for_out(out, shape)
    noise = NORMAL.new("normal", kind, shape, strides, generator, 0.0, deviation, strides is None)
    return deliver("normal", _normal(noise, mean, std), out=out)


def _doubles(array: Array) -> Array:
    return array.astype(np.float64, copy=False)


def _count_events(xp: Any, rate: Array, generator: Generator) -> Array:
    _require_within("poisson", "the rate", rate, np.inf)
    return _native.random_poisson(generator._state, _doubles(rate)).astype(rate.dtype, copy=False)


_poisson = _sampler("poisson", forward=_count_events, d_rate=_no_slope)


@public
def poisson(input: Tensor, generator: Generator | None = None) -> Tensor:
    """Return Poisson counts with the rates in `input`."""
    return _poisson(input, generator_or_default("poisson", generator))


def _count_successes(xp: Any, count: Array, prob: Array, generator: Generator) -> Array:
    return _native.random_binomial(generator._state, _doubles(count), _doubles(prob)).astype(count.dtype, copy=False)


_binomial = _sampler("binomial", forward=_count_successes, d_count=_no_slope, d_prob=_no_slope, operands="count prob")


@public
def binomial(count: Tensor, prob: Tensor, generator: Generator | None = None) -> Tensor:
    """Return the number of successes in `count` trials that each have the chance `prob`."""
    if not (count.is_floating_point() and prob.is_floating_point()):
        raise ValueError(f"binomial: needs floating point tensors, but got {count.dtype} and {prob.dtype}.")
    check_same_dtype("binomial", count, prob)
    shape = broadcast_shape("binomial", count._shape, prob._shape)
    return _binomial(count.expand(shape), prob.expand(shape), generator_or_default("binomial", generator))


def _implicit_slope(kernel: Any, *arrays: Array) -> Array:
    return kernel(*map(_doubles, arrays)).astype(arrays[0].dtype, copy=False)


def _no_second_derivative(grad: Tensor, needs: Sequence[bool]) -> Sequence[Tensor]:
    raise NotImplementedError("The draws of Gamma, Beta and Dirichlet have no second derivative. Detach the first.")


def _slope_primitive(name: str, kernel: Any) -> Primitive:
    return Primitive(
        name,
        forward=lambda xp, *arrays: _implicit_slope(kernel, *arrays),
        operands="arrays",
        backward=_no_second_derivative,
        dtypes=SAMPLED_FLOATS,
        shape=like_input,
        batch=over_leading_dims,
    )


# How a draw moves with a parameter while its quantile stays fixed.
_gamma_slope = _slope_primitive("gamma_slope", _native.gamma_slope)
_beta_slope = _slope_primitive("beta_slope", _native.beta_slope)


def _narrowed(draws: Array, dtype: DType, high: float) -> Array:
    """`draws` in `dtype`, and kept off zero so that their logarithms are finite."""
    return cpu.cast(np.minimum(np.maximum(draws, float_limits(dtype).tiny), high)[...], dtype.numpy)


def _draw_gamma(xp: Any, concentration: Array, dtype: DType, generator: Generator) -> Array:
    return _narrowed(_native.random_gamma(generator._state, _doubles(concentration)), dtype, np.inf)


_gamma = _sampler(
    "standard_gamma",
    forward=_draw_gamma,
    d_concentration=lambda grad, concentration, result: grad * _gamma_slope(concentration, result),
)


@public
def _standard_gamma(input: Tensor, generator: Generator | None = None) -> Tensor:
    """Return Gamma draws of rate 1, which can be differentiated by the concentrations in `input`."""
    return _gamma(input, input.dtype, generator_or_default("_standard_gamma", generator))


def _draw_dirichlet(xp: Any, concentration: Array, dtype: DType, generator: Generator) -> Array:
    parts = np.maximum(_native.random_gamma(generator._state, _doubles(concentration)), sys.float_info.min)
    return _narrowed(parts / parts.sum(-1, keepdims=True), dtype, 1 - float_limits(dtype).eps / 2)


def _dirichlet_gradient(grad: Tensor, concentration: Tensor, result: Tensor) -> Tensor:
    # Each share is a Beta draw against the rest, which give way to it in proportion to their sizes.
    others = concentration.sum(-1, keepdim=True) - concentration
    slope = _beta_slope(concentration, others, result) / (1 - result)
    return slope * (grad - (grad * result).sum(-1, keepdim=True))


_dirichlet = _sampler("dirichlet", forward=_draw_dirichlet, d_concentration=_dirichlet_gradient)


@public
def _sample_dirichlet(input: Tensor, generator: Generator | None = None) -> Tensor:
    """Return Dirichlet draws along the last dimension, which can be differentiated by the concentrations in `input`."""
    if not input.ndim:
        raise RuntimeError("_sample_dirichlet: the concentrations need at least one dimension, but have none.")
    return _dirichlet(input, input.dtype, generator_or_default("_sample_dirichlet", generator))


@public(into=FUNCTIONAL)
def gumbel_softmax(logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1) -> Tensor:
    """Return a soft one-hot draw from the categories along `dim`, which can be differentiated by `logits`.

    A lower temperature `tau` makes it sharper. With `hard` it is exactly one-hot, and has the soft draw's gradient.
    `eps` has no effect, as in PyTorch.
    """
    if eps != 1e-10:
        warn("gumbel_softmax: eps is deprecated and has no effect. Leave it out.")
    waits = EXPONENTIAL.new("gumbel_softmax", logits._kind, logits._shape, None, None, 1.0)
    soft = ((logits - waits.log()) / tau).softmax(dim)
    if not hard:
        return soft
    winners = soft.new_zeros(soft._shape).scatter(dim, soft.argmax(dim, keepdim=True), 1.0)
    return winners + (soft - soft.detach())
