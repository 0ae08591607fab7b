"""`Table`: named or numbered columns from any source, and the rule that gives them their roles.

A role comes from an argument, then from a column's name, and then from its position.
"""

import logging
import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from minent.formats.cells import is_number, normalize_name
from minent.formats.columns import Column, TableOrigin, match_cells

type ColumnSelector = str | int  # a name, or a number from 1

_LOGGER = logging.getLogger(__name__)
_MAX_LISTED_COLUMNS = 20
_BATCH_ROWS = 1000
_INDEX_NAMES = ("", "unnamed:0", "unnamed:0.1", "indexlevel0", "#")  # as `normalize_name` returns them
_TOTAL_LABELS = ("total", "totals", "grandtotal", "sum")


def are_default_names(names: list[str]) -> bool:
    """Return whether `names` are those that pandas or polars gives unnamed columns, after any index."""
    names = names[1:] if names[:1] == [""] else names
    return any(names == [f"{prefix}{index}" for index in range(len(names))] for prefix in ("", "column_"))


@dataclass(frozen=True)
class Table:
    """Columns are numbered as the user sees them, including empty ones.

    Attributes:
        names: The header, or "" for each column if there is none.
        has_header: False also for pandas' default names, which are 0, 1, and so on.
        load_arrays: Returns the Arrow arrays of the columns with some indices. Others are never converted.
        empty_columns: The indices of a text file's columns that have neither a name nor a value.
        stream_arrays: Yields consecutive parts of the column with an index, if the source can stream it.
    """

    origin: TableOrigin
    names: list[str]
    has_header: bool
    load_arrays: Callable[[Sequence[int]], list[Any]]
    empty_columns: frozenset[int] = frozenset()
    stream_arrays: Callable[[int], Iterable[Any]] | None = None

    @cached_property
    def _normalized_names(self) -> list[str]:
        return list(map(normalize_name, self.names))

    def load_columns(self, indices: Sequence[int], allow_empty: bool = False) -> list[Column]:
        arrays = self.load_arrays(indices)
        if arrays and not len(arrays[0]) and not allow_empty:
            raise ValueError(f"{self.origin.name} has no rows")
        return [Column(a, self.format_label(i), self.origin) for i, a in zip(indices, arrays, strict=True)]

    def iterate_column(self, index: int) -> Iterator[Any]:
        """Yield a column as short Arrow arrays."""
        for array in self.stream_arrays(index) if self.stream_arrays else self.load_arrays([index]):
            yield from (array[start : start + _BATCH_ROWS] for start in range(0, len(array), _BATCH_ROWS))

    def with_header(self) -> Table:
        """Return a text table that has no header, with its first row as the header."""
        arrays, locate_row = self.load_arrays(range(len(self.names))), self.origin.locate_row
        return replace(
            self,
            origin=replace(self.origin, locate_row=lambda row: locate_row(row + 1)),
            names=[array[0].as_py() for array in arrays],
            has_header=True,
            load_arrays=lambda indices: [arrays[index][1:] for index in indices],
        )

    def list_nonempty_columns(self) -> list[int]:
        return [index for index in range(len(self.names)) if index not in self.empty_columns]

    def list_data_columns(self) -> list[int]:
        """Return the nonempty columns, except an unnamed first one, which is the index of pandas or R."""
        columns = self.list_nonempty_columns()
        if not any(self.names):
            return columns
        names = self._normalized_names
        return [i for i in columns if names[i] not in _INDEX_NAMES or (not names[i] and i != columns[0])]

    def match_columns(self, names: Iterable[str]) -> list[int]:
        """Return the columns with one of `names`, ignoring case, spaces, hyphens and underscores."""
        expected_names = set(map(normalize_name, names))
        return [index for index, name in enumerate(self._normalized_names) if name in expected_names]

    def find_column(self, selector: ColumnSelector, argument: str) -> int:
        """Return the index of the column with this name or else this number. `argument` is for errors."""
        if isinstance(selector, bool) or not isinstance(selector, str | numbers.Integral):
            raise TypeError(f"{argument} is {selector!r:.40}; give a column's name, or its number from 1")
        text = str(selector)
        matches = [index for index, name in enumerate(self.names) if name == text and text]
        matches = matches or (self.match_columns([text]) if normalize_name(text) else [])
        if len(matches) > 1:
            self.raise_role_error(f"has several columns named {text!r}", f"give {argument} a column number")
        if not matches and not (text.isdecimal() and 1 <= int(text) <= len(self.names)):
            self.raise_role_error(
                f"has no column {selector!r}", f"give {argument} a name, or a number from 1"
            )
        return matches[0] if matches else int(text) - 1

    def find_selected_columns(self, selectors: Mapping[str, ColumnSelector | None]) -> dict[str, int]:
        """Return the column of each role that has a selector. A role is named like its argument and flag."""
        return {
            role: self.find_column(selector, f"{role}= (--{role})")
            for role, selector in selectors.items()
            if selector is not None
        }

    def find_named_column(
        self, names: Sequence[str], remedy: str, excluded: Iterable[Any] = ()
    ) -> int | None:
        """Return the column called `names[0]`, or else the only one with another of `names`, or None."""
        for candidates in (names[:1], names[1:]):
            matches = sorted(set(self.match_columns(candidates)).difference(excluded))
            if len(matches) > 1:
                self.raise_role_error(f"has several columns that may be the {names[0]}", remedy)
            if matches:
                return matches[0]
        return None

    def raise_role_error(self, problem: str, remedy: str) -> NoReturn:
        columns = self.list_nonempty_columns()
        listing = self.format_labels(columns, _MAX_LISTED_COLUMNS)
        if not any(self.names):
            first_cells = [c.values[0].as_py() for c in self.load_columns(columns[:_MAX_LISTED_COLUMNS])]
            listing += f", without a header, starting with {first_cells!r:.120}"
        raise ValueError(f"{self.origin.name} {problem}; its columns are {listing}; {remedy}")

    def format_label(self, index: int) -> str:
        return f"{self.names[index]!r:.60}" if self.names[index] else str(index + 1)

    def format_labels(self, indices: Sequence[int], max_count: int = 8) -> str:
        labels = list(map(self.format_label, [*indices[: max_count - 1], *indices[max_count - 1 :][-1:]]))
        if len(indices) <= max_count:
            return ", ".join(labels)
        return f"{', '.join(labels[:-1])} ... {labels[-1]} ({len(indices):,} columns)"

    def log_roles(self, roles: Mapping[str, int | Sequence[int] | None]) -> None:
        """Log which columns have each role, and which are unused. The commands print this."""
        columns = {role: [c] if isinstance(c, int) else c or () for role, c in roles.items()}
        used_columns = {index for indices in columns.values() for index in indices}
        columns["unused"] = [index for index in self.list_nonempty_columns() if index not in used_columns]
        summary = "; ".join(f"{role}: {self.format_labels(c)}" for role, c in columns.items() if c)
        _LOGGER.info("columns of %s: %s", self.origin.name, summary)

    def reject_total_row(self, columns: Iterable[Column]) -> None:
        """Raise if the last cell of one of `columns` says "total", and its row is unlike a row of data."""
        for column in columns if self.origin.is_untyped else ():
            cells = column.values
            if len(cells) < 3 or normalize_name(cells[-1].as_py()) not in _TOTAL_LABELS:
                continue
            if cells.index(cells[-1]).as_py() < len(cells) - 1:
                continue  # it also occurs above, so it is a key
            others = self.load_columns(self.list_nonempty_columns())
            if column.is_numeric or any(map(_ends_with_summary, others)):
                column.raise_cell_error(len(cells) - 1, "looks like a row of totals; delete it or move it up")


def _ends_with_summary(column: Column) -> bool:
    """Return whether the last cell is the only empty one, or the only number, or the sum of the others."""
    last_cell, other_cells = column.values[-1].as_py(), column.values[:-1]
    if not last_cell:
        return not match_cells(other_cells, "").any()
    if not is_number(last_cell):
        return False
    try:
        values = column.parse_numbers()
    except ValueError:
        return True  # a number below text
    return bool(values[-1] and np.isclose(values[-1], values[:-1].sum(), rtol=1e-3))
