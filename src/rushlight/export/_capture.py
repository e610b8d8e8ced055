"""From a model and an example to an `ExportedProgram`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rushlight as rl
from rushlight import Tensor, fx, nn
from rushlight._base.callers import warn
from rushlight._base.symbols import Symbolic, hint_of
from rushlight.export._control import ControlTracer
from rushlight.export._operators import aten
from rushlight.export.dynamic_shapes import Dim, Symbols, for_each_leaf
from rushlight.export.exported_program import CallSpec, ExportedProgram
from rushlight.export.graph_signature import (
    ExportGraphSignature,
    InputKind,
    InputSpec,
    OutputKind,
    OutputSpec,
    argument_for,
)
from rushlight.utils._pytree import tree_flatten

EVERY_SIZE = Dim.AUTO
_CONSTANTS = (int, float, str, type(None), rl.dtype, rl.device, rl.layout, rl.memory_format)
# A name, the example's value, and its sizes or its symbol.
Input = tuple[str, Any, Any]
State = list[tuple[InputSpec, Tensor]]


def _parameters(model: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return [*inspect.signature(getattr(model, "forward", model)).parameters.values()]
    except ValueError:
        return []


def parameter_names(model: Callable[..., Any]) -> list[str]:
    """Of those that can be given by position."""
    names = [each.name for each in _parameters(model) if each.kind <= each.POSITIONAL_OR_KEYWORD]
    return getattr(model, "_argument_names", names)


def argument_names(model: Callable[..., Any], count: int) -> list[str]:
    starred = next((each.name for each in _parameters(model) if each.kind is each.VAR_POSITIONAL), "args")
    return [*parameter_names(model), *[f"{starred}_{place}" for place in range(count)]][:count]


def declared_inputs(
    names: list[str], args: Any, kwargs: dict[str, Any], dynamic_shapes: Any, symbols: Symbols
) -> list[Input]:
    named, specs = dict(zip(names, args)) | kwargs, dynamic_shapes
    if isinstance(specs, dict):
        # Those of `*args` and `**kwargs` are given under that name.
        for key in specs.keys() - named.keys():
            inner = (
                specs[key]
                if isinstance(specs[key], dict)
                else {f"{key}_{n}": each for n, each in enumerate(specs[key] or ())}
            )
            specs = (
                {name: each for name, each in specs.items() if name != key} | inner
                if inner.keys() <= named.keys()
                else specs
            )
        if specs.keys() != named.keys():
            raise RuntimeError(f"export: dynamic_shapes must have the keys {[*named]}, but has {[*dynamic_shapes]}.")
    elif isinstance(specs, list | tuple):
        if len(specs) == 1 != len(named):
            specs = specs[0]
        if not isinstance(specs, list | tuple) or len(specs) != len(named):
            raise RuntimeError(f"export: dynamic_shapes must have an item for each of {[*named]}, but is {specs!r}.")
        specs = dict(zip(named, specs))
    inputs: list[Input] = []
    for name, argument in named.items():
        for path, value, spec in for_each_leaf(specs[name] if isinstance(specs, dict) else specs, argument, name):
            if isinstance(value, Tensor):
                inputs.append((path, value, symbols.sizes(path, value, spec)))
            elif not isinstance(value, _CONSTANTS):
                raise RuntimeError(
                    f"export: input '{path}' is a {type(value).__name__}. Pass tensors, numbers, strings and nests of "
                    "those, or register the class with `torch.export.register_dataclass`."
                )
            else:
                varies = type(value) is int and dynamic_shapes is not EVERY_SIZE and spec != {}
                inputs.append((path, value, symbols.size(f"'{path}'", value, spec) if varies else value))
    return inputs


def _state_of(module: nn.Module) -> State:
    hidden = {
        f"{path}.{name}".lstrip(".")
        for path, each in module.named_modules(remove_duplicate=False)
        for name in each._non_persistent_buffers_set
    }
    parameters, buffers = module.named_parameters(remove_duplicate=False), module.named_buffers(remove_duplicate=False)
    return [(InputSpec(InputKind.PARAMETER, None, name), tensor) for name, tensor in parameters] + [
        (InputSpec(InputKind.BUFFER, None, name, name not in hidden), tensor) for name, tensor in buffers
    ]


@contextmanager
def _left_as_it_was(module: nn.Module) -> Iterator[None]:
    tables = [table for each in module.modules() for table in (vars(each), each._buffers, each._parameters)]
    copies = [dict(table) for table in tables]
    try:
        yield
    finally:
        for table, before in zip(tables, copies):
            table.clear()
            table.update(before)


def _attributes(module: nn.Module) -> dict[str, Tensor]:
    members = ((path, *item) for path, each in module.named_modules() for item in vars(each).items())
    return {f"{path}.{name}".lstrip("."): value for path, name, value in members if isinstance(value, Tensor)}


def capture(
    model: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any] | None,
    dynamic_shapes: Any,
    purpose: str = "export",
    tracer: ControlTracer | None = None,
) -> ExportedProgram:
    """Trace a module, a method of one or a function. The model and the example are left as they were."""
    kwargs, symbols, tracer = kwargs or {}, Symbols(), tracer or ControlTracer(purpose, lenient=purpose == "jit")
    owner = getattr(model, "__self__", model)
    module = owner if isinstance(owner, nn.Module) else nn.Module()
    names, in_spec = argument_names(model, len(args)), tree_flatten((args, kwargs))[1]
    inputs = declared_inputs(names, args, kwargs, dynamic_shapes, symbols)
    tracer.must_vary, tracer.names = symbols.must_vary, symbols.names
    state, attributes, structures = _state_of(module), _attributes(module), []

    def run(*flat: Any) -> list[Any]:
        positional, named = in_spec.unflatten(flat)
        outputs, structure = tree_flatten(model(*positional, **named))
        structures.append(structure)
        _note_assignments(tracer, module, state, attributes)
        return outputs

    with _left_as_it_was(module):
        parts = trace(tracer, run, state, inputs, {id(tensor): name for name, tensor in attributes.items()})
    return ExportedProgram(*parts, CallSpec(in_spec, structures[0]), names, (args, kwargs))


def _note_assignments(tracer: ControlTracer, module: nn.Module, state: State, attributes: dict[str, Tensor]) -> None:
    if tracer.lenient:
        return
    buffers = dict(module.named_buffers(remove_duplicate=False))
    for spec, old in state:
        if (new := buffers.get(spec.target, old)) is not old:
            if [*map(hint_of, new.shape)] != [*old.shape]:
                raise RuntimeError(
                    f"{tracer.purpose}: the model replaces the buffer '{spec.target}' of shape {tuple(old.shape)} by "
                    f"one of {tuple(new.shape)}. State must keep its shape: make it an input and an output instead."
                )
            old.copy_(new.detach())
    changed = [name for name, tensor in _attributes(module).items() if tensor is not attributes.get(name, tensor)]
    if changed and tracer.purpose == "export":
        warn(f"export: the model assigns to the tensors {changed}, which the program will not. Make them buffers.")


def trace(
    tracer: ControlTracer, run: Callable[..., Sequence[Any]], state: State, inputs: list[Input], known: dict[int, str]
) -> tuple[fx.GraphModule, ExportGraphSignature, dict[str, Tensor], dict[str, Tensor]]:
    """The graph of `run(*inputs)`, its signature, and the tensors that are and are not in the state dict.

    `known` has the paths of the model's other tensors, by their ids.
    """
    scope, specs, tensors, flat = tracer.scopes[0], {}, {}, []
    for spec, tensor in state:
        node = tracer.add_input(f"{spec.kind.name[0]}_{spec.target}".lower(), tensor)
        specs[node], tensors[node] = spec, tensor
    for name, value, sizes in inputs:
        flat.append(value.detach().clone() if isinstance(value, Tensor) else sizes)
        node = tracer.add_input(name.lower(), flat[-1], sizes)
        specs[node], tensors[node] = InputSpec(InputKind.USER_INPUT, None), flat[-1]
    devices = {tensor.device.index or 0 for tensor in tensors.values() if isinstance(tensor, Tensor) and tensor.is_cuda}
    with rl.random.fork_rng(devices), tracer.running():
        results = run(*flat)
        for result in results:
            if not isinstance(result, (Tensor, Symbolic, *_CONSTANTS)):
                raise RuntimeError(
                    f"{tracer.purpose}: the model returns a {type(result).__name__}, which a graph cannot. Return "
                    "tensors and nests of them, or register the class with `torch.utils._pytree.register_pytree_node`."
                )
        outputs: list[Any] = [(tracer.node_of(result), OutputKind.USER_OUTPUT, None) for result in results]
        for node, new in reversed(tracer.new_values(tensors).items()):
            kind = "BUFFER" if specs[node].kind is InputKind.CONSTANT_TENSOR else specs[node].kind.name
            outputs.insert(0, (new, OutputKind[f"{kind}_MUTATION"], specs[node].target or node.name))
    first = next((node for node, spec in specs.items() if spec.kind is InputKind.USER_INPUT), None)
    taken = {spec.target for spec in specs.values()}
    for node, tensor in tracer.constants.items():
        free = (name for number in range(len(taken) + 1) if (name := f"lifted_tensor_{number}") not in taken)
        specs[node] = InputSpec(InputKind.CONSTANT_TENSOR, None, known.get(id(tensor)) or next(free))
        taken.add(specs[node].target)
        tensors[node] = tensor
        if tensor._storage_block in tracer.written and not tracer.is_functional:
            tensors[node] = tracer.written[tensor._storage_block]
            _write_to_a_copy(tracer, node, known.get(id(tensor)), outputs)
        if first is not None:
            first.prepend(node)
    for node, spec in specs.items():
        spec.arg = argument_for(node)
    signature = ExportGraphSignature(
        [specs[node] for node in scope.graph.find_nodes(op="placeholder")],
        [OutputSpec(kind, argument_for(node), target) for node, kind, target in outputs],
    )
    held = [(spec, tensors[node]) for node, spec in specs.items() if spec.kind is not InputKind.USER_INPUT]
    state_dict = {spec.target: tensor for spec, tensor in held if spec.kind is InputKind.PARAMETER or spec.persistent}
    constants = {spec.target: tensor for spec, tensor in held if spec.target not in state_dict}
    scope.graph.output(tuple(node for node, _, _ in outputs))
    return scope.finish(), signature, state_dict, constants


def _write_to_a_copy(tracer: ControlTracer, node: fx.Node, attribute: str | None, outputs: list[Any]) -> None:
    """A constant that the graph writes to was made inside the call, so each run must start from its first values."""
    if attribute is not None:
        if not tracer.lenient:
            raise RuntimeError(
                f"{tracer.purpose}: the model writes to '{attribute}'. Make it a buffer, with register_buffer."
            )
        return
    with node.graph.inserting_after(node.graph.find_nodes(op="placeholder")[-1]):
        fresh = node.graph.call_function(aten.clone.default, (node,), name="clone")
    fresh.meta["val"] = node.meta["val"]
    node.replace_all_uses_with(fresh, lambda user: user is not fresh)
    outputs[:] = [(fresh if value is node else value, *rest) for value, *rest in outputs]
