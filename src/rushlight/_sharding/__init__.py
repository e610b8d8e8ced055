"""Tensors and models that are spread over ranks. Users reach it through PyTorch's paths below `distributed`.

From the bottom up: `placements` says who holds what, and moves it; `dtensor` is the layout; `propagation` runs an op on
the pieces, as `rules` say; `tensors` makes them. On these stand `parallel`, `units` with `fsdp`, and `checkpoint`.
"""

import rushlight._sharding.rules  # noqa: F401  It fills the layout's tables.
