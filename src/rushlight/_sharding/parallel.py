"""Tensor parallelism: layers whose weights are cut over the ranks of a mesh with one dimension."""

from __future__ import annotations

import abc
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from rushlight import Tensor, nn
from rushlight._sharding.dtensor import DTensor, mesh_or_current
from rushlight._sharding.placements import REPLICATE, Placement, Shard
from rushlight._sharding.tensors import distribute_module, distribute_parameter
from rushlight.distributed.device_mesh import DeviceMesh

Layouts = Placement | Sequence[Placement | None] | None


def _convert(
    value: Any, mesh: DeviceMesh, given: Placement | None, wanted: Placement | None, as_local: bool = False
) -> Any:
    if given is None:
        return value
    if not isinstance(value, Tensor):
        raise AssertionError(f"parallelize_module: {given} is for a tensor, but got {type(value).__name__}. Use None.")
    spread = value if isinstance(value, DTensor) else DTensor.from_local(value, mesh, [given])
    spread = spread if wanted is None else spread.redistribute(mesh, [wanted])
    return spread.to_local() if as_local else spread


def _listed(layouts: Layouts) -> Sequence[Placement | None]:
    return [layouts] if isinstance(layouts, Placement) else layouts or ()


class ParallelStyle(abc.ABC):
    """A way to spread one module. A subclass defines `_apply`."""

    src_data_rank: int | None = 0

    @abc.abstractmethod
    def _apply(self, module: nn.Module, device_mesh: DeviceMesh) -> nn.Module: ...

    def _spread(
        self, module: nn.Module, mesh: DeviceMesh, weight: Placement, bias: Placement, enter: Any, leave: Any
    ) -> nn.Module:
        if not isinstance(module, nn.Linear | nn.Embedding):
            raise NotImplementedError(f"{type(self).__name__}: needs a Linear or an Embedding, but got {module}.")
        for name, placement in (("weight", weight), ("bias", bias)):
            distribute_parameter(module, name, mesh, [placement], self.src_data_rank)
        return distribute_module(module, mesh, None, lambda module, args, mesh: (enter(args[0]), *args[1:]), leave)


@dataclass(kw_only=True, eq=False)
class _ByAxis(ParallelStyle):
    input_layouts: Placement | None = None
    output_layouts: Placement | None = None
    use_local_output: bool = True

    def _leave(self, default: Placement, module: nn.Module, result: Tensor, mesh: DeviceMesh) -> Tensor:
        return _convert(result, mesh, REPLICATE, self.output_layouts or default, self.use_local_output)


class ColwiseParallel(_ByAxis):
    """Cuts the output features of a `Linear` or `Embedding`. By default the input is whole, and the output is cut."""

    def _apply(self, module: nn.Module, device_mesh: DeviceMesh) -> nn.Module:
        enter = partial(_convert, mesh=device_mesh, given=self.input_layouts or REPLICATE, wanted=REPLICATE)
        weight = Shard(int(isinstance(module, nn.Embedding)))
        return self._spread(module, device_mesh, weight, Shard(0), enter, partial(self._leave, Shard(-1)))


class RowwiseParallel(_ByAxis):
    """Cuts the input features of a `Linear`, or an `Embedding`'s rows. By default only the input is cut."""

    def _apply(self, module: nn.Module, device_mesh: DeviceMesh) -> nn.Module:
        is_linear, given = isinstance(module, nn.Linear), self.input_layouts or Shard(-1)

        def enter(input: Tensor) -> Tensor:
            if is_linear and given == Shard(-1) and not isinstance(input, DTensor):
                # The layer knows the whole width, so the ranks' shares of it need not be equal.
                return DTensor.from_local(input, device_mesh, [given], shape=(*input.shape[:-1], module.in_features))
            return _convert(input, device_mesh, given, Shard(-1) if is_linear else REPLICATE)

        leave = partial(self._leave, REPLICATE)
        return self._spread(module, device_mesh, Shard(int(is_linear)), REPLICATE, enter, leave)


