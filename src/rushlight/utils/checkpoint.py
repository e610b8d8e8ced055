"""Activation checkpoints: saving memory by computing part of the forward pass again during the backward pass."""

from __future__ import annotations

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._base.absent import absent
from rushlight._base.state import current, switched
from rushlight._base.trees import leaves
from rushlight._native import current_pass
from rushlight.autograd import Function
from rushlight.autograd.graph import saved_tensors_hooks

__all__ = ["CheckpointError", "checkpoint", "checkpoint_sequential", "detach_variable"]
__all__ += ["get_device_states", "set_device_states"]

CheckpointPolicy, create_selective_checkpoint_contexts = absent(
    "utils.checkpoint",
    "CheckpointPolicy create_selective_checkpoint_contexts",
    "a checkpoint computes all of its ops again. Put checkpoints around the parts to compute again",
)


class CheckpointError(RuntimeError):
    """A checkpointed function did something else when it ran again."""


class _Conditions:
    """What a second run has to find as the first did."""

    def __init__(self, preserve_rng_state: bool) -> None:
        self.autocast, self.device = current.state.autocast, current.state.default_device
        self.rng_state = rl.random.Positions() if preserve_rng_state else None

    @contextlib.contextmanager
    def restored(self) -> Iterator[None]:
        with (
            rl.random.fork_rng(enabled=self.rng_state is not None),
            switched(grad_enabled=True, autocast=self.autocast, default_device=self.device),
        ):
            if self.rng_state is not None:
                self.rng_state.restore()
            yield


class _Enough(BaseException):
    """The second run has made the last tensor that backward needs."""


class _Segment:
    """Stands in for the tensors that a function's ops save: each is a place in a list, which a second run fills."""

    def __init__(self, run: Callable[[], Any], inputs: list[Tensor], conditions: _Conditions, early_stop: bool) -> None:
        self.run, self.conditions, self.early_stop = run, conditions, early_stop
        self.versions = [(each, each._version) for each in inputs]
        self.layouts: list[Any] = []
        self.recomputed: dict[int, tuple[Tensor, int]] = {}

    def pack(self, tensor: Tensor) -> int:
        self.layouts.append((tensor.shape, tensor.dtype, tensor.device))
        return len(self.layouts) - 1

    def unpack(self, place: int) -> Tensor:
        if place not in self.recomputed:
            self._recompute()
        tensor, version = self.recomputed.pop(place)
        if tensor._version != version:
            raise RuntimeError(
                "checkpoint: a tensor needed for the gradient has been modified by an inplace operation."
            )
        return tensor

    def _recompute(self) -> None:
        if any(each._version != version for each, version in self.versions):
            raise RuntimeError("checkpoint: an input has been modified by an inplace operation since. Pass a clone.")
        made: list[tuple[Tensor, int]] = []

        def keep(tensor: Tensor) -> Tensor:
            made.append((tensor.detach(), tensor._version))
            if self.early_stop and len(made) == len(self.layouts):
                raise _Enough
            return made[-1][0]

        with contextlib.suppress(_Enough), self.conditions.restored(), saved_tensors_hooks(keep, lambda kept: kept):
            self.run()
        layouts = [(each.shape, each.dtype, each.device) for each, _ in made]
        if layouts != self.layouts:
            raise CheckpointError(
                f"checkpoint: the function saved {self.layouts} for backward at first, but {layouts} the next time. "
                "It must do the same both times."
            )
        self.recomputed = dict(enumerate(made))


def get_device_states(*args: Any) -> tuple[list[int], list[Tensor]]:
    """Return the GPUs that hold a tensor among `args`, and the state of each one's generator."""
    devices = [each.get_device() for each in leaves(args) if isinstance(each, Tensor) and each.is_cuda]
    return devices, [rl.cuda.get_rng_state(device) for device in devices]


def set_device_states(devices: Sequence[int], states: Sequence[Tensor], *, device_type: str | None = None) -> None:
    """Put back the states that `get_device_states` gave."""
    if devices and device_type not in (None, "cuda"):
        raise ValueError(f"set_device_states: device_type must be 'cuda', but is {device_type!r}.")
    for device, state in zip(devices, states):
        rl.cuda.set_rng_state(state, device)


