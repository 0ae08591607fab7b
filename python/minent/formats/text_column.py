"""Streams the texts of one column of a table."""

import itertools
import math
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from minent.formats.cells import JSON_LINES_EXTENSIONS, SAMPLE_ROW_COUNT
from minent.formats.columns import TableOrigin
from minent.formats.json_lines import iterate_records, list_column_names
from minent.formats.sniffing import is_parquet
from minent.formats.table_read import HEADER_REMEDY, CsvOptions, iterate_csv_parts, read_table
from minent.formats.tables import ColumnSelector, Table
from minent.utils.containers import is_frame
from minent.utils.text_files import get_source_extension, get_source_name

# These only identify a header. Without an argument, only "text" selects a column.
_KNOWN_NAMES = (
    "text", "body", "content", "review", "sentence", "comment", "message", "description", "document", "title",
    "id", "label", "sentiment", "category", "rating",
)  # fmt: skip
_MAX_NAME_LENGTH = 30
_ARGUMENT = "text_column= (--text-column)"

# The table, the column, the argument of the table's `locate_row`, and the value.
type Cell = tuple[Table, int, int, Any]


def iterate_text_cells(
    source: Any, selector: ColumnSelector | None, options: CsvOptions, skip_missing: bool
) -> Iterator[str | list[Any]]:
    """Yield each row's string or list of tokens. A null is an error, or with `skip_missing` an empty text."""
    is_path = isinstance(source, str | os.PathLike)
    if is_frame(source) or (is_path and is_parquet(source)):
        cells = _iterate_typed_cells(read_table(source, options), selector)
    elif get_source_extension(source) in JSON_LINES_EXTENSIONS:
        cells = _iterate_json_cells(source, selector, options)
    else:
        cells = _iterate_csv_cells(source, selector, options)
    for table, column, row, value in cells:
        if isinstance(value, str | list):
            yield value
        elif value is None and skip_missing:
            yield ""
        else:
            location = f"{table.origin.name}, {table.origin.locate_row(row)}"
            problem = (
                "has no text; fill it, or read it as an empty text with skip_missing=True (--skip-missing)"
                if value is None
                else f"has {value!r:.40}, which is not text; correct it, or change {_ARGUMENT}"
            )
            raise ValueError(f"{location}, column {table.format_label(column)} {problem}")


def _find_text_column(table: Table, selector: ColumnSelector | None) -> int:
    remedy = "name the column of texts with Corpus.from_file(text_column=) or --text-column"
    if table.origin.is_untyped:
        remedy += "; if each line is a sentence, give it the value False"
    if selector is not None:
        column = table.find_column(selector, _ARGUMENT)
    elif (named_column := table.find_named_column(["text"], remedy)) is not None:
        column = named_column
    elif len(columns := table.list_data_columns()) == 1:
        column = columns[0]
    else:
        table.raise_role_error("is a table", remedy)
    table.log_roles({"text": column})
    return column


def _iterate_typed_cells(table: Table, selector: ColumnSelector | None) -> Iterator[Cell]:
    column = _find_text_column(table, selector)
    values = (value for array in table.iterate_column(column) for value in array.to_pylist())
    return ((table, column, row, value) for row, value in enumerate(values))


def _iterate_json_cells(path: Any, selector: ColumnSelector | None, options: CsvOptions) -> Iterator[Cell]:
    records = iterate_records(path, options.encoding, options.unicode_errors)
    sample = list(itertools.islice(records, SAMPLE_ROW_COUNT))
    names = list_column_names(path, (record for _, record in sample))
    table = Table(TableOrigin(get_source_name(path), "line {}".format), names, True, lambda _: [])
    column = _find_text_column(table, selector)
    for line_number, record in itertools.chain(sample, records):
        value = record.get(names[column])
        yield table, column, line_number, None if isinstance(value, float) and math.isnan(value) else value


def _iterate_csv_cells(source: Any, selector: ColumnSelector | None, options: CsvOptions) -> Iterator[Cell]:
    is_tsv = get_source_extension(source) == ".tsv"
    options = replace(
        options,
        selectors=[selector],
        known_names=_KNOWN_NAMES,
        default_name="text",
        header_remedy=HEADER_REMEDY,
        fallback_delimiter="\t" if is_tsv else ",",
    )
    column = None
    for table in iterate_csv_parts(source, options):
        if column is None:
            column = _find_text_column(table, selector)
            if options.has_header is None and not any(table.names):
                _reject_unknown_header(table, column)
        for row, value in enumerate(table.load_arrays([column])[0].to_pylist()):
            yield table, column, row, value


def _reject_unknown_header(table: Table, column: int) -> None:
    """Raise if the first cell is short like a name, above longer texts. A header would shift every row."""
    (texts,) = table.load_columns([column])
    first_text, *other_texts = texts.values[:SAMPLE_ROW_COUNT].to_pylist()
    is_one_word = len(first_text.split()) == 1
    longer_count = sum(
        len(text) > 2 * len(first_text) or (is_one_word and " " in text) for text in other_texts
    )
    if len(first_text) <= _MAX_NAME_LENGTH and 2 * longer_count > len(other_texts):
        texts.raise_cell_error(0, f"may be a column's name or a text; {HEADER_REMEDY}")
