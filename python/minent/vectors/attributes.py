"""Named values of each row, such as its count, and the order of the rows by count."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minent.utils.arrays import Indices, grow_array


class Attributes:
    """Columns of `row_count` values. Spare capacity keeps appending one row at a time linear."""

    def __init__(self, row_count: int, columns: Mapping[str, NDArray[Any]]) -> None:
        self._row_count = row_count
        self._columns = dict(columns)
        self._most_frequent_cache: dict[int, Indices | None] = {}

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        return {name: values[: self._row_count] for name, values in self._columns.items()}

    @property
    def counts(self) -> Indices:
        """A copy of the "count" column, or zeros."""
        return self.columns.get("count", np.zeros(self._row_count)).astype(np.int64)

    def get_value(self, name: str, row: int) -> Any:
        if name not in self._columns:
            raise KeyError(f"there is no attribute {name!r}; there are {list(self._columns)}")
        return self._columns[name][row]

    def get_writable_columns(self) -> dict[str, NDArray[Any]]:
        for name, values in self._columns.items():
            self._make_writable(name, values.dtype)
        return self.columns

    def assign_values(self, name: str, rows: int | Indices | slice, values: Any) -> None:
        """Set the values of some rows. The column's dtype widens as needed, and other rows start at 0."""
        array = np.asarray(values)
        is_numeric = array.dtype.kind in "biuf" and array.ndim == (0 if isinstance(rows, int) else 1)
        self._make_writable(name, array.dtype if is_numeric else np.dtype(object))
        self._columns[name][: self._row_count][rows] = values

    def append_rows(self, row_count: int, columns: Mapping[str, NDArray[Any]]) -> None:
        first_new_row, new_row_count = self._row_count, self._row_count + row_count
        for name, values in self._columns.items():
            if len(values) < new_row_count:
                self._columns[name] = grow_array(values, new_row_count)
        self._row_count = new_row_count
        self._most_frequent_cache.clear()
        for name, values in columns.items():
            self.assign_values(name, slice(first_new_row, None), values)

    def order_by_frequency(self) -> Indices:
        """Return the rows by descending count. After an update, that is not their own order."""
        counts = self.columns.get("count")
        return (
            np.arange(self._row_count) if counts is None else np.argsort(-counts.astype(float), kind="stable")
        )

    def find_most_frequent(self, limit: int | None) -> Indices | None:
        """Return the rows of the `limit` most frequent keys, or None if those are the first rows."""
        counts = self.columns.get("count") if limit and 0 < limit < self._row_count else None
        if limit is None or counts is None:
            return None
        if limit not in (cache := self._most_frequent_cache):
            are_first = counts[:limit].min() >= counts[limit:].max()
            rows = None if are_first else np.sort(self.order_by_frequency()[:limit])
            cache = self._most_frequent_cache = {limit: rows}
        return cache[limit]

    def _make_writable(self, name: str, dtype: np.dtype[Any]) -> None:
        self._most_frequent_cache.clear()
        column = self._columns.get(name)
        if column is None:
            self._columns[name] = np.zeros(self._row_count, dtype)
        elif not column.flags.writeable or not np.can_cast(dtype, column.dtype):
            self._columns[name] = column.astype(np.result_type(column.dtype, dtype))
