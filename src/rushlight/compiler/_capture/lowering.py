"""From recorded primitives to instructions: a kernel that replay calls itself where there is one, or else a call."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._backends.cpu import arrays as cpu
from rushlight._backends.meta import arrays as meta
from rushlight._base.quiet import QUIET, quietly
from rushlight._core.kinds import CPU_FLOAT32, CPU_FLOAT64, Kind
from rushlight._core.tensor import Tensor, new_tensor
from rushlight._dispatch.fused import Fused
from rushlight._dispatch.mutation import write
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.primitive import GENERAL, Primitive
from rushlight._dispatch.reduction import reduced_shape
from rushlight._dispatch.registry import primitive_named
from rushlight._ops.base import checks, conversion, creation, joining, slicing, sums
from rushlight._ops.losses import element_losses
from rushlight._ops.products import matmul as products
from rushlight.compiler._capture.places import Place, whole
from rushlight.compiler._capture.recording import Handover, Step


@dataclass(eq=False)
class Instruction:
    """`kind` is a method of `_native.Replay`, or "handover". `operands` are places, numbers and a call's options."""

    kind: str
    name: str
    outs: list[Place]
    operands: list[Any]
    # It draws, checks or writes something, so it stays even if nothing uses its results.
    has_effects: bool = False
    function: Any = None
    # What a call returns are arrays that share memory with nothing.
    finished: bool = True
    accumulate: bool = False
    activation: str | None = None
    links: list[Instruction] = field(default_factory=list)

    def reads(self) -> list[Place]:
        return [each for each in self.operands if type(each) is Place] + (self.outs if self.accumulate else [])


Lowered = Sequence[Instruction] | None


def _are_real(step: Step) -> bool:
    """Whether all tensors are nonempty, and all of float32 or all of float64."""
    places = [each for each in (*step.arguments, *step.results) if type(each) is Place]
    return places[0].kind in (CPU_FLOAT32, CPU_FLOAT64) and all(
        x.kind is places[0].kind and x.model.size for x in places
    )


def _copy(name: str, out: Place, source: Place) -> Instruction:
    return Instruction("copy", name, [out], [source])


def _fill(out: Place, value: Any) -> Instruction:
    return _copy("fill", out, whole(quietly(cpu.cast, np.array(value), out.kind.numpy), out.kind, fixed=True))


def _reshaped(place: Place, shape: Sequence[int]) -> Place | None:
    try:
        return replace(place, model=place.model.reshape(shape, copy=False))
    except ValueError:
        return None


def _rows(place: Place) -> Place | None:
    return _reshaped(place, (-1, place.model.shape[-1]))


def _transposed(place: Place | None) -> Place | None:
    return place and replace(place, model=place.model.T)


def _product(step: Step, left: Place | None, right: Place | None, bias: Place | None = None) -> Lowered:
    if left is None or right is None or not (bias is None or bias.model.flags.c_contiguous):
        return None
    (out,) = step.results
    return [Instruction("product", step.primitive.name, [_rows(out) or out], [left, right, bias])]


def _lower_sum(step: Step) -> list[Instruction]:
    (input, dims, _), (out,) = step.arguments, step.results
    total = Instruction(
        "sum", "sum", [replace(out, model=out.model.reshape(reduced_shape(input.model.shape, dims, True)))], [input]
    )
    if step.primitive is sums.summed:
        return [total]
    count = float(math.prod(input.model.shape[dim] for dim in dims))
    return [total, Instruction("elementwise", "div", [out], [out, count])]


def _lower_join(step: Step) -> Iterator[Instruction]:
    (dim, *parts), (out,), start = step.arguments, step.results, 0
    for index, part in enumerate(parts):
        entry = index if step.primitive is joining._stack else slice(start, start := start + part.model.shape[dim])
        yield _copy(step.primitive.name, out.viewed(out.model[slicing.along(dim, entry)]), part)


def _lower_placed(step: Step) -> Lowered:
    (part, _, view, options), (out,) = step.arguments, step.results
    return [_fill(out, 0), _copy("place", out.viewed(primitive_named(view).forward(np, out.model, *options)), part)]


def _lower_copy(step: Step) -> Lowered:
    source, (out,) = step.arguments[0], step.results
    return [_copy("clone", out, source)] if source.kind is out.kind else None


def _lower_write(step: Step) -> Lowered:
    target, source = step.arguments
    # Only a temporary is known not to overlap the target.
    separate = source.origin.is_temporary and source.origin is not target.origin
    return [_copy("copy_", target, source)] if separate and source.kind is target.kind else None


