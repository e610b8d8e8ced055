"""ATen's operators for layers and their gradients, where no public function has the name and the arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import rushlight as rl
from rushlight._core.tensor import Tensor
from rushlight._dispatch.fused import pull_back
from rushlight._dispatch.namespaces import exported
from rushlight._dispatch.public import FUNCTIONAL

Function = Callable[..., Any]
REDUCTIONS = "none", "mean", "sum"
_DISTANCE_WAYS = "use_mm_for_euclid_dist_if_necessary", "use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist"


class _Functional:
    def __getattr__(self, name: str) -> Any:
        return exported(FUNCTIONAL, name)


F = _Functional()


def _gradient(function: Function, grad: Tensor, input: Tensor, *rest: Any, **options: Any) -> Any:
    return pull_back(lambda input: function(input, *rest, **options), grad, [True], input)[0]


def _gradients(function: Function, grad: Tensor, wanted: Sequence[bool], *args: Any) -> Any:
    return tuple(pull_back(function, grad, [need and arg is not None for need, arg in zip(wanted, args)], *args))


def _loss(name: str, *options: str) -> Function:
    return lambda input, target, reduction, *rest: getattr(F, name)(
        input, target, reduction=REDUCTIONS[reduction], **dict(zip(options, rest))
    )


def _nll_loss(input: Tensor, target: Tensor, weight: Any, reduction: int, ignore_index: int) -> Tensor:
    return F.nll_loss(input, target, weight, ignore_index=ignore_index, reduction=REDUCTIONS[reduction])


def _nll_loss_forward(input: Tensor, target: Tensor, weight: Any, reduction: int, ignore_index: int) -> Any:
    is_summed = reduction != 0 or input.ndim == 1
    total = _nll_loss(-rl.ones_like(input), target, weight, 2, ignore_index) if is_summed else input.new_zeros(())
    return _nll_loss(input, target, weight, reduction, ignore_index), total


def _elu(input: Tensor, alpha: float, scale: float, rate: float) -> Tensor:
    return (
        F.elu(input, alpha)
        if scale == rate == 1
        else rl.where(input > 0, input, alpha * (input.clamp(max=0) * rate).expm1()) * scale
    )


def _elu_backward(grad: Tensor, alpha: float, scale: float, rate: float, is_result: bool, saved: Tensor) -> Tensor:
    slope = (saved + alpha * scale) * rate if is_result else (saved * rate).exp() * (alpha * scale * rate)
    return grad * slope.masked_fill(saved > 0, scale)


def _safe_softmax(input: Tensor, dim: int, dtype: Any) -> Tensor:
    is_masked = input.isneginf().all(dim, keepdim=True)
    return input.masked_fill(is_masked, 0).softmax(dim, dtype=dtype).masked_fill(is_masked, 0)


def _attention(query: Tensor, key: Tensor, value: Tensor, dropout: float, causal: bool, **options: Any) -> Any:
    result = F.scaled_dot_product_attention(query, key, value, dropout_p=dropout, is_causal=causal, **options)
    scores = query.detach() @ key.detach().mT * options.get("scale", query.shape[-1] ** -0.5)
    if causal:
        scores = scores.masked_fill(scores.new_ones(scores.shape[-2:], dtype=rl.bool).triu(1), -rl.inf)
    return result, (scores + options.get("attn_mask", 0)).logsumexp(-1)


def _batch_norm(input: Tensor, weight: Any, bias: Any, *rest: Any) -> Any:
    """The overload `no_stats` lacks the running statistics."""
    mean, variance = rest[:-3] or (None, None)
    return rl.native_batch_norm(input, weight, bias, mean, variance, *rest[-3:])


def _batch_norm_without_writes(
    input: Tensor, weight: Any, bias: Any, mean: Tensor, variance: Tensor, *rest: Any
) -> Any:
    statistics = mean.clone(), variance.clone()
    return *rl.native_batch_norm(input, weight, bias, *statistics, *rest), *statistics


def _batch_norm_backward(grad: Tensor, input: Tensor, weight: Any, mean: Any, variance: Any, *rest: Any) -> Any:
    training, eps, wanted = rest[2:]
    statistics = (None, None) if training else (mean, variance)
    weight = input.new_ones(input.shape[1]) if weight is None else weight
    normalized = lambda input, *affine: F.batch_norm(input, *statistics, *affine, training, 0.0, eps)  # noqa: E731
    return _gradients(normalized, grad, wanted, input, weight, rl.zeros_like(weight))


def _through_norm(grad: Tensor, normalized: Tensor, rstd: Tensor, dims: Sequence[int]) -> Tensor:
    return (grad - grad.mean(dims, True) - normalized * (grad * normalized).mean(dims, True)) * rstd


def _only(wanted: Sequence[bool], *gradients: Tensor) -> Any:
    return tuple([each if need else None for each, need in zip(gradients, wanted)])


def _layer_norm_backward(grad: Tensor, input: Tensor, shape: Any, mean: Tensor, rstd: Tensor, *rest: Any) -> Any:
    weight, _, wanted = rest
    normalized, scaled = (input - mean) * rstd, grad if weight is None else grad * weight
    by_input = _through_norm(scaled, normalized, rstd, [*range(-len(shape), 0)])
    return _only(wanted, by_input, (grad * normalized).sum_to_size(shape), grad.sum_to_size(shape).clone())


def _group_norm_backward(grad: Tensor, input: Tensor, mean: Tensor, rstd: Tensor, weight: Any, *rest: Any) -> Any:
    count, channels, area, groups, wanted = rest
    shape, each = (count, groups, channels // groups, area), (count, groups, 1, 1)
    grad, rstd = grad.reshape(shape), rstd.reshape(each)
    normalized = (input.reshape(shape) - mean.reshape(each)) * rstd
    scaled = grad if weight is None else grad * weight.reshape(groups, -1, 1)
    by_input = _through_norm(scaled, normalized, rstd, (2, 3)).reshape(input.shape)
    return _only(wanted, by_input, (grad * normalized).sum((0, 3)).flatten(), grad.sum((0, 3)).flatten())


def _convolution_backward(grad: Tensor, input: Tensor, weight: Tensor, bias_sizes: Any, *rest: Any) -> Any:
    *options, wanted = rest
    bias = grad.new_zeros(grad.shape[1]) if wanted[2] else None
    return _gradients(lambda *operands: rl.convolution(*operands, *options), grad, wanted, input, weight, bias)


def _embedding_backward(grad: Tensor, indices: Tensor, rows: int, padding: int, by_frequency: bool) -> Tensor:
    table = grad.new_zeros(rows, grad.shape[-1])
    return _gradient(rl.embedding, grad, table, indices, padding, by_frequency)


def _embedding_bag(*args: Any) -> Any:
    """Here a negative `padding_idx`, the last argument, means none."""
    return rl.embedding_bag(*(args[:-1] if args[-1] < 0 else args))


def _unpooled(dims: int, grad: Tensor, input: Tensor, *rest: Any) -> Tensor:
    flat = rl.zeros_like(input).flatten(-dims)
    return flat.scatter_add(-1, rest[-1].flatten(-dims), grad.flatten(-dims)).reshape(input.shape)


def _max_unpool(input: Tensor, indices: Tensor, size: Any, *window: Any) -> Tensor:
    """`size` is enough, without the pool's stride and padding."""
    whole = input.new_zeros(*input.shape[: -len(size)], *size)
    return whole.flatten(-len(size)).scatter(-1, indices.flatten(-len(size)), input.flatten(-len(size))).view_as(whole)


