"""One recurrent layer in one direction: the native kernel, and its composite twin.

Rows are packed by time. Step `t` has `batch_sizes[t]` of them, one for each sequence that reaches it, longest first.
`gates` is the input's share of every gate, which needs no recurrence and comes from one product for all the steps.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rushlight._base.state import current
from rushlight._core.tensor import Tensor
from rushlight._dispatch.fused import Fused, pull_back, serves
from rushlight._dispatch.primitive import is_recording
from rushlight._memory.layout import Shape
from rushlight._ops.base.joining import cat
from rushlight._ops.products.matmul import linear

GATES = {"lstm": 4, "gru": 3, "rnn_tanh": 1, "rnn_relu": 1}
# How many vectors the kernel keeps for backward from each step.
_MEMOS = {"lstm": 7, "gru": 5, "rnn_tanh": 2, "rnn_relu": 2}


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
    mode: str, gates: Tensor, states: Sequence[Tensor], weights: Sequence[Any], batch_sizes: Shape, reverse: bool
) -> list[Tensor]:
    weight, bias, projection = weights
    return unrolled(mode, gates, states, lambda state: linear(state, weight, bias), batch_sizes, reverse, projection)


def unrolled(
    mode: str,
    gates: Tensor,
    states: Sequence[Tensor],
    recurrent: Callable[[Tensor], Tensor],
    batch_sizes: Shape,
    reverse: bool,
    projection: Tensor | None = None,
) -> list[Tensor]:
    """The outputs and the last states, step by step. `recurrent` gives the state's share of every gate."""
    outputs, direction = [], -1 if reverse else 1
    for from_input in gates.split(batch_sizes)[::direction]:
        active = len(from_input)
        everyone = active == batch_sizes[0]
        old = states if everyone else [state[:active] for state in states]
        new = _step(mode, from_input, recurrent(old[0]), old)
        if projection is not None:
            new[0] = linear(new[0], projection)
        outputs.append(new[0])
        states = new if everyone else [cat([part, state[active:]]) for part, state in zip(new, states)]
    return [cat(outputs[::direction]), *states]


def _backward(
    grad: Sequence[Any],
    needs: Sequence[bool],
    rows: Tensor,
    w_ih: Tensor,
    b_ih: Tensor | None,
    hidden: Tensor,
    cell: Tensor | None,
    w_hh: Tensor,
    b_hh: Tensor | None,
    mode: str,
    batch_sizes: Shape,
    reverse: bool,
    result: Sequence[Tensor],
) -> Sequence[Tensor | None]:
    *grads, _ = grad
    if current.state.grad_enabled or not serves(_gradients, result[3], *grads):

        def used_results(rows: Tensor, w_ih: Tensor, b_ih: Any, hidden: Tensor, cell: Any, *recurrent: Any) -> Tensor:
            states = [hidden] if cell is None else [hidden, cell]
            results = _twin(mode, linear(rows, w_ih, b_ih), states, (*recurrent, None), batch_sizes, reverse)
            return cat([each for each, seed in zip(results, grads) if seed is not None])

        seeds = cat([seed for seed in grads if seed is not None])
        return pull_back(used_results, seeds, needs[:7], rows, w_ih, b_ih, hidden, cell, w_hh, b_hh)
    memo = result[3]
    by_gates, by_hidden, by_cell, by_state_gates = _gradients(mode, *grads, memo, w_hh, batch_sizes, reverse)
    by_rows = by_gates @ w_ih if needs[0] else None
    by_w_ih = by_gates.t() @ rows if needs[1] else None
    by_w_hh = by_state_gates.t() @ memo[:, -w_hh.shape[1] :] if needs[5] else None
    return by_rows, by_w_ih, by_gates, by_hidden, by_cell, by_w_hh, by_state_gates


def _shapes(rows: Tensor, *others: Any) -> list[Any]:
    hidden, (mode, _, _, remember) = others[2], others[6:]
    width = hidden.shape[1]
    memo = (len(rows) * remember, _MEMOS[mode] * width)
    return [(shape, rows.dtype) for shape in ((len(rows), width), hidden.shape, hidden.shape, memo)]


def _gradient_shapes(mode: str, *others: Any) -> list[Any]:
    memo, weight, batch_sizes = others[3:6]
    gates, state = (len(memo), len(weight)), (batch_sizes[0], weight.shape[1])
    return [(shape, memo.dtype) for shape in (gates, state, state, gates)]


_gradients = Fused(
    "recurrence_backward",
    "mode *arguments",
    operands="by_output? by_hidden? by_cell? memo weight",
    shape=_gradient_shapes,
)
# The product with the input is inside, so that its result, four times an LSTM's output, is not kept for backward.
_fused = Fused(
    "recurrence",
    "rows w_ih b_ih hidden cell w_hh b_hh mode batch_sizes reverse remember",
    backward=_backward,
    operands="rows w_ih b_ih? hidden cell? w_hh b_hh?",
    shape=_shapes,
)


def recur(
    mode: str, rows: Tensor, states: Sequence[Tensor], weights: Sequence[Any], batch_sizes: Shape, reverse: bool
) -> Sequence[Tensor]:
    """The output rows, then the last states. Backward may check that these are unchanged, so hand users copies."""
    w_ih, w_hh, b_ih, b_hh, projection = weights
    operands = (rows, w_ih, b_ih, states[0], states[1] if mode == "lstm" else None, w_hh, b_hh)
    if projection is not None or not rows._numel or not states[0]._numel or not serves(_fused, *operands):
        return _twin(mode, linear(rows, w_ih, b_ih), states, (w_hh, b_hh, projection), batch_sizes, reverse)
    return _fused(*operands, mode, batch_sizes, reverse, is_recording(current.state, operands))[: 1 + len(states)]
