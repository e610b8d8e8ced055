"""Running one op on the pieces of its operands.

A rule labels the dimensions of the operands and the result, as `einsum` does. Along each dimension of the mesh, one
label is cut: operands that have it are sharded there, and the others are replicated. If the result lacks that label,
each rank has computed a term of it. Dimensions labelled None are never cut.
"""

from __future__ import annotations

import contextlib
import contextvars
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._layouts import parts_of, replace_parts
from rushlight._layouts.lifting import each_tensor
from rushlight._sharding.dtensor import SPREAD, spec_of, spread_as, unwrap, wrap
from rushlight._sharding.placements import REPLICATE, SUM, Placement, Shard, Spec

Labels = Sequence[Hashable]
_PLAIN_IS_REPLICATED = contextvars.ContextVar("plain_is_replicated", default=False)


@contextlib.contextmanager
def implicit_replication() -> Iterator[None]:
    """In this block, a plain tensor beside a DTensor counts as being the same on all ranks."""
    token = _PLAIN_IS_REPLICATED.set(True)
    try:
        yield
    finally:
        _PLAIN_IS_REPLICATED.reset(token)


class Call:
    """`function(*args, **kwargs)`, whose parameters are `names`. `tensors` are its operands, in that order."""

    def __init__(
        self, op: str, function: Any, names: Sequence[str], args: Sequence[Any], kwargs: dict[str, Any], in_place: bool
    ) -> None:
        self.op, self.function, self.args = op, function, args
        self.kwargs = {name: kwargs[name] for name in names if name in kwargs} | kwargs
        self.named = dict(zip(names, args)) | kwargs
        self.in_place = in_place or bool(self.named.get("inplace"))
        if self.named.get("out") is not None:
            SPREAD.refuse(f"{op} with out=")
        self.tensors: list[Tensor] = []
        for value in (*args, *self.kwargs.values()):
            each_tensor(self.tensors.append, value)
        self.mesh = spec_of(next(each for each in self.tensors if SPREAD.owns(each))).mesh
        for place, each in enumerate(self.tensors):
            if SPREAD.owns(each) and (spec := spec_of(each)).mesh != self.mesh:
                if spec.shape or spec != spec.whole():
                    raise ValueError(f"{op}: its operands are on {self.mesh} and {spec.mesh}. Use one mesh for both.")
                # A number that all ranks know is at home on any mesh. Clipping joins the norms of several.
                self.tensors[place] = unwrap(each, spec)

    def run(self, pieces: Sequence[Tensor]) -> Any:
        supply = iter(pieces)
        args = [each_tensor(lambda _: next(supply), value) for value in self.args]
        kwargs = {name: each_tensor(lambda _: next(supply), value) for name, value in self.kwargs.items()}
        return self.function(*args, **kwargs)

    def spec(self, tensor: Tensor) -> Spec:
        if SPREAD.owns(tensor):
            return spec_of(tensor)
        if tensor.numel() != 1 and not _PLAIN_IS_REPLICATED.get():
            raise RuntimeError(
                f"{self.op}: got mixed Tensor and DTensor, the first of shape {tuple(tensor.shape)}. Convert it with "
                "distribute_tensor or DTensor.from_local."
            )
        return Spec(self.mesh, (REPLICATE,) * self.mesh.ndim, tuple(tensor.shape))

    def target(self) -> Tensor:
        """The operand that is written, made ready for that."""
        target = self.tensors[0]
        if not SPREAD.owns(target):
            raise RuntimeError(f"{self.op}: cannot write a DTensor into a plain tensor. Pass its `.full_tensor()`.")
        if rl.is_grad_enabled() and any(each.requires_grad for each in self.tensors):
            raise RuntimeError(
                f"{self.op}: a write into a DTensor cannot be differentiated. Use the form that returns a new tensor, "
                "or `torch.no_grad()`."
            )
        if parts_of(target).is_fetched:
            raise RuntimeError(
                f"{self.op}: this view was fetched from other ranks, so a write would not reach the DTensor that it "
                "shows. Write into that one's `.to_local()`."
            )
        if (spec := spec_of(target)) != spec.reduced():
            replace_parts(target, parts_of(spread_as(target.detach(), spec.reduced())))
        return target


