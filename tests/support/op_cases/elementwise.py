import numpy as np

from op_cases import Case, T, given, index, mask

HALF_AND_INT = ("float16", "int64")
EVERY_KIND = ("complex128", *HALF_AND_INT)
EDGES = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1.5, -2.5]
# More elements than one thread takes.
LARGE = (3, 20_001)


def whole(*shape, low=-9, high=9):
    return T(*shape, low=low, high=high)


def edges():
    return given(EDGES, constant=True)


def positive(*shape):
    return T(*shape, low=1, high=4)


def within_one(*shape):
    return T(*shape, low=-0.9, high=0.9)


LOGIC = [
    *(Case(f"logical_{op}", T(3, 1), T(4)).only("int64", "bool", "float32") for op in ("and", "or", "xor")),
    Case("logical_not", T(2, 3)).only("int64", "bool", "float32", "complex64"),
    *(Case(f"bitwise_{op}", whole(2, 3), whole(3)).only("int64", "int8", "bool") for op in ("and", "or", "xor")),
    Case("bitwise_and", 6, whole(3)).only("int32", "bool"),
    Case("bitwise_not", whole(2, 3)).only("int64", "bool"),
    *(
        Case(f"bitwise_{side}_shift", whole(2, 9), whole(9, low=-2, high=70)).only("int64", "int8")
        for side in ("left", "right")
    ),
    Case(lambda lib, a, b: (a & b, 5 | a, a ^ 3, ~a, a << 2, 64 >> b), whole(3), index(3, below=5)).only("int32"),
]

PREDICATES = [
    *(Case(op, edges()).also("float16") for op in ("isnan", "isinf", "isfinite", "isposinf", "isneginf", "signbit")),
    *(Case(op, T(2, 3)).only("int64", "bool", "complex64") for op in ("isnan", "isinf", "isfinite", "isreal")),
    Case("isclose", T(5, 1), T(5), rtol=0.5, atol=0.3).also(*EVERY_KIND),
    *(Case("isclose", edges(), edges(), equal_nan=equal) for equal in (False, True)),
    Case("allclose", T(3), T(3), atol=5).without(vmap="returns a bool", meta="reads values", grad="returns a bool"),
]

BOUNDS = [
    Case("clamp", T(3, 4), -1, 1).also(*HALF_AND_INT),
    Case("clamp", T(3, 4), min=0.5).also(*HALF_AND_INT),
    Case("clip", T(3, 4), max=0).also(*HALF_AND_INT),
    Case("clamp", T(4, 5), T(5), T(4, 1)).also(*HALF_AND_INT),
    Case("clamp", edges(), 1, -1),
    *(Case(op, T(3, 4), T(4)).also(*HALF_AND_INT) for op in ("clamp_min", "clamp_max", "fmax", "fmin")),
    *(Case(op, edges(), given(EDGES[::-1], constant=True)) for op in ("fmax", "fmin")),
    Case("nan_to_num", T(2, 3)).also(*HALF_AND_INT),
    Case("nan_to_num", edges()).also("float16"),
    Case("nan_to_num", edges(), 1, 2, 3),
    Case("masked_fill", T(2, 3), mask(3), 7).also("bool", *EVERY_KIND).without(strides="PyTorch's is contiguous"),
    Case("masked_fill", T(3), mask(2, 3), T()).without(strides="PyTorch's is contiguous"),
]

