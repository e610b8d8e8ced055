"""One recurrent layer in one direction: the native kernel, and its composite twin.

Rows are packed by time. Step `t` has `batch_sizes[t]` of them, one for each sequence that reaches it, longest first.
`gates` is the input's share of every gate, which needs no recurrence and comes from one product for all the steps.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rushlight import _native
from rushlight._arrays.layout import Shape
from rushlight._core.state import current
from rushlight._core.tensor import Tensor
from rushlight._ops.joining import cat
from rushlight._ops.products import linear
from rushlight._primitives.fused import Fused, fusable, fusable_backward, pull_back
from rushlight._primitives.primitive import is_recording

GATES = {"lstm": 4, "gru": 3, "rnn_tanh": 1, "rnn_relu": 1}


def _step(mode: str, from_input: Tensor, from_state: Tensor, states: Sequence[Tensor]) -> list[Tensor]:
    if mode == "lstm":
        admit, keep, candidate, emit = (from_input + from_state).unflatten(1, (4, states[1].shape[1])).unbind(1)
        cell = keep.sigmoid() * states[1] + admit.sigmoid() * candidate.tanh()
        return [emit.sigmoid() * cell.tanh(), cell]
    if mode == "gru":
        split = 2 * states[0].shape[1]
        reset, keep = (from_input[:, :split] + from_state[:, :split]).sigmoid().chunk(2, 1)
        candidate = (from_input[:, split:] + reset * from_state[:, split:]).tanh()
        return [candidate + keep * (states[0] - candidate)]
    total = from_input + from_state
    return [total.tanh() if mode == "rnn_tanh" else total.relu()]


def _twin(
    mode: str,
    gates: Tensor,
    states: Sequence[Tensor],
    weight: Tensor,
    bias: Tensor | None,
    projection: Tensor | None,
    batch_sizes: Shape,
    reverse: bool,
) -> list[Tensor]:
    outputs, direction = [], -1 if reverse else 1
    for from_input in gates.split(batch_sizes)[::direction]:
        active = len(from_input)
        everyone = active == batch_sizes[0]
        old = states if everyone else [state[:active] for state in states]
        new = _step(mode, from_input, linear(old[0], weight, bias), old)
        if projection is not None:
            new[0] = linear(new[0], projection)
        outputs.append(new[0])
        states = new if everyone else [cat([part, state[active:]]) for part, state in zip(new, states)]
    return [cat(outputs[::direction]), *states]


def _backward(
    grad: Sequence[Any],
    needs: Sequence[bool],
    gates: Tensor,
    hidden: Tensor,
    cell: Tensor | None,
    weight: Tensor,
    bias: Tensor | None,
    mode: str,
    batch_sizes: Shape,
    reverse: bool,
    result: Sequence[Tensor],
) -> Sequence[Tensor | None]:
    *grads, _ = grad
    if not fusable_backward(*grads):

        def used_results(gates: Tensor, hidden: Tensor, cell: Any, weight: Tensor, bias: Tensor | None) -> Tensor:
            states = [hidden] if cell is None else [hidden, cell]
            results = _twin(mode, gates, states, weight, bias, None, batch_sizes, reverse)
            return cat([each for each, seed in zip(results, grads) if seed is not None])

        seeds = cat([seed for seed in grads if seed is not None])
        return pull_back(used_results, seeds, needs[:5], gates, hidden, cell, weight, bias)
    memo = result[3]
    by_gates, by_hidden, by_cell, by_state_gates = _gradients(mode, *grads, memo, weight, batch_sizes, reverse)
    by_weight = by_state_gates.t() @ memo[:, -weight.shape[1] :] if needs[3] else None
    return by_gates, by_hidden, by_cell, by_weight, by_state_gates


_gradients = Fused("recurrence_backward", lambda xp, *arguments: _native.recur_backward(*arguments))
_fused = Fused(
    "recurrence",
    lambda xp, gates, hidden, cell, weight, bias, mode, batch_sizes, reverse, remember: _native.recur(
        mode, gates, hidden, cell, weight, bias, batch_sizes, reverse, remember
    ),
    backward=_backward,
)


def recur(
    mode: str,
    gates: Tensor,
    states: Sequence[Tensor],
    weight: Tensor,
    bias: Tensor | None,
    projection: Tensor | None,
    batch_sizes: Shape,
    reverse: bool,
) -> Sequence[Tensor]:
    """The output rows, then the last states. Backward may check that these are unchanged, so hand users copies."""
    if projection is not None or not gates._array.size or not fusable(gates, *states, weight, bias):
        return _twin(mode, gates, states, weight, bias, projection, batch_sizes, reverse)
    operands = (gates, states[0], states[1] if mode == "lstm" else None, weight, bias)
    return _fused(*operands, mode, batch_sizes, reverse, is_recording(current.state, operands))[: 1 + len(states)]
