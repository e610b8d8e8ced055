"""The parameters that one call of `fully_shard` gathers together, and the moments at which it does.

A parameter is a shard, which the optimizer sees, and a whole, which takes the shard's place in its module while that
runs. The whole's storage is emptied in between, so what the tape has saved of it costs nothing until it is refilled.

The engine runs nodes from the latest to the earliest. So when backward reaches the result of one call, it is done with
all calls that began after that one ended. Their gradients are reduced then, and the last ones at the end of the pass.
"""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import rushlight as rl
from rushlight import Tensor, distributed, nn
from rushlight._base.trees import leaves, map_only
from rushlight._native import current_pass
from rushlight._sharding.dtensor import DTensor, on_device_of, packed, spec_of, spread_as
from rushlight._sharding.placements import REPLICATE, Placement, Shard, Spec, _StridedShard, chunk_of
from rushlight.distributed import ReduceOp
from rushlight.distributed._lane import Collective, digest
from rushlight.distributed._transport import Transport, bare, flat
from rushlight.distributed.device_mesh import DeviceMesh

NAME = "fully_shard"
Slot = tuple[nn.Module, str]
_clock = itertools.count()


@dataclass(frozen=True)
class MixedPrecisionPolicy:
    """The dtypes of a sharded module's work. The shards, and so the optimizer, keep their own.

    Args:
        param_dtype: That of the gathered parameters, and of floating inputs if `cast_forward_inputs`.
        reduce_dtype: That in which gradients accumulate and travel, by default `param_dtype`.
        output_dtype: That of floating results.
    """

    param_dtype: rl.dtype | None = None
    reduce_dtype: rl.dtype | None = None
    output_dtype: rl.dtype | None = None
    cast_forward_inputs: bool = True


def _piece(tensor: Tensor) -> Tensor:
    return tensor._local_tensor if isinstance(tensor, DTensor) else tensor.detach()


def _tensors_in(tree: Any) -> list[Tensor]:
    found = []
    for leaf in leaves(tree):
        if isinstance(leaf, Tensor):
            found.append(leaf)
        elif isinstance(leaf, dict | list | tuple):
            found += _tensors_in(list(leaf.values() if isinstance(leaf, dict) else leaf))
        elif dataclasses.is_dataclass(leaf) and not isinstance(leaf, type):
            found += _tensors_in([getattr(leaf, field.name) for field in dataclasses.fields(leaf)])
    return found


def _cast(tree: Any, dtype: rl.dtype | None) -> Any:
    return tree if dtype is None else map_only(Tensor, lambda it: it.to(dtype) if it.is_floating_point() else it, tree)


