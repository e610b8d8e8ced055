"""`DTensor`: a layout whose one part is this rank's piece.

Ops are composites: take the pieces out, run the dense op, wrap the result. So the tape needs only the three bridges
here, and the gradient of a tensor is spread as the tensor is, except that a term's gradient is whole.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import rushlight as rl
from rushlight import Tensor, distributed
from rushlight._base import formats
from rushlight._core.tensor import disabled_torch_function
from rushlight._layouts import Bridge, Layout, parts_of
from rushlight._sharding.placements import REPLICATE, SUM, Partial, Placement, Spec, checked_spec, moved
from rushlight.distributed.device_mesh import DeviceMesh

Placements = Sequence[Placement] | None


class Parts(NamedTuple):
    values: Tensor
    spec: Spec
    # Whether a dense tensor would be a view here, although this one had to be fetched from other ranks.
    is_fetched: bool = False


def mesh_or_current(op: str, mesh: DeviceMesh | None) -> DeviceMesh:
    if mesh is None and not DeviceMesh._entered:
        raise RuntimeError(f"{op}: no device mesh is given or active. Pass one from init_device_mesh.")
    return DeviceMesh._entered[-1] if mesh is None else mesh


def on_device_of(mesh: DeviceMesh, tensor: Tensor) -> Tensor:
    return tensor if tensor.device.type in ("meta", mesh.device_type) else tensor.to(mesh.device_type)


def broadcast_along(mesh: DeviceMesh, axes: Sequence[int], tensor: Tensor, source: int = 0) -> None:
    for axis in () if tensor.is_meta else axes:
        distributed.broadcast(tensor, group=mesh.get_group(axis), group_src=source)


def replicated_axes(spec: Spec) -> list[int]:
    return [axis for axis, each in enumerate(spec.placements) if each == REPLICATE]


class DTensor(Tensor):
    """A tensor that is spread over the ranks of a mesh. Its shape is the whole's. All must run the same ops on it.

    Make one with `distribute_tensor`, `DTensor.from_local` or a factory of this module.
    """

    __module__ = "rushlight.distributed.tensor"
    __torch_function__ = disabled_torch_function

    @staticmethod
    def from_local(
        local_tensor: Tensor,
        device_mesh: DeviceMesh | None = None,
        placements: Placements = None,
        *,
        run_check: bool = False,
        shape: Sequence[int] | None = None,
        stride: Sequence[int] | None = None,
        grad_placements: Placements = None,
    ) -> DTensor:
        """Return the tensor of which this is the rank's piece, and that shares its memory. It is differentiable.

        Args:
            run_check: Compare the ranks' shapes, and copy replicated values from the first rank.
            shape: The whole's, which is needed if the pieces differ in size. `stride` has no effect.
        """
        if isinstance(local_tensor, DTensor):
            raise RuntimeError("from_local: got a DTensor, and not a piece of one. Call `.to_local()` first.")
        mesh = mesh_or_current("from_local", device_mesh)
        spec = checked_spec("from_local", mesh, placements, local_tensor.shape)
        sizes = list(local_tensor.shape)
        for axis, dim in spec.cuts():
            sizes[dim] *= mesh.shape[axis]
        spec = Spec(mesh, spec.placements, tuple(sizes if shape is None else shape))
        local = on_device_of(mesh, local_tensor)
        for group in mesh.get_all_groups() if run_check else ():
            distributed.all_gather_object(seen := [None] * group.size(), (spec.shape, str(local.dtype)), group)
            if len(set(seen)) > 1:
                raise ValueError(f"from_local: the ranks' pieces make different tensors: {seen}. Pass shape.")
        if len(spec.shape) != local.ndim or spec.box()[1] != list(local.shape):
            raise RuntimeError(
                f"from_local: a piece of shape {tuple(local.shape)} is not this rank's part of shape {spec.shape} "
                f"under {spec.placements}. Cut it as `chunk` does."
            )
        broadcast_along(mesh, replicated_axes(spec) if run_check else (), local)
        chosen = None if grad_placements is None else checked_spec("from_local", mesh, grad_placements, spec.shape)
        return wrap(local, spec, chosen, False)

    def to_local(self, *, grad_placements: Placements = None) -> Tensor:
        """Return this rank's piece. `grad_placements` say what its gradient will be a piece of."""
        spec = spec_of(self).reduced()
        if grad_placements is not None:
            spec = checked_spec("to_local", spec.mesh, grad_placements, spec.shape)
        return unwrap(self, spec)

    def redistribute(
        self,
        device_mesh: DeviceMesh | None = None,
        placements: Placements = None,
        *,
        async_op: bool = False,
        forward_dtype: rl.dtype | None = None,
        backward_dtype: rl.dtype | None = None,
    ) -> DTensor:
        """Return the same values, spread in another way over the same mesh. `async_op` has no effect."""
        if device_mesh not in (None, self.device_mesh) or backward_dtype not in (None, forward_dtype or self.dtype):
            raise NotImplementedError("redistribute: another mesh, or a backward_dtype of its own, is not available.")
        if placements is None:
            raise RuntimeError("redistribute: placements are needed. Pass one for each dimension of the mesh.")
        target = checked_spec("redistribute", self.device_mesh, placements, self.shape)
        return spread_as(self if forward_dtype is None else self.to(forward_dtype), target)

    def full_tensor(self, *, grad_placements: Placements = None) -> Tensor:
        """Return all of it as a plain tensor. Every rank of the mesh must call this."""
        return spread_as(self, spec_of(self).whole()).to_local(grad_placements=grad_placements)

    @property
    def device_mesh(self) -> DeviceMesh:
        """The ranks over which it is spread."""
        return spec_of(self).mesh

    @property
    def placements(self) -> tuple[Placement, ...]:
        """How it is spread along each dimension of the mesh."""
        return spec_of(self).placements

    @property
    def _local_tensor(self) -> Tensor:
        return parts_of(self).values

    @property
    def T(self) -> Tensor:
        """The dimensions in reverse."""
        return self.permute(*reversed(range(self.ndim)))

    @property
    def mT(self) -> Tensor:
        """The last two dimensions swapped."""
        return self.transpose(-2, -1)

    def __repr__(self) -> str:  # type: ignore[override]
        local, mesh, placements = self._local_tensor, self.device_mesh, self.placements
        return f"DTensor(local_tensor={local}, device_mesh={mesh}, placements={placements})"


