"""Records one call through `export`'s tracer, and writes the graph as TorchScript's source."""

from __future__ import annotations

import functools
import math
import operator
from typing import Any

from rushlight import fx, nn
from rushlight._aten.operators import OpOverload
from rushlight.export._capture import EVERY_SIZE, argument_names, capture, parameter_names
from rushlight.export._control import ControlTracer
from rushlight.fx._codegen import BINARY, COMPARISONS
from rushlight.jit._assembly import Assembly
from rushlight.jit._modules import LoadedModule, scripted_copy
from rushlight.jit._spelling import (
    Code,
    Untranslatable,
    is_plain_name,
    member_of,
    quoted,
    spell,
    type_of,
    variable_name,
)

_ON_SIZES: dict[Any, str] = {
    **{getattr(operator, name): f"{{}} {symbol} {{}}" for name, symbol in (BINARY | COMPARISONS).items()},
    operator.neg: "-{}", operator.getitem: "{}[{}]", operator.not_: "not {}",
    math.floor: "torch.floor(float({}))", math.ceil: "torch.ceil(float({}))", math.trunc: "int({})",
}  # fmt: skip
_BY_NAME = {"sym_max": "max({}, {})", "sym_min": "min({}, {})", "sym_float": "float({})", "sym_not": "not {}"}
_RENAMED = {"sym_size": "size", "sym_numel": "numel", "sym_stride": "stride", "lift_fresh_copy": "clone"}


def _leaves_of(name: str, value: Any) -> list[str]:
    """An expression for each leaf of an argument."""
    if isinstance(value, dict):
        return [leaf for key, item in value.items() for leaf in _leaves_of(f"{name}[{spell(key, repr)}]", item)]
    if isinstance(value, tuple | list):
        return [leaf for place, item in enumerate(value) for leaf in _leaves_of(f"{name}[{place}]", item)]
    return [name]


class _Method:
    """Writes one traced method of `root`."""

    def __init__(self, assembly: Assembly, root: nn.Module, traced: fx.GraphModule) -> None:
        self.assembly, self.traced = assembly, traced
        self.members = {
            id(tensor): functools.reduce(member_of, path.split("."), "self")
            for path, tensor in (*root.named_parameters(), *root.named_buffers())
        }

    def text(self, value: Any) -> str:
        return spell(value, self.assembly.name_of)

    def argument(self, wanted: Any, value: Any) -> str:
        if wanted.element == "float" and value is not None and not wanted.is_list:
            return self.text(float(value)) if isinstance(value, int | float) else f"float({self.text(value)})"
        if wanted.is_list and isinstance(value, list) and (not value or "?[" in wanted.type):
            item = {"Tensor": "Tensor", "float": "float", "bool": "bool"}.get(wanted.element, "int")
            return f"annotate(List[{f'Optional[{item}]' if '?[' in wanted.type else item}], {self.text(value)})"
        return self.text(value)

    def call(self, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
        if template := _ON_SIZES.get(target) or _BY_NAME.get(getattr(target, "__name__", "")):
            return template.format(*map(self.text, args))
        if not isinstance(target, OpOverload):
            raise Untranslatable(f"it calls {getattr(target, '__name__', target)}")
        schema, name = target._schema, _RENAMED.get(target._opname, target._opname)
        by_name = {each.name: each for each in schema.arguments}
        parts = [self.argument(each, value) for each, value in zip(schema.arguments, args)]
        parts += [f"{key}={self.argument(by_name[key], value)}" for key, value in kwargs.items()]
        return f"{'torch' if target.namespace == 'aten' else f'ops.{target.namespace}'}.{name}({', '.join(parts)})"

    def lines(self, name: str, inputs: dict[str, Any], out_spec: Any) -> list[str]:
        parameters = "".join(f", {key}: {type_of(value)}" for key, value in inputs.items())
        leaves = iter([leaf for key, value in inputs.items() for leaf in _leaves_of(key, value)])
        lines, values = [f"def {name}(self{parameters}):"], dict[fx.Node, Code]()
        for place, node in enumerate(self.traced.graph.nodes):
            args, kwargs = fx.map_arg((node.args, node.kwargs), values.__getitem__)
            if node.op == "placeholder":
                values[node] = Code(next(leaves))
            elif node.op == "output":
                lines.append(f"  return {self.text(out_spec.unflatten(args[0]))}")
            elif getattr(node.target, "_opname", "") == "_assert_scalar":
                # PyTorch's traces check nothing, and programs rely on that where the branch only refreshes a cache.
                lines += [f"  if not {self.text(args[0])}:", f"    torch.warn({quoted(args[1])})"]
            else:
                if node.op == "get_attr":
                    tensor = functools.reduce(getattr, node.target.split("."), self.traced)
                    text = self.members.get(id(tensor)) or self.assembly.name_of(tensor)
                else:
                    text = self.call(node.target, args, kwargs)
                values[node] = Code(f"_{place}")
                lines.append(f"  _{place} = {text}")
        return lines


def _snapshot(root: nn.Module, function: Any) -> Any:
    if function is root:
        return scripted_copy(root, {})
    is_method = getattr(function, "__self__", None) is root
    return getattr(scripted_copy(root, {}), function.__name__) if is_method else function


def trace_methods(root: nn.Module, calls: dict[str, tuple[Any, tuple[Any, ...], dict[str, Any]]]) -> LoadedModule:
    """A module with the tensors of `root`, and a method for each `(callable, args, kwargs)` in `calls`."""
    assembly, originals = Assembly(), {}
    for name, (function, args, kwargs) in calls.items():
        if not is_plain_name(name):
            raise RuntimeError(f"jit.trace: {name!r} cannot be the name of a method. Rename it.")
        order = argument_names(function, len(args))
        order += [each for each in parameter_names(function) if each not in order]
        kwargs = dict(sorted(kwargs.items(), key=lambda item: order.index(item[0]) if item[0] in order else len(order)))
        program = capture(function, args, kwargs, EVERY_SIZE, "jit", tracer := ControlTracer("jit", lenient=True))
        if tracer.has_lost_gradients:
            originals[name] = _snapshot(root, function)
        inputs = {variable_name(key): value for key, value in (*zip(order, args), *kwargs.items())}
        assembly.add_lines(
            root, _Method(assembly, root, program.module()).lines(name, inputs, program.call_spec.out_spec)
        )
    traced = assembly.finish(root)
    traced._for_gradients.update(originals)
    return traced
