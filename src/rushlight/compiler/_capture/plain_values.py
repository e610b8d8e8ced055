"""Plain Python values that a record must not outlive.

Most such values are fixed when a step is recorded. Three kinds are guarded, since its code shows that they matter:
the attributes that it names of an argument or of a module's helper, such as a configuration; a None, where a tensor or
a module may come later; and a counter that the step both advances and consults, as in `if calls % 4 == 0`.
"""

from __future__ import annotations

import dis
import inspect
from collections import defaultdict, deque
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from rushlight._base.callers import PACKAGE_FOLDER
from rushlight._core.tensor import Tensor
from rushlight.compiler._capture.guards import PLAIN, Guard, attributes_of, contents, has_changed, members_of
from rushlight.compiler._capture.survey import Survey
from rushlight.nn.modules.module import Module
from rushlight.optim.lr_scheduler import LRScheduler
from rushlight.optim.optimizer import Optimizer

_LONGEST_CONTAINER, _DEEPEST = 100, 4
_FOLLOWED_OTHERWISE = (*PLAIN, Tensor, Module, Optimizer, LRScheduler, ModuleType, FunctionType, type)


def _runs_unnamed(method: str) -> bool:
    return method == "forward" or (method.startswith("__") and method not in ("__init__", "__repr__", "__setstate__"))


class PlainValues:
    """Made before the step runs."""

    def __init__(self, survey: Survey) -> None:
        self._code: set[CodeType] = set()
        self._names: set[str] = set()
        self._read_code(survey)
        self._variables = survey.variables
        self._settings: list[Guard] = []
        self._seen: set[int] = set()
        for value, name in survey.helpers:
            self._visit(value, name, 0)
        for cls in {type(module) for module in survey.modules.values()}:
            self._visit_class(cls)

    def _read_code(self, survey: Survey) -> None:
        """Find the code that the step may run. A method counts once some such code names it."""
        methods: dict[str, list[CodeType]] = defaultdict(list)
        for cls in survey.classes:
            for name, member in members_of(cls):
                if isinstance(member, FunctionType):
                    methods[name] += {member.__code__, getattr(inspect.unwrap(member), "__code__", member.__code__)}
        pending = [*survey.code, *(code for name in filter(_runs_unnamed, methods) for code in methods[name])]
        while pending:
            code = pending.pop()
            if code in self._code or code.co_filename.startswith(PACKAGE_FOLDER):
                continue
            self._code.add(code)
            new = {
                *code.co_names,
                *code.co_freevars,
                *(each for each in code.co_consts if type(each) is str),
            } - self._names
            self._names |= new
            pending += [each for each in code.co_consts if type(each) is CodeType]
            pending += [method for name in new for method in methods.get(name, ())]

    def _visit(self, value: Any, name: str, depth: int) -> None:
        if isinstance(value, _FOLLOWED_OTHERWISE) or id(value) in self._seen or depth > _DEEPEST:
            return
        self._seen.add(id(value))
        if not isinstance(value, dict | list | tuple | set | deque):
            self._visit_class(type(value))
            for holder, key, attribute in attributes_of(value):
                if key in self._names:
                    self._settings.append(Guard(holder, key, attribute, f"{name}.{key}"))
                    self._visit(attribute, f"{name}.{key}", depth + 1)
        elif len(value) <= _LONGEST_CONTAINER:
            self._settings.append(contents(value, name))
            for item in value.values() if isinstance(value, dict) else value:
                self._visit(item, name, depth + 1)

    def _visit_class(self, cls: type) -> None:
        for base in cls.__mro__:
            if id(base) not in self._seen and not base.__module__.startswith(("rushlight.", "builtins")):
                self._seen.add(id(base))
                for key, member in vars(base).items():
                    is_stable = isinstance(member, FunctionType) or not hasattr(member, "__get__")
                    if is_stable and (key in self._names or key == "forward"):
                        self._settings.append(Guard(base, key, member, f"{base.__name__}.{key}"))

    def _is_consulted(self, name: str) -> bool:
        """Whether a line reads `name` without being its update."""
        for code in self._code:
            if name in code.co_names or name in code.co_freevars or name in code.co_consts:
                reads, updates = set(), set()
                for each in dis.get_instructions(code):
                    line, is_it = each.positions and each.positions.lineno, each.argval == name
                    if each.opname == "STORE_SUBSCR" or (is_it and each.opname.startswith("STORE_")):
                        updates.add(line)
                    elif is_it and each.opname in ("LOAD_ATTR", "LOAD_CONST", "LOAD_DEREF", "LOAD_GLOBAL"):
                        reads.add(line)
                if reads - updates:
                    return True
        return False

    def guards(self) -> Iterator[Guard]:
        """Call after the step. What it changed itself is a side effect, unless that is a counter that it consults."""
        yield from (guard for guard in self._settings if not has_changed(guard))
        for name, guard in self._variables:
            if name in self._names and (self._is_consulted(name) if has_changed(guard) else guard.value is None):
                yield guard
