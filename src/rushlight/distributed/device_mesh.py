"""Ranks arranged as an array, with a process group along each of its dimensions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

import rushlight as rl
from rushlight import Tensor
from rushlight.distributed._groups import (
    GroupMember,
    ProcessGroup,
    get_node_local_rank,
    get_process_group_ranks,
    get_rank,
    get_world_size,
    init_process_group,
    is_initialized,
    new_group,
)

__all__ = ["DeviceMesh", "init_device_mesh"]


def _group_of(ranks: list[int]) -> ProcessGroup:
    if ranks == list(range(get_world_size())):
        return GroupMember.WORLD  # type: ignore[return-value]
    return new_group(ranks, use_local_synchronization=True, sort_ranks=False)


class DeviceMesh:
    """All ranks must make the same mesh. `mesh["tp"]` is the part along one dimension that this rank is in.

    In a `with` block it is the mesh of the calls that name none.
    """

    _entered: ClassVar[list[DeviceMesh]] = []

    def __init__(
        self,
        device_type: str,
        mesh: Any,
        *,
        mesh_dim_names: Sequence[str] | None = None,
        backend_override: Any = None,
        _groups: Sequence[ProcessGroup] | None = None,
    ) -> None:
        if device_type not in ("cpu", "cuda"):
            raise RuntimeError(f"DeviceMesh: device_type must be 'cpu' or 'cuda', with no index, not {device_type!r}.")
        if backend_override:
            raise NotImplementedError("DeviceMesh: backend_override is not available. Use DeviceMesh.from_group.")
        ranks = np.array(mesh.tolist() if isinstance(mesh, Tensor) else mesh, np.int64, ndmin=1)
        names = None if mesh_dim_names is None else tuple(mesh_dim_names)
        if names is not None and not len(set(names)) == len(names) == ranks.ndim:
            raise RuntimeError(f"DeviceMesh: needs a distinct name for each of {ranks.ndim} dimensions, not {names}.")
        if not is_initialized():
            init_process_group()
            if device_type == "cuda":
                rl.cuda.set_device(get_node_local_rank(get_rank()) % max(rl.cuda.device_count(), 1))
        if len(set(ranks.flat) & set(range(get_world_size()))) != max(ranks.size, 1):
            raise RuntimeError(f"DeviceMesh: needs distinct ranks below {get_world_size()}, but got {ranks.tolist()}.")
        self.device_type, self.mesh_dim_names, self._ranks = device_type, names, ranks
        self.shape, self.ndim, self._root = ranks.shape, ranks.ndim, self
        self._flattened: dict[str, DeviceMesh] = {}
        self._key = device_type, ranks.shape, ranks.tobytes(), names
        self._place: tuple[int, ...] | None = next(map(tuple, np.argwhere(ranks == get_rank()).tolist()), None)
        if _groups is None and self._place is not None:
            _groups = [_group_of(self._through_here([dim]).tolist()) for dim in range(ranks.ndim)]
        self._groups = list(_groups or ())

    @staticmethod
    def from_group(
        group: ProcessGroup | Sequence[ProcessGroup],
        device_type: str,
        mesh: Any = None,
        *,
        mesh_dim_names: Sequence[str] | None = None,
    ) -> DeviceMesh:
        """Return the mesh that has these groups, one for each dimension. With several, `mesh` must give the ranks."""
        groups = [group] if isinstance(group, ProcessGroup) else list(group)
        members = [get_process_group_ranks(each) for each in groups]
        ranks = members[0] if mesh is None else mesh
        made = DeviceMesh(device_type, ranks, mesh_dim_names=mesh_dim_names, _groups=groups)
        if members != [made._through_here([dim]).tolist() for dim in range(made.ndim)]:
            raise ValueError(f"from_group: groups of ranks {members} do not fit the mesh {made._ranks.tolist()}.")
        return made

    @property
    def mesh(self) -> Tensor:
        """The ranks."""
        return rl.tensor(self._ranks.tolist(), dtype=rl.int32, device="cpu")

    @property
    def _here(self) -> tuple[int, ...]:
        if self._place is None:
            raise RuntimeError(f"Rank {get_rank()} is not in the mesh {self._ranks.tolist()}. Only members can use it.")
        return self._place

    def _through_here(self, dims: Sequence[int]) -> Any:
        index = tuple(slice(None) if dim in dims else place for dim, place in enumerate(self._here))
        return self._ranks[index].transpose([sorted(dims).index(dim) for dim in dims])

    def _dim(self, mesh_dim: int | str | None) -> int:
        if isinstance(mesh_dim, str):
            if mesh_dim not in (self.mesh_dim_names or ()):
                raise KeyError(f"DeviceMesh: no dimension is named {mesh_dim!r}. The names are {self.mesh_dim_names}.")
            return (self.mesh_dim_names or ()).index(mesh_dim)
        if mesh_dim is None and self.ndim > 1:
            raise RuntimeError(f"DeviceMesh: this mesh has {self.ndim} dimensions. Pass mesh_dim.")
        return range(self.ndim)[mesh_dim or 0]

    def size(self, mesh_dim: int | None = None) -> int:
        """Return the number of ranks, in all or along one dimension."""
        return self._ranks.size if mesh_dim is None else self.shape[self._dim(mesh_dim)]

    def get_rank(self) -> int:
        """Return this process's rank in the default group."""
        return get_rank()

    def get_local_rank(self, mesh_dim: int | str | None = None) -> int:
        """Return this rank's place along a dimension."""
        return self._here[self._dim(mesh_dim)]

    def get_coordinate(self) -> tuple[int, ...] | None:
        """Return this rank's place along each dimension, or None if it is not in the mesh."""
        return self._place

    def get_group(self, mesh_dim: int | str | None = None) -> ProcessGroup:
        """Return the group of the ranks that differ from this one only along a dimension."""
        if isinstance(mesh_dim, str) and mesh_dim in self._root._flattened:
            return self._root._flattened[mesh_dim].get_group()
        return self._groups[range(len(self._here))[self._dim(mesh_dim)]]

    def get_all_groups(self) -> list[ProcessGroup]:
        """Return the group along each dimension."""
        return list(self._groups)

    def __getitem__(self, mesh_dim_names: str | Sequence[str]) -> DeviceMesh:
        names = (mesh_dim_names,) if isinstance(mesh_dim_names, str) else tuple(mesh_dim_names)
        if len(names) == 1 and names[0] in self._root._flattened:
            return self._root._flattened[names[0]]
        dims = [self._dim(name) for name in names]
        return self._part(self._through_here(dims), names, [self._groups[dim] for dim in dims])

    def _part(self, ranks: Any, names: Sequence[str], groups: Sequence[ProcessGroup] | None) -> DeviceMesh:
        part = DeviceMesh(self.device_type, ranks, mesh_dim_names=names, _groups=groups)
        part._root = self._root
        return part

    def _flatten(self, mesh_dim_name: str | None = None) -> DeviceMesh:
        """Return these ranks as one dimension, which the whole mesh then knows by that name."""
        name = mesh_dim_name or "_".join(self.mesh_dim_names or ())
        known = self._root._flattened.get(name)
        if known is None:
            known = self._root._flattened[name] = self._part(self._ranks.ravel(), [name], None)
        if known._ranks.tolist() != self._ranks.ravel().tolist():
            raise ValueError(f"_flatten: {name!r} stands for other ranks already. Choose another name.")
        return known

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeviceMesh) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __deepcopy__(self, memo: dict[int, Any]) -> DeviceMesh:
        return self

    def __enter__(self) -> DeviceMesh:
        self._entered.append(self)
        return self

    def __exit__(self, *error: object) -> None:
        self._entered.pop()

    def __repr__(self) -> str:
        named = ", ".join(f"{name}={size}" for name, size in zip(self.mesh_dim_names or (), self.shape))
        return f"DeviceMesh({f'({named})' if named else self.shape}, {self.device_type!r})"


def init_device_mesh(
    device_type: str,
    mesh_shape: Sequence[int],
    *,
    mesh_dim_names: Sequence[str] | None = None,
    backend_override: Any = None,
) -> DeviceMesh:
    """Return the first ranks, in order, as a mesh of that shape. It makes the default group if there is none."""
    ranks = np.arange(math.prod(mesh_shape)).reshape(mesh_shape)
    return DeviceMesh(device_type, ranks, mesh_dim_names=mesh_dim_names, backend_override=backend_override)
