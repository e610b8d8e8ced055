"""The base of every optimizer, ours and users': parameter groups, state, hooks and state dicts."""

from __future__ import annotations

import functools
import warnings
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from rushlight import Tensor, _native, dtype
from rushlight._tape.handles import RemovableHandle

ParamsT = Iterable[Tensor] | Iterable[dict[str, Any]] | Iterable[tuple[str, Tensor]]
StateDict = dict[str, Any]
Hook = Callable[..., Any]

_global_step_pre_hooks: OrderedDict[int, Hook] = OrderedDict()
_global_step_post_hooks: OrderedDict[int, Hook] = OrderedDict()


class _Required:
    def __repr__(self) -> str:
        return "<required parameter>"


required = _Required()
"""As a default, marks an option that every parameter group must give itself."""


def register_optimizer_step_pre_hook(hook: Hook) -> RemovableHandle:
    """Like `Optimizer.register_step_pre_hook`, for all optimizers. These hooks run first."""
    return _register(_global_step_pre_hooks, hook)


def register_optimizer_step_post_hook(hook: Hook) -> RemovableHandle:
    """Like `Optimizer.register_step_post_hook`, for all optimizers. These hooks run last."""
    return _register(_global_step_post_hooks, hook)


class Optimizer:
    """Holds groups of parameters with their options, and state for each parameter. A subclass supplies `step`.

    Args:
        params: Tensors, `(name, tensor)` pairs, or groups: dicts of "params" and options for those alone.
        defaults: The options of every group that does not give its own.
    """

    _has_stepped = False  # Schedulers read this to notice that they are one step ahead.
    _running_hooks = False

    def __init__(self, params: ParamsT, defaults: dict[str, Any]) -> None:
        if isinstance(params, Tensor):
            raise TypeError(
                f"{type(self).__name__}: params must be an iterable of Tensors or dicts, but is one Tensor. "
                "Put it in a list."
            )
        self.defaults = defaults
        self.state: defaultdict[Tensor, Any] = defaultdict(dict)
        self.param_groups: list[dict[str, Any]] = []
        self._prepare_hooks()
        items: list[Any] = list(params)
        if not items:
            raise ValueError(
                f"{type(self).__name__}: optimizer got an empty parameter list. Check that the model registers its "
                "layers (a plain list does not; nn.ModuleList does) and that the iterator was not used up."
            )
        for group in items if isinstance(items[0], dict) else [{"params": items}]:
            self.add_param_group(group)

    def _prepare_hooks(self) -> None:
        self._optimizer_step_pre_hooks: OrderedDict[int, Hook] = OrderedDict()
        self._optimizer_step_post_hooks: OrderedDict[int, Hook] = OrderedDict()
        self._optimizer_state_dict_pre_hooks: OrderedDict[int, Hook] = OrderedDict()
        self._optimizer_state_dict_post_hooks: OrderedDict[int, Hook] = OrderedDict()
        self._optimizer_load_state_dict_pre_hooks: OrderedDict[int, Hook] = OrderedDict()
        self._optimizer_load_state_dict_post_hooks: OrderedDict[int, Hook] = OrderedDict()
        self._patch_step_function()

    def _patch_step_function(self) -> None:
        # Not in `__init_subclass__`: wrappers that subclass Optimizer without initializing it have no hook tables.
        if not hasattr(type(self).step, "hooked"):
            type(self).step = _with_hooks(type(self).step)  # type: ignore[method-assign]

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update the parameters once. `closure`, if given, recomputes the gradients and its result is returned."""
        raise NotImplementedError(f"{type(self).__name__} does not define step()")

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Drop every gradient, or with `set_to_none=False` fill it with zeros. A step skips only dropped ones."""
        for group in self.param_groups:
            if set_to_none:
                _native.drop_grads(group["params"])
                continue
            for param in group["params"]:
                if (grad := param.grad) is not None:
                    (grad.requires_grad_(False) if grad.grad_fn is None else grad.detach_()).zero_()

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Start optimizing `param_group["params"]`. Options that the dict lacks are added to it from the defaults."""
        where = type(self).__name__
        if not isinstance(param_group, dict):
            raise TypeError(f"{where}: a parameter group must be a dict, not {type(param_group).__name__}")
        params, names = _split_names(where, param_group["params"])
        for param in params:
            if not isinstance(param, Tensor):
                raise TypeError(f"{where}: can only optimize Tensors, but one of the params is {type(param).__name__}")
            if not (param.is_leaf or param.retains_grad or self.defaults.get("differentiable")):
                raise ValueError(
                    f"{where}: can't optimize a non-leaf Tensor (shape {tuple(param.shape)}), since it gets no .grad. "
                    "Make it with .detach().requires_grad_() after any cast or arithmetic."
                )
        identities = set(map(id, params))
        if any(id(param) in identities for group in self.param_groups for param in group["params"]):
            raise ValueError(f"{where}: some parameters appear in more than one parameter group; keep each in one")
        if len(identities) < len(params):
            warnings.warn(f"{where}: a group has duplicate parameters, which each step updates twice", stacklevel=3)
        if names:
            param_group["param_names"] = names
        if self.param_groups and ("param_names" in param_group) != ("param_names" in self.param_groups[0]):
            raise ValueError(f"{where}: give names to the parameters of all groups or of none")
        param_group["params"] = params
        for option, default in self.defaults.items():
            if param_group.setdefault(option, default) is required:
                raise ValueError(f"{where}: {option} has no default, so every parameter group must give it")
        self.param_groups.append(param_group)

    def state_dict(self) -> StateDict:
        """Return the state and the groups, with each parameter replaced by its position. Tensors are not copied."""
        for hook in self._optimizer_state_dict_pre_hooks.values():
            hook(self)
        positions: dict[int, int] = {}
        for position, param in enumerate(param for group in self.param_groups for param in group["params"]):
            positions.setdefault(id(param), position)
        packed = {
            "state": {
                positions[id(key)] if isinstance(key, Tensor) else key: value for key, value in self.state.items()
            },
            "param_groups": [
                {key: value for key, value in group.items() if key != "params"}
                | {"params": [positions[id(param)] for param in group["params"]]}
                for group in self.param_groups
            ],
        }
        return self._pass_through(self._optimizer_state_dict_post_hooks, packed)

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Take a copy of the state and options in `state_dict`, matching parameters by position."""
        from copy import deepcopy

        state_dict = self._pass_through(self._optimizer_load_state_dict_pre_hooks, dict(state_dict))
        # To `deepcopy` these are already copied: state that refers to a parameter must go on referring to it.
        kept = {id(param): param for group in self.param_groups for param in group["params"]}
        kept |= {id(key): key for key in _tensor_keys(state_dict["state"])}
        groups = deepcopy(list(state_dict["param_groups"]), kept)
        ours, theirs = ([len(group["params"]) for group in each] for each in (self.param_groups, groups))
        if ours != theirs:
            raise ValueError(
                f"{type(self).__name__}.load_state_dict: the saved parameter groups have sizes {theirs}, but this "
                f"optimizer's have {ours}. Build it over the same parameters, grouped the same way."
            )
        params: dict[Any, Tensor] = {}
        for saved, current in zip(groups, self.param_groups):
            params.update(zip(saved["params"], current["params"]))
            saved["params"] = current["params"]
            if "param_names" in current:
                saved.setdefault("param_names", current["param_names"])
        state: defaultdict[Any, Any] = defaultdict(dict)
        for key, value in state_dict["state"].items():
            if (param := params.get(key)) is None:
                state[key] = deepcopy(value, kept)
            else:
                state[param] = _copy_for(param, self._state_dtype(param), value)
        self.__setstate__({"state": state, "param_groups": groups})
        for hook in self._optimizer_load_state_dict_post_hooks.values():
            hook(self)

    def _state_dtype(self, param: Tensor) -> dtype:
        return param.dtype

    def _pass_through(self, hooks: OrderedDict[int, Hook], state_dict: StateDict) -> StateDict:
        for hook in hooks.values():
            if (replacement := hook(self, state_dict)) is not None:
                state_dict = replacement
        return state_dict

    def register_step_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(optimizer, args, kwargs)` before each step. It may return new `(args, kwargs)`."""
        return _register(self._optimizer_step_pre_hooks, hook)

    def register_step_post_hook(self, hook: Hook) -> RemovableHandle:
        """Call `hook(optimizer, args, kwargs)` after each step."""
        return _register(self._optimizer_step_post_hooks, hook)

    def register_state_dict_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(optimizer)` at the start of `state_dict`."""
        return _register(self._optimizer_state_dict_pre_hooks, hook, prepend)

    def register_state_dict_post_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(optimizer, state_dict)` at the end of `state_dict`. It may return another dict."""
        return _register(self._optimizer_state_dict_post_hooks, hook, prepend)

    def register_load_state_dict_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(optimizer, state_dict)` at the start of `load_state_dict`. It may return another dict."""
        return _register(self._optimizer_load_state_dict_pre_hooks, hook, prepend)

    def register_load_state_dict_post_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(optimizer)` at the end of `load_state_dict`."""
        return _register(self._optimizer_load_state_dict_post_hooks, hook, prepend)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("defaults", "state", "param_groups")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_optimizer_step_pre_hooks" not in vars(self):
            self._prepare_hooks()

    def __repr__(self) -> str:
        lines = [
            f"Parameter Group {index}\n"
            + "".join(f"    {key}: {group[key]}\n" for key in sorted({*group} - {"params"}))
            for index, group in enumerate(self.param_groups)
        ]
        return f"{type(self).__name__} (\n" + "\n".join(lines) + ")"


def _register(hooks: OrderedDict[int, Hook], hook: Hook, prepend: bool = False) -> RemovableHandle:
    handle = RemovableHandle(hooks)
    hooks[handle.id] = hook
    hooks.move_to_end(handle.id, last=not prepend)
    return handle


def _with_hooks(step: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(step)
    def hooked_step(self: Optimizer, *args: Any, **kwargs: Any) -> Any:
        self._has_stepped = True
        before, after = self._optimizer_step_pre_hooks, self._optimizer_step_post_hooks
        # A subclass that calls `super().step()` comes here twice, and its hooks must still run once.
        if not (before or after or _global_step_pre_hooks or _global_step_post_hooks) or self._running_hooks:
            return step(self, *args, **kwargs)
        self._running_hooks = True
        try:
            args = (self, *args)
            for hook in (*_global_step_pre_hooks.values(), *before.values()):
                match hook(self, args, kwargs):
                    case None:
                        pass
                    case (new_args, new_kwargs):
                        args, kwargs = new_args, new_kwargs
                    case other:
                        raise RuntimeError(f"step: a pre-hook must return None or (args, kwargs), not {other!r}")
            result = step(*args, **kwargs)
            for hook in (*after.values(), *_global_step_post_hooks.values()):
                hook(self, args, kwargs)
            return result
        finally:
            self._running_hooks = False

    vars(hooked_step)["hooked"] = True
    return hooked_step


def _split_names(where: str, given: Any) -> tuple[list[Any], list[str]]:
    if isinstance(given, set):
        raise TypeError(f"{where}: a set's order changes between runs, and state is saved by position. Use a list.")
    items = [given] if isinstance(given, Tensor) else list(given)
    names = [item[0] for item in items if isinstance(item, tuple)]
    if 0 < len(names) < len(items):
        raise ValueError(f"{where}: {len(names)} of {len(items)} parameters have names; give names to all or to none")
    return [item[1] for item in items] if names else items, names


def _tensor_keys(value: Any) -> list[Tensor]:
    """The tensors that are keys in nested state. They are found by identity, so a copy would be of no use."""
    if isinstance(value, dict):
        return [key for key in value if isinstance(key, Tensor)] + _tensor_keys(list(value.values()))
    return [key for item in value for key in _tensor_keys(item)] if isinstance(value, list | tuple) else []


def _copy_for(param: Tensor, precision: dtype, value: Any, key: Any = None) -> Any:
    """Copy one parameter's state to its device and precision. Step counts and integer state keep their dtype."""
    if isinstance(value, Tensor):
        if key == "step":
            return value.clone()
        follows = param.is_floating_point() and value.is_floating_point()
        return value.to(device=param.device, dtype=precision if follows else value.dtype, copy=True)
    if isinstance(value, dict):
        return {name: _copy_for(param, precision, item, name) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_copy_for(param, precision, item) for item in value)
    from copy import deepcopy

    return deepcopy(value)
