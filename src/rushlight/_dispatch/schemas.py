"""Which of a primitive's parameters are tensors, and which are attributes. Nothing is worked out until it is asked for.

A primitive's `operands` names its tensors; a `?` after a name allows a plain constant, such as None, in the tensor's
place. Names that the forward lacks stand for the first of its starred arguments. Without `operands`, the tensors are
the first parameter, unless that is `kind`, and those that have a reverse rule. A `generator` is the one with state.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, Literal, NamedTuple


class Parameter(NamedTuple):
    name: str
    role: Literal["tensor", "optional", "generator", "attribute"]
    # It stands for any number of arguments, and comes last.
    starred: bool = False


@cache
def schema_of(primitive: Any) -> tuple[Parameter, ...]:
    names, declared = list(primitive.parameters), primitive.operands
    if declared is None:
        declared = " ".join({names[0], *[rule[2:] for rule in primitive.rules]} - {"kind"})
    roles: dict[str, Any] = {each.rstrip("?"): "optional" if "?" in each else "tensor" for each in declared.split()}
    if primitive.variadic:
        names[-1:-1] = [name for name in roles if name not in names]
    roles["generator"] = "generator"
    starred = names[-1] if primitive.variadic else None
    return tuple([Parameter(name, roles.get(name, "attribute"), name == starred) for name in names])


def like_arguments(*places: int) -> Callable[..., Any]:
    """The shape rule of an op whose results are like its arguments in these places, as gradients are."""

    def describe(*args: Any) -> Any:
        results = [(args[place].shape, args[place].dtype) for place in places]
        return results if len(results) > 1 else results[0]

    return describe
