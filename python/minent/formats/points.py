"""Reads points, with their labels and classes, from a table or a NumPy file."""

import io
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minent.formats.cells import TEXT_TABLE_EXTENSIONS, normalize_name
from minent.formats.csv_header import MIN_CERTAIN_WIDTH
from minent.formats.sniffing import reject_markdown
from minent.utils.files import PathLike, get_extension, open_input
from minent.utils.text_files import read_lines
lazy from minent.formats.columns import Column
lazy from minent.formats.table_read import CsvOptions, read_table
lazy from minent.formats.tables import Table

# In order of precedence.
_LABEL_NAMES = (
    "name", "word", "key", "item", "title", "token", "term", "text", "names", "words", "keys", "id", "index",
    "label", "labels",
)  # fmt: skip
_CLASS_NAMES = (
    "class", "category", "target", "cluster", "group", "classes", "kind", "species", "label", "labels",
)  # fmt: skip
_VECTOR_NAMES = ("embedding", "embeddings", "vector", "vectors", "features", "x", "data")
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid|idx)[\W_]?\d*|(row.?)?index|nr|row)|[Nn]o\.?|.*[a-z](Id|ID)\d*"
)
_SERIES_MEMBER = re.compile(r"(.*?)\d+\W*")
_FEATURES_REMEDY = "choose the features with --feature-columns"


@dataclass
class Points:
    values: Any  # a matrix, or keyed vectors
    labels: list[str] | None = None
    classes: list[str] | None = None


def read_array(path: PathLike) -> NDArray[Any]:
    with open_input(path) as stream:
        try:
            return np.lib.format.read_array(stream if stream.seekable() else io.BytesIO(stream.read()))
        except (ValueError, EOFError) as error:
            reason = str(error).partition("; expected b")[0]  # NumPy would quote the file's bytes
            raise ValueError(f"{path} is not a complete .npy file of numbers or strings: {reason}") from error


def read_values(path: PathLike, encoding: str) -> list[str]:
    """Return the values of a .npy file, or of a text file with one value per line."""
    if get_extension(path) == ".npy":
        return [
            value.decode(encoding) if isinstance(value, bytes) else str(value)
            for value in read_array(path).ravel().tolist()
        ]
    values = [line.strip() for line in read_lines(path, encoding) if line.strip()]
    reject_markdown(path, values[:1])
    return values


def read_annotations(path: PathLike, encoding: str) -> list[str] | dict[str, str]:
    """Return a value for each point or, from a table of two columns, the value for each label."""
    if get_extension(path) not in (*TEXT_TABLE_EXTENSIONS, ".parquet"):
        return read_values(path, encoding)
    known_names = (*_LABEL_NAMES, *_CLASS_NAMES)
    table = read_table(path, CsvOptions(encoding, known_names=known_names, fallback_delimiter="\t"))
    indices = table.list_data_columns()
    if len(indices) > 2:
        table.raise_role_error("has more than two columns", "keep a column of values, after one of labels")
    if len(indices) == 2 and indices[1] in table.match_columns(_LABEL_NAMES[:4]):
        indices = indices[::-1] if indices[0] in table.match_columns(_CLASS_NAMES) else indices
    table.log_roles(dict(zip(("values", "labels"), reversed(indices), strict=False)))
    columns = [column.to_strings() for column in table.load_columns(indices)]
    if len(columns) == 1:
        return columns[0]
    value_by_label: dict[str, str] = {}
    for label, value in zip(*columns, strict=True):
        if value_by_label.setdefault(label, value) != value:
            raise ValueError(f"{path} gives the label {label!r:.40} several values; keep one")
    return value_by_label


