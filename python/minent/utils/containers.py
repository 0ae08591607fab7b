"""Converts users' containers by their type. Values, masks and indexes are used or refused, never dropped."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


def is_sparse(data: object) -> bool:
    return hasattr(data, "tocoo")


def is_frame(data: object) -> bool:
    """Return whether `data` is a pandas, polars or Arrow table. A lazy frame warns if asked for `columns`."""
    return hasattr(data, "collect_schema") or hasattr(data, "columns")


def is_pandas(data: object) -> bool:
    return hasattr(data, "iloc")


def is_arrow(data: object) -> bool:
    return hasattr(data, "to_pylist")


def collect_if_lazy(data: Any) -> Any:
    """Run a lazy frame's query. Do so once, since each run may order the rows differently."""
    return data.collect() if hasattr(data, "collect_schema") and hasattr(data, "collect") else data


def sort_if_set(values: Any) -> Any:
    """Return a set as a sorted list, since its own order depends on PYTHONHASHSEED, and others unchanged."""
    if not isinstance(values, set | frozenset):
        return values
    return sorted(values, key=_get_sort_key)


def _get_sort_key(value: Any) -> tuple[int, Any]:
    if isinstance(value, tuple | frozenset):
        return 2, list(map(_get_sort_key, sort_if_set(value)))
    return (0, int(value)) if isinstance(value, int | np.integer) else (1, str(value))


def as_python_values(values: Any) -> Iterable[Any]:
    """Return an iterable in a fixed order. An Arrow column's own iterator would yield Arrow scalars."""
    if is_arrow(values):
        blocks = (values[start : start + 10_000] for start in range(0, len(values), 10_000))
        return (value for block in blocks for value in block.to_pylist())
    return sort_if_set(values)  # type: ignore[no-any-return]


def reject_masked_values(name: str, values: Any, remedy: str = "fill them with .filled(value)") -> None:
    """Raise if `values` is a masked array with masked entries, or a list of such rows."""
    is_list_of_arrays = isinstance(values, list | tuple) and values and isinstance(values[0], np.ndarray)
    for array in values if is_list_of_arrays else [values]:
        if isinstance(array, np.ndarray) and np.any(getattr(array, "mask", False)):
            raise ValueError(f"{name} has masked values; {remedy}, or remove their rows")


def stack_rows(name: str, values: Any) -> Any:
    """Return a column of vectors as a matrix, and any other array, frame or sparse matrix unchanged."""
    reject_masked_values(name, values)
    if isinstance(values, Mapping | set | frozenset) and not is_sparse(values):
        raise TypeError(f"{name} is a {type(values).__name__}; give an array, or a list of rows")
    values = collect_if_lazy(values)
    if isinstance(values, list | tuple) or is_frame(values) or not hasattr(values, "__array__"):
        return values
    column = np.asarray(values)
    if column.dtype != object or column.ndim != 1 or not len(column) or not np.ndim(column[0]):
        return values
    shapes = list(map(np.shape, column))
    if (row := next((row for row, shape in enumerate(shapes) if shape != shapes[0]), None)) is not None:
        raise ValueError(f"row {row} of {name} has shape {shapes[row]}, but row 0 has shape {shapes[0]}")
    return np.array(column.tolist())


def as_array(name: str, values: Any, dtype: Any = None) -> NDArray[Any]:
    """The one conversion of points, vectors and other arrays of numbers."""
    return np.asarray(
        values if type(values) is np.ndarray and values.dtype != object else stack_rows(name, values), dtype
    )


def as_sentences(data: Any) -> Iterable[Any]:
    """The one conversion of token sequences. It refuses containers whose iterators lose content."""
    if is_frame(data):
        raise TypeError(
            "a table is not a list of sentences; give one of its columns, .to_numpy(), or "
            "Corpus.from_frame with text_column=, or with group= and item="
        )
    if is_sparse(data):
        raise TypeError(
            "a sparse matrix has no order of tokens; give sentences, or use LSA, PLSA, LDA or Item2Vec"
        )
    if isinstance(data, Mapping):
        raise TypeError("the sentences are a mapping; give its .values()")
    return as_python_values(data)
