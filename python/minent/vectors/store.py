"""Shares one `VectorTable` among readers, writers and a trainer."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from minent.utils.arrays import Floats
from minent.utils.locks import ReadWriteLock
from minent.vectors.table import VectorTable


class VectorStore:
    """Queries run in parallel, a modification waits for them, and during an epoch a modification is refused.

    Attributes:
        table: Without a lock, only its keys, metric and vector size may be read.
        error_message: If training has diverged, the error that reading the vectors raises.
    """

    def __init__(self, table: VectorTable) -> None:
        self.table = table
        self.error_message: str | None = None
        self._lock = ReadWriteLock("the KeyedVectors")
        self._is_borrowed = False

    @property
    def revision(self) -> int:
        """A number that changes whenever the table does."""
        return self._lock.revision

    @contextmanager
    def lock_for_reading(self, *, allow_invalid: bool = False) -> Iterator[VectorTable]:
        with self._lock.lock_for_reading():
            if self.error_message and not allow_invalid:
                raise RuntimeError(self.error_message)
            yield self.table

    @contextmanager
    def lock_for_query(self) -> Iterator[VectorTable]:
        """Lock for reading, if similarities between the vectors are meaningful."""
        with self._lock.lock_for_reading():
            if message := self.error_message or self.table.untrained_message:
                raise RuntimeError(message)
            yield self.table

    @contextmanager
    def lock_for_writing(self) -> Iterator[VectorTable]:
        with self._lock.lock_for_writing():
            if self._is_borrowed:
                raise RuntimeError(
                    "cannot modify the vectors during a training epoch; "
                    "do it in a callback, or before or after training"
                )
            yield self.table

    def copy_vector(self, key: object) -> Floats:
        """Return a copy of one row.

        Programs call this for every token, and the lock would make it several times slower. So it reads
        without the lock, and repeats the read if a write overlapped it (a sequence lock).
        """
        revision, table = self._lock.revision, self.table
        row, current = table.get_row(key), table.buffer.current
        if current is not None and not self.error_message and not revision % 2:
            vector = np.array(current.matrix[row])
            if self._lock.revision == revision:
                return vector
        with self.lock_for_reading() as table:
            return np.array(table.matrix[table.get_row(key)])

    def replace_table(self, table: VectorTable, error_message: str | None = None) -> None:
        with self.lock_for_writing():
            self.table, self.error_message = table, error_message

    @contextmanager
    def borrow_padded_matrix(self, with_bias: bool = False) -> Iterator[Floats]:
        """Lend the vectors to a trainer for one epoch. They stay padded until `release_padded_matrix`."""
        with self.lock_for_writing() as table:
            padded = table.buffer.add_padding(with_bias)
            self._is_borrowed = True
        try:
            yield padded
        finally:
            with self._lock.lock_for_writing():
                self._is_borrowed = False
                table.buffer.discard_copy()

    def release_padded_matrix(self) -> None:
        with self._lock.lock_for_writing():
            self._is_borrowed = False
            self.table.buffer.remove_padding()
