"""Whole Jacobians, as a batch of products with the standard basis."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from rushlight._base.trees import leaves, rebuild
from rushlight._core.tensor import Tensor
from rushlight._ops.base.creation import zeros
from rushlight._transforms.derivatives import Argnums, chosen_arguments, jvp, vjp
from rushlight._transforms.vmap import vmap


def standard_basis(tensors: Sequence[Tensor]) -> list[Tensor]:
    """The identity matrix over all elements of `tensors`, with its columns cut and shaped like them."""
    sizes = [each.numel() for each in tensors]
    blocks = []
    for tensor, size, start in zip(tensors, sizes, accumulate(sizes, initial=0)):
        block = zeros(sum(sizes), size, dtype=tensor.dtype, device=tensor.device)
        block.diagonal(-start).fill_(1)
        blocks.append(block.view(sum(sizes), *tensor.shape))
    return blocks


def _real_leaves(op: str, tree: Any) -> list[Tensor]:
    found = leaves(tree)
    if not all(isinstance(each, Tensor) and not each.is_complex() for each in found):
        raise RuntimeError(f"{op}: expected all inputs and outputs to be real tensors. Use `view_as_real` if complex.")
    return found


def _nested(blocks: Sequence[Sequence[Tensor]], output: Any, primals: Any, argnums: Argnums) -> Any:
    """`blocks[i][j]`, for output `i` and input `j`, shaped and nested as the inputs within the outputs."""
    rows = []
    for row, result in zip(blocks, leaves(output)):
        shaped = rebuild(primals, [part.reshape(result.shape + x.shape) for part, x in zip(row, leaves(primals))])
        rows.append(shaped if isinstance(argnums, tuple) else shaped[0])
    return rebuild(output, rows)


def jacrev(
    func: Callable[..., Any], argnums: Argnums = 0, *, has_aux: bool = False, chunk_size: int | None = None
) -> Callable[..., Any]:
    """Return the function that gives the Jacobian of `func` by reverse mode, `chunk_size` rows at a time."""

    def jacobian(*args: Any, **kwargs: Any) -> Any:
        partial, primals = chosen_arguments("jacrev", func, args, kwargs, argnums)
        _real_leaves("jacrev", primals)
        output, pull_back, *aux = vjp(partial, *primals, has_aux=has_aux)
        outputs = _real_leaves("jacrev", output)
        rows = vmap(pull_back, chunk_size=chunk_size)(rebuild(output, standard_basis(outputs)))
        by_input = [each.split([result.numel() for result in outputs]) for each in leaves(rows)]
        result = _nested(list(zip(*by_input)), output, primals, argnums)
        return (result, *aux) if has_aux else result

    return functools.update_wrapper(jacobian, func, updated=())


def jacfwd(
    func: Callable[..., Any], argnums: Argnums = 0, has_aux: bool = False, *, randomness: str = "error"
) -> Callable[..., Any]:
    """Return the function that gives the Jacobian of `func` by forward mode, which suits few inputs."""

    def jacobian(*args: Any, **kwargs: Any) -> Any:
        partial, primals = chosen_arguments("jacfwd", func, args, kwargs, argnums)
        inputs = _real_leaves("jacfwd", primals)
        basis = rebuild(primals, standard_basis(inputs))
        columns, *aux = vmap(lambda t: jvp(partial, primals, t, has_aux=has_aux)[1:], randomness=randomness)(basis)
        stacks = _real_leaves("jacfwd", columns)
        blocks = [each.movedim(0, -1).split([input.numel() for input in inputs], -1) for each in stacks]
        result = _nested(
            blocks, rebuild(columns, [each.new_empty(each.shape[1:]) for each in stacks]), primals, argnums
        )
        return (result, rebuild(aux[0], [each[0] for each in leaves(aux)])) if has_aux else result

    return functools.update_wrapper(jacobian, func, updated=())


def hessian(func: Callable[..., Any], argnums: Argnums = 0) -> Callable[..., Any]:
    """Return the function that gives the second derivatives of `func`, by forward over reverse mode."""
    return jacfwd(jacrev(func, argnums), argnums)
