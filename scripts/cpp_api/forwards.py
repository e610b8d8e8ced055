"""What Python leaves to NumPy, as ops on tensors. The host runs one of these when a native kernel declines a call.

Each takes its primitive's arguments, and runs with nothing recorded. The host has already tried contiguous copies of
the operands, so what is left is empty, out of bounds, or of a dtype that the kernel lacks.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._dispatch.reduction import reduced_shape
from rushlight._dispatch.registry import primitive_named
from rushlight._memory.layout import Shape
from rushlight._memory.taps import cubic_weights
from rushlight._ops.base.creation import filled
from rushlight._ops.base.slicing import along
from rushlight._ops.indexing.subscripts import _picked_shape
from rushlight._ops.indexing.weighted_rows import mixed
from rushlight._ops.shapes.padding import _negated, _padded_shape

_SUMMANDS = rl.int64, rl.int32, rl.float32, rl.float64


def _check_bounds(op: str, index: Tensor, low: int, size: int) -> None:
    wrong = (index < low) | (index >= size)
    if wrong.any():
        raise IndexError(f"{op}: index {index[wrong][0].item()} is out of bounds for a dimension of size {size}.")


def _summable(input: Tensor) -> Tensor:
    return input.float() if input._kind.differentiable else input.long()


def _index(input: Tensor, dim: int, *indices: Tensor) -> Tensor:
    for size, index in zip(input._shape[dim:], indices):
        _check_bounds("index", index, -size, size)
    shape = _picked_shape(input._shape, dim, indices)
    if math.prod(shape):
        raise RuntimeError(f"index: cannot pick from a tensor of shape {input._shape}.")
    return input.new_empty(shape)


def _index_put(input: Tensor, values: Tensor, accumulate: bool, dim: int, *indices: Tensor) -> Tensor:
    if accumulate and input.dtype not in _SUMMANDS:
        put = primitive_named("index_put")
        return put(_summable(input), _summable(values), True, dim, *indices).to(input.dtype)
    _index(input, dim, *indices)
    return input.clone()


def _gather(input: Tensor, dim: int, index: Tensor, op: str) -> Tensor:
    _check_bounds(op, index, 0, input._shape[dim])
    raise RuntimeError(f"{op}: an index of shape {index._shape} does not suit a tensor of shape {input._shape}.")


def _scatter_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *rest: Any) -> Tensor:
    if input.dtype in _SUMMANDS:
        return _gather(input, dim, index, "scatter_add")
    return primitive_named("scatter_add")(_summable(input), dim, index, _summable(source), *rest).to(input.dtype)


def _embedding(weight: Tensor, indices: Tensor, padding_idx: int, by_frequency: bool) -> Tensor:
    _check_bounds("embedding", indices, 0, len(weight))
    return weight.new_empty((*indices._shape, weight._shape[1]))


def _class_labels(target: Tensor, classes: int, ignore_index: int, op: str) -> Tensor:
    labels = target.masked_fill(target == ignore_index, 0)
    _check_bounds(op, labels, 0, classes)
    return labels


def _one_hot(labels: Tensor, count: int) -> Tensor:
    _check_bounds("one_hot", labels, 0, count)
    return (labels[..., None] == rl.arange(count)).long()


def _repeat_interleave(repeats: Tensor, output_size: int | None) -> Tensor:
    total = repeats.sum().item()
    if (repeats < 0).any() or output_size not in (None, total):
        raise RuntimeError(f"repeat_interleave: repeats must not be negative, and add up to any output_size: {total}.")
    return rl.searchsorted(repeats.cumsum(0), rl.arange(total), right=True).to(repeats.dtype)


def _as_lines(input: Tensor, dims: Shape) -> Tensor:
    """A matrix with a row for each result of a reduction."""
    kept = [dim for dim in range(input._ndim) if dim not in dims]
    sizes = [math.prod([input._shape[dim] for dim in group]) for group in (kept, dims)]
    return input.permute((*kept, *dims)).reshape(sizes)


def _reduced(name: str, input: Tensor, dims: Shape, keepdim: bool, options: Any, empty: Any, dtype: Any) -> Any:
    shape = reduced_shape(input._shape, dims, keepdim)
    if input._numel:
        found = primitive_named(name)(_as_lines(input, dims), (1,), False, *options)
    else:
        found = filled(input.dtype if dtype is None else dtype, shape, empty)
        found = (found, found.long()) if name in ("max", "min") else found
    return [each.view(shape) for each in found] if isinstance(found, tuple) else found.view(shape)


def _reduction(name: str, empty: float = 0, dtype: rl.dtype | None = None) -> Callable[..., Any]:
    return lambda input, dims, keepdim, *options: _reduced(name, input, dims, keepdim, options, empty, dtype)


def _prod(input: Tensor, dims: Shape, keepdim: bool) -> Tensor:
    if input._kind.differentiable or not input._numel:
        return _reduced("prod", input, dims, keepdim, (), 1, None)
    return (
        _as_lines(input, dims)
        .cumprod(1)[:, -1]
        .to(input.dtype)
        .clone()
        .view(reduced_shape(input._shape, dims, keepdim))
    )


def _norm(input: Tensor, dims: Shape, keepdim: bool, order: float) -> Tensor:
    if order in (1, 2) or not input._numel:
        return _reduced("linalg_vector_norm", input, dims, keepdim, (order,), 0, None)
    lines = _as_lines(input, dims).abs().double()
    if math.isinf(order):
        found = lines.amax(1) if order > 0 else lines.amin(1)
    else:
        found = lines.pow(order).sum(1).pow(1 / order) if order else (lines != 0).sum(1)
    return found.to(input.dtype).view(reduced_shape(input._shape, dims, keepdim))


def _nonzero(input: Tensor) -> Tensor:
    if input._kind.wide is not input._kind:
        return (input != 0).nonzero()
    return rl.empty(int(input._numel and bool(input)), input._ndim, dtype=rl.int64)


def _integer_product(left: Tensor, right: Tensor) -> Tensor:
    return (left.unsqueeze(-1) * right.unsqueeze(-3)).sum(-2).to(left.dtype)


def _padding_sources(size: int, before: int, after: int, mode: str) -> Tensor:
    """For each place of a padded dimension, the place that it repeats."""
    first, last = max(-before, 0), size + min(after, 0) - 1
    places = rl.arange(-before, size + after)
    if mode == "circular":
        return (places - first) % (last - first + 1) + first
    return places.clamp(0, size - 1) if mode == "replicate" else size - 1 - (size - 1 - places.abs()).abs()


def _pad(input: Tensor, margins: Any, mode: str, value: Any) -> Tensor:
    result = input.new_full(_padded_shape(input._shape, margins), value) if mode == "constant" else input
    inside, source = result, input
    for dim, (before, after) in enumerate(margins, input._ndim - len(margins)):
        if mode == "constant":
            length = input._shape[dim] + min(before, 0) + min(after, 0)
            inside, source = inside.narrow(dim, max(before, 0), length), source.narrow(dim, max(-before, 0), length)
        else:
            result = result.index_select(dim, _padding_sources(input._shape[dim], before, after, mode))
    if mode == "constant":
        inside.copy_(source)
    return result if margins else result.clone()


def _pad_backward(padded: Tensor, margins: Any, mode: str) -> Tensor:
    shape = _padded_shape(padded._shape, _negated(margins))
    for dim, (before, after) in enumerate(margins, padded._ndim - len(margins)):
        sums = padded.new_zeros((*shape[: dim + 1], *padded._shape[dim + 1 :]))
        padded = sums.index_add(dim, _padding_sources(shape[dim], before, after, mode), padded)
    return padded


def _overlap_add(windows: Tensor, shape: Shape, dim: int, step: int) -> Tensor:
    total = windows.new_zeros(shape)
    places = total.unfold(dim, windows._shape[-1], step)
    for start in range(0, windows._shape[-1], step):
        places[..., start : start + step].add_(windows[..., start : start + step])
    return total


def _resample(input: Tensor, dim: int, plan: Any, transposed: bool) -> Tensor:
    mode, size, count, factor, align_corners, antialias, dtype = plan
    if antialias or not dtype.is_floating_point:
        raise NotImplementedError("interpolate: the C++ API takes floats only, and has no antialiasing.")
    step = ((size - 1) / (count - 1) if count > 1 else 0) if align_corners else 1 / factor if factor else size / count
    places, weights = rl.arange(count, dtype=input.dtype), None
    if mode.startswith("nearest"):
        sources = ((places + 0.5 * (mode != "nearest")) * step).float().long().clamp(max=size - 1)[None]
    elif size == count and mode != "bicubic":
        sources = places.long()[None]
    else:
        half = 0.5 * (not align_corners)
        positions = ((places.double() + half) * filled(input.dtype, (), step).item() - half).to(input.dtype)
        positions = positions if mode == "bicubic" else positions.clamp(min=0)
        before = positions.floor().clamp(max=size - 1)
        part = (positions - before).clamp(0, 1)
        weights = rl.stack(cubic_weights(part) if mode == "bicubic" else [1 - part, part]).flatten()
        sources = (before.long() + (rl.arange(-1, 3) if mode == "bicubic" else rl.arange(2))[:, None]).clamp(
            0, size - 1
        )
    ends = sources.flatten(), rl.arange(count).repeat(len(sources))
    rows, length = input.movedim(dim, 0), size if transposed else count
    made = mixed(rows.flatten(1), weights, ends[transposed], ends[not transposed], length)
    return made.view(length, *rows._shape[1:]).movedim(0, dim).contiguous()


def _patches(size: Shape, kernel: Shape, positions: Shape, sliding: Any) -> Tensor:
    """For each tap and position, the element of a flattened image that is read. Padding is one past the last."""
    places, inside = rl.zeros((1, 1), dtype=rl.int64), rl.ones((1, 1), dtype=rl.bool)
    for length, taps, count, stride, padding, dilation in zip(size, kernel, positions, *sliding):
        read = (rl.arange(taps)[:, None] * dilation + rl.arange(count) * stride - padding)[:, None]
        shape = len(places) * taps, places._shape[1] * count
        places = (places[:, None, :, None] * length + read).reshape(shape)
        inside = (inside[:, None, :, None] & (read >= 0) & (read < length)).reshape(shape)
    return places.where(inside, math.prod(size))


def _columns(input: Tensor, kernel: Shape, positions: Shape, sliding: Any, groups: int) -> Tensor:
    flat = rl.cat([input.flatten(2), input.new_zeros((*input._shape[:2], 1))], 2)
    picked = flat[:, :, _patches(input._shape[2:], kernel, positions, sliding)]
    return picked.unflatten(1, (groups, -1)).flatten(2, 3)


def _with_bias(images: Tensor, bias: Tensor | None, size: Shape) -> Tensor:
    return (images if bias is None else images + bias[:, None]).reshape(*images._shape[:2], *size).contiguous()


def _convolution(input: Tensor, weight: Tensor, bias: Any, size: Shape, sliding: Any, groups: int) -> Tensor:
    filters = weight.reshape(groups, len(weight) // groups, -1)
    return _with_bias((filters @ _columns(input, weight._shape[2:], size, sliding, groups)).flatten(1, 2), bias, size)


def _transposed_convolution(output: Tensor, weight: Tensor, bias: Any, size: Shape, sliding: Any, groups: int) -> Any:
    filters, channels = weight.reshape(groups, len(weight) // groups, -1), groups * weight._shape[1]
    columns = (filters.mT @ output.flatten(2).unflatten(1, (groups, -1))).unflatten(2, (weight._shape[1], -1))
    columns = columns.flatten(1, 2).flatten(2)
    places = _patches(size, weight._shape[2:], output._shape[2:], sliding).flatten()
    sums = output.new_zeros((len(output), channels, math.prod(size) + 1)).index_add(2, places, columns)
    return _with_bias(sums[..., :-1], bias, size)


def _weight_gradient(output: Tensor, input: Tensor, size: Shape, sliding: Any, groups: int) -> Tensor:
    columns = _columns(input, size, output._shape[2:], sliding, groups)
    return (output.flatten(2).unflatten(1, (groups, -1)) @ columns.mT).sum(0).reshape(output._shape[1], -1, *size)


def _refuse_windows(input: Tensor, plan: Any) -> Tensor:
    if not input._kind.differentiable:
        raise NotImplementedError(f"{plan[1]}: pooling {input.dtype} is not in the C++ API. Convert it to floats.")
    raise RuntimeError(
        f"{plan[1]}: a kernel of size {plan[2]} with padding {plan[4]} does not suit an input of size {plan[0]}. "
        "It must fit into the padded input, and be at least twice the padding."
    )


def _glu_backward(grad: Tensor, input: Tensor, dim: int) -> Tensor:
    value, gate = input.chunk(2, dim)
    gradients = primitive_named("gated")(grad, gate), primitive_named("gate_backward")(grad, value, gate)
    return rl.cat(gradients, dim)


def _shift_and_scale(noise: Tensor, mean: Any, std: Any) -> Tensor:
    if isinstance(std, Tensor) and not (std >= 0).all():
        raise RuntimeError(f"normal: expects all elements of std >= 0.0, but the least is {std.min().item()}.")
    return ((noise * std).to(noise.dtype) + mean).to(noise.dtype)


def _bernoulli(chance: Tensor, generator: None) -> Tensor:
    if not ((chance >= 0) & (chance <= 1)).all():
        raise RuntimeError("bernoulli: every element of p must be in [0, 1].")
    return (rl.rand(chance._shape, dtype=chance.dtype) < chance).to(chance.dtype)


def _multinomial(weights: Tensor, count: int, replacement: bool, generator: None) -> Tensor:
    """Without replacement: each category runs an exponential distance at the speed of its weight."""
    lateness = (-weights / rl.empty_like(weights).exponential_()).masked_fill(weights == 0, 1)
    return lateness.argsort()[along(weights._ndim - 1, slice(count))].clone()


def _logit(input: Tensor, eps: float | None) -> Tensor:
    input = input if eps is None else input.clamp(eps, 1 - eps)
    return (input / (1 - input)).log()


def _isclose(input: Tensor, other: Tensor, rtol: float, atol: float, equal_nan: bool) -> Tensor:
    same = (input == other) | (input.isnan() & other.isnan()) if equal_nan else input == other
    error = (input - other).abs() if input._kind.differentiable else (input.float() - other.float()).abs()
    return same | (error.isfinite() & (error <= atol + (rtol * other).abs())) if rtol or atol else same


def _made_finite(input: Tensor, nan: float, posinf: float, neginf: float) -> Tensor:
    if not input._kind.differentiable:
        return input.clone()
    finite = input.masked_fill(input == math.inf, posinf).masked_fill(input == -math.inf, neginf)
    return finite.masked_fill(input.isnan(), nan)


def _rounded(input: Tensor, decimals: int) -> Tensor:
    scale = 10.0 ** abs(decimals)
    return (input / scale).round() * scale if decimals < 0 else (input * scale).round() / scale


FORWARDS: dict[str, Callable[..., Any]] = {
    **{name: _reduction(name) for name in ("sum", "amax", "amin", "max", "min")},
    **{name: _reduction(name, 0, rl.int64) for name in ("argmax", "argmin", "count_nonzero")},
    **{name: _reduction(name, math.nan) for name in ("var", "std")},
    "any": _reduction("any", 0, rl.bool),
    "all": _reduction("all", 1, rl.bool),
    "logsumexp": _reduction("logsumexp", -math.inf),
    "prod": _prod,
    "linalg_vector_norm": _norm,
    "index": _index,
    "index_put": _index_put,
    "gather": _gather,
    "fused_gather": lambda input, index: _gather(input, 0, index, "gather"),
    "scatter": lambda input, dim, index, *rest: _gather(input, dim, index, "scatter"),
    "scatter_add": _scatter_add,
    "embedding": _embedding,
    "class_labels": _class_labels,
    "one_hot": _one_hot,
    "repeat_interleave": _repeat_interleave,
    "nonzero": _nonzero,
    "nonzero_indices": lambda input: _nonzero(input).unbind(1),
    **dict.fromkeys(("flip", "roll", "triangle"), lambda input, *options: input.clone()),
    "repeat": lambda input, single, repeated, shape: input.new_empty(shape),
    "placed": lambda part, shape, view, options: part.new_zeros(shape),
    "full": lambda like, kind, shape, strides, value: filled(rl.float64, shape, value, strides).to(kind),
    "arange": lambda kind, *options: primitive_named("arange")(rl.float64, *options).to(kind),
    "linspace": lambda kind, *options: primitive_named("linspace")(rl.float64, *options).to(kind),
    "mm": lambda rows, matrix: _integer_product(rows.unsqueeze(-2), matrix).squeeze(-2),
    "bmm": _integer_product,
    "linear": lambda input, weight, bias: input @ weight.t() + (0 if bias is None else bias),
    "pad": _pad,
    "pad_backward": _pad_backward,
    "overlap_add": _overlap_add,
    "resample": _resample,
    "convolution": _convolution,
    "transposed_convolution": _transposed_convolution,
    "convolution_weight_gradient": _weight_gradient,
    **dict.fromkeys(("max_pool", "max_pool_values", "avg_pool"), _refuse_windows),
    "glu": lambda input, dim: primitive_named("gated")(*input.chunk(2, dim)),
    "glu_backward": _glu_backward,
    "shift_and_scale": _shift_and_scale,
    "bernoulli": _bernoulli,
    "multinomial": _multinomial,
    "logit": _logit,
    "hardtanh": lambda input, low, high: input.clamp(low, high).to(input.dtype),
    "threshold": lambda input, threshold, value: input.masked_fill(input <= threshold, value),
    "nan_to_num": _made_finite,
    "isclose": _isclose,
    "round_to_decimals": _rounded,
    "floored": lambda input, least: input.clamp(min=least),
}
