"""From our primitives to ATen's operators, which are what `__torch_dispatch__` is shown.

An entry takes a primitive's arguments and calls operators that are not composite. A pointwise primitive with ATen's
name and operands needs none. Any other is shown as itself, `ops.rushlight.<name>`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from rushlight._aten.operators import PACKETS, OpOverload, OpOverloadPacket, Tag, aten, find_packet
from rushlight._base.formats import contiguous_format
from rushlight._core.kinds import Kind
from rushlight._core.promotion import broadcast_shape
from rushlight._core.tensor import Tensor
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.primitive import Primitive
from rushlight._memory.layout import Shape, contiguous_strides
from rushlight._native import can_view

_END = 2**63 - 1


def _reshaped(input: Tensor, shape: Shape) -> Tensor:
    if input._shape == shape:
        return input
    return aten.view(input if can_view(input, shape) else aten.clone(input, memory_format=contiguous_format), shape)


def _rows(input: Tensor) -> Tensor:
    return _reshaped(input, (math.prod(input._shape[:-1]), input._shape[-1]))


def _product(rows: Tensor, matrix: Tensor, bias: Tensor | None = None) -> Tensor:
    product = aten.mm(_rows(rows), matrix) if bias is None else aten.addmm(bias, _rows(rows), matrix)
    return _reshaped(product, (*rows._shape[:-1], matrix._shape[1]))


def _bmm(input: Tensor, other: Tensor) -> Tensor:
    batch = tuple(broadcast_shape("matmul", input._shape[:-2], other._shape[:-2]))

    def stacked(each: Tensor) -> Tensor:
        each = each if each._shape[:-2] == batch else aten.expand(each, (*batch, *each._shape[-2:]))
        return _reshaped(each, (math.prod(batch), *each._shape[-2:]))

    return _reshaped(aten.bmm(stacked(input), stacked(other)), (*batch, input._shape[-2], other._shape[-1]))


def _subscripted(input: Tensor, key: Sequence[Any]) -> Tensor:
    view, dim = input, 0
    for entry in key:
        if entry is Ellipsis:
            dim += input._ndim - sum([each is not None and each is not Ellipsis for each in key])
        elif entry is None:
            view, dim = aten.unsqueeze(view, dim), dim + 1
        elif not isinstance(entry, slice):
            view = aten.select(view, dim, entry)
        else:
            if entry != slice(None):
                view = aten.slice(
                    view, dim, entry.start or 0, _END if entry.stop is None else entry.stop, entry.step or 1
                )
            dim += 1
    return aten.alias(view) if view is input else view


def _transposed(input: Tensor, first: int, second: int) -> Tensor:
    return aten.t(input) if input._ndim == 2 and first != second else aten.transpose(input, first, second)


def _laid_out(result: Tensor, strides: Shape | None) -> Tensor:
    """A wrapper lays its results out as it likes, but a dense one must have the strides that were asked for."""
    wanted = strides or contiguous_strides(result._shape)
    return result if result._kind.layout is not None or result.stride() == wanted else result._copy_with_strides(wanted)


def _copy(input: Tensor, kind: Kind, strides: Shape | None) -> Tensor:
    options: dict[str, Any] = {} if strides or input._contiguous else {"memory_format": contiguous_format}
    if kind.dtype is input.dtype and kind.device is input.device:
        return aten.clone(input, **options)
    device = None if kind.device is input.device else kind.device
    return aten._to_copy(input, dtype=kind.dtype, device=device, **options)


def _full(like: Tensor | None, kind: Kind, shape: Shape, strides: Shape | None, value: Any) -> Any:
    if like is None and strides is not None:
        return NotImplemented
    name = "empty" if value is None else "zeros" if value == 0 else "ones" if value == 1 else "full"
    filling, options = [value] if name == "full" else [], {"dtype": kind.dtype, "device": kind.device}
    if like is None:
        return getattr(aten, name)(shape, *filling, **options)
    if like._shape == shape:
        return getattr(aten, f"{name}_like")(like, *filling, **options)
    return getattr(aten, f"new_{name}")(like, shape, *filling, **options)


def _sum(input: Tensor, dims: Shape, keepdim: bool) -> Any:
    if not dims and input._ndim:
        return aten.clone(input)
    dtype = None if input._kind.differentiable else input.dtype
    if len(dims) == input._ndim and not keepdim:
        return aten.sum.default(input, dtype=dtype)
    return aten.sum.dim_IntList(input, dims, keepdim, dtype=dtype)


def _reduction(name: str) -> Callable[..., Any]:
    """To ATen, no dimensions are all of them."""
    return lambda input, dims, keepdim: getattr(aten, name)(input, dims, keepdim) if dims else NotImplemented


def _along_one(name: str) -> Callable[..., Any]:
    return lambda input, dims, keepdim: getattr(aten, name)(input, *dims, keepdim) if len(dims) == 1 else NotImplemented


def _convolution(input: Tensor, weight: Tensor, bias: Any, size: Shape, sliding: Any, groups: int) -> Any:
    if sliding.positions(input._shape[2:], weight._shape[2:]) != tuple(size):
        return NotImplemented
    return aten.convolution(input, weight, bias, *sliding, False, [0] * len(size), groups)


def _commuting(name: str) -> Callable[..., Any]:
    return lambda input, other: getattr(aten, name)(*((input, other) if isinstance(input, Tensor) else (other, input)))


def _softmax(name: str) -> Callable[..., Any]:
    return lambda input, dim: getattr(aten, name)(input, dim, False)


def _power(exponent: float) -> Callable[..., Any]:
    return lambda input: aten.pow(input, exponent)


def _as_tensor(value: Any, like: Any) -> Tensor:
    return value if isinstance(value, Tensor) else aten.scalar_tensor(value, dtype=like.dtype, device=like.device)


def _where(condition: Tensor, input: Any, other: Any) -> Any:
    like = input if isinstance(input, Tensor) else other
    if not isinstance(like, Tensor) or not like._kind.differentiable:
        return NotImplemented
    return aten.where(condition, _as_tensor(input, like), _as_tensor(other, like))


SPELLINGS: dict[str, Callable[..., Any]] = {
    # Views and copies.
    **dict.fromkeys(("slice", "select"), _subscripted),
    **dict.fromkeys(("view", "squeeze", "unsqueeze"), lambda input, shape: aten.view(input, shape)),
    **dict.fromkeys(("clone", "to_copy"), _copy),
    **{
        name: lambda *args, name=name: getattr(aten, name)(*args)
        for name in ("detach", "alias", "permute", "expand", "diagonal", "unfold", "unbind", "view_as_real", "flip")
    },
    "view_dtype": lambda input, dtype: aten.view.dtype(input, dtype),
    "view_as_complex": lambda input, dtype: aten.view_as_complex(input),
    "transpose": _transposed,
    "split": lambda input, dim, sizes: aten.split_with_sizes(input, sizes, dim),
    "cat": lambda dim, *tensors: aten.cat(tensors, dim),
    "stack": lambda dim, *tensors: aten.stack(tensors, dim),
    "roll": lambda input, dim, shift: aten.roll(input, [shift], [dim]),
    "triangle": lambda input, offset, upper: (aten.triu if upper else aten.tril)(input, offset),
    "full": _full,
    "copy_": lambda target, source: aten.copy_(target, source),
    "fill_": lambda target, value: aten.fill_(target, value),
    # Pointwise ops.
    **{name: _commuting(name) for name in ("add", "mul")},
    **{name: _power(n) for name, n in {"first_power": 1, "square": 2, "cube": 3, "inverse_square": -2}.items()},
    "sub": lambda input, other: aten.sub(input, other) if isinstance(input, Tensor) else aten.rsub(other, input),
    "add_scaled": lambda input, other, alpha: (
        aten.add(input, other, alpha=alpha) if isinstance(input, Tensor) else NotImplemented
    ),
    "addcmul": lambda *operands: aten.addcmul(*operands[:3], value=operands[3]),
    "addcdiv": lambda *operands: aten.addcdiv(*operands[:3], value=operands[3]),
    "where": _where,
    "masked_fill": lambda mask, input, value: aten.masked_fill(input, mask, value),
    "polygamma": lambda input, n: aten.polygamma(n, input),
    "gelu": lambda input: aten.gelu(input),
    "gelu_tanh": lambda input: aten.gelu(input, approximate="tanh"),
    "gelu_backward": lambda grad, input: aten.gelu_backward(grad, input),
    "gelu_tanh_backward": lambda grad, input: aten.gelu_backward(grad, input, approximate="tanh"),
    "silu_backward": lambda grad, input: aten.silu_backward(grad, input),
    "relu_backward": lambda grad, output: aten.threshold_backward(grad, output, 0),
    # Products, reductions and layers.
    "mm": _product,
    "linear": lambda input, weight, bias: _product(input, aten.t(weight), bias),
    "outer_sum": lambda left, right: aten.mm(aten.t(_rows(left)), _rows(right)),
    "mv": lambda rows, vector: (aten.dot if rows._ndim == 1 else aten.mv)(rows, vector),
    "bmm": _bmm,
    "convolution": _convolution,
    "sum": _sum,
    **{name: _reduction(name) for name in ("mean", "amax", "amin", "logsumexp")},
    **{name: _along_one(name) for name in ("max", "min", "argmax", "argmin")},
    **{f"{prefix}{name}": _softmax(f"_{name}") for name in ("softmax", "log_softmax") for prefix in ("", "fused_")},
    "cumsum": lambda input, dim, reverse: NotImplemented if reverse else aten.cumsum(input, dim, dtype=input.dtype),
    "embedding": lambda weight, indices, *options: aten.embedding(weight, indices, *options),
    "index": lambda input, dim, *indices: aten.index(input, [*[None] * dim, *indices]),
    "index_put": lambda input, values, accumulate, dim, *indices: aten.index_put(
        input, [*[None] * dim, *indices], values, accumulate
    ),
}
_SAME_NAME = {"hardswish", "leaky_relu", "tanh_backward", "sigmoid_backward", "floor_divide", "complex"}


class _PrimitiveOverload(OpOverload):
    """A primitive as an operator. Its arguments are passed on as they are."""

    def __init__(self, primitive: Primitive) -> None:
        packet = PACKETS["rushlight", primitive.name] = OpOverloadPacket("rushlight", primitive.name)
        aliasing = "(a!)" if primitive.mutates else "(a)" if primitive.makes_views else ""
        first, *others = primitive.parameters
        parameters = ", ".join([f"Any{aliasing} {first}", *[f"Any {name}" for name in others]])
        is_random = primitive.random or "generator" in primitive.parameters
        super().__init__(packet, f"{primitive.name}({parameters}) -> Any", [Tag.nondeterministic_seeded] * is_random)
        packet.by_name["default"], self.primitive = self, primitive

    def __call__(self, /, *args: Any) -> Any:
        return self.primitive(*args)


@cache
def as_operator(primitive: Primitive) -> OpOverload:
    return _PrimitiveOverload(primitive)


def _by_name(primitive: Primitive, args: Sequence[Any]) -> Any:
    packet = find_packet("aten", primitive.name) or find_packet("aten", f"special_{primitive.name}")
    if packet is None or (found := packet.match(args, {}, False)) is None:
        return NotImplemented
    op, values = found
    is_same = primitive.name in _SAME_NAME or (Tag.pointwise in op.tags and not primitive.name.endswith("_backward"))
    return op.call(values) if is_same and not op._is_composite and len(args) == op._schema.count else NotImplemented


def spelled(primitive: Primitive, args: Sequence[Any]) -> Any:
    """The primitive's result, from calls of ATen's operators. NotImplemented if there are none for it."""
    if primitive.name not in SPELLINGS:
        return _by_name(primitive, args) if isinstance(primitive, Pointwise) else NotImplemented
    result = SPELLINGS[primitive.name](*args)
    return _laid_out(result, args[2]) if primitive.name in ("clone", "to_copy") else result
