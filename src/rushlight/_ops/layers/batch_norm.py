"""Norms that can keep running statistics: batch and instance norm."""

from __future__ import annotations

import math
from collections.abc import Sequence

from rushlight._base import dtypes
from rushlight._base.state import current
from rushlight._core.arguments import check_dtype
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Mutation
from rushlight._dispatch.fused import (
    Fused,
    fusable,
    narrowed,
    pull_back,
    serves,
    serves_backward,
    widened,
)
from rushlight._dispatch.primitive import WRITE, is_recording, like_input
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._ops.layers.normalization import (
    Normalized,
    check_parameters,
    in_format_of,
    norm_shapes,
    normalize_groups,
    run_norm,
    scale_and_shift,
)


def _statistics(input: Tensor) -> tuple[Tensor, Tensor]:
    dims = (0, *range(2, input.ndim))
    mean = input.mean(dims, keepdim=True)
    return mean.flatten(), (input - mean).square().mean(dims)


def _frozen_twin(
    input: Tensor, weight: Tensor | None, bias: Tensor | None, mean: Tensor, variance: Tensor, eps: float
) -> Tensor:
    trailing, rstd = input.ndim - 2, (variance + eps).rsqrt()
    centered = scale_and_shift(input, None, -mean, trailing)
    return scale_and_shift(centered, rstd if weight is None else rstd * weight, bias, trailing)


def _twin(input: Tensor, weight: Tensor | None, bias: Tensor | None, eps: float) -> Normalized:
    mean, variance = _statistics(input)
    return _frozen_twin(input, weight, bias, mean, variance, eps), mean.detach(), variance.detach()


def _backward(
    grad: Tensor,
    needs: Sequence[bool],
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float,
    extras: tuple[Tensor, Tensor],
) -> Sequence[Tensor | None]:
    if serves_backward(_gradients, grad):
        return _gradients(grad, input, weight, *extras, needs[0], eps, True)
    return pull_back(lambda *args: _twin(*args)[0], grad, needs, input, weight, bias, eps)


def _frozen_backward(
    grad: Tensor,
    needs: Sequence[bool],
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    mean: Tensor,
    variance: Tensor,
    eps: float,
) -> Sequence[Tensor | None]:
    if serves_backward(_gradients, grad) and not (needs[3] or needs[4]):
        return _gradients(grad, input, weight, mean, variance, needs[0], eps, False)
    return pull_back(_frozen_twin, grad, needs, input, weight, bias, mean, variance, eps)


_gradients = Fused(
    "native_batch_norm_backward",
    "grad input weight mean spread wants_input eps training",
    operands="grad input weight? mean spread",
    shape=lambda grad, input, *rest: norm_shapes(input, input.shape[1:2], rest[3]),
)
_fused = Fused(
    "native_batch_norm",
    "input weight bias eps",
    backward=_backward,
    auxiliary=True,
    operands="input weight? bias?",
    shape=lambda input, *_: norm_shapes(input, input.shape[1:2]),
)
_fused_frozen = Fused(
    "frozen_batch_norm",
    "input weight bias mean variance eps",
    backward=_frozen_backward,
    operands="input weight? bias? mean variance",
    shape=like_input,
)


class _Blend(Mutation):
    family = WRITE


_blend = _Blend(
    "track_statistic",
    forward=lambda xp, running, kept, new, taken: xp.add(running * kept, new * taken, out=running),
    writes=lambda running, *rest: (running,),
    operands="running new",
)


def _track(means: Tensor, variances: Tensor, mean: Tensor, variance: Tensor, momentum: float, count: int) -> None:
    """Move the running statistics towards a mean and a biased variance of `count` values."""
    kept, unbiased = 1 - momentum, momentum * (count / (count - 1) if count > 1 else math.nan)
    if serves(_blend, means, variances, mean) and not isinstance(momentum, Tensor):
        _blend(means, float(kept), mean, float(momentum))
        _blend(variances, float(kept), variance, float(unbiased))
    else:
        means.copy_(kept * widened(means) + momentum * mean)
        variances.copy_(kept * widened(variances) + unbiased * variance)


def _check_statistics(op: str, input: Tensor, means: Tensor | None, variances: Tensor | None, needed: bool) -> None:
    if input._ndim < 2 and input._numel:
        raise RuntimeError(f"{op}: input of shape {tuple(input.shape)} must be (batch, channels, ...).")
    if means is None or variances is None:
        if needed:
            raise RuntimeError(f"{op}: running_mean and running_var must be defined in evaluation mode. Pass both.")
        if means is not variances:
            raise ValueError(f"{op}: got only one of running_mean and running_var. Pass both, or neither.")
        return
    check_parameters(op, input, input._shape[1:2] or (0,), running_mean=means, running_var=variances)
    if not needed and is_recording(current.state, (means, variances)):
        raise RuntimeError(f"{op}: running statistics are updated in place, so they cannot require grad. Detach them.")


