"""Pointwise expressions on tensors, and the rule that is written as one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rushlight._base.state import current
from rushlight._core.tensor import Tensor
from rushlight._core.vocabulary import Vocabulary
from rushlight._dispatch.fused import narrowed, widened
from rushlight._dispatch.levels import transforming
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.rules import parameter_names


class _OnTensors(Vocabulary):
    """A word is the method of its name, if it is not below. The bounds of `minimum` and `maximum` come second."""

    def __getattr__(self, name: str) -> Any:
        return lambda x, *others: getattr(x, name)(*others)

    def where(self, condition: Tensor, yes: Any, no: Any) -> Tensor:
        return yes.where(condition, no) if isinstance(yes, Tensor) else no.masked_fill(condition, yes)

    def minimum(self, x: Tensor, high: float) -> Tensor:
        return x.clamp(max=high)

    def maximum(self, x: Tensor, low: float) -> Tensor:
        return x.clamp(min=low)

    def sigmoid(self, x: Tensor) -> Tensor:
        return x.sigmoid()

    def xlogy(self, x: Tensor, y: Tensor) -> Tensor:
        return x.xlogy(y)


ON_TENSORS = _OnTensors(None, lambda name, x: getattr(x, name)())


class Gradient:
    """A rule given as an expression `(xp, grad, ...)`, whose other parameters name what to save.

    It runs as one kernel, the primitive `name`. Where the gradient may itself be differentiated it runs op by op.
    """

    def __init__(self, name: str, expression: Callable[..., Any]) -> None:
        self.expression, self.parameters = expression, parameter_names(expression)[0][1:]
        self.kernel = Pointwise(name, forward=expression, numbers=True)

    def __call__(self, grad: Tensor, *saved: Any) -> Tensor:
        if not current.state.grad_enabled and not transforming():
            return self.kernel(grad, *saved)
        wide = [widened(each) if isinstance(each, Tensor) else each for each in (grad, *saved)]
        result = self.expression(ON_TENSORS, *wide)
        return result if wide[0] is grad else narrowed(result, grad)
