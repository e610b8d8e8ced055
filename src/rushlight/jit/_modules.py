"""The modules and functions that `script`, `trace` and `load` return."""

from __future__ import annotations

import ast
import copy
import functools
import io
import sys
from collections.abc import Callable
from typing import Any, Self

from rushlight import Tensor, compiler, fx, is_grad_enabled, nn
from rushlight._base.lazy import known_as_in, load
from rushlight.jit._objects import Function, ScriptClass, as_number, read, write


class _Saves:
    def save(self, f: Any, _extra_files: dict[str, Any] | None = None) -> None:
        """Write a TorchScript archive, as `jit.save` does."""
        load("rushlight.jit").save(self, f, _extra_files)

    def save_to_buffer(self, _extra_files: dict[str, Any] | None = None) -> bytes:
        """Return the bytes that `save` would write."""
        self.save(file := io.BytesIO(), _extra_files)
        return file.getvalue()

    @property
    def code(self) -> str:
        """The TorchScript source of `forward`."""
        loaded = (
            self if isinstance(self, LoadedModule) else load("rushlight.jit").load(io.BytesIO(self.save_to_buffer()))
        )
        return ast.unparse(loaded._script_class.methods["forward"].definition) + "\n"


@known_as_in("jit")
class ScriptModule(_Saves, nn.Module):
    """A module that `save` can write as TorchScript. The methods of a subclass run as the Python that they are."""

    _is_frozen = False

    def train(self, mode: bool = True) -> Self:
        return self if self._is_frozen else super().train(mode)


@known_as_in("jit")
class RecursiveScriptModule(ScriptModule):
    """A scripted or loaded module."""

    _original_class: type

    @property
    def original_name(self) -> str:
        """The name of the class that it was made from."""
        return self._original_class.__name__

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _empty_scripted, (self._original_class,), self.__getstate__()


def _empty_scripted(original: type) -> Any:
    """An instance of a class that is both `original` and a script module."""
    if "_scripted_class" not in vars(original):
        members = {"_original_class": original, "__module__": original.__module__}
        cls = type(original)(original.__name__, (original, RecursiveScriptModule), members)
        original._scripted_class = cls  # type: ignore[attr-defined]
    cls = original._scripted_class  # type: ignore[attr-defined]
    return cls.__new__(cls) if issubclass(cls, fx.GraphModule) else object.__new__(cls)


def scripted_copy(module: nn.Module, copies: dict[int, Any]) -> Any:
    """A tree of modules of its own, over the same parameters and buffers."""
    if isinstance(module, ScriptModule) or module is None:
        return module
    if id(module) not in copies:
        if hasattr(module, "__prepare_scriptable__"):
            source = module.__prepare_scriptable__()
        else:
            source = module._orig_mod if isinstance(module, compiler.OptimizedModule) else module
        made = copies[id(module)] = _empty_scripted(vars(type(source)).get("_shared_class", type(source)))
        is_container = (dict, list, set)
        vars(made).update(
            {name: copy.copy(v) if isinstance(v, is_container) else v for name, v in vars(source).items()}
        )
        made._modules.update({name: scripted_copy(child, copies) for name, child in source._modules.items()})
        if isinstance(made, fx.GraphModule):
            made.graph = copy.deepcopy(source.graph)
    return copies[id(module)]


@known_as_in("jit")
class ScriptFunction(_Saves):
    """A scripted or traced function."""

    def __init__(self, function: Callable[..., Any], name: str | None = None) -> None:
        if name is None:
            functools.update_wrapper(self, function)
        self._function = function
        self.name = self.__name__ = name or function.__name__

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else functools.partial(self, instance)

    def __reduce__(self) -> Any:
        name = getattr(self, "__qualname__", "")
        is_global = getattr(sys.modules.get(self.__module__), name, None) is self
        return name if is_global else (ScriptFunction, (self._function, self.name))


