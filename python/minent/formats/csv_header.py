"""Finds the row at which a CSV table starts, and whether that row is a header, data, or ambiguous."""

import itertools
import re
from collections import Counter
from collections.abc import Collection

from minent.formats.cells import NULL_TOKENS, are_mostly_numbers, is_number, normalize_name

type Row = list[str]

_MAX_PREAMBLE_ROWS = 30
MIN_CERTAIN_WIDTH = 8  # this many increasing numbers, or numbered columns, are not a coincidence
_YEAR = re.compile(r"(1[89]|2[01])\d\d")
# A number, a date, a time or a vector, in any spelling.
_DIGITS_WITHOUT_WORDS = re.compile(r"\W*\d(?:[\W\d]|[eET](?=[-+\d]))*+Z?")


def find_header(
    rows: list[Row], required: Collection[str], known: Collection[str], has_numeric_names: bool
) -> tuple[int, bool | None]:
    """Return the index of the first of the nonblank `rows` after any titles, and whether it is a header.

    None means that it may be either.

    Args:
        rows: The first rows of the file.
        required: The column names that the user gave.
        known: The names that columns of such tables usually have.
        has_numeric_names: Whether such columns may be named by increasing numbers, such as years.
    """
    required_names = set(map(normalize_name, required))
    for index, row in enumerate(rows if required else ()):
        if required_names <= set(map(normalize_name, row)):
            return index, True
    names = required_names | set(map(normalize_name, known))
    candidates = [
        index for index in range(min(len(rows) - 1, _MAX_PREAMBLE_ROWS)) if _follows_preamble(rows, index)
    ]
    start = _skip_preamble(rows, find_modal_cell_count(rows))
    for index in (*candidates, start):
        if _has_known_names(rows[index], names, min(2, _count_nonempty_cells(rows[start]))):
            return index, True
    if start and len(rows[start - 1]) == 2 and [row[0] for row in rows[start - 1 : start + 1]] == ["", "0"]:
        return start - 1, True  # one name beside pandas' index is not a title
    for index in (start, *(index for index in candidates if index > start)):
        if _has_text_over_numeric_columns(rows[index], rows[index + 1 :]):
            return index, True
    # Without a header below it, an irregular row may be damaged data, which must cause an error.
    start = next((index for index in range(start) if not _is_title(rows[index], rows[start])), start)
    first_row, body = rows[start], rows[start + 1 : start + 20]
    if _has_default_names(first_row):
        return start, _classify_default_names(first_row, body)
    return start, has_numeric_names and _classify_increasing_numbers(first_row, body, names)


def find_modal_cell_count(rows: list[Row]) -> int:
    """Return the most frequent cell count. Later rows win a tie, since titles come first."""
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def has_row_names(header: Row, body: list[Row], is_quoted: bool) -> bool:
    """Return whether `header` lacks a cell because, as in R, the first column has row names."""
    if not body or any(len(row) != len(header) + 1 for row in body) or not any(row[-1] for row in body):
        return False
    first_cells = [row[0] for row in body]
    is_matrix = not are_mostly_numbers(first_cells) and all(map(is_number, body[0][1:]))
    return len(set(first_cells)) == len(body) and (is_quoted or (is_matrix and len(header) > 2))


def _count_nonempty_cells(row: Row) -> int:
    return sum(map(bool, row))


def _skip_preamble(rows: list[Row], width: int) -> int:
    """Return the index of the first row that is shaped like the table."""
    min_nonempty_count = min(2, find_modal_cell_count([list(filter(None, row)) for row in rows]))
    is_text = [not any(map(is_number, row)) for row in rows] + [False]
    for index, row in enumerate(rows):
        precedes_text = is_text[index + 1]
        has_width = len(row) == width or (len(row) < width and not precedes_text)
        is_sparse = 2 * _count_nonempty_cells(row) <= width and precedes_text
        is_preamble = (is_text[index] or precedes_text) and (not has_width or is_sparse)
        if _count_nonempty_cells(row) >= min_nonempty_count and not is_preamble:
            return index
    return 0


def _follows_preamble(rows: list[Row], index: int) -> bool:
    """Return whether every row above `index` has words and numbers in other cells than the next row."""
    data_types = _get_cell_types(rows[index + 1])
    return all(_get_cell_types(row) != data_types for row in rows[:index])


def _get_cell_types(row: Row) -> list[tuple[bool, bool]]:
    return [(bool(cell), is_number(cell)) for cell in row[:20]]


def _has_known_names(row: Row, names: set[str], min_count: int) -> bool:
    return sum(normalize_name(cell) in names for cell in row if cell) >= min_count


