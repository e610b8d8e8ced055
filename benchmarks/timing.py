"""The command line, timing loop and table that the op benchmarks share.

The two libraries take turns in one process, so that a busy spell hits both, and each time is the best of its runs.
Every ratio is PyTorch's time over ours: above 1, rushlight is faster.
"""

import argparse
import math
import re
import time
from collections.abc import Callable, Collection, Iterator
from types import ModuleType
from typing import Any

import torch

import rushlight

LIBRARIES = rushlight, torch
ROUNDS, ROUND_SECONDS = 5, 0.01
BATCH_SECONDS = 0.0005  # Short calls are timed in batches this long, which hides the cost of reading the clock.
SETTLE_SECONDS = 0.02  # Lets the other library's threads stop spinning.

Job = Callable[[], object]
Jobs = Iterator[tuple[str, Job]]


def passes(label: str, call: str, names: dict[str, Any]) -> Jobs:
    """Yield the expression `call` over `names` and, if it has a gradient, the same with its backward pass."""
    forward = eval(f"lambda: {call}", names)
    yield f"{label}, forward", forward
    if not (result := forward()).requires_grad:
        return
    leaves = [each for each in map(names.get, forward.__code__.co_names) if getattr(each, "requires_grad", False)]
    seed = result.new_ones(result.shape)

    def both() -> None:
        forward().backward(seed)
        for leaf in leaves:
            leaf.grad = None

    yield f"{label}, both passes", both


def best_seconds(job: Job, clock: Callable[[], float]) -> float:
    """Return the time of one call, from the quickest batch of a round."""
    best, calls, deadline = math.inf, 1, time.perf_counter() + ROUND_SECONDS
    while best == math.inf or time.perf_counter() < deadline:
        start = clock()
        for _ in range(calls):
            job()
        if (elapsed := clock() - start) < BATCH_SECONDS:
            calls *= 2
        else:
            best = min(best, elapsed / calls)
    return best


def when_gpu_is_done() -> float:
    """Both libraries use the GPU's one context, so this waits for either."""
    rushlight.cuda.synchronize()
    return time.perf_counter()


def compare(description: str, cases: Collection[str], jobs: Callable[[ModuleType, str], Jobs]) -> None:
    """Print a row for each labelled job that `jobs(library, case)` yields, for each case that `--only` picks."""
    parser = argparse.ArgumentParser(description=description, epilog="A ratio is PyTorch's time over rushlight's.")
    parser.add_argument("--only", default="", metavar="REGEX", help="run the cases whose names match")
    parser.add_argument("--threads", type=int, default=1, metavar="N", help="for both libraries (default: 1)")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; leaves out workers and the disk")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"], help="where factories make their tensors")
    options = parser.parse_args()
    try:
        chosen = [case for case in cases if re.search(options.only, case)]
    except re.error as error:
        parser.error(f"--only {options.only!r} is not a regular expression: {error}")
    if not chosen:
        parser.error(f"--only {options.only!r} matches none of these cases:\n  " + "\n  ".join(cases))
    if options.threads < 1:
        parser.error("--threads must be at least 1")
    if options.cpu_time and options.threads > 1:
        parser.error("--cpu-time would count threads that spin while they wait; use it with --threads 1")

    clock = time.process_time if options.cpu_time else time.perf_counter
    for library in LIBRARIES:
        library.set_num_threads(options.threads)
    if options.device == "cuda":
        if options.cpu_time:
            parser.error("--cpu-time would leave out the GPU's work")
        for library in LIBRARIES:
            if not library.cuda.is_available():
                parser.error(f"--device cuda: {library.__name__} finds no GPU")
            library.set_default_device("cuda")
        clock = when_gpu_is_done
    width = max(map(len, chosen)) + 2
    print(f"{'':{width + 32}}{'rushlight µs':>14}{'PyTorch µs':>14}{'ratio':>8}")
    for case in chosen:
        for sides in zip(*(jobs(library, case) for library in LIBRARIES), strict=True):
            best = [math.inf] * len(sides)
            for _ in range(ROUNDS):
                for place, (_, job) in enumerate(sides):
                    if options.threads > 1:
                        time.sleep(SETTLE_SECONDS)
                    best[place] = min(best[place], best_seconds(job, clock))
            (ours, theirs), label = best, sides[0][0]
            print(f"{case:{width}}{label:32}{ours * 1e6:14.1f}{theirs * 1e6:14.1f}{theirs / ours:8.2f}", flush=True)
