"""A program's graph and signature as the format's JSON."""

from __future__ import annotations

import json
import math
import operator
from collections.abc import Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor, fx
from rushlight._base.symbols import Symbolic, SymInt, hint_of, sym_max, sym_min
from rushlight.export._operators import every_argument
from rushlight.export._pt2.vocabulary import FUNCTION_NAMES, NUMBERS, SCHEMA_VERSION, SPECS
from rushlight.export.exported_program import ExportedProgram
from rushlight.export.graph_signature import ConstantArgument
from rushlight.utils._pytree import SERIALIZED_TYPES, TreeSpec

Json = dict[str, Any]
_SYMPY: dict[Any, str] = {
    operator.add: "Add", operator.mul: "Mul", operator.floordiv: "FloorDiv", operator.mod: "PythonMod",
    sym_max: "Max", sym_min: "Min",
}  # fmt: skip
_KINDS = {bool: "bool", int: "int", float: "float", str: "string"}
_ELEMENTS = {"SymInt": "int", "str": "string", "Tensor": "tensor", "Scalar": "int"}


def _device(device: rl.device) -> Json:
    return {"type": device.type, "index": device.index}


def tensor_meta(tensor: Tensor, size: Any = lambda size: {"as_int": size}) -> Json:
    """It describes the tensor as if it were contiguous."""
    shape = list(tensor.shape)
    return {
        "dtype": NUMBERS[tensor.dtype][1],
        "sizes": [*map(size, shape)],
        "requires_grad": tensor.requires_grad,
        "device": _device(tensor.device),
        "strides": [size(math.prod(shape[dim + 1 :])) for dim in range(len(shape))],
        "storage_offset": {"as_int": 0},
        "layout": NUMBERS[rl.strided][1],
    }


def _plain(value: Any) -> Any:
    return value if not isinstance(value, float) or math.isfinite(value) else json.dumps(value)


