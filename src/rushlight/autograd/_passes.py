"""`backward` and `grad`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rushlight._core.tensor import Tensor
from rushlight._tape.backward import as_tuple, gradients, run_backward


def backward(
    tensors: Any,
    grad_tensors: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    grad_variables: Any = None,
    inputs: Any = None,
) -> None:
    """Like `Tensor.backward`, from several tensors at once. `grad_variables` is an old name for `grad_tensors`."""
    if grad_variables is not None and grad_tensors is not None:
        raise RuntimeError("backward: got both grad_tensors and grad_variables. Pass only grad_tensors.")
    run_backward(tensors, grad_variables if grad_tensors is None else grad_tensors, retain_graph, create_graph, inputs)


def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> Any:
    """Return the gradient of `outputs` for each of `inputs`, as a tuple or, for a dict, a dict. No `.grad` changes.

    Args:
        grad_outputs: The gradient with respect to each output. An output of one real element needs none.
        retain_graph: Keep the saved tensors, so that backward can run again. Defaults to `create_graph`.
        create_graph: Record the backward pass too, so that the gradients can be differentiated.
        only_inputs: Has no effect, as in PyTorch.
        allow_unused: Give None for an input that the outputs do not depend on, instead of raising.
        is_grads_batched: `grad_outputs` have a leading batch dimension, and so will the gradients.
        materialize_grads: Give zeros for such an input.
    """
    if materialize_grads and allow_unused is False:
        raise ValueError("grad: materialize_grads=True needs allow_unused to be True or left out.")
    wanted = as_tuple(inputs)
    run = _batched_gradients if is_grads_batched else gradients
    found = run(outputs, wanted, grad_outputs, retain_graph, create_graph)
    for place, input in enumerate(wanted):
        if found[place] is None and materialize_grads:
            if not isinstance(input, Tensor):
                raise RuntimeError(f"grad: input {place} is an unused GradientEdge, which has no zeros. Pass a tensor.")
            batch = as_tuple(grad_outputs)[0].shape[:1] if is_grads_batched else ()
            found[place] = input.new_zeros(batch + input.shape, requires_grad=create_graph)
        elif found[place] is None and not allow_unused:
            raise RuntimeError(
                f"grad: the differentiated Tensor at index {place} appears to not have been used in the graph. "
                "Set allow_unused=True to get None for it."
            )
    return dict(zip(inputs, found)) if isinstance(inputs, Mapping) else tuple(found)


def _batched_gradients(outputs: Any, inputs: Any, grads: Any, *options: Any) -> list[Tensor | None]:
    from rushlight._transforms.vmap import vmap

    if grads is None:
        raise RuntimeError("grad: is_grads_batched=True needs grad_outputs with a leading batch dimension.")

    def present(*seeds: Tensor) -> dict[int, Tensor]:
        return {
            place: each for place, each in enumerate(gradients(outputs, inputs, seeds, *options)) if each is not None
        }

    found = vmap(present)(*as_tuple(grads))
    return [found.get(place) for place in range(len(inputs))]
