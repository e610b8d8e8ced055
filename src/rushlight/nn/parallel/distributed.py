"""`DistributedDataParallel`: one replica of a model in each process, kept equal by averaging their gradients."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor, distributed
from rushlight._base.trees import map_leaves
from rushlight.distributed._groups import resolve
from rushlight.distributed._lane import digest
from rushlight.distributed._transport import bare, joined, spread
from rushlight.nn.common_types import DeviceLike
from rushlight.nn.modules.module import Module
from rushlight.nn.parallel._reducer import Reducer
from rushlight.nn.parameter import is_lazy

_NAME = "DistributedDataParallel"
_MEBIBYTE = 1 << 20


class DistributedDataParallel(Module):
    """Wraps `module` so that each backward pass leaves every rank with the mean of all ranks' gradients.

    Parameters that some or all ranks do not use are always allowed for. So these have no effect:
    `find_unused_parameters`, `static_graph`, `skip_all_reduce_unused_params`, `gradient_as_bucket_view`,
    `batched_grad_copy`, `check_reduction` and `dim`.

    Args:
        device_ids: A list of the one GPU to which inputs are moved.
        init_sync: Check that the ranks' models are alike, and give all of them rank 0's parameters and buffers.
        bucket_cap_mb: The mebibytes of gradients that travel together, by default 25. `bucket_cap_mb_list` gives
            that for each bucket in turn.
        forward_sync_buffers: Copy rank 0's buffers to the others before each step, as by default.
        broadcast_buffers: The older name of that option. False also leaves the buffers alone at the start.
    """

    def __init__(
        self,
        module: Module,
        device_ids: Sequence[DeviceLike] | None = None,
        output_device: DeviceLike = None,
        dim: int = 0,
        broadcast_buffers: bool | None = None,
        init_sync: bool = True,
        process_group: distributed.ProcessGroup | None = None,
        bucket_cap_mb: float | None = None,
        find_unused_parameters: bool = False,
        check_reduction: bool = False,
        gradient_as_bucket_view: bool = False,
        static_graph: bool = False,
        delay_all_reduce_named_params: Any = None,
        param_to_hook_all_reduce: Any = None,
        mixed_precision: Any = None,
        device_mesh: Any = None,
        skip_all_reduce_unused_params: bool = False,
        bucket_cap_mb_list: Sequence[float] | None = None,
        batched_grad_copy: bool = False,
        forward_sync_buffers: bool | None = None,
    ) -> None:
        super().__init__()
        refused = (delay_all_reduce_named_params, param_to_hook_all_reduce, mixed_precision, device_mesh)
        if any(option is not None for option in refused):
            raise NotImplementedError(
                f"{_NAME}: delay_all_reduce_named_params, param_to_hook_all_reduce, mixed_precision and device_mesh "
                "are not available in rushlight. Leave them out."
            )
        self.module, self.process_group, self.dim = module, resolve(_NAME, process_group), dim
        self.find_unused_parameters, self.static_graph = find_unused_parameters, static_graph
        self.gradient_as_bucket_view = gradient_as_bucket_view
        self.parameters_to_ignore = set(getattr(module, "_ddp_params_and_buffers_to_ignore", ()))
        self.require_backward_grad_sync = self.require_forward_param_sync = True
        choices = (forward_sync_buffers, broadcast_buffers, True)
        self.forward_sync_buffers = next(choice for choice in choices if choice is not None)
        sizes = bucket_cap_mb_list or [25 if bucket_cap_mb is None else bucket_cap_mb]
        self._bucket_caps = [size * _MEBIBYTE for size in sizes]
        self._label = f"model {next(self.process_group._model_numbers)}"

        parameters = self._shared(module.named_parameters())
        if any(map(is_lazy, parameters.values())):
            raise RuntimeError(f"{_NAME}: the module has uninitialized parameters. Run one forward pass first.")
        if not any(parameter.requires_grad for parameter in parameters.values()):
            raise RuntimeError(f"{_NAME} is not needed for a module with no parameter that requires a gradient.")
        self.device = next(iter(parameters.values())).device
        if device_ids is not None and len(device_ids) > 1:
            raise ValueError(f"{_NAME}: device_ids can hold one device, but is {device_ids}. Start a rank for each.")
        if self.device.type == "cpu" and (device_ids or output_device):
            raise ValueError(f"{_NAME}: the module is on the CPU, but got {device_ids=} and {output_device=}.")
        self.device_ids, self.output_device = list(device_ids) if device_ids else None, output_device

        if init_sync:
            with_buffers = broadcast_buffers is not False or forward_sync_buffers is not None
            state = {**parameters, **(self._shared(module.named_buffers()) if with_buffers else {})}
            self._check_replicas(state)
            broadcast_together(state.values(), self.process_group, 0)
        self._watch_parameters()

    @property
    def broadcast_buffers(self) -> bool:
        """Another name for `forward_sync_buffers`."""
        return self.forward_sync_buffers

    @broadcast_buffers.setter
    def broadcast_buffers(self, wanted: bool) -> None:
        self.forward_sync_buffers = wanted

    @staticmethod
    def _set_params_and_buffers_to_ignore_for_model(module: Module, params_and_buffers_to_ignore: list[str]) -> None:
        """Name the tensors that each rank keeps to itself. Call it before wrapping `module`."""
        module._ddp_params_and_buffers_to_ignore = params_and_buffers_to_ignore

    def _shared(self, named: Iterator[tuple[str, Any]]) -> dict[str, Tensor]:
        return {name: tensor for name, tensor in named if name not in self.parameters_to_ignore}

    def _watch_parameters(self) -> None:
        parameters = self._shared(self.module.named_parameters()).values()
        self._frozen = [parameter for parameter in parameters if not parameter.requires_grad]
        self._has_buffers = bool(self._shared(self.module.named_buffers()))
        trained = [parameter for parameter in parameters if parameter.requires_grad]
        self.reducer = Reducer(trained, self.process_group, self._bucket_caps, self._label)

    def _check_replicas(self, state: dict[str, Tensor]) -> None:
        mine = [
            f"{each.dtype} of shape {tuple(each.shape)}{', trained' * each.requires_grad}" for each in state.values()
        ]
        everyone: list[Any] = [None] * self.process_group.size()
        distributed.all_gather_object(everyone, digest(str(mine)), self.process_group)
        if len(set(everyone)) == 1:
            return
        distributed.all_gather_object(everyone, list(zip(mine, state)), self.process_group)
        for rank, theirs in enumerate(everyone):
            for first, other in itertools.zip_longest(everyone[0], theirs, fillvalue=("missing", "the next tensor")):
                if first[0] != other[0]:
                    raise RuntimeError(
                        f"{_NAME}: the models differ. On rank 0, {first[1]} is {first[0]}; on rank {rank}, {other[1]} "
                        f"is {other[0]}. Build the same model on every rank."
                    )

    @contextlib.contextmanager
    def no_sync(self) -> Iterator[None]:
        """Within the block gradients only add up on each rank. The first step after it averages the sums."""
        before, self.require_backward_grad_sync = self.require_backward_grad_sync, False
        try:
            yield
        finally:
            self.require_backward_grad_sync = before

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if self._frozen and any(parameter._node is not None for parameter in self._frozen):
            self._watch_parameters()
        if self._has_buffers and self.forward_sync_buffers and self.require_forward_param_sync:
            broadcast_together(self._shared(self.module.named_buffers()).values(), self.process_group, 0)
        if self.device_ids:
            device = rl.device(self.device_ids[0])  # type: ignore[arg-type]
            inputs, kwargs = map_leaves(lambda x: x.to(device) if isinstance(x, Tensor) else x, (inputs, kwargs))
        output = self.module(*inputs, **kwargs)
        synced = self.require_forward_param_sync = self.require_backward_grad_sync and rl.is_grad_enabled()
        if synced:
            self.reducer.prepare_for_backward(_find_tensors(output))
        return output

    def join(self, *args: Any, **kwargs: Any) -> Any:
        """Absent: give each rank as many batches."""
        raise NotImplementedError(f"{_NAME}.join is not available in rushlight. Give each rank as many batches.")

    def register_comm_hook(self, state: object, hook: Any) -> None:
        """Absent: gradients always travel whole, and are averaged."""
        raise NotImplementedError(f"{_NAME}.register_comm_hook is not available in rushlight.")

    def _get_ddp_logging_data(self) -> dict[str, Any]:
        """Trainers look here for advice on the options. Nothing is logged, so there is none."""
        return {}

    def __getstate__(self) -> dict[str, Any]:
        if self.process_group is not distributed.group.WORLD:
            raise RuntimeError(f"{_NAME}: only a wrapper on the default group can be pickled. Save its `module`.")
        return {name: value for name, value in vars(self).items() if name not in ("process_group", "reducer")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.process_group = resolve(_NAME, None)
        self._watch_parameters()


def broadcast_together(tensors: Iterable[Tensor], group: distributed.ProcessGroup, group_src: int) -> None:
    """Broadcast each tensor. Small ones of one dtype share a message."""
    small: dict[Any, list[Tensor]] = {}
    for tensor in tensors:
        if tensor.nbytes < _MEBIBYTE:
            small.setdefault(tensor._kind, []).append(bare("broadcast", "tensor", tensor))
        else:
            distributed.broadcast(tensor, group=group, group_src=group_src)
    for alike in small.values():
        distributed.broadcast(whole := joined(alike), group=group, group_src=group_src)
        if group.rank() != group_src:
            spread(whole, alike)


def _find_tensors(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _find_tensors(each)
    elif dataclasses.is_dataclass(value):
        yield from _find_tensors([getattr(value, field.name, None) for field in dataclasses.fields(value)])
