"""`quantize`: linear layers and embeddings whose weights are blocks of small integers.

A layer changes its class where it stands, so it keeps its hooks, its place in the model and its `isinstance`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cache
from typing import Any, NoReturn, TypeVar

import rushlight as rl
from rushlight import Tensor
from rushlight._base.state import switched
from rushlight._base.trees import map_leaves
from rushlight._memory.mapping import mapping_of, page_out
from rushlight._native import empty_cache
from rushlight._ops.products.quantized_products import NARROW_FLOATS, block_embedding, block_linear, quantize_blocks
from rushlight.nn import functional as F
from rushlight.nn.modules.linear import Linear
from rushlight.nn.modules.module import Module
from rushlight.nn.modules.sparse import Embedding
from rushlight.nn.parameter import is_lazy

Model = TypeVar("Model", bound=Module)

# Of the bytes that native/kernels/products/formats/blocks.h lays out.
FORMAT_VERSION = 1
_ROWS_AT_ONCE = 256


def _refuse_write(what: str) -> NoReturn:
    raise RuntimeError(f"{what}: a quantized weight cannot be changed. Change the float model, and quantize it again.")


class _Weight(Tensor):
    """A quantized layer's `weight`, for code that goes around the layer. It has no elements until an op needs them."""

    layer: _Quantized

    _DESCRIBING = frozenset(["size", "dim", "numel", "nelement", "is_floating_point", "element_size", "__len__"])
    _WRITING = frozenset(["__setitem__", "__iadd__", "__isub__", "__imul__", "__itruediv__"])

    @classmethod
    def __torch_function__(cls, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = func.__name__, kwargs or {}
        first: Any = args[0] if args else next(iter(kwargs.values()), None)
        writes = name in cls._WRITING or (name.endswith("_") and not name.endswith("__"))
        if (writes and isinstance(first, cls)) or isinstance(kwargs.get("out"), cls):
            _refuse_write(name)
        if name == "detach":
            return first
        if name in cls._DESCRIBING:
            with switched(subclasses_enabled=False):
                return func(*args, **kwargs)
        if func is F.linear and not kwargs and isinstance(args[1], cls) and not isinstance(first, cls):
            return args[1].layer.multiply(first, args[2] if len(args) > 2 else None)
        if func is F.embedding and len(args) > 1 and isinstance(args[1], cls) and not kwargs and not any(args[3:]):
            return args[1].layer.look_up(first)
        args, kwargs = map_leaves(
            lambda each: each.layer.dequantize() if isinstance(each, cls) else each, (args, kwargs)
        )
        return func(*args, **kwargs)

    @property
    def data(self) -> Tensor:
        return self

    @data.setter
    def data(self, value: Tensor) -> None:
        _refuse_write("data")

    T = mT = H = mH = property(lambda self: self.t())


class _Quantized(Module):
    weight_blocks: Tensor
    weight_columns: Tensor  # A scale for each, as the bits of a bfloat16.
    weight_format: Tensor  # The version, the bits, the rows and the columns.
    _weight_like: Tensor  # Empty. It follows `to`, and so has the dtype that the weight would have.
    _weight_shape: tuple[int, int]
    bits: int

    @property
    def weight(self) -> Tensor:
        like = self._weight_like
        hollow = rl.full((), rl.nan, dtype=like.dtype, device=self.weight_blocks.device)
        weight = hollow.expand(self._weight_shape).as_subclass(_Weight)
        weight.layer = self
        return weight

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "weight":
            return super().__setattr__(name, value)
        # Tying again what is tied already changes nothing.
        if not isinstance(value, _Weight) or value.layer.weight_blocks is not self.weight_blocks:
            _refuse_write("weight")

    def multiply(self, input: Tensor, bias: Tensor | None) -> Tensor:
        """Return `input @ weight.T + bias`, in the dtype of `input`."""
        return block_linear(input, bias, self.weight_blocks, self.weight_columns, self._weight_shape[0])

    def look_up(self, indices: Tensor) -> Tensor:
        """Return these rows of the weight."""
        if indices.dtype not in (rl.int64, rl.int32):
            raise RuntimeError(f"embedding: indices must be int64 or int32, not {indices.dtype}. Use `.long()`.")
        blocks = self.weight_blocks
        kind = blocks.new_empty(0, dtype=self._weight_like.dtype)._kind
        return block_embedding(indices.long(), blocks, self.weight_columns, self._weight_shape[0], kind)

    def dequantize(self) -> Tensor:
        """Return the weight as a new tensor of floats."""
        return self.look_up(rl.arange(self._weight_shape[0], device=self.weight_blocks.device))

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *others: Any) -> None:
        saved, own = state_dict.get(f"{prefix}weight_format"), [FORMAT_VERSION, self.bits, *self._weight_shape]
        found = saved.tolist() if isinstance(saved, Tensor) else None
        if found == own or (found is None and f"{prefix}weight_blocks" not in state_dict):
            return super()._load_from_state_dict(state_dict, prefix, *others)
        others[-1].append(
            f'"{prefix}weight_format" is {found}, but this layer needs {own}: the version, bits, rows and columns. '
            "Quantize the same model with the same bits. A higher version needs a newer rushlight."
        )

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _new_layer, (getattr(type(self), "_float_class", type(self)),), self.__getstate__()

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, bits={self.bits}"


