"""What a `Function` keeps between its forward and its backward, and the node that runs the backward."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from itertools import compress
from typing import Any

from rushlight._base.state import current
from rushlight._core.kinds import Kind
from rushlight._core.tensor import Tensor, alias_of, disabled_torch_function
from rushlight._memory.layout import Shape
from rushlight._native import anomaly_detector, new_output_node
from rushlight._ops.base.creation import filled
from rushlight._tape.history import FROM_CUSTOM_FUNCTION, check_history_writable, node_of, rebase
from rushlight._tape.nodes import Edges, Node, producer_of
from rushlight._tape.saving import SavedTensor, packed, refuse_freed, restore


class FunctionCtx:
    """The `ctx` of a `Function`. Keep tensors with `save_for_backward`, and anything else as an attribute."""

    needs_input_grad: tuple[bool, ...]
    _to_save: tuple[Any, ...] = ()
    _saved_for_forward: tuple[Any, ...] = ()
    _dirty: tuple[Tensor, ...] = ()
    _constant: tuple[Tensor, ...] = ()
    _materialize = True

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keep tensors for `backward`, which finds them in `saved_tensors`, checked against in-place changes."""
        self._to_save = _only_tensors("save_for_backward", tensors)

    def save_for_forward(self, *tensors: Tensor | None) -> None:
        """Keep tensors for `jvp`, which finds them in `saved_tensors`."""
        self._saved_for_forward = _only_tensors("save_for_forward", tensors)

    def mark_dirty(self, *args: Tensor) -> None:
        """Declare the inputs that `forward` changed in place. It must also return them."""
        self._dirty = args

    def mark_non_differentiable(self, *args: Tensor) -> None:
        """Declare the outputs that have no gradient."""
        self._constant = args

    def set_materialize_grads(self, value: bool) -> None:
        """Choose whether missing gradients and tangents arrive as zeros, the default, or as None."""
        self._materialize = value

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        """The tensors given to `save_for_backward`."""
        return self._to_save

    @property
    def saved_variables(self) -> tuple[Any, ...]:
        """An old name for `saved_tensors`."""
        warnings.warn("saved_variables is deprecated. Use saved_tensors.", DeprecationWarning, stacklevel=2)
        return self.saved_tensors


def _only_tensors(op: str, values: tuple[Any, ...]) -> tuple[Any, ...]:
    for place, value in enumerate(values):
        if value is not None and not isinstance(value, Tensor):
            raise TypeError(
                f"{op} can only save tensors, but argument {place} is {type(value).__name__}. Set it on ctx."
            )
    return values


def place_among(tensor: Any, values: Sequence[Any]) -> int | None:
    for place, value in enumerate(values):
        if value is tensor:
            return place
    return None


