"""Ways to fill a weight in place. None records a graph, and each draws the numbers that PyTorch draws."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor

_UNIT_GAIN = ("linear", "sigmoid", *(f"conv{kind}{n}d" for kind in ("", "_transpose") for n in (1, 2, 3)))
_GAINS: dict[str, float] = {**dict.fromkeys(_UNIT_GAIN, 1), "tanh": 5 / 3, "relu": math.sqrt(2), "selu": 3 / 4}


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """Return the factor by which weights should grow to make up for `nonlinearity`; `param` is a leaky slope."""
    if nonlinearity in _GAINS:
        return _GAINS[nonlinearity]
    if nonlinearity != "leaky_relu":
        raise ValueError(f"Unsupported nonlinearity {nonlinearity}. Choose from {', '.join(_GAINS)} and leaky_relu.")
    slope = 0.01 if param is None else param
    if isinstance(slope, bool) or not isinstance(slope, int | float):
        raise ValueError(f"calculate_gain: the negative slope must be a number, not {slope!r}.")
    return math.sqrt(2 / (1 + slope**2))


# Other libraries replace the public functions of this module, so these must not call one another.
def _no_grad_uniform_(tensor: Tensor, a: float, b: float, generator: rl.Generator | None = None) -> Tensor:
    with rl.no_grad():
        return tensor.uniform_(a, b, generator=generator)


def _no_grad_normal_(tensor: Tensor, mean: float, std: float, generator: rl.Generator | None = None) -> Tensor:
    with rl.no_grad():
        return tensor.normal_(mean, std, generator=generator)


def _no_grad_fill_(tensor: Tensor, val: float) -> Tensor:
    with rl.no_grad():
        return tensor.fill_(val)


def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: rl.Generator | None = None) -> Tensor:
    """Fill `tensor` uniformly from `[a, b)`."""
    return _no_grad_uniform_(tensor, a, b, generator)


def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: rl.Generator | None = None) -> Tensor:
    """Fill `tensor` from a normal distribution."""
    return _no_grad_normal_(tensor, mean, std, generator)


def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: rl.Generator | None = None,
) -> Tensor:
    """Fill `tensor` from a normal distribution cut to `[a, b]`. The bounds are values, not standard deviations."""
    if tensor.is_meta:
        return tensor
    if not a <= b:
        raise RuntimeError(f"trunc_normal_: the interval [{a}, {b}] is empty. Pass a <= b.")
    if not a - 2 * std <= mean <= b + 2 * std:
        warnings.warn(f"trunc_normal_: mean is more than 2 std from [a, b] = [{a}, {b}]; is that meant?", stacklevel=2)

    def propose_normal() -> tuple[Tensor, Tensor]:
        draws = rl.empty_like(tensor).normal_(mean, std, generator=generator)
        return draws, (draws < a) | (draws > b)

    def propose_uniform() -> tuple[Tensor, Tensor]:
        draws = rl.empty_like(tensor).uniform_(a, b, generator=generator)
        highest = (min(max(mean, a), b) - mean) / std
        log_acceptance = ((draws - mean) / std).square() * -0.5 + 0.5 * highest**2
        return draws, rl.empty_like(tensor).uniform_(generator=generator).log() > log_acceptance

    # Normal proposals are wasted on an interval that holds little of the mass.
    mass = (math.erf((b - mean) / std / math.sqrt(2)) - math.erf((a - mean) / std / math.sqrt(2))) / 2
    propose = propose_normal if mass > 0.3 else propose_uniform
    values, missing = propose()
    while missing.any():
        draws, rejected = propose()
        values, missing = rl.where(missing, draws, values), missing & rejected
    with rl.no_grad():
        return tensor.copy_(values)


def constant_(tensor: Tensor, val: float) -> Tensor:
    """Fill `tensor` with `val`."""
    return _no_grad_fill_(tensor, val)


def ones_(tensor: Tensor) -> Tensor:
    """Fill `tensor` with ones."""
    return _no_grad_fill_(tensor, 1)


def zeros_(tensor: Tensor) -> Tensor:
    """Fill `tensor` with zeros."""
    return _no_grad_fill_(tensor, 0)


def _require_dims(name: str, tensor: Tensor, allowed: bool, wanted: str) -> None:
    if not allowed:
        raise ValueError(f"{name}: needs a tensor of {wanted} dimensions, but got shape {tuple(tensor.shape)}.")


def eye_(tensor: Tensor) -> Tensor:
    """Fill a matrix with the identity, so that a linear layer passes its inputs through."""
    _require_dims("eye_", tensor, tensor.dim() == 2, "2")
    with rl.no_grad():
        tensor.zero_().diagonal().fill_(1)
    return tensor


def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    """Fill a convolution's weight so that each of its groups passes its input channels through."""
    _require_dims("dirac_", tensor, 3 <= tensor.dim() <= 5, "3, 4 or 5")
    if tensor.shape[0] % groups:
        raise ValueError(f"dirac_: {tensor.shape[0]} output channels must be divisible by groups={groups}.")
    with rl.no_grad():
        centres = tensor.zero_()[(..., *(size // 2 for size in tensor.shape[2:]))]
        for group in centres.chunk(groups):
            group.diagonal().fill_(1)
    return tensor


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    _require_dims("Fan in and fan out", tensor, tensor.dim() >= 2, "2 or more")
    outputs, inputs, *kernel = tensor.shape
    return inputs * math.prod(kernel), outputs * math.prod(kernel)


def _calculate_correct_fan(tensor: Tensor, mode: str) -> int:
    modes = ("fan_in", "fan_out")
    if mode.lower() not in modes:
        raise ValueError(f"Mode {mode} not supported. Pass 'fan_in' or 'fan_out'.")
    return _calculate_fan_in_and_fan_out(tensor)[modes.index(mode.lower())]


def _xavier_std(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2 / sum(_calculate_fan_in_and_fan_out(tensor)))


def xavier_uniform_(tensor: Tensor, gain: float = 1.0, generator: rl.Generator | None = None) -> Tensor:
    """Fill `tensor` uniformly, with variance `2 * gain**2 / (fan_in + fan_out)`."""
    bound = math.sqrt(3) * _xavier_std(tensor, gain)
    return _no_grad_uniform_(tensor, -bound, bound, generator)


def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: rl.Generator | None = None) -> Tensor:
    """Fill `tensor` normally, with variance `2 * gain**2 / (fan_in + fan_out)`."""
    return _no_grad_normal_(tensor, 0.0, _xavier_std(tensor, gain), generator)


def _kaiming_std(tensor: Tensor, slope: float, mode: str, nonlinearity: str) -> float:
    if tensor.numel() == 0:
        warnings.warn("Initializing zero-element tensors is a no-op", stacklevel=3)
        return 1.0
    return calculate_gain(nonlinearity, slope) / math.sqrt(_calculate_correct_fan(tensor, mode))


def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: rl.Generator | None = None,
) -> Tensor:
    """Fill `tensor` uniformly, with variance `calculate_gain(nonlinearity, a)**2 / fan`."""
    bound = math.sqrt(3) * _kaiming_std(tensor, a, mode, nonlinearity)
    return _no_grad_uniform_(tensor, -bound, bound, generator)


def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: rl.Generator | None = None,
) -> Tensor:
    """Fill `tensor` normally, with variance `calculate_gain(nonlinearity, a)**2 / fan`."""
    return _no_grad_normal_(tensor, 0.0, _kaiming_std(tensor, a, mode, nonlinearity), generator)


