"""`quantize`: linear layers and embeddings whose weights are blocks of small integers.

A layer changes its class where it stands, so it keeps its hooks, its place in the model and its `isinstance`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cache
from typing import Any, NoReturn, Self, TypeVar

import numpy as np

import rushlight as rl
from rushlight import Tensor
from rushlight._base.state import switched
from rushlight._base.trees import leaves, map_leaves
from rushlight._core.kinds import CPU_FLOAT32
from rushlight._core.storages import UntypedStorage
from rushlight._core.tensor import alias_of, strided_tensor
from rushlight._memory.mapping import Mapping, mapping_of, page_out
from rushlight._native import empty_cache
from rushlight._ops.products.quantized_products import (
    NARROW_FLOATS,
    block_embedding,
    block_linear,
    blocks_shape,
    quantize_blocks,
)
from rushlight.nn import functional as F
from rushlight.nn.modules.linear import Linear
from rushlight.nn.modules.module import Module
from rushlight.nn.modules.sparse import Embedding
from rushlight.nn.parameter import is_lazy

Model = TypeVar("Model", bound=Module)

# Of the bytes that native/kernels/products/formats/blocks.h lays out.
FORMAT_VERSION = 1
_NO_MEMORY = UntypedStorage()._block
_BLOCK_ROWS = 16
_SLAB = 1 << 17  # The elements of a weight that are worked on at a time.


def _refuse_write(what: str) -> NoReturn:
    raise RuntimeError(f"{what}: a quantized weight cannot be changed. Change the float model, and quantize it again.")


class _Weight(Tensor):
    """A quantized layer's `weight`, for code that goes around the layer. It has no elements until an op needs them."""

    layer: _Quantized

    _DESCRIBING = frozenset(["size", "dim", "numel", "nelement", "is_floating_point", "element_size", "__len__"])

    @classmethod
    def __torch_function__(cls, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = func.__name__, kwargs or {}
        first: Any = args[0] if args else next(iter(kwargs.values()), None)
        if name == "detach":
            return first
        if name in cls._DESCRIBING:
            with switched(subclasses_enabled=False):
                return func(*args, **kwargs)
        if not kwargs and not isinstance(first, cls) and (result := cls._from_blocks(func, *args)) is not None:
            return result
        copies = {id(each): each.layer.dequantize() for each in leaves((args, kwargs)) if isinstance(each, cls)}
        args, kwargs = map_leaves(lambda each: copies.get(id(each), each), (args, kwargs))
        result = func(*args, **kwargs)
        if any(copy._version for copy in copies.values()):
            _refuse_write(name)
        return result

    @classmethod
    def _from_blocks(cls, func: Callable[..., Any], *args: Any) -> Tensor | None:
        """The result of a call that needs no floats of the weight, or else None."""
        layers = [each.layer if isinstance(each, cls) else None for each in args]
        match layers:
            case [None, None, QuantizedConv1D() as layer] if func is rl.addmm:
                bias, input, weight = args
                if input.ndim == 2 and bias.shape == weight.shape[1:]:
                    return layer.multiply(input, bias)
            case [None, QuantizedLinear() | QuantizedEmbedding() as layer, *_]:
                if func is F.linear:
                    return layer.multiply(args[0], args[2] if len(args) > 2 else None)
                if func is F.embedding and not any(args[3:]):
                    return layer.look_up(args[0])
        return None

    @property
    def data(self) -> Tensor:
        return self

    @data.setter
    def data(self, value: Tensor) -> None:
        _refuse_write("data")

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        return _refuse_write("requires_grad_") if requires_grad else self

    T = mT = H = mH = property(lambda self: self.t())


def _on_floats(name: str) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: getattr(self.layer.dequantize(), name)(*args, **kwargs)


# These never reach `__torch_function__`.
for _name in ("__array__", "__deepcopy__", "__dlpack__", "__dlpack_device__", "__reduce_ex__", "__repr__"):
    setattr(_Weight, _name, _on_floats(_name))


class _Quantized(Module):
    weight_blocks: Tensor
    weight_columns: Tensor  # A scale for each, as the bits of a bfloat16.
    weight_format: Tensor  # The version, the bits, the rows and the columns.
    _weight_like: Tensor  # Empty. It follows `to`, and so has the dtype that the weight would have.
    _weight_shape: tuple[int, int]
    bits: int
    _is_transposed = False  # Whether the blocks hold the transpose of `weight`.

    @property
    def weight(self) -> Tensor:
        kind = self.weight_blocks._kind.with_dtype(self._weight_like.dtype)
        shape = self._weight_shape[:: -1 if self._is_transposed else 1]
        # Whatever goes around `__torch_function__` finds no memory, and raises.
        weight: Any = alias_of(strided_tensor(_NO_MEMORY, kind, 0, shape, (0, 0)), _Weight)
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
        rows = self.look_up(rl.arange(self._weight_shape[0], device=self.weight_blocks.device))
        return rows.t().contiguous() if self._is_transposed else rows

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
        buffers = self._buffers  # Quicker than two attributes, which counts at one token a call.
        return block_linear(
            input, self.bias, buffers["weight_blocks"], buffers["weight_columns"], self._weight_shape[0]
        )


class QuantizedConv1D(_Quantized):
    """The base of transformers' `Conv1D` after `quantize`. Its own `forward` reaches the blocks through `weight`."""

    _is_transposed = True


class QuantizedEmbedding(_Quantized, Embedding):  # type: ignore[misc]
    """An `Embedding` after `quantize`."""

    def forward(self, input: Tensor) -> Tensor:
        return self.look_up(input)


@cache
def _quantized_class(cls: type) -> type[Module]:
    """A subclass keeps its own methods, under which the quantized ones take the place of the plain layer's."""
    base = (
        QuantizedLinear
        if issubclass(cls, Linear)
        else QuantizedEmbedding
        if issubclass(cls, Embedding)
        else QuantizedConv1D
    )
    if cls is Linear or cls is Embedding:
        return base
    return cls if issubclass(cls, base) else type(f"Quantized{cls.__name__}", (cls, base), {"_float_class": cls})


def _new_layer(cls: type) -> Module:
    """Pickles name this function."""
    return object.__new__(_quantized_class(cls))


def _is_conv1d(layer: Module) -> bool:
    """GPT-2's linear layer, whose weight has a column for each output. Models copy it, so it goes by name."""
    is_named = any(cls.__name__ == "Conv1D" for cls in type(layer).__mro__)
    weight = layer._parameters.get("weight")
    is_matrix = is_named and weight is not None and weight.shape[1:] == (getattr(layer, "nf", None),)
    return is_matrix and not isinstance(layer, Linear | Embedding)


def _takes_blocks(layer: Module, name: str) -> bool:
    is_table = isinstance(layer, Embedding) and layer.max_norm is None
    return name == "weight" and (is_table or isinstance(layer, Linear) or _is_conv1d(layer))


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
        and len({_is_conv1d(layer) for _, layer, _ in group}) == 1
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
    if problem:
        _refuse_weight(path, problem)


def _refuse_weight(path: str, problem: str) -> NoReturn:
    raise ValueError(f"quantize: the weight of '{path or 'the model'}' {problem}.")


def _slabs(weight: Tensor) -> tuple[Tensor, ...]:
    """Whole blocks of rows, few enough for their temporaries to weigh nothing beside the model."""
    return weight.split(max(_SLAB // _BLOCK_ROWS // weight.shape[1], 1) * _BLOCK_ROWS) if weight.numel() else ()


def _check_values(path: str, values: Tensor) -> None:
    if not values.amax().isfinite() or not values.amin().isfinite():
        _refuse_weight(path, "holds NaN or infinity, which blocks cannot store. Mend or skip it")


def _column_sizes(weight: Tensor) -> Tensor:
    """The root mean square of each column, once every row has been given one of 1.

    In a trained layer, small columns tend to meet large inputs. Dividing by these sizes keeps them from being rounded
    as coarsely as their neighbours, which halves what four bits cost a language model.
    """
    total = weight.new_zeros(weight.shape[1], dtype=rl.float32)
    for rows in _slabs(weight):
        sizes = rows.to(rl.float32, copy=True).abs_()
        squares = sizes.div_(sizes.amax(1, keepdim=True).clamp_min(1e-30)).square_()
        total += squares.div_(squares.mean(1, keepdim=True).clamp_min(1e-30)).sum(0)
    return (total / len(weight)).sqrt().clamp_min(1 / 32)


def _mapping_of(tensor: Tensor) -> Mapping | None:
    return mapping_of(tensor.detach()._array) if tensor.is_cpu and tensor.layout is rl.strided else None


class _Packing:
    """One weight on its way into blocks. `tables` has the shapes of the model's embeddings."""

    def __init__(self, path: str, layers: list[Module], bits: int, tables: Collection[tuple[int, int]]) -> None:
        self.path, self.layers = path, layers
        weight = self.weight
        rows, columns = weight.shape
        self.is_table = rows > columns and (rows, columns) in tables
        self.bits = 8 if self.is_table and any(isinstance(layer, Linear) for layer in layers) else bits
        self.mapping = _mapping_of(weight)
        # These take no memory until they are filled. Made later, they would get the larger buffers of temporaries.
        self.blocks = weight.new_empty(blocks_shape(rows, columns, self.bits), dtype=rl.uint8)
        self.columns = weight.new_ones(columns, dtype=rl.bfloat16).view(rl.int16)

    @property
    def weight(self) -> Tensor:
        weight = self.layers[0].weight.detach()
        return weight.t() if _is_conv1d(self.layers[0]) else weight

    def check(self) -> None:
        if self.weight.is_cpu and self.weight.numel():
            _check_values(self.path, self.weight)

    def pack(self) -> None:
        """A weight in a file is checked while it is in memory, and then leaves it."""
        weight, filled = self.weight, 0
        if weight.is_meta or not weight.numel():
            return
        in_parts = self.mapping and self.is_table  # A table needs no pass for its columns, and may be huge.
        if not self.is_table:
            if self.mapping:
                self.check()
            self.columns.copy_(_column_sizes(weight).bfloat16().view(rl.int16))
        for rows in _slabs(weight):
            if in_parts:
                _check_values(self.path, rows)
            blocks = quantize_blocks(rows, self.columns, self.bits)
            self.blocks[filled : (filled := filled + len(blocks))] = blocks
            if in_parts:
                page_out(rows._array)
        if self.mapping:
            # Reading a weight also brings in pages around it.
            page_out(np.asarray(self.mapping))

    def convert(self) -> None:
        weight = self.weight
        shape = tuple(weight.shape)
        for layer in self.layers:
            del layer.weight
            cls: type = type(layer)
            layer.__class__ = _quantized_class(cls)
            layer.bits, layer._weight_shape = self.bits, shape
            layer.register_buffer("weight_blocks", self.blocks)
            layer.register_buffer("weight_columns", self.columns)
            layer.register_buffer("weight_format", rl.tensor([FORMAT_VERSION, self.bits, *shape], device=weight.device))
            layer.register_buffer("_weight_like", weight.new_empty(0), persistent=False)


def _leave_files(model: Module, mappings: Collection[Mapping | None]) -> None:
    """Copy the small parameters that are left in these files. Each would bring in far more than its own bytes."""
    for parameter in model.parameters():
        storage = parameter._storage_block
        if (
            (mapping := _mapping_of(parameter))
            and mapping in mappings
            and storage.is_private
            and storage.nbytes < _SLAB
        ):
            storage.move_to(storage.root.copy(), CPU_FLOAT32)


def quantize(model: Model, bits: int = 8, *, skip: Collection[str] = ()) -> Model:
    """Store the weights of the model's linear layers and embeddings in 8 or 4 bits, in place, and return it.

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
    for path, layers in groups:
        _check_weight(path, layers[0].weight)
    empty_cache()
    packings = [_Packing(path, layers, bits, tables) for path, layers in groups]
    # No layer changes until all are checked. A weight in a file is packed while the check has it in memory; any other
    # waits until it can be freed at once.
    for each in packings:
        each.pack() if each.mapping else each.check()
    for each in packings:
        if not each.mapping:
            each.pack()
        each.convert()
    _leave_files(model, {each.mapping for each in packings})
    empty_cache()  # Nothing will ask for the sizes of the float weights again.
    return model
