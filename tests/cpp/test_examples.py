"""The examples learn, and serve, from small inputs that need no download."""

import re
import struct

import rushlight as rl
from rushlight import nn


def test_mnist_learns(program, tmp_path):
    rl.manual_seed(0)
    for part, count in (("train", 512), ("t10k", 20)):
        labels = rl.arange(count) % 10
        images = rl.randint(50, (count, 28, 28))
        images[rl.arange(count), 4 + 2 * labels] = 255
        for name, values in (("images-idx3", images), ("labels-idx1", labels)):
            header = struct.pack(f">{1 + values.ndim}I", 0x800 + values.ndim, *values.shape)
            (tmp_path / f"{part}-{name}-ubyte").write_bytes(header + values.byte().numpy().tobytes())
    assert "Test accuracy: 100% on 20 digits" in program("examples/mnist", tmp_path).stdout

    (tmp_path / "train-images-idx3-ubyte").write_bytes(b"<html>Not found</html>")
    assert "train-images-idx3-ubyte" in program("examples/mnist", tmp_path, status=1).stderr


def test_cartpole_learns(program):
    # Pushing at random lasts about 22 steps.
    assert int(re.search(r"lasted (\d+)", program("examples/cartpole").stdout)[1]) > 150


class BagOfPieces(nn.Module):
    def forward(self, tokens, mask):
        return nn.functional.normalize((nn.functional.one_hot(tokens, 8) * mask[..., None]).sum(1)[:, 4:].float())


def test_search_text_ranks_passages(program, tmp_path):
    tokens, vocabulary = rl.tensor([[2, 4, 3]]), "[PAD] [UNK] [CLS] [SEP] cat dog ##s ?".replace(" ", "\n")
    rl.jit.save(rl.jit.trace(BagOfPieces(), (tokens, tokens)), tmp_path / "model.pt", {"vocab.txt": vocabulary})
    (tmp_path / "text").write_bytes(b"\xef\xbb\xbfA cat.\r\n\r\nTwo Dogs,\r\nbarking.\r\n\r\nOne dog.")
    found = program("examples/search_text", tmp_path / "model.pt", "dogs", tmp_path / "text").stdout
    assert re.findall(r"(\S+)  .*:(\d+)\n +(.*)", found) == [
        ("1.00", "3", "Two Dogs, barking."),
        ("0.71", "6", "One dog."),
        ("0.00", "1", "A cat."),
    ]
