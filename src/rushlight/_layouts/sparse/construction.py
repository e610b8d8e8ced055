"""Making sparse tensors from their parts, and reading those parts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rushlight._base import dtypes, formats
from rushlight._base.dtypes import DType
from rushlight._core.arguments import as_int
from rushlight._core.tensor import Tensor, alias_of
from rushlight._core.types import DeviceLike
from rushlight._dispatch.public import member, method, public
from rushlight._layouts import parts_of
from rushlight._layouts.sparse.checks import check_indices, check_shapes
from rushlight._layouts.sparse.conversion import converted
from rushlight._layouts.sparse.pattern import BLOCKED, BY_COLUMNS, BY_ROWS, COO, INDEX_NAMES, Pattern
from rushlight._layouts.sparse.tensor import check_layout, coalesced, coo, entries, function, packed, pattern_of, stored
from rushlight._ops.base.creation import deliver, zeros
from rushlight._ops.base.from_data import as_tensor


def _sizes(op: str, size: Sequence[int]) -> tuple[int, ...]:
    return tuple([as_int(op, "size", each) for each in size])


def _extent(indices: Tensor) -> int:
    return max(int(indices.max()) + 1, 0) if indices.numel() else 0


def checked(op: str, pattern: Pattern, values: Tensor, checks_order: bool | None = None) -> Tensor:
    check_shapes(op, pattern, values)
    check_indices(op, pattern, checks_order)
    return packed(pattern, values)


def _delivered(op: str, pattern: Pattern, values: Tensor, pins: bool, requires_grad: bool, checks: Any) -> Tensor:
    result = checked(op, pattern, values, checks)
    return deliver(op, result, requires_grad, pin_memory=pins)


@public
def sparse_coo_tensor(
    indices: Any = None,
    values: Any = None,
    size: Sequence[int] | None = None,
    *,
    dtype: DType | None = None,
    device: DeviceLike = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
    check_invariants: bool | None = None,
    is_coalesced: bool | None = None,
) -> Tensor:
    """Return a tensor that has `values[k]` at `indices[:, k]`, and zeros elsewhere. Values at one index add up.

    Args:
        size: By default, just enough for the indices. Given alone, it makes a tensor without values.
        check_invariants: Also check that `is_coalesced` is true. Indices out of range always raise.
        is_coalesced: Promise that the indices are distinct and in order.

    >>> rl.sparse_coo_tensor([[0, 2, 2]], [1.0, 2.0, 3.0]).to_dense()
    tensor([1., 0., 5.])
    """
    op = "sparse_coo_tensor"
    if values is None:
        if (size is None) == (indices is None):
            raise TypeError(f"{op}: pass indices and values, or a size alone.")
        size = _sizes(op, indices if size is None else size)
        indices, values = zeros((len(size), 0), dtype=dtypes.int64, device=device), zeros(0, dtype=dtype, device=device)
    values = as_tensor(values, dtype=dtype, device=device)
    values, indices = values if values.ndim else values[None], as_tensor(indices, dtypes.int64, values.device)
    if indices.ndim != 2:
        raise RuntimeError(f"{op}: indices must be sparse_dim x nnz, but have shape {indices._shape}.")
    shape = (*map(_extent, indices), *values._shape[1:]) if size is None else _sizes(op, size)
    pattern = Pattern(COO, shape, (indices,), bool(is_coalesced) or indices._shape[1] < 2)
    return _delivered(op, pattern, values, pin_memory, requires_grad, check_invariants)


def compressed_pattern(op: str, layout: Any, offsets: Tensor, plain: Tensor, values: Tensor, size: Any) -> Pattern:
    if layout not in BY_ROWS + BY_COLUMNS:
        raise RuntimeError(f"{op}: expected a compressed layout such as torch.sparse_csr, but got {layout}.")
    block = values._shape[plain.ndim : plain.ndim + 2] if layout in BLOCKED else ()
    if not 0 < offsets.ndim == plain.ndim or (layout in BLOCKED and (len(block) < 2 or 0 in block)):
        raise RuntimeError(
            f"{op}: indices of shapes {offsets._shape} and {plain._shape} and values of shape {values._shape} do not "
            f"fit {layout}. Both indices need the same dimensions, and blocks need two more."
        )
    if size is None:
        counts = (offsets._shape[-1] - 1, _extent(plain))[:: 1 if layout in BY_ROWS else -1]
        sides = [count * side for count, side in zip(counts, block or (1, 1))]
        size = (*offsets._shape[:-1], *sides, *values._shape[plain.ndim + len(block) :])
    return Pattern(layout, _sizes(op, size), (offsets, plain), True, block)


@public
def sparse_compressed_tensor(
    compressed_indices: Any,
    plain_indices: Any,
    values: Any,
    size: Sequence[int] | None = None,
    *,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
    check_invariants: bool | None = None,
) -> Tensor:
    """Return a tensor in a compressed `layout`. Line `i` has the entries from `compressed_indices[i]` to the next.

    `check_invariants` also checks that each line's `plain_indices` rise. Indices out of range always raise.
    """
    op, values = f"{str(layout or 'torch.sparse_compressed')[6:]}_tensor", as_tensor(values, dtype, device)
    offsets, plain = (
        as_tensor(each, None if hasattr(each, "dtype") else dtypes.int64, values.device)
        for each in (compressed_indices, plain_indices)
    )
    pattern = compressed_pattern(op, layout, offsets, plain, values, size)
    return _delivered(op, pattern, values, pin_memory, requires_grad, check_invariants)


def _add_constructor(layout: formats.layout) -> None:
    def by_rows(crow_indices: Any, col_indices: Any, values: Any, size: Any = None, **options: Any) -> Tensor:
        return construct(crow_indices, col_indices, values, size, options)

    def by_columns(ccol_indices: Any, row_indices: Any, values: Any, size: Any = None, **options: Any) -> Tensor:
        return construct(ccol_indices, row_indices, values, size, options)

    def construct(offsets: Any, plain: Any, values: Any, size: Any, options: dict[str, Any]) -> Tensor:
        if (named := options.pop("layout", None)) not in (None, layout):
            raise RuntimeError(f"{name}: layout must be {layout}, but got {named}.")
        return sparse_compressed_tensor(offsets, plain, values, size, layout=layout, **options)

    name, chosen = f"{str(layout)[6:]}_tensor", by_rows if layout in BY_ROWS else by_columns
    chosen.__doc__ = f"`sparse_compressed_tensor`, whose options it takes, for the layout `{str(layout)[6:]}`."
    public(name=name)(chosen)


def _add_index_reader(name: str, layouts: Sequence[formats.layout], place: int) -> None:
    def read(self: Tensor) -> Tensor:
        check_layout(name, self, *layouts)
        return alias_of(pattern_of(self).indices[place])

    read.__doc__ = f"Return {('where each line starts', 'the place of each value in its line')[place]}, without a copy."
    method(name=name)(read)


for _layouts in (BY_ROWS, BY_COLUMNS):
    for _place in (0, 1):
        _add_constructor(_layouts[_place])
        _add_index_reader(INDEX_NAMES[_layouts[0]][_place], _layouts, _place)


@method
def is_coalesced(self: Tensor) -> bool:
    """Return whether the indices of this COO tensor are known to be distinct and in order."""
    check_layout("is_coalesced", self, COO)
    return bool(parts_of(self).coalesced)


@method
def coalesce(self: Tensor) -> Tensor:
    """Return this COO tensor with its indices in order, and the values at each summed."""
    check_layout("coalesce", self, COO)
    return coalesced(self)


@method
def _coalesced_(self: Tensor, coalesced: bool) -> Tensor:
    """Set what `is_coalesced` says."""
    check_layout("_coalesced_", self, COO)
    self._elements = packed(pattern_of(self)._replace(coalesced=bool(coalesced)), _values(self))._elements
    return self


def _check_coalesced(op: str, tensor: Tensor) -> None:
    if not parts_of(tensor).coalesced:
        raise RuntimeError(
            f"Cannot get {op} on an uncoalesced tensor, since they may repeat. Call `.coalesce()` first."
        )


@method
def indices(self: Tensor) -> Tensor:
    """Return the indices of this coalesced COO tensor, a row for each sparse dimension, without a copy."""
    result = _indices(self)
    _check_coalesced("indices", self)
    return result


@method
def _indices(self: Tensor) -> Tensor:
    """`indices`, coalesced or not."""
    check_layout("indices", self, COO)
    return alias_of(parts_of(self).first)


@function("values")
def _distinct_values(self: Tensor) -> Tensor:
    _check_coalesced("values", self)
    return stored(self)


@method
def _values(self: Tensor) -> Tensor:
    """`values`, coalesced or not, without a gradient."""
    check_layout("_values", self, error=NotImplementedError)
    return alias_of(parts_of(self).values)


@method
def _nnz(self: Tensor) -> int:
    """Return how many values or blocks this sparse tensor stores, in each matrix of a batch."""
    check_layout("_nnz", self, error=NotImplementedError)
    return pattern_of(self).indices[-1]._shape[-1]


function("sparse_dim")(lambda self: pattern_of(self).dims if self.is_sparse else 2)
function("dense_dim")(lambda self: self.ndim - pattern_of(self).dims)


@member
def _without_entries(self: Tensor, layout: formats.layout, dims: int | None = None, block: Any = None) -> Tensor:
    """Sparse zeros with this tensor's shape, dtype and device."""
    dims = self.ndim if dims is None else dims
    nothing = zeros((0, *self._shape[dims:]), dtype=self.dtype, device=self.device)
    return converted(coo(nothing.new_empty((dims, 0), dtype=dtypes.int64), nothing, self._shape), layout, block)


