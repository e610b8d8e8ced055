"""Time a model as `compile` runs it, and as `jit.load` gives it back after scripting and after tracing."""

import io
import time

import rushlight as rl
from rushlight import nn

MODELS = {
    "mlp": lambda: (
        nn.Sequential(*(each for _ in range(4) for each in (nn.Linear(64, 64), nn.ReLU()))),
        rl.randn(8, 64),
    ),
    "convnet": lambda: (
        nn.Sequential(
            *(each for _ in range(6) for each in (nn.Conv2d(32, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU()))
        ),
        rl.randn(1, 32, 28, 28),
    ),
    "transformer": lambda: (
        nn.TransformerEncoder(nn.TransformerEncoderLayer(128, 4, 512, batch_first=True), 4),
        rl.randn(1, 32, 128),
    ),
}


def reloaded(module):
    return rl.jit.load(io.BytesIO(module.save_to_buffer()))


def main():
    rl.set_num_threads(1)
    rl.set_grad_enabled(False)
    for name, make in MODELS.items():
        model, x = make()
        ways = {"compiled": rl.compile(model.eval()), "scripted": reloaded(rl.jit.script(model))}
        ways["traced"] = reloaded(rl.jit.trace(model, x))
        best = dict.fromkeys(ways, float("inf"))
        for _ in range(15):
            for way, run in ways.items():
                start = time.thread_time()
                for _ in range(20):
                    run(x)
                best[way] = min(best[way], (time.thread_time() - start) / 20)
        print(
            name,
            *(f"{way} {took * 1e6:.0f} µs ({took / best['compiled']:.2f})" for way, took in best.items()),
            sep="  ",
        )


if __name__ == "__main__":
    main()
