"""Reads the tables whose columns have types: frames, Parquet, JSON Lines and NumPy's .npz."""

import io
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
lazy from pyarrow import dataset, fs, parquet

from minent.formats.columns import TableOrigin
from minent.formats.json_lines import iterate_records, list_column_names
from minent.formats.tables import Table, are_default_names
from minent.utils.containers import collect_if_lazy, is_pandas
from minent.utils.files import PathLike, expand_path, open_input

_STREAMED_ROWS = 1000
_PARTITION_VALUE = re.compile(r"([^/=]+)=([^/]*)/")
_CANONICAL_INTEGER = re.compile("0|-?[1-9][0-9]{0,17}|__HIVE_DEFAULT_PARTITION__")


def _simplify_array(array: Any) -> Any:
    """Return the array in the form of `Column.values`. `string` holds 2 GB; `string_view` lacks kernels."""
    text_types = (pa.string(), pa.string_view())
    if array.type in text_types:
        array = array.cast(pa.large_string())
    elif pa.types.is_dictionary(array.type) and array.type.value_type in text_types:
        array = array.cast(pa.dictionary(array.type.index_type, pa.large_string(), array.type.ordered))
    is_chunked = isinstance(array, pa.ChunkedArray) and array.type != pa.large_string()
    return array.combine_chunks() if is_chunked else array


def _create_typed_table(
    name: str, labels: Sequence[Any], load: Callable[[Sequence[int]], Iterable[Any]]
) -> Table:
    names = list(map(str, labels))
    return Table(
        TableOrigin(name),
        names,
        not are_default_names(names),
        lambda indices: list(map(_simplify_array, load(indices))),
    )


def read_frame(frame: Any) -> Table:
    frame = collect_if_lazy(frame)
    if is_pandas(frame) and frame.ndim == 2:
        levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
        columns = [*frame.items(), *((name, frame.index.get_level_values(name)) for name in levels)]
    elif isinstance(frame, Mapping):
        columns = list(frame.items())
        if len({len(values) for _, values in columns}) > 1:
            raise ValueError("the columns of the table differ in length")
    elif hasattr(frame, "__arrow_c_stream__") and not hasattr(frame, "dtype"):
        try:
            table = pa.table(frame)
        except pa.ArrowException as error:
            raise TypeError(
                f"the table has a column that Arrow lacks a type for; cast or drop it ({error})"
            ) from error
        return _create_typed_table("the table", table.column_names, lambda i: table.select(i).columns)
    else:
        raise TypeError(
            f"a table must be a path, or a pandas, polars or Arrow table, not {type(frame).__name__}"
        )
    labels = [label for label, _ in columns]
    return _create_typed_table(
        "the table", labels, lambda indices: (_convert_column(*columns[i]) for i in indices)
    )


def _convert_column(label: Any, values: Any) -> Any:
    if isinstance(getattr(values, "dtype", None), np.dtypes.StringDType):
        values = values.tolist()
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError) as error:
        raise TypeError(
            f"column {label!r} mixes types, or has one that Arrow lacks; convert it to strings ({error})"
        ) from error


@contextmanager
def _report_parquet_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, pa.ArrowTypeError, OSError) as error:
        reason = "".join(filter(str.isprintable, str(error).partition("\n")[0]))
        raise ValueError(f"{path} is not a complete Parquet table: {reason}") from error