class Writer:
    def __init__(self) -> None:
        self.symbols: dict[str, str] = {}
        self.ranges: Json = {}
        self.fields: Json = {}

    def expression(self, value: Any) -> str:
        if not isinstance(value, Symbolic):
            return f"Integer({value})"
        if value.function in _SYMPY and all(isinstance(arg, SymInt | int) for arg in value.args):
            args = value.args[:: -1 if value.function is operator.mul else 1]  # The coefficient comes first.
            return f"{_SYMPY[value.function]}({', '.join(map(self.expression, args))})"
        name = self.symbols.setdefault(value.text, f"s{len(self.symbols)}")
        low, high = (int(end) if math.isfinite(end) else None for end in (value.low, value.high))
        self.ranges[name] = {"min_val": low, "max_val": high}
        return f"Symbol('{name}', integer=True)"

    def number(self, value: Any) -> Json:
        """The graph computes every number, so of a float or a bool the example's value is description enough."""
        if not isinstance(value, SymInt):
            return {f"as_{_KINDS[type(hint_of(value))]}": _plain(hint_of(value))}
        return {"as_expr": {"expr_str": self.expression(value), "hint": {"as_int": value.hint}}}

    def named(self, name: str, value: Any, tables: Json) -> Json:
        if isinstance(value, Tensor):
            tables["tensor_values"][name] = tensor_meta(value, self.number)
            return {"as_tensor": {"name": name}}
        if value is None:
            return {"as_none": True}
        kind = _KINDS[type(hint_of(value))]
        tables[f"sym_{kind}_values"][name] = self.number(value)
        return {f"as_sym_{kind}": {"as_name": name}}

    def argument(self, value: Any, module: fx.GraphModule, tables: Json, element: str = "Tensor") -> Json:
        if isinstance(value, fx.Node):
            if value.op == "get_attr":
                return {"as_graph": {"name": value.target, "graph": self.graph(getattr(module, value.target))}}
            if value.op != "placeholder" or isinstance(value.meta["val"], Tensor | Symbolic):
                return self.named(value.name, value.meta["val"], tables)
            value = value.meta["val"]
        if isinstance(value, list | tuple):
            return self.listed([self.argument(item, module, tables) for item in value], element)
        if value is None:
            return {"as_none": True}
        if isinstance(value, complex):
            return {"as_complex": {"real": value.real, "imag": value.imag}}
        if isinstance(value, rl.device):
            return {"as_device": _device(value)}
        if value in NUMBERS:
            return dict([NUMBERS[value]])
        if type(value) not in _KINDS:
            raise RuntimeError(f"export.save: a graph's argument cannot be a {type(value).__name__}. Leave it out.")
        return {f"as_{_KINDS[type(value)]}": _plain(value)}

    def listed(self, items: Sequence[Json], element: str) -> Json:
        keys = {key for item in items for key in item} or {f"as_{_ELEMENTS.get(element, element)}"}
        if "as_none" in keys:
            return {"as_optional_tensors": items}
        if symbolic := [key for key in keys if key.startswith("as_sym")]:
            if "as_tensor" in keys:
                raise RuntimeError(
                    "export.save: the format has no list of tensors and sizes. Read the size from a tensor."
                )
            return {f"{min(symbolic)}s": [item.get(min(symbolic), item) for item in items]}
        key = "as_float" if element == "float" else min(keys)
        return {f"{key}s": [float(one) if key == "as_float" else one for item in items for one in item.values()]}

    def node(self, node: fx.Node, module: fx.GraphModule, tables: Json) -> Json:
        op, value, schema = node.target, node.meta.get("val"), getattr(node.target, "_schema", None)
        if schema is None and op not in FUNCTION_NAMES:
            raise RuntimeError(
                f"export.save: `{op.__name__}` has no operator in ATen, so a file cannot name it. Use other ops."
            )
        is_control = schema is None and isinstance(value, list | Tensor)
        if schema is None:
            given = [("" if is_control else "ab"[place], arg, "Tensor", 1) for place, arg in enumerate(node.args)]
        else:
            named = every_argument(op, node.args, node.kwargs)
            given = [
                (each.name, named[each.name], each.element, 1 if place < len(node.args) else 2)
                for place, each in enumerate(schema.arguments)
                if place < len(node.args) or each.name in node.kwargs
            ]
        if isinstance(value, list):
            if any(isinstance(each, list) for each in value):
                raise RuntimeError(f"export.save: {op} gives a list among other results, which is not supported.")
            parts = {user.args[1]: user.name for user in node.users if user.target is operator.getitem}
            outputs = [
                self.named(parts.get(place, f"{node}_unused_{place}"), each, tables) for place, each in enumerate(value)
            ]
            outputs = [self.listed(outputs, "Tensor")] if schema is not None and len(schema.returns) == 1 else outputs
        else:
            outputs = [] if value is None else [self.named(node.name, value, tables)]
        return {
            "target": FUNCTION_NAMES.get(op, f"torch.ops.{op}"),
            "inputs": [
                {"name": name, "arg": self.argument(arg, module, tables, element), "kind": kind}
                for name, arg, element, kind in given
            ],
            "outputs": outputs,
            "metadata": {},
            "is_hop_single_tensor_return": isinstance(value, Tensor) if is_control else None,
            "name": node.name,
        }

    def graph(self, module: fx.GraphModule) -> Json:
        tables: Json = {f"{kind}_values": {} for kind in ("tensor", "sym_int", "sym_bool", "sym_float", "custom_obj")}
        graph, returned = module.graph, module.graph.output_node().args[0]
        is_single = isinstance(returned, fx.Node)
        calls = [node for node in graph.find_nodes(op="call_function") if node.target is not operator.getitem]
        return {
            "inputs": [self.argument(node, module, tables) for node in graph.find_nodes(op="placeholder")],
            "nodes": [self.node(node, module, tables) for node in calls],
            "outputs": [self.argument(each, module, tables) for each in ([returned] if is_single else returned)],
            "is_single_tensor_return": is_single,
            **tables,
        }

    def structure(self, spec: TreeSpec) -> Json:
        cls, children = spec.type, [self.structure(child) for child in spec.children_specs]
        name, context = next((name for name, each in SERIALIZED_TYPES.items() if each is cls), None), spec.context
        if cls is None:
            return {"type": None, "context": None, "children_spec": []}
        if name is None and hasattr(cls, "_fields"):
            # PyTorch refuses a class that is not registered. It skips the last key, and so gets a plain tuple.
            return {"type": "builtins.tuple", "context": "null", "children_spec": children, "fields": cls._fields}
        if name is not None and hasattr(cls, "_fields"):
            self.fields[name] = {"field_names": list(cls._fields)}
            return {"type": "collections.namedtuple", "context": name, "children_spec": children}
        if name is None:
            raise NotImplementedError(f"export.save: register {cls.__name__} as a pytree with a serialized_type_name.")
        return {"type": name, "context": json.dumps(context), "children_spec": children}

    def program(self, program: ExportedProgram) -> Json:
        graph = self.graph(program.graph_module)

        def spec_of(spec: Any, argument: Json, is_input: bool) -> Json:
            if spec.kind in SPECS:
                key, target = SPECS[spec.kind]
                persistent = {"persistent": spec.persistent} if key == "buffer" else {}
                return {key: {"arg": argument["as_tensor"], target: spec.target, **persistent}}
            if is_input and isinstance(spec.arg, ConstantArgument):
                return {"constant_input": {"name": spec.arg.name, "value": argument}}
            return {"user_input" if is_input else "user_output": {"arg": argument}}

        signature = {
            f"{side}_specs": [
                spec_of(*each, side == "input")
                for each in zip(getattr(program.graph_signature, f"{side}_specs"), graph[f"{side}s"])
            ]
            for side in ("input", "output")
        }
        in_spec, out_spec = (json.dumps([1, self.structure(spec)]) for spec in program.call_spec)
        names = [*program._argument_names, *program.call_spec.in_spec.children_specs[1].context]
        call = {"inputs": [], "outputs": [], "in_spec": in_spec, "out_spec": out_spec, "forward_arg_names": names}
        return {
            "graph_module": {
                "graph": graph,
                "signature": signature,
                "module_call_graph": [{"fqn": "", "signature": call}],
                "metadata": {},
                "treespec_namedtuple_fields": self.fields,
            },
            "opset_version": {"aten": 10},
            "range_constraints": self.ranges,
            "schema_version": SCHEMA_VERSION,
            "verifiers": ["TRAINING"],
            "torch_version": str(rl.__version__),
            "guards_code": [],
        }
