"""The backward pass.

Edges point back in time, so the newest node that has received a gradient has received all of them. The engine is
therefore one loop over a heap, with no recursion and no counting of dependencies. All its state is local: passes may
nest, and run in several threads at once.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Collection, Sequence
from heapq import heappop, heappush
from itertools import zip_longest
from sys import getrefcount
from typing import Any

from rushlight import _native
from rushlight._base.errors import out_of_memory
from rushlight._base.state import current, watch
from rushlight._core.kinds import CPU_FLOAT32
from rushlight._core.promotion import broadcasts_to
from rushlight._core.tensor import Tensor, new_tensor
from rushlight._memory.layout import contiguous_strides, dense_strides_like, is_dense
from rushlight._tape.nodes import AccumulateGrad, Edges, Node

_add: Any = _native.pointwise_kernel("add", "float32")


class _Accumulation:
    lock = threading.RLock()


def _renew_lock() -> None:
    _Accumulation.lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


class BackwardPass:
    """One pass from some roots.

    With `targets`, only the nodes that lead to them run. Their gradients go into `.grad` if `accumulate`, and
    otherwise into `self.captured`. Hooks find the pass as `state.backward`, and may add `callbacks` to run at its end.
    """

    __slots__ = (
        "accumulate", "callbacks", "captured", "heap", "keep", "outer", "pending", "roots", "summed", "targets",
        "unobserved",
    )  # fmt: skip

    def __init__(self, keep: bool, targets: Collection[Node] | None = None, accumulate: bool = True) -> None:
        self.keep, self.targets, self.accumulate = keep, targets, accumulate
        self.pending: dict[Node, Any] = {}
        # Nodes whose pending gradient is a sum that only this pass holds, so that more can be added in place.
        self.summed: set[Node] = set()
        self.heap: list[tuple[int, Node]] = []
        self.captured: dict[Node, Tensor] = {}
        self.callbacks: list[Callable[[], Any]] = []

    def run(self, roots: Sequence[Node], grads: Sequence[Tensor], create_graph: bool) -> dict[Node, Tensor]:
        state = current.state
        if state.level is not None and self.accumulate:
            state.level.saw_backward = True
        self.unobserved = state.level is None and not create_graph and not watch.overrides
        outer = state.grad_enabled, state.autocast, state.whole_backward
        state.grad_enabled, state.autocast, state.whole_backward = create_graph, None, self.targets is None
        self.roots, self.outer, state.backward = roots, state.backward, self
        try:
            if self.targets is None:
                self._run_all(roots, grads)
            else:
                self._run_towards(self.targets, roots, grads)
            for callback in self.callbacks:
                callback()
        except MemoryError as error:
            raise out_of_memory("backward", error) from None
        finally:
            state.grad_enabled, state.autocast, state.whole_backward = outer
            state.backward = self.outer
        return self.captured

    def _run_all(self, roots: Sequence[Node], grads: Sequence[Tensor]) -> None:
        heap, pending, keep, send = self.heap, self.pending, self.keep, self._send
        send(roots, grads)
        while heap:
            node = heappop(heap)[1]
            if type(node) is AccumulateGrad:
                self._finish_leaf(node)
            elif node.hooks is None and node.shape is not None:
                send(node.edges, node.propagate(pending.pop(node), node.edges, keep))
            else:
                self._run_node(node, self._collect(node), node.edges)

    def _run_towards(self, targets: Collection[Node], roots: Sequence[Node], grads: Sequence[Tensor]) -> None:
        useful = _leading_to(targets, roots)
        self._send([root if root in useful else None for root in roots], grads)
        while self.heap:
            node = heappop(self.heap)[1]
            if self.accumulate and type(node) is AccumulateGrad:
                self._finish_leaf(node)
                continue
            grad = self._collect(node)
            if node in targets:
                self.captured[node] = grad
            edges = [edge if edge in useful else None for edge in node.edges]
            if any(edges):
                self._run_node(node, grad, edges)

    def _send(self, edges: Edges, grads: Sequence[Any]) -> None:
        pending, place = self.pending, -1
        for edge in edges:
            place += 1  # `zip` or `enumerate` would add a twentieth to the cost of a small node.
            if edge is None or (grad := grads[place]) is None:
                continue
            shape = edge.shape
            if shape is not None and (grad._kind is not edge.kind or grad._array.shape != shape):
                grad = conform(grad, edge)
            if edge not in pending:
                pending[edge] = grad
                heappush(self.heap, (-edge.time, edge))
            elif edge in self.summed:
                total = pending[edge]._array
                _add(total, grad._array, total)
            elif edge.kind is CPU_FLOAT32 and self.unobserved:
                pending[edge] = new_tensor(_add(pending[edge]._array, grad._array, None), CPU_FLOAT32)
                self.summed.add(edge)
            else:
                pending[edge] = pending[edge] + grad

    def _collect(self, node: Node) -> Any:
        """The whole gradient of `node`'s result, after the hooks on that tensor."""
        grad = self.pending.pop(node)
        if node.shape is None:
            grads: list[Tensor | None] = [None] * len(node.results)
            for index, part in grad:
                earlier = grads[index]
                grads[index] = part if earlier is None else earlier + part
            return tuple(grads)
        hooks = node.hooks
        if hooks is not None:
            for hook in list(hooks.tensor.values()):
                grad = _checked_replacement(hook, grad, hook(grad))
            retained = None if hooks.retained is None else hooks.retained()
            if retained is not None:
                retained._grad = grad.clone() if retained._grad is None else retained._grad + grad
        return grad

    def _run_node(self, node: Node, grad: Any, edges: Edges) -> None:
        hooks = node.hooks
        if hooks is None:
            self._send(edges, node.propagate(grad, edges, self.keep))
            return
        arriving = _apply_hooks(hooks.before, grad if node.shape is None else (grad,))
        if all(each is None for each in arriving):
            return
        grad = arriving if node.shape is None else arriving[0]
        if watch.anomalies is None:
            grads = node.propagate(grad, edges, self.keep)
        else:
            grads = watch.anomalies.propagate(node, grad, edges, self.keep)
        if hooks.after:
            pairs = zip_longest(edges, grads)
            leaving = tuple(None if edge is None or each is None else conform(each, edge) for edge, each in pairs)
            grads = _apply_hooks(hooks.after, leaving, arriving)
        self._send(edges, grads)

    def _finish_leaf(self, node: AccumulateGrad) -> None:
        if node not in self.pending:  # See `early_leaves.py`.
            return
        hooks = node.hooks
        if hooks is not None:
            (self.pending[node],) = _apply_hooks(hooks.before, (self._collect(node),))
        leaf = node.leaf()
        if leaf is None or leaf._node is None or self.pending[node] is None:
            del self.pending[node]
            return
        with _Accumulation.lock:
            self._accumulate(node, leaf)
        if hooks is not None:
            for hook in list(hooks.accumulated.values()):
                if hook(leaf) is not None:
                    raise RuntimeError("A post-accumulate-grad hook must return None. Change `.grad` in place instead.")
            _apply_hooks(hooks.after, (), (leaf._grad,))

    def _accumulate(self, node: AccumulateGrad, leaf: Tensor) -> None:
        grad, state = self.pending.pop(node), current.state
        if leaf._node is not node:
            grad = conform(grad, leaf._node)
        if leaf._grad is not None:
            if state.grad_enabled:
                leaf._grad = leaf._grad + grad
            else:
                leaf._grad.add_(grad)
            return
        like, array = leaf._array, grad._array
        plain = like.flags.c_contiguous
        if plain and array.flags.c_contiguous and state.level is None and not state.grad_enabled:
            # Keep the memory itself if nothing else can reach it. Comparing with a fresh object's count makes this
            # independent of how the interpreter counts local variables.
            kind, root, alone = grad._kind, array.base, object()
            del grad
            unshared = getrefcount(array) == getrefcount(alone) and (
                array.flags.owndata
                if root is None
                else type(root) is type(array)
                and root.flags.owndata
                and root.nbytes == array.nbytes
                and getrefcount(root) == getrefcount(alone) + 1
            )
            if not unshared and kind.is_cuda:
                del root
                unshared = getrefcount(array) == getrefcount(alone) and array.has_memory_to_itself()
            grad = new_tensor(array, kind)
            if unshared:
                leaf._grad = grad
                return
        strides = dense_strides_like(like) if not plain and is_dense(like) else contiguous_strides(like.shape)
        leaf._grad = grad._copy_with_strides(strides)


