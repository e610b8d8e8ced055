"""`draw`."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rushlight._core.tensor import Tensor
from rushlight._tape.nodes import AccumulateGrad, Node


def _quoted(*lines: str) -> str:
    """A DOT string that shows the lines as they are. Graphviz reads entities and backslashes even inside quotes."""
    printable = ["".join(each if each.isprintable() else repr(each)[1:-1] for each in line) for line in lines]
    escaped = [line.replace("&", "&amp;").replace("\\", "\\\\").replace('"', '\\"') for line in printable]
    return '"' + "\\n".join(escaped) + '"'


class Drawing:
    """A graph in Graphviz's language. A notebook shows it as a picture."""

    def __init__(self, source: str) -> None:
        self.source = source

    def render(self, format: str = "svg") -> bytes:
        """Return the picture, made by Graphviz's `dot` program."""
        program = shutil.which("dot")
        if program is None:
            raise RuntimeError("draw: Graphviz's `dot` program is not on the PATH. Install graphviz, or use `.source`.")
        done = subprocess.run([program, f"-T{format}"], input=self.source.encode(), capture_output=True, check=False)
        if done.returncode:
            raise RuntimeError(f"draw: dot failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture in the format that the suffix names, or the source for `.dot` and `.gv`."""
        suffix = Path(path).suffix[1:]
        Path(path).write_bytes(self.source.encode() if suffix in ("dot", "gv") else self.render(suffix))

    def _repr_svg_(self) -> str:
        return self.render().decode()

    def __repr__(self) -> str:
        return self.source


def draw(tensor: Tensor, names: Any = None) -> Drawing:
    """Return the autograd graph that leads to `tensor`. `names`, a module or a dict of tensors, labels the leaves."""
    if not isinstance(tensor, Tensor) or tensor.grad_fn is None:
        raise RuntimeError("draw: needs a tensor with a grad_fn. Compute it from tensors that require grad.")
    named = names.items() if isinstance(names, Mapping) else () if names is None else names.named_parameters()
    labels = {id(leaf): str(name) for name, leaf in named}
    lines = ['digraph { node [shape=box, style=filled, fillcolor="#eeeeee", fontname=monospace, fontsize=10];']
    order: list[Node] = [tensor.grad_fn]
    numbers = {tensor.grad_fn: 0}
    for number, node in enumerate(order):
        shape = [] if node._result_shape is None else [str(list(node._result_shape))]
        if isinstance(node, AccumulateGrad):
            lines.append(
                f'{number} [label={_quoted(labels.get(id(node.variable), "leaf"), *shape)}, fillcolor="#f6d9b0"];'
            )
        else:
            lines.append(f"{number} [label={_quoted(type(node).__name__, *shape)}];")
        for source, _ in node.next_functions:
            if source is not None:
                if source not in numbers:
                    numbers[source] = len(order)
                    order.append(source)
                lines.append(f"{numbers[source]} -> {number};")
    return Drawing("\n".join([*lines, "}"]))
