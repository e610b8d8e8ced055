"""The part of `Module` that writes and loads state dicts."""

from __future__ import annotations

import warnings
import weakref
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any, NamedTuple

import rushlight as rl
from rushlight import Tensor
from rushlight._base.settings import settings
from rushlight._tape.handles import RemovableHandle
from rushlight._tape.swapping import swap_tensors
from rushlight.nn.modules._hooks import Hook, Hooks, add_hook
from rushlight.nn.modules._tree import ModuleTree
from rushlight.nn.parameter import Parameter, is_lazy

_EXTRA_STATE_KEY_SUFFIX = "_extra_state"


class _IncompatibleKeys(NamedTuple):
    """The keys that a state dict lacked, and those that the module had no place for."""

    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if self.missing_keys or self.unexpected_keys:
            return f"_IncompatibleKeys(missing_keys={self.missing_keys}, unexpected_keys={self.unexpected_keys})"
        return "<All keys matched successfully>"


class _WrappedHook:
    """A hook that is handed its module first, without a reference cycle that would delay freeing the weights."""

    def __init__(self, hook: Hook, module: ModuleTree | None = None) -> None:
        self.__setstate__({"hook": hook, "with_module": module is not None, "module": module})

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.hook(self.module(), *args, **kwargs) if self.with_module else self.hook(*args, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        return {"hook": self.hook, "with_module": self.with_module, "module": self.module()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.hook, self.with_module = state["hook"], state["with_module"]
        self.module: Any = weakref.ref(state["module"]) if self.with_module else lambda: None


class StatefulModule(ModuleTree):
    """`state_dict`, `load_state_dict` and their hooks."""

    _version: int = 1  # saved beside the tensors, so that a class can read its older layouts
    _state_dict_pre_hooks: Hooks
    _state_dict_hooks: Hooks
    _load_state_dict_pre_hooks: Hooks
    _load_state_dict_post_hooks: Hooks

    def get_extra_state(self) -> Any:
        """Override this and `set_extra_state` to keep any picklable object in the state dict."""
        raise RuntimeError(f"{self._get_name()} has no extra state. Override get_extra_state() to give it some.")

    def set_extra_state(self, state: Any) -> None:
        """Restore what `get_extra_state` returned."""
        raise RuntimeError(f"{self._get_name()} has no extra state. Override set_extra_state() to load some.")

    def register_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(module, prefix, keep_vars)` before this module's state is collected."""
        return add_hook(self._state_dict_pre_hooks, hook)

    def register_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(module, state_dict, prefix, local_metadata)` afterwards. It may edit the dict in place."""
        hook._from_public_api = True  # type: ignore[attr-defined]
        return add_hook(self._state_dict_hooks, hook)

    def _register_state_dict_hook(self, hook: Hook) -> RemovableHandle:
        if getattr(hook, "_from_public_api", False):
            raise RuntimeError(
                "_register_state_dict_hook: `register_state_dict_post_hook` has taken this hook, so it may not return "
                "a new dict. Register another function."
            )
        return add_hook(self._state_dict_hooks, hook)

    def register_load_state_dict_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(module, *arguments)` with the arguments of `_load_from_state_dict`, before it loads."""
        return self._register_load_state_dict_pre_hook(hook, with_module=True)

    def _register_load_state_dict_pre_hook(self, hook: Hook, with_module: bool = False) -> RemovableHandle:
        return add_hook(self._load_state_dict_pre_hooks, _WrappedHook(hook, self if with_module else None))

    def register_load_state_dict_post_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(module, incompatible_keys)` once this module and its children are loaded."""
        return add_hook(self._load_state_dict_post_hooks, hook)

    def _persistent_tensors(self) -> dict[str, Tensor]:
        buffers = [item for item in self._buffers.items() if item[0] not in self._non_persistent_buffers_set]
        return {name: tensor for name, tensor in (*self._parameters.items(), *buffers) if tensor is not None}

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        for name, tensor in self._persistent_tensors().items():
            destination[prefix + name] = tensor if keep_vars or is_lazy(tensor) else tensor.detach()
        if type(self).get_extra_state is not StatefulModule.get_extra_state:
            destination[prefix + _EXTRA_STATE_KEY_SUFFIX] = self.get_extra_state()

    def state_dict(self, destination: Any = None, prefix: str = "", keep_vars: bool = False) -> dict[str, Any]:
        """Return the parameters and persistent buffers by dotted name. They share memory with the module's own."""
        if destination is None:
            destination = OrderedDict()
            destination._metadata = OrderedDict()
        metadata = {"version": self._version}
        getattr(destination, "_metadata", {})[prefix[:-1]] = metadata
        for hook in tuple(self._state_dict_pre_hooks.values()):
            hook(self, prefix, keep_vars)
        self._save_to_state_dict(destination, prefix, keep_vars)
        for name, child in self._modules.items():
            if child is not None:
                child.state_dict(destination=destination, prefix=f"{prefix}{name}.", keep_vars=keep_vars)
        for hook in tuple(self._state_dict_hooks.values()):
            if (replaced := hook(self, destination, prefix, metadata)) is not None:
                if getattr(hook, "_from_public_api", False):
                    raise RuntimeError("A state_dict post-hook must return None. Edit the dict in place.")
                destination = replaced
        return destination

    def _load_tensor(self, name: str, key: str, own: Tensor, saved: Any, assign: bool) -> str | None:
        """Load one entry, or return what is wrong with it."""
        if not isinstance(saved, Tensor):
            return f'"{key}" must be a Tensor, but the checkpoint holds a {type(saved).__name__}.'
        if is_lazy(saved):
            return None if is_lazy(own) else f'"{key}" was saved before its lazy module had seen an input.'
        if not is_lazy(own):
            if own.shape == () and saved.shape == (1,):  # early PyTorch had no 0-d tensors
                saved = saved[0]
            if saved.shape != own.shape:
                return f"size mismatch for {key}: the checkpoint has shape {saved.shape}, the model {own.shape}."
        try:
            if settings.swaps_parameters and not is_lazy(own):
                with rl.no_grad():
                    loaded = own.module_load(saved, assign=assign)
                if loaded is own or loaded is saved:
                    raise RuntimeError("module_load returned one of its arguments. Return `.detach()` of it.")
                swap_tensors(own, Parameter(loaded, own.requires_grad) if isinstance(own, Parameter) else loaded)
            elif assign and isinstance(own, Parameter):
                adopted = saved if isinstance(saved, Parameter) else Parameter(saved, own.requires_grad)
                setattr(self, name, adopted.requires_grad_(own.requires_grad))
            elif assign:
                setattr(self, name, saved)
            else:
                if own.is_meta and not saved.is_meta:
                    _warn_about_meta(key)
                with rl.no_grad():
                    own.copy_(saved)
        except RuntimeError as error:
            return f'"{key}" could not be loaded: {error}'
        return None

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        """Load this module's own entries, not its children's. Subclasses override it to read older layouts."""
        for hook in tuple(self._load_state_dict_pre_hooks.values()):
            hook(state_dict, prefix, local_metadata, strict, missing_keys, unexpected_keys, error_msgs)
        assign = local_metadata.get("assign_to_params_buffers", False)
        own = self._persistent_tensors()
        for name, tensor in own.items():
            key = prefix + name
            if key in state_dict and (problem := self._load_tensor(name, key, tensor, state_dict[key], assign)):
                error_msgs.append(problem)
        wanted = [prefix + name for name in own]
        if type(self).set_extra_state is not StatefulModule.set_extra_state:
            wanted.append(prefix + _EXTRA_STATE_KEY_SUFFIX)
            if wanted[-1] in state_dict:
                self.set_extra_state(state_dict[wanted[-1]])
        if strict:
            missing_keys += [key for key in wanted if key not in state_dict]
            known = set(wanted)
            for key in state_dict:
                child, dot, _ = key[len(prefix) :].partition(".")
                if key.startswith(prefix) and key not in known and not (dot and child in self._modules):
                    unexpected_keys.append(key)

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> _IncompatibleKeys:
        """Copy the entries of `state_dict` into the module, and return the keys that did not match.

        Args:
            strict: Raise if any key does not match.
            assign: Adopt the given tensors, with their dtypes and devices, instead of copying their values. Tied
                weights stay tied, unless they are given different values.
        """
        if not isinstance(state_dict, Mapping):
            raise TypeError(f"load_state_dict: needs a dict, not {type(state_dict).__name__}. For a path, use load().")
        keys, problems = _IncompatibleKeys([], []), list[str]()
        metadata = getattr(state_dict, "_metadata", None) or {}

        def visit(module: StatefulModule, entries: dict[str, Any], prefix: str) -> None:
            local = {**metadata.get(prefix[:-1], {}), **({"assign_to_params_buffers": True} if assign else {})}
            module._load_from_state_dict(entries, prefix, local, True, *keys, problems)
            for name, child in module._modules.items():
                if child is not None:
                    inner = f"{prefix}{name}."
                    visit(child, {key: value for key, value in entries.items() if key.startswith(inner)}, inner)  # noqa: F821
            for hook in tuple(module._load_state_dict_post_hooks.values()):
                if hook(module, keys) is not None:
                    raise AssertionError("A load_state_dict post-hook must return None. Edit the lists in place.")

        copied: Any = OrderedDict(state_dict)  # hooks edit it
        copied._metadata = metadata
        ties = _ties_in(self) if assign else []
        visit(self, copied, "")
        for shared, places in ties:
            _tie_again(shared, places)
        del visit  # it refers to itself, and through the hooks' arguments to the checkpoint
        if strict:
            problems[:0] = [_list_keys(kind, names) for kind, names in zip(("Missing", "Unexpected"), keys) if names]
        if problems:
            raise RuntimeError("\n\t".join([f"Error(s) in loading state_dict for {self._get_name()}:", *problems]))
        return keys


def _ties_in(root: ModuleTree) -> list[tuple[Tensor, list[tuple[ModuleTree, str]]]]:
    """Each parameter or buffer that has several places, with the module and name of each."""
    found: dict[int, tuple[Tensor, list[tuple[ModuleTree, str]]]] = {}
    for module in root.modules():
        for name, tensor in (*module._parameters.items(), *module._buffers.items()):
            if tensor is not None:
                found.setdefault(id(tensor), (tensor, []))[1].append((module, name))
    return [tie for tie in found.values() if len(tie[1]) > 1]


def _tie_again(shared: Tensor, places: list[tuple[ModuleTree, str]]) -> None:
    """Let the places that held `shared` share what replaced it. A checkpoint may list it under one name only."""
    adopted: list[Tensor] = []
    for module, name in places:
        if (tensor := getattr(module, name, None)) is not shared and isinstance(tensor, Tensor):
            if (twin := next((each for each in adopted if _are_alike(each, tensor)), None)) is None:
                adopted.append(tensor)
            else:
                setattr(module, name, twin)
    for module, name in places:
        if len(adopted) == 1 and getattr(module, name, None) is shared:
            setattr(module, name, adopted[0])


def _are_alike(first: Tensor, second: Tensor) -> bool:
    if (first.shape, first.dtype, first.device) != (second.shape, second.dtype, second.device):
        return False
    return first.is_meta or first.is_set_to(second) or rl.equal(first, second)


def _list_keys(kind: str, names: list[str]) -> str:
    return f"{kind} key(s) in state_dict: " + ", ".join(f'"{name}"' for name in names) + ". "


def _warn_about_meta(key: str) -> None:
    warnings.warn(f"{key} is on the meta device, so copying into it does nothing. Pass assign=True.", stacklevel=2)
