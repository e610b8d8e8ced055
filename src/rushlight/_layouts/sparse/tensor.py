"""The sparse layouts, and the steps between a sparse tensor and its parts that gradients pass through.

The gradient of a sparse tensor is a tensor of its shape in any layout. One that has passed through the stored values
is *masked*: it covers only the stored entries. Linear ops that are written with `linear` pass on the whole of it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from rushlight._base import dtypes, formats
from rushlight._base.state import current
from rushlight._core.tensor import Tensor, alias_of
from rushlight._dispatch.guards import CastRule
from rushlight._dispatch.public import public
from rushlight._layouts import Bridge, Layout, parts_of
from rushlight._layouts.sparse.kernels import totals
from rushlight._layouts.sparse.pattern import COO, INDEX_NAMES, Pattern, coo_from_keys, find, rises
from rushlight._memory.layout import Shape
from rushlight._ops.base.joining import cat
from rushlight._ops.objects.printing import contents
from rushlight._tape.history import node_of

Function = TypeVar("Function", bound=Callable[..., Any])


class Parts(NamedTuple):
    values: Tensor
    first: Tensor
    second: Tensor | None
    coalesced: bool
    block: Shape


class _Sparse(Layout):
    def printed(self, tensor: Tensor, indent: int, notes: list[str]) -> tuple[str, list[str]]:
        pattern, lines = pattern_of(tensor), []
        for name, part in zip((*INDEX_NAMES[self.shown], "values"), (*pattern.indices, parts_of(tensor).values)):
            size = f", size={part._shape}" if part.is_meta or not part.numel() else ""
            lines.append(f"{name}=tensor({contents(part, indent + len(name) + len('=tensor('))}{size})")
        default = dtypes.default.dtype
        implied = tensor.dtype in (default, default.to_complex(), dtypes.int64, dtypes.bool_)
        return f",\n{' ' * indent}".join(lines), [
            *[note for note in notes if note.startswith("device")],
            f"size={tensor._shape}",
            *[f"nnz={pattern.indices[-1].shape[-1]}"] * (not tensor.is_meta),
            *[f"dtype={tensor.dtype}"] * (not implied),
            f"layout={self.shown}",
            *[note for note in notes if "grad" in note],
        ]

    def reduced(self, tensor: Tensor) -> tuple[Any, ...]:
        return self.functions["__reduce_ex__"](tensor)


_ADVICE = "Convert with `.to_dense()`, or work on the tensor's `.values()`."
LAYOUTS = {shown: _Sparse(repr(shown).removeprefix("torch."), shown, _ADVICE) for shown in INDEX_NAMES}
for _layout in LAYOUTS.values():
    _layout.functions = LAYOUTS[COO].functions


def function(*names: str) -> Callable[[Function], Function]:
    """`Layout.function`, for every sparse layout."""
    return LAYOUTS[COO].function(*names)


def in_sparse_namespace(autocast: CastRule = None) -> Callable[[Function], Function]:
    """Offer a function in `rushlight.sparse`. It is in the table too, or one of its bare name would take over."""
    return lambda run: function(f"sparse.{run.__name__}")(public(into="sparse", autocast=autocast)(run))


def kernel(*names: str) -> Callable[[Function], Function]:
    """`Layout.kernel`, for every sparse layout."""

    def enter(run: Function) -> Function:
        for layout in LAYOUTS.values():
            layout.kernel(*names)(run)
        return run

    return enter


def is_sparse(value: Any) -> bool:
    """Whether `value` is a tensor in any sparse layout."""
    return isinstance(value, Tensor) and type(value._kind.layout) is _Sparse


def check_layout(op: str, tensor: Tensor, *wanted: formats.layout, error: type[Exception] = RuntimeError) -> None:
    if tensor.layout not in (wanted or LAYOUTS):
        names, first = " or ".join(map(repr, wanted)) or "a sparse layout", [*wanted, COO][0]
        raise error(f"{op}: expected {names}, but got {tensor.layout}. Convert with `.to_sparse(layout={first})`.")


def pattern_of(tensor: Tensor) -> Pattern:
    _, first, second, coalesced, block = parts_of(tensor)
    return Pattern(tensor.layout, tensor._shape, (first,) if second is None else (first, second), coalesced, block)


def _pack(values: Tensor, pattern: Pattern) -> Tensor:
    first, second = (*pattern.indices, None)[:2]
    assert first is not None
    return LAYOUTS[pattern.layout].pack(Parts(values, first, second, pattern.coalesced, pattern.block), pattern.shape)


def _reshaped(values: Tensor, shape: Shape) -> Tensor:
    return values if values._shape == shape else values.reshape(shape)


def _as_stored(values: Tensor, pattern: Pattern) -> Tensor:
    return _reshaped(values, pattern.entry_shape + pattern.shape[pattern.dims :])


_packed: Bridge = Bridge(
    "sparse_tensor", _pack, d_values=lambda grad, pattern: _as_stored(sampled(grad, pattern), pattern)
)
_values = Bridge("values", lambda input: parts_of(input).values, d_input=lambda grad, input: like(input, grad))


def packed(pattern: Pattern, values: Tensor) -> Tensor:
    """The tensor with one slice of `values` for each entry of `pattern`."""
    values = _as_stored(values, pattern)
    return _packed(values, pattern) if values.requires_grad or values._wrap is not None else _pack(values, pattern)


def like(tensor: Tensor, values: Tensor) -> Tensor:
    return packed(pattern_of(tensor), values)


def coo(indices: Tensor, values: Tensor, shape: Shape, coalesced: bool = False) -> Tensor:
    return packed(Pattern(COO, tuple(shape), (indices,), coalesced or indices._shape[1] < 2), values)


def is_tracked(tensor: Any) -> bool:
    return isinstance(tensor, Tensor) and tensor.requires_grad and current.state.grad_enabled


def stored(tensor: Tensor) -> Tensor:
    """The values in the shape in which they are stored. They must be distinct, if they need a gradient."""
    return _values(tensor) if is_tracked(tensor) else alias_of(parts_of(tensor).values)


def entries(tensor: Tensor, distinct: bool = False) -> tuple[Pattern, Tensor]:
    """The pattern, and a slice of values for each of its entries.

    Repeated entries are merged for a gradient too: each would get the same one, and together they would add up.
    """
    if distinct or is_tracked(tensor):
        tensor = coalesced(tensor)
    pattern = pattern_of(tensor)
    return pattern, _reshaped(stored(tensor), (pattern.length, *pattern.shape[pattern.dims :]))


def linear(name: str) -> Callable[[Tensor, Callable[[Tensor], Tensor], Callable[[Tensor], Tensor]], Tensor]:
    """An op `(input, step, transposed)` that gives `step(input)`, and `transposed(grad)` as the input's gradient."""
    bridge = Bridge(
        name, lambda input, step, transposed: step(input), d_input=lambda grad, transposed: transposed(grad)
    )
    return bridge


