"""Ops on each element of a nested tensor, which run once on all its values."""

from __future__ import annotations

from typing import Any

import rushlight as rl
from rushlight._base.state import current
from rushlight._core.tensor import Tensor
from rushlight._dispatch.primitive import is_recording
from rushlight._layouts.husks import parts_of
from rushlight._layouts.lifting import Op, call_changed
from rushlight._layouts.nested.structure import JAGGED, LISTED, items_of, like, structure_of, values_of
from rushlight._tape.history import replace_node

# A name in brackets stands for a whole family of `_ops`.
_ELEMENTWISE = (
    "<operator> <elementwise> <special> <layers.activations> <random.fills> dropout dropout_ alpha_dropout copy_ fill_ "
    "zero_ masked_fill masked_fill_"
)
_CONVERSIONS = (
    "bfloat16 bool byte char clone contiguous cpu cuda double empty_like float full_like half int long ones_like "
    "pin_memory rand_like randint_like randn_like short type zeros_like"
)
# Members of those families that look at more than one element.
_NOT_ELEMENTWISE = "prelu isin"


def _spread(op: str, dense: Tensor, nested: Tensor) -> Tensor:
    """`dense`, so that it broadcasts to the values of `nested` as it would to each item."""
    structure = structure_of(nested)
    if not dense.ndim:
        return dense
    padded = dense.view(*[1] * (nested.ndim - dense.ndim), *dense.shape)
    if padded.ndim == nested.ndim and len(padded) in (1, len(nested)):
        if LISTED.owns(nested):
            pairs = zip(padded.expand(len(nested), *padded.shape[1:]), structure.shapes)
            return rl.cat([own.expand(shape).flatten() for own, shape in pairs])
        if padded.shape[structure.axis + 1] == 1:
            if len(padded) == 1:
                return padded[0]
            rows = padded.squeeze(structure.axis + 1).index_select(0, structure.rows.owners.to(dense.device))
            return rows.movedim(0, structure.axis)
    raise RuntimeError(
        f"{op}: shape {tuple(dense.shape)} does not broadcast to a nested tensor of {nested.ndim} dimensions. "
        "It may have no more of them, and must have size 1 where the items differ."
    )


def elementwise(op: Op, *args: Any, **kwargs: Any) -> Any:
    name, everything = op.__name__, (*args, *kwargs.values())
    first = next((arg for arg in everything if isinstance(arg, Tensor) and arg.is_nested), None)
    if first is None or (name == "where" and len(everything) == 1):
        JAGGED.refuse(name)

    def operand(tensor: Tensor) -> Tensor:
        if not tensor.is_nested:
            return _spread(name, tensor, first)
        if tensor.ndim != first.ndim or structure_of(tensor) != structure_of(first):
            sizes = ([tuple(item.shape) for item in items_of(each)] for each in (first, tensor))
            raise RuntimeError(
                "{}: nested tensors must have items of the same sizes, not {} and {}.".format(name, *sizes)
            )
        return values_of(tensor)

    target = everything[0]
    if not _writes(op, args, kwargs):
        result = call_changed(op, operand, args, kwargs)
        if isinstance(result, tuple):
            return type(result)([like(first, each) for each in result])
        return like(first, result) if isinstance(result, Tensor) else result
    if not target.is_nested:
        raise RuntimeError(f"{name}: a nested result cannot be written into a plain tensor.")
    if not is_recording(current.state, everything):
        call_changed(op, operand, args, kwargs)
        return target
    if target._shared_at is not None:
        raise RuntimeError(f"{name}: this nested tensor is a view, and cannot be modified inplace. Clone it first.")
    own = values_of(target).clone()
    call_changed(op, lambda each: own if each is target else operand(each), args, kwargs)
    return _recorded_copy(target, like(target, own))


def _writes(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    name, code = op.__name__, op.form.definition.__code__
    if name.endswith("_"):
        return not name.endswith("__") or (op.form.is_operator and name.startswith("__i"))
    return bool((dict(zip(code.co_varnames[: code.co_argcount], args)) | kwargs).get("inplace"))


def _recorded_copy(target: Tensor, source: Tensor) -> Tensor:
    if target.is_leaf and target.requires_grad:
        raise RuntimeError("A leaf nested tensor that requires grad cannot be modified inplace. Use `torch.no_grad()`.")
    parts_of(target).values.copy_(parts_of(source).values)
    replace_node(target, source._node)
    return target


def _convert(op: Op, input: Tensor, *args: Any, **kwargs: Any) -> Any:
    if kwargs.get("layout") is input.layout:
        del kwargs["layout"]
    wants_grad = kwargs.pop("requires_grad", False)
    # Another tensor among the arguments only lends its dtype and device.
    values = values_of(input) if input.is_nested else input
    result = call_changed(lambda *rest, **named: op(values, *rest, **named), _dense_twin, args, kwargs)
    if result is values or not (input.is_nested and isinstance(result, Tensor)):
        return input if result is values else result
    return like(input, result).requires_grad_() if wants_grad else like(input, result)


def _dense_twin(tensor: Tensor) -> Tensor:
    return parts_of(tensor).values if tensor.is_nested else tensor


def _add(input: Tensor, other: Tensor) -> Tensor:
    return elementwise(rl.add, input, other)


for _layout in (JAGGED, LISTED):
    _layout.rule(_ELEMENTWISE)(elementwise)
    _layout.rule(f"{_CONVERSIONS} to type_as")(_convert)
    _layout.rule(_NOT_ELEMENTWISE)(lambda op, *args, **kwargs: JAGGED.refuse(op.__name__))
    # The engine gathers gradients with this.
    _layout.kernels["add"] = _add
