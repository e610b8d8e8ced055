"""`rearrange`: splitting, reordering and merging dimensions, as a pattern says."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from rushlight._core.tensor import Tensor
from rushlight._ops.base.joining import stack

_GROUP = re.compile(r"\(([^()]*)\)|(\S+?)(?=[\s(]|$)")


def _groups(side: str, unnamed: int) -> list[list[str]]:
    """The axes in each dimension. An ellipsis becomes `unnamed` axes, with names that no pattern can hold."""
    hidden, groups = [f"...{place}" for place in range(unnamed)], []
    for inside, alone in _GROUP.findall(side):
        axes: list[str] = []
        for word in (inside or alone).split():
            if not word.isidentifier() and word not in ("1", "..."):
                raise ValueError(f"rearrange: {word!r} in {side!r} is not a name, 1, ... or a group in parentheses.")
            axes += hidden if word == "..." else [] if word == "1" else [word]
        groups += [[axis] for axis in axes] if alone == "..." else [axes]
    return groups


def rearrange(tensor: Tensor | Sequence[Tensor], pattern: str, **axes_lengths: int) -> Tensor:
    """Return the tensor, or a stack of several, laid out by a pattern such as `"b (h w) ... -> b h w (...)"`.

    `axes_lengths` gives the lengths that splitting a dimension leaves open.
    """
    input = tensor if isinstance(tensor, Tensor) else stack(list(tensor))
    left, arrow, right = pattern.partition("->")
    if not arrow or left.count("...") != right.count("..."):
        raise ValueError(f"rearrange: {pattern!r} needs one '->', with an ellipsis on both sides or on neither.")
    unnamed = max(input.ndim - len(_groups(left, 0)), 0)
    before, after = _groups(left, unnamed), _groups(right, unnamed)
    old, new = ([axis for group in side for axis in group] for side in (before, after))
    if sorted(old) != sorted(new) or len(set(old)) != len(old) or not axes_lengths.keys() <= set(old):
        raise ValueError(f"rearrange: each axis must appear once on each side of {pattern!r}, given {axes_lengths}.")
    misfit = f"rearrange: shape {tuple(input.shape)} does not fit {pattern!r} with the lengths {axes_lengths}."
    if len(before) != input.ndim:
        raise ValueError(misfit)
    lengths = dict(axes_lengths)
    for group, size in zip(before, input.shape):
        unknown = [axis for axis in group if axis not in lengths]
        if len(unknown) == 1:
            lengths[unknown[0]] = size // (math.prod(lengths.get(axis, 1) for axis in group) or 1)
        if len(unknown) > 1 or math.prod(lengths[axis] for axis in group) != size:
            raise ValueError(misfit)
    moved = input.reshape([lengths[axis] for axis in old]).permute([old.index(axis) for axis in new])
    return moved.reshape([math.prod(lengths[axis] for axis in group) for group in after])
