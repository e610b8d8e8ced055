"""Streams and events. The current stream is CuPy's own, so work that a program gives to CuPy is in order with ours."""

from __future__ import annotations

from typing import Any

from rushlight._backends.cuda.driver import started_cupy
from rushlight._base.devices import Device
from rushlight._core.types import DeviceLike
from rushlight.cuda._devices import after_waiting, is_initialized, on_device, set_device


class Stream:
    """A queue of work on one GPU, which runs in order, and beside that of other streams. Lower priorities go first."""

    def __init__(self, device: DeviceLike = None, priority: int = 0) -> None:
        with on_device("Stream", device) as gpu:
            self._cupy = started_cupy("Stream").cuda.Stream(non_blocking=True, priority=priority)
        self.device_index: int = gpu.id
        self._outer: list[StreamContext] = []

    @property
    def device(self) -> Device:
        """The GPU that runs this stream's work."""
        return Device("cuda", self.device_index)

    @property
    def cuda_stream(self) -> int:
        """The `cudaStream_t`, for other libraries."""
        return self._cupy.ptr

    @property
    def priority(self) -> int:
        """The stream's priority. Work with a lower number goes first."""
        return self._call(getattr, self._cupy, "priority")

    def _call(self, function: Any, *args: Any) -> Any:
        """The default stream has one handle on every GPU, and means that of the current one."""
        with on_device("Stream", self.device_index):
            return function(*args)

    def record_event(self, event: Event | None = None) -> Event:
        """Return an event, `event` if given, that happens when the work queued so far is done."""
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        """Hold the work that is queued from now on until `event` has happened."""
        if event._cupy is not None:
            self._call(self._cupy.wait_event, event._cupy)

    def wait_stream(self, stream: Stream) -> None:
        """Hold the work that is queued from now on until `stream` has done what it has now."""
        self.wait_event(stream.record_event())

    def query(self) -> bool:
        """Return whether all queued work is done."""
        return self._call(getattr, self._cupy, "done")

    def synchronize(self) -> None:
        """Wait until all queued work is done."""
        self._call(self._cupy.synchronize)
        after_waiting()

    def __enter__(self) -> Stream:
        self._outer.append(StreamContext(self))
        self._outer[-1].__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._outer.pop().__exit__()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and (self.device, self.cuda_stream) == (other.device, other.cuda_stream)

    def __hash__(self) -> int:
        return hash((self.device, self.cuda_stream))

    def __repr__(self) -> str:
        return f"<torch.cuda.Stream device={self.device} cuda_stream={self.cuda_stream:#x}>"


class Event:
    """A point in a stream's work. With `blocking`, a thread that waits for it sleeps."""

    def __init__(
        self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False, external: bool = False
    ) -> None:
        if interprocess or external:
            raise NotImplementedError("Event: events cannot be shared with other processes or with CUDA graphs.")
        started_cupy("Event")
        self._timed, self._blocking = enable_timing, blocking
        # It is made when first recorded, on the GPU of that stream.
        self._cupy: Any = None
        self.device: Device | None = None

    def record(self, stream: Stream | None = None) -> None:
        """Mark the end of the work that `stream`, by default the current one, has now."""
        stream = stream or current_stream()
        if self.device is None:
            self._cupy = stream._call(started_cupy("record").cuda.Event, self._blocking, not self._timed)
            self.device = stream.device
        elif self.device is not stream.device:
            raise RuntimeError(
                f"record: the event is on {self.device}, but the stream on {stream.device}. Make another."
            )
        stream._call(self._cupy.record, stream._cupy)

    def wait(self, stream: Stream | None = None) -> None:
        """Hold the work that `stream`, by default the current one, gets from now on until this has happened."""
        (stream or current_stream()).wait_event(self)

    def query(self) -> bool:
        """Return whether the event has happened, or was never recorded."""
        return self._cupy is None or self._cupy.done

    def synchronize(self) -> None:
        """Wait until the event has happened."""
        if self._cupy is not None:
            self._cupy.synchronize()
            after_waiting()

    def elapsed_time(self, end_event: Event) -> float:
        """Return the milliseconds from this event to another. Both must have happened."""
        if not (self._timed and end_event._timed) or self._cupy is None or end_event._cupy is None:
            raise ValueError("elapsed_time: both events must be made with enable_timing=True, and be recorded.")
        if not (self.query() and end_event.query()):
            raise RuntimeError("elapsed_time: both events must be completed. Call `end_event.synchronize()` first.")
        return started_cupy("elapsed_time").cuda.get_elapsed_time(self._cupy, end_event._cupy)


def _over(theirs: Any, index: int) -> Stream:
    ours = object.__new__(Stream)
    ours._cupy, ours.device_index, ours._outer = theirs, index, []
    return ours


def current_stream(device: DeviceLike = None) -> Stream:
    """Return the stream that this thread's ops on a GPU go to."""
    with on_device("current_stream", device) as gpu:
        return _over(started_cupy("current_stream").cuda.get_current_stream(), gpu.id)


def default_stream(device: DeviceLike = None) -> Stream:
    """Return the stream that ops on a GPU go to until another is chosen."""
    with on_device("default_stream", device) as gpu:
        return _over(started_cupy("default_stream").cuda.Stream.null, gpu.id)


def set_stream(stream: Stream | None) -> None:
    """Make `stream` and its GPU the current ones. None changes nothing."""
    if stream is not None:
        set_device(stream.device_index)
        stream._cupy.use()


class StreamContext:
    """Inside this block, `stream` and its GPU are the current ones. None changes nothing."""

    def __init__(self, stream: Stream | None) -> None:
        self.stream = stream

    def __enter__(self) -> None:
        if self.stream is not None:
            self._outer = current_stream(self.stream.device), on_device("stream", self.stream.device)
            self._outer[1].__enter__()
            set_stream(self.stream)

    def __exit__(self, *exception: object) -> None:
        if self.stream is not None:
            set_stream(self._outer[0])
            self._outer[1].__exit__()


def stream(stream: Stream | None) -> StreamContext:
    """Return a `StreamContext`."""
    return StreamContext(stream)


def is_current_stream_capturing() -> bool:
    """Return whether a CUDA graph is being captured, which only another library can have begun."""
    return is_initialized() and current_stream().cuda_stream != 0 and current_stream()._cupy.is_capturing()
