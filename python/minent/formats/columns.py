"""A column of a table, and its conversion to keys, strings and numbers."""

import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from minent import _core
from minent.formats.cells import NULL_TOKENS, NUMBER_PATTERN, SAMPLE_ROW_COUNT, are_mostly_numbers
from minent.utils.arrays import Doubles
from minent.utils.keys import Key, Packed

_CORRUPTED_ID = r"\d([.,]\d+)?[Ee]\+\d\d|#(REF!|VALUE!|DIV/0!|NAME\?|NUM!)"
_VECTOR_START = re.compile(r"[\[{(]\s*[-+]?\.?\d[^\s,]*[\s,]+[-+]?\.?\d")


@dataclass(frozen=True)
class TableOrigin:
    """Where a table came from.

    Attributes:
        name: A path, or "the table".
        locate_row: Returns "line 7" or "row 5" for a row's index.
        is_untyped: Whether the cells are text that a person or a spreadsheet may have written.
        delimiter: That of a text file.
        has_decimal_commas: Whether some cell has a comma that cannot be a thousands separator.
    """

    name: str
    locate_row: Callable[[int], str] = "row {}".format
    is_untyped: bool = False
    delimiter: str = ""
    has_decimal_commas: bool = False


class EncodedColumn(NamedTuple):
    """Row r has `values[codes[r]]`, or no value if its code is -1. `values` is an Arrow array."""

    codes: NDArray[np.int32]
    values: Any

    def find_first_row(self, code: int) -> int:
        return int(np.argmax(self.codes == code))


def match_cells(cells: Any, pattern: str) -> NDArray[np.bool]:
    """Return whether each string matches the whole of `pattern`, which has RE2's syntax."""
    return to_mask(compute.match_substring_regex(cells, rf"\A(?:{pattern})\z"))


def match_all_cells(cells: Any, pattern: str) -> bool:
    return bool(match_cells(cells[:SAMPLE_ROW_COUNT], pattern).all() and match_cells(cells, pattern).all())


def to_mask(flags: Any) -> NDArray[np.bool]:
    if not compute.any(flags).as_py():  # converting bits to bytes is slow
        return np.zeros(len(flags), bool)
    return np.asarray(flags.fill_null(False) if flags.null_count else flags, bool)


def try_cast(values: Any, *types: Any) -> Any:
    """Return `values` in the first of `types` that represents all of them, or None."""
    for data_type in types:
        try:
            if len(values) > SAMPLE_ROW_COUNT:  # a failing cast is slow, since it tries every value
                values[:SAMPLE_ROW_COUNT].cast(data_type)
            return values.cast(data_type)
        except pa.ArrowInvalid:
            continue
    return None


