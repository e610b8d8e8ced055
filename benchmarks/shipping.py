"""The time of a loaded program, as a ratio to that of the compiled model: `python benchmarks/shipping.py`."""

import io
import time

import rushlight as rl
from rushlight import nn


def convnet():
    blocks = [layer for width in (3, 32, 32) for layer in (nn.Conv2d(width, 32, 3), nn.BatchNorm2d(32), nn.ReLU())]
    return nn.Sequential(*blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 10))


MODELS = {
    "small MLP": lambda: (nn.Sequential(nn.Linear(16, 32), nn.ReLU(), nn.Linear(32, 4)), rl.randn(8, 16)),
    "convnet": lambda: (convnet(), rl.randn(8, 3, 32, 32)),
    "transformer layer": lambda: (nn.TransformerEncoderLayer(128, 4, 512, batch_first=True), rl.randn(8, 32, 128)),
}


def seconds(function, x, calls):
    start = time.process_time()
    for _ in range(calls):
        function(x)
    return (time.process_time() - start) / calls


if __name__ == "__main__":
    rl.set_num_threads(1)
    rl.set_grad_enabled(False)
    for name, make in MODELS.items():
        model, x = make()
        program = rl.export.export(model.eval(), (x,), dynamic_shapes=[{0: rl.export.Dim("batch")}])
        rl.export.save(program, file := io.BytesIO())
        rivals = [rl.compile(model), rl.export.load(file).module()]
        calls = max(10, int(0.02 / seconds(model, x, 5)))
        compiled, loaded = map(min, zip(*[[seconds(each, x, calls) for each in rivals] for _ in range(10)]))
        print(f"{name:18} compiled {compiled * 1e6:7.1f} µs, loaded {loaded * 1e6:7.1f} µs: {loaded / compiled:.2f}")