class QuantizedLinear(_Quantized, Linear):  # type: ignore[misc]
    """A `Linear` after `quantize`."""

    def forward(self, input: Tensor) -> Tensor:
        return block_linear(input, self.bias, self.weight_blocks, self.weight_columns, self._weight_shape[0])


class QuantizedEmbedding(_Quantized, Embedding):  # type: ignore[misc]
    """An `Embedding` after `quantize`."""

    def forward(self, input: Tensor) -> Tensor:
        return self.look_up(input)


@cache
def _quantized_class(cls: type) -> type[Module]:
    """A subclass keeps its own methods, under which the quantized ones take the place of the plain layer's."""
    base = QuantizedLinear if issubclass(cls, Linear) else QuantizedEmbedding
    if cls is Linear or cls is Embedding:
        return base
    return cls if issubclass(cls, base) else type(f"Quantized{cls.__name__}", (cls, base), {"_float_class": cls})


def _new_layer(cls: type) -> Module:
    """Pickles name this function."""
    return object.__new__(_quantized_class(cls))


def _takes_blocks(layer: Module, name: str) -> bool:
    is_table = isinstance(layer, Embedding) and layer.max_norm is None
    return name == "weight" and (is_table or isinstance(layer, Linear))


def _layers_by_weight(model: Module, skip: Collection[str]) -> list[tuple[str, list[Module]]]:
    """For each weight that only layers to be quantized use, the name of the first of them, and those layers."""
    modules = dict(model.named_modules(remove_duplicate=False))
    if unknown := [name for name in skip if name not in modules]:
        raise ValueError(f"quantize: skip names {unknown}, which are not among the model's `named_modules()`.")
    skipped = {id(each) for name in skip for each in modules[name].modules()}
    users: dict[int, list[tuple[str, Module, str]]] = {}
    for path, module in model.named_modules():
        for name, parameter in module._parameters.items():
            if parameter is not None:
                users.setdefault(id(parameter), []).append((path, module, name))
    return [
        (group[0][0], [layer for _, layer, _ in group])
        for group in users.values()
        if all(_takes_blocks(layer, name) and id(layer) not in skipped for _, layer, name in group)
    ]


def _check_weight(path: str, weight: Tensor) -> None:
    problem = None
    if is_lazy(weight):
        problem = "has no shape yet. Call the model on an input first"
    elif weight.dtype not in NARROW_FLOATS or weight.ndim != 2:
        problem = (
            f"is {weight.ndim}-D in {weight.dtype}, not a matrix of float32, bfloat16 or float16. Convert or skip it"
        )
    elif not weight.is_cpu and not weight.is_meta:
        problem = f"is on {weight.device}, but quantized layers run on the CPU. Call `model.cpu()`"
    elif (
        weight.is_cpu and weight.numel() and not all(_is_finite(part) for part in weight.detach().split(_ROWS_AT_ONCE))
    ):
        problem = "holds NaN or infinity, which blocks cannot store. Mend or skip it"
    if problem:
        raise ValueError(f"quantize: the weight of '{path or 'the model'}' {problem}.")


def _is_finite(values: Tensor) -> bool:
    return bool((values * 0).sum() == 0)


