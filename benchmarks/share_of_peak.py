"""Matrix products on one thread, as a share of what the core can do at all. `peak.cpp` measures that, in turns.

python benchmarks/share_of_peak.py
"""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import torch

import rushlight

SHAPES = [(256, 256, 256), (1024, 1024, 1024), (1536, 1536, 1536), (512, 384, 1536), (32, 768, 3072)]
ROUNDS = 9


def gigaflops(left, right) -> float:
    work = 2 * left.numel() * right.shape[1]
    repeats, start = max(1, int(5e9 / work)), time.perf_counter()
    for _ in range(repeats):
        left @ right
    return work * repeats / (time.perf_counter() - start) / 1e9


def main() -> None:
    for library in (torch, rushlight):
        library.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "peak"), Path(__file__).with_name("peak.cpp")
        flags = ["-O2", "-march=native", "-ffp-contract=fast"]
        subprocess.run([os.environ.get("CXX", "c++"), *flags, source, "-o", program], check=True)
        print("| m, k, n | Peak, GFLOP/s | PyTorch | rushlight |\n|---|--:|--:|--:|")
        for m, k, n in SHAPES:
            operands = [(library.randn(m, k), library.randn(k, n)) for library in (torch, rushlight)]
            rounds = [
                [float(subprocess.check_output([program])), *[gigaflops(*pair) for pair in operands]]
                for _ in range(ROUNDS)
            ]
            peak, theirs, ours = map(statistics.median, zip(*rounds))
            print(f"| {m}, {k}, {n} | {peak:.0f} | {theirs / peak:.0%} | {ours / peak:.0%} |", flush=True)


if __name__ == "__main__":
    main()
