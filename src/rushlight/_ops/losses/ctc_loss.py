"""Connectionist temporal classification. The kernel checks the targets and their lengths."""

from __future__ import annotations

from collections.abc import Sequence

from rushlight import _native
from rushlight._base import dtypes
from rushlight._core.arguments import as_int, as_ints
from rushlight._core.tensor import Tensor
from rushlight._dispatch import Primitive
from rushlight._dispatch.public import FUNCTIONAL, public
from rushlight._ops.losses.loss_reduction import chosen_reduction, reduced


def _no_second_derivative(grad: Tensor, needs: Sequence[bool]) -> Sequence[Tensor]:
    raise NotImplementedError("ctc_loss: the second derivative is not implemented. Detach the gradient.")


_gradient = Primitive(
    "ctc_loss_backward",
    forward=lambda xp, grad, *problem: _native.ctc(grad, *problem),
    backward=_no_second_derivative,
    shape=lambda grad, log_probs, *others: (log_probs.shape, log_probs.dtype),
    operands="grad log_probs targets input_lengths target_lengths",
)
_ctc = Primitive(
    "ctc_loss",
    forward=lambda xp, log_probs, *options: _native.ctc(None, log_probs, *options),
    backward=lambda grad, needs, log_probs, options: (_gradient(grad, log_probs, *options),),
    dtypes=dtypes.REAL_FLOATS,
    shape=lambda log_probs, *others: (log_probs.shape[1:2], log_probs.dtype),
    operands="log_probs targets input_lengths target_lengths",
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


@public(into=FUNCTIONAL, autocast="float32")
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
    if batched.ndim != 3:
        raise RuntimeError(
            f"ctc_loss: log_probs has shape {tuple(log_probs.shape)}, but must be (time, batch, classes)."
        )
    frames = _as_lengths("input_lengths", input_lengths, batched)
    lengths = _as_lengths("target_lengths", target_lengths, batched)
    losses = _ctc(batched, targets.to(batched.device, dtypes.int64), frames, lengths, blank, bool(zero_infinity))
    if reduction == "mean":
        losses = losses / lengths.clamp(min=1)
    return reduced(losses if batched is log_probs else losses[0], reduction)
