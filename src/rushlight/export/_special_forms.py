"""The public functions whose arguments or results are not those of an ATen operator of their name."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._aten.operators import find_packet
from rushlight._base.state import current
from rushlight._base.symbols import Symbolic, hint_of, sym_int
from rushlight._base.trees import leaves
from rushlight._dispatch.public import FUNCTIONAL
from rushlight._ops.base.conversion import parse_destination
from rushlight.export import _indexing
from rushlight.export._indexing import number
from rushlight.export._operators import Untraceable, aten, hints_of
from rushlight.nn import functional as F

Function = Callable[..., Any]


def converted(input: Tensor, *args: Any, memory_format: Any = None, **named: Any) -> Tensor:
    device, dtype, _, copy = parse_destination(*args, **named)
    if device in (None, input.device) and dtype in (None, input.dtype) and not copy and memory_format is None:
        return input
    if device in (None, input.device):
        return aten.to.dtype(input, dtype or input.dtype, False, copy, memory_format)
    return aten.to.device(input, device, dtype or input.dtype, False, copy, memory_format)


def _from_data(function: Function, copies: bool) -> Function:
    def make(data: Any, dtype: Any = None, device: Any = None, **options: Any) -> Tensor:
        if isinstance(data, Tensor):
            data = aten.detach(data) if copies else data
            return converted(data, device=device, dtype=dtype, copy=copies or bool(options.get("copy")))
        data = list(data) if isinstance(data, rl.Size) else data
        varies = any(isinstance(each, Tensor | Symbolic) for each in leaves(data))
        with current.state.recorder.paused():
            made = function(hints_of(data) if varies else data, dtype=dtype, device=device, **options)
        return _assembled(data, made) if varies else aten.lift_fresh_copy(made)

    return make


def _assembled(data: Any, like: Tensor) -> Tensor:
    if isinstance(data, list | tuple):
        parts = [_assembled(each, like) for each in data]
        return aten.stack([part.reshape(()) for part in parts] if like.ndim == 1 else parts)
    if isinstance(data, Tensor):
        return converted(aten.detach(data), like.device, like.dtype)
    return aten.scalar_tensor(data, dtype=like.dtype, device=like.device)


def _reflected(function: Function) -> Function:
    def call(input: Tensor, other: Any) -> Tensor:
        if not isinstance(other, Tensor):
            other = aten.scalar_tensor(other, dtype=rl.result_type(input, hint_of(other)), device=input.device)
        return function(other, input)

    return call


def _interpolate(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    rank = input.ndim - 2
    size, factors = (
        None if given is None else [*map(number, given if isinstance(given, list | tuple) else [given] * rank)]
        for given in (size, scale_factor)
    )
    with current.state.recorder.paused():
        # For its errors.
        meta = input.to("meta")
        F.interpolate(meta, hints_of(size), hints_of(factors), mode, align_corners, recompute_scale_factor, antialias)
    if factors is not None and (recompute_scale_factor or mode == "area"):
        size, factors = [sym_int(old * factor) for old, factor in zip(input.shape[2:], factors)], None
    if mode == "area":
        return getattr(aten, f"adaptive_avg_pool{rank}d")(input, size)
    factors = factors and [float(factor) for factor in factors]
    name = f"upsample_{mode.replace('-', '_')}{rank}d"
    packet = find_packet("aten", f"_{name}_aa" if antialias else f"_{name}" if "exact" in mode else name)
    if packet is None or packet.vec._implementation is None:
        raise Untraceable(f"interpolate in mode {mode!r}")
    return packet.vec(input, size, *[bool(align_corners)] * ("nearest" not in mode), factors)


def _embedding(
    input: Tensor, weight: Tensor, padding_idx: Any = None, max_norm: Any = None, norm_type: float = 2.0,
    scale_grad_by_freq: bool = False, sparse: bool = False,
) -> Tensor:  # fmt: skip
    if max_norm is not None:
        aten.embedding_renorm_(aten.detach(weight), input, max_norm, norm_type)
    padding = -1 if padding_idx is None else padding_idx % weight.shape[0]
    return aten.embedding(weight, input, padding, scale_grad_by_freq, sparse)


def _grid_sample(
    input: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: Any = None
) -> Tensor:
    modes = ("bilinear", "nearest", "bicubic").index(mode), ("zeros", "border", "reflection").index(padding_mode)
    return aten.grid_sampler(input, grid, *modes, bool(align_corners))


def _unique(
    input: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False, dim: Any = None
) -> Any:
    wanted = return_inverse, return_counts
    first, *others = (
        aten._unique2(input, sorted, *wanted) if dim is None else aten.unique_dim(input, dim, sorted, *wanted)
    )
    return (first, *[each for each, is_wanted in zip(others, wanted) if is_wanted]) if any(wanted) else first


def _unique_runs(input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: Any = None) -> Any:
    first, *others = aten.unique_consecutive(input, *(wanted := (return_inverse, return_counts)), dim)
    return (first, *[each for each, is_wanted in zip(others, wanted) if is_wanted]) if any(wanted) else first


def _pools(rank: int) -> dict[str, Function]:
    def sizes(input: Tensor, output_size: Any) -> list[Any]:
        given = output_size if isinstance(output_size, list | tuple) else [output_size] * rank
        if len(given) != rank:
            raise RuntimeError(f"adaptive pooling: output_size must have {rank} items, but is {output_size}.")
        return [old if new is None else new for old, new in zip(input.shape[-rank:], given)]

    def adaptive_max(input: Tensor, output_size: Any, return_indices: bool = False) -> Any:
        both = getattr(aten, f"adaptive_max_pool{rank}d")(input, sizes(input, output_size))
        return both if return_indices else both[0]

    def largest(
        input: Tensor, kernel_size: Any, stride: Any = None, padding: Any = 0, dilation: Any = 1,
        ceil_mode: bool = False, return_indices: bool = False,
    ) -> Any:  # fmt: skip
        pool = getattr(aten, f"max_pool{rank}d{'_with_indices' * return_indices}")
        return pool(input, kernel_size, stride or [], padding, dilation, ceil_mode)

    def by_norm(input: Tensor, norm_type: float, kernel_size: Any, stride: Any = None, ceil_mode: bool = False) -> Any:
        if not 0 < norm_type < math.inf:
            return NotImplemented
        mean = getattr(aten, f"avg_pool{rank}d")(input**norm_type, kernel_size, stride or [], 0, ceil_mode)
        return (mean * (kernel_size**rank if isinstance(kernel_size, int) else math.prod(kernel_size))) ** (
            1 / norm_type
        )

    def average(input: Tensor, output_size: Any) -> Tensor:
        return getattr(aten, f"adaptive_avg_pool{rank}d")(input, sizes(input, output_size))

    table = {"adaptive_max": adaptive_max, "adaptive_avg": average, "max": largest, "lp": by_norm}
    return {f"{FUNCTIONAL}.{kind}_pool{rank}d": function for kind, function in table.items()}  # type: ignore[misc]


def _split(tensor: Tensor, split_size_or_sections: Any = None, dim: int = 0, split_size: Any = None) -> Any:
    sizes = split_size if split_size_or_sections is None else split_size_or_sections
    return tuple((aten.split_with_sizes if isinstance(sizes, list | tuple) else aten.split)(tensor, sizes, dim))


def _einsum(equation: Any, *operands: Any) -> Any:
    if not isinstance(equation, str):
        return NotImplemented
    return aten.einsum(equation, operands[0] if isinstance(operands[0], list | tuple) else operands)


def _tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Any:
    if isinstance(dims, int) and dims >= 0:
        return aten.tensordot(a, b, [*range(-dims, 0)], [*range(dims)])
    is_pair = isinstance(dims, list | tuple) and all(isinstance(each, list | tuple) for each in dims)
    return aten.tensordot(a, b, *dims) if is_pair else NotImplemented


def _listed(input: Tensor) -> Any:
    return [_listed(row) for row in input.unbind()] if input.ndim else aten.item(input)


def _is_followed(input: Tensor) -> bool:
    recorder = current.state.recorder
    return not recorder.lenient and not recorder.are_constant([input])


SPECIAL_FORMS: dict[str, Function] = {
    "__getitem__": _indexing.get,
    "__setitem__": _indexing.put,
    "__rsub__": lambda input, other: aten.rsub(input, other),
    "__rdiv__": lambda input, other: aten.mul(aten.reciprocal(input), other),
    "__rpow__": lambda input, other: aten.pow(other, input),
    "__rmatmul__": lambda input, other: aten.matmul(other, input),
    "__rfloordiv__": _reflected(aten.floor_divide),
    "__rmod__": _reflected(aten.remainder),
    "__rlshift__": _reflected(aten.bitwise_left_shift),
    "__rrshift__": _reflected(aten.bitwise_right_shift),
    "to": converted,
    "tensor": _from_data(rl.tensor, copies=True),
    "as_tensor": _from_data(rl.as_tensor, copies=False),
    "asarray": _from_data(rl.asarray, copies=False),
    "new_tensor": lambda input, data, dtype=None, device=None, **options: rl.tensor(
        data, dtype=dtype or input.dtype, device=device or input.device, **options
    ),
    "item": lambda input: aten.item(input) if _is_followed(input) else NotImplemented,
    "tolist": lambda input: _listed(input) if _is_followed(input) else NotImplemented,
    "nonzero": lambda input, as_tuple=False: aten.nonzero(input).unbind(1) if as_tuple else aten.nonzero(input),
    "T": lambda input: aten.permute(input, [*range(input.ndim)][::-1]),
    "split": _split,
    "einsum": _einsum,
    "tensordot": _tensordot,
    "unique": _unique,
    "unique_consecutive": _unique_runs,
    **_pools(1),
    **_pools(2),
    **_pools(3),
    f"{FUNCTIONAL}.interpolate": _interpolate,
    f"{FUNCTIONAL}.embedding": _embedding,
    f"{FUNCTIONAL}.grid_sample": _grid_sample,
}
