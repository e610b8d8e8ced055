import numpy as np

from op_cases import Case, T, given, index
from op_cases.activations import F

CHANCE = T(3, 4, low=0.05, high=0.95)
SIGNS = given([1.0, -1.0, -1.0], constant=True)
WEIGHTS = T(4, low=0.5, constant=True)
NO_SECOND = dict.fromkeys(("gradgrad", "jvp"), "as in PyTorch, the gradient of ctc_loss has no derivative")


def ctc(*args, **kwargs):
    def loss(lib, logits, targets):
        return lib.nn.functional.ctc_loss(logits.log_softmax(-1), lib.as_tensor(targets), *args, **kwargs)

    return loss


def for_reduction(reduction):
    def row(name, *args, **kwargs):
        return F(name, *args, reduction=reduction, **kwargs)

    return [
        *(row(f"{name}_loss", T(3, 4), T(3, 4)) for name in ("mse", "l1", "huber", "smooth_l1")),
        row("soft_margin_loss", T(4, 3), SIGNS),
        row("soft_margin_loss", T(5, 7), T(5, 7, make=np.sign, constant=True)),
        row("binary_cross_entropy", CHANCE, CHANCE),
        row("binary_cross_entropy_with_logits", T(3, 4), CHANCE),
        row("nll_loss", T(3, 4), index(3, below=4), WEIGHTS),
        row("cross_entropy", T(3, 4), given([2, 1, 3], "int64"), WEIGHTS, ignore_index=1, label_smoothing=0.2),
        row("cross_entropy", T(2, 4, 3), index(2, 3, below=4)),
        row("cross_entropy", T(3, 4), CHANCE, WEIGHTS, label_smoothing=0.1),
        row("multi_margin_loss", T(3, 4), index(3, below=4), 2, 0.5, WEIGHTS),
        Case(ctc([6, 4, 0], [3, 2, 0], reduction=reduction), T(6, 3, 4), [[1, 1, 2], [3, 2, 0], [0, 0, 0]]).without(
            **NO_SECOND
        ),
    ]


CASES = [
    *(case for reduction in ("none", "mean", "sum") for case in for_reduction(reduction)),
    F("mse_loss", T(3, 4), T(3, 4), weight=CHANCE).also("float16"),
    F("l1_loss", T(3), T(3)).only("complex128"),
    F("huber_loss", T(3, 4), T(3, 4), delta=0.5, weight=CHANCE),
    F("smooth_l1_loss", T(), T(), beta=3.0),
    F("binary_cross_entropy", CHANCE, CHANCE, WEIGHTS),
    F("binary_cross_entropy_with_logits", T(3, 4), CHANCE, WEIGHTS, pos_weight=WEIGHTS),
    F("cross_entropy", T(3, 4), index(3, below=4)).also("float16"),
    F("cross_entropy", T(4), index(below=4)),
    F("linear_cross_entropy", T(3, 2), T(4, 2), index(3, below=4), linear_bias=T(4)),
    F("multilabel_soft_margin_loss", T(3, 4), CHANCE, WEIGHTS),
    F("kl_div", T(3, 4), CHANCE, reduction="batchmean"),
    F("kl_div", T(3, 4), T(3, 4), reduction="sum", log_target=True),
    F("poisson_nll_loss", T(3, 4), T(3, 4, low=0.1, high=4), full=True),
    F("poisson_nll_loss", CHANCE, CHANCE, log_input=False),
    F("gaussian_nll_loss", T(3, 4), T(3, 4), T(3, low=0.5), full=True),
    F("margin_ranking_loss", T(3), T(3), SIGNS, 0.5),
    F("hinge_embedding_loss", T(3), SIGNS),
    F("cosine_embedding_loss", T(3, 4), T(3, 4), SIGNS, -0.5),
    F("triplet_margin_loss", T(3, 4), T(3, 4), T(3, 4), 2.0, 3, swap=True),
    F("triplet_margin_with_distance_loss", T(3, 4), T(3, 4), T(3, 4)),
    F("multilabel_margin_loss", T(2, 4), given([[3, 0, -1, 1], [-1, 2, 2, 2]], "int64")),
    Case(ctc([5, 2], [2, 2], blank=3, zero_infinity=True), T(5, 2, 4), [0, 1, 2, 2]).without(**NO_SECOND),
    Case("kl_div", T(3, 4), CHANCE, 2),
    Case("binary_cross_entropy_with_logits", T(3, 4), CHANCE, None, WEIGHTS, 0),
    Case("poisson_nll_loss", T(3, 4), CHANCE, True, False, 1e-8, 1),
    Case("margin_ranking_loss", T(3), T(3), SIGNS, 0.5, 0),
    Case("hinge_embedding_loss", T(3), SIGNS, 2.0, 2),
    Case("cosine_embedding_loss", T(3, 4), T(3, 4), SIGNS, -0.5, 0),
    Case("triplet_margin_loss", T(3, 4), T(3, 4), T(3, 4), 2.0, 1, reduction=2),
]
