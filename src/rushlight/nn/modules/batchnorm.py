"""Batch normalization, and the running statistics that it shares with instance normalization."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn.common_types import DeviceLike, DTypeLike
from rushlight.nn.modules._layer import add_optional, join, reset_to_identity, settings
from rushlight.nn.modules.lazy import LazyModuleMixin
from rushlight.nn.modules.module import Module
from rushlight.nn.parameter import UninitializedBuffer, UninitializedParameter

_STATISTICS = ("running_mean", "running_var", "num_batches_tracked")


class _NormBase(Module):
    """A scale, a shift and running statistics for each channel, all optional."""

    _version = 2  # added `num_batches_tracked`
    _input_dims: Sequence[int]

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        add_optional(self, "weight", affine, (num_features,), device, dtype)
        add_optional(self, "bias", affine and bias, (num_features,), device, dtype)
        for name, shape, kind in zip(_STATISTICS, [(num_features,), (num_features,), ()], [dtype, dtype, rl.int64]):
            self.register_buffer(name, rl.zeros(shape, device=device, dtype=kind) if track_running_stats else None)
        self.reset_parameters()

    def reset_running_stats(self) -> None:
        """Set the running mean to 0, the running variance to 1 and the count of batches to 0."""
        if self.track_running_stats:
            for name, start in zip(_STATISTICS, (0, 1, 0)):
                getattr(self, name).fill_(start)

    def reset_parameters(self) -> None:
        """Forget the running statistics, and set the weight to 1 and the bias to 0."""
        self.reset_running_stats()
        reset_to_identity(self.weight, self.bias)

    def _check_input_dim(self, input: Tensor) -> None:
        if input.dim() not in self._input_dims:
            wanted = " or ".join(f"{dims}D" for dims in self._input_dims)
            raise ValueError(f"{self._get_name()}: expected {wanted} input (got {input.dim()}D input).")

    def _load_from_state_dict(
        self, state_dict: dict[str, Any], prefix: str, local_metadata: dict[str, Any], *args: Any, **kwargs: Any
    ) -> None:
        if self.track_running_stats and (local_metadata.get("version") or 1) < 2:
            count = self.num_batches_tracked
            usable = count is not None and not count.is_meta
            state_dict.setdefault(prefix + "num_batches_tracked", count if usable else rl.tensor(0))
        super()._load_from_state_dict(state_dict, prefix, local_metadata, *args, **kwargs)

    def extra_repr(self) -> str:
        options = settings(self, "eps", "momentum", "affine")
        return join(self.num_features, options, f"bias={self.bias is not None}", settings(self, "track_running_stats"))


class _BatchNorm(_NormBase):
    def forward(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        momentum, training, mean, var = self.momentum, self.training, self.running_mean, self.running_var
        if training and not self.track_running_stats:
            mean = var = None
        elif training and (count := self.num_batches_tracked) is not None:
            count.add_(1)
            if momentum is None:
                momentum = 1 / count.item()
        use_batch = training or (mean is None and var is None)
        return F.batch_norm(input, mean, var, self.weight, self.bias, use_batch, momentum or 0.0, self.eps)


class BatchNorm1d(_BatchNorm):
    """Batch normalization of inputs of shape `(batch, channels[, length])`. See `BatchNorm2d`."""

    _input_dims = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Standardizes each channel of inputs of shape `(batch, channels, height, width)`, then scales and shifts it.

    Training uses the batch's statistics and updates running ones, which evaluation uses.

    Args:
        momentum: The weight of a new batch in the running statistics, or None to weigh all batches alike.
        affine: Learn a scale, and unless `bias` is False a shift.
        track_running_stats: If False, evaluation uses the batch's statistics too.
    """

    _input_dims = (4,)


class BatchNorm3d(_BatchNorm):
    """Batch normalization of inputs of shape `(batch, channels, depth, height, width)`. See `BatchNorm2d`."""

    _input_dims = (5,)


