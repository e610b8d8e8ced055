"""What the inputs and outputs of an exported graph stand for."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Any

from rushlight import Tensor, fx
from rushlight._base.symbols import SymBool, SymFloat, SymInt

InputKind = Enum("InputKind", "USER_INPUT PARAMETER BUFFER CONSTANT_TENSOR CUSTOM_OBJ TOKEN")
OutputKind = Enum(
    "OutputKind",
    """USER_OUTPUT LOSS_OUTPUT BUFFER_MUTATION PARAMETER_MUTATION GRADIENT_TO_PARAMETER GRADIENT_TO_USER_INPUT
    USER_INPUT_MUTATION TOKEN""",
)
InputKind.__doc__ = "Where an input of the graph comes from."
OutputKind.__doc__ = "What an output of the graph is: a result, or the new value of something that was written."


@dataclass
class TensorArgument:
    """A tensor, by the name of its node."""

    name: str


@dataclass
class SymIntArgument:
    """An integer that varies between calls, by the name of its node."""

    name: str


@dataclass
class SymFloatArgument:
    """A float that varies between calls, by the name of its node."""

    name: str


@dataclass
class SymBoolArgument:
    """A truth value that varies between calls, by the name of its node."""

    name: str


@dataclass
class ConstantArgument:
    """A Python value that was fixed at export."""

    name: str
    value: Any


@dataclass
class InputSpec:
    """One input of the graph. For a parameter, buffer or constant, `target` is its name in the model."""

    kind: InputKind
    arg: Any
    target: Any = None
    persistent: bool | None = None


@dataclass
class OutputSpec:
    """One output of the graph. If it is the new value of something that was written, `target` names that."""

    kind: OutputKind
    arg: Any
    target: Any = None


def argument_for(node: Any) -> Any:
    """Describe a placeholder, or an item of the output."""
    if not isinstance(node, fx.Node):
        return ConstantArgument("", node)
    kinds = {Tensor: TensorArgument, SymInt: SymIntArgument, SymFloat: SymFloatArgument, SymBool: SymBoolArgument}
    value = node.meta["val"]
    found = (made(node.name) for kind, made in kinds.items() if isinstance(value, kind))
    return next(found, None) or ConstantArgument(node.name, value)


def _shown(spec: Any) -> Any:
    return spec.arg.value if isinstance(spec.arg, ConstantArgument) else spec.arg.name


def _listing(kind: Enum, part: Any, **wanted: Any) -> Any:
    def specs(signature: ExportGraphSignature) -> list[Any]:
        every: list[Any] = [*signature.input_specs, *signature.output_specs]
        return [spec for spec in every if spec.kind is kind and wanted.items() <= vars(spec).items()]

    which = f"of the kind `{kind.name}`" + "".join(f" with `{name}={value}`" for name, value in wanted.items())
    if part is dict:
        doc = f"For each node {which}, its name and that of what it stands for in the model."
        return property(lambda signature: {spec.arg.name: spec.target for spec in specs(signature)}, doc=doc)
    return property(lambda signature: tuple(map(part, specs(signature))), doc=f"The names of what is {which}.")


@dataclass
class ExportGraphSignature:
    """The graph takes the parameters, buffers and constants before the user's inputs, and returns new state first."""

    input_specs: list[InputSpec]
    output_specs: list[OutputSpec]

    parameters = _listing(InputKind.PARAMETER, lambda spec: spec.target)
    buffers = _listing(InputKind.BUFFER, lambda spec: spec.target)
    non_persistent_buffers = _listing(InputKind.BUFFER, lambda spec: spec.target, persistent=False)
    lifted_tensor_constants = _listing(InputKind.CONSTANT_TENSOR, lambda spec: spec.target)
    user_inputs = _listing(InputKind.USER_INPUT, _shown)
    user_outputs = _listing(OutputKind.USER_OUTPUT, _shown)
    inputs_to_parameters = _listing(InputKind.PARAMETER, dict)
    inputs_to_buffers = _listing(InputKind.BUFFER, dict)
    inputs_to_lifted_tensor_constants = _listing(InputKind.CONSTANT_TENSOR, dict)
    buffers_to_mutate = _listing(OutputKind.BUFFER_MUTATION, dict)
    parameters_to_mutate = _listing(OutputKind.PARAMETER_MUTATION, dict)
    user_inputs_to_mutate = _listing(OutputKind.USER_INPUT_MUTATION, dict)

    def __str__(self) -> str:
        specs: list[Any] = [*self.input_specs, *self.output_specs]
        lines = [
            f"{spec.arg.name}: {spec.kind.name}" + (f" target={spec.target!r}" if spec.target else "") for spec in specs
        ]
        count = len(self.input_specs)
        return "\n".join(["# inputs", *lines[:count], "", "# outputs", *lines[count:]])
