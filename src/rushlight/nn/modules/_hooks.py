"""The part of `Module` that registers hooks around `forward` and runs them."""

from __future__ import annotations

import warnings
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, TypeAlias

from rushlight._tape.handles import RemovableHandle
from rushlight.nn.modules._tree import ModuleTree

Hook: TypeAlias = Callable[..., Any]
Hooks: TypeAlias = OrderedDict[int, Any]

# Hooks for every module. They run before a module's own.
_global_forward_pre_hooks: Hooks = OrderedDict()
_global_forward_hooks: Hooks = OrderedDict()
_global_forward_hooks_with_kwargs: Hooks = OrderedDict()
_global_forward_hooks_always_called: Hooks = OrderedDict()
_global_backward_pre_hooks: Hooks = OrderedDict()
_global_backward_hooks: Hooks = OrderedDict()
_global_full_backward_hooks: Hooks = OrderedDict()  # marks those among the above that are "full"


def add_hook(hooks: Hooks, hook: Hook, *options: tuple[Hooks, bool], prepend: bool = False) -> RemovableHandle:
    """Put `hook` in `hooks`, and its id in the table of each option that is on."""
    handle = RemovableHandle(hooks, extra_dict=[table for table, _ in options])
    hooks[handle.id] = hook
    if prepend:
        hooks.move_to_end(handle.id, last=False)
    for table, enabled in options:
        if enabled:
            table[handle.id] = True
    return handle


def _mixed_backward_hooks() -> RuntimeError:
    return RuntimeError("Cannot use both regular backward hooks and full backward hooks. Register only full ones.")


def register_module_forward_pre_hook(hook: Hook) -> RemovableHandle:
    """Call `hook(module, args)` before the `forward` of every module."""
    return add_hook(_global_forward_pre_hooks, hook)


def register_module_forward_hook(
    hook: Hook, *, with_kwargs: bool = False, always_call: bool = False
) -> RemovableHandle:
    """Call `hook(module, args, output)` after the `forward` of every module."""
    options = (_global_forward_hooks_with_kwargs, with_kwargs), (_global_forward_hooks_always_called, always_call)
    return add_hook(_global_forward_hooks, hook, *options)


def _add_global_backward_hook(hook: Hook, full: bool) -> RemovableHandle:
    if _global_backward_hooks and bool(_global_full_backward_hooks) != full:
        raise _mixed_backward_hooks()
    return add_hook(_global_backward_hooks, hook, (_global_full_backward_hooks, full))


def register_module_backward_hook(hook: Hook) -> RemovableHandle:
    """Act as `register_backward_hook` on every module."""
    return _add_global_backward_hook(hook, full=False)


def register_module_full_backward_hook(hook: Hook) -> RemovableHandle:
    """Act as `register_full_backward_hook` on every module."""
    return _add_global_backward_hook(hook, full=True)


def register_module_full_backward_pre_hook(hook: Hook) -> RemovableHandle:
    """Act as `register_full_backward_pre_hook` on every module."""
    return add_hook(_global_backward_pre_hooks, hook)