class _LazyNormBase(LazyModuleMixin, _NormBase):
    """Takes `num_features` from its first input."""

    def __init__(
        self,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(0, eps, momentum, affine, track_running_stats, device, dtype, bias=bias)
        for name in self._per_channel():
            placeholder = UninitializedParameter if name in self._parameters else UninitializedBuffer
            setattr(self, name, placeholder(device=device, dtype=dtype))

    def _per_channel(self) -> list[str]:
        return [name for name in ("weight", "bias", *_STATISTICS[:2]) if getattr(self, name) is not None]

    def _channels_of(self, input: Tensor) -> int:
        return input.shape[1]

    def reset_parameters(self) -> None:
        """Reset the statistics, the weight and the bias, if their size is known yet."""
        if self.num_features and not self.has_uninitialized_params():
            super().reset_parameters()

    def initialize_parameters(self, input: Tensor) -> None:
        self._check_input_dim(input)
        self.num_features = self._channels_of(input)
        if self.has_uninitialized_params():
            for name in self._per_channel():
                getattr(self, name).materialize((self.num_features,))
            self.reset_parameters()


class LazyBatchNorm1d(_LazyNormBase, _BatchNorm):
    """A `BatchNorm1d` that takes `num_features` from its first input."""

    cls_to_become, _input_dims = BatchNorm1d, (2, 3)


class LazyBatchNorm2d(_LazyNormBase, _BatchNorm):
    """A `BatchNorm2d` that takes `num_features` from its first input."""

    cls_to_become, _input_dims = BatchNorm2d, (4,)


class LazyBatchNorm3d(_LazyNormBase, _BatchNorm):
    """A `BatchNorm3d` that takes `num_features` from its first input."""

    cls_to_become, _input_dims = BatchNorm3d, (5,)


class SyncBatchNorm(_BatchNorm):
    """Batch normalization over the batches of all processes in `process_group`, which may differ in size."""

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        process_group: Any = None,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__(num_features, eps, momentum, affine, track_running_stats, device, dtype, bias=bias)
        self.process_group = process_group

    def _check_input_dim(self, input: Tensor) -> None:
        if input.dim() < 2:
            raise ValueError(f"SyncBatchNorm: expected at least 2D input (got {input.dim()}D input).")

    def forward(self, input: Tensor) -> Tensor:
        from rushlight import distributed
        from rushlight.nn.modules._shared_statistics import Normalize, shared_statistics

        group = self.process_group
        if not (self.training and distributed.is_initialized() and distributed.get_world_size(group) > 1):
            return super().forward(input)
        self._check_input_dim(input)
        if input.shape[1] != self.num_features:
            raise RuntimeError(f"SyncBatchNorm: expected {self.num_features} channels, got {tuple(input.shape)}.")
        mean, variance, count = shared_statistics(input, group)
        if self.track_running_stats:
            self.num_batches_tracked.add_(1)
            momentum = 1 / self.num_batches_tracked.item() if self.momentum is None else self.momentum
            for running, now in ((self.running_mean, mean), (self.running_var, variance * (count / (count - 1)))):
                running.copy_(running + momentum * (now - running))
        return Normalize.apply(input, self.weight, self.bias, mean, variance, self.eps, count, group)

    @classmethod
    def convert_sync_batchnorm(cls, module: Module, process_group: Any = None) -> Module:
        """Return `module` with each batch norm replaced by a `SyncBatchNorm` over the same tensors."""
        if isinstance(module, _BatchNorm):
            options = (module.eps, module.momentum, module.affine, module.track_running_stats)
            synced = cls(module.num_features, *options, process_group).train(module.training)
            for name in ("weight", "bias", *_STATISTICS):
                setattr(synced, name, getattr(module, name))
            synced._modules.update(module._modules)
            module = synced
        for name, child in module.named_children():
            module.add_module(name, cls.convert_sync_batchnorm(child, process_group))
        return module
