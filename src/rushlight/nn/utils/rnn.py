"""Batches of sequences of different lengths: padded to one length, or packed without padding."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import rushlight as rl
from rushlight import Tensor
from rushlight.nn._packed import PackedSequence, PackedSequence_, invert_permutation  # noqa: F401


def _places_in_padding(batch_sizes: list[int], order: Tensor | None, steps: int, batch_first: bool) -> Tensor:
    """Return where each row of packed data lies in the padded tensor, with its first two dimensions flattened."""
    batch = batch_sizes[0]
    columns = rl.arange(batch, device="cpu") if order is None else order.cpu()
    times = rl.arange(len(batch_sizes), device="cpu")[:, None]
    present = rl.arange(batch, device="cpu") < rl.tensor(batch_sizes, device="cpu")[:, None]
    return (columns * steps + times if batch_first else times * batch + columns)[present]


def _count_above(counts: list[int]) -> list[int]:
    """Turn falling lengths into batch sizes, or the reverse: entry `i` is how many of `counts` exceed `i`."""
    result: list[int] = []
    for remaining in range(len(counts), 0, -1):
        result += [remaining] * (counts[remaining - 1] - len(result))
    return result


def pack_padded_sequence(
    input: Tensor, lengths: Tensor | Sequence[int], batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    """Pack a `(steps, batch, ...)` tensor. With `enforce_sorted`, the longest sequences must come first."""
    sizes = rl.as_tensor(lengths, dtype=rl.int64, device="cpu")
    steps, batch = input.shape[:2][:: -1 if batch_first else 1] if input.dim() > 1 else (0, 0)
    if input.numel() == 0 or sizes.shape != (batch,) or not all(0 < size <= steps for size in sizes.tolist()):
        raise RuntimeError(
            f"pack_padded_sequence: an input of shape {tuple(input.shape)} with {batch_first=} must not be empty, "
            f"and needs {batch} lengths greater than 0 and at most {steps}, but got {sizes.tolist()}."
        )
    order = None
    if not enforce_sorted:
        sizes, order = sizes.sort(descending=True, stable=True)
    elif (sizes[1:] > sizes[:-1]).any():
        raise RuntimeError(
            f"pack_padded_sequence: `lengths` must be sorted in decreasing order, but got {sizes.tolist()}. "
            "Pass enforce_sorted=False."
        )
    batch_sizes = _count_above(sizes.tolist())
    data = input.flatten(0, 1).index_select(
        0, _places_in_padding(batch_sizes, order, steps, batch_first).to(input.device)
    )
    return PackedSequence(data, rl.tensor(batch_sizes, device="cpu"), None if order is None else order.to(input.device))


def pad_packed_sequence(
    sequence: PackedSequence, batch_first: bool = False, padding_value: float = 0.0, total_length: int | None = None
) -> tuple[Tensor, Tensor]:
    """Return the padded tensor and the lengths, in the sequences' original order."""
    data, batch_sizes = sequence.data, sequence.batch_sizes.tolist()
    steps, batch = len(batch_sizes) if total_length is None else total_length, batch_sizes[0]
    if steps < len(batch_sizes):
        raise ValueError(f"pad_packed_sequence: total_length={steps} is below the longest length, {len(batch_sizes)}.")
    places = _places_in_padding(batch_sizes, sequence.sorted_indices, steps, batch_first).to(data.device)
    padded = data.new_full((steps * batch, *data.shape[1:]), padding_value).index_copy(0, places, data)
    lengths = rl.tensor(_count_above(batch_sizes), device="cpu")
    if sequence.unsorted_indices is not None:
        lengths = lengths[sequence.unsorted_indices.cpu()]
    return padded.unflatten(0, (batch, steps) if batch_first else (steps, batch)), lengths


def pad_sequence(
    sequences: Tensor | Iterable[Tensor],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Tensor:
    """Stack tensors that differ in their first dimension, padding the shorter ones on the "right" or "left"."""
    if padding_side not in ("left", "right"):
        raise RuntimeError(f"pad_sequence: padding_side must be 'left' or 'right', not {padding_side!r}.")
    rows = list(sequences) if isinstance(sequences, Iterable) else []
    if not rows:
        raise RuntimeError(f"pad_sequence: needs a list of one or more tensors, but got {sequences!r}.")
    longest, first = max(map(len, rows)), rows[0]
    filler = first.new_full((longest, *first.shape[1:]), padding_value)
    pieces = (
        piece
        for row in rows
        for piece in (row.to(first.dtype), filler[len(row) :])[:: 1 if padding_side == "right" else -1]
    )
    padded = rl.cat(list(pieces)).unflatten(0, (len(rows), longest))
    return padded if batch_first else padded.transpose(0, 1).contiguous()


def unpad_sequence(
    padded_sequences: Tensor, lengths: Tensor | Sequence[int], batch_first: bool = False
) -> list[Tensor]:
    """Return each sequence of a padded batch, cut to its length."""
    rows = padded_sequences.unbind(0 if batch_first else 1)
    if len(rows) != len(lengths):
        raise ValueError(f"unpad_sequence: got {len(lengths)} lengths for {len(rows)} sequences.")
    return [row[:length].clone() for row, length in zip(rows, rl.as_tensor(lengths, dtype=rl.int64).tolist())]


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    """Pack a list of sequences."""
    return pack_padded_sequence(pad_sequence(sequences, True), [len(row) for row in sequences], True, enforce_sorted)


def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    """Return the list of sequences that was packed."""
    return unpad_sequence(*pad_packed_sequence(packed_sequences))