def merged(pattern: Pattern, values: Tensor) -> tuple[Pattern, Tensor]:
    """These entries as COO, in order and with repeated ones summed."""
    keys = pattern.keys()
    if rises(keys):
        return Pattern(COO, pattern.shape, (pattern.stacked(),)), values
    keys, groups = keys.unique(return_inverse=True)
    return coo_from_keys(keys, pattern.shape, pattern.dims), totals(values, groups, len(keys))


def _merged_copy(tensor: Tensor) -> Tensor:
    pattern, values = entries(tensor)
    pattern, sums = merged(pattern, values)
    return packed(pattern, sums).clone() if sums is values else packed(pattern, sums)


_coalesce = linear("coalesce")


def coalesced(tensor: Tensor) -> Tensor:
    if parts_of(tensor).coalesced:
        return tensor
    return _coalesce(tensor, _merged_copy, lambda grad: grad)


def refined(pattern: Pattern, values: Tensor, dims: int) -> tuple[Pattern, Tensor]:
    """The same entries with at least `dims` sparse dimensions."""
    if dims <= pattern.dims:
        return pattern, values
    sizes = pattern.shape[pattern.dims : dims]
    inner = values.new_ones(sizes, dtype=dtypes.bool_).nonzero().t()
    indices = cat([pattern.stacked().repeat_interleave(inner.shape[1], 1), inner.repeat(1, pattern.length)])
    ordered = pattern.coalesced and pattern.layout is COO
    return Pattern(COO, pattern.shape, (indices,), ordered), values.flatten(0, len(sizes))


def sampled(source: Tensor, pattern: Pattern) -> Tensor:
    """The slices of `source`, in any layout, at the entries of `pattern`."""
    shape = (pattern.length, *pattern.shape[pattern.dims :])
    if not is_sparse(source):
        return source[tuple(pattern.coordinates())] if pattern.dims else source.expand(shape).clone()
    theirs, values = entries(source)
    if theirs.coalesced and theirs.is_same(pattern):
        return values
    theirs, values = merged(*refined(theirs, values, pattern.dims))
    found, places = find(theirs.keys(), refined(pattern, values.new_empty(()).expand(shape), theirs.dims)[0].keys())
    count = pattern.length * pattern.size_of(pattern.dims, theirs.dims)
    return values.new_zeros((count, *values._shape[1:])).index_copy(0, found, values[places]).view(shape)


def wants_whole_gradient(tensor: Tensor) -> bool:
    """Whether a gradient of `tensor` could reach something unmasked. If it was made from values, they mask it."""
    waiting, seen = [node_of(tensor)] if is_sparse(tensor) and is_tracked(tensor) else [], set()
    while waiting:
        node: Any = waiting.pop()
        if id(node) not in seen and node.name() != "SparseTensorBackward0":
            seen.add(id(node))
            edges = [edge for edge in node.edges if edge is not None]
            if not edges or not all([edge.kind is not None and type(edge.kind.layout) is _Sparse for edge in edges]):
                return True
            waiting += edges
    return False
