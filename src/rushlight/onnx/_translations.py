"""ATen's operators as ONNX's. Any other is decomposed until it is made of these.

A translation gets the builder and every argument of the schema, with a `Ref` for each tensor or varying number. `when`
says which calls it can take, from the opset and the arguments of the call that is being traced.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._base import symbols
from rushlight._base.symbols import are_same, bounds_of, hint_of
from rushlight._base.trees import leaves
from rushlight.export import _control
from rushlight.export._operators import name_of
from rushlight.export._shapes import END, listed
from rushlight.onnx._builder import Builder, OnnxExporterError, Ref

Function = Callable[..., Any]
_TRANSLATIONS: dict[Any, tuple[Function, Function | None]] = {}


def translates(keys: Any, when: Function | None = None) -> Callable[[Function], Function]:
    """`keys` are names, names with overloads, or functions."""

    def register(function: Function) -> Function:
        _TRANSLATIONS.update(dict.fromkeys(keys.split() if isinstance(keys, str) else keys, (function, when)))
        return function

    return register


def _entry(op: Any) -> Any:
    return (
        _TRANSLATIONS.get(op.__name__) or _TRANSLATIONS.get(name_of(op))
        if hasattr(op, "_schema")
        else _TRANSLATIONS[op]
    )


def translation_of(op: Any) -> Function:
    return _entry(op)[0]


def can_translate(opset: int, op: Any, named: dict[str, Any]) -> bool:
    is_unusual = (
        each.is_complex() or each.layout is not rl.strided for each in leaves(named) if isinstance(each, Tensor)
    )
    if any(is_unusual) or name_of(op) in ("complex", "polar", "view_as_complex"):
        raise OnnxExporterError(f"onnx.export: {op} has a complex or sparse tensor, which ONNX cannot compute with.")
    entry = _entry(op)
    return entry is not None and (entry[1] is None or bool(entry[1](opset, *named.values())))


def _is_floating(opset: int, x: Tensor, *options: Any) -> bool:
    return x.is_floating_point()


def _since(version: int) -> Function:
    return lambda opset, *args: opset >= version


def _example(value: Any) -> Any:
    if not isinstance(value, Ref):
        return value
    return value.description if isinstance(value.description, Tensor) else hint_of(value.description)


def _wide(dtype: rl.dtype) -> rl.dtype:
    """A dtype in which ONNX Runtime has arithmetic."""
    return dtype if dtype.is_floating_point or dtype is rl.int32 else rl.int64


def _narrowed(g: Builder, value: Ref, dtype: rl.dtype) -> Ref:
    return value if dtype is g.result.dtype else g.tensor(value, g.result.dtype)


def _computed(g: Builder, function: Function, *operands: Any) -> Ref:
    dtype = _wide(g.result.dtype)
    return _narrowed(g, function(*[None if each is None else g.tensor(each, dtype) for each in operands]), dtype)


def _arithmetic(op: str, **options: Any) -> Function:
    return lambda g, *operands: _computed(g, lambda *args: getattr(g, op)(*args, **options), *operands)


def _extreme(g: Builder, op: str, x: Ref, y: Ref) -> Ref:
    if g.opset >= 12 or g.result.dtype.is_floating_point:
        return getattr(g, op)(x, y)
    return g.Where((g.Less if op == "Min" else g.Greater)(x, y), x, y)


# Pointwise

for _name in [
    "Abs", "Neg", "Sqrt", "Exp", "Log", "Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Asinh", "Acosh",
    "Atanh", "Tanh", "Erf", "Sigmoid", "Reciprocal",
]:  # fmt: skip
    translates(_name.lower())(_arithmetic(_name))
translates(["mul", operator.mul])(_arithmetic("Mul"))
translates(["div.Tensor", "div.Scalar", operator.truediv])(_arithmetic("Div"))
translates(["maximum", symbols.sym_max])(lambda g, x, y: _computed(g, partial(_extreme, g, "Max"), x, y))
translates(["minimum", symbols.sym_min])(lambda g, x, y: _computed(g, partial(_extreme, g, "Min"), x, y))
translates(["pow", operator.pow])(_arithmetic("Pow"))
translates("fmod")(_arithmetic("Mod", fmod=1))
translates("relu")(
    lambda g, x: g.Relu(x) if x.dtype.is_floating_point else _computed(g, partial(_extreme, g, "Max"), x, 0)
)
translates("leaky_relu")(lambda g, x, slope: g.LeakyRelu(x, alpha=float(slope)))
translates("elu", lambda opset, x, alpha, scale, rate: scale == rate == 1)(lambda g, x, a, *_: g.Elu(x, alpha=float(a)))
translates("selu")(lambda g, x: g.Selu(x))
translates("softplus", lambda opset, x, beta, limit: beta == 1 and limit >= 20)(lambda g, x, *options: g.Softplus(x))
translates("hardsigmoid")(lambda g, x: g.HardSigmoid(x, alpha=1 / 6))
translates("hardswish", _since(14))(lambda g, x: g.HardSwish(x))
translates("gelu", _since(20))(lambda g, x, approximate: g.Gelu(x, approximate=approximate))
translates("prelu", lambda opset, x, slope: x.ndim > 1)(
    lambda g, x, slope: g.PRelu(x, g.Reshape(slope, g.ints([-1] + [1] * (x.ndim - 2))))
)
translates("isnan")(lambda g, x: g.IsNaN(x if x.dtype is rl.float64 else g.tensor(x, rl.float32)))
translates("isinf")(lambda g, x: g.IsInf(x if x.dtype is rl.float64 else g.tensor(x, rl.float32)))
translates(["logical_not", symbols.sym_not])(lambda g, x: g.Not(g.tensor(x, rl.bool)))
translates("bitwise_not")(lambda g, x: g.Not(x) if x.dtype is rl.bool else _computed(g, g.Sub, -1, x))
translates([symbols.sym_float])(lambda g, x: g.tensor(x, rl.float64))


def _rounding(op: str) -> Function:
    return lambda g, x: _narrowed(g, getattr(g, op)(x), x.dtype) if x.dtype.is_floating_point else x


for _name, _keys in {"Floor": ["floor", math.floor], "Ceil": ["ceil", math.ceil], "Round": ["round.default"]}.items():
    translates(_keys)(_rounding(_name))
translates([math.trunc])(lambda g, x: g.tensor(x, rl.int64))


def _sum_of(op: str) -> Function:
    def translate(g: Builder, x: Any, y: Any, alpha: Any = 1) -> Ref:
        if are_same(alpha, 1):
            return _computed(g, getattr(g, op), x, y)
        return _computed(g, lambda x, y, alpha: getattr(g, op)(x, g.Mul(y, alpha)), x, y, alpha)

    return translate


translates(["add", operator.add])(_sum_of("Add"))
translates(["sub", operator.sub])(_sum_of("Sub"))


def _are_whole(opset: int, *operands: Any) -> bool:
    return not rl.result_type(*map(hint_of, operands)).is_floating_point


@translates(["remainder", operator.mod], _are_whole)
def _remainder(g: Builder, x: Any, y: Any) -> Ref:
    if g.result.dtype.is_floating_point:
        return _computed(g, lambda x, y: g.Sub(x, g.Mul(g.Floor(g.Div(x, y)), y)), x, y)
    return _computed(g, g.Mod, x, y)


@translates(["floor_divide", operator.floordiv], _are_whole)
def _floor_divide(g: Builder, x: Any, y: Any) -> Ref:
    if g.result.dtype.is_floating_point:
        return _computed(g, lambda x, y: g.Floor(g.Div(x, y)), x, y)
    numbers = [each.description if isinstance(each, Ref) else each for each in (x, y)]
    if all(not isinstance(each, Tensor) and bounds_of(each)[0] >= 0 for each in numbers):
        return _computed(g, g.Div, x, y)
    return _computed(g, lambda x, y: g.Div(g.Sub(x, g.Mod(x, y)), y), x, y)


def _comparison(*ops: str, negated: bool = False) -> Function:
    def translate(g: Builder, x: Any, y: Any) -> Ref:
        dtype = rl.result_type(_example(x), _example(y))
        are_numbers = not any(isinstance(_example(each), Tensor) for each in (x, y))
        dtype = rl.float64 if are_numbers and dtype.is_floating_point else _wide(dtype)
        operands = [g.tensor(each, dtype) for each in (x, y)]
        ways = [f"{ops[0]}OrEqual"] if len(ops) > 1 and g.opset >= 12 else ops
        holds = reduce(g.Or, [getattr(g, op)(*operands) for op in ways])
        return g.Not(holds) if negated else holds

    return translate


for _name, _ops in {
    "eq": "Equal",
    "ne": "Equal",
    "lt": "Less",
    "gt": "Greater",
    "le": "Less Equal",
    "ge": "Greater Equal",
}.items():
    translates([_name, getattr(operator, _name)])(_comparison(*_ops.split(), negated=_name == "ne"))


def _logic(op: str) -> Function:
    def translate(g: Builder, x: Any, y: Any) -> Ref:
        dtype = g.result.dtype
        return getattr(g, op if dtype is rl.bool else f"Bitwise{op}")(g.tensor(x, dtype), g.tensor(y, dtype))

    return translate


for _name, _function in {"and": operator.and_, "or": operator.or_, "xor": operator.xor}.items():
    translates([f"logical_{_name}", f"bitwise_{_name}", _function])(_logic(_name.title()))


@translates("where.self")
def _where(g: Builder, condition: Ref, x: Ref, y: Ref) -> Ref:
    return _computed(g, lambda x, y: g.Where(g.tensor(condition, rl.bool), x, y), x, y)


@translates("clamp")
def _clamp(g: Builder, x: Ref, low: Any, high: Any) -> Ref:
    def bounded(x: Ref, least: Any, most: Any) -> Ref:
        if (
            g.result.dtype.is_floating_point
            and all(isinstance(each, int | float) for each in (low, high))
            and low <= high
        ):
            return g.Clip(x, least, most)
        x = x if least is None else _extreme(g, "Max", x, least)
        return x if most is None else _extreme(g, "Min", x, most)

    return _computed(g, bounded, x, low, high)


# Sizes, views and factories

translates("alias clone contiguous")(lambda g, x, *options: x)
translates("_to_copy")(lambda g, x, *options: g.tensor(x, g.result.dtype))
translates("sym_size.int")(lambda g, x, dim: g.Gather(g.Shape(x), g.tensor(dim, rl.int64)))
translates("_local_scalar_dense")(lambda g, x: g.Reshape(g.tensor(x, g.result.dtype), g.ints([])))
translates("permute")(lambda g, x, dims: g.Transpose(x, perm=[dim % x.ndim for dim in dims]) if x.ndim > 1 else x)
translates("unsqueeze")(lambda g, x, dim: g.Unsqueeze(x, axes=[dim]))
translates("select")(lambda g, x, dim, index: g.Gather(x, g.tensor(index, rl.int64), axis=dim))
translates("scalar_tensor")(lambda g, value, *options: g.tensor(value, g.result.dtype))
translates("full")(lambda g, size, value, *options: g.Expand(g.tensor(value, g.result.dtype), g.ints(size)))
translates("expand")(lambda g, x, size, implicit: g.Expand(x, g.ints([1 if each == -1 else each for each in size])))
translates("repeat")(
    lambda g, x, counts: g.Tile(x if x.ndim == len(counts) else g.Expand(x, g.ints([1] * len(counts))), g.ints(counts))
)


@translates("reshape view.default")
def _reshape(g: Builder, x: Ref, shape: list[Any]) -> Ref:
    # A -1 cannot be worked out from an empty tensor.
    sizes = [found if given == -1 and type(found) is int else given for given, found in zip(shape, g.result.shape)]
    may_be_zero = any(isinstance(size, Ref) or size == 0 for size in sizes) and -1 not in sizes
    return g.Reshape(x, g.ints(sizes), allowzero=1 if may_be_zero and g.opset >= 14 else None)


@translates("squeeze.dim squeeze.dims")
def _squeeze(g: Builder, x: Ref, dims: Any) -> Ref:
    axes = [dim for dim in listed(dims, 1) if x.ndim and hint_of(x.shape[dim]) == 1]
    return g.Squeeze(x, axes=axes) if axes else x


@translates("slice.Tensor")
def _slice(g: Builder, x: Ref, dim: int, start: Any, end: Any, step: Any) -> Ref:
    return g.Slice(x, starts=[start or 0], ends=[END if end is None else end], axes=[dim], steps=[step])


@translates("flip")
def _flip(g: Builder, x: Ref, dims: list[int]) -> Ref:
    count = len(dims)
    return g.Slice(x, starts=[-1] * count, ends=[-END] * count, axes=dims, steps=[-1] * count) if dims and x.ndim else x


@translates("split_with_sizes")
def _split(g: Builder, x: Ref, sizes: list[Any], dim: int) -> Any:
    return g.Split(x, split=sizes, axis=dim, outputs=len(sizes)) if len(sizes) > 1 else [x]


@translates("cat")
def _cat(g: Builder, inputs: list[Ref], dim: int) -> Ref:
    inputs = [each for each in inputs if each.ndim == g.result.ndim]
    inputs = [each for each in inputs if not are_same(each.shape[dim], 0)] or inputs
    return g.Concat(*[g.tensor(each, g.result.dtype) for each in inputs], axis=dim)


@translates("arange.start_step")
def _arange(g: Builder, *args: Any) -> Ref:
    dtype = rl.int64 if all(isinstance(_example(each), int) for each in args[:3]) else rl.float64
    return _narrowed(g, g.Range(*[g.tensor(each, dtype) for each in args[:3]]), dtype)


def _random(op: str) -> Function:
    return lambda g, size, *options: _narrowed(g, getattr(g, op)(g.ConstantOfShape(g.ints(size))), rl.float32)


translates("rand.default")(_random("RandomUniformLike"))
translates("randn.default")(_random("RandomNormalLike"))


def _pad(mode: str) -> Function:
    def translate(g: Builder, x: Ref, pad: list[Any], value: Any = None) -> Ref:
        pad = [*pad, *[0] * (2 * x.ndim - len(pad))]
        pads = g.ints([*pad[::2][::-1], *pad[1::2][::-1]])
        return _computed(g, lambda x, value: g.Pad(x, pads, value, mode=mode), x, value) if x.ndim else x

    return translate


translates("constant_pad_nd")(_pad("constant"))
translates("reflection_pad1d reflection_pad2d reflection_pad3d")(_pad("reflect"))
translates("replication_pad1d replication_pad2d replication_pad3d")(_pad("edge"))

# Indexing and ordering

translates("embedding")(lambda g, weight, indices, *options: g.Gather(weight, indices))
translates("index_select")(
    lambda g, x, dim, index: g.Gather(x, g.Reshape(index, g.ints([-1])), axis=dim) if x.ndim else x
)
translates("nonzero", lambda opset, x: x.ndim)(lambda g, x: g.Transpose(g.NonZero(g.tensor(x, rl.bool)), perm=[1, 0]))
translates("gather", lambda opset, x, dim, index, _: x.ndim and index.ndim)(
    lambda g, x, dim, index, _: g.GatherElements(x, index, axis=dim)
)


@translates(
    "index.Tensor",
    lambda opset, x, indices: all(each is None for each in indices[:-1]) and indices[-1].dtype is rl.int64,
)
def _index(g: Builder, x: Ref, indices: list[Any]) -> Ref:
    return g.Gather(x, indices[-1], axis=len(indices) - 1)


def _scatter(g: Builder, x: Ref, dim: int, index: Ref, source: Ref, reduction: str | None = None) -> Ref:
    if not are_same(source.shape, index.shape):
        source = g.Slice(source, g.ints([0] * x.ndim), g.Shape(index))
    return g.ScatterElements(x, index, source, axis=dim, reduction=reduction)


_REDUCTIONS = {"sum": "add", "prod": "mul", "amax": "max", "amin": "min"}
translates("scatter.src", lambda opset, x, *rest: x.ndim)(_scatter)
translates("scatter_add", lambda opset, x, *rest: x.ndim)(partial(_scatter, reduction="add"))
translates("scatter_reduce.two", lambda opset, *args: args[0].ndim and args[4] in _REDUCTIONS and args[5])(
    lambda g, x, dim, index, source, kind, keeps: _scatter(g, x, dim, index, source, _REDUCTIONS[kind])
)


@translates("topk", lambda opset, x, *options: x.ndim)
def _topk(g: Builder, x: Ref, k: Any, dim: int, largest: bool, sorted: bool = True) -> Any:
    count = g.Gather(g.Shape(x), g.ints([dim])) if k is None else g.ints([k])
    values, places = g.TopK(g.tensor(x, _wide(x.dtype)), count, axis=dim, largest=int(largest), outputs=2)
    return _narrowed(g, values, _wide(x.dtype)), places


translates("sort.default", lambda opset, x, *options: x.ndim)(lambda g, x, dim, down: _topk(g, x, None, dim, down))

# Reductions and products


def _reduction(op: str) -> Function:
    def translate(g: Builder, x: Ref, dims: Any = None, keepdim: Any = False, *dtype: Any) -> Ref:
        axes = [dims] if type(dims) is int else dims if isinstance(dims, list) and dims else [*range(x.ndim)]
        axes = [axis % max(x.ndim, 1) for axis in axes]
        reduced = lambda x: getattr(g, op)(x, axes=axes, keepdims=int(keepdim))  # noqa: E731
        return _computed(g, reduced, x) if x.ndim else g.tensor(x, g.result.dtype)

    return translate


for _name, _op in {"sum.dim_IntList": "Sum", "mean": "Mean", "prod": "Prod", "amax": "Max", "amin": "Min"}.items():
    translates(_name)(_reduction(f"Reduce{_op}"))
translates("any")(
    lambda g, x, *rest: _reduction("ReduceMax")(
        g, Ref(g.tensor(x, rl.bool).name, x.description.bool()) if x.dtype is not rl.bool else x, *rest
    )
)
translates("cumsum")(
    lambda g, x, dim, dtype: _computed(g, lambda y: g.CumSum(y, g.tensor(dim, rl.int64)) if x.ndim else y, x)
)


def _place_of(op: str) -> Function:
    def translate(g: Builder, x: Ref, dim: int | None, keepdim: bool) -> Ref:
        wide = g.tensor(x, _wide(x.dtype))
        if dim is not None and x.ndim:
            return getattr(g, op)(wide, axis=dim, keepdims=int(keepdim))
        return g.Reshape(getattr(g, op)(g.Reshape(wide, g.ints([-1]))), g.ints([1] * x.ndim * keepdim))

    return translate


for _name in ("Max", "Min"):
    translates(f"arg{_name.lower()}")(_place_of(f"Arg{_name}"))
    translates(f"{_name.lower()}.dim")(
        lambda g, *args, op=_name: (
            _reduction(f"Reduce{op}")(g, *args),
            _place_of(f"Arg{op}")(g, *args) if g.is_read(1) else None,
        )
    )

translates("matmul mm bmm mv dot")(_arithmetic("MatMul"))
translates("addmm", lambda opset, x, a, b, beta, alpha: x.is_floating_point() and are_same((beta, alpha), (1, 1)))(
    lambda g, x, a, b, *scales: g.Gemm(a, b, x)
)

# Layers

for _name, _op in {"_softmax": "Softmax", "_log_softmax": "LogSoftmax"}.items():
    translates(_name, lambda opset, x, dim, widens: opset >= 13 or dim == -1)(
        lambda g, x, dim, widens, op=_op: (
            g.Reshape(getattr(g, op)(g.Reshape(x, g.ints([1]))), g.ints([]))
            if not x.ndim
            else getattr(g, op)(g.tensor(x, g.result.dtype), axis=dim)
        )
    )


@translates("convolution", _is_floating)
def _convolution(g: Builder, x: Ref, weight: Ref, bias: Any, *options: Any) -> Ref:
    stride, padding, dilation, is_transposed, extra, groups = options
    stride, padding, dilation, extra = (listed(each, x.ndim - 2) for each in (stride, padding, dilation, extra))
    kernel = [*weight.shape[2:]] if all(type(size) is int for size in weight.shape[2:]) else None
    shared = {"strides": stride, "pads": padding * 2, "dilations": dilation, "group": groups, "kernel_shape": kernel}
    operands = [x, weight, *[bias] * (bias is not None)]
    return g.ConvTranspose(*operands, output_padding=extra, **shared) if is_transposed else g.Conv(*operands, **shared)


def _or_filled(g: Builder, given: Any, value: int, shape: Sequence[Any]) -> Ref:
    return g.Expand(g.tensor(value, g.result.dtype), g.ints(shape)) if given is None else given


@translates("layer_norm", _since(17))
def _layer_norm(g: Builder, x: Ref, shape: list[Any], weight: Any, bias: Any, eps: float, cudnn: bool) -> Ref:
    return g.LayerNormalization(x, _or_filled(g, weight, 1, shape), B=bias, axis=-len(shape), epsilon=float(eps))


@translates("_native_batch_norm_legit_no_training")
def _batch_norm(
    g: Builder, x: Ref, weight: Any, bias: Any, mean: Ref, variance: Ref, momentum: float, eps: float
) -> Any:
    affine = _or_filled(g, weight, 1, mean.shape), _or_filled(g, bias, 0, mean.shape)
    return [g.BatchNormalization(x, *affine, mean, variance, epsilon=float(eps)), None, None]


@translates(
    "instance_norm", lambda opset, x, w, b, mean, *rest: mean is None and type(x.shape[1]) is int and x.ndim > 2
)
def _instance_norm(g: Builder, x: Ref, weight: Any, bias: Any, *options: Any) -> Ref:
    affine = _or_filled(g, weight, 1, x.shape[1:2]), _or_filled(g, bias, 0, x.shape[1:2])
    return g.InstanceNormalization(x, *affine, epsilon=float(options[-2]))


def _pooled(g: Builder, op: str, x: Ref, rank: int, kernel: Any, stride: Any, padding: Any, **options: Any) -> Any:
    """ONNX pools batches only."""
    sliding = {
        "kernel_shape": listed(kernel, rank),
        "strides": listed(stride or kernel, rank),
        "pads": listed(padding, rank) * 2,
    }
    if x.ndim == rank + 2:
        return getattr(g, op)(x, **sliding, **options)
    made = getattr(g, op)(g.Unsqueeze(x, axes=[0]), **sliding, **options)
    return [g.Squeeze(each, axes=[0]) for each in made] if isinstance(made, list) else g.Squeeze(made, axes=[0])


def _max_pool(rank: int) -> Function:
    def translate(g: Builder, x: Ref, kernel: Any, stride: Any, padding: Any, dilation: Any, ceil_mode: bool) -> Any:
        options = {"dilations": listed(dilation, rank), "ceil_mode": int(ceil_mode), "outputs": 1 + g.is_read(1)}
        made = _pooled(g, "MaxPool", x, rank, kernel, stride, padding, **options)
        if not g.is_read(1):
            return made, None
        # ONNX counts from the start of the tensor, and not from that of the channel.
        return made[0], g.Mod(made[1], g.ReduceProd(g.Slice(g.Shape(x), starts=[-rank], ends=[END]), keepdims=0))

    return translate


def _avg_pool(rank: int) -> Function:
    return lambda g, x, kernel, stride, padding, ceil_mode, counts_padding, *divisor: _pooled(
        g,
        "AveragePool",
        x,
        rank,
        kernel,
        stride,
        padding,
        ceil_mode=int(ceil_mode),
        count_include_pad=int(counts_padding),
    )


def _resize(mode: str, transformation: str) -> Function:
    def translate(g: Builder, x: Ref, size: Any, *options: Any) -> Ref:
        are_aligned, factors = any(options[:-1]), options[-1]
        way = "align_corners" if are_aligned else transformation
        attributes = {"mode": mode, "coordinate_transformation_mode": way}
        attributes |= (
            {"nearest_mode": "floor" if way == "asymmetric" else "round_prefer_ceil"} if mode == "nearest" else {}
        )
        nothing = g.tensor([], rl.float32) if g.opset < 13 else None
        if size is None:
            return g.Resize(x, nothing, g.tensor([1.0, 1.0, *factors], rl.float32), **attributes)
        leading = g.Slice(g.Shape(x), starts=[0], ends=[2])
        return g.Resize(x, nothing, nothing, g.Concat(leading, g.ints(size), axis=0), **attributes)

    return translate


for _rank, _smooth in enumerate(("linear", "bilinear", "trilinear"), 1):
    translates(f"max_pool{_rank}d_with_indices", _is_floating)(_max_pool(_rank))
    translates(f"avg_pool{_rank}d", lambda *args: _is_floating(*args) and args[7:] in ((), (None,)))(_avg_pool(_rank))
    translates(f"upsample_nearest{_rank}d.vec")(_resize("nearest", "asymmetric"))
    translates(f"_upsample_nearest_exact{_rank}d.vec")(_resize("nearest", "half_pixel"))
    translates(f"upsample_{_smooth}{_rank}d.vec")(_resize("linear", "half_pixel"))
translates("upsample_bicubic2d.vec")(_resize("cubic", "half_pixel"))


@translates("col2im", lambda opset, x, *options: x.ndim == 3)
def _fold(g: Builder, x: Ref, size: Any, kernel: Any, dilation: Any, padding: Any, stride: Any) -> Ref:
    return g.Col2Im(x, g.ints(size), g.ints(kernel), dilations=dilation, pads=padding * 2, strides=stride)


@translates("grid_sampler_2d")
def _grid_sample(g: Builder, x: Ref, grid: Ref, mode: int, outside: int, are_aligned: bool) -> Ref:
    name = ("bilinear", "nearest", "bicubic")[mode].removeprefix("bi" if g.opset >= 20 else "")
    return g.GridSample(
        x, grid, mode=name, padding_mode=("zeros", "border", "reflection")[outside], align_corners=int(are_aligned)
    )


def _recurrence(op: str, gates: Sequence[int], **options: Any) -> Function:
    """`gates` has PyTorch's places of the gates, in ONNX's order."""

    def translate(g: Builder, x: Ref, states: Any, weights: list[Any], *settings: Any) -> Any:
        has_biases, layers, _, _, is_bidirectional, batch_first = settings
        states, directions, count = listed(states, 1), 1 + is_bidirectional, 2 + 2 * has_biases
        width, finals = weights[1].shape[1], []
        rows = [gate * width + row for gate in gates for row in range(width)]

        def stacked(layer: int, *places: int) -> Ref:
            groups = [
                [weights[(layer * directions + way) * count + place] for place in places] for way in range(directions)
            ]
            if g.folds and all(each.data is not None for group in groups for each in group):
                return Ref(
                    g.new_name(groups[0][0].name),
                    data=rl.stack([rl.cat([each.data[rows] for each in group]) for group in groups]),
                )
            joined = [g.Concat(*[g.Gather(each, g.ints(rows)) for each in group], axis=0) for group in groups]
            return g.Concat(*[g.Unsqueeze(each, axes=[0]) for each in joined], axis=0)

        x = g.Transpose(x, perm=[1, 0, 2]) if batch_first else x
        attributes = {name: value * directions if name == "activations" else value for name, value in options.items()}
        for layer in range(layers):
            firsts = [g.Slice(each, starts=[layer * directions], ends=[(layer + 1) * directions]) for each in states]
            x, *last = getattr(g, op)(
                x, stacked(layer, 0), stacked(layer, 1), stacked(layer, 2, 3) if has_biases else None, None, *firsts,
                hidden_size=width, direction="bidirectional" if is_bidirectional else "forward",
                outputs=1 + len(states), **attributes,
            )  # fmt: skip
            x = g.Reshape(g.Transpose(x, perm=[0, 2, 1, 3]), g.ints([0, 0, directions * width]))
            finals.append(last)
        return [
            g.Transpose(x, perm=[1, 0, 2]) if batch_first else x,
            *[g.Concat(*each, axis=0) for each in zip(*finals)],
        ]

    return translate


def _is_plain_recurrence(
    opset: int, x: Tensor, states: Any, weights: Any, has_biases: bool, layers: int, *rest: Any
) -> bool:
    dropout, is_training, is_bidirectional, _ = rest
    return len(weights) == layers * (1 + is_bidirectional) * (2 + 2 * has_biases) and not (dropout and is_training)


translates("lstm.input", _is_plain_recurrence)(_recurrence("LSTM", (0, 3, 1, 2)))
translates("gru.input", _is_plain_recurrence)(_recurrence("GRU", (1, 0, 2), linear_before_reset=1))
translates("rnn_tanh.input", _is_plain_recurrence)(_recurrence("RNN", (0,), activations=["Tanh"]))
translates("rnn_relu.input", _is_plain_recurrence)(_recurrence("RNN", (0,), activations=["Relu"]))

# Control flow


def _truth(g: Builder, value: Ref) -> Ref:
    return Ref(g.Reshape(g.tensor(value, rl.bool), g.ints([])).name, True)


@translates([_control.cond])
def _cond(g: Builder, predicate: Any, true: Any, false: Any, operands: Sequence[Ref]) -> Any:
    then, otherwise = (g.subgraph([], partial(g.run, branch, operands)) for branch in (true, false))
    return listed(g.If(_truth(g, predicate), then_branch=then, else_branch=otherwise, outputs=len(then.output)), 1)


@translates([_control.while_loop])
def _while_loop(g: Builder, test: Any, body: Any, carried: Sequence[Ref], others: Sequence[Ref]) -> Any:
    inputs = [Ref(g.new_name("carried"), each) for each in (0, True, *[each.description for each in carried])]

    def step() -> list[Ref]:
        following = g.run(body, [*inputs[2:], *others])
        return [_truth(g, g.run(test, [*following, *others])), *following]

    first = _truth(g, g.run(test, [*carried, *others]))
    return listed(g.Loop(None, first, *carried, body=g.subgraph(inputs, step), outputs=len(carried)), 1)
