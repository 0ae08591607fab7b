"""Converts a `VectorTable` to and from minent's own format and word2vec's."""

import json
import warnings
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minent.formats import word_lists
from minent.formats.state import State, get_key_arrays
from minent.formats.word2vec_read import read_vectors
from minent.formats.word2vec_write import check_first_rows, format_labels, write_vectors
from minent.utils.files import PathLike, open_output
from minent.vectors.metrics import get_metric
from minent.vectors.table import VectorTable


def get_table_state(table: VectorTable, for_file: bool) -> State:
    """Return the state, which shares the table's arrays.

    A file also gets the keys' sorted order, and holds the attributes that are not numeric as JSON.
    """
    arrays: dict[str, NDArray[Any]] = {"vectors": table.matrix, **get_key_arrays("keys", table.keys)}
    if for_file:
        arrays["keys.order"] = table.keys.get_sorted_order()
    for name, values in table.attributes.columns.items():
        if for_file and values.dtype.kind not in "biuf":
            arrays[f"json_attribute.{name}"] = _encode_json_column(name, values)
        else:
            arrays[f"attribute.{name}"] = values
    return State("KeyedVectors", arrays, {"metric": table.metric.name, "untrained": table.untrained_message})


def restore_table(state: State) -> VectorTable:
    keys = state.get_keys("keys", order="keys.order" if "keys.order" in state.arrays else None)
    columns = state.extract_part("attribute.").arrays
    for name, data in state.extract_part("json_attribute.").arrays.items():
        columns[name] = np.array(json.loads(data.tobytes()), object)
    for name, values in columns.items():
        state.check_invariant(values.shape == (len(keys),), f"the attribute {name!r} has the wrong size")
    matrix = np.asarray(state.get_array("vectors", np.float32, len(keys), None), order="C")
    metric = get_metric(state.fields.get("metric", "cosine"))
    return VectorTable(keys, matrix, columns, metric, state.fields.get("untrained"))


def _encode_json_column(name: str, column: NDArray[Any]) -> NDArray[np.uint8]:
    values = [value.item() if isinstance(value, np.generic) else value for value in column.tolist()]
    for value in values:
        if not isinstance(value, str | int | float | None):
            raise TypeError(
                f"the attribute {name!r} holds {value!r:.40}; only strings and numbers can be saved"
            )
    return np.frombuffer(json.dumps(values).encode(), np.uint8)


def read_word2vec_files(
    path: PathLike,
    vocabulary_path: PathLike | None,
    *,
    binary: bool | None,
    no_header: bool,
    limit: int | None,
    encoding: str,
    unicode_errors: str,
) -> VectorTable:
    keys, matrix = read_vectors(path, binary, no_header, limit, encoding, unicode_errors)
    if vocabulary_path is None:
        return VectorTable(keys, matrix)
    count_by_word = word_lists.read_counts(vocabulary_path, encoding, unicode_errors)
    counts = np.array([count_by_word.get(str(key), 0) for key in keys.as_list], np.int64)
    return VectorTable(keys, matrix, {"count": counts})


def write_word2vec_files(
    table: VectorTable,
    path: PathLike,
    vocabulary_path: PathLike | None,
    *,
    binary: bool,
    header_row_count: int | None,
    prefix: str,
    append: bool,
    sort_attribute: str,
) -> None:
    is_glove_format = not binary and header_row_count is None and not append
    labels = format_labels(table.keys, prefix, is_glove_format)
    sort_values = table.attributes.columns.get(sort_attribute)
    if sort_values is not None:  # descending and stable, without negating values that may not be numbers
        order = len(table) - 1 - np.argsort(sort_values[::-1], kind="stable")[::-1]
    elif vocabulary_path is None:
        order = np.arange(len(table))
    else:
        raise ValueError(
            f"fvocab needs the attribute {sort_attribute!r}, which these keys lack; see set_vecattr"
        )
    if is_glove_format and len(table):
        check_first_rows(labels.take(order[:2]), table.matrix[order[:2]])
    if not table.metric.is_cosine:
        warnings.warn(
            f"word2vec's formats do not record metric={table.metric.name!r}, so {path} will be queried by "
            f"cosine; set wv.metric = {table.metric.name!r} after loading it, or use save",
            stacklevel=3,
        )
    if table.untrained_message:
        warnings.warn(f"{path} gets untrained vectors: {table.untrained_message}", stacklevel=3)
    with ExitStack() as files:
        if sort_values is not None and vocabulary_path is not None:
            vocabulary_file = files.enter_context(open_output(vocabulary_path, append))
            word_lists.write_key_numbers(vocabulary_file, labels.get_keys(order), sort_values[order])
        vector_file = files.enter_context(open_output(path, append))
        write_vectors(vector_file, labels, table.matrix, order, binary, header_row_count)
