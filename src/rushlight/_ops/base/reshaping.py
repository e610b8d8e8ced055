"""Views that rearrange, merge, split or repeat dimensions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rushlight._base.dtypes import DType
from rushlight._core.arguments import as_ints, check_sizes, normalize_dim, normalize_dims, spread_ints
from rushlight._core.promotion import broadcast_shape, broadcasts_to
from rushlight._core.tensor import Size, Tensor
from rushlight._core.types import Dims
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.public import attribute, method, public
from rushlight._dispatch.view import View
from rushlight._memory.layout import Array, Shape, restrided
from rushlight._native import can_view, viewable_shape
from rushlight._ops.base.lazy_flags import check_resolved, conj, negated_view


def _in_shape(xp: Any, input: Array, shape: Shape) -> Array:
    # NumPy takes twice as long when it is given a keyword.
    return input.reshape(shape) if input.flags.c_contiguous else input.reshape(shape, copy=False)


def _reshaping(name: str) -> View:
    return View(
        name,
        forward=_in_shape,
        d_input=lambda grad, input_shape: reshaped(grad, input_shape),
        batch=lambda self, size, batched, input, shape: self(input, (size, *shape)),
    )


_view, _squeeze, _unsqueeze = _reshaping("view"), _reshaping("squeeze"), _reshaping("unsqueeze")


def reshaped(input: Tensor, shape: Shape) -> Tensor:
    """`reshape` for a shape that is known to fit."""
    if input._contiguous or can_view(input, shape):
        return _view(input, shape)
    copy = _view(input.contiguous(), shape)
    # Nobody else has its base, so the rules for writing to views do not apply.
    copy._base, copy._restriction = None, 0
    return copy


def _resolved(op: str, shape: Shape, count: int) -> Shape:
    """`shape` with its -1 worked out, checked to hold `count` elements."""
    known = math.prod(shape)
    if known == count and (not shape or min(shape) >= 0):
        return shape if count and len(shape) <= 64 else check_sizes(op, shape)
    if known < 0 and min(shape) == -1 and shape.count(-1) == 1 and count % known == 0:
        place = shape.index(-1)
        return check_sizes(op, (*shape[:place], count // -known, *shape[place + 1 :]))
    raise RuntimeError(
        f"{op}: shape '{list(shape)}' is invalid for input of size {count}. The sizes must multiply to that; "
        "one of them may be -1, if the others decide it."
    )


@public(method=True)
def reshape(input: Tensor, *sizes: Dims, shape: Sequence[int] | None = None) -> Tensor:
    """Return the same elements in another shape: a view if the strides allow it, and otherwise a copy.

    >>> rl.arange(4).reshape(2, -1)
    tensor([[0, 1],
            [2, 3]])
    """
    if shape is None and (found := viewable_shape(input, sizes)):
        return _view(input, found)
    return reshaped(input, _resolved("reshape", spread_ints("reshape", "shape", sizes, shape), input._numel))


@method
def view(self: Tensor, *sizes: Any, size: Sequence[int] | None = None, dtype: DType | None = None) -> Tensor:
    """Return the same memory in another shape, or read as another dtype. Unlike `reshape` it never copies."""
    if dtype is not None or (len(sizes) == 1 and type(sizes[0]) is DType):
        return _reinterpreted(self, dtype or sizes[0])
    if size is None and (found := viewable_shape(self, sizes)):
        return _view(self, found)
    shape = _resolved("view", spread_ints("view", "size", sizes, size), self._numel)
    if not can_view(self, shape):
        raise RuntimeError(
            f"view: the size {shape} is not compatible with the input's size {self._shape} and stride {self.stride()}. "
            "Use `.reshape(...)`, which copies when it must."
        )
    return _view(self, shape)


_view_dtype = View(
    "view_dtype",
    forward=lambda xp, input, dtype: input.view(dtype.numpy),
    batch=lambda self, size, batched, input, dtype: self(input, dtype),
)


def _reinterpreted(input: Tensor, dtype: DType) -> Tensor:
    check_resolved("view", input)
    old, new = input.itemsize, dtype.itemsize
    if old != new:
        spans = (*input.shape[-1:], *input.stride()[:-1], input.storage_offset())
        if not input.ndim or input.stride(-1) != 1 or any(each * old % new for each in spans):
            raise RuntimeError(
                f"view: {input.dtype} of shape {tuple(input.shape)} and stride {input.stride()} cannot be read as "
                f"{dtype}. The last dimension must be contiguous, and all rows hold a whole number of the new elements."
            )
    return _view_dtype(input, dtype)


@method
def view_as(self: Tensor, other: Tensor) -> Tensor:
    """Return a view with the shape of `other`."""
    return view(self, other._shape)


@method
def reshape_as(self: Tensor, other: Tensor) -> Tensor:
    """Return this tensor in the shape of `other`."""
    return reshape(self, other._shape)


@public(method=True)
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """Merge the dimensions from `start_dim` to `end_dim`, both included, into one."""
    shape = input._shape
    first, last = normalize_dim("flatten", start_dim, len(shape)), normalize_dim("flatten", end_dim, len(shape))
    if first > last:
        raise RuntimeError(f"flatten: start_dim {start_dim} cannot come after end_dim {end_dim}.")
    if first == last and shape:
        return input
    return reshaped(input, (*shape[:first], math.prod(shape[first : last + 1]), *shape[last + 1 :]))


@public(method=True)
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """Split dimension `dim` into several, of the given sizes."""
    shape, parts = input._shape, as_ints("unflatten", "sizes", sizes)
    dim = normalize_dim("unflatten", dim, len(shape))
    if not parts or not shape:
        raise RuntimeError(f"unflatten: needs a dimension to split and some sizes, but got shape {shape} and {parts}.")
    return _view(input, (*shape[:dim], *_resolved("unflatten", parts, shape[dim]), *shape[dim + 1 :]))


@public(method=True)
def ravel(input: Tensor) -> Tensor:
    """Return the elements as a contiguous vector."""
    return _view(input.contiguous(), (input._numel,))


@public(method=True)
def squeeze(input: Tensor, dim: Dims | None = None, *more: int) -> Tensor:
    """Return a view without the dimensions of length 1: all of them, or those among `dim`."""
    shape = input._shape
    named = range(len(shape)) if dim is None else normalize_dims("squeeze", (dim, *more) if more else dim, len(shape))  # type: ignore[arg-type]
    return _squeeze(input, tuple([size for place, size in enumerate(shape) if size != 1 or place not in named]))


@public(method=True)
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """Return a view with a new dimension of length 1 at `dim`."""
    shape = input._shape
    dim = normalize_dim("unsqueeze", dim, len(shape) + 1)
    return _unsqueeze(input, (*shape[:dim], 1, *shape[dim:]))


def _inverse(order: Shape) -> Shape:
    return tuple(sorted(range(len(order)), key=order.__getitem__))


_permute = View(
    "permute",
    forward=lambda xp, input, order: input.transpose(order),
    d_input=lambda grad, order: _permute(grad, _inverse(order)),
    batch=lambda self, size, batched, input, order: self(input, (0, *[dim + 1 for dim in order])),
)
_transpose = View(
    "transpose",
    forward=lambda xp, input, first, second: input.swapaxes(first, second),
    d_input=lambda grad, first, second: _transpose(grad, first, second),
    batch=lambda self, size, batched, input, first, second: self(input, first + 1, second + 1),
)


@public(method=True)
def permute(input: Tensor, *order: Dims, dims: Sequence[int] | None = None) -> Tensor:
    """Return a view whose dimension `i` is dimension `dims[i]` of `input`."""
    named, ndim = spread_ints("permute", "dims", order, dims), input._ndim
    if len(named) != ndim:
        raise RuntimeError(f"permute: got {len(named)} dims, {named}, for a tensor with {ndim}. Name each once.")
    return _permute(input, normalize_dims("permute", named, ndim))


@public(method=True, aliases=["swapdims"])
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Return a view with two dimensions swapped."""
    ndim = input._ndim
    first, second = normalize_dim("transpose", dim0, ndim), normalize_dim("transpose", dim1, ndim)
    return _transpose(input, first, second) if ndim else _permute(input, ())


