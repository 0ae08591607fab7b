"""Writes every key's nearest keys to a CSV or Parquet file."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

lazy import numpy as np

from minent.cli.inputs import add_vector_arguments, check_outputs, read_vectors
from minent.utils.files import get_extension
lazy from minent.formats.csv_write import format_cells, write_csv
lazy from minent.formats.parquet_write import write_ranked_pairs
lazy from minent.utils.arrays import split_row_ranges
lazy from minent.utils.keys import Key
lazy from minent.utils.validation import check_integer
lazy from minent.vectors.keyed_vectors import KeyedVectors

_HEADER = ("key", "neighbor", "rank", "similarity")

# Four arrays of equal length: key indices, neighbor indices, ranks from 1, and similarities.
type NeighborBlock = tuple[Any, Any, Any, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_vector_arguments(parser)
    add = parser.add_argument
    add("--output", "-o", default="-", metavar="FILE", help=".csv, .tsv or .parquet (CSV on standard output)")
    add("--topn", "-n", type=int, default=10, metavar="N", help="the maximum neighbors per key (10)")
    add("--min-similarity", type=float, metavar="X", help="omit neighbors with a similarity below X")


def _generate_blocks(wv: KeyedVectors, topn: int, min_similarity: float | None) -> Iterator[NeighborBlock]:
    """Query the keys in blocks, so that memory use is bounded."""
    blocks = split_row_ranges(len(wv), topn)
    for block in blocks:
        # keys=None selects the self-join, which is twice as fast.
        keys = None if len(blocks) == 1 else wv.index_to_key[block]
        indices, similarities = wv.neighbors(keys, topn=topn, min_similarity=min_similarity)
        rows, columns = np.nonzero(~np.isnan(similarities))  # NaN marks an entry without a neighbor.
        yield block.start + rows, indices[rows, columns], columns + 1, similarities[rows, columns]


def _write_csv_pairs(
    path: str, header: Sequence[str], keys: Sequence[Key], blocks: Iterable[NeighborBlock]
) -> None:
    cells = np.array(format_cells(keys), object)
    columns = (
        (cells[rows], cells[neighbors], ranks.tolist(), similarities.astype(float).round(6).tolist())
        for rows, neighbors, ranks, similarities in blocks
    )
    write_csv(path, header, columns, cells)


def run_command(args: argparse.Namespace) -> None:
    check_integer("--topn", args.topn, 1)
    extension = ".csv" if args.output == "-" else get_extension(args.output)
    if extension not in (".csv", ".tsv", ".parquet"):
        raise ValueError(f"--output {args.output} must end in .csv, .tsv or .parquet")
    write_pairs = write_ranked_pairs if extension == ".parquet" else _write_csv_pairs
    check_outputs([args.output], [args.vectors])
    wv = read_vectors(args)
    topn = min(args.topn, max(len(wv) - 1, 1))
    write_pairs(args.output, _HEADER, wv.index_to_key, _generate_blocks(wv, topn, args.min_similarity))
