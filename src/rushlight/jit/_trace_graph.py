"""`jit._get_trace_graph`: the calls that a model makes, in the form from which fvcore and mmengine count operations."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._base.trees import leaves
from rushlight.overrides import TorchFunctionMode

# ATen's name and order of arguments, where they differ from those of the function.
_ORDERS = {
    "batch_norm": "input weight bias running_mean running_var training",
    "instance_norm": "input weight bias",
    "group_norm": "input num_groups weight bias",
    "layer_norm": "input normalized_shape weight bias",
    "linear": "input weight bias",
}
_RENAMED = {"grid_sample": "grid_sampler"}


class Value:
    """An argument or a result. It is its own type, and a list is its own node."""

    def __init__(self, value: Any) -> None:
        self._shape = list(value.shape) if isinstance(value, Tensor) else None
        self._items = [Value(each) for each in value] if isinstance(value, list | tuple) else []
        self._plain = value if isinstance(value, bool | int | float | str) else None

    def isCompleteTensor(self) -> bool:
        return self._shape is not None

    def toIValue(self) -> Any:
        return [each.toIValue() for each in self._items] or self._plain

    def sizes(self) -> list[int] | None:
        return self._shape

    def kind(self) -> str:
        return "NoneType" if self._shape is None else "TensorType"

    def inputs(self) -> list[Value]:
        return self._items

    def type(self) -> Value:
        return self

    node = type


class _Call:
    def __init__(self, name: str, scope: str, inputs: Sequence[Any], result: Any) -> None:
        given, made = [Value(each) for each in inputs], [Value(each) for each in leaves(result)]
        self.kind, self.scopeName = lambda: f"aten::{name}", lambda: scope
        self.inputs, self.outputs = given.__iter__, made.__iter__


class Graph(TorchFunctionMode):
    def __init__(self) -> None:
        self._calls, self._scopes = list[_Call](), list[str]()
        self.push_scope, self.pop_scope, self.nodes = self._scopes.append, self._scopes.pop, self._calls.__iter__

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if any(map(rl.is_tensor, leaves(result))):
            for name, inputs in _as_aten(func, args, kwargs or {}):
                self._calls.append(_Call(name, "/".join(self._scopes), inputs, result))
        return result


def _as_aten(func: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Iterator[tuple[str, Sequence[Any]]]:
    name = func.__name__.strip("_") if func.__name__.startswith("__") else func.__name__
    if name in ("interpolate", "multi_head_attention_forward", *_ORDERS):
        (bound := inspect.signature(func).bind(*args, **kwargs)).apply_defaults()
        given = bound.arguments
    if name in _ORDERS:
        yield name, [given[each] for each in _ORDERS[name].split()]
    elif name.startswith("conv") and name.endswith(("1d", "2d", "3d")):
        yield "_convolution", [*args, *kwargs.values()][:2] + [None] * 4 + ["transpose" in name] + [None] * 6
    elif name == "interpolate":
        yield f"upsample_{given['mode']}{given['input'].ndim - 2}d", [given["input"]]
    elif name == "einsum":
        yield name, [args[0], leaves(list(args[1:]))]
    elif name == "multi_head_attention_forward":
        query, key = (given[each].reshape(len(given[each]), -1, given[each].shape[-1]) for each in ("query", "key"))
        (length, batch, width), keys = query.shape, len(key)
        for source in (given["query"], given["key"], given["value"], query):
            yield "linear", [source, rl.empty(width, source.shape[-1], device="meta")]
        for _ in range(2 if given["need_weights"] else 0):
            yield "bmm", [rl.empty(batch, *each, device="meta") for each in ((length, width), (width, keys))]
    else:
        yield _RENAMED.get(name, name), [*args, *kwargs.values()]


def _get_trace_graph(f: Any, args: Any = (), kwargs: dict[str, Any] | None = None) -> tuple[Graph, Any]:
    with Graph() as graph:
        result = f(*(args if isinstance(args, tuple) else (args,)), **(kwargs or {}))
    return graph, result
