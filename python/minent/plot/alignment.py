"""Aligns a map's `labels` and `classes` arguments with the rows of its data."""

from collections.abc import Mapping, Sequence
from typing import Any

from minent.utils.containers import as_python_values, is_frame, is_pandas
from minent.vectors.keyed_vectors import KeyedVectors

_MISSING_CLASS = "(none)"


def align_labels(data: Any, labels: Any, row_count: int) -> list[str] | None:
    """Return a label for each row of `data`, or None if it has neither keys nor `labels`.

    A row that a mapping or Series lacks is labeled with its key.
    """
    keys = _get_keys(data)
    if labels is None:
        return None if keys is None else list(map(str, keys))
    mapping = _convert_to_mapping("labels", labels, data)
    if mapping is None:
        return _convert_to_strings("labels", labels, row_count)
    row_keys = range(row_count) if keys is None else keys
    if not (matches := _match_rows(mapping, row_keys)):
        raise ValueError(f"labels has none of the keys of data, such as {row_keys[0]!r:.40}")
    return [str(matches.get(row, key)) for row, key in enumerate(row_keys)]


def align_classes(data: Any, classes: Any, labels: list[str]) -> list[str]:
    """Return a class for each row of `data`.

    A mapping or Series is matched with the keys of `data`, or with `labels` if that matches more rows.
    """
    mapping = _convert_to_mapping("classes", classes, data)
    if mapping is None:
        return _convert_to_strings("classes", classes, len(labels))
    matches = max(_match_rows(mapping, _get_keys(data) or ()), _match_rows(mapping, labels), key=len)
    if not matches:
        raise ValueError(f"classes has none of the labels or keys of data, such as {labels[0]!r:.40}")
    return [str(matches.get(row, _MISSING_CLASS)) for row in range(len(labels))]


def _get_keys(data: Any) -> Sequence[Any] | None:
    if isinstance(data, KeyedVectors):
        return data.index_to_key
    return list(data.index) if is_pandas(data) else None


def _convert_to_mapping(name: str, values: Any, data: Any) -> Mapping[Any, Any] | None:
    """Return `values` as a mapping, or None if they correspond to the rows of `data` by position."""
    if isinstance(values, Mapping):
        return values
    if not is_pandas(values) or (keys := _get_keys(data)) is None:
        return None
    index = list(values.index)
    if index == keys:
        return None
    mapping = dict(values.items())
    if len(mapping) < len(index):
        duplicate = index[values.index.duplicated().argmax()]
        raise ValueError(f"the index of {name} has the duplicate key {duplicate!r:.40}; make it unique")
    # pandas' default index carries no keys, unless the vectors have such integer keys.
    has_default_index = index == list(range(len(index)))
    if has_default_index and isinstance(data, KeyedVectors) and mapping.keys().isdisjoint(keys):
        return None
    return mapping


def _match_rows(mapping: Mapping[Any, Any], keys: Sequence[Any]) -> dict[int, Any]:
    """Return the value for each row whose key is in `mapping`. "7", as read from a file, matches 7."""
    by_string = {str(key): value for key, value in mapping.items()}
    return {
        row: mapping[key] if key in mapping else by_string[str(key)]
        for row, key in enumerate(keys)
        if key in mapping or str(key) in by_string
    }


def _convert_to_strings(name: str, values: Any, row_count: int) -> list[str]:
    if isinstance(values, str):
        raise TypeError(f"{name} must have a value for each point, but is the string {values!r:.40}")
    if isinstance(values, set | frozenset) or is_frame(values):
        raise TypeError(
            f"{name} is a {type(values).__name__}; give a list or a column, in the order of the points"
        )
    strings = list(map(str, as_python_values(values)))
    if len(strings) != row_count:
        raise ValueError(f"there are {len(strings):,} {name} for {row_count:,} points")
    return strings