@public(method=True)
def swapaxes(input: Tensor, axis0: int, axis1: int) -> Tensor:
    """Return a view with two dimensions swapped."""
    return transpose(input, axis0, axis1)


@public(method=True)
def t(input: Tensor) -> Tensor:
    """Return the transpose of a matrix, as a view. A vector or a number stays as it is."""
    if input._ndim > 2:
        raise RuntimeError(f"t: expects at most 2 dimensions, but got shape {tuple(input.shape)}. Use `transpose`.")
    return transpose(input, 0, -1)


@attribute
def T(self: Tensor) -> Tensor:
    """A view with the dimensions in reverse order."""
    ndim = self._ndim
    return _transpose(self, 0, 1) if ndim == 2 else _permute(self, tuple(range(ndim))[::-1])


@attribute
def mT(self: Tensor) -> Tensor:
    """A view with the last two dimensions swapped."""
    ndim = self._ndim
    if ndim == 1:
        raise RuntimeError(f"mT: needs a matrix or a batch of them, but got shape {tuple(self.shape)}.")
    return _transpose(self, ndim - 2, ndim - 1) if ndim else self


@public(method=True)
def adjoint(input: Tensor) -> Tensor:
    """Return a view of the conjugate transpose of the last two dimensions."""
    return conj(mT(input))


