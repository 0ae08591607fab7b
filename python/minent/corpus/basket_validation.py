"""Refuses a file that would be misread as a basket on each line. It inspects only the first rows."""

import itertools
import re
from collections.abc import Sequence

from minent.corpus.events import EVENT_COLUMN_NAMES
from minent.formats.cells import normalize_name

type Rows = list[list[str]]

_MIN_LOG_ROW_COUNT = 20
_MIN_TITLED_ROW_COUNT = 5
_FLAGS = frozenset(("0", "1", "0.0", "1.0", "true", "false"))
_RATINGS = frozenset(map(str, range(11)))
_NUMBERED_NAME = re.compile(r"(?i)(?:v|x|item|product|column)?[\s_.]?(\d+)")
_TIMESTAMP_OR_RATING = re.compile(r"(?:\d{9,10}|1\d{12})(?:\.\d+)?|\d{1,4}([-/.])\d\d?\1\d{1,4}.*|\d[.,]\d")
_ALTERNATIVE = (
    "If each line is a basket, use Corpus.from_file(path, text_column=False), with tokenizer= unless spaces "
    "split it"
)


def reject_other_layouts(name: str, sample: Rows, has_table_extension: bool) -> None:
    """Raise if the rows of `sample` look like a matrix or an event table, or start with column names."""
    rows = [cells for row in sample if (cells := list(filter(None, row)))]
    if len(rows) < 2:
        return
    if _is_count_matrix(rows):
        problem = "looks like a matrix of counts or flags; give it as scipy.sparse.csr_array(matrix)"
    elif _is_event_log(rows, has_table_extension):
        problem = (
            f"looks like an event table, with rows such as {rows[0]!r:.100}; name its columns with group= "
            "and item= (--group and --item), as in Corpus.from_frame"
        )
    elif _has_numbered_header(rows, is_padded=any(row[-1] in ("", "NA") for row in sample if any(row))):
        problem = (
            f"starts with {rows[0]!r:.60}, which may be column names; delete that line, and write missing "
            "items as empty cells"
        )
    elif _has_title(rows, sample):
        problem = f"starts with {' '.join(rows[0])!r:.60}, which may be a title or a header; delete that line"
    else:
        return
    raise ValueError(f"{name} {problem}. {_ALTERNATIVE}")


def _is_count_matrix(rows: Rows) -> bool:
    cells = [cell.casefold() for row in rows[1:] for cell in row[1:]]  # without any row and column names
    are_counts = _FLAGS.issuperset(cells) or 2 * cells.count("0") > len(cells)
    return are_counts and len(set(map(len, rows[1:]))) == 1 and len(rows[1]) > 2


def _has_numbered_header(rows: Rows, is_padded: bool) -> bool:
    """Return whether the first row is like "V1,V2,V3" or "0,1,2", and unlike a basket."""
    header, body = rows[0], rows[1:]
    numbers = [match and match[1] for match in map(_NUMBERED_NAME.fullmatch, header)]
    is_series = any(numbers == list(map(str, range(first, first + len(header)))) for first in (0, 1))
    has_unique_names = not header[0].isdecimal() and set(header).isdisjoint(itertools.chain(*body))
    is_widest = len(header) == max(map(len, rows)) > 1
    return is_series and is_widest and (is_padded or (has_unique_names and len(body) >= 5))


def _has_title(rows: Rows, sample: Rows) -> bool:
    """Return whether the first row has only cells of its own, above the only blank line or above numbers."""
    first_row, cells = rows[0], set(itertools.chain(*rows[1:]))
    if len(rows) < _MIN_TITLED_ROW_COUNT or not cells.isdisjoint(first_row):
        return False
    blocks = [list(block) for is_filled, block in itertools.groupby(sample, any) if is_filled]
    is_set_apart = len(blocks) == 2 and len(blocks[0]) <= 3 <= len(blocks[1])
    word_count = sum(map(str.isalpha, " ".join(first_row).split()))
    has_codes = all(re.search(r"\d", cell) for cell in itertools.chain(*rows[1:_MIN_TITLED_ROW_COUNT]))
    return is_set_apart or (word_count > 1 and has_codes)


def _is_event_log(rows: Rows, has_table_extension: bool) -> bool:
    """Return whether the rows have one length, and their columns differ in kind, unlike those of baskets."""
    width = len(rows[-1])
    full_rows = [row for row in rows if len(row) == width]
    if width < 2 or len(full_rows) < 2 or len(full_rows) + 3 < 0.8 * len(rows):  # 3 allows for titles
        return False
    if sum(normalize_name(cell) in EVENT_COLUMN_NAMES for cell in full_rows[0]) >= 2:
        return True
    if len(full_rows) <= len(rows) / 2:
        return False
    columns = list(zip(*full_rows[1:], strict=True))
    measurement_count = sum(all(map(_TIMESTAMP_OR_RATING.fullmatch, column)) for column in columns)
    if width > 2 and 0 < measurement_count < width:
        return True
    if not has_table_extension and len(full_rows) < _MIN_LOG_ROW_COUNT:
        return False
    return any(_is_group_column(columns, index, has_table_extension) for index in range(min(width, 5)))


def _is_group_column(columns: Sequence[tuple[str, ...]], index: int, has_table_extension: bool) -> bool:
    """Return whether the values of a column repeat, in rows that differ, and are unlike the others."""
    values, row_count = set(columns[index]), len(columns[index])
    other_values = {cell for other, column in enumerate(columns) if other != index for cell in column}
    has_distinct_rows = len(set(zip(*columns, strict=True))) > len(values)
    if not has_distinct_rows or (not has_table_extension and not 2 < len(values) <= row_count / 2):
        return False
    is_rating = index > 1 and values <= _RATINGS and len(other_values) > 2 * len(values)
    return values.isdisjoint(other_values) or (is_rating and row_count >= _MIN_LOG_ROW_COUNT)
