"""Sums of products over labelled dimensions: `einsum`, and `tensordot` and `inner`, which are special cases of it.

Operands are multiplied two at a time, by `matmul` where the pair has a label to sum over and by broadcasting where it
has none. Which pairs, and how each operand is rearranged, depends only on the labels and the shapes. That is the
*plan*, and it is cached.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase
from typing import Any, TypeAlias

from rushlight._base.dtypes import DType
from rushlight._core.arguments import as_int, check_same_dtype, normalize_dims
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import public
from rushlight._memory.layout import Shape
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.reshaping import permute, reshaped, squeeze
from rushlight._ops.base.slicing import diagonal
from rushlight._ops.base.sums import sum_
from rushlight._ops.elementwise.arithmetic import mul
from rushlight._ops.products.matmul import matmul

_LETTERS = ascii_uppercase + ascii_lowercase

# A letter's label is its place among `_LETTERS`. The dimensions of an ellipsis are labelled ..., -2, -1.
Labels: TypeAlias = tuple[int, ...]
# Calls that rearrange one operand, each as `(function, *arguments after the tensor)`.
Moves: TypeAlias = list[tuple[Any, ...]]
# Steps `(left, right, multiply)` that each append a product to the operands, and the moves that finish the last.
Plan: TypeAlias = tuple[list[tuple[tuple[int, Moves], tuple[int, Moves], Any]], Moves]


class _Term:
    """An operand or a partial product during planning, with the moves that it is still to make."""

    def __init__(self, place: int, labels: Sequence[int], shape: Sequence[int]) -> None:
        self.place, self.labels, self.shape = place, list(labels), tuple(shape)
        self.moves: Moves = []

    def remove(self, function: Any, dims: Sequence[int]) -> None:
        if dims:
            self.moves.append((function, tuple(dims)))
            self.labels = [label for dim, label in enumerate(self.labels) if dim not in dims]
            self.shape = tuple([size for dim, size in enumerate(self.shape) if dim not in dims])

    def take_diagonals(self, op: str) -> None:
        for label in set(self.labels):
            while self.labels.count(label) > 1:
                dims = [dim for dim, each in enumerate(self.labels) if each == label][:2]
                size, other = (self.shape[dim] for dim in dims)
                if size != other:
                    raise RuntimeError(
                        f"{op}: subscript {_LETTERS[label]} is repeated for operand {self.place}, but its sizes "
                        f"{size} and {other} differ."
                    )
                self.remove(lambda tensor, dims: diagonal(tensor, 0, *dims), dims)
                self.labels, self.shape = [*self.labels, label], (*self.shape, size)

    def arrange(self, labels: Sequence[int], shape: Sequence[int] | None = None) -> tuple[int, Moves]:
        """Put the dimensions in the order of `labels`, and then reshape them."""
        order = tuple([self.labels.index(label) for label in labels if label in self.labels])
        if order != tuple(range(len(order))):
            self.moves.append((permute, order))
        if shape is not None and tuple(shape) != tuple([self.shape[dim] for dim in order]):
            self.moves.append((reshaped, tuple(shape)))
        return self.place, self.moves


def _label_sizes(op: str, terms: Sequence[_Term]) -> dict[int, int]:
    sizes: dict[int, int] = {}
    for term in terms:
        for label, size in zip(term.labels, term.shape):
            known = sizes.setdefault(label, size)
            if known == 1:
                sizes[label] = size
            elif size not in (1, known):
                name = f"subscript {_LETTERS[label]}" if label >= 0 else "a dimension of the ellipsis"
                raise RuntimeError(
                    f"{op}: {name} has size {size} for operand {term.place}, which does not broadcast with the size "
                    f"{known} that it has in an earlier one."
                )
    return sizes


def _needed(output: Labels, terms: Sequence[_Term], excluded: Sequence[_Term]) -> set[int]:
    return {*output, *(label for term in terms if term not in excluded for label in term.labels)}


def _cheapest_pair(terms: Sequence[_Term], output: Labels, sizes: dict[int, int]) -> tuple[_Term, _Term]:
    """Greedily, the pair whose product shrinks the data most. Outer products come last."""

    def cost(pair: tuple[_Term, _Term]) -> tuple[bool, int]:
        left, right = (set(term.labels) for term in pair)
        size = math.prod(sizes[label] for label in (left | right) & _needed(output, terms, pair))
        return not left & right, size - sum(math.prod(term.shape) for term in pair)

    return min(itertools.combinations(terms, 2), key=cost)


def _plan_pair(left: _Term, right: _Term, needed: set[int], output: Labels, sizes: dict[int, int], place: int) -> Any:
    """The step that multiplies two terms, and the term that results."""
    ranked = list(dict.fromkeys([*output, *left.labels, *right.labels]))
    shared = [label for label in ranked if label in left.labels and label in right.labels]
    batch, summed = [each for each in shared if each in needed], [each for each in shared if each not in needed]
    rows, columns = ([each for each in ranked if each in x.labels and each not in shared] for x in (left, right))
    if rows and columns and ranked.index(columns[-1]) < ranked.index(rows[0]):
        left, right, rows, columns = right, left, columns, rows
    labels = [*batch, *rows, *columns]
    product = _Term(place, labels, [sizes[label] for label in labels])
    if not summed:
        sides = [x.arrange(labels, [sizes[each] if each in x.labels else 1 for each in labels]) for x in (left, right)]
        return (*sides, mul), product

    stack = [sizes[label] for label in batch]
    height, depth, width = (math.prod(sizes[label] for label in group) for group in (rows, summed, columns))
    # Without a batch, `matmul` takes the rows in as many dimensions as they have.
    front = [*stack, height] if batch else [sizes[label] for label in rows]
    if (*front, width) != product.shape:
        product.moves.append((reshaped, product.shape))
    step = (
        left.arrange([*batch, *rows, *summed], [*front, depth]),
        right.arrange([*batch, *summed, *columns], [*stack, depth, width]),
        matmul,
    )
    return step, product


@lru_cache(maxsize=512)
def _plan(op: str, inputs: tuple[Labels, ...], output: Labels, shapes: tuple[Shape, ...]) -> Plan:
    terms = [_Term(place, labels, shape) for place, (labels, shape) in enumerate(zip(inputs, shapes))]
    for term in terms:
        term.take_diagonals(op)
    sizes = _label_sizes(op, terms)
    for term in terms:
        term.remove(squeeze, [dim for dim, label in enumerate(term.labels) if term.shape[dim] != sizes[label]])
    for term in terms:
        needed = _needed(output, terms, [term])
        term.remove(sum_, [dim for dim, label in enumerate(term.labels) if label not in needed])

    steps: list[Any] = []
    while len(terms) > 1:
        pair = _cheapest_pair(terms, output, sizes)
        step, product = _plan_pair(*pair, _needed(output, terms, pair), output, sizes, len(inputs) + len(steps))
        steps.append(step)
        terms = [product, *(term for term in terms if term not in pair)]
    moves = terms[0].arrange(output)[1]
    # A lone operand that needs no change still comes back as a new view.
    return steps, moves if moves or steps else [(permute, tuple(range(len(output))))]


def _moved(tensor: Tensor, moves: Moves) -> Tensor:
    for function, argument in moves:
        tensor = function(tensor, argument)
    return tensor


def _carry_out(plan: Plan, operands: Sequence[Tensor]) -> Tensor:
    tensors = list(operands)
    for (left, left_moves), (right, right_moves), multiply in plan[0]:
        tensors.append(multiply(_moved(tensors[left], left_moves), _moved(tensors[right], right_moves)))
    return _moved(tensors[-1], plan[1])


def _parse_term(equation: str, text: str, ellipsis_size: int) -> Labels:
    before, dots, after = text.partition("...")
    if not set(before + after) <= set(_LETTERS):
        raise RuntimeError(
            f"einsum: cannot read {text!r} in {equation!r}. Subscripts are letters, with at most one ellipsis."
        )
    return (*map(_LETTERS.index, before), *range(-ellipsis_size if dots else 0, 0), *map(_LETTERS.index, after))


@lru_cache(maxsize=512)
def _plan_equation(equation: str, shapes: tuple[Shape, ...]) -> Plan:
    left, arrow, right = equation.replace(" ", "").partition("->")
    texts = left.split(",")
    if len(texts) != len(shapes):
        raise RuntimeError(f"einsum: {equation!r} describes {len(texts)} operands, but {len(shapes)} were given.")
    inputs = tuple(_parse_term(equation, text, len(shape) - len(text) + 3) for text, shape in zip(texts, shapes))
    for place, (labels, shape) in enumerate(zip(inputs, shapes)):
        if len(labels) != len(shape):
            raise RuntimeError(
                f"einsum: operand {place} has shape {shape}, but the subscripts {texts[place]!r} in {equation!r}. "
                "Give one for each dimension, or use an ellipsis."
            )
    used = [label for labels in inputs for label in labels]
    if arrow:
        output = _parse_term(equation, right, -min([0, *used]))
    else:
        output = tuple(sorted({label for label in used if label < 0 or used.count(label) == 1}))
    if len(set(output)) != len(output) or not set(output) <= set(used):
        raise RuntimeError(f"einsum: each output subscript of {equation!r} must appear once there, and in an operand.")
    return _plan("einsum", inputs, output, shapes)


def _spell(sublist: Sequence[Any]) -> str:
    if any(each is not ... and not 0 <= as_int("einsum", "a subscript", each) < len(_LETTERS) for each in sublist):
        raise ValueError(f"einsum: subscripts must be in the range [0, {len(_LETTERS)}), but got {sublist}.")
    return "".join("..." if each is ... else _LETTERS[each] for each in sublist)


def _einsum_precision(args: tuple[Any, ...], low: DType) -> DType | None:
    """Only a sum over a subscript that operands share is a matrix product, which autocast narrows."""
    if not args or not isinstance(args[0], str):
        return low
    inputs, arrow, output = args[0].replace(" ", "").partition("->")
    uses = Counter(letter for operand in inputs.split(",") for letter in set(operand))
    kept = output if arrow else "."
    return low if any(count > 1 and letter not in kept for letter, count in uses.items()) else None


@public(autocast=_einsum_precision)
def einsum(*args: Any) -> Tensor:
    """Multiply operands, and sum over the dimensions whose letters the equation leaves out after `->`.

    Call it as `einsum(equation, *operands)`, or with each operand followed by a list of ints in place of letters.

    >>> rl.einsum("ij,j->i", rl.tensor([[1, 2], [3, 4]]), rl.tensor([10, 1]))
    tensor([12, 34])
    """
    if len(args) < 2:
        raise ValueError("einsum: give an equation and at least one operand, or an operand and its list of subscripts.")
    equation, operands = args[0], args[1:]
    if isinstance(equation, Tensor):
        operands = args[0 : len(args) - 1 : 2]
        equation = ",".join(map(_spell, args[1::2])) + (f"->{_spell(args[-1])}" if len(args) % 2 else "")
    elif len(operands) == 1 and isinstance(operands[0], tuple | list):
        operands = tuple(operands[0])
    try:
        plan = _plan_equation(equation, tuple([each._shape for each in operands]))
    except AttributeError:
        kinds = [type(each).__name__ for each in (equation, *operands)]
        raise TypeError(f"einsum: expected a string and then tensors, but got {kinds}.") from None
    return _carry_out(plan, operands)


def _contract(op: str, a: Tensor, b: Tensor, a_dims: Sequence[int], b_dims: Sequence[int]) -> Tensor:
    check_same_dtype(op, a, b)
    left, right = list(range(a.ndim)), list(range(a.ndim, a.ndim + b.ndim))
    for mine, theirs in zip(a_dims, b_dims):
        if a.shape[mine] != b.shape[theirs] and (op == "inner" or 1 not in (a.shape[mine], b.shape[theirs])):
            raise RuntimeError(
                f"{op}: dimension {mine} of shape {tuple(a.shape)} and dimension {theirs} of shape {tuple(b.shape)} "
                "are summed together, so their sizes must match."
            )
        right[theirs] = mine
    output = tuple(label for label in (*left, *right) if label not in a_dims)
    plan = _plan(op, (tuple(left), tuple(right)), output, (a._shape, b._shape))
    return cast(_carry_out(plan, (a, b)), a.dtype).contiguous()


@public(out=True, autocast="low")
def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    """Sum products over the last `dims` dimensions of `a` and the first of `b`, or over a pair of lists of them."""
    if isinstance(dims, Tensor):
        dims = dims.tolist() if dims.numel() > 1 else int(dims)
    if not isinstance(dims, tuple | list):
        count = as_int("tensordot", "dims", dims)
        if not 0 <= count <= min(a.ndim, b.ndim):
            raise RuntimeError(f"tensordot: dims must be between 0 and {min(a.ndim, b.ndim)} here, but is {count}.")
        return _contract("tensordot", a, b, range(a.ndim - count, a.ndim), range(count))
    a_dims, b_dims = (normalize_dims("tensordot", each, x.ndim) for each, x in zip(dims, (a, b), strict=True))
    if len(a_dims) != len(b_dims):
        raise RuntimeError(f"tensordot: the two lists in dims={dims} must be equally long.")
    return _contract("tensordot", a, b, a_dims, b_dims)


@public(method=True, out=True, autocast="low")
def inner(input: Tensor, other: Tensor) -> Tensor:
    """Sum products over the last dimension of both tensors. With a 0-d tensor it is `mul`."""
    if not input.ndim or not other.ndim:
        return mul(input, other)
    return _contract("inner", input, other, [input.ndim - 1], [other.ndim - 1])
