"""The layers and functions of `nn` that are not one ATen call, written in the Python that TorchScript has.

None of this runs: `_translation` reads it. In a layer's twin, every attribute but `training` and the tensors is known.
"""

from __future__ import annotations

from typing import Any

from rushlight import Tensor, nn
from rushlight.nn import functional as F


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
            "embedding": """aten.embedding(weight, input, -1 if padding_idx is None else padding_idx,
                scale_grad_by_freq, sparse) if max_norm is None else required(None)""",
            "grid_sample": """aten.grid_sampler(input, grid, {"bilinear": 0, "nearest": 1, "bicubic": 2}[mode],
                {"zeros": 0, "border": 1, "reflection": 2}[padding_mode], bool(align_corners))""",
            "scaled_dot_product_attention": """aten.scaled_dot_product_attention(query, key, value, attn_mask,
                float(dropout_p), is_causal, scale=scale, enable_gqa=enable_gqa)""",
            "interpolate": """interpolate(input, None if size is None else [size] if isinstance(size, int) else size,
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
            **{f"adaptive_avg_pool{n}d": f"aten.adaptive_avg_pool{n}d(input, output_size)" for n in (1, 2, 3)},
            **{
                f"adaptive_max_pool{n}d": f"""aten.adaptive_max_pool{n}d(input, output_size) if return_indices
                    else aten.adaptive_max_pool{n}d(input, output_size)[0]"""
                for n in (1, 2, 3)
            },
        }.items()
    },
    "split": "aten.split(tensor, split_size_or_sections, dim)",
    "einsum": "aten.einsum(args[0], [each for each in args[1:]])",
    "broadcast_tensors": "aten.broadcast_tensors([each for each in tensors])",
    "meshgrid": "aten.meshgrid([each for each in tensors], indexing='ij' if indexing is None else indexing)",
    "cdist": "aten.cdist(x1, x2, float(p))",
    "tensordot": """aten.tensordot(a, b, dims[0], dims[1]) if not isinstance(dims, int)
        else aten.tensordot(a, b, list(range(-dims, 0)), list(range(dims)))""",
    "norm": """aten.linalg_vector_norm(input, 2 if p == "fro" else p, [dim] if isinstance(dim, int) else dim, keepdim,
        dtype=dtype) if out is None else required(None)""",
    "stft": """aten.stft(centered(input, n_fft // 2, pad_mode) if center else input, n_fft, hop_length, win_length,
        window, normalized, onesided, return_complex, align_to_window)""",
}


def required(value: Any) -> Any:
    """Marks an option for which TorchScript has no counterpart of None."""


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


def _sequential(self: Any, input: Tensor):  # type: ignore[no-untyped-def]  # Its last module decides the type.
    for module in self:
        input = module(input)
    return input


def _batch_norm(self: Any, input: Tensor) -> Tensor:
    momentum = 0.0 if self.momentum is None else float(self.momentum)
    if self.track_running_stats and self.training:
        self.num_batches_tracked.add_(1)
        if self.momentum is None:
            momentum = 1.0 / float(self.num_batches_tracked)
    if not self.track_running_stats and self.running_mean is not None and self.training:
        return F.batch_norm(input, None, None, self.weight, self.bias, True, momentum, self.eps)
    from_batch = self.running_mean is None or self.training
    return F.batch_norm(
        input, self.running_mean, self.running_var, self.weight, self.bias, from_batch, momentum, self.eps
    )


def _instance_norm(self: Any, input: Tensor) -> Tensor:
    single = input.dim() == self._input_dims[0]
    batch = input.unsqueeze(0) if single else input
    own, momentum = not self.track_running_stats or self.training, self.momentum or 0.0
    output = F.instance_norm(
        batch, self.running_mean, self.running_var, self.weight, self.bias, own, momentum, self.eps
    )
    return output.squeeze(0) if single else output


def _conv_transpose(self: Any, input: Tensor, output_size: list[int] | None = None) -> Tensor:
    extra = list(self.output_padding)
    if output_size is not None:
        for dim in range(-self._dims, 0):
            reach = list(self.dilation)[dim] * (list(self.kernel_size)[dim] - 1) + 1 - 2 * list(self.padding)[dim]
            extra[dim] = output_size[dim] - (input.size(dim) - 1) * list(self.stride)[dim] - reach
    convolve = (F.conv_transpose1d, F.conv_transpose2d, F.conv_transpose3d)[self._dims - 1]
    return convolve(input, self.weight, self.bias, self.stride, self.padding, extra, self.groups, self.dilation)


def _recurrent(self: Any, input: Tensor, hx: Tensor | None = None) -> tuple[Tensor, Tensor]:
    single, place = input.dim() == 2, 0 if self.batch_first else 1
    batch = input.unsqueeze(place) if single else input
    if hx is None:
        state = batch.new_zeros([self.num_layers * (1 + self.bidirectional), batch.size(place), self.hidden_size])
    else:
        state = hx.unsqueeze(1) if single else hx
    weights = [getattr(self, name) for name in self._flat_weights_names]
    output, state = getattr(aten, self.mode.lower())(
        batch, state, weights, self.bias, self.num_layers, float(self.dropout), self.training, self.bidirectional,
        self.batch_first,
    )  # fmt: skip
    return (output.squeeze(place), state.squeeze(1)) if single else (output, state)


def _lstm(self: Any, input: Tensor, hx: tuple[Tensor, Tensor] | None = None) -> tuple[Tensor, tuple[Tensor, Tensor]]:
    single, place = input.dim() == 2, 0 if self.batch_first else 1
    batch = input.unsqueeze(place) if single else input
    if hx is None:
        leading = [self.num_layers * (1 + self.bidirectional), batch.size(place)]
        states = [batch.new_zeros(leading + [size]) for size in (self.proj_size or self.hidden_size, self.hidden_size)]  # noqa: RUF005
    else:
        states = [hx[0].unsqueeze(1), hx[1].unsqueeze(1)] if single else [hx[0], hx[1]]
    weights = [getattr(self, name) for name in self._flat_weights_names]
    output, state, cell = aten.lstm(
        batch, states, weights, self.bias, self.num_layers, float(self.dropout), self.training, self.bidirectional,
        self.batch_first,
    )  # fmt: skip
    return (output.squeeze(place), (state.squeeze(1), cell.squeeze(1))) if single else (output, (state, cell))


def _cell(self: Any, input: Tensor, hx: Tensor | None = None) -> Tensor:
    batch = input.reshape([-1, input.size(-1)])
    state = batch.new_zeros([batch.size(0), self.hidden_size]) if hx is None else hx.reshape([-1, hx.size(-1)])
    step = getattr(aten, "rnn_" + self.nonlinearity + "_cell") if hasattr(self, "nonlinearity") else aten.gru_cell
    state = step(batch, state, self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh)
    return state.squeeze(0) if input.dim() == 1 else state


def _lstm_cell(self: Any, input: Tensor, hx: tuple[Tensor, Tensor] | None = None) -> tuple[Tensor, Tensor]:
    batch = input.reshape([-1, input.size(-1)])
    if hx is None:
        states = [batch.new_zeros([batch.size(0), self.hidden_size])] * 2
    else:
        states = [hx[0].reshape([-1, hx[0].size(-1)]), hx[1].reshape([-1, hx[1].size(-1)])]
    state, cell = aten.lstm_cell(batch, states, self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh)
    return (state.squeeze(0), cell.squeeze(0)) if input.dim() == 1 else (state, cell)


def _heads(input: Tensor, weight: Tensor, bias: Tensor | None, batch_first: bool, size: int) -> Tensor:
    batch = input.unsqueeze(0) if input.dim() == 2 else input if batch_first else input.transpose(0, 1)
    return aten.transpose(aten.unflatten(F.linear(batch, weight, bias), -1, [-1, size]), 1, 2)


def _masked(added: Tensor | None, mask: Tensor, like: Tensor) -> Tensor:
    if not mask.is_floating_point():
        mask = like.new_zeros(mask.size()).masked_fill(mask, float("-inf"))
    return mask if added is None else added + mask


def _attention(
    self: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> tuple[Tensor, Tensor | None]:
    required(None if self.add_zero_attn or self.bias_k is not None else True)
    if is_causal and attn_mask is None:
        raise RuntimeError("MultiheadAttention: is_causal is only a hint, and needs attn_mask too.")
    if self._qkv_same_embed_dim and query is key and key is value:
        heads = aten.chunk(_heads(query, self.in_proj_weight, self.in_proj_bias, self.batch_first, self.head_dim), 3, 1)
    else:
        if self._qkv_same_embed_dim:
            weights = self.in_proj_weight.chunk(3)
        else:
            weights = [self.q_proj_weight, self.k_proj_weight, self.v_proj_weight]
        biases = (None, None, None) if self.in_proj_bias is None else self.in_proj_bias.chunk(3)
        inputs = query, key, value
        heads = [_heads(inputs[at], weights[at], biases[at], self.batch_first, self.head_dim) for at in (0, 1, 2)]
    added: Tensor | None = None
    if attn_mask is not None:
        by_head = attn_mask if attn_mask.dim() == 2 else attn_mask.unflatten(0, [-1, self.num_heads])
        added = _masked(added, by_head, query)
    if key_padding_mask is not None:
        added = _masked(added, key_padding_mask.reshape([-1, 1, 1, key_padding_mask.size(-1)]), query)
    shares: Tensor | None = None
    if need_weights:
        scores = heads[0] @ heads[1].transpose(2, 3) * self.head_dim**-0.5
        each_head = F.dropout((scores if added is None else scores + added).softmax(-1), self.dropout, self.training)
        mixed, shown = each_head @ heads[2], each_head.mean(1) if average_attn_weights else each_head
        shares = shown.squeeze(0) if query.dim() == 2 else shown
    else:
        dropout = float(self.dropout) if self.training else 0.0
        mixed = F.scaled_dot_product_attention(heads[0], heads[1], heads[2], added, dropout)
    output = F.linear(mixed.transpose(1, 2).flatten(2), self.out_proj.weight, self.out_proj.bias)
    return output.squeeze(0) if query.dim() == 2 else output if self.batch_first else output.transpose(0, 1), shares


def _encoder_layer(
    self: Any,
    src: Tensor,
    src_mask: Tensor | None = None,
    src_key_padding_mask: Tensor | None = None,
    is_causal: bool = False,
) -> Tensor:
    x = self.norm1(src) if self.norm_first else src
    x = src + self.dropout1(self.self_attn(x, x, x, src_key_padding_mask, False, src_mask, True, is_causal)[0])
    if self.norm_first:
        return x + self._ff_block(self.norm2(x))
    x = self.norm1(x)
    return self.norm2(x + self._ff_block(x))


def _decoder_layer(
    self: Any,
    tgt: Tensor,
    memory: Tensor,
    tgt_mask: Tensor | None = None,
    memory_mask: Tensor | None = None,
    tgt_key_padding_mask: Tensor | None = None,
    memory_key_padding_mask: Tensor | None = None,
    tgt_is_causal: bool = False,
    memory_is_causal: bool = False,
) -> Tensor:
    x = self.norm1(tgt) if self.norm_first else tgt
    x = tgt + self.dropout1(self.self_attn(x, x, x, tgt_key_padding_mask, False, tgt_mask, True, tgt_is_causal)[0])
    x = x if self.norm_first else self.norm1(x)
    query = self.norm2(x) if self.norm_first else x
    found = self.multihead_attn(
        query, memory, memory, memory_key_padding_mask, False, memory_mask, True, memory_is_causal
    )
    x = x + self.dropout2(found[0])
    if self.norm_first:
        return x + self._ff_block(self.norm3(x))
    x = self.norm2(x)
    return self.norm3(x + self._ff_block(x))


def _encoder(
    self: Any,
    src: Tensor,
    mask: Tensor | None = None,
    src_key_padding_mask: Tensor | None = None,
    is_causal: bool | None = None,
) -> Tensor:
    for layer in self.layers:
        src = layer(src, mask, src_key_padding_mask, False if is_causal is None else is_causal)
    return src if self.norm is None else self.norm(src)


def _transformer(
    self: Any,
    src: Tensor,
    tgt: Tensor,
    src_mask: Tensor | None = None,
    tgt_mask: Tensor | None = None,
    memory_mask: Tensor | None = None,
    src_key_padding_mask: Tensor | None = None,
    tgt_key_padding_mask: Tensor | None = None,
    memory_key_padding_mask: Tensor | None = None,
    src_is_causal: bool | None = None,
    tgt_is_causal: bool | None = None,
    memory_is_causal: bool = False,
) -> Tensor:
    memory = self.encoder(src, src_mask, src_key_padding_mask, src_is_causal)
    return self.decoder(
        tgt,
        memory,
        tgt_mask,
        memory_mask,
        tgt_key_padding_mask,
        memory_key_padding_mask,
        tgt_is_causal,
        memory_is_causal,
    )


def _decoder(
    self: Any,
    tgt: Tensor,
    memory: Tensor,
    tgt_mask: Tensor | None = None,
    memory_mask: Tensor | None = None,
    tgt_key_padding_mask: Tensor | None = None,
    memory_key_padding_mask: Tensor | None = None,
    tgt_is_causal: bool | None = None,
    memory_is_causal: bool = False,
) -> Tensor:
    causal = False if tgt_is_causal is None else tgt_is_causal
    for layer in self.layers:
        tgt = layer(
            tgt, memory, tgt_mask, memory_mask, tgt_key_padding_mask, memory_key_padding_mask, causal, memory_is_causal
        )
    return tgt if self.norm is None else self.norm(tgt)


def _circular_pad(self: Any, input: Tensor) -> Tensor:
    return F.pad(input, self.padding, "circular")


# By the method that each stands for.
METHODS = {
    nn.Sequential.forward: _sequential,
    nn.BatchNorm1d.forward: _batch_norm,
    nn.SyncBatchNorm.forward: _batch_norm,
    nn.InstanceNorm1d.forward: _instance_norm,
    nn.ConvTranspose1d.forward: _conv_transpose,
    nn.RNNCell.forward: _cell,
    nn.GRUCell.forward: _cell,
    nn.LSTMCell.forward: _lstm_cell,
    nn.MultiheadAttention.forward: _attention,
    nn.TransformerEncoderLayer.forward: _encoder_layer,
    nn.TransformerDecoderLayer.forward: _decoder_layer,
    nn.TransformerEncoder.forward: _encoder,
    nn.TransformerDecoder.forward: _decoder,
    nn.Transformer.forward: _transformer,
    nn.CircularPad1d.forward: _circular_pad,
}


def twin_of(module: nn.Module, method: Any) -> Any:
    if method is nn.RNNBase.forward:
        return _lstm if module.mode == "LSTM" else _recurrent
    return METHODS.get(method, method)
