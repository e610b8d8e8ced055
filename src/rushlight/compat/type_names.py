"""Names that libraries use in annotations and `isinstance` tests."""

import os
from collections.abc import Sequence
from typing import IO, TypeAlias

from rushlight import Size, Tensor, device
from rushlight._base.absent import absent

_size: TypeAlias = Size | list[int] | tuple[int, ...]
_TensorOrTensors: TypeAlias = Tensor | Sequence[Tensor]
Number: TypeAlias = int | float | bool
Device: TypeAlias = device | str | int | None
FileLike: TypeAlias = str | os.PathLike[str] | IO[bytes]

Event, Stream = absent("", "Event Stream", "work on a device runs in the order of the calls")
TensorType = absent("", "TensorType", "it is a type of TorchScript. Annotate with Tensor")
DeviceObjType = absent("", "DeviceObjType", "it is a type of TorchScript. Annotate with device")
PyTorchFileReader = absent("", "PyTorchFileReader", "use torch.load, which can map a file with mmap=True")