class HookedModule(ModuleTree):
    """Forward and backward hooks. Registering one returns a handle, whose `remove()` ends it.

    A hook that returns something other than None replaces what it was shown.
    """

    forward: Callable[..., Any]
    _forward_pre_hooks: Hooks
    _forward_pre_hooks_with_kwargs: Hooks
    _forward_hooks: Hooks
    _forward_hooks_with_kwargs: Hooks
    _forward_hooks_always_called: Hooks
    _backward_pre_hooks: Hooks
    _backward_hooks: Hooks
    _is_full_backward_hook: bool | None

    def register_forward_pre_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Call `hook(module, args)` before `forward`; `with_kwargs`, it also takes and returns the keywords."""
        option = (self._forward_pre_hooks_with_kwargs, with_kwargs)
        return add_hook(self._forward_pre_hooks, hook, option, prepend=prepend)

    def register_forward_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False, always_call: bool = False
    ) -> RemovableHandle:
        """Call `hook(module, args, [kwargs,] output)` after `forward`; with `always_call`, even if that raises."""
        options = (self._forward_hooks_with_kwargs, with_kwargs), (self._forward_hooks_always_called, always_call)
        return add_hook(self._forward_hooks, hook, *options, prepend=prepend)

    def register_full_backward_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(module, grad_output)` when the gradients of the outputs are known."""
        return add_hook(self._backward_pre_hooks, hook, prepend=prepend)

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(module, grad_input, grad_output)` when the gradients of the positional inputs are known."""
        return self._add_backward_hook(hook, full=True, prepend=prepend)

    def register_backward_hook(self, hook: Hook) -> RemovableHandle:
        """Deprecated: like `register_full_backward_hook`, handle and all, but sees only the last op of `forward`."""
        return self._add_backward_hook(hook, full=False, prepend=False)

    def _add_backward_hook(self, hook: Hook, full: bool, prepend: bool) -> RemovableHandle:
        if self._is_full_backward_hook not in (None, full):
            raise _mixed_backward_hooks()
        self._is_full_backward_hook = full
        return add_hook(self._backward_hooks, hook, prepend=prepend)

    def _get_backward_hooks(self) -> tuple[list[Hook], list[Hook]]:
        """Return the full backward hooks and the deprecated ones."""
        full: list[Hook] = []
        last_op: list[Hook] = []
        (full if _global_full_backward_hooks else last_op).extend(_global_backward_hooks.values())
        (full if self._is_full_backward_hook else last_op).extend(self._backward_hooks.values())
        return full, last_op

    def _call_impl(self, /, *args: Any, **kwargs: Any) -> Any:
        """Run `forward` with all its hooks."""
        output = None
        finished: set[int] = set()
        try:
            for key, hook in (*_global_forward_pre_hooks.items(), *self._forward_pre_hooks.items()):
                args, kwargs = self._run_pre_hook(key, hook, args, kwargs)
            watcher = self._backward_watcher()
            if watcher:
                args = watcher.watch_inputs(args)
            output = self.forward(*args, **kwargs)
            for key, hook in (*_global_forward_hooks.items(), *self._forward_hooks.items()):
                finished.add(key)
                output = self._run_hook(key, hook, args, kwargs, output)
            return watcher.watch_output(args, output) if watcher else output
        except Exception:
            always = {*_global_forward_hooks_always_called, *self._forward_hooks_always_called} - finished
            for key, hook in (*_global_forward_hooks.items(), *self._forward_hooks.items()):
                if key in always:
                    try:
                        output = self._run_hook(key, hook, args, kwargs, output)
                    except Exception as error:
                        warnings.warn(f"An always_call hook failed too, after forward did: {error}", stacklevel=3)
            raise

    def _backward_watcher(self) -> Any:
        if not (
            self._backward_hooks or self._backward_pre_hooks or _global_backward_hooks or _global_backward_pre_hooks
        ):
            return None
        from rushlight.nn.modules._backward_hooks import BackwardWatcher

        pre_hooks = [*_global_backward_pre_hooks.values(), *self._backward_pre_hooks.values()]
        return BackwardWatcher(self, pre_hooks, *self._get_backward_hooks())

    def _run_pre_hook(self, key: int, hook: Hook, args: Any, kwargs: Any) -> tuple[Any, Any]:
        if key not in self._forward_pre_hooks_with_kwargs:
            replaced = hook(self, args)
            return args if replaced is None else replaced if isinstance(replaced, tuple) else (replaced,), kwargs
        replaced = hook(self, args, kwargs)
        if replaced is not None and not (isinstance(replaced, tuple) and len(replaced) == 2):
            raise RuntimeError(f"A forward pre-hook with_kwargs must return None or (args, kwargs), not {replaced}.")
        return replaced or (args, kwargs)

    def _run_hook(self, key: int, hook: Hook, args: Any, kwargs: Any, output: Any) -> Any:
        with_kwargs = key in self._forward_hooks_with_kwargs or key in _global_forward_hooks_with_kwargs
        replaced = hook(self, args, kwargs, output) if with_kwargs else hook(self, args, output)
        return output if replaced is None else replaced