def read_parquet(path: PathLike) -> Table:
    local_path = os.path.abspath(expand_path(path))
    os.stat(local_path)  # pyarrow's error for a missing file has no errno
    options = {"format": "parquet", "filesystem": fs.LocalFileSystem()}
    with _report_parquet_errors(path):
        parts = dataset.dataset(local_path, **options)
        # pandas gives a part with a null another type, and pyarrow would use only the first schema.
        schemas = [part.physical_schema for part in parts.get_fragments()] or [pa.schema([])]
        schema = pa.unify_schemas(schemas, promote_options="permissive")
        paths = sorted(parts.files, key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(20), name))
        partition_schema = _find_partition_fields([name[len(local_path) :] for name in paths], schema.names)
        parts = dataset.dataset(
            paths,
            pa.schema([*schema, *partition_schema]),
            partitioning=dataset.partitioning(partition_schema, flavor="hive"),
            partition_base_dir=local_path,
            **options,
        )
    names = parts.schema.names

    def load_arrays(indices: Sequence[int]) -> Any:
        with _report_parquet_errors(path):
            return parts.to_table([names[index] for index in indices]).columns

    def stream_arrays(index: int) -> Iterator[Any]:
        # The scanner of a whole dataset would read far ahead of its consumer.
        with _report_parquet_errors(path):
            for part_path in paths:
                with parquet.ParquetFile(part_path, buffer_size=1 << 20, pre_buffer=False) as file:
                    for batch in file.iter_batches(_STREAMED_ROWS, columns=[names[index]], use_threads=False):
                        yield batch.column(0) if batch.num_columns else pa.nulls(batch.num_rows)

    return replace(_create_typed_table(os.fspath(path), names, load_arrays), stream_arrays=stream_arrays)


def _find_partition_fields(paths: list[str], stored_names: list[str]) -> Any:
    """Return the schema of the "name=value" directories. pyarrow's own inference would turn 007 into 7."""
    is_integer_by_name: dict[str, bool] = {}
    for name, value in _PARTITION_VALUE.findall("".join(paths)):
        if name not in stored_names:
            is_integer = bool(_CANONICAL_INTEGER.fullmatch(value))
            is_integer_by_name[name] = is_integer_by_name.get(name, True) and is_integer
    return pa.schema({name: pa.int64() if flag else pa.string() for name, flag in is_integer_by_name.items()})


def read_json_lines(path: PathLike, encoding: str, errors: str) -> Table:
    """Each key of the objects is a column. An object without that key has a null there."""
    record_by_line = dict(iterate_records(path, encoding, errors))
    line_numbers, records = list(record_by_line), record_by_line.values()
    names = list_column_names(path, records)

    def load_arrays(indices: Sequence[int]) -> Iterable[Any]:
        return (_convert_column(names[i], [record.get(names[i]) for record in records]) for i in indices)

    origin = TableOrigin(os.fspath(path), lambda row: f"line {line_numbers[row]}")
    return replace(_create_typed_table(origin.name, names, load_arrays), origin=origin)


def read_npz(path: PathLike) -> Table:
    """Each array of the file is a column, and a matrix is a column of vectors."""
    with open_input(path) as stream:
        try:
            with np.lib.npyio.NpzFile(stream if stream.seekable() else io.BytesIO(stream.read())) as archive:
                arrays = dict(archive)
        except (ValueError, EOFError, zipfile.BadZipFile) as error:
            raise ValueError(f"{path} is not a complete .npz file of numbers or strings: {error}") from error
    if {"format", "shape", "data"} <= set(arrays):
        raise ValueError(f"{path} is a sparse matrix; reduce it with TruncatedSVD, and save that")
    arrays = {name: array for name, array in arrays.items() if np.ndim(array) and np.size(array)}
    names = list(arrays)

    def load_arrays(indices: Sequence[int]) -> Iterable[Any]:
        selected = {names[index]: arrays[names[index]] for index in indices}
        if len(set(map(len, selected.values()))) > 1:
            lengths = {name: len(array) for name, array in selected.items()}
            raise ValueError(f"the arrays of {path} differ in length: {lengths}")
        for array in selected.values():
            if array.dtype.kind not in "biufSU":
                raise TypeError(f"{path} has an array of {array.dtype}; it must hold real numbers or strings")
            dtype = str if array.dtype.kind == "S" else array.dtype.newbyteorder("=")
            values = pa.array(array.astype(dtype, copy=False).ravel())
            yield values if array.ndim == 1 else pa.FixedSizeListArray.from_arrays(values, array[0].size)

    return _create_typed_table(os.fspath(path), names, load_arrays)
