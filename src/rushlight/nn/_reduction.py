"""Translates the deprecated `size_average` and `reduce` arguments of losses."""

from __future__ import annotations

import warnings


def legacy_get_string(size_average: bool | None, reduce: bool | None, emit_warning: bool = True) -> str:
    """Return the `reduction` that the pair means. None counts as True."""
    name = "none" if reduce not in (None, True) else "sum" if size_average not in (None, True) else "mean"
    if emit_warning:
        warnings.warn(f"size_average and reduce are deprecated; pass reduction='{name}'.", stacklevel=3)
    return name
