"""What a record depends on in Python, as guards that are checked before each replay.

A survey follows the step's closure, globals and arguments before it runs. Everything in a module is guarded. Elsewhere
only the ways to a module, an optimizer or a tensor that the step then used are, so a list that it merely appends to,
or a counter, does not matter.
"""

from __future__ import annotations

import functools
import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import chain
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from rushlight._core.tensor import Tensor
from rushlight.nn.modules import _hooks
from rushlight.nn.modules.module import Module
from rushlight.optim.lr_scheduler import LRScheduler
from rushlight.optim.optimizer import Optimizer

# A data set in a closure is not searched to its end.
_MOST_VISITS, _LONGEST_LOOSE_CONTAINER = 200_000, 5_000
_PLAIN = (int, float, bool, str, bytes, complex, type(None), type)


class Guard(NamedTuple):
    """`holder[key]` for a dict, and otherwise that attribute, is `value`. The key `...` means all contents."""

    holder: Any
    key: Any
    value: Any
    name: str


def _contents(holder: dict[Any, Any] | list[Any], name: str) -> Guard:
    return Guard(
        holder, ..., tuple(chain.from_iterable(dict.items(holder)) if isinstance(holder, dict) else holder), name
    )


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*[_names_in(each) for each in code.co_consts if isinstance(each, CodeType)])


def _is_users(module_globals: dict[str, Any]) -> bool:
    """The globals of installed libraries lead everywhere, and hold nobody's model."""
    package = str(module_globals.get("__name__")).partition(".")[0]
    installed = "-packages" in str(module_globals.get("__file__")) or package in sys.stdlib_module_names
    return package != "rushlight" and (package == "__main__" or not installed)


def tensor_guards(tensor: Tensor, name: str) -> Iterator[Guard]:
    yield Guard(tensor, "_array", tensor._array, f"the data of {name}")
    yield Guard(tensor, "_node", tensor._node, f"requires_grad of {name}")
    if tensor._node is not None:
        hooks = tensor._node.hooks
        yield Guard(tensor._node, "hooks", hooks, f"the hooks of {name}")
        for table in () if hooks is None else (hooks.tensor, hooks.before, hooks.after, hooks.accumulated):
            yield _contents(table, f"the hooks of {name}")


