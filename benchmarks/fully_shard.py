"""Measure `fully_shard` on a transformer of 101M parameters that trains with AdamW, with one thread in each rank.

    python benchmarks/fully_shard.py [memory] [time]

memory: each of four ranks' peak resident memory, beside that under `DistributedDataParallel`. It needs 10 GB.
time: a step on two ranks, beside PyTorch's over Gloo on loopback. The jobs take turns, and a figure is a median.
Jobs that are compared must give the same losses.
"""

import json
import math
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time

LAYERS, WIDTH, VOCABULARY, BATCH, ROUNDS = 8, 1024, 256, (2, 64), 5
LIBRARIES = {"PyTorch": [], "rushlight": ["-m", "rushlight", "run"]}


def serve(way: str, meeting: str, rank: int, size: int) -> None:
    """Answer each line on the standard input with a step's loss and costs."""
    import torch
    import torch.distributed as dist
    from torch import nn
    from torch.distributed.fsdp import fully_shard

    dist.init_process_group("gloo", f"file://{meeting}", rank=rank, world_size=size)
    mesh = dist.init_device_mesh("cpu", (size,))
    wrap = (lambda module: fully_shard(module, mesh=mesh)) if way == "sharded" else lambda module: module
    torch.manual_seed(0)
    options = {"dropout": 0.0, "activation": "gelu", "batch_first": True, "norm_first": True}
    layers = [wrap(nn.TransformerEncoderLayer(WIDTH, 16, 4 * WIDTH, **options)) for _ in range(LAYERS)]
    model = nn.Sequential(nn.Embedding(VOCABULARY, WIDTH), *layers, nn.LayerNorm(WIDTH), nn.Linear(WIDTH, VOCABULARY))
    model = wrap(model) if way == "sharded" else nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    torch.manual_seed(rank)
    for _ in sys.stdin:
        tokens = torch.randint(VOCABULARY, BATCH)
        dist.barrier()
        start, cpu_start = time.perf_counter(), time.process_time()
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
        loss.backward()
        optimizer.step()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        costs = {"seconds": time.perf_counter() - start, "cpu": time.process_time() - cpu_start, "peak": peak}
        print(json.dumps({"loss": loss.item(), **costs}), flush=True)
    dist.destroy_process_group()


class Job:
    def __init__(self, library: str, way: str, size: int, folder: str) -> None:
        command = [sys.executable, *LIBRARIES[library], __file__, "serve", way, f"{folder}/{library}{way}{size}"]
        settings = {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": os.environ | settings}
        self.ranks = [subprocess.Popen([*command, str(rank), str(size)], **options) for rank in range(size)]

    def step(self) -> dict[str, float]:
        """The largest of each figure over the ranks."""
        for process in self.ranks:
            print(file=process.stdin, flush=True)
        answers = [json.loads(process.stdout.readline()) for process in self.ranks]
        return {name: max(answer[name] for answer in answers) for name in answers[0]}


def take_turns(jobs: list[Job], steps: int) -> list[list[dict[str, float]]]:
    try:
        rounds = [[job.step() for job in jobs] for _ in range(steps)]
    finally:
        for process in [process for job in jobs for process in job.ranks]:
            process.kill()
            process.wait()
    if not all(math.isclose(first["loss"], second["loss"], rel_tol=5e-4) for first, second in rounds):
        sys.exit(f"The losses differ: {rounds}")
    return rounds


def main(parts: list[str]) -> None:
    if not set(parts) <= {"memory", "time"}:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        if "memory" in parts:
            jobs = [Job("rushlight", way, 4, folder) for way in ("replicated", "sharded")]
            whole, sharded = (figures["peak"] / 1e6 for figures in take_turns(jobs, 3)[-1])
            print(f"Peak of a rank: {sharded:.0f} MB sharded, {whole:.0f} MB replicated: {sharded / whole:.0%}")
        if "time" in parts:
            rounds = take_turns([Job(library, "sharded", 2, folder) for library in LIBRARIES], 1 + ROUNDS)[1:]
            for name, label in (("seconds", "A step"), ("cpu", "Its CPU time")):
                theirs, ours = (statistics.median(each[place][name] for each in rounds) for place in range(2))
                ratio = statistics.median(first[name] / second[name] for first, second in rounds)
                print(f"{label}: PyTorch {theirs:.2f} s, rushlight {ours:.2f} s: {ratio:.2f} times the speed")


if __name__ == "__main__":
    if sys.argv[1:2] == ["serve"]:
        serve(sys.argv[2], sys.argv[3], int(sys.argv[4]), int(sys.argv[5]))
    else:
        main(sys.argv[1:] or ["memory", "time"])
