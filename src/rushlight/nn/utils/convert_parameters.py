"""A model's parameters as one vector, and back."""

from __future__ import annotations

from collections.abc import Iterable

import rushlight as rl
from rushlight import Tensor


def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    """Return the parameters, flattened and concatenated."""
    return rl.cat([parameter.reshape(-1) for parameter in parameters])


def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """Make the parameters share the memory of consecutive stretches of `vec`."""
    if not isinstance(vec, Tensor):
        raise TypeError(f"vector_to_parameters: vec must be a Tensor, not {type(vec).__name__}.")
    parameters = list(parameters)
    sizes = [parameter.numel() for parameter in parameters]
    if vec.numel() < sum(sizes):
        raise RuntimeError(f"vector_to_parameters: vec has {vec.numel()} elements, but the parameters {sum(sizes)}.")
    for parameter, stretch in zip(parameters, vec.detach()[: sum(sizes)].split(sizes)):
        parameter.data = stretch.view(parameter.shape)
