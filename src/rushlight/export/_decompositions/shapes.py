"""Views, copies, factories and rearrangements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import rushlight as rl
from rushlight import Tensor
from rushlight._base.symbols import are_same, hint_of
from rushlight._native import can_view
from rushlight.export._decompositions.common import (
    Function,
    sizes_by_rule,
)
from rushlight.export._operators import aten
from rushlight.export._shapes import END, RULES, broadcast_symbols


def _reshape(input: Tensor, shape: list[Any]) -> Tensor:
    # The stride of a size that is 1 only in the example tells nothing about other inputs.
    is_telling = all(type(size) is int or size.hint > 1 for size in cast(Any, input.shape))
    is_view = is_telling and can_view(input, tuple(map(hint_of, sizes_by_rule("reshape", input, shape))))
    return aten.view(input if is_view else aten.clone(input, memory_format=rl.contiguous_format), shape)


def _transpose(input: Tensor, first: int, second: int) -> Tensor:
    return aten.permute(input, RULES["transpose"]([*range(input.ndim)], first, second))


def _split(input: Tensor, shapes: Sequence[Any], dim: int) -> Any:
    return aten.split_with_sizes(input, [shape[dim] for shape in shapes], dim)


def _to(input: Tensor, device: Any, dtype: Any, copy: bool, memory_format: Any) -> Tensor:
    is_laid_out = memory_format is None or input.is_contiguous(memory_format=memory_format)
    if dtype in (None, input.dtype) and device in (None, input.device):
        return aten.clone(input, memory_format=memory_format) if copy or not is_laid_out else input
    return aten._to_copy(input, dtype=dtype, device=device, memory_format=memory_format)


def _full(size: Any, value: Any, dtype: Any, layout: Any, device: Any, pin_memory: Any, *format: Any) -> Tensor:
    return aten.full(size, value, dtype=dtype or rl.get_default_dtype(), device=device)


def _new_full(input: Tensor, size: Any, value: Any, dtype: Any, layout: Any, device: Any, *options: Any) -> Tensor:
    return aten.full(size, value, dtype=dtype or input.dtype, device=device or input.device)


def _full_like(input: Tensor, value: Any, dtype: Any, layout: Any, device: Any, pin: Any, memory_format: Any) -> Tensor:
    return aten.full_like(input, value, dtype=dtype, device=device, memory_format=memory_format)


def _arange(start: Any, end: Any, dtype: Any, layout: Any, device: Any, pin_memory: Any) -> Tensor:
    return aten.arange.start_step(start, end, dtype=dtype, device=device)


def _linspace(start: Any, end: Any, steps: Any, dtype: Any, layout: Any, device: Any, pin_memory: Any) -> Tensor:
    places = rl.arange(steps, dtype=rl.float64, device=device) / rl.sym_max(steps - 1, 1)
    return (places * (end - start) + start).to(dtype or rl.get_default_dtype())


def _random_like(make: Function) -> Function:
    return lambda input, dtype=None, layout=None, device=None, *options: make(
        input.shape, dtype=dtype or input.dtype, device=device or input.device
    )


def _broadcast(inputs: list[Tensor]) -> list[Tensor]:
    sizes = broadcast_symbols(*[each.shape for each in inputs])
    return [each if are_same(list(each.shape), sizes) else each.expand(sizes) for each in inputs]


def _stack(inputs: list[Tensor], dim: int) -> Tensor:
    return rl.cat([each.unsqueeze(dim) for each in inputs], dim)


def _roll(input: Tensor, shifts: list[Any], dims: list[int]) -> Tensor:
    if not dims:
        return _roll(input.flatten(), shifts, [0]).reshape(input.shape)
    for shift, dim in zip(shifts, dims):
        cut = -shift % rl.sym_max(input.shape[dim], 1)
        input = rl.cat([aten.slice(input, dim, cut, END), aten.slice(input, dim, 0, cut)], dim)
    return input


def _repeat_each(input: Tensor, repeats: Any, dim: int | None, output_size: Any) -> Tensor:
    input, dim = (input.flatten(), 0) if dim is None else (input, dim % input.ndim)
    if not isinstance(repeats, Tensor):
        return (
            input.unsqueeze(dim + 1)
            .expand(*input.shape[: dim + 1], repeats, *input.shape[dim + 1 :])
            .flatten(dim, dim + 1)
        )
    ends = repeats.expand(input.shape[dim]).cumsum(0)
    return input.index_select(dim, (rl.arange(ends[-1], device=input.device)[:, None] >= ends).sum(1))


def _triangle(compare: Function) -> Function:
    def triangle(input: Tensor, diagonal: Any) -> Tensor:
        rows, columns = (rl.arange(size, device=input.device) for size in input.shape[-2:])
        return rl.where(compare(columns - rows[:, None], diagonal), input, input.new_zeros(()))

    return triangle


def _diagonal(input: Tensor, offset: int, first: int, second: int) -> Tensor:
    matrices = input.movedim((first, second), (-2, -1))[..., max(-offset, 0) :, max(offset, 0) :]
    places = rl.arange(rl.sym_min(*matrices.shape[-2:]), device=input.device)
    return matrices[..., places, places]


def _diag_embed(input: Tensor, offset: int, first: int, second: int) -> Tensor:
    padded = aten.constant_pad_nd(input, [max(offset, 0), max(-offset, 0)])
    places = rl.arange(padded.shape[-1], device=input.device)
    matrices = rl.where(places - places[:, None] == offset, padded.unsqueeze(-2), input.new_zeros(()))
    return matrices.movedim((-2, -1), (first, second))


def _take_along(input: Tensor, index: Tensor, dim: int | None) -> Tensor:
    if dim is None:
        return input.flatten()[index.flatten()]
    sizes = broadcast_symbols(*[sizes_by_rule("narrow", each, dim, 0, 1) for each in (input, index)])
    sizes[dim] = -1
    return input.expand(sizes).gather(dim, index.expand(sizes) % input.shape[dim])


def _windows(input: Tensor, dim: int, size: Any, step: Any, gap: int = 1) -> Tensor:
    dim %= input.ndim
    starts = rl.arange(0, input.shape[dim] - gap * (size - 1), step, device=input.device)
    return input[(*[slice(None)] * dim, starts[:, None] + rl.arange(size, device=input.device) * gap)].movedim(
        dim + 1, -1
    )


def _patches(input: Tensor, kernel: Any, dilation: Any, padding: Any, stride: Any) -> Tensor:
    patches = aten.constant_pad_nd(input, [padding[1], padding[1], padding[0], padding[0]])
    for each in zip(kernel, stride, dilation):
        patches = _windows(patches, -2 if patches.ndim == input.ndim else input.ndim - 1, *each)
    return patches.movedim((-4, -3), (-2, -1)).flatten(-2).flatten(-4, -2)


def _shuffle(input: Tensor, n: int) -> Tensor:
    blocks = input.unflatten(-3, (input.shape[-3] // (n * n), n, n))
    return blocks.movedim((-4, -3), (-3, -1)).flatten(-2).flatten(-3, -2)


def _unshuffle(input: Tensor, n: int) -> Tensor:
    blocks = input.unflatten(-1, (-1, n)).unflatten(-3, (-1, n))
    return blocks.movedim((-3, -1), (-4, -3)).flatten(-5, -3)


def _pad(input: Tensor, pad: list[Any], mode: str, value: Any) -> Tensor:
    if mode == "constant":
        return aten.constant_pad_nd(input, pad, value or 0)
    if mode != "circular":
        return getattr(aten, f"{'reflection' if mode == 'reflect' else 'replication'}_pad{len(pad) // 2}d")(input, pad)
    for back, (before, after) in enumerate(zip(pad[::2], pad[1::2]), 1):
        input = aten.slice(input, -back, max(-before, 0), input.shape[-back] + min(after, 0))
        size, before, after = input.shape[-back], max(before, 0), max(after, 0)
        input = input.index_select(-back, rl.arange(-before, size + after, device=input.device) % size)
    return input


TABLE: dict[str, Function] = {
    "reshape _unsafe_view": _reshape,
    "view_as reshape_as": lambda input, other: input.reshape(other.shape),
    "flatten": lambda input, *dims: input.reshape(sizes_by_rule("flatten", input, *dims)),
    "unflatten": lambda input, *rest: input.reshape(sizes_by_rule("unflatten", input, *rest)),
    "transpose swapaxes swapdims": _transpose,
    "t numpy_T": lambda input: input.T,
    "mT": lambda input: input.transpose(-2, -1),
    "squeeze.default": lambda input: aten.squeeze.dims(input, [*range(input.ndim)]),
    "expand_as": lambda input, other: input.expand(other.shape),
    "broadcast_to": lambda input, size: input.expand(size),
    "broadcast_tensors": _broadcast,
    "narrow": lambda input, dim, start, length: aten.slice(
        input, dim, at := start + input.shape[dim] * bool(start < 0), at + length
    ),
    "unbind": lambda input, dim: [input.select(dim, place) for place in range(input.shape[dim])],
    "split unsafe_split": lambda input, length, dim: _split(input, sizes_by_rule("split", input, length, dim), dim),
    "chunk unsafe_chunk": lambda input, count, dim: _split(input, sizes_by_rule("chunk", input, count, dim), dim),
    "contiguous": lambda input, memory_format: _to(input, None, None, False, memory_format),
    "detach lift_fresh": aten.alias,
    "lift_fresh_copy": aten.clone,
    "resolve_conj resolve_neg positive": lambda input: NotImplemented if input.is_complex() else input,
    "to.dtype": lambda input, dtype, waits, *rest: _to(input, None, dtype, *rest),
    "to.device": lambda input, device, dtype, waits, *rest: _to(input, device, dtype, *rest),
    "to.dtype_layout": lambda input, dtype, layout, device, pin, waits, *rest: _to(input, device, dtype, *rest),
    "type_as": lambda input, other: input.to(other.dtype),
    "_assert_tensor_metadata sym_constrain_range sym_constrain_range_for_size": lambda *args: None,
    "sym_numel": lambda input: input.numel(),
    "item": aten._local_scalar_dense,
    "copy": lambda input, source, waits: source.to(input.device, input.dtype).expand(input.shape).clone(),
    "fill.Scalar": lambda input, value: rl.full_like(input, value),
    "fill.Tensor": aten.copy,
    "zeros empty.memory_format": lambda size, *options: _full(size, 0, *options),
    "ones": lambda size, *options: _full(size, 1, *options),
    "new_zeros new_empty": lambda input, size, *options: _new_full(input, size, 0, *options),
    "new_ones": lambda input, size, *options: _new_full(input, size, 1, *options),
    "new_full": _new_full,
    "full_like": lambda input, value, *options: _new_full(input, input.shape, value, *options),
    "zeros_like empty_like": lambda input, *options: _full_like(input, 0, *options),
    "ones_like": lambda input, *options: _full_like(input, 1, *options),
    "arange.default": lambda *args: _arange(0, *args),
    "arange.start": _arange,
    "linspace": _linspace,
    "eye.default": lambda n, dtype, layout, device, pin: rl.eye(n, n, dtype=dtype, device=device),
    "eye.m": lambda n, m, dtype, layout, device, pin: (
        rl.arange(n, device=device)[:, None] == rl.arange(m, device=device)
    ).to(dtype or rl.get_default_dtype()),
    "rand_like.default": _random_like(rl.rand),
    "randn_like.default": _random_like(rl.randn),
    "uniform": lambda input, low, high, source: NotImplemented if source else rl.rand_like(input) * (high - low) + low,
    "normal_functional": lambda input, mean, std, source: (
        NotImplemented if source else rl.randn_like(input) * std + mean
    ),
    "bernoulli.default": lambda input, source: (
        NotImplemented if source else (rl.rand_like(input) < input).to(input.dtype)
    ),
    "bernoulli.p": lambda input, p, source: NotImplemented if source else (rl.rand_like(input) < p).to(input.dtype),
    "stack": _stack,
    "concat concatenate": aten.cat,
    "roll": _roll,
    "tile": lambda input, counts: input.repeat([*[1] * (input.ndim - len(counts)), *counts]),
    "repeat_interleave.self_int repeat_interleave.self_Tensor": _repeat_each,
    "repeat_interleave.Tensor": lambda n, size: _repeat_each(rl.arange(n.shape[0], device=n.device), n, 0, size).to(
        n.dtype
    ),
    "tril": _triangle(rl.le),
    "triu": _triangle(rl.ge),
    "diagonal": _diagonal,
    "diag_embed": _diag_embed,
    "take_along_dim": _take_along,
    "kthvalue": lambda x, k, dim, keepdim: tuple(
        each.narrow(dim, k - 1, 1).squeeze([] if keepdim else [dim]) for each in x.sort(dim)
    ),
    "unfold": _windows,
    "im2col": _patches,
    "pixel_shuffle": _shuffle,
    "pixel_unshuffle": _unshuffle,
    "pad": _pad,
    "replication_pad1d": lambda input, pad: aten.replication_pad2d(input.unsqueeze(-2), [*pad, 0, 0]).squeeze(-2),
}
