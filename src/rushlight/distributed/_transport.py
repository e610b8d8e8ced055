"""What a library that moves data has to offer, and the copies that let it serve tensors of any layout and dtype."""

from __future__ import annotations

import abc
import contextlib
from collections.abc import Iterator, Sequence

import rushlight as rl
from rushlight import Tensor
from rushlight._base.state import current
from rushlight._core.tensor import is_batched, new_tensor
from rushlight._memory.layout import Array
from rushlight.distributed._reductions import ReduceOp, elementary


def bare(name: str, argument: str, tensor: Tensor) -> Tensor:
    """The memory of `tensor` without its history. As in PyTorch, autograd does not see what collectives write."""
    if not isinstance(tensor, Tensor):
        raise TypeError(f"{name}: `{argument}` must be a Tensor, but got {type(tensor).__name__}.")
    if tensor.is_meta or is_batched(tensor):
        raise NotImplementedError(f"{name}: `{argument}` is a meta tensor or batched by vmap. Pass one with values.")
    if (level := current.state.level) is not None:
        level.note_read(name, tensor)  # A replay would not communicate.
    alias = new_tensor(tensor._elements, tensor._kind)
    alias._inference = False  # Another thread writes it.
    return alias


def flat(tensor: Tensor) -> Array:
    """The array of a contiguous tensor, in one dimension."""
    return tensor._array.reshape(-1)


def joined(tensors: Sequence[Tensor]) -> Tensor:
    return rl.cat([tensor.reshape(-1) for tensor in tensors])


def spread(whole: Tensor, tensors: Sequence[Tensor]) -> None:
    for tensor, part in zip(tensors, whole.split([tensor.numel() for tensor in tensors])):
        tensor.copy_(part.view(tensor.shape))


class Transport(abc.ABC):
    """The collectives of one group. The abstract methods take contiguous arrays of one dimension."""

    rank: int
    size: int
    # Where the library needs the data, if not where it is.
    device: str | None = None

    def stage(self, tensor: Tensor, dtype: rl.dtype | None = None) -> Tensor:
        """`tensor` as the library needs it, which is the tensor itself if possible."""
        return tensor.to(self.device, dtype).contiguous().resolve_conj().resolve_neg()

    @contextlib.contextmanager
    def writing(self, tensor: Tensor, dtype: rl.dtype | None = None) -> Iterator[Tensor]:
        staged = self.stage(tensor, dtype)
        yield staged
        if staged is not tensor:
            tensor.copy_(staged)

    def combine(self, tensor: Tensor, op: ReduceOp, root: int | None = None, parts: Tensor | None = None) -> None:
        """Reduce `tensor` in place on `root`, or on all ranks; or store in it this rank's share of reduced `parts`."""
        # Narrow floats add up in float32, so that the result is rounded once however many ranks there are.
        wide = rl.uint8 if tensor.dtype is rl.bool else tensor._kind.wide.dtype
        simple = elementary(op, tensor.dtype is rl.bool)
        if root not in (None, self.rank):
            self.reduce(flat(self.stage(tensor, wide)), simple, root)
            return
        with self.writing(tensor, wide) as staged:
            if parts is None:
                self.reduce(flat(staged), simple, root)
            else:
                self.reduce_scatter(flat(staged), flat(self.stage(parts, wide).clone()), simple)
            if op is ReduceOp.AVG:
                staged.div_(self.size)

    @abc.abstractmethod
    def reduce(self, array: Array, op: ReduceOp, root: int | None) -> None:
        """In place, on `root` alone or, if that is None, on every rank."""

    @abc.abstractmethod
    def reduce_scatter(self, output: Array, input: Array, op: ReduceOp) -> None: ...

    @abc.abstractmethod
    def broadcast(self, array: Array, root: int) -> None: ...

    @abc.abstractmethod
    def all_gather(self, array: Array) -> None:
        """In place: each rank has filled its own share."""

    @abc.abstractmethod
    def all_to_all(self, output: Array, received: Sequence[int], input: Array, sent: Sequence[int]) -> None:
        """`received` and `sent` count the elements from and for each rank."""
