"""`save` and `load`: round trips, failures while saving, and files that are damaged, foreign or hostile."""

import argparse
import gc
import gzip
import io
import mmap
import operator
import os
import pickle
import subprocess
import sys
import tracemalloc
import weakref
import zipfile
from collections import OrderedDict

import numpy as np
import pytest
from checkpoint_files import Reduces, loaded, repacked, saved

import rushlight as rl
from rushlight import nn, serialization
from rushlight.utils.serialization import config

each_format = pytest.mark.parametrize("zipped", [True, False], ids=["zip", "legacy"])


@each_format
@pytest.mark.parametrize("protocol", [1, 2, 5])
def test_round_trip(zipped, protocol):
    base = rl.arange(6.0)
    text = "crushlight\nTensor\n"  # How the pickle spells a class of ours.
    plain = [text, "rushlight", b"", b"\xff", {1j}, rl.Size([2]), rl.int8, rl.device("cuda:1"), rl.strided]
    plain.append(rl.FloatTensor)
    value = [base, base[3::2], nn.Parameter(rl.ones(1)), rl.ones(2, dtype=rl.uint16), plain]
    whole, part, parameter, unsigned, rest = loaded(saved(value, zipped, pickle_protocol=protocol))
    part.zero_()
    assert whole.tolist() == [0, 1, 2, 0, 4, 0] and rest == plain
    assert type(parameter) is nn.Parameter and parameter.requires_grad
    assert (unsigned.dtype, unsigned.tolist()) == (rl.uint16, [1, 1])


def test_files_name_no_private_module():
    optimizer = rl.optim.SGD([rl.ones(1, requires_grad=True)])
    names = serialization.get_unsafe_globals_in_checkpoint(
        io.BytesIO(saved(rl.optim.lr_scheduler.StepLR(optimizer, 1)))
    )
    assert {"torch.optim.lr_scheduler.StepLR", "torch.optim.sgd.SGD"} <= set(names)


def test_what_could_not_be_read_back_is_not_saved():
    with pytest.raises(ValueError, match="pickle_protocol"):
        saved(rl.ones(1), pickle_protocol=0)
    tensor = rl.ones(2)
    with pytest.raises(RuntimeError, match="different types"):
        saved([tensor, tensor.view(rl.int32)])


def test_streams():
    with gzip.open(buffer := io.BytesIO(), "wb") as stream:
        rl.save(rl.ones(2), stream)
    with gzip.open(io.BytesIO(buffer.getvalue())) as stream:
        assert rl.load(stream).tolist() == [1, 1]
    reader, writer = os.pipe()
    with open(writer, "wb") as pipe:
        rl.save(rl.ones(3), pipe)
    with open(reader, "rb") as pipe:
        assert rl.load(pipe).tolist() == [1, 1, 1]


def test_checkpoints_in_a_row():
    stream = io.BytesIO(saved(rl.zeros(1), False) + saved(rl.ones(1), False))
    assert [rl.load(stream).item() for _ in range(2)] == [0, 1]
    with pytest.raises(RuntimeError, match="second"):
        loaded(saved(rl.zeros(1)) + saved(rl.ones(1)))


def test_map_location():
    data = repacked(
        saved(rl.ones(2)),
        lambda records: records.update({"data.pkl": records["data.pkl"].replace(b"\3\0\0\0cpu", b"\6\0\0\0cuda:0")}),
    )
    for where in ("cpu", rl.device("cpu"), {"cuda:0": "cpu"}, lambda storage, tag: storage):
        assert loaded(data, map_location=where).tolist() == [1, 1]
    assert loaded(data, map_location="meta").is_meta
    with pytest.raises(RuntimeError, match="map_location"):
        loaded(data)
    with pytest.raises(TypeError, match="map_location"):
        loaded(data, map_location=0)


def test_a_big_endian_file():
    def swap(records):
        records.update({"byteorder": b"big", "data/0": np.array([1 + 2j], ">c8").tobytes()})

    assert loaded(repacked(saved(rl.tensor([0j])), swap)).item() == 1 + 2j


