"""A program from the format's JSON. Text in it is only ever looked up in tables, or parsed: none is run."""

from __future__ import annotations

import ast
import json
import math
import operator
import re
from collections import namedtuple
from typing import Any

import rushlight as rl
from rushlight import Tensor, fx, nn
from rushlight._aten.operators import find_packet
from rushlight._base.symbols import SymInt, sym_max, sym_min, sym_not, symbolic
from rushlight.export._module import ProgramModule
from rushlight.export._operators import aten, every_argument
from rushlight.export._pt2.vocabulary import ENUMS, FUNCTIONS, SCHEMA_VERSION, SPECS
from rushlight.export._sizes import described
from rushlight.export.exported_program import CallSpec, ExportedProgram
from rushlight.export.graph_signature import (
    ExportGraphSignature,
    InputKind,
    InputSpec,
    OutputKind,
    OutputSpec,
    argument_for,
)
from rushlight.utils._pytree import SERIALIZED_TYPES, TreeSpec

Json = Any
DEEPEST = 32  # For graphs inside graphs, and nests of inputs and outputs.
_LONGEST_GUARD = 10_000
_TOUCH_FILES = ("from_file", "save")
_PLAIN = {"int": int, "float": float, "string": str, "bool": bool}
_SYMBOL, _INTEGER = r"Symbol\('(?P<name>\w+)'[\w=, ]*\)", r"Integer\((?P<{}>-?\d{{1,18}})\)"
# The sizes of inputs have this form. Any other expression only describes a node, and stands as a symbol of its own.
_LINEAR = re.compile(
    rf"(Add\()?(Mul\({_INTEGER.format('times')}, )?{_SYMBOL}(?(2)\))(?(1), {_INTEGER.format('plus')}\))"
)
_SYNTAX: dict[Any, Any] = {
    **{
        getattr(ast, name): getattr(operator, name.lower())
        for name in ["Add", "Sub", "FloorDiv", "Mod", "Pow", "Eq", "Lt", "Gt"]
    },
    **{ast.Mult: operator.mul, ast.Div: operator.truediv, ast.NotEq: operator.ne, ast.LtE: operator.le},
    **{ast.GtE: operator.ge, ast.And: operator.and_, ast.Or: operator.or_, ast.USub: operator.neg, ast.Not: sym_not},
    **{"max": sym_max, "min": sym_min, "abs": abs, "round": round, "float": rl.sym_float, **FUNCTIONS},
}


class Unreadable(RuntimeError):
    """What the file has is understood, and refused."""


def _only(union: Json) -> tuple[str, Any]:
    ((key, value),) = union.items()
    return key, value


def device_of(device: Json) -> rl.device:
    return rl.device(device["type"], device["index"])


def _operator(target: str) -> Any:
    if target in FUNCTIONS:
        return FUNCTIONS[target]
    *start, namespace, name, overload = ["", "", *target.split(".")]
    packet = find_packet(namespace, name) if start[2:] == ["torch", "ops"] and name not in _TOUCH_FILES else None
    if packet is None or overload not in packet.by_name:
        raise Unreadable(f"its graph calls {target[:100]!r}, which is unknown here. Import the library that defines it")
    return packet.by_name[overload]


def _member_name(path: str) -> str:
    """A path that cannot reach anything that a module has already."""
    parts, plain = path.split("."), nn.Module()
    if hasattr(ProgramModule, parts[0]) or any(
        not part or part.startswith("__") or hasattr(plain, part) for part in parts
    ):
        raise Unreadable(f"{path[:100]!r} cannot be the name of a module's member")
    return path


