"""Time single ops beside PyTorch, to find the slow ones that whole steps hide.

    python benchmarks/single_ops.py [--only REGEX] [--threads N] [--floor RATIO] [--show N]

"tiny" is the first float32 sample of each entry in PyTorch's operator database, which needs expecttest. The other
groups put a million elements of one dtype through elementwise ops, reductions and a table of everyday calls. A ratio is
PyTorch's time over ours. Calls that PyTorch refuses are left out, and those that only we refuse are listed.
"""

import argparse
import re
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial, reduce
from types import ModuleType
from typing import Any

import torch
from timing import SETTLE_SECONDS, Job, best_seconds

import rushlight

Entry = tuple[str, Callable[[ModuleType], Job]]

OF_ONE = """
    abs acos asin atan bool ceil cos double erf exp expm1 float floor half int isfinite isinf isnan lgamma log log10
    log1p log2 logical_not long nan_to_num neg reciprocal relu round rsqrt sigmoid sign sin sqrt square tan tanh trunc
"""
OF_TWO = """
    add atan2 clamp_max clamp_min div eq floor_divide fmod ge gt isclose le logaddexp logical_and logical_or lt maximum
    minimum mul ne pow remainder sub
"""
ALONG_ROWS = "all amax amin any argmax argmin count_nonzero mean prod std sum var"
ACTIVATIONS = "elu hardtanh logsigmoid relu6 silu softplus"
# x and y are 1000x1000, rows and cells index them, image is 4x32x64x64, and small is 256x256 and positive definite.
EVERYDAY = """
x.sort(1); x.flatten().sort(); x.topk(10); x.median(1); x.cumsum(0); x.cumsum(1); x.softmax(0); x.log_softmax(1)
x.t().contiguous(); x[rows]; x[:, rows]; x[x > 1]; x.gather(1, cells); x.scatter_add(1, cells, y)
x.index_add(0, rows, y); x.masked_fill(y > 1, 0); T.where(x > y, x, y); T.cat([x, y], 1); x.flip(1); x.roll(3, 1)
x.tril(); (x > 1).nonzero(); x.repeat_interleave(2, 1); cells.unique(); cells.flatten().bincount()
T.searchsorted(x[0].sort()[0], y); x.clamp(0.7, 1.2); T.linalg.vector_norm(x, dim=1); T.randn_like(x); T.rand_like(x)
F.dropout(x); x.multinomial(1); x @ y; x[:8] @ y.t(); x @ y[0]; T.bmm(x.view(-1, 4, 4), y.view(-1, 4, 4))
T.cdist(x[:, :3], y[:, :3]); F.normalize(x); F.layer_norm(x, (1000,)); F.rms_norm(x, (1000,)); F.cross_entropy(x, rows)
F.embedding(cells[:4], x); F.group_norm(image, 8); F.pad(image, (1, 1, 1, 1), "reflect"); F.avg_pool2d(image, 2)
F.max_pool2d(image, 3, 2); F.interpolate(image, scale_factor=2); F.interpolate(image, (90, 90), mode="bilinear")
F.pixel_shuffle(image, 2); F.interpolate(image, (40, 40), mode="bicubic", antialias=True); F.unfold(image, 3)
F.grid_sample(image, image[:, :2].permute(0, 2, 3, 1) - 1); F.conv2d(image, x.flatten()[:9216].view(32, 32, 3, 3))
F.conv_transpose2d(image, x.flatten()[:16384].view(32, 32, 4, 4), stride=2)
F.conv3d(image[None], x.flatten()[:864].view(8, 4, 3, 3, 3)); F.scaled_dot_product_attention(image, image, image)
T.fft.rfft(x); T.fft.fft2(x); T.stft(x[:100].flatten(), 400, return_complex=True); T.linalg.cholesky(small)
T.linalg.inv(small); T.linalg.solve(small, small); T.linalg.solve_triangular(small, small, upper=True)
T.linalg.qr(small); T.linalg.eigh(small); T.linalg.svd(small); T.linalg.matrix_exp(small / 1e5)
T.linalg.det(x.view(-1, 4, 4)); T.linalg.inv(x.view(-1, 4, 4) + 4 * T.eye(4))
"""
CALLS = [
    *(f"x.{name}()" for name in OF_ONE.split()),
    *(f"x.{name}(y)" for name in OF_TWO.split()),
    *(f"x.{name}(1)" for name in ALONG_ROWS.split()),
    *(f"F.{name}(x)" for name in ACTIVATIONS.split()),
    *re.split(r"; |\n", EVERYDAY.strip()),
]


