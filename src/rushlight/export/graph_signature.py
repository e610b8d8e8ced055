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


@dataclass
class TensorArgument:
    name: str


@dataclass
class SymIntArgument:
    name: str


@dataclass
class SymFloatArgument:
    name: str


@dataclass
class SymBoolArgument:
    name: str


@dataclass
class ConstantArgument:
    name: str
    value: Any


@dataclass
class InputSpec:
    kind: InputKind
    arg: Any
    target: Any = None
    persistent: bool | None = None


@dataclass
class OutputSpec:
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

    if part is dict:
        return property(lambda signature: {spec.arg.name: spec.target for spec in specs(signature)})
    return property(lambda signature: tuple(map(part, specs(signature))))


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
