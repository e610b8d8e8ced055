"""Turns Python modules into what `load` would give for them: classes in TorchScript's source, and their instances."""

from __future__ import annotations

import ast
import dis
import enum
import inspect
import math
import re
import typing
from types import FunctionType
from typing import Any

import rushlight as rl
from rushlight import Tensor, nn
from rushlight.jit import _marks
from rushlight.jit._layer_twins import check_twin_suits, twin_of
from rushlight.jit._modules import LoadedModule
from rushlight.jit._objects import ScriptClass, as_number, read, write
from rushlight.jit._operators import FORMERLY
from rushlight.jit._program import Program
from rushlight.jit._spelling import Untranslatable, is_named_tuple, is_plain_name, quoted, spell, type_name, type_of
from rushlight.jit._translation import Translator
from rushlight.jit._writing import VERSION

_BOOKKEEPING = vars(nn.Module()).keys() | {"_is_frozen"}
# Strings are matched too, so that their text is left alone.
_GLOBALS = re.compile(r"""\bCONSTANTS\.c(\d+)|\b(__torch__)\b|"(?:[^"\\]|\\.)*\"""")
_NO_GRAD = """class no_grad:
  before : bool
  def __init__(self) -> NoneType:
    self.before = False
  def __enter__(self) -> NoneType:
    self.before = torch.is_grad_enabled()
    torch.set_grad_enabled(False)
  def __exit__(self, kind: Any, value: Any, traceback: Any) -> NoneType:
    torch.set_grad_enabled(self.before)"""


def _identifier(name: str) -> str:
    return name if is_plain_name(name) else "_" + re.sub(r"\W", "_", name, flags=re.ASCII)


def _original(module: nn.Module) -> type:
    return getattr(type(module), "_original_class", type(module))


def _annotation(module: nn.Module, name: str) -> Any:
    for cls in _original(module).__mro__:
        if name in inspect.get_annotations(cls) and not cls.__module__.startswith("rushlight."):
            holder = type(
                "Holder", (), {"__annotations__": {name: cls.__annotations__[name]}, "__module__": cls.__module__}
            )
            return typing.get_type_hints(holder)[name]
    return None


def _is_assigned(module: nn.Module, name: str) -> bool:
    """Whether a method other than the constructor may set the attribute."""
    members = (vars(cls).items() for cls in _original(module).__mro__ if not cls.__module__.startswith("rushlight."))
    methods = (each for items in members for key, each in items if isinstance(each, FunctionType) and key != "__init__")
    steps = (step for method in methods for step in dis.get_instructions(inspect.unwrap(method)))
    return any(step.opname == "STORE_ATTR" and step.argval == name for step in steps)