def _batch_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    means: Tensor | None,
    variances: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
) -> tuple[Tensor, Tensor | None, Tensor | None]:
    """The result and, in training, the batch's mean and biased variance."""
    _check_statistics("batch_norm", input, means, variances, not training)
    check_parameters("batch_norm", input, input._shape[1:2], weight=weight, bias=bias)
    fused = fusable(input, weight, bias, means, variances)
    if not fused:
        check_dtype("batch_norm", input.dtype, dtypes.REAL_FLOATS)
    mean = variance = None
    if not input._numel:
        result = scale_and_shift(input.clone(), weight, bias, input.ndim - 2)
    elif training:
        result, mean, variance = run_norm(_fused, _twin, input, (weight, bias), float(eps))
        if means is not None and variances is not None:
            _track(means, variances, mean, variance, momentum, input._numel // input._shape[1])
    elif means is not None and variances is not None:
        frozen = [widened(means), widened(variances)]
        if is_recording(current.state, (input, weight, bias)):
            # A step of training may move them before this call's backward pass.
            frozen = [each.clone() for each in frozen]
        result = run_norm(_fused_frozen, _frozen_twin, input, (weight, bias, *frozen), float(eps))
    return narrowed(result if fused else in_format_of(input, result), input), mean, variance


@public(name="batch_norm", into=FUNCTIONAL)
def functional_batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Bring each channel of `(batch, channels, ...)` to mean 0 and variance 1; then scale and shift it.

    Args:
        training: Use the batch's own statistics, and move the running ones, if given, towards them. Otherwise use the
            running ones.
        momentum: The share of the way that they move.
        eps: Added to the variance.
    """
    shape = input._shape
    if training and len(shape) > 1 and shape[0] == 1 and math.prod(shape[2:]) == 1:
        raise ValueError(
            f"batch_norm: Expected more than 1 value per channel when training, got input size {input.shape}. "
            "Use larger batches, drop a last batch of one, or call `.eval()`."
        )
    if eps < 0 or (training and eps == 0):
        raise ValueError(f"batch_norm: eps must be {'positive' if training else 'non-negative'}, but is {eps}.")
    return _batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps)[0]


@public
def batch_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Tensor:
    """See `nn.functional.batch_norm`. `cudnn_enabled` chooses a kernel in PyTorch, and has no effect here."""
    return _batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps)[0]


@public(out=True)
def native_batch_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
) -> tuple[Tensor, Tensor, Tensor]:
    """Return `batch_norm`, and the batch's mean and reciprocal standard deviation. Out of training those are empty."""
    result, mean, variance = _batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps)
    like = input if weight is None else weight
    if mean is None or variance is None:
        return result, like.new_empty(0), like.new_empty(0)
    return result, narrowed(mean, like), narrowed((variance + eps).rsqrt(), like)


@public
def batch_norm_update_stats(
    input: Tensor, running_mean: Tensor | None, running_var: Tensor | None, momentum: float
) -> tuple[Tensor, Tensor]:
    """Return each channel's mean and biased variance, and move the running statistics towards them."""
    _check_statistics("batch_norm_update_stats", input, running_mean, running_var, False)
    mean, variance = _statistics(widened(input.detach()))
    if running_mean is not None and running_var is not None:
        _track(running_mean, running_var, mean, variance, momentum, len(input) * math.prod(input.shape[2:]))
    return narrowed(mean, input), narrowed(variance, input)


@public
def instance_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    use_input_stats: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Tensor:
    """See `nn.functional.instance_norm`. `cudnn_enabled` chooses a kernel in PyTorch, and has no effect here."""
    _check_statistics("instance_norm", input, running_mean, running_var, not use_input_stats)
    if not use_input_stats or not input._numel:
        return _batch_norm(input, weight, bias, running_mean, running_var, use_input_stats, momentum, eps)[0]
    result, mean, _ = normalize_groups("instance_norm", input, input._shape[1], weight, bias, eps)
    if running_mean is not None and running_var is not None:
        planes = widened(input.detach()).reshape(*mean.shape, -1)
        variance = (planes - mean[..., None]).square().mean((0, 2))
        _track(running_mean, running_var, mean.mean(0), variance, momentum, planes.shape[2])
    return result if result.is_contiguous() else result.contiguous()


@public(name="instance_norm", into=FUNCTIONAL)
def functional_instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """Like `batch_norm`, with statistics from each sample alone. The running ones follow their mean over the batch."""
    if use_input_stats and math.prod(input._shape[2:]) == 1:
        raise ValueError(
            f"instance_norm: Expected more than 1 spatial element when training, got input size {input.shape}. "
            "Pass (batch, channels, ...) with larger planes."
        )
    return instance_norm(input, weight, bias, running_mean, running_var, use_input_stats, momentum, eps, False)