class Sharded:
    """One parameter, which is in each of `slots`. If tensor parallelism has cut it, the whole is a DTensor too."""

    def __init__(self, parameter: Tensor, slots: Sequence[Slot], mesh: DeviceMesh) -> None:
        self.slots, self.count, self.index = slots, mesh.shape[-1], mesh._here[-1]
        self.inner = spec_of(parameter) if isinstance(parameter, DTensor) else None
        own = on_device_of(mesh, _piece(parameter))
        self.shape, placements = own.shape, list[Placement]([*[REPLICATE] * (mesh.ndim - 1), Shard(0)])
        if self.inner is not None:
            names = (*(mesh.mesh_dim_names or ()), *(self.inner.mesh.mesh_dim_names or ()))
            if mesh._root != self.inner.mesh._root or len(set(names)) != mesh.ndim + self.inner.mesh.ndim:
                raise ValueError(f"{NAME}: {mesh} and a parameter's {self.inner.mesh} must be named parts of one mesh.")
            if Shard(0) in self.inner.placements:
                placements[-1] = _StridedShard(0, split_factor=self.inner.mesh.size())
            mesh, placements = mesh._root[names], [*placements, *self.inner.placements]
        self.spec = Spec(mesh, tuple(placements), tuple(parameter.shape))
        local = own.narrow(0, *chunk_of(len(own), self.count, self.index)).clone(memory_format=rl.contiguous_format)
        self.shard: Any = nn.Parameter(packed(local, self.spec), parameter.requires_grad)
        self.whole: Any = None
        # Gradients of the whole that have not been reduced.
        self.pending: Tensor | None = None
        self.show(self.shard)

    def show(self, parameter: Any) -> None:
        for module, name in self.slots:
            module._parameters[name] = parameter

    def follow_module(self) -> None:
        """`to_empty` and `load_state_dict(assign=True)` put other objects in the slots."""
        module, name = self.slots[0]
        if (found := module._parameters[name]) is not self.whole and found is not self.shard:
            if not isinstance(found, DTensor) or spec_of(found) != self.spec:
                raise RuntimeError(
                    f"{NAME}: {name} was replaced by a tensor that is not sharded. Copy into it instead."
                )
            self.shard = found
            self.show(found)

    def allocate(self, dtype: rl.dtype | None) -> Tensor:
        """Give the whole its memory, and return that with one row for each rank."""
        local = _piece(self.shard)
        dtype = dtype if dtype is not None and local.is_floating_point() else local.dtype
        if self.whole is None or (self.whole.dtype, self.whole.device) != (dtype, local.device):
            with rl.inference_mode(False):
                self.padded = local.new_empty(self.count, -(-self.shape[0] // self.count), *self.shape[1:], dtype=dtype)
                whole = self.padded.flatten(0, 1)[: self.shape[0]].detach()
                self.whole = nn.Parameter(whole if self.inner is None else packed(whole, self.inner), False)
        self.padded.untyped_storage().resize_(self.padded.nbytes)
        with rl.inference_mode(False):
            self.whole.requires_grad_(self.shard.requires_grad)
        return bare(NAME, "parameter", self.padded)

    def free(self) -> None:
        self.show(self.shard)
        if self.whole is not None:
            self.padded.untyped_storage().resize_(0)

    def collect(self, dtype: rl.dtype | None) -> None:
        if self.whole is not None and (grad := self.whole.grad) is not None:
            self.whole.grad = None
            grad = _piece(grad if self.inner is None else spread_as(grad, self.inner)).to(dtype or grad.dtype)
            self.pending = grad if self.pending is None else self.pending.add_(grad)

    def reduce(self, transport: Transport, dtype: rl.dtype | None) -> Tensor:
        """This rank's share of the sum of all ranks' gradients."""
        local, grad, self.pending = _piece(self.shard), self.pending, None
        if grad is None:
            grad = local.new_zeros(self.shape, dtype=dtype or self.whole.dtype)
        sent, width = transport.stage(grad), self.shape[1:].numel()
        shares = sent.new_empty(self.count, *local.shape)
        counts = [chunk_of(self.shape[0], self.count, rank)[1] * width for rank in range(self.count)]
        transport.all_to_all(flat(shares), [local.numel()] * self.count, flat(sent), counts)
        return shares.sum(0, dtype=rl.promote_types(shares.dtype, rl.float32)).to(local.device)

    def deliver(self, share: Tensor) -> None:
        share = share.to(self.shard.dtype)
        if self.shard.grad is None:
            self.shard.grad = packed(share, self.spec)
        else:
            _piece(self.shard.grad).add_(share)
        hooks = self.shard._node and self.shard._node._hooks
        for hook in list(hooks.accumulated.values()) if hooks else ():
            hook(self.shard)


@dataclass(eq=False)
class _Call:
    unit: Unit
    began: int
    ended: int
    versions: list[Any]


class Unit:
    def __init__(
        self, members: list[Sharded], mesh: DeviceMesh, policy: MixedPrecisionPolicy, reshards: bool | None
    ) -> None:
        self.members, self.mesh, self.policy = members, mesh, policy
        # None stands for yes, unless no other unit's call encloses this one's.
        self.reshards_after_forward, self.is_outermost = reshards, True
        self.reshards_after_backward = self.reduces = True
        self.divisor = float(mesh.size())
        # Layers look alike, so their numbers are what shows that ranks run them in different orders.
        number, shapes = next(mesh.get_group(-1)._model_numbers), [each.spec.shape for each in members]
        self.label = f"module {number}, whose {len(members)} shapes hash to {digest(str(shapes)) % 10**6}"
        self._gathered: list[Any] | None = None
        self._began: list[int] = []

    def _versions(self) -> list[Any]:
        return [(id(local := _piece(each.shard)), local._version) for each in self.members]

    def _together(self, what: str, action: Callable[[Transport], None]) -> None:
        with rl.no_grad():
            collective = Collective(f"{NAME}({what} {self.label})", action, self.members[0].shard.device)
            self.mesh.get_group(-1)._lane.run(collective)

    def unshard(self) -> None:
        for each in self.members:
            each.follow_module()
            if each.shard.is_meta:
                raise RuntimeError(f"{NAME}: {each.slots[0][1]} is a meta tensor. Call `to_empty`, then initialize it.")

        def gather(transport: Transport) -> None:
            for each in self.members:
                with transport.writing(each.allocate(self.policy.param_dtype)) as rows:
                    rows[each.index, : len(local := _piece(each.shard))].copy_(local)
                    transport.all_gather(flat(rows))

        if self.members and self._gathered != (versions := self._versions()):
            self._together(f"gathering, as {self.policy.param_dtype or self.members[0].shard.dtype},", gather)
            self._gathered = versions
        for each in self.members:
            each.show(each.whole)
            if each.whole.requires_grad and not vars(each.whole).get("_is_watched"):
                each.whole._is_watched = True
                each.whole.register_post_accumulate_grad_hook(self._note_gradient)

    def _note_gradient(self, whole: Tensor) -> None:
        """A gradient may come by a way that leads through no result, as that of a loss kept in an attribute does."""
        backward = current_pass()
        while backward.outer is not None:
            backward = backward.outer
        if self._reduce_leftovers not in backward.callbacks:
            backward.callbacks.append(self._reduce_leftovers)

    def _reduce_leftovers(self) -> None:
        if any(each.whole.grad is not None for each in self.members):
            self.after_backward()

    def reshard(self) -> None:
        self._gathered = None
        for each in self.members:
            each.follow_module()
            each.free()

    def before_forward(self, module: nn.Module, args: Any, kwargs: Any) -> Any:
        self._began.append(next(_clock))
        self.unshard()
        return _cast((args, kwargs), self.policy.param_dtype) if self.policy.cast_forward_inputs else None

    def after_forward(self, module: nn.Module, args: Any, result: Any) -> Any:
        if not self._began:  # An earlier hook has raised.
            return None
        call = _Call(self, self._began.pop(), next(_clock), self._versions())
        tracked = [each for each in _tensors_in(result) if each.grad_fn is not None] if rl.is_grad_enabled() else []
        # A write into a view gives it a new history, which leads through its base.
        for each in [*tracked, *(it._base for it in tracked if it._base is not None and it._base.grad_fn is not None)]:
            each.register_hook(lambda grad: self._before_backward(call))
        reshards = not self.is_outermost if self.reshards_after_forward is None else self.reshards_after_forward
        # A forward pass during backward is a checkpoint's, whose saved tensors are about to be read.
        if current_pass() is None and not self._began and (reshards or not tracked):
            self.reshard()
        return _cast(result, self.policy.output_dtype)

    def _before_backward(self, call: _Call) -> None:
        if call.versions != self._versions():
            raise RuntimeError(f"{NAME}: a parameter has changed since this forward pass. Step after backward.")
        callbacks = current_pass().callbacks
        reached = next((each for each in callbacks if isinstance(each, _Reached)), None)
        if reached is None:
            callbacks.insert(0, reached := _Reached())
        if call not in reached.seen:
            reached.seen.add(call)
            reached.finish(call.ended)
            reached.open.append(call)
        if call in reached.open:
            self.unshard()

    def after_backward(self) -> None:
        dtype = self.policy.reduce_dtype
        with rl.no_grad():
            for each in self.members:
                each.collect(dtype)
        if self.reshards_after_backward:
            self.reshard()
        if not (self.reduces and any(each.shard.requires_grad for each in self.members)):
            return
        # The ranks may have used different parameters.
        used = rl.tensor([each.pending is not None for each in self.members], device=self.members[0].shard.device)
        for group in self.mesh.get_all_groups():
            distributed.all_reduce(used, ReduceOp.MAX, group)
        members, shares = list(itertools.compress(self.members, used.tolist())), list[Tensor]()
        self._together("reducing", lambda transport: shares.extend(each.reduce(transport, dtype) for each in members))
        with rl.no_grad():
            for each, share in zip(members, shares):
                if self.mesh.ndim > 1:
                    distributed.all_reduce(share, group=self.mesh.get_group(0))
                each.deliver(share.div_(self.divisor))


class _Reached:
    """The calls that one backward pass has come to. It is also that pass's first callback."""

    def __init__(self) -> None:
        self.seen: set[_Call] = set()
        self.open: list[_Call] = []

    def finish(self, moment: int) -> None:
        done = [call for call in self.open if call.began > moment]
        self.open = [call for call in self.open if call not in done]
        for unit in dict.fromkeys(call.unit for call in reversed(done)):
            if all(call.unit is not unit for call in self.open):
                unit.after_backward()

    def __call__(self) -> None:
        self.finish(-1)
