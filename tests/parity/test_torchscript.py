"""Each library runs the other's TorchScript archives."""

import io

import pytest
import torch
from script_cases import NAMES, TRACED_NAMES, cases

import rushlight as rl
from rushlight._base.trees import leaves

pytestmark = pytest.mark.filterwarnings("ignore")
ROUTES = [("script", name) for name in NAMES] + [("trace", name) for name in TRACED_NAMES]


def plain(result):
    return [torch.tensor(each.tolist() if hasattr(each, "tolist") else each) for each in leaves(result)]


@pytest.mark.parametrize(("route", "name"), ROUTES)
@pytest.mark.parametrize(("writer", "reader"), [(torch, rl), (rl, torch)], ids=["theirs", "ours"])
def test_an_archive_gives_the_writers_results(writer, reader, route, name):
    writer.manual_seed(0)
    model, shape = cases(writer)[name]
    model.eval()
    made = (
        writer.jit.script(model)
        if route == "script"
        else writer.jit.trace(model, writer.randn(shape), check_trace=False)
    )
    loaded = reader.jit.load(io.BytesIO(made.save_to_buffer()))
    assert loaded.state_dict().keys() == model.state_dict().keys()
    again = writer.jit.load(io.BytesIO(loaded.save_to_buffer()))
    for batch in (shape[0], 5):
        x = writer.randn(batch, *shape[1:])
        want = plain(model(x))
        with reader.set_grad_enabled(batch != 5):  # Without gradients, PyTorch's attention takes other ops.
            torch.testing.assert_close(plain(loaded(reader.tensor(x.tolist()))), want, rtol=1e-4, atol=1e-5)
        torch.testing.assert_close(plain(again(x)), want, rtol=1e-4, atol=1e-5)


class Twinned(rl.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = rl.nn.utils.parametrizations.weight_norm(rl.nn.Linear(4, 4))
        self.pool = rl.nn.AdaptiveAvgPool2d((None, 2))

    def forward(self, x):
        runs, counts = rl.unique_consecutive(x.sign().flatten(), return_counts=True)
        rows = rl.nn.functional.embedding(counts.clamp(max=2), x, padding_idx=-1)
        return runs, rows, self.pool(self.layer(x)[None]), rl.block_diag(x, x), x.stft(2, 1, return_complex=True).abs()


def test_pytorch_compiles_the_twins():
    model, x = Twinned(), rl.randn(3, 4)
    loaded = torch.jit.load(io.BytesIO(rl.jit.script(model).save_to_buffer()))
    torch.testing.assert_close(plain(loaded(torch.tensor(x.tolist()))), plain(model(x)), rtol=1e-4, atol=1e-5)
