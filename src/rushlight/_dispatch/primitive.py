"""What a primitive declares. native/core/call.cpp is the path of a call, and asks the methods here what it must."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import Any

from rushlight import _native
from rushlight._base.dtypes import ALL, DType
from rushlight._base.state import ThreadState
from rushlight._core.arguments import check_dtype
from rushlight._core.kinds import CPU_FLOAT32, CPU_KINDS, Kind, kind_of
from rushlight._core.promotion import common_device
from rushlight._core.tensor import Tensor, new_tensor
from rushlight._dispatch.registry import register
from rushlight._dispatch.rules import Recipe, Rule, parameter_names
from rushlight._memory.layout import Shape

# The families of native/core/primitive.h.
GENERAL, POINTWISE, VIEW, MUTATION, WRITE = range(5)


class _InCore:
    """The forward of a primitive whose kernel in native/ops never declines. Only callers that hold arrays need it."""

    def __init__(self, primitive: Primitive, parameters: str) -> None:
        self.primitive, self.variadic = primitive, "*" in parameters
        self.parameters = ("xp", *parameters.replace("*", "").split())

    def __call__(self, xp: Any, *args: Any) -> Any:
        made = self.primitive(*[new_tensor(a, CPU_KINDS[a.dtype]) if isinstance(a, xp.ndarray) else a for a in args])
        return made._array if isinstance(made, Tensor) else tuple([each._array for each in made])


class Primitive(_native.PrimitiveBase):
    """An op that computes on arrays. Call it with every argument, positionally, already checked.

    On the CPU, a kernel of the same name in native/ops gets the first try.

    Args:
        forward: `(xp, *arguments)`, with arrays for the tensors, to an array or a tuple of them. It must not write to
            its arguments. Its parameter names are those that the rules use; the last may be starred. Where a
            native kernel takes every call on the CPU, just those names, as in `"input dim *options"`.
        operands: Which parameters are tensors, where the default in `schemas.py` is wrong.
        d_<name>: The gradient for one operand: `(grad, ...)`, in Tensor ops. The other parameters name what to save:
            arguments, `<name>_shape` or `result`. The engine sums over broadcast dimensions and casts. A primitive
            with no rule at all is not differentiable.
        backward: Instead of those, one rule for all operands: `(grad, needs, ...)` to a sequence of gradients. Both
            `needs` and that sequence are aligned with the arguments.
        auxiliary: Only the first result is differentiable, and `grad` is its gradient. A rule that asks for
            `extras` in place of `result` gets the others, and leaves the first free to be overwritten. Without this
            option, `grad` for several results is a tuple with None for those that have none.
        dtypes: What the first tensor's dtype may be.
        exact: The forward only moves or compares elements. Otherwise half types are computed in float32.
        finished: The forward returns fresh arrays in their final layout, as native kernels do.
            Otherwise the results are made contiguous and independent of the arguments.
        shape: For the meta device: `(*arguments)`, with tensors, to `(shape, dtype)`, `(shape, dtype, strides)` or
            a list of those. Where the data decide, it raises NotImplementedError.
        batch: For `vmap`: `(primitive, size, batched, *arguments)` to results with the batch first. `batched` tells
            which arguments have it, also first. Without it `vmap` loops.
        linear: The op is linear in its floating operands taken together, so it is its own forward rule.
        tangent: The forward rule: `(tangents, result, *arguments)`, with None for constants. Without either, the
            reverse rule is transposed.
        random: The forward draws random numbers, so `vmap` applies its `randomness`.
        shown_as: The name in `grad_fn`, if it is not the primitive's less any `fused_`.
        registered: It can be found by its name, which must be unique. False for a second form of another op.
    """

    family = GENERAL
    mutates = makes_views = False
    # Whether the rules give plain derivatives, around which complex gradients are conjugated: see `Pointwise`.
    holomorphic = False

    def __init__(
        self,
        name: str,
        *,
        forward: Callable[..., Any] | str,
        operands: str | None = None,
        backward: Rule | None = None,
        auxiliary: bool = False,
        dtypes: Collection[DType] | None = None,
        exact: bool = False,
        finished: bool = False,
        shape: Callable[..., Any] | None = None,
        batch: Callable[..., Any] | None = None,
        linear: bool = False,
        tangent: Callable[..., Any] | None = None,
        random: bool = False,
        shown_as: str | None = None,
        registered: bool = True,
        **rules: Rule,
    ) -> None:
        forward = _InCore(self, forward) if isinstance(forward, str) else forward
        self.name, self.forward, self.backward, self.rules = name, forward, backward, rules
        self.auxiliary, self.dtypes, self.exact, self.finished = auxiliary, dtypes, exact, finished
        self.shape, self.batch, self.linear, self.tangent, self.random = shape, batch, linear, tangent, random
        self.operands, self.shown_as = operands, shown_as or name.removeprefix("fused_")
        names, self.variadic = parameter_names(forward)
        self.parameters = names[1:]
        self.differentiable = backward is not None or bool(rules)
        self.dtype_bits = _bits(ALL if dtypes is None else frozenset(dtypes))
        for rule in rules:
            if not rule.startswith("d_") or rule[2:] not in self.parameters:
                raise TypeError(f"{name}: '{rule}' is neither an option nor the rule of one of {self.parameters}.")
        if registered:
            register(self)
        self._declare()

    def compute(self, args: Sequence[Any]) -> tuple[Kind, Any]:
        """A kind on the results' device, and their arrays, for a call that the forward cannot take as it is."""
        first = next((arg for arg in args if isinstance(arg, Tensor)), None)
        if first is None:
            # A factory says where its result goes with a `Kind` among its arguments.
            kind = next((arg for arg in args if type(arg) is Kind), CPU_FLOAT32)
        else:
            if self.dtypes is not None:
                check_dtype(self.name, first.dtype, self.dtypes)
            # The first operand may be a CPU scalar among tensors on another device.
            kind = kind_of(first.dtype, common_device(self.name, args))
        return kind, self.run_on(kind, args)

    def run_on(self, kind: Kind, args: Sequence[Any]) -> Any:
        return kind.backend.run(self, kind, args)

    def recipe(self, needs: int) -> Recipe:
        return Recipe(self, [bool(needs >> place & 1) for place in range(len(self.parameters))])

    def rule_for(self, operand: str) -> Rule:
        def refuse(grad: Tensor) -> Tensor:
            raise NotImplementedError(f"{self.name}: the derivative for '{operand}' is not implemented. Detach it.")

        return self.rules.get(f"d_{operand}", refuse)

    def __repr__(self) -> str:
        return f"<primitive {self.name}>"


