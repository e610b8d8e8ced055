"""Time activations, losses, norms, attention and distances beside PyTorch.

    python benchmarks/network_ops.py [REGEX]

Each figure is PyTorch's time over ours, so above 1 is faster. It compares the best of several alternating rounds.
"""

import re
import sys
import time
import warnings
from collections.abc import Callable
from types import ModuleType

import numpy as np
import torch

import rushlight

# Expressions over `x` and `y` (matrices), `chance` (in (0, 1)), `labels`, `signs`, `row`, `images` and `heads`.
CALLS = [
    *(
        f"F.{name}(x)"
        for name in ["leaky_relu", "elu", "selu", "gelu", "silu", "mish", "softplus", "logsigmoid", "glu"]
    ),
    *(f"F.{name}(x)" for name in ["relu6", "hardswish", "hardsigmoid", "softshrink", "softsign", "tanhshrink"]),
    "F.gelu(x, approximate='tanh')",
    "F.prelu(x, row)",
    "F.softmax(x, -1)",
    "F.softmax(x, 0)",
    "F.log_softmax(x, -1)",
    "F.cross_entropy(x, labels)",
    "F.cross_entropy(x, chance)",
    "F.nll_loss(x, labels)",
    *(f"F.{name}_loss(x, y)" for name in ["mse", "l1", "smooth_l1", "huber", "soft_margin", "poisson_nll"]),
    "F.binary_cross_entropy(x.sigmoid(), chance)",
    "F.binary_cross_entropy_with_logits(x, chance)",
    "F.binary_cross_entropy_with_logits(x, chance, pos_weight=chance)",
    "F.kl_div(x, chance, reduction='batchmean')",
    "F.gaussian_nll_loss(x, y, chance)",
    "F.margin_ranking_loss(x, y, chance)",
    "F.cosine_embedding_loss(x, y, signs)",
    "F.triplet_margin_loss(x, y, chance)",
    "F.multi_margin_loss(x, labels)",
    "F.ctc_loss(sequences, transcripts, frames, lengths)",
    "F.layer_norm(x, row.shape, row, row)",
    "F.rms_norm(x, row.shape, row)",
    "F.batch_norm(x, means, variances, row, row, True)",
    "F.batch_norm(images, means, variances, row, row, True)",
    "F.batch_norm(images, means, variances, row, row)",
    "F.group_norm(images, 2, row, row)",
    "F.instance_norm(images, weight=row, bias=row)",
    "F.local_response_norm(images, 5)",
    "F.normalize(x)",
    "F.cosine_similarity(x, y)",
    "F.pairwise_distance(x, y)",
    "F.pdist(points)",
    "lib.cdist(points, points)",
    "lib.cdist(points, points, 1)",
    "F.scaled_dot_product_attention(heads, heads, heads)",
    "F.scaled_dot_product_attention(heads, heads, heads, is_causal=True)",
]


def operands(lib: ModuleType, large: bool) -> dict[str, object]:
    """Return the names that `CALLS` use, with about 100 or 1,000,000 elements in each main operand."""
    rng, side = np.random.default_rng(0), 1000 if large else 10
    steps, batch, length = (200, 50, 40) if large else (5, 2, 2)

    def normal(*shape: int) -> object:
        return lib.tensor(rng.standard_normal(shape, np.float32), requires_grad=True)

    return {
        "lib": lib,
        "F": lib.nn.functional,
        "x": normal(side, side),
        "y": normal(side, side).detach(),
        "chance": lib.tensor(rng.uniform(0.1, 0.9, (side, side)).astype(np.float32)),
        "labels": lib.tensor(rng.integers(0, side, side)),
        "signs": lib.tensor(rng.choice([-1, 1], side)),
        "row": normal(side),
        "means": lib.zeros(side),
        "variances": lib.ones(side),
        "images": normal(10, side, 10, 10) if large else normal(2, side, 5, 1),
        "points": normal(side, 10),
        "heads": normal(8, 8, 256, 64) if large else normal(1, 2, 5, 10),
        "sequences": normal(steps, batch, 100 if large else 10),
        "transcripts": lib.tensor(rng.integers(1, 10, (batch, length))),
        "frames": lib.full((batch,), steps),
        "lengths": lib.full((batch,), length),
    }


def jobs(call: str, names: dict[str, object]) -> list[Callable[[], object]]:
    """Return the forward pass alone, and with the backward pass."""
    forward = eval(f"lambda: {call}", names)
    leaves = [each for each in map(names.get, forward.__code__.co_names) if getattr(each, "requires_grad", False)]
    seed = names["lib"].ones_like(forward())

    def both() -> None:
        forward().backward(seed)
        for leaf in leaves:
            leaf.grad = None

    return [forward, both]


def seconds(job: Callable[[], object], repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        job()
    return (time.perf_counter() - start) / repeats


def main() -> None:
    warnings.simplefilter("ignore")
    names = {large: [operands(lib, large) for lib in (torch, rushlight)] for large in (False, True)}
    print(f"{'':68}{'100 elements':>18}{'1,000,000':>18}\n{'':68}" + f"{'forward':>9}{'both':>9}" * 2)
    for call in filter(re.compile(sys.argv[1] if len(sys.argv) > 1 else "").search, CALLS):
        ratios = []
        for large, sides in names.items():
            for pair in zip(*(jobs(call, side) for side in sides)):
                rounds = [[seconds(job, 1 if large else 20) for job in pair] for _ in range(5 if large else 15)]
                theirs, ours = np.min(rounds, 0)
                ratios.append(theirs / ours)
        print(f"{call:68}" + "".join(f"{ratio:9.2f}" for ratio in ratios), flush=True)


if __name__ == "__main__":
    main()
