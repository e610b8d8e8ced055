"""Names for the types that signatures share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from rushlight._base.devices import Device
from rushlight._core.tensor import Tensor

Number: TypeAlias = bool | int | float | complex
Operand: TypeAlias = Tensor | Number
DeviceLike: TypeAlias = Device | str | int | None
Dims: TypeAlias = int | Sequence[int]
