"""Writes pairs of keys to Parquet, which needs no escaping."""

from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from minent.utils.files import PathLike, open_output
from minent.utils.keys import Key


def write_ranked_pairs(
    path: PathLike, header: Sequence[str], keys: Sequence[Key], blocks: Iterable[Sequence[Any]]
) -> None:
    """Write `blocks`, each with two columns of indices into `keys`, one of ranks and one of scores."""
    fits_int64 = all(isinstance(key, int) and abs(key) < 2**63 for key in keys)
    key_array = (
        pa.array(list(keys), pa.int64()) if fits_int64 else pa.array(map(str, keys), pa.large_string())
    )
    schema = pa.schema(zip(header, (key_array.type, key_array.type, pa.int32(), pa.float32()), strict=True))
    with open_output(path) as stream, parquet.ParquetWriter(stream, schema) as writer:
        for query_indices, neighbor_indices, ranks, scores in blocks:
            writer.write_table(
                pa.table(
                    [key_array.take(query_indices), key_array.take(neighbor_indices), ranks, scores],
                    schema=schema,
                )
            )