class Assembly:
    """Collects the source and the constants of one archive."""

    def __init__(self) -> None:
        self.sources: dict[str, str] = {}
        self.constants: list[Any] = []
        self._names: dict[int, tuple[str, Any]] = {}  # By identity, with the object, so that it is not reused.
        self._methods: dict[nn.Module, dict[Any, str]] = {}
        self._bodies: dict[nn.Module, list[str]] = {}
        self._attributes: dict[nn.Module, dict[str, tuple[str, Any]]] = {}
        self._classes: dict[str, str] = {}  # By their source, so that like layers share one.
        self._class_of: dict[nn.Module, str] = {}
        self._prefixes: dict[Program, str] = {}

    def _define(self, name: str, source: str) -> str:
        if source not in self._classes:
            path = f"__torch__.___torch_mangle_{len(self.sources)}"
            self.sources[path], self._classes[source] = source + "\n", f"{path}.{name}"
        return self._classes[source]

    def name_of(self, value: Any) -> str:
        """The name of a tensor, a function or a class, which the archive then has."""
        if id(value) not in self._names:
            self._names[id(value)] = "", value
            self._names[id(value)] = self._add(value), value
        if not self._names[id(value)][0]:
            raise Untranslatable(f"{value.__name__} calls itself")
        return self._names[id(value)][0]

    def _add(self, value: Any) -> str:
        if isinstance(value, Tensor | complex):
            self.constants.append(value.detach() if isinstance(value, Tensor) else value)
            return f"CONSTANTS.c{len(self.constants) - 1}"
        if value is rl.no_grad:
            return self._define("no_grad", _NO_GRAD)
        name = _identifier(getattr(value, "__name__", ""))
        if is_named_tuple(value):
            hints = typing.get_type_hints(value)
            fields = [f"  {field} : {type_name(hints.get(field, Tensor), self.name_of)}" for field in value._fields]
            return self._define(name, "\n".join([f"class {name}(NamedTuple):", *fields]))
        if not isinstance(value, FunctionType):
            raise Untranslatable(f"it uses a {type(value).__name__} as a value")
        return self._define(name, "\n".join(self._translated(value, name, None)))

    def _translated(self, function: Any, name: str, module: nn.Module | None) -> list[str]:
        if getattr(function, _marks.MARK, None) == "ignore":
            raise Untranslatable(f"{function.__qualname__} is marked with jit.ignore, not jit.unused")
        return Translator(self, function, module).translate(name)

    def method_name(self, module: nn.Module, function: Any, name: str | None = None) -> str:
        """The name under which the class of `module` has `function` as a method."""
        methods = self._methods.setdefault(module, {})
        if function not in methods:
            own = getattr(type(module), "forward", None)
            name = "forward" if function is twin_of(module, own) else name or _identifier(function.__name__)
            is_inherited = name == "forward" and function is not twin_of(module, own)
            while name in methods.values() or is_inherited:
                name, is_inherited = name + "_", False
            methods[function] = name
            self.add_lines(module, self._translated(function, name, module))
        return methods[function]

    def add_lines(self, module: nn.Module, lines: list[str]) -> None:
        self._bodies.setdefault(module, []).extend(lines)

    def is_fixed(self, module: nn.Module, name: str) -> bool:
        """Whether the attribute's value is written into the code."""
        value, is_frozen = getattr(module, name), getattr(module, "_is_frozen", False)
        if name == "training" or isinstance(value, Tensor):
            return is_frozen and name == "training"
        if callable(value) or isinstance(value, enum.Enum) or _original(module).__module__.startswith("rushlight.nn"):
            return True
        annotation = _annotation(module, name)
        if name in getattr(module, "__constants__", ()) or typing.Final in (annotation, typing.get_origin(annotation)):
            return True
        layer = next(cls for cls in type(module).__mro__ if cls.__module__.startswith("rushlight.nn."))
        is_setting = layer is not nn.Module and (name[0] == "_" or name in inspect.signature(layer).parameters)
        return (is_setting or (value is None and annotation is None)) and not _is_assigned(module, name)

    def use_attribute(self, module: nn.Module, name: str) -> None:
        """Declare an attribute in the class of `module`."""
        value = getattr(module, name)
        annotation = _annotation(module, name)
        if annotation not in (None, typing.Final) and not (isinstance(value, Tensor) and annotation is Any):
            kind = type_name(annotation, self.name_of)
        else:
            kind = "Optional[Tensor]" if value is None and _is_assigned(module, name) else type_of(value)
        self._attributes.setdefault(module, {})[name] = kind, float(value) if kind == "float" else as_number(value)

    def script(self, module: nn.Module) -> None:
        """Translate `forward` and the exported methods, with all that they call."""
        if module._forward_hooks or module._forward_pre_hooks:
            raise Untranslatable("it has hooks")
        if "forward" in vars(module):
            raise Untranslatable("its `forward` was replaced on the instance. Define that in a subclass")
        for each in module.modules():
            if isinstance(each, LoadedModule):
                continue
            for name in dir(type(each)):
                method = inspect.getattr_static(type(each), name)
                is_root = each is module and name == "forward" and method is not nn.Module.forward
                if is_root or (isinstance(method, FunctionType) and getattr(method, _marks.MARK, None) == "export"):
                    check_twin_suits(each, method)
                    self.method_name(each, twin_of(each, method), name)
            for name in sorted(vars(each).keys() - _BOOKKEEPING):
                try:
                    value = getattr(each, name)
                    if not self.is_fixed(each, name):
                        self.use_attribute(each, name)
                    elif is_plain_name(name) and (
                        type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value))
                    ):
                        self.add_lines(each, [f"{name} : Final[{type_of(value)}] = {spell(value, repr).strip('()')}"])
                except (Untranslatable, NameError):
                    pass  # As in PyTorch, this is an error only in a method that reads the attribute.

    def _adopt(self, module: LoadedModule) -> str:
        """The class of a module that has code already. All of its archive comes along, under other names."""
        program, cls = module._program, module._script_class
        if any(
            program.version < until and f"torch.{op}(" in text
            for op, (until, _) in FORMERLY.items()
            for text in program.sources.values()
        ):
            raise Untranslatable(
                f"its {module.original_name} is from an archive in which some ops meant something else"
            )
        if program not in self._prefixes:
            prefix = self._prefixes[program] = f"__torch__.part{len(self._prefixes)}"
            first = len(self.constants)

            def renamed(match: re.Match[str]) -> str:
                return f"CONSTANTS.c{first + int(match[1])}" if match[1] else prefix if match[2] else match[0]

            for path, source in program.sources.items():
                self.sources[path.replace("__torch__", prefix, 1)] = _GLOBALS.sub(renamed, source)
            self.constants += program.constants
        values = {name: read(module, name) for name in cls.types}
        for name, value in values.items():
            if cls.stores[name] == "_modules" and isinstance(value, LoadedModule) and value._program is program:
                self._declare(value)
            elif "__torch__" in ast.unparse(cls.types[name]):
                raise Untranslatable(f"'{name}' of a loaded {module.original_name} is an object of that archive's")
        self._attributes[module] = {name: ("", value) for name, value in values.items()}
        return cls.name.replace("__torch__", self._prefixes[program], 1)

    def _declare(self, module: nn.Module) -> str:
        if isinstance(module, LoadedModule) and module not in self._class_of and module not in self._bodies:
            self._class_of[module] = self._adopt(module)
        if module in self._class_of:
            return self._class_of[module]
        for name, value in {"training": module.training, **module._parameters, **module._buffers}.items():
            if value is not None or name not in self._attributes.get(module, ()):
                self._attributes.setdefault(module, {}).setdefault(name, (type_of(value), value))
        attributes = self._attributes[module]
        tensors = [name for name in (*module._parameters, *module._buffers) if attributes[name][1] is not None]
        attributes = {name: attributes[name] for name in (*tensors, *sorted(attributes))}
        attributes |= {
            name: (self._declare(child), child) for name, child in module._modules.items() if child is not None
        }
        self._attributes[module] = attributes
        name = _identifier(getattr(module, "original_name", type(module).__name__))
        lines = [
            f"__{store}__ = [{''.join(f'{quoted(key)}, ' for key in tensors if key in getattr(module, f'_{store}'))}]"
            for store in ("parameters", "buffers")
        ]
        lines += [
            f"{key} : {kind}" if is_plain_name(key) else f"__annotations__[{quoted(key)}] = {kind}"
            for key, (kind, _) in attributes.items()
        ]
        source = "\n  ".join([f"class {name}(Module):", *lines, *self._bodies.get(module, ())])
        self._class_of[module] = self._define(name, source)
        return self._class_of[module]

    def finish(self, root: nn.Module) -> LoadedModule:
        """The counterpart of `root`, which shares its tensors."""
        self._declare(root)
        program = Program(self.sources, tuple(self.constants), VERSION)
        program.place_attributes()
        program.finish_loading()
        program.build()
        made: dict[Any, Any] = {}
        for module, name in self._class_of.items():  # Children come first.
            cls = program.find(name)
            assert isinstance(cls, ScriptClass)
            made[module] = LoadedModule(cls, program)
            made[module]._non_persistent_buffers_set.update(module._non_persistent_buffers_set)
            for key, (_, value) in self._attributes[module].items():
                write(made[module], key, made[value] if isinstance(value, nn.Module) else value)
        return made[root]
