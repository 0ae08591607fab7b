"""Splits delimited text into cells, which are strings.

pyarrow parses the text if all rows have the same length. It cannot parse ragged rows, runs of spaces or
spaces around quotation marks, so in such text the separators are first replaced with unambiguous markers.
"""

import copy
import itertools
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv

from minent.formats.cells import OWN_HEADER_PATTERN, SAMPLE_ROW_COUNT, is_number
from minent.formats.sniffing import reject_binary_file, reject_markdown
from minent.utils.text_files import Source, get_source_name, read_text_blocks
from minent.utils.validation import check_available_memory

MAX_LINE_LENGTH = 16_000_000
MAX_COLUMN_COUNT = 100_000
DELIMITERS = "\t;,|"  # in order of precedence. A space is the last resort.

_SAMPLE_BYTES = 1 << 20
_BLOCK_BYTES = 1 << 18  # so that a block stays in the cache while it is decoded and encoded
_MIN_DELIMITER_SCORE = 0.4
_DOUBLE_COLON = "\x1f"  # replaces "::", since pyarrow's delimiter is one character
_QUOTED_CELL, _CELL_END, _ROW_END = b"\xfd", b"\xfe", b"\xff"  # UTF-8 never has these bytes
_LINE_END = r"\r\n|\r|\n"
_LINE = re.compile(rb"(?!\Z)([^\r\n]*+)(?:\r\n|\r|\n|\Z)")
_COMMENT = rb"[#%]++(?: [^\r\n]*+)?(?![^\r\n])"
_OWN_HEADER = re.compile(OWN_HEADER_PATTERN.replace(",", "[,;\t]").encode(), re.IGNORECASE)


class CellCountError(ValueError):
    """A row has more cells than the table has columns."""


