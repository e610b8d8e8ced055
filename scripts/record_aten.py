"""Record the signatures of ATen's operators in `_aten/signatures.txt`. Run it where PyTorch is installed.

A line holds a schema, a tab and its tags. "composite" marks an operator that `__torch_dispatch__` never sees.
"""

import re
from pathlib import Path

import torch
import torch.distributed._functional_collectives

TARGET = Path(__file__).parents[1] / "src/rushlight/_aten/signatures.txt"
TAGS = ("core", "pointwise", "nondeterministic_seeded", "inplace_view", "view_copy")
# Subclasses key their rules by the collectives too.
NAMESPACES = "aten", "c10d", "c10d_functional", "_c10d_functional"
# These only read a tensor's description, and some of their overloads are outside PyTorch's dispatcher.
QUESTIONS = re.compile(r"(sym_)?(size|stride|numel|storage_offset|dim|is_contiguous)|is_(strides_like|non_overlap).*")


def lines_of(namespace: str, name: str) -> list[str]:
    packet, lines = getattr(getattr(torch.ops, namespace), name), []
    for overload in packet.overloads():
        op = getattr(packet, overload)
        dispatched, is_out = torch._C._dispatch_has_kernel(op.name()), any(arg.is_out for arg in op._schema.arguments)
        if (not dispatched and not QUESTIONS.fullmatch(name)) or (is_out and torch.Tag.generated in op.tags):
            continue
        tags = [tag for tag in TAGS if getattr(torch.Tag, tag) in op.tags]
        has_kernel, keys = op.has_kernel_for_dispatch_key, torch._C.DispatchKey
        if not dispatched or (has_kernel(keys.CompositeImplicitAutograd) and not has_kernel(keys.CPU)):
            tags.append("composite")
        lines.append(f"{str(op._schema).removeprefix('aten::')}\t{' '.join(tags)}".rstrip())
    return lines


def main() -> None:
    names = sorted({tuple(each.name.split("::")) for each in torch._C._jit_get_all_schemas()})
    kept = [each for each in names if each[0] in NAMESPACES and not each[1].startswith(("_test", "_foobar"))]
    TARGET.write_text("".join(f"{line}\n" for each in kept for line in lines_of(*each)))


if __name__ == "__main__":
    main()
