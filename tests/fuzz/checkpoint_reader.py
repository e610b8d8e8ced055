"""Fuzz `load` with atheris: `make fuzz`. Any input must load or be refused, quickly and in little memory.

The first argument is a folder for the corpus and the findings. The rest go to libFuzzer, so naming a file replays it.
"""

import io
import sys
import warnings
from collections import Counter, OrderedDict
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pickle", "zipfile", "rushlight"]):
    import pickle
    import zipfile

    import rushlight as rl
    from rushlight import serialization

REFUSALS = (RuntimeError, EOFError, UnicodeError, pickle.UnpicklingError)
# An input's first byte says how to read the rest. Checksums would stop most changes from reaching the unpickler.
WHOLE_FILE, PICKLE_IN_ZIP, NAMES_ONLY, ON_META = range(4)
STORAGE = rl.arange(6.0)
GLOBALS = {
    "builtins": "bytearray bytes complex frozenset set",
    "_codecs": "encode",
    "collections": "Counter OrderedDict",
    "torch": "FloatStorage FloatTensor Size Tensor device float32 uint16",
    "torch._tensor": "_rebuild_from_type_v2",
    "torch._utils": "_rebuild_meta_tensor_no_storage _rebuild_parameter_with_state _rebuild_tensor _rebuild_tensor_v3",
    "torch.nn.parameter": "Parameter",
    "torch.storage": "TypedStorage UntypedStorage",
}


def saved(value, **options):
    rl.save(value, buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def archive_of(pickled, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        archive.writestr("x/data.pkl", pickled)
        archive.writestr("x/data/0", STORAGE.numpy().tobytes())
    return buffer.getvalue()


def seeds():
    noted = rl.nn.Parameter(STORAGE[1:3])
    noted.note = "kept"
    tagged = STORAGE[::2]
    tagged.tag = [1]
    plain = [{1, (2, 3)}, frozenset("a"), Counter("aa"), b"\xff", bytearray(b"a"), 1j, rl.Size([2]), rl.device("cpu")]
    values = [OrderedDict(w=STORAGE.view(2, 3).T), noted, tagged, rl.empty(2, device="meta"), plain, rl.strided]
    for value in (*values, STORAGE.view(rl.uint32), rl.nn.Linear(1, 1).state_dict()):
        yield bytes([WHOLE_FILE]) + saved(value, _use_new_zipfile_serialization=False)
        for protocol in (2, 5):
            whole = saved(value, pickle_protocol=protocol)
            pickled = zipfile.ZipFile(io.BytesIO(whole)).read("archive/data.pkl")
            yield from (bytes([mode]) + pickled for mode in (PICKLE_IN_ZIP, NAMES_ONLY, ON_META))
        yield bytes([WHOLE_FILE]) + whole
        yield bytes([WHOLE_FILE]) + archive_of(pickled, zipfile.ZIP_DEFLATED)


def read(data):
    mode, body = data[0] % 4 if data else WHOLE_FILE, data[1:]
    file = io.BytesIO(body if mode == WHOLE_FILE else archive_of(body))
    try:
        if mode == NAMES_ONLY:
            serialization.get_unsafe_globals_in_checkpoint(file)
            return
        result = rl.load(file, map_location="meta" if mode == ON_META else None)
    except REFUSALS:
        return
    # A tensor that reached outside its storage would show only when read.
    for each in dict.values(result) if isinstance(result, dict) else [result]:
        if type(each) is rl.Tensor and not each.is_meta and each.numel() < 1 << 16:
            each._array.tobytes()


def main():
    folder, options = Path(sys.argv[1]), sys.argv[2:]
    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(seeds()):
        (corpus / f"seed{index}").write_bytes(seed)
    words = [f'"c{module}\\x0a{name}\\x0a"' for module, names in GLOBALS.items() for name in names.split()]
    (folder / "words").write_text("\n".join(words))
    warnings.simplefilter("ignore")
    limits = ["-timeout=5", "-rss_limit_mb=1024", "-max_len=4096"]
    inputs = [] if any(not option.startswith("-") for option in options) else [str(corpus)]
    places = [f"-dict={folder}/words", f"-artifact_prefix={folder}/"]
    atheris.Setup([sys.argv[0], *limits, *places, *options, *inputs], read)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