class Spread(Layout):
    tensor_class, rank = DTensor, 10

    def reduced(self, tensor: Tensor) -> tuple[Any, ...]:
        raise NotImplementedError(
            "A DTensor cannot be pickled, as this rank has only a piece of it. Save its `.full_tensor()`, or use "
            "`torch.distributed.checkpoint`."
        )

    def pieces_to_step(self, args: Sequence[Any]) -> Sequence[Any] | None:
        count, width = args[:2]
        for start in range(2, 2 + count * width, width):
            specs = {spec_of(each) for each in args[start : start + width] if self.owns(each)}
            if len(specs) > 1 or (spec := specs.pop()) != spec.reduced():
                return None
        return [parts_of(each).values if self.owns(each) else each for each in args]


SPREAD = Spread("DTensor", formats.strided, "Run it on `.full_tensor()` or `.to_local()`.")


def spec_of(tensor: Tensor) -> Spec:
    return parts_of(tensor).spec


def packed(local: Tensor, spec: Spec, is_fetched: bool = False) -> Any:
    """A DTensor without history."""
    strides = [math.prod(max(size, 1) for size in spec.shape[dim + 1 :]) for dim in range(len(spec.shape))]
    return SPREAD.pack(Parts(local, spec, is_fetched), spec.shape, strides=strides)


def spread_as(tensor: Tensor, target: Spec) -> Any:
    """`tensor` under `target`. A plain one counts as replicated."""
    if not SPREAD.owns(tensor):
        tensor = wrap(on_device_of(target.mesh, tensor), target.whole(), None, False)
    return tensor if spec_of(tensor) == target else _move(tensor, spec_of(tensor), target)


def _gradient_of_piece(grad: Tensor, spec: Spec, grad_spec: Spec | None) -> Tensor:
    target = grad_spec or spec.reduced()
    piece = spread_as(grad, target).to_local()
    for each, count in zip(spec.placements, spec.mesh.shape):
        if isinstance(each, Partial) and each != SUM:
            if each.reduce_op != "avg":
                raise NotImplementedError(f"from_local: {each} has no gradient. Reduce the results of all_gather.")
            piece = piece / count
    return piece


wrap = Bridge(
    "from_local", lambda local, spec, grad_spec, is_fetched: packed(local, spec, is_fetched), d_local=_gradient_of_piece
)
unwrap = Bridge(
    "to_local",
    lambda input, grad_spec: parts_of(input).values.detach(),
    d_input=lambda grad, grad_spec: wrap(grad, grad_spec, None, False),
)
_move = Bridge(
    "redistribute",
    lambda input, source, target: packed(moved(parts_of(input).values, source, target), target),
    d_input=lambda grad, source: spread_as(grad, source.reduced()),
)
