"""The older path to the profiler."""

from rushlight.profiler import profile, record_function

__all__ = ["profile", "record_function"]
