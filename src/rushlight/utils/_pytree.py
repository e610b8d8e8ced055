"""Nested containers as flat lists of leaves. A class registered here is also a container to `vmap` and `grad`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, MutableMapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rushlight._base.trees import NODES, join_node, split_node

PyTree = Context = Any
IsLeaf = Callable[[Any], bool] | None


class NodeDef(NamedTuple):
    type: Any
    flatten_fn: Callable[[Any], Any]
    unflatten_fn: Callable[[Any, Any], Any]


class _Nodes(MutableMapping[Any, NodeDef]):
    """How each class of container is taken apart. Named tuples need no registering, but answer too."""

    def __getitem__(self, cls: Any) -> NodeDef:
        if cls not in NODES and not (isinstance(cls, type) and issubclass(cls, tuple) and hasattr(cls, "_fields")):
            raise KeyError(cls)
        if cls in NODES:
            flatten, unflatten = NODES[cls]
            return NodeDef(cls, lambda node: ([*(parts := flatten(node))[0]], parts[1]), unflatten)
        return NodeDef(cls, split_node, lambda children, context: join_node(cls, children, context))

    def __setitem__(self, cls: Any, node: NodeDef) -> None:
        NODES[cls] = node.flatten_fn, node.unflatten_fn

    def __delitem__(self, cls: Any) -> None:
        del NODES[cls]

    def __iter__(self) -> Iterator[type]:
        return iter(NODES)

    def __len__(self) -> int:
        return len(NODES)


SUPPORTED_NODES = _Nodes()
_WITH_KEYS: dict[type, Any] = {}
SERIALIZED_TYPES: dict[str, type] = {f"{cls.__module__}.{cls.__name__}": cls for cls in NODES}
_get_node_type = type


@dataclass
class TreeSpec:
    """The structure of a tree without its leaves. That of a leaf has the type None."""

    type: Any = None
    context: Any = None
    children_specs: list[TreeSpec] = field(default_factory=list)

    def is_leaf(self) -> bool:
        return self.type is None

    def children(self) -> list[TreeSpec]:
        return self.children_specs

    @property
    def num_children(self) -> int:
        return len(self.children_specs)

    @property
    def num_leaves(self) -> int:
        return 1 if self.type is None else sum(child.num_leaves for child in self.children_specs)

    def unflatten(self, leaves: Iterable[Any]) -> Any:
        leaves = list(leaves)
        if len(leaves) != self.num_leaves:
            raise ValueError(f"tree_unflatten: got {len(leaves)} leaves for a structure that holds {self.num_leaves}.")
        return self._fill(iter(leaves))

    def _fill(self, supply: Iterator[Any]) -> Any:
        if self.type is None:
            return next(supply)
        return join_node(self.type, [child._fill(supply) for child in self.children_specs], self.context)

    def flatten_up_to(self, tree: Any) -> list[Any]:
        """Return the parts of `tree` that stand where this structure has its leaves."""
        if self.type is None:
            return [tree]
        children, context = split_node(tree) or ([], None)
        if isinstance(tree, dict) and isinstance(self.context, list) and tree.keys() == set(self.context):
            children = [tree[key] for key in self.context]
        elif (type(tree), context, len(children)) != (self.type, self.context, self.num_children):
            raise ValueError(f"Expected a {self.type.__name__} of {self.num_children} items, but got {tree!r}.")
        return [leaf for spec, child in zip(self.children_specs, children) for leaf in spec.flatten_up_to(child)]


LeafSpec = TreeSpec


@dataclass(frozen=True)
class MappingKey:
    key: Any

    def get(self, mapping: Any) -> Any:
        return mapping[self.key]

    def __str__(self) -> str:
        return f"[{self.key!r}]"


@dataclass(frozen=True)
class GetAttrKey:
    name: str

    def get(self, holder: Any) -> Any:
        return getattr(holder, self.name)

    def __str__(self) -> str:
        return f".{self.name}"


@dataclass(frozen=True)
class SequenceKey:
    idx: int

    def get(self, sequence: Any) -> Any:
        return sequence[self.idx]

    def __str__(self) -> str:
        return f"[{self.idx}]"


def _list_flatten(items: list[Any]) -> tuple[list[Any], None]:
    return items, None


def _list_unflatten(values: Iterable[Any], context: Any) -> list[Any]:
    return list(values)


def _list_flatten_with_keys(items: list[Any]) -> tuple[list[tuple[SequenceKey, Any]], None]:
    return [(SequenceKey(index), item) for index, item in enumerate(items)], None


def is_structseq_instance(value: Any) -> bool:
    """Whether `value` is a tuple with named fields, as ops return."""
    return isinstance(value, tuple) and (hasattr(value, "n_fields") or type(value).__module__.endswith(".return_types"))


def tree_is_leaf(tree: Any, is_leaf: IsLeaf = None) -> bool:
    return (is_leaf is not None and is_leaf(tree)) or split_node(tree) is None


def _dict_flatten(mapping: Any) -> tuple[list[Any], Any]:
    return list(mapping.values()), list(mapping)


def _dict_unflatten(values: Iterable[Any], context: Any) -> dict[Any, Any]:
    return dict(zip(context, values))


def _dict_flatten_with_keys(mapping: Any) -> tuple[list[tuple[MappingKey, Any]], Any]:
    return [(MappingKey(key), value) for key, value in mapping.items()], list(mapping)


def register_pytree_node(
    cls: type, flatten_fn: Any, unflatten_fn: Any, *, serialized_type_name: str | None = None, **for_export: Any
) -> None:
    """Make `cls` a container: `flatten_fn(node)` gives `(children, context)`, from which `unflatten_fn` rebuilds it.

    `export.save` knows the class by `serialized_type_name`, and writes its context as JSON.
    """
    if serialized_type_name is not None:
        SERIALIZED_TYPES[serialized_type_name] = cls
    NODES[cls] = flatten_fn, unflatten_fn
    _WITH_KEYS[cls] = for_export.get("flatten_with_keys_fn")


_register_pytree_node = register_pytree_node


def register_constant(cls: type) -> None:
    """Make instances of `cls` part of a tree's structure, with no leaves."""
    register_pytree_node(cls, lambda constant: ([], constant), lambda children, constant: constant)