def _column_sizes(weight: Tensor) -> Tensor:
    """The root mean square of each column, once every row has been given one of 1.

    In a trained layer, small columns tend to meet large inputs. Dividing by these sizes keeps them from being rounded
    as coarsely as their neighbours, which halves what four bits cost a language model.
    """
    total = weight.new_zeros(weight.shape[1], dtype=rl.float32)
    for rows in weight.split(_ROWS_AT_ONCE):
        sizes = rows.float().abs()
        squares = sizes.div_(sizes.amax(1, keepdim=True).clamp_min(1e-30)).square_()
        total += squares.div_(squares.mean(1, keepdim=True).clamp_min(1e-30)).sum(0)
    return (total / len(weight)).sqrt().clamp_min(1 / 32)


def _is_mapped(weight: Tensor) -> bool:
    return weight.is_cpu and mapping_of(weight.detach()._array) is not None


def _packed(layers: list[Module], bits: int, tables: Collection[tuple[int, int]]) -> tuple[Tensor, Tensor, int]:
    """The blocks, the scales of the columns, and the bits that they have. `tables` has the shapes of the embeddings."""
    weight = layers[0].weight.detach()
    rows, columns = weight.shape
    is_table = rows > columns and (rows, columns) in tables
    if is_table and any(isinstance(layer, Linear) for layer in layers):
        bits = 8
    is_even = is_table or weight.is_meta or not weight.numel()
    scales = (weight.new_ones(columns) if is_even else _column_sizes(weight)).bfloat16().view(rl.int16)
    blocks = quantize_blocks(weight, scales, bits)
    if _is_mapped(weight):
        # The model's other parameters keep the whole file mapped.
        page_out(weight._array)
    return blocks, scales, bits


def _convert(layers: list[Module], blocks: Tensor, columns: Tensor, bits: int) -> None:
    weight = layers[0].weight.detach()
    shape = tuple(weight.shape)
    for layer in layers:
        del layer.weight
        cls: type = type(layer)
        layer.__class__ = _quantized_class(cls)
        layer.bits, layer._weight_shape = bits, shape
        layer.register_buffer("weight_blocks", blocks)
        layer.register_buffer("weight_columns", columns)
        layer.register_buffer("weight_format", rl.tensor([FORMAT_VERSION, bits, *shape], device=weight.device))
        layer.register_buffer("_weight_like", weight.new_empty(0), persistent=False)


def quantize(model: Model, bits: int = 8, *, skip: Collection[str] = ()) -> Model:
    """Store the weights of the model's `Linear` and `Embedding` layers in 8 or 4 bits, in place, and return it.

    Each 32 weights of a row share a scale, and tied weights stay tied. A language model's output layer, which is a
    `Linear` of the shape of a tall `Embedding`, always gets 8 bits: its errors reach the scores unaveraged. The weights
    are frozen, but gradients pass through the layers. See docs/serving.md for accuracy, speed and saving.

    Args:
        skip: The names of modules to leave as they are, with everything inside them or tied to them.

    >>> rl.quantize(rl.nn.Sequential(rl.nn.Linear(64, 8)), bits=4)
    Sequential(
      (0): QuantizedLinear(in_features=64, out_features=8, bias=True, bits=4)
    )
    """
    if not isinstance(model, Module):
        raise TypeError(f"quantize: needs an nn.Module, not {type(model).__name__}.")
    if type(bits) is not int or bits not in (8, 4):
        raise ValueError(f"quantize: bits must be 8 or 4, not {bits!r}.")
    groups = _layers_by_weight(model, [skip] if isinstance(skip, str) else list(skip))
    if not groups:
        raise ValueError(
            f"quantize: {type(model).__name__} has no Linear or Embedding left to quantize. To change the bits of a "
            "quantized model, start again from the float one."
        )
    tables = {(each.num_embeddings, each.embedding_dim) for each in model.modules() if isinstance(each, Embedding)}
    # No layer changes until all are checked. A weight in a file is packed while the check has it in memory; any other
    # waits until it can be freed at once.
    early = []
    for path, layers in groups:
        _check_weight(path, layers[0].weight)
        early.append(_packed(layers, bits, tables) if _is_mapped(layers[0].weight) else None)
    for (_, layers), packed in zip(groups, early):
        _convert(layers, *(packed or _packed(layers, bits, tables)))
    empty_cache()  # Nothing will ask for the sizes of the float weights again.
    return model
