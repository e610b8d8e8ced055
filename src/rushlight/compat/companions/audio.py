"""torchaudio's operators: recursive filters, forced alignment and the transducer's loss."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

import rushlight as rl
from rushlight import Tensor
from rushlight.nn import functional as F

__all__ = ["_lfilter_core_loop", "_overdrive_core_loop", "forced_align", "rnnt_loss_forward"]

Written: TypeAlias = Tensor
_BLOCK = 128


def _feed_back(signal: Tensor, feedback: Tensor, past: Tensor) -> Tensor:
    """`y[n] = signal[n] - feedback @ y[n - order : n]` for each clip and channel, where `past` comes before `y`.

    A block of `y` is linear in that of the signal and the outputs before it, so one product gives a whole block.
    """
    order, size = feedback.shape[1], min(_BLOCK, signal.shape[-1])
    response = rl.eye(order + size, dtype=rl.float64, device=signal.device).repeat(len(feedback), 1, 1)
    for step in range(size):
        response[..., order + step] -= (response[..., step : order + step] @ feedback.double()[..., None])[..., 0]
    result = rl.cat([past, signal], -1).double().transpose(0, 1).contiguous()
    # In a product, what is not finite would also spoil the samples before it.
    spoiled = (~result.isfinite()).cumsum(-1) > 0
    result.masked_fill_(spoiled, 0)
    for start in range(0, signal.shape[-1], _BLOCK):
        block = result[..., start : start + order + size]
        block[..., order:] = block @ response[:, : block.shape[-1], order : block.shape[-1]]
    return result.masked_fill_(spoiled, rl.nan).transpose(0, 1)[..., order:]


def _lfilter_core_loop(input_signal_windows: Tensor, a_coeff_flipped: Tensor, padded_output_waveform: Written) -> None:
    order, output = a_coeff_flipped.shape[1] - 1, padded_output_waveform
    output[..., order:] = _feed_back(input_signal_windows, a_coeff_flipped[:, :order], output[..., :order])


def _overdrive_core_loop(
    waveform: Tensor, temp: Tensor, last_in: Tensor, last_out: Tensor, output_waveform: Written
) -> None:
    changes = temp.diff(prepend=last_in.reshape(-1, 1))
    without_offset = _feed_back(changes[:, None], temp.new_tensor([[-0.995]]), last_out.reshape(-1, 1, 1))
    output_waveform.copy_(waveform * 0.5 + without_offset[:, 0] * 0.75)


def forced_align(
    log_probs: Tensor, targets: Tensor, input_lengths: Tensor, target_lengths: Tensor, blank: int
) -> tuple[Tensor, Tensor]:
    """The likeliest labels for the frames that CTC collapses to the targets."""
    shapes = tuple(log_probs.shape), tuple(targets.shape)
    lengths = input_lengths.tolist(), target_lengths.tolist()
    if (log_probs.ndim, targets.ndim) != (3, 2) or [[1, *each] for each in lengths] != [[*s[:2]] for s in shapes]:
        raise RuntimeError(
            f"forced_align: needs shapes (1, T, C) and (1, L) and the lengths [T] and [L], not {shapes} and {lengths}."
        )
    if not 0 <= blank < log_probs.shape[2]:
        raise RuntimeError(f"forced_align: blank must be within [0, {log_probs.shape[2]}), but is {blank}.")
    frames, wanted = (
        log_probs[0].to(rl.promote_types(log_probs.dtype, rl.float32)).numpy(force=True),
        targets[0].tolist(),
    )
    if len(frames) < (needed := len(wanted) + int((np.diff(wanted) == 0).sum())):
        raise RuntimeError(f"forced_align: targets length is too long for CTC: {len(frames)} frames, not {needed}.")
    labels = np.full(2 * len(wanted) + 1, blank)
    labels[1::2] = wanted
    may_skip = np.r_[False, False, labels[2:] != labels[:-2]]
    # Two impossible states come first, so that every state has two before it.
    best = np.full(len(labels) + 2, -np.inf, frames.dtype)
    best[2:4] = frames[0, labels[:2]]
    moves = np.zeros((len(frames), len(labels)), np.int8)
    for time in range(1, len(frames)):
        ways = np.stack([best[2:], best[1:-1], np.where(may_skip, best[:-2], -np.inf)])
        moves[time], best[2:] = ways.argmax(0), ways.max(0) + frames[time, labels]
    state, path = len(labels) - (1 if best[-1] > best[-2] else 2), []
    for move in moves[::-1]:
        path.append(int(labels[state]))
        state -= int(move[state])
    return targets.new_tensor([path[::-1]]), log_probs.clone()


def rnnt_loss_forward(
    logits: Tensor,
    targets: Tensor,
    logit_lengths: Tensor,
    target_lengths: Tensor,
    blank: int,
    clamp: float,
    fused_log_softmax: bool,
) -> tuple[Tensor, Tensor]:
    """Each clip's loss, and its gradient."""
    longest = len(targets), int(logit_lengths.max()), int(target_lengths.max()) + 1
    if logits.ndim != 4 or logits.shape[:3] != longest or targets.shape != (longest[0], longest[2] - 1):
        raise RuntimeError(
            f"rnnt_loss: these lengths need logits of shape {longest} and then the classes, and targets one shorter, "
            f"but got {tuple(logits.shape)} and {tuple(targets.shape)}."
        )
    if not 0 <= blank < logits.shape[3] or logit_lengths.min() < 1 or target_lengths.min() < 0:
        raise RuntimeError(f"rnnt_loss: needs a frame in each clip, and blank={blank} within [0, {logits.shape[3]}).")
    logits, costs = logits.detach(), []
    gradient = rl.zeros_like(logits)
    for clip, (frames, length) in enumerate(zip(logit_lengths.tolist(), target_lengths.tolist())):
        leaf = logits[clip, :frames, : length + 1].detach().requires_grad_()
        with rl.enable_grad():
            scores = leaf.log_softmax(-1) if fused_log_softmax else leaf
            emits = scores[:, rl.arange(length, device=leaf.device), targets[clip, :length].long()].double()
            # Within a frame, a path emits a run of targets, whose score is a difference of these sums.
            runs, waits = F.pad(emits.cumsum(1), (1, 0)).unbind(), scores[..., blank].double().unbind()
            reached = runs[0]
            for run, wait in zip(runs[1:], waits):
                reached = run + (reached + wait - run).logcumsumexp(0)
            costs.append(-(reached[-1] + waits[-1][-1]))
        (gradient[clip, :frames, : length + 1],) = rl.autograd.grad(costs[-1], leaf)
    return rl.stack(costs).detach().to(logits.dtype), gradient.clamp(-clamp, clamp) if clamp > 0 else gradient
