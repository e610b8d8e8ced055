"""Recurrent layers and their single-step cells."""

from __future__ import annotations

import math
import numbers
import warnings
from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn import init
from rushlight.nn._packed import PackedSequence
from rushlight.nn.common_types import DeviceLike, DTypeLike
from rushlight.nn.modules._layer import add_optional, join, new_parameter, settings
from rushlight.nn.modules.module import Module

_GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}


def _reset_by_hidden_size(module: Module) -> None:
    limit = 1 / math.sqrt(module.hidden_size) if module.hidden_size else 0
    for parameter in module.parameters():
        init.uniform_(parameter, -limit, limit)


def _known_nonlinearity(name: str) -> str:
    if name not in ("tanh", "relu"):
        raise ValueError(f"Unknown nonlinearity {name!r}. Pass 'tanh' or 'relu'.")
    return name


class RNNBase(Module):
    """A stack of recurrent layers of any `mode`: "LSTM", "GRU", "RNN_TANH" or "RNN_RELU".

    Calling it takes an input of shape `(length, [batch,] input_size)` or a `PackedSequence`, and optionally the first
    state, of shape `(num_layers * directions, [batch,] hidden_size)`. It returns the top layer's outputs and the last
    state.

    Args:
        batch_first: Swap the first two dimensions of the input and output, but not of the state.
        dropout: The probability of dropping an output of every layer but the last.
        bidirectional: Also run backwards, and concatenate the two outputs.
        proj_size: For an LSTM, the width to which each output is projected; 0 for none.
    """

    proj_size = 0  # absent from old pickles

    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__()
        self.mode, self.input_size, self.hidden_size, self.num_layers = mode, input_size, hidden_size, num_layers
        self.bias, self.batch_first, self.bidirectional, self.proj_size = bias, batch_first, bidirectional, proj_size
        self._check_settings(dropout)
        self.dropout = float(dropout)
        gates, outputs = _GATES[mode] * hidden_size, proj_size or hidden_size
        suffixes = ("", "_reverse") if bidirectional else ("",)
        self._all_weights: list[list[str]] = []
        for layer in range(num_layers):
            shapes: dict[str, tuple[int, ...]] = {
                "weight_ih": (gates, outputs * len(suffixes) if layer else input_size),
                "weight_hh": (gates, outputs),
                **({"bias_ih": (gates,), "bias_hh": (gates,)} if bias else {}),
                **({"weight_hr": (proj_size, hidden_size)} if proj_size else {}),
            }
            for suffix in suffixes:
                self._all_weights.append([f"{kind}_l{layer}{suffix}" for kind in shapes])
                for name, shape in zip(self._all_weights[-1], shapes.values()):
                    setattr(self, name, new_parameter(shape, device, dtype))
        self._flat_weights_names = [name for names in self._all_weights for name in names]
        self.reset_parameters()

    def _check_settings(self, dropout: Any) -> None:
        name = self._get_name()
        if self.mode not in _GATES:
            raise ValueError(f"Unrecognized RNN mode {self.mode!r}. Choose from {', '.join(_GATES)}.")
        if isinstance(dropout, bool) or not isinstance(dropout, numbers.Real) or not 0 <= float(dropout) <= 1:
            raise ValueError(f"{name}: dropout must be a probability in [0, 1], not {dropout!r}.")
        for setting, kind in (("input_size", int), ("hidden_size", int), ("bias", bool), ("batch_first", bool)):
            if not isinstance(value := getattr(self, setting), kind):
                raise TypeError(f"{name}: {setting} should be of type {kind.__name__}, not {type(value).__name__}.")
        for setting in ("input_size", "hidden_size", "num_layers"):
            if getattr(self, setting) < 1:
                raise ValueError(f"{name}: {setting} must be greater than zero, not {getattr(self, setting)}.")
        if not 0 <= self.proj_size < (self.hidden_size if self.mode == "LSTM" else 1):
            raise ValueError(f"{name}: proj_size={self.proj_size} must be 0, or for an LSTM below hidden_size.")
        if dropout and self.num_layers == 1:
            warnings.warn(
                f"{name}: dropout={dropout} acts between layers, so not at all with num_layers=1.", stacklevel=4
            )

    def reset_parameters(self) -> None:
        """Draw every parameter uniformly within `1 / sqrt(hidden_size)` of zero."""
        _reset_by_hidden_size(self)

    def flatten_parameters(self) -> None:
        """Do nothing: the weights need no particular layout in memory."""

    @property
    def all_weights(self) -> list[list[Tensor]]:
        """The weights of each layer and direction."""
        return [[getattr(self, name) for name in names] for names in self._all_weights]

    @property
    def _flat_weights(self) -> list[Tensor]:
        # Read afresh on each call, since parametrizations and `functional_call` replace weights.
        return [getattr(self, name) for names in self._all_weights for name in names]

    def __getstate__(self) -> dict[str, Any]:
        # PyTorch needs this list to open a whole pickled model.
        weights = [self._parameters.get(name) for name in self._flat_weights_names]
        return {**super().__getstate__(), "_flat_weights": weights}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(
            {key: value for key, value in state.items() if key not in ("all_weights", "_flat_weights")}
        )
        # Old pickles list the weights themselves, or under another name, or not at all.
        listed = state.get("_all_weights")
        if not (listed and isinstance(listed[0][0], str)):
            kinds = [
                "weight_ih",
                "weight_hh",
                *["bias_ih", "bias_hh"] * self.bias,
                *["weight_hr"] * bool(self.proj_size),
            ]
            suffixes = ("", "_reverse") if self.bidirectional else ("",)
            self._all_weights = [
                [f"{kind}_l{layer}{suffix}" for kind in kinds]
                for layer in range(self.num_layers)
                for suffix in suffixes
            ]
        self._flat_weights_names = [name for names in self._all_weights for name in names]

    def _first_states(self, hx: Any, like: Tensor, batch: tuple[int, ...]) -> list[Tensor]:
        """Return the checked states: the output state, and for an LSTM the cell state too."""
        widths = (self.proj_size or self.hidden_size, self.hidden_size)[: 1 + (self.mode == "LSTM")]
        shapes = [(len(self._all_weights), *batch, width) for width in widths]
        if hx is None:
            return [like.new_zeros(shape) for shape in shapes]
        states = list(hx) if self.mode == "LSTM" else [hx]
        given = [tuple(state.shape) for state in states]
        if given != shapes:
            wanted, got = (" and ".join(map(str, side)) for side in (shapes, given))
            raise RuntimeError(f"{self._get_name()}: Expected hidden size {wanted}, got {got}.")
        return states

    def check_input(self, input: Tensor, batch_sizes: Tensor | None) -> None:
        """Raise unless `input`, or the data of a packed sequence, fits this layer."""
        if input.dim() not in ((2, 3) if batch_sizes is None else (2,)):
            raise ValueError(f"{self._get_name()}: Expected input to be 2D or 3D, got shape {tuple(input.shape)}.")
        if input.shape[-1] != self.input_size:
            raise RuntimeError(
                f"{self._get_name()}: input.size(-1) must be equal to input_size. "
                f"Expected {self.input_size}, got {input.shape[-1]}."
            )
        dtype = getattr(self, self._all_weights[0][0]).dtype
        if input.dtype != dtype and not rl.is_autocast_enabled(input.device.type):
            raise ValueError(f"{self._get_name()}: the input is {input.dtype} but the weights are {dtype}. Cast one.")

    def check_forward_args(self, input: Tensor, hidden: Any, batch_sizes: Tensor | None) -> None:
        """Raise unless a batched input and its state fit this layer. For subclasses with a `forward` of their own."""
        self.check_input(input, batch_sizes)
        batch = input.shape[0 if self.batch_first else 1] if batch_sizes is None else int(batch_sizes[0])
        self._first_states(hidden, input, (batch,))

    def permute_hidden(self, hx: Any, permutation: Tensor | None) -> Any:
        """Return a state with its batch in another order, such as a packed sequence's."""
        return tuple(_reordered([*hx], permutation)) if self.mode == "LSTM" else _reordered([hx], permutation)[0]

    def _run(self, inputs: tuple[Tensor, ...], states: list[Tensor], *batch_first: bool) -> tuple[Tensor, ...]:
        first = states if self.mode == "LSTM" else states[0]
        options = (self.bias, self.num_layers, self.dropout, self.training, self.bidirectional, *batch_first)
        return getattr(rl, self.mode.lower())(*inputs, first, self._flat_weights, *options)

    def forward(self, input: Any, hx: Any = None) -> tuple[Any, Any]:
        output: Any
        if isinstance(input, PackedSequence):
            data, batch_sizes, order, original_order = input
            self.check_input(data, batch_sizes)
            states = self._first_states(hx, data, (int(batch_sizes[0]),))
            data, *states = self._run((data, batch_sizes), _reordered(states, None if hx is None else order))
            output, states = input._replace(data=data), _reordered(states, original_order)
        else:
            self.check_input(input, None)
            if input.dim() == 3:
                states = self._first_states(hx, input, (input.shape[0 if self.batch_first else 1],))
                output, *states = self._run((input,), states, self.batch_first)
            else:
                states = [state.unsqueeze(1) for state in self._first_states(hx, input, ())]
                output, *states = (result.squeeze(1) for result in self._run((input.unsqueeze(1),), states, False))
        return output, tuple(states) if self.mode == "LSTM" else states[0]

    def extra_repr(self) -> str:
        options = settings(
            self, proj_size=0, num_layers=1, bias=True, batch_first=False, dropout=0, bidirectional=False
        )
        return join(self.input_size, self.hidden_size, options)


