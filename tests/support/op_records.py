"""PyTorch's outcomes for the op table, kept in `tests/data` with one `.npz` file for each family.

A file has `values`, the bytes of all its arrays, and `index`, which is JSON. That maps the key of each row to its
record: `outcomes` by dtype and layout, and whether the in-place form `"works"`, is `"refused"` or does not exist.
A key is made from what the row says and not from where it stands, so a changed row has no record.
"""

import ast
import functools
import hashlib
import json
import re
from pathlib import Path
from types import FunctionType

import numpy as np
from op_cases import D, T
from op_outcomes import Values, assert_same_outcome, has_in_place_form, outcome, variants

PYTORCH = "2.13"
FOLDER = Path(__file__).parent.parent / "data" / f"pytorch_{PYTORCH}"
HOW_TO_RECORD = "Run `make record`, and commit what it writes into tests/data."


def key_of(case):
    said = _described([case.op, case.args, case.kwargs, case.dtypes, {"grad", "inplace"} & set(case.skipped)])
    return hashlib.sha256(said.encode()).hexdigest()[:16]


def _described(value):
    """Text for `value` that is the same on any machine, Python and NumPy."""
    if isinstance(value, T | D):
        return _described(vars(value))
    if isinstance(value, np.ndarray | np.generic):
        return _described(value.tolist())
    if isinstance(value, dict | set):
        return _described(sorted(value.items() if isinstance(value, dict) else value))
    if isinstance(value, list | tuple):
        return f"{type(value).__name__}({','.join(map(_described, value))})"
    if isinstance(value, FunctionType) and Path(value.__code__.co_filename).parent.name == "op_cases":
        code, captured = value.__code__, [cell.cell_contents for cell in value.__closure__ or ()]
        return _functions_in(code.co_filename)[code.co_firstlineno] + _described([captured, value.__defaults__])
    if callable(value):
        return value.__name__
    return f"{value:#.9g}" if isinstance(value, float) else repr(value)


@functools.cache
def _functions_in(path):
    """The source of the functions that start on each line, less what the formatter may change."""
    source, found = Path(path).read_bytes(), {}
    lines = source.splitlines()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Lambda | ast.FunctionDef):
            span = lines[node.lineno - 1 : node.end_lineno]
            span[-1] = span[-1][: node.end_col_offset]
            text = re.sub(r"[\s,()]", "", b"".join(span)[node.col_offset :].decode())
            found[node.lineno] = found.get(node.lineno, "") + text
    return found


def record_of(torch, case):
    outcomes = {" ".join(variant): outcome(torch, case, *variant) for variant in variants(case)}
    if not has_in_place_form(torch, case):
        return {"outcomes": outcomes, "in_place": None}
    try:
        case.run(torch, [torch.tensor(array) for array in case.arrays(case.dtypes[0])], f"Tensor.{case.op}_")
    except RuntimeError:
        return {"outcomes": outcomes, "in_place": "refused"}
    return {"outcomes": outcomes, "in_place": "works"}


def recorded(family, case):
    record = load(family).get(key_of(case))
    assert record is not None, f"PyTorch's values for {family}/{case} are not recorded. {HOW_TO_RECORD}"
    return record


def assert_same_record(case, found, expected):
    assert found["in_place"] == expected["in_place"]
    for variant, wanted in expected["outcomes"].items():
        assert_same_outcome(case, variant.split()[0], found["outcomes"][variant], wanted)


def save(family, records):
    values, starts = bytearray(), {}

    def pack(each):
        # Most rows give the same values in every layout, and those are stored once.
        content = each.elements.tobytes()
        if content not in starts:
            starts[content] = len(values)
            values.extend(content)
        return {**vars(each), "elements": [each.elements.dtype.str, each.elements.size, starts[content]]}

    index = json.dumps(records, default=pack, separators=(",", ":")).encode()
    FOLDER.mkdir(exist_ok=True)
    np.savez_compressed(FOLDER / family, index=np.frombuffer(index, np.uint8), values=np.frombuffer(values, np.uint8))


@functools.cache
def load(family):
    path = FOLDER / f"{family}.npz"
    if not path.exists():
        return {}
    with np.load(path) as file:
        index, values = file["index"].tobytes(), file["values"]

    def unpack(entry):
        if "elements" not in entry:
            return entry
        dtype, count, start = entry["elements"]
        return Values(np.frombuffer(values, dtype, count, start), entry["shape"], entry["strides"])

    return json.loads(index, object_hook=unpack)
