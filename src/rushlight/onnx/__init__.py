"""Export to ONNX, through the `onnx` package. See docs/shipping.md."""

from __future__ import annotations

import enum
import functools
import importlib
import importlib.util
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import Tensor, nn
from rushlight._base.callers import warn
from rushlight._base.state import current
from rushlight._base.trees import leaves, map_only

if TYPE_CHECKING:
    from rushlight.onnx._model import ONNXProgram

__all__ = ["OperatorExportTypes", "TrainingMode", "export", "is_in_onnx_export", "register_custom_op_symbolic"]

TrainingMode = enum.Enum("TrainingMode", "EVAL PRESERVE TRAINING", start=0)
OperatorExportTypes = enum.Enum("OperatorExportTypes", "ONNX ONNX_ATEN ONNX_ATEN_FALLBACK ONNX_FALLTHROUGH", start=0)
TrainingMode.__doc__ = "The mode in which `export` runs a model with `dynamo=False`. `PRESERVE` is the one it is in."
OperatorExportTypes.__doc__ = "The values of `operator_export_type`. Only ONNX's own operators are ever written."
_OPSETS, _DEFAULT_OPSET = range(11, 24), 20
# These need the `onnx` package, which libraries that only ask `is_in_onnx_export` may lack.
_LATER = {"ONNXProgram": "_model", "OnnxExporterError": "_builder"}


def is_in_onnx_export() -> bool:
    """Return whether `export` is tracing the call."""
    return getattr(current.state.recorder, "purpose", None) == "onnx"


def register_custom_op_symbolic(symbolic_name: str, symbolic_fn: Any, opset_version: int) -> None:
    """Change nothing: an op that is defined in Python is exported as the ops that it calls."""