class CsvText:
    """The text of a file, as UTF-8. Only a sample is read until `parse_columns` or `parse_rows` is called.

    A comment is a line that starts with # or % and a space. Unless `has_comments`, only leading ones count.
    With it, a comment may also follow a row of numbers.

    Attributes:
        delimiter: Empty until `detect_delimiter`, unless the file declares it or has "::".
        first_line_number: That of the first line that has not been dropped.
        last_comment: The text of the last comment above the table.
        is_minent_output: Whether minent wrote the file.
    """

    def __init__(
        self,
        path: Source,
        encoding: str,
        delimiter: str | None = None,
        has_comments: bool = False,
        unicode_errors: str = "strict",
    ) -> None:
        if isinstance(path, str | os.PathLike):
            reject_binary_file(path)
        self.name, self.delimiter = get_source_name(path), delimiter or ""
        self._blocks = read_text_blocks(path, encoding, "\r\n", unicode_errors, MAX_LINE_LENGTH, _BLOCK_BYTES)
        self._data, self._max_block_size, self.first_line_number = bytearray(), _SAMPLE_BYTES, 1
        self._has_comments, self.last_comment = False, ""
        self._drop_leading_comments()
        reject_markdown(self.name, [line.decode() for line in itertools.islice(self._iterate_lines(), 2)])
        self.is_minent_output = bool(_OWN_HEADER.fullmatch(next(self._iterate_lines(), b"")))
        self._has_comments = has_comments and not self.is_minent_output
        self._data = bytearray(self._clear_comments(bytes(self._data)))
        if not self.delimiter and _has_double_colons(self._get_sample()):
            self._read_blocks()
            self._data, self.delimiter = self._data.replace(b"::", _DOUBLE_COLON.encode()), _DOUBLE_COLON

    def detect_delimiter(self, fallback: str) -> None:
        """Choose the delimiter that splits the most lines into equal cell counts, or else `fallback`."""
        if self.delimiter:
            return
        sample = self._get_sample()

        def score_delimiter(delimiter: str) -> tuple[float, float]:
            """Return the fraction of lines that agree. A tab, or else more cells, win a tie."""
            widths = Counter(self.count_sample_cells(delimiter))
            count, width = max(
                ((count, width) for width, count in widths.items() if width > 1), default=(0, 0)
            )
            may_be_decimal = delimiter == "," and not re.search(rb"\D,|,\D", sample)
            tie_breaker = np.inf if delimiter == "\t" else 0 if may_be_decimal else width
            return count / max(widths.total(), 1), tie_breaker

        scores = {delimiter: score_delimiter(delimiter) for delimiter in DELIMITERS}
        best = max(scores, key=scores.__getitem__)
        is_clear = scores[best][0] >= _MIN_DELIMITER_SCORE
        self.delimiter = best if is_clear and not (best == "," and _has_decimal_commas(sample)) else fallback

    def count_sample_cells(self, delimiter: str) -> list[int]:
        """Return the cell count of each nonblank row of the sample."""
        marked, _ = _mark_separators(sample := self._get_sample(), delimiter)
        if len(sample) < len(self._data):  # it may end within a cell of many lines
            marked = re.sub(rb'(?<=[\xfe\xff])"[^"]*+(?:""[^"]*+)*+\Z', _QUOTED_CELL, marked)
        return [row.count(_CELL_END) + 1 for row in marked.split(_ROW_END) if row.strip(b" \t" + _CELL_END)]

    def parse_sample(self) -> list[list[str]]:
        """Return the first rows, including blank ones, with stripped cells."""
        rows = self._split_rows(self._get_sample(), is_complete=False).to_pylist()
        return [[cell.strip() for cell in row] for row in rows]

    def check_column_count(self) -> None:
        if (count := max(self.count_sample_cells(self.delimiter), default=0)) > MAX_COLUMN_COUNT:
            raise ValueError(
                f"{self.name} has {count:,} columns, and the limit is {MAX_COLUMN_COUNT:,}; "
                "put each row on its own line"
            )

    def has_character(self, character: str) -> bool:
        self._read_blocks()
        return character.encode() in self._data

    def starts_with_quote(self) -> bool:
        return self._data.startswith(b'"')

    def drop_rows(self, rows: list[list[str]]) -> None:
        """Drop the first rows, as `parse_sample` returned them."""
        self._drop_lines(sum(1 + len(re.findall(_LINE_END, " ".join(row))) for row in rows))

    def split_off_rows(self, min_bytes: int) -> CsvText | None:
        """Remove about `min_bytes` of whole rows, and return them. Return None if no text is left."""
        end = 0
        while not end:
            self._read_blocks(min_bytes)
            end = len(self._data) if len(self._data) < min_bytes else self._find_last_row_end()
            if not self._data:
                return None
            min_bytes = 2 * len(self._data)
        part = copy.copy(self)
        part._data, part._blocks = self._data[:end], iter(())  # noqa: SLF001
        self.first_line_number += self._data.count(b"\n", 0, end) or self._data.count(b"\r", 0, end)
        del self._data[:end]
        return part

    def parse_rows(self) -> Any:
        """Return an Arrow list array with the cells of each row."""
        self._read_blocks()
        return self._split_rows(self._data, is_complete=True)

    def parse_columns(self, width: int, start_line_number: int) -> tuple[list[Any], Callable[[int], int]]:
        """Return an Arrow array for each column, and a function from a row's index to its line number.

        A blank line is a row, and a short row is padded. The table's first line is `start_line_number`.
        """
        self._read_blocks()
        columns = None
        if self._data and self._is_pyarrow_compatible():
            with suppress(pa.ArrowInvalid):  # the rows differ in length
                columns = self._parse_with_pyarrow(width)
        columns = columns or self._pad_rows(self.parse_rows(), width, start_line_number)
        first_line_number = self.first_line_number
        return columns, lambda row: first_line_number + row + sum(_count_line_ends(c[:row]) for c in columns)

    def _read_blocks(self, max_size: float = np.inf) -> None:
        while len(self._data) < max_size and (text := next(self._blocks, None)) is not None:
            block = self._clear_comments(text.encode())
            self._max_block_size = max(self._max_block_size, len(block))
            self._data += block

    def _find_last_row_end(self) -> int:
        """Return the offset after the last row that later text cannot extend, or 0."""
        if b'"' not in self._data:
            return max(self._data.rfind(b"\n"), self._data.rfind(b"\r", 0, -1)) + 1
        delimiter, opened = re.escape(self.delimiter.encode()), rb' *+"(?:[^"]++|"")*+'
        cell = rb'(?>%b" *+(?=[%b\r\n])|(?!%b\Z)[^%b\r\n]*+)' % (opened, delimiter, opened, delimiter)
        rows = re.match(rb"(?:%b(?:%b%b)*+(?:\r?\n|\r(?!\Z)))*+" % (cell, delimiter, cell), self._data)
        return rows.end() if rows else 0

    def _clear_comments(self, lines: bytes) -> bytes:
        if self._has_comments and (b"#" in lines or b"%" in lines):
            return re.sub(rb"(?<![^\r\n])([-+\d.,;\t ]*+(?<=[\t ])(?=#)| *+)" + _COMMENT, rb"\1", lines)
        return lines

    def _iterate_lines(self) -> Iterator[bytes]:
        return (bytes(line[1]) for line in _LINE.finditer(self._get_sample()))

    def _get_sample(self) -> bytes:
        end = 0
        for line in itertools.islice(_LINE.finditer(self._data), SAMPLE_ROW_COUNT):
            end = line.end()
            if line.start() > _SAMPLE_BYTES:
                break
        return bytes(self._data[:end])

    def _drop_lines(self, count: int) -> None:
        end = max((line.end() for line in itertools.islice(_LINE.finditer(self._data), count)), default=0)
        del self._data[:end]
        self.first_line_number += count

    def _drop_leading_comments(self) -> None:
        """Drop blank lines, comments and Excel's "sep=;", but not a header such as "#,x,y"."""
        while True:
            self._read_blocks(2 * _SAMPLE_BYTES)
            count = 0
            for number, line in enumerate(self._iterate_lines(), 1):
                if declaration := re.fullmatch(rb'"?sep=([\t -~])"?[,;\s]*', line):
                    count, self.delimiter = number, declaration[1].decode()
                elif re.fullmatch(_COMMENT, line) or not line.strip():
                    count, self.last_comment = number, line.decode().lstrip("#%").strip() or self.last_comment
                elif not re.match(rb"#.*\n# GMT ", self._data) or number > 1:  # networkx writes its argv
                    break
            if not count:
                return
            self._drop_lines(count)

    def _is_pyarrow_compatible(self) -> bool:
        """Return whether pyarrow would split the text as `_mark_separators` does."""
        if self.delimiter == " " and (b"\t" in self._data or b"  " in self._data):
            return False
        if b'"' not in self._data:
            return True
        separators = rf"\x{ord(self.delimiter):02x}\r\n"
        quoted = r'"([^"\r\n]|"")*"' if self._may_have_literal_quotes() else '"([^"]|"")*"'
        cell = rf'({quoted}| *([^ "{separators}][^{separators}]*)?)'
        pattern = rf"\A({cell}[{separators}])*{cell}\z"
        return bool(compute.match_substring_regex(_wrap_bytes(self._data), pattern)[0].as_py())

    def _may_have_literal_quotes(self) -> bool:
        return self.delimiter in "\t " and not self.is_minent_output

    def _has_literal_quotes(self, has_unmatched_quote: bool, quoted_cells: list[bytes]) -> bool:
        """Return whether the quotation marks are text, as in a list of tokens, and enclose no cells."""
        spans_lines = any(b"\n" in cell for cell in quoted_cells)
        if not self._may_have_literal_quotes() or not (has_unmatched_quote or spans_lines):
            return False
        rows = _mark_separators(self._data, self.delimiter, has_quotes=False)[0].split(_ROW_END)
        delimiter_counts = [row.count(_CELL_END) for row in rows if row]
        if has_unmatched_quote:
            return len(quoted_cells) < len(delimiter_counts)  # otherwise the writer quoted whole columns
        if any(b'"' in cell for cell in quoted_cells):  # only a writer that quotes doubles a mark
            return False
        if not any(delimiter_counts):  # one column, so the row lengths give no evidence
            return any(cell.startswith((b"\r", b"\n")) for cell in quoted_cells) or bool(
                re.search(rb'[^"\r\n]"[^"\r\n]', self._data)
            )
        return len(set(delimiter_counts)) == 1

    def _parse_with_pyarrow(self, width: int) -> list[Any]:
        names = list(map(str, range(width)))
        table = csv.read_csv(
            pa.py_buffer(self._data),
            csv.ReadOptions(column_names=names, block_size=min(self._max_block_size + 2048 * width, 1 << 30)),
            csv.ParseOptions(
                delimiter=self.delimiter, newlines_in_values=b'"' in self._data, ignore_empty_lines=False
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
        return list(table.columns)

    def _split_rows(self, data: bytes | bytearray, is_complete: bool) -> Any:
        marked, quoted_cells = _mark_separators(data, self.delimiter)
        unmatched_quote = b'"' in marked and re.search(rb'(?<![^\xfe\xff]) *+"', marked)
        if is_complete and self._has_literal_quotes(bool(unmatched_quote), quoted_cells):
            marked, quoted_cells = _mark_separators(data, self.delimiter, has_quotes=False)
        elif is_complete and unmatched_quote:
            preceding_text = _insert_cells(marked[: unmatched_quote.start()], quoted_cells)
            line_count = preceding_text.count(_ROW_END) + preceding_text.count(b"\n")
            raise ValueError(
                f"{self.name}, line {self.first_line_number + line_count}: a quotation mark opens a cell, "
                "and none closes it; inside a quoted cell, double each quotation mark"
            )
        text = _wrap_bytes(_insert_cells(marked.removesuffix(_ROW_END), quoted_cells))
        rows = compute.split_pattern(compute.split_pattern(text, _ROW_END).flatten(), _CELL_END)
        return rows.cast(pa.list_(pa.large_string()))

    def _pad_rows(self, rows: Any, width: int, start_line_number: int) -> list[Any]:
        check_available_memory(8 * width * len(rows), f"the padded rows of {self.name}", "check its header")
        cells, offsets = rows.values, rows.offsets.to_numpy()
        lengths = np.diff(offsets)
        is_extra = np.arange(len(cells)) - np.repeat(offsets[:-1], lengths) >= width
        extra_cells = np.flatnonzero(is_extra)
        is_nonempty = compute.not_equal(compute.utf8_trim_whitespace(cells.take(extra_cells)), "")
        if (index := compute.index(is_nonempty, True).as_py()) >= 0:
            row = int(np.searchsorted(offsets, extra_cells[index], "right")) - 1
            line_number = self.first_line_number + row + _count_line_ends(cells[: offsets[row]])
            raise CellCountError(
                f"{self.name}, line {line_number} has {lengths[row]:,} cells, but the table that starts at "
                f"line {start_line_number} has {width:,} columns; correct one of those lines, or put "
                "quotation marks around a cell that contains the delimiter"
            )
        return [
            cells.take(pa.array(offsets[:-1] + column, mask=lengths <= column)).fill_null("")
            for column in range(width)
        ]


def _has_double_colons(sample: bytes) -> bool:
    """Return whether "::" is the delimiter, and not part of keys such as IPv6 addresses."""
    return b"::" in sample and bool(re.match(rb"\d+::\d+::", sample) or not re.search(b"[ \t,;|]", sample))


def _has_decimal_commas(sample: bytes) -> bool:
    """Return whether spaces are the delimiter, and every comma is within a number, as in "a b 0,5"."""
    lines = sample.decode().splitlines()
    words_with_commas = [word for line in lines for word in line.split() if "," in word]
    has_more_words = all(len(line.split()) > line.count(",") + 1 for line in lines if "," in line)
    has_only_pairs = all(re.fullmatch(r"(-?\d+,-?\d+( +|$)){2,}[\d.]*", line) for line in lines if line)
    return has_only_pairs or (has_more_words and all(map(is_number, words_with_commas)))


def _mark_separators(
    data: bytes | bytearray, delimiter: str, has_quotes: bool = True
) -> tuple[bytes, list[bytes]]:
    """Return `data` with markers for its separators and quoted cells, and the contents of those cells."""
    parts = [bytes(data)]
    if has_quotes and b'"' in data:
        separators = re.escape(b" \t" if delimiter == " " else delimiter.encode()) + rb"\r\n"
        padding = b"" if delimiter == " " else b" *+"
        pattern = rb'(?<![^%b])%b"((?:[^"]++|"")*+)"%b(?![^%b])' % (separators, padding, padding, separators)
        parts = re.split(pattern, parts[0])
    marked = _QUOTED_CELL.join(parts[::2]).replace(b"\r\n", b"\n")
    if delimiter == " ":
        marked = _ROW_END.join(map(_CELL_END.join, map(bytes.split, marked.splitlines())))
    else:
        marked = marked.translate(bytes.maketrans(b"\r\n" + delimiter.encode(), 2 * _ROW_END + _CELL_END))
    return marked, [cell.replace(b'""', b'"') for cell in parts[1::2]]


def _insert_cells(marked: bytes, quoted_cells: list[bytes]) -> bytes:
    parts = marked.split(_QUOTED_CELL)
    return b"".join([*itertools.chain.from_iterable(zip(parts[:-1], quoted_cells, strict=False)), parts[-1]])


def _wrap_bytes(data: bytes | bytearray) -> Any:
    """Return an Arrow array whose only value is `data`, without a copy."""
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(data)])


def _count_line_ends(cells: Any) -> int:
    return int(compute.sum(compute.count_substring_regex(cells, _LINE_END), min_count=0).as_py())
