"""What a dense tensor answers to the methods of other layouts."""

from __future__ import annotations

from typing import Any

from rushlight._base.dtypes import DType
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import method


def to_mkldnn(*args: Any, **kwargs: Any) -> Any:
    """Raise `NotImplementedError`: there are no MKL-DNN tensors."""
    raise NotImplementedError("to_mkldnn: rushlight has no MKL-DNN tensors. Use the tensor as it is.")


vars(to_mkldnn)["_absent"] = True
method(to_mkldnn)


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