def read_points(
    path: PathLike,
    encoding: str = "utf-8",
    labels: str | None = None,
    classes: str | None = None,
    features: Sequence[str] = (),
    has_header: bool | None = None,
) -> Points:
    """Read a table of points. `labels`, `classes` and `features` select columns, or else their names do."""
    plain_features = [name for name in features if not re.search("[,:]", name)]
    selectors, known_names = (labels, classes, *plain_features), (*_LABEL_NAMES, *_CLASS_NAMES, "x", "y")
    options = CsvOptions(
        encoding, selectors, known_names, has_header, "give --header or --no-header", has_numeric_names=True
    )
    table = read_table(path, options)
    roles = {
        role: table.find_column(selector, f"--{role}")
        for role, selector in (("labels", labels), ("classes", classes))
        if selector is not None
    }
    feature_indices = [index for selector in features for index in _expand_selector(table, selector)]
    indices = table.list_nonempty_columns()
    if get_extension(path) == ".npz" and feature_indices:  # its other arrays may have other lengths
        indices = [*feature_indices, *roles.values()]
    columns = dict(zip(indices, table.load_columns(indices), strict=True))
    if empty_columns := {*feature_indices, *roles.values()} - set(columns):
        table.raise_role_error(f"has nothing in column {min(empty_columns) + 1}", "empty columns count too")
    table.reject_total_row(columns.values())

    given_indices = {*feature_indices, *roles.values()}
    available = {index: column for index, column in columns.items() if index not in given_indices}
    roles |= _find_annotation_columns(table, available, roles)
    feature_indices = feature_indices or _find_feature_columns(table, available, roles)
    strings = {role: columns[index].to_strings() for role, index in roles.items()}
    if "classes" not in roles and 1 < len(set(strings.get("labels", ()))) <= len(strings["labels"]) / 2:
        roles["classes"], strings["classes"] = roles["labels"], strings["labels"]
    table.log_roles({"features": feature_indices, **roles})
    parts = [
        c.parse_vectors() if c.has_vectors else c.parse_numbers()
        for c in map(columns.__getitem__, feature_indices)
    ]
    return Points(np.column_stack(parts), strings.get("labels"), strings.get("classes"))


def _expand_selector(table: Table, selector: str) -> list[int]:
    """Return the columns of a name, a number, a range "first:last", or a list of those with commas."""
    if table.match_columns([selector]):
        return [table.find_column(selector, "--feature-columns")]
    indices: list[int] = []
    for part in selector.split(","):
        ends = [table.find_column(end.strip(), "--feature-columns") for end in part.split(":", 1)]
        indices += range(min(ends), max(ends) + 1)
    return indices


def _find_annotation_columns(
    table: Table, columns: dict[int, Column], given: dict[str, int]
) -> dict[str, int]:
    """Return the columns of the labels and classes that `given` lacks."""

    def match_names(names: Sequence[str]) -> list[int]:
        return [index for name in names for index in table.match_columns([name]) if index in columns]

    class_columns = [] if "classes" in given else match_names(_CLASS_NAMES)
    roles = {}
    if "labels" not in given:
        text_columns = [i for i, c in columns.items() if not c.is_numeric and not c.has_vectors]
        index_columns = sorted(columns.keys() - table.list_data_columns())
        named = [i for i in (*match_names(_LABEL_NAMES), *index_columns) if i not in class_columns[:1]]
        unnamed = [index for index in text_columns if index not in class_columns[:1]]
        candidates = (
            [index for index in named if index in text_columns] or unnamed[: len(unnamed) == 1] or named
        )
        if not candidates and len(unnamed) > 1:
            table.raise_role_error("has several columns of text", "choose one with --labels")
        if candidates := candidates or match_names(["label", "labels"]):
            roles["labels"] = candidates[0]
    if class_columns:
        roles["classes"] = class_columns[0]
    return roles


def _find_feature_columns(table: Table, columns: dict[int, Column], roles: dict[str, int]) -> list[int]:
    """Return a column of vectors, or else a numbered series, or else every numeric column but identifiers."""
    if vector_columns := [index for index, column in columns.items() if column.has_vectors]:
        named = [index for index in table.match_columns(_VECTOR_NAMES) if index in vector_columns]
        if len(vector_columns) > 1 and len(named) != 1:
            table.raise_role_error("has several columns of vectors", _FEATURES_REMEDY)
        return named or vector_columns
    excluded = {*roles.values(), *table.match_columns((*_LABEL_NAMES, *_CLASS_NAMES))}
    candidates = [
        index
        for index in table.list_data_columns()
        if index in columns and index not in excluded and not _IDENTIFIER.fullmatch(table.names[index])
    ]
    numeric_columns = {index for index in candidates if columns[index].is_numeric}
    members_by_stem = defaultdict(list)
    for index in candidates:
        if match := _SERIES_MEMBER.fullmatch(table.names[index]):
            members_by_stem[re.sub(r"\d", "", normalize_name(match[1]))].append(index)
    series = [m for m in members_by_stem.values() if len(m) > 1 and not numeric_columns.isdisjoint(m)]
    if len(series) > 1:
        table.raise_role_error("has several numbered series of columns", _FEATURES_REMEDY)
    other_count = len(numeric_columns.difference(*series))
    if series and other_count > (len(series[0]) if len(series[0]) >= MIN_CERTAIN_WIDTH else 2):
        table.raise_role_error("has a numbered series of columns, and many others", _FEATURES_REMEDY)
    if not numeric_columns:
        table.raise_role_error("has no column of numbers", _FEATURES_REMEDY)
    return series[0] if series else sorted(numeric_columns)