ROUNDING = [
    *(Case(op, T(2, 5)).also(*HALF_AND_INT) for op in ("floor", "ceil", "trunc", "round", "sign")),
    *(Case(op, edges()) for op in ("floor", "ceil", "fix", "round", "sign", "sgn", "frac", "angle")),
    *(Case("round", T(5, low=-90, high=90), decimals=places) for places in (2, -1)),
    Case("frac", T(2, 5)).also("float16"),
    Case("heaviside", T(9), T(9)).only("int64", "bool", "float32").without(grad="PyTorch has none"),
    *(
        Case("div", whole(3, 4), divisor, rounding_mode=mode).also(*HALF_AND_INT)
        for mode in ("floor", "trunc")
        for divisor in (positive(4), -2)
    ),
    Case("floor_divide", whole(3, 4), positive(4)).also(*HALF_AND_INT).without(grad="PyTorch has none"),
    *(Case(op, whole(3, 4), by).also(*HALF_AND_INT) for op in ("remainder", "fmod") for by in (positive(4), -2)),
    Case(lambda lib, x: (x % 2, 7 % x, x // 2, 7 // x), positive(5)).only("int64"),
    *(Case(op, whole(3, 4), whole(4)).only("int64", "int16") for op in ("gcd", "lcm")),
]

BLENDS = [
    Case("addcmul", T(2, 3), T(3), T(2, 1), value=2).also(*EVERY_KIND),
    Case("addcdiv", T(2, 3), T(3), positive(2, 1), value=0.5).also("complex128", "float16"),
    Case("lerp", T(2, 3), T(3), T(2, 3)).also("complex128", "float16"),
    Case("lerp", T(2, 3), T(3), 0.3).also("complex128"),
]

POWERS = [
    *(Case(op, T(2, 3)).also(*EVERY_KIND) for op in ("exp2", "expm1")),
    *(Case(op, positive(2, 3)).also(*EVERY_KIND) for op in ("log2", "log10", "log1p")),
    *(Case("pow", positive(2, 3), power).also("complex128", "float16") for power in (1, 3, -2)),
    Case("float_power", positive(2, 3), T(3)).also(*EVERY_KIND),
    Case("float_power", 2, T(3)),
    Case("logaddexp", T(2, 3), T(3)).also("complex128", "float16"),
    Case("logaddexp", given(np.c_[EDGES], constant=True), edges()),
    Case("logaddexp2", T(2, 3), T(3)).also("float16"),
    *(Case(op, T(2, 3), positive(3)).also(*HALF_AND_INT) for op in ("xlogy", "special.xlog1py")),
    *(Case(op, 0, edges()) for op in ("xlogy", "special.xlog1py")),
    Case("special.entr", positive(2, 3)).also(*HALF_AND_INT),
    Case("special.entr", edges()),
    Case("logit", T(2, 3, low=0.1, high=0.9)).also("float16"),
    Case("logit", T(9, low=-0.2, high=1.2), 0.2),
]

ANGLES = [
    *(Case(op, T(2, 3)).also(*EVERY_KIND) for op in ("sin", "cos", "atan", "sinh", "cosh", "asinh", "sinc", "angle")),
    *(Case(op, within_one(2, 3)).also("complex128", "float16") for op in ("tan", "asin", "acos", "atanh")),
    Case("acosh", positive(2, 3)).also(*HALF_AND_INT),
    Case("acosh", T(2, 3)).only("complex128"),
    Case("atan2", T(3, 1), T(4)).also(*HALF_AND_INT),
    Case("hypot", T(3, 1), T(4)).also("float16"),
    *(Case(op, T(2, 3)).also(*HALF_AND_INT) for op in ("deg2rad", "rad2deg")),
    *(Case(op, positive(2, 3), T(3)) for op in ("complex", "polar")),
    Case("conj_physical", T(2, 3)).also("complex128"),
    *(Case(op, T(2, 3)).only("complex64") for op in ("resolve_conj", "resolve_neg")),
]

FLOAT_PARTS = [
    Case("copysign", T(2, 3), T(3)).also(*HALF_AND_INT),
    Case("copysign", T(2, 3), -0.0),
    Case("nextafter", T(2, 3), T(3)).also("float16"),
    Case("ldexp", T(2, 3), T(3)).also(*EVERY_KIND),
    Case("ldexp", T(2, 3), T(3, dtype="int32")).also(*HALF_AND_INT),
    Case("frexp", whole(2, 3)).also("float16"),
]

# PyTorch's trigamma is accurate to 1e-8 in float64, and its Bessel functions J and Y to 1e-6.
SPECIAL = [
    *(Case(op, T(2, 3)).also(*HALF_AND_INT) for op in ("erf", "erfc", "i0", "special.i1", "special.ndtr")),
    *(Case(f"special.{op}", whole(2, 3, high=30)).also("int64") for op in ("erfcx", "log_ndtr", "i0e", "i1e")),
    Case("erfinv", within_one(2, 3)).also("float16"),
    Case("special.ndtri", T(2, 3, low=0.01, high=0.99)),
    Case("lgamma", positive(2, 3)).also(*HALF_AND_INT),
    Case("digamma", positive(2, 3)).also(*HALF_AND_INT).loosely(10),
    *(Case("polygamma", n, given([-2.4, -0.3, 0.7, 3, 40])).loosely(10) for n in range(4)),
    Case("Tensor.polygamma", positive(2, 3), 2).also("int64"),
    Case("mvlgamma", positive(2, 3), 2).also("int64").without(strides="the sum's result is contiguous"),
    *(Case(op, T(2, 3, low=0.1, high=5, constant=True), positive(3)).also("float16") for op in ("igamma", "igammac")),
    Case("special.zeta", T(2, 3, low=2, high=5, constant=True), positive(3)).also("int64"),
    *(
        Case(f"special.{op}", T(2, 3, low=0.1, high=9, constant=True)).loosely(1e4 if "_bessel" not in op else 1)
        for op in (
            *("airy_ai", "bessel_j0", "bessel_j1", "bessel_y0", "bessel_y1", "spherical_bessel_j0"),
            *("modified_bessel_i0", "modified_bessel_i1", "modified_bessel_k0", "modified_bessel_k1"),
            *("scaled_modified_bessel_k0", "scaled_modified_bessel_k1"),
        )
    ),
    *(
        Case(f"special.{op}", given([[-1.2], [-1], [0], [0.3], [1]], constant=True), given([-1, 0, 1, 4, 11], "int64"))
        for op in (
            *(f"{shift}chebyshev_polynomial_{kind}" for shift in ("", "shifted_") for kind in "tuvw"),
            *("hermite_polynomial_h", "hermite_polynomial_he", "laguerre_polynomial_l", "legendre_polynomial_p"),
        )
    ),
]

LISTS = [
    Case("_foreach_add", [T(2), T(3, 1)], [T(2), T(3, 1)], alpha=2),
    Case("_foreach_mul", [T(2), T(3)], [2, 3]),
    Case("_foreach_div", [T(2), T(3)], scalar=4),
    Case("_foreach_pow", 2, [T(2), T(3)]),
    Case("_foreach_sqrt", [positive(2), positive()]),
    Case("_foreach_maximum", [T(4), T(3)], 0.5),
    Case("_foreach_lerp", [T(2), T(3)], [T(2), T(3)], 0.25),
    Case("_foreach_addcmul", [T(2), T(3)], [T(2), T(3)], [T(2), T(3)], value=3),
    Case("_foreach_addcdiv", [T(2), T(3)], [T(2), T(3)], [positive(2), positive(3)], [2, 3]),
    Case("_foreach_norm", [T(2), T(3, 2)], 1),
    Case("_foreach_powsum", [T(2), T(3, 2)], 3).without(grad="PyTorch has none"),
    Case("_foreach_max", [T(2), T(3, 2)]),
]

THREADED = [
    Case(op, *operands).only("float32", "float16").without(vmap="the small rows cover it")
    for op, *operands in [("atan2", T(*LARGE), T(LARGE[1])), ("clamp", T(*LARGE), -1, 1), ("lgamma", positive(*LARGE))]
]

CASES = [*LOGIC, *PREDICATES, *BOUNDS, *ROUNDING, *BLENDS, *POWERS, *ANGLES, *FLOAT_PARTS, *SPECIAL, *LISTS, *THREADED]
