"""The C++ API beside LibTorch: `python benchmarks/libtorch.py [threads]`. It needs PyTorch, and takes some minutes.

The same sources are built against each, and the programs take turns. Every ratio is LibTorch's figure over ours.
"""

import os
import random
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
ROUNDS = 3


def home_of(library):
    return Path(library.utils.cmake_prefix_path).parent.parent


def libraries_of(library):
    return ["torch_cpu", "c10"] if library.__name__ == "torch" else ["rushlight"]


def build(library, source, folder, *options):
    home, program = home_of(library), folder / f"{source.stem}_{library.__name__}"
    headers = [f"-I{home}/include", f"-I{home}/include/torch/csrc/api/include"]
    linked = [f"-L{home}/lib", f"-Wl,-rpath,{home}/lib", *[f"-l{name}" for name in libraries_of(library)]]
    subprocess.run(["c++", "-std=c++20", *options, *headers, source, *linked, "-o", program], check=True)
    return program


def timed_build(library, source, folder):
    before = os.times()
    program, after = build(library, source, folder, "-O2"), os.times()
    return program, after.children_user + after.children_system - before.children_user - before.children_system


def report(label, unit, ours, theirs):
    print(f"{label:34} {ours:9.2f} {unit:2} beside {theirs:9.2f} {unit:2}: {theirs / ours:5.1f}", flush=True)


def race(programs, pattern, *arguments):
    """For each figure that the programs print, the least of each."""
    figures = [[] for _ in programs]
    for _ in range(ROUNDS):
        for found, program in zip(figures, programs):
            found.append(map(float, re.findall(pattern, subprocess.check_output([program, *arguments], text=True))))
    return zip(*[map(min, zip(*found)) for found in figures])


def write_noise(folder):
    """MNIST's files. LibTorch reads them only at their full size."""
    draw = random.Random(0)
    for part, count in (("train", 60000), ("t10k", 10000)):
        images, labels = draw.randbytes(count * 28 * 28), bytes(draw.choices(range(10), k=count))
        (folder / f"{part}-images-idx3-ubyte").write_bytes(struct.pack(">4I", 0x803, count, 28, 28) + images)
        (folder / f"{part}-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, count) + labels)


def main():
    import torch

    import rushlight

    os.environ["OMP_NUM_THREADS"] = sys.argv[1] if sys.argv[1:] else "1"
    both, examples = (rushlight, torch), HERE.parent / "examples/cpp"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        steps = [build(each, HERE / "small_steps.cpp", folder, "-O2") for each in both]
        for label, times in zip(("SGD", "Adam"), race(steps, r"(\S+) us")):
            report(f"A small training step, with {label}", "µs", *times)
        digits, seconds = zip(*[timed_build(each, examples / "mnist.cpp", folder) for each in both])
        write_noise(folder)
        report("An epoch of the MNIST example", "s", *next(race(digits, r"Trained in (\S+)", folder, "1")))
        report("Compiling it, in processor time", "s", *seconds)
        shipped = [[next(home_of(each).glob(f"lib/lib{name}.*")) for name in libraries_of(each)] for each in both]
        sizes = [sum(file.stat().st_size for file in (program, *files)) for program, files in zip(digits, shipped)]
        report("It and its libraries", "MB", *[size / 1e6 for size in sizes])


if __name__ == "__main__":
    main()
