"""How much of its speed a training process keeps when a second one runs on the same cores. Half is a fair share.

python benchmarks/shared_cores.py [WORKLOAD...]
"""

import itertools
import subprocess
import sys
import time

WORKLOADS = ["regression", "digits_mlp", "digits_convnet", "lstm_tagger", "small_gpt", "resnet18_train"]
SECONDS = 3


def serve(name: str) -> None:
    """Once told to start, print the steps taken in each second."""
    import workloads

    step, batches = getattr(workloads, name)()
    for batch in batches:
        step(*batch)
    print("ready", flush=True)
    input()
    start = time.perf_counter()
    for steps, batch in enumerate(itertools.cycle(batches), 1):
        step(*batch)
        if (elapsed := time.perf_counter() - start) > SECONDS:
            return print(steps / elapsed)


def speeds(name: str, count: int) -> list[float]:
    command = [sys.executable, "-m", "rushlight", "run", __file__, "--serve", name]
    jobs = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) for _ in range(count)]
    for job in jobs:
        job.stdout.readline()
    for job in jobs:
        print(file=job.stdin, flush=True)
    return [float(job.communicate()[0]) for job in jobs]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve"]:
        serve(sys.argv[2])
    else:
        for name in sys.argv[1:] or WORKLOADS:
            (alone,), together = speeds(name, 1), speeds(name, 2)
            print(f"{name:20} the slower of two keeps {min(together) / alone:.0%}", flush=True)