@attribute
def mH(self: Tensor) -> Tensor:
    """The conjugate transpose of the last two dimensions."""
    return adjoint(self)


@attribute
def H(self: Tensor) -> Tensor:
    """The conjugate transpose of a matrix."""
    if self.ndim > 2:
        raise RuntimeError(f"H: needs a matrix, but got shape {tuple(self.shape)}. Use `mH` for a batch.")
    return adjoint(self)


@public(method=True, aliases=["moveaxis"])
def movedim(input: Tensor, source: Dims, destination: Dims) -> Tensor:
    """Return a view with the dimensions `source` at the places `destination`, and the others in their order."""
    ndim = input._ndim
    sources, places = normalize_dims("movedim", source, ndim), normalize_dims("movedim", destination, ndim)
    if len(sources) != len(places):
        raise RuntimeError(f"movedim: source {source} and destination {destination} must name as many dimensions.")
    order = [dim for dim in range(ndim) if dim not in sources]
    for place, dim in sorted(zip(places, sources)):
        order.insert(place, dim)
    return _permute(input, tuple(order[:ndim]))


def _repeated(xp: Any, input: Array, shape: Shape) -> Array:
    added = len(shape) - input.ndim
    if not input.ndim:
        return restrided(input, shape, (0,) * added)
    strides = [
        stride if size == wanted else 0 for size, stride, wanted in zip(input.shape, input.strides, shape[added:])
    ]
    return restrided(input, shape, [0] * added + strides)


def _expand_each(primitive: Primitive, size: int, batched: Any, input: Tensor, shape: Shape) -> Tensor:
    padded = _unsqueeze(input, (size, *[1] * (len(shape) + 1 - input.ndim), *input.shape[1:]))
    return primitive(padded, (size, *shape))


# The engine sums a gradient over the dimensions that were broadcast.
expanded = View("expand", forward=_repeated, d_input=lambda grad: grad, batch=_expand_each)


@method
def expand(self: Tensor, *sizes: Dims, size: Sequence[int] | None = None, implicit: bool = False) -> Tensor:
    """Return a view that repeats dimensions of length 1, and new leading ones. A size of -1 keeps a dimension."""
    wanted, shape = spread_ints("expand", "size", sizes, size), self._shape
    added = len(wanted) - len(shape)
    if -1 in wanted and added >= 0:
        wanted = (*wanted[:added], *[old if new == -1 else new for old, new in zip(shape, wanted[added:])])
    if not broadcasts_to(shape, wanted):
        raise RuntimeError(
            f"expand: the expanded size {wanted} must match the existing size {shape} from the last dimension on, "
            "except where that is 1."
        )
    return expanded(self, check_sizes("expand", wanted))


