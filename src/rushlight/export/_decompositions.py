"""ATen's operators in terms of simpler ones: first those of Core ATen, and then those that ONNX has.

A decomposition gets every argument of the schema, in order, and may give NotImplemented. Its key is a name, or a name
and an overload. An operator needs none if its own definition is made of operators that have one.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._base.symbols import are_same, hint_of, sym_float
from rushlight._native import can_view
from rushlight.export._operators import aten, name_of
from rushlight.export._shapes import END, RULES, Sizes, broadcast_symbols, listed

Function = Callable[..., Any]


def _sizes(name: str, input: Tensor, *options: Any) -> Any:
    return RULES[name](Sizes(input.shape), *options)


def _real(input: Tensor) -> Tensor:
    return input if input.is_floating_point() or input.is_complex() else input.to(rl.get_default_dtype())


def _like(value: Any, input: Tensor) -> Tensor:
    if isinstance(value, Tensor):
        return value
    return aten.scalar_tensor(value, dtype=rl.result_type(input, hint_of(value)), device=input.device)


def _dims(input: Tensor, dims: Any) -> list[int]:
    return [dims] if isinstance(dims, int) else list(dims or range(input.ndim))


def _count(input: Tensor, dims: Any) -> Any:
    return math.prod(input.shape[dim] for dim in _dims(input, dims)) if input.ndim else 1


def _along(vector: Tensor, dim: int, rank: int) -> Tensor:
    return vector.reshape(-1, *[1] * (rank - 1 - dim % rank))


# Views, copies and factories


def _reshape(input: Tensor, shape: list[Any]) -> Tensor:
    is_view = can_view(input, tuple(map(hint_of, _sizes("reshape", input, shape))))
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
    sizes = broadcast_symbols(*[_sizes("narrow", each, dim, 0, 1) for each in (input, index)])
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


# Indexing


def _index(input: Tensor, indices: list[Any]) -> Tensor:
    is_mask = [index is not None and index.dtype in (rl.bool, rl.uint8) for index in indices]
    indices = [
        each for index, mask in zip(indices, is_mask) for each in (index.nonzero().unbind(1) if mask else [index])
    ]
    dims = [dim for dim, index in enumerate(indices) if index is not None]
    at = dims[0] if dims[-1] - dims[0] == len(dims) - 1 else 0
    places = indices[dims[0]]
    if len(dims) > 1:
        places = 0
        for dim in dims:
            places = places * input.shape[dim] + rl.where(
                indices[dim] < 0, indices[dim] + input.shape[dim], indices[dim]
            )
        input = input.movedim(dims, [*range(at, at + len(dims))]).flatten(at, at + len(dims) - 1)
    else:
        places = rl.where(places < 0, places + input.shape[at], places)
    return input.index_select(at, places.flatten()).reshape(*input.shape[:at], *places.shape, *input.shape[at + 1 :])


def _index_put(input: Tensor, indices: list[Any], values: Tensor, accumulate: bool) -> Tensor:
    mask = indices[-1]
    if all(each is None for each in indices[:-1]) and mask.dtype is rl.bool and not values.ndim and not accumulate:
        return rl.where(
            mask[(..., *[None] * (input.ndim - len(indices) + 1 - mask.ndim))], values.to(input.dtype), input
        )
    places = aten.index(rl.arange(input.numel(), device=input.device).reshape(input.shape), indices)
    values = values.reshape(values.shape[-places.ndim :]) if values.ndim > places.ndim else values
    put = rl.scatter_add if accumulate else rl.scatter
    return put(input.flatten(), 0, places.flatten(), values.expand(places.shape).flatten()).reshape(input.shape)


def _slice_scatter(input: Tensor, source: Tensor, dim: int, start: Any, end: Any, step: Any) -> Tensor:
    if not are_same(step, 1):
        places = aten.slice(rl.arange(input.shape[dim], device=input.device), 0, start, end, step)
        return input.index_copy(dim, places, source)
    before = aten.slice(input, dim, 0, start or 0) if start is not None else aten.slice(input, dim, 0, 0)
    return rl.cat([before, source, aten.slice(input, dim, before.shape[dim] + source.shape[dim], END)], dim)


def _spread(index: Tensor, dim: int, like: Tensor) -> Tensor:
    return _along(index.long(), dim, like.ndim).expand(like.shape)


def _index_fill(input: Tensor, dim: int, index: Tensor, value: Any) -> Tensor:
    return aten.index_put(input, [*[None] * (dim % input.ndim), index], _like(value, input).to(input.dtype))


def _masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    input, mask = rl.broadcast_tensors(input, mask)
    places = mask.flatten().nonzero()[:, 0]
    return input.flatten().scatter(0, places, source.flatten()[: places.shape[0]]).reshape(input.shape)


def _where(condition: Tensor, input: Any, other: Any) -> Tensor:
    dtype = rl.result_type(hint_of(input), hint_of(other))
    operands = [
        each if isinstance(each, Tensor) else aten.scalar_tensor(each, dtype=dtype, device=condition.device)
        for each in (input, other)
    ]
    return aten.where.self(condition, *operands)


def _one_hot(input: Tensor, count: Any) -> Tensor:
    return (input[..., None] == rl.arange(input.max() + 1 if hint_of(count) < 0 else count, device=input.device)).long()


def _search(ordered: Tensor, values: Any, int32: bool, right: bool, side: Any = None, sorter: Any = None) -> Any:
    if sorter is not None:
        return NotImplemented
    values, ordered = _like(values, ordered)[..., None], ordered if ordered.ndim == 1 else ordered.unsqueeze(-2)
    return (
        (~(values < ordered if right or side == "right" else values <= ordered))
        .sum(-1)
        .to(rl.int32 if int32 else rl.int64)
    )


# Reductions and products


def _variance(input: Tensor, dims: Any, correction: Any, keepdim: bool) -> Tensor:
    centred = input - input.mean(_dims(input, dims), True)
    freedom = rl.sym_max(_count(input, dims) - (1 if correction is None else correction), 0)
    return (centred * centred).sum(_dims(input, dims), keepdim) / freedom


def _with_correction(function: Function) -> Function:
    """The overloads of `var` and its like take `unbiased` or `correction`, with or without dimensions."""

    def call(input: Tensor, *options: Any) -> Any:
        dims, correction, keepdim = (None, *options, False) if len(options) == 1 else options
        correction = int(correction) if isinstance(correction, bool) else correction
        return function(aten.var.correction(input, dims, correction=correction, keepdim=keepdim), input, dims, keepdim)

    return call


def _norm(input: Tensor, order: Any = 2, dims: Any = None, keepdim: bool = False, dtype: Any = None) -> Tensor:
    order, dims, input = 2 if order is None else order, _dims(input, dims), input.to(dtype or input.dtype)
    if math.isinf(order):
        return (rl.amax if order > 0 else rl.amin)(input.abs(), dims, keepdim)
    if order == 2 and not input.is_complex():
        return (input * input).sum(dims, keepdim).sqrt()
    if order in (0, 1):
        return (input.abs() if order else (input != 0).to(input.dtype)).sum(dims, keepdim)
    return (input.abs() ** order).sum(dims, keepdim) ** (1 / order)


def _logsumexp(input: Tensor, dims: Any, keepdim: bool) -> Tensor:
    largest = _real(input).amax(dims, True)
    largest = largest.masked_fill(largest.isinf(), 0)
    result = (input - largest).exp().sum(dims, True).log() + largest
    return result if keepdim else result.squeeze(_dims(input, dims))


def _matmul(input: Tensor, other: Tensor) -> Tensor:
    if input.ndim == 1:
        return _matmul(input[None], other).squeeze(-2 if other.ndim > 1 else -1)
    if other.ndim == 1:
        return _matmul(input, other[:, None]).squeeze(-1)
    if other.ndim == 2:
        return aten.mm(input.flatten(0, -2), other).reshape(*input.shape[:-1], other.shape[1])
    batch = broadcast_symbols(input.shape[:-2], other.shape[:-2])
    stacks = [each.expand(*batch, -1, -1).flatten(0, -3) for each in (input, other)]
    return aten.bmm(*stacks).reshape(*batch, input.shape[-2], other.shape[-1])


def _broadcast(inputs: list[Tensor]) -> list[Tensor]:
    sizes = broadcast_symbols(*[each.shape for each in inputs])
    return [each if are_same(list(each.shape), sizes) else each.expand(sizes) for each in inputs]


def _linear(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if input.ndim == weight.ndim == 2 and bias is not None:
        return aten.addmm(bias, input, weight.t())
    return input @ weight.t() if bias is None else input @ weight.t() + bias


def _added_product(input: Tensor, first: Tensor, second: Tensor, beta: Any, alpha: Any) -> Tensor:
    product = first @ second if alpha == 1 else first @ second * alpha
    return product if beta == 0 else product + (input if beta == 1 else input * beta)


def _einsum(equation: str, inputs: list[Tensor], path: Any) -> Any:
    """From left to right, each step one batched product. A dimension's label is a letter, or a place in the `...`."""
    given, arrow, wanted = equation.replace(" ", "").replace("...", ".").partition("->")

    def labels(term: str, spare: int) -> list[Any]:
        return [label for letter in term for label in (range(-spare, 0) if letter == "." else [letter])]

    terms = [labels(term, each.ndim - len(term) + 1) for term, each in zip(given.split(","), inputs)]
    if any(len(set(term)) < len(term) for term in terms):
        return NotImplemented
    wanted = (
        wanted if arrow else "." + "".join(sorted(each for each in given if each.isalpha() and given.count(each) == 1))
    )
    final = labels(wanted, max(sum(type(label) is int for label in term) for term in terms))

    def arranged(input: Tensor, has: list[Any], order: list[Any]) -> Tensor:
        gone = [dim for dim, label in enumerate(has) if label not in order]
        has = [label for label in has if label in order]
        return (input.sum(gone, dtype=input.dtype) if gone else input).permute([has.index(label) for label in order])

    result, has = inputs[0], terms[0]
    for place, (other, term) in enumerate(zip(inputs[1:], terms[1:]), 2):
        needed = {*final, *[label for later in terms[place:] for label in later]}
        batch, summed = (
            [each for each in has if each in term and (each in needed) == stays] for stays in (True, False)
        )
        rows, columns = (
            [each for each in one if each not in two and each in needed] for one, two in ((has, term), (term, has))
        )
        result = _contract(
            arranged(result, has, batch + rows + summed),
            arranged(other, term, batch + summed + columns),
            len(batch),
            len(summed),
        )
        has = batch + rows + columns
    return arranged(result, has, final)