def tree_flatten(tree: Any, is_leaf: IsLeaf = None) -> tuple[list[Any], TreeSpec]:
    """Return the leaves of `tree` and its structure."""
    found: list[Any] = []
    return found, _described(tree, is_leaf, found)


def _described(node: Any, is_leaf: IsLeaf, found: list[Any]) -> TreeSpec:
    """A closure that called itself would be a cycle, and keep the leaves until the next collection."""
    parts = None if is_leaf is not None and is_leaf(node) else split_node(node)
    if parts is None:
        found.append(node)
        return TreeSpec()
    return TreeSpec(type(node), parts[1], [_described(child, is_leaf, found) for child in parts[0]])


def tree_unflatten(leaves: Iterable[Any], treespec: TreeSpec) -> Any:
    return treespec.unflatten(leaves)


def tree_leaves(tree: Any, is_leaf: IsLeaf = None) -> list[Any]:
    return tree_flatten(tree, is_leaf)[0]


def tree_structure(tree: Any, is_leaf: IsLeaf = None) -> TreeSpec:
    return tree_flatten(tree, is_leaf)[1]


def tree_map(func: Callable[..., Any], tree: Any, *rests: Any, is_leaf: IsLeaf = None) -> Any:
    """Return `tree` with `func` applied to each leaf, along with what the other trees have in its place."""
    leaves, spec = tree_flatten(tree, is_leaf)
    return spec.unflatten(map(func, leaves, *map(spec.flatten_up_to, rests)))


def tree_map_(func: Callable[..., Any], tree: Any, *rests: Any, is_leaf: IsLeaf = None) -> Any:
    tree_map(func, tree, *rests, is_leaf=is_leaf)
    return tree


def tree_map_only(which: Any, /, func: Callable[[Any], Any], tree: Any, is_leaf: IsLeaf = None) -> Any:
    """Like `tree_map`, for the leaves of some types, or those that a function accepts."""
    applies = which if callable(which) and not isinstance(which, type) else lambda leaf: isinstance(leaf, which)
    return tree_map(lambda leaf: func(leaf) if applies(leaf) else leaf, tree, is_leaf=is_leaf)


def tree_all(pred: Callable[[Any], bool], tree: Any, is_leaf: IsLeaf = None) -> bool:
    return all(map(pred, tree_leaves(tree, is_leaf)))


def tree_any(pred: Callable[[Any], bool], tree: Any, is_leaf: IsLeaf = None) -> bool:
    return any(map(pred, tree_leaves(tree, is_leaf)))


def tree_iter(tree: Any, is_leaf: IsLeaf = None) -> Iterator[Any]:
    return iter(tree_leaves(tree, is_leaf))


def tree_leaves_with_path(tree: Any, is_leaf: IsLeaf = None) -> list[tuple[tuple[Any, ...], Any]]:
    """Return each leaf after the keys that lead to it."""
    if tree_is_leaf(tree, is_leaf):
        return [((), tree)]
    if with_keys := _WITH_KEYS.get(type(tree)):
        children = with_keys(tree)[0]
    elif hasattr(tree, "_fields"):
        children = zip(map(GetAttrKey, tree._fields), tree)
    elif isinstance(tree, dict):
        children = _dict_flatten_with_keys(tree)[0]
    else:
        children = _list_flatten_with_keys(SUPPORTED_NODES[type(tree)].flatten_fn(tree)[0])[0]
    return [((key, *path), leaf) for key, child in children for path, leaf in tree_leaves_with_path(child, is_leaf)]


def tree_flatten_with_path(tree: Any, is_leaf: IsLeaf = None) -> tuple[list[tuple[tuple[Any, ...], Any]], TreeSpec]:
    return tree_leaves_with_path(tree, is_leaf), tree_structure(tree, is_leaf)


def tree_map_with_path(func: Callable[..., Any], tree: Any, *rests: Any, is_leaf: IsLeaf = None) -> Any:
    pairs, spec = tree_flatten_with_path(tree, is_leaf)
    return spec.unflatten(func(*pair, *others) for pair, *others in zip(pairs, *map(spec.flatten_up_to, rests)))


def keystr(kp: Iterable[Any]) -> str:
    return "".join(map(str, kp))