def _lower_pointwise(step: Step) -> Lowered:
    name, (out,) = step.primitive.name, step.results
    operands = [
        each if isinstance(each, Place) else float(each)
        for each in step.arguments
        if isinstance(each, Place | int | float)
    ]
    kinds = {each.kind for each in operands[name == "where" :] if type(each) is Place} | {out.kind}
    if len(operands) < len(step.arguments) or kinds not in ({CPU_FLOAT32}, {CPU_FLOAT64}) or name not in _NATIVE_NAMES:
        return None
    return [Instruction("elementwise", name, [out], operands)]


def _lower_loss(step: Step, input: Place, target: Place, reduction: str, *options: float) -> Lowered:
    name, (out,), operands = step.primitive.shown_as, step.results, [input, target, *map(float, options)]
    if reduction == "none":
        return [Instruction("elementwise", name, [out], operands)]
    losses = whole(meta.empty(input.model.shape, out.kind.numpy), out.kind)
    dims = tuple(range(input.model.ndim))
    total = _lower_sum(Step(sums.summed if reduction == "sum" else sums.averaged, [losses, dims, False], [out], []))
    return [Instruction("elementwise", name, [losses], operands), *total]


def _lower_range_check(step: Step) -> Lowered:
    return [Instruction("call", step.primitive.name, [], step.arguments, True, checks._inspect_range)]


_LOSSES = [each for each in vars(element_losses).values() if isinstance(each, element_losses._Loss)]
_NATIVE_NAMES = frozenset(_native.pointwise_names())
_FOR_ANY_DTYPE: dict[Primitive, Callable[[Step], Any]] = {
    creation._full: lambda step: [_fill(step.results[0], step.arguments[-1] or 0)],
    conversion._clone: _lower_copy,
    conversion._to_copy: _lower_copy,
    write: _lower_write,
    slicing.placed: _lower_placed,
    joining._cat: _lower_join,
    joining._stack: _lower_join,
    checks._in_range: _lower_range_check,
}
_FOR_REALS: dict[Primitive, Any] = {
    sums.summed: lambda step, *arguments: _lower_sum(step),
    sums.averaged: lambda step, *arguments: _lower_sum(step),
    products._linear: lambda step, x, weight, bias: _product(step, _rows(x), _transposed(weight), bias),
    products._rows_by_matrix: lambda step, rows, matrix: _product(step, _rows(rows), matrix),
    products._outer_sum: lambda step, left, right: _product(step, _transposed(_rows(left)), _rows(right)),
    **{loss.fused: _lower_loss for loss in _LOSSES},
}


def _on_tensors(primitive: Primitive, kinds: Sequence[Kind | None], *arguments: Any) -> Any:
    results = primitive(*[each if kind is None else new_tensor(each, kind) for each, kind in zip(arguments, kinds)])
    return results._array if isinstance(results, Tensor) else results and tuple([each._array for each in results])


def _call(step: Step) -> Instruction:
    """The shortest way to the primitive's arithmetic that has nothing left to decide."""
    primitive, arguments = step.primitive, step.arguments
    kinds = [each.kind if type(each) is Place else None for each in arguments]
    present = [kind for kind in kinds if kind is not None]
    is_native = isinstance(primitive, Fused) or "convolution" in primitive.name or "_pool" in primitive.name
    plain = primitive.family == GENERAL and not is_native and all(kind.wide is kind for kind in present)
    function: Callable[..., Any]
    finished = True
    if plain:
        # A context of its own will do for good, since a program never runs twice at once.
        function, arguments, finished = QUIET.copy().run, [primitive.forward, np, *arguments], primitive.finished
    elif isinstance(primitive, Pointwise) and len(set(present)) == 1:
        function = present[0].backend.pointwise_kernel(primitive, present[0], step.results[0].kind)
        arguments = [*arguments, None]
    else:
        function = functools.partial(_on_tensors, primitive, kinds)
    # Any call may raise for bad data, as an index check does, and eager would.
    pure = isinstance(primitive, Pointwise) and all(kind.differentiable for kind in present)
    outs = step.results or step.written
    return Instruction("call", primitive.name, outs, list(arguments), not pure, function, finished, bool(step.written))


def lower(step: Step | Handover) -> Sequence[Instruction]:
    if isinstance(step, Handover):
        return [Instruction("handover", "live call" if step.call else "return", [], step.shown(), True, step)]
    primitive, lowered = step.primitive, None
    if primitive in _FOR_ANY_DTYPE:
        lowered = _FOR_ANY_DTYPE[primitive](step)
    elif primitive in _FOR_REALS and _are_real(step):
        lowered = _FOR_REALS[primitive](step, *step.arguments)
    elif isinstance(primitive, Pointwise):
        lowered = _lower_pointwise(step)
    return [_call(step)] if lowered is None else list(lowered)
