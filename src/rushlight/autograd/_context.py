"""What a `Function` keeps between its forward and its backward, and the node that runs the backward."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import Any

from rushlight._base.state import current
from rushlight._core.tensor import Tensor, alias_of, disabled_torch_function
from rushlight._native import new_output_node
from rushlight._ops.base.creation import filled
from rushlight._tape.history import FROM_CUSTOM_FUNCTION, check_history_writable, node_of, rebase
from rushlight._tape.nodes import Edges, Node
from rushlight._tape.saving import packed, refuse_freed, restore


class FunctionCtx:
    """The `ctx` of a `Function`. Keep tensors with `save_for_backward`, and anything else as an attribute."""

    needs_input_grad: tuple[bool, ...]
    _to_save: tuple[Any, ...] = ()
    _saved_for_forward: tuple[Any, ...] = ()
    _dirty: tuple[Tensor, ...] = ()
    _constant: tuple[Tensor, ...] = ()
    _materialize = True
    _step: weakref.ref[FunctionNode] | None = None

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
        node = None if self._step is None else self._step()
        return self._to_save if node is None else node.unpack()

    saved_variables = saved_tensors


def _only_tensors(op: str, values: tuple[Any, ...]) -> tuple[Any, ...]:
    for place, value in enumerate(values):
        if value is not None and not isinstance(value, Tensor):
            raise TypeError(
                f"{op} can only save tensors, but argument {place} is {type(value).__name__}. Set it on ctx."
            )
    return values


def place_among(tensor: Any, values: Sequence[Any]) -> int | None:
    return next((place for place, value in enumerate(values) if value is tensor), None)


class FunctionNode(Node):
    __slots__ = ("context", "function", "has_gradient", "layouts", "saved", "saved_outputs", "tensor_places")

    def __init__(self, function: Any, context: FunctionCtx, args: Sequence[Any], edges: Edges, count: int) -> None:
        self.tensor_places = [isinstance(arg, Tensor) for arg in args]
        super().__init__([edge for edge, is_tensor in zip(edges, self.tensor_places) if is_tensor], count)
        self.function, self.context = function, context

    def name(self) -> str:
        return f"{self.function.__name__}Backward"

    def __getattr__(self, name: str) -> Any:
        """In PyTorch `ctx` is the `grad_fn` itself."""
        return getattr(object.__getattribute__(self, "context"), name)

    def adopt(self, args: Sequence[Any], outputs: Sequence[Any]) -> list[Any]:
        """Become the producer of `outputs`, and return them as the caller should get them."""
        context = self.context
        self.layouts = [(each._kind, each._shape) if isinstance(each, Tensor) else None for each in outputs]
        self.has_gradient = [each is not None for each in self.layouts]
        adopted = [self._adopt(place, output, args, outputs) for place, output in enumerate(outputs)]
        if any(place_among(each, outputs) is None for each in context._dirty):
            raise RuntimeError(f"{self.function.__name__}: an input marked dirty must also be returned by forward.")
        # A saved output would point back here, so it is kept without its history, and gets that back when unpacked.
        own = [
            None if place_among(x, args) is not None and place_among(x, context._dirty) is None else x for x in outputs
        ]
        self.saved_outputs = [None if each is None else place_among(each, own) for each in context._to_save]
        saved = [each if place is None else alias_of(each) for each, place in zip(context._to_save, self.saved_outputs)]
        self.saved: list[Any] | None = packed(self, saved)
        context._to_save = context._dirty = context._constant = ()
        context._step = weakref.ref(self)
        return adopted

    def _adopt(self, place: int, output: Any, args: Sequence[Any], outputs: Sequence[Any]) -> Any:
        if not isinstance(output, Tensor):
            return output
        if not output._kind.differentiable or place_among(output, self.context._constant) is not None:
            self.has_gradient[place] = False
            return alias_of(output) if output.requires_grad else output
        if place_among(output, self.context._dirty) is not None:
            check_history_writable(self.function.__name__, output)
            rebase(output, new_output_node(self, place, output))
            return output
        if place_among(output, (*args, *outputs[:place])) is not None or node_of(output) is not None:
            output = output.as_subclass(
                Tensor if type(output).__torch_function__ is disabled_torch_function else type(output)
            )
        if output._base is not None:
            output._restriction, output._node_version = FROM_CUSTOM_FUNCTION, output._version
        output._node = new_output_node(self, place, output)
        return output

    def unpack(self) -> tuple[Any, ...]:
        if self.saved is None:
            refuse_freed(self)
        tensors = [restore(self, each) for each in self.saved]
        for index, place in enumerate(self.saved_outputs):
            if place is not None and self.has_gradient[place]:
                tensors[index] = alias_of(tensors[index])
                tensors[index]._node = new_output_node(self, place, tensors[index])
        return tuple(tensors)

    def propagate(self, grad: Any, edges: Edges, keep: bool) -> Sequence[Any]:
        if self.context._materialize:
            grad = [filled(*layout, 0) if each is None and layout else each for each, layout in zip(grad, self.layouts)]
        returned = self.function._reverse_rule()(self.context, *grad)
        if self.saved and not keep:
            self.saved = None
        return self._checked(returned if isinstance(returned, tuple) else (returned,))

    def _checked(self, grads: tuple[Any, ...]) -> list[Any]:
        count = len(self.tensor_places)
        if len(grads) < count or any(each is not None for each in grads[count:]):
            raise RuntimeError(
                f"{self.name()} returned an incorrect number of gradients: expected {count}, got {len(grads)}. "
                "Return one for each argument of forward, with None for those that need none."
            )
        for place, (each, is_tensor) in enumerate(zip(grads, self.tensor_places)):
            if each is not None and not is_tensor:
                raise RuntimeError(f"{self.name()} returned a gradient for argument {place}, which is no tensor.")
            if each is not None and not isinstance(each, Tensor):
                raise TypeError(f"{self.name()} must return tensors or None, but returned {type(each).__name__}.")
        return [each for each, is_tensor in zip(grads, self.tensor_places) if is_tensor]


def edges_of(args: Sequence[Any]) -> list[Node | None]:
    recording = current.state.grad_enabled
    return [node_of(arg) if recording and isinstance(arg, Tensor) else None for arg in args]
