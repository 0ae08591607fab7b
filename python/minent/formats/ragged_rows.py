"""Reads text whose rows are lists of any length: baskets, and adjacency lists."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from minent.formats.columns import Column, TableOrigin
from minent.formats.csv_text import DELIMITERS, CsvText
from minent.utils.arrays import Indices
from minent.utils.files import PathLike, get_extension
from minent.utils.keys import Key

# The fractions of the lines with a delimiter above which it is certain, and below which it is part of a key.
_CERTAIN_FRACTION, _NEGLIGIBLE_FRACTION = 0.5, 0.1


def open_ragged_text(path: PathLike, encoding: str, has_comments: bool = False) -> CsvText:
    """Return the text with its delimiter: the one that the most lines have, or else a space."""
    text = CsvText(path, encoding, has_comments=has_comments)
    if text.delimiter:
        return text
    line_counts = {d: sum(count > 1 for count in text.count_sample_cells(d)) for d in DELIMITERS + " "}
    best = max(DELIMITERS, key=line_counts.__getitem__)
    fraction = line_counts[best] / max(*line_counts.values(), 1)
    if (extension := get_extension(path)) == ".tsv":
        text.delimiter = "\t"
    elif fraction >= _CERTAIN_FRACTION or (extension == ".csv" and fraction):
        text.delimiter = best
    elif extension == ".csv" and text.has_character(","):
        text.delimiter = ","
    elif fraction < _NEGLIGIBLE_FRACTION:
        text.delimiter = " "
    else:
        raise ValueError(
            f"some lines of {text.name} have {best!r} and more have spaces, so either may separate the keys; "
            "name the file .csv or .tsv, or to split at spaces, use Corpus.from_file"
        )
    if text.delimiter == "\t" and not re.search(r"[^\d ]", " ".join(map(" ".join, text.parse_sample()))):
        text.delimiter = " "  # numbers with both tabs and spaces between them
    return text


def encode_rows(texts: Sequence[CsvText]) -> tuple[NDArray[Any], Indices, list[Key]]:
    """Return the ids of the nonempty cells of all rows, each row's offset, and each id's key."""
    rows = pa.chunked_array([text.parse_rows() for text in texts]).combine_chunks()
    cell_offsets = rows.offsets.to_numpy()
    origin = TableOrigin(
        texts[0].name if len(texts) == 1 else "the files",
        lambda cell: f"row {np.searchsorted(cell_offsets, cell, 'right')}",
        is_untyped=True,
    )
    ids, keys = Column(compute.utf8_trim_whitespace(rows.values), "of ids", origin).encode_ids()
    offsets = np.append(0, np.cumsum(ids >= 0))[cell_offsets]
    return ids[ids >= 0], offsets, keys.to_pylist()
