"""Time steps of `DistributedDataParallel` on rushlight over MPI, and on PyTorch over Gloo on loopback.

    python benchmarks/data_parallel.py [--ranks N] [WORKLOAD ...]

Each rank has one thread, and a batch of its own of the workload's size. Efficiency is the time of a step in one plain
process over its time in N ranks. The four jobs take turns, a figure is a median over the rounds, and the first losses
of the two libraries must agree.
"""

import argparse
import itertools
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time

ROUNDS, ROUND_SECONDS = 9, 0.4
LIBRARIES = {"PyTorch": [], "rushlight": ["-m", "rushlight", "run"]}


def serve(name: str, meeting: str, rank: int, size: int) -> None:
    """Answer each number of steps on the standard input with their mean time."""
    import torch
    import torch.distributed as dist
    import workloads

    if size > 1:
        dist.init_process_group("gloo", f"file://{meeting}", rank=rank, world_size=size)
        plain = workloads.classifier
        workloads.classifier = lambda net, optimizer: plain(torch.nn.parallel.DistributedDataParallel(net), optimizer)
    torch.manual_seed(0)
    step, batches = getattr(workloads, name)()
    stream = itertools.islice(itertools.cycle(batches), rank, None)
    print(json.dumps([float(step(*next(stream))) for _ in range(10)]), flush=True)
    for steps in map(int, sys.stdin):
        step(*next(stream))  # Brings the ranks into step.
        start = time.perf_counter()
        for _ in range(steps):
            float(step(*next(stream)))
        print((time.perf_counter() - start) / steps, flush=True)
    if size > 1:
        dist.destroy_process_group()


class Job:
    def __init__(self, name: str, library: str, size: int, folder: str) -> None:
        command = [sys.executable, *LIBRARIES[library], __file__, name, "--ranks", str(size), "--serve"]
        settings = {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": os.environ | settings}
        self.ranks = [subprocess.Popen([*command, f"{folder}/{library}", str(rank)], **options) for rank in range(size)]

    def answers(self) -> list:
        return [json.loads(process.stdout.readline()) for process in self.ranks]

    def time(self, steps: int) -> float:
        for process in self.ranks:
            print(steps, file=process.stdin, flush=True)
        return max(self.answers())


def race(name: str, size: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        jobs = {(library, count): Job(name, library, count, folder) for library in LIBRARIES for count in (1, size)}
        try:
            losses = {key: list(itertools.chain(*job.answers())) for key, job in jobs.items()}
            pairs = zip(losses["PyTorch", size], losses["rushlight", size], strict=True)
            if not all(math.isclose(theirs, ours, rel_tol=5e-4) for theirs, ours in pairs):
                sys.exit(f"{name}: the results differ: {losses}")
            steps = max(3, round(ROUND_SECONDS / jobs["PyTorch", size].time(3)))
            rounds = [{key: job.time(steps) for key, job in jobs.items()} for _ in range(ROUNDS)]
        finally:
            for job in jobs.values():
                for process in job.ranks:
                    process.kill()
                    process.wait()

    def ratio(above: tuple[str, int], below: tuple[str, int]) -> float:
        return statistics.median(times[above] / times[below] for times in rounds)

    cells = [f"{1e3 * statistics.median(times[library, size] for times in rounds):.2f}" for library in LIBRARIES]
    cells.append(f"{ratio(('PyTorch', size), ('rushlight', size)):.2f}")
    cells += [f"{ratio((library, 1), (library, size)):.0%}" for library in LIBRARIES]
    return f"| `{name}` | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workloads", nargs="*", default=["digits_convnet", "small_gpt"], metavar="WORKLOAD")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--serve", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        return serve(args.workloads[0], args.serve[0], int(args.serve[1]), args.ranks)
    # These are the workloads that are built by `classifier`, which is where the model is wrapped.
    known = ("digits_mlp", "digits_convnet", "small_gpt", "resnet18_train")
    if args.ranks < 2 or not set(args.workloads) <= set(known):
        parser.error(f"needs at least 2 ranks, and workloads among {', '.join(known)}")
    print("| Workload | PyTorch, ms | rushlight, ms | Speed | PyTorch's efficiency | rushlight's efficiency |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in args.workloads:
        print(race(name, args.ranks), flush=True)


if __name__ == "__main__":
    main()
