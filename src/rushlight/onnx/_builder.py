"""Writes a program's graph as ONNX's, node by node. What depends only on weights is computed here instead."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import onnx
from onnx import helper, numpy_helper

import rushlight as rl
from rushlight import Tensor, fx
from rushlight._base.symbols import Symbolic, hint_of
from rushlight._base.trees import leaves, map_leaves, map_only
from rushlight.export._operators import every_argument, has_tag, map_plainly

_SMALL = 1024  # A computed constant may have this many elements more than its operands.


class OnnxExporterError(RuntimeError):
    """A model cannot be written as ONNX."""

    __module__ = "rushlight.onnx"


def element_type(dtype: rl.dtype) -> int:
    if dtype.is_complex:
        raise OnnxExporterError("onnx.export: the model makes a complex tensor, which ONNX cannot compute with.")
    return helper.np_dtype_to_tensor_dtype(dtype.numpy)


class Ref:
    """A value in the ONNX graph. One that is known has its `data`, and is written only if something reads it."""

    def __init__(self, name: str, description: Any = None, data: Any = None) -> None:
        self.name, self.data = name, data
        self.description: Any = data if description is None else description

    @property
    def dtype(self) -> Any:
        if isinstance(self.description, Tensor) or self.description is None:
            return getattr(self.description, "dtype", None)
        return {bool: rl.bool, int: rl.int64, float: rl.float64}[type(hint_of(self.description))]

    @property
    def shape(self) -> Any:
        return getattr(self.description, "shape", ())

    @property
    def ndim(self) -> int:
        return len(self.shape)


class Builder:
    """`builder.Add(a, b)` adds a node. A keyword is an attribute or an input, whichever the opset makes it."""

    def __init__(self, opset: int, translation_of: Callable[[Any], Callable[..., Any]], folds: bool) -> None:
        self.opset, self.translation_of, self.folds = opset, translation_of, folds
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: dict[str, Tensor] = {}
        self.taken: set[str] = set()
        self.node: Any = None
        self._constants: dict[Any, Ref] = {}
        self._numbers = itertools.count()

    def new_name(self, stem: str) -> str:
        name = stem
        while name in self.taken:
            name = f"{stem}_{next(self._numbers)}"
        self.taken.add(name)
        return name

    def name_of(self, value: Ref | None) -> str:
        if value is not None and value.data is not None:
            self.initializers[value.name] = value.data
        return "" if value is None else value.name

    def __getattr__(self, op: str) -> Callable[..., Any]:
        def add(*inputs: Any, outputs: int = 1, **options: Any) -> Any:
            if not onnx.defs.has(op, self.opset):
                raise OnnxExporterError(
                    f"onnx.export: {self.node.target} needs {op}, which opset {self.opset} lacks. Raise opset_version."
                )
            schema, given = onnx.defs.get_schema(op, self.opset), dict(enumerate(inputs))
            attributes = {name: value for name, value in options.items() if name in schema.attributes}
            for name in options.keys() - attributes.keys():
                places = [place for place, each in enumerate(schema.inputs) if each.name == name]
                if places:
                    given[places[0]] = self.ints(options[name]) if isinstance(options[name], list) else options[name]
                elif options[name] is not None:
                    raise OnnxExporterError(
                        f"onnx.export: {self.node.target} needs {op} with `{name}`, "
                        f"which opset {self.opset} lacks. Raise opset_version."
                    )
            if any(isinstance(each, Ref) for each in leaves(attributes)):
                raise OnnxExporterError(
                    f"onnx.export: the options of {self.node.target} depend on a size that varies, "
                    f"but ONNX's {op} takes constants. Fix that size."
                )
            made = [Ref(self.new_name(self.node.name)) for _ in range(outputs)]
            # ONNX Runtime crashes on some nodes that end with an absent input.
            last = max([place for place, each in given.items() if each is not None], default=-1)
            names = [self.name_of(given.get(place)) for place in range(last + 1)]
            self.nodes.append(
                helper.make_node(op, names, [each.name for each in made], f"node_{made[0].name}", **attributes)
            )
            return made[0] if outputs == 1 else made

        return add

    @property
    def result(self) -> Ref:
        """Describes the first result of the node at hand."""
        return Ref("", leaves(self.node.meta["val"])[0])

    def is_read(self, place: int) -> bool:
        return any(user.target is not operator.getitem or user.args[1] == place for user in self.node.users)

    def tensor(self, value: Any, dtype: rl.dtype) -> Ref:
        """A value, a number or a list of numbers, in this dtype."""
        if isinstance(value, Ref):
            if value.dtype is dtype:
                return value
            if value.data is not None and self.folds:
                return Ref(self.new_name(value.name), data=value.data.to(dtype))
            return self.Cast(value, to=element_type(dtype))
        if (key := (repr(value), dtype)) not in self._constants:
            exact = rl.tensor(value, dtype=rl.float64 if isinstance(value, float) else None)
            self._constants[key] = Ref(self.new_name("constant"), data=exact.to(dtype))
        return self._constants[key]

    def ints(self, values: Sequence[Any]) -> Ref:
        if not any(isinstance(value, Ref) for value in values):
            return self.tensor(list(values), rl.int64)
        parts = [self.Reshape(each, self.ints([1])) if isinstance(each, Ref) else self.ints([each]) for each in values]
        return self.Concat(*parts, axis=0) if len(parts) > 1 else parts[0]

    def run(self, module: fx.GraphModule, inputs: Sequence[Any]) -> Any:
        """Add the nodes of a graph, and return its outputs."""
        values, outer = dict(zip(module.graph.find_nodes(op="placeholder"), inputs, strict=True)), self.node
        # ONNX has no checks, so they go, and with them all that only they read.
        needed = {module.graph.output_node()}
        for node in reversed(module.graph.nodes):
            needed.update(node.all_input_nodes if node in needed else ())
        for node in filter(needed.__contains__, module.graph.nodes):
            self.node = node
            args, kwargs = map_plainly(
                lambda each: values[each] if isinstance(each, fx.Node) else each, (node.args, node.kwargs)
            )
            if node.op == "get_attr":
                values[node] = getattr(module, node.target)
            elif node.op == "call_function":
                values[node] = self._call(node, args, kwargs)
        self.node = outer or self.node
        return args[0]

    def _call(self, node: fx.Node, args: Any, kwargs: dict[str, Any]) -> Any:
        if node.target is operator.getitem:
            return args[0][args[1]]
        description, operands = node.meta.get("val"), [each for each in leaves((args, kwargs)) if isinstance(each, Ref)]
        is_known = self.folds and all(each.data is not None for each in operands) and hasattr(node.target, "_schema")
        sizes: list[Any] = [each.numel() if isinstance(each, Tensor) else None for each in leaves(description)]
        if (
            is_known
            and all(type(size) is int for size in sizes)
            and not has_tag(node.target, "nondeterministic_seeded")
        ):
            if sum(sizes) <= _SMALL + sum(each.description.numel() for each in operands):
                args, kwargs = map_only(Ref, lambda each: each.data, (args, kwargs))
                return map_leaves(lambda data: Ref(self.new_name(node.name), data=data), node.target(*args, **kwargs))
        made = self.translation_of(node.target)(self, *(every_argument(node.target, args, kwargs).values() or args))
        if isinstance(made, list | tuple):
            return [each and Ref(each.name, one, each.data) for each, one in zip(made, node.meta["val"])]
        return made and Ref(made.name, description, made.data)

    def subgraph(self, inputs: Sequence[Ref], body: Callable[[], Sequence[Ref]]) -> onnx.GraphProto:
        outer, self.nodes = self.nodes, []
        outputs = [Ref(self.Identity(each).name, each.description) for each in body()]
        nodes, self.nodes = self.nodes, outer
        taken, given = ([value_info(each.name, each, lambda size: None) for each in side] for side in (inputs, outputs))
        return helper.make_graph(nodes, self.new_name("graph"), taken, given)

    def tensor_protos(self) -> Any:
        for name, tensor in self.initializers.items():
            yield numpy_helper.from_array(tensor.detach().cpu().contiguous()._array, name)


def value_info(name: str, value: Ref, label: Callable[[Symbolic], Any]) -> onnx.ValueInfoProto:
    shape = [label(size) if isinstance(size, Symbolic) else size for size in value.shape]
    return helper.make_tensor_value_info(name, element_type(value.dtype), shape)
