"""Writes CSV and TSV files, escaping cells that a spreadsheet would evaluate as formulas."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

from minent.formats.cells import escape_formula
from minent.utils.files import PathLike, get_extension, open_output


def format_cells(texts: Iterable[object]) -> list[str]:
    """Return the cells with an apostrophe before each formula. `read_table` removes it again."""
    return list(map(escape_formula, map(str, texts)))


def write_csv(
    path: PathLike, header: Sequence[str], blocks: Iterable[Sequence[Iterable[Any]]], texts: Iterable[str]
) -> None:
    """Write `blocks`, each a list of columns. If any of `texts` is not ASCII, add a BOM for Excel.

    `OWN_HEADER_PATTERN` must match `header`, or the reader will not unescape the cells.
    """
    delimiter = "\t" if get_extension(path) == ".tsv" else ","
    with open_output(path) as stream:

        def write_rows(rows: Iterable[Iterable[Any]]) -> None:
            text = io.StringIO()
            csv.writer(text, delimiter=delimiter).writerows(rows)
            stream.write(text.getvalue().encode(errors="backslashreplace"))

        if path != "-" and not all(map(str.isascii, texts)):
            stream.write("\ufeff".encode())
        write_rows([header])
        for columns in blocks:
            write_rows(zip(*columns, strict=True))