def _reordered(states: list[Tensor], order: Tensor | None) -> list[Tensor]:
    return states if order is None else [state.index_select(1, order) for state in states]


class RNN(RNNBase):
    """Elman's recurrent network, whose `nonlinearity` is "tanh" or "relu". See `RNNBase` for the rest."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        self.nonlinearity = _known_nonlinearity(nonlinearity)
        super().__init__(f"RNN_{nonlinearity.upper()}", input_size, hidden_size, num_layers, *args, **kwargs)


class LSTM(RNNBase):
    """Long short-term memory. Its state is the pair `(h, c)`. See `RNNBase` for the arguments."""

    def __init__(self, input_size: int, hidden_size: int, *args: Any, **kwargs: Any) -> None:
        super().__init__("LSTM", input_size, hidden_size, *args, **kwargs)


class GRU(RNNBase):
    """Gated recurrent units. See `RNNBase` for the arguments."""

    def __init__(self, input_size: int, hidden_size: int, *args: Any, **kwargs: Any) -> None:
        super().__init__("GRU", input_size, hidden_size, *args, **kwargs)


class RNNCellBase(Module):
    """The weights of one recurrent step with `num_chunks` gates."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool,
        num_chunks: int,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__()
        self.input_size, self.hidden_size, self.bias = input_size, hidden_size, bias
        gates = num_chunks * hidden_size
        self.weight_ih, self.weight_hh = (new_parameter((gates, n), device, dtype) for n in (input_size, hidden_size))
        for name in ("bias_ih", "bias_hh"):
            add_optional(self, name, bias, (gates,), device, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw every parameter uniformly within `1 / sqrt(hidden_size)` of zero."""
        _reset_by_hidden_size(self)

    def _step(self, cell: Callable[..., Any], input: Tensor, hx: Any, paired: bool = False) -> Any:
        """Call `cell`, which needs a batch and a state, on an input that may lack either."""
        if hx is None:
            zeros = input.new_zeros((*input.shape[:-1], self.hidden_size))
            hx = (zeros, zeros) if paired else zeros
        for tensor in (input, *hx) if paired else (input, hx):
            if tensor.dim() not in (1, 2):
                raise ValueError(
                    f"{self._get_name()}: Expected input and state to be 1D or 2D, got shape {tuple(tensor.shape)}."
                )
        weights = (self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh)
        if input.dim() == 2:
            return cell(input, hx, *weights)
        if paired:
            return tuple(state[0] for state in cell(input[None], [state[None] for state in hx], *weights))
        return cell(input[None], hx[None], *weights)[0]

    def extra_repr(self) -> str:
        activation = settings(self, nonlinearity="tanh") if "nonlinearity" in vars(self) else ""
        return join(self.input_size, self.hidden_size, settings(self, bias=True), activation)


class RNNCell(RNNCellBase):
    """One step of an `RNN`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 1, device, dtype)
        self.nonlinearity = _known_nonlinearity(nonlinearity)

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._step(rl.rnn_tanh_cell if self.nonlinearity == "tanh" else rl.rnn_relu_cell, input, hx)


class LSTMCell(RNNCellBase):
    """One step of an `LSTM`."""

    def __init__(
        self, input_size: int, hidden_size: int, bias: bool = True, device: DeviceLike = None, dtype: DTypeLike = None
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 4, device, dtype)

    def forward(self, input: Tensor, hx: tuple[Tensor, Tensor] | None = None) -> tuple[Tensor, Tensor]:
        return self._step(rl.lstm_cell, input, hx, paired=True)


class GRUCell(RNNCellBase):
    """One step of a `GRU`."""

    def __init__(
        self, input_size: int, hidden_size: int, bias: bool = True, device: DeviceLike = None, dtype: DTypeLike = None
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 3, device, dtype)

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._step(rl.gru_cell, input, hx)
