"""Record what PyTorch gives for each row of the op table. `make record` runs this; `op_records` has the format."""

import warnings
from typing import Any

import torch
from op_cases import families
from op_records import FOLDER, PYTORCH, assert_same_record, key_of, load, record_of, save


def still_holds(case: Any, old: Any, new: Any) -> bool:
    try:
        assert_same_record(case, old, new)
    except AssertionError:
        return False
    return True


def record(family: str, cases: list[Any]) -> None:
    """Keep each record that still holds, so that another processor's last bits do not change the files."""
    old, records, renewed = load(family), {}, 0
    for case in cases:
        key, new = key_of(case), record_of(torch, case)
        is_kept = key in old and still_holds(case, old[key], new)
        records[key] = old[key] if is_kept else new
        renewed += not is_kept
    if renewed or records.keys() != old.keys():
        save(family, records)
        print(f"{family}: recorded {renewed} of {len(cases)} rows")


if __name__ == "__main__":
    if torch.__spec__.name != "torch" or not torch.__version__.startswith(f"{PYTORCH}."):
        raise SystemExit(f"This needs the real PyTorch {PYTORCH}. Run `make record`.")
    warnings.simplefilter("ignore", UserWarning)
    table = families()
    for name, rows in table.items():
        record(name, rows)
    for path in FOLDER.glob("*.npz"):
        if path.stem not in table:
            path.unlink()