@method
def expand_as(self: Tensor, other: Tensor) -> Tensor:
    """Return a view expanded to the shape of `other`."""
    return expand(self, other._shape)


@public(method=True)
def broadcast_to(input: Tensor, size: Sequence[int]) -> Tensor:
    """Return a view expanded to `size`."""
    return expand(input, size)


@public
def broadcast_tensors(*tensors: Any) -> tuple[Tensor, ...]:
    """Return the tensors expanded to their common shape."""
    if len(tensors) == 1 and isinstance(tensors[0], tuple | list):
        tensors = tuple(tensors[0])
    if not all([isinstance(each, Tensor) for each in tensors]):
        raise TypeError(f"broadcast_tensors: expected tensors, but got {[type(each).__name__ for each in tensors]}.")
    shape = broadcast_shape("broadcast_tensors", *[each._shape for each in tensors])
    return tuple([each if each._shape == shape else expanded(each, shape) for each in tensors])


@public
def broadcast_shapes(*shapes: Dims) -> Size:
    """Return the shape to which all of `shapes` broadcast."""
    checked = [check_sizes("broadcast_shapes", as_ints("broadcast_shapes", "shapes", each)) for each in shapes]
    return Size(broadcast_shape("broadcast_shapes", *checked))


def _as_pairs(xp: Any, input: Array) -> Array:
    return input[..., None].view(input.real.dtype if input.dtype.kind == "c" else np.float16)


_view_as_real = View(
    "view_as_real",
    forward=_as_pairs,
    d_input=lambda grad: _view_as_complex(grad.contiguous(), grad.dtype.to_complex()),
    batch=lambda self, size, batched, input: self(input),
)
_view_as_complex = View(
    "view_as_complex",
    forward=lambda xp, input, dtype: input.view(dtype.numpy)[..., 0],
    d_input=lambda grad: _view_as_real(grad.resolve_conj()),
    batch=lambda self, size, batched, input, dtype: self(input, dtype),
)


@public
def view_as_real(input: Tensor) -> Tensor:
    """Return a view of complex numbers as real ones, with the two parts along a new last dimension."""
    if not input.is_complex():
        raise RuntimeError(f"view_as_real: only supported for complex tensors, but got {input.dtype}.")
    if input._elements.conjugated:
        check_resolved("view_as_real", input)
    return _view_as_real(input)


@public(autocast="float32 on cpu")
def view_as_complex(input: Tensor) -> Tensor:
    """Return a view of pairs of real numbers, along the last dimension, as complex ones."""
    dtype = input.dtype.to_complex() if input.is_floating_point() else None
    if dtype is None or dtype.itemsize != 2 * input.itemsize:
        raise RuntimeError(f"view_as_complex: needs float16, float32 or float64, but got {input.dtype}.")
    steps = [step for size, step in zip(input._shape[:-1], input.stride()) if size > 1]
    if input._shape[-1:] != (2,) or input.stride(-1) != 1 or math.gcd(*steps, input.storage_offset()) % 2:
        raise RuntimeError(
            f"view_as_complex: the last dimension must have size 2 and stride 1, and other strides be even, but got "
            f"shape {tuple(input.shape)} and stride {input.stride()}. Call `.contiguous()` first."
        )
    return _view_as_complex(input, dtype)


def _stored_pairs(input: Tensor) -> Tensor:
    return _view_as_real(conj(input) if input._elements.conjugated else input)


@public
def real(input: Tensor) -> Tensor:
    """Return a view of the real parts."""
    return _stored_pairs(input)[..., 0] if input._kind.dtype.is_complex else input


@public
def imag(input: Tensor) -> Tensor:
    """Return a view of the imaginary parts."""
    if not input._kind.dtype.is_complex:
        raise RuntimeError(f"imag: a tensor of {input.dtype} has no imaginary part. Check `is_complex()` first.")
    parts = _stored_pairs(input)[..., 1]
    return negated_view(parts) if input._elements.conjugated else parts


attribute(real, lambda self, value: real(self).copy_(value))
attribute(imag, lambda self, value: imag(self).copy_(value))
