"""Pin the public names and signatures in tests/data/public_api.txt. With --check, list what has broken since then.

A line is `owner: promise; promise; ...` for a module or class. A promise is `< base`, or some names with the signature
that they share. Anything may be added without pinning again: names, and parameters that leave old calls as they were.
"""

from __future__ import annotations

import ast
import inspect
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from public_api import class_members, class_names, modules, public_bases, signature_of

PIN = Path(__file__).parent.parent / "tests/data/public_api.txt"
LONGEST_LINE = 40  # promises


def short(path: str) -> str:
    return "rl" + path.removeprefix("rushlight")


def lines_for(owner: str, signatures: dict[str, str], bases: Sequence[str] = ()) -> Iterator[str]:
    groups = defaultdict(list)
    for name, signature in signatures.items():
        groups[signature].append(name)
    promises = [f"< {short(base)}" for base in bases] + [" ".join(names) + each for each, names in groups.items()]
    # Breaking lines by initial keeps a refresh from moving every later promise to another line.
    lines = groupby(promises, key=lambda promise: promise[0] if len(promises) > LONGEST_LINE else None)
    return (f"{short(owner)}: {'; '.join(line)}" for _, line in lines)


def pinned_lines() -> Iterator[str]:
    """What has two names has its signature pinned under the first."""
    seen: set[int] = set()
    for module, members in modules().items():
        yield from lines_for(
            module, {name: "" if id(value) in seen else signature_of(value) for name, value in members.items()}
        )
        seen.update(map(id, members.values()))
    for cls, path in class_names().items():
        bases, signatures = public_bases(cls), {name: signature_of(each) for name, each in class_members(cls).items()}
        # The promise of a base covers what takes no arguments.
        covered = {name for base in (*bases, object) for name in dir(base) if signatures.get(name) in ("", "(self)")}
        own = {name: signature for name, signature in signatures.items() if name not in covered}
        yield from lines_for(path, own, [class_names()[base] for base in bases])


class Parameters(NamedTuple):
    positional: list[str]
    keywords: list[str]
    defaults: dict[str, str]
    takes_more: tuple[bool, bool]  # Whether there is a `*args`, and a `**kwargs`.

    @classmethod
    def parse(cls, signature: str) -> Parameters:
        given: Any = ast.parse(f"def f{signature}: pass").body[0].args  # type: ignore[attr-defined]
        positional = [each.arg for each in given.posonlyargs + given.args]
        named = [each.arg for each in given.kwonlyargs]
        defaults = [*zip(reversed(positional), reversed(given.defaults)), *zip(named, given.kw_defaults)]
        return cls(
            positional,
            [each.arg for each in given.args] + named,
            {name: ast.unparse(value) for name, value in defaults if value is not None},
            (given.vararg is not None, given.kwarg is not None),
        )


def keeps_calls(old_signature: str, new_signature: str) -> bool:
    """Whether every call that fitted the old signature fits the new one, and means the same."""
    if not old_signature or not new_signature or old_signature == new_signature:
        return old_signature in ("", new_signature)
    old, new = Parameters.parse(old_signature), Parameters.parse(new_signature)
    if len(new.positional) < len(old.positional) or (old.takes_more[0] and len(new.positional) > len(old.positional)):
        return False
    # Only a parameter that could not be named may change its name.
    now_called = {was: now for was, now in zip(old.positional, new.positional) if was not in old.keywords}
    renamed = [now_called.get(name, name) for name in old.positional]
    required = {*new.positional, *new.keywords} - new.defaults.keys()
    return (
        new.positional[: len(renamed)] == renamed
        and set(old.keywords) <= set(new.keywords)
        and all(new.defaults.get(now_called.get(name, name)) == value for name, value in old.defaults.items())
        and required <= {*renamed, *old.keywords}
        and all(now or not was for was, now in zip(old.takes_more, new.takes_more))
    )


def find(path: str) -> Any:
    """The object at a path as the pin spells it, or None."""
    try:
        return resolve_name("rushlight" + path.removeprefix("rl"))
    except (AttributeError, ImportError):
        return None


def breaks(line: str) -> Iterator[str]:
    """Say how the package no longer offers what a line of the pin promises."""
    path, _, promises = line.partition(": ")
    owner = find(path)
    for promise in promises.split("; "):
        if promise.startswith("< "):
            if find(promise[2:]) not in getattr(owner, "__mro__", ()):
                yield f"{path} no longer derives from {promise[2:]}"
            continue
        names, bracket, signature = promise.partition("(")
        for name in names.split():
            try:
                now = signature_of(member(owner, name))
            except AttributeError:
                yield f"{path}.{name} is gone"
                continue
            if not keeps_calls(bracket + signature, now):
                yield f"{path}.{name}{bracket}{signature} has become {now or 'something else'}"


def member(owner: Any, name: str) -> Any:
    if inspect.ismodule(owner):
        return getattr(owner, name)
    if not inspect.isclass(owner):
        raise AttributeError(name)
    getattr(owner, name, None)  # A member of `Tensor` is imported on its first use.
    return inspect.getattr_static(owner, name)


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["--check"]):
        sys.exit(__doc__)
    broken = [each for line in PIN.read_text().splitlines() for each in breaks(line)] if PIN.exists() else []
    print(*broken, sep="\n", end="\n" * bool(broken))
    if sys.argv[1:]:
        sys.exit("These break programs. If that is meant, run `make api`." if broken else 0)
    PIN.write_text("".join(f"{line}\n" for line in pinned_lines()))
