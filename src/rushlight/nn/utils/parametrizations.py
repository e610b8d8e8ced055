"""Ready-made parametrizations: weight norm, spectral norm and orthogonality."""

from __future__ import annotations

from functools import partial
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn.modules.module import Module
from rushlight.nn.utils.parametrize import register_parametrization
from rushlight.nn.utils.spectral_norm import as_matrix, iterate, output_dim, random_singular_vectors, top_singular_value
from rushlight.nn.utils.weight_norm import norm_except_dim, with_norm


def _tensor_named(module: Module, name: str) -> Tensor:
    if not isinstance(tensor := getattr(module, name, None), Tensor):
        raise ValueError(f"{module._get_name()} has no parameter or buffer named '{name}'.")
    return tensor


class _WeightNorm(Module):
    def __init__(self, dim: int | None = 0) -> None:
        super().__init__()
        self.dim = -1 if dim is None else dim

    def forward(self, weight_g: Tensor, weight_v: Tensor) -> Tensor:
        return with_norm(weight_v, weight_g, self.dim)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return norm_except_dim(weight, self.dim), weight


def _rename_hook_form(name: str, state_dict: dict[str, Any], prefix: str, *_: Any) -> None:
    for number, key in enumerate((f"{prefix}{name}_g", f"{prefix}{name}_v")):
        if key in state_dict:
            state_dict[f"{prefix}parametrizations.{name}.original{number}"] = state_dict.pop(key)


def weight_norm(module: Module, name: str = "weight", dim: int | None = 0) -> Module:
    """Train a weight's length, for each slice along `dim`, apart from its direction.

    The module also loads state dicts saved under the older `nn.utils.weight_norm`.
    """
    register_parametrization(module, name, _WeightNorm(dim), unsafe=True)
    module._register_load_state_dict_pre_hook(partial(_rename_hook_form, name))
    return module


class _SpectralNorm(Module):
    def __init__(self, weight: Tensor, n_power_iterations: int = 1, dim: int = 0, eps: float = 1e-12) -> None:
        super().__init__()
        self.n_power_iterations, self.dim, self.eps = n_power_iterations, dim, eps
        if weight.dim() > 1:
            matrix = as_matrix(weight, dim)
            for name, vector in zip(("_u", "_v"), random_singular_vectors(matrix, n_power_iterations, eps)):
                self.register_buffer(name, vector)
            iterate(matrix, self._u, self._v, 15, eps)  # a head start, of the length that gives PyTorch's numbers

    def forward(self, weight: Tensor) -> Tensor:
        if weight.dim() == 1:
            return F.normalize(weight, dim=0, eps=self.eps)
        matrix = as_matrix(weight, self.dim)
        if self.training:
            iterate(matrix, self._u, self._v, self.n_power_iterations, self.eps)
        return weight / top_singular_value(matrix, self._u, self._v)

    def right_inverse(self, value: Tensor) -> Tensor:
        return value


def spectral_norm(
    module: Module, name: str = "weight", n_power_iterations: int = 1, eps: float = 1e-12, dim: int | None = None
) -> Module:
    """Keep a weight's largest singular value at 1, refining its estimate on each access in training."""
    norm = _SpectralNorm(_tensor_named(module, name), n_power_iterations, output_dim(module, dim), eps)
    return register_parametrization(module, name, norm)


def _identity_like(matrix: Tensor) -> Tensor:
    return rl.eye(*matrix.shape[-2:], dtype=matrix.dtype, device=matrix.device).expand_as(matrix)


class _Orthogonal(Module):
    """Maps the lower triangle of a tall matrix to one with orthonormal columns, then rotates that by `base`."""

    def __init__(self, weight: Tensor, orthogonal_map: str, use_trivialization: bool) -> None:
        super().__init__()
        self.shape, self.orthogonal_map = weight.shape, orthogonal_map
        if use_trivialization:
            self.register_buffer("base", None)

    def _upright(self, matrix: Tensor) -> Tensor:
        """Transpose if the weight is wide; doing so twice restores it."""
        return matrix.mT if self.shape[-2] < self.shape[-1] else matrix

    def forward(self, free: Tensor) -> Tensor:
        free = self._upright(free)
        rows, columns = free.shape[-2:]
        if self.orthogonal_map == "householder":
            # The diagonal holds the columns' signs. Truncating it cuts off its gradient, so it stays at 1 or -1.
            reflectors, signs = free.tril(-1), free.diagonal(dim1=-2, dim2=-1).int()
            basis = rl.linalg.householder_product(reflectors, 2 / (reflectors.square().sum(-2) + 1)) * signs.unsqueeze(
                -2
            )
        else:
            lower = F.pad(free.tril(), (0, rows - columns))
            skew, eye = lower - lower.mH, _identity_like(lower)
            rotation = (
                rl.matrix_exp(skew)
                if self.orthogonal_map == "matrix_exp"
                else rl.linalg.solve(eye - skew / 2, eye + skew / 2)
            )
            basis = rotation[..., :columns]
        return self._upright(self.base @ basis if "base" in self._buffers else basis)

    def right_inverse(self, value: Tensor) -> Tensor:
        if value.shape != self.shape:
            raise ValueError(
                f"orthogonal: cannot assign shape {tuple(value.shape)} to a weight of {tuple(self.shape)}."
            )
        tall = self._upright(value)
        rows, columns = tall.shape[-2:]
        if "base" in self._buffers:
            if rows > columns:
                tall = rl.cat(
                    [tall, rl.randn(*tall.shape[:-1], rows - columns, dtype=tall.dtype, device=tall.device)], -1
                )
            basis, triangle = rl.linalg.qr(tall)
            self.base = basis * triangle.diagonal(dim1=-2, dim2=-1).sgn().unsqueeze(-2)
            return -_identity_like(value)  # which every map sends to the identity
        if self.orthogonal_map != "householder":
            raise NotImplementedError(f"orthogonal: assigning under {self.orthogonal_map} needs use_trivialization.")
        reflectors, scales = rl.geqrf(tall)
        signs = reflectors.diagonal(dim1=-2, dim2=-1)
        # A scale of zero skips a reflection that `forward` will apply, so that column's sign is flipped back.
        signs.copy_(rl.where(scales == 0, -signs.sign(), signs.sign()))
        return self._upright(reflectors)


def orthogonal(
    module: Module, name: str = "weight", orthogonal_map: str | None = None, *, use_trivialization: bool = True
) -> Module:
    """Keep a matrix, or each of a batch, orthogonal: orthonormal columns if it is tall, and rows if it is wide.

    Args:
        orthogonal_map: "matrix_exp" (the default if square or complex), "cayley" or "householder".
        use_trivialization: Parametrize around the starting matrix, kept in a buffer, rather than the identity.
    """
    weight = _tensor_named(module, name)
    if weight.dim() < 2:
        raise ValueError(
            f"orthogonal: '{name}' must be a matrix or a batch of them, not of shape {tuple(weight.shape)}."
        )
    maps = ("matrix_exp", "cayley") if weight.is_complex() else ("matrix_exp", "cayley", "householder")
    if orthogonal_map is None:
        orthogonal_map = maps[0 if weight.is_complex() or weight.shape[-2] == weight.shape[-1] else 2]
    if orthogonal_map not in maps:
        raise ValueError(
            f"orthogonal: for {weight.dtype}, orthogonal_map must be one of {maps}, not {orthogonal_map!r}."
        )
    return register_parametrization(module, name, _Orthogonal(weight, orthogonal_map, use_trivialization), unsafe=True)
