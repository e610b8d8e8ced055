"""An op says what it means. Which device runs it, and which transform watches it, is for the layers below."""

import ast
import re
from pathlib import Path

import rushlight

OPS = Path(rushlight.__file__).parent / "_ops"

# Their public meaning is CUDA.
FILES_ABOUT_CUDA = {"objects/transfers.py", "objects/tensor_types.py"}
FUNCTIONS_ABOUT_CUDA = {"deliver", "as_tensor", "from_dlpack", "_over_gpu_memory", "__dlpack_device__"}


def functions_that_match(pattern):
    """Each file and function, or "<module>", with code that matches. Docstrings and comments do not count."""
    found = set()

    def visit(file, node, function):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return
        if isinstance(node, ast.Name | ast.Attribute | ast.Constant) and re.search(pattern, ast.unparse(node)):
            found.add((file, function))
        for child in ast.iter_child_nodes(node):
            visit(file, child, node.name if isinstance(node, ast.FunctionDef) else function)

    for path in OPS.rglob("*.py"):
        if re.search(pattern, text := path.read_text(encoding="utf-8")):
            visit(path.relative_to(OPS).as_posix(), ast.parse(text), "<module>")
    return found


def test_only_functions_about_cuda_name_it():
    found = functions_that_match("cuda|on_gpu|gpu_fusable")
    assert {function for file, function in found if file not in FILES_ABOUT_CUDA} <= FUNCTIONS_ABOUT_CUDA
    assert ("objects/transfers.py", "cuda") in found


def test_no_op_reads_the_running_level():
    assert not functions_that_match(r"state\.level")
