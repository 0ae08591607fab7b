"""Writes word2vec's text and binary files, and GloVe's."""

import re
from typing import IO

import numpy as np

from minent import _core
from minent.formats.word2vec_read import MAX_KEY_BYTES, is_column_header, lacks_keys
from minent.utils.arrays import Floats, Indices, split_row_ranges
from minent.utils.keys import Keys
from minent.utils.threads import resolve_thread_count

_ASCII_SPACES = np.frombuffer(b" \t\n\r\v\f", np.uint8)
# GloVe's own files have such keys. With no header, the dimension is found by counting numbers from the end.
_WORDS_WITH_SPACES = re.compile(r"\S+( +(?![-+]?\.?\d|nan$|inf$)\S+)+", re.ASCII | re.IGNORECASE)
_SURROGATE_LEAD = 0xED


def format_labels(keys: Keys, prefix: str, spaces_allowed: bool) -> Keys:
    """Return the keys as the file stores them. Raise ValueError for a key that would not round-trip."""
    labels = keys
    if prefix or not keys.all_strings:
        labels = Keys.from_iterable(f"{prefix}{key}" for key in keys.as_list)
        if len(duplicate_rows := labels.find_repeats()):
            raise ValueError(
                f"two keys are both written as {labels.get_keys(duplicate_rows[:1])[0]!r}; "
                "use save, which distinguishes them"
            )
    data, offsets = labels.packed
    byte_offsets = np.flatnonzero(np.isin(data, [*_ASCII_SPACES, _SURROGATE_LEAD]))
    key_sizes = np.diff(offsets)
    if key_sizes.max(initial=0) > MAX_KEY_BYTES:
        row = int(key_sizes.argmax())
        raise ValueError(
            f"word2vec's formats cannot hold the key {labels.get_keys([row])[0]!r:.60}: it has "
            f"{key_sizes[row]:,} bytes, and the limit is {MAX_KEY_BYTES:,} bytes. "
            "Shorten it, or use save, which stores any key"
        )
    candidate_rows = np.union1d(
        np.searchsorted(offsets, byte_offsets, side="right") - 1, np.flatnonzero(key_sizes == 0)
    )
    for label in map(str, labels.get_keys(candidate_rows)):
        is_one_field = re.fullmatch(r"\S+", label, re.ASCII) or (
            spaces_allowed and _WORDS_WITH_SPACES.fullmatch(label)
        )
        if not is_one_field or re.search("[\ud800-\udfff]", label):
            raise ValueError(
                f"word2vec's formats cannot hold the key {label!r:.60}: "
                "a key must be one nonempty UTF-8 field without whitespace. "
                "Rename it (for example, with '_' for ' '), or use save, which stores any key"
            )
    return labels


def check_first_rows(labels: Keys, vectors: Floats) -> None:
    """Raise ValueError if a headerless file that starts with these rows would be misread."""
    label = str(labels.as_list[0])
    is_misread = label.startswith(("\ufeff", "<!", "<?", "<h", "<H")) or is_column_header(labels, vectors)
    if is_misread or lacks_keys(labels) or (vectors.shape[1] == 1 and label.isdigit()):
        raise ValueError(
            f"with no header, the row of the first key {label!r:.60} would be misread; pass write_header=True"
        )


def write_vectors(
    stream: IO[bytes], labels: Keys, vectors: Floats, order: Indices, binary: bool, header_rows: int | None
) -> None:
    if header_rows is not None:
        stream.write(f"{header_rows} {vectors.shape[1]}\n".encode())
    for block in split_row_ranges(len(order), vectors.shape[1]):
        rows = order[block]
        _core.write_rows(
            stream.write, labels.take(rows).packed, vectors[rows], binary, resolve_thread_count()
        )
