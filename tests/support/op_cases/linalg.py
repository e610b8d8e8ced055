import numpy as np

from op_cases import Case, T, given

INF = float("inf")


def row(op, *args, **kwargs):
    return Case(op, *args, **kwargs).also("complex128").loosely(5).without(strides="PyTorch's are column-major")


def regular(*shape):
    """Well conditioned, with its large elements off the diagonal so that elimination has to swap rows."""
    return T(*shape, low=-1, high=1, make=lambda x: x + 4 * np.eye(*shape[-2:])[::-1])


def dominant(*shape):
    return T(*shape, low=-1, high=1, make=lambda x: x + 4 * np.eye(*shape[-2:]))


def on_hermitian(name, **options):
    """These ops read one triangle, so their derivatives hold only along Hermitian directions."""

    def op(lib, x):
        function = getattr(lib.linalg, name) if name != "older_cholesky" else lib.cholesky
        return function(x @ x.mH, **options)

    return op


# Singular vectors and eigenvectors are compared in forms that their signs and phases leave unchanged.


def svd_parts(lib, x, full):
    u, values, vh = lib.linalg.svd(x, full)
    rank = values.shape[-1]
    return values, u[..., :rank] @ vh[..., :rank, :], u[..., :rank].abs(), vh[..., :rank, :].abs()


def older_svd_parts(lib, x):
    u, values, v = lib.svd(x)
    return values, u @ v.mH


def eigh_parts(lib, x):
    values, vectors = lib.linalg.eigh(x + x.mH, "U")
    return values, vectors.abs()


def eig_parts(lib, x):
    values, vectors = lib.linalg.eig(x)
    return values.exp().sum(-1), (vectors.abs() * values.abs().unsqueeze(-2)).sum(-1)


def leading_eigenvalues(lib, x, y):
    return lib.lobpcg(x @ x.mT, 2, y @ y.mT)[0]


def low_rank_pinv(lib, left, right):
    return lib.linalg.pinv(left @ right, rtol=1e-4)


def solve_by_lu(lib, matrices, sides, **options):
    return lib.linalg.lu_solve(*lib.linalg.lu_factor(matrices), sides, **options)


def solve_by_ldl(lib, x, sides):
    return lib.linalg.ldl_solve(*lib.linalg.ldl_factor(x + x.mH, hermitian=True), sides, hermitian=True)


NO_DERIVATIVE = {"grad": "PyTorch has none either"}
SHAPES = [(2, 3, 3), (4, 2), (2, 4)]

TRIANGLES = [
    row("linalg.solve_triangular", dominant(2, 3, 3), T(3, 2), upper=True),
    row("linalg.solve_triangular", dominant(3, 3), T(2, 1, 3), upper=False, left=False, unitriangular=True),
    row("triangular_solve", T(3, 2), dominant(3, 3), False, True),
    row(on_hermitian("cholesky"), regular(2, 3, 3)),
    row(on_hermitian("cholesky_ex", upper=True), regular(3, 3)),
    row(on_hermitian("older_cholesky"), regular(0, 0)),
    row(lambda lib, sides, x: lib.cholesky_solve(sides, x.tril()), T(2, 3, 2), dominant(3, 3)),
    row(lambda lib, x: lib.cholesky_inverse(lib.linalg.cholesky(x @ x.mH, upper=True), True), regular(2, 3, 3)),
]

ELIMINATION = [
    *(row(f"linalg.{name}", regular(*shape)) for name in ("lu", "lu_factor") for shape in SHAPES),
    *(row(f"linalg.{name}", regular(2, 3, 3)) for name in ("lu_factor_ex", "inv", "inv_ex", "det", "slogdet")),
    *(row(name, dominant(3, 3)) for name in ("lu", "inverse", "det", "slogdet", "logdet")),
    *(row(f"linalg.{name}", T(2, 0, 0)) for name in ("inv", "det")),
    row(solve_by_lu, regular(3, 3), T(2, 3, 2)),
    row(solve_by_lu, regular(2, 3, 3), T(2, 3), left=False),
    row("lu_solve", T(3, 2), dominant(3, 3), given([3, 3, 3], "int32")),
    row("lu_unpack", T(3, 2), given([2, 3], "int32")),
    row("linalg.solve", regular(2, 3, 3), T(2, 3)),
    row("linalg.solve", regular(3, 3), T(2, 3, 2)),
    row("linalg.solve_ex", regular(2, 3, 3), T(1, 3), left=False),
    row("linalg.tensorinv", T(2, 2, 4, make=lambda x: x + 5 * np.eye(4).reshape(2, 2, 4))),
    row("linalg.tensorsolve", T(4, 2, 2, make=lambda x: x + 5 * np.eye(4).reshape(4, 2, 2)), T(2, 2), (0,)),
    row(solve_by_ldl, regular(2, 3, 3), T(3, 2)).without(**NO_DERIVATIVE),
    row("linalg.ldl_factor_ex", regular(3, 3)).without(**NO_DERIVATIVE),
]

