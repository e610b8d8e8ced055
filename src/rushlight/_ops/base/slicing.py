"""Views of a part of a tensor, or of all its parts at once."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from rushlight._backends.cpu import arrays as cpu
from rushlight._base.dtypes import INTEGERS
from rushlight._core.arguments import as_int, as_ints, normalize_dim
from rushlight._core.tensor import Tensor
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.public import method, public
from rushlight._dispatch.registry import primitive_named
from rushlight._dispatch.view import View
from rushlight._memory.layout import Array, Shape, diagonal_of, restrided
from rushlight._ops.base.joining import cat, stack

ALL: Any = slice(None)


def _place_in_zeros(xp: Any, part: Array, shape: Shape, view: str, options: tuple[Any, ...]) -> Array:
    whole = xp.zeros(shape, part.dtype)
    cpu.assign(primitive_named(view).forward(xp, whole, *options), part)
    return whole


def _place_each(
    self: Primitive, size: int, batched: Any, part: Tensor, shape: Shape, view: Any, options: Any
) -> Tensor:
    whole = part.new_zeros((size, *shape))
    viewing = primitive_named(view)
    viewing.batch(viewing, size, (True,), whole, *options).copy_(part)
    return whole


# The transpose of a view in which no element appears twice: zeros, of which the one named `view` shows `part`.
placed = Primitive(
    "placed",
    forward=_place_in_zeros,
    d_part=lambda grad, view, options: primitive_named(view)(grad, *options),
    exact=True,
    shape=lambda part, shape, view, options: (shape, part.dtype),
    batch=_place_each,
    linear=True,
)


def _subscripting(name: str) -> View:
    """`key` holds ints, slices and None, then an Ellipsis: without it NumPy would copy out a single element."""
    return View(
        name,
        forward=lambda xp, input, key: input[key],
        d_input=lambda grad, input_shape, key: placed(grad, input_shape, "slice", (key,)),
        batch=lambda self, size, batched, input, key: self(input, (ALL, *key)),
    )


sliced, selected = _subscripting("slice"), _subscripting("select")


def along(dim: int, entry: int | slice) -> tuple[Any, ...]:
    """The key for `sliced` or `selected` that applies `entry` to one dimension."""
    return (ALL,) * dim + (entry, ...)


def _length(op: str, input: Tensor, dim: int, error: type[Exception] = RuntimeError) -> tuple[int, int]:
    shape = input._shape
    if not shape:
        raise error(f"{op}: cannot be applied to a 0-dim tensor. Give it a dimension with `.unsqueeze(0)`.")
    dim = normalize_dim(op, dim, len(shape))
    return dim, shape[dim]


@public(method=True)
def select(input: Tensor, dim: int, index: int) -> Tensor:
    """Return a view of entry `index` along `dim`, without that dimension."""
    dim, size = _length("select", input, dim, IndexError)
    index = as_int("select", "index", index)
    if not -size <= index < size:
        raise IndexError(f"select: index {index} is out of range for dimension {dim} of shape {tuple(input.shape)}.")
    return selected(input, along(dim, index))


@public(method=True)
def narrow(input: Tensor, dim: int, start: int | Tensor, length: int) -> Tensor:
    """Return a view of `length` entries along `dim`, from `start` on."""
    dim, size = _length("narrow", input, dim)
    if isinstance(start, Tensor) and (start.ndim or start.dtype not in INTEGERS):
        raise RuntimeError(f"narrow: start must be a 0-dim integral tensor, not {start.dtype} of {start.shape}.")
    first, length = as_int("narrow", "start", start), as_int("narrow", "length", length)
    if not -size <= first <= size:
        raise IndexError(f"narrow: start {first} is out of range: expected one in [{-size}, {size}].")
    first += size * (first < 0)
    if not 0 <= length <= size - first:
        raise RuntimeError(f"narrow: length {length} from {first} must be non-negative and fit the size {size}.")
    return sliced(input, along(dim, slice(first, first + length)))


def _or_zeros(grads: Sequence[Tensor | None], shapes: Sequence[Shape]) -> list[Tensor]:
    present = next(grad for grad in grads if grad is not None)
    zero = present.new_zeros(()) if any(grad is None for grad in grads) else present
    return [zero.expand(shape) if grad is None else grad for grad, shape in zip(grads, shapes)]


def _rejoin(grad: Sequence[Tensor | None], input_shape: Shape, dim: int, sizes: Shape) -> Tensor:
    return cat(_or_zeros(grad, [(*input_shape[:dim], size, *input_shape[dim + 1 :]) for size in sizes]), dim)


def _restack(grad: Sequence[Tensor | None], input_shape: Shape, dim: int) -> Tensor:
    return stack(_or_zeros(grad, [input_shape[:dim] + input_shape[dim + 1 :]] * len(grad)), dim)


def _pieces(xp: Any, input: Array, dim: int, sizes: Shape) -> tuple[Array, ...]:
    leading = (ALL,) * dim
    return tuple([input[(*leading, slice(start, stop))] for start, stop in pairwise(accumulate(sizes, initial=0))])


def _entries(xp: Any, input: Array, dim: int) -> tuple[Array, ...]:
    return tuple([input[along(dim, index)] for index in range(input.shape[dim])])


_split = View(
    "split", forward=_pieces, d_input=_rejoin, batch=lambda self, size, batched, x, dim, sizes: self(x, dim + 1, sizes)
)
_unbind = View(
    "unbind", forward=_entries, d_input=_restack, batch=lambda self, size, batched, input, dim: self(input, dim + 1)
)


@public(method=True)
def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """Return a view of each entry along `dim`."""
    return _unbind(input, _length("unbind", input, dim, IndexError)[0])


@public(method=True)
def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Return views of consecutive pieces along `dim`, of the given lengths."""
    dim, size = _length("split", input, dim)
    sizes = as_ints("split", "split_sizes", split_sizes)
    if sum(sizes) != size or (sizes and min(sizes) < 0):
        raise RuntimeError(f"split: the sizes {list(sizes)} must be non-negative and sum exactly to {size}.")
    return _split(input, dim, sizes)


