"""Public functions that are not the ATen call of their name, written in the Python that TorchScript has.

None of this runs: `_translation` reads it. `tests/jit/test_twins.py` holds each twin to its function.
"""

from __future__ import annotations

from typing import Any

from rushlight import Tensor


class Op(str):
    """The name of an ATen operator."""


class _Aten:
    def __getattr__(self, name: str) -> Op:
        return Op(name)


aten: Any = _Aten()

# These take ATen's arguments in ATen's order. With `inplace`, the op is the one that ends in an underscore.
_DIRECT = """relu relu6 leaky_relu elu celu selu silu mish hardswish hardsigmoid hardtanh threshold softplus hardshrink
    softshrink glu prelu sigmoid tanh linear bilinear conv1d conv2d conv3d conv_transpose1d conv_transpose2d
    conv_transpose3d pixel_shuffle pixel_unshuffle channel_shuffle one_hot cosine_similarity pairwise_distance rrelu
    group_norm layer_norm rms_norm"""
_WINDOW = "input, kernel_size, kernel_size if stride is None else stride, padding"
_REDUCTION = (
    """{"none": 0, "mean": 1, "sum": 2}[required(reduction if size_average is None and reduce is None else None)]"""
)
_ADAPTIVE = """input, [input.size(dim - len(output_size)) if size is None else size
    for dim, size in enumerate(output_size)] if is_written_out(output_size) else output_size"""
_RUNS = "aten.unique_consecutive(input, return_inverse, return_counts, dim)"
_CHANNELS = "input, weight, bias, running_mean, running_var"

# For each function, by its path below `torch`: an expression over its parameters, or None if it is direct.
FUNCTIONS: dict[str, str | None] = {
    **{f"nn.functional.{name}": None for name in _DIRECT.split()},
    **{
        f"nn.functional.{name}": template
        for name, template in {
            "gelu": "aten.gelu(input, approximate=approximate)",
            "logsigmoid": "aten.log_sigmoid(input)",
            "softsign": "softsign(input)",
            "local_response_norm": "local_response_norm(input, size, float(alpha), float(beta), float(k))",
            "l1_loss": f"aten.l1_loss(input, target, {_REDUCTION}) if weight is None else required(None)",
            "mse_loss": f"aten.mse_loss(input, target, {_REDUCTION}) if weight is None else required(None)",
            "smooth_l1_loss": f"aten.smooth_l1_loss(input, target, {_REDUCTION}, float(beta))",
            "nll_loss": f"aten.nll_loss_nd(input, target, weight, {_REDUCTION}, ignore_index)",
            "cross_entropy": f"""aten.cross_entropy_loss(input, target, weight, {_REDUCTION}, ignore_index,
                float(label_smoothing))""",
            "binary_cross_entropy": f"aten.binary_cross_entropy(input, target, weight, {_REDUCTION})",
            "binary_cross_entropy_with_logits": f"""aten.binary_cross_entropy_with_logits(input, target, weight,
                pos_weight, {_REDUCTION})""",
            "tanhshrink": "tanhshrink(input)",
            "softmax": "aten.softmax(input, required(dim), dtype)",
            "softmin": "aten.softmax(-input, required(dim), dtype)",
            "log_softmax": "aten.log_softmax(input, required(dim), dtype)",
            "dropout": "aten.dropout(input, float(p), training)",
            "alpha_dropout": "aten.alpha_dropout(input, float(p), training)",
            "feature_alpha_dropout": "aten.feature_alpha_dropout(input, float(p), training)",
            "dropout1d": "drop_channels(input, float(p), training, 2)",
            "dropout2d": "aten.feature_dropout(input, float(p), training)",
            "dropout3d": "drop_channels(input, float(p), training, 4)",
            "batch_norm": f"aten.batch_norm({_CHANNELS}, training, float(momentum), float(eps), True)",
            "instance_norm": f"aten.instance_norm({_CHANNELS}, use_input_stats, float(momentum), float(eps), True)",
            "normalize": "normalize(input, float(p), dim, float(eps))",
            "pad": "aten.pad(input, pad, mode, None if value is None else float(value))",
            "unfold": "aten.im2col(input, kernel_size, dilation, padding, stride)",
            "fold": "aten.col2im(input, output_size, kernel_size, dilation, padding, stride)",
            "embedding": """aten.embedding(weight, input, -1 if padding_idx is None else padding_idx % weight.size(0),
                scale_grad_by_freq, sparse) if max_norm is None else required(None)""",
            "grid_sample": """aten.grid_sampler(input, grid, {"bilinear": 0, "nearest": 1, "bicubic": 2}[mode],
                {"zeros": 0, "border": 1, "reflection": 2}[padding_mode], bool(align_corners))""",
            "scaled_dot_product_attention": """aten.scaled_dot_product_attention(query, key, value, attn_mask,
                float(dropout_p), is_causal, scale=scale, enable_gqa=enable_gqa)""",
            "interpolate": """required(None) if is_written_out([mode]) and mode == "lanczos" else
                interpolate(input, None if size is None else [size] if isinstance(size, int) else size,
                None if scale_factor is None else [float(scale_factor)] if isinstance(scale_factor, (int, float))
                else [float(each) for each in scale_factor], mode, bool(align_corners), bool(recompute_scale_factor),
                antialias)""",
            "avg_pool1d": f"aten.avg_pool1d({_WINDOW}, ceil_mode, count_include_pad)",
            **{
                f"avg_pool{n}d": f"aten.avg_pool{n}d({_WINDOW}, ceil_mode, count_include_pad, divisor_override)"
                for n in (2, 3)
            },
            **{
                f"max_pool{n}d": f"""(aten.max_pool{n}d_with_indices if return_indices else aten.max_pool{n}d)(
                    {_WINDOW}, dilation, ceil_mode)"""
                for n in (1, 2, 3)
            },
            **{f"adaptive_avg_pool{n}d": f"aten.adaptive_avg_pool{n}d({_ADAPTIVE})" for n in (1, 2, 3)},
            **{
                f"adaptive_max_pool{n}d": f"""aten.adaptive_max_pool{n}d({_ADAPTIVE}) if return_indices
                    else aten.adaptive_max_pool{n}d({_ADAPTIVE})[0]"""
                for n in (1, 2, 3)
            },
        }.items()
    },
    "split": "aten.split(tensor, split_size_or_sections, dim)",
    "einsum": "aten.einsum(args[0], as_list(args[1:]))",
    "meshgrid": """aten.meshgrid(tensors[0] if len(tensors) == 1 else as_list(tensors),
        indexing="ij" if indexing is None else indexing)""",
    "chain_matmul": "aten.chain_matmul(as_list(matrices))",
    **{name: f"aten.{name}(as_list(tensors))" for name in ("block_diag", "broadcast_tensors", "cartesian_prod")},
    **{f"atleast_{n}d": f"aten.atleast_{n}d(tensors[0] if len(tensors) == 1 else as_list(tensors))" for n in (1, 2, 3)},
    "unique_consecutive": f"""({_RUNS} if return_counts else {_RUNS}[:2]) if return_inverse
        else {_RUNS}[::2] if return_counts else {_RUNS}[0]""",
    "cdist": "aten.cdist(x1, x2, float(p))",
    "tensordot": """aten.tensordot(a, b, dims[0], dims[1]) if not isinstance(dims, int)
        else aten.tensordot(a, b, list(range(-dims, 0)), list(range(dims)))""",
    "norm": """aten.linalg_vector_norm(input, 2 if is_written_out([p]) and p in ("fro", None) else p,
        [dim] if isinstance(dim, int) else dim, keepdim, dtype=dtype)
        if out is None and not (is_written_out([p]) and p == "nuc") else required(None)""",
    "stft": """aten.stft(centered(input, n_fft // 2, pad_mode) if center else input, n_fft, hop_length, win_length,
        window, normalized, onesided, return_complex, align_to_window)""",
}


