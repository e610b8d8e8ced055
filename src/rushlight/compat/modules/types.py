"""Names that libraries use in annotations."""

import builtins
import os
from collections.abc import Sequence
from typing import IO, TypeAlias

from rushlight import Size, Tensor, device, dtype, layout

_device, _dtype, _layout = device, dtype, layout
_int, _float, _bool = builtins.int, builtins.float, builtins.bool
_size: TypeAlias = Size | list[int] | tuple[int, ...]
_TensorOrTensors: TypeAlias = Tensor | Sequence[Tensor]
Number: TypeAlias = int | float | bool
Device: TypeAlias = device | str | int | None
FileLike: TypeAlias = str | os.PathLike[str] | IO[bytes]