def cleared(tensor: Tensor) -> Tensor:
    pattern = pattern_of(tensor)
    return _without_entries(tensor, pattern.layout, pattern.dims, pattern.block or None)


def _like_factory(name: str, fill: Callable[[Tensor], Tensor]) -> None:
    @function(name)
    def make(input: Tensor, *, layout: Any = None, requires_grad: bool = False, **options: Any) -> Any:
        if layout is formats.strided:
            return NotImplemented
        if options.pop("memory_format", None) is not None and input.is_sparse:
            raise RuntimeError(f"{name}: memory_format applies only to strided tensors. Leave it out.")
        pins, result = options.pop("pin_memory", False), fill(input.detach()).to(**options)
        result = converted(result, layout) if layout not in (None, result.layout) else result
        return deliver(name, result, requires_grad, pin_memory=pins)


def _refuse_filling(input: Tensor, *args: Any, layout: Any = None, **options: Any) -> Any:
    return NotImplemented if layout is formats.strided else input._kind.layout.refuse("Filling every element")


_like_factory("zeros_like", cleared)
_like_factory("empty_like", lambda x: cleared(x) if x.is_sparse else x.clone())
function("ones_like", "full_like", "rand_like", "randn_like", "randint_like")(_refuse_filling)
function("zero_")(lambda self: self.copy_(cleared(self)))
function("is_pinned")(lambda self: parts_of(self).values.is_pinned())


