"""A softmax over many classes that spends little on the rare ones."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import rushlight as rl
from rushlight import Tensor
from rushlight.nn.common_types import DeviceLike, DTypeLike
from rushlight.nn.modules.container import ModuleList, Sequential
from rushlight.nn.modules.linear import Linear
from rushlight.nn.modules.module import Module


class _ASMoutput(NamedTuple):
    output: Tensor
    loss: Tensor


class AdaptiveLogSoftmaxWithLoss(Module):
    """A two-level softmax (Grave et al., 2017), for classes numbered from the most frequent down.

    The head scores the classes below `cutoffs[0]`, and one cluster for each later stretch of classes. Each cluster
    scores its own classes from a projection `div_value` times narrower than the one before.
    """

    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Sequence[int],
        div_value: float = 4.0,
        head_bias: bool = False,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__()
        self.cutoffs = [*cutoffs, n_classes]
        stretches = list(itertools.pairwise([0, *self.cutoffs]))
        if len(stretches) < 2 or not all(start < end == int(end) for start, end in stretches):
            raise ValueError(f"cutoffs must be one or more rising integers from 1 to {n_classes - 1}, not {cutoffs}.")
        self.in_features, self.n_classes, self.div_value, self.head_bias = in_features, n_classes, div_value, head_bias
        self.shortlist_size, self.n_clusters = self.cutoffs[0], len(stretches) - 1
        self.head_size = self.shortlist_size + self.n_clusters
        self.head = Linear(in_features, self.head_size, head_bias, device, dtype)
        self.tail = ModuleList()
        for rank, (start, end) in enumerate(stretches[1:], 1):
            sizes = (in_features, int(in_features // div_value**rank), end - start)
            self.tail.append(Sequential(*(Linear(*pair, False, device, dtype) for pair in itertools.pairwise(sizes))))

    def reset_parameters(self) -> None:
        """Draw new weights for the head and for every cluster."""
        for layer in (self.head, *itertools.chain.from_iterable(self.tail)):
            layer.reset_parameters()

    def forward(self, input_: Tensor, target_: Tensor) -> _ASMoutput:
        """Return the log-probability of each target, and minus their mean."""
        if target_.dim() > 1 or input_.dim() == 0 or input_.shape[:-1] != target_.shape:
            raise RuntimeError(
                f"AdaptiveLogSoftmaxWithLoss: input of shape {tuple(input_.shape)} and target of shape "
                f"{tuple(target_.shape)} must be ([batch,] features) and ([batch])."
            )
        input, target = input_.reshape(-1, input_.shape[-1]), target_.reshape(-1)
        if ((target < 0) | (target >= self.n_classes)).any():
            span = [target.min().item(), target.max().item()]
            raise RuntimeError(f"Target values should be in [0, {self.n_classes - 1}], but they span {span}.")
        head_class, within = target, input.new_zeros(len(target))
        for cluster, (start, end) in enumerate(itertools.pairwise(self.cutoffs)):
            members = (target >= start) & (target < end)
            if len(rows := members.nonzero()[:, 0]):
                head_class = head_class.masked_fill(members, self.shortlist_size + cluster)
                within = within.index_add(0, rows, _log_prob_of(self.tail[cluster](input[rows]), target[rows] - start))
        output = within + _log_prob_of(self.head(input), head_class)
        return _ASMoutput(output.view(target_.shape), -output.mean())

    def log_prob(self, input: Tensor) -> Tensor:
        """Return the log-probabilities of all classes."""
        frequent, *clusters = self.head(input).log_softmax(1).split([self.shortlist_size] + [1] * self.n_clusters, 1)
        return rl.cat([frequent, *(prior + tail(input).log_softmax(1) for prior, tail in zip(clusters, self.tail))], 1)

    def predict(self, input: Tensor) -> Tensor:
        """Return the most probable class of each row."""
        best = self.head(input).argmax(1)
        # No class is more probable than its cluster, so only rows that a cluster wins need the tails.
        if (rare := best >= self.shortlist_size).any():
            best[rare] = self.log_prob(input[rare]).argmax(1)
        return best


def _log_prob_of(scores: Tensor, classes: Tensor) -> Tensor:
    return scores.log_softmax(1).gather(1, classes[:, None])[:, 0]