def detach_variable(inputs: Sequence[Any]) -> tuple[Any, ...]:
    """Return the tensors among `inputs` as new leaves, which require grad if they did."""
    return tuple(x.detach().requires_grad_(x.requires_grad) if isinstance(x, Tensor) else x for x in inputs)


class CheckpointFunction(Function):
    @staticmethod
    def forward(ctx: Any, function: Callable[..., Any], preserve_rng_state: bool, *args: Any) -> Any:
        ctx.function, ctx.conditions = function, _Conditions(preserve_rng_state)
        ctx.others = [None if isinstance(arg, Tensor) else arg for arg in args]
        ctx.save_for_backward(*[arg if isinstance(arg, Tensor) else None for arg in args])
        return function(*args)

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        if (running := current_pass()) is not None and running.has_targets:
            raise RuntimeError("checkpoint: use_reentrant=True works with plain `.backward()` only. Pass False.")
        args = detach_variable(
            [other if saved is None else saved for saved, other in zip(ctx.saved_tensors, ctx.others)]
        )
        with ctx.conditions.restored():
            outputs = ctx.function(*args)
        pairs = zip(outputs if isinstance(outputs, tuple) else (outputs,), grads)
        used = [(output, grad) for output, grad in pairs if isinstance(output, Tensor) and output.requires_grad]
        if not used:
            raise RuntimeError("checkpoint: none of the outputs requires grad, so the checkpoint is not needed.")
        rl.autograd.backward([output for output, _ in used], [grad for _, grad in used])
        return None, None, *[arg.grad if isinstance(arg, Tensor) else None for arg in args]


def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    context_fn: Callable[[], tuple[Any, Any]] | None = None,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    preserve_rng_state: bool = True,
    **kwargs: Any,
) -> Any:
    """Return `function(*args, **kwargs)` without keeping its intermediate tensors; backward runs it again.

    Args:
        use_reentrant: Pass False. True is the older way, which needs an input that requires grad and `.backward()`.
        context_fn: Returns two context managers, for the first run and the second.
        determinism_check: Has no effect, nor has `debug`: the two runs are always compared.
        early_stop: End the second run once it has made all that backward needs.
        preserve_rng_state: Draw the same random numbers both times.
    """
    if use_reentrant is None:
        warnings.warn(
            "checkpoint: use_reentrant is not given, so it is True. False is the better choice.", stacklevel=2
        )
    if use_reentrant is not False:
        if kwargs or context_fn is not None:
            raise ValueError(f"checkpoint: {[*kwargs] or 'context_fn'} can be passed only with use_reentrant=False.")
        if rl.is_grad_enabled() and not any(isinstance(arg, Tensor) and arg.requires_grad for arg in args):
            warnings.warn("checkpoint: none of the inputs requires grad, so gradients will be None.", stacklevel=2)
        return CheckpointFunction.apply(function, preserve_rng_state, *args)
    first, second = context_fn() if context_fn else (contextlib.nullcontext(), contextlib.nullcontext())

    def run(context: Any) -> Any:
        with context:
            return function(*args, **kwargs)

    if not rl.is_grad_enabled():
        return run(first)
    inputs = [each for each in leaves((args, kwargs)) if isinstance(each, Tensor)]
    segment = _Segment(functools.partial(run, second), inputs, _Conditions(preserve_rng_state), early_stop)
    with saved_tensors_hooks(segment.pack, segment.unpack):
        return run(first)


def checkpoint_sequential(
    functions: Any, segments: int, input: Any, use_reentrant: bool | None = None, preserve_rng_state: bool = True
) -> Any:
    """Run a sequence of modules or functions in `segments` parts, with a checkpoint on all but the last."""
    steps = list(functions)
    length = len(steps) // segments

    def run(part: Sequence[Any], value: Any) -> Any:
        return functools.reduce(lambda value, step: step(value), part, value)

    for index in range(segments - 1):
        part = functools.partial(run, steps[index * length : (index + 1) * length])
        input = checkpoint(part, input, use_reentrant=use_reentrant, preserve_rng_state=preserve_rng_state)
    return run(steps[(segments - 1) * length :], input)