def _resampled(mode: str, dims: int, antialias: bool, input: Tensor, size: Any, *rest: Any) -> Tensor:
    corners, *scales = (None, *rest) if "nearest" in mode else rest
    factors = scales[0] if size is None else None if scales[0] is None or isinstance(scales[0], list) else scales
    resize = partial(F.interpolate, input, mode=mode, align_corners=corners, antialias=antialias)
    if factors is None or corners:
        return resize(size) if size else resize(None, factors)
    result = resize(None, factors)
    if size and list(result.shape[-dims:]) != size:
        raise NotImplementedError(f"upsample: the scales {factors} do not give the size {size}. Pass only one of them.")
    return result


def _resampled_backward(forward: Function, grad: Tensor, size: Any, input_size: Any, *rest: Any) -> Tensor:
    return _gradient(forward, grad, grad.new_zeros(input_size), size, *rest)


LAYERS: dict[str, Function] = {
    **{name: _loss(name) for name in ("mse_loss", "l1_loss", "soft_margin_loss")},
    "smooth_l1_loss": _loss("smooth_l1_loss", "beta"),
    "huber_loss": _loss("huber_loss", "delta"),
    **dict.fromkeys(("nll_loss", "nll_loss_nd", "nll_loss2d"), _nll_loss),
    **dict.fromkeys(("nll_loss_forward", "nll_loss2d_forward"), _nll_loss_forward),
    **dict.fromkeys(("nll_loss_backward", "nll_loss2d_backward"), lambda *args: _gradient(_nll_loss, *args[:-1])),
    "cross_entropy_loss": lambda input, target, weight, reduction, ignored, smoothing: F.cross_entropy(
        input, target, weight, ignore_index=ignored, reduction=REDUCTIONS[reduction], label_smoothing=smoothing
    ),
    "binary_cross_entropy": lambda input, target, weight, reduction: F.binary_cross_entropy(
        input, target, weight, reduction=REDUCTIONS[reduction]
    ),
    "elu": _elu,
    "elu_": lambda input, *options: input.copy_(_elu(input.clone(), *options)),
    "elu_backward": _elu_backward,
    "log_sigmoid": lambda input: F.logsigmoid(input),
    "log_sigmoid_forward": lambda input: (F.logsigmoid(input), (-input.detach().abs()).exp()),
    "log_sigmoid_backward": lambda grad, input, buffer: grad * (-input).sigmoid(),
    "_prelu_kernel": lambda input, weight: rl.where(input > 0, input, input * weight),
    "threshold_backward": lambda grad, input, limit: rl.where(input <= limit, 0, grad),
    "leaky_relu_backward": lambda grad, input, slope, is_result: rl.where(input > 0, grad, grad * slope),
    "sigmoid_backward": lambda grad, output: grad * (output * (1 - output)).conj(),
    "tanh_backward": lambda grad, output: grad * (1 - output * output).conj(),
    "native_dropout_backward": lambda grad, mask, scale: grad * mask * scale,
    "_softmax": lambda input, dim, widens: input.softmax(dim, dtype=rl.float32 if widens else None),
    "_log_softmax": lambda input, dim, widens: input.log_softmax(dim, dtype=rl.float32 if widens else None),
    "_safe_softmax": _safe_softmax,
    "_softmax_backward_data": lambda grad, output, dim, dtype: (
        output * (grad - (grad * output).sum(dim, keepdim=True))
    ).to(dtype),
    "_log_softmax_backward_data": lambda grad, output, dim, dtype: (
        grad - output.exp() * grad.sum(dim, keepdim=True)
    ).to(dtype),
    "_scaled_dot_product_flash_attention_for_cpu": _attention,
    "_native_batch_norm_legit": _batch_norm,
    "_native_batch_norm_legit_functional": _batch_norm_without_writes,
    "_native_batch_norm_legit_no_training": lambda *args: _batch_norm(*args[:5], False, *args[5:]),
    "native_batch_norm_backward": _batch_norm_backward,
    "native_layer_norm_backward": _layer_norm_backward,
    "native_group_norm_backward": _group_norm_backward,
    "_weight_norm": lambda v, g, dim: v * (g / rl.norm_except_dim(v, 2, dim)),
    # The last arguments choose among cuDNN's methods.
    "_convolution": lambda *args: rl.convolution(*args[:9]),
    "convolution_backward": _convolution_backward,
    "embedding_dense_backward": _embedding_backward,
    "_embedding_bag": _embedding_bag,
    **dict.fromkeys(("cdist", "_cdist_forward"), lambda x1, x2, p, way: rl.cdist(x1, x2, p, _DISTANCE_WAYS[way or 0])),
    "_pdist_forward": lambda input, p: rl.pdist(input, p),
    "im2col": lambda *args: F.unfold(*args),
    "col2im": lambda *args: F.fold(*args),
}
LAYERS["_embedding_bag_forward_only"] = LAYERS["_embedding_bag"]