class Survey:
    def __init__(self, roots: Iterable[Any]) -> None:
        self.tensors: dict[int, Tensor] = {}
        self.modules: dict[int, Module] = {}
        self.optimizers: list[Optimizer] = []
        tables = [table for name, table in vars(_hooks).items() if name.startswith("_global_")]
        self._certain = [_contents(table, "the global module hooks") for table in tables]
        # For each object, its holders, each with the guard that says so, if that can change.
        self._ways: dict[int, list[tuple[int, Guard | None]]] = defaultdict(list)
        self._own_guards: dict[int, list[Guard]] = {}
        self._important: list[int] = []
        self._seen: dict[tuple[int, bool], Any] = {}
        self._queue = deque((root, False, "the step") for root in roots)
        while self._queue and len(self._seen) < _MOST_VISITS:
            value, closely, name = self._queue.popleft()
            if (id(value), closely) not in self._seen:
                self._seen[id(value), closely] = value
                self._visit(value, closely, name)

    def _follow(self, holder: Any, value: Any, closely: bool, name: str, guard: Guard | None = None) -> None:
        if not isinstance(value, _PLAIN):
            self._ways[id(value)].append((id(holder), guard))
            self._queue.append((value, closely, name))

    def _visit(self, value: Any, closely: bool, name: str) -> None:
        """`closely` is set within a module or a user's own optimizer, where every value counts."""
        if isinstance(value, Tensor):
            self.tensors[id(value)] = value
            self._own_guards[id(value)] = [*tensor_guards(value, name)]
        elif isinstance(value, dict | list | tuple | deque):
            self._visit_container(value, closely, name)
        elif isinstance(value, FunctionType):
            self._visit_function(value)
        elif isinstance(value, MethodType | functools.partial):
            parts = (
                (value.__self__, value.__func__)
                if isinstance(value, MethodType)
                else (value.func, value.args, value.keywords)
            )
            for part in parts:
                self._follow(value, part, False, name)
        elif isinstance(value, Optimizer) and hasattr(type(value).step, "hooked"):
            # Its step runs live, so only what `zero_grad` clears is fixed by a record.
            self.optimizers.append(value)
            self._important.append(id(value))
            self._certain += [
                Guard(value, "param_groups", value.param_groups, name),
                _contents(value.param_groups, name),
            ]
            for group in value.param_groups:
                self._certain.append(Guard(group, "params", group["params"], f"the parameters of {name}"))
                self._follow(value, group["params"], True, f"the parameters of {name}")
        elif type(value).__module__.startswith("rushlight._capture"):
            self._follow(value, getattr(value, "__wrapped__", None), False, name)
        elif isinstance(value, LRScheduler):
            self._important.append(id(value))
        elif not isinstance(value, ModuleType) and isinstance(getattr(value, "__dict__", None), dict):
            self._visit_object(value, closely, name)

    def _visit_container(self, holder: Any, closely: bool, name: str) -> None:
        if len(holder) > _LONGEST_LOOSE_CONTAINER and not closely:
            return
        whole = _contents(holder, name) if isinstance(holder, dict | list) else None
        if closely and whole is not None:
            self._certain.append(whole)
        if isinstance(holder, dict):
            for key, value in dict.items(holder):
                inner = name if key in ("_modules", "_parameters", "_buffers") else f"{name}.{key}"
                self._follow(holder, value, closely, inner, None if closely else Guard(holder, key, value, inner))
        else:
            for place, value in enumerate(holder):
                self._follow(holder, value, closely, f"{name}[{place}]", None if closely else whole)

    def _visit_object(self, value: Any, closely: bool, name: str) -> None:
        if isinstance(value, Module):
            self.modules[id(value)] = value
            self._certain.append(Guard(value, "__class__", type(value), f"the class of {name}"))
        if isinstance(value, Module) or "param_groups" in vars(value):
            self._important.append(id(value))
            closely = True
        elif not type(value).__module__.startswith("rushlight"):
            # A logger or a trainer that a module refers to changes all the time.
            closely = False
        self._follow(value, vars(value), closely, name)
        for cls in type(value).__mro__:
            for member in () if cls.__module__.startswith(("rushlight", "builtins")) else vars(cls).values():
                if isinstance(member, FunctionType) and _is_users(member.__globals__):
                    self._follow(value, member, False, name)

    def _visit_function(self, function: FunctionType) -> None:
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            try:
                self._follow(
                    function, cell.cell_contents, False, name, Guard(cell, "cell_contents", cell.cell_contents, name)
                )
            except ValueError:  # Not assigned yet.
                continue
        self._follow(function, (function.__defaults__, function.__kwdefaults__), False, function.__name__)
        if not _is_users(function.__globals__):
            return
        names, spaces = _names_in(function.__code__), [function.__globals__]
        spaces += [vars(each) for name in names if isinstance(each := function.__globals__.get(name), ModuleType)]
        for space in filter(_is_users, spaces):
            for name in names & space.keys():
                self._follow(function, space[name], False, name, Guard(space, name, space[name], name))

    def settings(self) -> list[Any]:
        """The optimizers' options, in a form that compares."""
        options = [item for each in self.optimizers for group in each.param_groups for item in group.items()]
        return [value if isinstance(value, int | float) else id(value) for _, value in options]

    def guards(self, used: Iterable[Tensor]) -> tuple[Guard, ...]:
        found, reached = list(self._certain), set()
        pending = [*self._important, *map(id, used)]
        while pending:
            key = pending.pop()
            if key not in reached:
                reached.add(key)
                found += self._own_guards.get(key, ())
                found += [guard for _, guard in self._ways.get(key, ()) if guard is not None]
                pending += [holder for holder, _ in self._ways.get(key, ())]
        return tuple({(id(guard.holder), guard.key): guard for guard in found}.values())