def _has_text_over_numeric_columns(row: Row, body: list[Row]) -> bool:
    columns = list(itertools.zip_longest(*body[:20], fillvalue=""))
    if len(columns) == len(row) + 1 and any(columns[-1]):
        columns = columns[1:]  # row names
    if not row[0] and columns and all(columns[0]):  # the index of pandas or R has no name
        has_default_names = row[1:] == list(map(str, range(len(row) - 1)))
        if has_default_names or (all(map(str.isdecimal, columns[0])) and not any(map(is_number, row))):
            return True
    if _has_default_names(row):
        return bool(body) and not any(cell.lstrip("-").isdecimal() for column in columns for cell in column)
    if len(row) == 1:
        return False  # an id such as POST may precede numeric ones
    numeric_cells = [
        (cell, column) for cell, column in zip(row, columns, strict=False) if _has_digits(column)
    ]
    # A name may start with a digit, as 6h does, but only several of those are unlike a mistyped number.
    digit_prefixed = [(cell, column) for cell, column in numeric_cells if re.match(r"\W*\d", cell)]
    if digit_prefixed and (
        len(digit_prefixed) < 2
        or any(is_number(c) or not all(map(is_number, column)) for c, column in digit_prefixed)
    ):
        return False
    return any(cell not in NULL_TOKENS for cell, _ in numeric_cells)


def _has_digits(column: tuple[str, ...]) -> bool:
    cells = [cell for cell in column if cell not in NULL_TOKENS]
    return 2 * sum(bool(_DIGITS_WITHOUT_WORDS.fullmatch(cell)) for cell in cells) > len(cells)


def _is_title(row: Row, first_data_row: Row) -> bool:
    if _count_nonempty_cells(row) > 1:  # a sentence that the delimiter has split, above numeric ids
        return is_number(first_data_row[0]) and not is_number(row[0]) and len(row) > len(first_data_row)
    words = re.split(r"[\s,;|]+", "".join(row))
    has_other_delimiter = len(words) == len(first_data_row) and all(
        is_number(word) == is_number(cell) for word, cell in zip(words, first_data_row, strict=True)
    )
    return not all(map(is_number, words)) and not (has_other_delimiter and any(map(is_number, words)))


def _has_default_names(row: Row) -> bool:
    """Return whether `row` is 0, 1, 2 and so on, as pandas names columns by default."""
    return len(row) > 1 and row == list(map(str, range(len(row))))


def _classify_default_names(row: Row, body: list[Row]) -> bool | None:
    """Return whether the row 0, 1, ... above integers is a header, or data that the next rows continue."""
    if not body:
        return False
    if len(row) == 2:  # a sorted list of edges, or a path
        is_continued = "0" in body[0] or all(r[0] == str(number) for number, r in enumerate(body[:2], 1))
        return False if is_continued and row not in body else None
    if all(map(_is_increasing, body)) and not _has_default_names(body[0]):
        return None if len(row) == 3 and body[0][0] != "3" else False  # else as from numpy.arange
    return True if len(row) >= MIN_CERTAIN_WIDTH else None


def _classify_increasing_numbers(row: Row, body: list[Row], names: set[str]) -> bool | None:
    """Return whether `row` names numeric columns by year, wavelength or the like."""
    columns = enumerate(itertools.zip_longest(*body, fillvalue=""))
    indices = [index for index, column in columns if index < len(row) and are_mostly_numbers(column)]
    numbers = [row[index] for index in indices if is_number(row[index])]
    if not _is_increasing(numbers):
        return False
    points = [[cells[index] for index in indices if index < len(cells)] for cells in body]
    if len(numbers) > 2 and all(map(_is_increasing, points)) and all(map(str.isdecimal, points[0])):
        return False
    has_name = any(normalize_name(cell) in names for cell in row) or (not row[0] and bool(body[0][0]))
    if has_name and all(map(str.isdecimal, numbers)):
        return True
    if all(map(_YEAR.fullmatch, numbers)):
        return None if any(map(_YEAR.fullmatch, itertools.chain(*points))) else True
    if _has_default_names(numbers):
        return _has_text_over_numeric_columns(numbers, points) or _classify_default_names(numbers, points)
    is_wide = len(numbers) >= MIN_CERTAIN_WIDTH and not _is_increasing(points[0])
    return None if is_wide or (has_name and len(numbers) > 2) else False


def _is_increasing(cells: Row) -> bool:
    numbers = [float(cell) for cell in cells if re.fullmatch(r"-?\d+(\.\d+)?", cell)]
    return len(cells) == len(numbers) > 1 and all(a < b for a, b in itertools.pairwise(numbers))
