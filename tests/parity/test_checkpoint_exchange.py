"""Each library reads what the other saves."""

import io
import pickle

import numpy as np
import pytest
import torch

import rushlight as rl
from rushlight._base import dtypes

both_ways = pytest.mark.parametrize(("writer", "reader"), [(rl, torch), (torch, rl)], ids=["to", "from"])
# Those that a dense tensor can have. Quantized tensors are exchanged in a file of their own.
DTYPES = sorted(dtype.name for dtype in dtypes.ALL)


def exchanged(value, writer, reader, weights_only=True, **options):
    writer.save(value, buffer := io.BytesIO(), **options)
    return reader.load(io.BytesIO(buffer.getvalue()), weights_only=weights_only)


@both_ways
@pytest.mark.parametrize("name", DTYPES)
def test_every_dtype_keeps_its_bytes_and_layout(writer, reader, name):
    base = (writer.arange(96) % 2).to(writer.uint8).view(getattr(writer, name)).view(2, -1)
    whole, part = exchanged([base, base.t()[1:]], writer, reader)
    assert part.dtype == getattr(reader, name) and whole.untyped_storage().tolist() == [0, 1] * 48
    assert (part.stride(), part.storage_offset()) == (base.t().stride(), 1)
    assert part.untyped_storage().data_ptr() == whole.data_ptr()


@both_ways
@pytest.mark.parametrize("zipped", [True, False])
def test_odd_contents(writer, reader, zipped):
    tagged, parameter = writer.ones(1), writer.nn.Parameter(writer.ones(1), requires_grad=False)
    tagged.note = parameter.note = "kept"
    value = [tagged, parameter, writer.empty(0, 2), writer.ones(1).expand(3), writer.empty(2, device="meta")]
    value += [writer.tensor([1j]).conj(), writer.Size([1]), writer.half, writer.device("cpu"), writer.strided]
    tagged, parameter, empty, expanded, meta, conjugate, *constants = exchanged(
        value, writer, reader, weights_only=False, _use_new_zipfile_serialization=zipped
    )
    assert (tagged.note, parameter.note, type(parameter)) == ("kept", "kept", reader.nn.Parameter)
    assert (empty.shape, expanded.stride(), meta.is_meta, conjugate.item()) == ((0, 2), (0,), True, -1j)
    assert constants == [(1,), reader.half, reader.device("cpu"), reader.strided] and not parameter.requires_grad


@both_ways
def test_mapped(writer, reader, tmp_path):
    writer.save({"a": writer.ones(3, dtype=writer.uint8), "b": writer.arange(5.0)}, tmp_path / "x.pt")
    state = reader.load(tmp_path / "x.pt", mmap=True)
    assert (state["a"].tolist(), state["b"].tolist()) == ([1, 1, 1], [0, 1, 2, 3, 4])


def test_plain_pickles_from_pytorch_load_under_its_name():
    class Renaming(pickle.Unpickler):
        def find_class(self, module, name):
            return super().find_class(module.replace("torch", "rushlight"), name)

    assert Renaming(io.BytesIO(pickle.dumps(torch.arange(3)[1:]))).load().tolist() == [1, 2]


@both_ways
def test_every_layer_class_is_found(writer, reader):
    names = [name for name in torch.nn.modules.__all__ if hasattr(rl.nn, name)]
    found = exchanged([getattr(writer.nn, name) for name in names], writer, reader, weights_only=False)
    assert len(names) > 150 and found == [getattr(reader.nn, name) for name in names]


MODELS = {
    "convolution": lambda nn: nn.Sequential(nn.Conv1d(2, 2, 3), nn.BatchNorm1d(2), nn.GELU(), nn.MaxPool1d(2)),
    "transformer": lambda nn: nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8, activation="gelu"), 2),
    "recurrent": lambda nn: nn.LSTM(4, 3, 2, bidirectional=True),
}


@both_ways
@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
@pytest.mark.parametrize("protocol", [2, 5])
@pytest.mark.parametrize("name", MODELS)
def test_whole_models(writer, reader, protocol, name):
    model, input = MODELS[name](writer.nn).eval(), np.random.default_rng(0).random((3, 2, 4), np.float32)
    twin = exchanged(model, writer, reader, weights_only=False, pickle_protocol=protocol)
    got, wanted = twin(reader.tensor(input))[0], model(writer.tensor(input))[0]
    np.testing.assert_allclose(got.detach().numpy(), wanted.detach().numpy(), atol=1e-5)


def train(lib, path, epochs):
    """Go on from the checkpoint at `path`, if there is one, and leave another there."""
    lib.manual_seed(0)
    nn, schedules = lib.nn, lib.optim.lr_scheduler
    data = lib.utils.data.TensorDataset(lib.rand(24, 5), lib.randint(3, (24,)))
    model = nn.Sequential(nn.Linear(5, 8, False), nn.BatchNorm1d(8), nn.Tanh(), nn.Dropout(0.2), nn.Linear(8, 3))
    optimizer = lib.optim.AdamW(model.parameters(), lr=0.02)
    stages = [schedules.LinearLR(optimizer, total_iters=4), schedules.CosineAnnealingLR(optimizer, 20)]
    parts = {"model": model, "optimizer": optimizer, "scheduler": schedules.SequentialLR(optimizer, stages, [4])}
    if path.exists():
        checkpoint = lib.load(path, weights_only=True)
        for name, part in parts.items():
            part.load_state_dict(checkpoint[name])
        lib.set_rng_state(checkpoint["random"])
    for _ in range(epochs):
        for inputs, labels in lib.utils.data.DataLoader(data, 8, shuffle=True):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(inputs), labels).backward()
            optimizer.step()
            parts["scheduler"].step()
    lib.save({"random": lib.get_rng_state(), **{name: part.state_dict() for name, part in parts.items()}}, path)
    return {name: value.numpy() for name, value in model.state_dict().items()}


def test_a_run_that_passes_through_pytorch_ends_where_an_uninterrupted_one_does(tmp_path):
    for lib, epochs in ((rl, 1), (torch, 2), (rl, 2)):
        relayed = train(lib, tmp_path / "relay.pt", epochs)
    for lib in (rl, torch):
        for name, wanted in train(lib, tmp_path / f"{lib.__name__}.pt", 5).items():
            np.testing.assert_allclose(relayed[name], wanted, atol=2e-5)
