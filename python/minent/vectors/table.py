"""Keys with their vectors and attributes."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from minent.utils.arrays import Floats, Indices
from minent.utils.containers import as_array, is_pandas
from minent.utils.keys import Key, Keys, as_ordered_keys, check_key_iterable
from minent.utils.validation import check_finite
from minent.vectors.attributes import Attributes
from minent.vectors.errors import AmbiguousKeyError, MissingKeyError
from minent.vectors.matrix import IndexedMatrix, MatrixBuffer
from minent.vectors.metrics import COSINE, Metric

Columns = Mapping[str, NDArray[Any]]

_INTEGER = re.compile("-?[0-9]+")
_SAMPLED_KEY_COUNT = 1000


class VectorTable:
    """Takes ownership of validated arrays. It does no locking: `VectorStore` does.

    Attributes:
        untrained_message: If the vectors are only a random initialization, the error that queries raise.
    """

    def __init__(
        self,
        keys: Keys,
        matrix: Floats,
        columns: Columns | None = None,
        metric: Metric = COSINE,
        untrained_message: str | None = None,
    ) -> None:
        self.keys = keys
        self.buffer = MatrixBuffer(matrix)
        self.attributes = Attributes(len(keys), columns or {})
        self.metric = metric
        self.untrained_message = untrained_message
        self._numeric_keys_cache = 0, False  # a key count, and whether most of those keys spell integers

    @classmethod
    def create_empty(cls, vector_size: int, metric: Metric = COSINE) -> VectorTable:
        return cls(Keys.from_iterable([]), np.zeros((0, vector_size), np.float32), metric=metric)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def vector_size(self) -> int:
        return self.buffer.column_count

    @property
    def indexed(self) -> IndexedMatrix:
        return self.buffer.get_indexed_matrix()

    @property
    def matrix(self) -> Floats:
        return self.buffer.get_indexed_matrix().matrix

    def find_row(self, key: object) -> int:
        """Return the key's row, or -1. If all keys are strings, an integer is itself a row."""
        if not isinstance(key, int | np.integer) or not self.keys.all_strings:
            return self.keys.find(key)
        if self._has_numeric_keys():
            raise AmbiguousKeyError(int(key))
        return int(key) if 0 <= key < len(self) else -1

    def get_row(self, key: object, default: int | None = None) -> int:
        if (row := self.find_row(key)) >= 0:
            return row
        if default is None:
            raise MissingKeyError(key, self.keys)
        return default

    def get_rows(self, keys: Iterable[Key], default: int | None = None) -> Indices:
        if getattr(keys, "dtype", None) == np.bool_:
            raise TypeError("expected keys, not a mask; give itertools.compress(wv, mask)")
        return np.array([self.get_row(key, default) for key in check_key_iterable(keys)], np.int64)

    def match_keys(self, keys: Keys) -> Indices:
        """Return each key's row, or -1. An integer also matches its digits, as text files store it."""
        rows = self.keys.find_indices(keys)
        if (rows < 0).any() and not (keys.all_strings and self.keys.all_strings):
            rows = np.where(rows < 0, self.keys.as_strings().find_indices(keys.as_strings()), rows)
        return rows

    def take_rows(self, rows: Indices) -> VectorTable:
        columns = {name: values[rows] for name, values in self.attributes.columns.items()}
        return VectorTable(
            self.keys.take(rows), self.matrix[rows], columns, self.metric, self.untrained_message
        )

    def copy(self, matrix: Floats | None = None) -> VectorTable:
        """Return an independent table, with `matrix`, if it is given, instead of a copy of ours."""
        columns = {name: values.copy() for name, values in self.attributes.columns.items()}
        matrix = self.matrix.copy() if matrix is None else matrix
        return VectorTable(self.keys.copy(), matrix, columns, self.metric, self.untrained_message)

    def replace_matrix(self, matrix: Floats) -> None:
        self.buffer = MatrixBuffer(matrix)

    def append_rows(self, keys: Keys, vectors: Floats, columns: Columns) -> None:
        """Add keys that are not present. They are published last, since key lookups take no lock."""
        if not len(self):
            self.buffer, self.attributes = MatrixBuffer(vectors), Attributes(len(keys), columns)
            self.keys = keys
            return
        row_count = len(self) + len(keys)
        self.buffer.assign_rows(slice(len(self), row_count), vectors, row_count)
        self.attributes.append_rows(len(keys), columns)
        self.keys.extend(keys)

    def add_rows(self, keys: Keys, vectors: Floats, columns: Columns, replace: bool) -> None:
        """Append the keys that are new. Those that are present change only if `replace` is true."""
        if vectors.shape[1] != self.vector_size:
            raise ValueError(f"the vectors have size {vectors.shape[1]}, but {self.vector_size} is needed")
        rows = np.array(list(map(self.keys.find, keys.as_list)) if len(self) else [], np.int64)
        present = np.flatnonzero(rows >= 0)
        if len(present):
            if replace:
                self.buffer.assign_rows(rows[present], vectors[present], len(self))
                for name, values in columns.items():
                    self.attributes.assign_values(name, rows[present], values[present])
            new = np.flatnonzero(rows < 0)
            keys, vectors = keys.take(new), vectors[new]
            columns = {name: values[new] for name, values in columns.items()}
        if len(keys):
            self.append_rows(keys, vectors, columns)

    def _has_numeric_keys(self) -> bool:
        """Whether most keys spell integers, judged by an evenly spaced sample."""
        key_count = len(self)
        if self._numeric_keys_cache[0] != key_count:
            sample = self.keys.get_keys(np.arange(0, key_count, key_count // _SAMPLED_KEY_COUNT + 1))
            numeric_count = sum(bool(_INTEGER.fullmatch(str(key))) for key in sample)
            self._numeric_keys_cache = key_count, 2 * numeric_count > len(sample)
        return self._numeric_keys_cache[1]


def validate_keyed_rows(keys: Any, values: Any, column_count: int | None = None) -> tuple[Keys, Floats]:
    """Return the keys, which must be distinct, and the result of `validate_vectors` in their order."""
    if is_pandas(keys) and is_pandas(values) and keys.index.equals(values.index):  # columns of one frame
        keys, values = keys.tolist(), values.to_numpy()
    packed_keys = Keys.from_iterable(as_ordered_keys(keys))
    if len(packed_keys) > 1 and len(repeats := packed_keys.find_repeats()):
        raise ValueError(
            f"the key {packed_keys.get_keys(repeats[:1])[0]!r} is given twice; give each key once"
        )
    rows = align_rows(values, keys, packed_keys)
    return packed_keys, validate_vectors(rows, len(packed_keys), column_count)


def align_rows(values: Any, keys: Any, packed_keys: Keys) -> Any:
    """Return a dict or a pandas object in the order of the keys, or of the index of a Series of keys."""
    if isinstance(values, dict):
        return [values[key] for key in packed_keys.as_list]
    if not is_pandas(values) or not values.index.is_unique:
        return values
    row_labels = set(values.index)
    if is_pandas(keys) and set(keys.index) == row_labels:
        return values.loc[keys.index]
    if values.index.name is None and row_labels == set(range(len(values))):
        return values  # a default index, even after sorting, has no keys
    key_set = set(packed_keys.as_list)
    if key_set == row_labels:
        return values.loc[list(packed_keys.as_list)]
    if packed_keys.all_strings and not key_set.isdisjoint(row_labels):
        raise ValueError(
            "the index of the vectors has only some of the keys; reindex it, or give .to_numpy()"
        )
    return values


def validate_vectors(values: ArrayLike, row_count: int, column_count: int | None = None) -> Floats:
    """Return a finite float32 copy of this shape. A `column_count` of None allows any."""
    with np.errstate(over="ignore"):
        matrix = np.array(as_array("the matrix of vectors", values), np.float32, order="C")
    if not matrix.size and column_count:
        matrix = matrix.reshape(0, column_count)
    if (
        matrix.ndim != 2
        or matrix.shape != (row_count, column_count or matrix.shape[1])
        or not matrix.shape[1]
    ):
        raise ValueError(
            f"the vectors have shape {matrix.shape}, "
            f"but ({row_count}, {column_count or 'any size'}) is needed"
        )
    check_finite("the matrix of vectors", matrix)
    return matrix
