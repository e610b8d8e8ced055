"""How each op treats the pieces of a DTensor. An op with no rule runs only if all its operands are replicated."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._dispatch.guards import Form
from rushlight._dispatch.pointwise import Pointwise
from rushlight._layouts import parts_of
from rushlight._layouts.calls import _REFLECTED
from rushlight._sharding.dtensor import (
    SPREAD,
    DTensor,
    broadcast_along,
    packed,
    replicated_axes,
    spec_of,
    spread_as,
    wrap,
)
from rushlight._sharding.placements import REPLICATE, Partial, Shard, Spec
from rushlight._sharding.propagation import Call, propagate

Rule = Callable[[Call], Any]
_RULES: dict[str, Rule] = {}
# What draws random numbers, or is about the tensor as an object, cannot simply run on each rank's replica.
_NOT_ON_REPLICAS = ("random", "layers.dropout", "layers.multi_head", "layers.recurrent", "objects", "base.restriding")


def _rule(names: str) -> Callable[[Rule], Rule]:
    """For these functions, or for all in a module of `_ops`."""

    def enter(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(names.split(), rule))
        return rule

    return enter


def _dims(call: Call, ndim: int, default: Any = None) -> set[int]:
    given = call.named.get("dim", call.named.get("axis", default))
    dims = range(ndim) if given is None or given in ((), []) else given if isinstance(given, Sequence) else [given]
    if ndim and not all(-ndim <= dim < ndim for dim in dims):
        raise IndexError(f"{call.op}: dim must be from {-ndim} to {ndim - 1}, but is {given}.")
    return {dim % ndim for dim in dims} if ndim else set()


def _all_but(ndim: int, dims: Any) -> list[Hashable]:
    return [None if dim in dims else dim for dim in range(ndim)]


def _remaining(call: Call, ndim: int, dims: set[int]) -> list[Hashable]:
    keeps = call.named.get("keepdim", call.named.get("keepdims"))
    return [label for label in _all_but(ndim, dims) if keeps or label is not None]


@_rule("""elementwise layers.activations special.bessel special.error_function special.gamma base.conversion
    objects.transfers objects.tensor_types copy_ fill_ fill zero_ resolve_conj resolve_neg""")
def _pointwise(call: Call) -> Any:
    labels = range(max(each.ndim for each in call.tensors))
    return propagate(call, [labels] * len(call.tensors), labels)


@_rule("zeros_like ones_like empty_like full_like")
def _like(call: Call) -> Any:
    made = call.run([parts_of(call.tensors[0]).values])
    return packed(made, spec_of(call.tensors[0]).reduced()).requires_grad_(made.requires_grad)


@_rule("new_zeros new_ones new_empty new_full new_tensor")
def _new(call: Call) -> Any:
    made = call.run([parts_of(each).values if SPREAD.owns(each) else each for each in call.tensors])
    return DTensor.from_local(made.detach(), call.mesh).requires_grad_(made.requires_grad)


@_rule("to type_as")
def _convert(call: Call) -> Any:
    """A second tensor only lends its dtype and device."""
    like = [parts_of(each).values if SPREAD.owns(each) else each for each in call.tensors[1:]]
    if not SPREAD.owns(call.tensors[0]):
        return call.run([call.tensors[0], *like])
    del call.tensors[1:]
    labels = range(call.tensors[0].ndim)
    return propagate(call, [labels], labels, run=lambda pieces, _: call.run([*pieces, *like]))


@_rule("equal allclose glu prelu losses")
def _on_wholes(call: Call) -> Any:
    return propagate(call, [()] * len(call.tensors), ())


@_rule("where")
def _where(call: Call) -> Any:
    return _pointwise(call) if len(call.args) + len(call.kwargs) > 1 else _on_replicas(call)


@_rule("item __bool__ __float__ __int__ __index__ __complex__ is_nonzero")
def _value(call: Call) -> Any:
    return call.run([each.full_tensor() for each in call.tensors])  # type: ignore[attr-defined]


@_rule("""rrelu rrelu_ tolist numpy __setitem__ as_strided_ resize_ resize_as_ set_ squeeze_ swapaxes_ swapdims_ t_
    transpose_ unsqueeze_""")
def _refuse(call: Call) -> Any:
    SPREAD.refuse(call.op)


@_rule("detach result_type base.values")
def _as_for_any_tensor(call: Call) -> Any:
    return SPREAD.alias(call.tensors[0]) if call.op == "detach" else NotImplemented


@_rule("random.fills rand_like randn_like randint_like")
def _draw(call: Call) -> Any:
    """Each rank draws the whole, so that one seed gives the values that it would in one process."""
    tensor = call.target() if call.in_place else call.tensors[0]
    spec, local = spec_of(tensor).reduced(), parts_of(tensor).values
    drawn = call.run([local.new_empty(spec.shape)])
    piece = spec.piece_of(drawn.detach()).clone()
    broadcast_along(spec.mesh, replicated_axes(spec), piece)
    return (
        tensor.copy_(packed(piece, spec)) if call.in_place else packed(piece, spec).requires_grad_(drawn.requires_grad)
    )


@_rule("dropout")
def _dropout(call: Call) -> Any:
    input, spec = call.tensors[0], spec_of(call.tensors[0]).reduced()
    if not call.named.get("training", call.named.get("train", True)) or call.named.get("p") == 0:
        return input
    mask = spec.piece_of(call.run([parts_of(input).values.new_ones(spec.shape)])).clone()
    broadcast_along(spec.mesh, replicated_axes(spec), mask)
    return (input.mul_ if call.in_place else input.mul)(packed(mask, spec))


@_rule("sum")
def _sum(call: Call) -> Any:
    ndim = call.tensors[0].ndim
    return propagate(call, [range(ndim)], _remaining(call, ndim, _dims(call, ndim)))


@_rule("mean")
def _mean(call: Call) -> Any:
    input, dtype = call.tensors[0], call.named.get("dtype")
    dims, result = _dims(call, input.ndim), (dtype or input.dtype)
    if not (result.is_floating_point or result.is_complex):
        return _reduce_wholes(call)
    count = math.prod(input.shape[dim] for dim in dims)
    keeps, wide = bool(call.named.get("keepdim", call.named.get("keepdims"))), rl.promote_types(result, rl.float32)

    def run(pieces: list[Tensor], specs: list[Spec]) -> Tensor:
        return (pieces[0].sum(sorted(dims), keeps, dtype=wide) / count).to(result)

    return propagate(call, [range(input.ndim)], _remaining(call, input.ndim, dims), run=run)


@_rule("amax amin argmax argmin all any prod logsumexp count_nonzero var std max min")
def _reduce_wholes(call: Call) -> Any:
    if len(call.tensors) > 1:  # `max(input, other)`
        return _pointwise(call)
    ndim = call.tensors[0].ndim
    dims = set(range(ndim)) if isinstance(call.named.get("dim"), bool) else _dims(call, ndim)
    return propagate(call, [_all_but(ndim, dims)], _remaining(call, ndim, dims))


@_rule("vector_norm norm")
def _norm(call: Call) -> Any:
    input, order = call.tensors[0], call.named.get("p", call.named.get("ord", 2))
    if call.function is rl.linalg.norm:
        return _on_wholes(call)
    order, spec = 2 if order in ("fro", None) else order, spec_of(input)
    is_total = call.named.get("dim") is None and not call.named.get("keepdim") and spec == spec.reduced()
    if isinstance(order, str) or order <= 0 or not is_total or (input.requires_grad and rl.is_grad_enabled()):
        return _reduce_wholes(call)
    # The norm of the pieces' norms, which is all that clipping needs to send.
    local = parts_of(input).values
    norm = call.run([local if local.numel() else local.new_zeros(1)])
    wide = norm.to(rl.float64)
    terms = [Partial("max" if order == math.inf else "sum") if isinstance(it, Shard) else it for it in spec.placements]
    total = packed(wide if order == math.inf else wide**order, Spec(spec.mesh, tuple(terms), ())).full_tensor()
    return DTensor.from_local((total if order == math.inf else total ** (1 / order)).to(norm.dtype), spec.mesh)


@_rule("softmax log_softmax cumsum cumprod sort argsort topk narrow chunk split split_with_sizes cat")
def _along_a_dimension(call: Call) -> Any:
    ndim, is_view = max(each.ndim for each in call.tensors), call.op in ("narrow", "chunk", "split", "split_with_sizes")
    default = 0 if is_view or call.op == "cat" else -1 if call.op in ("sort", "argsort", "topk") else None
    labels = _all_but(ndim, _dims(call, ndim, default))
    if len({tuple(size for size, it in zip(each.shape, labels) if it is not None) for each in call.tensors}) > 1:
        return _on_wholes(call)
    return propagate(call, [labels] * len(call.tensors), labels, is_view=is_view)


@_rule("stack")
def _stack(call: Call) -> Any:
    labels: list[Hashable] = [*range(call.tensors[0].ndim)]
    if len({each.shape for each in call.tensors}) > 1:
        return _on_wholes(call)
    (dim,) = _dims(call, len(labels) + 1, 0)
    return propagate(call, [labels] * len(call.tensors), [*labels[:dim], None, *labels[dim:]])


@_rule("layer_norm rms_norm")
def _normalize(call: Call) -> Any:
    ndim, shape = call.tensors[0].ndim, call.named["normalized_shape"]
    labels = _all_but(ndim, range(ndim - (len(shape) if isinstance(shape, Sequence) else 1), ndim))
    return propagate(call, [labels, *[()] * len(call.tensors[1:])], labels)


@_rule("scaled_dot_product_attention")
def _attend(call: Call) -> Any:
    if call.named.get("dropout_p"):
        SPREAD.refuse(f"{call.op} with dropout")
    labels = [*range(max(each.ndim for each in call.tensors) - 2), None, None]
    return propagate(call, [labels] * len(call.tensors), labels)


@_rule("matmul mm bmm mv dot addmm")
def _multiply(call: Call) -> Any:
    *added, left, right = call.tensors
    if not (left.ndim and right.ndim) or left.shape[-1] != right.shape[-min(right.ndim, 2)]:
        return _on_wholes(call)  # For the op's own error.
    batch = [*range(max(left.ndim, right.ndim) - 2)]
    result = [*batch, *["row"] * (left.ndim > 1), *["column"] * (right.ndim > 1)]
    labels = [[*batch, "row", "inner"], [*batch, "inner", "column"] if right.ndim > 1 else ["inner"]]
    return propagate(call, [*[result] * len(added), *labels], result, addend=0 if added else None)


@_rule("linear")
def _linear(call: Call) -> Any:
    input, weight, *bias = call.tensors
    if weight.ndim != 2 or input.shape[-1:] != weight.shape[1:]:
        return _on_wholes(call)
    result = [*range(input.ndim - 1), "out"]
    return propagate(call, [[*result[:-1], "in"], ["out", "in"], *[result] * len(bias)], result, addend=2)


@_rule("embedding")
def _embed(call: Call) -> Any:
    if call.function is not rl.nn.functional.embedding or any(
        call.named.get(option) for option in ("max_norm", "scale_grad_by_freq", "sparse")
    ):
        SPREAD.refuse("embedding, other than that of nn.functional without max_norm, scale_grad_by_freq or sparse,")
    labels, rows, padding = [*range(call.tensors[0].ndim)], len(call.tensors[1]), call.named.get("padding_idx")

    def run(pieces: list[Tensor], specs: list[Spec]) -> Tensor:
        (indices, table), start = pieces, specs[1].box()[0][0]
        if len(table) == rows:
            return call.run(pieces)
        if not indices.is_meta and ((indices < 0) | (indices >= rows)).any():
            raise IndexError(f"embedding: indices must be from 0 to {rows - 1}. Make the table larger.")
        is_elsewhere = (indices < start) | (indices >= start + len(table))
        own_padding = (
            None if padding is None or not 0 <= padding % rows - start < len(table) else padding % rows - start
        )
        table = table if len(table) else rl.cat([table, table.new_zeros(1, table.shape[1])])
        found = call.function((indices - start).masked_fill(is_elsewhere, 0), table, own_padding)
        return found.masked_fill(is_elsewhere.unsqueeze(-1), 0)

    return propagate(call, [labels, ["row", "feature"]], [*labels, "feature"], run=run)


def _on_meta(call: Call) -> Any:
    return call.run([rl.empty(each.shape, dtype=each.dtype, device="meta") for each in call.tensors])


@_rule("t transpose swapaxes permute movedim select unbind unsqueeze __getitem__")
def _view(call: Call) -> Any:
    """A dimension can stay cut if it keeps its size and its stride, which the same call on no elements shows."""
    if len(call.tensors) > 1:
        return _on_replicas(call)
    input, shown = call.tensors[0], _on_meta(call)
    first = shown if isinstance(shown, Tensor) else shown[0] if shown else input
    own = [(size, stride) if size > 1 else None for size, stride in zip(input.shape, input.stride())]
    result = list(zip(first.shape, first.stride())) if first._base is not None else []
    return propagate(call, [[label if label in result else None for label in own]], result, is_view=True)


@_rule("view reshape view_as reshape_as flatten unflatten ravel squeeze expand expand_as broadcast_to")
def _reshape(call: Call) -> Any:
    input, shown = call.tensors[0], _on_meta(call)
    if not SPREAD.owns(input):
        return NotImplemented
    if shown.dtype is not input.dtype:
        return _on_replicas(call)
    spec, old, new = spec_of(input), tuple(input.shape), tuple(shown.shape)
    expands, places = call.op in ("expand", "expand_as", "broadcast_to"), {}
    for dim in {dim for _, dim in spec.cuts() if old[dim] > 1}:
        count = math.prod(spec.mesh.shape[axis] for axis, each in spec.cuts() if each == dim)
        # The slices are the same elements if the dimension begins where a new one does, and both are cut evenly.
        for place in [dim + len(new) - len(old)] if expands else range(len(new)):
            begins_there = expands or (math.prod(old[:dim]) == math.prod(new[:place]) and new[place] > 1)
            if begins_there and (old[dim] == new[place] or old[dim] % count == new[place] % count == 0):
                places[dim] = place
    kept = [it if not isinstance(it, Shard) or it.dim in places else REPLICATE for it in spec.reduced().placements]
    moved = [replace(it, dim=places[it.dim]) if isinstance(it, Shard) else it for it in kept]
    piece, result = spread_as(input, spec.placed(kept)).to_local(), Spec(spec.mesh, tuple(moved), new)
    change = piece.expand if expands else piece.view if call.op.startswith("view") else piece.reshape
    return wrap(change(result.box()[1]), result, None, tuple(kept) != spec.placements or parts_of(input).is_fetched)


def _on_replicas(call: Call) -> Any:
    if any(spec != spec.whole() for spec in map(call.spec, call.tensors)):
        return SPREAD.refuse(f"{call.op}, unless all operands are replicated,")
    return _on_wholes(call)


@functools.cache
def _rule_for(module: str, names: tuple[str, ...]) -> Rule | None:
    module, name = module.removeprefix("rushlight._ops."), names[1]
    keys = name, name.removesuffix("_"), module, module.partition(".")[0]
    if rule := next((_RULES[key] for key in keys if key in _RULES), None):
        return rule
    if module == "rushlight._dispatch.public":  # The operators.
        return _pointwise
    return None if module.startswith(_NOT_ON_REPLICAS) else _on_replicas


def _call_function(form: Form, names: Sequence[str], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    if (rule := _rule_for(form.definition.__module__, tuple(names))) is None:
        return NotImplemented
    name, code = form.name, form.definition.__code__
    function = getattr(rl if form.namespace == "torch" else attrgetter(form.namespace)(rl), name)
    is_special = name.startswith("__")
    in_place = (form.is_operator and name.startswith("__i")) if is_special else name.endswith("_")
    parameters = code.co_varnames[: code.co_argcount]
    if name in _REFLECTED:
        if rule is _multiply:
            return rl.matmul(*args)
        args = args[::-1]
    return rule(Call(name, function, parameters, args, kwargs, in_place))


def _call_kernel(primitive: Any, args: Sequence[Any], in_place: bool = False) -> Any:
    """For the engine, and for the composites that call primitives directly."""
    if isinstance(primitive, Pointwise) and not in_place:
        return _pointwise(Call(primitive.name, primitive, (), args, {}, False))
    kernel = SPREAD.kernels.get(f"{primitive.name}_" if in_place else primitive.name)
    return NotImplemented if kernel is None else kernel(*args)


SPREAD.call_function, SPREAD.call_kernel = _call_function, _call_kernel  # type: ignore[method-assign]
SPREAD.kernels |= {"add_": Tensor.add_, "copy_": Tensor.copy_, "fill_": Tensor.fill_}
