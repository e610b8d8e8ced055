"""The ops that a model runs, grouped by its modules, as a graph for TensorBoard."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from tensorboard.compat.proto.graph_pb2 import GraphDef

import rushlight as rl
from rushlight import Tensor, nn
from rushlight._base.trees import leaves
from rushlight._dispatch.levels import Level, as_results
from rushlight._dispatch.primitive import Primitive


class _Recorder(Level):
    is_transform = False

    def __init__(self) -> None:
        self.graph, self.scopes = GraphDef(versions={"producer": 22}), list[str]()
        self.makers: dict[int, tuple[str, Tensor]] = {}  # Holding a tensor keeps its id from being used again.

    def add(self, name: str, op: str, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
        sources = [self.makers[id(each)][0] for each in inputs if id(each) in self.makers]
        node = self.graph.node.add(name=name, op=op, input=sources)
        for each in filter(rl.is_tensor, outputs):
            node.attr["_output_shapes"].list.shape.add(dim=[{"size": size} for size in each.shape])
            self.makers[id(each)] = name, each

    def process(self, primitive: Primitive, args: Sequence[Any]) -> Any:
        results, op = primitive(*args), primitive.name.removeprefix("fused_")
        self.add("/".join([*self.scopes, f"{op}_{len(self.graph.node)}"]), f"aten::{op}", args, as_results(results))
        return results


def graph(model: nn.Module, inputs: Any) -> GraphDef:
    """Run the model once, as in evaluation, and leave its modes as they were."""
    recorder, inputs = _Recorder(), (inputs,) if isinstance(inputs, Tensor | dict) else tuple(inputs or ())
    for number, each in enumerate(leaves(inputs)):
        recorder.add(f"input/{number}", "IO Node", (), [each])
    with ExitStack() as undo, rl.no_grad():
        for path, module in model.named_modules():
            scope = type(module).__name__ + (path and f"[{path.rpartition('.')[2]}]")
            undo.enter_context(module.register_forward_pre_hook(lambda *_, scope=scope: recorder.scopes.append(scope)))
            undo.enter_context(module.register_forward_hook(lambda *_: recorder.scopes.__delitem__(-1)))
            undo.callback(setattr, module, "training", module.training)
            module.training = False
        with recorder:
            outputs = model(*inputs)
    for number, each in enumerate(leaves(outputs)):
        recorder.add(f"output/{number}", "IO Node", [each], [each])
    return recorder.graph
