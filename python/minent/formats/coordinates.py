"""Reads the tables of a shelf layout: slots, positions and catalogs."""

import os
import re
from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np

from minent.formats.cells import escape_formula, is_number, normalize_name
from minent.formats.points import read_array, read_values
from minent.formats.sniffing import is_table_file
from minent.formats.table_read import CsvOptions, read_table
from minent.formats.tables import Table
from minent.utils.arrays import Doubles
from minent.utils.files import PathLike, get_extension

# The first name of each role has precedence over the others.
_AXIS_NAMES = (("x", "east"), ("y", "north"), ("z", "level", "height", "floor"))
_ITEM_NAMES = ("item", "key", "sku", "product", "article", "stock code", "item id", "product id", "items")
_KNOWN_NAMES = (*_ITEM_NAMES, "name", "description", "row", "x", "y", "z")
_HEADER_LINES = ("item", "items", "itemid", "sku", "product", "productid", "stockcode")  # normalized
_MAX_TITLE_LINES = 2
_AXIS_AFFIX = re.compile(
    r"(?i)\s*[(\[].*|[\s_](m|cm|mm|ft|in)$|[\s_]?(pos|position|coord|coordinate)(?![a-z])[\s_]?"
)
_ID_COLUMN_NAME = re.compile(r"(?i)(slot|shelf|bin|location|row|index)?[\s_-]*(id|no|nr|number)?\.?")


def read_slots(source: Any, is_distance_matrix: bool, encoding: str = "utf-8") -> Doubles:
    """Return coordinates or a distance matrix, whose rows and columns may have names."""
    if isinstance(source, str | os.PathLike) and get_extension(source) == ".npy":
        return read_array(source)
    options = CsvOptions(encoding, known_names=_KNOWN_NAMES)
    if is_distance_matrix:  # its shape shows whether a row of numbers is a header
        return _parse_distance_matrix(read_table(source, replace(options, header_remedy=None)))
    table = read_table(source, options)
    axes = _find_axis_columns(table)
    table.log_roles(axes)
    table.reject_total_row(table.load_columns(table.list_nonempty_columns()[:1]))
    return np.column_stack([column.parse_numbers() for column in table.load_columns(list(axes.values()))])


def read_positions(path: PathLike, by_row: bool, encoding: str = "utf-8") -> dict[str, Any]:
    """Return each item's coordinates or, if `by_row`, its distance matrix row, as `Layout.save` writes."""
    table = read_table(path, CsvOptions(encoding, known_names=_KNOWN_NAMES))
    item = _find_item_column(table) if table.has_header else table.list_data_columns()[0]
    if not by_row:
        axes = _find_axis_columns(table, item)
    elif rows := table.match_columns(["row"]) if table.has_header else table.list_data_columns()[1:]:
        axes = {"row": rows[-1]}
    else:
        table.raise_role_error("has no column of matrix rows", "name it row")
    table.log_roles({"item": item, **axes})
    item_column, *axis_columns = table.load_columns([item, *axes.values()])
    table.reject_total_row([item_column])
    codes, keys = item_column.encode_keys()
    if len(keys) < len(codes):
        item_column.raise_cell_error(int(np.argmax(codes != np.arange(len(codes)))), "occurs twice")
    coordinates = np.column_stack([column.parse_numbers() for column in axis_columns]).tolist()
    return {
        str(key): int(position[0]) if by_row and position[0].is_integer() else tuple(position)
        for key, position in zip(keys, coordinates, strict=True)
    }


def read_catalogue(path: PathLike, known_items: Container[Any], encoding: str = "utf-8") -> list[str]:
    """Return the item column of a table, or the lines of another file. Either may have a header."""
    if is_table_file(path):
        table = read_table(path, CsvOptions(encoding, known_names=_KNOWN_NAMES, fallback_delimiter="\t"))
        columns = table.list_data_columns()
        item = columns[0] if len(columns) == 1 else _find_item_column(table)
        table.log_roles({"item": item})
        items = list(map(str, table.load_columns([item])[0].encode_keys()[1]))
        if table.has_header:
            return items
    else:
        items = read_values(path, encoding)
    for index, line in enumerate(items[: _MAX_TITLE_LINES + 1]):
        if line not in known_items and normalize_name(line) in _HEADER_LINES:
            return items[index + 1 :]
        if line in known_items or " " not in line:  # only an unknown phrase may be a title
            break
    return items


def find_escaped_items(items: list[str]) -> dict[str, str]:
    """Return the items by their spelling in a plan, from which users copy cells into their own tables."""
    escaped_items = {escape_formula(item): item for item in items}
    return escaped_items | {item: item for item in items}


def _find_item_column(table: Table) -> int:
    remedy = "name one of them item"
    for names in (_ITEM_NAMES, ("name",)):
        if (column := table.find_named_column(names, remedy)) is not None:
            return column
    table.raise_role_error("has no column of items", remedy)


def _find_axis_columns(table: Table, item: int | None = None) -> dict[str, int]:
    """Return the columns named x, y and z, with optional units, or else the only numeric ones."""
    remedy = "name the coordinates x, y and, if there is one, z"
    without_units = replace(table, names=[_AXIS_AFFIX.sub("", name) for name in table.names])
    axes = {names[0]: without_units.find_named_column(names, remedy, [item]) for names in _AXIS_NAMES}
    if len(named_axes := {axis: column for axis, column in axes.items() if column is not None}) > 1:
        return named_axes
    indices = [index for index in table.list_data_columns() if index != item]
    indices = [i for i in indices if not (table.has_header and _ID_COLUMN_NAME.fullmatch(table.names[i]))]
    indices = [i for i, column in zip(indices, table.load_columns(indices), strict=True) if column.is_numeric]
    # Under another name, a third column may be an id or a capacity.
    if named_axes or len(indices) not in ((2,) if table.has_header else (2, 3)):
        table.raise_role_error("does not identify the columns of the coordinates", remedy)
    return dict(zip("xyz", indices, strict=False))


def _parse_distance_matrix(table: Table) -> Doubles:
    indices = table.list_nonempty_columns()
    first_column = table.load_columns(indices[:1])[0].values
    if table.origin.is_untyped and not any(table.names):
        is_square = len(first_column) == len(indices) and is_number(first_column[0].as_py())
        table = table if is_square else table.with_header()
    columns = table.load_columns(indices)
    if len(columns) == len(columns[0].values) + 1:
        if table.has_header and [table.names[index] for index in indices[1:]] != columns[0].to_strings():
            raise ValueError(
                f"{table.origin.name} has row names that differ from its column names, or from their order"
            )
        columns, indices = columns[1:], indices[1:]
    table.log_roles({"distances": indices})
    return np.column_stack([column.parse_numbers() for column in columns])
