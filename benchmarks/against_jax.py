"""Time the compiled `regression` step of `workloads.py` beside the same step under `jax.jit` with Optax.

    pip install jax optax && python -m rushlight run benchmarks/against_jax.py

Both start from the same weights, must give the same losses, and read the loss in Python after each step. JAX
donates its buffers and dispatches on the calling thread, which is its quickest way for so small a step.
"""

import itertools
import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import jax
import optax
import workloads

import rushlight as rl

# Short rounds, so that both sides of a pair meet the same noise.
ROUNDS, STEPS = 101, 100


def jax_stepper(weights: list[Any], batches: list[Any]) -> Callable[[], float]:
    optimizer = optax.adam(1e-3)

    def loss_of(weights: list[Any], x: Any, y: Any) -> Any:
        for layer in range(0, len(weights), 2):
            x = (jax.numpy.tanh(x) if layer else x) @ weights[layer].T + weights[layer + 1]
        return ((x - y) ** 2).mean()

    def step(carried: Any, x: Any, y: Any) -> Any:
        weights, state = carried
        loss, grads = jax.value_and_grad(loss_of)(weights, x, y)
        updates, state = optimizer.update(grads, state)
        return (optax.apply_updates(weights, updates), state), loss

    jitted, carried, stream = (
        jax.jit(step, donate_argnums=0),
        (weights, optimizer.init(weights)),
        itertools.cycle(batches),
    )

    def advance() -> float:
        nonlocal carried
        carried, loss = jitted(carried, *next(stream))
        return float(loss)

    return advance


def seconds(advance: Callable[[], float], steps: int) -> float:
    start = time.perf_counter()
    for _ in range(steps):
        advance()
    return (time.perf_counter() - start) / steps


def main() -> None:
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    rl.manual_seed(0)
    weights = [jax.numpy.array(each.detach().numpy()) for each in workloads.mlp(4, 64, 64, 2).parameters()]
    rl.manual_seed(0)
    step, batches = workloads.regression()
    theirs = jax_stepper(weights, [[jax.numpy.array(each.numpy()) for each in batch] for batch in batches])
    compiled, stream = rl.compile(step), itertools.cycle(batches)

    def ours() -> float:
        return float(compiled(*next(stream)))

    print(f"first three steps: jax.jit {3 * seconds(theirs, 3):.3f} s, rushlight {3 * seconds(ours, 3):.3f} s")
    if not all(math.isclose(ours(), theirs(), rel_tol=5e-4) for _ in range(10)):
        raise SystemExit("The losses differ.")
    rounds = [(seconds(theirs, STEPS), seconds(ours, STEPS)) for _ in range(ROUNDS)]
    their_time, our_time = (1e6 * statistics.median(column) for column in zip(*rounds))
    ratio = statistics.median(a / b for a, b in rounds)
    print(f"a step: jax.jit {their_time:.0f} us, rushlight {our_time:.0f} us; {ratio:.2f} times faster")
    their_best, our_best = (1e6 * min(column) for column in zip(*rounds))
    print(f"the best rounds: {their_best:.0f} us and {our_best:.0f} us; {their_best / our_best:.2f} times faster")


if __name__ == "__main__":
    main()
