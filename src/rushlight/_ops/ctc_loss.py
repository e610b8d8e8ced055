"""Connectionist temporal classification (Graves and others, 2006).

A target of L labels has 2L + 1 states: its labels, with a blank before, between and after them. An alignment spends
each time step in one state, and moves on by at most one, or by two over a blank between labels that differ. All samples
and states advance together, so only time is a loop.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rushlight._arrays.layout import Array
from rushlight._core import dtypes
from rushlight._core.arguments import as_int, as_ints
from rushlight._core.public import FUNCTIONAL, public
from rushlight._core.tensor import Tensor
from rushlight._ops.loss_reduction import chosen_reduction, reduced
from rushlight._primitives import Primitive


def _state_labels(xp: Any, shape: Sequence[int], targets: Array, frames: Array, lengths: Array, blank: int) -> Array:
    """The class of each sample's states, padded with blanks. This is where the data are checked."""
    steps, batch, classes = shape
    if (frames < 0).any() or (frames > steps).any():
        raise RuntimeError(f"ctc_loss: input_lengths {frames.tolist()} must lie between 0 and the {steps} time steps.")
    fits = lengths.sum() == len(targets) if targets.ndim == 1 else (lengths <= targets.shape[1]).all()
    if (lengths < 0).any() or not fits:
        raise RuntimeError(f"ctc_loss: target_lengths {lengths.tolist()} do not fit targets of shape {targets.shape}.")
    used = xp.arange(lengths.max()) < lengths[:, None]
    labels = targets if targets.ndim == 1 else targets[:, : used.shape[1]][used]
    wrong = (labels < 0) | (labels >= classes)
    if wrong.any():
        raise RuntimeError(f"ctc_loss: target {labels[wrong][0]} is out of bounds for {classes} classes.")
    states = xp.full((batch, 2 * used.shape[1] + 1), blank)
    states[:, 1::2][used] = labels
    return states


def _arrivals(xp: Any, emissions: Array, states: Array) -> Array:
    """The log-probability of reaching each state at each time, before its own emission. Two empty states lead."""
    steps, batch, count = emissions.shape
    arrivals = xp.full((steps + 1, batch, count), -math.inf, emissions.dtype)
    arrivals[0, :, :2] = 0
    jumps = xp.full((batch, count), -math.inf, emissions.dtype)
    jumps[:, 3::2][states[:, 3::2] != states[:, 1:-2:2]] = 0
    current = xp.full((batch, count + 2), -math.inf, emissions.dtype)
    stay, step, lowest = current[:, 2:], current[:, 1:-1], xp.finfo(emissions.dtype).min
    for time in range(steps):
        xp.add(arrivals[time], emissions[time], out=stay)
        jump = current[:, :-2] + jumps
        top = xp.maximum(xp.maximum(stay, step), xp.maximum(jump, lowest))
        xp.add(xp.log(xp.exp(stay - top) + xp.exp(step - top) + xp.exp(jump - top)), top, out=arrivals[time + 1])
    return arrivals


def _emissions(xp: Any, log_probs: Array, states: Array) -> Array:
    return log_probs[:, xp.arange(len(states))[:, None], states]


def _forward(
    xp: Any, log_probs: Array, targets: Array, frames: Array, lengths: Array, blank: int, zero_infinity: bool
) -> Array:
    states = _state_labels(xp, log_probs.shape, targets, frames, lengths, blank)
    # An alignment ends in one of the two states from which the last blank is reached.
    losses = -_arrivals(xp, _emissions(xp, log_probs, states), states)[frames, xp.arange(len(states)), 2 * lengths]
    return xp.where(losses == math.inf, 0, losses) if zero_infinity else losses