def orthogonal_(tensor: Tensor, gain: float = 1, generator: rl.Generator | None = None) -> Tensor:
    """Fill `tensor`, flattened after its first dimension, with random orthonormal rows or columns times `gain`."""
    _require_dims("orthogonal_", tensor, tensor.dim() >= 2, "2 or more")
    if tensor.numel() == 0 or tensor.is_meta:
        return tensor
    with rl.no_grad():
        noise = tensor.new_empty((len(tensor), tensor.numel() // len(tensor))).normal_(generator=generator)
        wide = noise.shape[0] < noise.shape[1]
        basis, triangle = rl.linalg.qr(noise.t() if wide else noise)
        # QR picks its signs by convention; undoing that makes every orthogonal matrix equally likely.
        basis = basis * triangle.diagonal().sign() * gain
        return tensor.copy_((basis.t() if wide else basis).reshape(tensor.shape))


def sparse_(tensor: Tensor, sparsity: float, std: float = 0.01, generator: rl.Generator | None = None) -> Tensor:
    """Fill a matrix normally, then zero the share `sparsity` of each column."""
    _require_dims("sparse_", tensor, tensor.dim() == 2, "2")
    height, width = tensor.shape
    _no_grad_normal_(tensor, 0.0, std, generator)
    with rl.no_grad():
        for column in range(width):
            tensor[rl.randperm(height, generator=generator)[: math.ceil(sparsity * height)], column] = 0
    return tensor


def _old_spelling(fill: Any) -> Callable[..., Tensor]:
    def warn_and_fill(*args: Any, **kwargs: Any) -> Tensor:
        name = fill.__name__
        warnings.warn(f"nn.init.{name[:-1]} is deprecated; call nn.init.{name}.", FutureWarning, stacklevel=2)
        return fill(*args, **kwargs)

    warn_and_fill.__doc__ = f"The deprecated name of `{fill.__name__}`."
    return warn_and_fill


uniform, normal, constant, eye, dirac = map(_old_spelling, (uniform_, normal_, constant_, eye_, dirac_))
xavier_uniform, xavier_normal = map(_old_spelling, (xavier_uniform_, xavier_normal_))
kaiming_uniform, kaiming_normal = map(_old_spelling, (kaiming_uniform_, kaiming_normal_))
orthogonal, sparse = map(_old_spelling, (orthogonal_, sparse_))