@function("pin_memory")
def _pin_memory(self: Tensor) -> Tensor:
    pattern, values = entries(self)
    return packed(pattern._replace(indices=tuple([each.pin_memory() for each in pattern.indices])), values.pin_memory())


@function("new_zeros", "new_empty")
def _new_zeros(self: Tensor, *sizes: Any, layout: Any = None, **options: Any) -> Tensor:
    if sizes == (self._shape,) and layout is None and not options and not self.is_sparse:
        return cleared(self)
    options = {"dtype": self.dtype, "device": self.device, "layout": layout or self.layout} | options
    return zeros(*sizes, **options)


def legacy_tensor(dtype: DType, *args: Any, device: DeviceLike = None) -> Tensor:
    """What `sparse.FloatTensor` and `new` make: of indices, values and perhaps a size, or of sizes alone."""
    if not args or not isinstance(args[0], Tensor):
        return zeros(*args or (0,), dtype=dtype, device=device, layout=COO)
    if len(args) > 1 and getattr(args[1], "dtype", dtype) is not dtype:
        raise RuntimeError(f"A sparse tensor of {dtype} was given values of {args[1].dtype}. Use `sparse_coo_tensor`.")
    return sparse_coo_tensor(*args, device=device)


function("new")(lambda self, *args, device=None: legacy_tensor(self.dtype, *args, device=device or self.device))
