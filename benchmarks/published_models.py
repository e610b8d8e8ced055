"""Serve published models on rushlight, PyTorch, ONNX Runtime and OpenVINO.

    python benchmarks/published_models.py [--only REGEX] [--threads N] [--peers NAME...]

It needs torch, transformers, onnx, onnxruntime and openvino, and downloads about 1 GB of weights on first use. Each
model is transformers' own code in float32. rushlight runs it under `torch.compile`, PyTorch eagerly, and the other two
run PyTorch's export of it to ONNX.

Each contender has a process of its own, and they take turns. A ratio is the median over the rounds of a peer's median
time divided by ours, so below 1 is a loss. The outputs of all must agree.
"""

import argparse
import io
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

ROUNDS, ROUND_SECONDS = 7, 0.3
SETTLE_SECONDS = 0.1  # Lets the last contender's threads stop spinning.
TOLERANCE = 1e-3  # Of the largest output.
OURS = "rushlight"
PEERS = ["ONNX Runtime", "OpenVINO", "PyTorch"]


class Model(NamedTuple):
    name: str
    shape: tuple[int, ...]  # Of its input, which is tokens if it has two dimensions.
    part: str = ""


MODELS = {
    "MiniLM, 16 tokens": Model("sentence-transformers/all-MiniLM-L6-v2", (1, 16)),
    "MiniLM, 8 passages of 128": Model("sentence-transformers/all-MiniLM-L6-v2", (8, 128)),
    "ResNet-50, one image": Model("microsoft/resnet-50", (1, 3, 224, 224)),
    "DINOv2 small, one image": Model("facebook/dinov2-small", (1, 3, 224, 224)),
    "Whisper tiny's encoder": Model("openai/whisper-tiny", (1, 80, 3000), "encoder"),
    "SmolLM2-135M, 96 tokens": Model("HuggingFaceTB/SmolLM2-135M-Instruct", (1, 96)),
}


def loaded(model: Model) -> tuple[Any, list[tuple[Any, ...]]]:
    """A frozen module that returns one tensor, and some inputs for it."""
    import torch
    import transformers

    class FirstOutput(torch.nn.Module):
        def __init__(self, inner: torch.nn.Module) -> None:
            super().__init__()
            self.inner = inner

        def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
            return self.inner(*inputs)[0]

    def inputs() -> tuple[torch.Tensor, ...]:
        if len(model.shape) > 2:
            return (torch.randn(model.shape),)
        count, length = model.shape
        lengths = torch.randint(length * 3 // 4, length, (count, 1))
        return torch.randint(1000, 20_000, model.shape), (torch.arange(length) < lengths).long()

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    whole = transformers.AutoModel.from_pretrained(model.name, dtype=torch.float32)
    whole.config.use_cache = False
    torch.manual_seed(0)
    return FirstOutput(whole.get_submodule(model.part)).eval().requires_grad_(False), [inputs() for _ in range(4)]


def engine(contender: str, module: Any, example: tuple[Any, ...]) -> Callable[..., Any]:
    """A function from tensors to a NumPy array."""
    import torch

    if contender in (OURS, "PyTorch"):
        call = torch.compile(module) if contender == OURS else module
        return lambda *inputs: call(*inputs).numpy()
    file = io.BytesIO()
    torch.onnx.export(module, example, file, dynamo=False, opset_version=18)
    if contender == "ONNX Runtime":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        session = onnxruntime.InferenceSession(file.getvalue(), options)
        names = [each.name for each in session.get_inputs()]
        return lambda *inputs: session.run(None, {name: x.numpy() for name, x in zip(names, inputs, strict=True)})[0]
    os.environ["CI"] = "true"  # Turns OpenVINO's telemetry off.
    import openvino

    core = openvino.Core()
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": torch.get_num_threads()}
    request = core.compile_model(core.read_model(file.getvalue()), "CPU", settings).create_infer_request()
    return lambda *inputs: request.infer([x.numpy() for x in inputs], share_inputs=True, share_outputs=True)[0]


def serve(label: str, contender: str, threads: int) -> None:
    """Print a sample of an output. Then answer each number of calls on the standard input with their median time."""
    import torch

    if threads:
        torch.set_num_threads(threads)
    module, inputs = loaded(MODELS[label])
    call, stream = engine(contender, module, inputs[0]), itertools.cycle(inputs)
    for _ in range(6):  # The last ones run the optimized program.
        output = call(*next(stream)).ravel()
    print(json.dumps(output[:: len(output) // 1000 | 1].tolist()), flush=True)
    for line in sys.stdin:
        times = []
        for _ in range(int(line)):
            start = time.perf_counter()
            call(*next(stream))
            times.append(time.perf_counter() - start)
        print(statistics.median(times), flush=True)


def race(label: str, peers: list[str], threads: int) -> tuple[float, dict[str, float]]:
    """Our seconds for a call, and each peer's ratio."""
    processes = {}
    for each in (OURS, *peers):
        launcher = ["-m", "rushlight", "run"] if each == OURS else ["-W", "ignore"]
        command = [sys.executable, *launcher, __file__, "--serve", label, each, "--threads", str(threads)]
        processes[each] = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def answer(contender: str) -> Any:
        return json.loads(processes[contender].stdout.readline() or sys.exit(f"{label}: {contender} stopped."))

    def seconds(contender: str, calls: int) -> float:
        time.sleep(SETTLE_SECONDS)
        print(calls, file=processes[contender].stdin, flush=True)
        return answer(contender)

    try:
        ours = answer(OURS)
        for peer in peers:
            theirs = answer(peer)
            allowed = TOLERANCE * max(map(abs, theirs))
            if not all(abs(a - b) <= allowed for a, b in zip(ours, theirs, strict=True)):
                sys.exit(f"{label}: our output differs from that of {peer} by more than {allowed:.2g}.")
        calls = max(3, round(ROUND_SECONDS / seconds(OURS, 3)))
        rounds = [{each: seconds(each, calls) for each in processes} for _ in range(ROUNDS)]
    finally:
        for process in processes.values():
            process.kill()
            process.wait()
    ratios = {peer: statistics.median(each[peer] / each[OURS] for each in rounds) for peer in peers}
    return statistics.median(each[OURS] for each in rounds), ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default="", metavar="REGEX", help="run the models whose labels match")
    parser.add_argument("--threads", type=int, default=0, help="default: each library's own choice")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--serve", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        return serve(*args.serve, args.threads)
    if not (chosen := [label for label in MODELS if re.search(args.only, label, re.IGNORECASE)]):
        parser.error(f"--only {args.only!r} matches none of these models:\n  " + "\n  ".join(MODELS))

    peers = list(dict.fromkeys(args.peers))
    print(f"| Model and input | rushlight, ms | {' | '.join(peers)} |\n|---|--:|{'--:|' * len(peers)}")
    rows = {}
    for label in chosen:
        ours, ratios = rows[label] = race(label, peers, args.threads)
        print(f"| {label} | {1e3 * ours:.1f} | {' | '.join(f'{ratios[peer]:.2f}' for peer in peers)} |", flush=True)
    means = [statistics.geometric_mean(ratios[peer] for _, ratios in rows.values()) for peer in peers]
    print(f"| **Geometric mean** | | {' | '.join(f'**{mean:.2f}**' for mean in means)} |")


if __name__ == "__main__":
    main()
