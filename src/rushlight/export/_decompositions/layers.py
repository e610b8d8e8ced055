"""Attention, convolutions, normalizations, pools, activations, cells and losses."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._base.symbols import are_same, sym_float
from rushlight.export._decompositions.common import (
    Function,
    along,
    count_of,
)
from rushlight.export._decompositions.reductions import norm
from rushlight.export._operators import aten
from rushlight.export._shapes import listed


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
    return [None if each is None else along(each, 1, input.ndim) for each in vectors]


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
        count = count_of(x, dims)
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


def _unrolled(cell: Function) -> Function:
    """A recurrent layer, step by step. That fixes the length, but not the batch."""

    def run(input: Tensor, first: Any, weights: list[Tensor], has_biases: bool, layers: int, *options: Any) -> Any:
        dropout, is_training, is_bidirectional, batch_first = options
        ways, is_lstm, finals = 1 + is_bidirectional, isinstance(first, list), []
        count = len(weights) // (layers * ways)
        for layer in range(layers):
            steps, halves = aten.dropout(input, dropout if layer else 0.0, is_training).unbind(int(batch_first)), []
            for place, order in zip(range(layer * ways, (layer + 1) * ways), (1, -1)):
                own, states, outputs = weights[place * count :][:count], [each[place] for each in listed(first, 1)], []
                for step in steps[::order]:
                    made = cell(
                        step, states if is_lstm else states[0], *own[:2], *(own[2:4] if has_biases else [None] * 2)
                    )
                    states = [*made] if is_lstm else [made]
                    states[0] = states[0] @ own[-1].t() if count % 2 else states[0]
                    outputs.append(states[0])
                halves.append(rl.stack(outputs[::order], int(batch_first)))
                finals.append(states)
            input = rl.cat(halves, -1)
        return input, *[rl.stack(each) for each in zip(*finals)]

    return run


def _affine_grid(theta: Tensor, size: list[Any], are_aligned: bool) -> Tensor:
    axes: list[Tensor] = []
    for dim, length in enumerate(size[2:]):
        line = (2 * rl.arange(length, device=theta.device) + 1 - length).to(theta.dtype) / rl.sym_max(
            length - are_aligned, 1
        )
        axes.insert(0, along(line, dim, len(size) - 2).expand(size[2:]))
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
    weighted = input if weight is None else input * along(weight, dim, input.ndim)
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


TABLE: dict[str, Function] = {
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
    "_weight_norm": lambda v, g, dim: v * (g / norm(v, 2, [d for d in range(v.ndim) if d != dim], dim >= 0)),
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
    "celu": lambda input, alpha: rl.where(input > 0, input, alpha * (input / alpha).expm1()),
    "prelu": lambda x, slope: rl.where(x > 0, x, x * (along(slope, 1, x.ndim) if x.ndim > 1 else slope.reshape(()))),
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
    **{f"{name}.input": _unrolled(getattr(aten, f"{name}_cell")) for name in ("lstm", "gru", "rnn_tanh", "rnn_relu")},
    "lstm_cell": _lstm_cell,
    "gru_cell": _gru_cell,
    "rnn_tanh_cell": _plain_cell(rl.tanh),
    "rnn_relu_cell": _plain_cell(rl.relu),
    "affine_grid_generator": _affine_grid,
    "soft_margin_loss": lambda input, target, reduction: _reduced(-aten.log_sigmoid(input * target), reduction),
    "kl_div": lambda x, y, reduction, is_log: _reduced(y.exp() * (y - x) if is_log else y.xlogy(y) - y * x, reduction),
}
