"""Stacks of recurrent layers over padded or packed sequences, and their single steps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight._base import dtypes
from rushlight._base.trees import leaves
from rushlight._core.arguments import as_int, check_dtype, check_same_dtype
from rushlight._core.tensor import Tensor
from rushlight._dispatch.fused import narrowed, widened
from rushlight._dispatch.public import public
from rushlight._memory.layout import Shape
from rushlight._ops.base.joining import cat, stack
from rushlight._ops.layers.dropout import dropout as drop
from rushlight._ops.layers.rnn_primitives import GATES, recur


def _check_layer(
    op: str, mode: str, rows: Tensor, batch: int, states: Sequence[Tensor], weights: Sequence[Any]
) -> None:
    """`weights` are those of the input and the state, their two biases or None, and the projection or None."""
    if len(states) != 1 + (mode == "lstm"):
        raise RuntimeError(f"{op}: expects the two states (h, c), but got {len(states)}.")
    if rows._ndim != 2 or weights[1]._ndim != 2:
        raise RuntimeError(f"{op}: input {tuple(rows.shape)} and weight {tuple(weights[1].shape)} must be matrices.")
    gates, outputs = weights[1]._shape
    width = outputs if weights[4] is None else gates // GATES[mode]
    gates = GATES[mode] * width
    wanted = ((gates, rows._shape[1]), (gates, outputs), (gates,), (gates,), (outputs, width))
    for place, (tensor, shape) in enumerate(zip((*weights, *states), (*wanted, (batch, outputs), (batch, width)))):
        if tensor is not None and (tensor._shape != shape or tensor._kind is not rows._kind):
            check_same_dtype(op, rows, tensor)
            name = ("w_ih", "w_hh", "b_ih", "b_hh", "w_hr", "the hidden state", "the cell state")[place]
            raise RuntimeError(
                f"{op}: for a batch of {batch} inputs of size {rows.shape[1]} and hidden size {width}, {name} must "
                f"have shape {shape} on {rows.device}, but has {tuple(tensor.shape)} on {tensor.device}."
            )
    check_dtype(op, rows._kind.dtype, dtypes.FLOATS)


def _run_layer(
    mode: str, rows: Tensor, states: Sequence[Tensor], weights: Sequence[Any], batch_sizes: Shape, reverse: bool
) -> Sequence[Tensor]:
    if rows._kind.wide is not rows._kind:
        wide_states, wide_weights = ([widened(each) for each in group] for group in (states, weights))
        results = _run_layer(mode, widened(rows), wide_states, wide_weights, batch_sizes, reverse)
        return [narrowed(each, rows) for each in results]
    w_ih, w_hh, b_ih, b_hh, w_hr = weights
    if mode != "gru" and len(batch_sizes) > 1 and b_ih is not None:
        # The two biases have one gradient, which is then summed over the rows only once.
        b_ih, b_hh = b_ih + b_hh, None
    return recur(mode, rows, states, (w_ih, w_hh, b_ih, b_hh, w_hr), batch_sizes, reverse)


def _weights_by_layer(mode: str, params: Sequence[Tensor], has_biases: bool, count: int) -> list[list[Tensor | None]]:
    plain = 4 if has_biases else 2
    each = len(params) // max(count, 1)
    if count < 1 or each * count != len(params) or each not in (plain, plain + (mode == "lstm")):
        raise RuntimeError(f"{mode}: {count} layers and directions need {plain} weights each, but got {len(params)}.")
    groups: list[list[Tensor | None]] = [[*params[start : start + each]] for start in range(0, len(params), each)]
    return [[*group[:plain], *[None] * (4 - plain), group[-1] if each > plain else None] for group in groups]


def _run_stack(
    mode: str,
    rows: Tensor,
    batch_sizes: Shape,
    hx: Any,
    params: Sequence[Tensor],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
) -> tuple[Tensor, ...]:
    directions = 2 if bidirectional else 1
    layers = _weights_by_layer(mode, params, has_biases, as_int(mode, "num_layers", num_layers) * directions)
    first_states = hx if mode == "lstm" else [hx]
    if any(state.ndim != 3 or len(state) != len(layers) for state in first_states):
        shapes = " and ".join(str(tuple(state.shape)) for state in first_states)
        raise RuntimeError(f"{mode}: a state must have shape ({len(layers)}, batch, size), but got {shapes}.")
    outputs: list[Tensor] = []
    last_states = []
    for number, weights in enumerate(layers):
        states = [state[number] for state in first_states]
        _check_layer(mode, mode, rows, batch_sizes[0], states, weights)
        output, *last = _run_layer(mode, rows, states, weights, batch_sizes, reverse=bool(outputs))
        outputs.append(output)
        last_states.append(last)
        if len(outputs) == directions:
            is_top = number == len(layers) - 1
            rows = cat(outputs, 1) if bidirectional or (is_top and output.requires_grad) else output
            rows, outputs = drop(rows, dropout, True) if dropout and train and not is_top else rows, []
    return rows, *[stack(states) for states in zip(*last_states)]


def _padded(
    mode: str,
    input: Tensor,
    hx: Any,
    params: Sequence[Tensor],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
    batch_first: bool,
) -> tuple[Tensor, ...]:
    if input.ndim != 3 or not input.shape[bool(batch_first)]:
        raise RuntimeError(f"{mode}: input must be 3-D with a sequence length above 0, not {tuple(input.shape)}.")
    by_time = input.transpose(0, 1) if batch_first else input
    steps, batch, _ = by_time.shape
    options = (has_biases, num_layers, dropout, train, bidirectional)
    rows, *states = _run_stack(mode, by_time.flatten(0, 1), (batch,) * steps, hx, params, *options)
    output = rows.view(steps, batch, rows.shape[1])
    return output.transpose(0, 1) if batch_first else output, *states


def _packed(mode: str, data: Tensor, batch_sizes: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, ...]:
    sizes = batch_sizes.tolist()
    if not sizes or sizes != sorted(sizes, reverse=True) or sizes[-1] < 1 or sum(sizes) != len(data):
        raise RuntimeError(
            f"{mode}: batch_sizes must be positive, never grow, and add up to the {len(data)} rows of the data, "
            f"but are {sizes}. Make them with `pack_padded_sequence`."
        )
    return _run_stack(mode, data, tuple(sizes), *args, **kwargs)


def _over_sequences(mode: str, args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Tensor, ...]:
    second = args[1] if len(args) > 1 else kwargs.get("batch_sizes")
    is_packed = isinstance(second, Tensor) and second.dtype is dtypes.int64 and second.ndim == 1
    return _packed(mode, *args, **kwargs) if is_packed else _padded(mode, *args, **kwargs)


def _is_packed(args: tuple[Any, ...]) -> bool:
    return len(args) > 2 and isinstance(args[1], Tensor) and args[1].dtype is dtypes.int64


def _state_precision(args: tuple[Any, ...], low: dtypes.DType) -> dtypes.DType:
    """Under autocast the old state, which is a term of the new one, keeps its precision."""
    states = leaves(args[2:3] if _is_packed(args) else args[1:2])
    return dtypes.float32 if any(getattr(each, "dtype", low) is not low for each in states) else low


def _lstm_precision(args: tuple[Any, ...], low: dtypes.DType) -> dtypes.DType:
    return _state_precision(args, low) if _is_packed(args) else low


@public(autocast=_lstm_precision)
def lstm(*args: Any, **kwargs: Any) -> tuple[Tensor, ...]:
    """What `nn.LSTM` computes: the top layer's outputs, and the last hidden and cell states of every layer.

    Takes `(input, hx, params, has_biases, num_layers, dropout, train, bidirectional, batch_first)`. For packed
    sequences, `data, batch_sizes` replace `input`, and there is no `batch_first`.
    """
    return _over_sequences("lstm", args, kwargs)


@public(autocast=_state_precision)
def gru(*args: Any, **kwargs: Any) -> tuple[Tensor, ...]:
    """What `nn.GRU` computes: the outputs and the last state. The arguments are those of `lstm`."""
    return _over_sequences("gru", args, kwargs)


@public(autocast="low")
def rnn_tanh(*args: Any, **kwargs: Any) -> tuple[Tensor, ...]:
    """What `nn.RNN` computes with tanh: the outputs and the last state. The arguments are those of `lstm`."""
    return _over_sequences("rnn_tanh", args, kwargs)


@public(autocast="low")
def rnn_relu(*args: Any, **kwargs: Any) -> tuple[Tensor, ...]:
    """What `nn.RNN` computes with ReLU: the outputs and the last state. The arguments are those of `lstm`."""
    return _over_sequences("rnn_relu", args, kwargs)


def _one_step(mode: str, input: Tensor, states: Sequence[Tensor], *weights: Tensor | None) -> tuple[Tensor, ...]:
    batch_sizes, weights = input._shape[:1] or (1,), (*weights, None)
    _check_layer(f"{mode}_cell", mode, input, batch_sizes[0], states, weights)
    results = _run_layer(mode, input, states, weights, batch_sizes, False)[1:]
    return tuple([each.clone() if each.requires_grad else each for each in results])


@public(autocast=_state_precision)
def lstm_cell(
    input: Tensor,
    hx: Sequence[Tensor],
    w_ih: Tensor,
    w_hh: Tensor,
    b_ih: Tensor | None = None,
    b_hh: Tensor | None = None,
) -> tuple[Tensor, ...]:
    """Return the states `(h, c)` after one step of an LSTM on a batch."""
    return _one_step("lstm", input, hx, w_ih, w_hh, b_ih, b_hh)


@public(autocast=_state_precision)
def gru_cell(
    input: Tensor, hx: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Tensor | None = None, b_hh: Tensor | None = None
) -> Tensor:
    """Return the state after one step of a GRU on a batch."""
    return _one_step("gru", input, [hx], w_ih, w_hh, b_ih, b_hh)[0]


@public(autocast="low")
def rnn_tanh_cell(
    input: Tensor, hx: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Tensor | None = None, b_hh: Tensor | None = None
) -> Tensor:
    """Return `tanh(linear(input, w_ih, b_ih) + linear(hx, w_hh, b_hh))`."""
    return _one_step("rnn_tanh", input, [hx], w_ih, w_hh, b_ih, b_hh)[0]


@public(autocast="low")
def rnn_relu_cell(
    input: Tensor, hx: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Tensor | None = None, b_hh: Tensor | None = None
) -> Tensor:
    """Return `relu(linear(input, w_ih, b_ih) + linear(hx, w_hh, b_hh))`."""
    return _one_step("rnn_relu", input, [hx], w_ih, w_hh, b_ih, b_hh)[0]
