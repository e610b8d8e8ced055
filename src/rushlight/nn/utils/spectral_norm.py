"""Spectral normalization (Miyato et al., 2018) as a forward pre-hook: the older form, which checkpoints use."""

from __future__ import annotations

from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn.modules.module import Module
from rushlight.nn.utils._computed import ComputedTensor


def output_dim(module: Module, dim: int | None) -> int:
    """Return `dim`, or by default the dimension of the module's weight that counts its outputs."""
    return int(getattr(module, "transposed", False) is True) if dim is None else dim


def as_matrix(weight: Tensor, dim: int) -> Tensor:
    """Return the weight with a row for each index of `dim`."""
    return weight.movedim(dim, 0).reshape(weight.shape[dim], -1)


def random_singular_vectors(matrix: Tensor, iterations: int, eps: float) -> list[Tensor]:
    """Return random unit vectors from which to start the power method."""
    if iterations < 1:
        raise ValueError(f"spectral_norm: n_power_iterations must be positive, not {iterations}.")
    return [F.normalize(matrix.new_empty(size).normal_(), dim=0, eps=eps) for size in matrix.shape]


def iterate(matrix: Tensor, first: Tensor, second: Tensor, iterations: int, eps: float) -> None:
    """Move `first` and `second`, in place, towards the top left and right singular vectors."""
    with rl.no_grad():
        for _ in range(iterations):
            first.copy_(F.normalize(matrix @ second, dim=0, eps=eps))
            second.copy_(F.normalize(matrix.mH @ first, dim=0, eps=eps))


def top_singular_value(matrix: Tensor, left: Tensor, right: Tensor) -> Tensor:
    """Return the estimate of the largest singular value that these singular vectors give."""
    # The vectors are copied because a second forward pass, as in a GAN, updates them before backward has run.
    return rl.dot(left.conj().clone(), matrix @ right.clone())


class SpectralNorm(ComputedTensor):
    """Computes `<name>` by dividing `<name>_orig` by an estimate of its largest singular value."""

    def __init__(self, name: str = "weight", n_power_iterations: int = 1, dim: int = 0, eps: float = 1e-12) -> None:
        self.name, self.n_power_iterations, self.dim, self.eps = name, n_power_iterations, dim, eps

    def compute_weight(self, module: Module, do_power_iteration: bool) -> Tensor:
        """Return the normalized weight. With `do_power_iteration`, improve the singular vectors first."""
        original, left, right = (getattr(module, self.name + suffix) for suffix in ("_orig", "_u", "_v"))
        matrix = as_matrix(original, self.dim)
        if do_power_iteration:
            iterate(matrix.mH, right, left, self.n_power_iterations, self.eps)
        return original / top_singular_value(matrix, left, right)

    def __call__(self, module: Module, inputs: Any) -> None:
        setattr(module, self.name, self.compute_weight(module, module.training))

    def remove(self, module: Module) -> None:
        """Make the normalized weight a plain parameter of `module`, and delete what it was computed from."""
        self._freeze(module, self.compute_weight(module, False), "_orig", "_u", "_v")
        for key, hook in list(module._state_dict_hooks.items()):
            if isinstance(hook, SpectralNormStateDictHook) and hook.fn is self:
                del module._state_dict_hooks[key]


class SpectralNormStateDictHook:
    """Marks the layout of the state dict, without which PyTorch takes it for an obsolete one."""

    def __init__(self, fn: SpectralNorm) -> None:
        self.fn = fn

    def __call__(self, module: Module, state_dict: Any, prefix: str, local_metadata: dict[str, Any]) -> None:
        local_metadata.setdefault("spectral_norm", {})[f"{self.fn.name}.version"] = 1


class SpectralNormLoadStateDictPreHook:
    """Found in models that PyTorch pickled, where it converts an obsolete layout. Here that fails as missing keys."""

    def __call__(self, *arguments: Any) -> None:
        pass


def spectral_norm(
    module: Module, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> Module:
    """Keep a weight's largest singular value at 1, refining its estimate on each call in training."""
    hook = SpectralNorm(name, n_power_iterations, output_dim(module, dim), eps)
    weight = hook._take_over(module)
    module.register_parameter(f"{name}_orig", weight)
    for suffix, vector in zip(
        ("_u", "_v"), random_singular_vectors(as_matrix(weight, hook.dim), n_power_iterations, eps)
    ):
        module.register_buffer(name + suffix, vector)
    # Until the first call it shares the parameter's memory, so that initializing it still works.
    setattr(module, name, weight.data)
    module._register_state_dict_hook(SpectralNormStateDictHook(hook))
    return module


def remove_spectral_norm(module: Module, name: str = "weight") -> Module:
    """Undo `spectral_norm`, keeping the weight's present value."""
    SpectralNorm._detach(module, name).remove(module)
    return module
