"""A whole ONNX model from a program: its inputs, outputs and weights, and the file."""

from __future__ import annotations

import operator
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

import onnx
from onnx import helper

import rushlight as rl
from rushlight import Tensor
from rushlight._base.callers import warn
from rushlight._base.errors import TracerWarning
from rushlight._base.symbols import Symbolic
from rushlight.export._module import flat_inputs
from rushlight.export.exported_program import ExportedProgram
from rushlight.export.graph_signature import InputKind, OutputKind
from rushlight.onnx._builder import Builder, Ref, value_info
from rushlight.onnx._translations import translation_of

_LARGEST_FILE = 2**31 - 2**24  # Protobuf's limit, less room for the graph.


def _fixed_symbols(program: ExportedProgram) -> dict[str, int]:
    """Warn of what the model has assumed about sizes, since ONNX cannot check it. Return the symbols that it fixes."""
    graphs = [each.graph for each in program.graph_module.modules()]
    checks = [node for graph in graphs for node in graph.nodes if node.meta.get("shapes_graph")]
    if checks:
        first = "\n  ".join(node.args[1] for node in checks[:3])
        warn(
            f"onnx.export: the file is right only for sizes for which Python would have done the same.\n  {first}",
            TracerWarning,
        )
    facts = [node.args[0].meta["val"] for node in checks if node.graph is program.graph]
    return {
        str(fact.args[0]): fact.args[1] for fact in facts if fact.function is operator.eq and type(fact.args[1]) is int
    }


def _named(kind: str, given: Sequence[str] | None, defaults: list[str]) -> list[str]:
    if len(given or ()) > len(defaults):
        raise RuntimeError(f"onnx.export: {kind}_names is {given}, but the model has {len(defaults)} {kind} tensors.")
    return [*(given or ()), *defaults[len(given or ()) :]]


def model_of(
    program: ExportedProgram,
    opset: int,
    input_names: Sequence[str] | None,
    output_names: Sequence[str] | None,
    labels: Mapping[str, str],
    axes: Mapping[str, Mapping[int, str]],
    weights: str,
    folds: bool,
) -> onnx.ModelProto:
    """
    Args:
        labels: The user's names for symbols. `axes` has those for dimensions of outputs.
        weights: "held", "both" held and inputs, or only "inputs".
    """
    g, fixed = Builder(opset, translation_of, folds and weights == "held"), _fixed_symbols(program)

    def label(size: Symbolic) -> Any:
        return fixed.get(size.text, re.sub(r"\b[su]\d+\b", lambda name: labels.get(name[0], name[0]), size.text))

    given = [node for node in program._user_inputs() if isinstance(node.meta["val"], Tensor | Symbolic)]
    returned = zip(program.graph.output_node().args[0], program.graph_signature.output_specs)
    kept = {
        place: node
        for place, (node, spec) in enumerate(returned)
        if spec.kind is OutputKind.USER_OUTPUT and isinstance(node, rl.fx.Node | int | float)
    }
    names = dict(zip(given, _named("input", input_names, [node.name for node in given])))
    results = _named("output", output_names, [f"output_{place}" for place in range(len(kept))])
    if len({*names.values(), *results}) < len(names) + len(results):
        raise RuntimeError(
            f"onnx.export: the names of inputs and outputs must differ, but are {[*names.values()]} and {results}."
        )
    g.taken |= {*names.values(), *results}
    state = {
        node: Ref(g.new_name(spec.target), data=program._tensor(spec.target).detach())
        for node, spec in program._inputs()
        if spec.kind is not InputKind.USER_INPUT
    }
    inputs = {node: Ref(name, node.meta["val"]) for node, name in names.items()}
    values = g.run(program.graph_module, [state.get(node) or inputs.get(node) for node, _ in program._inputs()])
    outputs = []
    for name, place in zip(results, kept):
        value = (
            values[place] if isinstance(values[place], Ref) else g.tensor(values[place], Ref("", values[place]).dtype)
        )
        g.nodes.append(helper.make_node("Identity", [g.name_of(value)], [name], f"node_{name}"))
        outputs.append(value_info(name, value, label))
        for dim, text in axes.get(name, {}).items():
            outputs[-1].type.tensor_type.shape.dim[dim].dim_param = text
    _drop_identities(g.nodes, len(outputs))
    as_inputs = [
        each
        for each in state.values()
        if weights != "held" and each.name in g.initializers and each.name in program.state_dict
    ]
    for each in as_inputs if weights == "inputs" else ():
        del g.initializers[each.name]
    graph = helper.make_graph(
        g.nodes, "main_graph", [value_info(each.name, each, label) for each in (*inputs.values(), *as_inputs)], outputs
    )
    model = helper.make_model_gen_version(
        graph, opset_imports=[helper.make_opsetid("", opset)], producer_name="rushlight"
    )
    for tensor in g.tensor_protos():
        model.graph.initializer.add().CopyFrom(tensor)
    return model


