"""The one reader of tables: CSV and its relatives, Parquet, JSON Lines, NumPy's .npz and frames."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute

from minent.formats.cells import FORMULA_PATTERN, JSON_LINES_EXTENSIONS, normalize_name
from minent.formats.columns import TableOrigin, is_in_ascii_range, to_mask
from minent.formats.csv_header import Row, find_header, find_modal_cell_count, has_row_names
from minent.formats.csv_text import CsvText
from minent.formats.sniffing import is_parquet
from minent.formats.tables import ColumnSelector, Table, are_default_names
from minent.formats.typed_tables import read_frame, read_json_lines, read_npz, read_parquet
from minent.utils.arrays import Indices
from minent.utils.files import get_extension
from minent.utils.text_files import Source

HEADER_REMEDY = "give header=True or False (--header, --no-header)"
_PART_BYTES = 1 << 22
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,(\d{1,2}|\d{4,})|[-+]?0,\d+")


@dataclass(frozen=True)
class CsvOptions:
    """What the caller knows about a text file.

    Attributes:
        selectors: The columns that the user named. The header is the first row that has all their names.
        known_names: The usual names of such a table's columns, which identify a header.
        has_header: None to detect it.
        header_remedy: Ends the error for a first row that may be a header or data. With None, it is data.
        has_numeric_names: Whether columns may be named by increasing numbers, such as years.
        delimiter: None to detect it.
        fallback_delimiter: For a file in which no other delimiter is found.
        has_comments: Whether a comment line may occur anywhere, and not only above the table.
        default_name: A column's name that alone makes the first row a header.
    """

    encoding: str = "utf-8"
    selectors: Collection[ColumnSelector | None] = ()
    known_names: Collection[str] = ()
    has_header: bool | None = None
    header_remedy: str | None = "start the table with the names of its columns"
    has_numeric_names: bool = False
    delimiter: str | None = None
    fallback_delimiter: str = " "
    has_comments: bool = False
    unicode_errors: str = "strict"
    default_name: str | None = None


class _CsvHeader(NamedTuple):
    names: Row  # "" for each column if there is no header
    line_number: int  # at which the table starts
    sample: list[Row]  # the first nonblank rows, including the header


def read_table(source: Any, options: CsvOptions) -> Table:
    """Read a path or a frame. The cells of a text file stay strings until a `Column` converts them."""
    if not isinstance(source, str | os.PathLike):
        return read_frame(source)
    if is_parquet(source):
        return read_parquet(source)
    if get_extension(source) == ".npz":
        return read_npz(source)
    if get_extension(source) in JSON_LINES_EXTENSIONS:
        return read_json_lines(source, options.encoding, options.unicode_errors)
    return _parse_csv(*_open_csv(source, options))


def iterate_csv_parts(source: Source, options: CsvOptions) -> Iterator[Table]:
    """Yield consecutive parts of a text table, so that only one is in memory.

    In a table of one column, every row is kept: a blank line is an empty cell, and the column's name a value.
    """
    text, header = _open_csv(source, options)
    if not (part := text.split_off_rows(_PART_BYTES)):
        raise ValueError(f"{text.name} has no rows")
    while part:
        yield _parse_csv(part, header, keeps_all_rows=len(header.names) == 1)
        part = text.split_off_rows(_PART_BYTES)


def _parse_csv(text: CsvText, header: _CsvHeader, keeps_all_rows: bool = False) -> Table:
    names, start_line_number, rows = header
    arrays, get_line_number = text.parse_columns(len(names), start_line_number)

    has_header = any(names) and not are_default_names(names)
    skipped_rows = np.zeros(0, np.int64) if keeps_all_rows else _find_rows(arrays, _match_empty_cells)
    if has_header and not keeps_all_rows:
        repeats = _find_repeated_headers(
            arrays, names, lambda row: f"{text.name}, line {get_line_number(row)}"
        )
        skipped_rows = np.append(skipped_rows, repeats)
    is_kept = np.ones(len(arrays[0]), bool)
    is_kept[skipped_rows] = False
    is_minent_output = text.is_minent_output

    def load_array(index: int) -> Any:
        cells = arrays[index].filter(is_kept) if len(skipped_rows) else arrays[index]
        if is_minent_output:
            return compute.replace_substring_regex(cells, rf"\A'({FORMULA_PATTERN})", r"\1")
        return _trim_cells(cells)

    origin = TableOrigin(
        text.name,
        lambda row: f"line {get_line_number(int(np.flatnonzero(is_kept)[row]))}",
        is_untyped=not is_minent_output,
        delimiter=text.delimiter,
        has_decimal_commas=any("," in c and _DECIMAL_COMMA.fullmatch(c) for row in rows for c in row),
    )
    nonempty_in_sample = {index for row in [names, *rows] for index, cell in enumerate(row) if cell}
    empty_columns = frozenset(
        index
        for index, array in enumerate(arrays)
        if index not in nonempty_in_sample and len(_find_rows([array], _match_empty_cells)) == len(array)
    )
    return Table(origin, names, has_header, lambda indices: list(map(load_array, indices)), empty_columns)


def _open_csv(source: Source, options: CsvOptions) -> tuple[CsvText, _CsvHeader]:
    """Return the text after any titles and header, and that header."""
    text = CsvText(source, options.encoding, options.delimiter, options.has_comments, options.unicode_errors)
    text.detect_delimiter(options.fallback_delimiter)
    text.check_column_count()
    sample = text.parse_sample()
    if not (row_indices := [index for index, row in enumerate(sample) if any(row)]):
        raise ValueError(f"{text.name} is empty")
    rows = [sample[index] for index in row_indices]
    if rows[0][0].startswith('{"'):
        raise ValueError(f"{text.name} seems to be JSON Lines; give it as a file with the extension .jsonl")
    required = [name for name in options.selectors if isinstance(name, str) and not name.isdecimal()]
    start, has_header = find_header(rows, required, options.known_names, options.has_numeric_names)
    if text.is_minent_output or options.default_name in set(map(normalize_name, rows[0])):
        start, has_header = 0, True
    text.drop_rows(sample[: row_indices[start]])
    rows = rows[start:]
    if options.has_header is not None:
        has_header = options.has_header
    # pandas, whose default header resembles data, is rarely told to write spaces.
    elif (
        has_header is None and options.header_remedy and (text.delimiter != " " or options.has_numeric_names)
    ):
        raise ValueError(
            f"{text.name}, line {text.first_line_number}: {rows[0]!r:.60} may be a header or data; "
            + options.header_remedy
        )
    line_number = text.first_line_number
    if has_header:
        names = [""] * has_row_names(rows[0], rows[1:], text.starts_with_quote()) + rows[0]
        text.drop_rows(rows[:1])
    else:
        names = [""] * max(len(rows[0]), find_modal_cell_count(rows))
        if options.has_header is None:
            names = _find_commented_names(text, len(names), [*required, *options.known_names]) or names
    return text, _CsvHeader(names, line_number, rows)


def _find_commented_names(text: CsvText, column_count: int, known_names: list[str]) -> list[str] | None:
    """Return the names in the comment above the table, where `numpy.savetxt` writes a header."""
    names = [name.strip() for name in text.last_comment.split(text.delimiter.strip(" ") or None)]
    known_count = len(set(map(normalize_name, names)) & set(map(normalize_name, known_names)))
    return names if len(names) == column_count and known_count >= 2 else None


def _trim_cells(cells: Any) -> Any:
    """Return the cells without surrounding spaces. Printable ASCII has none, and needs no copy."""
    return cells if is_in_ascii_range(cells, "!", "~") else compute.utf8_trim_whitespace(cells)


def _find_rows(arrays: list[Any], match: Callable[[Any], Any]) -> Indices:
    """Return the indices of the rows whose trimmed cells all `match`, which maps strings to flags."""
    rows = np.asarray(compute.indices_nonzero(match(_trim_cells(arrays[0]))), np.int64)
    for array in arrays[1:]:
        if not len(rows):
            break
        rows = rows[to_mask(match(_trim_cells(array.take(rows))))]
    return rows


def _match_empty_cells(cells: Any) -> Any:
    return compute.equal(compute.binary_length(cells), 0)


def _find_repeated_headers(arrays: list[Any], names: Row, locate_row: Callable[[int], str]) -> Indices:
    """Return the rows that repeat the header, as in concatenated files. Raise if one reorders it."""
    if all(names) and not any(map(str.isdecimal, names)) and is_in_ascii_range(arrays[0], "0", "9"):
        return np.zeros(0, np.int64)
    lowercase_names = compute.utf8_lower(pa.array(names, pa.large_string()))
    rows = _find_rows(arrays, lambda cells: compute.is_in(compute.utf8_lower(cells), lowercase_names))
    columns = [_trim_cells(array.take(rows)).to_pylist() for array in arrays] if len(rows) else []
    repeats, expected = [], list(map(str.lower, names))
    for row, cells in zip(rows.tolist(), map(list, zip(*columns, strict=True)), strict=True):
        if cells == names:
            repeats.append(row)
        # Columns named a and b may well hold the keys a and b.
        elif max(map(len, names)) > 1 and sorted(map(str.lower, cells)) == sorted(expected):
            raise ValueError(
                f"{locate_row(row)} repeats the header in another order or letter case; if it starts another "
                "file's rows, put their columns in the first header's order, and delete that line"
            )
    return np.array(repeats, np.int64)
