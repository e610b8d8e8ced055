"""Write docs/reference from the signatures and docstrings. Examples are left to `help()`, to keep the pages short.

With `--check`, write nothing, and fail if a module, class, function, method or property has no description.
"""

from __future__ import annotations

import inspect
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import GetSetDescriptorType
from typing import Any

from public_api import class_members, class_names, is_ours, modules, public_bases, signature_of

import rushlight

FOLDER = Path(__file__).parent.parent / "docs/reference"
# A module goes on the page of the longest of these that it lies in, or else on the last.
PAGES = {
    "rushlight": "Functions, dtypes and devices",
    "rushlight.Tensor": "The methods and attributes of a tensor",
    "rushlight.nn": "Modules and layers",
    "rushlight.nn.functional": "Layers as functions",
    "rushlight.nn.utils": "Clipping, parametrizations, pruning and packed sequences",
    "rushlight.optim": "Optimizers and schedules",
    "rushlight.distributions": "Probability distributions, constraints and transforms",
    "rushlight.distributed": "Process groups and collectives",
    "rushlight.utils": "Data loading and other tools",
    "rushlight.autograd": "Gradients, custom functions and their checks",
    "rushlight.ao": "Quantization and quantized layers, also known as `quantization`, `nn.quantized` and so on",
    "others": "`func`, `linalg`, `fft`, `special`, `serialization` and the rest",
}
NOTICE = "Written by `make api` from the docstrings. `help()` shows types and examples too."

UNDESCRIBED = "**No description.**"


def prose(value: Any) -> str:
    """The docstring on one line, without its examples."""
    value = getattr(value, "__func__", value)
    documented = inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value)
    text = value.__doc__ if documented or isinstance(value, property | GetSetDescriptorType) else None
    if not text or (inspect.isclass(value) and text.startswith(f"{value.__name__}(")):  # A named tuple's own.
        return ""
    paragraphs = [each for each in inspect.cleandoc(text).split("\n\n") if ">>>" not in each]
    listed = (
        re.sub(r"^    (\*{0,2}\w+(?:, \w+)*):", r"`\1`:", each.removeprefix("Args:"), flags=re.M) for each in paragraphs
    )
    return " ".join(" ".join(listed).split())


def entry(name: str, value: Any, indent: str = "") -> str:
    signature = re.sub(r"^\((self|cls)(, /)?(, |(?=\)))", "(", signature_of(value))
    return f"{indent}- `{name}{signature}` {prose(value) or UNDESCRIBED}"


def is_code(value: Any) -> bool:
    """Whether `value` can have a docstring of its own. Constants and fields cannot."""
    return inspect.isroutine(value) or isinstance(value, property)


def names_line(label: str, names: list[str], indent: str = "") -> list[str]:
    return [f"{indent}- {label}: {', '.join(f'`{name}`' for name in names)}"] if names else []


def class_lines(name: str, cls: type) -> Iterator[str]:
    bases = [f"`{class_names()[base].rpartition('.')[2]}`" for base in public_bases(cls)]
    yield entry(name, cls) + (f" Extends {' and '.join(bases)}." if bases else "")
    members = {name: value for name, value in class_members(cls).items() if name[0] != "_"}
    inherited = {name for base in public_bases(cls) for name in (*dir(base), *inspect.get_annotations(base))}
    # An override with no docstring does what its base describes.
    members = {name: value for name, value in members.items() if prose(value) or name not in inherited}
    yield from member_lines(members, "  ")


def member_lines(members: dict[str, Any], indent: str = "") -> Iterator[str]:
    fields = [name for name, value in members.items() if not prose(value) and not is_code(value)]
    yield from (entry(name, value, indent) for name, value in members.items() if name not in fields)
    yield from names_line("Attributes", fields, indent)


def module_lines(members: dict[str, Any], described: dict[Any, str], module: str) -> Iterator[str]:
    """`described` holds the first module to describe each definition, so that aliases are only named."""
    constants, elsewhere = [], defaultdict(list)
    for name, value in members.items():
        if not (inspect.isroutine(value) or inspect.isclass(value)) or not is_ours(value):
            constants.append(name)
        elif (home := described.setdefault(inspect.unwrap(value), module)) != module:
            elsewhere[home].append(name)
        elif name.endswith("_") and inspect.unwrap(value) is inspect.unwrap(members.get(name[:-1])):
            elsewhere[""].append(name)
        elif value is rushlight.Tensor:
            yield "- `Tensor` has [a page of its own](Tensor.md)."
        else:
            yield from class_lines(name, value) if inspect.isclass(value) else [entry(name, value)]
    yield from names_line("In place", elsewhere.pop("", []))
    yield from names_line("Constants and other objects", constants)
    for home, names in elsewhere.items():
        yield from names_line(f"As in `{home}`", names)


def tensor_lines(described: dict[Any, str]) -> Iterator[str]:
    members = {name: value for name, value in class_members(rushlight.Tensor).items() if name[0] != "_"}
    shared = [
        name for name, value in members.items() if inspect.isroutine(value) and inspect.unwrap(value) in described
    ]
    yield from (prose(rushlight.Tensor), "")
    yield from member_lines({name: value for name, value in members.items() if name not in shared})
    yield from names_line("As the functions of the same name", [name for name in shared if name[-1] != "_"])
    yield from names_line("The same, in place", [name for name in shared if name[-1] == "_"])


def page_of(module: str) -> str:
    within = [page for page in PAGES if "." in page and f"{module}.".startswith(f"{page}.")]
    return module if module in PAGES else max(within, key=len, default="others")


def file_name(page: str) -> str:
    return f"{page.removeprefix('rushlight.')}.md"


def all_pages() -> dict[str, list[str]]:
    described: dict[Any, str] = {}
    pages = {page: [f"# {page}", "", NOTICE] for page in PAGES}
    for module, members in modules().items():
        summary = prose(import_module(module)) or f"`{module}` {UNDESCRIBED}"
        # Each op's docstring names its results, and a module is described under its present name.
        if module == "rushlight.return_types" or summary.startswith("The earlier name"):
            continue
        lines = list(module_lines(members, described, module))
        if any(not line.startswith("- As in") for line in lines):
            pages[page_of(module)] += ["", f"## {module}", "", summary, "", *lines]
    pages["rushlight.Tensor"] += ["", *tensor_lines(described)]
    return pages


def main() -> None:
    pages = all_pages()
    if "--check" in sys.argv:
        empty = [
            f"{page}: {line.strip(' -')}" for page, lines in pages.items() for line in lines if UNDESCRIBED in line
        ]
        sys.exit("\n".join(empty) or 0)
    FOLDER.mkdir(exist_ok=True)
    for page, lines in pages.items():
        (FOLDER / file_name(page)).write_text("\n".join(lines) + "\n", encoding="utf-8")
    rows = [f"| [{page}]({file_name(page)}) | {topic} |" for page, topic in PAGES.items()]
    index = ["# Reference", "", NOTICE, "", "| Page | Holds |", "|---|---|", *rows]
    (FOLDER / "README.md").write_text("\n".join(index) + "\n")


if __name__ == "__main__":
    main()
