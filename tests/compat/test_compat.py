"""What exists for other libraries: placeholders, jit, library, pytrees, hub, and the commands check and install."""

import functools
import hashlib
import http.server
import json
import subprocess
import sys
import threading
import venv
import zipfile

import pytest

import rushlight as rl
from rushlight import nn
from rushlight.cli import main
from rushlight.testing import assert_close
from rushlight.utils import _pytree as pytree


def test_the_version_compares_as_a_version():
    assert rl.__version__ >= "2.8" and rl.__version__ > (2, 4) and rl.__version__ < "2.13.1"
    assert rl.__version__ == "2.13" and rl.__version__ > "2.13.0rc1" and rl.__version__ != "nonsense"


def test_a_placeholder_can_be_subclassed_but_names_itself_when_used():
    class Mine(rl.masked.MaskedTensor):
        pass

    assert not isinstance(rl.ones(1), rl.fx.Proxy) and not hasattr(rl.fx, "no_such_name")
    for use, name in ((Mine, "masked.MaskedTensor"), (rl.cuda.comm.gather, "cuda.comm.gather")):
        with pytest.raises(NotImplementedError, match=f"torch.{name}"):
            use()
    with pytest.raises(OSError, match="compiled against PyTorch"):
        rl.ops.load_library("x.so")


def test_a_custom_op_has_its_own_gradient_and_meta_rule():
    @rl.library.custom_op("demo::scale", mutates_args=())
    def scale(x, factor=2.0):
        return rl.from_numpy(x.numpy() * factor)

    scale.register_fake(lambda x, factor=2.0: rl.empty_like(x))
    scale.register_autograd(
        lambda ctx, grad: (grad * ctx.factor, None),
        setup_context=lambda ctx, inputs, output: setattr(ctx, "factor", inputs[1]),
    )
    x = rl.ones(2, requires_grad=True)
    (scale(x) + rl.ops.demo.scale(x, factor=3.0)).sum().backward()
    assert x.grad.tolist() == [5, 5] and scale(rl.ones(3, device="meta")).is_meta
    assert not hasattr(rl.ops.demo, "other")


def test_a_registered_class_is_a_container_to_pytrees_and_transforms():
    class Pair:
        def __init__(self, first, second):
            self.first, self.second = first, second

    pytree.register_pytree_node(Pair, lambda pair: ([pair.first, pair.second], None), lambda parts, _: Pair(*parts))
    leaves, spec = pytree.tree_flatten({"a": [1, Pair(2, None)], "b": (3,)})
    assert leaves == [1, 2, None, 3] and pytree.tree_unflatten("wxyz", spec)["a"][1].second == "y"
    assert pytree.tree_map(max, {"a": 1, "b": 4}, {"b": 3, "a": 2}) == {"a": 2, "b": 4}
    slope = rl.func.grad(lambda pair: pair.first * pair.second)(Pair(rl.tensor(2.0), rl.tensor(5.0)))
    assert (slope.first.item(), slope.second.item()) == (5, 2)


