"""Numbers that stand for a size, or for a value read from a tensor, while a call is recorded.

Each knows how it is computed from symbols, and its value in the example: its `hint`. Whenever Python needs the value
itself, as in an `if` or a `range`, the recorder is told what is being assumed. Whole numbers are kept as polynomials,
so that equal sizes have equal texts and `view(batch, length, -1)` finds a plain number.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from numbers import Integral, Real
from typing import Any

from rushlight._base.state import current

Function = Callable[..., Any]
# Each product, as the sorted texts of its factors, with its coefficient.
Terms = dict[tuple[str, ...], int]


class Symbolic:
    """`function(*args)`, or a symbol if there is no function. `low` and `high` bound the values that it can take."""

    def __init__(
        self,
        text: str,
        hint: Any,
        function: Function | None = None,
        args: tuple[Any, ...] = (),
        low: float = -math.inf,
        high: float = math.inf,
        from_data: bool = False,
    ) -> None:
        self.text, self.hint, self.function, self.args, self.low, self.high = text, hint, function, args, low, high
        self.from_data: bool = from_data or any(arg.from_data for arg in args if isinstance(arg, Symbolic))
        self.terms: Terms = {(text,): 1}
        self.factors: dict[str, Symbolic] = {text: self}

    def symbols(self) -> Iterator[Symbolic]:
        """Yield the unknowns that this expression is made of."""
        if self.function is None:
            yield self
        for arg in self.args:
            if isinstance(arg, Symbolic):
                yield from arg.symbols()

    def evaluate(self, known: Function) -> Any:
        """The value, if `known(symbol)` is that of each symbol."""
        if self.function is None:
            return known(self)
        return self.function(*[arg.evaluate(known) if isinstance(arg, Symbolic) else arg for arg in self.args])

    def _fixed(self) -> Any:
        bool(self == self.hint)
        return self.hint

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __int__(self) -> int:
        return operator.index(self.__trunc__())

    def __float__(self) -> float:
        return float(self._fixed())

    def __hash__(self) -> int:
        return hash(self._fixed())

    def __repr__(self) -> str:
        return self.text

    def __format__(self, spec: str) -> str:
        return format(self.hint, spec) if spec else self.text

    def __deepcopy__(self, memo: Any) -> Symbolic:
        return self

    def __neg__(self) -> Any:
        return apply(operator.mul, self, -1)

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return sym_max(self, -self)

    def __floor__(self) -> Any:
        return apply(math.floor, self)

    def __ceil__(self) -> Any:
        return apply(math.ceil, self)

    def __trunc__(self) -> Any:
        return apply(math.trunc, self)

    def __round__(self, digits: int | None = None) -> Any:
        return round(self._fixed(), digits)

    def __divmod__(self, other: Any) -> Any:
        return apply(operator.floordiv, self, other), apply(operator.mod, self, other)


class SymInt(Symbolic):
    """An int that may be another when a recorded graph runs."""

    __module__ = "rushlight"

    def __index__(self) -> int:
        return self._fixed()

    __int__ = __index__


class SymFloat(Symbolic):
    """A float that may be another when a recorded graph runs."""

    __module__ = "rushlight"


class SymBool(Symbolic):
    """A condition that may turn out otherwise when a recorded graph runs."""

    __module__ = "rushlight"

    def __bool__(self) -> bool:
        if (recorder := current.state.recorder) is not None:
            recorder.assume(self if self.hint else sym_not(self))
        return self.hint

    _fixed = __int__ = __bool__

    def __invert__(self) -> Any:
        return sym_not(self)


def symbolic(text: str, hint: Any, *args: Any, **options: Any) -> Any:
    return {bool: SymBool, int: SymInt}.get(type(hint), SymFloat)(text, hint, *args, **options)


def hint_of(value: Any) -> Any:
    return value.hint if isinstance(value, Symbolic) else value


def are_same(first: Any, second: Any) -> bool:
    """Whether two numbers are equal whatever their symbols are. It assumes nothing."""
    return str(first) == str(second)


def bounds_of(value: Any) -> tuple[float, float]:
    return (value.low, value.high) if isinstance(value, Symbolic) else (value, value)


def sym_max(a: Any, b: Any) -> Any:
    """Return the larger of two numbers, without assuming which one that is."""
    return apply(sym_max, a, b) if isinstance(a, Symbolic) or isinstance(b, Symbolic) else max(a, b)


def sym_min(a: Any, b: Any) -> Any:
    """Return the smaller of two numbers, without assuming which one that is."""
    return apply(sym_min, a, b) if isinstance(a, Symbolic) or isinstance(b, Symbolic) else min(a, b)


def sym_not(a: Any) -> Any:
    """Return `not a`, without assuming whether `a` holds."""
    if not isinstance(a, Symbolic):
        return not a
    return apply(_OPPOSITES[a.function], *a.args) if a.function in _OPPOSITES else apply(sym_not, a)


def sym_float(a: Any) -> Any:
    """Return `float(a)`, which stays a symbol if `a` is one."""
    return a if isinstance(a, SymFloat) else apply(sym_float, a) if isinstance(a, Symbolic) else float(a)


def sym_int(a: Any) -> Any:
    """Return `int(a)`, which stays a symbol if `a` is one."""
    return math.trunc(a) if isinstance(a, SymInt | SymFloat) else int(a)


def _terms(value: Any) -> Terms:
    return value.terms if isinstance(value, SymInt) else {(): value}


def _polynomial(terms: Terms, *sources: Any) -> Any:
    terms = {product: count for product, count in sorted(terms.items(), reverse=True) if count}
    if not any(terms):
        return terms.get((), 0)
    known = {
        text: factor for source in sources if isinstance(source, SymInt) for text, factor in source.factors.items()
    }
    total: Any = None
    for product, count in terms.items():
        parts: list[Any] = [known[text] for text in product] + [count] * (count != 1 or not product)
        term, *others = parts
        for other in others:
            ends = [a * b if a and b else 0 for a in bounds_of(term) for b in bounds_of(other)]
            term = SymInt(
                f"{term}*{other}", term.hint * hint_of(other), operator.mul, (term, other), min(ends), max(ends)
            )
        if total is not None:
            low, high = map(operator.add, bounds_of(total), bounds_of(term))
            term = SymInt(f"{total} + {term}", total.hint + hint_of(term), operator.add, (total, term), low, high)
        total = term
    total.terms, total.factors = terms, {text: known[text] for product in terms for text in product}
    return total


def _sum(a: Any, b: Any) -> Any:
    terms = dict(_terms(a))
    for product, count in _terms(b).items():
        terms[product] = terms.get(product, 0) + count
    return _polynomial(terms, a, b)


def _product(a: Any, b: Any) -> Any:
    terms: Terms = {}
    for first, count in _terms(a).items():
        for second, times in _terms(b).items():
            product = tuple(sorted(first + second))
            terms[product] = terms.get(product, 0) + count * times
    return _polynomial(terms, a, b)


def _divided(a: Any, b: Any) -> tuple[Any, Any]:
    """`q` and `r` such that `a == q * b + r`, with as much in `q` as the terms show to be a multiple of `b`."""
    (divisor, times), *others = _terms(b).items()
    if others:
        leading = _divided(_polynomial(dict([next(iter(_terms(a).items()))]), a), _polynomial({divisor: times}, b))[0]
        return (leading, 0) if are_same(leading * b, a) else (0, a)
    terms: Terms = {}
    for product, count in _terms(a).items():
        if count % times == 0 and all(product.count(text) >= divisor.count(text) for text in divisor):
            rest = list(product)
            for text in divisor:
                rest.remove(text)
            terms[tuple(rest)] = count // times
    quotient = _polynomial(terms, a)
    return quotient, a - quotient * b


def _call(function: Function, *args: Any, low: float = -math.inf, high: float = math.inf) -> Any:
    hint = function(*map(hint_of, args))
    if low == high:
        return hint
    sign = _SIGNS.get(function)
    text = f"{args[0]} {sign} {args[1]}" if sign else f"{function.__name__}({', '.join(map(str, args))})"
    return symbolic(text, hint, function, args, low, high)


def _on_whole_numbers(function: Function, a: Any, b: Any) -> Any:
    if function in (operator.add, operator.sub):
        return _sum(a, b if function is operator.add else _product(b, -1))
    if function is operator.mul:
        return _product(a, b)
    if function in (operator.floordiv, operator.mod) and hint_of(b):
        quotient, rest = _divided(a, b)
        if not isinstance(rest, Symbolic) and (rest == 0 or not isinstance(b, Symbolic)):
            return function(rest, hint_of(b)) + (quotient if function is operator.floordiv else 0)
        (low, high), (least, most) = bounds_of(rest), bounds_of(b)
        if function is operator.mod:
            return _call(function, rest, b, low=0, high=most - 1) if least >= 0 else _call(function, rest, b)
        if least == most > 0:
            low, high = (end // b if math.isfinite(end) else end for end in (low, high))
            return quotient + _call(function, rest, b, low=low, high=high)
        return quotient + _call(function, rest, b, low=0 if min(low, least) >= 0 else -math.inf)
    low, high = bounds_of(a - b)
    if function in (sym_max, sym_min):
        if low >= 0 or high <= 0:
            return a if (low >= 0) == (function is sym_max) else b
        low, high = map(function, bounds_of(a), bounds_of(b))
        return _call(function, a, b, low=low, high=high)
    if function in _OPPOSITES and len({function(end, 0) for end in (low, high, min(max(0, low), high))}) == 1:
        return function(low, 0)
    return _call(function, a, b)


def apply(function: Function, *args: Any) -> Any:
    """`function(*args)`, of which at least one is symbolic. It is a plain number where the symbols cancel."""
    are_whole = [isinstance(arg, SymInt | Integral) for arg in args]
    args = tuple(int(arg) if isinstance(arg, Integral) and all(are_whole) else arg for arg in args)
    if all(are_whole) and len(args) == 2:
        return _on_whole_numbers(function, *args)
    if all(are_whole) and function in (math.floor, math.ceil, math.trunc):
        return args[0]
    return _call(function, *args)


_SIGNS: dict[Any, str] = {
    operator.eq: "==", operator.ne: "!=", operator.lt: "<", operator.ge: ">=", operator.gt: ">", operator.le: "<=",
}  # fmt: skip
_OPPOSITES: dict[Any, Any] = {function: [*_SIGNS][place ^ 1] for place, function in enumerate(_SIGNS)}
_BINARY = [
    getattr(operator, name) for name in ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and_", "or_"]
]
# All that a symbolic number can be made with.
FUNCTIONS = (*_BINARY, *_SIGNS, math.floor, math.ceil, math.trunc, sym_max, sym_min, sym_not, sym_float)


def _method(function: Function, order: int) -> Function:
    def method(self: Symbolic, other: Any) -> Any:
        return apply(function, *(self, other)[::order]) if isinstance(other, Symbolic | Real) else NotImplemented

    return method


for _function in (*_BINARY, *_SIGNS):
    setattr(Symbolic, f"__{_function.__name__.rstrip('_')}__", _method(_function, 1))
for _function in _BINARY:
    setattr(Symbolic, f"__r{_function.__name__.rstrip('_')}__", _method(_function, -1))
for _function in FUNCTIONS[-4:]:
    _function.__module__ = "rushlight"
