"""Class numbers: encoding them and counting them."""

from __future__ import annotations

from typing import Any

from rushlight._base import dtypes
from rushlight._core.arguments import as_int, check_dtype, check_sizes
from rushlight._core.tensor import Tensor
from rushlight._dispatch.primitive import Primitive, over_leading_dims
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._memory.layout import Array
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.nonzero import refuse_batch, refuse_meta


def _encode(xp: Any, labels: Array, count: int) -> Array:
    if labels.size and not 0 <= labels.min() <= labels.max() < count:
        raise RuntimeError(
            f"one_hot: class values must be non-negative and smaller than num_classes={count}, but they run from "
            f"{labels.min()} to {labels.max()}."
        )
    result = xp.zeros((*labels.shape, count), xp.int64)
    result.reshape(-1)[xp.arange(labels.size) * count + labels.reshape(-1)] = 1
    return result


_one_hot = Primitive(
    "one_hot",
    forward=_encode,
    shape=lambda labels, count: ((*labels.shape, count), dtypes.int64),
    batch=over_leading_dims,
)


@public(into=FUNCTIONAL)
def one_hot(input: Tensor, num_classes: int = -1) -> Tensor:
    """Return, in a new last dimension, a 1 at each class number and 0 elsewhere. By default the largest comes last.

    >>> rl.nn.functional.one_hot(rl.tensor(1), 3)
    tensor([0, 1, 0])
    """
    if input.dtype is not dtypes.int64:
        raise RuntimeError(f"one_hot: class numbers must be int64, but are {input.dtype}. Convert with `.long()`.")
    count = as_int("one_hot", "num_classes", num_classes)
    if count <= 0 and not input.numel():
        raise RuntimeError("one_hot: cannot infer the number of classes from an empty tensor. Give num_classes.")
    if count == -1:
        count = max(int(input.max()) + 1, 1)
    return _one_hot(input, check_sizes("one_hot", (*input.shape, count))[-1])


def _count_classes(xp: Any, input: Array, weights: Array | None, minlength: int) -> Array:
    if input.min(initial=0) < 0:
        raise RuntimeError(f"bincount: the input must be non-negative, but holds {input.min()}.")
    check_sizes("bincount", (max(int(input.max(initial=0)), minlength),))
    counts = xp.bincount(input, weights, minlength)
    return counts.astype(weights.dtype, copy=False) if weights is not None and input.size else counts


def _refuse_gradient(grad: Tensor) -> Tensor:
    raise RuntimeError("bincount: the derivative is not implemented. Use `index_add` to differentiate by the weights.")


_bincount = Primitive(
    "bincount",
    forward=_count_classes,
    d_weights=_refuse_gradient,
    shape=refuse_meta("bincount"),
    batch=refuse_batch,
    operands="input weights?",
)


@public(method=True)
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """Return how often each integer from 0 up occurs in a vector, or the sum of its `weights`."""
    minlength = as_int("bincount", "minlength", minlength)
    check_dtype("bincount", input.dtype, dtypes.INTEGERS - {dtypes.uint64})
    if input.ndim != 1 or minlength < 0:
        raise RuntimeError(
            f"bincount: needs a vector and minlength >= 0, but got {tuple(input.shape)} and {minlength}."
        )
    if weights is not None:
        if weights.shape != input.shape:
            raise RuntimeError(f"bincount: got {len(input)} numbers, but weights of shape {tuple(weights.shape)}.")
        weights = weights if weights.dtype is dtypes.float32 else cast(weights, dtypes.float64)
    return _bincount(input, weights, minlength)
