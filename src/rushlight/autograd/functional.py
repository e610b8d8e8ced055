"""Jacobians, Hessians and their products, for functions of tensors, on the ordinary graph.

Throughout, `inputs` is a tensor or a tuple of them, and the results follow that form. With `create_graph` the results
can be differentiated. With `strict`, an output that does not depend on an input is an error instead of giving zeros.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._transforms.jacobians import jacfwd
from rushlight._transforms.vmap import vmap
from rushlight.autograd._passes import grad

Tensors = tuple[Tensor, ...]


def _as_tuple(op: str, role: str, value: Any) -> Tensors:
    values = value if isinstance(value, tuple) else (value,)
    if not all(isinstance(each, Tensor) for each in values):
        raise TypeError(f"{op}: the {role} must be a Tensor or a tuple of Tensors, but got {type(value).__name__}.")
    return values


def _like(form: Any, values: Sequence[Any], create_graph: bool = True) -> Any:
    values = tuple(each if create_graph else each.detach() for each in values)
    return values if isinstance(form, tuple) else values[0]


def _evaluate(op: str, func: Callable[..., Any], inputs: Any, create_graph: bool) -> tuple[Tensors, Any, Tensors]:
    variables = tuple(
        each.view_as(each) if create_graph and each.requires_grad else each.detach().requires_grad_()
        for each in _as_tuple(op, "inputs", inputs)
    )
    output = func(*variables)
    return variables, output, _as_tuple(op, "outputs", output)


def _vectors(op: str, v: Any, like: Tensors) -> Tensors:
    if v is None:
        if len(like) != 1 or like[0].numel() != 1:
            raise RuntimeError(f"{op}: v can be None only where it would be a single number.")
        return (rl.ones_like(like[0]),)
    vectors = _as_tuple(op, "v", v)
    if [each.shape for each in vectors] != [each.shape for each in like]:
        raise RuntimeError(
            f"{op}: v has invalid sizes {[x.shape for x in vectors]}: expected {[x.shape for x in like]}."
        )
    return vectors


def _pull(op: str, outputs: Tensors, inputs: Tensors, seeds: Tensors, create_graph: bool, strict: bool) -> Tensors:
    used = [(output, seed) for output, seed in zip(outputs, seeds) if output.requires_grad]
    found = [None] * len(inputs)
    if used:
        found = grad([x for x, _ in used], inputs, [seed for _, seed in used], True, create_graph, allow_unused=True)
    if strict and (len(used) < len(outputs) or any(each is None for each in found)):
        raise RuntimeError(f"{op}: an output is independent of an input, which strict=True does not allow.")
    return tuple(rl.zeros_like(input) if each is None else each for input, each in zip(inputs, found))


@rl.enable_grad()
def vjp(func: Callable[..., Any], inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False) -> Any:
    """Return `func(*inputs)` and the product of `v` with its Jacobian."""
    variables, output, outputs = _evaluate("vjp", func, inputs, create_graph)
    products = _pull("vjp", outputs, variables, _vectors("vjp", v, outputs), create_graph, strict)
    return _like(output, outputs, create_graph), _like(inputs, products, create_graph)


def _push(op: str, outputs: Tensors, inputs: Tensors, vectors: Tensors, create_graph: bool, strict: bool) -> Tensors:
    probes = tuple(rl.zeros_like(each, requires_grad=True) for each in outputs)
    return _pull(op, _pull(op, outputs, inputs, probes, True, strict), probes, vectors, create_graph, strict)


@rl.enable_grad()
def jvp(func: Callable[..., Any], inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False) -> Any:
    """Return `func(*inputs)` and the product of its Jacobian with `v`, by two backward passes."""
    variables, output, outputs = _evaluate("jvp", func, inputs, create_graph)
    products = _push("jvp", outputs, variables, _vectors("jvp", v, variables), create_graph, strict)
    return _like(output, outputs, create_graph), _like(output, products, create_graph)


def _rows(output: Tensor, variables: Tensors, create_graph: bool, strict: bool, vectorize: bool) -> list[Tensor]:
    def row(seed: Tensor) -> Tensors:
        return _pull("jacobian", (output,), variables, (seed.view(output.shape),), create_graph, strict)

    count = output.numel()
    if vectorize or not count:
        blocks = vmap(row)(rl.eye(count, dtype=output.dtype, device=output.device))
    else:
        places = rl.arange(count, device=output.device)
        blocks = [rl.stack(each) for each in zip(*[row((places == i).to(output.dtype)) for i in range(count)])]
    return [block.reshape(output.shape + input.shape) for block, input in zip(blocks, variables)]


def _check_strategy(op: str, strategy: str, vectorize: bool, strict: bool) -> None:
    if strategy not in ("reverse-mode", "forward-mode"):
        raise AssertionError(f"{op}: the strategy must be 'reverse-mode' or 'forward-mode', but got {strategy!r}.")
    if strategy == "forward-mode" and not vectorize:
        raise NotImplementedError(f"{op}: forward mode needs vectorize=True.")
    if strict and vectorize:
        raise RuntimeError(f"{op}: `strict=True` and `vectorize=True` are not supported together.")


@rl.enable_grad()
def jacobian(
    func: Callable[..., Any],
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    strategy: str = "reverse-mode",
) -> Any:
    """Return the Jacobian of `func`: for each output and each input, a tensor with both their shapes.

    `vectorize` finds all rows in one batched pass, and lets `strategy` be "forward-mode".
    """
    _check_strategy("jacobian", strategy, vectorize, strict)
    if strategy == "forward-mode":
        arguments = _as_tuple("jacobian", "inputs", inputs)
        argnums = tuple(range(len(arguments))) if isinstance(inputs, tuple) else 0
        with rl.set_grad_enabled(create_graph):
            return jacfwd(rl.enable_grad()(func), argnums)(*arguments)
    variables, output, outputs = _evaluate("jacobian", func, inputs, create_graph)
    rows = [_like(inputs, _rows(each, variables, create_graph, strict, vectorize), create_graph) for each in outputs]
    return _like(output, rows)


def _gradient(op: str, func: Callable[..., Any], inputs: Any, create_graph: bool, strict: bool) -> Any:
    variables, output, outputs = _evaluate(op, func, inputs, create_graph)
    if not isinstance(output, Tensor) or output.numel() != 1:
        raise RuntimeError(f"{op}: the function should return a single Tensor with a single element.")
    return variables, output, _pull(op, outputs, variables, (rl.ones_like(output),), True, strict)


@rl.enable_grad()
def hessian(
    func: Callable[..., Any],
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    outer_jacobian_strategy: str = "reverse-mode",
) -> Any:
    """Return the Hessian of the scalar `func`: for each pair of inputs, a tensor with both their shapes."""
    _check_strategy("hessian", outer_jacobian_strategy, vectorize, strict)

    def gradient(*variables: Tensor) -> Any:
        # `_evaluate` would detach a dual tensor that needs no gradient, and lose its tangent.
        linked = tuple(x if x.requires_grad else x + rl.zeros_like(x, requires_grad=True) for x in variables)
        return _like(inputs, _gradient("hessian", func, linked, True, strict)[2])

    return jacobian(gradient, inputs, create_graph, strict, vectorize, outer_jacobian_strategy)


@rl.enable_grad()
def vhp(func: Callable[..., Any], inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False) -> Any:
    """Return the scalar `func(*inputs)` and the product of `v` with its Hessian."""
    variables, output, grads = _gradient("vhp", func, inputs, create_graph, strict)
    products = _pull("vhp", grads, variables, _vectors("vhp", v, variables), create_graph, strict)
    return _like(output, [output], create_graph), _like(inputs, products, create_graph)


@rl.enable_grad()
def hvp(func: Callable[..., Any], inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False) -> Any:
    """Return the scalar `func(*inputs)` and the product of its Hessian with `v`. `vhp` is quicker."""
    variables, output, grads = _gradient("hvp", func, inputs, create_graph, strict)
    products = _push("hvp", grads, variables, _vectors("hvp", v, variables), create_graph, strict)
    return _like(output, [output], create_graph), _like(inputs, products, create_graph)
