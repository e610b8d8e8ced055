"""The classical orthogonal polynomials. As in PyTorch, they are not differentiable."""

from __future__ import annotations

from rushlight._backends.cpu.special import native
from rushlight._base.dtypes import REAL_FLOATS
from rushlight._core.arguments import check_either_tensor
from rushlight._core.tensor import Tensor
from rushlight._core.types import Operand
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.public import SPECIAL, public


def _offer(name: str, what: str) -> None:
    primitive = Pointwise(name, dtypes=REAL_FLOATS, forward=lambda xp, x, n: native(name, x, n), to_float=True)

    def function(input: Operand, n: Operand, *, out: Tensor | None = None) -> Tensor:
        check_either_tensor(name, input, n)
        return primitive(input, n, out)

    function.__doc__ = f"Return {what}, of degree `n`. A negative degree gives 0."
    public(name=name, into=SPECIAL)(function)


for _letter, _kind in zip("tuvw", ("first", "second", "third", "fourth")):
    _what = f"the Chebyshev polynomial of the {_kind} kind"
    _offer(f"chebyshev_polynomial_{_letter}", _what)
    _offer(f"shifted_chebyshev_polynomial_{_letter}", f"{_what} at `2 * input - 1`")
_offer("hermite_polynomial_h", "the physicists' Hermite polynomial")
_offer("hermite_polynomial_he", "the probabilists' Hermite polynomial")
_offer("laguerre_polynomial_l", "the Laguerre polynomial")
_offer("legendre_polynomial_p", "the Legendre polynomial")
