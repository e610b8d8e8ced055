"""Every tensor is dense. The names that would make or read another kind exist in order to say so."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from rushlight._base import dtypes
from rushlight._base.dtypes import DType
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import EXPORTS, METHODS, TORCH, method, public

_INSTEAD = {
    "quantized": "Use a floating tensor, or an integer one with its scale beside it.",
    "nested": "Pad to one shape, as with `nn.utils.rnn.pad_sequence`, and keep a mask.",
    "MKL-DNN": "Use the tensor as it is.",
}


def refusal(name: str, family: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{name}: rushlight has no {family} tensors. {_INSTEAD[family]}")

    refuse.__doc__ = f"Raise `NotImplementedError`: there are no {family} tensors."
    vars(refuse)["_absent"] = True
    return refuse


_REFUSED = {
    ("quantized", TORCH): ["quantize_per_tensor", "quantize_per_tensor_dynamic", "quantize_per_channel"],
    ("quantized", METHODS): ["int_repr", "qscheme", "q_scale", "q_zero_point"],
    ("nested", METHODS): ["to_padded_tensor"],
    ("MKL-DNN", METHODS): ["to_mkldnn"],
}
for (_family, _namespace), _names in _REFUSED.items():
    for _name in _names:
        public(name=_name, into=_namespace)(refusal(_name, _family))


class _QuantizedDType:
    """Arguments are evaluated before the call that refuses them, so these must exist."""

    def __init__(self, name: str) -> None:
        self._name, self._absent = name, True

    def __repr__(self) -> str:
        return f"torch.{self._name} (quantized tensors are not supported)"


EXPORTS[TORCH].update({name: _QuantizedDType(name) for name in ("qint8", "quint8", "qint32", "quint4x2", "quint2x4")})


@method
def to_dense(self: Tensor, dtype: DType | None = None, *, masked_grad: bool | None = None) -> Tensor:
    """Return this tensor as a strided one. Unless `masked_grad` is False, only stored values get a gradient."""
    return self if dtype is None else self.to(dtype)


@method
def values(self: Tensor) -> Tensor:
    """Return the values that a sparse or nested tensor stores, without a copy. One in COO must be coalesced."""
    raise RuntimeError(f"values: expected a sparse or nested tensor, but got {self.layout}. Use the tensor itself.")


@method
def dense_dim(self: Tensor) -> int:
    """Return how many of the last dimensions are stored whole."""
    return self.ndim


@method
def sparse_dim(self: Tensor) -> int:
    """Return how many dimensions the indices of a sparse tensor cover, or 0 for a strided one."""
    return 0


@public(method=True)
def dequantize(input: Tensor) -> Tensor:
    """Return the tensor as float32."""
    return input.to(dtypes.float32)