class _Vacant:
    """Hides a field of the node, so that the name is free for the user: `ctx.shape = x.shape`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, context: Any, owner: type | None = None) -> Any:
        raise AttributeError(f"ctx has no attribute '{self.name}'. Set it in forward.")


def _alias(tensor: Tensor) -> Tensor:
    """Without history. A wrapper subclass keeps its class, as it is nothing without it."""
    return alias_of(tensor) if tensor._kind.layout is None else tensor._kind.layout.alias(tensor)


def _viewed(tensor: Tensor) -> Tensor:
    if tensor._kind.layout is not None:
        view = _alias(tensor)
        view._base = tensor if tensor._base is None else tensor._base
        return view
    return tensor.as_subclass(Tensor if type(tensor).__torch_function__ is disabled_torch_function else type(tensor))


class BackwardCFunction(FunctionCtx, Node):
    """The `ctx` of one call, which joins the graph as the outputs' `grad_fn`. Each Function has a subclass.

    It is allocated before `forward` runs, and `_adopt` runs its constructor once the outputs are known.
    """

    _forward_cls: Any
    edges, hooks, index, kind, leaf, recipe, result_count, shape, time = (_Vacant() for _ in range(9))
    _saved: Any = ()
    # For each saved tensor that is an output with a gradient: its place among the saved, and among the outputs.
    _saved_outputs: Sequence[tuple[int, int]] = ()

    def _adopt(self, args: Sequence[Any], edges: Edges, outputs: Sequence[Any]) -> list[Any]:
        """Become the producer of `outputs`, and return them as the caller should get them."""
        # Plain loops, since before Python 3.12 each comprehension costs a call.
        are_tensors: list[bool] = []
        self._are_tensors = are_tensors
        for arg in args:
            are_tensors.append(isinstance(arg, Tensor))
        Node.__init__(self, edges if all(are_tensors) else [*compress(edges, are_tensors)], len(outputs))
        for each in self._dirty:
            if place_among(each, outputs) is None:
                raise RuntimeError(f"{self._forward_cls.__name__}: an input marked dirty must be returned by forward.")
        self._layouts: list[tuple[Kind, Shape] | None] = []
        adopted = list(outputs)
        for place, output in enumerate(outputs):
            if isinstance(output, Tensor):
                self._layouts.append((output._kind, output._shape))
                adopted[place] = self._adopt_one(place, output, args)
            else:
                self._layouts.append(None)
        if self._to_save:
            self._save(args, outputs, adopted)
        elif anomaly_detector() is not None:
            packed(self, ())
        return adopted

    def _adopt_one(self, place: int, output: Tensor, args: Sequence[Any]) -> Tensor:
        if not output._kind.differentiable or (self._constant and place_among(output, self._constant) is not None):
            return _alias(output) if output.requires_grad else output
        if self._dirty and place_among(output, self._dirty) is not None:
            check_history_writable(self._forward_cls.__name__, output)
            rebase(output, new_output_node(self, place, output))
            return output
        # A tensor that is returned twice stays one object, and the last of its places gets the gradient.
        earlier = node_of(output)
        if (earlier is not None and producer_of(earlier)[0] is not self) or place_among(output, args) is not None:
            output = _viewed(output)
        if output._base is not None:
            output._restriction, output._node_version = FROM_CUSTOM_FUNCTION, output._version
        output._node = new_output_node(self, place, output)
        return output

    def _save(self, args: Sequence[Any], outputs: Sequence[Any], adopted: Sequence[Any]) -> None:
        saved, self._to_save = list(self._to_save), ()
        self._saved_outputs = own = []
        for index, tensor in enumerate(saved):
            place = None if tensor is None else place_among(tensor, outputs)
            if place is None or (place_among(tensor, args) is not None and place_among(tensor, self._dirty) is None):
                continue
            # A saved output would point back here, so it is kept without its history, which it gets back later.
            saved[index] = _alias(tensor)
            if adopted[place].requires_grad:
                producer, last = producer_of(adopted[place]._node)
                own.append((index, last if producer is self else place))
        self._saved = packed(self, saved)

    def _unpack(self, place: int, /) -> Any:
        return restore(self, self._saved[place])

    def _pack(self, place: int, value: Any, /) -> None:
        self._saved[place] = value

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        """The tensors given to `save_for_backward`."""
        saved = self._saved
        if saved is None:
            refuse_freed(self)
        if not saved:
            return self._to_save
        tensors = list(saved)
        for index, each in enumerate(saved):
            tensors[index] = restore(self, each)
        for index, place in self._saved_outputs:
            tensors[index] = _alias(tensors[index])
            tensors[index]._node = new_output_node(self, place, tensors[index])
        return tuple(tensors)

    @property
    def _raw_saved_tensors(self) -> tuple[SavedTensor, ...]:
        if self._saved is None:
            refuse_freed(self)
        return tuple(SavedTensor(self, place) for place in range(len(self._saved)))

    def apply(self, *grads: Any) -> Any:
        """Run the Function's `backward`."""
        return self._forward_cls._reverse_rule()(self, *grads)

    def propagate(self, grad: Any, edges: Edges, keep: bool) -> Sequence[Any]:
        if self._materialize and (len(grad) != 1 or grad[0] is None):
            grad = [filled(*like, 0) if each is None and like else each for each, like in zip(grad, self._layouts)]
        returned = self._forward_cls._reverse_rule()(self, *grad)
        if self._saved and not keep:
            self._saved = None
        if isinstance(returned, Tensor) and self._are_tensors == [True]:
            return (returned,)
        return self._checked(returned if isinstance(returned, tuple) else (returned,))

    def _checked(self, grads: tuple[Any, ...]) -> list[Any]:
        name, count = type(self).__name__, len(self._are_tensors)
        if len(grads) != count and (len(grads) < count or any(each is not None for each in grads[count:])):
            raise RuntimeError(
                f"{name} returned an incorrect number of gradients: expected {count}, got {len(grads)}. "
                "Return one for each argument of forward, with None for those that need none."
            )
        for place, (each, is_tensor) in enumerate(zip(grads, self._are_tensors)):
            if each is not None and not is_tensor:
                raise RuntimeError(f"{name} returned a gradient for argument {place}, which is no tensor.")
            if each is not None and not isinstance(each, Tensor):
                raise TypeError(f"{name} must return tensors or None, but returned {type(each).__name__}.")
        return [*compress(grads, self._are_tensors)]


def edges_of(args: Sequence[Any]) -> list[Node | None]:
    edges: list[Node | None] = [None] * len(args)
    for place, arg in enumerate(args if current.state.grad_enabled else ()):
        if isinstance(arg, Tensor):
            edges[place] = node_of(arg)
    return edges