@cache
def _bits(dtypes: frozenset[DType]) -> int:
    return sum([1 << dtype.number for dtype in dtypes])


def is_recording(state: ThreadState, values: Sequence[Any]) -> bool:
    return state.grad_enabled and True in [isinstance(value, Tensor) and value.requires_grad for value in values]


def like_input(input: Tensor, *others: Any) -> tuple[Shape, DType]:
    """The shape rule of an op whose result is like its first argument."""
    return input._shape, input.dtype


def with_batch(size: int, batched: Sequence[bool], args: Sequence[Any]) -> list[Any]:
    """`args`, with the tensors that lack the batch expanded to have it."""
    return [
        arg.expand(size, *arg.shape) if isinstance(arg, Tensor) and not has_batch else arg
        for arg, has_batch in zip(args, batched)
    ]


def over_leading_dims(primitive: Primitive, size: int, batched: Sequence[bool], *args: Any) -> Any:
    """The batch rule of an op that works on the last dimensions, and loops over any before them."""
    return primitive(*with_batch(size, batched, args))


def along_dims(primitive: Primitive, size: int, batched: Sequence[bool], *args: Any) -> Any:
    """The batch rule of an op whose arguments `dim` or `dims`, counted from the front, say where it works."""
    moved = with_batch(size, batched, args)
    for place, name in enumerate(primitive.parameters):
        if name == "dim":
            moved[place] += 1
        elif name == "dims":
            moved[place] = tuple(dim + 1 for dim in moved[place])
    return primitive(*moved)