def export(
    model: Any,
    args: Any = (),
    f: Any = None,
    *,
    kwargs: dict[str, Any] | None = None,
    verbose: bool | None = None,
    input_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
    opset_version: int | None = None,
    dynamo: bool = True,
    external_data: bool = True,
    dynamic_shapes: Any = None,
    custom_translation_table: dict[Any, Any] | None = None,
    report: bool = False,
    optimize: bool = True,
    verify: bool = False,
    profile: bool = False,
    dump_exported_program: bool = False,
    artifacts_dir: Any = ".",
    export_params: bool = True,
    keep_initializers_as_inputs: bool = False,
    dynamic_axes: Mapping[str, Mapping[int, str] | Sequence[int]] | None = None,
    training: Any = TrainingMode.EVAL,
    operator_export_type: Any = OperatorExportTypes.ONNX,
    do_constant_folding: bool = True,
    custom_opsets: Mapping[str, int] | None = None,
    export_modules_as_functions: Any = False,
    autograd_inlining: bool = True,
) -> ONNXProgram | None:
    """Write a module or an `ExportedProgram` as ONNX, to the path or file `f` if that is given.

    Args:
        dynamo: Return an `ONNXProgram`, and refuse a branch on data. Without it, return None, export in the mode that
            `training` says, take a last dict in `args` as keywords, and warn of a branch on data.
        dynamic_shapes: As for `torch.export.export`; a string names a dimension that varies.
        dynamic_axes: Instead, the dimensions that vary for each of `input_names` and `output_names`.
        external_data: With `dynamo` and a path, put the weights into `<f>.data`. Beyond 2 GB they always go there.
        verify: Run the result on the example in ONNX Runtime, and raise if it differs from the model.
        verbose, artifacts_dir, custom_opsets, autograd_inlining: Change nothing.
    """
    refused = {
        "custom_translation_table": custom_translation_table, "report": report, "profile": profile,
        "dump_exported_program": dump_exported_program, "export_modules_as_functions": export_modules_as_functions,
        "operator_export_type": operator_export_type is not OperatorExportTypes.ONNX,
    }  # fmt: skip
    if names := [name for name, value in refused.items() if value]:
        raise NotImplementedError(
            f"onnx.export: only standard operators are written, with no reports. Leave out {names}."
        )
    if importlib.util.find_spec("onnx") is None:
        raise ModuleNotFoundError("onnx.export needs the package `onnx`. Run `pip install onnx`.", name="onnx")
    if (opset := opset_version or _DEFAULT_OPSET) not in _OPSETS:
        raise ValueError(f"onnx.export: opset_version must be from {_OPSETS[0]} to {_OPSETS[-1]}, but is {opset}.")
    if f is None and not dynamo:
        raise ValueError("onnx.export: with dynamo=False nothing is returned, so `f` must be a path or a file.")
    from rushlight.onnx._model import ONNXProgram, model_of

    axes = {
        name: dict(dims)
        if isinstance(dims, Mapping)
        else {dim: f"{name}_dynamic_axes_{n}" for n, dim in enumerate(dims, 1)}
        for name, dims in (dynamic_axes or {}).items()
    }
    args = (args,) if not isinstance(args, tuple) and not (dynamo and isinstance(args, list)) else tuple(args)
    if not dynamo and args and isinstance(args[-1], dict) and kwargs is None:
        args, kwargs = args[:-1], args[-1]
    if dynamic_shapes is None and axes and not isinstance(model, rl.export.ExportedProgram):
        args, kwargs = map_only(Tensor, Tensor.detach, (args, kwargs))
        dynamic_shapes = _shapes_of(
            axes, [each for each in leaves((args, kwargs)) if isinstance(each, Tensor)], input_names, output_names
        )
    modes = {each: each.training for each in model.modules()} if isinstance(model, nn.Module) and not dynamo else {}
    try:
        for each in modes if training is not TrainingMode.PRESERVE else ():
            each.training = training is TrainingMode.TRAINING
        program, labels = _lowered(model, args, kwargs, dynamic_shapes, opset, lenient=not dynamo)
    finally:
        for each, was_training in modes.items():
            each.training = was_training
    weights = "inputs" if not export_params else "both" if keep_initializers_as_inputs else "held"
    folds = optimize if dynamo else do_constant_folding
    made = ONNXProgram(model_of(program, opset, input_names, output_names, labels, axes, weights, folds), program)
    if verify and program.example_inputs is not None:
        args, kwargs = program.example_inputs
        expected = [rl.as_tensor(each) for each in leaves(program.module()(*args, **kwargs or {})) if each is not None]
        rl.testing.assert_close(list(made(*args, **kwargs or {})), expected, rtol=1e-3, atol=1e-4, check_device=False)
    if f is not None:
        made.save(f, external_data=dynamo and external_data)
    return made if dynamo else None


def _shapes_of(axes: dict[str, Any], tensors: list[Tensor], inputs: Any, outputs: Any) -> Any:
    if unknown := axes.keys() - {*(inputs or ()), *(outputs or ())}:
        warn(f"onnx.export: dynamic_axes has {sorted(unknown)}, which are not among input_names and output_names.")
    shapes = rl.export.ShapesCollection()
    for name, tensor in zip(inputs or (), tensors):
        shapes[tensor] = axes.get(name)
    return shapes


def _lowered(model: Any, args: Any, kwargs: Any, dynamic_shapes: Any, opset: int, lenient: bool) -> tuple[Any, Any]:
    from rushlight.export._capture import capture
    from rushlight.export._lowering import Lowering, lowered
    from rushlight.export._tracer import users_line
    from rushlight.onnx._builder import OnnxExporterError
    from rushlight.onnx._translations import can_translate

    def refuse(op: Any) -> None:
        raise OnnxExporterError(
            f"onnx.export: {op if hasattr(op, '_schema') else op.__name__} has no translation to ONNX for these "
            f"arguments. It is called at {users_line()}. Write that part with other ops, or leave it outside the model."
        )

    tracer = Lowering("onnx", functools.partial(can_translate, opset), refuse, lenient=lenient)
    if isinstance(model, rl.export.ExportedProgram):
        return lowered(model, tracer), {}
    return capture(model, args, kwargs, dynamic_shapes, "onnx", tracer), tracer.names


def __getattr__(name: str) -> Any:
    if name not in _LATER:
        raise AttributeError(f"module 'torch.onnx' has no attribute '{name}'")
    return getattr(importlib.import_module(f"{__name__}.{_LATER[name]}"), name)
