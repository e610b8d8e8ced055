"""From a public call to ATen's operators.

Most functions have an operator of their name, with an overload that takes their arguments. A table has those that are
spelled otherwise. Any other function is opened: its own definition runs, with the ops that it calls recorded instead.
"""

from __future__ import annotations

import inspect
import math
import types
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

import rushlight as rl
from rushlight import Tensor
from rushlight._aten.operators import OpOverload, OpOverloadPacket, find_packet
from rushlight._aten.spelling import spelled
from rushlight._base.state import current, switched
from rushlight._base.symbols import Symbolic, hint_of, sym_int
from rushlight._base.trees import leaves
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.primitive import Primitive
from rushlight._dispatch.public import EXPORTS, FUNCTIONAL, METHODS, TORCH
from rushlight._ops.base.conversion import parse_destination
from rushlight.export import _indexing
from rushlight.export._indexing import number
from rushlight.export._operators import aten
from rushlight.export._shapes import broadcast_symbols
from rushlight.nn import functional as F

Function = Callable[..., Any]
# These hand values to their caller, and so are never nodes.
READERS = frozenset(
    ["__bool__", "__nonzero__", "__int__", "__float__", "__complex__", "__contains__", "numpy", "tolist", "item"]
)
_QUESTIONS = frozenset(
    [
        "numel",
        "is_floating_point",
        "is_complex",
        "is_signed",
        "is_inference",
        "is_same_size",
        "is_conj",
        "is_neg",
        "result_type",
        "get_device",
        "is_pinned",
        "dim_order",
        "requires_grad_",
        "retain_grad",
        "broadcast_shapes",
    ]
)


class Untraceable(RuntimeError):
    def __init__(self, what: str) -> None:
        super().__init__(f"Cannot record {what} in a graph. Write that part of the model with other ops.")
        self.what = what


def _to(input: Tensor, *args: Any, memory_format: Any = None, **named: Any) -> Tensor:
    device, dtype, _, copy = parse_destination(*args, **named)
    if device in (None, input.device) and dtype in (None, input.dtype) and not copy and memory_format is None:
        return input
    if device in (None, input.device):
        return aten.to.dtype(input, dtype or input.dtype, False, copy, memory_format)
    return aten.to.device(input, device, dtype or input.dtype, False, copy, memory_format)


def _from_data(function: Function, copies: bool) -> Function:
    def make(data: Any, dtype: Any = None, device: Any = None, **options: Any) -> Tensor:
        if isinstance(data, Tensor):
            data = aten.detach(data) if copies else data
            return _to(data, device=device, dtype=dtype, copy=copies or bool(options.get("copy")))
        data = list(data) if isinstance(data, rl.Size) else data
        varies = any(isinstance(each, Tensor | Symbolic) for each in leaves(data))
        with current.state.recorder.paused():
            made = function(_hints(data) if varies else data, dtype=dtype, device=device, **options)
        return _assembled(data, made) if varies else aten.lift_fresh_copy(made)

    return make


def _assembled(data: Any, like: Tensor) -> Tensor:
    if isinstance(data, list | tuple):
        parts = [_assembled(each, like) for each in data]
        return aten.stack([part.reshape(()) for part in parts] if like.ndim == 1 else parts)
    if isinstance(data, Tensor):
        return _to(aten.detach(data), like.device, like.dtype)
    return aten.scalar_tensor(data, dtype=like.dtype, device=like.device)


def _hints(value: Any) -> Any:
    return (
        (list if isinstance(value, list) else tuple)(map(_hints, value))
        if isinstance(value, list | tuple)
        else hint_of(value)
    )


def _reflected(function: Function) -> Function:
    def call(input: Tensor, other: Any) -> Tensor:
        if not isinstance(other, Tensor):
            other = aten.scalar_tensor(other, dtype=rl.result_type(input, hint_of(other)), device=input.device)
        return function(other, input)

    return call


