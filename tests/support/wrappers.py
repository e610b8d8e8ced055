"""A wrapper subclass and a dispatch mode that change nothing."""

import rushlight as rl
from rushlight.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from rushlight.utils._pytree import tree_map, tree_map_only


class Box(rl.Tensor):
    def __new__(cls, inner):
        self = cls._make_wrapper_subclass(
            cls, inner.shape, inner.stride(), inner.storage_offset(), dtype=inner.dtype, device=inner.device
        )
        self.inner = inner
        return self

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        inner_args, inner_kwargs = tree_map(unboxed, (args, kwargs))
        result = tree_map_only(rl.Tensor, Box, op(*inner_args, **inner_kwargs))
        return return_and_correct_aliasing(op, args, kwargs, result)


def unboxed(value):
    return value.inner if isinstance(value, Box) else value


class Log(TorchDispatchMode):
    def __init__(self):
        self.seen = []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        self.seen.append(str(op))
        return op(*args, **kwargs)
