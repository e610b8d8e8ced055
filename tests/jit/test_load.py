"""Reading TorchScript archives: PyTorch's own, and damaged or hostile ones."""

import copy
import io
import pickle
import random
import zipfile
from pathlib import Path

import pytest

import rushlight as rl
from rushlight._base.trees import leaves
from rushlight.testing import assert_close

FOLDER = Path(__file__).parent.parent / "data/pytorch_2.13/torchscript"
HEADER = "class M(Module):\n  __parameters__ = []\n  __buffers__ = []\n  training : bool\n"
STATE = b"\x80\x02c__torch__\nM\n)\x81}(X\x08\x00\x00\x00training\x88ub."


def archive(records):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as writer:
        for name, data in records.items():
            writer.writestr(name, data)
    return io.BytesIO(file.getvalue())


def with_code(body, state=STATE, signature="forward(self, x: Tensor)", version="10"):
    source = f"{HEADER}  def {signature}:\n" + "".join(f"    {line}\n" for line in body.splitlines())
    records = {"data.pkl": state, "constants.pkl": b"\x80\x02).", "code/__torch__.py": source, "version": version}
    return archive({f"m/{name}": data for name, data in records.items()})


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.pt")), ids=lambda path: path.stem)
def test_pytorchs_archive_gives_pytorchs_results(path):
    module = rl.jit.load(path, _extra_files=(extra := {"pair": ""}))
    example, want = rl.load(io.BytesIO(extra["pair"]))
    for each in (copy.deepcopy(module), pickle.loads(pickle.dumps(module)), rl.jit.freeze(module), module):
        assert_close(leaves(each(example)), want, rtol=1e-4, atol=1e-5)


def test_state_methods_and_errors_of_a_loaded_module():
    module, x = rl.jit.load(FOLDER / "script_branches.pt"), rl.ones(3, 4)
    assert [module(x)["steps"][1].item() for _ in range(5)] == [1, 2, 3, 4, 5]
    module.reset()
    module.limit = 0.0
    assert module.calls == 0 and not module(x=x, bias=x)["a"].any()
    assert module.original_name == "Branches" and "while" in module.code
    with pytest.raises(rl.jit.Error, match='ValueError: é"\n has 3 dimensions'):
        module(x[None])
    with pytest.raises(RuntimeError, match="missing value for argument 'x'"):
        module()
    with pytest.raises(RuntimeError, match="Expected a value of type 'Tensor' for argument 'x'"):
        module("x")


def test_a_loaded_module_trains():
    module, x = rl.jit.load(FOLDER / "trace_vision.pt").train(), rl.randn(4, 2, 4, 4)
    module(x).square().sum().backward()
    assert all(each.grad is not None for each in module.parameters())
    assert module.double()(x.double()).dtype == rl.float64


def test_an_old_archive_keeps_the_meaning_that_its_ops_had():
    results = [rl.jit.load(with_code("return torch.div(x, 2)", version=each))(rl.tensor(3)).item() for each in "34"]
    assert results == [1, 1.5]


@pytest.mark.parametrize(
    "body",
    [
        "return __import__('os')",
        "return eval('1')",
        "import os",
        "return lambda: 0",
        "return x.__class__",
        "return x.numpy()",
        "return self._program",
        "return self.save('file')",
        "return getattr(self, '__dict__')",
        "self._forward_hooks = x",
        "return torch.load('file')",
        "return torch.from_file('file')",
        "return torch.format('{0.__class__}{}')",
        "return ops.os.system('true')",
        "return [x].__class__",
        "return x.register_hook(x)",
    ],
)
def test_code_cannot_reach_python(body):
    with pytest.raises((RuntimeError, AttributeError), match=r"jit|no attribute|Too few"):
        rl.jit.load(with_code(body))(rl.ones(1))


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (lambda: with_code("return " + "-" * 500 + "x"), "nested more than 120|cannot be parsed"),
        (lambda: with_code("return " + "(" * 9999), "cannot be parsed"),
        (lambda: with_code("#" * (9 << 20)), "bytes of code"),
        (lambda: with_code("while True:\n" + "  pass\n" * 100, signature="__setstate__(self, state)"), "steps"),
        (lambda: with_code("sum(range(1 << 60))", signature="__setstate__(self, state)"), "steps"),
        (lambda: with_code("return x", b"cos\ngetpid\n)R."), "calls Python code"),
        (lambda: with_code("return x", b"\x80\x02c__torch__\nM\n)\x81}b."), "not those that its class declares"),
        (lambda: with_code("return x", b"\x80\x02]."), "no module"),
        (lambda: with_code("return x", version="99"), "version"),
        (lambda: archive({"m/data.pkl": b"N."}), "torch.load"),
        (lambda: io.BytesIO(b"version https://git-lfs.github.com/spec/v1"), "Git LFS"),
        (lambda: io.BytesIO(), "empty"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(file, message):
    with pytest.raises(RuntimeError, match=message):
        rl.jit.load(file())


def test_a_damaged_archive_loads_or_is_refused():
    original, chance, refused = zipfile.ZipFile(FOLDER / "script_branches.pt"), random.Random(0), 0
    records = {name: original.read(name) for name in original.namelist()}
    names = [name for name in records if name.endswith((".py", ".pkl"))]
    for _ in range(200):
        data = bytearray(records[name := chance.choice(names)])
        start, other = chance.randrange(len(data)), chance.randrange(len(data))
        data[start : start + chance.randrange(4)] = chance.choice([chance.randbytes(1), data[other : other + 9]])
        try:
            rl.jit.load(archive(records | {name: bytes(data)}))
        except RuntimeError:
            refused += 1
    assert 100 < refused < 200


@pytest.mark.parametrize("by_path", [False, True])
def test_load_hands_an_archive_on_unless_it_reads_weights_only(by_path, tmp_path):
    with open(tmp_path / "archive", "w+b") as file:
        file.write(with_code("return torch.neg(x)").getvalue())
        file.seek(0)
        source = file.name if by_path else file
        with pytest.raises(RuntimeError, match="TorchScript archive"):
            rl.load(source)
        file.seek(0)
        with pytest.warns(UserWarning, match="TorchScript archive"):
            assert rl.load(source, weights_only=False)(rl.ones(1)).tolist() == [-1]


def test_floats_give_nan_or_infinity_where_python_would_not():
    calls = "torch.pow(-2., 0.5), torch.sqrt(-1.), torch.log(0.), torch.div(1., 0.), torch.exp(1000.), torch.pow(2, 3)"
    found = rl.jit.load(with_code(f"return ({calls})"))(rl.ones(1))
    assert [*map(repr, found)] == ["nan", "nan", "-inf", "inf", "inf", "8.0"]
