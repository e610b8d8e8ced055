"""The stand-in against the CuPy that is installed, and the kernel files against NVIDIA's compiler."""

import inspect
import itertools
import json
import re
import subprocess
import sys
from inspect import Parameter
from pathlib import Path

import numpy as np
import pytest

import rushlight as rl
from rushlight._backends.cuda import launching

# In a process with the real CuPy: for each dotted name, its value if a number, or else any known parameters.
DESCRIBE = r"""
import inspect, json, pkgutil, re, sys
import cupy, cupyx.scipy.special

def parameters(name, value):
    if isinstance(value, cupy.ufunc):
        return {"nin": value.nin}
    owner = name.rpartition(".")[2]
    if found := re.match(rf"\s*(?:\w+\.)?(?:{owner}|__init__)\((.*)\)", value.__doc__ or ""):
        parts = re.sub(r"=\([^)]*\)", "", found[1]).split(",")
        return [part.split("=")[0].split()[-1].lstrip("*") for part in parts if part.strip(" *")]
    try:
        return list(inspect.signature(value).parameters)
    except (TypeError, ValueError):
        return None

described = {}
for name in json.load(sys.stdin):
    value = pkgutil.resolve_name(name)
    described[name] = int(value) if isinstance(value, int) else parameters(name, value) if callable(value) else None
print(json.dumps(described))
"""


def offered(stand_in):
    found = {}
    for module in stand_in.MODULES.values():
        for name, value in vars(module).items():
            if name[0] != "_":
                found[f"{module.__name__}.{name}"] = value
    classes = {name: value for name, value in found.items() if "stand_in" in getattr(value, "__module__", "")}
    classes["cupy.cuda.MemoryPool"] = stand_in.runtime.MemoryPool
    classes["cupy.cuda.MemoryPointer"] = stand_in.runtime.MemoryPointer
    for path, cls in classes.items():
        members = vars(cls) if isinstance(cls, type) else {}
        special = [name for name in members if name[:2] == "__" and callable(members[name]) and name != "__init__"]
        found |= {f"{path}.{name}": members[name] for name in members if name[0] != "_" or name in special}
    return found


def test_every_name_and_parameter_is_cupys(stand_in):
    ours = offered(stand_in)
    result = subprocess.run(
        [sys.executable, "-c", DESCRIBE], input=json.dumps(list(ours)), capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    compared = 0
    for name, theirs in json.loads(result.stdout).items():
        value = ours[name]
        if isinstance(theirs, int):
            assert value == theirs, name
        elif isinstance(value, stand_in.arrays.ufunc):
            assert theirs == {"nin": value._function.nin}, name
        elif (
            isinstance(theirs, list)
            and "stand_in" in getattr(value, "__module__", "")
            and not re.search("special|Error", name)
        ):
            parameters = inspect.signature(value).parameters
            wanted = [each for each in parameters if each != "self" and parameters[each].kind != Parameter.KEYWORD_ONLY]
            if "__" not in name or "dlpack" in name:
                assert {*parameters} <= {"self", *theirs}, name
                assert wanted == [each for each in theirs if each != "self"][: len(wanted)], name
                compared += 1
    assert compared > 60


def test_it_refuses_and_wraps_as_cupy_does():
    import cupy

    x = cupy.arange(0, 3, 1, np.int64)
    for misuse in (lambda: x + np.ones(3), lambda: np.asarray(x), lambda: cupy.exp([1.0]), lambda: x.max(initial=0)):
        with pytest.raises(TypeError):
            misuse()
    with pytest.raises(TypeError):
        cupy.exp(x, where=x > 0)
    assert x[x + 2].get().tolist() == [2, 0, 1] and x.sum().shape == ()


def test_it_notices_a_write_outside_an_allocation(stand_in):
    import cupy

    x = rl.empty(4, device="cuda")
    launching.launch(launching.compiled("KERNEL stray(float* x) { x[4] = 0; }", "stray"), 1, 1, [x.data_ptr()])
    del x
    assert stand_in.runtime.stray_writes.pop() == 16 and cupy is stand_in.MODULES["cupy"]


REAL, ANY = ["float", "double"], ["float", "Complex<double>"]
ITEMS = {
    **dict.fromkeys(["attention.cu", "channels.cu", "norms.cu", "softmax.cu"], ("BFloat16", "Half", "float")),
    "elimination.cu": ANY,
    "gather.cu": ["unsigned char", "Complex<double>"],
    "optimizers.cu": ["float", "BFloat16"],
    "pieces.cu": ["unsigned char", "Half", "double"],
    "patches.cu": ["Half", "BFloat16", *ANY],
    "sums.cu": ["Half", "float"],
    "recurrence.cu": ANY,
    "scatter.cu": ["Long", "unsigned short", *REAL],
}


@pytest.mark.parametrize("file", sorted(Path(launching.__file__).parent.glob("kernels/*.cu")), ids=lambda x: x.name)
def test_each_file_compiles_for_old_and_new_gpus(file, stand_in):
    for item, architecture in zip(ITEMS.get(file.name, REAL), itertools.cycle(["sm_120", "sm_75"])):
        source = launching.source_of("common.cuh") + launching.source_for(file.name, item, 2)
        stand_in.nvrtc.compile(source, ["--std=c++17"], architecture)


def test_the_compiler_reports_a_fault(stand_in):
    with pytest.raises(AssertionError, match="undefined"):
        stand_in.nvrtc.compile("__global__ void kernel() { nothing(); }", [])


# CuPy can describe memory that it does not touch with no driver.
ROUND_TRIP = """
import cupy, ml_dtypes
from rushlight._backends.cuda import memory

start = cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(1 << 40, 4096, None, 0), 0)
for dtype in ("float32", "complex128", "bool", ml_dtypes.bfloat16):
    theirs = cupy.ndarray((4, 6), dtype, start + 512)
    ours = memory.shared_with(theirs)
    for view in (lambda x: x, lambda x: x[1:, ::2].T, lambda x: x[::-1], lambda x: x[2, 3, ...]):
        found, expected = memory.as_cupy(view(ours)), view(theirs)
        assert (found.shape, found.strides, found.dtype) == (expected.shape, expected.strides, expected.dtype)
        assert found.data.ptr == expected.data.ptr == view(ours).pointer and found.data.mem is start.mem
"""


def test_descriptors_turn_into_the_real_cupys_arrays():
    result = subprocess.run([sys.executable, "-c", ROUND_TRIP], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
