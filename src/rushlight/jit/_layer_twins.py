"""The `forward`s of `nn` that cannot be translated as they stand, written again in the Python that TorchScript has.

None of this runs: `_translation` reads it. Every attribute but `training` and the tensors is known then.
`tests/jit/test_twins.py` holds each twin to its layer.
"""

from __future__ import annotations

from types import FunctionType
from typing import Any

from rushlight import Tensor, nn
from rushlight.jit._function_twins import aten, required
from rushlight.jit._spelling import Untranslatable
from rushlight.nn import functional as F
from rushlight.nn.utils.parametrizations import _WeightNorm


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


def _encoder(
    self: Any,
    src: Tensor,
    mask: Tensor | None = None,
    src_key_padding_mask: Tensor | None = None,
    is_causal: bool | None = None,
) -> Tensor:
    for layer in self.layers:
        causal = False if is_causal is None else is_causal
        src = layer(src, src_mask=mask, src_key_padding_mask=src_key_padding_mask, is_causal=causal)
    return src if self.norm is None else self.norm(src)


def _circular_pad(self: Any, input: Tensor) -> Tensor:
    return F.pad(input, self.padding, "circular")


def _weight_norm(self: Any, weight_g: Tensor, weight_v: Tensor) -> Tensor:
    return aten._weight_norm(weight_v, weight_g, self.dim)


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
    nn.TransformerEncoder.forward: _encoder,
    nn.CircularPad1d.forward: _circular_pad,
    _WeightNorm.forward: _weight_norm,
}


def twin_of(module: nn.Module, method: Any) -> Any:
    """What is translated in place of `method`."""
    if method is nn.RNNBase.forward:
        return _lstm if module.mode == "LSTM" else _recurrent
    return METHODS.get(method, method)


def check_twin_suits(module: nn.Module, method: Any) -> None:
    """A twin calls none of the helpers that `method` does, so it would pass over a subclass's own."""
    helpers = () if twin_of(module, method) is method else method.__code__.co_names
    for cls in [cls for cls in type(module).__mro__ if not cls.__module__.startswith("rushlight.")]:
        for name in helpers:
            if isinstance(vars(cls).get(name), FunctionType) and "check" not in name:
                raise Untranslatable(f"{cls.__name__} overrides {name}, which the saved layer would not call")
