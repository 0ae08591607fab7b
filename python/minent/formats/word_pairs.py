"""Reads pairs of words with similarity scores."""

import re

from minent.formats.cells import normalize_name
from minent.formats.table_read import CsvOptions, read_table
from minent.formats.tables import Table
from minent.utils.files import PathLike

_SCORE_NAMES = (
    "score", "similarity", "sim", "mean", "human (mean)", "average", "avg", "SimLex999", "relatedness",
    "gold", "rating", "mean score", "mean rating",
)  # fmt: skip
_WORD_NAMES = ("word1", "word2", "w1", "w2", "a", "b", "first", "second", "source", "target")
_REMEDY = "name three of them word1, word2 and score"


def read_pairs(path: PathLike, delimiter: str | None, encoding: str) -> list[tuple[str, str, float]]:
    """Return (word, word, score) for each row."""
    if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii()):
        raise ValueError(f"delimiter={delimiter!r} must be one ASCII character")
    known_names = ("word1", "word2", *_SCORE_NAMES)
    table = read_table(
        path, CsvOptions(encoding, known_names=known_names, delimiter=delimiter, has_comments=True)
    )
    indices = _find_pair_columns(table)
    table.log_roles({"words": indices[:2], "score": indices[2]})
    *word_columns, score_column = table.load_columns(indices)
    first_words, second_words = words = [column.to_strings() for column in word_columns]
    for column, cells in zip(word_columns, words, strict=True):
        if "" in cells:
            column.raise_cell_error(cells.index(""), "is a missing word")
    return list(zip(first_words, second_words, score_column.parse_numbers().tolist(), strict=True))


def _find_pair_columns(table: Table) -> list[int]:
    columns = table.list_data_columns()
    if not table.has_header:
        if len(columns) != 3:
            table.raise_role_error("should have two words and a score on each line", _REMEDY)
        return columns
    score = table.find_named_column(_SCORE_NAMES, _REMEDY)
    others = [index for index in columns if index != score]
    words = table.match_columns(_WORD_NAMES[:2]) or _find_numbered_pair(table, others)
    words = words or (others if score is not None else table.match_columns(_WORD_NAMES))
    remaining = [index for index in others if index not in words] if score is None else [score]
    if len(words) != 2 or len(remaining) != 1:
        table.raise_role_error(
            "starts with a pair that has no valid score, or a header that does not identify the columns",
            _REMEDY,
        )
    return [*words, *remaining]


def _find_numbered_pair(table: Table, columns: list[int]) -> list[int]:
    """Return the first two columns with names such as "term 1" and "term 2", or "word a" and "word b"."""
    index_by_name = {normalize_name(table.names[index]): index for index in columns}
    for name, index in index_by_name.items():
        paired_name = re.sub("a$", "b", re.sub("1$", "2", name))
        if paired_name != name and paired_name in index_by_name:
            return [index, index_by_name[paired_name]]
    return []
