"""Measure the memory that loading weights takes. Each figure is from a fresh process, on Linux.

    python benchmarks/loading_memory.py checkpoint [--mib N]
    python benchmarks/loading_memory.py quantize [--model NAME]

checkpoint: the peak while loading one file, copied and mapped. It needs as much memory and temporary space.
quantize: the size of a published model's weights in each format, and how far packing them raises the peak. It needs
transformers, and downloads the model on first use.
"""

import argparse
import multiprocessing
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import rushlight as rl

MIB = 2**20


def peak_mib() -> float:
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def save(path: Path, mib: int) -> None:
    rl.save([rl.ones(MIB, dtype=rl.uint8) for _ in range(mib)], path)


def peak_of_load(path: Path, mmap: bool) -> float:
    rl.load(path, mmap=mmap)
    return peak_mib()


def size_and_rise(name: str, bits: int) -> tuple[float, float]:
    rl.install_as_torch()
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(name)
    before = peak_mib()
    if bits < 16:
        rl.quantize(model, bits=bits)
    sizes = {tensor.data_ptr(): tensor.nbytes for tensor in model.state_dict().values()}  # Tied weights count once.
    return sum(sizes.values()) / MIB, peak_mib() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    subjects = parser.add_subparsers(dest="subject", required=True)
    subjects.add_parser("checkpoint").add_argument("--mib", type=int, default=4096)
    subjects.add_parser("quantize").add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    options = parser.parse_args()
    if options.subject == "checkpoint":
        with tempfile.TemporaryDirectory() as folder:
            in_fresh_process(save, path := Path(folder, "weights.pt"), options.mib)
            copied, mapped = (in_fresh_process(peak_of_load, path, mmap) for mmap in (False, True))
        print(f"A file of {options.mib:,} MiB: a peak of {copied:,.0f} MiB, and of {mapped:,.0f} MiB with mmap=True")
    else:
        for bits in (16, 8, 4):
            size, rise = in_fresh_process(size_and_rise, options.model, bits)
            print(f"{bits:2} bits: {size:.0f} MiB. The peak rose by {rise:.0f} MiB, {rise / size:.2f} times that")


if __name__ == "__main__":
    main()
