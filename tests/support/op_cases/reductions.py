import numpy as np

from op_cases import Case, D, T, given

INF = float("inf")
WIDE = ("complex128", "float16")
ZEROS = [[2.0, 0.0, 3.0, 1.5], [0.0, 2.0, 0.0, 4.0], [1.0, 2.0, 3.0, 0.0]]


def holed(*shape):
    return T(*shape, make=lambda x: np.where(np.arange(x.size).reshape(x.shape) % 3 == 1, np.nan, x))


def rising(size):
    return T(size, low=0.5, high=1.5, make=np.cumsum)


MOMENTS = [
    *(Case(name, T(3, 4, 2), 1).also(*WIDE) for name in ("var", "std", "var_mean", "std_mean")),
    Case("var", T(3, 4, 2), (0, 2), correction=0.5, keepdim=True),
    Case("std", T(3, 4), False),
    Case("var", T(), correction=0),
    Case("var", T(0, 3), 1),
    Case("cov", T(3, 5)).also("complex128", "int64"),
    Case("cov", T(2, 4), correction=2, fweights=given([1, 3, 2, 2], "int64"), aweights=T(4, low=0.5)),
    Case("corrcoef", T(3, 5)).without(gradgrad="the diagonal lies on the clamp", strides="a transpose in PyTorch"),
]

NORMS = [
    *(Case("linalg.vector_norm", T(3, 4), p, 1).also(*WIDE) for p in (2, 1, 3, 0.5, -1, INF, -INF)),
    Case("linalg.vector_norm", T(3, 4), 0).without(grad="PyTorch gives none, in place of zeros"),
    Case("linalg.vector_norm", T(2, 3, 4), dim=(0, 2), keepdim=True).also("complex128"),
    Case("linalg.vector_norm", T(3), dtype=D("float64")),
    Case("norm", T(2, 3)).also("complex128"),
    Case("norm", T(), 3),
    Case("Tensor.norm", T(2, 0), 2, 1),
    Case("dist", T(2, 3), T(3), 3),
    Case("renorm", T(4, 3), 2, 0, 1.8).also("complex128"),
    Case("norm_except_dim", T(2, 3, 2), 2, 1),
]

SUMS = [
    Case("logsumexp", T(3, 4, 2), (0, 2)).also(*WIDE, "int64"),
    Case("special.logsumexp", T(3, 4), 0, True),
    Case("logsumexp", T(), 0),
    Case("nansum", holed(3, 4), 1).also("float16"),
    Case("nanmean", holed(3, 4), 0, True).also("float16"),
    Case("prod", T(2, 3, 2)).also(*WIDE, "int64"),
    Case("prod", given(ZEROS), 1),
    Case("prod", T(2, 0), 1, True),
    Case("hash_tensor", T(3, 4), 1).also("int32", "bool", "float16"),
    Case("argmin", T(3, 4), keepdim=True).also("int64"),
    Case("aminmax", T(3, 4), dim=1).also("int64", "bool"),
]

SCANS = [
    *(Case(name, T(3, 4, 2), 1).also(*WIDE, "int64") for name in ("cumsum", "cumprod")),
    *(Case(name, T(), 0) for name in ("cumsum", "cumprod", "logcumsumexp", "cummax")),
    *(Case(name, T(0, 2), 0) for name in ("cumsum", "cumprod", "logcumsumexp")),
    *(Case(name, T(5, 2), 0).also("int64", "bool", "float16") for name in ("cummax", "cummin")),
    Case("cumprod", given(ZEROS), -1),
    Case("logcumsumexp", T(2, 4), 1).also(*WIDE),
]

ORDER = [
    Case("median", T(3, 4)).also("int64"),
    Case("median", T(7, 3), 0).also("int64"),
    Case("nanmedian", holed(3, 5), 1, True),
    Case("nanmedian", holed(8)),
    Case("quantile", T(3, 5), T(2, low=0.1, high=0.9), 1).without(strides="a transpose in PyTorch"),
    *(Case("quantile", T(3, 4), 0.4, interpolation=way) for way in ("lower", "higher", "midpoint", "nearest")),
    Case("nanquantile", holed(5, 2), 0.3, 0, True),
]

CALCULUS = [
    Case("diff", T(3, 4), 2, 1, T(3, 1), T(3, 2)).also("complex128", "int64", "bool"),
    Case("gradient", T(3, 4), spacing=[0.5, 2.0]).also("complex128", "int64"),
    Case("gradient", T(2, 4), dim=1, edge_order=2),
    *(Case("gradient", T(4, 2), spacing=[rising(4)], dim=[0], edge_order=order) for order in (1, 2)),
    Case("trapezoid", T(4, 2), rising(4), dim=0).also("int64"),
    Case("trapz", T(2, 4), dx=0.5).also("complex128"),
    Case("cumulative_trapezoid", T(2, 4), T(1, 4)),
]

CASES = MOMENTS + NORMS + SUMS + SCANS + ORDER + CALCULUS
