"""The classical orthogonal polynomials. As in PyTorch, they are not differentiable."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight._backends.cpu.special import Recurrence, chebyshev, polynomial
from rushlight._base.dtypes import REAL_FLOATS
from rushlight._core.arguments import check_either_tensor
from rushlight._core.tensor import Tensor
from rushlight._core.types import Operand
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import SPECIAL, public
from rushlight._memory.layout import Array


def _offer(name: str, what: str, forward: Callable[[Any, Array, Array], Array]) -> None:
    primitive = Pointwise(name, dtypes=REAL_FLOATS, forward=forward, to_float=True)

    def function(input: Operand, n: Operand, *, out: Tensor | None = None) -> Tensor:
        check_either_tensor(name, input, n)
        return primitive(input, n, out)

    function.__doc__ = f"Return {what}, of degree `n`. A negative degree gives 0."
    public(name=name, into=SPECIAL)(function)


def _offer_chebyshev(letter: str, kind: str, slope: int, intercept: int) -> None:
    name, what = f"chebyshev_polynomial_{letter}", f"the Chebyshev polynomial of the {kind} kind"
    _offer(name, what, lambda xp, x, n: chebyshev(name, x, n, slope, intercept))
    _offer(
        f"shifted_{name}",
        f"{what} at `2 * input - 1`",
        lambda xp, x, n: chebyshev(name, 2 * x - 1, n, slope, intercept),
    )


def _offer_recurrent(name: str, what: str, linear: Callable[[Array], Array], recurrence: Recurrence) -> None:
    _offer(name, what, lambda xp, x, n: polynomial(name, x, n, linear(x), recurrence))


_offer_chebyshev("t", "first", 1, 0)
_offer_chebyshev("u", "second", 2, 0)
_offer_chebyshev("v", "third", 2, -1)
_offer_chebyshev("w", "fourth", 2, 1)
_offer_recurrent(
    "hermite_polynomial_h",
    "the physicists' Hermite polynomial",
    lambda x: 2 * x,
    lambda k, x, current, previous: 2 * x * current - 2 * k * previous,
)
_offer_recurrent(
    "hermite_polynomial_he",
    "the probabilists' Hermite polynomial",
    lambda x: x,
    lambda k, x, current, previous: x * current - k * previous,
)
_offer_recurrent(
    "laguerre_polynomial_l",
    "the Laguerre polynomial",
    lambda x: 1 - x,
    lambda k, x, current, previous: ((2 * k + (1 - x)) * current - k * previous) / (k + 1),
)
_offer_recurrent(
    "legendre_polynomial_p",
    "the Legendre polynomial",
    lambda x: x,
    lambda k, x, current, previous: ((2 * k + 1) * x * current - k * previous) / (k + 1),
)
