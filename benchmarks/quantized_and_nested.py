"""Dynamic int8 layers and a jagged attention block, beside PyTorch's and beside our float or padded forms.

Prints milliseconds of CPU time on one thread, the least of several runs.
"""

import time
import warnings

import torch

import rushlight

LENGTHS = [8 + 37 * item % 120 for item in range(32)]


def best(call, rounds=7):
    times = []
    for _ in range(rounds):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return 1e3 * min(times)


def dynamic(t, layer, *shape):
    model, x = t.nn.Sequential(layer).eval(), t.randn(shape)
    small = t.ao.quantization.quantize_dynamic(model)
    with t.no_grad():
        return best(lambda: small(x)), best(lambda: model(x))


def attention(t):
    norm, mix, F = t.nn.LayerNorm(256), t.nn.Linear(256, 768), t.nn.functional
    batch = t.nested.nested_tensor([t.randn(length, 256) for length in LENGTHS], layout=t.jagged)
    padded, mask = batch.to_padded_tensor(0.0), t.arange(max(LENGTHS)) < t.tensor(LENGTHS).view(-1, 1, 1, 1)

    def step(x, mask):
        heads = [each.contiguous().unflatten(-1, (4, 64)).transpose(1, 2) for each in mix(norm(x)).chunk(3, -1)]
        result = F.scaled_dot_product_attention(*heads, mask).transpose(1, 2)
        (result.values() if result.is_nested else result).sum().backward()

    return best(lambda: step(batch, None)), best(lambda: step(padded, mask))


WORKLOADS = {
    "int8 Linear(2048, 2048), 1 row": lambda t: dynamic(t, t.nn.Linear(2048, 2048), 1, 2048),
    "int8 Linear(768, 3072), 128 rows": lambda t: dynamic(t, t.nn.Linear(768, 3072), 128, 768),
    "int8 LSTM(256, 256), both ways, 64 steps": lambda t: dynamic(
        t, t.nn.LSTM(256, 256, bidirectional=True), 64, 1, 256
    ),
    "jagged attention, forward and backward": attention,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for library in (rushlight, torch):
        library.set_num_threads(1)
    print(f"{'':42}{'rushlight':>10}{'PyTorch':>10}{'float or padded':>17}")
    for name, workload in WORKLOADS.items():
        (ours, plain), (theirs, _) = workload(rushlight), workload(torch)
        print(f"{name:42}{ours:10.2f}{theirs:10.2f}{plain:17.2f}")
