"""The spelling of a table's cells and column names."""

import re
from collections.abc import Iterable

TEXT_TABLE_EXTENSIONS = (".csv", ".tsv")
JSON_LINES_EXTENSIONS = (".jsonl", ".ndjson", ".json")
SAMPLE_ROW_COUNT = 200  # the rows from which a dialect or a column's type is detected
# These denote a missing value among numbers or dates. Among other text, they are text.
NULL_TOKENS = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>", "\\N")
NUMBER_PATTERN = "[-+\N{MINUS SIGN}]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]+)?"
# The headers of the tables that minent writes. Only in those does an apostrophe escape a formula.
OWN_HEADER_PATTERN = "item(,x,y(,z)?)?,row|label,x,y,(class|cluster)|key,neighbor,rank,similarity"
# The start of a spreadsheet formula, after any apostrophes that escape it.
FORMULA_PATTERN = r"'*[\t-\r \xa0]*[=+\-@]"

_NUMBER = re.compile(NUMBER_PATTERN)
_FORMATTED_NUMBER = re.compile(r"[-+($€£¥ ]*\d[\d.,'\s]*[-%)$€£¥ ]*|-?\d+([.,]\d+ ?| )[a-zµ°℃]{1,3}")
_FORMULA = re.compile(FORMULA_PATTERN)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def are_mostly_numbers(cells: Iterable[str]) -> bool:
    """Return whether most cells are numbers, so that a stray word, "5%" or "5 cm" among them is an error."""
    flags = [
        is_number(cell) or bool(_FORMATTED_NUMBER.fullmatch(cell))
        for cell in cells
        if cell not in NULL_TOKENS
    ]
    return 2 * sum(flags) > len(flags)


def normalize_name(name: str) -> str:
    """Return a column's name without case, spaces, hyphens, underscores and a leading comment sign."""
    return re.sub(r"[\s_-]+|^#(?=.)", "", name).casefold()


def escape_formula(text: str) -> str:
    """Return `text` with an apostrophe before it, if a spreadsheet would evaluate it."""
    return f"'{text}" if _FORMULA.match(text) and not is_number(text) else text
