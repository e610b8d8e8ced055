"""Layers with quantized weights that take and give floats. Each call quantizes its input to that input's range."""

from rushlight.ao.nn.quantized.dynamic._linear import Linear
from rushlight.ao.nn.quantized.dynamic.modules.rnn import GRU, LSTM, GRUCell, LSTMCell, RNNCell

__all__ = ["GRU", "LSTM", "GRUCell", "LSTMCell", "Linear", "RNNCell"]
