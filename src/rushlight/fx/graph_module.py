"""`GraphModule`: a module whose `forward` is written from a graph."""

from __future__ import annotations

import copy
import hashlib
import linecache
from collections.abc import Mapping
from typing import Any

from rushlight import Tensor, nn
from rushlight.fx.graph import Graph, PythonCode

__all__ = ["GraphModule"]

_USER_PRESERVED_ATTRIBUTES_KEY = "_user_preserved_attributes"


class _CodeOnlyModule(nn.Module):
    """A module with the given `__dict__`, from which subclasses of `GraphModule` copy themselves."""

    def __init__(self, body: dict[str, Any]) -> None:
        super().__init__()
        self.__dict__ = body


def _assign_attr(from_obj: Any, to_module: nn.Module, target: str, persistent: bool = True) -> None:
    *path, name = target.split(".")
    for step in path:
        if getattr(to_module, step, None) is None:
            setattr(to_module, step, nn.Module())
        to_module = getattr(to_module, step)
    if isinstance(from_obj, Tensor) and not isinstance(from_obj, nn.Parameter) and not hasattr(to_module, name):
        to_module.register_buffer(name, from_obj, persistent)
    elif getattr(to_module, name, None) is not from_obj or from_obj is None:
        setattr(to_module, name, from_obj)


def _copy_attr(from_module: nn.Module, to_module: nn.Module, target: str) -> None:
    """Give `to_module` the member at the dotted path `target`, under empty modules where the path is new."""
    *path, name = target.split(".")
    for step in path:
        from_module = getattr(from_module, step)
    persistent = name not in getattr(from_module, "_non_persistent_buffers_set", ())
    _assign_attr(getattr(from_module, name), to_module, target, persistent)


def _rebuild(cls: type[GraphModule], name: str, state: dict[str, Any]) -> GraphModule:
    module = cls.__new__(cls)
    type(module).__name__ = name
    module.__setstate__(state)
    return module


class GraphModule(nn.Module):
    """Runs `graph`, with those members of `root` that it names. After changing the graph, call `recompile`.

    Args:
        root: A module, or a dict from dotted paths to members. They are shared, not copied.
    """

    _graph: Graph
    _code: str

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        # `forward` is a method, so each instance needs a class of its own.
        cls = vars(cls).get("_shared_class", cls)
        return super().__new__(type(cls.__name__, (cls,), {"_shared_class": cls, "__module__": cls.__module__}))

    def __init__(self, root: nn.Module | Mapping[str, Any], graph: Graph, class_name: str = "GraphModule") -> None:
        super().__init__()
        type(self).__name__ = class_name
        targets = [node.target for node in graph.nodes if node.op in ("get_attr", "call_module")]
        if isinstance(root, nn.Module):
            self.training = root.training
            for target in targets:
                _copy_attr(root, self, target)
        elif isinstance(root, Mapping):
            for target in sorted(targets, key=lambda path: path.count(".")):
                if target not in root:
                    raise RuntimeError(f"GraphModule: the graph names '{target}', which root lacks. Add it to root.")
                _assign_attr(root[target], self, target)
        else:
            raise RuntimeError(f"GraphModule: root must be a Module or a dict, not {type(root).__name__}.")
        self.graph = graph
        self.meta: dict[str, Any] = {}

    @property
    def graph(self) -> Graph:
        """The graph that `forward` was written from. After changing it, call `recompile`."""
        return self._graph

    @graph.setter
    def graph(self, g: Graph) -> None:
        self._graph, g.owning_module = g, self
        self.recompile()

    @property
    def code(self) -> str:
        """The source of `forward`."""
        return self._code

    def recompile(self) -> PythonCode:
        """Write `forward` from the graph as it is now."""
        code = self._graph.python_code()
        self._code = code.src
        # Tracebacks and `inspect` find the lines under this name.
        filename = f"<fx {hashlib.sha1(code.src.encode()).hexdigest()[:12]}>"
        linecache.cache[filename] = len(code.src), None, code.src.splitlines(keepends=True), filename
        scope = {"__name__": __name__, **code.globals}
        exec(compile(code.src, filename, "exec", dont_inherit=True), scope)
        type(self).forward = scope["forward"]
        return code

    def add_submodule(self, target: str, m: nn.Module) -> bool:
        """Put `m` at a dotted path. Return False if something other than a module is in the way."""
        found: Any = self
        for step in target.split(".")[:-1]:
            found = getattr(found, step, None)
            if not isinstance(found, nn.Module | None):
                return False
        _assign_attr(m, self, target)
        return True

    def delete_submodule(self, target: str) -> bool:
        """Remove the module at a dotted path. Return whether there was one."""
        path, _, name = target.rpartition(".")
        try:
            self.get_submodule(target)
        except AttributeError:
            return False
        delattr(self.get_submodule(path), name)
        return True

    def delete_all_unused_submodules(self) -> None:
        """Remove the modules that the graph does not reach."""
        used = [f"{node.target}." for node in self.graph.nodes if node.op in ("get_attr", "call_module")]
        for path, _ in list(self.named_modules(remove_duplicate=False))[1:]:
            if not any(target.startswith(f"{path}.") or path.startswith(target) for target in used):
                self.delete_submodule(path)

    def print_readable(self, print_output: bool = True, **formatting: Any) -> str:
        """Return the source as a class, and print it. Options of `formatting` change nothing."""
        body = "".join(f"    {line}\n" for line in self._code.splitlines())
        text = f"class {type(self).__name__}(torch.nn.Module):\n{body}"
        if print_output:
            print(text)
        return text

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (vars(type(self))["_shared_class"], type(self).__name__, self.__getstate__())

    def __deepcopy__(self, memo: dict[int, Any]) -> GraphModule:
        made = memo[id(self)] = type(self).__new__(type(self))
        type(made).__name__ = type(self).__name__
        made.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        return made

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.graph = self._graph

    def __copy__(self) -> GraphModule:
        made = GraphModule(self, copy.deepcopy(self.graph), type(self).__name__)
        made.meta = self.meta
        return made

    def __str__(self) -> str:
        return f"{self!r}\n\n{self._code}"
