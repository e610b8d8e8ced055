"""Making DTensors: from whole tensors, from modules, and from nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor, nn
from rushlight._sharding.dtensor import DTensor, Placements, broadcast_along, mesh_or_current, on_device_of, packed
from rushlight._sharding.placements import checked_spec, moved
from rushlight.distributed.device_mesh import DeviceMesh


def distribute_tensor(
    tensor: Tensor,
    device_mesh: DeviceMesh | None = None,
    placements: Placements = None,
    *,
    src_data_rank: int | None = 0,
) -> DTensor:
    """Return a leaf with the values that rank `src_data_rank` has in `tensor`. With None, each rank uses its own."""
    mesh = mesh_or_current("distribute_tensor", device_mesh)
    spec = checked_spec("distribute_tensor", mesh, placements, tensor.shape)
    if isinstance(tensor, DTensor):
        if (tensor.device_mesh, tensor.placements) != (mesh, spec.placements):
            raise ValueError(f"distribute_tensor: got a DTensor with {tensor.placements}. Call `.redistribute`.")
        return tensor
    if not tensor.is_leaf:
        raise RuntimeError("distribute_tensor: this is the result of an op. Detach it, or use DTensor.from_local.")
    whole = on_device_of(mesh, tensor.detach())
    if src_data_rank is not None:
        broadcast_along(mesh, range(mesh.ndim), whole := whole.clone(), src_data_rank)
    return packed(moved(whole, spec.whole(), spec), spec).requires_grad_(tensor.requires_grad)


def distribute_parameter(
    module: nn.Module, name: str, mesh: DeviceMesh, placements: Placements, source: int | None = 0
) -> None:
    if (whole := module._parameters.get(name)) is not None:
        spread = distribute_tensor(whole.detach(), mesh, placements, src_data_rank=source)
        module.register_parameter(name, nn.Parameter(spread, whole.requires_grad))


def distribute_module(
    module: nn.Module,
    device_mesh: DeviceMesh | None = None,
    partition_fn: Callable[[str, nn.Module, DeviceMesh], None] | None = None,
    input_fn: Callable[[nn.Module, Any, DeviceMesh], Any] | None = None,
    output_fn: Callable[[nn.Module, Any, DeviceMesh], Any] | None = None,
) -> nn.Module:
    """Let `partition_fn` spread each submodule's tensors, and replicate those that it leaves.

    `input_fn` and `output_fn` convert the arguments and the result of `module`.
    """
    mesh = mesh_or_current("distribute_module", device_mesh)
    for path, part in module.named_modules() if partition_fn else ():
        partition_fn(path, part, mesh)  # type: ignore[misc]
    tied: dict[Tensor, Any] = {}
    for part in module.modules():
        for name, parameter in list(part._parameters.items()):
            if parameter is not None and not isinstance(parameter, DTensor):
                if parameter not in tied:
                    distribute_parameter(part, name, mesh, None)
                part._parameters[name] = tied.setdefault(parameter, part._parameters[name])
        for name, buffer in part._buffers.items():
            if buffer is not None and not isinstance(buffer, DTensor):
                part._buffers[name] = distribute_tensor(buffer, mesh)
    if input_fn is not None:
        module.register_forward_pre_hook(lambda module, args: input_fn(module, args, mesh))
    if output_fn is not None:
        module.register_forward_hook(lambda module, args, result: output_fn(module, result, mesh))
    return module


def full(
    size: Sequence[int],
    fill_value: Any,
    *,
    dtype: rl.dtype | None = None,
    layout: rl.layout = rl.strided,
    requires_grad: bool = False,
    device_mesh: DeviceMesh | None = None,
    placements: Placements = None,
) -> DTensor:
    """Return a DTensor that has `fill_value` everywhere."""
    spec = checked_spec("full", mesh := mesh_or_current("full", device_mesh), placements, size)
    local = rl.full(spec.box()[1], fill_value, dtype=dtype, layout=layout, device=mesh.device_type)
    if spec != spec.reduced():
        local = moved(local, spec.reduced(), spec)
    return packed(local, spec).requires_grad_(requires_grad)


def _factory(name: str, value: float, draw: Any = None) -> Callable[..., DTensor]:
    def make(*size: Any, requires_grad: bool = False, **options: Any) -> DTensor:
        made: Any = full(size[0] if size and isinstance(size[0], Sequence) else size, value, **options)
        return (made if draw is None else draw(made)).requires_grad_(requires_grad)

    make.__name__ = make.__qualname__ = name
    make.__doc__ = f"Return a DTensor as `torch.{name}` would. The keywords are those of `full`."
    return make


empty, zeros, ones = _factory("empty", 0.0), _factory("zeros", 0.0), _factory("ones", 1.0)
rand, randn = _factory("rand", 0.0, Tensor.uniform_), _factory("randn", 0.0, Tensor.normal_)


def compute_local_shape_and_global_offset(
    global_shape: Sequence[int], mesh: DeviceMesh, placements: Placements
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the shape of this rank's piece, and where it begins."""
    starts, sizes = checked_spec("compute_local_shape_and_global_offset", mesh, placements, global_shape).box()
    return tuple(sizes), tuple(starts)
