"""Which part of a tensor each rank of a mesh holds, and how to get from one such arrangement to another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace

from rushlight import Tensor, distributed
from rushlight.distributed import ReduceOp
from rushlight.distributed.device_mesh import DeviceMesh

_REDUCTIONS = {"sum": ReduceOp.SUM, "avg": ReduceOp.AVG, "max": ReduceOp.MAX, "min": ReduceOp.MIN}


class Placement:
    """How a tensor is spread along one dimension of a mesh."""

    def is_shard(self, dim: int | None = None) -> bool:
        """Return whether this is a `Shard`, and along `dim` if that is given."""
        return isinstance(self, Shard) and dim in (None, self.dim)

    def is_replicate(self) -> bool:
        """Return whether this is `Replicate`."""
        return isinstance(self, Replicate)

    def is_partial(self, reduce_op: str | None = None) -> bool:
        """Return whether this is `Partial`, and with `reduce_op` if that is given."""
        return isinstance(self, Partial) and reduce_op in (None, self.reduce_op)


@dataclass(frozen=True)
class Replicate(Placement):
    """Every rank has all of it."""


@dataclass(frozen=True)
class Shard(Placement):
    """Each rank has a slice along `dim`, as `chunk` cuts them. The last may be short or empty."""

    dim: int


@dataclass(frozen=True)
class _StridedShard(Shard):
    """A `Shard` that cuts after the mesh's later dimensions have cut `dim` in `split_factor` parts."""

    _: KW_ONLY
    split_factor: int


@dataclass(frozen=True)
class Partial(Placement):
    """Each rank has a term of it."""

    reduce_op: str = "sum"

    def __post_init__(self) -> None:
        if self.reduce_op not in _REDUCTIONS:
            raise ValueError(f"Partial: reduce_op must be one of {', '.join(_REDUCTIONS)}, not {self.reduce_op!r}.")


REPLICATE, SUM = Replicate(), Partial()


def chunk_of(size: int, count: int, index: int) -> tuple[int, int]:
    """The start and the length of a rank's slice."""
    step = -(-size // count)
    return (start := min(step * index, size)), min(step, size - start)


@dataclass(frozen=True)
class Spec:
    """A whole tensor's shape, and a placement for each dimension of its mesh."""

    mesh: DeviceMesh
    placements: tuple[Placement, ...]
    shape: tuple[int, ...]

    def placed(self, placements: Sequence[Placement]) -> Spec:
        return Spec(self.mesh, tuple(placements), self.shape)

    def reduced(self) -> Spec:
        """With sums carried out. That is also how the gradient of such a tensor is spread."""
        return self.placed([REPLICATE if isinstance(each, Partial) else each for each in self.placements])

    def whole(self) -> Spec:
        return self.placed([REPLICATE] * self.mesh.ndim)

    def cuts(self) -> list[tuple[int, int]]:
        """The dimension of the mesh and of the tensor for each `Shard`, in the order in which they cut."""
        found = [(axis, each.dim) for axis, each in enumerate(self.placements) if isinstance(each, Shard)]
        return sorted(found, key=lambda cut: isinstance(self.placements[cut[0]], _StridedShard))

    def box(self, cuts: Sequence[tuple[int, int]] | None = None) -> tuple[list[int], list[int]]:
        """Where this rank's piece begins, and its shape."""
        starts, sizes = [0] * len(self.shape), list(self.shape)
        for axis, dim in self.cuts() if cuts is None else cuts:
            start, sizes[dim] = chunk_of(sizes[dim], self.mesh.shape[axis], self.mesh._here[axis])
            starts[dim] += start
        return starts, sizes

    def piece_of(self, whole: Tensor) -> Tensor:
        return within(whole, *self.box())


def within(tensor: Tensor, starts: Sequence[int], sizes: Sequence[int]) -> Tensor:
    return tensor[(*(slice(start, start + size) for start, size in zip(starts, sizes)), ...)]


def checked_spec(op: str, mesh: DeviceMesh, placements: Sequence[Placement] | None, shape: Sequence[int]) -> Spec:
    chosen = [REPLICATE] * mesh.ndim if placements is None else list(placements)
    if len(chosen) != mesh.ndim or not all(isinstance(each, Placement) for each in chosen):
        raise ValueError(f"{op}: needs a placement for each of the mesh's {mesh.ndim} dimensions, not {placements}.")
    if any(isinstance(each, Shard) and not -len(shape) <= each.dim < len(shape) for each in chosen):
        raise AssertionError(f"{op}: {placements} names a dimension that shape {tuple(shape)} does not have.")
    if len({each for each in chosen if isinstance(each, Partial)}) > 1:
        raise ValueError(f"{op}: the result of {placements} would depend on the order. Use one reduce_op.")
    chosen = [replace(each, dim=each.dim % len(shape)) if isinstance(each, Shard) else each for each in chosen]
    return Spec(mesh, tuple(chosen), tuple(shape))


def moved(piece: Tensor, source: Spec, target: Spec) -> Tensor:
    """This rank's piece under `target`, in memory of its own. All ranks of the mesh must call it."""
    mesh, given, cuts, new_cuts = source.mesh, piece, source.cuts(), target.cuts()
    # A cut can stay if all that come before it in its dimension of the tensor stay too.
    kept: list[tuple[int, int]] = []
    for dim in range(len(source.shape)):
        for old, new in zip(*([cut for cut in each if cut[1] == dim] for each in (cuts, new_cuts))):
            if old != new:
                break
            kept.append(old)
    changed = [(axis, *pair) for axis, pair in enumerate(zip(source.placements, target.placements)) if len({*pair}) > 1]
    for axis, before, _ in changed:
        if isinstance(before, Partial) and not piece.is_meta:
            distributed.all_reduce(piece := piece.clone(), _REDUCTIONS[before.reduce_op], mesh.get_group(axis))
    for axis, dim in reversed([cut for cut in cuts if cut not in kept]):
        cuts.remove((axis, dim))
        piece = _gathered(piece, dim, source.box(cuts)[1][dim], mesh, axis)
    for axis, dim in [cut for cut in new_cuts if cut not in kept]:
        piece = given = piece.narrow(dim, *chunk_of(piece.shape[dim], mesh.shape[axis], mesh._here[axis]))
    for axis, _, after in changed:
        if after == SUM and mesh._here[axis]:
            piece = piece.new_zeros(piece.shape)
    return piece.new_empty(piece.shape).copy_(piece) if piece is given else piece


def _gathered(piece: Tensor, dim: int, size: int, mesh: DeviceMesh, axis: int) -> Tensor:
    count, rows = mesh.shape[axis], piece.movedim(dim, 0)
    padded = rows.new_empty(count, -(-size // count), *rows.shape[1:])
    if not piece.is_meta:
        (own := padded[mesh._here[axis]])[: len(rows)] = rows
        distributed.all_gather_single(padded, own, mesh.get_group(axis))
    return padded.flatten(0, 1)[:size].movedim(0, dim).contiguous()
