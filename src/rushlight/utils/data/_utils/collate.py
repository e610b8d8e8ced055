"""Turning a list of samples into one batch of the same structure."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, MutableMapping, MutableSequence, Sequence
from copy import copy
from typing import Any

import numpy as np

import rushlight as rl
from rushlight import Tensor

CollateMap = dict[Any, Callable[..., Any]]

_NOT_NUMBERS = "SUO"  # NumPy's kinds for bytes, text and objects
np_str_obj_array_pattern = re.compile(f"[{_NOT_NUMBERS}]")  # Other libraries test a dtype's `str` with it.


def default_collate(batch: Sequence[Any]) -> Any:
    """Stack tensors, arrays and numbers along a new first dimension, field by field. Strings stay as they are.

    >>> default_collate([{"x": 1, "name": "a"}, {"x": 2, "name": "b"}])
    {'x': tensor([1, 2]), 'name': ['a', 'b']}
    """
    return collate(batch, collate_fn_map=default_collate_fn_map)


def default_convert(data: Any) -> Any:
    """Turn the NumPy arrays and scalars in one sample into tensors."""
    if isinstance(data, np.ndarray | np.generic):
        return data if data.dtype.kind in _NOT_NUMBERS else rl.as_tensor(data)
    if isinstance(data, Mapping):
        return _mapping_like(data, {key: default_convert(data[key]) for key in data})
    if isinstance(data, Sequence) and not isinstance(data, str | bytes):
        return _sequence_like(data, [default_convert(field) for field in data])
    return data


def collate(batch: Sequence[Any], *, collate_fn_map: CollateMap | None = None) -> Any:
    """Walk into mappings and sequences, and hand each list of leaves to the function for its type."""
    first, functions = batch[0], collate_fn_map or {}
    function = functions.get(type(first)) or next(
        (functions[kind] for kind in functions if isinstance(first, kind)), None
    )
    if function is not None:
        return function(batch, collate_fn_map=collate_fn_map)
    if isinstance(first, Mapping):
        columns = {key: [sample[key] for sample in batch] for key in first}
        return _mapping_like(first, {key: collate(columns[key], collate_fn_map=collate_fn_map) for key in columns})
    if not isinstance(first, Sequence):
        raise _unsupported(type(first))
    if len(lengths := set(map(len, batch))) > 1:
        raise RuntimeError(
            "default_collate: each element in list of batch should be of equal size, but their lengths are "
            f"{sorted(lengths)}. Pad the samples, or give the loader a collate_fn."
        )
    return _sequence_like(first, [collate(column, collate_fn_map=collate_fn_map) for column in zip(*batch)])


def _unsupported(found: object) -> TypeError:
    return TypeError(
        f"default_collate: batch must contain tensors, numpy arrays, numbers, dicts or lists; found {found}. "
        "Convert it in the dataset, or give the loader a collate_fn."
    )


def _mapping_like(model: Any, fields: dict[Any, Any]) -> Any:
    try:
        if not isinstance(model, MutableMapping):
            return type(model)(fields)
        twin = copy(model)  # Keeps what a subclass holds besides its items.
        twin.update(fields)
        return twin
    except TypeError:
        return fields


def _sequence_like(model: Any, fields: list[Any]) -> Any:
    if isinstance(model, tuple):
        return type(model)(*fields) if hasattr(model, "_fields") else fields
    try:
        if not isinstance(model, MutableSequence):
            return type(model)(fields)
        twin = copy(model)
        for position, field in enumerate(fields):
            twin[position] = field
        return twin
    except TypeError:
        return fields


def collate_tensor_fn(batch: Sequence[Tensor], *, collate_fn_map: CollateMap | None = None) -> Tensor:
    return rl.stack(batch)


def collate_numpy_array_fn(batch: Sequence[Any], *, collate_fn_map: CollateMap | None = None) -> Any:
    dtype, shape = batch[0].dtype, batch[0].shape
    if dtype.kind in _NOT_NUMBERS:
        raise _unsupported(dtype)
    stacks_as_usual = (collate_fn_map or {}).get(Tensor) is collate_tensor_fn
    if stacks_as_usual and all(
        type(each) is np.ndarray and each.dtype == dtype and each.shape == shape for each in batch
    ):
        return rl.as_tensor(np.array(batch, order="C"))
    return collate([rl.as_tensor(each) for each in batch], collate_fn_map=collate_fn_map)


def collate_number_fn(batch: Sequence[Any], *, collate_fn_map: CollateMap | None = None) -> Tensor:
    return rl.tensor(batch, dtype=rl.float64 if isinstance(batch[0], float) else None)


def collate_str_fn(batch: Sequence[Any], *, collate_fn_map: CollateMap | None = None) -> Sequence[Any]:
    return batch


default_collate_fn_map: CollateMap = {
    Tensor: collate_tensor_fn,
    np.ndarray: collate_numpy_array_fn,
    (np.bool_, np.number): collate_number_fn,
    **dict.fromkeys((float, int), collate_number_fn),
    **dict.fromkeys((str, bytes), collate_str_fn),
}
"""How `default_collate` treats each type of leaf. Add to it to teach it another."""
