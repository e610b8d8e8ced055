"""Type aliases for layer arguments. The underscored ones are PyTorch's names, which other libraries import."""

from __future__ import annotations

from typing import TypeAlias

import rushlight as rl

DeviceLike: TypeAlias = rl.device | str | int | None
DTypeLike: TypeAlias = rl.dtype | None
Sizes: TypeAlias = int | tuple[int, ...] | list[int]
OptionalSizes: TypeAlias = int | tuple[int | None, ...] | None
Ratios: TypeAlias = float | tuple[float, ...]

_size_any_t = _size_1_t = _size_2_t = _size_3_t = _size_4_t = _size_5_t = _size_6_t = Sizes
_size_any_opt_t = _size_2_opt_t = _size_3_opt_t = OptionalSizes
_ratio_any_t = _ratio_2_t = _ratio_3_t = Ratios
