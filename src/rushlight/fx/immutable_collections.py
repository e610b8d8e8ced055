"""The lists and dicts among a node's arguments. Changing one in place would leave `Node.users` out of date."""

from typing import Any, NoReturn

from rushlight.utils._pytree import _dict_flatten, register_pytree_node

__all__ = ["immutable_dict", "immutable_list"]


def _refuse(self: Any, *args: Any, **kwargs: Any) -> NoReturn:
    """Raise `TypeError`, as this collection cannot be changed."""
    raise TypeError(f"An {type(self).__name__} cannot be changed. Assign a changed copy to node.args or node.kwargs.")


class immutable_list(list):
    """A list that cannot be changed."""

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (list(self),)


class immutable_dict(dict):
    """A dict that cannot be changed."""

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


register_pytree_node(immutable_list, lambda items: (list(items), None), lambda items, _: immutable_list(items))
register_pytree_node(immutable_dict, _dict_flatten, lambda values, keys: immutable_dict(zip(keys, values)))