def _along(labels: Labels, label: Hashable, cut: Shard | None, otherwise: Placement) -> Placement:
    if cut is None:
        return REPLICATE
    return replace(cut, dim=labels.index(label)) if label in labels else otherwise


def propagate(
    call: Call,
    labels: Sequence[Labels],
    result_labels: Labels,
    *,
    addend: int | None = None,
    is_view: bool = False,
    run: Callable[[list[Tensor], list[Spec]], Any] | None = None,
) -> Any:
    """Carry out `call`, or `run(pieces, specs)` in its place.

    Args:
        labels: For each operand. They are matched from the right, and a dimension that is broadcast loses its label.
        addend: The operand that is added to the result, and so must be counted once.
    """
    target = call.target() if call.in_place else None
    tensors, specs = call.tensors, [call.spec(each) for each in call.tensors]
    sizes: dict[Hashable, set[int]] = {}
    labels = [([None] * len(spec.shape) + [*own])[len(own) :] for own, spec in zip(labels, specs, strict=True)]
    for own, spec in zip(labels, specs):
        for label, size in zip(own, spec.shape):
            sizes.setdefault(label, set()).add(size)
    full = {label: max(found - {1}, default=1) for label, found in sizes.items() if len(found - {1}) < 2}
    labels = [
        [label if full.get(label) == size else None for label, size in zip(own, spec.shape)]
        for own, spec in zip(labels, specs)
    ]

    # The largest operand stays where it is, as it would cost the most to move.
    leaders = [0] if call.in_place else sorted(range(len(specs)), key=lambda place: -tensors[place].numel())
    cuts: list[tuple[Hashable, Shard | None]] = []
    for axis in range(call.mesh.ndim):
        offers = [
            (labels[at][each.dim], each) for at in leaders if isinstance(each := specs[at].placements[axis], Shard)
        ]
        cuts.append(next((offer for offer in offers if offer[0] is not None), (None, None)))
    placements = tuple(_along(result_labels, *cut, SUM) for cut in cuts)

    pieces, wanted = [], []
    for place, (tensor, own, spec) in enumerate(zip(tensors, labels, specs)):
        # A replicated operand serves each rank's part of the work, so each rank finds a term of its gradient.
        spread, grads = ([_along(own, *cut, otherwise) for cut in cuts] for otherwise in (REPLICATE, SUM))
        for axis in [axis for axis, each in enumerate(placements) if each == SUM and place == addend]:
            spread[axis], grads[axis] = SUM, REPLICATE
        wanted.append(spec.placed(spread))
        if not SPREAD.owns(tensor) and not tensor.requires_grad and wanted[-1] == spec:
            pieces.append(tensor)
        else:
            pieces.append(unwrap(spread_as(tensor, wanted[-1]), spec.placed(grads)))
    if target is not None and wanted[0] != specs[0]:
        raise RuntimeError(f"{call.op}: cannot write into {specs[0]} from shapes {[each.shape for each in specs]}.")
    result = call.run(pieces) if run is None else run(pieces, wanted)
    if target is not None:
        rl.autograd.graph.increment_version(target)
        return target
    is_fetched = is_view and (wanted[0] != specs[0] or parts_of(tensors[0]).is_fetched)

    def wrapped(piece: Tensor) -> Tensor:
        if piece is pieces[0] and wanted[0] == specs[0] and SPREAD.owns(tensors[0]):
            return tensors[0]
        shape = list(piece.shape)
        for (label, _), each in zip(cuts, placements):
            if isinstance(each, Shard):
                shape[each.dim] = full[label]
        return wrap(piece, Spec(call.mesh, placements, tuple(shape)), None, is_fetched)

    return each_tensor(wrapped, result)
