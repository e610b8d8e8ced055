"""Time recurrent layers, attention, embeddings, padding and resampling beside PyTorch.

python benchmarks/modules.py [--only REGEX] [--threads N] [--cpu-time]
"""

from types import ModuleType
from typing import Any

from timing import Jobs, compare

# Each makes a module, or a function, and its inputs.
CASES = {
    "Sequential of 8 Identity": "nn.Sequential(*[nn.Identity() for _ in range(8)]), x(4)",
    "Linear 4 to 4": "nn.Linear(4, 4), x(1, 4)",
    "LSTM 2x128, 32x40": "nn.LSTM(64, 128, 2, batch_first=True), x(32, 40, 64)",
    "LSTM 512, 64x20": "nn.LSTM(256, 512), x(20, 64, 256)",
    "LSTM 1024, 4x20": "nn.LSTM(256, 1024), x(20, 4, 256)",
    "LSTM 50, one sequence": "nn.LSTM(1, 50), x(500, 1, 1)",
    "GRU 100, both ways": "nn.GRU(50, 100, bidirectional=True), x(50, 20, 50)",
    "RNN 128": "nn.RNN(64, 128), x(40, 32, 64)",
    "LSTMCell 32": "nn.LSTMCell(16, 32), x(8, 16), (x(8, 32), x(8, 32))",
    "GRUCell 256": "nn.GRUCell(256, 256), x(32, 256), x(32, 256)",
    "attention with weights": "nn.MultiheadAttention(128, 4), *[x(64, 16, 128)] * 3",
    "encoder layer": "nn.TransformerEncoderLayer(256, 4, 1024, 0, batch_first=True), x(8, 128, 256)",
    "encoder layer, evaluating": "nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True).eval(), x(8, 128, 256)",
    "encoder layer, small": "nn.TransformerEncoderLayer(16, 2, 32, batch_first=True), x(2, 5, 16)",
    "Embedding, small": "nn.Embedding(10, 8), index(10, 12)",
    "Embedding 20000x32": "nn.Embedding(20_000, 32), index(20_000, 2048)",
    "Embedding 5000x384": "nn.Embedding(5000, 384), index(5000, 16, 256)",
    "EmbeddingBag, mean": "nn.EmbeddingBag(20_000, 64), index(20_000, 256, 40)",
    "EmbeddingBag, max": "nn.EmbeddingBag(20_000, 64, mode='max'), index(20_000, 256, 40)",
    "zero padding, small": "nn.ZeroPad2d(1), x(1, 4, 5, 5)",
    "zero padding": "nn.ZeroPad2d(1), x(8, 32, 64, 64)",
    "reflection padding": "nn.ReflectionPad2d(1), x(8, 32, 64, 64)",
    "circular padding": "nn.CircularPad2d(1), x(8, 32, 64, 64)",
    "nearest, small": "nn.Upsample(scale_factor=2), x(1, 4, 5, 5)",
    "nearest, doubling": "nn.Upsample(scale_factor=2), x(8, 32, 32, 32)",
    "bilinear, doubling": "nn.Upsample(scale_factor=2, mode='bilinear'), x(8, 32, 32, 32)",
    "bicubic, antialiased": "lambda x: F.interpolate(x, 224, mode='bicubic', antialias=True), x(1, 3, 480, 640)",
    "pixel shuffle": "nn.PixelShuffle(2), x(8, 32, 64, 64)",
    "grid_sample, 3 channels": "lambda *a: F.grid_sample(*a, align_corners=False), x(16, 3, 64, 64), x(16, 64, 64, 2)",
    "grid_sample, 64 channels": "lambda *a: F.grid_sample(*a, align_corners=False), x(4, 64, 48, 48), x(4, 48, 48, 2)",
}


def jobs(library: ModuleType, name: str) -> Jobs:
    """Yield the forward pass without a graph, and both passes."""
    library.manual_seed(0)
    leaves = []

    def x(*shape: int) -> Any:
        leaves.append((library.rand(shape) * 2 - 1).requires_grad_())
        return leaves[-1]

    def index(rows: int, *shape: int) -> Any:
        return library.randint(rows, shape)

    module, *inputs = eval(f"({CASES[name]})", {"nn": library.nn, "F": library.nn.functional, "x": x, "index": index})
    leaves += module.parameters() if isinstance(module, library.nn.Module) else []

    def forward() -> Any:
        result = module(*inputs)
        return result[0] if isinstance(result, tuple) else result

    grad = forward().detach().clone()
    yield "forward", library.no_grad()(forward)
    yield "both passes", lambda: library.autograd.grad(forward(), leaves, grad)


if __name__ == "__main__":
    compare(__doc__, CASES, jobs)