def _interpolate(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    rank = input.ndim - 2
    size, factors = (
        None if given is None else [*map(number, given if isinstance(given, list | tuple) else [given] * rank)]
        for given in (size, scale_factor)
    )
    with current.state.recorder.paused():
        # For its errors.
        meta = input.to("meta")
        F.interpolate(meta, _hints(size), _hints(factors), mode, align_corners, recompute_scale_factor, antialias)
    if factors is not None and (recompute_scale_factor or mode == "area"):
        size, factors = [sym_int(old * factor) for old, factor in zip(input.shape[2:], factors)], None
    if mode == "area":
        return getattr(aten, f"adaptive_avg_pool{rank}d")(input, size)
    factors = factors and [float(factor) for factor in factors]
    name = f"upsample_{mode.replace('-', '_')}{rank}d"
    packet = find_packet("aten", f"_{name}_aa" if antialias else f"_{name}" if "exact" in mode else name)
    if packet is None or packet.vec._implementation is None:
        raise Untraceable(f"interpolate in mode {mode!r}")
    return packet.vec(input, size, *[bool(align_corners)] * ("nearest" not in mode), factors)


def _embedding(
    input: Tensor, weight: Tensor, padding_idx: Any = None, max_norm: Any = None, norm_type: float = 2.0,
    scale_grad_by_freq: bool = False, sparse: bool = False,
) -> Tensor:  # fmt: skip
    if max_norm is not None:
        aten.embedding_renorm_(aten.detach(weight), input, max_norm, norm_type)
    padding = -1 if padding_idx is None else padding_idx % weight.shape[0]
    return aten.embedding(weight, input, padding, scale_grad_by_freq, sparse)


def _grid_sample(
    input: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: Any = None
) -> Tensor:
    modes = ("bilinear", "nearest", "bicubic").index(mode), ("zeros", "border", "reflection").index(padding_mode)
    return aten.grid_sampler(input, grid, *modes, bool(align_corners))


def _unique(
    input: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False, dim: Any = None
) -> Any:
    wanted = return_inverse, return_counts
    first, *others = (
        aten._unique2(input, sorted, *wanted) if dim is None else aten.unique_dim(input, dim, sorted, *wanted)
    )
    return (first, *[each for each, is_wanted in zip(others, wanted) if is_wanted]) if any(wanted) else first


def _unique_runs(input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: Any = None) -> Any:
    first, *others = aten.unique_consecutive(input, *(wanted := (return_inverse, return_counts)), dim)
    return (first, *[each for each, is_wanted in zip(others, wanted) if is_wanted]) if any(wanted) else first


def _pools(rank: int) -> dict[str, Function]:
    def sizes(input: Tensor, output_size: Any) -> list[Any]:
        given = output_size if isinstance(output_size, list | tuple) else [output_size] * rank
        if len(given) != rank:
            raise RuntimeError(f"adaptive pooling: output_size must have {rank} items, but is {output_size}.")
        return [old if new is None else new for old, new in zip(input.shape[-rank:], given)]

    def adaptive_max(input: Tensor, output_size: Any, return_indices: bool = False) -> Any:
        both = getattr(aten, f"adaptive_max_pool{rank}d")(input, sizes(input, output_size))
        return both if return_indices else both[0]

    def largest(
        input: Tensor, kernel_size: Any, stride: Any = None, padding: Any = 0, dilation: Any = 1,
        ceil_mode: bool = False, return_indices: bool = False,
    ) -> Any:  # fmt: skip
        pool = getattr(aten, f"max_pool{rank}d{'_with_indices' * return_indices}")
        return pool(input, kernel_size, stride or [], padding, dilation, ceil_mode)

    def by_norm(input: Tensor, norm_type: float, kernel_size: Any, stride: Any = None, ceil_mode: bool = False) -> Any:
        if not 0 < norm_type < math.inf:
            return NotImplemented
        mean = getattr(aten, f"avg_pool{rank}d")(input**norm_type, kernel_size, stride or [], 0, ceil_mode)
        return (mean * (kernel_size**rank if isinstance(kernel_size, int) else math.prod(kernel_size))) ** (
            1 / norm_type
        )

    def average(input: Tensor, output_size: Any) -> Tensor:
        return getattr(aten, f"adaptive_avg_pool{rank}d")(input, sizes(input, output_size))

    table = {"adaptive_max": adaptive_max, "adaptive_avg": average, "max": largest, "lp": by_norm}
    return {f"{FUNCTIONAL}.{kind}_pool{rank}d": function for kind, function in table.items()}  # type: ignore[misc]


def _split(tensor: Tensor, split_size_or_sections: Any = None, dim: int = 0, split_size: Any = None) -> Any:
    sizes = split_size if split_size_or_sections is None else split_size_or_sections
    return tuple((aten.split_with_sizes if isinstance(sizes, list | tuple) else aten.split)(tensor, sizes, dim))


def _einsum(equation: Any, *operands: Any) -> Any:
    if not isinstance(equation, str):
        return NotImplemented
    return aten.einsum(equation, operands[0] if isinstance(operands[0], list | tuple) else operands)


def _tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Any:
    if isinstance(dims, int) and dims >= 0:
        return aten.tensordot(a, b, [*range(-dims, 0)], [*range(dims)])
    is_pair = isinstance(dims, list | tuple) and all(isinstance(each, list | tuple) for each in dims)
    return aten.tensordot(a, b, *dims) if is_pair else NotImplemented


def _listed(input: Tensor) -> Any:
    return [_listed(row) for row in input.unbind()] if input.ndim else aten.item(input)


def _is_followed(input: Tensor) -> bool:
    recorder = current.state.recorder
    return not recorder.lenient and not recorder.are_constant([input])


_TABLE: dict[str, Function] = {
    "__getitem__": _indexing.get,
    "__setitem__": _indexing.put,
    "__rsub__": lambda input, other: aten.rsub(input, other),
    "__rdiv__": lambda input, other: aten.mul(aten.reciprocal(input), other),
    "__rpow__": lambda input, other: aten.pow(other, input),
    "__rmatmul__": lambda input, other: aten.matmul(other, input),
    "__rfloordiv__": _reflected(aten.floor_divide),
    "__rmod__": _reflected(aten.remainder),
    "__rlshift__": _reflected(aten.bitwise_left_shift),
    "__rrshift__": _reflected(aten.bitwise_right_shift),
    "to": _to,
    "tensor": _from_data(rl.tensor, copies=True),
    "as_tensor": _from_data(rl.as_tensor, copies=False),
    "asarray": _from_data(rl.asarray, copies=False),
    "new_tensor": lambda input, data, dtype=None, device=None, **options: rl.tensor(
        data, dtype=dtype or input.dtype, device=device or input.device, **options
    ),
    "item": lambda input: aten.item(input) if _is_followed(input) else NotImplemented,
    "tolist": lambda input: _listed(input) if _is_followed(input) else NotImplemented,
    "nonzero": lambda input, as_tuple=False: aten.nonzero(input).unbind(1) if as_tuple else aten.nonzero(input),
    "T": lambda input: aten.permute(input, [*range(input.ndim)][::-1]),
    "split": _split,
    "einsum": _einsum,
    "tensordot": _tensordot,
    "unique": _unique,
    "unique_consecutive": _unique_runs,
    **_pools(1),
    **_pools(2),
    **_pools(3),
    f"{FUNCTIONAL}.interpolate": _interpolate,
    f"{FUNCTIONAL}.embedding": _embedding,
    f"{FUNCTIONAL}.grid_sample": _grid_sample,
}
_RENAMED = {
    **{f"__{name}__": f"bitwise_{name}" for name in ("and", "or", "xor")},
    **{f"__i{name}__": f"bitwise_{name}_" for name in ("and", "or", "xor")},
    **{"__invert__": "bitwise_not", "__floordiv__": "floor_divide"},
    **{"__lshift__": "bitwise_left_shift", "__rshift__": "bitwise_right_shift"},
    **{"logsigmoid": "log_sigmoid", "cross_entropy": "cross_entropy_loss", "nll_loss": "nll_loss_nd"},
    **{f"{FUNCTIONAL}.unfold": "im2col", "fold": "col2im", "affine_grid": "affine_grid_generator"},
}
# ATen's names for the parameters of `nn.functional`, where they are others.
_PARAMETERS = {"self": "input", "train": "training", "x1": "input1"}


def _matched(
    packet: OpOverloadPacket, args: Sequence[Any], kwargs: dict[str, Any], is_method: bool = False
) -> tuple[OpOverload, list[Any]] | None:
    for loosely in (False, True):
        for op in packet.op_overloads():
            schema, given = op._schema, args
            if is_method and (place := next((n for n, each in enumerate(schema.arguments) if each.name == "self"), 0)):
                given = [*args[1 : place + 1], args[0], *args[place + 1 :]]
            last = schema.arguments[schema.count - 1] if schema.count else None
            if (
                last
                and last.is_list
                and last.element in ("int", "SymInt", *["Tensor"] * (schema.count == 1))
                and len(args) >= schema.count
            ):
                rest = args[schema.count - 1 :]  # As in `view(2, 3)`.
                is_spread = schema.count <= 2 and not isinstance(rest[0], list | tuple | None)
                given = [*args[: schema.count - 1], list(rest)] if is_spread else args
            first = schema.arguments[0].name if schema.arguments else ""
            values = schema.bind(given, {first if name == "input" else name: each for name, each in kwargs.items()})
            if values is not None and op.suits(_hints(values), loosely) and not any(a.is_out for a in schema.arguments):
                return op, values
    return None


def _matched_by_names(
    packet: OpOverloadPacket, form: Any, args: Any, kwargs: Any
) -> tuple[OpOverload, list[Any]] | None:
    """For `nn.functional`, whose arguments have ATen's names in another order, and some that ATen lacks."""
    bound = _signature(form.definition).bind(*args, **kwargs)
    bound.apply_defaults()
    # A shorter overload may mean something else by leaving an argument out than our default does.
    for op in sorted(packet.op_overloads(), key=lambda op: -op._schema.count):
        given, values = dict(bound.arguments), []
        for each in op._schema.arguments:
            value = given.pop(each.name if each.name in given else _PARAMETERS.get(each.name, ""), None)
            if each.name == "reduction" and value in ("none", "mean", "sum"):
                value = ("none", "mean", "sum").index(value)
            value = False if each.name == "cudnn_enabled" else each.default_value if value is None else value
            values.append(value)
        defaults = bound.signature.parameters
        if (
            all(value is defaults[name].default for name, value in given.items())
            and op.suits(_hints(values))
            and not op._schema.is_mutable
        ):
            return op, values
    return None


_signature = cache(inspect.signature)


def _call(tracer: Any, op: OpOverload, values: list[Any]) -> Any:
    for place, each in enumerate(op._schema.arguments):
        value = values[place]
        if each.element != "Tensor":
            convert: Function = (lambda dim: dim and int(dim)) if each.name in ("dim", "dims") else number
            value = [*map(convert, value)] if isinstance(value, list | tuple) else convert(value)
        values[place] = each.canonical(value)
    args, kwargs = op._schema.split(values)
    return tracer.call(op, *args, **kwargs)


def _as_operator(tracer: Any, form: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    if function := _TABLE.get(f"{form.namespace}.{form.name}") or (
        form.namespace != FUNCTIONAL and _TABLE.get(form.name)
    ):
        return function(*args, **kwargs)
    name = _RENAMED.get(f"{form.namespace}.{form.name}") or _RENAMED.get(form.name, form.name)
    prefix = "" if form.namespace in (TORCH, METHODS, FUNCTIONAL) else f"{form.namespace}_"
    if name in _QUESTIONS or (packet := find_packet("aten", prefix + name)) is None:
        return NotImplemented
    if (form.namespace == FUNCTIONAL and not form.in_place) or name in ("stft", "istft"):
        found = _matched_by_names(packet, form, args, kwargs)
    else:
        kwargs = {name: each for name, each in kwargs.items() if name != "requires_grad"}
        found = _matched(packet, args, kwargs, form.namespace == METHODS)
    if found is None or found[0]._implementation is None:
        return NotImplemented
    result = _call(tracer, *found)
    if isinstance(result, tuple):
        return getattr(rl.return_types, packet.__name__, tuple)(result)
    return tuple(result) if isinstance(result, list) else result


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def record(tracer: Any, func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """Make a call that a function mode was shown."""
    if isinstance(func, OpOverload):
        return tracer.call(func, *args, **kwargs)
    if isinstance(func, OpOverloadPacket):
        if (found := _matched(func, args, kwargs)) is not None:
            return _call(tracer, *found)
    if not hasattr(func, "form"):
        with switched(function_modes=current.state.function_modes[:-1]):
            return func(*args, **kwargs)
    form, autocast = func.form, current.state.autocast
    if autocast is not None:
        with switched(autocast=None):
            return record(tracer, func, *autocast.cast(form, args, kwargs))
    if form.is_operator and isinstance(args[1], np.ndarray):
        return func.without_overrides(*args)
    if form.is_operator and not isinstance(args[1], Tensor | Symbolic | int | float | complex | np.generic):
        return NotImplemented
    args, kwargs = [*map(_plain, args)], {name: _plain(value) for name, value in kwargs.items()}
    if (out := kwargs.pop("out", None)) is not None:
        result = record(tracer, func, args, kwargs)
        for target, source in zip(leaves(out), leaves(result), strict=True):
            (target if target.numel() else target.resize_(source.shape)).copy_(source)
        return out
    is_open = func in tracer.inside
    tracer.inside.append(func)
    try:
        return _recorded(tracer, func, args, kwargs, is_open)
    finally:
        tracer.inside.pop()


def _recorded(tracer: Any, func: Any, args: list[Any], kwargs: dict[str, Any], is_open: bool) -> Any:
    form = func.form
    if "inplace" in (parameters := _signature(form.definition).parameters):
        bound = _signature(form.definition).bind(*args, **kwargs)
        if bound.arguments.pop("inplace", False) and "input" in parameters:
            return bound.arguments["input"].copy_(func(**bound.arguments))
        args, kwargs = list(bound.args), bound.kwargs
    try:
        if (result := _as_operator(tracer, form, args, kwargs)) is not NotImplemented:
            return result
    except Untraceable:
        if is_open and tracer.inside.count(func) > 2:
            raise
    if form.in_place and (functional := EXPORTS[form.namespace].get(form.name[:-1])):
        return args[0].copy_(functional(*args, **kwargs))
    # Fused kernels step aside for their composite twins.
    outer, tracer.transforms = tracer.transforms, not form.name.endswith("_")
    try:
        return _opened(form.definition)(*args, **kwargs)
    except Untraceable:
        if form.name in READERS or form.name.endswith("_"):
            raise
        return tracer.call(func, *args, **kwargs)
    finally:
        tracer.transforms = outer


def _passed_on(check: Function) -> Function:
    """For a check that returns the number or the numbers that it is given last, symbols and all."""

    def checked(op: str, *args: Any) -> Any:
        found = check(op, *_hints(args))
        symbols = [each for each in leaves(_listed_deeply(args)) if isinstance(each, Symbolic | int | Tensor)]
        if not any(isinstance(each, Symbolic) for each in symbols):
            return found
        return tuple(map(number, symbols)) if isinstance(found, tuple) else symbols[0]

    return checked


def _listed_deeply(value: Any) -> Any:
    return [*map(_listed_deeply, value)] if isinstance(value, list | tuple) else value


def _broadcasting(check: Function) -> Function:
    return lambda op, *shapes: (check(op, *_hints(shapes)), tuple(broadcast_symbols(*shapes)))[1]


# The native helpers that definitions give sizes to, and how to make them take symbols.
_ON_SIZES: dict[str, Function] = {
    **dict.fromkeys(("as_int", "as_ints", "spread_ints", "check_sizes"), _passed_on),
    "broadcast_shape": _broadcasting,
    **dict.fromkeys(("broadcasts_to", "can_view"), lambda check: lambda *args: check(*_hints(args))),
}


class _OpenScope(dict[str, Any]):
    """A module's globals, in which the definition of each op is its public form, which function modes see."""

    def __missing__(self, name: str) -> Any:
        value = self["__original__"][name]
        if name in _ON_SIZES:
            value = _ON_SIZES[name](value)
        elif isinstance(value, types.FunctionType):
            forms = (each for space in EXPORTS.values() for each in space.values() if hasattr(each, "form"))
            found = (
                each
                for each in forms
                if each.form.run is value and not each.form.in_place and not each.form.is_operator
            )
            value = next(found, None) or _opened(value)
        return self.setdefault(name, value)


@cache
def _opened(function: Any) -> Function:
    if not isinstance(function, types.FunctionType) or not function.__module__.startswith("rushlight._ops"):
        return function
    scope = _OpenScope(__original__=function.__globals__, __builtins__=function.__globals__["__builtins__"])
    made = types.FunctionType(function.__code__, scope, function.__name__, function.__defaults__, function.__closure__)
    made.__kwdefaults__ = function.__kwdefaults__
    return made


def _copy(input: Tensor, kind: Any, strides: Any) -> Tensor:
    return _to(input, kind.device, kind.dtype, copy=True)


def _full(like: Any, kind: Any, shape: Any, strides: Any, value: Any) -> Tensor:
    return aten.full(shape, 0 if value is None else value, dtype=kind.dtype, device=kind.device)


def _reduction(function: Function) -> Function:
    return lambda input, dims, keepdim: function(input, dims, keepdim) if dims else function(input[None], 0, False)


_LOSSES = ("mse_loss", "l1_loss", "huber_loss", "smooth_l1_loss", "soft_margin_loss", "kl_div")
# Primitives that are met inside opened definitions. Unlike `_aten.spelling`, these keep sizes symbolic.
_PRIMITIVES: dict[str, Function] = {
    **dict.fromkeys(("view", "squeeze", "unsqueeze"), lambda input, shape: aten.reshape(input, shape)),
    **dict.fromkeys(("slice", "select"), _indexing.get),
    **dict.fromkeys(("mm", "bmm", "mv"), aten.matmul),
    **dict.fromkeys(("clone", "to_copy"), _copy),
    **{name: _reduction(getattr(rl, name)) for name in ("sum", "mean", "amax", "amin", "any", "all", "logsumexp")},
    "full": _full,
    "linear": aten.linear,
    "copy_": aten.copy_,
    "where": lambda *args: rl.where(*args),
    "masked_fill": lambda mask, input, value: rl.where(mask, value, input),
    "add_scaled": lambda input, other, alpha: input + other * alpha,
    **{name: lambda *args, name=name: getattr(aten, name)(*args[:2], 0, *args[2:]) for name in _LOSSES},
    "binary_cross_entropy_with_logits": lambda *args: aten.binary_cross_entropy_with_logits(*args, None, None, 0),
    "log_sigmoid": aten.log_sigmoid,
    "first_power": lambda input: input.clone(),
    "cube": lambda input: input**3,
    "inverse_square": lambda input: input**-2,
    "gelu_tanh": lambda input: F.gelu(input, approximate="tanh"),
    "gated": lambda value, gate: value * gate.sigmoid(),
    "floored": lambda input, least: input.clamp_min(least),
    "distance_root": lambda input: input.sqrt(),
    "trunc_divide": lambda input, other: rl.div(input, other, rounding_mode="trunc"),
    "triangle": lambda input, offset, upper: (input.triu if upper else input.tril)(offset),
    "linalg_vector_norm": lambda input, dims, keepdim, order: aten.linalg_vector_norm(input, order, dims, keepdim),
    "arange": lambda kind, count, start, step: (
        aten.arange(count, dtype=rl.float64 if kind.dtype.is_floating_point else rl.int64) * step + start
    ).to(kind.device, kind.dtype),
}


def meaning(primitive: Primitive, args: Sequence[Any]) -> Any:
    """The primitive's result, from recorded calls. NotImplemented if there are none for it."""
    if primitive.name in _PRIMITIVES:
        return _PRIMITIVES[primitive.name](*args)
    if isinstance(primitive, Pointwise) and len(args) == 2 and primitive.parameters[1] in ("other", "exponent"):
        like = next(arg for arg in args if isinstance(arg, Tensor))
        if hasattr(rl, primitive.name) and primitive.name not in ("ldexp", "nextafter"):
            dtype = rl.result_type(*_hints(args))
            operands = [
                arg if isinstance(arg, Tensor) else aten.scalar_tensor(arg, dtype=dtype, device=like.device)
                for arg in args
            ]
            return getattr(rl, primitive.name)(*operands)
    return spelled(primitive, args)