def _contract(first: Tensor, second: Tensor, batch: int, summed: int) -> Tensor:
    """Both start with `batch` dimensions. The last `summed` of the first meet the next ones of the second."""
    rows, columns = first.shape[batch : first.ndim - summed], second.shape[batch + summed :]
    inner = broadcast_symbols(first.shape[first.ndim - summed :], second.shape[batch : batch + summed])
    left = first.expand(*first.shape[:batch], *rows, *inner) if inner else first
    right = second.expand(*second.shape[:batch], *inner, *columns) if inner else second
    left = left.reshape(*first.shape[:batch], math.prod(rows), math.prod(inner))
    product = left @ right.reshape(*second.shape[:batch], math.prod(inner), math.prod(columns))
    return product.reshape([*product.shape[:batch], *rows, *columns])


def _tensordot(first: Tensor, second: Tensor, dims: list[int], other_dims: list[int]) -> Tensor:
    count = len(dims)
    return _contract(first.movedim(dims, [*range(-count, 0)]), second.movedim(other_dims, [*range(count)]), 0, count)


def _distances(first: Tensor, second: Tensor, order: float, *method: Any) -> Tensor:
    return _norm(first.unsqueeze(-2) - second.unsqueeze(-3), order, -1)


# Layers


def _attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Any, dropout: float, is_causal: bool, scale: Any, is_grouped: bool
) -> Tensor:
    if is_grouped:
        key, value = (each.repeat_interleave(query.shape[-3] // each.shape[-3], -3) for each in (key, value))
    scores = query * (sym_float(query.shape[-1]) ** -0.5 if scale is None else scale) @ key.transpose(-2, -1)
    if is_causal:
        rows, columns = (rl.arange(size, device=query.device) for size in scores.shape[-2:])
        scores = scores.masked_fill(columns > rows[:, None], -math.inf)
    if mask is None:
        return aten.dropout(scores.softmax(-1), dropout, True) @ value
    # A query that may see no key gets zeros.
    if mask.dtype is rl.bool:
        mask = rl.where(mask, scores.new_zeros(()), -math.inf)
    is_blind = (mask == -math.inf).all(-1, keepdim=True)
    weights = (scores + mask.masked_fill(is_blind, 0).to(scores.dtype)).softmax(-1)
    return (aten.dropout(weights, dropout, True) @ value).masked_fill(is_blind, 0)


def _convolution(
    x: Tensor, weight: Tensor, bias: Any, stride: Any, padding: Any, dilation: Any, groups: int, extra: Any = None
) -> Tensor:
    rank = weight.ndim - 2
    if x.ndim < weight.ndim:
        return _convolution(x[None], weight, bias, stride, padding, dilation, groups, extra).squeeze(0)
    if isinstance(padding, str):
        spans = [
            (width - 1) * gap * (padding == "same") for width, gap in zip(weight.shape[2:], listed(dilation, rank))
        ]
        padding = [span // 2 for span in spans]
        if any(span % 2 for span in spans):
            x = aten.constant_pad_nd(x, [amount for span in spans[::-1] for amount in (0, span % 2)])
    stride, padding, dilation, output_padding = (listed(each, rank) for each in (stride, padding, dilation, extra or 0))
    return aten.convolution(x, weight, bias, stride, padding, dilation, extra is not None, output_padding, groups)


def _affine(input: Tensor, weight: Any, bias: Any) -> Tensor:
    input = input if weight is None else input * weight
    return input if bias is None else input + bias


def _moments(input: Tensor, dims: Sequence[int], eps: float) -> tuple[Tensor, Tensor, Tensor]:
    wide = input.to(rl.promote_types(input.dtype, rl.float32))
    mean = wide.mean(dims, True)
    variance = (wide - mean).square().mean(dims, True)
    return ((wide - mean) * (variance + eps).rsqrt()).to(input.dtype), mean, variance


def _layer_norm(input: Tensor, shape: Any, weight: Any, bias: Any, eps: float) -> Any:
    normalized, mean, variance = _moments(input, [*range(-len(shape), 0)], eps)
    return _affine(normalized, weight, bias), mean, (variance + eps).rsqrt()


def _rms_norm(input: Tensor, shape: Any, weight: Any, eps: Any) -> Tensor:
    wide = input.to(rl.promote_types(input.dtype, rl.float32))
    mean = (wide * wide).mean([*range(-len(shape), 0)], True)
    return _affine(wide * (mean + (rl.finfo(wide.dtype).eps if eps is None else eps)).rsqrt(), weight, None).to(
        input.dtype
    )


def _by_channel(input: Tensor, *vectors: Any) -> list[Any]:
    return [None if each is None else _along(each, 1, input.ndim) for each in vectors]


def _group_norm(
    input: Tensor, weight: Any, bias: Any, batch: Any, channels: Any, area: Any, groups: int, eps: float
) -> Any:
    normalized, mean, variance = _moments(input.reshape(batch, groups, channels // groups * area), [2], eps)
    result = _affine(normalized.reshape(input.shape), *_by_channel(input, weight, bias))
    return result, mean[..., 0], (variance[..., 0] + eps).rsqrt()


def _normalization(first_dims: list[int]) -> Function:
    def normalize(
        x: Tensor, weight: Any, bias: Any, mean: Any, var: Any, training: bool, momentum: float, eps: float, *_: Any
    ) -> Any:
        if not training:
            return aten._native_batch_norm_legit_no_training(x, weight, bias, mean, var, momentum, eps)[0]
        dims = [*first_dims, *range(2, x.ndim)]
        normalized, *moments = _moments(x, dims, eps)
        count = _count(x, dims)
        for running, found, factor in zip((mean, var), moments, (1, count / rl.sym_max(count - 1, 1))):
            if running is not None:
                running.copy_(running * (1 - momentum) + found.detach().mean(0).flatten() * factor * momentum)
        return _affine(normalized, *_by_channel(x, weight, bias))

    return normalize


def _adaptive(rank: int, pool: Function, is_average: bool) -> Function:
    def adaptive(input: Tensor, sizes: Any) -> Any:
        sizes, olds = listed(sizes, rank), input.shape[-rank:]
        if is_average and are_same(sizes, [1] * rank):
            return input.mean([*range(-rank, 0)], True)
        if all(type(old) is int and type(new) is int and old % new == 0 for old, new in zip(olds, sizes)):
            return pool(input, [old // new for old, new in zip(olds, sizes)])
        values, places = input, rl.arange(math.prod(olds), device=input.device).reshape(olds).expand(input.shape)
        for dim, old, new in zip(range(-1, -rank - 1, -1), olds[::-1], sizes[::-1]):
            cells = rl.arange(new, device=input.device)[:, None]
            first, end = cells * old // new, ((cells + 1) * old + new - 1) // new
            taken = first + rl.arange((old + new - 1) // new + 1, device=input.device)
            index = (..., rl.minimum(taken, end - 1))
            windows = values.movedim(dim, -1)[index]
            if is_average:
                values = (windows.masked_fill(taken >= end, 0).sum(-1) / (end - first)[:, 0]).movedim(-1, dim)
            else:
                values, best = windows.max(-1, keepdim=True)
                values, places = (
                    each[..., 0].movedim(-1, dim) for each in (values, places.movedim(dim, -1)[index].gather(-1, best))
                )
        return values if is_average else (values, places)

    return adaptive


def _lstm_cell(input: Tensor, states: list[Tensor], w_ih: Tensor, w_hh: Tensor, b_ih: Any, b_hh: Any) -> Any:
    admit, keep, new, show = (aten.linear(input, w_ih, b_ih) + aten.linear(states[0], w_hh, b_hh)).chunk(4, -1)
    cell = keep.sigmoid() * states[1] + admit.sigmoid() * new.tanh()
    return show.sigmoid() * cell.tanh(), cell


def _gru_cell(input: Tensor, state: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Any, b_hh: Any) -> Tensor:
    given, held = aten.linear(input, w_ih, b_ih).chunk(3, -1), aten.linear(state, w_hh, b_hh).chunk(3, -1)
    new = (given[2] + (given[0] + held[0]).sigmoid() * held[2]).tanh()
    return new + (given[1] + held[1]).sigmoid() * (state - new)


def _plain_cell(activation: Function) -> Function:
    return lambda x, state, w_ih, w_hh, b_ih, b_hh: activation(
        aten.linear(x, w_ih, b_ih) + aten.linear(state, w_hh, b_hh)
    )


def _affine_grid(theta: Tensor, size: list[Any], are_aligned: bool) -> Tensor:
    axes = []
    for dim, length in enumerate(size[2:]):
        line = (2 * rl.arange(length, device=theta.device) + 1 - length).to(theta.dtype) / rl.sym_max(
            length - are_aligned, 1
        )
        axes.insert(0, _along(line, dim, len(size) - 2).expand(size[2:]))
    points = rl.stack([*axes, rl.ones_like(axes[0])], -1)
    return (points.flatten(0, -2) @ theta.transpose(1, 2)).reshape(size[0], *size[2:], len(axes))


def _dropout(input: Tensor, chance: float, is_training: bool) -> Tensor:
    return aten.native_dropout(input, chance, True)[0] if is_training and chance else input


def _native_dropout(input: Tensor, chance: float, is_training: Any) -> Any:
    kept = rl.rand_like(input) >= (0 if is_training is False else chance)
    return input * kept * (1 if is_training is False else 0 if chance == 1 else 1 / (1 - chance)), kept


def _gelu(input: Tensor, approximate: str) -> Tensor:
    if approximate == "tanh":
        return input * 0.5 * (1 + ((input + 0.044715 * input * input * input) * math.sqrt(2 / math.pi)).tanh())
    return input * ((input / math.sqrt(2)).erf() + 1) * 0.5


def _reduced(losses: Tensor, reduction: int) -> Tensor:
    return (losses, losses.mean(), losses.sum())[reduction]


def _nll_loss(input: Tensor, target: Tensor, weight: Any, reduction: int, ignored: Any, smoothing: float = 0) -> Tensor:
    dim = int(input.ndim > 1)
    weighted = input if weight is None else input * _along(weight, dim, input.ndim)
    if target.is_floating_point():
        return _reduced(-(weighted * (target * (1 - smoothing) + smoothing / input.shape[dim])).sum(dim), reduction)
    is_kept = target != ignored
    classes = (target * is_kept).long()
    losses = -weighted.gather(dim, classes.unsqueeze(dim)).squeeze(dim)
    losses = (losses * (1 - smoothing) - weighted.mean(dim) * smoothing if smoothing else losses).masked_fill(
        ~is_kept, 0
    )
    total = (is_kept if weight is None else weight[classes] * is_kept).sum()
    return losses.sum() / total if reduction == 1 else _reduced(losses, reduction)


def _smooth_l1(input: Tensor, target: Tensor, beta: float) -> Tensor:
    gap = (input - target).abs()
    return rl.where(gap < beta, gap * gap * (0.5 / beta), gap - 0.5 * beta) if beta else gap


def _cross_entropy(logs: Tensor, other_logs: Tensor, target: Tensor, weight: Any, reduction: int) -> Tensor:
    return _reduced(_affine(-(target * logs + (1 - target) * other_logs), weight, None), reduction)


# Pointwise


def _divide(input: Tensor, other: Any, mode: str | None) -> Tensor:
    if mode is None:
        return input / other
    if not (rest := (rl.fmod if mode == "trunc" else rl.remainder)(input, other)).is_floating_point():
        return aten.floor_divide(input - rest, other) if mode == "trunc" else aten.floor_divide(input, other)
    return (
        (input / other).trunc()
        if mode == "trunc"
        else rl.where(_like(other, input) == 0, input / other, ((input - rest) / other).round())
    )


def _remainder(input: Any, other: Any) -> Tensor:
    rest = rl.fmod(_like(input, other), other)
    return rl.where((rest != 0) & ((rest < 0) != (_like(other, rest) < 0)), rest + other, rest)


def _atan2(y: Tensor, x: Tensor) -> Tensor:
    angle = rl.where((x == 0) & (y == 0), 0.0, (y / x).atan())
    return rl.where(x < 0, angle + rl.where(y < 0, -math.pi, angle.new_full((), math.pi)), angle)


def _log1p(input: Tensor) -> Tensor:
    """Dividing by the sum as it was rounded restores what the rounding lost."""
    rounded = _real(input) + 1
    return rl.where((rounded == 1) | (rounded == math.inf), _real(input), rounded.log() * (input / (rounded - 1)))


def _expm1(input: Tensor) -> Tensor:
    half = (_real(input) / 2).tanh()
    return rl.where(input.abs() < 1, 2 * half / (1 - half), input.exp() - 1)


def _nan_to_num(input: Tensor, nan: Any, high: Any, low: Any) -> Tensor:
    if not input.is_floating_point():
        return input.clone()
    largest = rl.finfo(input.dtype).max
    finite = input.masked_fill(input == math.inf, largest if high is None else high)
    return finite.masked_fill(input == -math.inf, -largest if low is None else low).masked_fill(input.isnan(), nan or 0)


def _isclose(input: Tensor, other: Tensor, rtol: float, atol: float, equal_nan: bool) -> Tensor:
    gap = (input - other).abs()
    is_close = (input == other) | (gap.isfinite() & (gap <= atol + rtol * other.abs()))
    return is_close | (input.isnan() & other.isnan()) if equal_nan else is_close


def _logaddexp(input: Tensor, other: Tensor) -> Tensor:
    return rl.where(
        input.isinf() & (input == other), input, input.maximum(other) + (-(input - other).abs()).exp().log1p()
    )


_TABLE: dict[str, Function] = {
    "reshape _unsafe_view": _reshape,
    "view_as reshape_as": lambda input, other: input.reshape(other.shape),
    "flatten": lambda input, *dims: input.reshape(_sizes("flatten", input, *dims)),
    "unflatten": lambda input, *rest: input.reshape(_sizes("unflatten", input, *rest)),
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
    "split unsafe_split": lambda input, length, dim: _split(input, _sizes("split", input, length, dim), dim),
    "chunk unsafe_chunk": lambda input, count, dim: _split(input, _sizes("chunk", input, count, dim), dim),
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
    "lstm_cell": _lstm_cell,
    "gru_cell": _gru_cell,
    "rnn_tanh_cell": _plain_cell(rl.tanh),
    "rnn_relu_cell": _plain_cell(rl.relu),
    "affine_grid_generator": _affine_grid,
    "soft_margin_loss": lambda input, target, reduction: _reduced(-aten.log_sigmoid(input * target), reduction),
    "kl_div": lambda x, y, reduction, is_log: _reduced(y.exp() * (y - x) if is_log else y.xlogy(y) - y * x, reduction),
    "unfold": _windows,
    "im2col": _patches,
    "pixel_shuffle": _shuffle,
    "pixel_unshuffle": _unshuffle,
    "pad": _pad,
    "index _unsafe_index": _index,
    "index_put": _index_put,
    "slice_scatter": _slice_scatter,
    "select_scatter": lambda input, source, dim, at: aten.slice_scatter(
        input, source.unsqueeze(dim), dim, at, END if are_same(at, -1) else at % input.shape[dim] + 1
    ),
    "index_add": lambda input, dim, index, source, alpha: input.scatter_add(
        dim, _spread(index, dim, source), source * alpha
    ),
    "index_copy": lambda input, dim, index, source: input.scatter(dim, _spread(index, dim, source), source),
    "index_fill": _index_fill,
    "scatter.value": lambda input, dim, index, value: input.scatter(dim, index, input.new_full(index.shape, value)),
    "masked_fill": lambda input, mask, value: rl.where(mask, _like(value, input).to(input.dtype), input),
    "masked_select": lambda input, mask: (pair := rl.broadcast_tensors(input, mask))[0].flatten()[pair[1].flatten()],
    "masked_scatter": _masked_scatter,
    "take": lambda input, index: aten.index(input.flatten(), [index]),
    "where.ScalarSelf where.ScalarOther where.Scalar": _where,
    "where.default nonzero_numpy": lambda input: input.nonzero().unbind(1),
    "argwhere": aten.nonzero,
    "one_hot": _one_hot,
    "searchsorted": _search,
    "bucketize": lambda values, ordered, *options: _search(ordered, values, *options),
    "isin.Tensor_Tensor": lambda input, members, unique, invert: (
        (input[..., None] == members.flatten()).any(-1) ^ invert
    ),
    "sort.stable": lambda input, stable, *rest: aten.sort.default(input, *rest),
    "argsort.default": lambda *args: aten.sort.default(*args)[1],
    "argsort.stable": lambda input, stable, *rest: aten.sort.default(input, *rest)[1],
    "sum.default": lambda input, dtype: aten.sum.dim_IntList(input, [], dtype=dtype),
    "max.default": lambda input: input.amax(),
    "min.default": lambda input: input.amin(),
    "max.other": aten.maximum,
    "min.other": aten.minimum,
    "aminmax": lambda input, dim, keepdim: tuple(f(input, _dims(input, dim), keepdim) for f in (rl.amin, rl.amax)),
    "all": lambda input, *rest: (
        aten.any(input.logical_not(), *rest).logical_not().to(rl.uint8 if input.dtype is rl.uint8 else rl.bool)
    ),
    "count_nonzero": lambda input, dims: (input != 0).sum(_dims(input, dims)),
    "nansum": lambda input, dims, keepdim, dtype: input.masked_fill(input.isnan(), 0).sum(dims, keepdim, dtype=dtype),
    "var.correction": _variance,
    "var": _with_correction(lambda variance, *rest: variance),
    "std": _with_correction(lambda variance, *rest: variance.sqrt()),
    "var_mean": _with_correction(lambda variance, input, *rest: (variance, input.mean(*rest))),
    "std_mean": _with_correction(lambda variance, input, *rest: (variance.sqrt(), input.mean(*rest))),
    "linalg_vector_norm norm.ScalarOpt_dim norm.ScalarOpt_dim_dtype norm.Scalar": _norm,
    "logsumexp": _logsumexp,
    "matmul mv dot": _matmul,
    "einsum": _einsum,
    "tensordot": _tensordot,
    "linear": _linear,
    "addmm baddbmm addmv": _added_product,
    "cdist _cdist_forward": _distances,
    "softmax special_softmax": lambda input, dim, dtype: aten._softmax(input.to(dtype or input.dtype), dim, False),
    "log_softmax special_log_softmax": lambda input, dim, dtype: aten._log_softmax(
        input.to(dtype or input.dtype), dim, False
    ),
    "_softmax": lambda input, dim, widens: aten._softmax(input.movedim(dim, -1), -1, widens).movedim(-1, dim),
    "_log_softmax": lambda input, dim, widens: aten._log_softmax(input.movedim(dim, -1), -1, widens).movedim(-1, dim),
    "scaled_dot_product_attention": _attention,
    "conv1d conv2d conv3d": _convolution,
    "conv_transpose1d conv_transpose2d conv_transpose3d": lambda x, weight, bias, stride, pad, extra, groups, gap: (
        _convolution(x, weight, bias, stride, pad, gap, groups, extra)
    ),
    "layer_norm": lambda *args: aten.native_layer_norm(*args[:5])[0],
    "native_layer_norm": _layer_norm,
    "rms_norm": _rms_norm,
    "group_norm": lambda x, groups, weight, bias, eps, cudnn: aten.native_group_norm(
        x.contiguous(), weight, bias, *x.shape[:2], math.prod(x.shape[2:]), groups, eps
    )[0],
    "native_group_norm": _group_norm,
    "batch_norm": _normalization([0]),
    "instance_norm": _normalization([]),
    "_weight_norm": lambda v, g, dim: v * (g / _norm(v, 2, [d for d in range(v.ndim) if d != dim], dim >= 0)),
    "max_pool1d_with_indices": lambda x, kernel, stride, pad, gap, ceil: tuple(
        each.squeeze(-2)
        for each in aten.max_pool2d_with_indices(
            x.unsqueeze(-2), [1, *kernel], [1, *(stride or kernel)], [0, *pad], [1, *gap], ceil
        )
    ),
    **{f"max_pool{n}d": lambda *args, n=n: getattr(aten, f"max_pool{n}d_with_indices")(*args)[0] for n in (1, 2, 3)},
    **{f"adaptive_avg_pool{n}d": getattr(aten, f"_adaptive_avg_pool{n}d") for n in (2, 3)},
    **{f"{'_' * (n > 1)}adaptive_avg_pool{n}d": _adaptive(n, getattr(aten, f"avg_pool{n}d"), True) for n in (1, 2, 3)},
    **{f"adaptive_max_pool{n}d": _adaptive(n, getattr(aten, f"max_pool{n}d_with_indices"), False) for n in (1, 2, 3)},
    "grid_sampler": lambda input, *rest: aten.grid_sampler_2d(input, *rest) if input.ndim == 4 else NotImplemented,
    "dropout": _dropout,
    "native_dropout": _native_dropout,
    "feature_dropout alpha_dropout feature_alpha_dropout": lambda x, p, train: NotImplemented if train and p else x,
    "gelu": _gelu,
    "silu": lambda input: input * input.sigmoid(),
    "mish": lambda input: input * aten.softplus(input).tanh(),
    "softplus": lambda x, beta, limit: rl.where(x * beta > limit, x, (x * beta).exp().log1p() / beta),
    "log_sigmoid": lambda input: input.clamp(max=0) - (-input.abs()).exp().log1p(),
    "relu6": lambda input: aten.hardtanh(input, 0, 6),
    "hardtanh": lambda input, low, high: input.clamp(low, high).to(input.dtype),
    "hardsigmoid": lambda input: (input + 3).clamp(0, 6) / 6,
    "hardswish": lambda input: input * aten.hardsigmoid(input),
    "elu": lambda x, alpha, scale, rate: rl.where(x > 0, x, alpha * (x * rate).expm1()) * scale,
    "selu": lambda input: aten.elu(input, 1.6732632423543772, 1.0507009873554805),
    "celu": lambda input, alpha: aten.elu(input, alpha, 1, 1 / alpha),
    "prelu": lambda x, slope: rl.where(x > 0, x, x * (_along(slope, 1, x.ndim) if x.ndim > 1 else slope.reshape(()))),
    "rrelu": lambda x, low, high, train, source: NotImplemented if train else aten.leaky_relu(x, (low + high) / 2),
    "threshold": lambda input, limit, value: input.masked_fill(input <= limit, value),
    "hardshrink": lambda input, radius: input.masked_fill(input.abs() <= radius, 0),
    "softshrink": lambda input, radius: input - input.clamp(-radius, radius),
    "glu": lambda input, dim: (halves := input.chunk(2, dim))[0] * halves[1].sigmoid(),
    "mse_loss": lambda input, target, reduction: _reduced((input - target).square(), reduction),
    "l1_loss": lambda input, target, reduction: _reduced((input - target).abs(), reduction),
    "smooth_l1_loss": lambda input, target, reduction, beta: _reduced(_smooth_l1(input, target, beta), reduction),
    "huber_loss": lambda input, target, reduction, delta: _reduced(_smooth_l1(input, target, delta) * delta, reduction),
    "nll_loss nll_loss_nd nll_loss2d": _nll_loss,
    "cross_entropy_loss": lambda input, *rest: _nll_loss(input.log_softmax(int(input.ndim > 1)), *rest),
    "binary_cross_entropy": lambda x, *rest: _cross_entropy(x.log().clamp(-100), (-x).log1p().clamp(-100), *rest),
    "binary_cross_entropy_with_logits": lambda x, target, weight, positive, reduction: _cross_entropy(
        _affine(aten.log_sigmoid(x), positive, None), aten.log_sigmoid(-x), target, weight, reduction
    ),
    "rsub": lambda input, other, alpha: aten.sub(_like(other, input), input, alpha=alpha),
    "true_divide": aten.div,
    "floor_divide": lambda input, other: rl.div(input, other, rounding_mode="floor"),
    "div.Tensor_mode div.Scalar_mode": _divide,
    "remainder": _remainder,
    "__and__": aten.bitwise_and,
    "__or__": aten.bitwise_or,
    "__xor__": aten.bitwise_xor,
    "bitwise_left_shift __lshift__": lambda input, other: (
        input * (2 ** _like(other, input).long()).to(rl.result_type(input, other))
    ),
    "bitwise_right_shift __rshift__": lambda input, other: (
        input // (2 ** _like(other, input).long()).to(rl.result_type(input, other))
    ),
    "square": lambda input: input * input,
    "rsqrt": lambda input: input.sqrt().reciprocal(),
    "trunc": lambda input: rl.where(input < 0, input.ceil(), input.floor()),
    "round.decimals": lambda input, decimals: (input * 10.0**decimals).round() / 10.0**decimals,
    "frac": lambda input: input - input.trunc(),
    "sign": lambda input: (
        (input > 0).to(input.dtype) - (input < 0).to(input.dtype) if input.is_signed() else (input > 0).to(input.dtype)
    ),
    "allclose": lambda *args: aten.item(aten.isclose(*args).all()),
    "sgn": lambda input: NotImplemented if input.is_complex() else input.sign(),
    "clamp_min": lambda input, low: input.clamp(low),
    "clamp_max": lambda input, high: input.clamp(None, high),
    "clip": aten.clamp,
    "addcmul": lambda input, first, second, value: input + first * second * value,
    "addcdiv": lambda input, first, second, value: input + first / second * value,
    "lerp": lambda start, end, weight: start + (end - start) * weight,
    "fmax": lambda input, other: rl.where(other.isnan() | (input > other), input, other),
    "fmin": lambda input, other: rl.where(other.isnan() | (input < other), input, other),
    "heaviside": lambda input, values: rl.where(input == 0, values, (input > 0).to(input.dtype)),
    "exp2 special_exp2": lambda input: 2.0**input,
    "expm1": _expm1,
    "log1p": _log1p,
    "log2": lambda input: input.log() / math.log(2),
    "log10": lambda input: input.log() / math.log(10),
    "logaddexp": _logaddexp,
    "logit": lambda input, eps: ((p := input if eps is None else input.clamp(eps, 1 - eps)) / (1 - p)).log(),
    "xlogy.Tensor": lambda input, other: rl.where((input == 0) & ~other.isnan(), 0.0, input * other.log()),
    "erfc": lambda input: 1 - input.erf(),
    "special_ndtr": lambda input: ((input / math.sqrt(2)).erf() + 1) / 2,
    "atan2": _atan2,
    "hypot": lambda input, other: (input * input + other * other).sqrt(),
    "sinc": lambda input: rl.where(input == 0, 1.0, (input * math.pi).sin() / (input * math.pi)),
    "deg2rad": lambda input: input * (math.pi / 180),
    "rad2deg": lambda input: input * (180 / math.pi),
    "isfinite": lambda input: ~(input.isnan() | input.isinf()),
    "isposinf": lambda input: input.isinf() & (input > 0),
    "isneginf": lambda input: input.isinf() & (input < 0),
    "isclose": _isclose,
    "nan_to_num": _nan_to_num,
}
_BY_KEY = {key: function for keys, function in _TABLE.items() for key in keys.split()}


def decomposition_of(op: Any) -> Function | None:
    return _BY_KEY.get(op.__name__) or _BY_KEY.get(name_of(op))
