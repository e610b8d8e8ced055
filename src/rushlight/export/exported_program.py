"""`ExportedProgram`: a graph over ATen's operators, with its weights and what it assumes of its inputs."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

import rushlight as rl
from rushlight import Tensor, fx, nn
from rushlight._base.symbols import SymInt, hint_of
from rushlight.export._module import ProgramModule, flat_inputs
from rushlight.export._operators import aten
from rushlight.export.graph_signature import ExportGraphSignature, InputKind, OutputKind
from rushlight.fx.graph_module import _assign_attr
from rushlight.utils._pytree import TreeSpec

__all__ = ["ExportedProgram"]


class CallSpec(NamedTuple):
    in_spec: TreeSpec
    out_spec: TreeSpec


class ValueRanges(NamedTuple):
    lower: float
    upper: float

    def __repr__(self) -> str:
        return f"VR[{self.lower}, {self.upper}]".replace("inf", "int_oo")


class ExportedProgram:
    """What `export` returns. Run it through `module()`."""

    def __init__(
        self,
        graph_module: fx.GraphModule,
        graph_signature: ExportGraphSignature,
        state_dict: dict[str, Tensor],
        constants: dict[str, Tensor],
        call_spec: CallSpec,
        argument_names: list[str],
        example_inputs: tuple[tuple[Any, ...], dict[str, Any]] | None,
    ) -> None:
        self.graph_module, self.graph_signature, self.call_spec = graph_module, graph_signature, call_spec
        self.state_dict, self.constants, self.example_inputs = state_dict, constants, example_inputs
        self._argument_names = argument_names

    @property
    def graph(self) -> fx.Graph:
        """The FX graph, whose calls are ATen's operators."""
        return self.graph_module.graph

    @property
    def tensor_constants(self) -> dict[str, Tensor]:
        """Another name for `constants`: the tensors that are in no state dict."""
        return self.constants

    @property
    def range_constraints(self) -> dict[str, ValueRanges]:
        """The bounds of each symbol in the inputs' sizes, by its name."""
        values = [node.meta["val"] for node in self._user_inputs()]
        sizes = [size for value in values for size in (value.shape if isinstance(value, Tensor) else [value])]
        symbols = [symbol for size in sizes if isinstance(size, SymInt) for symbol in size.symbols()]
        return {symbol.text: ValueRanges(symbol.low, symbol.high) for symbol in symbols}

    def _inputs(self) -> Iterator[tuple[fx.Node, Any]]:
        return zip(self.graph.find_nodes(op="placeholder"), self.graph_signature.input_specs, strict=True)

    def _user_inputs(self) -> list[fx.Node]:
        return [node for node, spec in self._inputs() if spec.kind is InputKind.USER_INPUT]

    def _tensor(self, target: str) -> Tensor:
        return self.state_dict[target] if target in self.state_dict else self.constants[target]

    def _flat_example(self) -> list[Any]:
        """The inputs that it was traced with, or else zeros of their sizes."""
        if self.example_inputs is not None:
            return flat_inputs(self.call_spec.in_spec, self._argument_names, *self.example_inputs)
        return [
            rl.zeros([*map(hint_of, value.shape)], dtype=value.dtype, device=value.device)
            if isinstance(value := node.meta["val"], Tensor)
            else hint_of(value)
            for node in self._user_inputs()
        ]

    def named_parameters(self) -> Iterator[tuple[str, Tensor]]:
        """Yield each parameter with its name in the model."""
        return ((name, self._tensor(name)) for name in self.graph_signature.parameters)

    def named_buffers(self) -> Iterator[tuple[str, Tensor]]:
        """Yield each buffer with its name in the model."""
        return ((name, self._tensor(name)) for name in self.graph_signature.buffers)

    def parameters(self) -> Iterator[Tensor]:
        """Yield the parameters, in the order in which the graph takes them."""
        return (tensor for _, tensor in self.named_parameters())

    def buffers(self) -> Iterator[Tensor]:
        """Yield the buffers, in the order in which the graph takes them."""
        return (tensor for _, tensor in self.named_buffers())

    def module(self, check_guards: bool = True) -> fx.GraphModule:
        """Return a module that is called as the model was, and shares its weights with this program."""
        graph, root, homes = copy.deepcopy(self.graph), nn.Module(), {}
        for node, spec in zip(graph.find_nodes(op="placeholder"), self.graph_signature.input_specs, strict=True):
            homes[spec.target or spec.arg.name] = node
            if spec.kind is not InputKind.USER_INPUT:
                node.op, node.target = "get_attr", spec.target
        graph.output_node().args = (self._with_writes(graph, homes),)
        module = ProgramModule(root, fx.Graph(), "GraphModule")
        for name, child in self.graph_module.named_children():
            module.add_module(name, child)
        for spec in self.graph_signature.input_specs:
            if spec.kind is not InputKind.USER_INPUT:
                _assign_attr(self._tensor(spec.target), module, spec.target, spec.target in self.state_dict)
        module._in_spec, module._out_spec = self.call_spec
        module._argument_names, module._checks_inputs, module.graph = self._argument_names, check_guards, graph
        return module

    def _with_writes(self, graph: fx.Graph, homes: dict[str, fx.Node]) -> tuple[Any, ...]:
        """Have the graph store the new state that it returns. Give its other outputs."""
        results = []
        with graph.inserting_before(graph.output_node()):
            for value, spec in zip(graph.output_node().args[0], self.graph_signature.output_specs, strict=True):
                if spec.kind is OutputKind.USER_OUTPUT:
                    results.append(value)
                else:
                    target = graph.call_function(aten.detach.default, (homes[spec.target],))
                    graph.call_function(
                        aten.copy_.default, (target, graph.call_function(aten.detach.default, (value,)))
                    )
        return tuple(results)

    def run_decompositions(
        self, decomp_table: dict[Any, Any] | None = None, decompose_custom_triton_ops: bool = False
    ) -> Any:
        """Return the program without writes, in Core ATen or with only the decompositions that `decomp_table` has."""
        return rl.export.decomp_utils.decomposed(self, decomp_table)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise RuntimeError("An ExportedProgram cannot be called. Call `program.module()` instead.")

    def __str__(self) -> str:
        code = self.graph_module.print_readable(print_output=False)
        ranges = f"Range constraints: {self.range_constraints}"
        return f"ExportedProgram:\n{code}\nGraph signature:\n{self.graph_signature}\n\n{ranges}\n"