class Reader:
    def __init__(self, model: Json) -> None:
        self.model, self.symbols = model, dict[str, Any]()

    def number(self, number: Json) -> Any:
        key, value = _only(number)
        if key != "as_expr":
            return _PLAIN[key.removeprefix("as_")](value)
        text, hint = value["expr_str"], self.number(value["hint"]) if value["hint"] else 2
        match = _LINEAR.fullmatch(text) if type(hint) is int and len(text) < 200 else None
        if match is None:
            return self.symbols.setdefault(text, symbolic(f"u{len(self.symbols)}_", hint))
        name, times, plus = match["name"], int(match["times"] or 1), int(match["plus"] or 0)
        bounds = self.model["range_constraints"].get(name, {})
        low, high = int(bounds.get("min_val") or 0), bounds.get("max_val")
        # PyTorch traces as if no size were below 2, and lets such sizes in all the same.
        low = 0 if low <= 2 and "positive" in text else low
        symbol = SymInt(name, (hint - plus) // times, low=low, high=math.inf if high is None else int(high))
        return self.symbols.setdefault(name, symbol) * times + plus

    def description(self, key: str, name: str, graph: Json) -> Any:
        if key != "as_tensor":
            return self.number(graph[f"{key.removeprefix('as_')}_values"][name])
        meta = graph["tensor_values"][name]
        return described(
            [*map(self.number, meta["sizes"])], ENUMS["as_scalar_type"][meta["dtype"]], device_of(meta["device"])
        )

    def graph(self, source: Json, depth: int = 0, names: Any = None) -> fx.GraphModule:
        if depth > DEEPEST:
            raise Unreadable(f"its graphs are nested more than {DEEPEST} deep")
        graph, nodes, subgraphs = fx.Graph(), dict[str, fx.Node](), dict[str, fx.GraphModule]()

        def argument(union: Json) -> Any:
            key, value = _only(union)
            kind = key.removeprefix("as_")
            if kind in ("tensor", "name"):
                return nodes[value["name"] if kind == "tensor" else value]
            if kind in ("sym_int", "sym_float", "sym_bool", "optional_tensor"):
                return argument(value)
            if kind in _PLAIN or kind == "none":
                return _PLAIN[kind](value) if kind in _PLAIN else None
            if kind == "graph":
                subgraphs[name := f"graph_{len(subgraphs)}"] = self.graph(value["graph"], depth + 1)
                return graph.get_attr(name)
            if key in ENUMS or kind in ("device", "complex"):
                return ENUMS[key][value] if key in ENUMS else device_of(value) if kind == "device" else complex(**value)
            if not kind.endswith("s"):
                raise Unreadable(f"its graph has an argument of the kind {key[:50]!r}, which is not supported")
            return [argument({key[:-1]: item}) for item in value]

        def define(node: fx.Node, union: Json) -> None:
            key, value = _only(union)
            if key == "as_tensors":
                return define_each(node, [{"as_tensor": item} for item in value])
            name = value.get("name", value.get("as_name")) if isinstance(value, dict) else None
            node.meta["val"] = argument(union) if name is None else self.description(key, name, source)
            if name is not None:
                nodes[name] = node

        def define_each(node: fx.Node, unions: Json) -> None:
            parts = [graph.call_function(operator.getitem, (node, place)) for place in range(len(unions))]
            for part, union in zip(parts, unions):
                define(part, union)
            node.meta["val"] = [part.meta["val"] for part in parts]

        for place, union in enumerate(source["inputs"]):
            value = _only(union)[1]
            name = value.get("name", value.get("as_name")) if isinstance(value, dict) else None
            node = graph.placeholder(str(name or (names or {}).get(place, "constant")))
            node.target = node.name
            define(node, union)
        for call in source["nodes"]:
            op = _operator(call["target"])
            given = [(each["name"], argument(each["arg"]), each.get("kind")) for each in call["inputs"]]
            if hasattr(op, "_schema"):
                args, kwargs = op._schema.split(
                    [*every_argument(op, (), {name: value for name, value, _ in given}).values()]
                )
            else:
                args, kwargs = tuple(value for _, value, _ in given), {}
            node, outputs = (
                graph.call_function(op, args, kwargs, name=str(call.get("name") or op.__name__)),
                call["outputs"],
            )
            if len(outputs) > 1 or (
                call.get("is_hop_single_tensor_return") is False and "as_tensors" not in (outputs or [{}])[0]
            ):
                define_each(node, outputs)
            elif outputs:
                define(node, outputs[0])
        results = tuple(map(argument, source["outputs"]))
        graph.output(results[0] if source["is_single_tensor_return"] else results)
        return fx.GraphModule(subgraphs, graph)

    def structure(self, spec: Json, depth: int = 0) -> TreeSpec:
        name, context = spec["type"], spec["context"]
        if depth > DEEPEST:
            raise Unreadable(f"its inputs or outputs are nested more than {DEEPEST} deep")
        if name is None:
            return TreeSpec()
        children = [self.structure(child, depth + 1) for child in spec["children_spec"]]
        if name == "collections.namedtuple" or "fields" in spec:
            fields = (
                spec.get("fields") or self.model["graph_module"]["treespec_namedtuple_fields"][context]["field_names"]
            )
            if len(fields) != len(children):
                raise ValueError("a named tuple lacks fields")
            return TreeSpec(SERIALIZED_TYPES.get(context) or namedtuple("Values", fields), None, children)
        cls = SERIALIZED_TYPES.get(name)
        if cls is None or name == "collections.defaultdict":
            raise Unreadable(f"it takes or returns a {name[:100]!r}. Import the library that registers that class")
        return TreeSpec(cls, json.loads(context), children)

    def program(self, state_dict: dict[str, Tensor], constants: dict[str, Tensor], example: Any) -> ExportedProgram:
        if (major := self.model["schema_version"]["major"]) != SCHEMA_VERSION["major"]:
            advice = "Upgrade rushlight" if major > SCHEMA_VERSION["major"] else "Export it again with PyTorch 2.13"
            raise Unreadable(f"its schema has version {major}, and not {SCHEMA_VERSION['major']}. {advice}")
        source = self.model["graph_module"]
        inputs, outputs = (
            [_only(spec) for spec in source["signature"][f"{side}_specs"]] for side in ("input", "output")
        )
        module = self.graph(source["graph"], names={place: spec.get("name") for place, (_, spec) in enumerate(inputs)})
        kinds = {key: (kind, target) for kind, (key, target) in SPECS.items()}
        kinds |= dict.fromkeys(("user_input", "constant_input"), (InputKind.USER_INPUT, "")) | {
            "user_output": (OutputKind.USER_OUTPUT, "")
        }
        if unknown := {key for key, _ in inputs + outputs} - kinds.keys():
            raise Unreadable(f"its signature has a {min(unknown)[:50]!r}, which is not supported")
        signature = ExportGraphSignature(
            [
                InputSpec(kinds[key][0], argument_for(node), spec.get(kinds[key][1]), spec.get("persistent"))
                for node, (key, spec) in zip(module.graph.find_nodes(op="placeholder"), inputs, strict=True)
            ],
            [
                OutputSpec(kinds[key][0], argument_for(node), spec.get(kinds[key][1]))
                for node, (key, spec) in zip(module.graph.output_node().args[0], outputs, strict=True)
            ],
        )
        call = source["module_call_graph"][0]["signature"]
        call_spec = CallSpec(*[self.structure(json.loads(call[key])[1]) for key in ("in_spec", "out_spec")])
        count = call_spec.in_spec.children_specs[0].num_children
        names = [*map(str, call.get("forward_arg_names") or ()), *[f"args_{place}" for place in range(count)]][:count]
        program = ExportedProgram(module, signature, state_dict, constants, call_spec, names, example)
        for spec in signature.input_specs:
            if spec.kind is not InputKind.USER_INPUT:
                program._tensor(_member_name(spec.target))
        args, kwargs = call_spec.in_spec.unflatten(program._user_inputs())
        _add_guards(module, self.model.get("guards_code", ()), dict(zip(names, args)) | kwargs)
        return program


def _add_guards(module: fx.GraphModule, guards: Any, inputs: dict[str, Any]) -> None:
    """PyTorch keeps what it assumed as Python, such as `L['x'].size()[0] % 2 == 0`. Make that nodes."""
    graph = module.graph

    def call(function: Any, *args: Any) -> fx.Node:
        return graph.call_function(function, args)

    def value(tree: Any) -> Any:
        match tree:
            case ast.Constant(constant):
                return constant
            case ast.Name("L"):
                return inputs
            case ast.Subscript(ast.Call(ast.Attribute(tensor, "size" | "stride" as question)), ast.Constant(int(dim))):
                return call(getattr(aten, f"sym_{question}").int, value(tensor), dim)
            case ast.Subscript(nest, ast.Constant(key)):
                return value(nest)[key]
            case ast.Attribute(nest, field) if field in getattr(value(nest), "_fields", ()):
                return getattr(value(nest), field)
            case ast.UnaryOp(op, operand):
                return call(_SYNTAX[type(op)], value(operand))
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) | ast.BoolOp(op, [left, right]):
                return call(_SYNTAX[type(op)], value(left), value(right))
            case ast.BoolOp(op, [left, *rest]):
                return call(_SYNTAX[type(op)], value(left), value(ast.BoolOp(op, rest)))
            case ast.Call(function, args) if "higher_order" not in (name := ast.unparse(function)) and name in _SYNTAX:
                return call(_SYNTAX[name], *map(value, args))
        raise Unreadable(f"it assumes {ast.unparse(tree)[:100]!r} of its inputs, which cannot be checked here")

    with graph.inserting_before(next(node for node in graph.nodes if node.op != "placeholder")):
        for guard in guards:
            if len(guard) > _LONGEST_GUARD:
                raise Unreadable(f"one of its guards is longer than {_LONGEST_GUARD} letters")
            call(aten._assert_scalar.default, value(ast.parse(guard, mode="eval").body), f"Guard failed: {guard}")
    module.recompile()
