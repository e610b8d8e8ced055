"""`summary`."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import rushlight as rl
from rushlight import Tensor, nn
from rushlight._base.trees import leaves, map_leaves
from rushlight._inspection.counting import OperationCounter
from rushlight.func import functional_call


@dataclass
class Layer:
    """One call of a module. Its figures include those of the modules inside it."""

    name: str
    kind: str
    depth: int
    parameters: int
    operations: int
    output_shapes: list[tuple[int, ...]] = field(default_factory=list)


@dataclass(repr=False)
class Summary:
    """Prints as a table."""

    layers: list[Layer]
    parameters: int
    trainable: int
    operations: int

    def __repr__(self) -> str:
        rows = [["Layer", "Output", "Parameters", "Multiply-adds"]]
        for each in self.layers:
            name = f"{repr(each.name.rpartition('.')[2])[1:-1]}: " if each.name else ""
            shapes = ", ".join(str(list(shape)) for shape in each.output_shapes)
            rows.append(
                [f"{'  ' * each.depth}{name}{each.kind}", shapes, f"{each.parameters:,}", f"{each.operations:,}"]
            )
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ["  ".join([*map(str.ljust, row[:2], widths), *map(str.rjust, row[2:], widths[2:])]) for row in rows]
        return "\n".join([*lines, f"{self.parameters:,} parameters, of which {self.trainable:,} are trained"])


def _on_meta(value: Any) -> Any:
    return value.detach().to("meta") if isinstance(value, Tensor) else value


def summary(model: nn.Module, *inputs: Any, **named_inputs: Any) -> Summary:
    """Return a table of the layers that `model(*inputs)` calls, with output shapes, parameters and multiply-adds.

    It runs on the meta device, so it takes no time or memory and leaves the model as it is. The model must not read
    the values of tensors.

    >>> rl.summary(rl.nn.Sequential(rl.nn.Linear(4, 8), rl.nn.ReLU()), rl.empty(10, 4))
    Layer        Output   Parameters  Multiply-adds
    Sequential   [10, 8]          40            320
      0: Linear  [10, 8]          40            320
      1: ReLU    [10, 8]           0              0
    40 parameters, of which 40 are trained
    """
    names = {module: name for name, module in model.named_modules()}
    counter, layers, running = OperationCounter(), list[Layer](), list[Layer]()
    sizes = {module: sum(each.numel() for each in module.parameters()) for module in names}

    def enter(module: nn.Module, args: Any) -> None:
        running.append(Layer(names[module], type(module).__name__, len(running), sizes[module], counter.total))
        layers.append(running[-1])

    def leave(module: nn.Module, args: Any, output: Any) -> None:
        layer = running.pop()
        layer.operations = counter.total - layer.operations
        layer.output_shapes = [tuple(each.shape) for each in leaves(output) if isinstance(each, Tensor)]

    state = {name: _on_meta(tensor) for name, tensor in (*model.named_parameters(), *model.named_buffers())}
    args, kwargs = map_leaves(_on_meta, (inputs, named_inputs))
    with ExitStack() as hooks, rl.no_grad(), rl.device("meta"), counter:
        for module in names:
            hooks.enter_context(module.register_forward_pre_hook(enter))
            hooks.enter_context(module.register_forward_hook(leave))
        functional_call(model, state, args, kwargs)
    return Summary(layers, sizes[model], sum(x.numel() for x in model.parameters() if x.requires_grad), counter.total)
