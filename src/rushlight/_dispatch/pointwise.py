"""The family of elementwise ops."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from rushlight import _native
from rushlight._base import dtypes as all_dtypes
from rushlight._base.dtypes import DType
from rushlight._base.state import current
from rushlight._core.arguments import check_dtype
from rushlight._core.kinds import Kind, kind_of
from rushlight._core.promotion import as_number, broadcast_shape, checked_width, common_device, common_dtype, floating
from rushlight._core.tensor import Tensor, new_tensor
from rushlight._dispatch.out_forms import IN_PLACE, write_in_place, write_out
from rushlight._dispatch.primitive import POINTWISE, Primitive, is_recording
from rushlight._dispatch.rules import parameter_names
from rushlight._memory.layout import Array, memory_order, write_turns
from rushlight._tape.history import check_history_writable, check_memory_writable


class _Operand(np.lib.mixins.NDArrayOperatorsMixin):
    """Answers a ufunc with the call itself, on which nothing more can be computed."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        return NotImplemented if options or method != "__call__" else iter((ufunc, operands))


class Pointwise(Primitive):
    """An elementwise op on any number of operands, called as `op(*operands, out=None)`, or with `out` last.

    The family promotes and broadcasts, and handles `out=`, in-place writes, meta and `vmap`. The forward gets operands
    of one dtype. The rules give the plain derivative times `grad`, so they serve forward mode too.

    Args:
        to_float: Integers are computed in the default dtype.
        returns: From the operands' dtype to the result's, if they differ. The forward's result is cast to it.
        numbers: The forward and the rules cope with Python numbers. Otherwise numbers become 0-d tensors.
        unpromoted: Parameters that are passed on as they are: a mask, or an option.
        holomorphic: For complex operands the family conjugates around the rules. If False they are reverse rules as
            they stand.
        check: Raises for operands whose types or dtypes alone rule them out. It runs once for each sort of call.
        scales: A half type meets a 0-d second operand with all of that one's digits and range, as it meets a number.
        exact_out: `out=` must have the result's very dtype. A function of the operands says so call by call.

    A native kernel with the op's name is used where there is one. native/core/pointwise.cpp is the path of a call.
    """

    family = POINTWISE

    def __init__(
        self,
        name: str,
        *,
        forward: Callable[..., Any],
        dtypes: Collection[DType] = all_dtypes.ALL,
        to_float: bool = False,
        returns: Callable[[DType], DType] | None = None,
        numbers: bool = False,
        unpromoted: Sequence[str] = (),
        holomorphic: bool = True,
        scales: bool = False,
        exact_out: bool | Callable[..., bool] = False,
        check: Callable[..., None] | None = None,
        **options: Any,
    ) -> None:
        self.check, self.scales = check, scales
        self.accepted, self.to_float, self.returns = dtypes, to_float, returns
        self.numbers, self.holomorphic, self.exact_out = numbers, holomorphic, exact_out
        names = parameter_names(forward)[0][1:]
        self.promoted = [place for place, each in enumerate(names) if each not in unpromoted]
        self.arity, self.promoted_bits = len(names), sum([1 << place for place in self.promoted])
        options |= {"dtypes": dtypes, "batch": _broadcast_batch, "shape": self._describe}
        super().__init__(name, forward=forward, operands="? ".join(names) + "?", **options)

    def fitted(self, operands: Sequence[Any]) -> tuple[Any, ...]:
        """`operands`, with Python's own numbers for NumPy's and the like."""
        return tuple([
            each if isinstance(each, Tensor) or place not in self.promoted else as_number(self.name, each)
            for place, each in enumerate(operands)
        ])  # fmt: skip

    def plan(self, operands: Sequence[Any]) -> tuple[Kind, Kind, int, Callable[..., Array]]:
        """For all operands like these: the kind to compute in, the result's, which to convert, and the last resort."""
        if self.check is not None:
            self.check(*operands)
        for operand in operands:
            if isinstance(operand, Tensor) and operand._kind.layout is not None:
                # The core hands such a call to the layout, with its operands as they are.
                return operand._kind, operand._kind, 0, self
        dtype = common_dtype([operands[place] for place in self.promoted])
        kind = kind_of(floating(dtype) if self.to_float else dtype, common_device(self.name, operands))
        check_dtype(self.name, kind.dtype, self.accepted)
        result_kind = kind.with_dtype(self.returns(kind.dtype)) if self.returns else kind
        if self.scales and _has_wider_scale(kind, *operands):
            return kind, kind, 1 << self.arity, self

        def is_ready(operand: Any) -> bool:
            if isinstance(operand, Tensor):
                return operand._kind is kind
            # Arithmetic on a half type keeps the digits of a number, but a comparison first rounds it to that type.
            return self.numbers and (kind.wide is kind or (type(operand) is not complex and self.returns is None))

        converted = sum([1 << place for place in self.promoted if not is_ready(operands[place])])
        if not any(isinstance(operands[place], Tensor) for place in self.promoted):
            converted |= 1 << self.promoted[0]
        return kind, result_kind, converted, kind.backend.pointwise_kernel(self, kind, result_kind)

    def widened(self, operands: Sequence[Tensor], out: Any) -> Tensor:
        """A call whose plan converts an operand past the last: it is made in float32, and its result is narrowed."""
        if out is not None:
            return self.write(operands, out)
        input, scale = operands
        return self(input._as_kind(input._kind.wide), scale)._as_kind(input._kind)

    def convert(self, operand: Any, kind: Kind) -> Tensor:
        if isinstance(operand, Tensor):
            return operand._as_kind(kind)
        array = kind.backend.empty((), kind.numpy)
        kind.backend.fill(array, checked_width(self.name, operand))
        return new_tensor(array, kind)

    @cached_property
    def ufunc(self) -> np.ufunc | None:
        """The function of NumPy's that the forward is, if it is no more. The core then runs its inner loop."""
        operands = [_Operand() for _ in range(self.arity)]
        try:
            ufunc, given = self.forward(np, *operands)
        except Exception:
            return None
        return ufunc if list(map(id, given)) == list(map(id, operands)) else None

    def _describe(self, *operands: Any) -> tuple[Any, ...]:
        shapes = [each._shape for each in operands if isinstance(each, Tensor)]
        return broadcast_shape(self.name, *shapes), self.plan(self.fitted(operands))[1].dtype

    def check_history(self, target: Tensor) -> None:
        check_history_writable(f"{self.name}_", target)

    def write(self, operands: Sequence[Any], out: Any) -> Tensor:
        """A call with `out` whose result cannot go straight there."""
        if out is not IN_PLACE:
            exact = self.exact_out(*operands) if callable(self.exact_out) else self.exact_out
            return write_out(self.name, out, self(*operands), operands, casts=not exact)
        name, target, state = f"{self.name}_", operands[self.promoted[0]], current.state
        recording = self.differentiable and is_recording(state, operands)
        if recording:
            self.check_history(target)
        if state.level is None:
            check_memory_writable(name, target)
            has_elements = not target._kind.is_meta and target._kind.layout is None
            if not recording and has_elements and target._elements.may_overlap_itself:
                return self._write_in_turns(operands, target)
        if recording or state.level is not None:
            operands = [each.clone() if each is target else each for each in operands]
        return write_in_place(name, target, self(*operands))

    def _write_in_turns(self, operands: Sequence[Any], target: Tensor) -> Tensor:
        """Update a location once for each element that it holds. One pass would leave that to tiles and threads."""
        shape, index_kind = target._shape, kind_of(all_dtypes.int64)
        others = [each.clone().expand(shape) if isinstance(each, Tensor) else each for each in operands]
        others[self.promoted[0]] = target
        layout = _native.empty_like_result(
            bool, *[each._elements.mirror for each in others if isinstance(each, Tensor)]
        )
        for turn in write_turns(target._elements.mirror, memory_order(layout)):
            index = tuple([new_tensor(each, index_kind) for each in turn])
            target[index] = self(*[x[index] if isinstance(x, Tensor) else x for x in others], IN_PLACE)
        return target

    def push_forward(self, tangents: Sequence[Tensor | None], result: Tensor, operands: Sequence[Any]) -> Tensor:
        """The Jacobian is diagonal, so a rule maps an operand's tangent as it maps the result's gradient."""
        values = {"result": result, **dict(zip(self.parameters, operands))}
        total = None
        for name, tangent in zip(self.parameters, tangents):
            if tangent is not None:
                rule = self.rule_for(name)
                term = rule(tangent.expand_as(result), *[values[each] for each in parameter_names(rule)[0][1:]])
                total = term if total is None else total + term
        return total  # type: ignore[return-value]


def _has_wider_scale(kind: Kind, input: Any, scale: Any) -> bool:
    if kind.dtype not in (all_dtypes.float16, all_dtypes.bfloat16) or not isinstance(scale, Tensor):
        return False
    is_scale = not scale._ndim and scale._kind.is_cpu and scale.dtype is not kind.dtype
    return is_scale and isinstance(input, Tensor) and input._kind is kind


def _broadcast_batch(primitive: Primitive, size: int, batched: Sequence[bool], *operands: Any) -> Tensor:
    rank = max(each.ndim - has_batch for each, has_batch in zip(operands, batched) if isinstance(each, Tensor))
    return primitive(
        *[
            each[(slice(None), *[None] * (rank + 1 - each.ndim))] if has_batch and each.ndim <= rank else each
            for each, has_batch in zip(operands, batched)
        ]
    )
