"""Layers, matrix products and attention on nested tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import rushlight as rl
from rushlight._core.tensor import Tensor
from rushlight._layouts.lifting import Op
from rushlight._layouts.nested.building import joined, nest
from rushlight._layouts.nested.structure import JAGGED, LISTED, Jagged, items_of, like, structure_of, values_of

# How many of the last dimensions each layer works on, from its second argument.
LAYERS = {
    "linear": lambda weight, *_, **__: 1,
    "embedding": lambda *_, **__: 0,
    "one_hot": lambda *_, **__: 0,
    **dict.fromkeys(("layer_norm", "rms_norm"), lambda normalized_shape, *_, **__: len(normalized_shape)),
}


@JAGGED.rule(" ".join(LAYERS))
def _on_the_last_dims(op: Any, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    name = op.__name__
    if op is rl.embedding:  # It alone takes the table first.
        return like(args[0], op(input, values_of(args[0]), *args[1:], **kwargs))
    if not input.is_nested or any(getattr(each, "is_nested", False) for each in (*args, *kwargs.values())):
        JAGGED.refuse(f"{name} with nested weights")
    if structure_of(input).axis + 1 >= input.ndim - LAYERS[name](*args, **kwargs):
        raise RuntimeError(f"{name}: the last dimensions of {tuple(input.shape)} must not include the ragged one.")
    return like(input, op(values_of(input), *args, **kwargs))


def _paired(op: str, tensors: Sequence[Tensor]) -> list[tuple[Tensor, ...]]:
    """The operands for each item. A dense one with fewer dimensions, or a batch of one, serves all."""
    first = next(each for each in tensors if each.is_nested)
    columns = [
        items_of(each) if each.is_nested else [each] * len(first) if each.ndim < first.ndim else each.unbind()
        for each in tensors
    ]
    columns = [
        [*each] * len(first) if len(each) == 1 and not own.is_nested else each for each, own in zip(columns, tensors)
    ]
    if len(set(map(len, columns))) > 1 or any(each.ndim > first.ndim for each in tensors):
        shapes = [(len(column), each.ndim) for column, each in zip(columns, tensors)]
        raise RuntimeError(f"{op}: the operands must have one batch size and as many dimensions, but have {shapes}.")
    return list(zip(*columns))


def _matmul(op: Op, input: Tensor, other: Any = None, *, mat2: Any = None) -> Tensor:
    other = mat2 if other is None else other
    if op.__name__ == "__rmatmul__":
        input, other = other, input
    if LISTED.owns(input) or LISTED.owns(other):
        return nest("matmul", [a @ b for a, b in _paired("matmul", (input, other))], rl.strided)
    # Where the ragged dimension of each operand is, counted from the end.
    left, right = (structure_of(each).axis + 1 - each.ndim if each.is_nested else 0 for each in (input, other))
    if not right and left < -1 and other.ndim <= 2:
        return like(input, values_of(input) @ other)
    if min(input.ndim - bool(left), other.ndim - bool(right)) < 2 or (left == -1) != (right == -2):
        raise RuntimeError(f"matmul: shapes {tuple(input.shape)} and {tuple(other.shape)} cannot be multiplied.")
    if left < -2 and right == left and structure_of(input) == structure_of(other):
        return like(input, values_of(input) @ values_of(other))
    if left and right and left != -1:
        raise RuntimeError("matmul: the result would have two ragged dimensions. Use `scaled_dot_product_attention`.")
    products = [a @ b for a, b in _paired("matmul", (input, other))]
    if left == -1:
        return rl.stack(products)
    return joined(products, Jagged(structure_of(input if left else other).rows, products[0].ndim + (left or right)))


def _attention(
    op: Op, query: Tensor, key: Tensor, value: Tensor, attn_mask: Tensor | None = None, *args: Any, **kwargs: Any
) -> Tensor:
    """Each item attends within itself, so no score is computed for padding."""
    name, operands = op.__name__, (query, key, value)
    if attn_mask is not None or not all(each.is_nested for each in operands):
        raise ValueError(f"{name}: query, key and value must all be nested, and then take no attn_mask.")
    if any(JAGGED.owns(each) and structure_of(each).axis + 3 != each.ndim for each in operands):
        raise RuntimeError(
            f"{name}: the ragged dimension of {tuple(query.shape)} must be second to last. Transpose it."
        )
    results = [op(*[each[None] for each in row], None, *args, **kwargs)[0] for row in _paired(name, operands)]
    return joined(results, structure_of(query)) if JAGGED.owns(query) else nest(name, results, rl.strided)


for _layout in (JAGGED, LISTED):
    _layout.rule("matmul bmm")(_matmul)
    _layout.rule("scaled_dot_product_attention")(_attention)
