"""Names that exist only so that other libraries can import them."""

from __future__ import annotations

from typing import Any


def absent(module: str, names: str, reason: str) -> Any:
    """A class for each of the names, which can be imported, subclassed and tested for, but raises when it is called."""
    path = module and f".{module}"

    def placeholder(name: str) -> type:
        def refuse(cls: type, *args: Any, **kwargs: Any) -> Any:
            raise NotImplementedError(f"torch{path}.{name} is not available in rushlight: {reason}.")

        return type(
            name,
            (),
            {"__new__": refuse, "_absent": True, "__module__": f"rushlight{path}", "__doc__": f"Absent: {reason}."},
        )

    made = [placeholder(name) for name in names.split()]
    return made[0] if len(made) == 1 else made


def is_absent(value: object) -> bool:
    """Whether `value` is marked as one that only raises. Subclasses of a placeholder are not."""
    return getattr(getattr(value, "__wrapped__", value), "__dict__", {}).get("_absent") is True
