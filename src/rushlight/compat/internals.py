"""Private functions of PyTorch that widely used models and trainers call."""

from __future__ import annotations

from collections.abc import Container
from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.base.conversion import parse_destination

if TYPE_CHECKING:
    from rushlight import nn
    from rushlight.distributed import ProcessGroup


def _shape_as_tensor(input: Tensor) -> Tensor:
    return rl.tensor(input.shape, dtype=rl.int64, device="cpu")


def _softmax_backward_data(grad_output: Tensor, output: Tensor, dim: int, input_dtype: rl.dtype) -> Tensor:
    return (output * (grad_output - (grad_output * output).sum(dim, keepdim=True))).to(input_dtype)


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
    return not rl.cuda.is_available()