def _add_spatial(dims: int) -> None:
    for name, mode in (("reflection", "reflect"), ("replication", "replicate")):
        LAYERS[f"{name}_pad{dims}d"] = lambda input, padding, mode=mode: F.pad(input, padding, mode)
    linear = ("linear", "bilinear", "trilinear")[dims - 1]
    modes = {"upsample_nearest{}d": "nearest", "_upsample_nearest_exact{}d": "nearest-exact"}
    for mode in (linear, "bicubic") if dims == 2 else (linear,):
        modes |= {f"upsample_{mode}{{}}d": mode, f"_upsample_{mode}{{}}d_aa": mode}
    for name, mode in modes.items():
        forward = LAYERS[name.format(dims)] = partial(_resampled, mode, dims, name.endswith("aa"))
        LAYERS[f"{name.format(dims)}_backward"] = partial(_resampled_backward, forward)
    if dims > 1:
        LAYERS[f"max_unpool{dims}d"] = _max_unpool
        LAYERS[f"fractional_max_pool{dims}d"] = lambda input, kernel, size, samples: getattr(
            F, f"fractional_max_pool{dims}d"
        )(input, kernel, size, None, True, samples)
        LAYERS[f"_adaptive_avg_pool{dims}d"] = lambda input, size: getattr(F, f"adaptive_avg_pool{dims}d")(input, size)
        LAYERS[f"_adaptive_avg_pool{dims}d_backward"] = lambda grad, input: _gradient(
            LAYERS[f"_adaptive_avg_pool{dims}d"], grad, input, grad.shape[-dims:]
        )
        LAYERS[f"adaptive_max_pool{dims}d"] = lambda *args: getattr(F, f"adaptive_max_pool{dims}d")(*args, True)
        for name in (f"max_pool{dims}d_with_indices_backward", f"adaptive_max_pool{dims}d_backward"):
            LAYERS[name] = partial(_unpooled, dims)


for _dims in (1, 2, 3):
    _add_spatial(_dims)

# `<name>_backward` takes a gradient, and then just what `<name>` takes.
_PLAIN_BACKWARDS = """gelu silu mish glu logit hardsigmoid hardswish hardtanh hardshrink softshrink softplus
    avg_pool2d avg_pool3d mse_loss smooth_l1_loss huber_loss soft_margin_loss binary_cross_entropy
    reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d replication_pad3d"""


def backward_of(name: str) -> Function | None:
    forward = name.removesuffix("_backward")
    if forward == name or forward not in _PLAIN_BACKWARDS.split():
        return None
    return partial(_gradient, LAYERS.get(forward) or (rl.logit if forward == "logit" else getattr(F, forward)))
