"""Data loading, activation checkpoints and other tools. Each is imported on first use."""

import os

from rushlight import _native
from rushlight._base.lazy import lazy_attributes
from rushlight._tape.swapping import swap_tensors

__all__ = ["cmake_prefix_path", "swap_tensors"]
__getattr__ = lazy_attributes(__name__, {})

# Where `find_package(Torch)` finds the C++ API. An editable install has it beside the compiled module too.
cmake_prefix_path = os.path.join(os.path.dirname(_native.__file__), "share", "cmake")
