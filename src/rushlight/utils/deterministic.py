"""`fill_uninitialized_memory`, which is True at first and acts under `use_deterministic_algorithms`.

With it, `empty`, its kin and `resize_` fill new memory with NaN, or with the largest value of an integer dtype.
"""

import sys
from types import ModuleType

from rushlight._base.settings import settings


class _Switches(ModuleType):
    @property
    def fill_uninitialized_memory(self) -> bool:
        return settings.fills_empty

    @fill_uninitialized_memory.setter
    def fill_uninitialized_memory(self, fills: bool) -> None:
        settings.fills_empty = bool(fills)


sys.modules[__name__].__class__ = _Switches
