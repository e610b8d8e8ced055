"""Runs a module's backward hooks, by putting a node that changes nothing on each side of its `forward`."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.autograd import Function

Grads = tuple[Tensor | None, ...]


class _Tap(Function):
    """The identity, whose gradients pass through `callback`."""

    generate_vmap_rule = True

    @staticmethod
    def forward(callback: Callable[[Grads], Grads], *tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(tensor.view_as(tensor) for tensor in tensors)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.callback = inputs[0]
        ctx.set_materialize_grads(False)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor | None) -> Grads:
        return None, *ctx.callback(grads)


def _tap(values: tuple[Any, ...], callback: Callable[[Grads], Grads]) -> tuple[Any, ...] | None:
    """Route the gradients of `values` through `callback`, one slot for each. Return None if none will have one."""
    places = [place for place, value in enumerate(values) if isinstance(value, Tensor) and value.requires_grad]
    if not places or not rl.is_grad_enabled():
        return None
    count = len(values)

    def spread_and_call(grads: Grads) -> Grads:
        replaced = callback(tuple(map(dict(zip(places, grads)).get, range(count))))
        return tuple(replaced[place] for place in places)

    tapped = dict(zip(places, _Tap.apply(spread_and_call, *(values[place] for place in places))))
    items = [tapped.get(place, value) for place, value in enumerate(values)]
    return type(values)(*items) if hasattr(values, "_fields") else tuple(items)


def _replace(grads: Grads, replacement: Sequence[Tensor | None] | None) -> Grads:
    if replacement is not None and len(replacement) != len(grads):
        raise RuntimeError(f"A backward hook returned {len(replacement)} gradients; it must return {len(grads)}.")
    return grads if replacement is None else tuple(replacement)


class BackwardWatcher:
    """The backward hooks of one call of a module."""

    def __init__(self, module: Any, pre_hooks: list[Any], full_hooks: list[Any], last_op_hooks: list[Any]) -> None:
        self.module, self.pre_hooks, self.full_hooks, self.last_op_hooks = module, pre_hooks, full_hooks, last_op_hooks
        self.input_count = 0
        self.inputs_need_grad = False
        self.grad_output: Grads | None = None

    def watch_inputs(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        tapped = _tap(args, self._on_grad_input) if self.full_hooks else None
        self.input_count, self.inputs_need_grad = len(args), tapped is not None
        return tapped or args

    def watch_output(self, args: tuple[Any, ...], output: Any) -> Any:
        if self.pre_hooks or self.full_hooks:
            if isinstance(output, tuple):
                output = _tap(output, self._on_grad_output) or output
            elif isinstance(output, Tensor):
                (output,) = _tap((output,), self._on_grad_output) or (output,)
            else:
                kind = type(output).__name__
                warnings.warn(f"Backward hooks need a Tensor or a tuple of them as output, not a {kind}.", stacklevel=4)
        if self.last_op_hooks:
            self._watch_last_op(args, output)
        return output

    def _on_grad_output(self, grads: Grads) -> Grads:
        for hook in self.pre_hooks:
            grads = _replace(grads, hook(self.module, grads))
        if self.full_hooks:
            self.grad_output = grads
            absent = (None,) * self.input_count
            if not self.inputs_need_grad and any(grad is not None for grad in self._on_grad_input(absent)):
                raise RuntimeError("A backward hook returned a gradient, but no input of the module requires one.")
        return grads

    def _on_grad_input(self, grads: Grads) -> Grads:
        # A second derivative can reach the inputs without passing the outputs; the hooks then stay silent.
        grad_output, self.grad_output = self.grad_output, None
        for hook in self.full_hooks if grad_output is not None else ():
            grads = _replace(grads, hook(self.module, grads, grad_output))
        return grads

    def _watch_last_op(self, args: tuple[Any, ...], output: Any) -> None:
        first = output
        while not isinstance(first, Tensor):
            first = next(v for v in first.values() if isinstance(v, Tensor)) if isinstance(first, dict) else first[0]
        if (node := first.grad_fn) is None:
            return
        for hook in self.last_op_hooks:
            node.register_hook(partial(hook, self.module))
        if not _is_one_op(node, args, output if isinstance(output, tuple) else (output,)):
            warnings.warn(
                f"Using a non-full backward hook on {type(self.module).__name__}, whose forward is not a single op "
                "on tensors: it sees only the last op's gradients. Use register_full_backward_hook.",
                FutureWarning,
                stacklevel=5,
            )


def _is_one_op(node: Any, inputs: tuple[Any, ...], outputs: tuple[Any, ...]) -> bool:
    if not all(isinstance(value, Tensor) for value in (*inputs, *outputs)):
        return False
    made_by = [{tensor.grad_fn for tensor in side} - {None} for side in (inputs, outputs)]
    return made_by == [{earlier for earlier, _ in node.next_functions}, {node}]