def _checked(function: Function, args: tuple[Any, ...]) -> list[Any]:
    """Python's arguments, as the types that `function` declares."""
    arguments, checked = function.definition.args, list(args)
    for place, (value, argument) in enumerate(zip(args, arguments.args + arguments.kwonlyargs)):
        wanted = getattr(argument.annotation, "id", None)
        if isinstance(value, Tensor) and wanted in ("Tensor", None):
            continue
        value = checked[place] = as_number(value)
        if wanted in ("int", "float", "bool") and (isinstance(value, Tensor) or hasattr(value, "__array__")):
            value = value.item()
        if wanted in _ACCEPTED:
            if not isinstance(value, _ACCEPTED[wanted]):
                raise RuntimeError(
                    f"{function.definition.name}() Expected a value of type '{wanted}' for argument '{argument.arg}' "
                    f"but instead found type '{type(value).__name__}'."
                )
            checked[place] = float(value) if wanted == "float" else value
        elif isinstance(value, tuple) and getattr(getattr(argument.annotation, "value", None), "id", "") == "List":
            checked[place] = list(value)
    return checked


_ACCEPTED: dict[Any, Any] = {"Tensor": Tensor, "int": int, "float": (int, float), "bool": int, "str": str}


class LoadedModule(RecursiveScriptModule):
    """A module whose methods are an archive's. Those called from Python run under `compile`."""

    _script_class: ScriptClass
    _attributes: dict[str, Any]
    # The Python of the traced methods that apply an `autograd.Function`, whose `backward` no graph holds.
    _for_gradients: dict[str, Callable[..., Any]]

    def __init__(self, cls: ScriptClass, program: Any) -> None:
        super().__init__()
        vars(self).update(_script_class=cls, _program=program, _attributes={}, _compiled={}, _for_gradients={})

    @property
    def original_name(self) -> str:
        return self._script_class.definition.name

    def _get_name(self) -> str:
        return "RecursiveScriptModule"

    def extra_repr(self) -> str:
        return f"original_name={self.original_name}"

    def _run(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        function = self._script_class.methods.get(name)
        if function is None:
            raise NotImplementedError(f"{self.original_name} was saved without a method '{name}'.")
        if name in self._for_gradients and is_grad_enabled():
            return self._for_gradients[name](*args, **kwargs)
        if name not in self._compiled:
            wanted = [getattr(each.annotation, "id", None) for each in function.definition.args.args[1:]]
            self._compiled[name] = (
                compiler.capture(function.run),
                [Tensor if each == "Tensor" else None for each in wanted],
            )
        run, plain_types = self._compiled[name]
        if not kwargs and [*map(type, args)] == plain_types and len(function.names) == len(args) + 1:
            return run(self, *args)
        return run(*_checked(function, function.bind((self, *args), kwargs)))

    def forward(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._run("forward", *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        cls = vars(self).get("_script_class")
        if cls is None or (name.startswith("__") and name.endswith("__")):
            return super().__getattr__(name)
        if name in cls.methods:
            return functools.partial(self._run, name)
        return read(self, name) if name in cls.stores or name in cls.constants else super().__getattr__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        cls = vars(self).get("_script_class")
        if cls is not None and name in cls.constants:
            raise RuntimeError(f"Cannot re-assign '{name}': it is a constant of the saved code. Save the model again.")
        if cls is not None and cls.stores.get(name) == "_attributes":
            write(self, name, as_number(value))
        else:
            super().__setattr__(name, value)

    def __deepcopy__(self, memo: dict[int, Any]) -> LoadedModule:
        made = memo[id(self)] = object.__new__(type(self))
        vars(made).update(copy.deepcopy({**vars(self), "_compiled": {}}, memo))
        return made

    def __copy__(self) -> LoadedModule:
        made = object.__new__(type(self))
        vars(made).update(vars(self))
        return made

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _from_bytes, (self.save_to_buffer(),)


def _from_bytes(archive: bytes) -> Any:
    return load("rushlight.jit").load(io.BytesIO(archive))
