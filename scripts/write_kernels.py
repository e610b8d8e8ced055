"""Write the rows of the CPU's table of pointwise kernels that are formulas, from the ops' Python expressions.

Run it after changing an expression, then build. With `--check` it writes nothing, and fails if the rows are stale.
"""

from __future__ import annotations

import pkgutil
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

from rushlight import _ops
from rushlight._core.vocabulary import Vocabulary
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.registry import PRIMITIVES

ROWS = Path(__file__).resolve().parent.parent / "native/kernels/elementwise/pointwise_formulas.inc"
HEADER = "// Written by scripts/write_kernels.py from the expressions in src/rushlight/_ops. Do not edit.\n"

# The primitives that get a kernel. So does `<name>_backward`, if there is one.
FORMULAS = """
    add sub mul div neg rsqrt reciprocal square cube inverse_square add_scaled addcmul addcdiv clamp clamp_min clamp_max
    frac xlogy sigmoid tanh_backward relu leaky_relu prelu silu gelu gelu_tanh elu selu softplus log_sigmoid mish
    hardtanh hardsigmoid hardswish hardshrink softshrink threshold gated gate_backward
    xlog1py sinc deg2rad rad2deg
    normal_log_density normal_by_loc normal_by_scale gamma_log_density
    mse_loss l1_loss huber_loss smooth_l1_loss soft_margin_loss kl_div binary_cross_entropy
    binary_cross_entropy_with_logits
"""
# Functions of vectors that C++ has under these names. A kernel with a dear one is worth more threads sooner.
CHEAP, DEAR = ("sign", "sqrt", "trunc"), ("exp", "expm1", "log", "log1p", "sin", "softplus", "lgamma", "Normal")
# These get a quicker loop, which takes longer to compile.
ACTIVATIONS = ("sigmoid", "silu", "silu_backward", "gelu", "gelu_backward", "gelu_tanh", "gelu_tanh_backward")


def infix(operator: str, reflected: bool = False) -> Callable[[Vector, Any], Any]:
    template = f"({{1}} {operator} {{0}})" if reflected else f"({{0}} {operator} {{1}})"
    return lambda vector, other: Vector(template, (vector, other))


@dataclass(eq=False)
class Vector:
    """A value in a kernel: C++ with places for its operands, which are vectors or numbers."""

    template: str
    operands: tuple[Any, ...] = ()
    is_dear: bool = False

    __add__, __sub__, __mul__, __truediv__, __and__, __or__ = map(infix, "+-*/&|")
    __radd__, __rsub__, __rmul__, __rtruediv__ = (infix(operator, True) for operator in "+-*/")
    __lt__, __le__, __gt__, __ge__, __eq__, __ne__ = map(infix, ["<", "<=", ">", ">=", "==", "!="])

    def __neg__(self) -> Vector:
        return Vector("(-{0})", (self,))

    def __abs__(self) -> Vector:
        return call("abs")(self)

    def __bool__(self) -> NoReturn:
        raise TypeError("An expression cannot branch on an element. Use `xp.where`.")

    def __str__(self) -> str:
        return self.template.format(*self.operands)


def call(name: str) -> Callable[..., Vector]:
    return lambda *operands: Vector(f"{name}({', '.join(['{}'] * len(operands))})", operands, name in DEAR)


def bound(name: str) -> Callable[..., Vector]:
    """`max` and `min` keep a NaN only in their second operand, which is enough if the first is a number."""
    return lambda x, other: call(name)(x, other) if isinstance(other, Vector) else call(name[:3])(other, x)


def costs_much(value: Any) -> bool:
    return isinstance(value, Vector) and (value.is_dear or any(map(costs_much, value.operands)))


def where(condition: Vector, yes: Any, no: Any) -> Vector:
    """A dear `no` is worked out only for a vector in which some lane needs it."""
    if costs_much(no):
        return Vector("select_lazily({0}, {1}, [&] {{ return {2}; }})", (condition, yes, no))
    return call("select")(condition, yes, no)


class OnVectors(Vocabulary):
    def fma(self, a: Any, b: Any, c: Any) -> Vector:
        return call("fma")(a, b, c)

    def softplus(self, x: Vector) -> Vector:
        return call("softplus")(x)

    def normal_cdf(self, x: Vector) -> Vector:
        return Vector("{0}.cdf", (call("Normal")(x),))

    def normal_density(self, x: Vector) -> Vector:
        return Vector("{0}.density", (call("Normal")(x),))


LIBRARY = SimpleNamespace(
    **{name: call(name) for name in (*CHEAP, *DEAR)},
    where=where,
    minimum=bound("minimum"),
    maximum=bound("maximum"),
    clip=lambda x, low, high: call("min")(high, call("max")(low, x)),
    square=lambda x: x * x,
    divide=infix("/"),
)


def row(primitive: Pointwise) -> str:
    """The table's row, in which a value that is used twice has a name."""
    result = primitive.forward(OnVectors(LIBRARY, lambda name, x: call(name)(x)), *map(Vector, primitive.parameters))
    uses: Counter[str] = Counter()
    steps: dict[str, Vector] = {}

    def visit(value: Any) -> None:
        if isinstance(value, Vector) and value.operands:
            uses[str(value)] += 1
            if uses[str(value)] == 1:
                for operand in value.operands:
                    visit(operand)
                steps[str(value)] = value

    visit(result)
    code, lines = {}, []
    for key, step in steps.items():
        code[key] = step.template.format(*[code.get(str(each), each) for each in step.operands])
        if uses[key] > 1:
            name = f"v{len(lines)}"
            lines.append(f"  const auto {name} = {code[key]};\n")
            code[key] = name
    grain = "kDear" if any(step.is_dear for step in steps.values()) else "kCheap"
    grain = "kActivation" if primitive.name in ACTIVATIONS else grain
    parameters = ", ".join(f"auto {name}" for name in primitive.parameters)
    return f'op("{primitive.name}", {grain}, []({parameters}) {{\n{"".join(lines)}  return {code[str(result)]}; }}),\n'


def main() -> None:
    for family in pkgutil.walk_packages(_ops.__path__, f"{_ops.__name__}."):
        import_module(family.name)
    text = HEADER
    for name in FORMULAS.split():
        gradient = PRIMITIVES.get(f"{name}_backward")
        text += row(PRIMITIVES[name]) + (row(gradient) if gradient else "")
    if not ROWS.exists() or ROWS.read_text() != text:
        if "--check" in sys.argv:
            sys.exit(f"Out of date: {ROWS.name}. Run scripts/write_kernels.py, then build.")
        ROWS.write_text(text)


if __name__ == "__main__":
    main()
