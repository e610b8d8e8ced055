"""Storages, and the copying and pickling of tensors."""

import copy
import pickle

import numpy as np
import pytest

import rushlight as rl


class Tagged(rl.Tensor):
    __slots__ = ("unit",)


COPIERS = [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]
each_copier = pytest.mark.parametrize("duplicate", COPIERS, ids=["deepcopy", "pickle"])


def test_views_have_one_storage():
    base = rl.arange(6.0)
    view, storage = base[2::2], base.untyped_storage()
    assert view.untyped_storage() is storage
    assert (storage.nbytes(), storage.data_ptr()) == (24, base.data_ptr())
    assert view.storage().tolist() == [0, 1, 2, 3, 4, 5]
    view.storage()[4] = 9
    assert view.tolist() == [2, 9]


def test_a_slice_of_a_storage_shares_its_memory():
    storage = rl.UntypedStorage([1, 2, 3, 4])
    part = storage[1:3]
    rl.asarray(part, dtype=rl.uint8).fill_(7)
    assert (storage.tolist(), part.nbytes(), storage[-1]) == ([1, 7, 7, 4], 2, 4)


def test_typed_storages():
    storage = rl.FloatStorage([1, 2])
    assert isinstance(storage, rl.FloatStorage) and not isinstance(storage, rl.IntStorage)
    assert repr(storage) == " 1.0\n 2.0\n[torch.storage.TypedStorage(dtype=torch.float32, device=cpu) of size 2]"
    assert rl.FloatTensor(storage).tolist() == [1, 2]
    assert rl.ShortStorage.from_buffer(b"\x01\x02", "big").tolist() == [258]


@pytest.mark.parametrize("move", [lambda s: s.share_memory_(), lambda s: s.resize_(100)], ids=["share", "resize"])
def test_every_alias_follows_a_storage_that_moves(move):
    base = rl.arange(6.0)
    aliases = [base[::2], base.data, base.view(2, 3).t(), base.as_subclass(Tagged)]
    move(base[1:].untyped_storage())
    base.add_(10)
    assert [alias.reshape(-1)[1].item() for alias in aliases] == [12, 11, 13, 11]


def test_gradients_flow_through_views_of_memory_that_moved():
    leaf = rl.ones(4, requires_grad=True)
    base = leaf * 1
    view = base[1:3]
    base.share_memory_()
    view.mul_(3)
    base.sum().backward()
    assert base.is_shared() and leaf.grad.tolist() == [1, 3, 3, 1]


def test_a_tensor_that_no_longer_fits_its_storage_raises():
    tensor = rl.arange(4.0)
    storage, head = tensor.untyped_storage(), tensor.data[:1].data
    assert storage.resize_(4).nbytes() == head.untyped_storage().nbytes() == 4
    for use in (tensor.sum, tensor.tolist, tensor.exp, tensor.zero_, tensor.clone, tensor.sort):
        with pytest.raises(RuntimeError, match="16 bytes"):
            use()
    assert head.tolist() == [0] and tensor.shape == (4,)
    with pytest.raises(RuntimeError, match="not resizable"):
        rl.frombuffer(bytearray(8), dtype=rl.uint8).untyped_storage().resize_(99)


def test_set_():
    source = rl.arange(6.0)
    assert rl.empty(0).set_(source.untyped_storage(), 1, (2, 2), (1, 2)).tolist() == [[1, 3], [2, 4]]
    assert rl.empty(0).set_(source[1:], 1, (2,)).tolist() == [2, 3]
    assert rl.empty(0).set_(source[1::2]).is_set_to(source[1::2])
    grown = rl.empty(0).set_(source.untyped_storage(), 0, (8,)).fill_(5)
    assert grown.untyped_storage().nbytes() == 32 and source.tolist() == [5] * 6


@pytest.mark.parametrize(
    "arguments",
    [
        lambda: (rl.ones(2).int(),),
        lambda: (rl.ones(2, requires_grad=True),),
        lambda: (rl.UntypedStorage(8), -1, (1,)),
        lambda: (rl.UntypedStorage(8), 1, (2,), (-1,)),
        lambda: (rl.frombuffer(bytearray(8), dtype=rl.float32), 0, (3,)),
    ],
)
def test_set_refuses(arguments):
    with pytest.raises(RuntimeError, match="set_"):
        rl.empty(0).set_(*arguments())