@public
def split(tensor: Tensor, split_size_or_sections: int | Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Return views of consecutive pieces along `dim`: of one length (the last may be shorter), or of listed ones."""
    if isinstance(split_size_or_sections, tuple | list):
        return split_with_sizes(tensor, split_size_or_sections, dim)
    dim, size = _length("split", tensor, dim)
    length = as_int("split", "split_size", split_size_or_sections)
    if length < 0 or (size and not length):
        raise RuntimeError(
            f"split: cannot cut a dimension of size {size} into pieces of {length}. Use a positive size."
        )
    whole, rest = divmod(size, length or 1)
    return _split(tensor, dim, (length,) * whole + ((rest,) if rest or not size else ()))


@method(name="split")
def split_method(self: Tensor, split_size: int | Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Return views of consecutive pieces along `dim`: of one length (the last may be shorter), or of listed ones."""
    return split(self, split_size, dim)


@public(method=True)
def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """Return views of at most `chunks` pieces along `dim`, all but the last of one length."""
    dim, size = _length("chunk", input, dim)
    if as_int("chunk", "chunks", chunks) <= 0:
        raise RuntimeError(f"chunk: `chunks` must be greater than 0, but is {chunks}.")
    return split(input, -(-size // chunks), dim) if size else _split(input, dim, (0,) * chunks)


diagonal_view = View(
    "diagonal",
    forward=lambda xp, input, offset, first, second: diagonal_of(input, offset, first, second),
    d_input=lambda grad, input_shape, offset, first, second: placed(
        grad, input_shape, "diagonal", (offset, first, second)
    ),
    batch=lambda self, size, batched, input, offset, first, second: self(input, offset, first + 1, second + 1),
)


@public(method=True)
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """Return a view of a diagonal of two dimensions, as the last dimension. A positive `offset` is above the main."""
    first, second = normalize_dim("diagonal", dim1, input.ndim), normalize_dim("diagonal", dim2, input.ndim)
    if first == second:
        raise RuntimeError(f"diagonal: the dimensions {dim1} and {dim2} cannot be identical.")
    return diagonal_view(input, as_int("diagonal", "offset", offset), first, second)


def _windows(xp: Any, input: Array, dim: int, size: int, step: int) -> Array:
    shape, strides = list(input.shape), list(input.strides)
    shape[dim], strides[dim] = (shape[dim] - size) // step + 1, strides[dim] * step
    return restrided(input, (*shape, size), (*strides, input.strides[dim]))


def _add_windows(xp: Any, windows: Array, shape: Shape, dim: int, step: int) -> Array:
    total, size = xp.zeros(shape, windows.dtype), windows.shape[-1]
    places = _windows(xp, total, dim, size, step)
    # Within `step` entries of each window nothing overlaps.
    for start in range(0, size, step):
        places[..., start : start + step] += windows[..., start : start + step]
    return total


_unfold = View(
    "unfold",
    forward=_windows,
    d_input=lambda grad, input_shape, dim, step: _overlap_add(grad, input_shape, dim, step),
    batch=lambda self, batch, batched, input, dim, size, step: self(input, dim + 1, size, step),
)
_overlap_add = Primitive(
    "overlap_add",
    forward=_add_windows,
    d_windows=lambda grad, windows_shape, dim, step: _unfold(grad, dim, windows_shape[-1], step),
    shape=lambda windows, shape, dim, step: (shape, windows.dtype),
    batch=lambda self, size, batched, windows, shape, dim, step: self(windows, (size, *shape), dim + 1, step),
    linear=True,
)


@method
def unfold(self: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """Return a view of the windows of `size` entries along `dimension`, `step` apart, in a new last dimension."""
    dim = normalize_dim("unfold", dimension, self.ndim)
    size, step, length = as_int("unfold", "size", size), as_int("unfold", "step", step), (self.shape or (1,))[dim]
    if not 0 <= size <= length or step <= 0:
        raise RuntimeError(f"unfold: needs a size from 0 to {length} and a positive step, but got {size} and {step}.")
    return _unfold(self, dim, size, min(step, length + 1)) if self.ndim else self[None][:size]