@dataclass(kw_only=True, eq=False)
class SequenceParallel(ParallelStyle):
    """Replicates a norm or a dropout, and runs it on an input that is cut along `sequence_dim`."""

    sequence_dim: int = 1
    use_local_output: bool = False

    def _apply(self, module: nn.Module, device_mesh: DeviceMesh) -> nn.Module:
        cut = Shard(self.sequence_dim)
        return distribute_module(
            module,
            device_mesh,
            input_fn=lambda module, args, mesh: (_convert(args[0], mesh, cut, cut), *args[1:]),
            output_fn=lambda module, result, mesh: result.to_local() if self.use_local_output else result,
        )


def _convert_all(values: Sequence[Any], mesh: DeviceMesh, given: Layouts, wanted: Layouts, as_local: bool) -> Any:
    if given is None:
        return tuple(values)
    if not len(values) == len(_listed(given)) == len(_listed(wanted)):
        raise ValueError(f"parallelize_module: {len(values)} values do not match the layouts {given} and {wanted}.")
    rows = zip(values, _listed(given), _listed(wanted))
    return tuple(_convert(value, mesh, before, after, as_local) for value, before, after in rows)


@dataclass(kw_only=True, eq=False)
class PrepareModuleInput(ParallelStyle):
    """Says how a module's arguments are spread, and spreads them as desired. None leaves an argument alone."""

    input_layouts: Layouts = None
    desired_input_layouts: Layouts = None
    input_kwarg_layouts: Mapping[str, Placement] | None = None
    desired_input_kwarg_layouts: Mapping[str, Placement] | None = None
    use_local_output: bool = False

    def _apply(self, module: nn.Module, device_mesh: DeviceMesh) -> nn.Module:
        given, wanted = self.input_kwarg_layouts or {}, self.desired_input_kwarg_layouts or {}

        def prepare(module: nn.Module, args: Any, kwargs: dict[str, Any]) -> Any:
            local = self.use_local_output
            return _convert_all(args, device_mesh, self.input_layouts, self.desired_input_layouts, local), {
                name: _convert(each, device_mesh, given.get(name), wanted.get(name), local)
                for name, each in kwargs.items()
            }

        module.register_forward_pre_hook(prepare, with_kwargs=True)
        return module


@dataclass(kw_only=True, eq=False)
class PrepareModuleOutput(ParallelStyle):
    """Like `PrepareModuleInput`, for what a module returns."""

    output_layouts: Layouts
    desired_output_layouts: Layouts
    use_local_output: bool = True

    def _apply(self, module: nn.Module, device_mesh: DeviceMesh) -> nn.Module:
        def prepare(module: nn.Module, args: Any, result: Any) -> Any:
            results, layouts = result if isinstance(result, tuple) else [result], self.desired_output_layouts
            results = _convert_all(results, device_mesh, self.output_layouts, layouts, self.use_local_output)
            return results if isinstance(result, tuple) else results[0]

        module.register_forward_hook(prepare)
        return module


def parallelize_module(
    module: nn.Module,
    device_mesh: DeviceMesh | None = None,
    parallelize_plan: ParallelStyle | Mapping[str, ParallelStyle] | None = None,
    *,
    src_data_rank: int | None = 0,
) -> nn.Module:
    """Spread `module` in place, by one style, or by a style for each path. A path may have wildcards: "layers.*.up".

    The weights are those of rank `src_data_rank`, or with None each rank's own.
    """
    mesh = mesh_or_current("parallelize_module", device_mesh)
    if mesh.ndim != 1:
        raise ValueError(f"parallelize_module: needs a mesh of one dimension, not {mesh}. Pass `mesh['tp']`.")
    plan = {"": parallelize_plan} if isinstance(parallelize_plan, ParallelStyle) else parallelize_plan
    if plan is None:
        warnings.warn("parallelize_module: there is no plan, so nothing is spread.", stacklevel=2)
    elif not isinstance(plan, Mapping):
        raise TypeError(f"parallelize_module: the plan must be a ParallelStyle or a dict of them, but got {plan!r}.")
    for path, style in (plan or {}).items():
        found = [module]
        for word in path.split(".") if path else ():
            found = [child for each in found for name, child in each.named_children() if fnmatchcase(name, word)]
        if not found:
            warnings.warn(f"parallelize_module: no submodule matches {path!r}, so it is skipped.", stacklevel=2)
        style.src_data_rank = src_data_rank
        for each in found:
            style._apply(each, mesh)
    return module
