"""Time the whole steps of `workloads.py` on PyTorch, on rushlight, and on rushlight compiled.

    python benchmarks/whole_steps.py [--only REGEX] [--threads N] [--device cuda]

Each contender has a process of its own, and they take turns. A figure is the median over the rounds of PyTorch's
median time for a step divided by ours. The first results of all three must agree. With `--device cuda` nothing is
compiled, and the memory figures are still the host's.
"""

import argparse
import gc
import itertools
import json
import math
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

ROUNDS, ROUND_SECONDS = 7, 0.2
CONTENDERS = {"PyTorch": [], "eager": ["-m", "rushlight", "run"], "compiled": ["-m", "rushlight", "run"]}
Row = dict[str, float]


def move_to_gpu() -> None:
    """Move every tensor there is. They were made on the CPU, where both libraries draw the same numbers."""
    import torch

    for tensor in [each for each in gc.get_objects() if issubclass(type(each), torch.Tensor)]:
        tensor.data = tensor.data.cuda()
    torch.set_default_device("cuda")


def serve(name: str, contender: str, threads: int | None, device: str = "cpu") -> None:
    """Answer each number of steps on the standard input with their median time and the peak memory.

    A name such as `lstm_tagger:[1, 1]` makes each of the step's arguments ten times as long in that dimension.
    """
    import torch
    import workloads

    if threads:
        torch.set_num_threads(threads)
    torch.manual_seed(0)
    name, _, stretched = name.partition(":")
    step, batches = getattr(workloads, name)()
    if stretched:
        dims = json.loads(stretched)
        batches = [[x if dim is None else torch.cat([x] * 10, dim) for x, dim in zip(each, dims)] for each in batches]
    step, stream = torch.compile(step) if contender == "compiled" else step, itertools.cycle(batches)
    if device == "cuda":
        move_to_gpu()
    print(json.dumps([float(step(*next(stream))) for _ in range(10)]), flush=True)
    for line in sys.stdin:
        times = []
        for _ in range(int(line)):
            start = time.perf_counter()
            float(step(*next(stream)))
            times.append(time.perf_counter() - start)
        # `getrusage` would count the memory of the parent, which has PyTorch loaded.
        peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
        print(json.dumps([statistics.median(times), peak]), flush=True)


def race(name: str, contenders: list[str], threads: int | None, round_count: int = ROUNDS, device: str = "cpu") -> Row:
    processes = {}
    for each in contenders:
        command = [sys.executable, *CONTENDERS[each], __file__, "--serve", name, each, "--threads", str(threads or 0)]
        command += ["--device", device]
        processes[each] = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def run(contender: str, steps: int) -> list[float]:
        time.sleep(0.05)  # The last contender's threads are still spinning.
        print(steps, file=processes[contender].stdin, flush=True)
        return json.loads(processes[contender].stdout.readline())

    try:
        results = [json.loads(process.stdout.readline()) for process in processes.values()]
        # On a GPU, both libraries convolve in TF32.
        tolerance = 5e-4 if device == "cpu" else 2e-2
        if not all(math.isclose(a, b, rel_tol=tolerance) for ours in results[1:] for a, b in zip(ours, results[0])):
            sys.exit(f"{name}: the results differ: {results}")
        steps = max(3, round(ROUND_SECONDS / run("PyTorch", 3)[0]))
        rounds = [{each: run(each, steps) for each in contenders} for _ in range(round_count)]
    finally:
        for process in processes.values():
            process.kill()
            process.wait()
    row = {each: statistics.median(r["PyTorch"][0] / r[each][0] for r in rounds) for each in contenders[1:]}
    milliseconds = 1e3 * statistics.median(r["PyTorch"][0] for r in rounds)
    return {**row, "ms": milliseconds, "their MB": rounds[-1]["PyTorch"][1], "our MB": rounds[-1]["eager"][1]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--serve", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        return serve(*args.serve, args.threads, args.device)

    import torch
    import workloads

    import rushlight

    on_gpu = args.device == "cuda"
    for library in (torch, rushlight):
        if on_gpu and not library.cuda.is_available():
            parser.error(f"--device cuda: {library.__name__} finds no GPU")
    print("| Workload | PyTorch, ms | Eager | Compiled | PyTorch, MB | Eager, MB |\n|---|--:|--:|--:|--:|--:|")
    rows: dict[str, Row] = {}
    for group, jobs in workloads.GROUPS.items():
        chosen: list[Callable[[], object]] = [job for job in jobs if re.search(args.only, f"{group} {job.__name__}")]
        # A loader that shuffles draws on the CPU, and so cannot have the GPU as its default device.
        chosen = [job for job in chosen if not (on_gpu and job is workloads.tabular_epoch)]
        for job in chosen:
            contenders = list(CONTENDERS)[: 2 if on_gpu else 3]
            row = rows[job.__name__] = race(job.__name__, contenders, args.threads, device=args.device)
            compiled = f"{row['compiled']:.2f}" if "compiled" in row else ""
            cells = f"{row['ms']:.2f} | {row['eager']:.2f} | {compiled} | {row['their MB']:.0f} | {row['our MB']:.0f}"
            print(f"| `{job.__name__}` | {cells} |", flush=True)
        columns = [[rows[job.__name__].get(each) for job in chosen] for each in ("eager", "compiled")]
        means = [f"**{statistics.geometric_mean(filter(None, each)):.2f}**" if any(each) else "" for each in columns]
        if chosen:
            print(f"| **{group}**, geometric mean | | {' | '.join(means)} | | |")


if __name__ == "__main__":
    main()
