"""Finding what a step can reach in Python, and so which guards its record needs.

A survey follows the step's closure, globals and arguments before it runs. Everything in a module is guarded. Elsewhere
only the ways to a module, an optimizer or a tensor that the step then used are, so a list that it merely appends to,
or a counter, does not matter.
"""

from __future__ import annotations

import functools
import pickle
import random
import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from rushlight._core.generators import Generator, default_generator
from rushlight._core.tensor import Tensor
from rushlight.compiler._capture.guards import (
    PLAIN,
    Guard,
    attributes_of,
    contents,
    hook_tables,
    members_of,
    tensor_guards,
)
from rushlight.nn.modules import _hooks
from rushlight.nn.modules.module import Module
from rushlight.optim.lr_scheduler import LRScheduler
from rushlight.optim.optimizer import Optimizer

# A data set in a closure is not searched to its end.
_MOST_VISITS, _LONGEST_LOOSE_CONTAINER = 200_000, 5_000
_CONTAINERS = (dict, list, tuple, set, deque)


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*[_names_in(each) for each in code.co_consts if isinstance(each, CodeType)])


def is_users(module_globals: dict[str, Any]) -> bool:
    """The globals of installed libraries lead everywhere, and hold nobody's model."""
    package = str(module_globals.get("__name__")).partition(".")[0]
    installed = "-packages" in str(module_globals.get("__file__")) or package in sys.stdlib_module_names
    return package != "rushlight" and (package == "__main__" or not installed)


def _state_of(stream: Any) -> Any:
    """Where a generator of Python's or NumPy's stands, in a form that compares."""
    if isinstance(stream, random.Random):
        return object() if isinstance(stream, random.SystemRandom) else stream.getstate()
    return pickle.dumps(stream.get_state(legacy=False) if hasattr(stream, "get_state") else stream.bit_generator.state)


