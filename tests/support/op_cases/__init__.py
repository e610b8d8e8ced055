"""The table of op cases. Each module here holds the `CASES` of one family, and one row buys every check.

`ops/test_table.py` checks a row against mathematics: derivatives of two orders, forward mode, `vmap` and `meta`.
`ops/test_recorded_values.py` checks it against PyTorch: values, dtypes, strides, gradients, and the in-place form.
After adding or changing a row, `make record` records what PyTorch gives for it.

    Case("hypot", T(3, 1), T(4, low=0.5))
    Case("nn.functional.softmax", T(2, 5), dim=0)
    Case("Tensor.view", T(6), 2, 3).also("complex128", "int64")
    Case(lambda lib, x: x[:, [0, 0]], T(2, 3)).without(vmap="the reason")
"""

import functools
import importlib
import math
import pkgutil
from dataclasses import dataclass

import numpy as np


def uniform(bits, low, high, shape):
    """NumPy promises that a bit generator's stream never changes, but not that `Generator.uniform` does not."""
    return low + (high - low) * ((bits.random_raw(math.prod(shape)) >> 11) * 2.0**-53).reshape(shape)


class T:
    """A random tensor in the dtype under test, with values between `low` and `high`.

    `make` reshapes the array's values, say to be symmetric; it runs in NumPy, before any gradient is involved. With
    `dtype` the tensor always has that dtype, and with that or `constant` it gets no gradient.
    """

    def __init__(self, *shape, low=-2.0, high=2.0, dtype=None, make=None, constant=False):
        self.shape, self.low, self.high, self.dtype, self.make = shape, low, high, dtype, make
        self.varies = dtype is None and not constant

    def array(self, bits, dtype):
        dtype = np.dtype(self.dtype or dtype)
        values = uniform(bits, self.low, self.high, self.shape)
        if dtype.kind == "c":
            values = values + 1j * uniform(bits, self.low, self.high, self.shape)
        elif dtype.kind != "f":
            values = values > (self.low + self.high) / 2 if dtype.kind == "b" else np.floor(values)
        made = np.array(self.make(values) if self.make else values)
        # What a negative float becomes in an unsigned type depends on the processor.
        return (made.astype(np.int64) if dtype == "uint8" else made).astype(dtype)

    def __repr__(self):
        return f"T({','.join(map(str, self.shape))})"


def index(*shape, below):
    return T(*shape, low=0, high=below, dtype="int64")


def mask(*shape):
    return T(*shape, dtype="bool")


def given(values, dtype=None, constant=False):
    """A tensor of these very values."""
    return T(*np.shape(values), dtype=dtype, make=lambda _: np.array(values), constant=constant)


@dataclass
class D:
    """A dtype, or another attribute of the library under test, by name."""

    name: str


class Case:
    CHECKS = ("grad", "gradgrad", "jvp", "vmap", "meta", "strides", "inplace")

    def __init__(self, op, /, *args, **kwargs):
        self.op, self.args, self.kwargs = op, args, kwargs
        self.dtypes, self.skipped, self.tolerance = ["float32", "float64"], {}, 1
        self.specs = []
        _substitute((args, kwargs), self.specs.append, None)

    def also(self, *dtypes):
        self.dtypes += dtypes
        return self

    def only(self, *dtypes):
        self.dtypes = list(dtypes)
        return self

    def without(self, **reasons):
        assert set(reasons) <= set(self.CHECKS)
        self.skipped.update(reasons)
        return self

    def loosely(self, factor):
        """For an ill-conditioned op: multiply the tolerances."""
        self.tolerance = factor
        return self

    def arrays(self, dtype, seed=0):
        bits = np.random.PCG64(seed)
        return [spec.array(bits, dtype) for spec in self.specs]

    def run(self, lib, tensors, op=None):
        """The results, as a flat list, with `tensors` in the places of the `T`s."""
        op, supply = op or self.op, iter(tensors)
        args, kwargs = _substitute((self.args, self.kwargs), lambda spec: next(supply), lib)
        function = functools.partial(op, lib) if callable(op) else functools.reduce(getattr, op.split("."), lib)
        return _flat(function(*args, **kwargs))

    def __repr__(self):
        name = f"line{self.op.__code__.co_firstlineno}" if callable(self.op) else self.op
        return f"{name}({','.join([*map(repr, self.args), *(f'{k}={v!r}' for k, v in self.kwargs.items())])})"[:90]


def _substitute(value, replace, lib):
    if isinstance(value, T):
        return replace(value)
    if isinstance(value, D):
        return getattr(lib, value.name, None)
    if isinstance(value, dict):
        return {name: _substitute(item, replace, lib) for name, item in value.items()}
    return type(value)(_substitute(item, replace, lib) for item in value) if type(value) in (tuple, list) else value


def _flat(result):
    if isinstance(result, tuple | list):
        return [leaf for item in result for leaf in _flat(item)]
    return [] if result is None else [result]


def families():
    """The rows of each module here, by its name."""
    return {
        each.name: importlib.import_module(f"{__name__}.{each.name}").CASES for each in pkgutil.iter_modules(__path__)
    }


def all_cases(check=None, dtype=None):
    """Every row that takes part in `check`, as parameters named `family/op(arguments)`."""
    import pytest

    return [
        pytest.param(case, id=f"{family}/{case}")
        for family, cases in families().items()
        for case in cases
        if check not in case.skipped and (dtype is None or dtype in case.dtypes)
    ]