def _gradient_array(
    xp: Any,
    grad: Array,
    log_probs: Array,
    targets: Array,
    frames: Array,
    lengths: Array,
    blank: int,
    zero_infinity: bool,
) -> Array:
    states = _state_labels(xp, log_probs.shape, targets, frames, lengths, blank)
    emissions, (steps, batch, classes) = _emissions(xp, log_probs, states), log_probs.shape
    samples = xp.arange(batch)[:, None]
    # The ways to finish are the ways to start when each sample's time and states are reversed.
    times, places = (
        frames[:, None] - 1 - xp.arange(steps)[:, None, None],
        2 * lengths[:, None] - xp.arange(states.shape[1]),
    )
    mirror = (xp.maximum(times, 0), samples, xp.maximum(places, 0))
    both = _arrivals(
        xp, xp.concatenate([emissions, emissions[mirror]], 1), xp.concatenate([states, states[mirror[1:]]])
    )
    likelihoods = both[frames[:, None], samples, 2 * lengths[:, None]]
    visits = xp.exp(both[:-1, :batch] + emissions + both[:-1, batch:][mirror] - likelihoods)
    cells = (xp.arange(steps)[:, None, None] * batch + samples) * classes + states
    emitted = xp.bincount(cells.ravel(), xp.where(places >= 0, visits, 0).ravel(), log_probs.size)
    # As in PyTorch, this is the gradient for the logits behind `log_probs`, which `log_softmax` passes on unchanged.
    slopes = xp.exp(log_probs) - emitted.reshape(log_probs.shape).astype(log_probs.dtype)
    impossible = likelihoods == -math.inf
    slopes = xp.where(impossible, math.nan, slopes * grad[:, None])
    return xp.where((times < 0) | (impossible & zero_infinity), 0, slopes)


def _no_second_derivative(grad: Tensor, needs: Sequence[bool]) -> Sequence[Tensor]:
    raise NotImplementedError("ctc_loss: the second derivative is not implemented. Detach the gradient.")


_gradient = Primitive(
    "ctc_loss_backward",
    forward=_gradient_array,
    backward=_no_second_derivative,
    shape=lambda grad, log_probs, *others: (log_probs.shape, log_probs.dtype),
)
_ctc = Primitive(
    "ctc_loss",
    forward=_forward,
    d_log_probs=lambda grad, log_probs, targets, frames, lengths, blank, zero_infinity: _gradient(
        grad, log_probs, targets, frames, lengths, blank, zero_infinity
    ),
    dtypes=dtypes.REAL_FLOATS,
    shape=lambda log_probs, *others: (log_probs.shape[1:2], log_probs.dtype),
)


def _as_lengths(name: str, given: Tensor | Sequence[int], log_probs: Tensor) -> Tensor:
    if not isinstance(given, Tensor):
        given = log_probs.new_tensor(as_ints("ctc_loss", name, given), dtype=dtypes.int64)
    if given.dtype not in dtypes.INTEGERS or given.numel() != log_probs.shape[1]:
        raise RuntimeError(
            f"ctc_loss: {name} must be an integer for each of the {log_probs.shape[1]} samples, but is "
            f"{given.dtype} of shape {tuple(given.shape)}."
        )
    return given.to(log_probs.device, dtypes.int64).flatten()


@public(into=FUNCTIONAL)
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor | Sequence[int],
    target_lengths: Tensor | Sequence[int],
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    """Return minus the log-probability of each target sequence, summed over all its alignments in time.

    Args:
        log_probs: The result of `log_softmax`, of shape `(time, batch, classes)` or `(time, classes)`.
        targets: Class indices: padded, as `(batch, length)`, or all in one vector.
        blank: The class that stands for no label.
        reduction: "mean" divides each loss by the length of its target first.
        zero_infinity: A target that cannot be aligned gives 0, and no gradient.
    """
    reduction, blank = chosen_reduction("ctc_loss", reduction), as_int("ctc_loss", "blank", blank)
    batched = log_probs[:, None] if log_probs.ndim == 2 else log_probs
    if batched.ndim != 3 or not batched.numel():
        raise RuntimeError(
            f"ctc_loss: log_probs has shape {tuple(log_probs.shape)}, but must be a nonempty (time, batch, classes)."
        )
    if not 0 <= blank < batched.shape[2]:
        raise RuntimeError(f"ctc_loss: blank is {blank}, but must be one of the {batched.shape[2]} classes.")
    if targets.ndim != 1 and (targets.ndim != 2 or len(targets) != batched.shape[1]):
        raise RuntimeError(
            f"ctc_loss: targets has shape {tuple(targets.shape)}, but must be a vector or ({batched.shape[1]}, length)."
        )
    frames = _as_lengths("input_lengths", input_lengths, batched)
    lengths = _as_lengths("target_lengths", target_lengths, batched)
    losses = _ctc(batched, targets.to(batched.device, dtypes.int64), frames, lengths, blank, bool(zero_infinity))
    if reduction == "mean":
        losses = losses / lengths.clamp(min=1)
    return reduced(losses if batched is log_probs else losses[0], reduction)