class Survey:
    def __init__(self, step: Any, arguments: Sequence[Any], strays: Iterable[Any]) -> None:
        self.tensors: dict[int, Tensor] = {}
        self.modules: dict[int, Module] = {}
        self.optimizers: list[Optimizer] = []
        self.generators = [default_generator]
        self.classes: set[type] = set()
        # For `plain_values`: the code of all but methods, the objects that arguments and modules hold, and the
        # variables that hold a number or None.
        self.code: list[CodeType] = []
        self.helpers = [(argument, "an argument") for argument in arguments]
        self.variables: list[tuple[str, Guard]] = []
        # What the step depends on in any case.
        self.important: set[int] = set()

        self._foreign_streams: list[Any] = []
        self._live_guards: dict[int, list[Guard]] = {}
        tables = [table for name, table in vars(_hooks).items() if name.startswith("_global_")]
        self._certain = [contents(table, "the global module hooks") for table in tables]
        # For each object, its holders, each with the guard that says so, if that can change.
        self._ways: dict[int, list[tuple[int, Guard | None]]] = defaultdict(list)
        self._own_guards: dict[int, list[Guard]] = {}
        self._seen: dict[tuple[int, bool], Any] = {}
        self._queue = deque([(step, False, "the step"), *((each, False, "the step") for each in strays)])
        self._queue += [(each, isinstance(each, Tensor), "an argument") for each in arguments]
        self._queue += [(table, False, "a global hook") for table in tables if table]
        while self._queue and len(self._seen) < _MOST_VISITS:
            value, closely, name = self._queue.popleft()
            if (id(value), closely) not in self._seen:
                self._seen[id(value), closely] = value
                self._visit(value, closely, name)

    def _follow(self, holder: Any, value: Any, closely: bool, name: str, guard: Guard | None = None) -> None:
        if not isinstance(value, PLAIN):
            self._ways[id(value)].append((id(holder), guard))
            self._queue.append((value, closely, name))
        elif guard is not None and isinstance(value, int | float | None) and type(guard.key) is str:
            self.variables.append((name if guard.key == "cell_contents" else guard.key, guard))

    def _visit(self, value: Any, closely: bool, name: str) -> None:
        """`closely` is set within a module or a user's own optimizer, where every value counts."""
        if isinstance(value, Tensor):
            self._visit_tensor(value, closely, name)
        elif isinstance(value, _CONTAINERS):
            self._visit_container(value, closely, name)
        elif isinstance(value, FunctionType):
            self.code.append(value.__code__)
            self._visit_function(value)
        elif isinstance(value, MethodType):
            self._follow(value, (value.__self__, value.__func__), False, name)
        elif isinstance(value, functools.partial):
            self._follow(value, (value.func, value.args, value.keywords), False, name)
        elif isinstance(value, type):
            self._visit_class(value, value)
        elif isinstance(value, Generator):
            self.generators.append(value)
        elif isinstance(value, random.Random) or type(value).__module__.startswith("numpy.random"):
            if isinstance(value, random.Random) or hasattr(value, "normal"):
                self._foreign_streams.append(value)
        elif isinstance(value, Optimizer) and hasattr(type(value).step, "hooked"):
            self._visit_optimizer(value, name)
        elif isinstance(value, LRScheduler):
            self._visit_live(value, [contents(vars(value), f"the state of {name}")], name)
        elif type(value).__module__.startswith("rushlight.compiler._capture"):
            self._follow(value, getattr(value, "__wrapped__", None), False, name)
        elif not isinstance(value, ModuleType):
            self._visit_object(value, closely, name)

    def _visit_tensor(self, tensor: Tensor, closely: bool, name: str) -> None:
        self.tensors[id(tensor)] = tensor
        self._own_guards[id(tensor)] = [*tensor_guards(tensor, name)]
        if closely:
            self.important.add(id(tensor))
        if vars(tensor):
            self._follow(tensor, vars(tensor), closely, name)
        for table in hook_tables(tensor):
            self._follow(tensor, table, False, f"a hook of {name}")

    def _visit_container(self, holder: Any, closely: bool, name: str) -> None:
        if len(holder) > _LONGEST_LOOSE_CONTAINER and not closely:
            return
        whole = (
            None if isinstance(holder, tuple) or (isinstance(holder, dict) and not closely) else contents(holder, name)
        )
        if closely and whole is not None:
            self._certain.append(whole)
        if not isinstance(holder, dict):
            for place, value in enumerate(holder):
                self._follow(holder, value, closely, f"{name}[{place}]", None if closely else whole)
            return
        if not closely:
            # A step that uses one entry may be looping over all.
            self._own_guards[id(holder)] = [contents(dict.keys(holder), f"the keys of {name}")]
        for key, value in dict.items(holder):
            label = key if isinstance(key, str | int) else type(key).__name__
            inner = name if label in ("_modules", "_parameters", "_buffers") else f"{name}.{label}"
            self._follow(holder, value, closely, inner, None if closely else Guard(holder, key, value, inner))

    def _visit_optimizer(self, optimizer: Optimizer, name: str) -> None:
        """Its step runs live, so only what `zero_grad` clears is fixed by a record."""
        groups = optimizer.param_groups
        self.optimizers.append(optimizer)
        self._visit_live(optimizer, [contents(group, f"the options of {name}") for group in groups], name)
        self._certain += [Guard(optimizer, "param_groups", groups, name), contents(groups, name)]
        for group in groups:
            self._certain.append(Guard(group, "params", group["params"], f"the parameters of {name}"))
            self._follow(optimizer, group["params"], True, f"the parameters of {name}")

    def _visit_live(self, owner: Any, guards: list[Guard], name: str) -> None:
        """`guards` are needed only if the step itself looks at what live calls change."""
        self.important.add(id(owner))
        self._live_guards[id(owner)] = guards
        self._visit_class(owner, type(owner))
        for holder, key, value in attributes_of(owner):
            if key != "param_groups" and not isinstance(value, PLAIN):
                self._follow(owner, value, False, f"{name}.{key}", Guard(holder, key, value, f"{name}.{key}"))

    def _visit_object(self, value: Any, closely: bool, name: str) -> None:
        self._visit_class(value, type(value))
        space = getattr(value, "__dict__", None)
        if isinstance(value, Module):
            self.modules[id(value)] = value
            self._certain.append(Guard(value, "__class__", type(value), f"the class of {name}"))
        if isinstance(space, dict) and (isinstance(value, Module) or "param_groups" in space):
            self.important.add(id(value))
            self._follow(value, space, True, name)
        elif closely and isinstance(space, dict) and type(value).__module__.startswith("rushlight"):
            self._follow(value, space, True, name)
        else:
            # A logger or a trainer that a module refers to changes all the time.
            if closely:
                self.helpers.append((value, name))
            for holder, key, attribute in attributes_of(value):
                self._follow(value, attribute, False, f"{name}.{key}", Guard(holder, key, attribute, f"{name}.{key}"))

    def _visit_class(self, holder: Any, cls: type) -> None:
        for base in cls.__mro__:
            home = str(base.__module__)
            if home.partition(".")[0] in ("rushlight", "builtins"):
                continue
            self._ways[id(base)].append((id(holder), None))
            if base in self.classes:
                continue
            self.classes.add(base)
            for key, member in members_of(base) if is_users(getattr(sys.modules.get(home), "__dict__", {})) else ():
                name = f"{base.__name__}.{key}"
                if isinstance(member, FunctionType):
                    self._ways[id(member)].append((id(base), None))
                    self._visit_function(member)
                elif not (key.startswith("__") or hasattr(member, "__get__")):
                    self._follow(base, member, False, name, Guard(base, key, member, name))

    def _visit_function(self, function: FunctionType) -> None:
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            try:
                value = cell.cell_contents
            except ValueError:  # Not assigned yet.
                continue
            self._follow(function, value, False, name, Guard(cell, "cell_contents", value, name))
        self._follow(function, (function.__defaults__, function.__kwdefaults__), False, function.__name__)
        if not is_users(function.__globals__):
            return
        names, spaces = _names_in(function.__code__), [function.__globals__]
        spaces += [vars(each) for name in names if isinstance(each := function.__globals__.get(name), ModuleType)]
        for space in filter(is_users, spaces):
            for name in names & space.keys():
                self._follow(function, space[name], False, name, Guard(space, name, space[name], name))

    def has_seen(self, value: Any) -> bool:
        return (id(value), False) in self._seen or (id(value), True) in self._seen

    def settings(self) -> list[Any]:
        """The optimizers' options, in a form that compares."""
        options = [item for each in self.optimizers for group in each.param_groups for item in group.items()]
        return [value if isinstance(value, int | float) else id(value) for _, value in options]

    def foreign_randomness(self) -> list[Any]:
        """The states of Python's and NumPy's generators."""
        shared = [sys.modules["numpy.random"]] if "numpy.random" in sys.modules else []
        return [random.getstate(), *map(_state_of, (*shared, *self._foreign_streams))]

    def guards(self, used: Iterable[Any], consulted: Iterable[Any]) -> list[Guard]:
        """For a step that used these tensors and generators, and looked into these optimizers and schedulers."""
        found, reached = list(self._certain), set()
        held = [each for each in self.optimizers if any(map(self.has_seen, each.param_groups))]
        for owner in (*consulted, *held):
            found += self._live_guards.get(id(owner), ())
        pending = [*self.important, *map(id, used)]
        while pending:
            key = pending.pop()
            if key not in reached:
                reached.add(key)
                found += self._own_guards.get(key, ())
                found += [guard for _, guard in self._ways.get(key, ()) if guard is not None]
                pending += [holder for holder, _ in self._ways.get(key, ())]
        return found
