"""Parses a column of numbers, dates or times into values that sort in the same order."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from minent.formats.cells import NULL_TOKENS, SAMPLE_ROW_COUNT, is_number
from minent.formats.columns import Column, match_all_cells, to_mask, try_cast
from minent.utils.arrays import Doubles, Indices

_DATE_FORMATS = (
    "%Y %m %d", "%d %m %Y", "%m %d %Y", "%y %m %d", "%d %m %y", "%m %d %y",
    "%Y %b %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%d %B %Y", "%B %d %Y", "%Y %m",
)  # fmt: skip
_DATE_SEPARATORS = re.compile(r"[\s/.,年月日-]+")
_DATE_COLUMN_NAME = re.compile(r"(?i)date|day|datum|fecha")
_SHORT_DATE = r"[0-3]?\d(0[1-9]|1[0-2])\d\d|[01]\d[0-3]\d\d\d|[0-3]?\d\.(0[1-9]|1[0-2])\.?"
_TIME_ONLY = r"\d\d?(:\d.*|[.\d]*\pZ?[AaPp][Mm])"
_DATE_AND_TIME = (
    r"\A(?P<date>.*?)(?:[\pZ,T:]+(?P<hour>[01]?\d|2[0-4])[:.](?P<minute>[0-5]\d)"
    r"(?:[:.](?P<second>[0-6]\d)(?:[.,:](?P<fraction>\d+))?)?\pZ?(?P<meridiem>[AaPp][Mm])?)?\z"
)
_LEAP_YEAR = "2000"  # for dates without a year, so that February 29 exists
_REMEDY = "pass its format, as in Corpus.from_frame(order_format='%d/%m/%Y %H:%M') or --order-format"


def parse_order(column: Column, date_format: str | None) -> tuple[Indices, NDArray[np.bool]]:
    """Return a number for each row, and whether the row has none. `date_format` is for `strptime`."""
    values = column.values
    if getattr(values.type, "extension_name", "") == "pandas.period":
        return _convert_to_numpy(values.storage)
    if pa.types.is_dictionary(values.type) and values.type.ordered:
        return _convert_to_numpy(values.indices)
    column = column.decode_categories()
    values = column.values
    if not column.is_text and (date_format is None or not pa.types.is_integer(values.type)):
        if not (column.is_numeric or pa.types.is_temporal(values.type) or pa.types.is_null(values.type)):
            raise TypeError(f"column {column.label} has {values.type}, but an order needs numbers or times")
        return _convert_to_numpy(values)
    column = Column(values.cast(pa.large_string()), column.label, column.origin)
    if date_format is None and (parsed := _cast_plain_text(column)) is not None:
        return _convert_to_numpy(parsed)

    encoded = column.encode_values(NULL_TOKENS)
    locate_row = column.origin.locate_row
    origin = replace(column.origin, locate_row=lambda code: locate_row(encoded.find_first_row(code)))
    distinct = Column(encoded.values, column.label, origin)
    times = _parse_distinct_text(distinct, date_format) if len(encoded.values) else np.zeros(1)
    return _convert_to_sort_keys(times)[encoded.codes], encoded.codes < 0


def _convert_to_numpy(values: Any) -> tuple[Indices, NDArray[np.bool]]:
    is_missing = to_mask(values.is_null(nan_is_null=True))
    if pa.types.is_temporal(values.type):
        values = values.cast(pa.int64() if values.type.bit_width == 64 else pa.int32())
    elif not pa.types.is_integer(values.type):
        integers = try_cast(values, pa.int64()) if pa.types.is_decimal(values.type) else None
        values = values.cast(pa.float64(), safe=False) if integers is None else integers
    return _convert_to_sort_keys(np.asarray(values.fill_null(0) if values.null_count else values)), is_missing


def _convert_to_sort_keys(numbers: NDArray[Any]) -> Indices:
    """Return signed integers that have the same order as `numbers`."""
    if numbers.dtype == np.uint64:
        return np.asarray(numbers.view(np.int64) ^ np.int64(-(2**63)))
    if numbers.dtype.kind != "f":
        return numbers.astype(np.int64, copy=False)
    magnitudes = np.abs(numbers).view(np.int64)  # the bits of non-negative floats are in order
    return np.asarray(np.where(numbers < 0, -magnitudes, magnitudes))


def _cast_plain_text(column: Column) -> Any:
    """Return integers or ISO 8601 times, if all cells are one of those, and otherwise None."""
    if _has_compact_dates(column):
        return None
    return try_cast(column.values, pa.int64(), pa.uint64(), pa.timestamp("ns"), pa.timestamp("ns", "UTC"))


def _has_compact_dates(column: Column) -> bool:
    """Return whether the cells are like 13022024, or under a date's name 130224 or 13.02: not numbers."""
    cells = column.values
    if _DATE_COLUMN_NAME.search(column.label) and match_all_cells(cells, _SHORT_DATE):
        return True
    has_year_last = match_all_cells(cells, r"[0-3]?\d[0-3]\d(19|20)\d\d")
    return has_year_last and not match_all_cells(cells, r"(19|20)\d\d[01]\d[0-3]\d")


