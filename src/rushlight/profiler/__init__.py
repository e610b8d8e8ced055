"""Where the time and the memory go, op by op."""

from rushlight._base.lazy import lazy_attributes
from rushlight.profiler._events import EventList, FunctionEvent, FunctionEventAvg
from rushlight.profiler._schedule import ProfilerAction, schedule, tensorboard_trace_handler
from rushlight.profiler._session import ProfilerActivity, profile, record_function

__all__ = [
    "EventList",
    "FunctionEvent",
    "FunctionEventAvg",
    "ProfilerAction",
    "ProfilerActivity",
    "kineto_available",
    "profile",
    "record_function",
    "schedule",
    "supported_activities",
    "tensorboard_trace_handler",
]
__getattr__ = lazy_attributes(__name__, {})


def supported_activities() -> set[ProfilerActivity]:
    """Return what is measured."""
    return {ProfilerActivity.CPU}


def kineto_available() -> bool:
    """Return True, by which libraries learn that `profile` takes a `schedule`."""
    return True
