"""`Function`: an op with a derivative written by the user."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rushlight._base.state import current, switched
from rushlight._base.trees import leaves, rebuild, spread_over
from rushlight._core.tensor import Tensor, mark_written
from rushlight._dispatch.levels import as_results, map_results
from rushlight._tape.nodes import Edges, Node
from rushlight._transforms.batching import Batching
from rushlight._transforms.forward import Forward, shares_memory
from rushlight._transforms.reverse import Reverse
from rushlight.autograd._context import BackwardCFunction, FunctionCtx, edges_of, place_among

__all__ = ["BackwardCFunction", "Function", "FunctionCtx", "InplaceFunction", "once_differentiable"]


class Function:
    """Subclass it with static `forward` and `backward` methods, and call `apply`.

    Either `forward(ctx, *args)` fills `ctx` itself, or `forward(*args)` leaves that to
    `setup_context(ctx, inputs, output)`, which the transforms in `func` require. Add `jvp` for forward mode. For
    `vmap`, add a `vmap` method or set `generate_vmap_rule = True`.
    """

    generate_vmap_rule = False
    _backward_cls: type[BackwardCFunction]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        members = {"_forward_cls": cls, "__module__": cls.__module__}
        cls._backward_cls = type(f"{cls.__name__}Backward", (BackwardCFunction,), members)

    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        """Compute the outputs. No graph is recorded in here."""
        raise NotImplementedError("A Function must implement `forward`.")

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> Any:
        """Save what `backward` and `jvp` need."""
        raise NotImplementedError("This Function has no `setup_context`.")

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        """From a gradient for each output, return one for each input. It may be named `vjp` instead."""
        raise NotImplementedError("A Function must implement `backward` or `vjp` to be used in reverse mode.")

    vjp = backward

    @staticmethod
    def jvp(ctx: Any, *grad_inputs: Any) -> Any:
        """From a tangent for each input, return one for each output."""
        raise NotImplementedError("A Function must implement `jvp` to be used in forward mode.")

    @staticmethod
    def vmap(info: Any, in_dims: Any, *args: Any) -> Any:
        """From arguments batched along `in_dims`, return `(output, out_dims)`."""
        raise NotImplementedError("This Function has no `vmap`.")

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        """Run `forward`, and record `backward` as its derivative."""
        if _has_setup(cls):
            if kwargs or getattr(cls.forward, "__defaults__", None):
                bound = inspect.signature(cls.forward).bind(*args, **kwargs)
                bound.apply_defaults()
                args, kwargs = bound.args, bound.kwargs
        elif kwargs:
            bound = inspect.signature(cls.forward).bind(None, *args, **kwargs)
            args, kwargs = bound.args[1:], bound.kwargs
        if kwargs:
            raise TypeError(
                f"{cls.__name__}.apply: pass {sorted(kwargs)} by position, as backward answers by position."
            )
        if current.state.recorder is not None:
            current.state.recorder.has_lost_gradients = True
        return _apply(cls, args)[0]

    @classmethod
    def _reverse_rule(cls) -> Callable[..., Any]:
        if cls.vjp is not Function.vjp and cls.backward is not Function.backward:
            raise RuntimeError(f"{cls.__name__} implements both `backward` and `vjp`. Keep one.")
        return cls.backward if cls.vjp is Function.vjp else cls.vjp

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise RuntimeError(
            f"{type(self).__name__} is not called as an instance. Use `{type(self).__name__}.apply(...)`."
        )


Function._backward_cls = type("FunctionBackward", (BackwardCFunction,), {"_forward_cls": Function})


class InplaceFunction(Function):
    """An old base class. Derive from `Function`, and call `ctx.mark_dirty`."""

    def __init__(self, inplace: bool = False) -> None:
        self.inplace = inplace


def _has_setup(function: type[Function]) -> bool:
    return function.setup_context is not Function.setup_context


def _new_context(edges: Edges) -> FunctionCtx:
    context = FunctionCtx()
    context.needs_input_grad = tuple([edge is not None for edge in edges])
    return context


def _new_node(function: type[Function], edges: Edges) -> BackwardCFunction:
    node = Node.__new__(function._backward_cls)
    node.needs_input_grad = tuple(map(bool, edges))
    return node


def _apply(function: type[Function], args: Sequence[Any]) -> tuple[Any, FunctionCtx | None]:
    """The outputs; and the context, if it describes these very arguments."""
    state = current.state
    level = state.level
    if level is None or not level.transforms:
        edges = edges_of(args)
        context = _new_node(function, edges)
        recording, state.grad_enabled = state.grad_enabled, False
        try:
            output = function.forward(*args) if _has_setup(function) else function.forward(context, *args)
            return _record(function, context, args, edges, output), context
        finally:
            state.grad_enabled = recording
    if isinstance(level, Forward):
        return _apply_forward(level, function, args), None
    if isinstance(level, Batching) and not any(map(level.owns, leaves(args))):
        with level.lowered():
            return _apply(function, args)
    if not _has_setup(function):
        raise RuntimeError(
            f"{function.__name__}: to be used with vmap, grad, jacrev and the like, a Function must fill ctx in a "
            "static `setup_context(ctx, inputs, output)` instead of in `forward`."
        )
    return (_apply_reverse if isinstance(level, Reverse) else _apply_batched)(level, function, args), None


def _record(function: type[Function], node: BackwardCFunction, args: Sequence[Any], edges: Edges, output: Any) -> Any:
    """Call it with recording switched off."""
    if _has_setup(function):
        function.setup_context(node, tuple(args), output)
    for changed in node._dirty:
        mark_written(changed)
    if not any(edges):
        return output
    several = isinstance(output, tuple)
    adopted = node._adopt(args, edges, output if several else (output,))
    if node._dirty or node._constant:
        node._dirty = node._constant = ()
    return tuple(adopted) if several else adopted[0]


def _apply_reverse(level: Any, function: type[Function], args: Sequence[Any]) -> Any:
    lifted, inner = [level.lift(arg) for arg in args], [level.unwrap(arg) for arg in args]
    edges = edges_of(lifted)
    with level.lowered():
        output = _apply(function, inner)[0]

    def wrap(result: Any) -> Any:
        place = place_among(result, inner)
        return level.wrap(result) if place is None else lifted[place]

    output = map_results(wrap, output)
    with switched(grad_enabled=False):
        return _record(function, _new_node(function, edges), lifted, edges, output)


def _apply_forward(level: Forward, function: type[Function], args: Sequence[Any]) -> Any:
    with level.lowered():
        tangents = [level.expose(arg) for arg in args]
        versions = [arg._version if isinstance(arg, Tensor) else None for arg in args]
        output, context = _apply(function, args)
        if all(tangent is None for tangent in tangents):
            return output
        if _has_setup(function):
            context = _new_context(edges_of(args))
            function.setup_context(context, tuple(args), output)
        elif context is None:
            raise RuntimeError(f"{function.__name__}: nested forward mode needs a static `setup_context`.")
        # A copy, since `saved_tensors` means something else to `jvp` than to a later `backward`.
        seen = FunctionCtx()
        vars(seen).update(vars(context), _to_save=context._saved_for_forward)
        context._saved_for_forward = ()
        dirty = [isinstance(arg, Tensor) and arg._version != version for arg, version in zip(args, versions)]
        given = [_tangent_for_jvp(*each, seen._materialize) for each in zip(args, tangents, dirty)]
        counts = [None if each is None else each._version for each in given]
        pushed, results = as_results(function.jvp(seen, *given)), list(as_results(output))
        if len(pushed) != len(results):
            raise RuntimeError(f"{function.__name__}.jvp returned {len(pushed)} tangents for {len(results)} outputs.")
        others = [*given, *args, *results]
        for place, (result, tangent) in enumerate(zip(results, pushed)):
            if not isinstance(result, Tensor):
                continue
            if not result._kind.differentiable or place_among(result, seen._constant) is not None:
                if tangent is not None:
                    raise RuntimeError(
                        f"{function.__name__}: output {place} is not differentiable, so jvp must return None for it."
                    )
                continue
            source = place_among(result, args)
            if source is not None and dirty[source]:
                if level.exposes and tangents[source] is not None and given[source]._version == counts[source]:
                    raise RuntimeError(
                        f"{function.__name__}: forward changes input {source} in place, so jvp must change its "
                        "tangent in place too, and return that."
                    )
                level.write_tangent(result, tangent)
                continue
            viewed = [own for arg, own in zip(args, tangents) if own is not None and shares_memory(result, arg)]
            if source is not None:
                results[place] = result.view_as(result)
            if level.exposes and viewed and tangent is not None and result._numel:
                if tangent._base is None or not any(shares_memory(tangent, own) for own in viewed):
                    raise RuntimeError(
                        f"{function.__name__}: output {place} is an input or a view of one, so jvp must return the "
                        "same view of that input's tangent. Otherwise return a clone from forward."
                    )
                level.set_tangent(results[place], tangent)
                level.expose(results[place])
            else:
                level.set_tangent(results[place], tangent, others)
            others.append(tangent)
    return tuple(results) if isinstance(output, tuple) else results[0]


def _tangent_for_jvp(arg: Any, tangent: Tensor | None, is_dirty: bool, materialize: bool) -> Any:
    if tangent is not None:
        # Other tensors may share a tangent that `jvp` is about to write.
        return tangent.clone() if is_dirty else tangent
    return arg.new_zeros(arg.shape) if materialize and isinstance(arg, Tensor) and arg._kind.differentiable else None


class VmapInfo(NamedTuple):
    batch_size: int
    randomness: str


def _apply_batched(level: Any, function: type[Function], args: Sequence[Any]) -> Any:
    inner = [level.unwrap(each) for each in leaves(args)]
    batched = [level.owns(each) for each in leaves(args)]
    if function.generate_vmap_rule == (function.vmap is not Function.vmap):
        raise RuntimeError(f"vmap: {function.__name__} needs either a static `vmap` or `generate_vmap_rule = True`.")
    if function.generate_vmap_rule:
        tracked = any(isinstance(each, Tensor) and each.requires_grad for each in inner)
        if level.below is None and not (tracked and current.state.grad_enabled):
            with switched(grad_enabled=False):
                return function.forward(*args)
        # Something below needs the function's own derivative, which it gets from each entry's call.
        with level.lowered():
            return level.loop(lambda *entry: _apply(function, rebuild(args, entry))[0], batched, inner)
    with level.lowered():
        in_dims = rebuild(args, [0 if has_batch else None for has_batch in batched])
        output, out_dims = function.vmap(VmapInfo(level.size, level.randomness), in_dims, *rebuild(args, inner))
        dims = spread_over(out_dims, output)
        if dims is None:
            raise RuntimeError(
                f"{function.__name__}.vmap: out_dims {out_dims} do not match the structure of the output."
            )
        return rebuild(output, [x if d is None else level.wrap(x.movedim(d, 0)) for x, d in zip(leaves(output), dims)])


class _Refusal(Node):
    __slots__ = ()

    def propagate(self, grad: Any, edges: Edges, keep: bool) -> Sequence[Any]:
        raise RuntimeError("Trying to differentiate twice a function that was marked with @once_differentiable.")


def once_differentiable(backward: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a `backward` that is not made of differentiable ops, so that differentiating it raises."""

    @functools.wraps(backward)
    def run(ctx: Any, *grads: Any) -> Any:
        with switched(grad_enabled=False):
            results = backward(ctx, *grads)
        is_recorded = isinstance(ctx, Node) and current.state.grad_enabled
        edges = [*edges_of(grads), *(ctx._edges if is_recorded else ())]

        def poisoned(result: Any) -> Any:
            if isinstance(result, Tensor) and result._kind.differentiable:
                result = result.detach()
                result._node = _Refusal(edges, result)
            return result

        return map_results(poisoned, results) if any(edges) else results

    return run
