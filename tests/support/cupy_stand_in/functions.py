"""CuPy's functions of arrays. Each has the first of the real one's parameters, so that it refuses what that would."""

import contextlib
import math

import numpy as np

from .arrays import computed, from_dlpack, inside, ndarray, outside, ufunc


def _array(value):
    if not isinstance(value, ndarray):
        raise TypeError(f"Input must be a cupy.ndarray, not {type(value)}")
    return inside(value)


def _argsort(a, axis=-1):
    return computed(np.argsort, _array(a), axis, "stable")


def _matmul(x1, x2):
    assert x1.dtype.kind in "iu", "products of floats must go straight to cuBLAS"
    return computed(np.matmul, _array(x1), _array(x2))


def _argmax(a, axis=None, dtype=None, out=None, keepdims=False):
    assert not np.isnan(_array(a)).any(), "CuPy does not say which NaN it finds"
    return computed(np.argmax, _array(a), axis, keepdims=keepdims)


def _fmod(x1, x2, **options):
    """CuPy takes integers through double."""
    dtype = np.result_type(x1, x2)
    return np.fmod(x1, x2, **options) if dtype.kind == "f" else np.fmod(x1, x2, dtype=float).astype(dtype)


_fmod.nin = 2


def _asarray(a):
    if isinstance(a, ndarray) or not hasattr(a, "__cuda_array_interface__"):
        return a if isinstance(a, ndarray) else outside(a)
    return from_dlpack(a)


_UFUNCS = """abs arccos arccosh arcsin arcsinh arctan arctan2 arctanh conjugate copysign cos cosh divide exp exp2 expm1
    floor frexp gcd isfinite isinf isnan lcm ldexp log log10 log1p log2 logaddexp logaddexp2 logical_and
    logical_not logical_or logical_xor maximum minimum multiply nextafter power sign signbit sin sinh sqrt tan tanh"""
TOP = {
    **{name: ufunc(getattr(np, name)) for name in _UFUNCS.split()},
    **{name: getattr(np, name) for name in ("broadcast_shapes", "float32", "float64", "int64", "inf", "pi")},
    "all": lambda a, axis=None, out=None, keepdims=False: a.all(axis, out, keepdims),
    "any": lambda a, axis=None, out=None, keepdims=False: a.any(axis, out, keepdims),
    "arange": lambda start, stop=None, step=1, dtype=None: computed(np.arange, start, stop, step, dtype=dtype),
    "argmax": _argmax,
    "argsort": _argsort,
    "argwhere": lambda a: computed(np.argwhere, _array(a)),
    "asarray": _asarray,
    "ascontiguousarray": lambda a, dtype=None: a if a.flags.c_contiguous else a.copy(),
    "bincount": lambda x, weights=None, minlength=None: computed(np.bincount, _array(x), minlength=minlength or 0),
    "cumprod": lambda a, axis=None, dtype=None: computed(np.cumprod, _array(a), axis, dtype),
    "cumsum": lambda a, axis=None, dtype=None: computed(np.cumsum, _array(a), axis, dtype),
    "empty": lambda shape, dtype=float: ndarray(shape, dtype),
    "flatnonzero": lambda a: computed(np.flatnonzero, _array(a)),
    "fmod": ufunc(_fmod),
    "from_dlpack": from_dlpack,
    "full": lambda shape, fill_value, dtype=None: computed(np.full, shape, inside(fill_value), dtype),
    "matmul": _matmul,
    "max": lambda a, axis=None, out=None, keepdims=False: a.max(axis, out, keepdims),
    "min": lambda a, axis=None, out=None, keepdims=False: a.min(axis, out, keepdims),
    "prod": lambda a, axis=None, dtype=None, out=None, keepdims=False: a.prod(axis, dtype, out, keepdims),
    "result_type": lambda *arrays_and_dtypes: np.result_type(*[getattr(x, "dtype", x) for x in arrays_and_dtypes]),
    "sum": lambda a, axis=None, dtype=None, out=None, keepdims=False: a.sum(axis, dtype, out, keepdims),
    "where": lambda condition, x=None, y=None: computed(np.where, _array(condition), inside(x), inside(y)),
}


def _transform(function):
    return lambda a, n=None, axis=-1, norm=None: computed(function, _array(a), n, axis, norm)


def _irfft(a, n, axis, norm):
    own_images = np.take(a, [0] if n % 2 else [0, n // 2], axis)
    assert not own_images.imag.any(), "what cuFFT gives is undefined unless the spectrum is Hermitian"
    return np.fft.irfft(a, n, axis, norm)


FFT = {"irfft": _transform(_irfft), **{name: _transform(getattr(np.fft, name)) for name in ("fft", "ifft", "rfft")}}

_on_failure = ["ignore"]


@contextlib.contextmanager
def errstate(*, linalg=None):
    _on_failure.append(linalg)
    try:
        yield
    finally:
        _on_failure.pop()


def _cholesky(a):
    try:
        return computed(np.linalg.cholesky, _array(a))
    except np.linalg.LinAlgError:
        if _on_failure[-1] == "raise":
            raise
        return computed(np.full_like, _array(a), math.nan)


LINALG = {
    "cholesky": _cholesky,
    "eigh": lambda a, UPLO="L": computed(np.linalg.eigh, _array(a), UPLO),
    "eigvalsh": lambda a, UPLO="L": computed(np.linalg.eigvalsh, _array(a), UPLO),
    "norm": lambda x, ord=None, axis=None, keepdims=False: computed(np.linalg.norm, _array(x), ord, axis, keepdims),
    "qr": lambda a, mode="reduced": computed(np.linalg.qr, _array(a), mode),
    "svd": lambda a, full_matrices=True, compute_uv=True: computed(np.linalg.svd, _array(a), full_matrices, compute_uv),
}


class _FromScipy:
    def __init__(self, name):
        self._name = name

    def __call__(self, *args):
        import scipy.special

        return computed(getattr(scipy.special, self._name), *map(inside, args))


_SPECIAL = "digamma gammainc gammaincc i0 i0e i1 i1e j0 j1 k0 k0e k1 k1e y0 y1 zeta"
SPECIAL = {name: _FromScipy(name) for name in _SPECIAL.split()}
