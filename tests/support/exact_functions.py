"""What the rounding and special-function kernels should give. `test_function_kernels.py` holds them to it."""

import numpy as np
from scipy import special


def sign(x):
    return (x > 0).astype(x.dtype) - (x < 0)


def trigamma(x):
    reflected = (np.pi / np.sin(np.pi * (x - np.rint(x)))) ** 2 - special.polygamma(1, abs(1 - x))
    return np.where(x < 0, reflected, special.polygamma(1, abs(x)))


# To the last bit, in the operands' own dtype.
EXACT = {
    "round": lambda x: np.rint(x),
    "floor": lambda x: np.floor(x),
    "ceil": lambda x: np.ceil(x),
    "trunc": lambda x: np.trunc(x),
    "frac": lambda x: x - np.trunc(x),
    "sign": sign,
    "sgn": sign,
    "copysign": lambda a, b: np.copysign(a, b),
    "fmod": lambda a, b: np.fmod(a, b),
    "remainder": lambda a, b: np.where(np.fmod(a, b) == 0, np.fmod(a, b), a % b),
    "trunc_divide": lambda a, b: np.trunc(a / b),
    "nan_to_num": lambda x, nan, high, low: np.select([x != x, x == np.inf, x == -np.inf], [nan, high, low], x),
}
# Within a few ulp of the operands, in float64.
OF_PAIRS = {"atan2": np.arctan2, "logaddexp": np.logaddexp, "floor_divide": np.floor_divide}
# A function, and the range of magnitudes for each operand.
SPECIAL = {
    "lgamma": (special.gammaln, (1e-30, 1e30)),
    "digamma": (special.digamma, (1e-30, 1e30)),
    "trigamma": (trigamma, (1e-15, 1e30)),
    "erfinv": (special.erfinv, (1e-30, 2)),
    "erfcx": (special.erfcx, (1e-5, 1e30)),
    "ndtri": (special.ndtri, (1e-300, 2)),
    "log_ndtr": (special.log_ndtr, (1e-5, 1e15)),
    "i0e": (special.i0e, (1e-30, 1e30)),
    "i1e": (special.i1e, (1e-30, 1e30)),
    "zeta": (special.zeta, (1.001, 200), (1e-3, 1e7)),
    "igamma": (special.gammainc, (1e-10, 1e5), (1e-10, 1e5)),
    "igammac": (special.gammaincc, (1e-10, 1e5), (1e-10, 1e5)),
}