def _leading_to(targets: Collection[Node], roots: Sequence[Node]) -> set[Node | None]:
    """The nodes, reachable from `roots`, from which a target can be reached."""
    oldest = min(target.time for target in targets)
    reached, stack = set(roots), list(roots)
    while stack:
        for edge in stack.pop().edges:
            if edge is not None and edge.time >= oldest and edge not in reached:
                reached.add(edge)
                stack.append(edge)
    useful: set[Node | None] = set()
    for node in sorted(reached, key=lambda node: node.time):
        if node in targets or not useful.isdisjoint(node.edges):
            useful.add(node)
    return useful


def conform(grad: Tensor, node: Any) -> Tensor:
    """Undo the broadcasting and promotion that the forward pass did to `node`'s tensor."""
    if grad._array.shape != node.shape:
        if not broadcasts_to(node.shape, grad._array.shape):
            raise RuntimeError(
                f"backward: an invalid gradient reached {node.name()}: got shape {tuple(grad.shape)}, but expected "
                f"one compatible with {node.shape}. Do not change a tensor's shape between forward and backward."
            )
        grad = grad.sum_to_size(node.shape)
    if grad._kind is not node.kind:
        if grad.is_complex() and not node.kind.dtype.is_complex:
            grad = grad.real
        grad = grad.to(node.kind.device, node.kind.dtype)
    return grad


def _checked_replacement(hook: Any, old: Tensor | None, new: Any) -> Any:
    if new is None or old is None:
        return old if new is None else new
    name = getattr(hook, "__name__", "hook")
    if not isinstance(new, Tensor):
        raise TypeError(f"The hook '{name}' must return a Tensor or None, but returned {type(new).__name__}.")
    if new._kind is not old._kind or new._array.shape != old._array.shape:
        raise RuntimeError(
            f"The hook '{name}' has changed the size or type of a gradient: from {old._kind} of shape "
            f"{tuple(old.shape)} to {new._kind} of shape {tuple(new.shape)}. Return one like the one it gets."
        )
    return new


def _apply_hooks(hooks: dict[int, Any], grads: tuple[Any, ...], *more: Any) -> tuple[Any, ...]:
    for hook in list(hooks.values()):
        returned = hook(grads, *more)
        if returned is None:
            continue
        if not isinstance(returned, tuple | list) or len(returned) != len(grads):
            raise RuntimeError(f"A backward hook must return None or a tuple of {len(grads)} gradients: {returned!r}.")
        grads = tuple(
            None if new is None else _checked_replacement(hook, old, new) for old, new in zip(grads, returned)
        )
    return grads
