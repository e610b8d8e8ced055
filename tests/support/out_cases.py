"""The rows of the op table whose op takes `out=`, and more for those that it has no plain row for."""

import functools

import numpy as np
import pytest
from op_cases import Case, D, T, all_cases, given

import rushlight as rl

DEFINITE = T(3, 3, make=lambda x: x @ x.conj().T + 3 * np.eye(3))
FACTOR = T(3, 3, low=1.0, make=np.tril)
PIVOTS = given([1, 2, 3], "int32")
CHANCES = T(3, 6, low=0.1, high=0.9)
BESSELS = "bessel_j0 bessel_j1 bessel_y0 bessel_y1 modified_bessel_k0 modified_bessel_k1 scaled_modified_bessel_k0"

EXTRA = [
    *(
        Case(f"nn.functional.{name}", T(2, 3))
        for name in ("gelu", "hardshrink", "logsigmoid", "softplus", "softshrink")
    ),
    *(Case(f"special.{name}", T(2, 3, low=0.5)) for name in (*BESSELS.split(), "scaled_modified_bessel_k1", "airy_ai")),
    *(Case(f"linalg.{name}", DEFINITE) for name in ("cholesky", "cholesky_ex", "eigvalsh", "ldl_factor_ex")),
    *(Case(f"linalg.{name}", T(2, 2, make=lambda _: np.diag([3, 2]))) for name in ("eig", "eigh", "eigvals", "svd")),
    *(Case(name, (3, 6)) for name in ("ones", "rand", "randn")),
    Case("threshold", T(2, 3), 0.5, 1),
    Case("true_divide", T(2, 3), T(3, low=1.0)),
    Case("hash_tensor", T(2, 3), 1),
    Case("cholesky", DEFINITE),
    Case("cholesky_inverse", FACTOR),
    Case("cholesky_solve", T(3, 2), FACTOR),
    Case("linalg.ldl_factor", DEFINITE),
    Case("linalg.ldl_solve", FACTOR, PIVOTS, T(3, 2)),
    Case("linalg.lu_solve", DEFINITE, PIVOTS, T(3, 2)),
    Case("svd", T(2, 2, make=lambda _: np.diag([3, 2]))),
    Case("kron", T(2, 3), T(2, 2)),
    Case("nn.functional.normalize", T(2, 3)),
    Case("nn.functional.avg_pool2d", T(1, 2, 4, 4), 2),
    Case("nn.functional.avg_pool3d", T(1, 2, 4, 4, 4), 2),
    Case("nn.functional.linear", T(2, 3), T(4, 3)),
    Case("nn.functional.linear", T(2, 3), T(4, 3), T(4)),
    Case("view_as_complex_copy", T(3, 2)),
    Case("max", T(2, 3), T(3)),
    Case("max", T(2, 3)),
    Case("min", T(2, 3), T(3)),
    Case("sum", T(2, 3), 0, dtype=D("float64")),
    Case("mean", T(2, 3), 0, dtype=D("float64")),
    Case("cumsum", T(2, 3), 0, dtype=D("float64")),
    Case("range", 1, 6),
    Case("randint", 9, (3, 6)),
    Case("randperm", 6),
    Case("bernoulli", CHANCES),
    Case("multinomial", CHANCES, 2),
    Case("normal", CHANCES, 2.0),
    Case("normal", 1.0, 2.0, (3, 6)),
]


def takes_out(case):
    if callable(case.op) or case.op.startswith("Tensor."):
        return False
    form = getattr(functools.reduce(getattr, case.op.split("."), rl), "form", None)
    if form is None:
        return False
    code = form.definition.__code__
    return bool(form.adds_out) or "out" in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def out_cases():
    rows = all_cases() + [pytest.param(case, id=f"extra/{case}") for case in EXTRA]
    return [row for row in rows if takes_out(row.values[0])]


def call(lib, case, dtype, outs=None):
    """The case's results with the generator seeded, by way of `outs` if given."""
    if outs is not None:
        case = Case(case.op, *case.args, **case.kwargs, out=outs[0] if len(outs) == 1 else tuple(outs))
    lib.manual_seed(0)
    results = case.run(lib, [lib.tensor(array) for array in case.arrays(dtype)])
    return results if outs is None else outs


def window(lib, shape, dtype):
    """A view with a gap after each element and a margin on every side, in a tensor of ones."""
    return lib.ones((*[size + 2 for size in shape], 2), dtype=dtype)[(*[slice(1, -1)] * len(shape), 1)]