def required(value: Any) -> Any:
    """Marks an option for which TorchScript has no counterpart of None."""


def is_written_out(value: Any) -> Any:
    """Whether `value` is a tuple or list of constants, while saving."""


def as_list(operands: Any) -> Any:
    """The operands of a function that takes them one by one, or else as one list."""


def softsign(input: Tensor) -> Tensor:
    return input / (input.abs() + 1)


def tanhshrink(input: Tensor) -> Tensor:
    return input - input.tanh()


def normalize(input: Tensor, p: float, dim: int, eps: float) -> Tensor:
    return input / aten.linalg_vector_norm(input, p, [dim], True).clamp_min(eps)


def local_response_norm(input: Tensor, size: int, alpha: float, beta: float, k: float) -> Tensor:
    squares = aten.pad((input * input).transpose(1, -1), [size // 2, (size - 1) // 2])
    return input / (squares.unfold(-1, size, 1).mean(-1).transpose(1, -1) * alpha + k) ** beta


def drop_channels(input: Tensor, p: float, training: bool, unbatched_dims: int) -> Tensor:
    if input.dim() == unbatched_dims:
        return aten.feature_dropout(input.unsqueeze(0), p, training).squeeze(0)
    return aten.feature_dropout(input, p, training)


def centered(input: Tensor, margin: int, mode: str) -> Tensor:
    return aten.pad(input.unsqueeze(0), [margin, margin], mode).squeeze(0)


def interpolate(
    input: Tensor,
    size: list[int] | None,
    scales: list[float] | None,
    mode: str,
    corners: bool,
    recompute: bool,
    antialias: bool,
) -> Tensor:
    dims = input.dim() - 2
    if size is not None and len(size) == 1:
        size = size * dims
    if scales is not None and len(scales) == 1:
        scales = scales * dims
    if scales is not None and (recompute or mode == "area"):
        size = [int(input.size(2 + dim) * scales[dim]) for dim in range(dims)]
        scales = None
    if mode == "area" and size is not None:
        if dims == 1:
            return aten.adaptive_avg_pool1d(input, size)
        return aten.adaptive_avg_pool2d(input, size) if dims == 2 else aten.adaptive_avg_pool3d(input, size)
    if mode == "nearest":
        if dims == 1:
            return aten.upsample_nearest1d(input, size, scales)
        return (
            aten.upsample_nearest2d(input, size, scales) if dims == 2 else aten.upsample_nearest3d(input, size, scales)
        )
    if mode == "nearest-exact" and dims == 1:
        return aten._upsample_nearest_exact1d(input, size, scales)
    if mode == "nearest-exact" and dims == 2:
        return aten._upsample_nearest_exact2d(input, size, scales)
    if mode == "nearest-exact":
        return aten._upsample_nearest_exact3d(input, size, scales)
    if mode == "linear":
        return aten.upsample_linear1d(input, size, corners, scales)
    if mode == "trilinear":
        return aten.upsample_trilinear3d(input, size, corners, scales)
    if mode == "bilinear" and antialias:
        return aten._upsample_bilinear2d_aa(input, size, corners, scales)
    if mode == "bilinear":
        return aten.upsample_bilinear2d(input, size, corners, scales)
    if mode == "bicubic" and antialias:
        return aten._upsample_bicubic2d_aa(input, size, corners, scales)
    if mode == "bicubic":
        return aten.upsample_bicubic2d(input, size, corners, scales)
    raise ValueError(f"interpolate: there is no mode {mode}.")