@pytest.mark.parametrize("shared", [False, True])
def test_writes_reach_a_mapped_file_only_if_shared(tmp_path, shared):
    path = tmp_path / "bytes"
    path.write_bytes(b"\1\2\3")
    assert rl.from_file(path, shared, 2, dtype=rl.uint8).add_(1).tolist() == [2, 3]
    assert path.read_bytes() == (b"\2\3\3" if shared else b"\1\2\3")
    with pytest.raises(RuntimeError, match="too few"):
        rl.UntypedStorage.from_file(path, False, 4)


@each_copier
@pytest.mark.parametrize("dtype", [rl.float32, rl.bfloat16, rl.uint16, rl.complex64, rl.bool])
def test_copies_keep_layout_and_sharing(duplicate, dtype):
    base = rl.ones(2, 3, dtype=dtype)
    whole, part, empty = duplicate([base, base.t()[1:], base[2:]])
    assert (part.dtype, part.stride(), part.storage_offset(), empty.shape) == (dtype, (1, 3), 1, (0, 3))
    part.zero_()
    assert whole.tolist() == [[1, 0, 0]] * 2 and base.tolist() == [[1, 1, 1]] * 2


@each_copier
def test_copies_keep_class_attributes_and_requires_grad(duplicate):
    tensor = Tagged([1.0, 2.0]).requires_grad_()
    tensor.unit, tensor.notes = "m", ["a"]
    twin = duplicate(tensor)
    assert (type(twin), twin.unit, twin.notes, twin.tolist()) == (Tagged, "m", ["a"], [1, 2])
    assert twin.requires_grad and twin.is_leaf and twin.notes is not tensor.notes


@each_copier
def test_copies_of_meta_tensors(duplicate):
    twin = duplicate(rl.empty(2, 3, device="meta").t())
    assert twin.is_meta and twin.stride() == (1, 3)


def test_deepcopy_takes_the_gradient_and_refuses_a_non_leaf():
    leaf = rl.ones(2, requires_grad=True)
    leaf.sum().backward()
    twin = copy.deepcopy(leaf)
    twin.sum().backward()
    assert (leaf.grad.tolist(), twin.grad.tolist()) == ([1, 1], [2, 2])
    with pytest.raises(RuntimeError, match="deepcopy"):
        copy.deepcopy(leaf * 2)


@pytest.mark.parametrize("assign", [False, True])
def test_module_load(assign):
    own, other = rl.zeros(1), rl.ones(1)
    assert own.module_load(other, assign).is_set_to(other if assign else own) and own.item() == (not assign)


@pytest.mark.parametrize("make", [rl.tensor, rl.as_tensor, rl.asarray, rl.ones(1).new_tensor])
def test_a_tensor_from_an_untyped_storage_reads_its_bytes_as_the_dtype(make):
    assert make(rl.tensor([1.5, -2.0]).untyped_storage(), dtype=rl.float32).tolist() == [1.5, -2.0]


@pytest.mark.parametrize(
    "make",
    [
        lambda: rl.from_numpy(np.zeros(3)),
        lambda: rl.frombuffer(bytearray(3), dtype=rl.uint8),
        lambda: rl.zeros(3).share_memory_(),
    ],
)
def test_memory_that_others_see_does_not_grow(make):
    tensor = make()
    address = tensor.data_ptr()
    with pytest.raises(RuntimeError, match="not resizable"):
        tensor.resize_(9)
    assert not tensor.untyped_storage().resizable() and tensor.resize_(2).data_ptr() == address


@pytest.mark.parametrize("make", [rl.tensor, rl.as_tensor, rl.asarray])
def test_a_typed_storage_is_not_read_as_another_dtype(make):
    storage = rl.FloatStorage([1, 2])
    assert make(storage, dtype=rl.float32).tolist() == [1, 2]
    with pytest.raises(RuntimeError, match="cannot be read as"):
        make(storage, dtype=rl.int32)


@pytest.mark.parametrize(
    ("cast", "dtype", "values"),
    [
        ("float", rl.float32, [-2.5, 0]),
        ("char", rl.int8, [-2, 0]),
        ("bool", rl.bool, [True, False]),
        ("bfloat16", rl.bfloat16, [-2.5, 0]),
        ("complex_double", rl.complex128, [-2.5, 0]),
    ],
)
def test_a_storage_casts_into_a_copy(cast, dtype, values):
    storage = rl.FloatStorage([-2.5, 0])
    result = getattr(storage, cast)()
    storage.fill_(9)
    assert (result.dtype, result.tolist()) == (dtype, values)


def test_an_untyped_storage_casts_each_byte():
    assert rl.UntypedStorage([1, 255]).int().tolist() == [1, 255]
