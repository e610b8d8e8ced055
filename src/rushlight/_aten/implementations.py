"""From ATen's names to our functions.

Most operators are the public function or the method of the same name, with the same arguments. The table has the rest:
each entry takes all positional arguments of the schema, and those keywords that differ from their defaults.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import rushlight as rl
from rushlight._aten.inference import INFERENCE
from rushlight._aten.layers import LAYERS, REDUCTIONS, backward_of
from rushlight._aten.schemas import FunctionSchema
from rushlight._core.arguments import normalize_dim
from rushlight._core.tensor import Tensor
from rushlight._dispatch.namespaces import exported, is_exported
from rushlight._dispatch.out_forms import in_place_form, write_out
from rushlight._dispatch.public import FFT, FUNCTIONAL, LINALG, METHODS, SPECIAL, TORCH
from rushlight._ops.base.conversion import aliased

Function = Callable[..., Any]


def _slice(input: Tensor, dim: int, start: int | None, end: int | None, step: int) -> Tensor:
    return input[(*[slice(None)] * normalize_dim("slice", dim, input.ndim), slice(start, end, step))]


def _key(indices: Sequence[Tensor | None]) -> tuple[Any, ...]:
    return tuple([slice(None) if index is None else index for index in indices])


def _index_put_(
    input: Tensor, indices: Sequence[Any], values: Tensor, accumulate: bool, unsafe: bool = False
) -> Tensor:
    if not accumulate:
        input[_key(indices)] = values
    elif all(index is not None for index in indices):
        input.index_put_(tuple(indices), values, True)
    else:
        # Numbering the elements turns any mixture of indices and whole dimensions into one index.
        places = rl.arange(input.numel(), device=input.device).view(input.shape)[_key(indices)]
        input.copy_(input.flatten().index_put((places,), values, True).view(input.shape))
    return input


def _to(input: Tensor, *args: Any, layout: Any = None, pin_memory: bool | None = None, **options: Any) -> Tensor:
    if layout not in (None, input.layout):
        raise RuntimeError(f"to: cannot change the layout from {input.layout} to {layout}. Use `to_dense` or the like.")
    result = input.to(*args[:-1], memory_format=args[-1]) if args else input.to(**options)
    return result.pin_memory() if pin_memory else result


def _assert(holds: Any, message: str = "An assertion in the graph failed.") -> None:
    if not holds:
        raise RuntimeError(message)


def _assert_metadata(
    tensor: Tensor, size: Any, stride: Any, dtype: Any, device: Any = None, layout: Any = None
) -> None:
    found = list(tensor.shape), list(tensor.stride()), tensor.dtype, tensor.device.type, tensor.layout
    for wanted, actual in zip((size, stride, dtype, device and device.type, layout), found):
        _assert(wanted is None or wanted == actual, f"Expected a tensor with {wanted}, but it has {actual}.")


def _unique(input: Tensor, dim: int | None, wanted: Sequence[bool], find: Function, **options: Any) -> Any:
    values, *others = find(input, return_inverse=True, return_counts=True, dim=dim, **options)
    # Along a dimension, ATen gives both whatever was asked for.
    return values, *[each if asked or dim is not None else each.new_empty(0) for each, asked in zip(others, wanted)]


def _fft(name: str, input: Tensor, dims: Any, scaling: int, forward: bool, sizes: Any = None) -> Tensor:
    norm = ("backward", "ortho", "forward")[scaling if forward else 2 - scaling]
    return exported(FFT, name)(input, sizes, dims, norm)


def _placed(grad: Tensor, sizes: Sequence[int], view: Function) -> Tensor:
    whole = grad.new_zeros(sizes)
    view(whole).copy_(grad)
    return whole


def _described(question: str) -> Function:
    def answer(input: Tensor, *args: Any) -> Any:
        found = getattr(input, question)(*args)
        return list(found) if isinstance(found, tuple) else found

    return answer


TABLE: dict[str, Function] = {
    **LAYERS,
    **INFERENCE,
    **{
        f"{prefix}{name}": _described(name)
        for name in ("size", "stride", "numel", "dim", "storage_offset", "is_contiguous")
        for prefix in ("", "sym_")
    },
    **dict.fromkeys(("alias", "lift", "lift_fresh"), aliased),
    **dict.fromkeys(("index", "_unsafe_index"), lambda input, indices: input[_key(indices)]),
    **dict.fromkeys(("index_put_", "_index_put_impl_"), _index_put_),
    **dict.fromkeys(("index_put", "_unsafe_index_put"), lambda input, *rest: _index_put_(input.clone(), *rest)),
    **dict.fromkeys(("_assert_async", "_assert_scalar"), _assert),
    "_assert_tensor_metadata": _assert_metadata,
    "slice": _slice,
    "slice_backward": lambda grad, sizes, *where: _placed(grad, sizes, lambda whole: _slice(whole, *where)),
    "select_backward": lambda grad, sizes, *where: _placed(grad, sizes, lambda whole: whole.select(*where)),
    "diagonal_backward": lambda grad, sizes, *where: _placed(grad, sizes, lambda whole: whole.diagonal(*where)),
    "to": _to,
    "_to_copy": lambda input, **options: _to(input, copy=True, **options),
    "_pin_memory": lambda input, device: input.pin_memory(),
    "lift_fresh_copy": lambda input: input.clone(),
    "_local_scalar_dense": lambda input: input.item(),
    "_unsafe_view": lambda input, size: input.view(size),
    "_reshape_alias": lambda input, size, stride: input.as_strided(size, stride),
    "_reshape_copy": lambda input, size: input.reshape(size).clone(),
    "_conj": lambda input: input.conj(),
    "_conj_physical": lambda input: input.conj_physical(),
    "_is_all_true": lambda input: input.all(),
    "_is_any_true": lambda input: input.any(),
    "_shape_as_tensor": lambda input: rl.tensor(input.shape, dtype=rl.int64, device="cpu"),
    "_efficientzerotensor": lambda size, **options: rl.zeros(size, **options),
    "numpy_T": lambda input: input.T,
    "matrix_H": lambda input: input.H,
    **{name: lambda input, name=name: getattr(input, name) for name in ("mT", "mH", "data", "is_leaf")},
    "block_diag": lambda tensors: rl.block_diag(*tensors),
    "cartesian_prod": lambda tensors: rl.cartesian_prod(*tensors),
    "broadcast_tensors": lambda tensors: rl.broadcast_tensors(*tensors),
    "meshgrid": lambda tensors, indexing="ij": rl.meshgrid(*tensors, indexing=indexing),
    "einsum": lambda equation, tensors, path=None: rl.einsum(equation, *tensors),
    "tensordot": lambda input, other, *dims: rl.tensordot(input, other, dims),
    "chain_matmul": lambda matrices: rl.chain_matmul(*matrices),
    "nonzero_numpy": lambda input: list(input.nonzero(as_tuple=True)),
    "promote_types": lambda first, second: rl.promote_types(first, second),
    "can_cast": lambda first, second: rl.can_cast(first, second),
    # Only the overload with two more arguments can pad.
    "stft": lambda *args: rl.stft(*args[:5], *[False, "reflect"][: 11 - len(args)], *args[5:]),
    "_unique": lambda input, sorted, inverse: _unique(input, None, (inverse, False), rl.unique, sorted=sorted)[:2],
    "_unique2": lambda input, sorted, *wanted: _unique(input, None, wanted, rl.unique, sorted=sorted),
    "unique_dim": lambda input, dim, sorted, *wanted: _unique(input, dim, wanted, rl.unique, sorted=sorted),
    "unique_dim_consecutive": lambda input, dim, *wanted: _unique(input, dim, wanted, rl.unique_consecutive),
    "unique_consecutive": lambda input, *rest: _unique(input, rest[2], rest[:2], rl.unique_consecutive),
    "_fft_c2c": lambda input, dims, scaling, forward: _fft(
        "fftn" if forward else "ifftn", input, dims, scaling, forward
    ),
    "_fft_r2c": lambda input, dims, scaling, half: _fft("rfftn" if half else "fftn", input, dims, scaling, True),
    "_fft_c2r": lambda input, dims, scaling, last: _fft(
        "irfftn", input, dims, scaling, False, [*[input.shape[dim] for dim in dims[:-1]], last]
    ),
}


def _public(name: str) -> Function | None:
    namespace, _, rest = name.partition("_")
    homes = [(namespace, rest)] if namespace in (LINALG, FFT, SPECIAL) else []
    for home in (*homes, (TORCH, name), (METHODS, name), (FUNCTIONAL, name)):
        if is_exported(*home) and callable(found := exported(*home)):
            return found
    return None


def _by_name(function: Function, schema: FunctionSchema) -> Function:
    """Arguments go by position until one has its name in another place of `function`. Defaults are left out."""
    own = list(inspect.signature(function).parameters)
    positional = schema.arguments[: schema.count]
    misplaced = [place for place, each in enumerate(positional) if place and each.name in own[place + 1 :]]
    count = misplaced[0] if misplaced else schema.count

    def call(*args: Any, **kwargs: Any) -> Any:
        given = list(args)
        for place, each in enumerate(positional):
            if each.name == "reduction" and function.__module__.endswith(FUNCTIONAL):
                given[place] = REDUCTIONS[given[place]]
            if place >= count and not each.is_default(args[place]):
                kwargs[each.name] = given[place]
        last = count
        while last and positional[last - 1].is_default(args[last - 1]):
            last -= 1
        return function(*given[:last], **kwargs)

    return call


def _function_for(name: str, schema: FunctionSchema, derives: bool = True) -> Function | None:
    if name in TABLE:
        return TABLE[name]
    if (function := _public(name)) is not None:
        return _by_name(function, schema)
    if not derives or name.endswith("__"):
        return None
    if name.endswith("_") and (functional := _function_for(name[:-1], schema, False)):
        return in_place_form(name, functional)
    if in_place := _function_for(f"{name}_", schema, False):
        return lambda input, *args, **kwargs: in_place(input.clone(), *args, **kwargs)
    return backward_of(name)


def is_public(name: str) -> bool:
    """Whether the operator is no more than our public function of that name."""
    return name not in TABLE and _public(name) is not None


def implementation_of(schema: FunctionSchema) -> Function | None:
    """A function of a list with a value for each argument."""
    name = schema.name.removeprefix("aten::")
    if (function := _function_for(name, schema)) is None:
        return None
    keywords = schema.arguments[schema.count :]

    def run(values: list[Any]) -> Any:
        named = [*zip(keywords, values[schema.count :])]
        kwargs = {each.name: value for each, value in named if not each.is_out and not each.is_default(value)}
        result = function(*values[: schema.count], **kwargs)
        if outs := [value for each, value in named if each.is_out]:
            return write_out(name, outs if len(outs) > 1 else outs[0], result, values[: schema.count], casts=True)
        if len(schema.returns) > 1:
            return tuple(result)
        return list(result) if isinstance(result, tuple) else result if schema.returns else None

    return run
