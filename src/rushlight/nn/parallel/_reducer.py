"""Averaging a model's gradients over the ranks, in buckets that travel while the backward pass goes on.

A bucket leaves as soon as it and all before it have their gradients, so that every rank sends them in one order. When
the pass ends, the ranks tell each other which parameters they used, and the remaining buckets follow. `grad` holds this
rank's own sum until then, so a bucket that left too early, as under reentrant checkpoints, is simply sent again.
"""

from __future__ import annotations

import functools
import itertools
import weakref
from collections.abc import Iterable, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._native import current_pass
from rushlight._tape.leaves import grad_kind
from rushlight.distributed import ProcessGroup, ReduceOp
from rushlight.distributed._groups import resolve
from rushlight.distributed._lane import Collective
from rushlight.distributed._transport import bare

_NAME = "DistributedDataParallel"


class Bucket:
    """One buffer with a slot for the gradient of each of some parameters."""

    def __init__(self, parameters: Sequence[Tensor], label: str) -> None:
        self.parameters, self.kind = parameters, grad_kind(parameters[0])
        sizes = [parameter.numel() for parameter in parameters]
        # Half precision would overflow in the sum.
        buffer = self.buffer = rl.empty(sum(sizes), dtype=self.kind.wide.dtype, device=self.kind.device)
        self.slots = [part.view(each.shape) for part, each in zip(buffer.split(sizes), parameters)]
        what = f"{_NAME}({label}: {len(buffer)} of {self.kind.dtype})"
        self.average = Collective(what, lambda transport: transport.combine(buffer, ReduceOp.AVG), buffer.device)

    def fill(self) -> None:
        for parameter, slot in zip(self.parameters, self.slots):
            if (grad := parameter._grad) is None:
                slot.zero_()
            elif grad._kind is self.kind and grad._shape == slot._shape:
                slot.copy_(bare(_NAME, "grad", grad))
            else:
                raise RuntimeError(
                    f"{_NAME}: a parameter was {self.kind} of shape {tuple(slot.shape)}, and is now {grad._kind} of "
                    f"shape {tuple(grad.shape)}. Convert the model before wrapping it."
                )

    def deliver(self, used: Iterable[int]) -> None:
        for parameter, slot in itertools.compress(zip(self.parameters, self.slots), used):
            if parameter._grad is None:
                parameter._grad = rl.empty_like(parameter, dtype=self.kind.dtype)
            bare(_NAME, "grad", parameter._grad).copy_(slot)


def _into_buckets(parameters: Sequence[Tensor], caps: Sequence[float]) -> list[list[Tensor]]:
    """The last layers come first, as in backward. `caps` are in bytes, and the last one repeats."""
    groups: list[list[Tensor]] = []
    filling: dict[Any, tuple[list[Tensor], float]] = {}
    for parameter in reversed(parameters):
        kind = grad_kind(parameter)
        members, room = filling.get(kind, ([], 0))
        if room <= 0:
            members, room = [], caps[min(len(groups), len(caps) - 1)]
            groups.append(members)
        members.append(parameter)
        filling[kind] = members, room - parameter.nbytes
    return groups


def _tell(reducer: weakref.ref[Reducer], number: int, place: int, *grads: Any) -> None:
    if (alive := reducer()) is not None:
        alive._arrive(number, place)


class Reducer:
    """`label` tells this model's buckets from those of another with the same shapes."""

    def __init__(self, parameters: Sequence[Tensor], group: ProcessGroup, caps: Sequence[float], label: str) -> None:
        self.group, self._label = group, label
        groups = _into_buckets(parameters, caps)
        self.buckets = [Bucket(members, f"{label}, bucket {number}") for number, members in enumerate(groups)]
        # Whether the next backward pass that reaches a parameter averages the gradients.
        self._expecting = False
        # For each bucket's parameters, whether they got a gradient since the last average.
        self._used = [[False] * len(members) for members in groups]
        # Those of the pass that was joined. They stand for the pass, which would keep its graph alive.
        self._callbacks: list[Any] | None = None
        self._sent = 0
        self._awaited: list[set[int]] = []
        self._stale: list[bool] = []

        # The parameters outlive a wrapper that is dropped, and must not keep it at work.
        reducer = weakref.ref(self)
        for number, members in enumerate(groups):
            for place, parameter in enumerate(members):
                # A hook on the node runs after those on the tensor, which may still change the gradient.
                handle = parameter._node.register_hook(functools.partial(_tell, reducer, number, place))
                weakref.finalize(self, handle.remove)

    def prepare_for_backward(self, outputs: Iterable[Tensor]) -> None:
        """Have the next backward pass end with the average, and every later one through `outputs` too."""
        self._expecting = True
        for output in outputs:
            if output.grad_fn is not None:
                output.register_hook(self._enter_through_output)

    def _rebuild_buckets(self) -> bool:
        """Trainers that prepare a pass by hand call this first. It returns False, as the buckets never change."""
        return False

    def _enter_through_output(self, grad: Tensor) -> None:
        if not current_pass().has_targets:
            self._join()

    def _join(self) -> None:
        """Have the outermost running pass end with the average."""
        backward = current_pass()
        while backward.outer is not None:
            backward = backward.outer
        if backward.callbacks is self._callbacks:
            return
        resolve(_NAME, self.group)._gradient_lane.drain()  # A pass that raised may have left buckets on their way.
        self._callbacks, self._sent, self._expecting = backward.callbacks, 0, True
        self._awaited = [set(range(len(used))) for used in self._used]
        self._stale = [False] * len(self.buckets)
        backward.callbacks.append(self._finish)

    def _arrive(self, number: int, place: int) -> None:
        self._used[number][place] = True
        if not self._expecting:
            return
        self._join()
        self._awaited[number].discard(place)
        self._stale[number] = number < self._sent
        # Nothing is left to overlap with the last bucket, and a GPU works through one queue anyway.
        while self._sent < len(self.buckets) - 1 and not self._awaited[self._sent]:
            if not (bucket := self.buckets[self._sent]).buffer.is_cpu:
                break
            bucket.fill()
            self.group._gradient_lane.start(bucket.average)
            self._sent += 1

    def _average_now(self, bucket: Bucket) -> None:
        bucket.fill()
        # Other ranks may have sent a bucket early only if it is on the CPU. One NCCL communicator serves the rest.
        (self.group._gradient_lane if bucket.buffer.is_cpu else self.group._lane).run(bucket.average)

    def _finish(self) -> None:
        self._expecting, self._callbacks = False, None
        flags = rl.tensor([*self._stale, *itertools.chain(*self._used)], dtype=rl.uint8, device="cpu")
        # This goes with the user's own collectives, so a rank that is out of step with them raises and does not hang.
        what = f"{_NAME}({self._label}, the end of a backward pass over {sum(map(len, self._used))} parameters)"
        self.group._lane.run(Collective(what, lambda transport: transport.combine(flags, ReduceOp.BOR)))
        shared = iter(flags.tolist())
        stale = list(itertools.islice(shared, len(self.buckets)))
        for bucket in self.buckets[self._sent :]:
            self._average_now(bucket)
        self.group._gradient_lane.drain()
        for bucket in itertools.compress(self.buckets, stale):
            self._average_now(bucket)
        for bucket, used in zip(self.buckets, self._used):
            bucket.deliver(list(itertools.islice(shared, len(used))))
            used[:] = [False] * len(used)