@pytest.mark.parametrize("compression", [None, zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_mapped_tensors_are_private(tmp_path, compression):
    data = saved([rl.arange(4.0), rl.empty(0)])
    data = data if compression is None else repacked(data, len, compression)
    (path := tmp_path / "x.pt").write_bytes(data)
    tensor, empty = rl.load(path, mmap=True)
    assert tensor.add_(1).tolist() == [1, 2, 3, 4] and empty.shape == (0,) and path.read_bytes() == data
    rl.save(tensor * 0, path)
    assert tensor.tolist() == [1, 2, 3, 4]


def test_a_shared_mapping_writes_to_the_file(tmp_path):
    rl.save(rl.zeros(2), path := tmp_path / "x.pt")
    with serialization.set_default_mmap_options(mmap.MAP_SHARED):
        rl.load(path, mmap=True).fill_(3)
    assert rl.load(path).tolist() == [3, 3]


def test_little_memory_is_needed_or_kept(tmp_path):
    array = np.ones(1 << 21)
    tracemalloc.start()
    gc.disable()
    try:
        rl.save(rl.from_numpy(array), tmp_path / "x.pt")
        assert tracemalloc.get_traced_memory()[1] < array.nbytes / 4
        memory = weakref.ref(rl.load(tmp_path / "x.pt").untyped_storage())
        assert tracemalloc.get_traced_memory()[1] < array.nbytes * 1.25
        source = weakref.ref(array)
        del array
        assert memory() is None and source() is None
    finally:
        gc.enable()
        tracemalloc.stop()


def test_records_are_aligned_in_the_format_for_large_files(monkeypatch, tmp_path):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)
    rl.save([rl.arange(100.0), rl.ones(3)], path := tmp_path / "x.pt")
    first, second = rl.load(path, mmap=True)
    assert first.data_ptr() % 64 == second.data_ptr() % 64 == 0 and not first.untyped_storage().resizable()
    assert (first.sum().item(), second.sum().item()) == (4950, 3)


@pytest.mark.parametrize("fate", ["SIG_IGN", "SIG_DFL"], ids=["disk full", "killed"])
def test_an_interrupted_save_leaves_the_previous_file(tmp_path, fate):
    rl.save(rl.ones(1), path := tmp_path / "x.pt")
    script = f"""if True:
        import resource, signal, rushlight as rl, rushlight.serialization
        signal.signal(signal.SIGXFSZ, signal.{fate})
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
        rl.save(rl.zeros(100_000), {str(path)!r})
    """
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode != 0 and rl.load(path).tolist() == [1]
    if fate == "SIG_IGN":
        assert "RuntimeError: save: cannot write" in result.stderr and list(tmp_path.iterdir()) == [path]


def test_saving_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "epoch.pt", tmp_path / "latest.pt"
    target.touch(0o600)
    link.symlink_to(target)
    rl.save(1, link)
    assert link.is_symlink() and rl.load(target) == 1 and target.stat().st_mode & 0o777 == 0o600
    with pytest.raises(RuntimeError, match="does not exist"):
        rl.save(1, tmp_path / "absent" / "x.pt")


@each_format
def test_every_truncation_is_noticed(zipped):
    data = saved({"w": rl.arange(8.0)}, zipped)
    for length in range(len(data)):
        with pytest.raises((RuntimeError, EOFError, pickle.UnpicklingError), match="load: "):
            loaded(data[:length])


def test_no_flipped_bit_gives_wrong_values():
    data, noticed = saved({"w": rl.arange(8.0)}), 0
    for place in range(len(data)):
        damaged = bytearray(data)
        damaged[place] ^= 1 << place % 8
        try:
            result = loaded(damaged)
        except (RuntimeError, pickle.UnpicklingError) as error:
            assert str(error).startswith("load: ") and "weights_only=False" not in str(error)
            noticed += 1
        else:
            assert list(result) == ["w"] and result["w"].tolist() == list(range(8))
    assert noticed > 200


def numpy_file(save):
    save(buffer := io.BytesIO(), np.ones(2))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"<!DOCTYPE html>", "HTML"),
        (b'\x80\0\0\0\0\0\0\0{"w":{}}', "safetensors"),
        (numpy_file(np.save), r"\.npy"),
        (numpy_file(np.savez), r"\.npz"),
        (pickle.dumps({}), "plain pickle"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_file_is_named(data, kind):
    with pytest.raises((RuntimeError, pickle.UnpicklingError), match=kind):
        loaded(data)


def test_the_backend_of_an_early_pickled_model_is_dropped():
    program = b"\x80\x02ctorch.nn.backends.thnn\n_get_thnn_function_backend\n)R."
    assert loaded(repacked(saved(1), lambda records: records.update({"data.pkl": program})), weights_only=False) is None


def test_a_later_format_is_refused():
    with pytest.raises(RuntimeError, match="version"):
        loaded(repacked(saved(1), lambda records: records.update(version=b"11\n")))


@pytest.mark.parametrize(
    "layout", [(1, (4,), (1,)), (0, (3,), (2,)), (-1, (1,), (1,)), (3, (2,), (-1,)), (0, (2**62, 2**62), (0, 0))]
)
def test_a_tensor_must_lie_within_its_storage(layout):
    data = saved(Reduces(rl._utils._rebuild_tensor_v2, (rl.ones(4).storage(), *layout, False, OrderedDict())))
    with pytest.raises(RuntimeError, match="load: "):
        loaded(data)


@each_format
def test_no_code_runs_by_default(tmp_path, zipped):
    data = saved(Reduces(os.mkdir, (str(tmp_path / "made"),)), zipped)
    with pytest.raises(pickle.UnpicklingError, match="weights_only"):
        loaded(data)
    assert not (tmp_path / "made").exists()
    loaded(data, weights_only=False)
    assert (tmp_path / "made").exists()


def test_a_file_cannot_change_what_it_may_name():
    program = b"\x80\x02ctorch\nfloat32\n}X\x08\0\0\0itemsizeK\x01sb."
    with pytest.raises(pickle.UnpicklingError, match="state"):
        loaded(repacked(saved(1), lambda records: records.update({"data.pkl": program})))
    assert rl.float32.itemsize == 4


def test_safe_globals():
    data = saved([argparse.Namespace(lr=0.1), nn.ReLU()])
    names = serialization.get_unsafe_globals_in_checkpoint(io.BytesIO(data))
    assert names == ["argparse.Namespace", "torch.nn.modules.activation.ReLU"]
    with serialization.safe_globals([argparse.Namespace, nn.ReLU]):
        options, layer = loaded(data)
    assert options.lr == 0.1 and type(layer) is nn.ReLU
    with pytest.raises(pickle.UnpicklingError, match=r"argparse\.Namespace"):
        loaded(data)


def test_the_safetensors_package_works_under_the_name_torch(tmp_path):
    pytest.importorskip("safetensors")
    (script := tmp_path / "script.py").write_text(
        """if True:
        import torch, safetensors.torch
        safetensors.torch.save_file({"a": torch.arange(4.0).view(2, 2), "b": torch.tensor([True])}, "x.safetensors")
        print({name: value.tolist() for name, value in sorted(safetensors.torch.load_file("x.safetensors").items())})
        """
    )
    output = subprocess.check_output([sys.executable, "-m", "rushlight", "run", script], cwd=tmp_path, text=True)
    assert output == "{'a': [[0.0, 1.0], [2.0, 3.0]], 'b': [True]}\n"


def test_safetensors_files_are_read(tmp_path):
    arrays = {"a": np.arange(6.0).reshape(2, 3), "b": np.array(True), "c": np.zeros((0, 2), np.int16)}
    pytest.importorskip("safetensors.numpy").save_file(arrays, path := tmp_path / "x.safetensors", {"by": "test"})
    for mapped in (False, True):
        for name, tensor in (found := rl.load(path, mmap=mapped)).items():
            np.testing.assert_array_equal(tensor.numpy(), arrays[name], strict=True)
        assert found.keys() == arrays.keys()
    assert rl.load(path, "meta")["a"].is_meta
    (cut := tmp_path / "cut.safetensors").write_bytes(path.read_bytes()[:-1])
    with pytest.raises(RuntimeError, match="truncated"):
        rl.load(cut)


def test_the_checksum_is_of_the_bytes_written():
    weights = rl.zeros(1000)

    class Training(io.BytesIO):
        def write(self, data):
            weights.add_(1)
            return super().write(data)

    rl.save([weights, rl.tensor([3], dtype=rl.uint8)], file := Training())
    first, byte = loaded(file.getvalue())
    assert first.unique().numel() == 1 and byte.tolist() == [3]


@each_format
def test_only_an_unbuffered_files_count_is_believed(zipped):
    class Sipping(io.RawIOBase):
        def writable(self):
            return True

        def write(self, data):
            return received.write(data[:7])

    class Compressing:
        def write(self, data):
            return received.write(data) // 2

    for writer in (Sipping(), Compressing(), io.BufferedWriter(Sipping())):
        received = io.BytesIO()
        rl.save(rl.ones(9), writer, _use_new_zipfile_serialization=zipped)
        assert loaded(received.getvalue()).tolist() == [1] * 9


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_salvage(tmp_path, mapped, compression):
    data = repacked(saved(rl.ones(2)), len, compression)
    checksum = zipfile.crc32(np.ones(2, np.float32)).to_bytes(4, "little")
    (path := tmp_path / "x.pt").write_bytes(data.replace(checksum, b"torn"))
    with pytest.raises(RuntimeError, match="salvage=True"):
        rl.load(path, mmap=mapped)
    with pytest.warns(UserWarning, match="data/0"):
        assert rl.load(path, mmap=mapped, salvage=True).tolist() == [1, 1]


def test_load_keeps_no_hold_on_its_source():
    source = weakref.ref(file := io.BytesIO(saved(rl.ones(1))))
    gc.disable()
    try:
        rl.load(file)
        del file
        assert source() is None
    finally:
        gc.enable()


def test_a_tensor_that_escaped_vmap_is_not_saved():
    kept = []
    rl.vmap(lambda row: kept.append(row * 2) or row)(rl.ones(3, 2))
    with pytest.raises(RuntimeError, match="vmap"):
        saved(kept)


def test_the_systems_functions_cannot_be_allowed():
    with serialization.safe_globals([os.getcwd]), pytest.raises(pickle.UnpicklingError) as caught:
        loaded(saved(os.getcwd))
    assert "add_safe_globals" not in str(caught.value)


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        (b"cno_such_package\nNet\n.", "Install"),
        (b"c__main__\nNoSuchNet\n.", "Define"),
        (b"ctorch._utils\n_rebuild_device_tensor_from_numpy\n.", "does not have"),
        (b"ctorch.nn\nNoSuchLayer\n.", "does not have"),
        (b"\xff", "corrupt"),
    ],
)
def test_lifting_weights_only_is_not_advised_in_vain(rest, cause):
    data = repacked(saved(1), lambda records: records.update({"data.pkl": b"\x80\x02cargparse\nNamespace\n" + rest}))
    with pytest.raises(pickle.UnpicklingError, match=cause) as caught:
        loaded(data)
    assert "weights_only=False" not in str(caught.value)


