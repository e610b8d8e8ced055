"""`compile(backend=...)`: hands a graph of the function's calls to a compiler of the user's.

The function's Python runs in every call, on stand-ins that have shapes but no values, so no graph is ever stale. The
backend is asked again only for a graph, or a kind of input, that it has not seen.
"""

from __future__ import annotations

import functools
import gc
import operator
import weakref
from collections.abc import Callable
from typing import Any, NoReturn

import rushlight as rl
from rushlight import Tensor
from rushlight._base.state import current
from rushlight._base.trees import leaves, map_leaves
from rushlight._core.tensor import disabled_torch_function
from rushlight.fx.graph import Graph
from rushlight.fx.graph_module import GraphModule
from rushlight.fx.node import Node, has_side_effect, map_aggregate
from rushlight.overrides import TorchFunctionMode

Backend = Callable[[GraphModule, list[Tensor]], Callable[..., Any]]
_MOST_GRAPHS = 64
_QUESTIONS = ("is_", "size", "dim", "ndim", "numel", "nelement", "stride", "storage_offset", "element_size", "__len__")


def _refuse(cause: str) -> NoReturn:
    raise RuntimeError(
        f"compile: a custom backend needs the whole function as one graph, but {cause}. Move that out of the compiled "
        "function, or leave `backend` out."
    )


class _StandIn(Tensor):
    """A meta tensor that claims the device of the tensor that it stands for."""

    __torch_function__ = disabled_torch_function
    device = property(lambda self: self.claimed)
    is_cpu = property(lambda self: self.claimed.type == "cpu")
    is_cuda = property(lambda self: self.claimed.type == "cuda")
    is_meta = False


class _Recorder(TorchFunctionMode):
    def __init__(self) -> None:
        self.graph, self.inputs = Graph(), list[Tensor]()
        self.device, self.grad_enabled, self.autocast = (
            rl.get_default_device(),
            rl.is_grad_enabled(),
            current.state.autocast,
        )
        # By the identity of what the function holds: its node, the meta tensor for it, and whether it needs a gradient.
        self.known: dict[int, tuple[Node, Tensor, bool]] = {}
        self.stand_ins: list[Tensor] = []

    def entry(self, tensor: Tensor) -> tuple[Node, Tensor, bool]:
        if id(tensor) not in self.known:
            if isinstance(tensor, _StandIn) or tensor.is_meta or tensor.layout is not rl.strided:
                _refuse("it uses a tensor that is not dense, or has no values")
            with self.graph.inserting_before(
                next((n for n in self.graph.nodes if n.op != "placeholder"), self.graph._root)
            ):
                node = self.graph.placeholder(f"input_{len(self.inputs)}")
            self.inputs.append(tensor)
            self.device = tensor.device if tensor.dim() else self.device
            meta = rl.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")
            with rl.enable_grad():
                meta = meta.requires_grad_().clone() if tensor.requires_grad else meta
            node.meta["example_value"] = meta
            self.known[id(tensor)] = node, meta, tensor.requires_grad
        if tensor.requires_grad and not self.known[id(tensor)][2]:
            _refuse("it applies an autograd.Function, or sets requires_grad")
        return self.known[id(tensor)]

    def on_meta(self, value: Any) -> Any:
        if isinstance(value, rl.device) or (isinstance(value, str) and value.partition(":")[0] in ("cpu", "cuda")):
            if rl.device(value).type != self.device.type:
                _refuse("it moves a tensor to another device")
            return "meta"
        return self.entry(value)[1] if isinstance(value, Tensor) else value

    def stand_in(self, meta: Any, node: Node, given: list[Tensor]) -> Any:
        if isinstance(meta, tuple | list):
            parts = [
                self.stand_in(each, self.graph.call_function(operator.getitem, (node, at)), given)
                for at, each in enumerate(meta)
            ]
            return (
                type(meta)(*parts)
                if type(meta).__new__ is not tuple.__new__ and hasattr(meta, "_make")
                else type(meta)(parts)
            )
        if not isinstance(meta, Tensor):
            return meta
        node.meta["example_value"] = meta
        made = next((each for each in given if self.known[id(each)][1] is meta), None)
        if made is None:
            made = meta.as_subclass(_StandIn)
            made.claimed = self.device
            self.stand_ins.append(made)
        self.known[id(made)] = node, meta, meta.requires_grad
        return made

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, getattr(func, "__name__", "")
        given = [each for each in leaves((args, kwargs)) if isinstance(each, Tensor)]
        if not given and not name.startswith(("rand", "normal")):
            return func(*args, **kwargs)
        if current.state.autocast is not self.autocast:
            _refuse("it turns autocast on or off")
        meta_args, meta_kwargs = map_leaves(
            self.on_meta, (args, kwargs if given else {**kwargs, "device": self.device})
        )
        try:
            result = meta_args[0] if name == self.device.type else func(*meta_args, **meta_kwargs)
        except (RuntimeError, TypeError) as error:
            if "meta" not in str(error).lower():
                raise
            _refuse(f"`{name}` needs the values of a tensor")
        if name != "__setitem__" and not any(isinstance(each, Tensor) for each in leaves(result)):
            return result if name.startswith(_QUESTIONS) else _refuse(f"it calls `{name}`, which returns no tensor")
        if self.grad_enabled != rl.is_grad_enabled():
            self.grad_enabled = rl.is_grad_enabled()
            self.graph.call_function(_set_grad_enabled, (self.grad_enabled,))
        node_args, node_kwargs = map_aggregate(
            (args, kwargs), lambda a: self.entry(a)[0] if isinstance(a, Tensor) else a
        )
        if getattr(Tensor, name, None) is func:
            node = self.graph.call_method(name, node_args, node_kwargs)
        else:
            node = self.graph.call_function(func, node_args, node_kwargs)
        return self.stand_in(result, node, given)


