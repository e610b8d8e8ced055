"""The sizes of an ATen op's results, in terms of the symbols in its arguments.

A rule gets the arguments in the order of the schema, with each tensor as its `Sizes`, and after the op has accepted the
example. It may give None for a size, and an op needs no rule: the tracer then makes a new symbol, which the graph reads
from the result. So a rule only saves reads, unless the number of results or of dimensions depends on a size. That is
assumed here, by using the size as a plain number.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from rushlight._base.symbols import Symbolic, are_same, hint_of, sym_max, sym_min

Rule = Callable[..., Any]
RULES: dict[str, Rule] = {}
# Ops whose results have sizes that depend on values.
SIZED_BY_DATA = {
    "nonzero", "nonzero_numpy", "argwhere", "masked_select", "bincount", "_unique", "_unique2", "unique", "unique_dim",
    "unique_consecutive", "unique_dim_consecutive", "_pack_padded_sequence", "_pad_packed_sequence",
    "values", "_values", "indices", "_indices", "col_indices", "row_indices",
}  # fmt: skip
END = 2**63 - 1


class Sizes(tuple[Any, ...]):
    is_mask = False


class Each(list[Any]):
    """The sizes of each of several results."""


def rule(names: str) -> Callable[[Rule], Rule]:
    return lambda function: RULES.update(dict.fromkeys(names.split(), function)) or function


def broadcast(*shapes: Sequence[Any]) -> list[Any]:
    sizes = []
    for place in range(-max(map(len, shapes), default=0), 0):
        options = [shape[place] for shape in shapes if len(shape) >= -place and not are_same(shape[place], 1)] or [1]
        plain = [size for size in options if type(size) is int]
        sizes.append(plain[0] if plain else options[0] if all(are_same(options[0], o) for o in options) else None)
    return sizes


def broadcast_symbols(*shapes: Sequence[Any]) -> list[Any]:
    """`broadcast`, with an expression where it has None: the size that is not 1, even if that is 0."""
    sizes = broadcast(*shapes)
    for place in [place for place in range(-len(sizes), 0) if sizes[place] is None]:
        options = [shape[place] for shape in shapes if len(shape) >= -place]
        sizes[place] = reduce(sym_max, options) * reduce(sym_min, options, 1)
    return sizes


@rule("where masked_fill __and__ __or__ __xor__ floor_divide isclose rsub lerp complex polar")
def pointwise(*args: Any) -> Any:
    return broadcast(*[arg for arg in args if isinstance(arg, Sizes)])


@rule(
    """alias detach clone contiguous to _to_copy type_as copy fill lift_fresh_copy softmax _softmax log_softmax
    _log_softmax dropout feature_dropout alpha_dropout native_dropout layer_norm rms_norm group_norm batch_norm
    instance_norm cumsum cumprod cummax cummin logcumsumexp tril triu flip roll sort argsort zeros_like ones_like
    empty_like full_like rand_like randn_like randint_like bernoulli index_put index_add index_copy index_fill scatter
    scatter_add scatter_reduce slice_scatter select_scatter masked_scatter gelu silu mish elu selu celu relu6 prelu
    leaky_relu hardtanh hardswish hardsigmoid softplus log_sigmoid threshold bucketize isin"""
)
def _like_first(input: Sizes, *options: Any) -> Any:
    return input


@rule("expand_as view_as reshape_as")
def _like_second(input: Sizes, other: Sizes) -> Any:
    return other


def _replaced(input: Sequence[Any], dim: int, *sizes: Any) -> list[Any]:
    dim %= max(len(input), 1)
    return [*input[:dim], *sizes, *input[dim + 1 :]]


@rule("sum mean amax amin any all argmax argmin logsumexp nansum nanmean prod max min median mode")
def _reduced(input: Sizes, dim: Any = None, keepdim: Any = False, *options: Any) -> Any:
    if isinstance(dim, Sizes):
        return broadcast(input, dim)
    dims = [dim] if isinstance(dim, int) else dim if isinstance(dim, list) and dim else range(len(input))
    gone = {each % max(len(input), 1) for each in dims}
    return [1 if place in gone else size for place, size in enumerate(input) if keepdim or place not in gone]


rule("var std var_mean std_mean")(lambda input, dim=None, _=None, keepdim=False: _reduced(input, dim, keepdim))
rule("linalg_vector_norm norm")(lambda input, _, dim=None, keepdim=False, *rest: _reduced(input, dim, keepdim))
rule("zeros ones empty full rand randn")(lambda size, *options: size)
rule("new_zeros new_ones new_empty new_full")(lambda input, size, *options: size)
rule("permute")(lambda input, dims: [input[dim] for dim in dims])
rule("t numpy_T")(lambda input: input[::-1])
rule("unsqueeze")(lambda input, dim: [*input[: dim % (len(input) + 1)], 1, *input[dim % (len(input) + 1) :]])
rule("select")(lambda input, dim, index: _replaced(input, dim))
rule("narrow")(lambda input, dim, start, length: _replaced(input, dim, length))
rule("index_select")(lambda input, dim, index: _replaced(input, dim, math.prod(index)))
rule("gather")(lambda input, dim, index, *options: index)
rule("topk")(lambda input, k, dim, *options: _replaced(input, dim, k))
rule("embedding")(lambda weight, indices, *options: [*indices, weight[1]])
rule("linear")(lambda input, weight, bias: [*input[:-1], *weight[:-1]])
rule("scaled_dot_product_attention")(lambda q, k, v, *options: [*broadcast(q[:-3], k[:-3]), *q[-3:-1], v[-1]])
rule("addmm baddbmm")(lambda input, first, second, *scales: _product(first, second))
rule("unbind")(lambda input, dim: Each([_replaced(input, dim)] * int(input[dim])))
rule("split_with_sizes unsafe_split_with_sizes")(
    lambda input, sizes, dim: Each(_replaced(input, dim, size) for size in sizes)
)
rule("glu")(lambda input, dim: _replaced(input, dim, input[dim] // 2))
rule("broadcast_tensors")(lambda inputs: broadcast(*inputs))
rule("native_layer_norm native_group_norm native_batch_norm _native_batch_norm_legit_no_training")(
    lambda input, *options: Each([input, None, None])
)
rule("outer")(lambda input, other: [*input, *other])
rule("pixel_shuffle")(lambda input, n: [*input[:-3], input[-3] // (n * n), input[-2] * n, input[-1] * n])
rule("grid_sampler grid_sampler_2d")(lambda input, grid, *options: [*input[:2], *grid[1:-1]])


@rule("transpose swapaxes swapdims")
def _transposed(input: Sizes, first: int, second: int) -> Any:
    return _replaced(_replaced(input, first, input[second]), second, input[first]) if input else input


@rule("movedim moveaxis")
def _moved(input: Sizes, source: Any, destination: Any) -> Any:
    moves = {new % len(input): old % len(input) for old, new in zip(listed(source, 1), listed(destination, 1)) if input}
    rest = (size for dim, size in enumerate(input) if dim not in moves.values())
    return [input[moves[dim]] if dim in moves else next(rest) for dim in range(len(input))]


@rule("einsum")
def _contracted(equation: str, inputs: list[Sizes], path: Any) -> Any:
    terms, arrow, result = equation.replace(" ", "").partition("->")
    if not arrow or "." in equation:
        return None
    named = [pair for term, sizes in zip(terms.split(","), inputs) for pair in zip(term, sizes)]
    return [broadcast(*[[size] for name, size in named if name == letter])[0] for letter in result]


@rule("view reshape _unsafe_view")
def _reshaped(input: Sequence[Any], shape: Any) -> Any:
    if not isinstance(shape, list):
        return [*input[:-1], None]
    known = math.prod(size for size in shape if hint_of(size) != -1)
    return [math.prod(input) // known if hint_of(size) == -1 else size for size in shape]


rule("unflatten")(lambda input, dim, sizes: _replaced(input, dim, *_reshaped([input[dim]], sizes)))


@rule("flatten")
def _flattened(input: Sizes, start: int, end: int) -> Any:
    start, end = start % max(len(input), 1), end % max(len(input), 1) + 1
    return [*input[:start], math.prod(input[start:end]), *input[end:]]


@rule("squeeze")
def _squeezed(input: Sizes, dim: Any = None) -> Any:
    dims = range(len(input)) if dim is None else [each % max(len(input), 1) for each in listed(dim, 1)]
    return [size for place, size in enumerate(input) if not (place in dims and size == 1)]


@rule("expand broadcast_to")
def _expanded(input: Sizes, shape: list[Any], *options: Any) -> Any:
    return [input[place] if hint_of(size) == -1 else size for place, size in enumerate(shape, -len(shape))]


@rule("repeat tile")
def _repeated(input: Sizes, counts: list[Any]) -> Any:
    rank = max(len(input), len(counts))
    return [a * b for a, b in zip(([1] * rank + [*input])[-rank:], ([1] * rank + counts)[-rank:])]


@rule("slice")
def _sliced(input: Sizes, dim: int, start: Any, end: Any, step: Any) -> Any:
    size = input[dim]

    def clamped(index: Any) -> Any:
        if are_same(index, END):
            return size
        # Taking the first or the last element is common, and its result should have a plain size.
        if type(index) is int and abs(index) == 1 and hint_of(size) >= 1 and size >= 1:
            return index if index > 0 else size - 1
        if isinstance(index, Symbolic) and index.low < 0 <= index.high:
            return None
        return sym_max(index + size, 0) if index < 0 else sym_min(index, size)

    first, last = clamped(0 if start is None else start), clamped(END if end is None else end)
    is_known = first is not None and last is not None
    return _replaced(input, dim, (sym_max(last - first, 0) + step - 1) // step if is_known else None)


@rule("split unsafe_split")
def _split(input: Sizes, length: Any, dim: int) -> Any:
    if isinstance(length, list):
        return RULES["split_with_sizes"](input, length, dim)
    count = int(sym_max((input[dim] + length - 1) // length, 1))
    return RULES["split_with_sizes"](input, [length] * (count - 1) + [input[dim] - length * (count - 1)], dim)


rule("chunk unsafe_chunk")(lambda input, chunks, dim: _split(input, (input[dim] + chunks - 1) // chunks, dim))


def _plainest(shapes: Sequence[Sizes]) -> list[Any]:
    return [next((size for size in sizes if type(size) is int), sizes[0]) for sizes in zip(*shapes)]


@rule("cat concat concatenate")
def _joined(inputs: list[Sizes], dim: int) -> Any:
    inputs = [each for each in inputs if len(each) == max(map(len, inputs))]
    return _replaced(_plainest(inputs), dim, sum(each[dim] for each in inputs))


@rule("stack")
def _stacked(inputs: list[Sizes], dim: int) -> Any:
    return _replaced(RULES["unsqueeze"](_plainest(inputs), dim), dim, len(inputs))


@rule("matmul mm bmm mv")
def _product(first: Sizes, second: Sizes) -> Any:
    return [*broadcast(first[:-2], second[:-2]), *first[-2:-1], *second[1:][-1:]]


@rule("arange")
def _range(*args: Any) -> Any:
    bounds = args[:-4]
    start, end, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    is_whole = all(type(hint_of(each)) is int for each in bounds) and type(step) is int and step > 0
    return [(end - start + step - 1) // step if is_whole else None]


@rule("index")
def _indexed(input: Sizes, indices: list[Sizes | None]) -> Any:
    shapes: list[Any] = [
        each for index in indices for each in ([[None]] * len(index) if index and index.is_mask else [index])
    ]
    taken = [place for place, shape in enumerate(shapes) if shape is not None]
    rest = [size for place, size in enumerate(input) if place not in taken]
    at = taken[0] if taken[-1] - taken[0] == len(taken) - 1 else 0
    return [*rest[:at], *broadcast(*[shapes[place] for place in taken]), *rest[at:]]


@rule("pad constant_pad_nd " + " ".join(f"re{kind}_pad{n}d" for kind in ("flection", "plication") for n in (1, 2, 3)))
def _padded(input: Sizes, pad: list[Any], *options: Any) -> Any:
    return [size + sum(pad[2 * back : 2 * back + 2]) for back, size in enumerate(input[::-1])][::-1]


def listed(value: Any, count: int) -> list[Any]:
    return [value] * count if not isinstance(value, list) else value * count if len(value) == 1 else value


def _slid(input: Sizes, kernel: Sequence[Any], *options: Any) -> list[Any]:
    each = zip(input[-len(kernel) :], kernel, *[listed(option, len(kernel)) for option in options])
    return [(size + 2 * pad - gap * (width - 1) - 1) // stride + 1 for size, width, stride, pad, gap in each]


@rule("conv1d conv2d conv3d")
def _convolved(input: Sizes, weight: Sizes, bias: Any, stride: Any, padding: Any, dilation: Any, groups: Any) -> Any:
    rank = len(weight) - 2
    slid = _slid(input, weight[2:], stride, 0 if isinstance(padding, str) else padding, dilation)
    return [*input[: -rank - 1], weight[0], *(input[-rank:] if padding == "same" else slid)]


@rule("conv_transpose1d conv_transpose2d conv_transpose3d")
def _spread(input: Sizes, weight: Sizes, bias: Any, stride: Any, pad: Any, extra: Any, groups: Any, gap: Any) -> Any:
    rank = len(weight) - 2
    each = zip(input[-rank:], weight[2:], *[listed(option, rank) for option in (stride, pad, extra, gap)])
    sizes = [(size - 1) * s - 2 * p + g * (width - 1) + e + 1 for size, width, s, p, e, g in each]
    return [*input[: -rank - 1], weight[1] * groups, *sizes]


@rule("convolution")
def _either_way(
    x: Sizes, w: Sizes, b: Any, stride: Any, pad: Any, gap: Any, back: bool, extra: Any, groups: Any
) -> Any:
    return _spread(x, w, b, stride, pad, extra, groups, gap) if back else _convolved(x, w, b, stride, pad, gap, groups)


def _add_spatial_rules(rank: int) -> None:
    def pooled(input: Sizes, kernel: Any, stride: Any, padding: Any, dilation: Any, ceil_mode: bool) -> Any:
        sizes = _slid(input, listed(kernel, rank), stride or kernel, padding, dilation)
        return [*input[:-rank], *([None] * rank if ceil_mode else sizes)]

    def resized(input: Sizes, size: Any, *options: Any) -> Any:
        if size is None:
            factors = zip(input[-rank:], options[-1])
            size = [old * int(factor) if hint_of(factor) % 1 == 0 else None for old, factor in factors]
        return [*input[:-rank], *listed(size, rank)]

    rule(f"max_pool{rank}d max_pool{rank}d_with_indices")(pooled)
    rule(f"avg_pool{rank}d")(
        lambda input, kernel, stride, pad, ceil, *rest: pooled(input, kernel, stride, pad, 1, ceil)
    )
    smooth = ("linear", "bilinear", "trilinear")[rank - 1]
    kinds = (
        f"adaptive_avg_pool _adaptive_avg_pool adaptive_max_pool upsample_nearest upsample_{smooth} upsample_bicubic"
    )
    rule(" ".join(f"{kind}{rank}d" for kind in kinds.split()))(resized)


for _rank in (1, 2, 3):
    _add_spatial_rules(_rank)


@rule("lstm gru rnn_tanh rnn_relu")
def _recurred(input: Sizes, states: Any, *options: Any) -> Any:
    if len(input) != 3:
        return None
    states = states if isinstance(states, list) else [states]
    return Each([[*input[:2], states[0][2] * (1 + options[-2])], *states])