def test_the_variable_that_forces_weights_only_is_named(monkeypatch):
    data = saved(argparse.Namespace())
    with pytest.raises(pickle.UnpicklingError, match="weights_only=False"):
        loaded(data)
    monkeypatch.setenv("TORCH_FORCE_WEIGHTS_ONLY_LOAD", "1")
    with pytest.raises(pickle.UnpicklingError, match="TORCH_FORCE_WEIGHTS_ONLY_LOAD is set"):
        loaded(data, weights_only=False)


def test_settings(tmp_path):
    with config.patch({"load.mmap": True, "save.storage_alignment": 4096, "save.compute_crc32": False}):
        rl.save(rl.ones(2), path := tmp_path / "x.pt")
        assert rl.load(path).data_ptr() % 4096 == 0 and not serialization.get_crc32_options()
        assert loaded(path.read_bytes()).tolist() == [1, 1]
    assert config.load.mmap is False and serialization.get_crc32_options()


def test_skip_data():
    whole = saved(rl.ones(3))
    with serialization.skip_data():
        hollow = saved(rl.ones(3))
        assert loaded(whole).tolist() == [0, 0, 0]
    assert len(hollow) == len(whole) and loaded(hollow).tolist() == [0, 0, 0]


def test_an_optimizers_extra_state_keeps_its_keys():
    weight, other = rl.ones(1, requires_grad=True), rl.ones(1)
    optimizer = rl.optim.SGD([weight])
    extra = {"anchors": [{weight: (anchor := rl.zeros(1)), other: weight}]}
    optimizer.load_state_dict({**optimizer.state_dict(), "state": extra})
    [anchors] = optimizer.state["anchors"]
    assert anchors[weight] is not anchor and anchors[other] is weight


@pytest.mark.parametrize(
    "path", ["func.grad", "func.jacrev", "nn.utils.rnn.PackedSequence", "_utils._rebuild_parameter"]
)
def test_what_is_defined_in_a_lower_layer_is_saved_under_its_public_name(path):
    value, file = operator.attrgetter(path)(rl), io.BytesIO()
    rl.save(value, file)
    module, _, name = path.rpartition(".")
    assert f"ctorch.{module}\n{name}\n".encode() in file.getvalue()
    file.seek(0)
    assert rl.load(file, weights_only=False) is value


def test_an_empty_storage_is_saved_under_several_dtypes():
    empty, file = rl.empty(0), io.BytesIO()
    rl.save([empty, rl.empty(0, dtype=rl.int64).set_(empty.untyped_storage())], file)
    loaded = rl.load(io.BytesIO(file.getvalue()))
    assert [(each.shape, each.dtype) for each in loaded] == [((0,), rl.float32), ((0,), rl.int64)]