def copied(value: Any, library: ModuleType) -> Any:
    """The same arguments, in fresh tensors of `library`."""
    if isinstance(value, torch.Tensor):
        array = (value.float() if value.dtype is torch.bfloat16 else value).detach().numpy()
        return library.tensor(array, dtype=copied(value.dtype, library))
    if isinstance(value, torch.dtype | torch.layout | torch.memory_format):
        return getattr(library, str(value).removeprefix("torch."))
    if isinstance(value, dict):
        return {name: copied(each, library) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(copied(each, library) for each in value)
    return str(value) if isinstance(value, torch.device) else value


def tiny() -> Iterator[Entry]:
    from torch.testing._internal.common_methods_invocations import op_db

    def job(name: str, arguments: Any, library: ModuleType) -> Job:
        args, kwargs = copied(arguments, library)
        has_function = hasattr(torch, name.partition(".")[0])
        return partial(reduce(getattr, name.split("."), library if has_function else library.Tensor), *args, **kwargs)

    for info in op_db:
        if torch.float32 in info.supported_dtypes("cpu") and not re.match(
            r"_[^_]|masked\.|sparse\.|torch\.", info.name
        ):
            for sample in info.sample_inputs("cpu", torch.float32):
                if not isinstance(sample.input, torch.Tensor) or 1 < sample.input.numel() <= 1000:
                    yield info.full_name, partial(job, info.name, ((sample.input, *sample.args), sample.kwargs))
                    break


def large(dtype: torch.dtype) -> Iterator[Entry]:
    x, y, image = (torch.rand(shape).add(0.5).to(dtype) for shape in [(1000, 1000), (1000, 1000), (4, 32, 64, 64)])
    small = x[:256, :256] @ x[:256, :256].t() + 256 * torch.eye(256, dtype=dtype)
    values = {"x": x, "y": y, "image": image, "small": small}
    values |= {"rows": torch.randint(1000, (1000,)), "cells": torch.randint(1000, (1000, 1000))}

    def job(text: str, library: ModuleType) -> Job:
        used = {name: value for name, value in values.items() if re.search(rf"\b{name}\b", text)}
        return eval(f"lambda: {text}", {**copied(used, library), "T": library, "F": library.nn.functional})

    return ((text, partial(job, text)) for text in CALLS)


GROUPS = {"tiny": tiny, **{name: partial(large, getattr(torch, name)) for name in ("float32", "float64", "bfloat16")}}


def ratio(make: Callable[[ModuleType], Job]) -> float | None:
    """None where PyTorch refuses the call, and 0 where only we do."""
    times: list[float] = []
    for library in torch, rushlight:
        try:
            (job := make(library))()
        except Exception:
            return 0.0 if times else None
        time.sleep(SETTLE_SECONDS)
        times.append(min(best_seconds(job, time.perf_counter) for _ in range(3)))
    return times[0] / times[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default="", metavar="REGEX", help="matched against a group, a space and a call")
    parser.add_argument("--threads", type=int, default=2, metavar="N", help="for both libraries (default: 2)")
    parser.add_argument("--floor", type=float, default=0.7, help="count the entries below this (default: 0.7)")
    parser.add_argument("--show", type=int, default=10, metavar="N", help="list a group's slowest N (default: 10)")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for library in torch, rushlight:
        library.set_num_threads(options.threads)
    torch.manual_seed(0)
    has_run = False
    for group, entries in GROUPS.items():
        found = [(ratio(make), name) for name, make in entries() if re.search(options.only, f"{group} {name}")]
        if refused := [name for each, name in found if each == 0]:
            print(f"{group}: refused here: {', '.join(refused)}")
        if rows := sorted((each, name) for each, name in found if each):
            print(*(f"{group:9}{each:7.2f}  {name}" for each, name in rows[: options.show]), sep="\n")
            mean, slow = statistics.geometric_mean(each for each, _ in rows), sum(r < options.floor for r, _ in rows)
            print(f"{group}: geometric mean {mean:.2f}, and {slow} of {len(rows)} below {options.floor:g}", flush=True)
        has_run |= bool(found)
    if not has_run:
        parser.error(f"--only {options.only!r} matches no call")


if __name__ == "__main__":
    main()
