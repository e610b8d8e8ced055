"""What the layers above call to work on one GPU."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import cupy
import numpy as np

from rushlight import _native
from rushlight._backends.cuda import copying, driver, memory
from rushlight._backends.cuda.descriptors import Descriptor
from rushlight._backends.cuda.elementwise import computed_in
from rushlight._backends.cuda.forwards import optimizers, pointwise
from rushlight._backends.cuda.forwards.table import Rejected, forward_of, is_written, on_host
from rushlight._backends.cuda.memory import OnGpu
from rushlight._base.quiet import quietly
from rushlight._core.tensor import arrays_of
from rushlight._memory.layout import Array


class Backend:
    """A `Kind`'s back end. Each method makes this GPU the current one while it runs."""

    without_waiting = staticmethod(copying.without_waiting)

    def __init__(self, index: int) -> None:
        self.index = index

    def within(self, function: Callable[..., Any], *args: Any) -> Any:
        if driver.status.forked:
            driver.started_cupy("cuda")
        try:
            if driver.thread.bound and cupy.cuda.runtime.getDevice() == self.index:
                return function(*args)
            with driver.Using(self.index):
                return function(*args)
        except cupy.cuda.memory.OutOfMemoryError as error:
            raise memory.out_of_memory(error) from None

    def empty(self, shape: Sequence[int], dtype: np.dtype[Any], strides: Sequence[int] | None = None) -> OnGpu:
        return self.within(memory.empty, shape, dtype, strides)

    def fill(self, array: OnGpu, value: Any) -> None:
        self.within(copying.fill, array, value)

    def assign(self, destination: Array, source: Array) -> None:
        """Copy, broadcast and cast, from anywhere to this GPU or from this GPU to the host."""
        if type(destination) is not Descriptor:
            self.within(copying.copy_to_host, destination, source)
        elif type(source) is not Descriptor:
            self.within(copying.copy_from_host, destination, source)
        else:
            here = source.memory.device == self.index
            self.within(copying.assign if here else copying.copy_from_peer, destination, source)

    def pinned_bytes(self, nbytes: int) -> Array:
        return self.within(copying.pinned_bytes, nbytes)

    def on_host(self, array: OnGpu) -> Array:
        return self.within(copying.downloaded, array)

    def export(self, array: OnGpu) -> Any:
        """CuPy's array over the same memory, for another library."""
        array.memory.shared = True
        return self.within(memory.as_cupy, array)

    def adopt(self, array: Any) -> OnGpu:
        """A descriptor with a root of its own, over the memory of CuPy's `array` or of another descriptor."""
        if type(array) is not Descriptor:
            return memory.shared_with(array)
        return memory.shared_with(self.export(array), array)

    def pointwise_kernel(self, primitive: Any, kind: Any, result_kind: Any) -> Callable[..., Array]:
        kernel = pointwise.Kernel(primitive, kind, result_kind)
        return lambda *operands: self.within(kernel, *operands)

    def has_kernel(self, primitive: Any) -> bool:
        return primitive.name in optimizers.KERNELS or is_written(primitive)

    def run(self, primitive: Any, kind: Any, args: Sequence[Any]) -> Any:
        return self.within(_run, primitive, kind, arrays_of(args))

    def mutate(self, primitive: Any, forward: Callable[..., None], arrays: Sequence[Any]) -> None:
        """Run a primitive that writes into its arrays. `forward` is how it does so on the CPU."""
        self.within(_mutate, primitive, forward, arrays)

    def step(self, primitive: Any, width: int, operands: list[Any], settings: list[float], steps: list[float]) -> bool:
        """An optimizer's fused step, for rows of `width` tensors whose parameters have taken `steps`."""
        late = optimizers.settings_for(primitive.name, settings, steps)

        def launch(*args: Any) -> bool:
            return self.within(optimizers.step, primitive.name, *arrays_of(args))

        return late is not None and _native.replayed(primitive, launch, (width, *operands), late)


def _with_scalars_moved(arrays: Sequence[Any]) -> list[Any]:
    """A 0-d tensor on the CPU goes with any device."""
    return [copying.full((), each.dtype, each) if type(each) is np.ndarray else each for each in arrays]


def _run(primitive: Any, kind: Any, arrays: Sequence[Any]) -> Any:
    forward, arrays = forward_of(primitive), _with_scalars_moved(arrays)
    if not forward.as_stored:
        arrays = [_widened(each) if type(each) is Descriptor else each for each in arrays]
    try:
        made = forward.function(*arrays)
    except Rejected:
        made = on_host(primitive.forward, *arrays)
    if kind.wide is kind or forward.as_stored:
        return made
    narrow = {kind.wide.numpy: kind.numpy, kind.wide.dtype.to_real().numpy: kind.dtype.to_real().numpy}
    results = made if type(made) is tuple else (made,)
    results = tuple([copying.cast(each, narrow[each.dtype]) if each.dtype in narrow else each for each in results])
    return results if type(made) is tuple else results[0]


def _widened(array: OnGpu) -> OnGpu:
    wide = np.dtype(np.complex64) if array.dtype.names else computed_in(array.dtype)
    return array if wide == array.dtype else copying.cast(array, wide)


def _mutate(primitive: Any, forward: Callable[..., None], arrays: Sequence[Any]) -> None:
    arrays = _with_scalars_moved(arrays)
    try:
        forward_of(primitive).function(*arrays)
    except Rejected:
        copies = [copying.downloaded(each) if type(each) is Descriptor else each for each in arrays]
        quietly(forward, np, *copies)
        copying.copy_from_host(arrays[0], copies[0])