@has_side_effect
def _set_grad_enabled(mode: bool) -> None:
    rl.set_grad_enabled(mode)


def with_backend(function: Callable[..., Any], backend: Backend) -> Callable[..., Any]:
    """Return a callable that does what `function` does, through what `backend(graph_module, inputs)` returns."""
    compiled: dict[Any, tuple[Callable[..., Any], Any]] = {}

    @functools.wraps(function, updated=())
    def run(*args: Any, **kwargs: Any) -> Any:
        recorder = _Recorder()
        for each in leaves((args, kwargs)):
            if isinstance(each, Tensor):
                recorder.entry(each)
        with recorder:
            result = function(*args, **kwargs)
        graph, inputs = recorder.graph, recorder.inputs
        graph.output(tuple(recorder.entry(each)[0] for each in leaves(result) if isinstance(each, _StandIn)))
        result = map_leaves(lambda each: _StandIn if isinstance(each, _StandIn) else each, result)
        kept = [weakref.ref(each) for each in recorder.stand_ins]
        recorder.stand_ins.clear()
        if any(each() is not None for each in kept) and (gc.collect(), any(each() is not None for each in kept))[1]:
            _refuse("it keeps a tensor that it computed in an object, where only a stand-in is left now")
        code = graph.python_code()
        kinds = [(each.shape, each.stride(), each.dtype, each.device, each.requires_grad) for each in inputs]
        objects = [repr(each) if isinstance(each, float) else id(each) for each in code.globals.values()]
        key = (code.src, rl.is_grad_enabled(), *kinds, *objects)
        if key not in compiled:
            if len(compiled) >= _MOST_GRAPHS:
                del compiled[next(iter(compiled))]
            compiled[key] = backend(GraphModule({}, graph), list(inputs)), code
        with rl.set_grad_enabled(rl.is_grad_enabled()):
            outputs = iter(compiled[key][0](*inputs))
        return map_leaves(lambda each: next(outputs) if each is _StandIn else each, result)

    return run
