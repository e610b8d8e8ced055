"""Turning an elementwise NumPy function into C, by calling it on symbols.

So an op's one `forward` is also its fused GPU kernel, and NumPy itself says which dtype each step has.
"""

from __future__ import annotations

import math
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from rushlight._backends.cuda.launching import c_type


class Untraceable(Exception):
    """The function looks at values or shapes, or calls something that has no C here."""


_SAME_NAME = """ceil copysign cos cosh exp exp2 expm1 floor fmod hypot isfinite isinf isnan log log10 log1p log2 rint
    signbit sin sinh sqrt tan tanh trunc fmax fmin"""
# By ufunc: the C for all real dtypes, then for floats alone, for integers alone and for bools.
_FOR_ALL = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "negative": "-{0}",
    "square": "{0} * {0}",
    "sign": "({0} > 0) - ({0} < 0)",  # As in PyTorch, that of NaN is 0.
    "power": "raised({0}, {1})",
    "maximum": "larger({0}, {1})",
    "minimum": "smaller({0}, {1})",
    "equal": "{0} == {1}",
    "not_equal": "{0} != {1}",
    "less": "{0} < {1}",
    "less_equal": "{0} <= {1}",
    "greater": "{0} > {1}",
    "greater_equal": "{0} >= {1}",
    "logical_not": "{0} == 0",
    "logical_and": "{0} != 0 && {1} != 0",
    "logical_or": "{0} != 0 || {1} != 0",
    "logical_xor": "({0} != 0) != ({1} != 0)",
}
_FOR_FLOATS = {
    **_FOR_ALL,
    **{name: name + "({all})" for name in _SAME_NAME.split()},
    **{f"arc{name}": "a" + name + "({all})" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    "absolute": "fabs({0})",
    "divide": "{0} / {1}",
    "floor_divide": "floored_quotient({all})",
    "remainder": "floored_remainder({all})",
    "logaddexp": "log_of_sum({all})",
}
_FOR_INTEGERS = {
    **_FOR_ALL,
    "absolute": "{0} < 0 ? -{0} : {0}",
    "bitwise_and": "{0} & {1}",
    "bitwise_or": "{0} | {1}",
    "bitwise_xor": "{0} ^ {1}",
    "invert": "~{0}",
    "left_shift": "shifted_left({all})",
    "right_shift": "shifted_right({all})",
    "fmax": "larger({all})",
    "fmin": "smaller({all})",
}
_BY_CATEGORY = {"f": _FOR_FLOATS, "i": _FOR_INTEGERS, "u": _FOR_INTEGERS, "b": {**_FOR_INTEGERS, "invert": "!{0}"}}
_COMPARISONS = (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)
_INT64 = np.dtype(np.int64)


def _untraceable(*args: Any, **kwargs: Any) -> NoReturn:
    raise Untraceable


class Symbol(NDArrayOperatorsMixin):
    """One element's value, in a C variable. A `weak` one stands for a Python number, and gives way in promotion."""

    def __init__(self, lines: list[str], code: str, dtype: np.dtype[Any], weak: bool = False) -> None:
        if dtype.kind not in "biuf" or dtype == np.float16:
            raise Untraceable
        self.lines, self.name, self.dtype, self.weak = lines, f"v{len(lines)}", dtype, weak
        lines.append(f"const {c_type(dtype)} {self.name} = ({c_type(dtype)})({code});")

    def astype(self, dtype: Any) -> Symbol:
        return Symbol(self.lines, self.name, np.dtype(dtype))

    def through(self, c_function: str, *others: Symbol, dtype: np.dtype[Any] | None = None) -> Symbol:
        """The result of a C function that NumPy lacks. It has this symbol's dtype, unless another is given."""
        arguments = ", ".join([each.name for each in (self, *others)])
        return Symbol(self.lines, f"{c_function}({arguments})", self.dtype if dtype is None else dtype)

    def __array_ufunc__(self, ufunc: Any, method: Any, *operands: Any, **options: Any) -> Symbol:
        if method != "__call__" or options or ufunc.nout != 1:
            raise Untraceable
        given = list(map(_promoted_as, operands))
        weak = all(isinstance(each, type) for each in given)
        *inputs, result = ufunc.resolve_dtypes((*(map(np.dtype, given) if weak else given), None))
        if ufunc in _COMPARISONS and inputs[0].kind in "iu" and inputs[0].itemsize < 8:
            inputs = [_INT64, _INT64]  # A number outside the dtype's range is compared by its true value.
        template = _BY_CATEGORY.get(inputs[0].kind, {}).get(ufunc.__name__)
        if template is None or inputs[0] != inputs[-1]:
            raise Untraceable
        codes = [c_value(operand, dtype) for operand, dtype in zip(operands, inputs)]
        return Symbol(self.lines, template.format(*codes, all=", ".join(codes)), result, weak and result.kind != "b")

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function is np.result_type:
            return _common_dtype(*args)
        if function is np.clip and not kwargs:
            return np.minimum(np.maximum(args[0], args[1]), args[2])
        if function is not np.where:
            raise Untraceable
        dtype = _common_dtype(*args[1:])
        code = f"{c_value(args[0], np.dtype(bool))} ? {c_value(args[1], dtype)} : {c_value(args[2], dtype)}"
        return Symbol(self.lines, code, dtype)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("__") else Untraceable

    __array__ = __bool__ = __float__ = __index__ = _untraceable


def _promoted_as(operand: Any) -> Any:
    """A dtype, or the type of a Python number."""
    if isinstance(operand, Symbol):
        return (float if operand.dtype.kind == "f" else int) if operand.weak else operand.dtype
    if isinstance(operand, bool | np.generic):
        return np.result_type(operand)
    return type(operand) if type(operand) in (int, float) else _untraceable()


def _common_dtype(*operands: Any) -> np.dtype[Any]:
    return np.result_type(*[each(0) if isinstance(each, type) else each for each in map(_promoted_as, operands)])


def c_value(operand: Any, dtype: np.dtype[Any]) -> str:
    if isinstance(operand, Symbol):
        code = operand.name
    elif not isinstance(operand, float | np.floating):
        code = f"{int(operand)}LL"
    elif math.isnan(operand):
        code = "__int_as_float(0x7fc00000)"
    else:
        code = float(operand).hex().replace("inf", "INFINITE")
    return f"(({c_type(dtype)})({code}))"
