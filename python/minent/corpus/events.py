"""Event tables: a row for each item of each group."""

import re
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from minent import _core
from minent.formats.columns import Column, EncodedColumn
from minent.formats.table_read import HEADER_REMEDY, CsvOptions, read_table
from minent.formats.tables import ColumnSelector, Table
from minent.formats.timestamps import parse_order
from minent.utils.arrays import Indices
from minent.utils.keys import Keys

# These only identify a header. No role is taken from them.
_ENTITY_NAMES = (
    "user", "customer", "session", "basket", "order", "group", "item", "product", "movie", "cart", "invoice",
    "article",
)  # fmt: skip
EVENT_COLUMN_NAMES = (
    *(name + suffix for name in _ENTITY_NAMES for suffix in ("", "id")),
    *("sku", "film", "rating", "stars", "quantity", "time", "timestamp", "date"),
)


def reject_event_table(table: Table) -> NoReturn:
    table.raise_role_error("is an event table", "name two of them with group= and item= (--group and --item)")


def _starts_with_name(column: EncodedColumn) -> bool:
    """Return whether the first value is a word that never recurs, although other values do."""
    if not len(column.values) or len(column.values) == len(column.codes) or (column.codes[1:] == 0).any():
        return False
    return bool(re.fullmatch(r"\D{2,}", column.values[0].as_py()))


@dataclass
class EventColumns:
    """Which columns of an event table to read, and how. `Corpus.from_frame` documents the fields."""

    group: ColumnSelector | None
    item: ColumnSelector | None
    order: ColumnSelector | None = None
    order_format: str | None = None
    skip_missing: bool = False
    header: bool | None = None

    def read_events(
        self, source: Any, encoding: str, thread_count: int
    ) -> tuple[NDArray[np.uint32], Indices, Keys, Indices]:
        """Return the ids, offsets, keys and counts of a `Corpus`. Groups are in order of first occurrence."""
        columns, may_have_header = self._select_columns(source, encoding)
        with ThreadPoolExecutor(min(thread_count, len(columns))) as pool:  # pyarrow releases the GIL
            id_tasks = [pool.submit(column.encode_ids) for column in columns[:2]]
            order_tasks = [pool.submit(parse_order, column, self.order_format) for column in columns[2:]]
            groups, items = (task.result() for task in id_tasks)
            orders = [task.result() for task in order_tasks]
        if may_have_header and all(map(_starts_with_name, (groups, items))):
            columns[0].raise_cell_error(0, f"may start a header or an event; {HEADER_REMEDY}")
        keys = Keys.from_iterable(columns[1].convert_to_keys(items.values))

        missing_masks = [groups.codes < 0, items.codes < 0, *(is_missing for _, is_missing in orders)]
        arrays: list[NDArray[Any]] = [groups.codes, items.codes, *(times for times, _ in orders)]
        for column, is_missing in zip(columns, missing_masks, strict=True):
            self._check_missing(column, is_missing)
        if (is_incomplete := np.logical_or.reduce(missing_masks)).any():
            arrays = [array[~is_incomplete] for array in arrays]
        group_codes, item_codes, *times = arrays
        ids, offsets, packed_keys, counts = _core.group_events(
            group_codes,
            item_codes,
            times[0] if times else np.zeros(0, np.int64),
            len(groups.values),
            keys.packed,
            thread_count,
        )
        return ids, offsets, Keys(packed_keys), counts

    def _select_columns(self, source: Any, encoding: str) -> tuple[list[Column], bool]:
        """Return the columns, and whether their first row was only assumed to be data."""
        selectors = {"group": self.group, "item": self.item, "order": self.order}
        options = CsvOptions(encoding, selectors.values(), EVENT_COLUMN_NAMES, self.header, HEADER_REMEDY)
        table = read_table(source, options)
        if self.group is None or self.item is None:
            table.raise_role_error(
                "needs the roles of its columns",
                "name two of them with group= and item= (--group and --item), or one of texts with "
                "Corpus.from_frame(text_column=)",
            )
        roles = table.find_selected_columns(selectors)
        if roles["group"] == roles["item"]:
            raise ValueError(f"group and item are both {self.item!r}; they must be different columns")
        table.log_roles(roles)
        columns = table.load_columns(list(roles.values()), allow_empty=not table.origin.is_untyped)
        table.reject_total_row(columns[:2])
        return columns, table.origin.is_untyped and self.header is None and not any(table.names)

    def _check_missing(self, column: Column, is_missing: NDArray[np.bool]) -> None:
        if not is_missing.any():
            return
        error_message = (
            f"column {column.label} has no value in {is_missing.sum():,} of {len(is_missing):,} rows, "
            f"first in {column.origin.locate_row(int(is_missing.argmax()))} of {column.origin.name}"
        )
        if not self.skip_missing:
            raise ValueError(
                f"{error_message}; fill them, or use Corpus.from_frame(skip_missing=True) or --skip-missing"
            )
        warnings.warn(f"{error_message}; those rows are left out", stacklevel=4)
