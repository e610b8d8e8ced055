"""The losses of the top namespace, which name their reduction by number: 0 for none, 1 for mean and 2 for sum."""

from __future__ import annotations

from collections.abc import Sequence

from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import public
from rushlight._ops.losses import element_losses, margin_losses
from rushlight._ops.losses.ctc_loss import ctc_loss as named_ctc_loss
from rushlight._ops.losses.loss_reduction import numbered_reduction, reduced


@public(autocast="float32")
def binary_cross_entropy_with_logits(
    input: Tensor, target: Tensor, weight: Tensor | None = None, pos_weight: Tensor | None = None, reduction: int = 1
) -> Tensor:
    """See `nn.functional.binary_cross_entropy_with_logits`."""
    named = numbered_reduction("binary_cross_entropy_with_logits", reduction)
    return element_losses.binary_cross_entropy_with_logits(input, target, weight, None, None, named, pos_weight)


@public(autocast="float32")
def kl_div(input: Tensor, target: Tensor, reduction: int = 1, *, log_target: bool = False) -> Tensor:
    """See `nn.functional.kl_div`."""
    losses = element_losses.kl_div(input, target, reduction="none", log_target=log_target)
    return reduced(losses, numbered_reduction("kl_div", reduction))


@public(autocast="float32")
def poisson_nll_loss(input: Tensor, target: Tensor, log_input: bool, full: bool, eps: float, reduction: int) -> Tensor:
    """See `nn.functional.poisson_nll_loss`."""
    named = numbered_reduction("poisson_nll_loss", reduction)
    return element_losses.poisson_nll_loss(input, target, log_input, full, eps=eps, reduction=named)


@public(autocast="float32")
def margin_ranking_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0, reduction: int = 1
) -> Tensor:
    """See `nn.functional.margin_ranking_loss`."""
    named = numbered_reduction("margin_ranking_loss", reduction)
    return margin_losses.margin_ranking_loss(input1, input2, target, margin, reduction=named)


@public(autocast="float32")
def hinge_embedding_loss(input: Tensor, target: Tensor, margin: float = 1.0, reduction: int = 1) -> Tensor:
    """See `nn.functional.hinge_embedding_loss`."""
    named = numbered_reduction("hinge_embedding_loss", reduction)
    return margin_losses.hinge_embedding_loss(input, target, margin, reduction=named)


@public(autocast="float32")
def cosine_embedding_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0, reduction: int = 1
) -> Tensor:
    """See `nn.functional.cosine_embedding_loss`."""
    named = numbered_reduction("cosine_embedding_loss", reduction)
    return margin_losses.cosine_embedding_loss(input1, input2, target, margin, reduction=named)


@public(autocast="float32")
def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    reduction: int = 1,
) -> Tensor:
    """See `nn.functional.triplet_margin_loss`."""
    named = numbered_reduction("triplet_margin_loss", reduction)
    return margin_losses.triplet_margin_loss(anchor, positive, negative, margin, p, eps, swap, reduction=named)


@public(autocast="float32")
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Tensor | Sequence[int],
    target_lengths: Tensor | Sequence[int],
    blank: int = 0,
    reduction: int = 1,
    zero_infinity: bool = False,
) -> Tensor:
    """See `nn.functional.ctc_loss`."""
    named = numbered_reduction("ctc_loss", reduction)
    return named_ctc_loss(log_probs, targets, input_lengths, target_lengths, blank, named, zero_infinity)
