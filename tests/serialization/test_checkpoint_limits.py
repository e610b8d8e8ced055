"""Small files that ask for much time, memory or stack are refused, and large honest ones are not."""

import io
import pickle
import struct
import zipfile
from collections import Counter, OrderedDict

import pytest
from checkpoint_files import Reduces, loaded, repacked, saved
from isolated import caps_memory, run_isolated

import rushlight as rl
from rushlight import serialization

HUGE = 1 << 40
EXPANDED = rl.zeros(1).expand(HUGE)
LEGACY_HEADER = saved(None, zipped=False).partition(pickle.dumps(None, 2))[0]


def with_pickle(program, compression=zipfile.ZIP_STORED):
    return repacked(saved(1), lambda records: records.update({"data.pkl": program}), compression)


def with_zeros(count, compression):
    def change(records):
        records["data.pkl"] = records["data.pkl"].replace(struct.pack("<i", 70_000), struct.pack("<i", count))
        records["data/0"] = bytes(count)

    return repacked(saved(rl.zeros(70_000, dtype=rl.uint8)), change, compression)


def with_records(count):
    """An archive whose directory repeats its first entry, while its end claims that there is one."""
    data = with_pickle(b"N.")
    start = data.index(b"PK\1\2")
    directory = data[start : data.index(b"PK\1\2", start + 1)] * count
    return data[:start] + directory + struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 1, 1, len(directory), start, 0)


def rebuilt(*arguments):
    return saved(Reduces(rl._utils._rebuild_tensor_v2, (rl.ones(1).storage(), *arguments)))


def nested(depth):
    return b"]" * depth + b"a" * (depth - 1) + b"."


DOUBLED = b"N\x85" + b"2\x86" * 200  # Each tuple holds the one before it twice.
LONG_LIST = b"](" + b"N" * 50_000 + b"eq\0"
HOSTILE = {
    "nested lists": (lambda: with_pickle(nested(100_000)), "nests"),
    "a nested key": (lambda: with_pickle(b"}N" + b"\x85" * 1_000_000 + b"Ns."), "nests"),
    "a nested key in the old format": (lambda: LEGACY_HEADER + b"}N" + b"\x85" * 1_000_000 + b"Ns.", "nests"),
    "a doubled key": (lambda: with_pickle(b"}" + DOUBLED + b"Ns."), "expands"),
    "a doubled member": (lambda: with_pickle(b"cbuiltins\nset\n]" + DOUBLED + b"a\x85R."), "expands"),
    "a doubled storage": (lambda: with_pickle(DOUBLED + b"Q."), "corrupt"),
    "a doubled size": (lambda: with_pickle(b"ctorch\nSize\n" + DOUBLED + b"\x85R."), "never writes"),
    "many copies": (lambda: with_pickle(LONG_LIST + b"cbuiltins\nset\nh\0\x85R" * 5_000 + b"."), "expands"),
    "many records": (lambda: with_records(1_000_001), "records"),
    "deflated zeros": (lambda: with_zeros(100 << 20, zipfile.ZIP_DEFLATED), "expands"),
    "a deflated pickle": (lambda: with_pickle(b"\x8f" * 10_000_000 + b".", zipfile.ZIP_DEFLATED), "expands"),
    "bzip2": (lambda: with_zeros(70_000, zipfile.ZIP_BZIP2), "deflate"),
    "a claimed length": (lambda: with_pickle(b"\x96" + struct.pack("<Q", HUGE) + b"."), "not valid"),
    "a claimed length in the old format": (lambda: LEGACY_HEADER + b"\x8e" + struct.pack("<Q", HUGE), "EOFError"),
    "bytes by size": (lambda: saved(Reduces(bytearray, (HUGE,))), "never writes"),
    "a tensor by size": (lambda: saved(Reduces(rl.FloatTensor, (HUGE,))), "never writes"),
    "a storage by size": (lambda: saved(Reduces(rl.UntypedStorage, (HUGE,))), "never writes"),
    "a call by proxy": (
        lambda: saved(Reduces(rl._tensor._rebuild_from_type_v2, (bytes, rl.Tensor, (HUGE,), None))),
        "never writes",
    ),
    "a set of an expanded tensor": (lambda: saved(Reduces(set, (EXPANDED,))), "never writes"),
    "an expanded tensor for sizes": (lambda: rebuilt(0, EXPANDED, (), False, None), "never writes"),
    "a negated expanded tensor": (lambda: rebuilt(0, (HUGE,), (0,), False, None, {"neg": True}), "expands"),
    "items for a tensor": (
        lambda: saved(Reduces(*EXPANDED.__reduce_ex__(2), None, None, iter([(EXPANDED, 1)]))),
        "adds items",
    ),
}


@caps_memory
def test_hostile_files_are_refused_in_little_memory(tmp_path):
    for name, (make, _) in HOSTILE.items():
        (tmp_path / name).write_bytes(make())
    lines = run_isolated(
        """
        import pickle, sys
        with spare_memory(256 << 20):
            for path in sys.argv[1:]:
                try:
                    print("loaded a", type(rl.load(path)))
                except (RuntimeError, pickle.UnpicklingError) as error:
                    print(str(error).replace(path, "the file"))
        """,
        *(tmp_path / name for name in HOSTILE),
    )
    assert len(lines) == len(HOSTILE)
    for line, (name, (_, reason)) in zip(lines, HOSTILE.items()):
        assert line.startswith("load: ") and reason in line, name


def test_the_limit_on_nesting_is_exact_and_only_for_weights_only():
    assert type(loaded(with_pickle(nested(1_001)))) is list  # The innermost list is empty, and adds no level.
    with pytest.raises(RuntimeError, match="more than 1,000 deep"):
        loaded(with_pickle(nested(1_002)))
    assert type(loaded(with_pickle(nested(1_002)), weights_only=False)) is list


def test_listing_the_names_in_a_file_keeps_to_the_limits():
    with pytest.raises(RuntimeError, match="expands"):
        serialization.get_unsafe_globals_in_checkpoint(io.BytesIO(with_pickle(b"}" + DOUBLED + b"Ns.")))


def test_a_trusted_file_may_expand():
    assert loaded(with_zeros(100 << 20, zipfile.ZIP_DEFLATED), weights_only=False).shape == (100 << 20,)


@pytest.mark.parametrize("zipped", [True, False], ids=["zip", "legacy"])
@pytest.mark.parametrize("protocol", [2, 5])
def test_sharing_and_cycles_are_no_expansion(zipped, protocol):
    row, loop = [0] * 10_000, []
    loop.append(loop)
    plain = [{(1, (2, 3)): frozenset({(4,)})}, Counter("aab"), OrderedDict(a=bytearray(b"\xff"))]
    value = [[row] * 10_000, loop, EXPANDED, {EXPANDED: 1}, plain]
    table, loop, expanded, by_tensor, rest = loaded(saved(value, zipped, pickle_protocol=protocol))
    assert table[0] is table[-1] and loop[0] is loop and expanded.shape == (HUGE,) and by_tensor[expanded] == 1
    assert rest == plain


def test_an_ordered_dict_from_python_2():
    assert loaded(saved(Reduces(OrderedDict, ([["w", EXPANDED]],))))["w"].shape == (HUGE,)
