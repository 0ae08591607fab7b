"""Prints aligned tables to the terminal."""

import unicodedata
from collections.abc import Iterable, Sequence


def _escape_cell(cell: object) -> str:
    """Escape control characters, which a terminal would interpret, and surrogates."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in str(cell))


def _measure_width(text: str) -> int:
    """Return the terminal columns of `text`: 2 for a wide character, 0 for a combining one, otherwise 1."""
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c) for c in text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print `header` and `rows`, with the first column left-aligned and the others right-aligned."""
    lines = [list(header), *([_escape_cell(cell) for cell in row] for row in rows)]
    widths = [max(map(_measure_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        paddings = [" " * (width - _measure_width(cell)) for cell, width in zip(line, widths, strict=True)]
        right_aligned = [padding + cell for padding, cell in zip(paddings[1:], line[1:], strict=True)]
        print(line[0] + paddings[0], *right_aligned, sep="  ")
    print(end="", flush=True)
