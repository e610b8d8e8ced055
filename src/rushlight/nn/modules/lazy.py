"""Modules that take the sizes of their weights from their first input."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rushlight.nn.parameter import is_lazy

if TYPE_CHECKING:
    from rushlight.nn.modules.module import Module as _Base
else:
    _Base = object


class LazyModuleMixin(_Base):
    """Runs `initialize_parameters` on the first call, after which the module turns into `cls_to_become`.

    List it before the module's class among the bases. Loading a state dict also gives the tensors their shapes.
    """

    cls_to_become: type | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Plain functions, which are handed the module: bound methods would make a reference cycle.
        self._load_hook = self.register_load_state_dict_pre_hook(_take_saved_shapes)
        self._initialize_hook = self.register_forward_pre_hook(_take_input_shapes, with_kwargs=True)

    def initialize_parameters(self, *args: Any, **kwargs: Any) -> None:
        """Materialize and fill the tensors, given the arguments of `forward`."""
        raise NotImplementedError(f"{type(self).__name__} must define initialize_parameters().")

    def has_uninitialized_params(self) -> bool:
        """Return whether any of the module's own tensors still lacks a shape."""
        return any(map(is_lazy, (*self._parameters.values(), *self._buffers.values())))


def _take_saved_shapes(module: LazyModuleMixin, state_dict: dict[str, Any], prefix: str, *_: Any) -> None:
    for name, tensor in (*module._parameters.items(), *module._buffers.items()):
        saved = state_dict.get(prefix + name)
        if is_lazy(tensor) and saved is not None and not is_lazy(saved):
            tensor.materialize(saved.shape)


def _take_input_shapes(module: LazyModuleMixin, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    module.initialize_parameters(*args, **kwargs)
    if module.has_uninitialized_params():
        raise RuntimeError(f"{module._get_name()}.initialize_parameters() left some tensors without a shape.")
    for handle in ("_load_hook", "_initialize_hook"):
        module.__dict__.pop(handle).remove()
    module.__class__ = module.cls_to_become or type(module)