def test_weights_at_an_odd_address_can_be_trained():
    weight = nn.Parameter(rl.frombuffer(bytearray(4 * 99 + 1), dtype=rl.float32, offset=1))
    optimizer = rl.optim.Adam([weight], lr=0.5)
    (weight @ rl.ones(99)).backward()
    optimizer.step()
    assert_close(weight.detach().mul_(2), -rl.ones(99))


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder, and its address on loopback."""
    folder = tmp_path / "site"
    folder.mkdir()
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_hub_downloads_once_and_checks_the_hash(served, tmp_path):
    folder, address = served
    rl.save({"w": rl.arange(3)}, folder / "net-00000000.pth")
    data = (folder / "net-00000000.pth").read_bytes()
    name = f"net-{hashlib.sha256(data).hexdigest()[:8]}.pth"
    (folder / name).write_bytes(data)
    with pytest.raises(RuntimeError, match="invalid hash"):
        rl.hub.load_state_dict_from_url(f"{address}/net-00000000.pth", check_hash=True, progress=False)
    for _ in range(2):
        assert rl.hub.load_state_dict_from_url(f"{address}/{name}", check_hash=True)["w"].tolist() == [0, 1, 2]
        (folder / name).unlink(missing_ok=True)
    assert [path.name for path in (tmp_path / "home/hub/checkpoints").iterdir()] == [name]


def test_hub_runs_a_repository_only_once_it_is_trusted(served, monkeypatch):
    folder, answers = served[0] / "someone/models/archive/refs/heads", iter(["n"])
    folder.mkdir(parents=True)
    with zipfile.ZipFile(folder / "master.zip", "w") as archive:
        archive.writestr("models-master/hubconf.py", "from hub_parts import twice\n_hidden = print")
        archive.writestr("models-master/hub_parts.py", "def twice(x):\n 'Doubles.'\n return 2 * x")
    monkeypatch.setattr(rl.hub, "_GITHUB", served[1])
    monkeypatch.setattr("builtins.input", lambda question: next(answers))
    with pytest.raises(RuntimeError, match="Untrusted"):
        rl.hub.load("someone/models", "twice", 4)
    assert rl.hub.load("someone/models", "twice", 4, trust_repo=True) == 8
    with pytest.raises(ValueError, match="Cannot find the branch or tag v2"):
        rl.hub.load("someone/models:v2", "twice", 4)
    (folder / "master.zip").unlink()
    assert (rl.hub.list("someone/models"), rl.hub.help("someone/models", "twice")) == (["twice"], "Doubles.")
    assert rl.hub.load(f"{rl.hub.get_dir()}/someone_models_master", "twice", x=1, source="local") == 2


def test_check_sees_methods_arguments_and_imported_libraries(tmp_path, monkeypatch, capsys):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/__init__.py").write_text(
        "from . import inner\ntry: import torch.optional\nexcept ImportError: pass"
    )
    (tmp_path / "lib/inner.py").write_text(
        "from torch import nope, ops\nops.load_library(path)\ndef later(): import torch.later"
    )
    (tmp_path / "lib/_C.so").write_bytes(b"needs libtorch_cpu.so")
    (tmp_path / "main.py").write_text(
        "import torch, lib\ntorch.zeros(2, colour=1)\ntorch.sum(x, axis=0)\nx.to_mkldnn()\nx.sum(axis=0).unheard_of()\n"
        "torch.utils.benchmark.Timer('1', language='c++')\ntorch.utils.benchmark.Timer('1', language=chosen)\nx.xpu()"
    )
    monkeypatch.chdir(tmp_path)
    assert main(["check", "main.py"]) == 1
    assert capsys.readouterr().out.replace(f"{tmp_path}/", "").replace("./", "").splitlines() == [
        "main.py:1: lib/_C.so is compiled against PyTorch",
        "main.py:1: torch.nope, which importing lib.inner needs",
        "main.py:2: torch.zeros(colour=...)",
        "main.py:4: torch.Tensor.to_mkldnn",
        "main.py:6: torch.utils.benchmark.Timer(language='c++')",
        "main.py:8: torch.Tensor.xpu",
    ]


def test_check_lists_lacking_names_with_their_lines(tmp_path, capsys):
    (tmp_path / "latin.py").write_bytes(
        b"# coding: latin-1\nimport torch.nn.functional as F  # caf\xe9\nfrom torch import nn, nope\n"
        b"F.relu(nn.Linear.anything)\nF.missing(x).real\nraise SystemExit\n"
    )
    (tmp_path / "broken.py").write_text("def (:")
    (tmp_path / "broken.ipynb").write_text("{")
    cells = ["%pip install x\nimport torch as th\nth.add?", "%%bash\nth.nothing", "files = !ls\nth.eig(m)"]
    notebook = {"cells": [{"cell_type": "code", "source": source.splitlines(True)} for source in cells]}
    (tmp_path / "book.ipynb").write_text(json.dumps(notebook))
    assert main(["check", str(tmp_path)]) == 1
    out, errors = capsys.readouterr()
    assert out.replace(f"{tmp_path}/", "").splitlines() == [
        "book.ipynb:cell 3:2: torch.eig",
        "latin.py:3: torch.nope",
        "latin.py:5: torch.nn.functional.missing",
    ]
    assert errors.count("skipped") == 2


def test_check_finds_an_installed_package_without_importing_it(tmp_path, monkeypatch, capsys):
    (tmp_path / "somelib").mkdir()
    (tmp_path / "somelib/__init__.py").write_text("import torch\ntorch.ones(1)\nraise SystemExit")
    monkeypatch.syspath_prepend(tmp_path)
    assert main(["check", "somelib"]) == 0 and capsys.readouterr().out == ""
    assert main(["check", "no_such_package"]) == 2


def write_wheel(folder, name, *requirements, version="1.0"):
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        needs = "".join(f"Requires-Dist: {each}\n" for each in requirements)
        wheel.writestr(f"{name}.py", "")
        wheel.writestr(
            f"{name}-{version}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
        )
        wheel.writestr(
            f"{name}-{version}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr(f"{name}-{version}.dist-info/RECORD", "")


def test_install_brings_a_librarys_other_dependencies_but_not_pytorch(tmp_path, monkeypatch):
    write_wheel(tmp_path, "library", "torch>=2.4", "helper")
    brought = {"filelock": "3", "fsspec": "1", "jinja2": "3", "networkx": "3", "setuptools": "80", "sympy": "2"}
    for name, version in {"helper": "1.0", "typing_extensions": "5", **brought}.items():
        write_wheel(tmp_path, name, version=version)
    venv.create(tmp_path / "env", with_pip=True)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "env/bin/python"))
    assert main(["install", "--isolated", "--no-index", "--find-links", str(tmp_path), "library"]) == 0
    listed = subprocess.run([sys.executable, "-I", "-m", "pip", "freeze"], capture_output=True, text=True, check=True)
    assert {"helper==1.0", "library==1.0", "jinja2==3"} < {*listed.stdout.split()} and "torch" not in listed.stdout