def _parse_distinct_text(column: Column, date_format: str | None) -> NDArray[Any]:
    cells = column.values
    if date_format is not None:
        return _parse_with_format(column, date_format)
    if _has_compact_dates(column):
        column.raise_cell_error(0, "may be a date; give order_format (--order-format), such as '%d%m%Y'")
    with_zones = replace(column, values=compute.replace_substring(cells, " UTC", "Z"))
    if (parsed := _cast_plain_text(with_zones)) is not None:
        return _convert_to_numpy(parsed)[0]
    sample = cells[:SAMPLE_ROW_COUNT].to_pylist()
    if 2 * sum(map(is_number, sample)) > len(sample):
        return column.parse_numbers()
    with suppress(ValueError):  # ISO times with and without a zone
        return np.array([_get_seconds(datetime.fromisoformat(c.as_py().removesuffix(" UTC"))) for c in cells])
    return _parse_spreadsheet_dates(column)


def _get_seconds(timestamp: datetime) -> float:
    return (timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)).timestamp()


def _parse_prefix(texts: list[str], parse: Callable[[str], datetime]) -> Doubles:
    """Return the POSIX time of each text, up to the first one that `parse` refuses."""
    seconds = []
    with suppress(ValueError):
        for text in texts:
            seconds.append(_get_seconds(parse(text)))
    return np.array(seconds)


def _parse_with_format(column: Column, date_format: str) -> Doubles:
    lacks_year = not re.search("%[YyGcxFD]", date_format)
    text_prefix, format_prefix = (f"{_LEAP_YEAR} ", "%Y ") if lacks_year else ("", "")
    texts = column.values.to_pylist()
    seconds = _parse_prefix(
        texts, lambda text: datetime.strptime(text_prefix + text, format_prefix + date_format)
    )
    if len(seconds) < len(texts):
        column.raise_cell_error(len(seconds), f"does not match order_format={date_format!r}")
    if lacks_year:
        months = set((seconds.astype("datetime64[s]").astype("datetime64[M]").astype(int) % 12 + 1).tolist())
        if {12, 1} <= months and months.isdisjoint(range(4, 10)):
            column.raise_cell_error(int(seconds.argmax()), "may be before or after January; add the year")
    return seconds


def _parse_spreadsheet_dates(column: Column) -> Doubles:
    """All of `_DATE_FORMATS` that match every date must give the same order."""
    cells = column.values
    if match_all_cells(cells, _TIME_ONLY):
        cells = compute.replace_substring_regex(cells, r"\A(.)", rf"{_LEAP_YEAR}-01-01 \1")
    parts = compute.extract_regex(compute.replace_substring(cells, "\n", " "), _DATE_AND_TIME)
    dates = Column(parts.field("date"), column.label, column.origin).encode_values(null_tokens=("\n",))
    texts = [_DATE_SEPARATORS.sub(" ", text).strip() for text in dates.values.to_pylist()]
    parsed_by_format = [
        _parse_prefix(texts, lambda text, date_format=date_format: datetime.strptime(text, date_format))  # type: ignore[misc]
        for date_format in _DATE_FORMATS
    ]
    if (parsed_count := max(map(len, parsed_by_format))) < len(texts):
        problem = f"is not a number or a date like the rest; {_REMEDY}"
        column.raise_cell_error(dates.find_first_row(parsed_count), problem)
    first, *others = (seconds for seconds in parsed_by_format if len(seconds) == len(texts))
    first_order = np.argsort(first, kind="stable")
    for other in others:
        if len(mismatches := np.flatnonzero(first_order != np.argsort(other, kind="stable"))):
            problem = f"is ambiguous, since the day, the month or the year may come first; {_REMEDY}"
            column.raise_cell_error(dates.find_first_row(int(first_order[mismatches[0]])), problem)
    return np.asarray(first[dates.codes] + _compute_day_seconds(parts))


def _compute_day_seconds(parts: Any) -> Doubles:
    """Return the time since midnight of the matches of `_DATE_AND_TIME`. Absent fields are 0."""

    def parse_field(name: str, prefix: str = "0") -> Doubles:
        texts = compute.utf8_replace_slice(parts.field(name), 0, 0, prefix)
        return np.asarray(texts.cast(pa.float64()))

    meridiem = compute.utf8_lower(parts.field("meridiem"))
    is_morning, is_afternoon = (to_mask(compute.equal(meridiem, name)) for name in ("am", "pm"))
    hours = parse_field("hour")
    hours = np.where(is_morning | is_afternoon, hours % 12 + 12 * is_afternoon, hours)
    return 3600 * hours + 60 * parse_field("minute") + parse_field("second") + parse_field("fraction", "0.")
