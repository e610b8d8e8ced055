"""`functionalize` and `debug_unwrap`, which in PyTorch add and remove a transform's wrappers."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from rushlight._base.trees import map_leaves
from rushlight._core.tensor import Tensor


def functionalize(func: Callable[..., Any], *, remove: str = "mutations") -> Callable[..., Any]:
    """Return a function with the results of `func`, and its effects on its arguments.

    Writes to intermediate values stay, as only an FX graph could show them. With `remove="mutations_and_views"`,
    results that would be views are copies.
    """
    if remove not in ("mutations", "mutations_and_views"):
        raise RuntimeError(f"functionalize: remove must be 'mutations' or 'mutations_and_views', not {remove!r}.")

    @functools.wraps(func)
    def copying(*args: Any, **kwargs: Any) -> Any:
        results = func(*args, **kwargs)
        return map_leaves(lambda each: each.clone() if isinstance(each, Tensor) and each._is_view() else each, results)

    return func if remove == "mutations" else copying


def debug_unwrap(tensor: Tensor, *, recurse: bool = True) -> Tensor:
    """Return what `tensor` stands for outside one transform, or all. It is for looking at, not for computing with."""
    if tensor._wrap is None:
        return tensor
    return debug_unwrap(tensor._wrap.inner) if recurse else tensor._wrap.inner
