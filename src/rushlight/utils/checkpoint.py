"""Activation checkpoints: saving memory by computing part of the forward pass again during the backward pass."""

from __future__ import annotations

import contextlib
import functools
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import rushlight as rl
from rushlight import Tensor
from rushlight._base.callers import users_frame
from rushlight._base.state import current, switched
from rushlight._base.trees import leaves
from rushlight._native import current_pass
from rushlight.autograd import Function, Variable
from rushlight.autograd.graph import saved_tensors_hooks
from rushlight.utils._selective_checkpoint import (
    CheckpointPolicy,
    SelectiveCheckpointContext,
    create_selective_checkpoint_contexts,
)

__all__ = ["CheckpointError", "checkpoint", "checkpoint_sequential", "detach_variable"]
__all__ += ["get_device_states", "set_checkpoint_debug_enabled", "set_checkpoint_early_stop", "set_device_states"]
__all__ += ["CheckpointPolicy", "SelectiveCheckpointContext", "create_selective_checkpoint_contexts"]


class CheckpointError(RuntimeError):
    """A checkpointed function did something else when it ran again."""


# Options that override those of each `checkpoint`, unless they are None.
_overrides: dict[str, bool | None] = {"debug": None, "early_stop": None}


@contextlib.contextmanager
def _overridden(option: str, value: bool | None) -> Iterator[None]:
    previous, _overrides[option] = _overrides[option], value
    try:
        yield
    finally:
        _overrides[option] = previous


def set_checkpoint_early_stop(enable: bool) -> contextlib.AbstractContextManager[None]:
    """Inside this block, each `checkpoint` takes `enable` for its `early_stop`."""
    return _overridden("early_stop", enable)


def set_checkpoint_debug_enabled(enabled: bool | None) -> contextlib.AbstractContextManager[None]:
    """Inside this block, each `checkpoint` takes `enabled` for its `debug`, unless that is None."""
    return _overridden("debug", enabled)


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


class _Note(NamedTuple):
    """The shape, dtype and device of a saved tensor, and with `debug` the line that saved it."""

    layout: tuple[Any, ...]
    line: str

    def __repr__(self) -> str:
        return f"{self.layout}{self.line}"


class _Segment:
    """Stands in for the tensors that a function's ops save: each is a place in a list, which a second run fills."""

    def __init__(
        self, run: Callable[[], Any], inputs: list[Tensor], conditions: _Conditions, compares: bool, **options: bool
    ) -> None:
        self.run, self.conditions, self.compares = run, conditions, compares
        options |= {name: value for name, value in _overrides.items() if value is not None}
        self.early_stop, self.debug = options["early_stop"], options["debug"]
        self.versions = [(each, each._version) for each in inputs]
        self.notes: list[_Note] = []
        self.has_finished = False
        # Each pass has a second run of its own, and what it leaves unused ends with it.
        self.by_pass: weakref.WeakKeyDictionary[Any, dict[int, tuple[Tensor, int]]] = weakref.WeakKeyDictionary()

    def _note(self, tensor: Tensor) -> _Note:
        frame = users_frame()[0] if self.debug else None
        line = "" if frame is None else f" at {frame.f_code.co_filename}:{frame.f_lineno}"
        return _Note((tensor._shape, tensor.dtype, tensor.device), line)

    def pack(self, tensor: Tensor) -> int:
        self.notes.append(self._note(tensor))
        return len(self.notes) - 1

    def unpack(self, place: int) -> Tensor:
        running = current_pass()
        if running is not None and running not in self.by_pass:
            self.by_pass[running] = self._recompute()
        recomputed = self._recompute() if running is None else self.by_pass[running]
        if place not in recomputed:
            raise CheckpointError(
                "checkpoint: a saved tensor was unpacked twice in one pass. Read `ctx.saved_tensors` only once."
            )
        tensor, version = recomputed.pop(place)
        if tensor._version != version:
            raise RuntimeError(
                "checkpoint: a tensor needed for the gradient has been modified by an inplace operation."
            )
        return tensor

    def _recompute(self) -> dict[int, tuple[Tensor, int]]:
        if any(each._version != version for each, version in self.versions):
            raise RuntimeError("checkpoint: an input has been modified by an inplace operation since. Pass a clone.")
        made: list[tuple[Tensor, int]] = []
        notes: list[_Note] = []

        def keep(tensor: Tensor) -> Tensor:
            made.append((tensor.detach() if tensor.requires_grad else tensor, tensor._version))
            notes.append(self._note(tensor))
            # A pass that starts during the first run needs no more than has been saved so far.
            if (self.early_stop or not self.has_finished) and len(made) == len(self.notes):
                raise _Enough
            return made[-1][0]

        with contextlib.suppress(_Enough), self.conditions.restored(), saved_tensors_hooks(keep, lambda kept: kept):
            self.run()
        differ = self.compares and any(first.layout != second.layout for first, second in zip(self.notes, notes))
        if differ or len(notes) != len(self.notes):
            raise CheckpointError(
                f"checkpoint: the function saved {self.notes} for backward at first, but {notes} the next time. "
                f"It must do the same both times.{'' if self.debug else ' Pass debug=True to see the lines.'}"
            )
        return dict(enumerate(made))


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
        if not Variable._execution_engine.is_checkpoint_valid():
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
        determinism_check: "default" compares the shapes, dtypes and devices that the two runs save; "none" does not.
        debug: Where they differ, have the error give the line that saved each tensor.
        early_stop: End the second run once it has made all that backward needs.
        preserve_rng_state: Draw the same random numbers both times.
    """
    if use_reentrant is None:
        warnings.warn(
            "checkpoint: use_reentrant is not given, so it is True. False is the better choice.", stacklevel=2
        )
    if use_reentrant is not False:
        if kwargs or context_fn is not None or debug:
            given = [*kwargs] or ("debug" if debug else "context_fn")
            raise ValueError(f"checkpoint: {given} can be passed only with use_reentrant=False.")
        if rl.is_grad_enabled() and not any(isinstance(arg, Tensor) and arg.requires_grad for arg in args):
            warnings.warn("checkpoint: none of the inputs requires grad, so gradients will be None.", stacklevel=2)
        return CheckpointFunction.apply(function, preserve_rng_state, *args)
    if determinism_check not in ("default", "none"):
        raise ValueError(f"checkpoint: determinism_check must be 'default' or 'none', but is {determinism_check!r}.")
    first, second = context_fn() if context_fn else (contextlib.nullcontext(), contextlib.nullcontext())

    def run(context: Any) -> Any:
        with context:
            return function(*args, **kwargs)

    if not rl.is_grad_enabled():
        return run(first)
    inputs = [each for each in leaves((args, kwargs)) if isinstance(each, Tensor)]
    conditions, compares = _Conditions(preserve_rng_state), determinism_check == "default"
    segment = _Segment(functools.partial(run, second), inputs, conditions, compares, early_stop=early_stop, debug=debug)
    with saved_tensors_hooks(segment.pack, segment.unpack):
        outputs = run(first)
    segment.has_finished = True
    return outputs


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
