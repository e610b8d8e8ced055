"""Private functions of PyTorch that widely used models and trainers call."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import Tensor
from rushlight._memory.layout import contiguous_strides
from rushlight._native import is_channels_last
from rushlight._ops.base.conversion import parse_destination
from rushlight._ops.objects.printing import OPTIONS

if TYPE_CHECKING:
    from rushlight import nn
    from rushlight.distributed import ProcessGroup


def _parse_to(*args: Any, memory_format: rl.memory_format | None = None, **named: Any) -> tuple[Any, ...]:
    """The device, dtype, `non_blocking` and memory format that the arguments of `to` name."""
    return *parse_destination(*args, **named)[:3], memory_format


def _get_default_group() -> ProcessGroup:
    from rushlight.distributed._groups import resolve

    return resolve("_get_default_group", None)


def _sync_module_states(
    module: nn.Module,
    process_group: ProcessGroup,
    broadcast_bucket_size: int,
    src: int,
    params_and_buffers_to_ignore: Container[str],
    broadcast_buffers: bool = True,
) -> None:
    """`broadcast_bucket_size` has no effect."""
    from rushlight.nn.parallel.distributed import broadcast_together

    named = [*module.named_parameters(), *(module.named_buffers() if broadcast_buffers else ())]
    broadcast_together([each for name, each in named if name not in params_and_buffers_to_ignore], process_group, src)


def swap_tensor(module: nn.Module, name: str, tensor: Tensor | None) -> Any:
    """Put `tensor` in the place of a parameter, buffer or attribute, unchecked, and return what was there."""
    before = getattr(module, name)
    next((store for store in (module._parameters, module._buffers) if name in store), vars(module))[name] = tensor
    return before


def amp_definitely_not_available() -> bool:
    """Return whether there is no GPU that can be used."""
    return not rl.cuda.is_available()


def _has_compatible_shallow_copy_type(self: Tensor, source: Tensor) -> bool:
    """Whether `self.data = source` is allowed."""
    return (self.layout, self.is_meta, self.is_quantized) == (source.layout, source.is_meta, source.is_quantized)


def _is_alias_of(first: Tensor, second: Tensor) -> bool:
    return first._elements.storage is second._elements.storage


def _none_or_dtype(input: Tensor | None) -> rl.dtype | None:
    return None if input is None else input.dtype


def _canonical_mask(
    mask: Tensor | None,
    mask_name: str,
    other_type: Any,
    other_name: str,
    target_type: rl.dtype,
    check_other: bool = True,
) -> Tensor | None:
    """A mask of attention as numbers to add. `other_type` only leads PyTorch to warn."""
    if mask is None or mask.is_floating_point():
        return mask
    if mask.dtype != rl.bool:
        raise AssertionError(f"{mask_name} must be bool or floating point, not {mask.dtype}.")
    return rl.zeros_like(mask, dtype=target_type).masked_fill_(mask, -rl.inf)


def out_dtype(op: Any, output_dtype: rl.dtype, *args: Any) -> Any:
    """Return `op(*args)` in `output_dtype`, computed no more narrowly than that."""
    wide = functools.reduce(rl.promote_types, [arg.dtype for arg in args if rl.is_tensor(arg)], output_dtype)
    return op(*[arg.to(wide) if rl.is_tensor(arg) else arg for arg in args]).to(output_dtype)


def make_contiguous_strides_for(shape: Any) -> tuple[int, ...]:
    return contiguous_strides(tuple(shape))


def suggest_memory_format(x: rl.Tensor) -> rl.memory_format:
    if x.layout is not rl.strided or not is_channels_last(x):
        return rl.contiguous_format
    return rl.channels_last if x.ndim == 4 else rl.channels_last_3d


@functools.cache
def warn_once(msg: str, stacklevel: int = 1) -> None:
    warnings.warn(msg, stacklevel=stacklevel + 1)


@contextmanager
def printoptions(**options: Any) -> Iterator[None]:
    """`set_printoptions` for one block."""
    before = vars(OPTIONS).copy()
    rl.set_printoptions(**options)
    try:
        yield
    finally:
        vars(OPTIONS).update(before)
