# Written by scripts/write_stubs.py.
# mypy: disable-error-code="override, misc"

from typing import Any

__all__ = [
    "aminmax",
    "cummax",
    "cummin",
    "frexp",
    "geqrf",
    "histogram",
    "histogramdd",
    "kthvalue",
    "linalg_cholesky_ex",
    "linalg_eig",
    "linalg_eigh",
    "linalg_inv_ex",
    "linalg_ldl_factor",
    "linalg_ldl_factor_ex",
    "linalg_lstsq",
    "linalg_lu",
    "linalg_lu_factor",
    "linalg_lu_factor_ex",
    "linalg_qr",
    "linalg_slogdet",
    "linalg_solve_ex",
    "linalg_svd",
    "lu_unpack",
    "max",
    "median",
    "min",
    "mode",
    "nanmedian",
    "qr",
    "slogdet",
    "sort",
    "svd",
    "topk",
    "triangular_solve",
]

aminmax: Any
cummax: Any
cummin: Any
frexp: Any
geqrf: Any
histogram: Any
histogramdd: Any
kthvalue: Any
linalg_cholesky_ex: Any
linalg_eig: Any
linalg_eigh: Any
linalg_inv_ex: Any
linalg_ldl_factor: Any
linalg_ldl_factor_ex: Any
linalg_lstsq: Any
linalg_lu: Any
linalg_lu_factor: Any
linalg_lu_factor_ex: Any
linalg_qr: Any
linalg_slogdet: Any
linalg_solve_ex: Any
linalg_svd: Any
lu_unpack: Any
max: Any
median: Any
min: Any
mode: Any
nanmedian: Any
qr: Any
slogdet: Any
sort: Any
svd: Any
topk: Any
triangular_solve: Any
