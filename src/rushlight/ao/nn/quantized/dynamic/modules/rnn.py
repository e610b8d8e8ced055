"""Recurrent layers with quantized weights. They borrow the handling of shapes and states from the float ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import rushlight as rl
from rushlight import Tensor, nn
from rushlight._ops.layers.rnn_primitives import GATES, unrolled
from rushlight.ao.nn.quantized._packed import RECURRENT, ScriptObject, blank, pack
from rushlight.ao.nn.quantized._state import Stored, copied, quantized_weight

_SETTINGS = ("input_size", "hidden_size", "num_layers", "bias", "batch_first", "dropout", "bidirectional")
_Stack: Any = nn.RNNBase
_Cell: Any = nn.RNNCellBase


def _blanks(mode: str, inputs: int, hidden: int, bias: bool, dtype: rl.dtype) -> list[ScriptObject]:
    gates = GATES[mode] * hidden
    zeros = rl.zeros(gates, dtype=rl.float32) if bias else None
    return [pack(blank((gates, width), dtype), zeros) for width in (inputs, hidden)]


def _packed(mod: nn.Module, weights: Sequence[Tensor | None]) -> list[ScriptObject]:
    """The maps of the input and of the state, from their two weights and any biases."""
    w_ih, w_hh, b_ih, b_hh = [*weights, None, None][:4]
    return [pack(quantized_weight(mod, w)[0], copied(b)) for w, b in ((w_ih, b_ih), (w_hh, b_hh)) if w is not None]


class PackedParameter(Stored):
    """The weights of one layer in one direction."""

    def __init__(self, maps: list[ScriptObject]) -> None:
        super().__init__()
        if maps[0].fields[0].is_quantized:
            biases = [each.fields[1] for each in maps if each.fields[1] is not None]
            self.param = ScriptObject(("quantized_dynamic", biases, [], [1], maps), RECURRENT)
        else:
            self.param = ScriptObject(("quantized_fp16", [], [], [], maps), RECURRENT)

    @property
    def maps(self) -> list[ScriptObject]:
        """That of the input, and that of the state."""
        return self.param.fields[4]

    def _entries(self) -> dict[str, Any]:
        return {"param": self.param}


class RNNBase(nn.Module):
    """What `LSTM` and `GRU` share."""

    _version, proj_size = 2, 0
    mode: str
    forward, extra_repr, permute_hidden = _Stack.forward, _Stack.extra_repr, _Stack.permute_hidden
    _first_states, flatten_parameters = _Stack._first_states, _Stack.flatten_parameters

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        dtype: rl.dtype = rl.qint8,
    ) -> None:
        super().__init__()
        settings = input_size, hidden_size, num_layers, bias, batch_first, float(dropout), bidirectional
        vars(self).update(zip(_SETTINGS, settings), mode=self.mode, dtype=dtype, version=self._version)
        directions = 1 + bidirectional
        widths = [input_size] * directions + [hidden_size * directions] * ((num_layers - 1) * directions)
        blanks = [_blanks(self.mode.lower(), width, hidden_size, bias, dtype) for width in widths]
        self._all_weight_values = nn.ModuleList(map(PackedParameter, blanks))
        self.training = False

    @classmethod
    def from_float(cls, mod: nn.Module) -> Self:
        """Return the quantized form of a layer that has a `qconfig`."""
        if mod.proj_size:
            raise NotImplementedError("quantize_dynamic: an LSTM with proj_size cannot be quantized. Leave it out.")
        layers = [PackedParameter(_packed(mod, weights)) for weights in mod.all_weights]
        made = cls(**{name: getattr(mod, name) for name in _SETTINGS}, dtype=mod.qconfig.weight().dtype)
        made._all_weight_values = nn.ModuleList(layers)
        return made

    @property
    def _all_weights(self) -> nn.ModuleList:
        return self._all_weight_values

    def _named(self, kind: str, place: int) -> dict[str, Tensor]:
        suffixes = ("", "_reverse") if self.bidirectional else ("",)
        ends = [f"l{layer}{suffix}" for layer in range(self.num_layers) for suffix in suffixes]
        return {
            f"{kind}_{side}_{end}": packed.fields[place]
            for end, layer in zip(ends, self._all_weights)
            for side, packed in zip(("ih", "hh"), layer.maps)
        }

    def get_weight(self) -> dict[str, Tensor]:
        """Return the quantized weights, by the names that the float layer gives them."""
        return self._named("weight", 0)

    def get_bias(self) -> dict[str, Tensor]:
        """Return the biases, by the names that the float layer gives them."""
        return self._named("bias", 1)

    def check_input(self, input: Tensor, batch_sizes: Tensor | None) -> None:
        """Raise unless `input`, or the data of a packed sequence, has the dimensions of one."""
        if input.dim() not in ((2, 3) if batch_sizes is None else (2,)) or not input.numel():
            raise RuntimeError(f"{self._get_name()}: the input must be 2D or 3D, and not empty: {tuple(input.shape)}.")

    def _run(self, inputs: tuple[Tensor, ...], states: list[Tensor], batch_first: bool = False) -> tuple[Tensor, ...]:
        is_packed, directions = len(inputs) == 2, 1 + self.bidirectional
        by_time = inputs[0].transpose(0, 1) if batch_first else inputs[0]
        sizes = tuple(inputs[1].tolist()) if is_packed else (by_time.shape[1],) * len(by_time)
        rows, outputs, last_states = by_time.flatten(0, -2), [], []
        for number, layer in enumerate(self._all_weights):
            of_input, of_state = (packed.product for packed in layer.maps)
            first = [state[number].detach() for state in states]
            output, *last = unrolled(
                self.mode.lower(), of_input(rows), first, of_state, sizes, bool(number % directions)
            )
            outputs.append(output)
            last_states.append(last)
            if len(outputs) == directions:
                drops = self.training and number + 1 < len(self._all_weights)
                rows, outputs = nn.functional.dropout(rl.cat(outputs, 1), self.dropout, drops), []
        output = rows.view(*by_time.shape[:-1], -1)
        return output.transpose(0, 1) if batch_first else output, *map(rl.stack, zip(*last_states))

    def _get_name(self) -> str:
        return f"DynamicQuantized{self.mode}"

    def _child_lines(self) -> list[str]:
        return []


class LSTM(RNNBase):
    """`nn.LSTM`, with weights of qint8 or float16."""

    mode = "LSTM"


class GRU(RNNBase):
    """`nn.GRU`, with weights of qint8 or float16."""

    mode = "GRU"


class RNNCellBase(Stored):
    """What the cells share."""

    _mode: str
    _step, extra_repr = _Cell._step, _Cell.extra_repr
    weight_ih = weight_hh = bias_ih = bias_hh = None  # `_step` passes these on.

    def __init__(self, input_size: int, hidden_size: int, bias: bool = True, dtype: rl.dtype = rl.qint8) -> None:
        super().__init__()
        self.input_size, self.hidden_size, self.bias, self.weight_dtype = input_size, hidden_size, bias, dtype
        self._packed_weight_ih, self._packed_weight_hh = _blanks(self._mode, input_size, hidden_size, bias, dtype)

    @classmethod
    def from_float(cls, mod: nn.Module) -> Self:
        """Return the quantized form of a cell that has a `qconfig`."""
        maps = _packed(mod, (mod.weight_ih, mod.weight_hh, mod.bias_ih, mod.bias_hh))
        activation = {"nonlinearity": mod.nonlinearity} if isinstance(mod, nn.RNNCell) else {}
        made = cls(mod.input_size, mod.hidden_size, mod.bias, dtype=mod.qconfig.weight().dtype, **activation)
        made._packed_weight_ih, made._packed_weight_hh = maps
        made.bias_ih, made.bias_hh = (each.fields[1] for each in maps)
        return made

    def _entries(self) -> dict[str, Any]:
        return {"_packed_weight_ih": self._packed_weight_ih, "_packed_weight_hh": self._packed_weight_hh}

    def _advance(self, input: Tensor, hx: Any, *unused: None) -> Any:
        states = [state.detach() for state in (hx if self._mode == "lstm" else [hx])]
        if any(state.shape != (len(input), self.hidden_size) for state in states):
            shapes = [tuple(state.shape) for state in states]
            raise RuntimeError(f"{self._get_name()}: a state must be {(len(input), self.hidden_size)}, not {shapes}.")
        gates, of_state = self._packed_weight_ih.product(input), self._packed_weight_hh.product
        last = unrolled(self._mode, gates, states, of_state, (len(input),), False)[1:]
        return tuple(last) if self._mode == "lstm" else last[0]

    def forward(self, input: Tensor, hx: Any = None) -> Any:
        return self._step(self._advance, input, hx, self._mode == "lstm")

    def _get_name(self) -> str:
        return f"Dynamic{super()._get_name()}"


class RNNCell(RNNCellBase):
    """`nn.RNNCell`, with weights of qint8 or float16."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        dtype: rl.dtype = rl.qint8,
    ) -> None:
        if nonlinearity not in ("tanh", "relu"):
            raise RuntimeError(f"Unknown nonlinearity {nonlinearity!r}. Pass 'tanh' or 'relu'.")
        self.nonlinearity = nonlinearity
        super().__init__(input_size, hidden_size, bias, dtype)

    @property
    def _mode(self) -> str:  # type: ignore[override]
        return f"rnn_{self.nonlinearity}"


class LSTMCell(RNNCellBase):
    """`nn.LSTMCell`, with weights of qint8 or float16."""

    _mode = "lstm"


class GRUCell(RNNCellBase):
    """`nn.GRUCell`, with weights of qint8 or float16."""

    _mode = "gru"
