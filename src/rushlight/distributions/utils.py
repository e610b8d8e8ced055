"""The helpers that distributions share, under the module name by which other libraries import them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from numbers import Number
from typing import Any, Generic, Self, TypeVar, overload

import rushlight as rl
from rushlight import Tensor

Owner = TypeVar("Owner")
Value = TypeVar("Value")

euler_constant = 0.5772156649015329

__all__ = [
    "broadcast_all",
    "clamp_probs",
    "lazy_property",
    "logits_to_probs",
    "probs_to_logits",
    "tril_matrix_to_vec",
    "vec_to_tril_matrix",
]


def broadcast_all(*values: Any) -> tuple[Tensor, ...]:
    """Return tensors of one shape, given tensors and numbers.

    Numbers take the dtype and device of the first tensor, unless that would cut off a fraction.
    """
    shape, alike = None, True
    for value in values:
        if not isinstance(value, Tensor):
            return tuple(rl.broadcast_tensors(*_as_tensors(values)))
        if shape is None:
            shape = value.shape
        elif value.shape != shape:
            alike = False
    return values if alike else tuple(rl.broadcast_tensors(*values))


def _as_tensors(values: Sequence[Any]) -> list[Tensor]:
    model = next((value for value in values if isinstance(value, Tensor)), None)
    tensors = []
    for value in values:
        if isinstance(value, Tensor) or hasattr(value, "__torch_function__"):
            tensors.append(value)
        elif not isinstance(value, (float, int, Number)):
            raise ValueError(
                f"broadcast_all: parameters must be tensors or numbers, but one is a {type(value).__name__}. "
                "Convert it with rushlight.tensor()."
            )
        elif model is None:
            tensors.append(rl.tensor(value, dtype=rl.get_default_dtype()))
        else:
            fits = model.is_floating_point() or not isinstance(value, float) or value.is_integer()
            tensors.append(rl.tensor(value, dtype=model.dtype if fits else None, device=model.device))
    return tensors


def _standard_normal(shape: Sequence[int], dtype: rl.dtype, device: Any) -> Tensor:
    return rl.randn(shape, dtype=dtype, device=device)


def _sum_rightmost(value: Tensor, dim: int) -> Tensor:
    """Sum over the last `dim` dimensions."""
    return value.sum(tuple(range(-dim, 0))) if dim else value


def clamp_probs(probs: Tensor) -> Tensor:
    """Move probabilities one machine epsilon away from 0 and 1, so that their logarithms are finite."""
    margin = rl.finfo(probs.dtype).eps
    return probs.clamp(margin, 1 - margin)


def logits_to_probs(logits: Tensor, is_binary: bool = False) -> Tensor:
    """Return probabilities from log-odds (binary), or from log-weights along the last dimension."""
    return logits.sigmoid() if is_binary else logits.softmax(-1)


def probs_to_logits(probs: Tensor, is_binary: bool = False) -> Tensor:
    """Return finite log-odds (binary) or log-probabilities."""
    inside = clamp_probs(probs)
    return inside.log() - (-inside).log1p() if is_binary else inside.log()


class lazy_property(Generic[Owner, Value]):
    """An attribute that is computed when first read, and then kept on the instance.

    Gradients are always on while it is computed: the value outlives the `no_grad` block that first asked for it.
    """

    def __init__(self, wrapped: Callable[[Owner], Value]) -> None:
        self.wrapped = wrapped
        self.__name__ = wrapped.__name__
        self.__doc__ = wrapped.__doc__

    @overload
    def __get__(self, instance: None, obj_type: Any = None) -> Self: ...
    @overload
    def __get__(self, instance: Owner, obj_type: Any = None) -> Value: ...
    def __get__(self, instance: Any, obj_type: Any = None) -> Any:
        if instance is None:
            return self
        if rl.is_grad_enabled():
            value = self.wrapped(instance)
        else:
            with rl.enable_grad():
                value = self.wrapped(instance)
        setattr(instance, self.__name__, value)
        return value


def tril_matrix_to_vec(mat: Tensor, diag: int = 0) -> Tensor:
    """Return the entries on and below diagonal `diag` of each square matrix, row by row."""
    size = mat.shape[-1]
    if not -size <= diag < size:
        raise ValueError(f"tril_matrix_to_vec: a matrix of size {size} has no diagonal {diag}.")
    return mat.flatten(-2).index_select(-1, _lower_positions(size, diag, mat.device))


def vec_to_tril_matrix(vec: Tensor, diag: int = 0) -> Tensor:
    """Undo `tril_matrix_to_vec`, with zeros above diagonal `diag`."""
    *batch, length = vec.shape
    size = _matrix_size(length, diag)
    flat = vec.new_zeros((*batch, size * size))
    return flat.index_copy(-1, _lower_positions(size, diag, vec.device), vec).reshape(*batch, size, size)


def _matrix_size(length: int, diag: int) -> int:
    """Return the size of the square matrix that has `length` entries on and below diagonal `diag`."""
    size, count = max(diag, -diag), max(diag, 0) ** 2
    while count < length:
        size += 1
        count += size + diag if diag <= 0 else size + min(diag, size - 1)
    if count != length:
        raise ValueError(f"No square matrix has exactly {length} entries on and below diagonal {diag}.")
    return size


def _lower_positions(size: int, diag: int, device: Any) -> Tensor:
    rows, columns = rl.tril_indices(size, size, diag, device=device)
    return rows * size + columns
