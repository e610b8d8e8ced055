"""A mode that helps PyTorch's compiler with indexing under `vmap`."""

import contextlib


class TransformGetItemToIndex(contextlib.nullcontext):
    """Changes nothing: `vmap` batches indexing with 0-d tensors by itself."""
