"""What depends on the operating system, done only in ways that Linux, macOS and Windows all have."""

import gc
import os
import pkgutil
import subprocess
import sys
import tempfile
import textwrap

import numpy as np
import pytest
from isolated import run_isolated

import rushlight as rl
from rushlight._base import system

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="other systems can do this")
AWKWARD = "modèle 模型 (1)"


def run_as_torch(folder, code, *arguments):
    script = folder / f"{AWKWARD}.py"
    script.write_text(textwrap.dedent(code), encoding="utf-8")
    command = [sys.executable, "-m", "rushlight", "run", script, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def test_every_public_package_imports():
    names = [each.name for each in pkgutil.iter_modules(rl.__path__) if not each.name.startswith("_")]
    names += ["utils.data", "distributed.run", "cli.alias", "cli.check"]
    code = "import importlib, sys; print(len([importlib.import_module(f'rushlight.{name}') for name in sys.argv[1:]]))"
    assert run_isolated(code, *names) == [str(len(names))]


def test_whole_numbers_have_64_bits():
    large = rl.tensor([2**40 + 1, 3])
    assert (large.dtype, (large * 2**20).tolist(), large.sum().item()) == (
        rl.int64,
        [2**60 + 2**20, 3 << 20],
        2**40 + 4,
    )
    assert rl.arange(2**33, 2**33 + 2).tolist() == [2**33, 2**33 + 1]
    assert rl.randint(2**40, 2**40 + 1, (1,)).item() == 2**40
    assert rl.zeros(1).expand(2**33)[2**32 + 1 :].numel() == 2**32 - 1
    assert {each.dtype for each in (large.argsort(), large.nonzero(), large.int().sum(), large.argmax())} == {rl.int64}


@pytest.mark.parametrize("c_type", [np.intc, np.long, np.longlong])
def test_each_of_c_s_whole_numbers_is_the_dtype_of_its_size(c_type):
    """Two of the three have one size, and NumPy tells them apart."""
    values = rl.from_numpy(np.array([2, 0, 9, 0, 1, 0], c_type))[::2]
    assert values.dtype == {4: rl.int32, 8: rl.int64}[np.dtype(c_type).itemsize]
    assert (values.sort().values.tolist(), values.cumsum(0).tolist()) == ([1, 2, 9], [2, 11, 12])
    assert ((values * values).tolist(), values.max().item(), values.bincount().sum().item()) == ([4, 81, 1], 9, 3)
    assert rl.arange(10)[values].tolist() == values.float().tolist() == [2, 9, 1]
    assert rl.cov(rl.tensor([0.0, 0.0, 12.0]), fweights=values).item() == pytest.approx(12)


def test_a_meta_tensor_takes_no_memory():
    huge = rl.empty(1 << 20, 1 << 18, device="meta")
    assert (huge[5:].T @ huge[5:]).contiguous().shape == (1 << 18, 1 << 18)


class TestCheckpoints:
    VALUES = rl.tensor([10, 13, 26, 0] * 5000, dtype=rl.uint8)  # Windows changes these bytes in a file of text.

    @pytest.mark.parametrize("mmap", [False, True])
    def test_they_are_saved_over_and_loaded(self, tmp_path, mmap):
        path = tmp_path / f"{AWKWARD}.pt"
        rl.save(rl.zeros(3), path)
        rl.save(self.VALUES, path)
        loaded = rl.load(path, mmap=mmap)
        assert loaded.equal(self.VALUES)
        loaded.zero_()
        assert rl.load(path).equal(self.VALUES) and os.listdir(tmp_path) == [path.name]

    def test_a_file_that_is_open_gets_the_content(self, tmp_path):
        descriptor, path = tempfile.mkstemp(dir=tmp_path)
        with open(descriptor, "rb") as file:
            for values in (rl.ones(3), self.VALUES):
                rl.save(values, path)
                os.lseek(descriptor, 0, os.SEEK_SET)
                with open(file.fileno(), "rb", closefd=False) as again:
                    assert rl.load(again).equal(values)

    def test_a_mapped_tensor_outlives_a_save_to_its_file(self, tmp_path):
        rl.save(self.VALUES, path := tmp_path / "a.pt")
        mapped = rl.load(path, mmap=True)
        if sys.platform == "win32":
            with pytest.raises(RuntimeError, match=r"still use .* unchanged"):
                rl.save(self.VALUES + 1, path)
            assert rl.load(path).equal(self.VALUES)
        else:
            rl.save(self.VALUES + 1, path)
        assert mapped.equal(self.VALUES)
        del mapped
        gc.collect()
        rl.save(self.VALUES + 2, path)
        assert rl.load(path).equal(self.VALUES + 2) and os.listdir(tmp_path) == ["a.pt"]

    def test_a_save_clears_a_dead_draft_and_leaves_a_live_one(self, tmp_path):
        from rushlight.serialization._drafts import _HOST

        dead, live = (tmp_path / f".b.pt.rushlight-{_HOST}-{digit * 12}.tmp" for digit in "01")
        dead.write_bytes(b"half")
        with open(system.create_file(str(live), 0o600), "wb", buffering=0) as file:
            system.lock(file.fileno())
            file.write(b"half")
            rl.save(1, tmp_path / "a.pt")
            assert sorted(os.listdir(tmp_path)) == [live.name, "a.pt"]


@pytest.mark.parametrize("size", [0, 5])
def test_writes_reach_a_shared_file(tmp_path, size):
    rl.from_file(str(path := tmp_path / AWKWARD), shared=True, size=size, dtype=rl.uint8).fill_(26)
    assert path.read_bytes() == b"\x1a" * size


def test_spawned_workers_load_batches(tmp_path):
    code = """
    import os, torch
    from torch.utils.data import DataLoader, Dataset

    class Images(Dataset):
        def __init__(self, size):
            self.size, self.seen = size, torch.zeros(12).share_memory_()

        def __len__(self):
            return 12

        def __getitem__(self, index):
            if self.size < 0:
                os._exit(3)
            self.seen[index] += 1
            return torch.full((self.size,), index)

    def load(images, **options):
        return DataLoader(images, batch_size=4, num_workers=2, multiprocessing_context="spawn", **options)

    if __name__ == "__main__":
        for size in 1, 100_000:
            loader = load(images := Images(size), persistent_workers=True)
            print([batch.sum().item() // size for _ in range(2) for batch in loader], images.seen.unique().item())
        try:
            next(iter(load(Images(-1))))
        except RuntimeError as error:
            print("exited unexpectedly (exit code 3)" in str(error))
    """
    assert run_as_torch(tmp_path, code) == ["[6, 22, 38, 6, 22, 38] 2.0"] * 2 + ["True"]


@pytest.mark.parametrize("strategy", ["file_descriptor", "file_system"])
def test_spawned_processes_share_memory(tmp_path, strategy):
    code = """
    import sys, torch, torch.multiprocessing as mp

    def work(rank, given, inbox):
        given[rank] = 1 + rank
        inbox.get()[rank] = 10 + rank

    if __name__ == "__main__":
        mp.set_sharing_strategy(sys.argv[1])
        given, sent, inbox = torch.zeros(2).share_memory_(), torch.zeros(2), mp.get_context("spawn").SimpleQueue()
        inbox.put(sent), inbox.put(sent)
        mp.spawn(work, (given, inbox), nprocs=2)
        print(given.tolist(), sent.tolist())
    """
    assert run_as_torch(tmp_path, code, strategy) == ["[1.0, 2.0] [10.0, 11.0]"]


def test_a_command_gets_its_arguments_and_gives_its_status():
    folder, name = os.path.split(sys.executable)
    command = [sys.executable, "-m", "rushlight", "run", name, "-c", "import sys, torch; sys.exit(len(sys.argv[1]))"]
    settings = {**os.environ, "PATH": os.pathsep.join([folder, os.environ["PATH"]])}
    assert subprocess.run([*command, "a b c"], env=settings, timeout=300).returncode == 5


@on_windows
def test_windows_refuses_distributed_training():
    assert not rl.distributed.is_available()
    with pytest.raises(NotImplementedError, match="does not run on Windows"):
        rl.distributed.init_process_group("gloo", rank=0, world_size=1)
