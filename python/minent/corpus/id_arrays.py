"""Checks and encodes arrays of integer ids."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minent.corpus.builder import CorpusBuilder
from minent.utils.arrays import Indices
from minent.utils.containers import as_array, reject_masked_values
from minent.utils.validation import check_integer

_BLOCK_TOKENS = 1 << 19


def as_integer_array(name: str, values: ArrayLike) -> NDArray[Any]:
    reject_masked_values(name, values, "use ids.filled(-1) with pad=-1")
    array = as_array(name, values)
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"{name} must hold integers, not {array.dtype}; convert it with .astype('int64')")
    return array


def resolve_offsets(ids: NDArray[Any], offsets: ArrayLike | None) -> Indices:
    """Return the validated sentence offsets of a 2-D `ids`, or of a flat one with optional `offsets`."""
    if ids.ndim == 2 and offsets is None:
        return np.arange(len(ids) + 1, dtype=np.int64) * int(ids.shape[1])
    if ids.ndim != 1:
        raise ValueError(
            f"ids has shape {ids.shape}; pass one sentence per row, or a flat array with offsets"
        )
    bounds = as_integer_array("offsets", [0, len(ids)] if offsets is None else offsets).astype(np.int64)
    if bounds.ndim != 1 or not len(bounds) or bounds[0] != 0 or bounds[-1] != len(ids):
        raise ValueError(f"offsets must be a flat array that starts at 0 and ends at len(ids), {len(ids)}")
    if len(decreases := np.flatnonzero(np.diff(bounds) < 0)):
        raise ValueError(
            f"offsets must not decrease, but offsets[{decreases[0] + 1}] is {bounds[decreases[0] + 1]}"
        )
    return bounds


def encode_ids(
    builder: CorpusBuilder,
    ids: NDArray[Any],
    offsets: Indices,
    pad: int | None,
    key_count: int,
    thread_count: int,
) -> None:
    """Add `ids` to `builder` in blocks. Every id except `pad` must be below `key_count`."""
    if pad is not None:
        pad = check_integer("pad", pad, -(2**63), 2**64 - 1)
    flat = ids.reshape(-1) if ids.flags.c_contiguous else ids.flat
    # A negative pad is compared in two's complement, which an unsigned id could equal by chance.
    native_pad = None if pad is None or (pad < 0 and ids.dtype.kind == "u") else pad % 2**64
    first_end = 1
    for start in range(0, max(ids.size, 1), _BLOCK_TOKENS):  # documents without any token need one block
        block = flat[start : start + _BLOCK_TOKENS]
        if len(block) and (block.min() < 0 or int(block.max()) >= key_count):
            invalid_indices = np.flatnonzero(((block < 0) | (block >= key_count)) & (block != pad))
            if len(invalid_indices):
                coordinates = ", ".join(map(str, np.unravel_index(start + invalid_indices[0], ids.shape)))
                value = block[invalid_indices[0]]
                cause = "ids cannot be negative" if value < 0 else f"there are only {key_count} keys"
                raise ValueError(
                    f"ids[{coordinates}] is {value}, but {cause}; "
                    f"if it is padding, use Corpus.from_ids(ids, pad={value})"
                )
        last_end = int(np.searchsorted(offsets, start + len(block), side="right"))
        ends = offsets[first_end:last_end] - start
        builder.encoder.add_integers(block.astype(np.uint64), ends, native_pad, thread_count)
        builder.spill_if_needed()
        first_end = last_end
