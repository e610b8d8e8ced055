"""Hints to PyTorch's compiler, tracer and exporter. Code runs eagerly, so none of them changes anything."""

import contextlib
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any


@contextlib.contextmanager
def patch(arg1: object = None, arg2: object = None, **options: object) -> Iterator[None]:
    """Set options of PyTorch's compiler for a block or a function. Nothing here reads them."""
    yield


config = SimpleNamespace(
    suppress_errors=False, verbose=False, cache_size_limit=8, capture_scalar_outputs=False, patch=patch
)


def mark_dynamic(t: object, index: object = None, **bounds: object) -> None:
    """Every size may vary."""


def mark_static_address(t: object, guard: bool = True) -> None:
    """No address is relied on."""


mark_static = maybe_mark_dynamic = mark_dynamic


def is_compile_supported(device_type: str) -> bool:
    return False


class TransformGetItemToIndex(contextlib.nullcontext):
    """Changes nothing: `vmap` batches indexing with 0-d tensors by itself."""


def parse_args(*descriptors: str) -> Callable[[Any], Any]:
    """Decorate a function that only TorchScript's exporter would call."""
    return lambda function: function


def unwatched(*workers: object) -> None:
    """No signal tells a loader of a worker's death. It finds out when it next polls."""


def functional_datapipe(name: str, enable_df_api_tracing: bool = False) -> Callable[[Any], Any]:
    """Decorate a class of data pipe, which raises when it is used."""
    return lambda pipe: pipe


def _ExperimentalConfig(verbose: bool = False) -> None:
    """`with_stack` alone is enough for a profile to note stacks."""


def set_vital(name: str, attribute: str, value: str) -> bool:
    """Nothing is logged."""
    return False


def _jit_switch(enabled: bool) -> bool:
    """Choose how TorchScript optimizes. It never does."""
    return False


def active_fake_mode(inputs: object = None) -> None:
    """There are no fake tensors."""


def register_decomposition(ops: object) -> Callable[[Any], Any]:
    """Decorate another way to compute these operators, which only PyTorch's code generator would take."""
    return lambda function: function


def disable_cache_limit() -> contextlib.nullcontext[None]:
    """The limit on compiled traces affects only speed."""
    return contextlib.nullcontext()


def is_fake(x: object) -> bool:
    return False


def _copy_to_script_wrapper(method: Any) -> Any:
    """A scripted module keeps all of its methods."""
    return method
