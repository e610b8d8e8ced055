"""Gradient clipping. `foreach` picks among PyTorch's implementations, so it has no effect here."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.objects.clipping import go_together, joint_norm, scale_down_


def _listed(tensors: Tensor | Iterable[Tensor]) -> list[Tensor]:
    return [tensors] if isinstance(tensors, Tensor) else list(tensors)


def _grads_of(parameters: Tensor | Iterable[Tensor]) -> list[Tensor]:
    return [grad for parameter in _listed(parameters) if (grad := parameter.grad) is not None]


def get_total_norm(
    tensors: Tensor | Iterable[Tensor],
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """Return the norm of all the tensors' elements, taken as one vector."""
    tensors, order = _listed(tensors), float(norm_type)
    if not tensors:
        return rl.tensor(0.0)
    with rl.no_grad():
        if order == 2 and go_together(joint_norm, tensors):
            total = joint_norm(*tensors)
        else:
            device, norms = tensors[0].device, [tensor.norm(order) for tensor in tensors]
            total = rl.stack([norm if norm.device is device else norm.to(device) for norm in norms]).norm(order)
    if error_if_nonfinite and not total.isfinite():
        raise RuntimeError(
            f"The total norm of order {order} is non-finite ({total.item()}), so it cannot be clipped. "
            "Find the op that made it with autograd.detect_anomaly(), or pass error_if_nonfinite=False."
        )
    return total


def _scale_down(grads: list[Tensor], max_norm: float, total_norm: Tensor) -> None:
    with rl.no_grad():
        if go_together(scale_down_, [total_norm, *grads]) and not total_norm.ndim:
            scale_down_(total_norm, float(max_norm), *grads)
            return
        factor = (float(max_norm) / (total_norm + 1e-6)).clamp(max=1.0)
        for grad in grads:
            grad.mul_(factor)


def clip_grads_with_norm_(
    parameters: Tensor | Iterable[Tensor], max_norm: float, total_norm: Tensor, foreach: bool | None = None
) -> None:
    """Scale down gradients whose norm is `total_norm`, so that it is at most `max_norm`."""
    _scale_down(_grads_of(parameters), max_norm, total_norm)


def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """Scale the gradients down together until their joint norm is at most `max_norm`. Return the norm before."""
    listed = _listed(parameters)
    if not listed and isinstance(parameters, Iterator):
        warnings.warn("clip_grad_norm_: `parameters` is an empty generator; was it used up already?", stacklevel=2)
    grads = _grads_of(listed)
    total = get_total_norm(grads, norm_type, error_if_nonfinite)
    _scale_down(grads, max_norm, total)
    return total


def clip_grad_norm(*args: Any, **kwargs: Any) -> Tensor:
    """The deprecated name of `clip_grad_norm_`."""
    warnings.warn("clip_grad_norm is deprecated; call clip_grad_norm_.", FutureWarning, stacklevel=2)
    return clip_grad_norm_(*args, **kwargs)


def clip_grad_value_(parameters: Tensor | Iterable[Tensor], clip_value: float, foreach: bool | None = None) -> None:
    """Clamp each element of the gradients to `[-clip_value, clip_value]`."""
    with rl.no_grad():
        for grad in _grads_of(parameters):
            grad.clamp_(-float(clip_value), float(clip_value))
