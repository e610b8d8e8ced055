"""Gradients, and products with the Jacobian from either side."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from rushlight._base.state import current, switched
from rushlight._base.trees import leaves, map_leaves, rebuild, spread_over
from rushlight._core.tensor import Tensor
from rushlight._transforms.forward import Forward
from rushlight._transforms.reverse import Reverse

Argnums = int | tuple[int, ...]


def chosen_arguments(
    op: str, func: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any], argnums: Argnums
) -> tuple[Callable[..., Any], tuple[Any, ...]]:
    """`func` as a function of the arguments at `argnums` alone, and those arguments."""
    named = argnums if isinstance(argnums, tuple) else (argnums,)
    valid = named and all(isinstance(each, int) and -len(args) <= each < len(args) for each in named)
    places = [each % len(args) for each in named] if valid else []
    if not valid or len(set(places)) != len(places):
        raise RuntimeError(f"{op}: argnums {argnums} must name distinct ones of the {len(args)} positional arguments.")

    def partial(*chosen: Any) -> Any:
        replaced = dict(zip(places, chosen))
        return func(*[replaced.get(place, arg) for place, arg in enumerate(args)], **kwargs)

    return partial, tuple(args[place] for place in places)


def _floating_leaves(op: str, role: str, tree: Any, any_dtype: bool = False) -> list[Tensor]:
    found = leaves(tree)
    for each in found:
        if not isinstance(each, Tensor) or not (any_dtype or each._kind.differentiable):
            what = each.dtype if isinstance(each, Tensor) else type(each).__name__
            raise RuntimeError(f"{op}: the {role} must be floating point or complex tensors, but one is {what}.")
    return found


def _matching_leaves(op: str, role: str, given: Any, like: Any) -> list[Tensor]:
    found, wanted = spread_over(given, like), leaves(like)
    if found is None or len(leaves(given)) != len(wanted):
        raise RuntimeError(
            f"{op}: the {role} must have the same structure of tuples, lists and dicts as their primals."
        )
    for each, primal in zip(found, wanted):
        if not isinstance(each, Tensor) or each.shape != primal.shape:
            what = tuple(each.shape) if isinstance(each, Tensor) else type(each).__name__
            raise RuntimeError(f"{op}: the {role} must match their primals' shapes: got {what} for {primal.shape}.")
    return found


def _split_aux(op: str, result: Any, has_aux: bool) -> tuple[Any, Any]:
    if has_aux and not (isinstance(result, tuple) and len(result) == 2):
        raise RuntimeError(f"{op}: with has_aux=True the function must return a tuple (output, aux).")
    return result if has_aux else (result, None)


def grad_and_value(func: Callable[..., Any], argnums: Argnums = 0, has_aux: bool = False) -> Callable[..., Any]:
    """Like `grad`, but the function returns `(gradient, value)`, or `(gradient, (value, aux))`."""

    def differentiated(*args: Any, **kwargs: Any) -> Any:
        partial, primals = chosen_arguments("grad", func, args, kwargs, argnums)
        level = Reverse()
        try:
            with level:
                variables = [level.variable(each) for each in _floating_leaves("grad", "inputs", primals)]
                result = partial(*rebuild(primals, variables))
                output = _split_aux("grad", result, has_aux)[0]
                if not isinstance(output, Tensor) or output.ndim:
                    found = f"shape {tuple(output.shape)}" if isinstance(output, Tensor) else type(output).__name__
                    raise RuntimeError(f"grad: the function must return a scalar Tensor, not {found}. Use `jacrev`.")
                found_grads = level.pull_back([output], variables, [None], keep=False)
            grads = rebuild(primals, map(level.unwrap, found_grads))
            return grads if isinstance(argnums, tuple) else grads[0], map_leaves(level.unwrap, result)
        finally:
            level.close()

    return functools.update_wrapper(differentiated, func, updated=())


def grad(func: Callable[..., Any], argnums: Argnums = 0, has_aux: bool = False) -> Callable[..., Any]:
    """Return the function that gives the gradient of the scalar `func` for the arguments at `argnums`.

    With `has_aux`, `func` returns `(value, aux)`, and the new function `(gradient, aux)`.

    >>> rl.func.grad(rl.square)(rl.tensor(3.0))
    tensor(6.)
    """
    with_value = grad_and_value(func, argnums, has_aux)

    def differentiated(*args: Any, **kwargs: Any) -> Any:
        grads, value = with_value(*args, **kwargs)
        return (grads, value[1]) if has_aux else grads

    return functools.update_wrapper(differentiated, func, updated=())


def vjp(func: Callable[..., Any], *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Return `func(*primals)`, and a function from cotangents of that to a tuple of gradients; then any `aux`."""
    with Reverse() as level:
        variables = [level.variable(each) for each in _floating_leaves("vjp", "inputs", primals)]
        output, aux = _split_aux("vjp", func(*rebuild(primals, variables)), has_aux)
        outputs = _floating_leaves("vjp", "outputs", output)

    def pull_back(cotangents: Any, retain_graph: bool = True, create_graph: bool | None = None) -> tuple[Any, ...]:
        seeds = _matching_leaves("vjp", "cotangents", cotangents, output)
        with switched(grad_enabled=current.state.grad_enabled if create_graph is None else create_graph), level:
            grads = level.pull_back(outputs, variables, seeds, retain_graph)
        return rebuild(primals, map(level.unwrap, grads))

    value = map_leaves(level.unwrap, output)
    return (value, pull_back, map_leaves(level.unwrap, aux)) if has_aux else (value, pull_back)


def jvp(func: Callable[..., Any], primals: Any, tangents: Any, *, strict: bool = False, has_aux: bool = False) -> Any:
    """Return `func(*primals)` and its derivative in the direction `tangents`; then any `aux`.

    With `strict`, an output that does not depend on the inputs is an error instead of having zeros.
    """
    if not isinstance(primals, tuple):
        raise RuntimeError(f"jvp: primals must be a tuple of the arguments, but got {type(primals).__name__}.")
    inputs = _floating_leaves("jvp", "inputs", primals)
    directions = _matching_leaves("jvp", "tangents", tangents, primals)
    with Forward() as level:
        output, aux = _split_aux("jvp", func(*rebuild(primals, map(level.dual, inputs, directions))), has_aux)
        outputs = _floating_leaves("jvp", "outputs", output, any_dtype=True)
        with level.lowered():
            found = [level.tangent_of(each) for each in outputs]
    if strict and any(each is None for each in found):
        raise RuntimeError("jvp: an output is independent of the inputs, which strict=True does not allow.")
    slopes = [each.new_zeros(each.shape) if slope is None else slope.clone() for each, slope in zip(outputs, found)]
    return (output, rebuild(output, slopes), aux) if has_aux else (output, rebuild(output, slopes))


def linearize(func: Callable[..., Any], *primals: Any) -> tuple[Any, Callable[..., Any]]:
    """Return `func(*primals)`, and a function from tangents to its derivative there that does not run `func` again."""
    output, pull_back = vjp(func, *primals)
    _, push_forward = vjp(pull_back, map_leaves(lambda each: each.new_zeros(each.shape), output))
    return output, lambda *tangents: push_forward(tangents)[0]
