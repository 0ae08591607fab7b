"""The memory that holds the vectors, and what queries derive from it."""

import threading

from minent import _core
from minent.utils.arrays import Floats, compute_padded_width, copy_padded_matrix, grow_array, make_read_only
from minent.utils.threads import resolve_thread_count
from minent.vectors.metrics import Metric, compute_norms


class IndexedMatrix:
    """A read-only matrix with its norms and search indexes, which are built on first use.

    Every modification creates a new instance, so nothing derived can be stale.
    """

    def __init__(self, matrix: Floats) -> None:
        self.matrix = make_read_only(matrix)
        self._norms: Floats | None = None
        self._batch_indexes: dict[str, _core.NeighborIndex] = {}
        self._query_indexes: dict[str, tuple[int, _core.ByteIndex]] = {}

    @property
    def norms(self) -> Floats:
        if self._norms is None:
            self._norms = make_read_only(compute_norms(self.matrix))
        return self._norms

    def get_batch_index(self, metric: Metric) -> _core.NeighborIndex:
        """Return the index for many queries at once."""
        if metric.name not in self._batch_indexes:
            index = _core.NeighborIndex(self.matrix, None, metric.is_cosine, resolve_thread_count())
            self._batch_indexes[metric.name] = index
        return self._batch_indexes[metric.name]

    def get_query_index(self, metric: Metric, row_count: int) -> _core.ByteIndex:
        """Return the index for single queries of the first `row_count` rows. It doubles when it must grow."""
        indexed_count, index = self._query_indexes.get(metric.name, (0, None))
        if index is None or indexed_count < row_count:
            rows = self.matrix[: max(row_count, 2 * indexed_count)]
            index = _core.ByteIndex(rows, metric.is_cosine, resolve_thread_count())
            self._query_indexes[metric.name] = len(rows), index
        return index


class MatrixBuffer:
    """Owns a matrix, either contiguous with spare rows, or during training in the trainer's padded layout.

    While it is padded, readers get a contiguous copy, which is made on demand.

    Attributes:
        current: The contiguous matrix, or None if it has to be copied from the padded one.
    """

    def __init__(self, matrix: Floats) -> None:
        self.column_count: int = matrix.shape[1]
        self.current: IndexedMatrix | None = IndexedMatrix(matrix)
        self._storage = matrix
        self._padded: Floats | None = None
        self._copy_lock = threading.RLock()

    def get_indexed_matrix(self) -> IndexedMatrix:
        if self.current is not None:
            return self.current
        with self._copy_lock:
            if self.current is None and self._padded is not None:
                self._storage = self._padded[:, : self.column_count].copy()
                self.current = IndexedMatrix(self._storage)
        assert self.current is not None
        return self.current

    def assign_rows(self, rows: object, vectors: Floats, row_count: int) -> None:
        """Grow the matrix to `row_count` rows, and assign `vectors` to the NumPy index `rows`."""
        matrix = self.get_indexed_matrix().matrix
        storage = self._storage
        if len(storage) < row_count or not storage.flags.writeable:
            storage = grow_array(matrix, row_count)
        try:
            storage[rows] = vectors  # type: ignore[call-overload]
        finally:  # Ctrl-C must not leave the old indexes on the new values
            self.current, self._storage, self._padded = IndexedMatrix(storage[:row_count]), storage, None

    def get_padded_matrix(self, with_bias: bool) -> Floats | None:
        """Return the padded matrix, if there is one in this layout."""
        width = compute_padded_width(self.column_count, with_bias)
        return self._padded if self._padded is not None and self._padded.shape[1] == width else None

    def add_padding(self, with_bias: bool) -> Floats:
        """Switch to the padded layout, and return that matrix for the trainer to modify."""
        if (padded := self.get_padded_matrix(with_bias)) is None:
            padded = self._padded = copy_padded_matrix(self.get_indexed_matrix().matrix, with_bias=with_bias)
        self.discard_copy()
        return padded

    def discard_copy(self) -> None:
        """Drop the contiguous copy, because the padded matrix has changed."""
        assert self._padded is not None
        self.current, self._storage = None, self._padded

    def remove_padding(self) -> None:
        """Return to the contiguous layout. The rows move in place, so this needs no second matrix."""
        padded = self._padded
        if padded is None or self.current is not None:
            self._padded = None
            return
        shape = len(padded), self.column_count
        storage = padded.reshape(-1)[: shape[0] * shape[1]].reshape(shape)
        current = IndexedMatrix(storage)
        # Python handles Ctrl-C only after a call returns, so nothing can come between these two statements.
        self.current, self._storage, self._padded = current, storage, None
        _core.remove_padding(padded, self.column_count)