@dataclass(frozen=True)
class Column:
    """`values` is an Arrow array, or a chunked array of `large_string`. `label` names it in messages."""

    values: Any
    label: str
    origin: TableOrigin

    @property
    def is_text(self) -> bool:
        return bool(pa.types.is_large_string(self.values.type))

    def raise_cell_error(self, row: int, problem: str) -> NoReturn:
        cell = self.values[row].as_py()
        description = "an empty cell" if cell in (None, "") else f"{cell!r:.40}"
        location = f"{self.origin.name}, {self.origin.locate_row(row)}, column {self.label}"
        raise ValueError(f"{location}: {description} {problem}")

    @cached_property
    def is_numeric(self) -> bool:
        if not self.is_text:
            tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
            return any(test(self.values.type) for test in tests)
        sample = self.values[:SAMPLE_ROW_COUNT]
        return (not sample.null_count and try_cast(sample, pa.float64()) is not None) or are_mostly_numbers(
            self._list_sample()
        )

    @cached_property
    def has_vectors(self) -> bool:
        """Whether the cells are lists of numbers, or text such as "[0.1, 0.4]"."""
        if self.is_text:
            return any(map(_VECTOR_START.match, self._list_sample(1)))
        is_list = hasattr(self.values, "value_lengths")
        return is_list and pa.types.is_primitive(self.values.type.value_type)

    def to_strings(self) -> list[str]:
        values = self.decode_categories().values
        return ["" if value is None else str(value) for value in values.to_pylist()]

    def decode_categories(self) -> Column:
        is_categorical = pa.types.is_dictionary(self.values.type)
        return replace(self, values=self.values.dictionary_decode()) if is_categorical else self

    def encode_values(self, null_tokens: tuple[str, ...] = ("",)) -> EncodedColumn:
        """Number the distinct values in order of first occurrence. Null and NaN are missing too."""
        column = self.decode_categories()
        encoded = (
            _encode_strings(column.values) if column.is_text else self._encode_other_values(column.values)
        )
        distinct = encoded.values
        is_missing = to_mask(distinct.is_null(nan_is_null=True))
        if pa.types.is_large_string(distinct.type):
            is_missing = is_missing | to_mask(compute.is_in(distinct, pa.array(null_tokens)))
        return _drop_values(encoded, is_missing)

    def encode_ids(self, *related_columns: Column) -> EncodedColumn:
        """Like `encode_values`, for ids that a spreadsheet or pandas may have treated as numbers.

        `related_columns` have ids of the same kind. Beside an id such as 1.5, 1.0 is not an integer.
        """
        encoded = self.encode_values()
        if not self.origin.is_untyped or is_in_ascii_range(encoded.values, "0", "9"):
            return encoded
        if (is_corrupted := match_cells(encoded.values, _CORRUPTED_ID)).any():
            self.raise_cell_error(
                encoded.find_first_row(int(is_corrupted.argmax())),
                "is an id that a spreadsheet has rounded or lost; export the column as text",
            )
        is_missing = to_mask(compute.is_in(encoded.values, pa.array(NULL_TOKENS)))
        numbers = encoded.values.filter(~is_missing)
        if not len(numbers) or not match_all_cells(numbers, r"-?\d{1,15}\.0|-?\d+"):
            return encoded
        encoded = _drop_values(encoded, is_missing)
        has_floats = to_mask(compute.ends_with(numbers, ".0")).any()
        if not has_floats or any(match_cells(c.values, r"-?\d+\.\d*[1-9]\d*").any() for c in related_columns):
            return encoded
        # pandas writes the integers of a column with a null as floats.
        merged = compute.replace_substring(numbers, ".0", "").dictionary_encode()
        return EncodedColumn(np.append(merged.indices, np.int32(-1))[encoded.codes], merged.dictionary)

    def convert_to_keys(self, values: Any) -> list[Key]:
        """Return `values` as keys. Integral floats count, since pandas promotes integers beside NaN."""
        keys = values.to_pylist()
        if not keys or type(keys[0]) in (str, int):
            return list(keys)
        limit = {pa.float16(): 2**11, pa.float32(): 2**24}.get(values.type, 2**53)

        def is_integral(key: Any) -> bool:
            if isinstance(key, Decimal):  # as databases export NUMBER
                return key == key.to_integral_value()
            return isinstance(key, float) and key.is_integer() and abs(key) < limit

        if invalid_keys := [key for key in keys if not is_integral(key)]:
            example = "binary values" if isinstance(keys[0], bytes) else f"{invalid_keys[0]!r:.40}"
            raise TypeError(f"column {self.label} holds {example}; ids must be strings or integers")
        return list(map(int, keys))

    def encode_keys(self, *related_columns: Column) -> tuple[NDArray[np.int32], list[Key]]:
        """Return each row's index into the distinct keys, and those keys. A missing value is an error."""
        codes, values = self.encode_ids(*related_columns)
        if (codes < 0).any():
            self.raise_cell_error(int(codes.argmin()), "is a missing id")
        return codes, self.convert_to_keys(values)

    def parse_numbers(self) -> Doubles:
        """Return finite numbers. Text may have a decimal point or a decimal comma."""
        column = self.decode_categories()
        if column.is_text:
            values = column._parse_text_numbers()  # noqa: SLF001
        elif column.is_numeric or pa.types.is_null(column.values.type):
            values = column.values.cast(pa.float64(), safe=False)
        else:
            raise TypeError(f"column {self.label} of {self.origin.name} has {self.values.type}, not numbers")
        numbers: Doubles = values.to_numpy(zero_copy_only=False)
        if not (is_finite := np.isfinite(numbers)).all():
            self.raise_cell_error(int(is_finite.argmin()), "is not a finite number")
        return numbers

    def parse_vectors(self) -> NDArray[Any]:
        """Return a matrix with a row for each cell, if `has_vectors`."""
        lists = self.values
        if self.is_text:
            cells = compute.replace_substring(compute.utf8_trim(lists, "[]{}() \r\n"), ",", " ")
            lists = pa.chunked_array(compute.ascii_split_whitespace(cells)).combine_chunks()
        lengths = lists.value_lengths().fill_null(0).to_numpy()
        if (lengths != lengths[0]).any() or not lengths[0]:
            row = int(np.argmax(lengths != lengths[0]))
            self.raise_cell_error(row, f"has {lengths[row]} numbers, and the first row has {lengths[0]}")
        origin = TableOrigin(self.origin.name, lambda index: self.origin.locate_row(index // int(lengths[0])))
        numbers = Column(lists.flatten(), self.label, origin)
        if numbers.is_text:
            numbers = replace(numbers, values=numbers.values.cast(pa.large_string()))
        dtype = np.float32 if numbers.values.type == pa.float32() else np.float64
        return numbers.parse_numbers().astype(dtype, copy=False).reshape(len(lists), -1)

    def _encode_other_values(self, values: Any) -> EncodedColumn:
        try:
            encoded = getattr(values, "storage", values).dictionary_encode()
        except pa.ArrowNotImplementedError:
            raise TypeError(f"column {self.label} has the type {values.type}, not single values") from None
        distinct = encoded.dictionary
        if values.type == pa.uuid():
            strings = [str(uuid.UUID(bytes=key)) for key in distinct.to_pylist()]
            distinct = pa.array(strings, pa.large_string())
        return EncodedColumn(encoded.indices.fill_null(-1).to_numpy(), distinct)

    def _list_sample(self, size: int = SAMPLE_ROW_COUNT) -> list[str]:
        """Return the first cells that are not missing."""
        cells = self.values[:size].to_pylist()
        if all(cell is None or cell in NULL_TOKENS for cell in cells):
            cells = self.encode_values(NULL_TOKENS).values[:size].to_pylist()
        return list(filter(None, cells))

    def _parse_text_numbers(self) -> Any:
        """Return an Arrow array of floats, with null for each cell that is not a number."""
        cells = self.values
        numbers = try_cast(cells, pa.float64())
        if numbers is None or self.origin.has_decimal_commas or self.origin.delimiter == ";":
            self._reject_thousands_separators()
        if numbers is not None:
            return numbers
        cells = compute.if_else(match_cells(cells, NUMBER_PATTERN), cells, None)
        cells = compute.replace_substring(compute.replace_substring(cells, ",", "."), "\N{MINUS SIGN}", "-")
        return cells.cast(pa.float64())

    def _reject_thousands_separators(self) -> None:
        cells = self.values
        has_comma, has_point = (match_cells(cells, rf"[^\pL]*\d[{mark}]\d[\d.,eE+-]*") for mark in ",.")
        has_mark = has_comma | has_point
        marked_cells = cells.filter(has_mark)
        is_ambiguous = has_comma.any() and has_point.any()
        if len(marked_cells) and match_all_cells(marked_cells, r"[-+]?[1-9]\d{0,2}[.,]\d{3}"):
            # No decimal format writes both 30 and 1.200, so that point separates thousands.
            has_padding = has_point.any() and not has_mark.all() and match_cells(marked_cells, ".*0").any()
            is_padded = self.origin.delimiter == ";" and has_padding
            is_ambiguous |= (self.origin.has_decimal_commas or is_padded) != has_comma.any()
        if is_ambiguous:
            row = int(np.argmax(has_comma if has_comma.any() else has_point))
            self.raise_cell_error(row, "is ambiguous; save numbers without thousands separators")


def _view_strings(cells: Any) -> list[Packed]:
    """Return the bytes and offsets of each nonempty chunk of a `large_string` array, without a copy."""
    return [
        (
            np.frombuffer(chunk.buffers()[2] or b"", np.uint8),
            np.frombuffer(chunk.buffers()[1], np.int64, len(chunk) + 1, 8 * chunk.offset),
        )
        for chunk in getattr(cells, "chunks", [cells])
        if len(chunk)
    ]


def is_in_ascii_range(cells: Any, first: str, last: str) -> bool:
    """Return whether all characters are in this ASCII range. It is much faster than a regular expression."""
    chunks = (data for data, _ in _view_strings(cells) if len(data))
    return all(ord(first) <= data.min() and data.max() <= ord(last) for data in chunks)


def _encode_strings(cells: Any) -> EncodedColumn:
    """The core's hash table prefetches, so it is several times faster than `dictionary_encode`."""
    codes, (data, offsets) = _core.encode_keys(
        _view_strings(cells.fill_null("") if cells.null_count else cells)
    )
    return EncodedColumn(
        codes, pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))
    )


def _drop_values(encoded: EncodedColumn, is_missing: NDArray[np.bool]) -> EncodedColumn:
    if not is_missing.any():
        return encoded
    new_codes = np.append(np.where(is_missing, -1, np.cumsum(~is_missing) - 1), -1).astype(np.int32)
    return EncodedColumn(new_codes[encoded.codes], encoded.values.filter(~is_missing))
