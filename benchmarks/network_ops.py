"""Time activations, losses, norms, attention and distances beside PyTorch.

python benchmarks/network_ops.py [--only REGEX] [--threads N] [--cpu-time]
"""

import warnings
from functools import cache
from types import ModuleType

import numpy as np
from timing import Jobs, compare, passes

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


@cache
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


def jobs(lib: ModuleType, call: str) -> Jobs:
    yield from passes("100", call, operands(lib, large=False))
    yield from passes("1,000,000", call, operands(lib, large=True))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    compare(__doc__, CALLS, jobs)