def _drop_identities(nodes: list[onnx.NodeProto], count: int) -> None:
    """The last nodes only name the outputs. Where nothing else reads a result, its own node can do that."""
    if any(each.type == each.GRAPH for node in nodes for each in node.attribute):
        return
    reads, makers = (
        [name for node in nodes for name in node.input],
        {name: node for node in nodes for name in node.output},
    )
    for place in range(len(nodes) - 1, len(nodes) - 1 - count, -1):
        if (old := nodes[place].input[0]) in makers and reads.count(old) == 1:
            makers[old].output[list(makers[old].output).index(old)] = nodes.pop(place).output[0]


class ONNXProgram:
    """An exported model. Calling it runs ONNX Runtime, and gives a flat sequence of tensors."""

    __module__ = "rushlight.onnx"

    def __init__(self, model_proto: onnx.ModelProto, exported_program: ExportedProgram) -> None:
        self.model_proto, self.exported_program = model_proto, exported_program
        self._session: Any = None

    def save(self, destination: Any, *, external_data: bool | None = None) -> None:
        """Write to a path or an open file. With `external_data`, or beyond 2 GB, the weights go into `<path>.data`."""
        is_large = sum(len(each.raw_data) for each in self.model_proto.graph.initializer) > _LARGEST_FILE
        if not isinstance(destination, str | os.PathLike):
            if is_large:
                raise RuntimeError("onnx.export: a model beyond 2 GB needs a second file for its weights. Pass a path.")
            destination.write(self.model_proto.SerializeToString())
            return
        path = os.path.abspath(destination)
        is_split = is_large or bool(external_data)
        if is_split and os.path.exists(f"{path}.data"):
            os.remove(f"{path}.data")  # It would be appended to.
        location = f"{os.path.basename(path)}.data"
        onnx.save_model(self.model_proto, path, "protobuf", save_as_external_data=is_split, location=location)
        if is_split:
            onnx.load_external_data_for_model(self.model_proto, os.path.dirname(path))

    def optimize(self) -> None:
        """Constants are folded already, so this changes nothing."""

    def __call__(self, *args: Any, **kwargs: Any) -> Sequence[Tensor]:
        import onnxruntime

        if self._session is None:
            with tempfile.TemporaryDirectory() as folder:
                self.save(path := os.path.join(folder, "model.onnx"))
                self._session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
        program = self.exported_program
        flat = flat_inputs(program.call_spec.in_spec, program._argument_names, args, kwargs)
        fed = [
            value
            for value, node in zip(flat, program._user_inputs())
            if isinstance(node.meta["val"], Tensor | Symbolic)
        ]
        arrays = {
            each.name: rl.as_tensor(value).numpy(force=True) for each, value in zip(self.model_proto.graph.input, fed)
        }
        return tuple(map(rl.as_tensor, self._session.run(None, arrays)))