REFLECTIONS = [
    *(row("linalg.qr", regular(*shape)) for shape in SHAPES),
    row("qr", regular(4, 2), False).without(**NO_DERIVATIVE),
    row("geqrf", regular(2, 4, 3)).without(**NO_DERIVATIVE),
    row("linalg.householder_product", T(2, 4, 3, low=-1, high=1), T(2, 2, low=0.1, high=0.3)),
    row("orgqr", T(3, 2, low=-1, high=1), T(2, low=0.1, high=0.3)),
    row("ormqr", T(4, 2, low=-1, high=1), T(2, low=0.1, high=0.3), T(4, 3), True, True),
    row("ormqr", T(4, 2, low=-1, high=1), T(2, low=0.1, high=0.3), T(3, 4), False, True),
]

SPECTRA = [
    *(row(svd_parts, T(*shape), shape[0] == 4) for shape in SHAPES),
    row(older_svd_parts, T(3, 2)),
    row(leading_eigenvalues, T(7, 7), dominant(7, 7)).only("float64").loosely(1e3).without(grad="PyTorch iterates"),
    row("linalg.svdvals", T(2, 3, 2)),
    row(eigh_parts, T(2, 3, 3)),
    row(on_hermitian("eigvalsh"), T(3, 3)),
    row(eig_parts, T(2, 3, 3)),
    row(lambda lib, x: lib.linalg.eigvals(x).exp().sum(), T(3, 3)),
    *(row("linalg.pinv", regular(*shape)) for shape in SHAPES),
    row(on_hermitian("pinv", hermitian=True), regular(3, 3)),
    row(low_rank_pinv, regular(4, 2), regular(2, 3)),
    row("pinverse", regular(3, 2)),
    row("linalg.matrix_rank", T(2, 4, 3), atol=1.5),
    row("linalg.lstsq", regular(2, 4, 2), T(2, 4), driver="gels"),
    row("linalg.lstsq", regular(2, 4), T(2, 3), driver="gels"),
    row(lambda lib, x, y: lib.linalg.lstsq(x, y)[:3], regular(1, 4, 2), T(2, 4, 3)),
    row(lambda lib, x, y: lib.linalg.lstsq(x, y, driver="gelsd")[:2], regular(4, 2), T(4, 3)).without(
        vmap="the shape of the residuals depends on the rank", meta="the same"
    ),
    row(lambda lib, x: lib.svd_lowrank(x, 2)[1], regular(4, 2)).without(vmap="it draws random numbers"),
    row(lambda lib, x: lib.pca_lowrank(x, 2)[1], regular(4, 2)).only("float64").without(vmap="it draws random numbers"),
]

FUNCTIONS = [
    *(row("linalg.matrix_power", regular(2, 3, 3), n) for n in (0, 1, 5, -2)),
    row("matrix_exp", T(2, 3, 3)),
    row("linalg.matrix_exp", T(2, 2, low=-0.1, high=0.1)),
    *(row("linalg.matrix_norm", T(3, 2, 4), p, (2, 0), True) for p in ("fro", "nuc", 1, -1, 2, -2, INF, -INF)),
    *(row("linalg.norm", T(3, 2), p) for p in (None, 1)),
    *(row("linalg.cond", regular(2, 3, 3), p) for p in (None, -2)),
    *(row("linalg.cond", regular(2, 3, 3), p).without(grad="PyTorch's backward raises") for p in (1, "fro")),
    row("norm", T(3, 2), "nuc"),
    row("nuclear_norm", T(3, 2)),
    row("frobenius_norm", T(3, 2), (0, 1)),
]

CASES = TRIANGLES + ELIMINATION + REFLECTIONS + SPECTRA + FUNCTIONS
